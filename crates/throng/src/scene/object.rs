//! The description of an object, with its builder methods.

use super::animation_binding::AnimationBinding;
use super::blob::Blob;
use crate::animate::RigId;
use crate::assets::{MaterialId, MeshId, Shape, Skin, Value};
use crate::batch::{ObjectId, PropertySetId};
use crate::bins::Merging;
use glam::{Affine3, Vec3};
use std::borrow::Cow;

/// The description of an object, which [`Scene::spawn`](crate::Scene::spawn) takes and
/// [`Scene::object`](crate::Scene::object) returns.
#[derive(Clone, Debug, PartialEq)]
pub struct Object {
    /// The meshes and materials to draw. An object with an empty shape can still be a parent.
    pub shape: Shape,
    /// The transform relative to the parent, or to the world if there is no parent.
    pub transform: Affine3,
    /// The parent. An object is moved, hidden and removed together with its parent.
    pub parent: Option<ObjectId>,
    /// False hides the object and its descendants. Default: true.
    pub visible: bool,
    /// The layer mask. A view draws the object if its own mask has one of these bits. Default: 1.
    #[doc(alias = "layer_mask")]
    pub layers: u32,
    /// A bit mask by which passes can filter objects. Default: 0.
    #[doc(alias = "tag_mask")]
    pub tags: u64,
    /// The render order. Lower values are drawn first, regardless of depth and blend mode. Default: 0.
    #[doc(alias = "render_order")]
    pub order: i32,
    /// Whether the object is drawn into shadow maps. Default: true.
    pub cast_shadows: bool,
    /// Whether shadow maps darken the object. Default: true.
    pub receive_shadows: bool,
    /// When the object is merged with other meshes into one draw. Default: [`Merging::Auto`].
    pub merging: Merging,
    /// The set of per-instance properties that the object has. Default: none.
    pub properties: Option<PropertySetId>,
    /// Initial property values by name. The other properties of the set have their defaults.
    pub values: Vec<(Cow<'static, str>, Value)>,
    /// The object's role in animation. Default: none.
    pub animation_binding: Option<Box<AnimationBinding>>,
}

impl Default for Object {
    fn default() -> Self {
        Self::of(Shape::default())
    }
}

impl Object {
    /// Creates an object at the origin, with one mesh and one material.
    #[inline]
    pub fn new(mesh: MeshId, material: MaterialId) -> Self {
        Self::of(Shape::new(mesh, material))
    }

    /// Creates an object at the origin, with any `shape`.
    #[inline]
    #[doc(alias = "from_shape")]
    pub fn of(shape: Shape) -> Self {
        Self {
            shape,
            transform: Affine3::IDENTITY,
            parent: None,
            visible: true,
            layers: 1,
            tags: 0,
            order: 0,
            cast_shadows: true,
            receive_shadows: true,
            merging: Merging::Auto,
            properties: None,
            values: Vec::new(),
            animation_binding: None,
        }
    }

    /// Creates a skeleton: an instance of `rig` that has its own pose, and is the parent of the objects that it moves.
    pub fn skeleton(rig: RigId) -> Self {
        let mut object = Self::default();
        object.animation_binding_mut().rig = Some(rig);
        object
    }

    /// Creates a blob shadow. Make it a child of the object that casts it, or attach it to a joint.
    pub fn blob(blob: Blob) -> Self {
        let mut object = Self::default();
        object.animation_binding_mut().blob = Some(blob);
        object
    }

    /// Sets the translation, and keeps the rotation and scale.
    #[inline]
    #[doc(alias = "with_translation")]
    pub fn at(mut self, position: Vec3) -> Self {
        self.transform.translation = position;
        self
    }

    /// Sets the whole transform.
    #[inline]
    pub fn transform(self, transform: Affine3) -> Self {
        Self { transform, ..self }
    }

    /// Makes the object a child of `parent`.
    pub fn parent(self, parent: ObjectId) -> Self {
        Self { parent: Some(parent), ..self }
    }

    /// Sets the layer mask.
    pub fn layers(self, layers: u32) -> Self {
        Self { layers, ..self }
    }

    /// Sets the tag mask.
    pub fn tags(self, tags: u64) -> Self {
        Self { tags, ..self }
    }

    /// Sets the render order.
    pub fn order(self, order: i32) -> Self {
        Self { order, ..self }
    }

    /// Sets whether the object casts shadows, and whether it receives them.
    pub fn shadows(self, cast_shadows: bool, receive_shadows: bool) -> Self {
        Self { cast_shadows, receive_shadows, ..self }
    }

    /// Makes the object a skinned child of `skeleton`. The joints of `skin` are matched to the rig by name.
    ///
    /// This also disables shadow casting. Call [`shadows`](Self::shadows) afterward to enable it.
    pub fn skinned(mut self, skeleton: ObjectId, skin: &Skin) -> Self {
        self.animation_binding_mut().skin = Some(skin.clone());
        self.cast_shadows = false;
        self.parent(skeleton)
    }

    /// Makes the object a child of `skeleton`, with its transform relative to the joint with index `joint`.
    ///
    /// This also disables shadow casting. Call [`shadows`](Self::shadows) afterward to enable it.
    pub fn attached(mut self, skeleton: ObjectId, joint: usize) -> Self {
        self.animation_binding_mut().attachment_joint = Some(joint);
        self.cast_shadows = false;
        self.parent(skeleton)
    }

    /// Sets the weight of each morph target. Missing weights are 0.
    #[doc(alias = "morph_weights")]
    pub fn weights(mut self, weights: impl Into<Vec<f32>>) -> Self {
        self.animation_binding_mut().morph_weights = weights.into();
        self
    }

    /// Makes the object a child of `skeleton` that uses the animated morph weights of the joint with index `joint`.
    #[doc(alias = "morph_weights_joint")]
    pub fn weights_from(mut self, skeleton: ObjectId, joint: usize) -> Self {
        self.animation_binding_mut().morph_weights_joint = Some(joint);
        self.parent(skeleton)
    }

    /// Sets when the object is merged with other meshes.
    pub fn merging(self, merging: Merging) -> Self {
        Self { merging, ..self }
    }

    /// Sets the property set.
    pub fn properties(self, set: PropertySetId) -> Self {
        Self { properties: Some(set), ..self }
    }

    /// Sets the initial value of the property `name`.
    pub fn value(mut self, name: impl Into<Cow<'static, str>>, value: impl Into<Value>) -> Self {
        self.values.push((name.into(), value.into()));
        self
    }

    /// Returns the animation binding, and adds a default one if there is none.
    fn animation_binding_mut(&mut self) -> &mut AnimationBinding {
        self.animation_binding.get_or_insert_default()
    }
}
