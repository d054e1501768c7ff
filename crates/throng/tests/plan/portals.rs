//! Tests portal culling. The scenes have no occluders, so only cells and the frustum can cull an object.

use crate::fixture::Fixture;
use throng::glam::{Affine3, DVec3, Vec3, vec3};
use throng::*;

/// Creates three adjacent cells along -Z, each 10 m deep. The camera is at the center of the first.
fn create_cell_fixture() -> (Fixture, [CellId; 3]) {
    let mut fixture = Fixture::with_occlusion_culling();
    fixture.scene.set_occluder(fixture.cube, &Occluder::Never).unwrap();
    let cells = [0.0, -10.0, -20.0].map(|center_z| {
        let cell = Cell::new(vec3(-20.0, -2.0, center_z + 5.0), vec3(20.0, 2.0, center_z - 5.0));
        fixture.scene.add_cell(cell).unwrap()
    });
    (fixture, cells)
}

/// Adds a portal that is 1 m wide and 2 m high, centered at `(x, 0, z)`. If `to` is `None`, it leads to the exterior.
fn add_portal(fixture: &mut Fixture, x: f32, z: f32, from: CellId, to: impl Into<Option<CellId>>) -> PortalId {
    let corners = [(-0.5, -1.0), (0.5, -1.0), (0.5, 1.0), (-0.5, 1.0)].map(|(offset_x, y)| vec3(x + offset_x, y, z));
    fixture.scene.add_portal(Portal::new(corners, from, to)).unwrap()
}

#[test]
fn each_portal_narrows_frustum_and_closed_portal_blocks_it() {
    let (mut fixture, [near_cell, middle_cell, far_cell]) = create_cell_fixture();
    let near_portal = add_portal(&mut fixture, 0.0, -5.0, near_cell, middle_cell);
    let far_portal = add_portal(&mut fixture, 0.0, -15.0, far_cell, middle_cell);
    let positions = [(2.0, -3.0), (0.0, -10.0), (5.0, -10.0), (0.0, -20.0), (2.0, -20.0), (0.0, -40.0)];
    let ids = positions.map(|(x, z)| fixture.spawn_cube(vec3(x, 0.0, z)));
    assert_eq!(fixture.query_visibility(ids), [true, true, false, true, false, false]);

    // The portal is open already.
    fixture.scene.set_portal_open(far_portal, true).unwrap();
    assert!(!fixture.plan_frame().changed());

    fixture.scene.set_portal_open(far_portal, false).unwrap();
    assert_eq!(fixture.query_visibility(ids), [true, true, false, false, false, false]);

    fixture.scene.remove_portal(near_portal).unwrap();
    assert_eq!(fixture.query_visibility(ids), [true, false, false, false, false, false]);
}

#[test]
fn cell_is_visible_through_each_portal_and_cycles_terminate() {
    let (mut fixture, [near_cell, middle_cell, _]) = create_cell_fixture();
    let ids = [-8.0, 0.0, 8.0].map(|x| fixture.spawn_cube(vec3(x, 0.0, -10.0)));
    for x in [-4.0, 4.0] {
        add_portal(&mut fixture, x, -5.0, near_cell, middle_cell);
    }
    assert_eq!(fixture.query_visibility(ids), [true, false, true]);

    // The cell now has more portals than the number of separate screen rectangles that it stores.
    for x in [-3.0, -2.0, 3.0, 2.0, 0.0] {
        add_portal(&mut fixture, x, -5.0, middle_cell, near_cell);
    }
    assert_eq!(fixture.query_visibility(ids), [true; 3]);
}

#[test]
fn culling_is_conservative_for_camera_in_portal_or_outside_cells() {
    let (mut fixture, [near_cell, middle_cell, _]) = create_cell_fixture();
    add_portal(&mut fixture, 0.0, -5.0, near_cell, middle_cell);
    let positions = [vec3(-4.0, 0.0, -10.0), vec3(4.0, 0.0, -10.0), vec3(0.0, 0.0, -20.0)];
    let ids = positions.map(|position| fixture.spawn_cube(position));

    for camera_z in [-4.85, -4.9, -4.95, -5.0, -5.05] {
        fixture.view.camera.position.z = camera_z;
        assert_eq!(fixture.query_visibility(ids), [true, true, false], "camera at z = {camera_z}");
    }
    // At the last position the camera is inside a cell, but its near plane extends outside.
    for camera_position in [DVec3::Z * 9.0, DVec3::Y * 3.0, DVec3::Y * 1.99] {
        fixture.view.camera.position = camera_position;
        assert_eq!(fixture.query_visibility(ids), [true; 3], "camera at {camera_position}");
    }
}

#[test]
fn moving_object_is_tested_against_cells_it_overlaps() {
    let (mut fixture, _) = create_cell_fixture();
    let id = fixture.spawn_cube(Vec3::ZERO);
    for (z, is_visible) in [(-3.0, true), (-5.4, true), (-5.7, false), (-12.0, false), (-5.0, true), (-50.0, false)] {
        fixture.scene.set_transform(id, Affine3::from_translation(Vec3::Z * z)).unwrap();
        assert_eq!(fixture.query_visibility([id]), [is_visible], "object at z = {z}");
    }
}

#[test]
fn exterior_is_visible_through_portal_without_target_cell() {
    let (mut fixture, [near_cell, ..]) = create_cell_fixture();
    add_portal(&mut fixture, 0.0, -5.0, near_cell, None);
    let ids = [0.0, 30.0].map(|x| fixture.spawn_cube(vec3(x, 0.0, -90.0)));
    assert_eq!(fixture.query_visibility(ids), [true, false]);
}

#[test]
fn cells_do_not_cull_if_view_may_omit_their_geometry() {
    let edits: [fn(&mut Fixture); 4] = [
        |fixture| fixture.view.layers = 2,
        |fixture| fixture.view.passes = vec![Pass::tagged(1)],
        |fixture| fixture.view.passes[0].material = Some(fixture.material),
        |fixture| fixture.view.culling = Culling::Frustum,
    ];
    for apply_edit in edits {
        let (mut fixture, _) = create_cell_fixture();
        let id = fixture.scene.spawn(fixture.describe_cube(Vec3::Z * -10.0).layers(3).tags(1)).unwrap();
        assert_eq!(fixture.query_visibility([id]), [false]);

        apply_edit(&mut fixture);
        assert_eq!(fixture.query_visibility([id]), [true]);
    }
}

#[test]
fn invalid_cells_and_portals_are_rejected() {
    #[track_caller]
    fn assert_invalid_parameter<T: std::fmt::Debug>(result: Result<T, Error>, expected_parameter: &str) {
        match result {
            Err(Error::InvalidParameter(error)) => assert_eq!(error.parameter, expected_parameter),
            other => panic!("expected `Error::InvalidParameter`, got {other:?}"),
        }
    }

    let (mut fixture, [near_cell, middle_cell, far_cell]) = create_cell_fixture();
    add_portal(&mut fixture, 0.0, -5.0, near_cell, middle_cell);
    let scene = &mut fixture.scene;

    assert_invalid_parameter(scene.add_cell(Cell::new(Vec3::ZERO, Vec3::NAN)), "Cell::min");
    assert_invalid_parameter(scene.add_cell(Cell::new(Vec3::NAN, Vec3::ZERO)), "Cell::max.x");
    let degenerate_portal = Portal::new([Vec3::ZERO; 2], near_cell, middle_cell);
    assert_invalid_parameter(scene.add_portal(degenerate_portal), "Portal::corners.len()");
    let infinite_portal = Portal::new([Vec3::INFINITY; 3], near_cell, middle_cell);
    assert_invalid_parameter(scene.add_portal(infinite_portal), "Portal::corners");

    let in_use_error = Error::InUse { kind: ResourceKind::Cell, user: ResourceKind::Portal };
    assert_eq!(scene.remove_cell(near_cell), Err(in_use_error));
    scene.remove_cell(far_cell).unwrap();
    let dangling_portal = Portal::new([Vec3::ZERO; 3], near_cell, far_cell);
    assert_eq!(scene.add_portal(dangling_portal), Err(Error::InvalidHandle(ResourceKind::Cell)));

    assert_eq!(scene.cells().count(), 2);
    assert_eq!(scene.portals().count(), 1);
}
