//! Edits to an object's shape and draw settings. These are part of its bin key, so each edit moves it to another bin.

use super::hierarchy::NodeId;
use super::{ObjectSlots, Scene};
use crate::animate::ResolvedBinding;
use crate::assets::{MaterialId, MeshId, Part, Shape};
use crate::batch::ObjectId;
use crate::bins::{BinId, BinKey, Merging};
use crate::draw::instance_bits::NO_SHADOW;
use crate::error::Error;
use crate::plan::SceneData;

/// A binding that was resolved for an object's new shape, and is applied only if the whole edit succeeds.
struct PendingBinding {
    node_id: NodeId,
    resolved: ResolvedBinding,
}

impl Scene {
    /// Replaces all parts of `objects` with those of `shape`.
    ///
    /// # Errors
    ///
    /// - [`Error::InvalidHandle`] if an object, a mesh or a material is not in the scene.
    /// - [`Error::Property`] if a material's shader reads a property that an object does not have.
    /// - [`Error::Animation`] if a mesh uses a joint that is not in an object's skin or rig.
    /// - [`Error::CapacityExceeded`] if the table of skin matrices or of morph weights is full.
    pub fn set_shape(&mut self, objects: impl AsRef<[ObjectId]>, shape: &Shape) -> Result<(), Error> {
        self.update_shapes(objects.as_ref(), |_| Ok(shape.clone()))
    }

    /// Replaces the mesh of one part of each of `objects`. `part_index` is 0 for an object with a single part.
    ///
    /// # Errors
    ///
    /// Returns [`Error::PartOutOfRange`] if an object has no such part, and the errors of
    /// [`set_shape`](Self::set_shape).
    pub fn set_mesh(&mut self, objects: impl AsRef<[ObjectId]>, part_index: usize, mesh: MeshId) -> Result<(), Error> {
        self.update_parts(objects.as_ref(), part_index, |part| Part { mesh, ..part })
    }

    /// Replaces the material of one part of each of `objects`. `part_index` is 0 for an object with a single part.
    ///
    /// # Errors
    ///
    /// Returns [`Error::PartOutOfRange`] if an object has no such part, and the errors of
    /// [`set_shape`](Self::set_shape).
    pub fn set_material(
        &mut self,
        objects: impl AsRef<[ObjectId]>,
        part_index: usize,
        material: MaterialId,
    ) -> Result<(), Error> {
        self.update_parts(objects.as_ref(), part_index, |part| Part { material, ..part })
    }

    /// Sets [`Object::layers`](field@crate::Object::layers) of `objects`.
    ///
    /// # Errors
    ///
    /// Returns [`Error::InvalidHandle`] if an object is not in the scene.
    #[doc(alias = "set_layer_mask")]
    pub fn set_layers(&mut self, objects: impl AsRef<[ObjectId]>, layer_mask: u32) -> Result<(), Error> {
        self.update_bin_keys(objects.as_ref(), |key| Ok(BinKey { layer_mask, ..key.clone() }))
    }

    /// Sets [`Object::tags`](field@crate::Object::tags) of `objects`.
    ///
    /// # Errors
    ///
    /// Returns [`Error::InvalidHandle`] if an object is not in the scene.
    #[doc(alias = "set_tag_mask")]
    pub fn set_tags(&mut self, objects: impl AsRef<[ObjectId]>, tag_mask: u64) -> Result<(), Error> {
        self.update_bin_keys(objects.as_ref(), |key| Ok(BinKey { tag_mask, ..key.clone() }))
    }

    /// Adds the tags in `tag_mask` to `objects`, and keeps their other tags.
    ///
    /// # Errors
    ///
    /// Returns [`Error::InvalidHandle`] if an object is not in the scene.
    pub fn add_tags(&mut self, objects: impl AsRef<[ObjectId]>, tag_mask: u64) -> Result<(), Error> {
        self.update_bin_keys(objects.as_ref(), |key| Ok(BinKey { tag_mask: key.tag_mask | tag_mask, ..key.clone() }))
    }

    /// Removes the tags in `tag_mask` from `objects`, and keeps their other tags.
    ///
    /// # Errors
    ///
    /// Returns [`Error::InvalidHandle`] if an object is not in the scene.
    pub fn remove_tags(&mut self, objects: impl AsRef<[ObjectId]>, tag_mask: u64) -> Result<(), Error> {
        self.update_bin_keys(objects.as_ref(), |key| Ok(BinKey { tag_mask: key.tag_mask & !tag_mask, ..key.clone() }))
    }

    /// Sets [`Object::order`](field@crate::Object::order) of `objects`.
    ///
    /// # Errors
    ///
    /// Returns [`Error::InvalidHandle`] if an object is not in the scene.
    #[doc(alias = "set_render_order")]
    pub fn set_order(&mut self, objects: impl AsRef<[ObjectId]>, render_order: i32) -> Result<(), Error> {
        self.update_bin_keys(objects.as_ref(), |key| Ok(BinKey { render_order, ..key.clone() }))
    }

    /// Sets whether `objects` cast shadows, and whether they receive them.
    ///
    /// # Errors
    ///
    /// Returns [`Error::InvalidHandle`] if an object is not in the scene.
    pub fn set_shadows(
        &mut self,
        objects: impl AsRef<[ObjectId]>,
        cast_shadows: bool,
        receive_shadows: bool,
    ) -> Result<(), Error> {
        self.update_bin_keys(objects.as_ref(), |key| Ok(BinKey { cast_shadows, receive_shadows, ..key.clone() }))
    }

    /// Replaces part `part_index` of each object with the result of `map_part`.
    fn update_parts(
        &mut self,
        ids: &[ObjectId],
        part_index: usize,
        map_part: impl Fn(Part) -> Part,
    ) -> Result<(), Error> {
        self.update_shapes(ids, |shape| {
            let mut part_count = 0;
            let new_shape = shape.map_parts(&mut |part| {
                let new_part = if part_count == part_index { map_part(part) } else { part };
                part_count += 1;
                new_part
            });
            if part_index >= part_count {
                return Err(Error::PartOutOfRange { part_index, part_count });
            }
            Ok(new_shape)
        })
    }

    /// Replaces the shape of each object with the result of `map_shape`. New meshes can use other joints and morph
    /// targets, so animation bindings are resolved again. No object changes unless all can.
    fn update_shapes(
        &mut self,
        ids: &[ObjectId],
        map_shape: impl Fn(&Shape) -> Result<Shape, Error>,
    ) -> Result<(), Error> {
        self.check_objects_exist(ids)?;

        let mut pending_bindings = Vec::new();
        let mut result = self.resolve_pending_bindings(ids, &map_shape, &mut pending_bindings);
        if result.is_ok() {
            result = self.update_bin_keys(ids, |key| Ok(BinKey { shape: map_shape(&key.shape)?, ..*key }));
        }

        for PendingBinding { node_id, resolved } in pending_bindings {
            if result.is_ok() {
                self.replace_resolved_binding(node_id, resolved);
            } else {
                self.data.animation.release_binding(resolved);
            }
        }
        result
    }

    /// Resolves the binding of each animated object for its new shape. On failure, `pending_bindings` keeps those that
    /// were resolved so far.
    fn resolve_pending_bindings(
        &mut self,
        ids: &[ObjectId],
        map_shape: &impl Fn(&Shape) -> Result<Shape, Error>,
        pending_bindings: &mut Vec<PendingBinding>,
    ) -> Result<(), Error> {
        for &id in ids {
            if let Some(node_id) = self.slots[id].node
                && self.hierarchy[node_id].animation.is_some()
            {
                let shape = map_shape(&self.bin_key(id)?.shape)?;
                let resolved = self.resolve_binding(node_id, &shape, self.hierarchy.parent_object(node_id))?;
                pending_bindings.push(PendingBinding { node_id, resolved });
            }
        }
        Ok(())
    }

    /// Moves each object to the bin of the key that `map_key` returns for its current key. All new bins are acquired
    /// before any object moves, so that a failure changes nothing.
    pub(super) fn update_bin_keys(
        &mut self,
        ids: &[ObjectId],
        map_key: impl Fn(&BinKey) -> Result<BinKey, Error>,
    ) -> Result<(), Error> {
        self.check_objects_exist(ids)?;

        if let Err(error) = self.acquire_new_bins(ids, map_key) {
            for &bin in &self.scratch.new_bins {
                self.data.bins.release(bin, &mut self.data.assets);
            }
            return Err(error);
        }
        for (index, &id) in ids.iter().enumerate() {
            self.move_object_to_bin(self.slots[id], self.scratch.new_bins[index]);
        }
        Ok(())
    }

    /// Fills `scratch.new_bins` with a reference to the new bin of each object, up to the first failure.
    fn acquire_new_bins(
        &mut self,
        ids: &[ObjectId],
        map_key: impl Fn(&BinKey) -> Result<BinKey, Error>,
    ) -> Result<(), Error> {
        let SceneData { assets, instances, bins, spatial, .. } = &mut self.data;
        self.scratch.new_bins.clear();
        for &id in ids {
            let slots = self.slots[id];
            let key = map_key(&bins.keys[spatial.bin_of(slots.spatial).index()])?;
            let layout = &instances.pages[slots.gpu.page()].info.layout;
            self.scratch.new_bins.push(bins.acquire(key, layout, assets)?);
        }
        Ok(())
    }

    /// Moves an object to `new_bin`, which the caller has acquired, and releases the object's old bin.
    #[inline]
    fn move_object_to_bin(&mut self, slots: ObjectSlots, new_bin: BinId) {
        let SceneData { assets, bins, spatial, revisions, .. } = &mut self.data;
        let old_bin = spatial.bin_of(slots.spatial);
        if new_bin != old_bin {
            spatial.set_instance(slots.spatial, new_bin, bins.is_lod_group(new_bin), slots.gpu);
            revisions.invalidate_visibility();

            // The merger keeps the object's merged copies that still match its shape and instance id.
            let key = &bins.keys[new_bin.index()];
            let shadow_bit = if key.receive_shadows { 0 } else { NO_SHADOW };
            let instance_id = slots.gpu.row() as u32 | shadow_bit;
            let retained = if key.merging == Merging::Off { None } else { Some((&key.shape, instance_id)) };
            self.merger.release_object(slots.gpu, retained);

            // The bounds and the layer mask of a skeleton include those of the objects that it moves.
            if let Some(node_id) = slots.node
                && (self.hierarchy[node_id].depends_on_parent_pose || self.hierarchy[node_id].is_attached)
            {
                self.hierarchy.edit_node(node_id);
            }
        }
        bins.release(old_bin, assets);
    }
}
