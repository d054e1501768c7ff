//! Errors for rigs, clips, skins and poses.

use super::parameter::InvalidParameter;
use std::collections::BTreeSet;

/// The reason why a rig, clip, skin, pose or animation binding is invalid.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum AnimationError {
    /// A rig has no joints, or more than [`Rig::MAX_JOINTS`](crate::Rig::MAX_JOINTS). The field is the joint count.
    #[error("the rig has {0} joints; expected 1..=65536")]
    JointCount(usize),
    /// Two joints of a rig have the same name. The field is that name.
    #[error("the rig has two joints named {0:?}; joint names must be unique")]
    DuplicateJoint(String),
    /// A joint's parent does not precede it in [`Rig::joints`](crate::Rig::joints).
    #[error("joint {joint:?} has parent index {parent_index}; expected less than its own index, {joint_index}")]
    ParentOrder {
        /// The name of the joint.
        joint: String,
        /// The index of the joint.
        joint_index: usize,
        /// The value of [`Joint::parent`](crate::Joint::parent).
        parent_index: usize,
    },
    /// A joint's rest transform or rest morph weights are invalid.
    #[error("in the rest pose of joint {joint:?}, {cause}")]
    InvalidRestPose {
        /// The name of the joint.
        joint: String,
        /// The invalid field, with its value and the expected range.
        cause: Box<InvalidParameter>,
    },
    /// A joint's transform in a pose from the host is invalid.
    #[error("in the pose of joint {joint:?}, {cause}")]
    InvalidPose {
        /// The name of the joint.
        joint: String,
        /// The invalid field, with its value and the expected range.
        cause: Box<InvalidParameter>,
    },
    /// A matrix of a skin has a component that is NaN or infinite.
    #[error("in the skin's joint {joint:?}, {cause}")]
    InvalidInverseBindMatrix {
        /// The name of the joint.
        joint: String,
        /// The components of the matrix.
        cause: Box<InvalidParameter>,
    },
    /// A skin, clip or mask refers to joints that are not in the rig. The field lists their names.
    #[error("the rig has no joints named {0:?}")]
    MissingJoints(Vec<String>),
    /// A track of a clip is invalid.
    #[error("in clip {clip:?}, a track of joint {joint:?} {cause}")]
    InvalidTrack {
        /// The name of the clip.
        clip: String,
        /// The name of the joint that the track animates.
        joint: String,
        /// The condition that the track does not meet.
        cause: Box<TrackError>,
    },
    /// A clip was played on a skeleton of a rig that the clip was not added to.
    #[error("the clip was added to a different rig than the skeleton's")]
    RigMismatch,
    /// A call for skeletons received an object that is not one.
    #[error("the object is not a skeleton")]
    NotSkeleton,
    /// An object depends on its parent's pose, but has no parent or a parent that is not a skeleton.
    #[error(
        "an object that is skinned, is attached to a joint or uses a joint's morph weights needs a skeleton as its parent"
    )]
    ParentNotSkeleton,
    /// An object has both a skin and an attachment joint.
    #[error("an object cannot be both skinned and attached to a joint")]
    SkinnedAndAttached,
    /// A joint index is not less than the number of joints in the rig.
    #[error("joint index {joint_index} is out of range; the rig's joint count is {joint_count}")]
    JointOutOfRange {
        /// The index that the call received.
        joint_index: usize,
        /// The number of joints in the rig.
        joint_count: usize,
    },
    /// A vertex of a skinned mesh refers to a joint that is not in the object's skin.
    #[error("the mesh uses joint index {joint_index}; the skin's joint count is {joint_count}")]
    SkinJointOutOfRange {
        /// The largest joint index that the mesh uses.
        joint_index: usize,
        /// The number of joints in the skin.
        joint_count: usize,
    },
    /// A pose does not have exactly one transform for each joint of the rig.
    #[error("the pose has {transform_count} transforms; expected {joint_count}, one for each joint of the rig")]
    PoseLength {
        /// The number of transforms in the pose.
        transform_count: usize,
        /// The number of joints in the rig.
        joint_count: usize,
    },
    /// A mask does not have exactly one weight for each joint of the rig.
    #[error("`Play::mask` has {weight_count} weights; expected {joint_count}, one for each joint of the rig")]
    MaskLength {
        /// The number of weights in the mask.
        weight_count: usize,
        /// The number of joints in the rig.
        joint_count: usize,
    },
    /// An object has more morph weights than any of its meshes has morph targets.
    #[error("the object has {weight_count} morph weights; expected at most {target_count}, its morph target count")]
    MorphWeightCount {
        /// The number of weights that the call received.
        weight_count: usize,
        /// The largest number of morph targets in one of the object's meshes.
        target_count: usize,
    },
}

impl AnimationError {
    /// Returns [`MissingJoints`](Self::MissingJoints) with `names` sorted and without duplicates.
    pub(crate) fn missing_joints<'a>(names: impl IntoIterator<Item = &'a String>) -> Self {
        let unique_names: BTreeSet<&String> = names.into_iter().collect();
        Self::MissingJoints(unique_names.into_iter().cloned().collect())
    }
}

/// The reason why a [`Track`](crate::Track) is invalid.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum TrackError {
    /// [`Track::times`](crate::Track::times) is empty.
    #[error("has 0 keys; expected at least 1")]
    NoKeys,
    /// A key time is NaN or infinite, or is less than the previous key's.
    #[error("has time {time} at key {key_index}; expected a finite time that is not less than the previous key's")]
    InvalidTime {
        /// The index of the first invalid key.
        key_index: usize,
        /// The time of that key, in seconds.
        time: f32,
    },
    /// The length of [`Track::keys`](crate::Track::keys) does not match the number of key times.
    #[error("has {actual} values; expected {expected} (per key: 1, or 1 per morph weight, times 3 if cubic)")]
    ValueCount {
        /// The number of values in the track.
        actual: usize,
        /// The number of values that the key times, the interpolation and the joint require.
        expected: usize,
    },
    /// The track animates morph weights, but [`Joint::weights`](crate::Joint::weights) is empty.
    #[error("animates morph weights, but the joint has none")]
    NoMorphWeights,
    /// A value is NaN or infinite, or is a rotation of length zero.
    #[error("has {value:?} as value {value_index}; expected finite components, and a nonzero length for a rotation")]
    InvalidValue {
        /// The index of the value. All morph weights of one key count as one value.
        value_index: usize,
        /// The components of the value.
        value: Vec<f32>,
    },
}
