//! Renders a single frame offscreen, and writes it to a PNG file.

use crate::terminal::run_with_spinner;
use anyhow::Result;
use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageEncoder};
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;
use throng::{Color, Scene, Stats, View};
use throng_viewer::common::canvas::Canvas;
use throng_viewer::common::options::RenderOptions;
use throng_viewer::common::outputs::{Output, check_distinct_outputs, is_stdout, write_outputs};
use throng_viewer::common::stats::create_stats_output;
use throng_wgpu::offscreen::Gpu;

const DEFAULT_IMAGE_SIZE: [u32; 2] = [1280, 720];

/// A scene, and the canvas that it is rendered on.
pub struct ImageRenderer {
    pub scene: Scene,
    /// The width and height of the canvas, in pixels.
    pub size: [u32; 2],
    pub canvas: Canvas,
}

impl ImageRenderer {
    /// Opens the backend that `options` selects, and creates an empty scene for it.
    pub fn new(options: &RenderOptions) -> Result<Self> {
        let size = options.size.unwrap_or(DEFAULT_IMAGE_SIZE);
        let sample_count = options.sample_count.unwrap_or(RenderOptions::DEFAULT_SAMPLE_COUNT);
        let mut canvas = match options.gles_form {
            Some(form) => Canvas::new_gles(form, size, sample_count)?,
            None => Canvas::new_wgpu(Gpu::new(options.tier)?, size, sample_count)?,
        };
        Ok(Self { scene: options.create_scene(canvas.limits())?, size, canvas })
    }

    /// Sets the background, and disables the features of `view` that the backend or a single frame cannot show.
    pub fn prepare_view(&mut self, view: &mut View, background: Color) {
        view.lod.fade_frames = 0;
        self.canvas.prepare_view(view, background);
    }

    /// Renders one frame, waits for the device, and returns the frame's statistics.
    pub fn render_frame(&mut self, mut view: View, background: Color) -> Result<Stats> {
        self.prepare_view(&mut view, background);
        let mut stats = run_with_spinner("Rendering", || {
            let plan = self.scene.plan([&view])?;
            let stats = plan.stats();
            self.canvas.draw_view(plan, &view)?;
            self.canvas.wait_until_idle()?;
            anyhow::Ok(stats)
        })?;
        report_gles_draws(&mut self.canvas, &mut stats);
        Ok(stats)
    }

    /// Writes the rendered image and, if `stats_path` is set, `stats`. Prints a summary to stdout, or to stderr if
    /// stdout is one of the outputs.
    pub fn write_outputs(self, image_path: &Path, stats: Stats, stats_path: Option<&Path>) -> Result<()> {
        check_distinct_outputs(image_path, stats_path)?;
        let mut outputs = vec![create_png_output(image_path, &self.canvas, self.size)?];
        outputs.extend(stats_path.map(|path| create_stats_output(path, stats)));
        write_outputs(&outputs)?;

        let Stats { objects, visible_objects, draw_calls, triangles, .. } = stats;
        let summary =
            format!("objects {objects}, in view {visible_objects}, draws {draw_calls}, triangles {triangles}");
        let is_stdout_used = outputs.iter().any(|output| is_stdout(output.path));
        let summary_stream: &mut dyn Write = if is_stdout_used { &mut io::stderr() } else { &mut io::stdout() };
        Ok(writeln!(summary_stream, "{}: {summary}", image_path.display())?)
    }
}

/// Replaces the planned draw count in `stats` with the number of GL draw calls, which can be higher, and prints the
/// backend's diagnostics to stderr. Does nothing for a wgpu canvas.
pub fn report_gles_draws(canvas: &mut Canvas, stats: &mut Stats) {
    let Some(renderer) = canvas.gles_renderer() else { return };
    stats.draw_calls = renderer.draw_calls();

    let mut draw_counts_by_reason: BTreeMap<String, usize> = BTreeMap::new();
    for note in renderer.notes() {
        *draw_counts_by_reason.entry(note.reason.to_string()).or_default() += note.draw_count;
    }
    for (reason, draw_count) in draw_counts_by_reason {
        eprintln!("note: {reason} (draws: {draw_count})");
    }
}

/// Encodes the contents of `canvas`, which has the given width and height, as an RGB PNG file for `path`.
pub fn create_png_output<'a>(path: &'a Path, canvas: &Canvas, [width, height]: [u32; 2]) -> Result<Output<'a>> {
    let mut png_bytes = Vec::new();
    PngEncoder::new(&mut png_bytes).write_image(&canvas.read_rgb()?, width, height, ExtendedColorType::Rgb8)?;
    Ok(Output { path, bytes: png_bytes })
}
