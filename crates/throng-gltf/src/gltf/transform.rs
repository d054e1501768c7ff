//! Converts between the two forms of a glTF node transform: a matrix, and translation, rotation and scale.

use super::json;
use throng::Transform;
use throng::glam::{Affine3, Mat3, Mat4, Quat, Vec3, Vec4};

/// Converts a column-major 4x4 matrix, ignoring its last row.
pub(super) fn convert_matrix(columns: [f32; 16]) -> Affine3 {
    Affine3::from_mat4(Mat4::from_cols_array(&columns))
}

pub(super) fn compose_matrix(transform: Transform) -> Affine3 {
    Affine3::from_scale_rotation_translation(transform.scale, transform.rotation, transform.translation)
}

/// Returns the local transform of `node` as a matrix.
pub(super) fn compute_local_matrix(node: &json::Node) -> Affine3 {
    match &node.matrix {
        Some(columns) => convert_matrix(**columns),
        None => compose_matrix(compute_rest_transform(node)),
    }
}

/// Returns the local transform of `node` as translation, rotation and scale, which is the form that joints use.
pub(super) fn compute_rest_transform(node: &json::Node) -> Transform {
    match &node.matrix {
        Some(columns) => decompose_matrix(convert_matrix(**columns)),
        None => convert_trs(Some(node.translation), node.rotation, node.scale),
    }
}

/// Applies the defaults of absent properties. The rotation is normalized, because files round and quantize it, and a
/// rotation of all zeros becomes the identity.
pub(super) fn convert_trs(
    translation: Option<[f32; 3]>,
    rotation: Option<[f32; 4]>,
    scale: Option<[f32; 3]>,
) -> Transform {
    let rotation = rotation.map(Vec4::from).filter(|&rotation| rotation != Vec4::ZERO);
    Transform {
        scale: scale.map_or(Vec3::ONE, Vec3::from),
        rotation: rotation.map_or(Quat::IDENTITY, |rotation| Quat::from_vec4(rotation / rotation.length())),
        translation: translation.map_or(Vec3::ZERO, Vec3::from),
    }
}

/// Decomposes a matrix without shear, as glTF requires. A reflection becomes a negative X scale.
fn decompose_matrix(matrix: Affine3) -> Transform {
    let Affine3 { matrix3, translation } = matrix;
    let axes = [matrix3.x_axis, matrix3.y_axis, matrix3.z_axis];
    let mut scale = Vec3::from(axes.map(Vec3::length));
    if matrix3.determinant() < 0.0 {
        scale.x = -scale.x;
    }

    // An axis with zero scale is reconstructed as the cross product of the other two.
    let unit_axes = [0, 1, 2].map(|axis| (axes[axis] / scale[axis]).try_normalize());
    let reconstruct_axis = |axis: usize| unit_axes[(axis + 1) % 3]?.cross(unit_axes[(axis + 2) % 3]?).try_normalize();
    let rotation = match [0, 1, 2].map(|axis| unit_axes[axis].or_else(|| reconstruct_axis(axis))) {
        [Some(x_axis), Some(y_axis), Some(z_axis)] => {
            Quat::from_mat3(&Mat3::from_cols(x_axis, y_axis, z_axis)).normalize()
        }
        _ => Quat::IDENTITY,
    };
    Transform { translation, rotation, scale }
}
