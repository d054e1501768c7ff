//! The modify step: overrides the pose that clips have produced with a pose from the host.
//!
//! A host pose is stored in model space, where its bounds are computed and where it may contain shear. It is therefore
//! applied to the result of the local-to-model step. Root motion needs no step, because compiling a clip removes it.

use super::lanes::{MatrixLanes, SkeletonBatch};
use crate::animate::palette::encode_matrix_rows;
use fearless_simd::prelude::*;

/// Overwrites the lane of `model_pose` of each skeleton in `batch` that has a host pose.
#[inline(always)]
pub(super) fn apply_host_poses<S: Simd>(batch: &SkeletonBatch, model_pose: &mut [MatrixLanes]) {
    for (lane, skeleton) in batch.skeletons().iter().enumerate().take(S::f32s::LEN) {
        for (joint_rows, host_matrix) in model_pose.iter_mut().zip(&skeleton.host_pose.model_pose) {
            for (row_lanes, row) in joint_rows.iter_mut().zip(encode_matrix_rows(host_matrix)) {
                row_lanes.set_lane_row::<S>(lane, row);
            }
        }
    }
}
