//! The description of a joint hierarchy, as the application provides it.

use crate::error::{Constraint, InvalidParameter};
use glam::{Affine3, Quat, Vec3};

slotmap::new_key_type! {
    /// The handle of a rig in a scene.
    pub struct RigId;
}

/// A joint's transform relative to its parent. Scale is applied first, then rotation, then translation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform {
    /// The joint's origin in its parent's space.
    pub translation: Vec3,
    /// The rotation. It need not be normalized, but its length must not be zero.
    pub rotation: Quat,
    /// The scale factors along the joint's axes. A negative factor mirrors.
    pub scale: Vec3,
}

impl Transform {
    /// The transform with no translation, no rotation and a scale of 1.
    pub const IDENTITY: Self = Self::at(Vec3::ZERO);

    /// Creates a transform with `translation`, no rotation and a scale of 1.
    #[doc(alias = "from_translation")]
    pub const fn at(translation: Vec3) -> Self {
        Self { translation, rotation: Quat::IDENTITY, scale: Vec3::ONE }
    }

    /// Checks that the transform can be converted to a finite matrix.
    #[inline]
    pub(super) fn validate(&self) -> Result<(), InvalidParameter> {
        let Self { translation, rotation, scale } = self;
        if !translation.is_finite() {
            return Err(InvalidParameter::new("Transform::translation", &translation.to_array(), Constraint::Finite));
        }
        if !scale.is_finite() {
            return Err(InvalidParameter::new("Transform::scale", &scale.to_array(), Constraint::Finite));
        }
        if !rotation.length().is_normal() {
            return Err(InvalidParameter::new("Transform::rotation", &rotation.to_array(), Constraint::Normalizable));
        }
        Ok(())
    }
}

impl Default for Transform {
    fn default() -> Self {
        Self::IDENTITY
    }
}

impl From<Transform> for Affine3 {
    fn from(transform: Transform) -> Self {
        Self::from_scale_rotation_translation(transform.scale, transform.rotation.normalize(), transform.translation)
    }
}

/// A joint of a rig: a bone, or any other node that clips can animate.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Joint {
    /// The name by which skins and clips refer to the joint. It must be unique in the rig.
    pub name: String,
    /// The index of the parent joint, which must be less than this joint's index. `None` makes this a root joint.
    pub parent: Option<usize>,
    /// The transform relative to the parent when no clip animates the joint.
    pub rest: Transform,
    /// The morph weights when no clip animates them. Objects use them through
    /// [`Object::weights_from`](crate::Object::weights_from).
    #[doc(alias = "morph_weights")]
    pub weights: Vec<f32>,
}

impl Joint {
    /// Creates a joint without morph weights.
    pub fn new(name: impl Into<String>, parent: Option<usize>, rest: Transform) -> Self {
        Self { name: name.into(), parent, rest, weights: Vec::new() }
    }
}

/// A joint hierarchy with its rest pose. Any number of skeletons can be instances of one rig.
#[derive(Clone, Debug, Default, PartialEq)]
#[doc(alias = "armature")]
pub struct Rig {
    /// The joints, ordered so that each parent precedes its children.
    pub joints: Vec<Joint>,
}

impl Rig {
    /// The maximum number of joints in a rig.
    pub const MAX_JOINTS: usize = 1 << 16;

    /// Returns the index of the joint named `name`.
    #[doc(alias = "find_joint")]
    pub fn find(&self, name: &str) -> Option<usize> {
        self.joints.iter().position(|joint| joint.name == name)
    }

    /// Replaces the contents of `model_pose` with each joint's model-space matrix, for one skeleton and without SIMD.
    /// `local_pose` has each joint's transform relative to its parent.
    pub(super) fn compute_model_pose(
        &self,
        local_pose: impl Iterator<Item = Transform>,
        model_pose: &mut Vec<Affine3>,
    ) {
        model_pose.clear();
        for (joint, transform) in self.joints.iter().zip(local_pose) {
            let local = Affine3::from(transform);
            let model = match joint.parent {
                Some(parent_index) => model_pose[parent_index] * local,
                None => local,
            };
            model_pose.push(model);
        }
    }
}
