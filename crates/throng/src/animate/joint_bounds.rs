//! Conservative model-space bounds of joints, which hold in every pose and are computed without sampling one.

use super::channel::{CHANNELS_PER_JOINT, ChannelRange, ROTATION, SCALE, TRANSLATION};
use super::rig::Rig;
use crate::assets::max_scale_factor;
use glam::{Affine3, Mat3, Quat, Vec3, Vec4};
use std::f32::consts::FRAC_1_SQRT_2;

/// The greatest distance between two rotations of a unit vector.
const MAX_ROTATION_DEVIATION: f32 = 2.0;

/// Bounds on the model-space transform of one joint.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct JointBounds {
    /// The center of a sphere that always contains the joint's origin.
    pub center: Vec3,
    pub radius: f32,
    /// An upper bound on the factor by which the joint's matrix scales any vector.
    pub max_scale: f32,
    /// The rotation and scale around which those of the joint vary.
    mean_basis: Mat3,
    /// An upper bound on the distance between the images of a unit vector under `mean_basis` and under the joint's basis.
    basis_deviation: f32,
}

impl JointBounds {
    /// The bounds of the model-space origin, which is the parent of root joints.
    const ORIGIN: Self =
        Self { center: Vec3::ZERO, radius: 0.0, max_scale: 1.0, mean_basis: Mat3::IDENTITY, basis_deviation: 0.0 };

    /// The smallest radius and scale of a host pose's bounds. It keeps their logarithms finite.
    const MIN_HOST_EXTENT: f32 = 1e-3;

    /// Returns a model-space sphere that contains the joint-space `sphere` in every pose.
    pub fn sweep_sphere(&self, sphere: Vec4) -> Vec4 {
        let local_center = sphere.truncate();
        if self.basis_deviation < self.max_scale {
            let center = self.center + self.mean_basis * local_center;
            return center
                .extend(self.radius + self.basis_deviation * local_center.length() + self.max_scale * sphere.w);
        }
        // The basis varies so much that a sphere around the joint's origin is the tighter bound.
        self.center.extend(self.radius + self.max_scale * (local_center.length() + sphere.w))
    }

    /// Returns one bound for all joints of `model_pose`. It returns `previous` if that still contains the pose and is
    /// not much too large. New bounds are padded and quantized, so that they seldom change and so that the parts of
    /// similar skeletons share bins.
    pub fn from_host_pose(model_pose: &[Affine3], previous: Option<Self>) -> Self {
        const MAX_RADIUS_RATIO: f32 = 8.0;
        const MAX_SCALE_RATIO: f32 = 4.0;
        const RADIUS_PADDING: f32 = 1.4;
        const SCALE_PADDING: f32 = 1.01;
        const CENTER_STEPS_PER_RADIUS: f32 = 4.0;

        let mut min = Vec3::MAX;
        let mut max = Vec3::MIN;
        let mut max_scale = 0f32;
        for joint in model_pose {
            min = min.min(joint.translation);
            max = max.max(joint.translation);
            max_scale = max_scale.max(max_scale_factor(joint.matrix3));
        }
        let center = min.midpoint(max);
        let radius = min.distance(max) / 2.0;

        if let Some(previous) = previous {
            let contains_pose =
                previous.center.distance(center) + radius <= previous.radius && max_scale <= previous.max_scale;
            let is_tight = previous.radius <= MAX_RADIUS_RATIO * radius.max(Self::MIN_HOST_EXTENT)
                && previous.max_scale <= MAX_SCALE_RATIO * max_scale.max(Self::MIN_HOST_EXTENT);
            if contains_pose && is_tight {
                return previous;
            }
        }

        let radius = Self::quantize_extent(radius * RADIUS_PADDING);
        Self {
            center: (center / radius * CENTER_STEPS_PER_RADIUS).round() * radius / CENTER_STEPS_PER_RADIUS,
            radius,
            max_scale: Self::quantize_extent(max_scale * SCALE_PADDING),
            mean_basis: Mat3::ZERO,
            basis_deviation: f32::INFINITY,
        }
    }

    /// Rounds `extent` up to a power of the square root of 2.
    fn quantize_extent(extent: f32) -> f32 {
        let exponent = (2.0 * extent.max(Self::MIN_HOST_EXTENT).log2()).ceil() / 2.0;
        exponent.exp2()
    }
}

/// Bounds on the rotation of a joint relative to its parent.
struct RotationBounds {
    mean: Quat,
    /// An upper bound on the distance between the images of a unit vector under `mean` and under the joint's rotation.
    deviation: f32,
}

impl RotationBounds {
    /// Bounds the quaternions in `range`, and any blend of them.
    fn from_range(range: &ChannelRange) -> Self {
        // The range is inside a cone around its center. Blending stays inside a cone whose half-angle is below 45
        // degrees, because it negates only quaternions that are more than 90 degrees apart.
        let center = range.min.midpoint(range.max);
        let half_angle_sine = center.distance(range.max) / center.length();
        if half_angle_sine < FRAC_1_SQRT_2 {
            // The angle of a rotation is twice that of its quaternion, and this is the chord of that angle.
            Self { mean: Quat::from_vec4(center.normalize()), deviation: 2.0 * half_angle_sine }
        } else {
            Self { mean: Quat::IDENTITY, deviation: MAX_ROTATION_DEVIATION }
        }
    }
}

/// Computes the bounds of each joint of `rig` for any blend of poses whose channels are within `channel_ranges`.
pub(super) fn compute_joint_bounds(rig: &Rig, channel_ranges: &[ChannelRange]) -> Vec<JointBounds> {
    let mut bounds: Vec<JointBounds> = Vec::with_capacity(rig.joints.len());
    for (joint_index, joint) in rig.joints.iter().enumerate() {
        let parent = joint.parent.map_or(JointBounds::ORIGIN, |parent_index| bounds[parent_index]);
        let ranges = &channel_ranges[joint_index * CHANNELS_PER_JOINT..];

        let min = ranges[TRANSLATION].min.truncate();
        let max = ranges[TRANSLATION].max.truncate();
        let sphere = parent.sweep_sphere(min.midpoint(max).extend(min.distance(max) / 2.0));

        let rotation = RotationBounds::from_range(&ranges[ROTATION]);
        let mean_scale = ranges[SCALE].min.midpoint(ranges[SCALE].max).truncate();
        let max_scale = ranges[SCALE].max_magnitude().max_element();
        let scale_deviation = (ranges[SCALE].max.truncate() - mean_scale).max_element();
        let local_deviation = rotation.deviation * max_scale + scale_deviation;

        bounds.push(JointBounds {
            center: sphere.truncate(),
            radius: sphere.w,
            max_scale: parent.max_scale * max_scale,
            mean_basis: parent.mean_basis * Mat3::from_quat(rotation.mean) * Mat3::from_diagonal(mean_scale),
            basis_deviation: parent.basis_deviation * max_scale + parent.max_scale * local_deviation,
        });
    }
    bounds
}
