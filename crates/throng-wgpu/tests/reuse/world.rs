//! A scene together with its description, from which an equal scene without history can be built.

use crate::description::*;
use crate::fixture::TestResult;
use throng::glam::{Affine3, Vec2, Vec3, vec3};
use throng::*;

/// The number of hidden objects between two markers, for which a scatter is cheaper than copies.
const MARKER_ROW_GAP: usize = 400;

/// The handles of one entry of [`SceneDescription::objects`].
#[derive(Clone, Copy)]
pub struct ObjectHandles {
    /// The object that has the transform: the skeleton if there is one, and otherwise `drawn`.
    pub root: ObjectId,
    pub drawn: ObjectId,
}

/// Each list of handles is parallel to the list of the same name in `description`.
pub struct World {
    pub description: SceneDescription,
    pub scene: Scene,
    pub view: View,
    pub textures: Vec<TextureId>,
    pub shader: ShaderId,
    pub materials: Vec<MaterialId>,
    pub meshes: Vec<MeshId>,
    pub property_sets: Vec<PropertySetId>,
    pub rigs: Vec<RigId>,
    pub clips: Vec<ClipId>,
    pub lights: Vec<LightId>,
    pub markers: Vec<ObjectId>,
    pub objects: Vec<ObjectHandles>,
}

impl World {
    /// Builds a new scene and a new view from `description`.
    pub fn new(description: &SceneDescription, limits: Limits) -> TestResult<Self> {
        let mut scene = Scene::new(limits);
        let mut environment = scene.environment();
        environment.sun.direction = vec3(0.3, -0.4, -1.0).normalize();
        scene.set_environment(environment)?;

        let textures = add_assets(&description.textures, |texture| scene.add_texture(texture))?;
        let shader = scene.add_shader(description.compile_shader()?)?;
        let materials: [Material; MATERIAL_COUNT] =
            std::array::from_fn(|material_index| description.build_material(material_index, &textures, shader));
        let rigs = add_assets(&description.rigs, |rig| scene.add_rig(rig))?;
        let mut clips = Vec::new();
        for (&rig, clip) in rigs.iter().zip(&description.clips) {
            clips.push(scene.add_clip(rig, clip)?);
        }

        let mut world = Self {
            description: description.clone(),
            view: build_view(description),
            materials: add_assets(&materials, |material| scene.add_material(material))?,
            meshes: add_assets(&description.meshes, |mesh| scene.add_mesh(mesh))?,
            property_sets: add_assets(&description.property_sets, |set| scene.add_property_set(set))?,
            lights: add_assets(&description.lights, |light| scene.add_light(light))?,
            markers: spawn_permanent_objects(&mut scene, description)?,
            objects: Vec::new(),
            scene,
            textures,
            shader,
            rigs,
            clips,
        };
        world.description.objects.clear();
        for &object in &description.objects {
            world.spawn_object(object)?;
        }
        Ok(world)
    }

    /// Adds `description` to the scene and to the scene's description.
    pub fn spawn_object(&mut self, description: ObjectDescription) -> TestResult {
        let mut object = Object::new(self.meshes[description.mesh_index], self.materials[description.material_index]);
        if let Some(set_index) = description.property_set_index {
            object = object.properties(self.property_sets[set_index]);
        }
        if let Some(tint) = description.tint {
            object = object.value("base_color", tint);
        }
        if let Some(weight) = description.morph_weight {
            object = object.weights([weight]);
        }

        let handles = if let Some(SkeletonDescription { rig_index, clip_time }) = description.skeleton {
            let root = self.scene.spawn(Object::skeleton(self.rigs[rig_index]).transform(description.transform))?;
            self.scene.play(root, Play::new(self.clips[rig_index]).at(clip_time).speed(0.0).fade(0.0))?;
            let skin = Skin::new(JOINT_NAMES.map(|name| (name.into(), Affine3::IDENTITY)))?;
            ObjectHandles { root, drawn: self.scene.spawn(object.skinned(root, &skin))? }
        } else {
            let drawn = self.scene.spawn(object.transform(description.transform))?;
            ObjectHandles { root: drawn, drawn }
        };
        self.objects.push(handles);
        self.description.objects.push(description);
        Ok(())
    }

    /// Removes one object from the scene and from the scene's description.
    pub fn remove_object(&mut self, object_index: usize) -> TestResult {
        self.description.objects.remove(object_index);
        Ok(self.scene.remove(self.objects.remove(object_index).root)?)
    }

    /// Removes every object for which `predicate` returns true.
    pub fn remove_objects(&mut self, predicate: impl Fn(&ObjectDescription) -> bool) -> TestResult {
        while let Some(object_index) = self.description.objects.iter().position(&predicate) {
            self.remove_object(object_index)?;
        }
        Ok(())
    }

    pub fn build_material(&self, material_index: usize) -> Material {
        self.description.build_material(material_index, &self.textures, self.shader)
    }
}

/// Returns a view with shadows, whose image does not depend on earlier frames.
pub fn build_view(description: &SceneDescription) -> View {
    let mut view = View::new(description.camera);
    view.shadows = Some(description.shadows);
    view.batching = description.batching;
    view.throttle = None;
    view
}

fn add_assets<T: Clone, Id>(assets: &[T], add_asset: impl FnMut(T) -> Result<Id, Error>) -> Result<Vec<Id>, Error> {
    assets.iter().cloned().map(add_asset).collect()
}

/// Spawns the wall and the markers, and returns the markers.
fn spawn_permanent_objects(scene: &mut Scene, description: &SceneDescription) -> TestResult<Vec<ObjectId>> {
    let material = scene.add_material(Material::lit(Color::srgb(0xa0a0a0)))?;
    let wall_mesh = scene.add_mesh(Mesh::quad(Vec2::splat(14.0)))?;
    scene.spawn(Object::new(wall_mesh, material).at(Vec3::Z * WALL_Z))?;

    let marker_mesh = scene.add_mesh(Mesh::cube(0.6))?;
    let hidden_object = Object { visible: false, ..Object::new(marker_mesh, material) };
    let mut markers = Vec::new();
    for transform in description.marker_transforms {
        markers.push(scene.spawn(Object::new(marker_mesh, material).transform(transform))?);
        scene.spawn_many(std::iter::repeat_n(hidden_object.clone(), MARKER_ROW_GAP))?;
    }
    Ok(markers)
}
