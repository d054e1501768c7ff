//! Keyframe storage and interpolation for channels that have the same key times.
//!
//! The values of all channels of a group are stored key by key. Sampling therefore searches the key times once, and
//! interpolates between two contiguous runs of memory.

use super::clip::Interpolation;
use glam::{Quat, Vec4};

/// The maximum rotation between two linear keys, in radians. Below it, nlerp is within 0.0005 radians of slerp.
const MAX_KEY_ROTATION: f32 = 0.48;

/// The offsets of the three values that a cubic key has.
pub(super) const IN_TANGENT: usize = 0;
pub(super) const KEY_VALUE: usize = 1;
pub(super) const OUT_TANGENT: usize = 2;
pub(super) const VALUES_PER_CUBIC_KEY: usize = 3;

/// The values of one channel at the keys of its track.
pub(super) struct ChannelCurve {
    pub channel: u32,
    pub is_rotation: bool,
    /// One value for each key, or three if the track is cubic.
    pub values: Vec<Vec4>,
}

/// The two keys around a sample time. They are the same key if the time is outside the keys' range.
struct KeyInterval {
    start_key: usize,
    end_key: usize,
    /// The position of the sample time between the keys, from 0 to 1.
    fraction: f32,
}

/// The curves of a clip that have the same interpolation and key times.
pub(super) struct TrackGroup {
    interpolation: Interpolation,
    /// The time of each key, in seconds. There is at least one key.
    times: Vec<f32>,
    /// The channel of each curve.
    pub channels: Vec<u32>,
    /// The pose buffer row of each curve.
    pub rows: Vec<u32>,
    /// For each key (or each of a cubic key's three values), one value for each curve.
    values: Vec<Vec4>,
}

impl TrackGroup {
    /// Interleaves `curves`, which have their keys at `times`. `rows` starts empty.
    pub fn new(interpolation: Interpolation, times: &[f32], curves: &[ChannelCurve]) -> Self {
        let mut group = Self {
            interpolation,
            times: Vec::new(),
            channels: curves.iter().map(|curve| curve.channel).collect(),
            rows: Vec::new(),
            values: Vec::new(),
        };
        group.times.extend_from_slice(times);
        for value_index in 0..times.len() * interpolation.values_per_key() {
            group.values.extend(curves.iter().map(|curve| curve.values[value_index]));
        }
        group
    }

    /// Interleaves linear `curves`, and inserts keys wherever a rotation between two keys exceeds
    /// [`MAX_KEY_ROTATION`]. Sampling can then use nlerp in place of slerp. `rows` starts empty.
    pub fn with_subdivided_keys(times: &[f32], curves: &[ChannelCurve]) -> Self {
        let mut group = Self::new(Interpolation::Linear, &[], curves);
        for key in 0..times.len() {
            let next_key = (key + 1).min(times.len() - 1);

            // The dot product of two unit quaternions is the cosine of half the rotation between them.
            let rotations = curves.iter().filter(|curve| curve.is_rotation);
            let min_cosine = rotations.map(|curve| curve.values[key].dot(curve.values[next_key])).fold(1.0, f32::min);
            let segment_count = (2.0 * min_cosine.acos() / MAX_KEY_ROTATION).ceil().max(1.0);

            for segment in 0..segment_count as u32 {
                let fraction = segment as f32 / segment_count;
                group.times.push(times[key] + (times[next_key] - times[key]) * fraction);
                group.values.extend(curves.iter().map(|curve| {
                    let start = curve.values[key];
                    let end = curve.values[next_key];
                    if curve.is_rotation && fraction > 0.0 {
                        Quat::from_vec4(start).slerp(Quat::from_vec4(end), fraction).into()
                    } else {
                        start.lerp(end, fraction)
                    }
                }));
            }
        }
        group
    }

    /// Value number `value_index` of every curve.
    #[inline]
    fn curve_values(&self, value_index: usize) -> &[Vec4] {
        let curve_count = self.channels.len();
        &self.values[value_index * curve_count..][..curve_count]
    }

    #[inline(always)]
    fn find_interval(&self, time: f32) -> KeyInterval {
        let times = &self.times[..];
        let last_key = times.len() - 1;

        // Most exporters space keys evenly, in which case the estimate is right and no binary search is needed.
        let progress = (time - times[0]) / (times[last_key] - times[0]);
        let estimate = ((progress * last_key as f32) as usize).min(last_key.saturating_sub(1));
        let is_estimate_correct = times[estimate] <= time && times.get(estimate + 1).is_some_and(|&next| time < next);
        let end_key =
            if is_estimate_correct { estimate + 1 } else { times.partition_point(|&key_time| key_time <= time) };

        if end_key == 0 || end_key > last_key {
            let nearest_key = end_key.min(last_key);
            return KeyInterval { start_key: nearest_key, end_key: nearest_key, fraction: 0.0 };
        }
        let start_key = end_key - 1;
        KeyInterval { start_key, end_key, fraction: (time - times[start_key]) / (times[end_key] - times[start_key]) }
    }

    /// Samples every curve at `time`, and calls `write` with the curve's element of `destinations` and its value.
    /// Rotations are not normalized.
    #[inline(always)]
    pub fn sample_curves(&self, time: f32, destinations: &[u32], write: &mut impl FnMut(u32, Vec4)) {
        let interval = self.find_interval(time);
        if self.interpolation == Interpolation::Cubic {
            return self.interpolate_cubic(interval, destinations, write);
        }

        let fraction = Vec4::splat(if self.interpolation == Interpolation::Step { 0.0 } else { interval.fraction });
        let start_values = self.curve_values(interval.start_key);
        let end_values = self.curve_values(interval.end_key);
        for ((&start, &end), &destination) in start_values.iter().zip(end_values).zip(destinations) {
            write(destination, start + (end - start) * fraction);
        }
    }

    /// Evaluates the cubic Hermite spline of every curve in `interval`.
    #[inline(always)]
    fn interpolate_cubic(&self, interval: KeyInterval, destinations: &[u32], write: &mut impl FnMut(u32, Vec4)) {
        let KeyInterval { start_key, end_key, fraction: t } = interval;
        let u = 1.0 - t;
        let duration = self.times[end_key] - self.times[start_key];
        let basis_weights =
            [u * u * (1.0 + 2.0 * t), t * u * u * duration, -t * t * u * duration, t * t * (1.0 + 2.0 * u)];
        let terms = [
            self.curve_values(VALUES_PER_CUBIC_KEY * start_key + KEY_VALUE),
            self.curve_values(VALUES_PER_CUBIC_KEY * start_key + OUT_TANGENT),
            self.curve_values(VALUES_PER_CUBIC_KEY * end_key + IN_TANGENT),
            self.curve_values(VALUES_PER_CUBIC_KEY * end_key + KEY_VALUE),
        ];
        for (curve_index, &destination) in destinations.iter().enumerate() {
            let value = (0..terms.len()).map(|term| terms[term][curve_index] * basis_weights[term]).sum();
            write(destination, value);
        }
    }

    /// The times of the keys at which the value of any curve changes instantly.
    pub fn discontinuity_times(&self) -> impl Iterator<Item = f32> {
        let read_key_values = |key: usize| match self.interpolation {
            Interpolation::Cubic => self.curve_values(VALUES_PER_CUBIC_KEY * key + KEY_VALUE),
            Interpolation::Step | Interpolation::Linear => self.curve_values(key),
        };
        let discontinuous_keys = (1..self.times.len()).filter(move |&key| {
            let is_instant = self.interpolation == Interpolation::Step || self.times[key] == self.times[key - 1];
            is_instant && read_key_values(key) != read_key_values(key - 1)
        });
        discontinuous_keys.map(|key| self.times[key])
    }

    /// Calls `visit` with each curve's channel and control points. A curve stays within their bounding box.
    pub fn for_each_control_point(&self, visit: &mut impl FnMut(usize, Vec4)) {
        let last_key = self.times.len() - 1;
        for key in 0..=last_key {
            // The Bezier control points of a Hermite spline are a third of an interval along the tangents.
            let in_scale = (self.times[key.saturating_sub(1)] - self.times[key]) / 3.0;
            let out_scale = (self.times[(key + 1).min(last_key)] - self.times[key]) / 3.0;

            for (curve_index, &channel) in self.channels.iter().enumerate() {
                let channel = channel as usize;
                if self.interpolation != Interpolation::Cubic {
                    visit(channel, self.curve_values(key)[curve_index]);
                    continue;
                }
                let read_value = |offset: usize| self.curve_values(VALUES_PER_CUBIC_KEY * key + offset)[curve_index];
                let value = read_value(KEY_VALUE);
                visit(channel, value);
                visit(channel, value + read_value(IN_TANGENT) * in_scale);
                visit(channel, value + read_value(OUT_TANGENT) * out_scale);
            }
        }
    }
}
