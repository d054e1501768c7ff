//! Downsamples alpha so that the same fraction of pixels passes an alpha test at every mip level.
//!
//! A mean of thin shapes falls below the cutoff, and the shapes vanish. Scaling the mean corrects only one cutoff, but
//! objects that share a texture can have different ones. This filter preserves the histogram of alpha instead, and so
//! the coverage for every cutoff: each block of 2x2 pixels receives every fourth of the 16 sorted values that it covers.
//! The pixels with the higher means receive the higher values, which keeps the shapes.

use super::level::{ALPHA_INDEX, MipLevel};
use crate::assets::texture::Region;
use std::ops::Range;

/// The width and height of a block, in pixels. Blocks at the right and bottom edges can be smaller.
const BLOCK_SIZE: u32 = 2;
const PIXELS_PER_BLOCK: usize = (BLOCK_SIZE * BLOCK_SIZE) as usize;
/// The number of source values that are read for each pixel.
const SAMPLES_PER_PIXEL: usize = 4;

/// Recomputes the alpha of `region` of `level`, which must consist of whole blocks, from the next larger level.
pub(super) fn downsample_alpha(level: &mut MipLevel, source: &MipLevel, region: Region) {
    for y in (region.y..region.end_y()).step_by(BLOCK_SIZE as usize) {
        for x in (region.x..region.end_x()).step_by(BLOCK_SIZE as usize) {
            let width = BLOCK_SIZE.min(level.width - x);
            let height = BLOCK_SIZE.min(level.height - y);
            downsample_block(level, source, Region { x, y, width, height, layer: region.layer });
        }
    }
}

/// Extends `range` to whole blocks, on an axis of `length` pixels.
pub(super) fn align_to_blocks(range: Range<u32>, length: u32) -> Range<u32> {
    range.start / BLOCK_SIZE * BLOCK_SIZE..range.end.next_multiple_of(BLOCK_SIZE).min(length)
}

/// A pixel of a block. The derived order is by `alpha_sum` first.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct RankedPixel {
    /// The sum of the pixel's source values.
    alpha_sum: u32,
    /// A pseudorandom value that orders pixels with equal sums.
    tie_breaker: u8,
    pixel_index: usize,
}

fn downsample_block(level: &mut MipLevel, source: &MipLevel, block: Region) {
    // A regular choice of values would alias with a regular pattern, such as a fence.
    let [first_sample_byte, tie_breakers @ ..] = hash_block(block, level.width).to_le_bytes();

    let mut samples = [[0; SAMPLES_PER_PIXEL]; PIXELS_PER_BLOCK];
    let mut pixels = [RankedPixel::default(); PIXELS_PER_BLOCK];
    let mut pixel_count = 0;
    for y in block.y..block.end_y() {
        let [top, bottom] = find_source_indices(y, source.height, level.height);
        for x in block.x..block.end_x() {
            let [left, right] = find_source_indices(x, source.width, level.width);
            let read_alpha = |x, y| source.pixels_from(x, y, block.layer)[0][ALPHA_INDEX];
            let values =
                [read_alpha(left, top), read_alpha(right, top), read_alpha(left, bottom), read_alpha(right, bottom)];
            samples[pixel_count] = values;
            pixels[pixel_count] = RankedPixel {
                alpha_sum: values.into_iter().map(u32::from).sum(),
                tie_breaker: tie_breakers[pixel_count],
                pixel_index: level.pixel_index(x, y, block.layer),
            };
            pixel_count += 1;
        }
    }

    let samples = samples[..pixel_count].as_flattened_mut();
    let pixels = &mut pixels[..pixel_count];
    if samples.iter().any(|&sample| sample != samples[0]) {
        samples.sort_unstable();
        pixels.sort_unstable();
    }

    let first_sample_index = usize::from(first_sample_byte) % SAMPLES_PER_PIXEL;
    for (pixel, stratum) in pixels.iter().zip(samples.chunks(SAMPLES_PER_PIXEL)) {
        level.as_pixels_mut()[pixel.pixel_index][ALPHA_INDEX] = stratum[first_sample_index];
    }
}

/// Returns the source pixels at one quarter and at three quarters of pixel `output_index`, along one axis.
#[inline]
fn find_source_indices(output_index: u32, source_length: u32, output_length: u32) -> [u32; 2] {
    if source_length == 2 * output_length {
        return [2 * output_index, 2 * output_index + 1];
    }
    [1, 3].map(|quarter_count| {
        let position = 4 * u64::from(output_index) + quarter_count;
        (position * u64::from(source_length) / (4 * u64::from(output_length))) as u32
    })
}

/// Returns pseudorandom bits for `block` of a level that is `level_width` pixels wide. They do not depend on the layer,
/// so an image has the same mip levels in an array as on its own.
fn hash_block(block: Region, level_width: u32) -> u64 {
    const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;
    let mut bits = (u64::from(level_width) << 42) ^ (u64::from(block.y) << 21) ^ u64::from(block.x);
    for _ in 0..3 {
        bits = bits.wrapping_mul(MULTIPLIER);
        bits ^= bits >> 32;
    }
    bits
}
