//! Imports a model into a scene, and provides access to the resulting objects and assets.

use throng::glam::{Affine3, Vec3, Vec4, vec3};
use throng::*;
use throng_gltf::{Instance, Model, Options, Prefab};

/// A scene with one instance of a model at the origin. Objects are looked up by node name.
pub struct Fixture {
    pub scene: Scene,
    pub prefab: Prefab,
    pub instance: Instance,
    /// Mip level 0 of each layer of each texture, sorted by layer.
    images: Vec<(TextureId, Texture)>,
}

/// Creates a view that contains all test geometry. Dynamic batching is disabled, so the draw count reflects only
/// asset sharing and material folding.
pub fn create_view() -> View {
    let mut view = View::new(Camera::orthographic(100.0, 1.0, 1.0, 100.0).look_at(vec3(0.0, 0.0, 50.0), Vec3::ZERO));
    view.batching = throng::Batching::Instancing;
    view
}

pub fn plan_stats(scene: &mut Scene) -> Stats {
    scene.plan([&create_view()]).unwrap().stats()
}

impl Fixture {
    pub fn new(model: &Model, options: &Options) -> Self {
        Self::with_limits(Limits::default(), model, options)
    }

    pub fn with_limits(limits: Limits, model: &Model, options: &Options) -> Self {
        let mut scene = Scene::new(limits);
        let prefab = model.add_to(&mut scene, options).unwrap();
        let instance = prefab.spawn(&mut scene, Affine3::IDENTITY).unwrap();
        let mut images = Vec::new();
        let mut plan = scene.plan([&create_view()]).unwrap();
        let pending = plan.inspect_uploads();
        let mut uploads: Vec<_> = pending.texture_uploads().filter(|upload| upload.mip_level == 0).collect();
        uploads.sort_by_key(|upload| upload.region.layer);
        for upload in uploads {
            let backend::TextureInfo { width, height, color_space, .. } = upload.info;
            images.push((upload.texture, Texture::new(width, height, color_space, upload.pixels.to_vec())));
        }
        Self { scene, prefab, instance, images }
    }

    pub fn plan_stats(&mut self) -> Stats {
        plan_stats(&mut self.scene)
    }

    pub fn object_id(&self, name: &str) -> ObjectId {
        self.instance.find(name).unwrap()
    }

    pub fn object(&self, name: &str) -> Object {
        self.scene.object(self.object_id(name)).unwrap()
    }

    pub fn world_transform(&self, name: &str) -> Affine3 {
        self.scene.world_transform(self.object_id(name)).unwrap()
    }

    pub fn property_value(&self, name: &str, property: &str) -> Option<Value> {
        self.scene.value(self.object_id(name), property).ok()
    }

    pub fn parts(&self, name: &str) -> Vec<Part> {
        self.object(name).shape.parts().collect()
    }

    pub fn mesh(&self, name: &str) -> &Mesh {
        self.scene.mesh(self.parts(name)[0].mesh).unwrap()
    }

    pub fn material(&self, name: &str) -> &Material {
        self.scene.material(self.parts(name)[0].material).unwrap()
    }

    pub fn texture(&self, map: Map) -> Texture {
        self.texture_layer(map, 0)
    }

    fn texture_layer(&self, map: Map, layer_index: usize) -> Texture {
        let layers: Vec<_> = self.images.iter().filter(|(id, _)| *id == map.texture).collect();
        layers[if layers.len() > 1 { layer_index } else { 0 }].1.clone()
    }

    /// Describes the mesh, transform and effective material of each part after its object's properties are applied,
    /// in spawn order. Two imports that render identically have equal descriptions.
    pub fn describe_parts(&self) -> Vec<String> {
        let mut parts = Vec::new();
        for &id in self.instance.objects() {
            let get_factor = |name| match self.scene.value(id, name) {
                Ok(Value::Color(color)) => color.into(),
                Ok(Value::Vec3(value)) => value.extend(1.0),
                Ok(Value::Float(value)) => Vec4::splat(value),
                _ => Vec4::ONE,
            };
            let layer_index =
                if let Ok(Value::Int(layer_index)) = self.scene.value(id, "layer") { layer_index as usize } else { 0 };
            for part in self.scene.object(id).unwrap().shape.parts() {
                let material = self.scene.material(part.material).unwrap();
                let factors = (
                    Vec4::from(material.base_color) * get_factor("base_color"),
                    material.emissive * get_factor("emissive").truncate(),
                    material.metallic * get_factor("metallic").x,
                    material.roughness * get_factor("roughness").x,
                    material.normal_scale * get_factor("normal_scale").x,
                    material.occlusion_strength * get_factor("occlusion_strength").x,
                    material.alpha_cutoff.map(|cutoff| cutoff * get_factor("alpha_cutoff").x),
                );
                let maps = material
                    .maps()
                    .map(|map| map.map(|map| (self.texture_layer(map, layer_index), map.sampler, map.transform)));
                let geometry = (self.scene.mesh(part.mesh), self.scene.world_transform(id));
                parts.push(format!("{:?}", (geometry, material.shading, material.state, factors, maps)));
            }
        }
        parts
    }
}
