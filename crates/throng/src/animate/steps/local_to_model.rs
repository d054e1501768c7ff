//! The local-to-model step: converts each joint's translation, rotation and scale to a model-space matrix.

use super::lanes::{ChannelLanes, MatrixLanes, SimdMatrix, SimdVec4};
use crate::animate::channel::{CHANNELS_PER_JOINT, ROTATION, SCALE, TRANSLATION};
use crate::animate::palette::PaletteEntry;
use crate::animate::stored_rig::{NO_PARENT, StoredRig};
use crate::cpu::prefetch;
use fearless_simd::prelude::*;

/// The smallest squared quaternion length that is divided by. It keeps a zero quaternion from producing NaN.
const MIN_LENGTH_SQUARED: f32 = 1e-30;
const TEXELS_PER_CACHE_LINE: usize = 4;

/// Computes `model_pose` from `local_pose`, in one pass over the joints of `rig`.
///
/// `output_entries` is the memory that the skin step writes next. This step is limited by arithmetic, so it prefetches
/// that memory.
#[inline(always)]
pub(super) fn compute_model_poses<S: Simd>(
    simd: S,
    rig: &StoredRig,
    local_pose: &[ChannelLanes],
    model_pose: &mut [MatrixLanes],
    output_entries: &[PaletteEntry],
) {
    profiling::scope!("animation: local to model");
    // At the start of an iteration, this is the previous joint's matrix. Along a chain, the parent stays in registers.
    let mut model: SimdMatrix<S> = [[S::f32s::splat(simd, 0.0); 4]; 3];

    for (joint_index, node) in rig.joint_nodes.iter().enumerate() {
        prefetch_entries(output_entries, joint_index * S::f32s::LEN, S::f32s::LEN);

        let first_channel = joint_index * CHANNELS_PER_JOINT;
        let translation = load_channel(simd, rig, local_pose, first_channel + TRANSLATION);
        let rotation = load_channel(simd, rig, local_pose, first_channel + ROTATION);
        let mut local = compose_rigid_matrix(simd, translation, rotation);
        if !node.has_unit_scale {
            let [scale_x, scale_y, scale_z, _] = load_channel(simd, rig, local_pose, first_channel + SCALE);
            for row in &mut local {
                *row = [row[0] * scale_x, row[1] * scale_y, row[2] * scale_z, row[3]];
            }
        }

        if node.parent_index == NO_PARENT {
            model = local;
        } else {
            let parent_index = node.parent_index as usize;
            let is_parent_previous_joint = parent_index + 1 == joint_index;
            for (row_index, row) in model.iter_mut().enumerate() {
                let parent_row =
                    if is_parent_previous_joint { *row } else { model_pose[parent_index][row_index].load_row(simd) };
                *row = multiply_row_by_matrix::<S>(parent_row, local);
            }
        }

        for (row_lanes, row) in model_pose[joint_index].iter_mut().zip(model) {
            row_lanes.store_row::<S>(row);
        }
    }
}

/// Prefetches `count` of `entries` from `start`, unless that range is out of bounds.
#[inline(always)]
fn prefetch_entries(entries: &[PaletteEntry], start: usize, count: usize) {
    let texels = entries.get(start..start + count).unwrap_or_default().as_flattened();
    for texel in texels.iter().step_by(TEXELS_PER_CACHE_LINE) {
        prefetch(texel);
    }
}

/// Loads `channel` of every lane from its row of `local_pose`, or from the rest pose if it has no row.
#[inline(always)]
fn load_channel<S: Simd>(simd: S, rig: &StoredRig, local_pose: &[ChannelLanes], channel: usize) -> SimdVec4<S> {
    let [x, y, z, w] = rig.rest_channels[channel].to_array();
    // `NO_ROW` is out of bounds.
    match local_pose.get(rig.channel_rows[channel] as usize) {
        Some(row) => row.load_components(simd),
        None => [S::f32s::splat(simd, x), S::f32s::splat(simd, y), S::f32s::splat(simd, z), S::f32s::splat(simd, w)],
    }
}

/// Returns the matrix that applies `rotation`, a quaternion of any length, and then `translation`.
#[inline(always)]
fn compose_rigid_matrix<S: Simd>(simd: S, translation: SimdVec4<S>, rotation: SimdVec4<S>) -> SimdMatrix<S> {
    let one = S::f32s::splat(simd, 1.0);
    let [translation_x, translation_y, translation_z, _] = translation;
    let [x, y, z, w] = rotation;

    // Each term of the matrix is twice a product of two components. Dividing it by the squared length normalizes the
    // quaternion without a square root.
    let length_squared = x.mul_add(x, y.mul_add(y, z.mul_add(z, w * w)));
    let factor = (one + one) / length_squared.max(MIN_LENGTH_SQUARED);
    let [x2, y2, z2] = [x * factor, y * factor, z * factor];
    let [xx, yy, zz] = [x * x2, y * y2, z * z2];
    let [wx, wy, wz] = [w * x2, w * y2, w * z2];
    [
        [one - yy - zz, x.mul_sub(y2, wz), x.mul_add(z2, wy), translation_x],
        [x.mul_add(y2, wz), one - xx - zz, y.mul_sub(z2, wx), translation_y],
        [x.mul_sub(z2, wy), y.mul_add(z2, wx), one - xx - yy, translation_z],
    ]
}

/// Returns one row of the product of two affine matrices: `row` of the left one times all of `matrix`.
#[inline(always)]
fn multiply_row_by_matrix<S: Simd>(row: SimdVec4<S>, matrix: SimdMatrix<S>) -> SimdVec4<S> {
    let [x, y, z, w] = row;
    let [row0, row1, row2] = matrix;
    [
        x.mul_add(row0[0], y.mul_add(row1[0], z * row2[0])),
        x.mul_add(row0[1], y.mul_add(row1[1], z * row2[1])),
        x.mul_add(row0[2], y.mul_add(row1[2], z * row2[2])),
        x.mul_add(row0[3], y.mul_add(row1[3], z.mul_add(row2[3], w))),
    ]
}
