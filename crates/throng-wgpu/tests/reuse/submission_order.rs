//! Tests specific sequences of uploads and submissions.

use crate::description::SceneDescription;
use crate::edits::{Edit, move_all_markers, move_camera, move_one_marker};
use crate::fixture::*;
use crate::world::World;
use fastrand::Rng;
use throng::backend::UploadMethod;
use throng::{Batching, Color};
use throng_wgpu::Error;
use throng_wgpu::offscreen::Attachments;

/// Returns a world of only the wall and the markers, which `host` has rendered once.
fn create_rendered_world(host: &mut Host, rng: &mut Rng) -> TestResult<World> {
    let description =
        SceneDescription { objects: Vec::new(), batching: Batching::Instancing, ..SceneDescription::generate(rng) };
    let mut world = World::new(&description, host.renderer.limits())?;
    host.render_image(&mut world.scene, &world.view)?;
    Ok(world)
}

fn assert_image_matches(reference: &mut Host, description: &SceneDescription, actual: &[u8]) -> TestResult {
    let mut world = World::new(description, reference.renderer.limits())?;
    let expected = reference.render_image(&mut world.scene, &world.view)?;
    assert_eq!(count_different_pixels(actual, &expected), 0);
    Ok(())
}

#[test]
fn each_frame_in_one_encoder_shows_its_own_data() -> TestResult {
    run_on_each_tier(|host| {
        let mut rng = Rng::with_seed(2);
        let mut world = create_rendered_world(host, &mut rng)?;
        move_all_markers(&mut world, &mut rng)?;
        let mut plan = world.scene.plan([&world.view])?;
        assert!(plan.inspect_uploads().table_uploads().any(|upload| upload.method == UploadMethod::Scatter));

        // A copy follows a scatter, and there are more frames than a view's ring has buffers.
        let edits: [Edit; 5] = [move_all_markers, move_one_marker, move_camera, move_camera, move_camera];
        let mut encoder = host.create_encoder();
        let mut frames = Vec::new();
        for edit in edits {
            edit(&mut world, &mut rng)?;
            let texture = host.record_frame(&mut world.scene, &world.view, &mut encoder, None)?;
            frames.push((world.description.clone(), texture));
        }
        host.submit(encoder);

        let mut reference = Host::new(&host.gpu)?;
        for (description, texture) in &frames {
            assert_image_matches(&mut reference, description, &host.gpu.read(texture)?)?;
        }
        assert_image_matches(&mut reference, &world.description, &host.render_image(&mut world.scene, &world.view)?)
    })
}

#[test]
fn draw_keeps_its_data_if_only_the_upload_is_submitted_before_the_next_frame() -> TestResult {
    run_on_each_tier(|host| {
        let mut rng = Rng::with_seed(3);
        let mut world = create_rendered_world(host, &mut rng)?;
        let first_description = world.description.clone();

        let mut upload_encoder = host.create_encoder();
        let mut draw_encoder = host.create_encoder();
        let texture = host.record_frame(&mut world.scene, &world.view, &mut upload_encoder, Some(&mut draw_encoder))?;
        host.submit(upload_encoder);
        move_all_markers(&mut world, &mut rng)?;
        host.render_image(&mut world.scene, &world.view)?;
        host.submit(draw_encoder);

        assert_image_matches(&mut Host::new(&host.gpu)?, &first_description, &host.gpu.read(&texture)?)
    })
}

#[test]
fn pick_before_submission_and_draw_after_drop_return_errors() -> TestResult {
    run_on_each_tier(|host| {
        let mut rng = Rng::with_seed(4);
        let mut world = create_rendered_world(host, &mut rng)?;
        move_all_markers(&mut world, &mut rng)?;

        let mut encoder = host.create_encoder();
        host.upload(&mut world.scene, &world.view, &mut encoder)?;
        let pick_result = host.renderer.pick(&host.gpu.queue, &world.view, [0, 0], IMAGE_SIZE);
        assert_eq!(pick_result.err(), Some(Error::UploadNotSubmitted));

        let output = host.gpu.attachment(IMAGE_SIZE, COLOR_FORMAT).create_view(&Default::default());
        let attachments = Attachments::new(&host.gpu.device, create_target(), IMAGE_SIZE);
        let mut draw_encoder = host.create_encoder();
        let mut pass = attachments.begin_pass(&mut draw_encoder, &output, Color::BLACK, &world.view.camera);
        let frame = host.upload(&mut world.scene, &world.view, &mut encoder)?;
        drop(encoder);
        assert_eq!(frame.draw(&world.view, &mut pass), Err(Error::UploadNotSubmitted));

        let actual = host.render_image(&mut world.scene, &world.view)?;
        assert_image_matches(&mut Host::new(&host.gpu)?, &world.description, &actual)
    })
}
