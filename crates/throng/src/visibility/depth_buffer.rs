//! The low-resolution depth buffer of software occlusion culling, and the queries against it.
//!
//! Each texel stores a reversed-Z depth behind which nothing is visible anywhere in the texel, or 0 if occluders do
//! not cover it. A bounding volume is occluded if its nearest depth is behind every texel that it overlaps.
//!
//! The buffer has two levels of the same size. The *fine* level has the depth of each texel. The *coarse* level has the
//! farthest depth of each texel and the three above it, so a query reads only every fourth row, starting at any row.

use super::face_setup::FaceSetup;
use super::grid::{COLUMN_COUNT, GRID_HALF_SIZE, ROUNDING_MARGIN, ROW_COUNT, RowMapping};
use super::projection::OcclusionProjection;
use super::strip::{FaceColumns, ObjectTag, RowExtent, STRIP_WIDTH, Strip};
use super::texel_rect::{MAX_SIMD_WIDTH, TexelRange, TexelRect, TexelRects, active_vector_starts, vector_lane_mask};
use crate::cpu::set_bit_indices;
use crate::spatial::set_bit;
use fearless_simd::{Level, dispatch, f32x8, prelude::*};
use std::ops::{Add, Mul};

const STRIP_COUNT: usize = COLUMN_COUNT / STRIP_WIDTH;
/// The number of floats from one row to the next. The padding allows a SIMD load that starts at the last column.
const ROW_STRIDE: usize = COLUMN_COUNT + STRIP_WIDTH;
/// The number of floats in the rows of one level.
const LEVEL_SIZE: usize = ROW_COUNT * ROW_STRIDE;
/// The number of fine rows that one texel of the coarse level summarizes.
const COARSE_ROW_SPAN: usize = 4;
/// The index at which the coarse level starts. The rows between the two levels are above the screen, and have the
/// nearest possible depth, so that they do not affect the coarse level.
const COARSE_OFFSET: usize = LEVEL_SIZE + (COARSE_ROW_SPAN - 1) * ROW_STRIDE;
/// A power of two that holds both levels. Reducing an index modulo this size replaces a bounds check.
const INDEX_MODULUS: usize = (COARSE_OFFSET + LEVEL_SIZE).next_power_of_two();
/// The length of `DepthBuffer::depths`, which allows a SIMD load at any index below `INDEX_MODULUS`.
const STORAGE_SIZE: usize = INDEX_MODULUS + STRIP_WIDTH;
/// The number of SIMD loads in the branchless test of one *block*, which is up to 8 columns by 20 rows.
const LOADS_PER_BLOCK: usize = 5;

/// The factor on an occludee's depth that allows for floating-point rounding, here and on the GPU.
const DEPTH_ROUNDING_FACTOR: f32 = 1.0002;
/// The number of quantization steps of the GPU's depth buffer by which an occludee must be behind an occluder.
const DEPTH_BIAS_STEPS: f32 = 4.0;
/// A deeper GPU depth buffer is treated as having this many bits, which is the precision of an `f32`.
const MAX_DEPTH_BITS: u8 = 24;

const _: () = assert!(COLUMN_COUNT.is_multiple_of(STRIP_WIDTH));

/// The occluder depths of one view. Call [`clear`](Self::clear) before any other method.
#[derive(Default)]
pub(super) struct DepthBuffer {
    /// The fine level, followed by the coarse level. Each is stored row by row, from the bottom.
    depths: Vec<f32>,
    /// The partial coverage of the texels, from left to right.
    strips: Vec<Strip>,
    row_mapping: RowMapping,
    row_extents: Vec<RowExtent>,
    /// The factor by which `apply_depth_bias` multiplies a depth.
    depth_bias_factor: f32,
    /// The value that `apply_depth_bias` then adds.
    depth_bias_offset: f32,
    /// The tag of the object whose faces are being rasterized.
    object_tag: ObjectTag,
}

/// The result of testing the first block of each rectangle, with one bit for each lane.
struct BlockTestMasks {
    /// Rectangles whose first block is occluded.
    occluded: u64,
    /// Rectangles that extend beyond their first block.
    oversized: u64,
}

impl DepthBuffer {
    /// Empties the buffer and configures it for `projection`. `depth_bits` is the precision of the GPU's depth buffer.
    pub fn clear(&mut self, projection: &OcclusionProjection, depth_bits: u8) {
        self.strips.resize_with(STRIP_COUNT, Strip::new);
        for strip in &mut self.strips {
            strip.clear();
        }
        self.object_tag = ObjectTag::default();

        self.depths.resize(STORAGE_SIZE, 0.0);
        self.depths[..COARSE_OFFSET + LEVEL_SIZE].fill(0.0);
        self.depths[LEVEL_SIZE..COARSE_OFFSET].fill(f32::MAX);

        let row_mapping = projection.row_mapping;
        self.row_mapping = row_mapping;
        self.row_extents.clear();
        self.row_extents.extend((0..ROW_COUNT).map(|row| RowExtent {
            bottom: row_mapping.row_bottom(row) - ROUNDING_MARGIN,
            top: row_mapping.row_bottom(row + 1) + ROUNDING_MARGIN,
        }));

        let depth_step_count = (1u32 << depth_bits.min(MAX_DEPTH_BITS)) as f32;
        self.depth_bias_factor = DEPTH_ROUNDING_FACTOR + projection.snap_depth_error.relative;
        self.depth_bias_offset = DEPTH_BIAS_STEPS / depth_step_count + projection.snap_depth_error.absolute;
    }

    /// Returns the depth of the texel that contains the grid-space position (`x`, `y`).
    pub fn sample_depth(&self, x: f32, y: f32) -> f32 {
        let column = ((x + GRID_HALF_SIZE.x) as usize).min(COLUMN_COUNT - 1);
        let row = self.row_extents.partition_point(|extent| extent.top - ROUNDING_MARGIN < y).min(ROW_COUNT - 1);
        self.depths[row * ROW_STRIDE + column]
    }

    /// Estimates the fraction of the texels that occluders cover, from every fourth row of the coarse level.
    pub fn estimate_coverage(&self) -> f32 {
        const SAMPLE_COUNT: usize = COLUMN_COUNT * ROW_COUNT / COARSE_ROW_SPAN;
        let coarse_level = &self.depths[COARSE_OFFSET..][..LEVEL_SIZE];
        let mut covered_count = 0;
        for row in coarse_level.chunks(ROW_STRIDE).step_by(COARSE_ROW_SPAN) {
            covered_count += row.iter().filter(|&&depth| depth > 0.0).count();
        }
        covered_count as f32 / SAMPLE_COUNT as f32
    }

    /// Declares that the following faces belong to a new object.
    pub fn begin_object(&mut self) {
        self.object_tag.increment();
    }

    /// Rasterizes `face` into each strip that it overlaps, and updates the coarse level.
    #[inline(always)]
    pub fn rasterize_face<S: Simd>(&mut self, simd: S, face: &FaceSetup) {
        for strip_index in face.columns.start / STRIP_WIDTH..face.columns.end.div_ceil(STRIP_WIDTH) {
            let columns = FaceColumns::new(simd, face, strip_index, self.object_tag);
            let first_row = self.row_mapping.y_to_row::<S, _>(columns.face_y.min - ROUNDING_MARGIN).reduce_min();
            let last_row = self.row_mapping.y_to_row::<S, _>(columns.face_y.max + ROUNDING_MARGIN).reduce_max();

            let (fine_level, coarse_level) = self.depths.split_at_mut(COARSE_OFFSET);
            let fine_strip = &mut fine_level[strip_index * STRIP_WIDTH..];
            let coarse_strip = &mut coarse_level[strip_index * STRIP_WIDTH..];
            let strip = &mut self.strips[strip_index];

            let mut first_changed_row = ROW_COUNT;
            let mut last_changed_row = 0;
            for row in first_row as usize..last_row as usize + 1 {
                let depths = fine_strip[row * ROW_STRIDE..].first_chunk_mut().expect("a row holds whole strips");
                if strip.rasterize_row(simd, &columns, row, self.row_extents[row], depths) {
                    first_changed_row = first_changed_row.min(row);
                    last_changed_row = row;
                }
            }
            if first_changed_row < ROW_COUNT {
                update_coarse_strip(simd, fine_strip, coarse_strip, first_changed_row, last_changed_row);
            }
        }
    }

    /// Whether `rect` is behind the occluders in every one of its texels.
    pub fn is_occluded(&self, simd_level: Level, rect: TexelRect) -> bool {
        dispatch!(simd_level, simd => self.test_whole_rect(simd, rect))
    }

    /// Returns the lanes in `lane_mask` whose rectangles are occluded.
    pub fn find_occluded(&self, simd_level: Level, rects: &TexelRects, lane_mask: u64) -> u64 {
        dispatch!(simd_level, simd => {
            // Most rectangles fit in one block. The others need a complete test only if that block is occluded.
            let masks = self.test_first_blocks(simd, rects, lane_mask);
            let mut occluded_mask = masks.occluded;
            for lane in set_bit_indices(masks.occluded & masks.oversized) {
                set_bit(&mut occluded_mask, lane, self.test_whole_rect(simd, rects.get(lane)));
            }
            occluded_mask
        })
    }

    /// Moves an occludee's `depth` toward the camera by the maximum error of rounding, vertex snapping and the GPU's
    /// depth quantization. An object that is only that far behind an occluder may still pass the GPU's depth test.
    #[inline(always)]
    fn apply_depth_bias<T: Mul<f32, Output = T> + Add<f32, Output = T>>(&self, depth: T) -> T {
        depth * self.depth_bias_factor + self.depth_bias_offset
    }

    /// Tests the block at the bottom left corner of each rectangle in `lane_mask`.
    ///
    /// It computes the load addresses of one SIMD vector of rectangles at once. The test of each rectangle is then
    /// `LOADS_PER_BLOCK` loads, with no branch that depends on its size.
    #[inline(always)]
    fn test_first_blocks<S: Simd>(&self, simd: S, rects: &TexelRects, lane_mask: u64) -> BlockTestMasks {
        const STRIDE: i32 = ROW_STRIDE as i32;
        const ROW_SPAN: i32 = COARSE_ROW_SPAN as i32;
        let depths = self.depths.first_chunk::<STORAGE_SIZE>().expect("`clear` allocates the depth buffer");
        let width = S::f32s::LEN;

        // These are indexed by the lane within the current vector.
        let mut load_offsets = [[0; MAX_SIMD_WIDTH]; LOADS_PER_BLOCK];
        let mut last_block_columns = [0; MAX_SIMD_WIDTH];
        let mut biased_depths = [0.0; MAX_SIMD_WIDTH];

        let mut masks = BlockTestMasks { occluded: 0, oversized: 0 };
        for first_lane in active_vector_starts::<S>(lane_mask) {
            // The deltas are the numbers of columns and rows, minus one.
            let range = rects.load_ranges(simd, first_lane);
            let column_delta = (range.last_column - range.first_column).max(0);
            let row_delta = (range.last_row - range.first_row).max(0);

            // Loads that would pass the top of the rectangle repeat the last load instead.
            let uses_coarse_level = row_delta.simd_ge(ROW_SPAN - 1);
            let step = uses_coarse_level.select(S::i32s::splat(simd, ROW_SPAN * STRIDE), S::i32s::splat(simd, STRIDE));
            let fine_offset = range.first_row * STRIDE + range.first_column;
            let mut offset = uses_coarse_level.select(fine_offset + COARSE_OFFSET as i32, fine_offset);
            let last_offset = offset + (row_delta + 1) * STRIDE - step;
            for offsets in &mut load_offsets {
                offset.min(last_offset).store_slice(&mut offsets[..width]);
                offset += step;
            }

            column_delta.min(STRIP_WIDTH as i32 - 1).store_slice(&mut last_block_columns[..width]);
            self.apply_depth_bias(rects.load_nearest_depths(simd, first_lane)).store_slice(&mut biased_depths[..width]);
            let is_too_wide = column_delta.simd_ge(STRIP_WIDTH as i32);
            let is_too_tall = row_delta.simd_ge(ROW_SPAN * LOADS_PER_BLOCK as i32);
            masks.oversized |= (is_too_wide | is_too_tall).to_bitmask() << first_lane;

            for lane in set_bit_indices(vector_lane_mask::<S>(lane_mask, first_lane)) {
                // The two remainders change no value. They let the compiler remove the bounds checks.
                let index = lane % MAX_SIMD_WIDTH;
                let mut farthest_depths = f32x8::splat(simd, f32::MAX);
                for offsets in &load_offsets {
                    let row = &depths[offsets[index] as usize % INDEX_MODULUS..][..STRIP_WIDTH];
                    farthest_depths = farthest_depths.min(f32x8::from_slice(simd, row));
                }
                let visible_column_mask = farthest_depths.simd_le(biased_depths[index]).to_bitmask();
                let is_occluded = visible_column_mask.trailing_zeros() > last_block_columns[index] as u32;
                masks.occluded |= u64::from(is_occluded) << (first_lane + lane);
            }
        }
        masks
    }

    /// Returns whether a rectangle of any size is occluded. It tests 8 columns at a time, from left to right.
    #[inline(always)]
    fn test_whole_rect<S: Simd>(&self, simd: S, rect: TexelRect) -> bool {
        let TexelRange { first_column, first_row, last_column, last_row } = rect.range();
        let biased_depth = self.apply_depth_bias(rect.nearest_depth);
        let uses_coarse_level = last_row >= first_row + COARSE_ROW_SPAN - 1;
        let level_offset = if uses_coarse_level { COARSE_OFFSET } else { 0 };
        let row_step = if uses_coarse_level { COARSE_ROW_SPAN } else { 1 };
        // The load from this row ends exactly at the top of the rectangle, and may overlap the load below it.
        let last_load_row = last_row + 1 - row_step;

        let mut column = first_column;
        loop {
            let row_depths = |row: usize| &self.depths[level_offset + row * ROW_STRIDE + column..][..STRIP_WIDTH];
            let mut farthest_depths = f32x8::from_slice(simd, row_depths(last_load_row));
            let mut row = first_row;
            while row < last_load_row {
                farthest_depths = farthest_depths.min(f32x8::from_slice(simd, row_depths(row)));
                row += row_step;
            }

            let visible_column_mask = farthest_depths.simd_le(biased_depth).to_bitmask();
            let first_visible_offset = visible_column_mask.trailing_zeros() as usize;
            if visible_column_mask != 0 && first_visible_offset <= last_column.saturating_sub(column) {
                return false;
            }
            column += STRIP_WIDTH;
            if column > last_column {
                return true;
            }
        }
    }
}

/// Recomputes the coarse rows of one strip that depend on the fine rows `first_changed_row..=last_changed_row`.
///
/// `fine_strip` and `coarse_strip` start at the strip's first column in row 0 of their levels.
#[inline(always)]
fn update_coarse_strip<S: Simd>(
    simd: S,
    fine_strip: &[f32],
    coarse_strip: &mut [f32],
    first_changed_row: usize,
    last_changed_row: usize,
) {
    let fine_row = |row: usize| &fine_strip[row * ROW_STRIDE..][..STRIP_WIDTH];
    let first_row = first_changed_row.saturating_sub(COARSE_ROW_SPAN - 1);

    // A sliding window holds the fine rows of one coarse row.
    let mut window = [f32x8::splat(simd, 0.0); COARSE_ROW_SPAN];
    for (row_offset, depths) in window[1..].iter_mut().enumerate() {
        *depths = f32x8::from_slice(simd, fine_row(first_row + row_offset));
    }
    for row in first_row..last_changed_row + 1 {
        window = [window[1], window[2], window[3], f32x8::from_slice(simd, fine_row(row + COARSE_ROW_SPAN - 1))];
        let farthest_depths = window[0].min(window[1]).min(window[2].min(window[3]));
        farthest_depths.store_slice(&mut coarse_strip[row * ROW_STRIDE..][..STRIP_WIDTH]);
    }
}
