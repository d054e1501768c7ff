//! A scene that is edited at random, together with a record of the state that it should have.
//!
//! Each `match` on a random number chooses an edit. The length of an arm's range is that edit's relative frequency.

use crate::assets::{
    AVATAR_PART_COUNT, AssetParameters, Assets, LIT_MATERIAL_INDEX, MATERIAL_COUNT, MESH_COUNT, TEXTURED_MATERIAL_INDEX,
};
use crate::harness::*;
use crate::objects::{Avatar, Prop, PropState};
use fastrand::Rng;

const MAX_PROP_COUNT: usize = 60;
const MAX_AVATAR_COUNT: usize = 6;

pub struct RandomScene {
    pub scene: Scene,
    pub view: View,
    /// The size in pixels at which the host must render the view.
    pub target_size: [u32; 2],
    asset_parameters: AssetParameters,
    assets: Assets,
    /// The props, in the order in which they were spawned.
    props: Vec<Prop>,
    avatars: Vec<Avatar>,
}

/// Returns a transform with a uniform scale, which is negative one time in eight.
fn random_transform(rng: &mut Rng) -> Affine3 {
    let mut scale = Vec3::splat(0.6 + rng.f32());
    if rng.u8(..8) == 0 {
        scale = -scale;
    }
    let rotation = Quat::from_scaled_axis(random_point(rng));
    let translation = random_point(rng) * 5.0;
    Affine3::from_scale_rotation_translation(scale, rotation, translation)
}

fn random_tint(rng: &mut Rng) -> Option<Color> {
    if rng.bool() { Some(indexed_color(rng.u32(..))) } else { None }
}

impl RandomScene {
    /// Creates a scene and populates it by applying random edits.
    pub fn new(rng: &mut Rng) -> TestResult<Self> {
        let mut view = View::new(Camera::perspective(1.0, 1.0));
        view.shadows = Some(Shadows { cascades: 1, size: 64, distance: 20.0 });

        let mut random_scene = Self::without_objects(AssetParameters::default(), view, [16, 16])?;
        for _ in 0..2 * MAX_PROP_COUNT {
            random_scene.apply_random_edits(rng)?;
        }
        Ok(random_scene)
    }

    fn without_objects(asset_parameters: AssetParameters, view: View, target_size: [u32; 2]) -> TestResult<Self> {
        // A page holds only 32 objects, so that the scene spans several pages.
        let mut scene = Scene::new(Limits { page_texels: 96, ..Limits::default() });
        let assets = Assets::new(&mut scene, &asset_parameters)?;
        Ok(Self { scene, view, target_size, asset_parameters, assets, props: Vec::new(), avatars: Vec::new() })
    }

    /// Applies one frame's edits, and advances the animations by one frame.
    pub fn apply_random_edits(&mut self, rng: &mut Rng) -> TestResult {
        let prop_edit_count = rng.u8(..6);
        for _ in 0..prop_edit_count {
            self.edit_prop(rng)?;
        }
        self.edit_avatar(rng)?;
        self.edit_asset(rng)?;
        self.edit_view(rng);

        self.scene.advance(1.0 / 60.0)?;
        Ok(())
    }

    /// Frames the whole scene, and disables the view's features whose results depend on earlier frames.
    pub fn set_comparison_view(&mut self) {
        self.target_size = [128, 96];
        self.set_camera(vec3(1.0, 3.0, 12.0), Vec3::ZERO);
        self.view.lod.hysteresis = 0.0;
        self.view.lod.fade_frames = 0;
        self.view.throttle = None;
        self.view.batching = Batching::Auto;
        self.view.culling = Culling::All;
    }

    /// Builds a new scene from the recorded state and the current poses. Its view has neither batching nor culling.
    pub fn build_reference(&mut self) -> TestResult<Self> {
        let mut reference = Self::without_objects(self.asset_parameters.clone(), self.view.clone(), self.target_size)?;
        reference.view.batching = Batching::Off;
        reference.view.culling = Culling::Off;

        let Self { scene, assets, .. } = &mut reference;
        for prop in &self.props {
            Prop::spawn(prop.state.clone(), scene, assets)?;
        }
        for avatar in &self.avatars {
            let mut avatar_copy = Avatar::spawn(avatar.transform, scene, assets)?;
            scene.set_model_pose(avatar_copy.skeleton, &self.scene.pose(avatar.skeleton)?)?;
            for (part_index, part) in avatar.parts.iter().enumerate() {
                if let Some(part) = part {
                    avatar_copy.spawn_part(part_index, part.morph_weight, scene, assets)?;
                }
            }
        }
        Ok(reference)
    }

    fn set_camera(&mut self, eye: Vec3, target: Vec3) {
        let aspect_ratio = self.target_size[0] as f32 / self.target_size[1] as f32;
        self.view.camera = Camera::perspective(1.0, aspect_ratio).look_at(eye, target);
    }

    fn edit_view(&mut self, rng: &mut Rng) {
        match rng.u8(..200) {
            0..8 => self.target_size = [rng.u32(1..24), rng.u32(1..24)],
            // A clone has a new identity, so the resources of the previous view must be released.
            8 => self.view = self.view.clone(),
            9 => self.view.shadows = Some(Shadows { cascades: rng.u32(1..3), size: rng.u32(64..80), distance: 20.0 }),
            10 => self.view.batching = [Batching::Auto, Batching::Instancing, Batching::Merging][rng.usize(..3)],
            11 => self.view.culling = [Culling::All, Culling::Frustum][rng.usize(..2)],
            12..40 => self.set_camera(random_point(rng) * 10.0, random_point(rng)),
            _ => {}
        }
    }

    fn spawn_prop(&mut self, rng: &mut Rng) -> TestResult {
        let mesh_index = rng.usize(..MESH_COUNT);
        let material_index = rng.usize(..MATERIAL_COUNT);
        let tint = random_tint(rng);
        let has_lods = material_index == LIT_MATERIAL_INDEX && rng.bool();
        let transform = random_transform(rng);

        let state = PropState { mesh_index, material_index, has_lods, transform, is_visible: true, tint };
        self.props.push(Prop::spawn(state, &mut self.scene, &self.assets)?);
        Ok(())
    }

    /// Edits or removes the prop at a random index, or spawns a prop if that index is unused.
    fn edit_prop(&mut self, rng: &mut Rng) -> TestResult {
        let prop_index = rng.usize(..MAX_PROP_COUNT);
        if prop_index >= self.props.len() {
            return self.spawn_prop(rng);
        }

        let Self { scene, assets, props, .. } = self;
        let object = props[prop_index].object;
        let state = &mut props[prop_index].state;
        match rng.u8(..6) {
            0 => {
                props.remove(prop_index);
                scene.remove(object)?;
            }
            1 => {
                state.is_visible = rng.u8(..4) > 0;
                scene.set_visible(object, state.is_visible)?;
            }
            2 => {
                state.mesh_index = rng.usize(..MESH_COUNT);
                state.material_index = rng.usize(..MATERIAL_COUNT);
                state.has_lods = false;
                scene.set_shape(object, &state.create_shape(assets))?;
            }
            3 => {
                state.tint = random_tint(rng);
                scene.set_property_set(object, state.tint.map(|_| assets.tint_set))?;
                if let Some(tint) = state.tint {
                    scene.set_value(object, "base_color", tint)?;
                }
            }
            _ => {
                state.transform = random_transform(rng);
                scene.set_transform(object, state.transform)?;
            }
        }
        Ok(())
    }

    /// Edits or removes the avatar at a random index, or spawns an avatar if that index is unused.
    fn edit_avatar(&mut self, rng: &mut Rng) -> TestResult {
        let Self { scene, assets, avatars, .. } = self;
        let avatar_index = rng.usize(..MAX_AVATAR_COUNT);
        let part_index = rng.usize(..AVATAR_PART_COUNT);
        let Some(avatar) = avatars.get_mut(avatar_index) else {
            avatars.push(Avatar::spawn(random_transform(rng), scene, assets)?);
            return Ok(());
        };

        match (rng.u8(..40), &mut avatar.parts[part_index]) {
            (0, _) => scene.remove(avatars.swap_remove(avatar_index).skeleton)?,
            (1..5, _) => {
                let fade = rng.f32();
                let clip = assets.clips[rng.usize(..assets.clips.len())];
                scene.play(avatar.skeleton, Play { fade, ..Play::new(clip) })?;
            }
            (5..10, _) => {
                avatar.transform = random_transform(rng);
                scene.set_transform(avatar.skeleton, avatar.transform)?;
            }
            (_, None) => avatar.spawn_part(part_index, rng.f32(), scene, assets)?,
            (10..22, Some(part)) => {
                scene.remove(part.object)?;
                avatar.parts[part_index] = None;
            }
            (_, Some(part)) => {
                part.morph_weight = rng.f32() * 1.2;
                scene.set_weights(part.object, &[part.morph_weight])?;
            }
        }
        Ok(())
    }

    /// Occasionally changes an asset under its existing handle, or replaces it with an equal asset under a new handle.
    fn edit_asset(&mut self, rng: &mut Rng) -> TestResult {
        let Self { scene, assets, asset_parameters, props, .. } = self;
        let mesh_index = rng.usize(..MESH_COUNT);
        let material_index = rng.usize(..MATERIAL_COUNT);

        match rng.u32(..3000) {
            0..20 => {
                asset_parameters.mesh_detail_levels[mesh_index] = rng.u32(..5);
                scene.replace_mesh(assets.meshes[mesh_index], asset_parameters.create_mesh(mesh_index))?;
            }
            20..100 => {
                let old_mesh = assets.meshes[mesh_index];
                assets.meshes[mesh_index] = scene.add_mesh(asset_parameters.create_mesh(mesh_index))?;
                update_prop_shapes(props, scene, assets)?;
                scene.remove_mesh(old_mesh)?;
            }
            100..160 => {
                asset_parameters.color_indices[material_index] = rng.u32(..);
                let material = asset_parameters.create_material(material_index, assets.texture, assets.shader);
                scene.replace_material(assets.materials[material_index], material)?;
            }
            160..200 => {
                let old_material = assets.materials[material_index];
                let material = asset_parameters.create_material(material_index, assets.texture, assets.shader);
                assets.materials[material_index] = scene.add_material(material)?;
                update_prop_shapes(props, scene, assets)?;
                scene.remove_material(old_material)?;
            }
            200..260 => {
                asset_parameters.texel = [rng.u8(..), rng.u8(..), rng.u8(..), 255];
                let region = Region { width: 2, height: 2, ..Region::default() };
                scene.update_texture(assets.texture, region, &asset_parameters.texel.repeat(4))?;
            }
            260..300 => {
                let old_texture = assets.texture;
                assets.texture = scene.add_texture(asset_parameters.create_texture())?;
                let material = asset_parameters.create_material(TEXTURED_MATERIAL_INDEX, assets.texture, assets.shader);
                scene.replace_material(assets.materials[TEXTURED_MATERIAL_INDEX], material)?;
                scene.remove_texture(old_texture)?;
            }
            300..320 => {
                let old_tint_set = assets.tint_set;
                assets.tint_set = scene.add_property_set(create_tint_set(WHITE))?;
                for prop in props.iter().filter(|prop| prop.state.tint.is_some()) {
                    scene.set_property_set(prop.object, Some(assets.tint_set))?;
                }
                scene.remove_property_set(old_tint_set)?;
            }
            320 => {
                asset_parameters.displacement = rng.u8(..);
                scene.replace_shader(assets.shader, asset_parameters.compile_shader()?)?;
            }
            _ => {}
        }
        Ok(())
    }
}

/// Makes every prop refer to the current handles in `assets`.
fn update_prop_shapes(props: &[Prop], scene: &mut Scene, assets: &Assets) -> TestResult {
    for prop in props {
        scene.set_shape(prop.object, &prop.state.create_shape(assets))?;
    }
    Ok(())
}
