//! Measures how fast a clip moves each joint. The speeds bound the error of displaying an outdated pose.

use super::channel::{CHANNELS_PER_JOINT, ROTATION, SCALE, TRANSLATION, iter_joint_transforms};
use super::stored_rig::StoredRig;
use crate::assets::max_scale_factor;
use glam::{Affine3, Vec4};

const SAMPLES_PER_SECOND: f32 = 120.0;
/// The maximum of sample count times joint count. A larger clip is not measured, and is never throttled.
const MAX_JOINT_SAMPLES: f32 = 4e6;
/// Multiplies measured speeds, to allow for peaks between two samples.
const SPEED_MARGIN: f32 = 1.05;

/// Upper bounds on the rates of change of one joint, per second at a playback speed of 1.
#[derive(Clone, Copy, Default)]
pub(super) struct JointSpeed {
    /// The model-space speed of the joint's origin.
    pub linear: f32,
    /// The model-space speed, relative to the joint's origin, of a point at distance 1 in joint space. It includes
    /// the effect of changing scale.
    pub angular: f32,
    /// The rate of change of any of the joint's morph weights.
    pub morph: f32,
}

/// The playback conditions that joint speeds depend on.
#[derive(Clone, Copy)]
pub(super) struct PlaybackMode {
    /// True if the clip wraps from its end to its start.
    pub is_looped: bool,
    /// True if the clip is blended with other clips or with the rest pose.
    pub is_blended: bool,
}

/// One sampled pose of the clip.
struct PoseSample {
    channels: Vec<Vec4>,
    /// Each joint's model-space matrix. It is empty until the pose has been sampled.
    model_pose: Vec<Affine3>,
}

/// Returns the maximum speed of each joint, by finite differences over a clip of `duration` seconds. `sample_clip`
/// writes the clip's channels at a time. A discontinuity at a key or at the loop point gives a very high speed.
pub(super) fn measure_joint_speeds(
    rig: &StoredRig,
    duration: f32,
    mode: PlaybackMode,
    sample_clip: impl Fn(f32, &mut [Vec4]),
) -> Vec<JointSpeed> {
    let joint_count = rig.joint_count();
    let interval_count = (duration * SAMPLES_PER_SECOND).ceil().max(1.0);
    if interval_count * joint_count as f32 > MAX_JOINT_SAMPLES {
        return vec![JointSpeed { linear: f32::INFINITY, ..JointSpeed::default() }; joint_count];
    }
    let distance_to_speed = if duration > 0.0 { SPEED_MARGIN * interval_count / duration } else { 0.0 };

    let sample_times = (0..=interval_count as u32).map(|index| duration * index as f32 / interval_count);
    let loop_start_time = mode.is_looped.then_some(0.0);

    let mut speeds = vec![JointSpeed::default(); joint_count];
    let mut channel_speeds = vec![0f32; rig.rest_channels.len()];
    let mut previous = PoseSample { channels: rig.rest_channels.clone(), model_pose: Vec::new() };
    let mut current = PoseSample { channels: rig.rest_channels.clone(), model_pose: Vec::new() };
    for time in sample_times.chain(loop_start_time) {
        sample_clip(time, &mut current.channels);
        rig.definition.compute_model_pose(iter_joint_transforms(&current.channels), &mut current.model_pose);

        if !previous.model_pose.is_empty() {
            for ((speed, start), end) in speeds.iter_mut().zip(&previous.model_pose).zip(&current.model_pose) {
                speed.linear = speed.linear.max(start.translation.distance(end.translation) * distance_to_speed);
                speed.angular = speed.angular.max(max_scale_factor(end.matrix3 - start.matrix3) * distance_to_speed);
            }
            for (channel, speed) in channel_speeds.iter_mut().enumerate() {
                let distance =
                    compute_channel_distance(rig, channel, previous.channels[channel], current.channels[channel]);
                *speed = speed.max(distance * distance_to_speed);
            }
        }
        std::mem::swap(&mut previous, &mut current);
    }

    if mode.is_blended {
        bound_speeds_for_any_pose(rig, &channel_speeds, &mut speeds);
    }
    for (joint_index, speed) in speeds.iter_mut().enumerate() {
        speed.morph = channel_speeds[rig.morph_weight_channels(joint_index)].iter().copied().fold(0.0, f32::max);
    }
    speeds
}

/// Returns the distance between two values of `channel`: an angle in radians for a rotation, a length for a
/// translation, and otherwise the largest difference of one component.
pub(super) fn compute_channel_distance(rig: &StoredRig, channel: usize, start: Vec4, end: Vec4) -> f32 {
    if rig.is_rotation_channel(channel) {
        let start = start.normalize_or_zero();
        let end = end.normalize_or_zero();
        // A quaternion and its negation are the same rotation.
        2.0 * start.distance(end).min(start.distance(-end))
    } else if rig.is_translation_channel(channel) {
        start.distance(end)
    } else {
        (end - start).abs().max_element()
    }
}

/// Replaces the linear and angular `speeds` with bounds that hold whichever pose the clip is blended with.
///
/// Another clip can extend a limb that this clip rotates. The speeds of the local channels are therefore accumulated
/// down the hierarchy, with every bone at its maximum length and scale.
fn bound_speeds_for_any_pose(rig: &StoredRig, channel_speeds: &[f32], speeds: &mut [JointSpeed]) {
    for (joint_index, joint) in rig.definition.joints.iter().enumerate() {
        let parent_speed = joint.parent.map_or(JointSpeed::default(), |parent_index| speeds[parent_index]);
        let parent_scale = joint.parent.map_or(1.0, |parent_index| rig.joint_bounds[parent_index].max_scale);

        let first_channel = joint_index * CHANNELS_PER_JOINT;
        let local_speeds = &channel_speeds[first_channel..];
        let max_bone_length = rig.channel_ranges[first_channel + TRANSLATION].max_magnitude().length();
        let max_scale = rig.channel_ranges[first_channel + SCALE].max_magnitude().max_element();

        let speed = &mut speeds[joint_index];
        speed.linear =
            parent_speed.linear + parent_speed.angular * max_bone_length + parent_scale * local_speeds[TRANSLATION];
        speed.angular = (parent_speed.angular + parent_scale * local_speeds[ROTATION]) * max_scale
            + parent_scale * local_speeds[SCALE];
    }
}
