//! The parameters with which a clip is played.

use super::clip::ClipId;
use super::rig::Rig;
use crate::error::{AnimationError, Error, InvalidParameter, check_finite, check_range};
use std::sync::Arc;

/// A blend weight from 0 to 1 for each joint of a rig, which limits a clip to some joints. Clones share the weights.
#[derive(Clone, Debug, PartialEq)]
#[doc(alias = "JointMask", alias = "AvatarMask")]
pub struct Mask(Arc<[f32]>);

impl Mask {
    /// Creates a mask from one weight for each joint, in the order of [`Rig::joints`].
    pub fn new(joint_weights: impl IntoIterator<Item = f32>) -> Self {
        Self(joint_weights.into_iter().collect())
    }

    /// Creates a mask with weight 1 for the joint named `joint` and its descendants, and weight 0 for all others.
    ///
    /// # Errors
    ///
    /// Returns [`AnimationError::MissingJoints`] if `rig` has no joint with that name.
    pub fn subtree(rig: &Rig, joint: &str) -> Result<Self, Error> {
        let root_index = rig.find(joint).ok_or_else(|| AnimationError::MissingJoints(vec![joint.into()]))?;
        let mut weights: Vec<f32> = Vec::new();
        for (joint_index, joint) in rig.joints.iter().enumerate() {
            let parent_weight = joint.parent.and_then(|parent_index| weights.get(parent_index).copied());
            weights.push(if joint_index == root_index { 1.0 } else { parent_weight.unwrap_or(0.0) });
        }
        Ok(Self(weights.into()))
    }

    #[inline]
    pub(super) fn joint_weights(&self) -> &[f32] {
        &self.0
    }
}

/// The parameters with which [`Scene::play`](crate::Scene::play) plays a clip.
#[derive(Clone, Debug, PartialEq)]
#[doc(alias = "Playback")]
pub struct Play {
    /// The clip. It must have been added to the skeleton's rig.
    pub clip: ClipId,
    /// The time in the clip at which playback starts, in seconds. Default: 0.
    pub time: f32,
    /// The playback speed. A negative speed plays backward, and 0 holds a pose. Default: 1.
    pub speed: f32,
    /// Whether the clip repeats. If not, it holds its last pose. Default: true.
    pub looped: bool,
    /// The duration of the cross-fade from the layer's previous clip, in seconds. Default: 0.
    pub fade: f32,
    /// The layer. Higher layers override lower ones, in the channels that their clips have tracks for. Default: 0.
    pub layer: u8,
    /// The weight with which the clip is blended over the lower layers, from 0 to 1. Default: 1.
    pub weight: f32,
    /// A factor on `weight` for each joint. Default: none.
    pub mask: Option<Mask>,
}

impl Play {
    /// Creates the parameters that loop `clip` on layer 0, from its start.
    pub fn new(clip: ClipId) -> Self {
        Self { clip, time: 0.0, speed: 1.0, looped: true, fade: 0.0, layer: 0, weight: 1.0, mask: None }
    }

    /// Sets the time in the clip at which playback starts, in seconds.
    #[doc(alias = "with_start_time")]
    pub fn at(self, time: f32) -> Self {
        Self { time, ..self }
    }

    /// Sets the playback speed, where 1 is the clip's own.
    pub fn speed(self, speed: f32) -> Self {
        Self { speed, ..self }
    }

    /// Disables looping, so that the clip holds its last pose.
    pub fn once(self) -> Self {
        Self { looped: false, ..self }
    }

    /// Sets the duration of the cross-fade, in seconds.
    pub fn fade(self, fade: f32) -> Self {
        Self { fade, ..self }
    }

    /// Sets the layer on which the clip plays.
    pub fn layer(self, layer: u8) -> Self {
        Self { layer, ..self }
    }

    /// Limits the clip to the joints of `mask`.
    pub fn mask(self, mask: &Mask) -> Self {
        Self { mask: Some(mask.clone()), ..self }
    }

    /// Checks the parameters for a rig with `joint_count` joints.
    pub(super) fn validate(&self, joint_count: usize) -> Result<(), Error> {
        check_finite("Play::time", &[self.time])?;
        check_finite("Play::speed", &[self.speed])?;
        check_fade_duration("Play::fade", self.fade)?;
        check_blend_weight("Play::weight", self.weight)?;

        if let Some(mask) = &self.mask {
            let weight_count = mask.joint_weights().len();
            if weight_count != joint_count {
                return Err(AnimationError::MaskLength { weight_count, joint_count }.into());
            }
            for &weight in mask.joint_weights() {
                check_blend_weight("Play::mask", weight)?;
            }
        }
        Ok(())
    }
}

/// Checks that `seconds` is finite and not negative.
pub(crate) fn check_fade_duration(parameter: &'static str, seconds: f32) -> Result<(), InvalidParameter> {
    check_range(parameter, seconds, 0.0..f32::INFINITY)
}

/// Checks that `weight` is from 0 to 1.
pub(crate) fn check_blend_weight(parameter: &'static str, weight: f32) -> Result<(), InvalidParameter> {
    check_range(parameter, weight, 0.0..=1.0)
}
