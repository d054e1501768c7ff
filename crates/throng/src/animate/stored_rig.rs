//! A validated rig, with the data that is derived from its joints and from the clips that it has played.

use super::channel::{CHANNELS_PER_JOINT, ChannelRange, ROTATION, SCALE, TRANSLATION};
use super::channel::{WEIGHTS_PER_CHANNEL, pack_morph_weights, sum_magnitudes};
use super::joint_bounds::{JointBounds, compute_joint_bounds};
use super::palette::SourceTable;
use super::rig::{Joint, Rig, RigId};
use crate::error::{AnimationError, check_finite};
use crate::handle_map::HandleMap;
use crate::revision::Revision;
use glam::{Affine3, Vec3, Vec4};
use rustc_hash::FxHashMap;
use std::ops::Range;

pub(super) type RigMap = HandleMap<RigId, StoredRig>;

/// The value in [`StoredRig::channel_rows`] for a channel that no played clip changes.
pub(super) const NO_ROW: u32 = u32::MAX;

/// The value of [`JointNode::parent_index`] for a root joint.
pub(super) const NO_PARENT: u32 = u32::MAX;

/// What the local-to-model step reads about one joint.
#[derive(Clone, Copy)]
pub(super) struct JointNode {
    pub parent_index: u32,
    /// True if the scale is 1 in the rest pose and in every played clip.
    pub has_unit_scale: bool,
}

/// Bounds on one morph weight.
pub(super) struct WeightRange {
    pub min: f32,
    pub max: f32,
}

/// A rig that was added to a scene.
///
/// The sample step stores only the channels that a played clip changes. Each of those has a *row* in its pose buffer.
pub(super) struct StoredRig {
    pub definition: Rig,
    joint_indices_by_name: FxHashMap<String, u32>,
    /// The value of each channel in the rest pose.
    pub rest_channels: Vec<Vec4>,
    /// The model-space matrix of each joint in the rest pose.
    pub rest_model_pose: Vec<Affine3>,
    /// For each morph weight channel, counted from the first, the index of its joint.
    weight_channel_joints: Vec<u32>,
    /// For each joint, the index of its first morph weight channel.
    first_weight_channels: Vec<u32>,
    /// For each channel, bounds on its value in the rest pose, in every clip that a skeleton has played, and in their
    /// blends. All skeletons of the rig use the same ranges, so that their parts share bins.
    pub channel_ranges: Vec<ChannelRange>,
    /// For each joint, an upper bound on the sum of the absolute values of its morph weights, in the same poses.
    pub max_weight_sums: Vec<f32>,
    /// Increases whenever `channel_ranges` or `max_weight_sums` changes.
    pub ranges_revision: Revision,

    /// True if the four following fields must be derived from `channel_ranges` again.
    pub derived_data_dirty: bool,
    /// For each channel, its row or [`NO_ROW`].
    pub channel_rows: Vec<u32>,
    /// For each row, its channel.
    pub animated_channels: Vec<u32>,
    pub joint_nodes: Vec<JointNode>,
    pub joint_bounds: Vec<JointBounds>,

    pub entry_sources: SourceTable,
    /// The number of skeletons that are instances of the rig.
    pub skeleton_count: u32,
}

impl StoredRig {
    pub fn new(definition: Rig) -> Result<Self, AnimationError> {
        let joint_count = definition.joints.len();
        if !(1..=Rig::MAX_JOINTS).contains(&joint_count) {
            return Err(AnimationError::JointCount(joint_count));
        }

        let mut joint_indices_by_name = FxHashMap::default();
        let mut rest_channels = Vec::new();
        let mut rest_model_pose: Vec<Affine3> = Vec::new();
        for (joint_index, joint) in definition.joints.iter().enumerate() {
            if joint_indices_by_name.insert(joint.name.clone(), joint_index as u32).is_some() {
                return Err(AnimationError::DuplicateJoint(joint.name.clone()));
            }
            validate_joint(joint, joint_index)?;

            rest_channels.push(joint.rest.translation.extend(0.0));
            rest_channels.push(joint.rest.rotation.normalize().into());
            rest_channels.push(joint.rest.scale.extend(0.0));
            let parent_matrix = joint.parent.map_or(Affine3::IDENTITY, |parent_index| rest_model_pose[parent_index]);
            rest_model_pose.push(parent_matrix * Affine3::from(joint.rest));
        }

        let mut weight_channel_joints = Vec::new();
        let mut first_weight_channels = Vec::new();
        for (joint_index, joint) in definition.joints.iter().enumerate() {
            first_weight_channels.push(rest_channels.len() as u32);
            for weights in joint.weights.chunks(WEIGHTS_PER_CHANNEL) {
                rest_channels.push(pack_morph_weights(weights));
                weight_channel_joints.push(joint_index as u32);
            }
        }

        let mut rig = Self {
            channel_ranges: Vec::new(),
            max_weight_sums: Vec::new(),
            ranges_revision: Revision::default(),
            channel_rows: vec![NO_ROW; rest_channels.len()],
            definition,
            joint_indices_by_name,
            rest_channels,
            rest_model_pose,
            weight_channel_joints,
            first_weight_channels,
            derived_data_dirty: true,
            animated_channels: Vec::new(),
            joint_nodes: Vec::new(),
            joint_bounds: Vec::new(),
            entry_sources: SourceTable::new(joint_count),
            skeleton_count: 0,
        };
        rig.reset_ranges();
        Ok(rig)
    }

    /// Shrinks `channel_ranges` and `max_weight_sums` to the rest pose.
    pub fn reset_ranges(&mut self) {
        self.channel_ranges = self.rest_channels.iter().copied().map(ChannelRange::from_value).collect();
        self.max_weight_sums = self.definition.joints.iter().map(|joint| sum_magnitudes(&joint.weights)).collect();
        self.ranges_revision.increment();
        self.derived_data_dirty = true;
    }

    #[inline]
    pub fn joint_count(&self) -> usize {
        self.definition.joints.len()
    }

    /// Returns the index of the joint named `name`.
    pub fn find_joint(&self, name: &str) -> Option<usize> {
        self.joint_indices_by_name.get(name).map(|&joint_index| joint_index as usize)
    }

    /// Returns whether the rest pose or any played clip has a negative scale, which mirrors geometry.
    pub fn has_negative_scale(&self) -> bool {
        let (joint_ranges, _) = self.channel_ranges[..self.transform_channel_count()].as_chunks::<CHANNELS_PER_JOINT>();
        joint_ranges.iter().any(|ranges| ranges[SCALE].min.min_element() < 0.0)
    }

    pub fn morph_weight_count(&self, joint_index: usize) -> usize {
        self.definition.joints[joint_index].weights.len()
    }

    /// The channels that hold a joint's morph weights.
    pub fn morph_weight_channels(&self, joint_index: usize) -> Range<usize> {
        let first_channel = self.first_weight_channels[joint_index] as usize;
        first_channel..first_channel + self.morph_weight_count(joint_index).div_ceil(WEIGHTS_PER_CHANNEL)
    }

    /// The range of each of a joint's morph weights, followed by up to three ranges that contain only 0.
    pub fn morph_weight_ranges(&self, joint_index: usize) -> impl Iterator<Item = WeightRange> {
        self.channel_ranges[self.morph_weight_channels(joint_index)].iter().flat_map(|range| {
            (0..WEIGHTS_PER_CHANNEL).map(|index| WeightRange { min: range.min[index], max: range.max[index] })
        })
    }

    /// The number of translation, rotation and scale channels, which precede the morph weight channels.
    #[inline]
    fn transform_channel_count(&self) -> usize {
        CHANNELS_PER_JOINT * self.joint_count()
    }

    /// The index of the joint that `channel` belongs to.
    pub fn channel_joint_index(&self, channel: usize) -> usize {
        match channel.checked_sub(self.transform_channel_count()) {
            Some(weight_channel) => self.weight_channel_joints[weight_channel] as usize,
            None => channel / CHANNELS_PER_JOINT,
        }
    }

    pub fn is_rotation_channel(&self, channel: usize) -> bool {
        channel < self.transform_channel_count() && channel % CHANNELS_PER_JOINT == ROTATION
    }

    pub fn is_translation_channel(&self, channel: usize) -> bool {
        channel < self.transform_channel_count() && channel % CHANNELS_PER_JOINT == TRANSLATION
    }

    /// Derives the rows, joint nodes and joint bounds from `channel_ranges`.
    pub fn update_derived_data(&mut self) {
        self.animated_channels.clear();
        self.channel_rows.fill(NO_ROW);
        for (channel, range) in self.channel_ranges.iter().enumerate() {
            if !range.is_constant() {
                self.channel_rows[channel] = self.animated_channels.len() as u32;
                self.animated_channels.push(channel as u32);
            }
        }

        let unit_scale = ChannelRange::from_value(Vec3::ONE.extend(0.0));
        self.joint_nodes.clear();
        for (joint_index, joint) in self.definition.joints.iter().enumerate() {
            self.joint_nodes.push(JointNode {
                parent_index: joint.parent.map_or(NO_PARENT, |parent_index| parent_index as u32),
                has_unit_scale: self.channel_ranges[joint_index * CHANNELS_PER_JOINT + SCALE] == unit_scale,
            });
        }

        self.joint_bounds = compute_joint_bounds(&self.definition, &self.channel_ranges);
    }
}

/// Checks the parent index and the rest pose of the joint at `joint_index`.
fn validate_joint(joint: &Joint, joint_index: usize) -> Result<(), AnimationError> {
    if let Some(parent_index) = joint.parent
        && parent_index >= joint_index
    {
        return Err(AnimationError::ParentOrder { joint: joint.name.clone(), joint_index, parent_index });
    }

    let wrap_error = |cause| AnimationError::InvalidRestPose { joint: joint.name.clone(), cause: Box::new(cause) };
    joint.rest.validate().map_err(wrap_error)?;
    check_finite("Joint::weights", &joint.weights).map_err(wrap_error)
}
