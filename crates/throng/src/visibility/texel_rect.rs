//! Occlusion queries: the texels that a bounding volume can cover, and its nearest depth.

use super::grid::{COLUMN_COUNT, ROW_COUNT};
use crate::spatial::CLUSTER_LANES;
use fearless_simd::prelude::*;

/// The maximum number of `f32` lanes in a vector, at any SIMD level.
pub(super) const MAX_SIMD_WIDTH: usize = 16;

// Column and row indices are packed into bytes.
const _: () = assert!(COLUMN_COUNT <= 256 && ROW_COUNT <= 256);

/// The inclusive column and row indices of a rectangle of texels, as scalars or as SIMD vectors.
pub(super) struct TexelRange<T> {
    pub first_column: T,
    pub first_row: T,
    pub last_column: T,
    pub last_row: T,
}

/// The projection of a bounding volume: a rectangle of texels, at one depth.
#[derive(Clone, Copy)]
pub(super) struct TexelRect {
    /// The reversed-Z depth of the volume's nearest point.
    pub nearest_depth: f32,
    /// The fields of a [`TexelRange`], in order, from the least significant byte to the most significant.
    packed_range: u32,
}

impl TexelRect {
    /// A rectangle that is in front of every occluder.
    pub const NEVER_OCCLUDED: Self = Self { nearest_depth: f32::MAX, packed_range: 0 };

    #[inline(always)]
    pub fn range(self) -> TexelRange<usize> {
        let [first_column, first_row, last_column, last_row] = self.packed_range.to_le_bytes();
        TexelRange {
            first_column: first_column.into(),
            first_row: first_row.into(),
            last_column: last_column.into(),
            last_row: last_row.into(),
        }
    }
}

/// One [`TexelRect`] for each of 64 lanes, in structure-of-arrays layout.
pub(super) struct TexelRects {
    nearest_depths: [f32; CLUSTER_LANES],
    packed_ranges: [i32; CLUSTER_LANES],
}

impl Default for TexelRects {
    fn default() -> Self {
        Self {
            nearest_depths: [TexelRect::NEVER_OCCLUDED.nearest_depth; CLUSTER_LANES],
            packed_ranges: [0; CLUSTER_LANES],
        }
    }
}

impl TexelRects {
    #[inline(always)]
    pub fn get(&self, lane: usize) -> TexelRect {
        TexelRect { nearest_depth: self.nearest_depths[lane], packed_range: self.packed_ranges[lane] as u32 }
    }

    /// Moves the rectangle in `lane` in front of every occluder.
    pub fn set_never_occluded(&mut self, lane: usize) {
        self.nearest_depths[lane] = TexelRect::NEVER_OCCLUDED.nearest_depth;
    }

    /// Loads one SIMD vector of texel ranges, starting at `first_lane`.
    #[inline(always)]
    pub fn load_ranges<S: Simd>(&self, simd: S, first_lane: usize) -> TexelRange<S::i32s> {
        let packed = S::i32s::from_slice(simd, &self.packed_ranges[first_lane..first_lane + S::f32s::LEN]);
        TexelRange {
            first_column: packed & 0xff,
            first_row: (packed >> 8) & 0xff,
            last_column: (packed >> 16) & 0xff,
            last_row: (packed >> 24) & 0xff,
        }
    }

    /// Loads one SIMD vector of nearest depths, starting at `first_lane`.
    #[inline(always)]
    pub fn load_nearest_depths<S: Simd>(&self, simd: S, first_lane: usize) -> S::f32s {
        S::f32s::from_slice(simd, &self.nearest_depths[first_lane..first_lane + S::f32s::LEN])
    }

    /// Stores one SIMD vector of rectangles, starting at `first_lane`. Every index in `range` must be on the grid.
    #[inline(always)]
    pub fn store<S: Simd>(&mut self, first_lane: usize, range: TexelRange<S::i32s>, nearest_depth: S::f32s) {
        let lanes = first_lane..first_lane + S::f32s::LEN;
        let packed = range.first_column | (range.first_row << 8) | (range.last_column << 16) | (range.last_row << 24);
        packed.store_slice(&mut self.packed_ranges[lanes.clone()]);
        nearest_depth.store_slice(&mut self.nearest_depths[lanes]);
    }
}

/// Returns the bits of `lane_mask` for the SIMD vector that starts at `first_lane`, shifted down to bit 0.
#[inline(always)]
pub(super) fn vector_lane_mask<S: Simd>(lane_mask: u64, first_lane: usize) -> u64 {
    (lane_mask >> first_lane) & !(u64::MAX << S::f32s::LEN)
}

/// Divides 64 lanes into SIMD vectors, and iterates over the first lane of each vector that overlaps `lane_mask`.
#[inline(always)]
pub(super) fn active_vector_starts<S: Simd>(lane_mask: u64) -> impl Iterator<Item = usize> {
    (0..CLUSTER_LANES).step_by(S::f32s::LEN).filter(move |&start| vector_lane_mask::<S>(lane_mask, start) != 0)
}
