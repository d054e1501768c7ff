//! Reads `animations`. Of a channel that affects no joint of the rig, only the time of the last key is decoded.

use super::channel_target::ChannelTarget;
use super::joint_map::JointMap;
use super::json::{self, TargetPath};
use super::reader::Reader;
use super::weight_curves::{WeightCurve, merge_weight_curves};
use crate::error::{Error, ErrorKind};
use std::collections::BTreeMap;
use throng::glam::{Quat, Vec3, Vec4};
use throng::{Clip, Interpolation, Joint, Keys, Track, Transform};

/// The name of the joint that gives a duration to clips that have no other track.
const DURATION_JOINT_NAME: &str = "/animations/duration";

/// The validated key times and interpolation of an animation sampler.
struct Sampler {
    interpolation: Interpolation,
    times: Vec<f32>,
    output_accessor: usize,
}

impl Sampler {
    /// The number of values in the output. A cubic spline keyframe has an in-tangent, a value and an out-tangent.
    fn value_count(&self) -> usize {
        if self.interpolation == Interpolation::Cubic { 3 * self.times.len() } else { self.times.len() }
    }
}

/// The decoded channels of one animation.
#[derive(Default)]
struct ClipChannels {
    tracks: Vec<Track>,
    /// The curves of single morph weights, by joint index.
    weight_curves: BTreeMap<usize, Vec<WeightCurve>>,
}

impl Reader<'_> {
    /// Returns one clip for each animation, in file order. It can append a joint to the rig of `joint_map`.
    pub fn read_clips(&self, joint_map: &mut JointMap) -> Result<Vec<Clip>, Error> {
        let mut clips = Vec::new();
        let mut duration_joint_index = None;
        for (animation_index, animation) in self.root.animations.iter().enumerate() {
            let to_error = |kind| self.locate_item("animations", animation_index).to_error(kind);
            let mut tracks = self.read_tracks(animation_index, joint_map)?;

            let end_times = animation.channels.iter().filter_map(|channel| self.read_end_time(animation, channel));
            let duration = end_times.fold(0.0, f32::max);
            if tracks.is_empty() && duration > 0.0 {
                let joint_index = match duration_joint_index {
                    Some(joint_index) => joint_index,
                    None => joint_map
                        .push_auxiliary_joint(DURATION_JOINT_NAME.into(), None, Transform::IDENTITY)
                        .map_err(to_error)?,
                };
                duration_joint_index = Some(joint_index);
                let joint_name = &joint_map.rig.joints[joint_index].name;
                tracks.push(Track::linear(joint_name, vec![duration], Keys::Translations(vec![Vec3::ZERO])));
            }

            // All tracks are extended, so that the duration also holds on a rig that has only some of the joints.
            if tracks.iter().all(|track| track.times[track.times.len() - 1] < duration) {
                for track in &mut tracks {
                    hold_last_key(track, duration);
                }
            }
            clips.push(Clip { name: animation.name.clone(), tracks, ..Clip::default() });
        }
        Ok(clips)
    }

    fn read_tracks(&self, animation_index: usize, joint_map: &JointMap) -> Result<Vec<Track>, Error> {
        let animation = &self.root.animations[animation_index];
        let list_name = format!("animations[{animation_index}].channels");
        let mut channels = ClipChannels::default();
        for (channel_index, channel) in animation.channels.iter().enumerate() {
            let target = ChannelTarget::from_channel(channel);
            if let ChannelTarget::UnsupportedPointer(pointer) = target {
                let message = format!("the KHR_animation_pointer {pointer:?} is not animated");
                self.source.add_warning(self.locate_item("animations", animation_index), message);
            }

            let Some(joint_index) = joint_map.find_target_joint(target) else { continue };
            self.read_sampler(animation, channel)
                .and_then(|sampler| self.read_channel(sampler, target, joint_index, joint_map, &mut channels))
                .map_err(|kind| self.locate_item(&list_name, channel_index).to_error(kind))?;
        }

        for (&joint_index, curves) in &channels.weight_curves {
            let track = merge_weight_curves(&joint_map.rig.joints[joint_index], curves, &self.source.budget)
                .map_err(|kind| self.locate_item("animations", animation_index).to_error(kind))?;
            channels.tracks.push(track);
        }
        Ok(channels.tracks)
    }

    /// Decodes a channel that animates the joint at `joint_index` into `channels`, unless it has no keyframes.
    fn read_channel(
        &self,
        sampler: Sampler,
        target: ChannelTarget<'_>,
        joint_index: usize,
        joint_map: &JointMap,
        channels: &mut ClipChannels,
    ) -> Result<(), ErrorKind> {
        let joint = &joint_map.rig.joints[joint_index];
        if let ChannelTarget::MorphWeight { weight_index, .. } = target {
            let length = joint.weights.len();
            if weight_index >= length {
                return Err(ErrorKind::IndexOutOfRange { list: "weights".into(), index: weight_index, length });
            }
            let values = self.read_elements(sampler.output_accessor, sampler.value_count(), |[weight]| weight)?;
            let Sampler { interpolation, times, .. } = sampler;
            if !times.is_empty() {
                let curve = WeightCurve { weight_index, interpolation, times, values };
                channels.weight_curves.entry(joint_index).or_default().push(curve);
            }
            return Ok(());
        }

        for keys in self.read_keys(&sampler, target, joint)? {
            self.source.budget.reserve_bytes(size_of::<Track>() + joint.name.len())?;
            if !sampler.times.is_empty() {
                let Sampler { interpolation, ref times, .. } = sampler;
                channels.tracks.push(Track { joint: joint.name.clone(), interpolation, times: times.clone(), keys });
            }
        }
        Ok(())
    }

    /// Returns the keys of each track that represents `target` on `joint`.
    fn read_keys(&self, sampler: &Sampler, target: ChannelTarget<'_>, joint: &Joint) -> Result<Vec<Keys>, ErrorKind> {
        let accessor = sampler.output_accessor;
        let count = sampler.value_count();
        Ok(match target {
            ChannelTarget::Node { path: TargetPath::Translation, .. } => {
                vec![Keys::Translations(self.read_elements(accessor, count, Vec3::from_array)?)]
            }
            ChannelTarget::Node { path: TargetPath::Rotation, .. } => {
                vec![Keys::Rotations(self.read_elements(accessor, count, Quat::from_array)?)]
            }
            ChannelTarget::Node { path: TargetPath::Scale, .. } => {
                vec![Keys::Scales(self.read_elements(accessor, count, Vec3::from_array)?)]
            }
            ChannelTarget::Node { path: TargetPath::Weights, .. } if !joint.weights.is_empty() => {
                let weight_count = count.saturating_mul(joint.weights.len());
                vec![Keys::Weights(self.read_elements(accessor, weight_count, |[weight]| weight)?)]
            }
            ChannelTarget::Visibility { .. } => {
                let to_scale = |[value]: [f32; 1]| if value == 0.0 { Vec3::ZERO } else { Vec3::ONE };
                vec![Keys::Scales(self.read_elements(accessor, count, to_scale)?)]
            }
            ChannelTarget::BaseColor { .. } => {
                let colors = self.read_elements(accessor, count, Vec4::from_array)?;
                let translations = colors.iter().map(|color| color.truncate()).collect();
                let scales = colors.iter().map(|color| Vec3::splat(color.w)).collect();
                vec![Keys::Translations(translations), Keys::Scales(scales)]
            }
            _ => Vec::new(),
        })
    }

    fn read_sampler(&self, animation: &json::Animation, channel: &json::Channel) -> Result<Sampler, ErrorKind> {
        let sampler = animation.samplers.try_get("samplers", channel.sampler)?;
        let interpolation = match sampler.interpolation.as_deref() {
            None | Some("LINEAR") => Interpolation::Linear,
            Some("STEP") => Interpolation::Step,
            Some("CUBICSPLINE") => Interpolation::Cubic,
            Some(name) => {
                let expected = "LINEAR, STEP or CUBICSPLINE";
                return Err(ErrorKind::invalid_value("interpolation", format!("{name:?}"), expected));
            }
        };

        let keyframe_count = self.get_accessor(sampler.input)?.element_count;
        let times = self.read_elements(sampler.input, keyframe_count, |[time]| time)?;
        let mut previous_time = f32::NEG_INFINITY;
        for &time in &times {
            if !time.is_finite() || time < previous_time {
                let parameter = format!("a keyframe time in accessors[{}]", sampler.input);
                return Err(ErrorKind::invalid_value(parameter, time, "finite, non-decreasing times"));
            }
            previous_time = time;
        }
        Ok(Sampler { interpolation, times, output_accessor: sampler.output })
    }

    /// Returns the time of a channel's last key. A broken channel that nothing else reads gives `None`, not an error.
    fn read_end_time(&self, animation: &json::Animation, channel: &json::Channel) -> Option<f32> {
        let accessor = self.get_accessor(animation.samplers.get(channel.sampler)?.input).ok()?;
        let last_index = accessor.element_count.checked_sub(1)?;
        let [time] = accessor.create_float_reader().ok()?(last_index);
        time.is_finite().then_some(time)
    }
}

/// Appends a key at `time` that repeats the last value of `track`, which must have a key.
fn hold_last_key(track: &mut Track, time: f32) {
    let key_count = track.times.len();
    let is_cubic = track.interpolation == Interpolation::Cubic;
    match &mut track.keys {
        Keys::Translations(values) | Keys::Scales(values) => repeat_last_key(values, key_count, is_cubic, Vec3::ZERO),
        Keys::Rotations(values) => repeat_last_key(values, key_count, is_cubic, Quat::from_vec4(Vec4::ZERO)),
        Keys::Weights(values) => repeat_last_key(values, key_count, is_cubic, 0.0),
    }
    track.times.push(time);
}

/// Repeats the last of the `key_count` keys in `values`. A spline gets tangents of `zero` between the two.
fn repeat_last_key<T: Copy>(values: &mut Vec<T>, key_count: usize, is_cubic: bool, zero: T) {
    let key_length = values.len() / key_count;
    let new_key_start = values.len();
    values.extend_from_within(new_key_start - key_length..);
    if is_cubic {
        let tangent_length = key_length / 3;
        values[new_key_start - tangent_length..new_key_start + tangent_length].fill(zero);
    }
}
