//! The box filter in linear color space, with or without alpha weighting.

use super::codec::PixelCodec;
use super::level::{MipLevel, Pixel};
use crate::assets::texture::{ColorSpace, Region};
use crate::cpu::Workers;
use glam::{Vec3, Vec4};

/// The estimated time to compute one downsampled pixel, which decides how many threads are used.
const NANOSECONDS_PER_PIXEL: usize = 4;
/// The corresponding time with alpha weighting.
const NANOSECONDS_PER_WEIGHTED_PIXEL: usize = 16;

/// Recomputes `region` of `level` from the next larger level, `source`. Each row is one job for `workers`.
///
/// If `level` has weights, it also recomputes those, and weights the colors of `source` by their alpha.
pub(super) fn downsample_region(
    level: &mut MipLevel,
    source: &MipLevel,
    region: Region,
    color_space: ColorSpace,
    workers: &Workers,
) {
    let downsampler = Downsampler {
        source,
        layer_index: region.layer,
        output_width: level.width,
        output_height: level.height,
        codec: PixelCodec::for_color_space(color_space),
    };

    let pixel_count = region.width as usize * region.height as usize;
    let columns = region.x as usize..region.end_x() as usize;
    let indices = level.pixel_index(0, region.y, region.layer)..level.pixel_index(0, region.end_y(), region.layer);
    let (pixels, _) = level.pixels.as_chunks_mut();
    let rows = pixels[indices.clone()].chunks_mut(level.width as usize).zip(region.y..);

    if level.weights.is_empty() {
        workers.run_jobs(NANOSECONDS_PER_PIXEL * pixel_count, rows, |(row, y)| {
            downsampler.filter_row(region.x, y, &mut row[columns.clone()]);
        });
    } else {
        let rows = rows.zip(level.weights[indices].chunks_mut(level.width as usize));
        workers.run_jobs(NANOSECONDS_PER_WEIGHTED_PIXEL * pixel_count, rows, |((row, y), weights)| {
            downsampler.filter_row_by_alpha(region.x, y, &mut row[columns.clone()], &mut weights[columns.clone()]);
        });
    }
}

/// Computes the pixels of one layer of a mip level from the next larger level.
struct Downsampler<'a> {
    source: &'a MipLevel,
    layer_index: u32,
    output_width: u32,
    output_height: u32,
    codec: &'a PixelCodec,
}

impl Downsampler<'_> {
    /// Fills `output` with the pixels of output row `y`, from column `first_x` on.
    fn filter_row(&self, first_x: u32, y: u32, output: &mut [Pixel]) {
        if self.source.width == 2 * self.output_width && self.source.height == 2 * self.output_height {
            self.filter_row_2x2(first_x, y, output);
        } else {
            self.filter_row_general(first_x, y, output);
        }
    }

    /// The fast path for a source of exactly twice the output size, in which each pixel is the mean of a 2x2 block.
    fn filter_row_2x2(&self, first_x: u32, y: u32, output: &mut [Pixel]) {
        let codec = self.codec;
        let (top_pairs, _) = self.source.pixels_from(2 * first_x, 2 * y, self.layer_index).as_chunks::<2>();
        let (bottom_pairs, _) = self.source.pixels_from(2 * first_x, 2 * y + 1, self.layer_index).as_chunks::<2>();
        for (pixel, (top, bottom)) in output.iter_mut().zip(top_pairs.iter().zip(bottom_pairs)) {
            let sum = codec.decode(top[0]) + codec.decode(top[1]) + codec.decode(bottom[0]) + codec.decode(bottom[1]);
            *pixel = codec.encode(0.25 * sum);
        }
    }

    /// The general path, which weights up to 3x3 source pixels by their overlap with the output pixel.
    fn filter_row_general(&self, first_x: u32, y: u32, output: &mut [Pixel]) {
        let source_pixels = self.source.as_pixels();
        for (pixel, x) in output.iter_mut().zip(first_x..) {
            let mut sum = Vec4::ZERO;
            self.visit_source_pixels(x, y, |index, overlap| sum += self.codec.decode(source_pixels[index]) * overlap);
            *pixel = self.codec.encode(sum);
        }
    }

    /// Fills `output` and `output_weights` so that each color is the mean of the visible colors. A pixel that covers
    /// nothing visible gets the unweighted mean.
    fn filter_row_by_alpha(&self, first_x: u32, y: u32, output: &mut [Pixel], output_weights: &mut [u8]) {
        let source_pixels = self.source.as_pixels();
        for ((pixel, output_weight), x) in output.iter_mut().zip(output_weights).zip(first_x..) {
            let mut mean = Vec4::ZERO;
            let mut weighted_color_sum = Vec3::ZERO;
            let mut weight_sum = 0.0;
            self.visit_source_pixels(x, y, |index, overlap| {
                let source_pixel = self.codec.decode(source_pixels[index]);
                let weight = f32::from(self.source.color_weight(index)) * overlap;
                mean += source_pixel * overlap;
                weighted_color_sum += source_pixel.truncate() * weight;
                weight_sum += weight;
            });

            *output_weight = 0;
            if weight_sum > 0.0 {
                mean = (weighted_color_sum / weight_sum).extend(mean.w);
                *output_weight = ((weight_sum + 0.5) as u8).max(1);
            }
            *pixel = self.codec.encode(mean);
        }
    }

    /// Calls `visit` with the index of each source pixel that the output pixel in column `x` and row `y` overlaps, and
    /// with the fraction of the output pixel that it covers.
    #[inline]
    fn visit_source_pixels(&self, x: u32, y: u32, mut visit: impl FnMut(usize, f32)) {
        let row_taps = FilterTaps::new(y, self.source.height, self.output_height);
        let column_taps = FilterTaps::new(x, self.source.width, self.output_width);
        for (source_y, row_weight) in row_taps.iter() {
            for (source_x, column_weight) in column_taps.iter() {
                visit(self.source.pixel_index(source_x, source_y, self.layer_index), row_weight * column_weight);
            }
        }
    }
}

/// The consecutive source pixels that one output pixel overlaps along one axis.
struct FilterTaps {
    first_index: u32,
    /// The fraction of the output pixel that each source pixel covers. Unused taps are last, and have weight 0.
    weights: [f32; 3],
}

impl FilterTaps {
    /// Computes the taps of pixel `output_index`. `output_length` is `source_length`, or half of it rounded down.
    fn new(output_index: u32, source_length: u32, output_length: u32) -> Self {
        if source_length == output_length {
            return Self { first_index: output_index, weights: [1.0, 0.0, 0.0] };
        }
        let first_index = 2 * output_index;
        if source_length.is_multiple_of(2) {
            return Self { first_index, weights: [0.5, 0.5, 0.0] };
        }

        // With an odd source length, an output pixel covers one source pixel fully, and parts of its two neighbors.
        // The overlaps are in units of `1 / output_length` source pixels, so their sum is `source_length`.
        let overlaps = [output_length - output_index, output_length, output_index + 1];
        Self { first_index, weights: overlaps.map(|overlap| overlap as f32 / source_length as f32) }
    }

    /// Iterates over the index and the weight of each tap that is used.
    #[inline]
    fn iter(&self) -> impl Iterator<Item = (u32, f32)> {
        (self.first_index..).zip(self.weights).take_while(|&(_, weight)| weight > 0.0)
    }
}
