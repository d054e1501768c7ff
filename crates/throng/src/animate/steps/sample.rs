//! The sample step: evaluates one clip directly into a lane of the local pose.

use super::lanes::ChannelLanes;
use crate::animate::stored_clip::StoredClip;
use glam::Vec4;

/// Writes every row of `local_pose` in `lane` with the value that `clip` has at `time`. Rows that the clip has no track
/// for get their rest value. Rotations are not normalized.
#[inline(always)]
pub(super) fn sample_clip_to_lane(clip: &StoredClip, time: f32, lane: usize, local_pose: &mut [ChannelLanes]) {
    let mut write_row = |row: u32, value: Vec4| local_pose[row as usize].set_lane_value(lane, value);
    for group in &clip.groups {
        group.sample_curves(time, &group.rows, &mut write_row);
    }
    for constant in &clip.constant_rows {
        write_row(constant.row, constant.value);
    }
}
