//! Dilates visible colors into the transparent pixels next to them.
//!
//! A GPU interpolates color and alpha separately, so the color of a transparent pixel shows at the edge of a shape.

use super::codec::PixelCodec;
use super::level::{ALPHA_INDEX, MipLevel};
use crate::assets::texture::{ColorSpace, Region};
use glam::Vec4;
use std::ops::Range;

/// The factor on the weight of a neighbor at the opposite edge of the level. Such a pixel is adjacent only if the
/// texture repeats, so it must not change a color that other neighbors determine.
const WRAPPED_NEIGHBOR_FACTOR: f32 = 1e-6;

/// Gives each pixel of `region` that covers nothing visible the alpha-weighted mean color of its eight neighbors, if
/// one of them does.
pub(super) fn dilate_colors(level: &mut MipLevel, region: Region, color_space: ColorSpace) {
    let codec = PixelCodec::for_color_space(color_space);
    for y in region.y..region.end_y() {
        let rows = list_neighbors(y, level.height);
        for x in region.x..region.end_x() {
            let pixel_index = level.pixel_index(x, y, region.layer);
            if level.weights[pixel_index] > 0 {
                continue;
            }

            let mut color_sum = Vec4::ZERO;
            let mut weight_sum = 0.0;
            let columns = list_neighbors(x, level.width);
            for row in rows {
                for column in columns {
                    let neighbor_index = level.pixel_index(column.index, row.index, region.layer);
                    if level.weights[neighbor_index] > 0 {
                        let weight = f32::from(level.weights[neighbor_index]) * row.factor * column.factor;
                        color_sum += codec.decode(level.as_pixels()[neighbor_index]) * weight;
                        weight_sum += weight;
                    }
                }
            }

            if weight_sum > 0.0 {
                let color = codec.encode(color_sum / weight_sum);
                level.as_pixels_mut()[pixel_index][..ALPHA_INDEX].copy_from_slice(&color[..ALPHA_INDEX]);
            }
        }
    }
}

/// Returns a range that contains `range` and its neighbors, on an axis of `length` pixels that wraps around.
pub(super) fn add_neighbors(range: Range<u32>, length: u32) -> Range<u32> {
    if range.start == 0 || range.end == length { 0..length } else { range.start - 1..range.end + 1 }
}

/// A row or a column in the neighborhood of a pixel.
#[derive(Clone, Copy)]
struct Neighbor {
    index: u32,
    /// The factor on the weights of its pixels.
    factor: f32,
}

/// Returns `index` and the indices on either side of it, on an axis of `length` pixels that wraps around.
#[inline]
fn list_neighbors(index: u32, length: u32) -> [Neighbor; 3] {
    let adjacent = |index| Neighbor { index, factor: 1.0 };
    let wrapped = |index| Neighbor { index, factor: WRAPPED_NEIGHBOR_FACTOR };
    let previous = if index > 0 { adjacent(index - 1) } else { wrapped(length - 1) };
    let next = if index + 1 < length { adjacent(index + 1) } else { wrapped(0) };
    [previous, adjacent(index), next]
}
