//! Keeps the animation resources of objects in step with their shapes and parents.
//!
//! An edit first resolves a new binding, which can fail, and only then replaces the old one. A failed edit therefore
//! leaves the object as it was.

use super::Scene;
use super::animation_binding::{AnimationBinding, AnimationState};
use super::hierarchy::NodeId;
use crate::animate::{ResolvedBinding, check_morph_weights};
use crate::assets::Shape;
use crate::batch::ObjectId;
use crate::error::Error;

impl Scene {
    /// Gives `binding` to an object that has none. `parent` is the parent that the object is about to get. On failure,
    /// the object can keep the binding, so the caller must remove the object or must have validated the binding.
    pub(super) fn add_animation_binding(
        &mut self,
        id: ObjectId,
        binding: AnimationBinding,
        parent: Option<ObjectId>,
    ) -> Result<(), Error> {
        let rig_id = binding.rig;
        if let Some(rig_id) = rig_id {
            self.data.animation.rig(rig_id)?;
        }
        let is_blob = binding.blob.is_some();

        let node_id = self.ensure_node(id);
        self.hierarchy[node_id].animation = Some(Box::new(AnimationState::new(binding)));
        self.rebind_node(node_id, parent)?;

        let node = self.hierarchy.edit_node(node_id);
        node.is_blob = is_blob;
        node.skeleton = rig_id.map(|rig_id| self.data.animation.add_skeleton(rig_id, id));

        let state = node.animation_state();
        let target_count = state.resolved.morph_target_count();
        check_morph_weights("AnimationBinding::morph_weights", &state.binding.morph_weights, target_count)
    }

    /// Resolves the binding of a node for its current shape and for `parent`, and replaces its resources.
    pub(super) fn rebind_node(&mut self, node_id: NodeId, parent: Option<ObjectId>) -> Result<(), Error> {
        let shape = self.bin_key(self.hierarchy[node_id].object)?.shape.clone();
        let resolved = self.resolve_binding(node_id, &shape, parent)?;
        self.replace_resolved_binding(node_id, resolved);
        Ok(())
    }

    /// Acquires the resources that the binding of a node needs with `shape` and `parent`. The caller must pass the
    /// result to [`replace_resolved_binding`](Self::replace_resolved_binding) or release it.
    pub(super) fn resolve_binding(
        &mut self,
        node_id: NodeId,
        shape: &Shape,
        parent: Option<ObjectId>,
    ) -> Result<ResolvedBinding, Error> {
        let parent_node = parent.and_then(|parent| self.slots[parent].node);
        let parent_skeleton = parent_node.and_then(|parent_node| self.hierarchy[parent_node].skeleton);
        let inputs = self.hierarchy[node_id].animation_state().binding.inputs();
        self.data.animation.resolve_binding(&inputs, shape, parent_skeleton, &self.data.assets.meshes)
    }

    /// Gives `resolved` to a node that has a binding, and releases the node's previous resources.
    pub(super) fn replace_resolved_binding(&mut self, node_id: NodeId, resolved: ResolvedBinding) {
        let node = self.hierarchy.edit_node(node_id);
        node.attachment_entry = resolved.attachment_entry();
        node.depends_on_parent_pose = resolved.skeleton_id().is_some();
        let previous = std::mem::replace(&mut node.animation_state_mut().resolved, resolved);
        self.data.animation.release_binding(previous);

        // The bounds of a skeleton's children are updated together with the skeleton's, in the next plan.
        if !node.depends_on_parent_pose {
            self.update_deformed_object(node_id);
        }
    }
}
