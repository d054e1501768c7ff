//! Tests scenes that have exposed bugs in other renderers.

use crate::fixture::{Fixture, VIEW_CENTER};
use throng::backend::DrawListId;
use throng::backend::instance_bits::{BACK_ONLY, FRONT_ONLY, ROW_MASK};
use throng::glam::{Affine3, DVec3, Mat3, Mat4, Vec2, Vec3, camera::rh::proj::directx, dvec3, vec3};
use throng::*;

#[test]
fn negative_determinant_flips_winding_of_one_instance() {
    let mut fixture = Fixture::new();
    fixture.spawn_cube(VIEW_CENTER);
    let id = fixture.spawn_cube(VIEW_CENTER);

    for (scale, is_mirrored) in [(vec3(-1.0, 1.0, 1.0), true), (vec3(-1.0, -1.0, 1.0), false), (Vec3::NEG_ONE, true)] {
        fixture.scene.set_transform(id, Affine3::from_translation(VIEW_CENTER) * Affine3::from_scale(scale)).unwrap();
        let draws = fixture.execute_frame();
        assert_eq!(draws.len(), if is_mirrored { 2 } else { 1 });
        for recorded in &draws {
            for instance in &recorded.instances {
                assert_eq!(recorded.draw.mirrored, is_mirrored && instance.object == id);
            }
        }
    }
}

#[test]
fn sheared_object_with_one_corner_in_frustum_is_visible() {
    const OBJECT_COUNT: usize = 500;
    let mut fixture = Fixture::new();
    let mut rng = fastrand::Rng::with_seed(1);
    // The frustum is a tiny box around `VIEW_CENTER`, where one corner of each cube lies.
    fixture.view.camera = Camera::orthographic(0.01, 1.0, 9.99, 10.01);
    for _ in 0..OBJECT_COUNT {
        let shear = Mat3::from_cols_array(&std::array::from_fn(|_| 6.0 * rng.f32() - 3.0));
        let transform = Affine3::from_mat3_translation(shear, VIEW_CENTER - shear * Vec3::splat(0.5));
        fixture.scene.spawn(fixture.describe_cube(VIEW_CENTER).transform(transform)).unwrap();
    }
    assert_eq!(fixture.collect_visible_objects().len(), OBJECT_COUNT);
}

#[test]
fn objects_that_move_with_camera_stay_visible() {
    const OBJECT_COUNT: usize = 1000;
    let compute_position =
        |index: usize, offset_x: f32| vec3((index % 40) as f32 - 20.0 + offset_x, (index / 40) as f32 - 12.0, -30.0);
    let mut fixture = Fixture::new();
    let ids: Vec<_> = (0..OBJECT_COUNT).map(|index| fixture.spawn_cube(compute_position(index, 0.0))).collect();

    for offset_x in [0.0, 100.0, 200.0, 500_000.0, 0.0] {
        let transforms: Vec<_> =
            (0..OBJECT_COUNT).map(|index| Affine3::from_translation(compute_position(index, offset_x))).collect();
        fixture.scene.set_transforms(&ids, &transforms).unwrap();
        fixture.view.camera.position.x = offset_x.into();
        assert_eq!(fixture.collect_visible_objects().len(), OBJECT_COUNT);
    }
}

#[test]
fn transparent_quads_sort_by_mesh_bounds_from_both_sides() {
    let mut fixture = Fixture::new();
    let transparent = Material::default().blend(Blend::Alpha).double_sided();
    let outer_material = fixture.scene.add_material(transparent.clone()).unwrap();
    let inner_material = fixture.scene.add_material(transparent).unwrap();

    // All three objects are at the origin. Only their vertices differ in depth.
    let mut back_to_front =
        [(-1.0, outer_material), (0.0, inner_material), (1.0, outer_material)].map(|(z, material)| {
            let mut mesh = Mesh::quad(Vec2::ONE);
            for position in &mut mesh.vertices.positions {
                position.z = z;
            }
            let mesh_id = fixture.scene.add_mesh(mesh).unwrap();
            (fixture.scene.spawn(Object::new(mesh_id, material)).unwrap(), mesh_id)
        });

    for camera_z in [5.0, -5.0] {
        fixture.view.camera = fixture.view.camera.look_at(DVec3::Z * camera_z, DVec3::ZERO);
        let draws = fixture.execute_frame();
        assert_eq!(draws.len(), 3);
        for (recorded, (id, mesh_id)) in draws.iter().zip(back_to_front) {
            assert_eq!(recorded.draw.mesh, mesh_id);
            let flags = recorded.instances.iter().map(|instance| (instance.object, instance.id & !ROW_MASK));
            assert_eq!(Vec::from_iter(flags), [(id, BACK_ONLY), (id, FRONT_ONLY)]);
        }
        back_to_front.reverse();
    }
}

#[test]
fn coplanar_transparent_objects_sort_by_order_then_spawn_index() {
    let mut fixture = Fixture::new();
    fixture.material = fixture.scene.add_material(Material::default().blend(Blend::Alpha)).unwrap();
    let mut ids: Vec<_> = (0..900).map(|_| fixture.spawn_cube(VIEW_CENTER)).collect();

    // The newest objects reuse the lowest rows, so row order differs from spawn order.
    fixture.scene.remove(ids.drain(..400).collect::<Vec<_>>()).unwrap();
    ids.extend((0..400).map(|_| fixture.spawn_cube(VIEW_CENTER)));
    assert_eq!(fixture.collect_visible_objects(), ids);

    fixture.scene.set_order(ids[0], 1).unwrap();
    ids.rotate_left(1);
    assert_eq!(fixture.collect_visible_objects(), ids);
}

#[test]
fn larger_replacement_mesh_updates_bounds_and_buffers() {
    let mut fixture = Fixture::new();
    fixture.spawn_cube(VIEW_CENTER);
    let object_behind_camera = fixture.spawn_cube(-VIEW_CENTER);
    assert!(!fixture.collect_visible_objects().contains(&object_behind_camera));

    let large_mesh = Mesh::sphere(30.0, 400);
    fixture.scene.replace_mesh(fixture.cube, large_mesh.clone()).unwrap();
    let recorded = fixture.execute_single_draw();
    assert_eq!(recorded.instances.len(), 2);
    fixture.backend.assert_draws_mesh(&recorded.draw, &large_mesh);
}

#[test]
fn reused_row_does_not_inherit_previous_object_state() {
    const REUSED_ROW: u32 = 1;
    let mut fixture = Fixture::new();
    let set = fixture.scene.add_property_set(PropertySet::new("set").with("a", 1.0)).unwrap();
    // This object occupies row 0, so that the page never becomes empty.
    fixture.scene.spawn(Object::default().properties(set)).unwrap();

    let cube = fixture.describe_cube(VIEW_CENTER).properties(set);
    let mirror = Affine3::from_scale(Vec3::NEG_ONE);
    let old_object = fixture.scene.spawn(cube.clone().transform(mirror).value("a", 2.0)).unwrap();
    fixture.scene.set_visible(old_object, false).unwrap();
    let old_spawn_count = fixture.plan_frame().reader().spawn_count();
    fixture.execute_frame();

    fixture.scene.remove(old_object).unwrap();
    let new_object = fixture.scene.spawn(cube).unwrap();
    let recorded = fixture.execute_single_draw();
    assert_eq!(recorded.instances.len(), 1);
    assert_eq!(recorded.instances[0].object, new_object);
    assert_eq!(recorded.instances[0].id, REUSED_ROW);
    assert!(!recorded.draw.mirrored);

    let page = recorded.draw.page;
    assert_eq!(fixture.backend.page_reader(page, 1).property_words(REUSED_ROW as usize, 0)[0], 1_f32.to_bits());
    assert_eq!(fixture.scene.find_object_by_row(page, REUSED_ROW, old_spawn_count), None);
    assert_eq!(fixture.scene.find_object_by_row(page, REUSED_ROW, old_spawn_count + 1), Some(new_object));
}

#[test]
fn all_projection_types_cull_consistently_far_from_origin() {
    let mut fixture = Fixture::new();
    let camera_position = dvec3(300_000.25, 0.0, -70_000.5);
    let offsets = [VIEW_CENTER, -VIEW_CENTER, VIEW_CENTER.with_x(60.0), VIEW_CENTER.with_y(-60.0)];
    let [visible_object, ..] = offsets.map(|offset| fixture.spawn_cube(camera_position.as_vec3() + offset));

    let cases = [
        (directx::perspective(1.0, 1.0, 0.1, 100.0), false),
        (directx::perspective(1.0, 1.0, 100.0, 0.1), true),
        (directx::perspective_infinite(1.0, 1.0, 0.1), false),
        (directx::perspective_infinite_reverse(1.0, 1.0, 0.1), true),
        (directx::orthographic(-2.0, 9.0, -9.0, 2.0, 0.0, 100.0), false),
        (directx::orthographic(-5.0, 5.0, -5.0, 5.0, 100.0, 0.0), true),
        (Mat4::from_translation(vec3(0.8, -0.5, 0.0)) * directx::perspective_infinite(1.0, 1.0, 0.1), false),
    ];
    for (projection, is_reversed_z) in cases {
        fixture.view.camera = Camera { position: camera_position, ..Camera::new(projection) };
        assert_eq!(fixture.collect_visible_objects(), [visible_object], "{projection}");
        assert_eq!(fixture.view.camera.is_reversed_z(), is_reversed_z);
        assert!(!fixture.view.camera.is_mirrored());
    }
}

#[test]
fn object_with_zero_scale_is_not_drawn() {
    let mut fixture = Fixture::new();
    let id = fixture.spawn_cube(VIEW_CENTER);
    fixture.view.culling = Culling::Off;
    for (scale, expected_count) in [(0.0, 0), (1.0, 1), (0.0, 0)] {
        fixture.scene.set_transform(id, Affine3::from_scale(Vec3::splat(scale))).unwrap();
        assert_eq!(fixture.collect_visible_objects().len(), expected_count);
    }
}

#[test]
fn pipeline_variants_include_culled_objects() {
    let mut fixture = Fixture::new();
    fixture.spawn_cube(-VIEW_CENTER);
    let mut plan = fixture.scene.plan([&fixture.view]).unwrap();
    assert_eq!(plan.stats().draw_calls, 0);

    let variants = plan.collect_pipeline_variants(0).unwrap();
    assert_eq!(Vec::from_iter(variants.iter().map(|variant| variant.draw.mirrored)), [false, true]);
    for variant in &variants {
        assert_eq!(variant.list, DrawListId::Pass(0));
        assert_eq!(variant.draw.material, fixture.material);
    }
}
