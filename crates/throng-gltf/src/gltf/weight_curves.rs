//! Merges the curves of single morph weights, each with its own keys and interpolation, into one track.

use crate::error::ErrorKind;
use crate::limits::MemoryBudget;
use throng::{Interpolation, Joint, Keys, Track};

/// The keys of one morph weight. There is at least one, and `values` has three for each with cubic interpolation.
pub(super) struct WeightCurve {
    pub weight_index: usize,
    pub interpolation: Interpolation,
    pub times: Vec<f32>,
    pub values: Vec<f32>,
}

/// The value and the derivative of a curve at one time.
#[derive(Clone, Copy)]
struct CurvePoint {
    value: f32,
    slope: f32,
}

impl WeightCurve {
    fn key_value(&self, key_index: usize) -> f32 {
        self.values[if self.interpolation == Interpolation::Cubic { 3 * key_index + 1 } else { key_index }]
    }

    /// Evaluates at `time` the polynomial that the curve follows directly after `segment_start`.
    fn evaluate_segment(&self, segment_start: f32, time: f32) -> CurvePoint {
        let next_index = self.times.partition_point(|&key_time| key_time <= segment_start);
        let key_index = next_index.saturating_sub(1);
        let start_value = self.key_value(key_index);
        if next_index == 0 || next_index == self.times.len() || self.interpolation == Interpolation::Step {
            return CurvePoint { value: start_value, slope: 0.0 };
        }

        let duration = self.times[next_index] - self.times[key_index];
        let mean_slope = (self.key_value(next_index) - start_value) / duration;
        let (start_slope, end_slope) = match self.interpolation {
            Interpolation::Cubic => (self.values[3 * key_index + 2], self.values[3 * next_index]),
            _ => (mean_slope, mean_slope),
        };

        // These are the coefficients of the Hermite polynomial, divided by `duration`.
        let quadratic = 3.0 * mean_slope - 2.0 * start_slope - end_slope;
        let cubic = start_slope + end_slope - 2.0 * mean_slope;
        let elapsed = time - self.times[key_index];
        let fraction = elapsed / duration;
        CurvePoint {
            value: start_value + elapsed * (start_slope + fraction * (quadratic + fraction * cubic)),
            slope: start_slope + fraction * (2.0 * quadratic + 3.0 * fraction * cubic),
        }
    }
}

/// Returns a cubic track that equals each of `curves`, and keeps the other weights of `joint` at their rest values.
/// Each interval between key times gets two keys of its own, so that steps are exact too.
pub(super) fn merge_weight_curves(
    joint: &Joint,
    curves: &[WeightCurve],
    budget: &MemoryBudget,
) -> Result<Track, ErrorKind> {
    let mut key_times: Vec<f32> = curves.iter().flat_map(|curve| &curve.times).copied().collect();
    key_times.sort_by(f32::total_cmp);
    key_times.dedup();
    budget.reserve::<[f32; 6]>(key_times.len().saturating_mul(joint.weights.len().max(curves.len())))?;

    let mut times = Vec::new();
    let mut values = Vec::new();
    let mut push_key = |segment_start: f32, time: f32| {
        let mut points: Vec<_> = joint.weights.iter().map(|&value| CurvePoint { value, slope: 0.0 }).collect();
        for curve in curves {
            points[curve.weight_index] = curve.evaluate_segment(segment_start, time);
        }
        times.push(time);
        values.extend(points.iter().map(|point| point.slope));
        values.extend(points.iter().map(|point| point.value));
        values.extend(points.iter().map(|point| point.slope));
    };
    for (key_index, &time) in key_times.iter().enumerate() {
        push_key(time, time);
        if let Some(&end_time) = key_times.get(key_index + 1) {
            push_key(time, end_time);
        }
    }
    Ok(Track { joint: joint.name.clone(), interpolation: Interpolation::Cubic, times, keys: Keys::Weights(values) })
}
