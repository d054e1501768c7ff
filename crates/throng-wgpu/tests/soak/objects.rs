//! The props and avatars of the soak test. Each records its state, so that it can be recreated in another scene.

use crate::assets::{AVATAR_PART_COUNT, Assets, HEAD_JOINT_INDEX};
use crate::harness::*;

/// The state that a rigid object should have.
#[derive(Clone)]
pub struct PropState {
    pub mesh_index: usize,
    pub material_index: usize,
    /// Whether the prop has a second LOD level, which uses mesh 0.
    pub has_lods: bool,
    pub transform: Affine3,
    pub is_visible: bool,
    /// The `base_color` property, or `None` if the prop has no property set.
    pub tint: Option<Color>,
}

impl PropState {
    pub fn create_shape(&self, assets: &Assets) -> Shape {
        let material = assets.materials[self.material_index];
        let near_level = Shape::new(assets.meshes[self.mesh_index], material);
        if !self.has_lods {
            return near_level;
        }

        let far_level = Shape::new(assets.meshes[0], material);
        Shape::lods([(near_level, 0.15), (far_level, 0.0)]).unwrap()
    }
}

/// A rigid object.
pub struct Prop {
    pub object: ObjectId,
    pub state: PropState,
}

impl Prop {
    pub fn spawn(state: PropState, scene: &mut Scene, assets: &Assets) -> TestResult<Self> {
        let mut object = Object::of(state.create_shape(assets)).transform(state.transform);
        object.visible = state.is_visible;
        if let Some(tint) = state.tint {
            object = object.properties(assets.tint_set).value("base_color", tint);
        }
        Ok(Self { object: scene.spawn(object)?, state })
    }
}

/// A skinned mesh of an avatar.
#[derive(Clone, Copy)]
pub struct AvatarPart {
    pub object: ObjectId,
    pub morph_weight: f32,
}

/// A skeleton with an attachment on its head joint, and any subset of [`Assets::avatar_parts`].
pub struct Avatar {
    pub skeleton: ObjectId,
    pub transform: Affine3,
    /// Indexed like [`Assets::avatar_parts`].
    pub parts: [Option<AvatarPart>; AVATAR_PART_COUNT],
}

impl Avatar {
    /// Spawns the skeleton and its attachment, without any parts.
    pub fn spawn(transform: Affine3, scene: &mut Scene, assets: &Assets) -> TestResult<Self> {
        let skeleton = scene.spawn(Object::skeleton(assets.rig).transform(transform))?;
        let attachment = Object::of(assets.avatar_parts[0].clone()).attached(skeleton, HEAD_JOINT_INDEX);
        scene.spawn(attachment.at(Vec3::Y * 0.5))?;
        Ok(Self { skeleton, transform, parts: [None; AVATAR_PART_COUNT] })
    }

    pub fn spawn_part(
        &mut self,
        part_index: usize,
        morph_weight: f32,
        scene: &mut Scene,
        assets: &Assets,
    ) -> TestResult {
        let shape = assets.avatar_parts[part_index].clone();
        let object = scene.spawn(Object::of(shape).skinned(self.skeleton, &assets.skin).weights([morph_weight]))?;
        self.parts[part_index] = Some(AvatarPart { object, morph_weight });
        Ok(())
    }
}
