//! Reads the skin matrices and morph weights with which an object is drawn, from the tables that its shader reads.
//!
//! Everything that changes the image, such as the LOD level and the sort order, uses this pose and not the culling
//! bounds. It is read on demand, so opaque objects without LOD levels do not pay for it.

use super::system::AnimationSystem;
use crate::assets::{MeshId, MeshStore, Part, Shape, StoredMesh, enclose_spheres, transform_sphere};
use crate::batch::{GpuSlot, InstanceStorage};
use crate::bins::Bins;
use crate::spatial::InstanceRef;
use glam::{Affine3, Vec3, Vec4};

/// The deformation of one object in the latest plan.
#[derive(Clone, Copy)]
pub(crate) struct DrawnPose<'a> {
    animation: &'a AnimationSystem,
    /// The index of the first entry of the skeleton's palette, or 0 if the object is not skinned.
    palette_offset: u32,
    /// The index of the word in the deform data table that separates the morph weights from the palette indices.
    record_offset: usize,
}

/// Borrows the parts of a scene from which the bounds of drawn poses are estimated.
#[derive(Clone, Copy)]
pub(crate) struct DrawnBounds<'a> {
    pub animation: &'a AnimationSystem,
    pub meshes: &'a MeshStore,
    pub instances: &'a InstanceStorage,
    pub bins: &'a Bins,
}

impl DrawnBounds<'_> {
    #[inline]
    fn object_pose(&self, gpu_slot: GpuSlot) -> DrawnPose<'_> {
        self.animation.drawn_pose(self.instances.pages[gpu_slot.page()].deform_offsets(gpu_slot.row()))
    }

    /// Estimates the object-space center of `mesh`, which is a part of the deformed object in `gpu_slot`.
    pub fn estimate_mesh_center(&self, gpu_slot: GpuSlot, mesh: MeshId) -> Vec3 {
        self.object_pose(gpu_slot).estimate_mesh_center(&self.meshes.stored[mesh])
    }

    /// Estimates the world-space bounding sphere of a deformed object.
    pub fn estimate_world_sphere(&self, instance: InstanceRef) -> [f32; 4] {
        let bin_index = instance.bin().index();
        let pose = self.object_pose(instance.gpu_slot);
        let local_sphere = pose.estimate_shape_sphere(&self.bins.keys[bin_index].shape, self.meshes);
        let world_sphere = transform_sphere(self.instances.transform(instance.gpu_slot), local_sphere);
        (world_sphere + Vec4::W * self.bins.bounds[bin_index].margin).to_array()
    }
}

impl AnimationSystem {
    /// The pose of the deformed object whose row of the deform offsets table is `deform_offsets`.
    #[inline]
    pub fn drawn_pose(&self, deform_offsets: [u32; 2]) -> DrawnPose<'_> {
        let [palette_offset, record_offset] = deform_offsets;
        DrawnPose { animation: self, palette_offset, record_offset: record_offset as usize }
    }
}

impl DrawnPose<'_> {
    #[inline]
    fn read_record_word(&self, word_index: usize) -> u32 {
        self.animation.deform_data.table.texels().as_flattened()[word_index]
    }

    /// The matrix of a joint of the object's skin that one of its meshes uses.
    #[inline]
    fn skin_matrix(&self, joint: u16) -> Affine3 {
        let entry_index = self.read_record_word(self.record_offset + usize::from(joint));
        self.animation.palette_matrix(self.palette_offset + entry_index)
    }

    /// The weight of a morph target that one of the object's meshes has.
    #[inline]
    fn morph_weight(&self, target_index: usize) -> f32 {
        f32::from_bits(self.read_record_word(self.record_offset - 1 - target_index))
    }

    fn is_mesh_skinned(&self, mesh: &StoredMesh) -> bool {
        self.palette_offset != 0 && mesh.deformation.regions.has_joints()
    }

    fn estimate_mesh_center(&self, mesh: &StoredMesh) -> Vec3 {
        if self.is_mesh_skinned(mesh) {
            let regions = &mesh.deformation.regions;
            regions.estimate_skinned_center(|target| self.morph_weight(target), |joint| self.skin_matrix(joint))
        } else if mesh.mesh.targets.is_empty() {
            mesh.center()
        } else {
            self.estimate_mesh_sphere(mesh).truncate()
        }
    }

    fn estimate_mesh_sphere(&self, mesh: &StoredMesh) -> Vec4 {
        let regions = &mesh.deformation.regions;
        if self.is_mesh_skinned(mesh) {
            regions.estimate_skinned_sphere(|target| self.morph_weight(target), |joint| self.skin_matrix(joint))
        } else if mesh.mesh.targets.is_empty() {
            mesh.bounding_sphere
        } else {
            regions.estimate_morphed_sphere(|target| self.morph_weight(target))
        }
    }

    /// Estimates the object-space bounding sphere of all parts of `shape`, at all LOD levels.
    fn estimate_shape_sphere(&self, shape: &Shape, meshes: &MeshStore) -> Vec4 {
        let estimate_sphere = |mesh: &StoredMesh| self.estimate_mesh_sphere(mesh);
        let read_rest_sphere = |mesh: &StoredMesh| mesh.bounding_sphere;

        // The levels of a LOD group deform alike, so only the first one with geometry is evaluated.
        for (level, _) in shape.lod_levels() {
            if let Some(rest_level) = enclose_parts(level.parts(), meshes, read_rest_sphere)
                && rest_level.w > 0.0
                && let Some(rest_group) = enclose_parts(shape.parts(), meshes, read_rest_sphere)
                && let Some(posed_level) = enclose_parts(level.parts(), meshes, estimate_sphere)
            {
                let center = (posed_level + rest_group - rest_level).truncate();
                return center.extend(posed_level.w * rest_group.w / rest_level.w);
            }
        }
        enclose_parts(shape.parts(), meshes, estimate_sphere).unwrap_or_default()
    }

    /// Returns whether the pose of a skinned object reverses the triangle winding of `mesh`. A draw has one winding, so
    /// all of the mesh's matrices must have a negative determinant. Singular matrices are ignored.
    pub(super) fn is_mesh_mirrored(&self, mesh: &StoredMesh) -> bool {
        let mut has_mirrored_matrix = false;
        for bounds in &mesh.deformation.joints {
            let determinant = self.skin_matrix(bounds.joint).matrix3.determinant();
            if determinant < 0.0 {
                has_mirrored_matrix = true;
            } else if determinant != 0.0 {
                return false;
            }
        }
        has_mirrored_matrix
    }
}

/// Encloses the results of `compute_sphere` for the meshes of `parts`. Returns `None` if all of the meshes are empty.
fn enclose_parts(
    parts: impl Iterator<Item = Part> + Clone,
    meshes: &MeshStore,
    compute_sphere: impl Fn(&StoredMesh) -> Vec4,
) -> Option<Vec4> {
    let part_meshes = parts.map(|part| &meshes.stored[part.mesh]).filter(|mesh| mesh.aabb.is_some());
    let has_several_meshes = part_meshes.clone().nth(1).is_some();
    let mut spheres = part_meshes.map(&compute_sphere);
    // Enclosing computes each sphere twice.
    if has_several_meshes { enclose_spheres(spheres) } else { spheres.next() }
}
