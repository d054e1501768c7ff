//! Tests the rasterization of occluders into the occlusion buffer.

use super::{OCCLUDER_POSITION, OccluderFixture};
use crate::fixture::Fixture;
use std::collections::HashSet;
use throng::glam::{Affine3, Quat, Vec2, Vec3, vec3};
use throng::*;

/// Returns true if occluders cover every texel in the central quarter of the buffer's width and height.
fn is_center_covered(buffer: &OcclusionBuffer) -> bool {
    let get_central_range = |size: u32| size * 3 / 8..size * 5 / 8;
    get_central_range(buffer.height)
        .all(|y| get_central_range(buffer.width).all(|x| buffer.distances[(y * buffer.width + x) as usize].is_finite()))
}

#[test]
fn adjacent_occluders_are_watertight_and_gaps_stay_open() {
    for (gap_width, is_occluded) in [(0.0, true), (0.001, false)] {
        let mut fixture = OccluderFixture::new();
        fixture.scene.remove(fixture.occluder).unwrap();
        let tile = fixture.scene.add_mesh(Mesh::quad(Vec2::ONE)).unwrap();
        fixture.scene.set_occluder(tile, &Occluder::Marked).unwrap();

        // The 10x10 tiles are spawned in a permuted order, with the gap between the left and right halves.
        for spawn_index in 0..100 {
            let tile_index = spawn_index * 37 % 100;
            let x = (tile_index % 10 - 5) as f32;
            let y = (tile_index / 10 - 5) as f32;
            let offset_x = if x >= 0.0 { gap_width } else { 0.0 };
            let position = OCCLUDER_POSITION + vec3(x + 0.5 + offset_x, y + 0.5, 0.0);
            fixture.scene.spawn(Object::new(tile, fixture.occluder_material).at(position)).unwrap();
        }

        for step in 0..20 {
            fixture.view.camera.rotation =
                Quat::from_rotation_z(0.3 * step as f32) * Quat::from_rotation_y(0.02 * step as f32);
            assert_eq!(fixture.is_occludee_culled(), is_occluded, "gap {gap_width}, step {step}");

            let buffer = fixture.scene.plan([&fixture.view]).unwrap().occlusion_buffer(&fixture.view).unwrap();
            assert_eq!(is_center_covered(&buffer), is_occluded, "gap {gap_width}, step {step}");
        }
    }
}

#[test]
fn occlusion_buffer_reports_occluder_distance() {
    // The occluder covers the top right quadrant of the view.
    let mut fixture = OccluderFixture::new();
    fixture.transform_occluder(Affine3::from_translation(vec3(6.0, 6.0, 0.0)));
    let buffer = fixture.scene.plan([&fixture.view]).unwrap().occlusion_buffer(&fixture.view).unwrap();

    let quadrant_centimeters = [(1, 1), (3, 1), (1, 3), (3, 3)].map(|(x_quarters, y_quarters)| {
        let x = buffer.width * x_quarters / 4;
        let y = buffer.height * y_quarters / 4;
        (buffer.distances[(y * buffer.width + x) as usize] * 100.0).round()
    });
    assert_eq!(quadrant_centimeters, [f32::INFINITY, 500.0, f32::INFINITY, f32::INFINITY]);

    fixture.view.culling = Culling::Frustum;
    assert_eq!(fixture.scene.plan([&fixture.view]).unwrap().occlusion_buffer(&fixture.view), None);
}

#[test]
fn distant_occluder_culls_objects_near_horizon_at_any_pitch_and_roll() {
    let mut fixture = Fixture::with_occlusion_culling();
    let mut spawn_box = |size: Vec3, center: Vec3| {
        let transform = Affine3::from_translation(center) * Affine3::from_scale(size);
        fixture.scene.spawn(fixture.describe_cube(Vec3::ZERO).transform(transform)).unwrap()
    };
    let ground = spawn_box(vec3(4000.0, 1.0, 4000.0), Vec3::Y * -0.5);
    let occluder = spawn_box(vec3(120.0, 20.0, 1.0), vec3(0.0, 10.0, -150.0));
    // These boxes are half below the ground, so only both occluders together cover them.
    for index in 4..20 {
        spawn_box(vec3(2.0, 4.0, 2.0), vec3(0.0, 0.0, index as f32 * -100.0));
    }

    for step in 0..40 {
        let pitch = step as f32 * 0.007;
        let roll = (step % 5 - 2) as f32 * 0.1;
        let mut camera = Camera::perspective(1.0, 1.5);
        camera.position.y = 1.7;
        camera.rotation = Quat::from_rotation_x(pitch) * Quat::from_rotation_z(roll);
        if step % 2 == 1 {
            camera.projection.y_axis.y *= -1.0;
        }
        fixture.view.camera = camera;

        let visible_objects = HashSet::from_iter(fixture.collect_visible_objects());
        assert_eq!(visible_objects, HashSet::from([ground, occluder]), "step {step}");
    }
}
