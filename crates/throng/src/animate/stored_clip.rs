//! A clip that is bound to one rig and laid out for sampling.

use super::clip::ClipId;
use super::discontinuity::Discontinuities;
use super::joint_speed::{JointSpeed, PlaybackMode, measure_joint_speeds};
use super::rig::RigId;
use super::root_motion::RootMotion;
use super::stored_rig::{NO_ROW, StoredRig};
use super::track_group::TrackGroup;
use crate::handle_map::HandleMap;
use glam::{Vec3, Vec4};
use std::sync::OnceLock;

pub(super) type ClipMap = HandleMap<ClipId, StoredClip>;

/// A channel whose track has the same value at every time.
#[derive(Clone, Copy)]
pub(super) struct ConstantChannel {
    pub channel: u32,
    pub value: Vec4,
}

/// A pose buffer row whose value does not depend on the time in a clip.
#[derive(Clone, Copy)]
pub(super) struct ConstantRow {
    pub row: u32,
    pub value: Vec4,
}

/// An upper bound on the sum of the absolute values of one joint's morph weights, at any time in a clip.
pub(super) struct WeightSum {
    pub joint_index: usize,
    pub max_sum: f32,
}

/// The joint speeds of a clip with and without looping. Each is measured on first use.
#[derive(Default)]
pub(super) struct SpeedCache {
    once: OnceLock<Vec<JointSpeed>>,
    looped: OnceLock<Vec<JointSpeed>>,
}

/// A clip that was added to a rig.
pub(super) struct StoredClip {
    pub rig_id: RigId,
    /// The time of the last key, in seconds.
    pub duration: f32,
    /// The channels that change during the clip.
    pub groups: Vec<TrackGroup>,
    pub constant_channels: Vec<ConstantChannel>,
    /// The rows that no group writes. Their values come from `constant_channels` or from the rest pose.
    pub constant_rows: Vec<ConstantRow>,
    /// One element for each morph weight track.
    pub weight_sums: Vec<WeightSum>,
    pub discontinuities: Discontinuities,
    pub root_motion: Option<RootMotion>,
    /// True once a skeleton has played the clip. Until then, the rig's ranges do not include it, and it has no rows.
    pub is_played: bool,
    pub unblended_speeds: SpeedCache,
    pub blended_speeds: SpeedCache,
}

impl StoredClip {
    /// Expands the ranges of `rig` to contain every pose of the clip.
    pub fn expand_rig_ranges(&self, rig: &mut StoredRig) {
        let mut has_expanded = false;
        let mut include_value = |channel: usize, value: Vec4| {
            let range = &mut rig.channel_ranges[channel];
            let previous_range = *range;
            range.include_value(value);
            has_expanded |= *range != previous_range;
        };
        for constant in &self.constant_channels {
            include_value(constant.channel as usize, constant.value);
        }
        for group in &self.groups {
            group.for_each_control_point(&mut include_value);
        }

        for &WeightSum { joint_index, max_sum } in &self.weight_sums {
            if max_sum > rig.max_weight_sums[joint_index] {
                rig.max_weight_sums[joint_index] = max_sum;
                has_expanded = true;
            }
        }
        if has_expanded {
            rig.ranges_revision.increment();
        }
        rig.derived_data_dirty = true;
    }

    /// Maps the clip's channels to the rows of `rig`, which change together with its ranges.
    pub fn update_rows(&mut self, rig: &StoredRig) {
        // Speeds in a blend depend on the rig's channel ranges.
        self.blended_speeds = SpeedCache::default();

        // A row's element becomes `None` if a group writes it.
        let mut row_values: Vec<Option<Vec4>> =
            rig.animated_channels.iter().map(|&channel| Some(rig.rest_channels[channel as usize])).collect();
        for constant in &self.constant_channels {
            let row = rig.channel_rows[constant.channel as usize];
            if row != NO_ROW {
                row_values[row as usize] = Some(constant.value);
            }
        }

        // A curve that always equals the rest value has no row. It writes to the unused row after the last one.
        let discard_row = row_values.len() as u32;
        for group in &mut self.groups {
            group.rows.clear();
            for &channel in &group.channels {
                let row = rig.channel_rows[channel as usize];
                if row == NO_ROW {
                    group.rows.push(discard_row);
                } else {
                    group.rows.push(row);
                    row_values[row as usize] = None;
                }
            }
        }

        self.constant_rows.clear();
        for (row, value) in row_values.into_iter().enumerate() {
            if let Some(value) = value {
                self.constant_rows.push(ConstantRow { row: row as u32, value });
            }
        }
    }

    /// Calls `write` with each channel that the clip has a track for, and with its value at `time`.
    #[inline]
    pub fn sample_channels(&self, time: f32, mut write: impl FnMut(u32, Vec4)) {
        for group in &self.groups {
            group.sample_curves(time, &group.channels, &mut write);
        }
        for constant in &self.constant_channels {
            write(constant.channel, constant.value);
        }
    }

    /// Returns the root motion from the start of the clip to `time`, in model space. It is zero without root motion.
    pub fn sample_root_motion(&self, time: f32) -> Vec3 {
        self.root_motion.as_ref().map_or(Vec3::ZERO, |root_motion| root_motion.sample_displacement(time))
    }

    /// The maximum speed of each joint of `rig` while the clip plays in `mode`.
    pub fn get_or_measure_joint_speeds(&self, rig: &StoredRig, mode: PlaybackMode) -> &[JointSpeed] {
        let cache = if mode.is_blended { &self.blended_speeds } else { &self.unblended_speeds };
        let speeds = if mode.is_looped { &cache.looped } else { &cache.once };
        speeds.get_or_init(|| {
            measure_joint_speeds(rig, self.duration, mode, |time, channels| {
                self.sample_channels(time, |channel, value| channels[channel as usize] = value);
            })
        })
    }
}
