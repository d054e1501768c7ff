//! Upper bounds on the distance by which morphing moves the vertices of a mesh, in mesh space. A morph target whose
//! weight stays 0 does not affect the culling bounds.

use super::stored_rig::StoredRig;
use crate::assets::StoredMesh;

/// The smallest nonzero margin for an object's own weights, as a fraction of the mesh's radius.
const MIN_MARGIN_FRACTION: f32 = 0.25;
/// The ratio between consecutive margins for an object's own weights.
const MARGIN_STEP: f32 = 4.0;

/// Bounds the displacement of a vertex of `mesh` at `weights`. Missing weights are 0.
pub(crate) fn compute_morph_displacement(mesh: &StoredMesh, weights: &[f32]) -> f32 {
    let targets = weights.iter().zip(&mesh.deformation.target_displacements);
    targets.map(|(weight, displacement)| weight.abs() * displacement).sum()
}

/// Rounds the displacement at an object's own `weights` up to one of a few values, so that it seldom changes, and so
/// that objects with different weights share bins.
pub(super) fn compute_padded_displacement(mesh: &StoredMesh, weights: &[f32]) -> f32 {
    let displacement = compute_morph_displacement(mesh, weights);
    if displacement == 0.0 {
        return 0.0;
    }
    let mut margin = (MIN_MARGIN_FRACTION * mesh.bounding_sphere.w).max(f32::MIN_POSITIVE);
    while margin < displacement {
        margin *= MARGIN_STEP;
    }
    margin
}

/// Bounds the displacement of a vertex of `mesh` at any weights that the joint `joint_index` of `rig` can have.
pub(super) fn compute_animated_displacement(mesh: &StoredMesh, rig: &StoredRig, joint_index: usize) -> f32 {
    let mut displacement_sum = 0.0;
    let mut max_target_displacement = 0f32;
    for (range, &displacement) in rig.morph_weight_ranges(joint_index).zip(&mesh.deformation.target_displacements) {
        let max_weight = range.min.abs().max(range.max.abs());
        if max_weight > 0.0 {
            displacement_sum += max_weight * displacement;
            max_target_displacement = max_target_displacement.max(displacement);
        }
    }
    // The second bound is much tighter for a clip that has one target for each frame.
    f32::min(displacement_sum, rig.max_weight_sums[joint_index] * max_target_displacement)
}

/// Bounds the displacement of a vertex of `mesh` when each weight of the joint that a clip changes, changes by 1.
pub(super) fn compute_displacement_per_weight(mesh: &StoredMesh, rig: &StoredRig, joint_index: usize) -> f32 {
    let targets = rig.morph_weight_ranges(joint_index).zip(&mesh.deformation.target_displacements);
    let animated_targets = targets.filter(|(range, _)| range.min != range.max);
    let displacement_sum: f32 = animated_targets.map(|(_, displacement)| displacement).sum();
    // The second bound is much tighter for a face, whose targets move different vertices.
    displacement_sum.min(mesh.deformation.max_morph_displacement)
}
