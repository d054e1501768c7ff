//! Evaluates skeletons for the lights and drivers that depend on them. A plan's palettes cannot serve these, because a
//! culled or throttled skeleton has an outdated palette.

use super::Scene;
use crate::batch::ObjectId;
use glam::Affine3;
use rustc_hash::FxHashMap;

/// The model-space joint matrices of the skeletons that one plan has evaluated so far.
#[derive(Default)]
pub(super) struct ExactPoses(FxHashMap<ObjectId, Vec<Affine3>>);

impl ExactPoses {
    /// Returns the matrix of a joint at the current clock, or `None` if `scene` has no such skeleton or joint.
    pub fn get_joint_matrix(&mut self, scene: &Scene, skeleton: ObjectId, joint_index: usize) -> Option<Affine3> {
        let pose = self.0.entry(skeleton).or_insert_with(|| scene.pose(skeleton).unwrap_or_default());
        pose.get(joint_index).copied()
    }

    /// Returns the world transform of an existing object at the current clock. Transforms must have been propagated.
    pub fn compute_world_transform(&mut self, scene: &Scene, mut id: ObjectId) -> Affine3 {
        let mut transform = Affine3::IDENTITY;
        // Propagation is exact for the first ancestor that no joint moves.
        while let Some(node_id) = scene.slots[id].node
            && scene.hierarchy[node_id].is_attached
            && let Some(parent) = scene.hierarchy.parent_object(node_id)
        {
            let node = &scene.hierarchy[node_id];
            transform = node.local_transform * transform;
            if let Some(joint_index) = node.animation.as_ref().and_then(|state| state.binding.attachment_joint)
                && let Some(joint_matrix) = self.get_joint_matrix(scene, parent, joint_index)
            {
                transform = joint_matrix * transform;
            }
            id = parent;
        }
        *scene.data.instances.transform(scene.slots[id].gpu) * transform
    }
}
