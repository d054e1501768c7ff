//! The data that is precomputed for a skinned or morphed mesh: its encoded morph deltas, and the inputs of its
//! bounds.

mod regions;

use super::mesh::Mesh;
use super::morph::MorphDelta;
use crate::error::{CapacityKind, Error};
use crate::table::TableHeap;
use glam::{Vec3, Vec4};
use regions::MeshRegions;
use std::ops::Range;

/// The delta address of a vertex that no morph target affects. A heap never allocates this address.
const NO_DELTAS: u32 = 0;

/// The bounds of the vertices that one joint of a skin influences.
#[derive(Clone, Copy)]
pub(crate) struct JointVertexBounds {
    /// The index of the joint in the skin.
    pub joint: u16,
    /// The center (`xyz`) and radius (`w`) of a sphere around the undeformed vertices, in mesh space.
    pub sphere: Vec4,
}

/// The skinning and morphing data of one mesh. The default value describes a rigid mesh.
#[derive(Default)]
pub(crate) struct Deformation {
    /// The bounds of each joint that influences at least one vertex, in ascending order of joint index.
    pub joints: Vec<JointVertexBounds>,
    /// For each morph target, the greatest distance by which it moves a vertex at a weight of 1.
    pub target_displacements: Vec<f32>,
    /// An upper bound on the distance by which all targets together move any vertex, for weights in `-1..=1`.
    pub max_morph_displacement: f32,
    /// The inputs of the bounds of one pose.
    pub regions: MeshRegions,
    /// For each vertex, the texel address of its first delta in the morph deltas table, or [`NO_DELTAS`]. The list is
    /// empty if the mesh has no morph targets.
    pub delta_addresses: Vec<u32>,
    /// The mesh's allocation in the morph deltas table. The owner of this value must free it.
    pub delta_texels: Range<u32>,
}

impl Deformation {
    /// Encodes the morph deltas of `mesh` into `morph_deltas`, and computes the bounds.
    ///
    /// # Errors
    ///
    /// [`Error::CapacityExceeded`] if the deltas do not fit in `morph_deltas`.
    pub fn new(mesh: &Mesh, morph_deltas: &mut TableHeap) -> Result<Self, Error> {
        let mut deformation = Self::default();
        if !mesh.targets.is_empty() {
            deformation.store_morph_deltas(mesh, morph_deltas)?;
        }
        deformation.update_bounds(mesh);
        Ok(deformation)
    }

    /// Returns the indices of the skin joints that influence at least one vertex, in ascending order.
    pub fn joint_indices(&self) -> Vec<u16> {
        self.joints.iter().map(|bounds| bounds.joint).collect()
    }

    /// Recomputes the bounds from the current vertices of `mesh`.
    pub fn update_bounds(&mut self, mesh: &Mesh) {
        // By the triangle inequality, a vertex moves at most the sum of the lengths of its position deltas.
        let mut vertex_displacements = vec![0.0; self.delta_addresses.len()];
        self.target_displacements.clear();
        for target in &mesh.targets {
            let mut target_displacement = 0f32;
            for (vertex_displacement, offset) in vertex_displacements.iter_mut().zip(&target.positions) {
                *vertex_displacement += offset.length();
                target_displacement = target_displacement.max(offset.length());
            }
            self.target_displacements.push(target_displacement);
        }
        self.max_morph_displacement = vertex_displacements.into_iter().fold(0.0, f32::max);

        self.joints = compute_joint_bounds(mesh);
        if !self.joints.is_empty() || !mesh.targets.is_empty() {
            self.regions = MeshRegions::new(mesh);
        }
    }

    /// Allocates `delta_texels`, writes the deltas to them in vertex order, and fills `delta_addresses`.
    ///
    /// Only nonzero deltas are stored, because each target of a typical face mesh moves few of its vertices.
    fn store_morph_deltas(&mut self, mesh: &Mesh, heap: &mut TableHeap) -> Result<(), Error> {
        let delta_counts: Vec<usize> = (0..mesh.vertices.positions.len())
            .map(|vertex_index| MorphDelta::iter_nonzero(&mesh.targets, vertex_index).count())
            .collect();
        let texel_count = MorphDelta::TEXEL_COUNT * delta_counts.iter().sum::<usize>();
        self.delta_texels = heap.allocate(texel_count, CapacityKind::MorphTexels)?;

        let texels = heap.table.units_mut(self.delta_texels.start as usize..self.delta_texels.end as usize);
        let mut texel_offset = 0;
        for (vertex_index, delta_count) in delta_counts.into_iter().enumerate() {
            if delta_count == 0 {
                self.delta_addresses.push(NO_DELTAS);
                continue;
            }
            self.delta_addresses.push(self.delta_texels.start + texel_offset as u32);
            for delta in MorphDelta::iter_nonzero(&mesh.targets, vertex_index) {
                texels[texel_offset..][..MorphDelta::TEXEL_COUNT].copy_from_slice(&delta.encode(delta_count));
                texel_offset += MorphDelta::TEXEL_COUNT;
            }
        }
        Ok(())
    }
}

/// Computes the bounds of each joint that influences a vertex of `mesh`, in ascending order of joint index.
fn compute_joint_bounds(mesh: &Mesh) -> Vec<JointVertexBounds> {
    let skinned_vertices = || mesh.vertices.positions.iter().zip(&mesh.vertices.influences);

    // The first pass computes a bounding box for each joint index. The box of an unused joint stays `None`.
    let mut aabbs: Vec<Option<[Vec3; 2]>> = Vec::new();
    for (&position, influences) in skinned_vertices() {
        for (joint, _weight) in influences.iter() {
            let joint_index = usize::from(joint);
            if joint_index >= aabbs.len() {
                aabbs.resize(joint_index + 1, None);
            }
            let [min, max] = aabbs[joint_index].unwrap_or([Vec3::MAX, Vec3::MIN]);
            aabbs[joint_index] = Some([min.min(position), max.max(position)]);
        }
    }

    // Each sphere starts at the center of its box, with radius 0.
    let mut bounds_by_joint = Vec::with_capacity(aabbs.len());
    for (joint, aabb) in (0..=u16::MAX).zip(aabbs) {
        bounds_by_joint.push(aabb.map(|[min, max]| {
            let center = (min + max) / 2.0;
            JointVertexBounds { joint, sphere: center.extend(0.0) }
        }));
    }

    // The second pass grows each sphere to contain its vertices.
    for (&position, influences) in skinned_vertices() {
        for (joint, _weight) in influences.iter() {
            if let Some(bounds) = &mut bounds_by_joint[usize::from(joint)] {
                bounds.sphere.w = bounds.sphere.w.max(position.distance(bounds.sphere.truncate()));
            }
        }
    }
    bounds_by_joint.into_iter().flatten().collect()
}
