//! The rig and clips of a glTF file, and the binding of each node to that rig.

use crate::error::ErrorKind;
use crate::shared::{Shared, compute_digest};
use crate::text::normalize_name;
use bytemuck::cast_slice;
use indexmap::IndexSet;
use std::{fmt, hash::Hash, sync::Arc};
use throng::glam::{Affine3, Vec4};
use throng::{Clip, ClipId, Joint, Keys, Play, Rig, Skin, Track};

/// The single rig of a glTF file, with its clips in file order.
#[derive(Debug)]
pub(crate) struct AnimationSet {
    pub rig: Rig,
    pub clips: Vec<Clip>,
}

impl From<AnimationSet> for Shared<AnimationSet> {
    fn from(animations: AnimationSet) -> Self {
        let joint_keys = Vec::from_iter(animations.rig.joints.iter().map(to_joint_key));
        let clip_keys = Vec::from_iter(animations.clips.iter().map(to_clip_key));
        let digest = compute_digest((joint_keys, clip_keys));
        Self::new(digest, animations)
    }
}

/// Returns a hashable view of `joint`, with floats as bits.
fn to_joint_key(joint: &Joint) -> impl Hash {
    let Joint { name, parent, rest, weights } = joint;
    let rest_channels = [rest.translation.extend(0.0), rest.rotation.into(), rest.scale.extend(0.0)];
    let rest_bits = rest_channels.map(|channel| channel.to_array().map(f32::to_bits));
    (name, parent, rest_bits, cast_slice::<_, u8>(weights))
}

/// Returns a hashable view of `clip`.
fn to_clip_key(clip: &Clip) -> impl Hash {
    (&clip.name, Vec::from_iter(clip.tracks.iter().map(to_track_key)))
}

/// Returns a hashable view of `track`, with floats as bytes.
fn to_track_key(track: &Track) -> impl Hash {
    let Track { joint, interpolation, times, keys } = track;
    let value_bytes: &[u8] = match keys {
        Keys::Translations(values) | Keys::Scales(values) => cast_slice(values),
        Keys::Rotations(values) => cast_slice(values),
        Keys::Weights(values) => cast_slice(values),
    };
    (joint, interpolation, cast_slice::<_, u8>(times), std::mem::discriminant(keys), value_bytes)
}

/// Identifies a clip of a file. Functions that take one also accept a `usize` or a `&str`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClipKey<'a> {
    /// The index in the file's `animations`, starting at 0.
    Index(usize),
    /// The first clip with this name, compared after Unicode normalization.
    Name(&'a str),
}

impl From<usize> for ClipKey<'_> {
    fn from(index: usize) -> Self {
        Self::Index(index)
    }
}

impl<'a> From<&'a str> for ClipKey<'a> {
    fn from(name: &'a str) -> Self {
        Self::Name(name)
    }
}

impl fmt::Display for ClipKey<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Index(index) => write!(formatter, "{index}"),
            Self::Name(name) => write!(formatter, "{name:?}"),
        }
    }
}

impl ClipKey<'_> {
    /// Returns the index of the matching clip in `animations`.
    pub(crate) fn find_index(self, animations: &AnimationSet) -> Option<usize> {
        match self {
            Self::Index(index) => (index < animations.clips.len()).then_some(index),
            Self::Name(name) => {
                animations.clips.iter().position(|clip| normalize_name(&clip.name) == normalize_name(name))
            }
        }
    }

    /// Builds the error for a key that matches no clip of `searched_sets`. It lists each distinct set's clips once.
    pub(crate) fn to_not_found_error<'a>(
        self,
        searched_sets: impl IntoIterator<Item = &'a Shared<AnimationSet>>,
    ) -> ErrorKind {
        let distinct_sets: IndexSet<_> = searched_sets.into_iter().collect();
        let mut clips = Vec::new();
        for animations in distinct_sets {
            clips.extend(animations.clips.iter().map(|clip| clip.name.clone()).enumerate());
        }
        ErrorKind::ClipNotFound { key: self.to_string(), clips }
    }
}

/// The clip that a skeleton starts to play when it is spawned.
#[derive(Clone, Copy, Debug)]
pub(crate) struct InitialPlayback {
    /// The index in [`AnimationSet::clips`].
    pub clip_index: usize,
    /// The start time within the clip, in seconds.
    pub time: f32,
    pub speed: f32,
    pub is_looped: bool,
}

impl InitialPlayback {
    /// Converts to playback parameters. `clip_ids` has the scene's id for each of [`AnimationSet::clips`].
    pub fn to_play(self, clip_ids: &[ClipId]) -> Play {
        Play { time: self.time, speed: self.speed, looped: self.is_looped, ..Play::new(clip_ids[self.clip_index]) }
    }
}

/// A skin with the matrices that are needed to compute its rest-pose bounds.
#[derive(Debug)]
pub(crate) struct SkinBinding {
    pub skin: Skin,
    /// For each joint of `skin`, the transform from mesh space to skeleton space in the rest pose.
    pub rest_skin_matrices: Vec<Affine3>,
}

/// The joint that holds the animated base color of a material, for [`throng::DriverTarget::BaseColor`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct ColorBinding {
    pub joint_index: usize,
    /// The linear color while no clip plays.
    pub rest_color: Vec4,
}

/// The binding of a node to a rig. Joint indices refer to the nearest skeleton node before it in the node list.
#[derive(Clone, Debug, Default)]
pub(crate) struct NodeBinding {
    /// The rig and clips, if the node is a skeleton. A skeleton node is a leaf that the importer inserts.
    pub animations: Option<Shared<AnimationSet>>,
    /// The clip that a skeleton node plays on spawn. Other nodes ignore it.
    pub initial_playback: Option<InitialPlayback>,
    /// The node's joint, if an animation can move it.
    pub joint_index: Option<usize>,
    /// True if the node is skinned, is a joint of a skin, or descends from such a joint.
    pub is_character: bool,
    pub skin: Option<Arc<SkinBinding>>,
    /// The rest-pose morph weights. There are at most as many as the node's meshes have morph targets.
    pub morph_weights: Option<Arc<[f32]>>,
    /// True if a clip animates the morph weights, which are then read from the joint at `joint_index`.
    pub has_animated_weights: bool,
    /// True if a clip animates the node's own visibility.
    pub has_animated_visibility: bool,
    /// The joint that holds the combined animated visibility of the node and its ancestors.
    pub visibility_joint_index: Option<usize>,
    /// The animated base color, which all parts of the node share.
    pub color: Option<ColorBinding>,
}
