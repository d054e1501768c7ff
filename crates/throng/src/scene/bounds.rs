//! Exact queries for world transforms and scene bounds. They evaluate poses themselves, so they need no plan, and they
//! are too slow to call for every object in every frame.

use super::Scene;
use super::animation_binding::AnimationState;
use super::hierarchy::NodeId;
use crate::animate::{AnimationSystem, SkeletonId, compute_morph_displacement, compute_posed_aabb};
use crate::assets::{StoredMesh, transform_sphere};
use crate::batch::ObjectId;
use crate::error::Error;
use glam::{Affine3, Vec3, Vec4};
use rustc_hash::FxHashMap;

/// The model-space poses that one query has evaluated.
#[derive(Default)]
struct PoseCache(FxHashMap<SkeletonId, Vec<Affine3>>);

impl PoseCache {
    fn get_or_evaluate(&mut self, animation: &AnimationSystem, skeleton_id: SkeletonId) -> &[Affine3] {
        self.0.entry(skeleton_id).or_insert_with(|| animation.evaluate_model_pose(skeleton_id))
    }
}

/// The minimum and maximum corners of a growing world-space box, or `None` while it is empty.
#[derive(Default)]
struct AabbAccumulator(Option<[Vec3; 2]>);

impl AabbAccumulator {
    /// Expands the box to contain a local box that `transform` maps to world space.
    fn include_box(&mut self, transform: &Affine3, [local_min, local_max]: [Vec3; 2]) {
        let center = transform.transform_point3(local_min.midpoint(local_max));
        let half_extents = transform.matrix3.abs() * ((local_max - local_min) / 2.0);
        let [min, max] = self.0.unwrap_or([center; 2]);
        self.0 = Some([min.min(center - half_extents), max.max(center + half_extents)]);
    }

    fn contains_sphere(&self, sphere: Vec4) -> bool {
        let center = sphere.truncate();
        self.0.is_some_and(|[min, max]| min.cmple(center - sphere.w).all() && max.cmpge(center + sphere.w).all())
    }

    /// Expands the box to contain `mesh` in `pose`. The vertices of a deformed mesh are visited only if it can extend
    /// past the box, which most members of a crowd cannot.
    fn include_mesh(&mut self, mesh: &StoredMesh, world_transform: &Affine3, pose: &ObjectPose) {
        let Some(rest_aabb) = mesh.aabb else { return };
        let morph_margin = Vec4::W * compute_morph_displacement(mesh, &pose.morph_weights);

        if !pose.skin_matrices.is_empty() && !mesh.deformation.joints.is_empty() {
            let is_contained = mesh.deformation.joints.iter().all(|bounds| {
                let skin_matrix = &pose.skin_matrices[usize::from(bounds.joint)];
                self.contains_sphere(transform_sphere(skin_matrix, bounds.sphere + morph_margin))
            });
            if !is_contained
                && let Some(aabb) = compute_posed_aabb(&mesh.mesh, &pose.morph_weights, &pose.skin_matrices)
            {
                self.include_box(&Affine3::IDENTITY, aabb);
            }
        } else if morph_margin == Vec4::ZERO {
            self.include_box(world_transform, rest_aabb);
        } else if !self.contains_sphere(transform_sphere(world_transform, mesh.bounding_sphere + morph_margin))
            && let Some(aabb) = compute_posed_aabb(&mesh.mesh, &pose.morph_weights, &[])
        {
            self.include_box(world_transform, aabb);
        }
    }
}

/// The deformation of one object at the current animation clock. The default is that of a rigid object.
#[derive(Default)]
struct ObjectPose {
    morph_weights: Vec<f32>,
    /// The transform from mesh space to world space for each joint of the skin. It is empty without a skin.
    skin_matrices: Vec<Affine3>,
}

impl Scene {
    /// Computes an object's transform to world space, through its ancestors and any joints that they are attached to.
    /// Joints are evaluated at the current animation clock.
    ///
    /// # Errors
    ///
    /// Returns [`Error::InvalidHandle`] if the object is not in the scene.
    pub fn world_transform(&self, id: ObjectId) -> Result<Affine3, Error> {
        let Some(node_id) = self.object_slots(id)?.node else { return self.transform(id) };
        let mut poses = PoseCache::default();
        let mut transform = Affine3::IDENTITY;
        for node_id in self.hierarchy.path_to_root(node_id) {
            transform = self.compute_transform_to_parent(node_id, &mut poses) * transform;
        }
        Ok(transform)
    }

    /// Computes the minimum and maximum corners of a world-space box around all geometry in its current pose. Hidden
    /// objects count, and blob shadows do not. Returns `None` if there is no geometry. It visits every object.
    #[doc(alias = "aabb")]
    pub fn bounds(&self) -> Option<[Vec3; 2]> {
        let mut poses = PoseCache::default();
        let mut transform_cache = Vec::new();
        let mut aabb = AabbAccumulator::default();

        for (id, slots) in self.slots.iter() {
            let node = slots.node.map(|node_id| &self.hierarchy[node_id]);
            if node.is_some_and(|node| node.blob().is_some()) {
                continue;
            }
            let world_transform = match slots.node {
                Some(node_id) => self.hierarchy.compute_world_transform(node_id, &mut transform_cache, |node_id| {
                    self.compute_transform_to_parent(node_id, &mut poses)
                }),
                None => *self.data.instances.transform(slots.gpu),
            };

            let state = node.and_then(|node| node.animation.as_deref());
            let pose =
                state.map(|state| self.evaluate_object_pose(state, &world_transform, &mut poses)).unwrap_or_default();
            for part in self.bin_key(id).ok()?.shape.parts() {
                aabb.include_mesh(&self.data.assets.meshes.stored[part.mesh], &world_transform, &pose);
            }
        }
        aabb.0
    }

    /// Evaluates the morph weights and skin matrices of an object whose animation state is `state`.
    fn evaluate_object_pose(
        &self,
        state: &AnimationState,
        world_transform: &Affine3,
        poses: &mut PoseCache,
    ) -> ObjectPose {
        let mut pose = ObjectPose { morph_weights: state.binding.morph_weights.clone(), skin_matrices: Vec::new() };
        let Some(skeleton_id) = state.resolved.skeleton_id() else { return pose };

        if let Some(joint_index) = state.binding.morph_weights_joint {
            pose.morph_weights = self.data.animation.evaluate_morph_weights(skeleton_id, joint_index);
        }
        if let Some(skin) = &state.binding.skin {
            let model_pose = poses.get_or_evaluate(&self.data.animation, skeleton_id);
            pose.skin_matrices = state.resolved.compute_skin_matrices(skin, model_pose, world_transform);
        }
        pose
    }

    /// Returns a node's transform relative to its parent object, including the joint that it is attached to.
    fn compute_transform_to_parent(&self, node_id: NodeId, poses: &mut PoseCache) -> Affine3 {
        let node = &self.hierarchy[node_id];
        if let Some(state) = &node.animation
            && let Some(skeleton_id) = state.resolved.skeleton_id()
            && let Some(joint_index) = state.binding.attachment_joint
        {
            return poses.get_or_evaluate(&self.data.animation, skeleton_id)[joint_index] * node.local_transform;
        }
        node.local_transform
    }
}
