//! Estimates the center and size of a mesh in one pose, without visiting its vertices.
//!
//! The estimates select LOD levels and sort transparent parts. They are not conservative, so they must not be used for
//! frustum or occlusion culling. Without deformation, they equal the bounds of a rigid mesh.

use crate::assets::{Mesh, max_scale_factor};
use glam::{Affine3, Vec3, Vec4};

/// The minimum and maximum corners of a box that contains nothing.
const EMPTY_AABB: [Vec3; 2] = [Vec3::MAX, Vec3::MIN];

/// The movement of the corners of a region's box when one morph target has a weight of 1.
struct TargetOffsets {
    target_index: usize,
    min: Vec3,
    max: Vec3,
}

/// A subset of the vertices that the indices of a mesh refer to.
#[derive(Default)]
struct Region {
    /// The joint of the skin that has the greatest influence on the vertices, if the mesh is divided by joint.
    joint: u16,
    /// The minimum and maximum corners of the undeformed vertices, in mesh space.
    aabb: [Vec3; 2],
    /// The morph targets that change `aabb`.
    target_offsets: Vec<TargetOffsets>,
}

impl Region {
    /// Creates the region of the vertices at `vertex_indices`.
    fn new(mesh: &Mesh, joint: u16, vertex_indices: &[usize]) -> Self {
        let positions = &mesh.vertices.positions;
        let aabb = enclose_points(vertex_indices.iter().map(|&index| positions[index]));

        let mut target_offsets = Vec::new();
        for (target_index, target) in mesh.targets.iter().enumerate().filter(|(_, target)| !target.positions.is_empty())
        {
            let [min, max] =
                enclose_points(vertex_indices.iter().map(|&index| positions[index] + target.positions[index]));
            if [min, max] != aabb {
                target_offsets.push(TargetOffsets { target_index, min: min - aabb[0], max: max - aabb[1] });
            }
        }
        Self { joint, aabb, target_offsets }
    }

    /// Interpolates the box between those of the morph targets. It is exact if one target has a weight of 1.
    #[inline]
    fn morph_box(&self, read_weight: &impl Fn(usize) -> f32) -> CenteredBox {
        let [mut min, mut max] = self.aabb;
        for offsets in &self.target_offsets {
            let weight = read_weight(offsets.target_index);
            min += offsets.min * weight;
            max += offsets.max * weight;
        }
        CenteredBox { center: min.midpoint(max), half_extents: (max - min).abs() / 2.0 }
    }
}

struct CenteredBox {
    center: Vec3,
    half_extents: Vec3,
}

/// The regions of one skinned or morphed mesh.
///
/// In the methods, `read_weight` returns the weight of a morph target, and `read_matrix` the skin matrix of a joint.
#[derive(Default)]
pub(crate) struct MeshRegions {
    /// The region of all vertices, for an object without a skin.
    whole_mesh: Region,
    /// One region for each joint that has the greatest influence on some vertex.
    joint_regions: Vec<Region>,
    /// The radius of the undeformed vertices, divided by that of the box of `whole_mesh`.
    whole_mesh_radius_ratio: f32,
    /// The radius of the undeformed vertices, divided by that of the boxes of `joint_regions`.
    joint_radius_ratio: f32,
}

impl MeshRegions {
    pub(super) fn new(mesh: &Mesh) -> Self {
        let mut is_indexed = vec![false; mesh.vertices.positions.len()];
        for &index in &mesh.indices {
            is_indexed[index as usize] = true;
        }
        let mut vertex_indices: Vec<usize> = (0..is_indexed.len()).filter(|&index| is_indexed[index]).collect();
        if vertex_indices.is_empty() {
            return Self::default();
        }

        let mut joint_regions = Vec::new();
        if !mesh.vertices.influences.is_empty() {
            // The first influence has the largest weight.
            let joints: Vec<u16> = mesh.vertices.influences.iter().map(|influences| influences.joints[0]).collect();
            vertex_indices.sort_by_key(|&index| joints[index]);
            for joint_vertices in vertex_indices.chunk_by(|&left, &right| joints[left] == joints[right]) {
                joint_regions.push(Region::new(mesh, joints[joint_vertices[0]], joint_vertices));
            }
        }

        let whole_mesh = Region::new(mesh, 0, &vertex_indices);
        let mut regions = Self { whole_mesh, joint_regions, whole_mesh_radius_ratio: 1.0, joint_radius_ratio: 1.0 };

        let box_sphere = regions.estimate_morphed_sphere(|_| 0.0);
        let distances =
            vertex_indices.iter().map(|&index| mesh.vertices.positions[index].distance(box_sphere.truncate()));
        let radius = distances.fold(0.0, f32::max);
        if radius > 0.0 {
            regions.whole_mesh_radius_ratio = radius / box_sphere.w;
            if regions.has_joints() {
                regions.joint_radius_ratio = radius / regions.estimate_skinned_sphere(|_| 0.0, |_| Affine3::IDENTITY).w;
            }
        }
        regions
    }

    pub fn has_joints(&self) -> bool {
        !self.joint_regions.is_empty()
    }

    /// Estimates the bounding sphere of the mesh without skinning.
    #[inline]
    pub fn estimate_morphed_sphere(&self, read_weight: impl Fn(usize) -> f32) -> Vec4 {
        let morphed = self.whole_mesh.morph_box(&read_weight);
        morphed.center.extend(morphed.half_extents.length() * self.whole_mesh_radius_ratio)
    }

    /// Estimates the center of the bounding box of the skinned mesh, which must have joints.
    #[inline]
    pub fn estimate_skinned_center(
        &self,
        read_weight: impl Fn(usize) -> f32,
        read_matrix: impl Fn(u16) -> Affine3,
    ) -> Vec3 {
        let [mut min, mut max] = EMPTY_AABB;
        for region in &self.joint_regions {
            let morphed = region.morph_box(&read_weight);
            let skin_matrix = read_matrix(region.joint);
            let center = skin_matrix.transform_point3(morphed.center);
            let half_extents = skin_matrix.matrix3.abs() * morphed.half_extents;
            min = min.min(center - half_extents);
            max = max.max(center + half_extents);
        }
        min.midpoint(max)
    }

    /// Estimates the bounding sphere of the skinned mesh, which must have joints.
    #[inline]
    pub fn estimate_skinned_sphere(
        &self,
        read_weight: impl Fn(usize) -> f32,
        read_matrix: impl Fn(u16) -> Affine3,
    ) -> Vec4 {
        let center = self.estimate_skinned_center(&read_weight, &read_matrix);

        // Each region counts as a sphere, so that its size does not depend on its rotation.
        let mut radius = 0f32;
        for region in &self.joint_regions {
            let morphed = region.morph_box(&read_weight);
            let skin_matrix = read_matrix(region.joint);
            let region_radius = morphed.half_extents.length() * max_scale_factor(skin_matrix.matrix3);
            radius = radius.max(skin_matrix.transform_point3(morphed.center).distance(center) + region_radius);
        }
        center.extend(radius * self.joint_radius_ratio)
    }
}

/// Returns the minimum and maximum corners of `points`.
fn enclose_points(points: impl Iterator<Item = Vec3>) -> [Vec3; 2] {
    points.fold(EMPTY_AABB, |[min, max], point| [min.min(point), max.max(point)])
}
