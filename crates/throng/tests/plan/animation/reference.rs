//! A reference implementation of animation in `f64`. It follows the glTF specification's appendix on interpolation and
//! its section on skins.

use std::collections::BTreeMap;
use throng::glam::{DAffine3, DQuat, DVec3, DVec4};
use throng::*;

/// The components of each channel of a joint. The four constants below are the indices.
type Channels = [Vec<f64>; 4];
pub const TRANSLATION: usize = 0;
pub const ROTATION: usize = 1;
pub const SCALE: usize = 2;
pub const MORPH_WEIGHTS: usize = 3;

pub fn to_f64_vec(values: &[f32]) -> Vec<f64> {
    values.iter().map(|&value| value.into()).collect()
}

fn create_channels(transform: &Transform, morph_weights: &[f32]) -> Channels {
    let Transform { translation, rotation, scale } = transform;
    [&translation.to_array()[..], &rotation.to_array(), &scale.to_array(), morph_weights].map(to_f64_vec)
}

/// Returns the sum of the vectors in `terms`, each multiplied by its weight.
fn sum_weighted<const N: usize>(terms: [(&[f64], f64); N]) -> Vec<f64> {
    let component_count = terms[0].0.len();
    (0..component_count).map(|index| terms.iter().map(|(vector, weight)| vector[index] * weight).sum()).collect()
}

fn dot(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(left, right)| left * right).sum()
}

fn normalize_quaternion(quaternion: &[f64]) -> Vec<f64> {
    DVec4::from_slice(quaternion).normalize().to_array().into()
}

/// Interpolates two quaternions spherically along the shorter arc.
fn slerp(start: &[f64], end: &[f64], t: f64) -> Vec<f64> {
    let angle = dot(start, end).abs().min(1.0).acos();
    let compute_weight = |t: f64| if angle < 1e-6 { t } else { (angle * t).sin() / angle.sin() };
    sum_weighted([(start, compute_weight(1.0 - t)), (end, compute_weight(t) * dot(start, end).signum())])
}

/// Returns the index of the channel that `track` animates, and its value at `time`.
fn sample_track(track: &Track, time: f64) -> (usize, Vec<f64>) {
    let (channel, floats): (usize, &[f32]) = match &track.keys {
        Keys::Translations(values) => (TRANSLATION, bytemuck::cast_slice(values)),
        Keys::Rotations(values) => (ROTATION, bytemuck::cast_slice(values)),
        Keys::Scales(values) => (SCALE, bytemuck::cast_slice(values)),
        Keys::Weights(values) => (MORPH_WEIGHTS, values),
    };

    // A cubic key has three elements: the in-tangent, the value and the out-tangent.
    let times = to_f64_vec(&track.times);
    let elements_per_key = if track.interpolation == Interpolation::Cubic { 3 } else { 1 };
    let elements: Vec<_> = floats.chunks(floats.len() / times.len() / elements_per_key).map(to_f64_vec).collect();
    let get_value = |key_index: usize| &elements[key_index * elements_per_key + elements_per_key / 2][..];

    let Some(key_index) = times.array_windows().position(|&[start, end]| start <= time && time < end) else {
        let clamped_index = if time < times[0] { 0 } else { times.len() - 1 };
        return (channel, get_value(clamped_index).into());
    };
    let start = get_value(key_index);
    let end = get_value(key_index + 1);
    let duration = times[key_index + 1] - times[key_index];
    let t = (time - times[key_index]) / duration;

    let value = match track.interpolation {
        Interpolation::Step => start.into(),
        Interpolation::Linear if channel == ROTATION => slerp(start, end, t),
        Interpolation::Linear => sum_weighted([(start, 1.0 - t), (end, t)]),
        Interpolation::Cubic => {
            let out_tangent = &elements[3 * key_index + 2];
            let in_tangent = &elements[3 * key_index + 3];
            sum_weighted([
                (start, 2.0 * t.powi(3) - 3.0 * t * t + 1.0),
                (out_tangent, duration * (t.powi(3) - 2.0 * t * t + t)),
                (end, -2.0 * t.powi(3) + 3.0 * t * t),
                (in_tangent, duration * (t.powi(3) - t * t)),
            ])
        }
    };
    (channel, value)
}

/// Blends two values of a channel, with nlerp for rotations and lerp otherwise. `weight` is that of `to`.
fn blend_channel(channel: usize, from: &[f64], to: &[f64], weight: f64) -> Vec<f64> {
    if channel != ROTATION {
        return sum_weighted([(from, 1.0 - weight), (to, weight)]);
    }
    let signed_weight = weight * dot(from, to).signum();
    let sum = sum_weighted([(&normalize_quaternion(from), 1.0 - weight), (&normalize_quaternion(to), signed_weight)]);
    normalize_quaternion(&sum)
}

/// A clip that is playing.
pub struct ReferenceClip {
    pub clip: Clip,
    pub play: Play,
    /// The mask weight of each joint.
    pub joint_weights: Vec<f32>,
    /// The playback time in seconds, before it is wrapped or clamped.
    pub time: f64,
}

impl ReferenceClip {
    /// Returns `time`, wrapped or clamped to the clip's duration.
    pub fn compute_local_time(&self) -> f64 {
        let key_times = self.clip.tracks.iter().flat_map(|track| &track.times);
        let duration = key_times.map(|&time| f64::from(time)).fold(0.0, f64::max);
        if self.play.looped && duration > 0.0 { self.time.rem_euclid(duration) } else { self.time.clamp(0.0, duration) }
    }

    /// Returns `base_pose` with the clip's tracks blended over it.
    fn blend_over(&self, rig: &Rig, base_pose: &[Channels]) -> Vec<Channels> {
        let time = self.compute_local_time();
        let mut pose = base_pose.to_vec();
        for track in &self.clip.tracks {
            let joint_index = rig.find(&track.joint).unwrap();
            let (channel, value) = sample_track(track, time);
            let weight = f64::from(self.play.weight * self.joint_weights[joint_index]);
            pose[joint_index][channel] = blend_channel(channel, &base_pose[joint_index][channel], &value, weight);
        }
        pose
    }
}

/// The result of one call of `play` or `stop`, which fades in over the earlier entries of its layer.
pub struct LayerEntry {
    /// `None` for a call of `stop`.
    pub clip: Option<ReferenceClip>,
    pub fade_seconds: f32,
    pub elapsed_seconds: f64,
}

/// The playback state of one skeleton. Entries are never discarded, even when a later one hides them.
#[derive(Default)]
pub struct ReferenceSkeleton {
    pub rig: Rig,
    /// The entries of each layer, oldest first.
    pub layers: BTreeMap<u8, Vec<LayerEntry>>,
    /// The local transforms that the host has set in place of the rest pose.
    pub host_pose: Option<Vec<Transform>>,
}

/// The evaluated state of one joint.
pub struct JointPose {
    pub model_transform: DAffine3,
    pub morph_weights: Vec<f64>,
}

impl ReferenceSkeleton {
    pub fn advance_clock(&mut self, seconds: f64) {
        for entry in self.layers.values_mut().flatten() {
            entry.elapsed_seconds += seconds;
            if let Some(clip) = &mut entry.clip {
                clip.time += seconds * f64::from(clip.play.speed);
            }
        }
    }

    /// Blends all layers, from the lowest up, and converts the result to model space.
    pub fn evaluate_pose(&self) -> Vec<JointPose> {
        let mut local_pose = Vec::new();
        for (joint_index, joint) in self.rig.joints.iter().enumerate() {
            let transform = self.host_pose.as_ref().map_or(joint.rest, |host_pose| host_pose[joint_index]);
            local_pose.push(create_channels(&transform, &joint.weights));
        }
        for entries in self.layers.values() {
            local_pose = self.blend_layer(entries, &local_pose);
        }

        let mut pose: Vec<JointPose> = Vec::new();
        for (joint, [translation, rotation, scale, morph_weights]) in self.rig.joints.iter().zip(local_pose) {
            let local_transform = DAffine3::from_scale_rotation_translation(
                DVec3::from_slice(&scale),
                DQuat::from_slice(&normalize_quaternion(&rotation)),
                DVec3::from_slice(&translation),
            );
            let model_transform =
                joint.parent.map_or(local_transform, |parent| pose[parent].model_transform * local_transform);
            pose.push(JointPose { model_transform, morph_weights });
        }
        pose
    }

    /// Cross-fades through the `entries` of one layer. `base_pose` is the result of the lower layers.
    fn blend_layer(&self, entries: &[LayerEntry], base_pose: &[Channels]) -> Vec<Channels> {
        let mut layer_pose = base_pose.to_vec();
        for entry in entries {
            let entry_pose = match &entry.clip {
                Some(clip) => clip.blend_over(&self.rig, base_pose),
                None => base_pose.to_vec(),
            };
            let fade_seconds = f64::from(entry.fade_seconds);
            let weight = if fade_seconds > 0.0 { (entry.elapsed_seconds / fade_seconds).min(1.0) } else { 1.0 };
            for (from, to) in layer_pose.iter_mut().zip(entry_pose) {
                *from = std::array::from_fn(|channel| blend_channel(channel, &from[channel], &to[channel], weight));
            }
        }
        layer_pose
    }
}

/// Returns the vertex positions of `mesh` after morphing and then skinning. `skin_matrices` is in the skin's order.
pub fn deform_mesh(mesh: &Mesh, morph_weights: &[f64], skin_matrices: Option<&[DAffine3]>) -> Vec<DVec3> {
    let deform_vertex = |vertex_index: usize| {
        let weighted_targets = mesh.targets.iter().zip(morph_weights);
        let deltas = weighted_targets.map(|(target, &weight)| target.positions[vertex_index].as_dvec3() * weight);
        let position = mesh.vertices.positions[vertex_index].as_dvec3() + deltas.sum::<DVec3>();

        let Some((matrices, influences)) = skin_matrices.zip(mesh.vertices.influences.get(vertex_index)) else {
            return position;
        };
        influences
            .iter()
            .map(|(joint, weight)| matrices[usize::from(joint)].transform_point3(position) * f64::from(weight))
            .sum()
    };
    (0..mesh.vertices.positions.len()).map(deform_vertex).collect()
}
