//! Compares occlusion culling in random scenes with ray casting.

use crate::fixture::Fixture;
use fastrand::Rng;
use std::collections::HashSet;
use throng::glam::camera::{lh, rh};
use throng::glam::{Affine3, Mat4, Quat, Vec3, vec3};
use throng::*;

/// Returns a vector whose components are in `-1..1`.
fn generate_vector(rng: &mut Rng) -> Vec3 {
    vec3(rng.f32(), rng.f32(), rng.f32()) * 2.0 - 1.0
}

/// Returns `count` transforms of the unit cube, each with a scale of 0.1 to 2.1 times `mean_size` on each axis.
fn generate_boxes(rng: &mut Rng, count: usize, mean_size: Vec3) -> Vec<Affine3> {
    let mut transforms = Vec::new();
    for _ in 0..count {
        let scale = mean_size * (generate_vector(rng) + 1.1);
        let rotation = Quat::from_scaled_axis(generate_vector(rng) * 3.0);
        let translation = generate_vector(rng) * 12.0;
        transforms.push(Affine3::from_scale_rotation_translation(scale, rotation, translation));
    }
    transforms
}

/// Returns the transforms of large mirrored occluders, small occludees, and stacks of boxes that can be fused.
fn generate_scene_boxes(rng: &mut Rng) -> Vec<Affine3> {
    let stack_bases = generate_boxes(rng, 10, vec3(4.0, 0.4, 1.0));
    let mut transforms = generate_boxes(rng, 30, vec3(6.0, -5.0, 0.2));
    transforms.extend(generate_boxes(rng, 400, Vec3::splat(0.2)));
    for base in stack_bases {
        transforms.extend((0..8).map(|level| base * Affine3::from_translation(Vec3::Y * level as f32)));
    }
    transforms
}

/// Returns true if the segment from `start` to `end` enters the unit cube. `start` must be outside the cube.
fn intersects_unit_cube(start: Vec3, end: Vec3) -> bool {
    let [min_plane_t, max_plane_t] = [-0.5, 0.5].map(|plane| (plane - start) / (end - start));
    let entry_t = min_plane_t.min(max_plane_t).max_element();
    let exit_t = min_plane_t.max(max_plane_t).min_element();
    (0.0..1.0).contains(&entry_t) && entry_t <= exit_t
}

/// Culls the scene from `camera` at each SIMD level, asserts that the results are equal, and returns them.
fn cull_at_every_simd_level(fixture: &mut Fixture, camera: Camera) -> HashSet<ObjectId> {
    let mut results = Vec::new();
    for level in SimdLevel::available() {
        fixture.scene.set_simd_level(level);
        fixture.view = View::new(camera);
        fixture.view.culling = Culling::All;
        results.push(fixture.collect_visible_objects());
        assert_eq!(results.last(), results.first(), "{}", level.name());
    }
    results[0].iter().copied().collect()
}

/// Casts rays from the near plane to a 3x3x3 grid of points in box `box_index`, and asserts that another box blocks
/// each one. Points outside the frustum are skipped. Returns the number of rays.
fn assert_box_is_occluded(camera: &Camera, box_from_world: &[Affine3], box_index: usize, transform: Affine3) -> usize {
    let clip_from_world = camera.clip_from_relative() * Mat4::from_translation(-camera.position.as_vec3());
    let world_from_clip = clip_from_world.inverse();
    let near_depth = if camera.is_reversed_z() { 1.0 } else { 0.0 };

    let mut ray_count = 0;
    for point_index in 0..27 {
        let grid_point = vec3((point_index % 3) as f32, (point_index / 3 % 3) as f32, (point_index / 9) as f32);
        let target = transform.transform_point3(grid_point / 2.0 - 0.5);
        let ndc = clip_from_world.project_point3(target);
        let clip_w = clip_from_world.row(3).dot(target.extend(1.0));
        let is_in_frustum = clip_w > 0.0 && ndc.truncate().abs().max_element() < 1.0 && (0.0..1.0).contains(&ndc.z);
        if !is_in_frustum {
            continue;
        }

        let origin = world_from_clip.project_point3(ndc.with_z(near_depth));
        let is_blocked = box_from_world.iter().enumerate().any(|(other_index, inverse)| {
            other_index != box_index
                && intersects_unit_cube(inverse.transform_point3(origin), inverse.transform_point3(target))
        });
        assert!(is_blocked, "box {box_index} is culled, but its point {target} is visible");
        ray_count += 1;
    }
    ray_count
}

#[test]
fn rays_to_culled_objects_are_blocked_at_every_simd_level() {
    let mut blocked_ray_count = 0;
    for seed in 0..40 {
        println!("seed {seed}");
        let mut rng = Rng::with_seed(seed);
        let mut fixture = Fixture::with_occlusion_culling();
        let transforms = generate_scene_boxes(&mut rng);
        let cube = fixture.describe_cube(Vec3::ZERO);
        let ids =
            fixture.scene.spawn_many(transforms.iter().map(|&transform| cube.clone().transform(transform))).unwrap();

        let projection = match seed % 4 {
            0 => rh::proj::directx::perspective(1.5, 1.3, 2.0, 20.0),
            1 => lh::proj::directx::perspective_infinite_reverse(1.0, 0.7, 0.1),
            2 => rh::proj::directx::orthographic(-9.0, 5.0, -4.0, 8.0, 0.5, 30.0),
            _ => rh::proj::directx::frustum(-0.1, 0.3, 0.2, -0.1, 0.2, 50.0),
        };
        let camera = Camera::new(projection).look_at(generate_vector(&mut rng) * 6.0, generate_vector(&mut rng));

        // The plan that first clusters the objects has less cached data than later plans, so it is not compared.
        fixture.execute_frame();
        let visible_objects = cull_at_every_simd_level(&mut fixture, camera);

        let box_from_world: Vec<_> = transforms.iter().map(Affine3::inverse).collect();
        for (box_index, id) in ids.iter().enumerate() {
            if !visible_objects.contains(id) {
                blocked_ray_count += assert_box_is_occluded(&camera, &box_from_world, box_index, transforms[box_index]);
            }
        }
    }
    assert!(blocked_ray_count > 10_000, "only {blocked_ray_count} rays were cast");
}
