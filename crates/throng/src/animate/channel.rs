//! The layout of a local pose as a list of channels.
//!
//! A channel is four floats that are animated together. A pose starts with the translation, rotation and scale of
//! each joint. The morph weights of all joints follow, four to a channel, with each joint starting a new channel.

use super::rig::Transform;
use glam::{Quat, Vec4};

/// The offset of the translation among a joint's channels. Its `w` is 0.
pub(super) const TRANSLATION: usize = 0;
/// The offset of the rotation quaternion among a joint's channels.
pub(super) const ROTATION: usize = 1;
/// The offset of the scale among a joint's channels. Its `w` is 0.
pub(super) const SCALE: usize = 2;
/// The number of transform channels of each joint.
pub(super) const CHANNELS_PER_JOINT: usize = 3;
/// The number of morph weights in one channel.
pub(super) const WEIGHTS_PER_CHANNEL: usize = 4;

/// The component-wise bounds of the values of one channel.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct ChannelRange {
    pub min: Vec4,
    pub max: Vec4,
}

impl ChannelRange {
    /// Creates the range that contains only `value`.
    pub fn from_value(value: Vec4) -> Self {
        Self { min: value, max: value }
    }

    /// Expands the range to contain `value`.
    pub fn include_value(&mut self, value: Vec4) {
        self.min = self.min.min(value);
        self.max = self.max.max(value);
    }

    pub fn is_constant(&self) -> bool {
        self.min == self.max
    }

    /// The largest absolute value of each component.
    pub fn max_magnitude(&self) -> Vec4 {
        self.min.abs().max(self.max.abs())
    }
}

/// Returns the joint transforms at the start of `channels`. The caller must stop after the last joint, because the
/// morph weight channels follow.
pub(super) fn iter_joint_transforms(channels: &[Vec4]) -> impl Iterator<Item = Transform> {
    let (joints, _) = channels.as_chunks::<CHANNELS_PER_JOINT>();
    joints.iter().map(|joint| Transform {
        translation: joint[TRANSLATION].truncate(),
        rotation: Quat::from_vec4(joint[ROTATION]),
        scale: joint[SCALE].truncate(),
    })
}

/// Packs the first four of `weights` into a channel. Missing weights are 0.
pub(super) fn pack_morph_weights(weights: &[f32]) -> Vec4 {
    Vec4::from_array(std::array::from_fn(|index| weights.get(index).copied().unwrap_or(0.0)))
}

/// Returns the sum of the absolute values of `weights`.
pub(super) fn sum_magnitudes(weights: &[f32]) -> f32 {
    weights.iter().map(|weight| weight.abs()).sum()
}
