//! Root motion: the horizontal translation of one joint, which moves the skeleton's object in place of the joint.

use super::clip::{Interpolation, Track};
use super::stored_rig::StoredRig;
use super::track_group::{ChannelCurve, KEY_VALUE, TrackGroup, VALUES_PER_CUBIC_KEY};
use glam::{Mat3, Vec3, Vec4};

/// A clip stays in a plane if it leaves it by at most this fraction of the distance that it travels.
const MAX_PLANAR_SLOPE: f32 = 0.01;
/// A clip travels horizontally in the world if the other candidate plane fits it at least this many times worse.
const MIN_FIT_RATIO: f32 = 10.0;
/// The largest sine of the angle between two normals of the same plane.
const MAX_PARALLEL_SINE: f32 = 1e-4;

/// The model-space displacement of a clip's root motion joint within a plane, relative to the first key.
pub(super) struct RootMotion {
    /// A group with the displacement as its only curve.
    displacement: TrackGroup,
    /// The unit normal of the plane, in model space.
    up_axis: Vec3,
    /// The model-space displacement from the first key to the last, including its part along `up_axis`.
    travel: Vec3,
    /// The model-space position of the joint in the rest pose.
    rest_position: Vec3,
}

impl RootMotion {
    /// Subtracts the displacement perpendicular to `up_axis` from `translations`, and returns it as a curve.
    /// `translations` are the values of `track`, which animates the joint `joint_index` of `rig`.
    pub fn extract_from_track(
        track: &Track,
        translations: &mut [Vec4],
        rig: &StoredRig,
        joint_index: usize,
        up_axis: Vec3,
    ) -> Self {
        let parent = rig.definition.joints[joint_index].parent;
        let parent_basis = parent.map_or(Mat3::IDENTITY, |parent_index| rig.rest_model_pose[parent_index].matrix3);
        let inverse_parent_basis = parent_basis.inverse_or_zero();

        let is_cubic = track.interpolation == Interpolation::Cubic;
        let value_offset = if is_cubic { KEY_VALUE } else { 0 };
        let start = translations[value_offset];
        let end = translations[translations.len() - track.interpolation.values_per_key() + value_offset];

        let mut values = Vec::with_capacity(translations.len());
        for (value_index, translation) in translations.iter_mut().enumerate() {
            // A tangent is a derivative, so it does not depend on the start position.
            let is_tangent = is_cubic && value_index % VALUES_PER_CUBIC_KEY != KEY_VALUE;
            let offset = if is_tangent { *translation } else { *translation - start };
            let displacement = (parent_basis * offset.truncate()).reject_from_normalized(up_axis);
            *translation -= (inverse_parent_basis * displacement).extend(0.0);
            values.push(displacement.extend(0.0));
        }

        let curve = ChannelCurve { channel: 0, is_rotation: false, values };
        Self {
            displacement: TrackGroup::new(track.interpolation, &track.times, &[curve]),
            up_axis,
            travel: parent_basis * (end - start).truncate(),
            rest_position: rig.rest_model_pose[joint_index].translation,
        }
    }

    /// Returns whether the displacement is in the plane whose unit normal is `up_axis`.
    pub fn has_up_axis(&self, up_axis: Vec3) -> bool {
        self.up_axis.cross(up_axis).length() <= MAX_PARALLEL_SINE
    }

    /// Returns the model-space normal of the plane in which the clip moves a skeleton. `world_up` is the unit normal of
    /// the world's horizontal plane in that skeleton's model space.
    ///
    /// A skeleton is rotated either to convert a rig with another up axis, or to stand on a slope or a wall. The plane
    /// is horizontal in the first case, and rotates with the skeleton in the second. The rig and the clip tell which.
    pub fn select_up_axis(&self, world_up: Vec3) -> Vec3 {
        let vertical_axis = find_dominant_axis(world_up);
        let is_rig_upright = if self.rest_position == Vec3::ZERO {
            self.travel.dot(vertical_axis).abs() <= self.travel.reject_from_normalized(vertical_axis).length()
        } else {
            // A joint such as the hips is above the rig's origin.
            find_dominant_axis(self.rest_position) == vertical_axis
        };
        let rig_up = if is_rig_upright { vertical_axis } else { Vec3::Y };

        let rig_rise = self.travel.dot(rig_up).abs();
        let world_rise = self.travel.dot(world_up).abs();
        let leaves_rig_plane = rig_rise > MAX_PLANAR_SLOPE * self.travel.length();
        if leaves_rig_plane && rig_rise > MIN_FIT_RATIO * world_rise { world_up } else { rig_up }
    }

    /// Returns the displacement from the first key to `time`.
    pub fn sample_displacement(&self, time: f32) -> Vec3 {
        let mut displacement = Vec3::ZERO;
        self.displacement.sample_curves(time, &[0], &mut |_, value| displacement = value.truncate());
        displacement
    }
}

/// Returns the positive coordinate axis along which `vector` has its largest magnitude.
fn find_dominant_axis(vector: Vec3) -> Vec3 {
    Vec3::AXES[vector.abs().max_position()]
}
