//! The description of an animation clip, as the application provides it.

use glam::{Quat, Vec3};

slotmap::new_key_type! {
    /// The handle of a clip that was added to one rig of a scene.
    pub struct ClipId;
}

/// How a track is interpolated between two keys. The modes are those of glTF.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Interpolation {
    /// The value of a key holds until the next key.
    Step,
    /// Values are interpolated linearly, and rotations along the shorter arc.
    #[default]
    Linear,
    /// Values follow a cubic Hermite spline. Each key has three values: the in-tangent, the value and the out-tangent.
    Cubic,
}

impl Interpolation {
    /// The number of values that a track stores for each key.
    pub(super) fn values_per_key(self) -> usize {
        match self {
            Self::Step | Self::Linear => 1,
            Self::Cubic => 3,
        }
    }
}

/// The joint property that a track animates, with the values of its keys.
#[derive(Clone, Debug, PartialEq)]
pub enum Keys {
    /// Translations relative to the parent joint.
    Translations(Vec<Vec3>),
    /// Rotations relative to the parent joint. They need not be normalized.
    Rotations(Vec<Quat>),
    /// Scale factors along the joint's axes.
    Scales(Vec<Vec3>),
    /// Morph weights. Each value consists of as many consecutive floats as the joint has morph weights.
    Weights(Vec<f32>),
}

/// The keyframes of one property of one joint.
#[derive(Clone, Debug, PartialEq)]
pub struct Track {
    /// The name of the animated joint.
    pub joint: String,
    /// The interpolation between consecutive keys.
    pub interpolation: Interpolation,
    /// The time of each key in seconds, in nondecreasing order. There must be at least one.
    pub times: Vec<f32>,
    /// The values of the keys: one for each time, or three with [`Interpolation::Cubic`].
    pub keys: Keys,
}

impl Track {
    /// Creates a track with [`Interpolation::Linear`].
    pub fn linear(joint: impl Into<String>, times: Vec<f32>, keys: Keys) -> Self {
        Self { joint: joint.into(), interpolation: Interpolation::Linear, times, keys }
    }
}

/// An animation that lasts from time 0 to its last key.
///
/// Tracks are matched to joints by name, so a clip can be added to any rig. Tracks of joints that are not in the rig
/// are ignored.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Clip {
    /// The name that error messages use.
    pub name: String,
    /// The tracks. If two animate the same property of the same joint, the later one is used.
    pub tracks: Vec<Track>,
    /// The name of the root motion joint. Its horizontal translation is removed from the pose and applied to the
    /// skeleton's object, so that it accumulates from loop to loop. The rig can have any up axis.
    pub root_motion: Option<String>,
}
