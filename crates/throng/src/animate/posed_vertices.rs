//! Morphs and skins a mesh on the CPU, for exact bounds.

use crate::assets::Mesh;
use glam::{Affine3, Vec3};

/// Returns the minimum and maximum corners of the vertices that the indices of `mesh` refer to, or `None` if there are
/// none. The vertices are morphed by `morph_weights`, and then skinned by `skin_matrices` unless that is empty.
/// `skin_matrices` is indexed by the joints of the mesh's influences.
pub(crate) fn compute_posed_aabb(mesh: &Mesh, morph_weights: &[f32], skin_matrices: &[Affine3]) -> Option<[Vec3; 2]> {
    let mut positions = mesh.vertices.positions.clone();
    for (target, &weight) in mesh.targets.iter().zip(morph_weights).filter(|(_, weight)| **weight != 0.0) {
        for (position, offset) in positions.iter_mut().zip(&target.positions) {
            *position += offset * weight;
        }
    }

    if !skin_matrices.is_empty() {
        for (position, influences) in positions.iter_mut().zip(&mesh.vertices.influences) {
            let mut skinned_position = Vec3::ZERO;
            for (joint, weight) in influences.iter() {
                skinned_position += skin_matrices[usize::from(joint)].transform_point3(*position) * weight;
            }
            *position = skinned_position;
        }
    }

    let point_boxes = mesh.indices.iter().map(|&index| [positions[index as usize]; 2]);
    point_boxes.reduce(|[min, max], [position, _]| [min.min(position), max.max(position)])
}
