//! Bounding spheres of deformed objects and of whole skeletons. Those that culling uses hold in every pose.
//!
//! The scene updates a skeleton's bounds in a fixed order. It calls `begin_bounds_update`; then, for each child that
//! depends on the pose, `compute_object_bounds`, `register_child` and, for an attachment, `sweep_attachment`; and
//! finally `finish_bounds_update`.

use super::binding::{BindingInputs, ResolvedBinding};
use super::morph_bounds::{
    compute_animated_displacement, compute_displacement_per_weight, compute_padded_displacement,
};
use super::skeleton::{JointInfluence, Skeleton, SkeletonId};
use super::stored_rig::StoredRig;
use super::system::AnimationSystem;
use crate::assets::{Skin, StoredMesh, enclose_spheres, max_scale_factor, transform_sphere};
use crate::batch::ObjectId;
use crate::bins::DeformedBounds;
use glam::{Affine3, Vec4};

/// Accumulates the objects that a skeleton's pose moves.
#[derive(Default)]
pub(crate) struct SkeletonContents {
    /// Bounding spheres in the skeleton's model space. Those of an attachment are in joint space until it is swept.
    pub spheres: Vec<Vec4>,
    /// The largest world-space margin of any object.
    pub world_margin: f32,
    /// The union of the objects' layer masks.
    pub layer_mask: u32,
    /// True if any object casts shadows.
    pub casts_shadows: bool,
}

impl SkeletonContents {
    /// Removes all objects, and keeps the allocation.
    pub fn clear(&mut self) {
        self.spheres.clear();
        self.world_margin = 0.0;
        self.layer_mask = 0;
        self.casts_shadows = false;
    }
}

/// The result of [`AnimationSystem::compute_object_bounds`].
pub(crate) struct ObjectBounds {
    /// The bounds in the object's own space, or `None` if the object is neither skinned nor morphed.
    pub deformed_bounds: Option<DeformedBounds>,
    /// The distance in mesh space by which morphing can move a vertex without leaving the bounds.
    pub morph_margin: f32,
}

/// The vertices of a mesh that one joint influences.
struct JointVertices<'a> {
    rig_joint_index: usize,
    inverse_bind_matrix: &'a Affine3,
    /// A sphere around the vertices in mesh space, which includes the morph margin.
    sphere: Vec4,
}

impl ResolvedBinding {
    /// Returns the vertices of `mesh` by joint, with their spheres expanded by `morph_margin`.
    fn iter_joint_vertices<'a>(
        &'a self,
        skin: &'a Skin,
        mesh: &'a StoredMesh,
        morph_margin: f32,
    ) -> impl Iterator<Item = JointVertices<'a>> {
        mesh.deformation.joints.iter().map(move |bounds| {
            let skin_joint_index = usize::from(bounds.joint);
            let (_, inverse_bind_matrix) = &skin.joints()[skin_joint_index];
            JointVertices {
                rig_joint_index: self.rig_joint_index(skin_joint_index),
                inverse_bind_matrix,
                sphere: bounds.sphere + Vec4::W * morph_margin,
            }
        })
    }

    /// Returns the matrix of each joint of `skin` in `model_pose`, up to the last one that the object's meshes use.
    /// The matrices transform from mesh space to world space.
    pub fn compute_skin_matrices(
        &self,
        skin: &Skin,
        model_pose: &[Affine3],
        world_transform: &Affine3,
    ) -> Vec<Affine3> {
        let mut matrices = Vec::with_capacity(self.skin_joint_count());
        for (skin_joint_index, (_, inverse_bind_matrix)) in skin.joints()[..self.skin_joint_count()].iter().enumerate()
        {
            matrices.push(*world_transform * model_pose[self.rig_joint_index(skin_joint_index)] * *inverse_bind_matrix);
        }
        matrices
    }
}

/// Collects spheres that contain the meshes of one object in every pose.
struct ObjectBoundsBuilder<'a> {
    inputs: &'a BindingInputs<'a>,
    binding: &'a ResolvedBinding,
    morph_margin: f32,
    spheres: &'a mut Vec<Vec4>,
}

impl ObjectBoundsBuilder<'_> {
    /// Adds a mesh that is not skinned.
    fn add_unskinned_mesh(&mut self, mesh: &StoredMesh) {
        self.spheres.push(mesh.bounding_sphere + Vec4::W * self.morph_margin);
    }

    /// Adds a mesh of a child of `skeleton`, and adds its geometry to the skeleton's joint influences.
    fn add_bound_mesh(&mut self, mesh: &StoredMesh, rig: &StoredRig, skeleton: &mut Skeleton) {
        // This bounds the scale that a morph displacement undergoes between mesh space and model space.
        let mut max_mesh_scale = match self.inputs.attachment_joint {
            Some(joint_index) => skeleton.joint_bounds(rig, joint_index).max_scale,
            None => 1.0,
        };

        if let Some(skin) = self.inputs.skin
            && !mesh.deformation.joints.is_empty()
        {
            // A skinned vertex is a weighted mean of its positions under each joint, so a sphere around the swept
            // spheres of all joints contains it.
            for vertices in self.binding.iter_joint_vertices(skin, mesh, self.morph_margin) {
                let joint_space_sphere = transform_sphere(vertices.inverse_bind_matrix, vertices.sphere);
                let joint_bounds = skeleton.joint_bounds(rig, vertices.rig_joint_index);
                self.spheres.push(joint_bounds.sweep_sphere(joint_space_sphere));
                skeleton.bounds.joint_influences[vertices.rig_joint_index].include_sphere(joint_space_sphere);

                let inverse_bind_basis = vertices.inverse_bind_matrix.matrix3;
                max_mesh_scale = max_mesh_scale.max(joint_bounds.max_scale * max_scale_factor(inverse_bind_basis));
                skeleton.can_mirror |= inverse_bind_basis.determinant() < 0.0;
            }
        } else {
            self.add_unskinned_mesh(mesh);
        }

        if let Some(joint_index) = self.inputs.morph_weights_joint {
            let displacement = compute_displacement_per_weight(mesh, rig, joint_index) * max_mesh_scale;
            skeleton.bounds.joint_influences[joint_index].include_morph_displacement(displacement);
        }
    }
}

impl AnimationSystem {
    /// The objects of the skeletons whose bounds are dirty.
    pub fn objects_with_dirty_bounds(&self) -> impl Iterator<Item = ObjectId> {
        self.skeletons.values().filter(|skeleton| skeleton.update.bounds_dirty).map(|skeleton| skeleton.object)
    }

    pub fn has_dirty_bounds(&self, id: SkeletonId) -> bool {
        self.skeletons[id].update.bounds_dirty
    }

    pub fn invalidate_bounds(&mut self, id: SkeletonId) {
        self.skeletons[id].update.bounds_dirty = true;
    }

    pub fn invalidate_all_bounds(&mut self) {
        for skeleton in self.skeletons.values_mut() {
            skeleton.update.bounds_dirty = true;
        }
    }

    /// Resets what a skeleton has recorded about its children, and frees the unused end of its palette.
    pub fn begin_bounds_update(&mut self, id: SkeletonId) {
        let skeleton = &mut self.skeletons[id];
        let rig = &self.rigs[skeleton.rig_id];
        skeleton.palette.trim_unused_entries(&mut self.palettes);
        skeleton.dependents.clear();
        skeleton.can_mirror |= rig.has_negative_scale();

        skeleton.bounds.joint_influences.clear();
        skeleton.bounds.joint_influences.resize(rig.joint_count(), JointInfluence::default());
        skeleton.bounds.max_part_scale = 1.0;
        skeleton.bounds.ranges_revision = rig.ranges_revision;
        skeleton.update.max_vertex_speed = None;
    }

    /// Computes the bounds of an object with `meshes`. If the object depends on a skeleton, this also adds the meshes
    /// to that skeleton's joint influences.
    pub fn compute_object_bounds<'a>(
        &mut self,
        inputs: &BindingInputs,
        binding: &ResolvedBinding,
        meshes: impl Iterator<Item = &'a StoredMesh> + Clone,
    ) -> ObjectBounds {
        let mirrored_parts = self.find_mirrored_parts(binding, meshes.clone());
        let morph_displacements =
            meshes.clone().map(|mesh| match (binding.skeleton_id(), inputs.morph_weights_joint) {
                (Some(id), Some(joint_index)) => {
                    compute_animated_displacement(mesh, &self.rigs[self.skeletons[id].rig_id], joint_index)
                }
                _ => compute_padded_displacement(mesh, inputs.morph_weights),
            });
        let morph_margin = morph_displacements.fold(0.0, f32::max);

        self.sphere_scratch.clear();
        let mut builder = ObjectBoundsBuilder { inputs, binding, morph_margin, spheres: &mut self.sphere_scratch };
        // A mesh without vertices has no bounding box.
        for mesh in meshes.filter(|mesh| mesh.aabb.is_some()) {
            match binding.skeleton_id() {
                Some(id) => {
                    let skeleton = &mut self.skeletons[id];
                    builder.add_bound_mesh(mesh, &self.rigs[skeleton.rig_id], skeleton);
                }
                None => builder.add_unskinned_mesh(mesh),
            }
        }

        let sphere = if binding.is_deformed() { enclose_spheres(self.sphere_scratch.iter().copied()) } else { None };
        let deformed_bounds = sphere.map(|sphere| DeformedBounds::new(sphere, mirrored_parts));
        ObjectBounds { deformed_bounds, morph_margin }
    }

    /// Records that `child`, whose transform relative to the skeleton is `local_transform`, depends on the pose.
    pub fn register_child(
        &mut self,
        id: SkeletonId,
        child: ObjectId,
        inputs: &BindingInputs,
        local_transform: &Affine3,
    ) {
        let skeleton = &mut self.skeletons[id];
        if inputs.attachment_joint.is_some() || inputs.morph_weights_joint.is_some() {
            skeleton.dependents.push(child);
        }
        if inputs.skin.is_some() || inputs.morph_weights_joint.is_some() {
            let part_scale = max_scale_factor(local_transform.matrix3);
            skeleton.bounds.max_part_scale = skeleton.bounds.max_part_scale.max(part_scale);
        }
    }

    /// Replaces the spheres of `contents` from `first_sphere_index` on, which are in the space of joint `joint_index`,
    /// with one model-space sphere that contains them in every pose.
    pub fn sweep_attachment(
        &mut self,
        id: SkeletonId,
        joint_index: usize,
        contents: &mut SkeletonContents,
        first_sphere_index: usize,
    ) {
        let Some(sphere) = enclose_spheres(contents.spheres[first_sphere_index..].iter().copied()) else { return };
        let skeleton = &mut self.skeletons[id];
        let joint_bounds = skeleton.joint_bounds(&self.rigs[skeleton.rig_id], joint_index);
        contents.spheres.truncate(first_sphere_index);
        contents.spheres.push(joint_bounds.sweep_sphere(sphere));
        skeleton.bounds.joint_influences[joint_index].include_sphere(sphere);
    }

    /// Adds the bounds of a skeleton that is part of an attachment to `contents`, transformed by `transform`.
    pub fn add_nested_skeleton(&self, id: SkeletonId, transform: &Affine3, contents: &mut SkeletonContents) {
        let bounds = &self.skeletons[id].bounds;
        if let Some(sphere) = bounds.sphere {
            contents.spheres.push(transform_sphere(transform, sphere));
        }
        contents.world_margin = contents.world_margin.max(bounds.world_margin);
    }

    /// Sets a skeleton's bounds to enclose `contents`.
    pub fn finish_bounds_update(&mut self, id: SkeletonId, contents: &SkeletonContents) {
        let skeleton = &mut self.skeletons[id];
        skeleton.bounds.sphere = enclose_spheres(contents.spheres.iter().copied());
        skeleton.bounds.world_margin = contents.world_margin;
        skeleton.culling.layer_mask = contents.layer_mask;
        skeleton.culling.casts_shadows = contents.casts_shadows;
        skeleton.update.bounds_dirty = false;
    }
}
