//! Visualizes the occlusion buffer.

use eframe::egui::{Color32, ColorImage};
use throng::{Plan, View};

/// The color of texels that no occluder covers.
const EMPTY_COLOR: Color32 = Color32::from_rgb(0x0c, 0x18, 0x38);
const NEAREST_GRAY: f32 = 240.0;
const FARTHEST_GRAY: f32 = 60.0;

/// Maps the logarithm of each texel's distance to a gray level, with the nearest occluder lightest. Returns `None`
/// if no occluders were rasterized for `view`.
pub fn create_occlusion_image(plan: &Plan, view: &View) -> Option<ColorImage> {
    let buffer = plan.occlusion_buffer(view)?;
    let log_distances = buffer.distances.iter().map(|distance| distance.max(1e-6).ln());
    let covered = log_distances.clone().filter(|log_distance| log_distance.is_finite());
    let nearest = covered.clone().reduce(f32::min).unwrap_or(0.0);
    let farthest = covered.reduce(f32::max).unwrap_or(0.0);
    let range = (farthest - nearest).max(1e-3);

    let pixels = log_distances.map(|log_distance| {
        if !log_distance.is_finite() {
            return EMPTY_COLOR;
        }
        Color32::from_gray((NEAREST_GRAY - (NEAREST_GRAY - FARTHEST_GRAY) * (log_distance - nearest) / range) as u8)
    });
    Some(ColorImage::new([buffer.width as usize, buffer.height as usize], pixels.collect()))
}
