//! Tests recovery from allocation failures and device loss, and a renderer that switches between scenes.

use crate::harness::*;
use crate::skinned_model::{SkinnedModel, for_each_tier_facing_model};
use std::task::Poll;
use wgpu::{TextureFormat, TextureUsages};

/// Adds a column of objects that needs every kind of GPU resource, and enlarges the shadow map. `column_index` is 0 or
/// 1. Returns the sphere in the lower half of the column.
fn spawn_column(fixture: &mut Fixture, column_index: u32) -> TestResult<ObjectId> {
    fixture.view.shadows = Some(Shadows { cascades: 1 + column_index, size: 64, distance: 10.0 });
    fixture.view.batching = Batching::Merging;
    let x = column_index as f32 * 2.4 - 1.2;
    let create_transform = |y: f32| Affine3::from_translation(vec3(x, y, 0.0)) * Affine3::from_scale(Vec3::splat(0.6));

    let texel = vec![255, 200 * column_index as u8, 90, 255];
    let texture = fixture.scene.add_texture(Texture::new(1, 1, ColorSpace::Srgb, texel))?;
    let material = fixture.scene.add_material(Material::lit(WHITE).textured(texture))?;
    let mut model = SkinnedModel::new(3, 2).with_morph_targets(&[1.0, 0.5]);
    model.world_transform = create_transform(1.2);
    model.spawn(fixture, material)?;

    let sphere = fixture.spawn_mesh(Mesh::sphere(1.0, 8), Material::lit(WHITE), create_transform(-1.2));
    let tint_set = fixture.scene.add_property_set(create_tint_set(indexed_color(1 + column_index)))?;
    fixture.scene.set_property_set(sphere, Some(tint_set))?;
    Ok(sphere)
}

/// Renders `column_count` columns with a new scene and renderer, and with the camera and lighting of `fixture`.
fn render_reference_columns(fixture: &Fixture, column_count: u32) -> TestResult<Image> {
    let mut reference = Fixture::new(&fixture.gpu, fixture.size);
    reference.view.camera = fixture.view.camera;
    reference.scene.set_environment(fixture.scene.environment())?;
    for column_index in 0..column_count {
        spawn_column(&mut reference, column_index)?;
    }
    Ok(reference.render())
}

#[test]
fn next_frame_recovers_from_failure_of_any_allocation() {
    for_each_tier_facing_model(|fixture| {
        let expected = render_reference_columns(fixture, 2)?;
        let environment = fixture.scene.environment();

        // Each iteration fails one allocation later, until the upload and the pick both succeed.
        for allowed_allocation_count in 0.. {
            fixture.scene = Scene::new(fixture.scene.limits());
            fixture.scene.set_environment(environment)?;
            spawn_column(fixture, 0)?;
            fixture.render();
            let sphere = spawn_column(fixture, 1)?;

            fixture.canvas.renderer.ration_allocations(allowed_allocation_count);
            let mut encoder = fixture.create_encoder();
            let plan = fixture.scene.plan([&fixture.view])?;
            let upload_result = fixture.canvas.renderer.upload(&fixture.gpu.queue, &mut encoder, plan).map(drop);
            // The encoder is submitted even after an error, as by a host that also records its own UI into it.
            fixture.gpu.queue.submit([encoder.finish()]);
            let pixel = fixture.project_to_pixel(vec3(1.2, -1.2, 0.0));
            let pick_result = upload_result.and_then(|()| fixture.canvas.pick(&fixture.scene, &fixture.view, pixel));

            fixture.canvas.renderer.ration_allocations(usize::MAX);
            fixture.render().assert_matches(&expected, 0);
            if pick_result != Err(GpuError::OutOfMemory) {
                assert_eq!(pick_result, Ok(Some(sphere)), "with {allowed_allocation_count} allocations allowed");
                assert!(allowed_allocation_count > 20, "only {allowed_allocation_count} failures were tested");
                break;
            }
        }
        Ok(())
    });
}

#[test]
fn lost_device_returns_errors_and_new_device_restores_image() {
    // With two columns, the second is spawned while the device is lost.
    for column_count in [1, 2] {
        for_each_tier_facing_model(|fixture| {
            fixture.reset_with_private_device(|_| {});
            fixture.set_perspective_camera(Vec3::Z * 5.0, Vec3::ZERO);
            spawn_column(fixture, 0)?;
            fixture.render();

            fixture.gpu.device.destroy();
            assert!(fixture.canvas.pick(&fixture.scene, &fixture.view, [0, 0]).is_err());
            if column_count == 2 {
                spawn_column(fixture, 1)?;
            }

            // A host may run several more frames before it is notified of the loss.
            for frame_number in 1..5 {
                fixture.scene.set_time(frame_number as f32)?;
                assert!(fixture.canvas.draw(fixture.scene.plan([&fixture.view])?, &fixture.view).is_err());
                // The warm-up may succeed or fail, but it must not panic.
                _ = fixture.canvas.renderer.warm_up(&mut fixture.scene.plan([&fixture.view])?);
            }

            fixture.recreate_device();
            fixture.render().assert_matches(&render_reference_columns(fixture, column_count)?, 0);
            Ok(())
        });
    }
}

/// Creates a scene with a host-textured quad in column 0, and a quad of `color` that a shader displaces by the WGSL
/// `shift_expression`. All such scenes have equal handles.
fn create_host_texture_scene(fixture: &Fixture, color: Color, shift_expression: &str) -> (Scene, TextureId) {
    let mut builder = Fixture::new(&fixture.gpu, fixture.size);
    let shader = builder.add_shader(&SHIFT_SHADER.replace("p.shift", shift_expression), 2.0);
    builder.spawn_quad(Material::unlit(color).shader(shader).value("shift", 1.0), [0, 0, 1, 1], 0.0);

    let host_texture = builder.scene.add_host_texture();
    builder.spawn_quad(Material::unlit(WHITE).textured(host_texture), [0, 0, 1, 1], 0.0);
    (builder.scene, host_texture)
}

#[test]
fn renderer_distinguishes_resources_of_different_scenes() {
    for_each_tier([3, 1], |fixture| {
        let (mut red_scene, host_texture) = create_host_texture_scene(fixture, RED, "p.shift");
        let (mut green_scene, other_host_texture) = create_host_texture_scene(fixture, GREEN, "2.0 * p.shift");
        assert_ne!(host_texture, other_host_texture);

        let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST;
        let texture = fixture.gpu.create_texture([1, 1], TextureFormat::Rgba8Unorm, usage);
        fixture.gpu.queue.write_texture(texture.as_image_copy(), &[0, 0, 255, 255], Default::default(), texture.size());
        let blue_texture_view = texture.create_view(&Default::default());

        // Each change of scene unbinds the host texture.
        for _ in 0..2 {
            let red_case = (&mut red_scene, host_texture, [BLUE, RED, BLACK]);
            let green_case = (&mut green_scene, other_host_texture, [BLUE, BLACK, GREEN]);
            for (scene, host_texture, expected) in [red_case, green_case] {
                let result = fixture.canvas.draw(scene.plan([&fixture.view])?, &fixture.view);
                assert_eq!(result, Err(GpuError::HostTextureMissing));

                fixture.canvas.renderer.set_host_texture(host_texture, &blue_texture_view)?;
                fixture.canvas.draw(scene.plan([&fixture.view])?, &fixture.view)?;
                fixture.read_image().assert_pixels(expected);
            }
        }

        let pick = fixture.canvas.renderer.pick(&fixture.gpu.queue, &fixture.view, [0, 0], fixture.size)?;
        assert_eq!(pick.poll(&red_scene), Poll::Ready(Err(GpuError::PickSceneMismatch)));

        // A host texture that is set immediately before a change of scene applies to the new scene.
        fixture.canvas.renderer.set_host_texture(host_texture, &blue_texture_view)?;
        fixture.canvas.draw(red_scene.plan([&fixture.view])?, &fixture.view)?;
        fixture.read_image().assert_pixels([BLUE, RED, BLACK]);
        Ok(())
    });
}
