//! Palettes of skin matrices. A skeleton's palette has one entry for each distinct pair of joint and inverse bind
//! matrix that its children use, so all parts of an avatar share their matrices.

use crate::cpu::prefetch;
use crate::error::{CapacityKind, Error};
use crate::table::{TableHeap, Texel};
use glam::{Affine3, Mat4, Vec4};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// The size of a palette entry. It holds the three rows of an affine matrix, or three channels of morph weights.
pub(super) const TEXELS_PER_ENTRY: usize = 3;

/// One entry of the palette table.
pub(super) type PaletteEntry = [Texel; TEXELS_PER_ENTRY];

/// Returns the rows of `matrix`, which is how a palette entry stores it.
#[inline]
pub(super) fn encode_matrix_rows(matrix: &Affine3) -> [Vec4; 3] {
    let transposed = Mat4::from(*matrix).transpose();
    [transposed.x_axis, transposed.y_axis, transposed.z_axis]
}

/// Returns the matrix that is stored in the texels of a palette entry.
#[inline]
pub(super) fn decode_matrix(entry: &[Texel]) -> Affine3 {
    let decode_row = |row_index: usize| Vec4::from_array(entry[row_index].map(f32::from_bits));
    Affine3::from_mat4(Mat4::from_cols(decode_row(0), decode_row(1), decode_row(2), Vec4::W).transpose())
}

/// Specifies how a palette entry is computed from a pose.
#[derive(Clone, Copy)]
pub(super) enum EntrySource {
    /// The joint's model-space matrix multiplied by an inverse bind matrix.
    SkinMatrix { joint_index: u32, inverse_bind_rows: [Vec4; 3] },
    /// Three consecutive channels, starting with one of the joint's morph weight channels.
    MorphWeights { joint_index: u32, first_channel: u32 },
}

impl EntrySource {
    pub fn skin_matrix(joint_index: usize, inverse_bind_matrix: &Affine3) -> Self {
        Self::SkinMatrix { joint_index: joint_index as u32, inverse_bind_rows: encode_matrix_rows(inverse_bind_matrix) }
    }

    fn joint_index(&self) -> usize {
        let (Self::SkinMatrix { joint_index, .. } | Self::MorphWeights { joint_index, .. }) = self;
        *joint_index as usize
    }

    /// Returns whether two sources of the same joint can share an entry. Inverse bind matrices are compared with a
    /// tolerance, because those of separately exported files differ by rounding.
    fn is_equivalent(&self, other: &Self) -> bool {
        const RELATIVE_TOLERANCE: f32 = 2e-5;
        /// The magnitude that is assumed for a translation near zero, relative to that of the linear part.
        const MIN_TRANSLATION_RATIO: f32 = 1e-2;

        match (self, other) {
            (
                Self::SkinMatrix { inverse_bind_rows: rows, .. },
                Self::SkinMatrix { inverse_bind_rows: other_rows, .. },
            ) => {
                let column_magnitudes = rows.iter().map(|row| row.abs()).fold(Vec4::ZERO, Vec4::max);
                let linear_magnitude = column_magnitudes.truncate().max_element();
                let translation_magnitude = column_magnitudes.w.max(MIN_TRANSLATION_RATIO * linear_magnitude);
                let tolerance = Vec4::splat(linear_magnitude).with_w(translation_magnitude) * RELATIVE_TOLERANCE;
                rows.iter().zip(other_rows).all(|(&row, &other_row)| (row - other_row).abs().cmple(tolerance).all())
            }
            (Self::MorphWeights { first_channel, .. }, Self::MorphWeights { first_channel: other_channel, .. }) => {
                first_channel == other_channel
            }
            _ => false,
        }
    }
}

/// The reference count of one source in a [`SourceTable`].
#[derive(Clone, Copy)]
struct SourceUsage {
    source_index: u32,
    ref_count: u32,
}

/// The distinct entry sources that the skeletons of one rig use. Equal indices mean equal sources, which lets the skin
/// step compute one product for several skeletons.
pub(super) struct SourceTable {
    sources: Vec<EntrySource>,
    /// For each joint, its sources that are in use.
    usages_by_joint: Vec<Vec<SourceUsage>>,
    free_indices: Vec<u32>,
}

impl SourceTable {
    pub fn new(joint_count: usize) -> Self {
        Self { sources: Vec::new(), usages_by_joint: vec![Vec::new(); joint_count], free_indices: Vec::new() }
    }

    #[inline(always)]
    pub fn source(&self, source_index: u32) -> &EntrySource {
        &self.sources[source_index as usize]
    }

    /// Adds a reference to `source`, or to an equivalent source that is already in the table, and returns its index.
    pub fn acquire_source(&mut self, source: EntrySource) -> u32 {
        let usages = &mut self.usages_by_joint[source.joint_index()];
        for usage in usages.iter_mut() {
            if self.sources[usage.source_index as usize].is_equivalent(&source) {
                usage.ref_count += 1;
                return usage.source_index;
            }
        }

        let source_index = match self.free_indices.pop() {
            Some(free_index) => {
                self.sources[free_index as usize] = source;
                free_index
            }
            None => {
                self.sources.push(source);
                self.sources.len() as u32 - 1
            }
        };
        usages.push(SourceUsage { source_index, ref_count: 1 });
        source_index
    }

    /// Removes one reference to a source, and frees its index if that was the last.
    pub fn release_source(&mut self, source_index: u32) {
        let joint_index = self.source(source_index).joint_index();
        let usages = &mut self.usages_by_joint[joint_index];
        let Some(usage_index) = usages.iter().position(|usage| usage.source_index == source_index) else { return };
        usages[usage_index].ref_count -= 1;
        if usages[usage_index].ref_count == 0 {
            usages.remove(usage_index);
            self.free_indices.push(source_index);
        }
    }
}

/// The result of [`Palette::acquire_entry`].
pub(super) struct AcquiredEntry {
    pub entry_index: u32,
    /// True if the entry was unused before, so that its value has not been computed.
    pub is_new: bool,
}

/// The layout of one skeleton's palette. An entry keeps its index while it is in use, so adding or removing one part
/// does not change the data of any other part.
#[derive(Default)]
pub(crate) struct Palette {
    /// The entries that are allocated in the scene's palette table. There may be more than the palette has.
    table_range: Range<u32>,
    /// For each entry, an index into the rig's [`SourceTable`]. An unused entry keeps its last source, which is still
    /// computed but never read.
    source_indices: Vec<u32>,
    /// For each entry, the number of references to it.
    ref_counts: Vec<u32>,
    /// The entry index of each source that is in use.
    entries_by_source: FxHashMap<u32, u32>,
    free_entries: Vec<u32>,
}

impl Palette {
    /// The number of entries, including unused ones.
    pub(super) fn entry_count(&self) -> usize {
        self.source_indices.len()
    }

    /// The number of entries that at least one object refers to.
    pub fn used_entry_count(&self) -> usize {
        self.entries_by_source.len()
    }

    /// The number of entries that are allocated in the palette table.
    pub(super) fn allocated_entry_count(&self) -> usize {
        self.table_range.len()
    }

    /// The index of entry 0 in the palette table.
    #[inline(always)]
    pub(super) fn table_offset(&self) -> u32 {
        self.table_range.start
    }

    /// For each entry, an index into the rig's [`SourceTable`].
    #[inline(always)]
    pub(super) fn source_indices(&self) -> &[u32] {
        &self.source_indices
    }

    #[inline(always)]
    pub(super) fn prefetch_sources(&self) {
        const INDICES_PER_CACHE_LINE: usize = 16;
        for source_index in self.source_indices.iter().step_by(INDICES_PER_CACHE_LINE) {
            prefetch(source_index);
        }
    }

    /// Adds a reference to the entry for `source_index`, and creates the entry if there is none.
    pub(super) fn acquire_entry(&mut self, source_index: u32) -> AcquiredEntry {
        let entry_index = *self
            .entries_by_source
            .entry(source_index)
            .or_insert_with(|| self.free_entries.pop().unwrap_or(self.source_indices.len() as u32));
        let index = entry_index as usize;
        if index == self.source_indices.len() {
            self.source_indices.push(source_index);
            self.ref_counts.push(0);
        }
        self.source_indices[index] = source_index;
        self.ref_counts[index] += 1;
        AcquiredEntry { entry_index, is_new: self.ref_counts[index] == 1 }
    }

    /// Removes one reference to an entry, and returns the index of its source.
    pub(super) fn release_entry(&mut self, entry_index: u32) -> u32 {
        let index = entry_index as usize;
        let source_index = self.source_indices[index];
        self.ref_counts[index] -= 1;
        if self.ref_counts[index] == 0 {
            self.entries_by_source.remove(&source_index);
            self.free_entries.push(entry_index);
        }
        source_index
    }

    /// Reallocates the palette in `heap` if it has outgrown its range. On failure, the range keeps its former length.
    pub(super) fn grow_table_range(&mut self, heap: &mut TableHeap) -> Result<(), Error> {
        let allocated_count = self.allocated_entry_count();
        if self.entry_count() <= allocated_count {
            return Ok(());
        }

        // Freeing the old range first lets a palette that grows one part at a time keep its offset.
        heap.free(self.table_range.clone());
        match heap.allocate(self.entry_count(), CapacityKind::SkinMatrices) {
            Ok(range) => {
                self.table_range = range;
                Ok(())
            }
            Err(error) => {
                self.table_range = heap.allocate(allocated_count, CapacityKind::SkinMatrices)?;
                Err(error)
            }
        }
    }

    /// Removes the unused entries at the end of the palette, and frees them in `heap`.
    pub(super) fn trim_unused_entries(&mut self, heap: &mut TableHeap) {
        let last_used = self.ref_counts.iter().rposition(|&ref_count| ref_count > 0);
        let entry_count = last_used.map_or(0, |entry_index| entry_index + 1);
        self.source_indices.truncate(entry_count);
        self.ref_counts.truncate(entry_count);
        self.free_entries.retain(|&entry_index| (entry_index as usize) < entry_count);

        let new_end = self.table_range.start + entry_count as u32;
        heap.free(new_end..self.table_range.end);
        self.table_range.end = new_end;
    }

    /// Frees the whole palette in `heap`.
    pub(super) fn free_table_range(self, heap: &mut TableHeap) {
        heap.free(self.table_range);
    }
}
