//! The scene's methods for property sets, and for each object's values of per-instance properties.

use super::{Scene, check_value_count};
use crate::assets::{PropertySet, PropertyValue, Value};
use crate::batch::{GpuSlot, InstanceStorage, ObjectId, Property, PropertySetId};
use crate::bins::BinKey;
use crate::cpu::prefetch;
use crate::error::{Error, PropertyError, ResourceKind};
use crate::plan::SceneData;
use std::marker::PhantomData;

/// The number of objects by which `set_properties` prefetches ahead.
const PREFETCH_DISTANCE: usize = 16;

impl Scene {
    /// Adds a property set.
    ///
    /// # Errors
    ///
    /// Returns [`Error::Property`] if a name is declared twice, a default value is not finite, or the properties exceed
    /// the maximum size.
    pub fn add_property_set(&mut self, set: PropertySet) -> Result<PropertySetId, Error> {
        self.data.instances.add_property_set(set)
    }

    /// Returns a property set as it was added.
    ///
    /// # Errors
    ///
    /// Returns [`Error::InvalidHandle`] if the property set is not in the scene.
    pub fn property_set(&self, id: PropertySetId) -> Result<&PropertySet, Error> {
        Ok(&self.data.instances.set_storage(Some(id))?.set)
    }

    /// Removes a property set.
    ///
    /// # Errors
    ///
    /// - [`Error::InvalidHandle`] if the property set is not in the scene.
    /// - [`Error::InUse`] if an object has it.
    pub fn remove_property_set(&mut self, id: PropertySetId) -> Result<(), Error> {
        self.data.instances.remove_property_set(id)?;
        self.data.assets.has_removals = true;
        Ok(())
    }

    /// Returns a typed handle to the property `name` of `set`.
    ///
    /// ```
    /// # use throng::*;
    /// # let mut scene = Scene::new(Limits::default());
    /// let set = scene.add_property_set(PropertySet::new("tinted").with("base_color", Color::WHITE))?;
    /// let id = scene.spawn(Object::default().properties(set))?;
    /// let tint = scene.property::<Color>(set, "base_color")?;
    /// scene.set_property(id, tint, Color::BLACK)?;
    /// assert_eq!(scene.value(id, "base_color")?, Value::Color(Color::BLACK));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// - [`Error::InvalidHandle`] if `set` is not in the scene.
    /// - [`Error::Property`] if the set has no such property, or its type does not match `T`.
    #[doc(alias = "find_property")]
    pub fn property<T: PropertyValue>(&self, set: PropertySetId, name: &str) -> Result<Property<T>, Error> {
        let (field_index, _) = self.data.instances.set_storage(Some(set))?.find_field(name, Some(T::TYPE))?;
        Ok(Property { set, field_index, value_type: PhantomData })
    }

    /// Sets one object's value of a property.
    ///
    /// # Errors
    ///
    /// - [`Error::InvalidHandle`] if the object or the property is not in the scene.
    /// - [`Error::Property`] if `value` is not finite, or the object does not have the property's set.
    #[inline]
    pub fn set_property<T: PropertyValue>(
        &mut self,
        id: ObjectId,
        property: Property<T>,
        value: T,
    ) -> Result<(), Error> {
        self.set_properties(&[id], property, &[value])
    }

    /// Sets a property of each of `ids` to the corresponding one of `values`.
    ///
    /// # Errors
    ///
    /// Returns [`Error::LengthMismatch`] if the two slices have different lengths, and the errors of
    /// [`set_property`](Self::set_property).
    #[inline]
    pub fn set_properties<T: PropertyValue>(
        &mut self,
        ids: &[ObjectId],
        property: Property<T>,
        values: &[T],
    ) -> Result<(), Error> {
        check_value_count(ids, values)?;
        let instances = &self.data.instances;
        let storage = instances.set_storage(Some(property.set))?;
        let field = match storage.layout.fields.get(property.field_index) {
            Some(field) if field.ty.is_compatible_with(T::TYPE) => field,
            _ => return Err(Error::InvalidHandle(ResourceKind::Property)),
        };
        if !T::TYPE.is_finite(bytemuck::cast_slice(values)) {
            return Err(PropertyError::NotFinite(field.name.clone()).into());
        }

        // Looking up all slots in a loop without an early exit lets the cache misses overlap.
        let gpu_slots = &mut self.scratch.gpu_slots;
        gpu_slots.clear();
        gpu_slots.extend(ids.iter().map(|&id| self.slots.get(id).map_or(GpuSlot::NONE, |slots| slots.gpu)));
        if gpu_slots.contains(&GpuSlot::NONE) {
            return Err(Error::InvalidHandle(ResourceKind::Object));
        }
        if gpu_slots.iter().any(|slot| instances.pages[slot.page()].set != Some(property.set)) {
            return Err(PropertyError::OtherSet(storage.set.name.clone()).into());
        }

        let word_offset = field.offset as usize;
        let pages = &mut self.data.instances.pages;
        for (index, (slot, value)) in gpu_slots.iter().zip(values).enumerate() {
            if let Some(later_slot) = gpu_slots.get(index + PREFETCH_DISTANCE) {
                prefetch(&pages[later_slot.page()].properties.row_words(later_slot.row(), word_offset)[0]);
            }
            let words = bytemuck::cast_slice(std::slice::from_ref(value));
            pages[slot.page()].properties.write_words(slot.row(), word_offset, words);
        }
        if !ids.is_empty() {
            self.data.revisions.invalidate_shading();
        }
        Ok(())
    }

    /// Returns an object's value of the property `name`.
    ///
    /// # Errors
    ///
    /// - [`Error::InvalidHandle`] if the object is not in the scene.
    /// - [`Error::Property`] if the object has no such property.
    #[doc(alias = "property_value")]
    pub fn value(&self, id: ObjectId, name: &str) -> Result<Value, Error> {
        let slot = self.object_slots(id)?.gpu;
        let page = &self.data.instances.pages[slot.page()];
        let set = page.set.ok_or_else(|| PropertyError::NoSet(name.into()))?;
        let (_, field) = self.data.instances.set_storage(Some(set))?.find_field(name, None)?;
        Ok(field.ty.decode_value(page.properties.row_words(slot.row(), field.offset as usize)))
    }

    /// Sets an object's value of the property `name`. [`set_property`](Self::set_property) avoids the lookup by name.
    ///
    /// # Errors
    ///
    /// - [`Error::InvalidHandle`] if the object is not in the scene.
    /// - [`Error::Property`] if the object has no such property, or `value` has another type or is not finite.
    #[doc(alias = "set_property_value")]
    pub fn set_value(&mut self, id: ObjectId, name: &str, value: impl Into<Value>) -> Result<(), Error> {
        let slot = self.object_slots(id)?.gpu;
        let value = value.into();
        let instances = &mut self.data.instances;
        let word_offset = instances.resolve_property_offset(instances.pages[slot.page()].set, name, &value)?;
        instances.pages[slot.page()].properties.write_words(slot.row(), word_offset, value.words());
        self.data.revisions.invalidate_shading();
        Ok(())
    }

    /// Replaces or removes an object's property set. Properties with the same name and type keep their values.
    ///
    /// # Errors
    ///
    /// - [`Error::InvalidHandle`] if the object or `set` is not in the scene.
    /// - [`Error::Property`] if one of the object's shaders reads a property that it would no longer have.
    /// - [`Error::CapacityExceeded`] if `set` needs a new page, and the scene has the maximum number of pages.
    pub fn set_property_set(&mut self, id: ObjectId, set: Option<PropertySetId>) -> Result<(), Error> {
        let slots = self.object_slots(id)?;
        let old_key = self.bin_key(id)?.clone();
        let SceneData { assets, instances, bins, spatial, revisions, .. } = &mut self.data;
        let old_slot = slots.gpu;
        if instances.pages[old_slot.page()].set == set {
            return Ok(());
        }

        // Each property set has its own pages, so the object moves to a new row and a new bin.
        let page = instances.find_or_add_page(set)?;
        let new_bin = bins.acquire(BinKey { page, ..old_key }, &instances.pages[page].info.layout, assets)?;
        let spawn_index = instances.pages[old_slot.page()].spawn_indices[old_slot.row()];
        let transform = *instances.transform(old_slot);
        let new_slot = instances.insert(page, id, spawn_index, &transform);
        let has_new_shader_variant = copy_instance_data(instances, old_slot, new_slot);
        if has_new_shader_variant {
            bins.invalidate_matching(|key| key.page == page);
        }

        self.planner.relocate_object(old_slot, new_slot, instances);
        self.merger.release_object(old_slot, None);
        instances.remove(old_slot);
        bins.release(spatial.bin_of(slots.spatial), assets);
        spatial.set_instance(slots.spatial, new_bin, bins.is_lod_group(new_bin), new_slot);
        self.slots[id].gpu = new_slot;
        revisions.invalidate_visibility();
        Ok(())
    }
}

/// Copies the compatible properties, the deform offsets and the low part of the translation between rows of different
/// pages. Returns whether the destination page now needs the shader variant that reads low translation parts.
fn copy_instance_data(instances: &mut InstanceStorage, source: GpuSlot, destination: GpuSlot) -> bool {
    let page_indices = [source.page().index(), destination.page().index()];
    let [source_page, destination_page] =
        instances.pages.get_disjoint_mut(page_indices).expect("different property sets have different pages");

    for source_field in &source_page.info.layout.fields {
        if let Some(destination_field) = destination_page.info.layout.field(&source_field.name)
            && destination_field.ty.is_compatible_with(source_field.ty)
        {
            let row_words = source_page.properties.row_words(source.row(), source_field.offset as usize);
            let words = &row_words[..source_field.ty.word_count()];
            destination_page.properties.write_words(destination.row(), destination_field.offset as usize, words);
        }
    }
    destination_page.set_deform_offsets(destination.row(), source_page.deform_offsets(source.row()));
    destination_page.set_translation_low(destination.row(), source_page.translation_low(source.row()))
}
