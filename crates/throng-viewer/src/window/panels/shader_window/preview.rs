//! Renders the scene with its GLSL materials through the OpenGL ES backend, in a headless context.

use crate::common::camera::{aspect_ratio, set_aspect_ratio};
use crate::common::canvas::Canvas;
use crate::common::glsl_material::load_glsl_materials;
use crate::common::import::import_options;
use crate::common::options::RenderOptions;
use crate::window::job::Job;
use crate::window::scene::Session;
use anyhow::{Context as _, Result};
use eframe::egui::{ColorImage, Context};
use std::collections::BTreeSet;
use throng::glam::Affine3;
use throng::{Batching, Culling, Limits, Scene, View};
use throng_glsl::Form;

const PREVIEW_SIZE: [u32; 2] = [480, 300];

/// A rendered preview.
pub struct PreviewImage {
    pub image: ColorImage,
    /// The draw counts, followed by the backend's diagnostics.
    pub captions: Vec<String>,
}

/// Starts rendering one copy of the imported file from the viewport's camera, with batches of up to `batch_size`
/// objects in `form`. Returns `None` for a demo.
pub fn start_preview_job(
    context: &Context,
    session: &Session,
    form: Form,
    batch_size: u32,
) -> Option<Job<PreviewImage>> {
    let model = session.loaded_scene.imported_file()?.model.clone();
    let options = import_options(&session.request.view_options, &session.request.render_options);
    let mut view = session.loaded_scene.view.clone();
    let background = session.loaded_scene.background;
    let time = session.player.time;

    Some(Job::spawn(context, move |_progress| {
        let mut canvas = Canvas::new_gles(form, PREVIEW_SIZE, RenderOptions::DEFAULT_SAMPLE_COUNT)?;
        let mut scene = Scene::new(Limits { batch_size: Some(batch_size), ..canvas.limits() });
        let loaded = model.load(&mut scene, &options)?;
        load_glsl_materials(&loaded.library, &mut canvas)?;
        let instance = loaded.prefab.spawn(&mut scene, Affine3::IDENTITY)?;
        scene.advance(time as f32)?;
        scene.set_time(time)?;

        view.passes = loaded.passes.over(&[instance]);
        view.culling = Culling::Frustum;
        view.lod.fade_frames = 0;
        set_aspect_ratio(&mut view.camera, aspect_ratio(PREVIEW_SIZE));
        canvas.prepare_view(&mut view, background);
        render_preview(&mut canvas, &mut scene, view)
    }))
}

/// Renders the scene without and then with batching, and returns the second image.
fn render_preview(canvas: &mut Canvas, scene: &mut Scene, mut view: View) -> Result<PreviewImage> {
    let mut draw_counts = [0; 2];
    let mut diagnostics = BTreeSet::new();
    for (batching, draw_count) in [Batching::Off, Batching::Auto].into_iter().zip(&mut draw_counts) {
        view.batching = batching;
        canvas.draw_view(scene.plan([&view])?, &view)?;

        let renderer = canvas.gles_renderer().context("the preview requires the OpenGL ES backend")?;
        *draw_count = renderer.draw_calls();
        diagnostics = renderer.notes().iter().map(|note| format!("Note: {}.", note.reason)).collect();
    }

    let [unbatched_count, batched_count] = draw_counts;
    let mut captions = vec![format!("Draws: {unbatched_count} without batching, {batched_count} with it.")];
    captions.extend(diagnostics);
    let image = ColorImage::from_rgb(PREVIEW_SIZE.map(|dimension| dimension as usize), &canvas.read_rgb()?);
    Ok(PreviewImage { image, captions })
}
