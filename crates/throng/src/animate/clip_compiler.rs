//! Validates a [`Clip`] against a rig, and converts it to a [`StoredClip`].

use super::channel::{
    CHANNELS_PER_JOINT, ROTATION, SCALE, TRANSLATION, WEIGHTS_PER_CHANNEL, pack_morph_weights, sum_magnitudes,
};
use super::clip::{Clip, Interpolation, Keys, Track};
use super::discontinuity::Discontinuities;
use super::rig::RigId;
use super::root_motion::RootMotion;
use super::stored_clip::{ConstantChannel, SpeedCache, StoredClip, WeightSum};
use super::stored_rig::StoredRig;
use super::track_group::{ChannelCurve, IN_TANGENT, KEY_VALUE, OUT_TANGENT, TrackGroup, VALUES_PER_CUBIC_KEY};
use crate::error::{AnimationError, TrackError};
use glam::{Quat, Vec3, Vec4};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// A curve whose values differ by no more than this, relative to their magnitude, is stored as a constant.
const CONSTANT_TOLERANCE: f32 = 2e-6;

/// A curve, with the track that has its key times and interpolation.
struct TrackCurve<'a> {
    track: &'a Track,
    curve: ChannelCurve,
}

/// Curves with equal keys share a [`TrackGroup`].
#[derive(PartialEq, Eq, Hash)]
struct GroupKey<'a> {
    interpolation: Interpolation,
    /// The key times as bit patterns, which can be hashed.
    time_bits: &'a [u32],
}

/// Converts `clip` to curves over the channels of `rig`. The result cannot be sampled into a pose buffer before
/// [`StoredClip::update_rows`] is called. `up_axis` is the model-space unit normal of the root motion plane.
pub(super) fn compile_clip(
    clip: &Clip,
    rig_id: RigId,
    rig: &StoredRig,
    up_axis: Vec3,
) -> Result<StoredClip, AnimationError> {
    let root_motion_channel = find_root_motion_channel(clip, rig)?;

    let mut curves_by_channel = BTreeMap::new();
    let mut duration = 0f32;
    let mut root_motion = None;
    let mut weight_sums = Vec::new();
    for track in &clip.tracks {
        let Some(joint_index) = rig.find_joint(&track.joint) else { continue };
        let curves = convert_track(track, joint_index, rig).map_err(|cause| AnimationError::InvalidTrack {
            clip: clip.name.clone(),
            joint: track.joint.clone(),
            cause: Box::new(cause),
        })?;

        if let Keys::Weights(weights) = &track.keys {
            let max_sum = bound_weight_sum(weights, rig.morph_weight_count(joint_index), track.interpolation);
            weight_sums.push(WeightSum { joint_index, max_sum });
        }
        for mut curve in curves {
            if root_motion_channel == Some(curve.channel as usize) {
                root_motion = Some(RootMotion::extract_from_track(track, &mut curve.values, rig, joint_index, up_axis));
            }
            // A later track replaces an earlier one for the same channel.
            curves_by_channel.insert(curve.channel, TrackCurve { track, curve });
        }
        duration = track.times.iter().copied().fold(duration, f32::max);
    }
    if curves_by_channel.is_empty() && !clip.tracks.is_empty() {
        return Err(AnimationError::missing_joints(clip.tracks.iter().map(|track| &track.joint)));
    }

    let mut constant_channels = Vec::new();
    let mut curves_by_group: FxHashMap<GroupKey, Vec<ChannelCurve>> = FxHashMap::default();
    for TrackCurve { track, curve } in curves_by_channel.into_values() {
        if let Some(value) = find_constant_value(&curve.values, track.interpolation) {
            // Snapping to the rest value keeps exporter noise from making the channel an animated one.
            let rest_value = rig.rest_channels[curve.channel as usize];
            let value = if is_nearly_equal(value, rest_value) { rest_value } else { value };
            constant_channels.push(ConstantChannel { channel: curve.channel, value });
        } else {
            let key = GroupKey { interpolation: track.interpolation, time_bits: bytemuck::cast_slice(&track.times) };
            curves_by_group.entry(key).or_default().push(curve);
        }
    }

    let groups: Vec<TrackGroup> = curves_by_group.iter().map(|(key, curves)| build_group(key, curves)).collect();
    Ok(StoredClip {
        rig_id,
        duration,
        discontinuities: Discontinuities::find_in_groups(&groups, duration, rig),
        groups,
        constant_channels,
        constant_rows: Vec::new(),
        weight_sums,
        root_motion,
        is_played: false,
        unblended_speeds: SpeedCache::default(),
        blended_speeds: SpeedCache::default(),
    })
}

/// Returns an upper bound on the sum of the absolute morph weights of a track that has `weight_count` in each key.
fn bound_weight_sum(weights: &[f32], weight_count: usize, interpolation: Interpolation) -> f32 {
    match interpolation {
        Interpolation::Step | Interpolation::Linear => {
            weights.chunks(weight_count).map(sum_magnitudes).fold(0.0, f32::max)
        }
        // A spline can overshoot its keys, so only the range of each weight bounds it.
        Interpolation::Cubic => f32::MAX,
    }
}

/// Returns the translation channel of the joint that [`Clip::root_motion`] names.
fn find_root_motion_channel(clip: &Clip, rig: &StoredRig) -> Result<Option<usize>, AnimationError> {
    let Some(name) = &clip.root_motion else { return Ok(None) };
    let joint_index = rig.find_joint(name).ok_or_else(|| AnimationError::missing_joints([name]))?;
    Ok(Some(joint_index * CHANNELS_PER_JOINT + TRANSLATION))
}

fn build_group(key: &GroupKey, curves: &[ChannelCurve]) -> TrackGroup {
    let times = bytemuck::cast_slice(key.time_bits);
    match key.interpolation {
        Interpolation::Linear => TrackGroup::with_subdivided_keys(times, curves),
        Interpolation::Step | Interpolation::Cubic => TrackGroup::new(key.interpolation, times, curves),
    }
}

/// Validates `track`, and returns one curve for each channel that it animates. Only morph weights have several.
fn convert_track(track: &Track, joint_index: usize, rig: &StoredRig) -> Result<Vec<ChannelCurve>, TrackError> {
    validate_times(&track.times)?;
    let weight_count = rig.morph_weight_count(joint_index);
    validate_value_count(track, weight_count)?;

    let first_channel = joint_index * CHANNELS_PER_JOINT;
    let create_curve = |channel: usize, values: Vec<Vec4>| ChannelCurve {
        channel: channel as u32,
        is_rotation: rig.is_rotation_channel(channel),
        values,
    };
    let extend_vectors = |vectors: &[Vec3]| vectors.iter().map(|vector| vector.extend(0.0)).collect();

    let mut curves = Vec::new();
    match &track.keys {
        Keys::Translations(translations) => {
            curves.push(create_curve(first_channel + TRANSLATION, extend_vectors(translations)));
        }
        Keys::Scales(scales) => curves.push(create_curve(first_channel + SCALE, extend_vectors(scales))),
        Keys::Rotations(rotations) => {
            let channel = first_channel + ROTATION;
            let values = if track.interpolation == Interpolation::Cubic {
                rotations.iter().map(|&rotation| rotation.into()).collect()
            } else {
                align_rotations(rotations, rig.rest_channels[channel])
            };
            curves.push(create_curve(channel, values));
        }
        Keys::Weights(weights) => {
            for (channel_offset, channel) in rig.morph_weight_channels(joint_index).enumerate() {
                let first_weight = WEIGHTS_PER_CHANNEL * channel_offset;
                let values = weights.chunks(weight_count).map(|value| pack_morph_weights(&value[first_weight..]));
                curves.push(create_curve(channel, values.collect()));
            }
        }
    }

    // A rotation of length zero has become NaN by normalization.
    for curve in &curves {
        if let Some(value_index) = curve.values.iter().position(|value| !value.is_finite()) {
            let value = copy_value_components(&track.keys, value_index, weight_count);
            return Err(TrackError::InvalidValue { value_index, value });
        }
    }
    Ok(curves)
}

fn validate_times(times: &[f32]) -> Result<(), TrackError> {
    if times.is_empty() {
        return Err(TrackError::NoKeys);
    }
    let mut previous_time = f32::NEG_INFINITY;
    for (key_index, &time) in times.iter().enumerate() {
        if !time.is_finite() || time < previous_time {
            return Err(TrackError::InvalidTime { key_index, time });
        }
        previous_time = time;
    }
    Ok(())
}

/// Checks that `track` has as many values as its times require. Its joint has `weight_count` morph weights.
fn validate_value_count(track: &Track, weight_count: usize) -> Result<(), TrackError> {
    let value_count = track.times.len() * track.interpolation.values_per_key();
    let (actual, expected) = match &track.keys {
        Keys::Translations(vectors) | Keys::Scales(vectors) => (vectors.len(), value_count),
        Keys::Rotations(rotations) => (rotations.len(), value_count),
        Keys::Weights(_) if weight_count == 0 => return Err(TrackError::NoMorphWeights),
        Keys::Weights(weights) => (weights.len(), value_count * weight_count),
    };
    if actual != expected {
        return Err(TrackError::ValueCount { actual, expected });
    }
    Ok(())
}

/// Returns the components of value number `value_index`, for an error message.
fn copy_value_components(keys: &Keys, value_index: usize, weight_count: usize) -> Vec<f32> {
    match keys {
        Keys::Translations(vectors) | Keys::Scales(vectors) => vectors[value_index].to_array().into(),
        Keys::Rotations(rotations) => rotations[value_index].to_array().into(),
        Keys::Weights(weights) => weights[value_index * weight_count..][..weight_count].into(),
    }
}

/// Normalizes `rotations`, and negates those that are in the opposite hemisphere from their predecessor, so that
/// interpolation takes the shorter arc. The first is aligned with `rest_rotation`.
fn align_rotations(rotations: &[Quat], rest_rotation: Vec4) -> Vec<Vec4> {
    let mut aligned = Vec::with_capacity(rotations.len());
    let mut previous = rest_rotation;
    for &rotation in rotations {
        let normalized = Vec4::from(rotation).normalize();
        previous = if normalized.dot(previous) < 0.0 { -normalized } else { normalized };
        aligned.push(previous);
    }
    aligned
}

fn is_nearly_equal(value: Vec4, other: Vec4) -> bool {
    value.abs_diff_eq(other, CONSTANT_TOLERANCE * value.abs().max_element())
}

/// Returns the value of a curve if it is constant within [`CONSTANT_TOLERANCE`].
fn find_constant_value(values: &[Vec4], interpolation: Interpolation) -> Option<Vec4> {
    if interpolation != Interpolation::Cubic {
        let first_value = values[0];
        return values.iter().all(|&value| is_nearly_equal(value, first_value)).then_some(first_value);
    }

    let first_value = values[KEY_VALUE];
    let (keys, _) = values.as_chunks::<VALUES_PER_CUBIC_KEY>();
    let is_constant = keys.iter().all(|key| {
        key[IN_TANGENT] == Vec4::ZERO && key[OUT_TANGENT] == Vec4::ZERO && is_nearly_equal(key[KEY_VALUE], first_value)
    });
    is_constant.then_some(first_value)
}
