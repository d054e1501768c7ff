//! The CPU copy of a table, which records the parts that have changed since the last upload.

use super::id::TableId;
use super::texel::{Texel, WORDS_PER_TEXEL};
use super::upload::{TableUpload, UploadPlan};
use crate::cpu::{BitSet, reserve_column};
use std::ops::Range;

/// An array of texels that is mirrored on the GPU.
///
/// The array is divided in two independent ways. A *row* is the data of one element, measured in words, so several
/// short rows can be in one texel. A *unit* is the group of consecutive texels that has one dirty bit.
pub(crate) struct Table {
    texels: Vec<Texel>,
    words_per_row: usize,
    texels_per_unit: usize,
    /// The indices of the units that have changed since the last [`clear_dirty`](Self::clear_dirty).
    dirty_units: BitSet,
    /// The result of the last [`plan_upload`](Self::plan_upload).
    upload_plan: UploadPlan,
}

impl Table {
    /// Creates a table with no rows.
    pub fn new(words_per_row: usize, texels_per_unit: usize) -> Self {
        Self {
            texels: Vec::new(),
            words_per_row,
            texels_per_unit,
            dirty_units: BitSet::default(),
            upload_plan: UploadPlan::default(),
        }
    }

    #[inline(always)]
    pub fn texels(&self) -> &[Texel] {
        &self.texels
    }

    /// Returns all texels for writing. The caller must pass the units that it changes to
    /// [`mark_units_dirty`](Self::mark_units_dirty).
    pub fn texels_mut(&mut self) -> &mut [Texel] {
        &mut self.texels
    }

    /// Reserves capacity for `additional_rows` more rows.
    pub fn reserve_rows(&mut self, additional_rows: usize) {
        let additional_texels = self.texel_count_for_rows(additional_rows);
        reserve_column(&mut self.texels, additional_texels);
    }

    /// Resizes the table. New rows are zero, and are not marked dirty.
    ///
    /// Shrinking discards all dirty bits, so `row_count` must be either 0 or at least the current row count.
    #[inline]
    pub fn set_row_count(&mut self, row_count: usize) {
        let texel_count = self.texel_count_for_rows(row_count);
        match texel_count.checked_sub(self.texels.len()) {
            Some(additional_texels) => reserve_column(&mut self.texels, additional_texels),
            None => self.dirty_units.clear(),
        }
        self.texels.resize(texel_count, Texel::default());
        self.dirty_units.ensure_capacity(texel_count);
    }

    /// Grows the table to at least `row_count` rows. New rows are zero and dirty, so they become zero on the GPU too.
    pub fn ensure_row_count(&mut self, row_count: usize) {
        let old_texel_count = self.texels.len();
        if self.texel_count_for_rows(row_count) > old_texel_count {
            self.set_row_count(row_count);
            self.mark_units_dirty(old_texel_count / self.texels_per_unit..self.unit_count());
        }
    }

    /// Returns the texels of one unit.
    pub fn unit(&self, unit_index: u32) -> &[Texel] {
        let first_texel = unit_index as usize * self.texels_per_unit;
        &self.texels[first_texel..][..self.texels_per_unit]
    }

    /// Marks `units` dirty, and returns their texels for writing.
    pub fn units_mut(&mut self, units: Range<usize>) -> &mut [Texel] {
        self.mark_units_dirty(units.clone());
        &mut self.texels[units.start * self.texels_per_unit..units.end * self.texels_per_unit]
    }

    /// Returns the words from `word_offset` in row `row_index` to the end of the table, not only to the end of the row.
    #[inline]
    pub fn row_words(&self, row_index: usize, word_offset: usize) -> &[u32] {
        &self.texels.as_flattened()[row_index * self.words_per_row + word_offset..]
    }

    /// Writes `words` at `word_offset` in row `row_index`, and marks them dirty.
    ///
    /// The table's unit must be one texel. A write of up to four words must not cross a texel boundary.
    #[inline(always)]
    pub fn write_words(&mut self, row_index: usize, word_offset: usize, words: &[u32]) {
        debug_assert_eq!(self.texels_per_unit, 1);
        let start_word = row_index * self.words_per_row + word_offset;
        let end_word = start_word + words.len();
        self.texels.as_flattened_mut()[start_word..end_word].copy_from_slice(words);

        let first_texel = start_word / WORDS_PER_TEXEL;
        if words.len() <= WORDS_PER_TEXEL {
            self.dirty_units.insert(first_texel);
        } else {
            self.dirty_units.insert_range(first_texel..end_word.div_ceil(WORDS_PER_TEXEL));
        }
    }

    /// Writes consecutive units from `first_unit` on, and marks them dirty.
    #[inline(always)]
    pub fn write_units<const TEXELS_PER_UNIT: usize>(&mut self, first_unit: usize, units: &[[Texel; TEXELS_PER_UNIT]]) {
        debug_assert_eq!(self.texels_per_unit, TEXELS_PER_UNIT);
        let unit_range = first_unit..first_unit + units.len();
        let (all_units, _) = self.texels.as_chunks_mut::<TEXELS_PER_UNIT>();
        let destination = &mut all_units[unit_range.clone()];

        // A single unit is the common case. Its size is constant, so the copy needs no call to `memcpy`.
        if let [unit] = units {
            destination[0] = *unit;
            self.dirty_units.insert(first_unit);
        } else {
            destination.copy_from_slice(units);
            self.dirty_units.insert_range(unit_range);
        }
    }

    pub fn mark_units_dirty(&mut self, units: Range<usize>) {
        self.dirty_units.insert_range(units);
    }

    pub fn mark_all_dirty(&mut self) {
        self.mark_units_dirty(0..self.unit_count());
    }

    pub fn clear_dirty(&mut self) {
        self.dirty_units.clear();
    }

    /// Chooses the upload method and the ranges for the units that are dirty now.
    pub fn plan_upload(&mut self) {
        self.upload_plan.update(&self.dirty_units, self.texels_per_unit);
    }

    /// Returns the upload that the last [`plan_upload`](Self::plan_upload) chose, or `None` if no unit was dirty.
    pub fn pending_upload(&self, id: TableId) -> Option<TableUpload<'_>> {
        if self.upload_plan.changed_texel_count == 0 {
            return None;
        }
        Some(TableUpload {
            id,
            texels: &self.texels,
            method: self.upload_plan.method,
            ranges: &self.upload_plan.ranges,
            changed_texel_count: self.upload_plan.changed_texel_count,
            dirty_units: &self.dirty_units,
            texels_per_unit: self.texels_per_unit,
        })
    }

    fn unit_count(&self) -> usize {
        self.texels.len() / self.texels_per_unit
    }

    #[inline]
    fn texel_count_for_rows(&self, row_count: usize) -> usize {
        (row_count * self.words_per_row).div_ceil(WORDS_PER_TEXEL)
    }
}
