//! Morphs and skins a mesh on the CPU, as a fallback for poses that its shader cannot apply.

use crate::diagnostics::CpuDeformReason;
use throng::backend::{MeshInfo, PoseReader};
use throng::glam::{Mat3, Mat4};
use throng::{MorphTarget, Vertices};

/// Returns the reason why a shader cannot draw `mesh_info` in `pose`, or `None` if it can. `max_joint_count` is the
/// capacity of the shader's `kzMatrixPalette`, and is 0 if it has none.
pub(super) fn find_fallback_reason(
    pose: &PoseReader,
    mesh_info: &MeshInfo,
    max_joint_count: usize,
) -> Option<CpuDeformReason> {
    let has_palette = max_joint_count > 0;
    let is_skinned = pose.is_skinned() && mesh_info.joint_count > 0;

    if active_morph_targets(pose, &mesh_info.mesh.targets).next().is_some() {
        Some(CpuDeformReason::Morphed)
    } else if is_skinned && !has_palette {
        Some(CpuDeformReason::NoPalette)
    } else if has_palette && mesh_info.joint_count > max_joint_count {
        Some(CpuDeformReason::PaletteTooShort)
    } else if has_palette && mesh_info.layout.joint_set_count > 1 {
        Some(CpuDeformReason::TooManyInfluences)
    } else {
        None
    }
}

/// Replaces `output` with the vertices of the mesh in `pose`. As in glTF, morphing is applied before skinning.
pub(super) fn deform_vertices(pose: &PoseReader, mesh_info: &MeshInfo, output: &mut Vertices) {
    output.clone_from(&mesh_info.mesh.vertices);
    for (target, weight) in active_morph_targets(pose, &mesh_info.mesh.targets) {
        apply_morph_target(target, weight, output);
    }
    apply_skinning(pose, mesh_info.joint_count, output);
}

/// The morph targets that have a nonzero weight in `pose`, each with its weight.
fn active_morph_targets<'a>(
    pose: &PoseReader,
    targets: &'a [MorphTarget],
) -> impl Iterator<Item = (&'a MorphTarget, f32)> {
    targets.iter().zip(pose.morph_weights()).filter(|&(_, weight)| weight != 0.0)
}

/// Adds the deltas of `target`, multiplied by `weight`, to `vertices`. The handedness of tangents is unchanged.
fn apply_morph_target(target: &MorphTarget, weight: f32, vertices: &mut Vertices) {
    for (position, delta) in vertices.positions.iter_mut().zip(&target.positions) {
        *position += *delta * weight;
    }
    for (normal, delta) in vertices.normals.iter_mut().zip(&target.normals) {
        *normal += *delta * weight;
    }
    for (tangent, delta) in vertices.tangents.iter_mut().zip(&target.tangents) {
        *tangent += delta.extend(0.0) * weight;
    }
}

/// Applies linear blend skinning to `vertices`, whose joint indices must be less than `joint_count`.
fn apply_skinning(pose: &PoseReader, joint_count: usize, vertices: &mut Vertices) {
    let palette: Vec<Mat4> = (0..joint_count).map(|joint_index| pose.skin_matrix(joint_index).into()).collect();

    for (vertex_index, influences) in vertices.influences.iter().enumerate() {
        let skin_matrix: Mat4 =
            influences.iter().map(|(joint_index, weight)| palette[usize::from(joint_index)] * weight).sum();
        let position = &mut vertices.positions[vertex_index];
        *position = (skin_matrix * position.extend(1.0)).truncate();

        let linear_part = Mat3::from_mat4(skin_matrix);
        if let Some(normal) = vertices.normals.get_mut(vertex_index) {
            *normal = (linear_part.inverse().transpose() * *normal).normalize_or(*normal);
        }
        if let Some(tangent) = vertices.tangents.get_mut(vertex_index) {
            // A mirroring matrix reverses the handedness of the tangent frame.
            let direction = (linear_part * tangent.truncate()).normalize_or_zero();
            *tangent = direction.extend(tangent.w * linear_part.determinant().signum());
        }
    }
}
