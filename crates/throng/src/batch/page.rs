//! A page: the tables that hold the per-instance data of a group of objects. [`TableId`] documents their layouts.
//!
//! [`TableId`]: crate::table::TableId

use super::gpu_slot::GpuSlot;
use super::handles::{ObjectId, PropertySetId};
use crate::assets::RowLayout;
use crate::cpu::{prefetch, push_to_column, reserve_column};
use crate::table::{PageId, Table, Texel, WORDS_PER_TEXEL};
use glam::{Affine3, Vec3};
use slotmap::Key;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

const TEXELS_PER_TRANSFORM: usize = size_of::<Affine3>() / size_of::<Texel>();
const WORDS_PER_TRANSFORM: usize = TEXELS_PER_TRANSFORM * WORDS_PER_TEXEL;

/// The number of words in a row of the deform offsets table.
///
/// ```text
///       word 0         word 1
/// [ palette start | data origin ]
/// ```
const WORDS_PER_DEFORM_OFFSETS: usize = 2;

/// The deform offsets of an object that is neither skinned nor morphed.
const NO_DEFORM_OFFSETS: [u32; WORDS_PER_DEFORM_OFFSETS] = [0; WORDS_PER_DEFORM_OFFSETS];

/// The attributes of a page that select the shader variant that reads it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct PageInfo {
    /// The layout of a row of the page's [`Properties`](crate::table::TableId::Properties) table.
    pub layout: Arc<RowLayout>,
    /// True if the page's [`TranslationLow`](crate::table::TableId::TranslationLow) table has ever had a nonzero row.
    pub has_translation_low: bool,
}

/// The data of as many objects of one property set as fit in one GPU buffer or data texture.
///
/// An object has the same row index in every table and column, and keeps it until it leaves the page.
pub(crate) struct Page {
    /// The property set of every object in the page.
    pub set: Option<PropertySetId>,
    pub info: PageInfo,
    /// The object-to-world transforms.
    pub transforms: Table,
    /// The property values, in the layout `info.layout`.
    pub properties: Table,
    /// The addresses of skinning and morphing data. The table grows only when a nonzero row is written.
    pub deform_offsets: Table,
    /// The rounding errors of the translations. The table grows only when a nonzero row is written.
    pub translation_low: Table,
    /// The object in each row, or the null handle if the row is free.
    pub object_ids: Vec<ObjectId>,
    /// For each row, the number of objects that the scene had spawned before that row's object.
    pub spawn_indices: Vec<u64>,
    /// The indices of the free rows. The most recently freed row is reused first.
    free_rows: Vec<u32>,
    max_row_count: usize,
}

impl Page {
    /// Creates an empty page in which no table exceeds `max_texel_count` texels. A page holds at least one row.
    pub fn new(set: Option<PropertySetId>, layout: Arc<RowLayout>, max_texel_count: u32) -> Self {
        let property_words_per_row = layout.stride as usize;
        let widest_row_texels = property_words_per_row.div_ceil(WORDS_PER_TEXEL).max(TEXELS_PER_TRANSFORM);
        let max_row_count = (max_texel_count as usize / widest_row_texels).clamp(1, GpuSlot::MAX_ROWS_PER_PAGE);
        Self {
            set,
            info: PageInfo { layout, has_translation_low: false },
            transforms: Table::new(WORDS_PER_TRANSFORM, TEXELS_PER_TRANSFORM),
            properties: Table::new(property_words_per_row, 1),
            deform_offsets: Table::new(WORDS_PER_DEFORM_OFFSETS, 1),
            translation_low: Table::new(WORDS_PER_TEXEL, 1),
            object_ids: Vec::new(),
            spawn_indices: Vec::new(),
            free_rows: Vec::new(),
            max_row_count,
        }
    }

    /// Replaces this page, which must be empty, by one for another property set.
    ///
    /// The two tables that grow on demand are kept, with their dirty bits. A backend reuses its copies of them, in which
    /// the rows of the removed objects must still become zero.
    pub fn reset(&mut self, set: Option<PropertySetId>, layout: Arc<RowLayout>, max_texel_count: u32) {
        debug_assert_eq!(self.object_count(), 0);
        let previous = std::mem::replace(self, Self::new(set, layout, max_texel_count));
        self.deform_offsets = previous.deform_offsets;
        self.translation_low = previous.translation_low;
    }

    #[inline]
    pub fn object_count(&self) -> usize {
        self.object_ids.len() - self.free_rows.len()
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.object_count() == self.max_row_count
    }

    /// Reserves memory for `additional_objects` more objects, or for as many of them as fit in the page.
    pub fn reserve(&mut self, additional_objects: usize) {
        let fitting_objects = additional_objects.min(self.max_row_count - self.object_count());
        let additional_rows = fitting_objects.saturating_sub(self.free_rows.len());
        reserve_column(&mut self.object_ids, additional_rows);
        reserve_column(&mut self.spawn_indices, additional_rows);
        self.transforms.reserve_rows(additional_rows);
        self.properties.reserve_rows(additional_rows);
    }

    /// Stores an object in a free or new row, and returns the index of that row. The page must not be full.
    ///
    /// `property_words` is a whole row in the page's layout.
    #[inline]
    pub fn insert(&mut self, object: ObjectId, spawn_index: u64, transform: &Affine3, property_words: &[u32]) -> u32 {
        let row_index = match self.free_rows.pop() {
            Some(free_row) => {
                let row_index = free_row as usize;
                self.object_ids[row_index] = object;
                self.spawn_indices[row_index] = spawn_index;
                row_index
            }
            None => {
                let row_index = self.object_ids.len();
                push_to_column(&mut self.object_ids, object);
                push_to_column(&mut self.spawn_indices, spawn_index);
                self.transforms.set_row_count(row_index + 1);
                self.properties.set_row_count(row_index + 1);
                row_index
            }
        };

        self.set_transforms(row_index, std::slice::from_ref(transform));
        if !property_words.is_empty() {
            self.properties.write_words(row_index, 0, property_words);
        }
        row_index as u32
    }

    /// Prefetches the data that freeing a row and then reusing it will write.
    #[inline(always)]
    pub fn prefetch_row(&self, row_index: usize) {
        prefetch(&self.object_ids[row_index]);
        prefetch(&self.spawn_indices[row_index]);
        prefetch(&self.transforms()[row_index]);
    }

    /// Frees a row, and zeroes it in the two tables that [`insert`](Self::insert) does not write.
    #[inline]
    pub fn remove(&mut self, row_index: usize) {
        self.object_ids[row_index] = ObjectId::null();
        self.set_translation_low(row_index, Vec3::ZERO);
        if !self.deform_offsets.texels().is_empty() {
            self.set_deform_offsets(row_index, NO_DEFORM_OFFSETS);
        }
        push_to_column(&mut self.free_rows, row_index as u32);

        // An empty page restarts at row 0, so that the rows of its next objects are in spawn order.
        if self.object_count() == 0 {
            self.object_ids.clear();
            self.spawn_indices.clear();
            self.free_rows.clear();
            self.transforms.set_row_count(0);
            self.properties.set_row_count(0);
        }
    }

    /// Returns the object-to-world transform of every row, including free rows.
    #[inline(always)]
    pub fn transforms(&self) -> &[Affine3] {
        let (rows, _) = self.transforms.texels().as_chunks::<TEXELS_PER_TRANSFORM>();
        bytemuck::cast_slice(rows)
    }

    /// Writes the transforms of consecutive rows, from `first_row` on.
    #[inline(always)]
    pub fn set_transforms(&mut self, first_row: usize, transforms: &[Affine3]) {
        self.transforms.write_units::<TEXELS_PER_TRANSFORM>(first_row, bytemuck::cast_slice(transforms));
    }

    /// Returns the palette start and the data origin of a row. Each is 0 if the object has none.
    pub fn deform_offsets(&self, row_index: usize) -> [u32; WORDS_PER_DEFORM_OFFSETS] {
        let (rows, _) = self.deform_offsets.texels().as_flattened().as_chunks();
        rows.get(row_index).copied().unwrap_or(NO_DEFORM_OFFSETS)
    }

    /// Writes the palette start and the data origin of a row, if they have changed.
    pub fn set_deform_offsets(&mut self, row_index: usize, offsets: [u32; WORDS_PER_DEFORM_OFFSETS]) {
        if self.deform_offsets(row_index) != offsets {
            self.deform_offsets.ensure_row_count(row_index + 1);
            self.deform_offsets.write_words(row_index, 0, &offsets);
        }
    }

    /// Returns the difference between a row's exact world translation and the `f32` translation in its transform.
    #[inline]
    pub fn translation_low(&self, row_index: usize) -> Vec3 {
        match self.translation_low.texels().get(row_index) {
            Some(texel) => Vec3::from_slice(bytemuck::cast_slice(texel)),
            None => Vec3::ZERO,
        }
    }

    /// Writes the low part of a row's translation, if it has changed.
    ///
    /// Returns true if the call sets `info.has_translation_low`. The page's draws then need another shader variant.
    #[inline]
    pub fn set_translation_low(&mut self, row_index: usize, translation_low: Vec3) -> bool {
        if self.translation_low(row_index) == translation_low {
            return false;
        }
        self.translation_low.ensure_row_count(row_index + 1);
        self.translation_low.write_words(row_index, 0, &translation_low.to_array().map(f32::to_bits));

        let is_first_write = !self.info.has_translation_low;
        self.info.has_translation_low = true;
        is_first_write
    }
}

impl Index<PageId> for Vec<Page> {
    type Output = Page;

    #[inline(always)]
    fn index(&self, id: PageId) -> &Page {
        &self.as_slice()[id.index()]
    }
}

impl IndexMut<PageId> for Vec<Page> {
    #[inline(always)]
    fn index_mut(&mut self, id: PageId) -> &mut Page {
        &mut self.as_mut_slice()[id.index()]
    }
}
