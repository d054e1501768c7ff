//! The scene's methods that spawn, remove, hide and reparent objects.

use super::hierarchy::NodeId;
use super::transform_math::check_transform;
use super::{Object, ObjectSlots, Scene};
use crate::batch::ObjectId;
use crate::bins::BinKey;
use crate::error::Error;
use crate::plan::SceneData;

/// The maximum number of objects that `spawn_many` reserves memory for, whatever its iterator's size hint.
const MAX_RESERVED_OBJECTS: usize = 1 << 24;
/// The number of objects whose data `remove` prefetches together.
const REMOVAL_CHUNK_SIZE: usize = 16;

impl Scene {
    /// Adds an object.
    ///
    /// # Errors
    ///
    /// - [`Error::InvalidTransform`] if a component of its transform is outside `-1e18..=1e18`.
    /// - [`Error::InvalidHandle`] if its parent, property set, rig, or one of its meshes or materials is not in the
    ///   scene.
    /// - [`Error::Property`] if a value does not match its property set, or a shader reads a property that it lacks.
    /// - [`Error::Animation`] if its animation binding does not match its meshes or its parent.
    /// - [`Error::InvalidParameter`] if a morph weight or a blob shadow setting is out of range.
    /// - [`Error::CapacityExceeded`] if the scene has no capacity for its page, skin matrices or morph weights.
    #[inline]
    pub fn spawn(&mut self, mut object: Object) -> Result<ObjectId, Error> {
        if let Some(blob) = object.animation_binding.as_ref().and_then(|binding| binding.blob) {
            blob.validate()?;
            self.assign_blob_assets(&mut object)?;
        }
        check_transform(&object.transform)?;
        self.check_objects_exist(object.parent.as_slice())?;

        let SceneData { assets, instances, bins, spatial, revisions, .. } = &mut self.data;
        for (name, value) in &object.values {
            instances.resolve_property_offset(object.properties, name, value)?;
        }
        let page = instances.find_or_add_page(object.properties)?;
        let key = BinKey {
            shape: object.shape,
            tag_mask: object.tags,
            page,
            render_order: object.order,
            layer_mask: object.layers,
            cast_shadows: object.cast_shadows,
            receive_shadows: object.receive_shadows,
            deformed_bounds: None,
            merging: object.merging,
        };
        let bin = bins.acquire(key, &instances.pages[page].info.layout, assets)?;

        let id = self.slots.insert_with_key(|id| {
            let gpu = instances.insert(page, id, instances.spawn_count, &object.transform);
            let spatial = spatial.insert(bin, bins.is_lod_group(bin), gpu, !object.visible);
            ObjectSlots { spatial, gpu, node: None }
        });
        instances.spawn_count += 1;
        revisions.invalidate_visibility();

        for (name, value) in &object.values {
            self.set_value(id, name, *value)?;
        }
        if let Some(binding) = object.animation_binding
            && let Err(error) = self.add_animation_binding(id, *binding, object.parent)
        {
            self.remove(id)?;
            return Err(error);
        }
        if object.parent.is_some() {
            self.link_to_parent(id, object.parent);
        }
        Ok(id)
    }

    /// Adds all of `objects` and returns their handles in order. If one is invalid, none is added.
    ///
    /// # Errors
    ///
    /// Returns the error of [`spawn`](Self::spawn) for the first invalid object. The `index` of
    /// [`Error::InvalidTransform`] is that object's index.
    pub fn spawn_many(&mut self, objects: impl IntoIterator<Item = Object>) -> Result<Vec<ObjectId>, Error> {
        let mut objects = objects.into_iter().peekable();
        let (min_object_count, _) = objects.size_hint();
        let reserved_count = min_object_count.min(MAX_RESERVED_OBJECTS);
        if let Some(first_object) = objects.peek() {
            // The objects usually have the same property set.
            let page = self.data.instances.find_or_add_page(first_object.properties)?;
            self.data.instances.pages[page].reserve(reserved_count);
            self.slots.reserve(reserved_count);
        }

        let mut ids = Vec::with_capacity(reserved_count);
        for object in objects {
            match self.spawn(object) {
                Ok(id) => ids.push(id),
                Err(mut error) => {
                    self.remove(&ids)?;
                    if let Error::InvalidTransform { index, .. } = &mut error {
                        *index = ids.len();
                    }
                    return Err(error);
                }
            }
        }
        Ok(ids)
    }

    /// Removes `objects` and all their descendants.
    ///
    /// # Errors
    ///
    /// Returns [`Error::InvalidHandle`] if an object is not in the scene.
    #[doc(alias = "despawn")]
    pub fn remove(&mut self, objects: impl AsRef<[ObjectId]>) -> Result<(), Error> {
        let ids = objects.as_ref();
        self.check_objects_exist(ids)?;

        for chunk in ids.chunks(REMOVAL_CHUNK_SIZE) {
            for slots in chunk.iter().filter_map(|&id| self.slots.get(id)) {
                self.data.spatial.prefetch_slot(slots.spatial);
                self.data.instances.pages[slots.gpu.page()].prefetch_row(slots.gpu.row());
            }
            for &id in chunk {
                self.remove_object_tree(id);
            }
        }
        if !ids.is_empty() {
            self.data.revisions.invalidate_visibility();
        }
        Ok(())
    }

    /// Removes an object and its descendants, unless it has already been removed as a descendant of another.
    #[inline]
    fn remove_object_tree(&mut self, id: ObjectId) {
        let Some(&ObjectSlots { node, .. }) = self.slots.get(id) else { return };
        let mut release_slots = |id: ObjectId, data: &mut SceneData| {
            let slots = self.slots.remove(id).expect("the object of a live node exists");
            let bin = data.spatial.remove(slots.spatial);
            data.bins.release(bin, &mut data.assets);
            data.instances.remove(slots.gpu);
            self.merger.release_object(slots.gpu, None);
        };

        let Some(root) = node else { return release_slots(id, &mut self.data) };
        self.hierarchy.remove_subtree(root, |node| {
            if let Some(state) = node.animation.take() {
                self.data.animation.release_binding(state.resolved);
            }
            if let Some(skeleton_id) = node.skeleton {
                self.data.animation.remove_skeleton(skeleton_id);
            }
            release_slots(node.object, &mut self.data);
        });
    }

    /// Shows or hides `objects`. An object is drawn only if neither it nor any of its ancestors is hidden.
    ///
    /// # Errors
    ///
    /// Returns [`Error::InvalidHandle`] if an object is not in the scene.
    pub fn set_visible(&mut self, objects: impl AsRef<[ObjectId]>, visible: bool) -> Result<(), Error> {
        let ids = objects.as_ref();
        self.check_objects_exist(ids)?;

        for &id in ids {
            let slots = self.slots[id];
            match slots.node {
                Some(node_id) => self.hierarchy.edit_node(node_id).is_hidden = !visible,
                None => self.data.spatial.set_hidden(slots.spatial, !visible),
            }
        }
        if !ids.is_empty() {
            self.data.revisions.invalidate_visibility();
        }
        Ok(())
    }

    /// Sets or removes an object's parent. Its transform keeps its value, and becomes relative to the new parent.
    ///
    /// The object is detached from any joint. If it is skinned, its skin is matched to the new parent's rig.
    ///
    /// # Errors
    ///
    /// - [`Error::InvalidHandle`] if the object or `parent` is not in the scene.
    /// - [`Error::ParentCycle`] if `parent` is the object or one of its descendants.
    /// - [`Error::Animation`] if the object is skinned or uses a joint's morph weights, and `parent` is not a skeleton
    ///   with the required joints.
    /// - [`Error::CapacityExceeded`] if the table of skin matrices or of morph weights is full.
    pub fn set_parent(&mut self, id: ObjectId, parent: Option<ObjectId>) -> Result<(), Error> {
        self.reparent_object(id, parent, None)
    }

    /// Sets an object's parent and, if it has an animation binding, its attachment joint.
    pub(super) fn reparent_object(
        &mut self,
        id: ObjectId,
        parent: Option<ObjectId>,
        attachment_joint: Option<usize>,
    ) -> Result<(), Error> {
        let node = self.object_slots(id)?.node;
        if let Some(parent) = parent {
            self.check_no_parent_cycle(id, parent)?;
        }

        if let Some(node_id) = node
            && self.hierarchy[node_id].animation.is_some()
        {
            let previous_joint = self.replace_attachment_joint(node_id, attachment_joint);
            if let Err(error) = self.rebind_node(node_id, parent) {
                self.replace_attachment_joint(node_id, previous_joint);
                return Err(error);
            }
        }

        // An object without a node has no parent, so removing its parent changes nothing.
        if node.is_some() || parent.is_some() {
            self.link_to_parent(id, parent);
            self.data.revisions.invalidate_visibility();
        }
        Ok(())
    }

    /// Checks that `parent` exists, and is neither the object `id` nor one of its descendants.
    fn check_no_parent_cycle(&self, id: ObjectId, parent: ObjectId) -> Result<(), Error> {
        let is_descendant = match (self.object_slots(parent)?.node, self.slots[id].node) {
            (Some(parent_node), Some(node)) => self.hierarchy.is_descendant_of(parent_node, node),
            _ => false,
        };
        if parent == id || is_descendant {
            return Err(Error::ParentCycle);
        }
        Ok(())
    }

    /// Sets the attachment joint in a node's animation binding, and returns the previous one.
    fn replace_attachment_joint(&mut self, node_id: NodeId, joint_index: Option<usize>) -> Option<usize> {
        let binding = &mut self.hierarchy[node_id].animation_state_mut().binding;
        std::mem::replace(&mut binding.attachment_joint, joint_index)
    }

    /// Updates the hierarchy for a new parent, and creates the nodes that do not exist yet.
    fn link_to_parent(&mut self, id: ObjectId, parent: Option<ObjectId>) {
        let node_id = self.ensure_node(id);
        let parent_node = parent.map(|parent| self.ensure_node(parent));
        self.hierarchy.set_parent(node_id, parent_node);
    }
}
