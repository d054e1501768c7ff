//! Applies seeded random edits, and compares the image of every frame with that of a newly built scene.
//!
//! The reference renderer is shared by all frames, so that it compiles its pipelines once. It releases its resources
//! whenever it receives another scene. `THRONG_SEED` and `THRONG_CASES` override the seed and the number of frames.

use crate::description::SceneDescription;
use crate::edits::{EDITS, Edit, apply_edits, move_all_markers};
use crate::fixture::*;
use crate::world::World;
use fastrand::Rng;
use throng::Limits;
use throng_wgpu::wgpu::{CommandEncoder, Texture};

const DEFAULT_SEED: u64 = 1;
const DEFAULT_FRAME_COUNT: u64 = 48;
const EDITS_PER_FRAME: usize = 4;

/// The number of pixels in which a frame may differ from its reference. Merged and instanced draws can round vertex
/// positions differently, and the two scenes need not merge the same objects.
const MAX_DIFFERENT_PIXEL_COUNT: usize = 2;

/// The image of one frame, with the contents that its scene had.
struct RenderedFrame {
    frame_index: u64,
    description: SceneDescription,
    pixels: Vec<u8>,
}

/// A frame whose encoders have not been submitted.
struct RecordedFrame {
    frame_index: u64,
    description: SceneDescription,
    texture: Texture,
}

/// Frames that are submitted or dropped together.
struct Submission {
    upload_encoder: CommandEncoder,
    /// The encoder of the draws, or `None` if they are in `upload_encoder`.
    draw_encoder: Option<CommandEncoder>,
    frames: Vec<RecordedFrame>,
}

fn read_setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().expect("the setting should be an integer"))
}

/// Applies one frame's edits. One frame in six has none, so that it relies on what earlier frames uploaded.
fn edit_randomly(world: &mut World, rng: &mut Rng) -> TestResult {
    if rng.u8(..6) == 0 {
        return Ok(());
    }
    let mut edits: Vec<Edit> = (0..EDITS_PER_FRAME).map(|_| EDITS[rng.usize(..EDITS.len())]).collect();
    if rng.bool() {
        edits.push(move_all_markers);
    }
    apply_edits(world, rng, &edits)
}

/// Asserts that each of `frames` equals the image that `render_image` returns for a new world of its description.
fn assert_frames_match(
    frames: &[RenderedFrame],
    limits: Limits,
    mut render_image: impl FnMut(&mut World) -> TestResult<Vec<u8>>,
) -> TestResult {
    let mut mismatches = Vec::new();
    for frame in frames {
        let expected = render_image(&mut World::new(&frame.description, limits)?)?;
        let pixel_count = count_different_pixels(&frame.pixels, &expected);
        if pixel_count > MAX_DIFFERENT_PIXEL_COUNT {
            mismatches.push(format!("frame {}: {pixel_count} pixels", frame.frame_index));
        }
    }
    assert!(mismatches.is_empty(), "frames differ from those of a new scene: {mismatches:?}");
    Ok(())
}

/// Records a frame into the last of `submissions`, or into a new one.
fn record_frame(
    host: &mut Host,
    world: &mut World,
    rng: &mut Rng,
    frame_index: u64,
    submissions: &mut Vec<Submission>,
) -> TestResult {
    if submissions.is_empty() || rng.bool() {
        let draw_encoder = (rng.u8(..3) == 0).then(|| host.create_encoder());
        submissions.push(Submission { upload_encoder: host.create_encoder(), draw_encoder, frames: Vec::new() });
    }
    let Submission { upload_encoder, draw_encoder, frames } = submissions.last_mut().unwrap();
    let texture = host.record_frame(&mut world.scene, &world.view, upload_encoder, draw_encoder.as_mut())?;
    frames.push(RecordedFrame { frame_index, description: world.description.clone(), texture });
    Ok(())
}

/// Submits the encoders of `submission`, and returns the images of its frames.
fn submit_frames(host: &Host, submission: Submission) -> TestResult<Vec<RenderedFrame>> {
    host.submit(submission.upload_encoder);
    if let Some(encoder) = submission.draw_encoder {
        host.submit(encoder);
    }

    let mut frames = Vec::new();
    for RecordedFrame { frame_index, description, texture } in submission.frames {
        frames.push(RenderedFrame { frame_index, description, pixels: host.gpu.read(&texture)? });
    }
    Ok(frames)
}

#[test]
fn wgpu_frames_equal_those_of_a_new_scene_in_any_order_of_submission() -> TestResult {
    run_on_each_tier(|host| {
        let mut rng = Rng::with_seed(read_setting("THRONG_SEED", DEFAULT_SEED));
        let limits = host.renderer.limits();
        let mut world = World::new(&SceneDescription::generate(&mut rng), limits)?;

        let mut frames = Vec::new();
        let mut submissions = Vec::new();
        for frame_index in 0..read_setting("THRONG_CASES", DEFAULT_FRAME_COUNT) {
            edit_randomly(&mut world, &mut rng)?;
            record_frame(host, &mut world, &mut rng, frame_index, &mut submissions)?;

            while !submissions.is_empty() && rng.u8(..3) > 0 {
                let submission = submissions.remove(rng.usize(..submissions.len()));
                let is_dropped = rng.u8(..6) == 0;
                if !is_dropped {
                    frames.extend(submit_frames(host, submission)?);
                }
            }
        }
        for submission in submissions {
            frames.extend(submit_frames(host, submission)?);
        }

        let mut reference = Host::new(&host.gpu)?;
        assert_frames_match(&frames, limits, |world| reference.render_image(&mut world.scene, &world.view))
    })
}

#[test]
fn gles_frames_equal_those_of_a_new_scene() -> TestResult {
    use throng_gles::headless::Canvas;

    fn render_image(canvas: &mut Canvas, world: &mut World) -> TestResult<Vec<u8>> {
        canvas.draw(world.scene.plan([&world.view])?, &world.view)?;
        Ok(canvas.read()?)
    }

    let _display = lock_display();
    let mut rng = Rng::with_seed(read_setting("THRONG_SEED", DEFAULT_SEED));
    let mut canvas = Canvas::new(IMAGE_SIZE, 1)?;
    let limits = canvas.renderer().limits();
    let mut world = World::new(&SceneDescription::generate(&mut rng), limits)?;

    let mut frames = Vec::new();
    for frame_index in 0..read_setting("THRONG_CASES", DEFAULT_FRAME_COUNT) {
        edit_randomly(&mut world, &mut rng)?;
        let pixels = render_image(&mut canvas, &mut world)?;
        frames.push(RenderedFrame { frame_index, description: world.description.clone(), pixels });
    }

    // A thread has only one current context.
    drop(canvas);
    let mut reference = Canvas::new(IMAGE_SIZE, 1)?;
    assert_frames_match(&frames, limits, |world| render_image(&mut reference, world))
}
