//! Traverses the hierarchy for the animation system's bounds updates, and moves deformed objects to the bins that
//! match their bounds and winding.

use super::Scene;
use super::hierarchy::NodeId;
use crate::animate::{SkeletonContents, SkeletonId};
use crate::assets::transform_sphere;
use crate::bins::BinKey;
use crate::plan::SceneData;
use glam::{Affine3, Vec4};
use std::cmp::Reverse;

/// A node that may be a skeleton with dirty bounds.
struct QueuedNode {
    node_id: NodeId,
    /// The number of the node's ancestors.
    depth: usize,
}

/// A node to visit, with its transform relative to the skeleton or to the attachment joint.
struct PendingNode {
    node_id: NodeId,
    transform: Affine3,
}

/// Temporary storage for [`Scene::update_skeleton_bounds`].
#[derive(Default)]
pub(super) struct SkeletonBoundsScratch {
    queue: Vec<QueuedNode>,
    stack: Vec<PendingNode>,
    contents: SkeletonContents,
}

impl Scene {
    /// Updates the bounds of every skeleton whose children, clips or host pose have changed.
    pub(super) fn update_skeleton_bounds(&mut self) {
        if !self.data.animation.has_skeletons() {
            return;
        }
        self.data.animation.update_dirty_rigs();

        let mut scratch = std::mem::take(&mut self.scratch.skeleton_bounds);
        self.queue_dirty_skeletons(&mut scratch.queue);
        for QueuedNode { node_id, .. } in scratch.queue.drain(..) {
            if let Some(skeleton_id) = self.hierarchy[node_id].skeleton
                && self.data.animation.has_dirty_bounds(skeleton_id)
            {
                self.update_bounds_of_skeleton(skeleton_id, node_id, &mut scratch.contents, &mut scratch.stack);
            }
        }
        self.scratch.skeleton_bounds = scratch;
    }

    /// Invalidates the bounds of each skeleton above a dirty skeleton or an edited node, and adds all of these to
    /// `queue`. The deepest come first, because a skeleton's bounds contain those of the skeletons attached to it.
    fn queue_dirty_skeletons(&mut self, queue: &mut Vec<QueuedNode>) {
        let animation = &mut self.data.animation;
        let dirty_skeletons = animation.objects_with_dirty_bounds().filter_map(|id| self.slots[id].node);
        let changed_nodes = dirty_skeletons.chain(self.hierarchy.edited_pose_dependents());
        queue.extend(changed_nodes.map(|node_id| QueuedNode { node_id, depth: 0 }));

        for queue_index in 0..queue.len() {
            for ancestor in self.hierarchy.ancestors(queue[queue_index].node_id) {
                if let Some(skeleton_id) = self.hierarchy[ancestor].skeleton
                    && !animation.has_dirty_bounds(skeleton_id)
                {
                    animation.invalidate_bounds(skeleton_id);
                    queue.push(QueuedNode { node_id: ancestor, depth: 0 });
                }
            }
        }

        for queued in queue.iter_mut() {
            queued.depth = self.hierarchy.ancestors(queued.node_id).count();
        }
        queue.sort_unstable_by_key(|queued| Reverse(queued.depth));
    }

    /// Updates the bounds of one skeleton, and those of the children that depend on its pose.
    fn update_bounds_of_skeleton(
        &mut self,
        skeleton_id: SkeletonId,
        skeleton_node: NodeId,
        contents: &mut SkeletonContents,
        stack: &mut Vec<PendingNode>,
    ) {
        self.data.animation.begin_bounds_update(skeleton_id);
        contents.clear();

        let mut next_child = self.hierarchy[skeleton_node].first_child();
        while let Some(child_id) = next_child {
            next_child = self.hierarchy[child_id].next_sibling();
            if !self.hierarchy[child_id].depends_on_parent_pose {
                continue;
            }
            self.update_deformed_object(child_id);

            let child = &self.hierarchy[child_id];
            let inputs = child.animation_state().binding.inputs();
            self.data.animation.register_child(skeleton_id, child.object, &inputs, &child.local_transform);

            // A joint moves the whole subtree of an attachment, but skinning moves only the object itself.
            if let Some(joint_index) = inputs.attachment_joint {
                let first_sphere_index = contents.spheres.len();
                self.add_subtree_to_contents(child_id, contents, stack);
                self.data.animation.sweep_attachment(skeleton_id, joint_index, contents, first_sphere_index);
            } else {
                self.add_object_to_contents(child_id, &child.local_transform, contents);
            }
        }

        self.data.animation.finish_bounds_update(skeleton_id, contents);
        // Transform propagation computes the skeleton's world-space sphere.
        self.hierarchy.invalidate_transform(skeleton_node);
        self.data.revisions.invalidate_visibility();
    }

    /// Adds `root` and its descendants to `contents`, in the space that the transform of `root` is relative to.
    fn add_subtree_to_contents(&self, root: NodeId, contents: &mut SkeletonContents, stack: &mut Vec<PendingNode>) {
        let mut next = Some(PendingNode { node_id: root, transform: self.hierarchy[root].local_transform });
        while let Some(PendingNode { node_id, transform }) = next {
            self.add_object_to_contents(node_id, &transform, contents);
            if let Some(skeleton_id) = self.hierarchy[node_id].skeleton {
                self.data.animation.add_nested_skeleton(skeleton_id, &transform, contents);
            }
            for child in self.hierarchy.children(node_id) {
                stack
                    .push(PendingNode { node_id: child, transform: transform * self.hierarchy[child].local_transform });
            }
            next = stack.pop();
        }
    }

    /// Adds the object of one node to `contents`, with its sphere transformed by `transform`.
    fn add_object_to_contents(&self, node_id: NodeId, transform: &Affine3, contents: &mut SkeletonContents) {
        let node = &self.hierarchy[node_id];
        let bin_index = self.data.spatial.bin_of(self.slots[node.object].spatial).index();
        let bin_bounds = &self.data.bins.bounds[bin_index];
        let (sphere, world_margin) = match node.blob() {
            Some(blob) => (Vec4::ZERO, blob.max_distance(&node.local_transform)),
            None => (bin_bounds.sphere.into(), bin_bounds.margin),
        };

        // The radius is negative if the object has no geometry.
        if sphere.w >= 0.0 {
            let key = &self.data.bins.keys[bin_index];
            contents.spheres.push(transform_sphere(transform, sphere));
            contents.world_margin = contents.world_margin.max(world_margin);
            contents.layer_mask |= key.layer_mask;
            contents.casts_shadows |= key.cast_shadows;
        }
    }

    /// Writes the deform offsets of a node that has an animation binding, and moves its object to the bin for its
    /// current bounds and winding.
    pub(super) fn update_deformed_object(&mut self, node_id: NodeId) {
        let SceneData { assets, instances, bins, spatial, animation, revisions, .. } = &mut self.data;
        let slots = self.slots[self.hierarchy[node_id].object];
        let state = self.hierarchy[node_id].animation_state_mut();
        let page = &mut instances.pages[slots.gpu.page()];
        page.set_deform_offsets(slots.gpu.row(), animation.deform_offsets(&state.resolved));
        revisions.invalidate_visibility();

        let old_bin = spatial.bin_of(slots.spatial);
        let old_key = &bins.keys[old_bin.index()];
        let meshes = old_key.shape.parts().map(|part| &assets.meshes.stored[part.mesh]);
        let bounds = animation.compute_object_bounds(&state.binding.inputs(), &state.resolved, meshes);
        state.morph_margin = bounds.morph_margin;

        if bounds.deformed_bounds != old_key.deformed_bounds {
            let key = BinKey { deformed_bounds: bounds.deformed_bounds, ..old_key.clone() };
            let bin = bins.acquire(key, &page.info.layout, assets).expect("the old bin has the same, valid assets");
            spatial.set_instance(slots.spatial, bin, bins.is_lod_group(bin), slots.gpu);
            bins.release(old_bin, assets);
        }
    }

    /// Invalidates the bounds of all skeletons, and updates those of the deformed objects that depend on no skeleton.
    pub(super) fn invalidate_deformed_bounds(&mut self) {
        self.data.animation.invalidate_all_bounds();
        let independent_nodes: Vec<NodeId> =
            self.hierarchy.animated_nodes().filter(|&node| !self.hierarchy[node].depends_on_parent_pose).collect();
        for node_id in independent_nodes {
            self.update_deformed_object(node_id);
        }
    }

    /// Moves each skinned object whose winding this plan's poses have reversed to another bin. Returns whether there
    /// was any.
    pub(super) fn update_skinned_winding(&mut self) -> bool {
        let mut flipped_nodes = Vec::new();
        for skeleton_object in self.data.animation.posed_mirroring_objects() {
            let Some(skeleton_node) = self.slots[skeleton_object].node else { continue };
            let children = self.hierarchy.children(skeleton_node);
            flipped_nodes.extend(children.filter(|&child| self.has_outdated_winding(child)));
        }

        for &node_id in &flipped_nodes {
            self.update_deformed_object(node_id);
        }
        !flipped_nodes.is_empty()
    }

    /// Returns whether the winding of a node's bin differs from the one that its skin matrices produce.
    fn has_outdated_winding(&self, node_id: NodeId) -> bool {
        let node = &self.hierarchy[node_id];
        let bin = self.data.spatial.bin_of(self.slots[node.object].spatial);
        let Some(state) = &node.animation else { return false };
        let key = &self.data.bins.keys[bin.index()];
        let Some(bounds) = key.deformed_bounds else { return false };
        let meshes = key.shape.parts().map(|part| &self.data.assets.meshes.stored[part.mesh]);
        self.data.animation.find_mirrored_parts(&state.resolved, meshes) != bounds.mirrored_parts
    }
}
