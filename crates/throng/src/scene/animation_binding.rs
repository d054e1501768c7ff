//! The animation settings of one object, and the state that the scene keeps for them.

use super::blob::Blob;
use crate::animate::{BindingInputs, ResolvedBinding, RigId};
use crate::assets::Skin;

/// The role of an object in animation. The builder methods of [`Object`](crate::Object) set it.
///
/// With a `skin`, an `attachment_joint` or a `morph_weights_joint`, the object's parent must be a skeleton.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AnimationBinding {
    /// Makes the object a skeleton of this rig.
    pub rig: Option<RigId>,
    /// The skin with which the parent's pose deforms the object's meshes.
    pub skin: Option<Skin>,
    /// The index of the parent's joint that the object's transform is relative to. It cannot be combined with `skin`.
    pub attachment_joint: Option<usize>,
    /// The weight of each morph target. Missing weights are 0.
    pub morph_weights: Vec<f32>,
    /// The index of the parent's joint whose animated morph weights replace `morph_weights`.
    pub morph_weights_joint: Option<usize>,
    /// Makes the object a blob shadow.
    pub blob: Option<Blob>,
}

impl AnimationBinding {
    /// The settings that the animation system needs to deform the object.
    pub(super) fn inputs(&self) -> BindingInputs<'_> {
        BindingInputs {
            skin: self.skin.as_ref(),
            attachment_joint: self.attachment_joint,
            morph_weights: &self.morph_weights,
            morph_weights_joint: self.morph_weights_joint,
        }
    }
}

/// What the scene stores for an object that has an [`AnimationBinding`].
pub(super) struct AnimationState {
    pub binding: AnimationBinding,
    /// The resources that `binding` holds in the animation system.
    pub resolved: ResolvedBinding,
    /// The distance in mesh space by which morphing can move a vertex without leaving the object's culling bounds.
    pub morph_margin: f32,
}

impl AnimationState {
    /// Creates the state of a binding that holds no resources yet.
    pub fn new(binding: AnimationBinding) -> Self {
        Self { binding, resolved: ResolvedBinding::default(), morph_margin: 0.0 }
    }
}
