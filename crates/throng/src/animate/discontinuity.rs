//! The times at which a clip's pose changes instantly. No speed bound covers them, so throttling must not skip one.

use super::joint_speed::compute_channel_distance;
use super::stored_rig::StoredRig;
use super::track_group::TrackGroup;

/// The largest difference between the ends of a clip that counts as continuous, relative to the channel's magnitude.
const LOOP_TOLERANCE: f32 = 1e-3;
/// The uncertainty of the time at which a discontinuity takes effect, relative to the clip's duration. It exceeds the
/// rounding error of an `f32` sample time.
const TIME_TOLERANCE: f64 = 4.0 * f32::EPSILON as f64;

/// The discontinuities of one clip.
pub(super) struct Discontinuities {
    /// The times of the step keys, and of the keys that repeat a time, in seconds and in ascending order.
    key_times: Vec<f32>,
    /// True if the last pose differs from the first.
    is_loop_discontinuous: bool,
    /// The clip's duration in seconds.
    duration: f32,
}

impl Discontinuities {
    /// Finds the discontinuities of a clip of `duration` seconds that consists of `groups`.
    pub fn find_in_groups(groups: &[TrackGroup], duration: f32, rig: &StoredRig) -> Self {
        let mut key_times: Vec<f32> = groups.iter().flat_map(TrackGroup::discontinuity_times).collect();
        key_times.retain(|&time| time > 0.0);
        key_times.sort_unstable_by(f32::total_cmp);
        key_times.dedup();

        let mut is_loop_discontinuous = false;
        let mut first_pose = rig.rest_channels.clone();
        for group in groups {
            group.sample_curves(0.0, &group.channels, &mut |channel, value| first_pose[channel as usize] = value);
            group.sample_curves(duration, &group.channels, &mut |channel, last_value| {
                let distance =
                    compute_channel_distance(rig, channel as usize, first_pose[channel as usize], last_value);
                is_loop_discontinuous |= distance > LOOP_TOLERANCE * last_value.length();
            });
        }
        Self { key_times, is_loop_discontinuous, duration }
    }

    /// Returns a lower bound on the seconds of clip time from `time` to the next discontinuity, or infinity if there is
    /// none. It is negative while `time` is too close to a discontinuity to tell on which side a sample falls.
    pub fn time_to_next(&self, time: f64, is_forward: bool, is_looped: bool) -> f64 {
        let duration = f64::from(self.duration);
        let tolerance = TIME_TOLERANCE * duration;
        let mut time_to_next = f64::INFINITY;

        // A key that has been passed comes again in the next loop.
        let (next_key, wrapped_key, loop_end) = if is_forward {
            let passed_count = self.key_times.partition_point(|&key_time| f64::from(key_time) < time - tolerance);
            (self.key_times.get(passed_count), self.key_times.first(), duration)
        } else {
            let remaining_count = self.key_times.partition_point(|&key_time| f64::from(key_time) <= time + tolerance);
            (self.key_times[..remaining_count].last(), self.key_times.last(), 0.0)
        };
        let direction = if is_forward { 1.0 } else { -1.0 };
        if let Some(&key_time) = next_key {
            time_to_next = direction * (f64::from(key_time) - time);
        } else if is_looped && let Some(&key_time) = wrapped_key {
            time_to_next = direction * (f64::from(key_time) - time) + duration;
        }

        if is_looped && self.is_loop_discontinuous {
            time_to_next = time_to_next.min(direction * (loop_end - time));
        }
        time_to_next - tolerance
    }
}
