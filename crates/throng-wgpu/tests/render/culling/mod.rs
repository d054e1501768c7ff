//! Tests that occluders and portals never cull an object that covers a pixel.

mod id_buffer_scene;
mod reference_rasterizer;

use crate::harness::*;
use fastrand::Rng;
use id_buffer_scene::IdBufferScene;
use throng_demos::interior;

/// Asserts that culling removes at least one object without changing the image, and that the image has a red pixel.
#[track_caller]
fn assert_culling_keeps_red_object(fixture: &mut Fixture) {
    let image = fixture.render();
    let visible_count = fixture.stats.visible_objects;
    let reference_image = fixture.render_reference();

    assert!(image.bytes == reference_image.bytes, "culling changed the image; see {}", image.save("actual"));
    assert!(image.count_pixels(RED) > 0, "no pixel is red; see {}", image.save("actual"));
    assert!(visible_count < fixture.stats.visible_objects, "none of the {visible_count} objects was culled");
}

#[test]
fn object_is_visible_through_one_pixel_gap_and_at_occluder_edges() {
    for_each_tier([1023, 767], |fixture| {
        // The two occluders leave column 500 open, and hide the green quad.
        fixture.spawn_quad(Material::unlit(BLUE), [0, 0, 500, 701], 0.0);
        fixture.spawn_quad(Material::unlit(BLUE), [501, 0, 502, 701], 0.0);
        fixture.spawn_quad(Material::unlit(GREEN), [200, 200, 9, 9], -5.0);

        for rect in [[498, 300, 5, 5], [1002, 77, 2, 1], [333, 700, 1, 2], [1002, 700, 2, 2]] {
            let object = fixture.spawn_quad(Material::unlit(RED), rect, -5.0);
            assert_culling_keeps_red_object(fixture);
            fixture.scene.remove(object)?;
        }
        Ok(())
    });
}

#[test]
fn cell_is_visible_through_second_portal_from_portal_plane_and_from_outside() {
    for_each_tier([161, 119], |fixture| {
        let near_cell = fixture.scene.add_cell(Cell::new(vec3(-6.0, -2.0, 8.0), vec3(6.0, 2.0, 0.0)))?;
        let far_cell = fixture.scene.add_cell(Cell::new(vec3(-6.0, -2.0, 0.0), vec3(6.0, 2.0, -8.0)))?;
        for center_x in [-1.5, 1.5] {
            let corners = [(-0.5, -2.0), (0.5, -2.0), (0.5, 2.0), (-0.5, 2.0)].map(|(x, y)| vec3(center_x + x, y, 0.0));
            fixture.scene.add_portal(Portal::new(corners, near_cell, far_cell))?;
        }

        // Alpha-tested materials are not occluders, so only the portals can cull what is behind this partition.
        let partition_material = Material { alpha_cutoff: Some(0.5), ..Material::unlit(BLUE).double_sided() };
        for (x, width) in [(-4.0, 4.0), (0.0, 2.0), (4.0, 4.0)] {
            let transform = Affine3::from_translation(Vec3::X * x);
            fixture.spawn_mesh(Mesh::quad(vec2(width, 4.0)), partition_material.clone(), transform);
        }
        for (color, x, z) in [(RED, 3.0, -4.0), (GREEN, 0.0, -2.0), (GREEN, 0.0, 90.0)] {
            fixture.spawn_mesh(Mesh::cube(0.4), Material::unlit(color), Affine3::from_translation(vec3(x, 0.0, z)));
        }

        fixture.set_perspective_camera(Vec3::Z * 4.0, Vec3::ZERO);
        assert_culling_keeps_red_object(fixture);
        assert_eq!(fixture.render().count_pixels(GREEN), 0);
        assert_eq!(fixture.stats.visible_objects, 4);

        for eye in [vec3(1.5, 0.0, 0.0), vec3(1.9, 0.0, 0.05), vec3(1.5, 0.0, -0.05), vec3(0.0, 9.0, 3.0)] {
            fixture.set_perspective_camera(eye, vec3(3.0, 0.0, -4.0));
            assert_culling_keeps_red_object(fixture);
        }
        Ok(())
    });
}

#[test]
fn default_occlusion_culling_rejects_target_with_fewer_depth_bits() {
    use wgpu::TextureFormat::{Depth16Unorm, Rgba8UnormSrgb};

    for_each_tier([8, 8], |fixture| {
        fixture.view = View::new(fixture.view.camera);
        fixture.spawn_quad(Material::unlit(BLUE), [0, 0, 8, 8], 0.0);
        fixture.spawn_quad(Material::unlit(RED), [2, 2, 2, 2], -5.0);
        assert_eq!(fixture.render().count_pixels(BLUE), 64);
        assert_eq!(fixture.stats.visible_objects, 1);

        for (depth_format, depth_bits) in [(None, 0), (Some(Depth16Unorm), 16)] {
            let target = Target::new(Rgba8UnormSrgb, depth_format);
            let renderer = throng_wgpu::Renderer::new(&fixture.gpu.adapter, &fixture.gpu.device, target)?;
            assert_eq!(renderer.limits().depth_bits, Some(depth_bits));

            fixture.canvas.renderer.set_target(&fixture.view, target)?;
            assert_matches!(
                fixture.try_render().err(),
                Some(GpuError::Target(error)) if error.to_string().contains("Culling::Frustum")
            );
        }
        Ok(())
    });
}

/// Returns a position in the city, possibly inside a building. Its height is biased toward street level.
fn random_city_position(rng: &mut Rng) -> Vec3 {
    let ground_position = vec3(rng.f32() - 0.5, 0.0, rng.f32() - 0.5) * 2400.0;
    let height = 1.0 + 60.0 * rng.f32().powi(6);
    ground_position + Vec3::Y * height
}

/// Returns a position in the interior demo, possibly inside its geometry, in a portal or just outside the building.
fn random_interior_position(rng: &mut Rng) -> Vec3 {
    let side_length = (interior::ROOMS_PER_SIDE + 1) as f32 * interior::ROOM_SPACING;
    vec3((rng.f32() - 0.5) * side_length, rng.f32() * interior::ROOM_HEIGHT, (rng.f32() - 0.5) * side_length)
}

#[test]
fn street_culling_is_conservative_and_removes_95_percent_of_occluded_objects() -> TestResult {
    let mut scene = IdBufferScene::new("street")?;
    for result in scene.check_demo_camera_path()? {
        let visible_count = result.reference.visible_objects.len();
        let occluded_count = result.in_frustum_count - visible_count;
        let drawn_occluded_count = result.drawn_objects.len() - visible_count;
        assert!(drawn_occluded_count * 20 <= occluded_count);
    }
    scene.check_random_cameras(30, random_city_position)
}

#[test]
fn interior_culling_is_conservative_and_draws_at_most_twice_the_visible_objects() -> TestResult {
    let mut scene = IdBufferScene::new("interior")?;
    assert_matches!(scene.object_count(), 200_000..);
    for result in scene.check_demo_camera_path()? {
        assert!(result.drawn_objects.len() <= 2 * result.reference.visible_objects.len());
    }
    scene.check_random_cameras(30, random_interior_position)
}

#[test]
#[ignore = "takes one to two minutes"]
fn street_culling_is_conservative_for_1000_cameras() -> TestResult {
    IdBufferScene::new("street")?.check_random_cameras(1000, random_city_position)
}

#[test]
#[ignore = "takes one to two minutes"]
fn interior_culling_is_conservative_for_1000_cameras() -> TestResult {
    IdBufferScene::new("interior")?.check_random_cameras(1000, random_interior_position)
}
