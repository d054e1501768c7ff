//! Selection of the fastest way to upload a table's dirty texels, and the upload that a backend receives.

use super::id::TableId;
use super::texel::Texel;
use crate::cpu::{BitSet, set_bit_indices};
use std::ops::Range;

// The cost model, in nanoseconds of CPU time with cold caches. `docs/performance.md` describes the measurements.
const COPY_NANOSECONDS_PER_RANGE: usize = 5000;
const COPY_NANOSECONDS_PER_TEXEL: usize = 2;
const SCATTER_SETUP_NANOSECONDS: usize = 15_000;
const SCATTER_NANOSECONDS_PER_TEXEL: usize = 11;

/// Two dirty ranges with at most this many clean texels between them are copied as one range.
const MAX_COALESCED_GAP_TEXELS: usize = 256;

/// Up to this many ranges are kept separate, even if one copy that spans them all has a lower estimated cost.
const MAX_UNCONDITIONAL_RANGE_COUNT: usize = 4;

/// The number of units whose dirty bits are in one word of a [`BitSet`].
const UNITS_PER_DIRTY_WORD: usize = u64::BITS as usize;

/// The way in which a backend transfers changed texels to the GPU.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum UploadMethod {
    /// Copy each of [`TableUpload::ranges`].
    #[default]
    Copy,
    /// Send each changed texel with its address, and let a GPU pass write it to that address.
    Scatter,
}

/// The changes to one table since the last committed plan.
#[derive(Clone, Copy)]
pub struct TableUpload<'a> {
    /// The table that has changed.
    pub id: TableId,
    /// The contents of the whole table. A backend whose GPU copy is shorter must reallocate it and upload all of them.
    pub texels: &'a [Texel],
    /// The method with the lower estimated cost. A backend that cannot scatter may always copy.
    pub method: UploadMethod,
    /// Disjoint ranges of `texels`, in ascending order, that cover all changes. They may include unchanged texels.
    pub ranges: &'a [Range<usize>],
    /// The number of texels that [`for_each_changed`](Self::for_each_changed) visits.
    pub changed_texel_count: usize,
    pub(super) dirty_units: &'a BitSet,
    pub(super) texels_per_unit: usize,
}

impl TableUpload<'_> {
    /// Calls `visit` with the address and the value of each changed texel. The address is an index into `texels`.
    #[inline]
    pub fn for_each_changed(&self, mut visit: impl FnMut(u32, Texel)) {
        for (word_index, dirty_mask) in self.dirty_units.nonzero_words() {
            for bit_index in set_bit_indices(dirty_mask) {
                let first_address = (word_index * UNITS_PER_DIRTY_WORD + bit_index) * self.texels_per_unit;
                let unit_texels = &self.texels[first_address..first_address + self.texels_per_unit];
                for (address, &texel) in (first_address..).zip(unit_texels) {
                    visit(address as u32, texel);
                }
            }
        }
    }

    /// The number of bytes that `method` sends to the GPU. A scatter also sends a `u32` address for each texel.
    pub(crate) fn byte_count(&self) -> usize {
        match self.method {
            UploadMethod::Copy => self.ranges.iter().map(|range| range.len() * size_of::<Texel>()).sum(),
            UploadMethod::Scatter => self.changed_texel_count * (size_of::<Texel>() + size_of::<u32>()),
        }
    }
}

/// The method and the ranges of a table's next upload. A table keeps it between frames to reuse the allocation.
#[derive(Default)]
pub(super) struct UploadPlan {
    pub method: UploadMethod,
    /// Ranges of texels that cover all dirty units.
    pub ranges: Vec<Range<usize>>,
    /// The number of texels in dirty units. It is 0 if there is nothing to upload.
    pub changed_texel_count: usize,
}

impl UploadPlan {
    /// Chooses among three ways to upload `dirty_units`: one copy for each range, one copy that spans all ranges, and
    /// a scatter.
    pub fn update(&mut self, dirty_units: &BitSet, texels_per_unit: usize) {
        self.collect_ranges(dirty_units, texels_per_unit);
        let (Some(first), Some(last)) = (self.ranges.first(), self.ranges.last()) else { return };
        let spanning_range = first.start..last.end;

        let separate_copies_cost: usize = self.ranges.iter().map(estimate_copy_cost).sum();
        let spanning_copy_cost = estimate_copy_cost(&spanning_range);
        let scatter_cost = SCATTER_SETUP_NANOSECONDS + self.changed_texel_count * SCATTER_NANOSECONDS_PER_TEXEL;
        let copy_cost = separate_copies_cost.min(spanning_copy_cost);
        self.method = if scatter_cost < copy_cost { UploadMethod::Scatter } else { UploadMethod::Copy };

        // The ranges are needed with either method, because a backend that cannot scatter copies them.
        if spanning_copy_cost < separate_copies_cost && self.ranges.len() > MAX_UNCONDITIONAL_RANGE_COUNT {
            self.ranges.clear();
            self.ranges.push(spanning_range);
        }
    }

    /// Recomputes `ranges` and `changed_texel_count`. Each word of dirty bits contributes one range, from its first
    /// dirty unit to its last.
    fn collect_ranges(&mut self, dirty_units: &BitSet, texels_per_unit: usize) {
        self.ranges.clear();
        self.changed_texel_count = 0;
        for (word_index, dirty_mask) in dirty_units.nonzero_words() {
            let first_unit = word_index * UNITS_PER_DIRTY_WORD + dirty_mask.trailing_zeros() as usize;
            let end_unit = (word_index + 1) * UNITS_PER_DIRTY_WORD - dirty_mask.leading_zeros() as usize;
            let range = first_unit * texels_per_unit..end_unit * texels_per_unit;
            self.changed_texel_count += dirty_mask.count_ones() as usize * texels_per_unit;

            match self.ranges.last_mut() {
                Some(previous) if range.start - previous.end <= MAX_COALESCED_GAP_TEXELS => previous.end = range.end,
                _ => self.ranges.push(range),
            }
        }
    }
}

/// Returns the estimated CPU time to copy one range of texels, in nanoseconds.
fn estimate_copy_cost(texels: &Range<usize>) -> usize {
    COPY_NANOSECONDS_PER_RANGE + texels.len() * COPY_NANOSECONDS_PER_TEXEL
}
