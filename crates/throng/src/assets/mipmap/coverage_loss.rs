//! Measures whether averaged mip levels change the fraction of pixels that pass an alpha test.
//!
//! They do not for large shapes, whose edges are smoother with ordinary filtering than with preserved coverage.

use super::level::{ALPHA_INDEX, MipLevel};

/// The cutoffs at which coverage is compared.
const CUTOFFS: [u8; 3] = [64, 128, 192];
/// The greatest relative change in coverage that ordinary filtering may cause.
const MAX_COVERAGE_CHANGE: f32 = 0.2;

/// Returns true if every layer of each of the `averaged_levels` has about the same coverage as in `base_level`.
pub(in crate::assets) fn averaging_keeps_coverage(
    base_level: &MipLevel,
    averaged_levels: &[MipLevel],
    layer_count: u32,
) -> bool {
    (0..layer_count).all(|layer_index| {
        let expected = measure_coverage(base_level, layer_index);
        averaged_levels.iter().all(|level| {
            let mut pairs = measure_coverage(level, layer_index).into_iter().zip(expected);
            pairs.all(|(actual, expected)| (actual - expected).abs() <= MAX_COVERAGE_CHANGE * expected)
        })
    })
}

/// Returns the fraction of a layer's pixels that pass each of the [`CUTOFFS`].
fn measure_coverage(level: &MipLevel, layer_index: u32) -> [f32; CUTOFFS.len()] {
    let pixel_count = level.width as usize * level.height as usize;
    let pixels = &level.as_pixels()[level.pixel_index(0, 0, layer_index)..][..pixel_count];
    CUTOFFS.map(|cutoff| pixels.iter().filter(|pixel| pixel[ALPHA_INDEX] >= cutoff).count() as f32 / pixel_count as f32)
}
