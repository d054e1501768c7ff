//! Tests tinted draws and the debug camera.

use crate::harness::*;
use throng_wgpu::Tint;

/// Draws the latest uploaded frame with `tints` into a new texture, and reads it back.
fn render_tinted(fixture: &mut Fixture, tints: &[Tint]) -> TestResult<Image> {
    let format = wgpu::TextureFormat::Rgba8UnormSrgb;
    let target = Target::new(format, fixture.gpu.depth_format());
    let color_texture = fixture.gpu.attachment(fixture.size, format);
    let color_view = color_texture.create_view(&Default::default());
    let attachments = Attachments::new(&fixture.gpu.device, target, fixture.size);

    let mut encoder = fixture.create_encoder();
    let mut pass = attachments.begin_pass(&mut encoder, &color_view, BLACK, &fixture.view.camera);
    fixture.canvas.renderer.draw_tinted(&fixture.view, tints, &mut pass)?;
    drop(pass);
    fixture.gpu.queue.submit([encoder.finish()]);

    Ok(Image { size: fixture.size, bytes: fixture.gpu.read(&color_texture)? })
}

#[test]
fn tints_color_individual_sub_draws_and_omit_the_rest() {
    for_each_tier([6, 1], |fixture| {
        let objects = fixture.spawn_colored_grid();
        // The black object gets no tint, so its pixel keeps the clear color.
        let colors = [RED, RED, BLACK, GREEN, BLUE, BLUE];

        for batching in [Batching::Instancing, Batching::Merging] {
            fixture.view.batching = batching;
            let plan = fixture.scene.plan([&fixture.view])?;
            let [draw] = plan.draws(&fixture.view, 0)? else { panic!("expected exactly one draw") };

            let mut tints = Vec::<Tint>::new();
            for DrawPiece { instance, indices, instances, .. } in plan.pieces(&fixture.view, draw)? {
                let object_index = objects.iter().position(|&object| object == instance.object).unwrap();
                let color = colors[object_index];
                if color == BLACK {
                    continue;
                }

                let tint = Tint { pass_index: 0, draw_index: 0, indices, instances, color };
                let was_merged = tints.last_mut().is_some_and(|previous| previous.try_merge(&tint));
                if !was_merged {
                    tints.push(tint);
                }
            }
            fixture.canvas.draw(plan, &fixture.view)?;
            render_tinted(fixture, &tints)?.assert_pixels(colors);

            let missing_draw = Tint { draw_index: 1, ..tints[0].clone() };
            let too_many_instances = Tint { instances: 0..7, ..tints[0].clone() };
            for invalid_tint in [missing_draw, too_many_instances] {
                let error = render_tinted(fixture, &[invalid_tint]).err().unwrap();
                assert_matches!(error.downcast_ref(), Some(GpuError::Tint(_)), "{error}");
            }
        }
        Ok(())
    });
}

#[test]
fn debug_camera_renders_only_the_visible_set_of_the_view() {
    for_each_tier([8, 1], |fixture| {
        let visible_object = fixture.spawn_quad(Material::unlit(RED), [7, 0, 1, 1], 0.0);
        // This quad is outside the view's frustum, but inside the debug camera's.
        fixture.spawn_quad(Material::unlit(GREEN), [11, 0, 1, 1], 0.0);
        let original_image = fixture.render();

        let mut debug_camera = fixture.view.camera;
        debug_camera.position.x += 5.0;
        fixture.canvas.renderer.set_observer(&fixture.view, Some(debug_camera));
        fixture.render().assert_pixels((0..8).map(|x| if x == 2 { RED } else { BLACK }));
        assert_eq!(fixture.pick(2, 0), Some(visible_object));

        fixture.canvas.renderer.set_observer(&fixture.view, None);
        assert_eq!(fixture.render().bytes, original_image.bytes);
        Ok(())
    });
}
