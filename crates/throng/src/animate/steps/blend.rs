//! The blend step: combines the layers, cross-fades and masks of one skeleton's player into a local pose.

use super::lanes::ChannelLanes;
use crate::animate::player::{ActiveClip, Player};
use crate::animate::stored_clip::ClipMap;
use crate::animate::stored_rig::StoredRig;
use glam::Vec4;

/// Three local poses, each with a value for every channel of the rig.
#[derive(Default)]
pub(in crate::animate) struct BlendScratch {
    /// The result of the layers below the current one.
    base_pose: Vec<Vec4>,
    /// The result of the current layer's clips so far.
    layer_pose: Vec<Vec4>,
    /// The result of the current clip over `base_pose`.
    clip_pose: Vec<Vec4>,
}

/// Returns the value of every channel of `rig` at `clock`.
///
/// Layers are applied over the rest pose from the lowest to the highest. Each clip of a layer is blended over the lower
/// layers by its weight and mask, and that result is cross-faded with the result of the layer's older clips.
pub(in crate::animate) fn blend_layers<'a>(
    player: &Player,
    rig: &StoredRig,
    clips: &ClipMap,
    clock: f64,
    scratch: &'a mut BlendScratch,
) -> &'a [Vec4] {
    let BlendScratch { base_pose, layer_pose, clip_pose } = scratch;
    base_pose.clone_from(&rig.rest_channels);

    for layer_clips in player.layers() {
        layer_pose.clone_from(base_pose);
        for active in layer_clips {
            clip_pose.clone_from(base_pose);
            blend_clip_over_pose(active, rig, clips, clock, clip_pose);

            let fade_weight = active.fade_weight(clock);
            if fade_weight == 1.0 {
                std::mem::swap(layer_pose, clip_pose);
            } else {
                cross_fade_pose(rig, layer_pose, clip_pose, fade_weight);
            }
        }
        std::mem::swap(base_pose, layer_pose);
    }
    base_pose
}

/// Moves each channel of `pose` that the clip has a track for toward the clip's value, by its weight and mask.
#[inline]
fn blend_clip_over_pose(active: &ActiveClip, rig: &StoredRig, clips: &ClipMap, clock: f64, pose: &mut [Vec4]) {
    let clip_weight = active.play.weight;
    let mask = active.play.mask.as_ref();
    clips[active.sampled_clip].sample_channels(active.position(clock).time, |channel, value| {
        let channel = channel as usize;
        let mask_weight = mask.map_or(1.0, |mask| mask.joint_weights()[rig.channel_joint_index(channel)]);
        let weight = clip_weight * mask_weight;
        if weight > 0.0 {
            pose[channel] = interpolate_channel(rig, channel, pose[channel], value, weight);
        }
    });
}

/// Moves `pose` toward `target_pose` by `weight`.
#[inline]
fn cross_fade_pose(rig: &StoredRig, pose: &mut [Vec4], target_pose: &[Vec4], weight: f32) {
    for (channel, (value, &target)) in pose.iter_mut().zip(target_pose).enumerate() {
        if *value != target {
            *value = interpolate_channel(rig, channel, *value, target, weight);
        }
    }
}

/// Interpolates a rotation with nlerp along the shorter arc, and any other channel linearly.
#[inline]
fn interpolate_channel(rig: &StoredRig, channel: usize, start: Vec4, end: Vec4, weight: f32) -> Vec4 {
    if rig.is_rotation_channel(channel) {
        let aligned_end = end.normalize_or(start) * 1f32.copysign(start.dot(end));
        start.lerp(aligned_end, weight).normalize_or(start)
    } else {
        start.lerp(end, weight)
    }
}

/// Copies the animated ones of `channels` to their rows of `local_pose`, in `lane`.
#[inline(always)]
pub(super) fn copy_channels_to_lane(rig: &StoredRig, channels: &[Vec4], lane: usize, local_pose: &mut [ChannelLanes]) {
    for (row, &channel) in local_pose.iter_mut().zip(&rig.animated_channels) {
        row.set_lane_value(lane, channels[channel as usize]);
    }
}
