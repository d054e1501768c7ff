//! The property sets of a scene, and the allocation of pages and rows to their objects.

use super::gpu_slot::GpuSlot;
use super::handles::{ObjectId, PropertySetId};
use super::page::Page;
use crate::assets::{Field, PropertySet, PropertyType, RowLayout, Value};
use crate::error::{CapacityKind, Error, PropertyError, ResourceKind};
use crate::handle_map::HandleMap;
use crate::table::{PageId, Table, TableId};
use glam::Affine3;
use std::sync::Arc;

/// A property set, with the state that is needed to store one more of its objects.
#[derive(Default)]
pub(crate) struct PropertySetStorage {
    /// The definition that the application provided.
    pub set: PropertySet,
    pub layout: Arc<RowLayout>,
    /// The default values of the set, as one row in `layout`.
    default_row: Vec<u32>,
    /// The pages of the set that are not full. New objects are added to the last one.
    available_pages: Vec<PageId>,
}

impl PropertySetStorage {
    /// Returns the index and the field of the property `name`. If `value_type` is provided, it is checked against the
    /// property's type.
    ///
    /// # Errors
    ///
    /// [`PropertyError::Unknown`] if the set has no such property, or [`PropertyError::TypeMismatch`].
    pub fn find_field(&self, name: &str, value_type: Option<PropertyType>) -> Result<(usize, &Field), PropertyError> {
        let Some(field_index) = self.layout.fields.iter().position(|field| field.name == name) else {
            return Err(PropertyError::Unknown { set: self.set.name.clone(), name: name.into() });
        };
        let field = &self.layout.fields[field_index];
        if let Some(actual) = value_type
            && !actual.is_compatible_with(field.ty)
        {
            return Err(PropertyError::TypeMismatch { name: name.into(), expected: field.ty, actual });
        }
        Ok((field_index, field))
    }
}

/// The per-instance data of all objects in a scene.
pub(crate) struct InstanceStorage {
    /// The pages of all property sets, indexed by [`PageId`].
    pub pages: Vec<Page>,
    /// The number of objects that the scene has ever spawned, which is also the spawn index of the next one.
    pub spawn_count: u64,
    /// A set with no properties, for the objects that have no property set.
    empty_set: PropertySetStorage,
    sets: HandleMap<PropertySetId, PropertySetStorage>,
    /// The pages of removed property sets. Their ids are reused before `pages` grows.
    free_pages: Vec<PageId>,
    /// The maximum number of texels in each table of a page.
    page_texels: u32,
}

impl InstanceStorage {
    pub fn new(page_texels: u32) -> Self {
        Self {
            pages: Vec::new(),
            spawn_count: 0,
            empty_set: PropertySetStorage::default(),
            sets: HandleMap::default(),
            free_pages: Vec::new(),
            page_texels,
        }
    }

    /// Validates `set` and computes its row layout. The set has no page until it has an object.
    pub fn add_property_set(&mut self, set: PropertySet) -> Result<PropertySetId, Error> {
        let (layout, default_row) = RowLayout::pack(&set.properties)?;
        let storage = PropertySetStorage { set, layout: Arc::new(layout), default_row, available_pages: Vec::new() };
        Ok(self.sets.insert(storage))
    }

    /// Removes a property set that has no objects, and frees its pages.
    pub fn remove_property_set(&mut self, id: PropertySetId) -> Result<(), Error> {
        if self.pages.iter().any(|page| page.set == Some(id) && page.object_count() > 0) {
            return Err(Error::InUse { kind: ResourceKind::PropertySet, user: ResourceKind::Object });
        }
        let storage = self.sets.remove(id).ok_or(Error::InvalidHandle(ResourceKind::PropertySet))?;

        // All pages of the set are empty, so all of them are in `available_pages`.
        for page_id in storage.available_pages {
            self.pages[page_id].reset(None, Arc::default(), 0);
            self.free_pages.push(page_id);
        }
        Ok(())
    }

    /// Returns the storage of `set`. `None` selects the storage of the objects that have no property set.
    pub fn set_storage(&self, set: Option<PropertySetId>) -> Result<&PropertySetStorage, Error> {
        match set {
            Some(id) => self.sets.get(id).ok_or(Error::InvalidHandle(ResourceKind::PropertySet)),
            None => Ok(&self.empty_set),
        }
    }

    /// Returns the storage of `set`, which must be valid, for editing.
    #[inline]
    fn set_storage_mut(&mut self, set: Option<PropertySetId>) -> &mut PropertySetStorage {
        match set {
            Some(id) => &mut self.sets[id],
            None => &mut self.empty_set,
        }
    }

    /// Checks that `value` is finite and has the type of the property `name` of `set`. Returns the offset of that
    /// property within a row, in words.
    pub fn resolve_property_offset(
        &self,
        set: Option<PropertySetId>,
        name: &str,
        value: &Value,
    ) -> Result<usize, Error> {
        if set.is_none() {
            return Err(PropertyError::NoSet(name.into()).into());
        }
        let (_, field) = self.set_storage(set)?.find_field(name, Some(value.ty()))?;
        if !value.is_finite() {
            return Err(PropertyError::NotFinite(name.into()).into());
        }
        Ok(field.offset as usize)
    }

    /// Returns the page for the next object of `set`. A page is added if all pages of the set are full.
    #[inline]
    pub fn find_or_add_page(&mut self, set: Option<PropertySetId>) -> Result<PageId, Error> {
        match self.set_storage(set)?.available_pages.last() {
            Some(&page_id) => Ok(page_id),
            None => self.add_page(set),
        }
    }

    #[cold]
    fn add_page(&mut self, set: Option<PropertySetId>) -> Result<PageId, Error> {
        let layout = self.set_storage(set)?.layout.clone();

        let page_id = if let Some(page_id) = self.free_pages.pop() {
            self.pages[page_id].reset(set, layout, self.page_texels);
            page_id
        } else {
            let limit = GpuSlot::MAX_PAGES as usize;
            if self.pages.len() >= limit {
                return Err(Error::CapacityExceeded { capacity: CapacityKind::Pages, limit });
            }
            let page_id = PageId(self.pages.len() as u32);
            self.pages.push(Page::new(set, layout, self.page_texels));
            page_id
        };
        self.set_storage_mut(set).available_pages.push(page_id);
        Ok(page_id)
    }

    /// Stores an object with the default property values of its set, and returns its slot.
    ///
    /// `page_id` must be the result of the latest [`find_or_add_page`](Self::find_or_add_page) call for that set.
    #[inline]
    pub fn insert(&mut self, page_id: PageId, object: ObjectId, spawn_index: u64, transform: &Affine3) -> GpuSlot {
        let page = &mut self.pages[page_id];
        // `set_storage_mut` would borrow `pages` too.
        let storage = match page.set {
            Some(id) => &mut self.sets[id],
            None => &mut self.empty_set,
        };
        let row_index = page.insert(object, spawn_index, transform, &storage.default_row);
        if page.is_full() {
            storage.available_pages.pop();
        }
        GpuSlot::new(page_id, row_index)
    }

    /// Frees the row of `slot`.
    #[inline]
    pub fn remove(&mut self, slot: GpuSlot) {
        let page = &mut self.pages[slot.page()];
        let was_full = page.is_full();
        page.remove(slot.row());
        if was_full {
            let set = page.set;
            self.set_storage_mut(set).available_pages.push(slot.page());
        }
    }

    /// Returns the object-to-world transform of the object in `slot`.
    #[inline(always)]
    pub fn transform(&self, slot: GpuSlot) -> &Affine3 {
        &self.pages[slot.page()].transforms()[slot.row()]
    }

    /// Returns the handle of the object in `slot`.
    #[inline(always)]
    pub fn object_id(&self, slot: GpuSlot) -> ObjectId {
        self.pages[slot.page()].object_ids[slot.row()]
    }

    /// Iterates over the four tables of every page, with their ids.
    pub fn tables(&self) -> impl Iterator<Item = (TableId, &Table)> {
        self.pages.iter().enumerate().flat_map(|(page_index, page)| {
            let page_id = PageId(page_index as u32);
            [
                (TableId::Transforms(page_id), &page.transforms),
                (TableId::Properties(page_id), &page.properties),
                (TableId::DeformOffsets(page_id), &page.deform_offsets),
                (TableId::TranslationLow(page_id), &page.translation_low),
            ]
        })
    }

    /// Iterates over the same tables as [`tables`](Self::tables), for editing.
    pub fn tables_mut(&mut self) -> impl Iterator<Item = &mut Table> {
        self.pages.iter_mut().flat_map(|page| {
            [&mut page.transforms, &mut page.properties, &mut page.deform_offsets, &mut page.translation_low]
        })
    }
}
