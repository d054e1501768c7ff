//! A scene paired with its reference model, and the generators of its random contents.

use super::model::{Model, ModelMesh};
use fastrand::Rng;
use std::borrow::Cow;
use throng::glam::{Affine3, Mat3, Mat4, Quat, Vec2, Vec3, Vec4, vec3};
use throng::*;

/// Root objects are spawned within this many meters of the world's center on each axis.
pub const WORLD_HALF_EXTENT: f32 = 100.0;

/// The position of the generated tag bits. It is above 32, so that truncating a tag mask fails the tests.
pub const TAG_SHIFT: u32 = 40;

/// A scene and its model, which receive the same random edits.
pub struct World {
    pub rng: Rng,
    pub scene: Scene,
    pub model: Model,
    pub center: Vec3,
    /// The objects in the scene, in spawn order.
    pub object_ids: Vec<ObjectId>,
    /// The objects that move in every frame.
    pub dynamic_ids: Vec<ObjectId>,
    /// The handle of the most recently removed object.
    pub removed_id: ObjectId,
    meshes: Vec<MeshId>,
    pub materials: Vec<MaterialId>,
    pub shader: ShaderId,
    shapes: Vec<Shape>,
    pub property_sets: Vec<PropertySetId>,
}

impl World {
    /// Adds random assets to `scene`. The world has no objects yet.
    pub fn new(seed: u64, mut scene: Scene, center: Vec3) -> Self {
        let removed_id = scene.spawn(Object::default()).unwrap();
        scene.remove(removed_id).unwrap();
        let shader = scene.add_shader(Shader::default()).unwrap();
        let property_sets = [
            PropertySet::new("one word").with("a", 1.0),
            PropertySet::new("two words").with("b", 2).with("a", 3.0),
            PropertySet::new("wide").with("c", Vec3::ONE).with("m", Mat4::IDENTITY).with("a", 4.0).with("b", Vec2::X),
        ];
        let property_sets = property_sets.map(|set| scene.add_property_set(set).unwrap()).into();

        let mut world = Self {
            rng: Rng::with_seed(seed),
            scene,
            model: Model::default(),
            center,
            object_ids: Vec::new(),
            dynamic_ids: Vec::new(),
            removed_id,
            meshes: Vec::new(),
            materials: Vec::new(),
            shader,
            shapes: Vec::new(),
            property_sets,
        };
        world.add_assets();
        world
    }

    fn add_assets(&mut self) {
        for _ in 0..6 {
            let mesh = self.generate_mesh();
            let mesh_id = self.scene.add_mesh(mesh.clone()).unwrap();
            self.model.meshes.insert(mesh_id, ModelMesh::new(mesh));
            self.meshes.push(mesh_id);

            let material = self.generate_material();
            let material_id = self.scene.add_material(material.clone()).unwrap();
            self.model.materials.insert(material_id, material);
            self.materials.push(material_id);
        }

        self.shapes = [1, 1, 1, 1, 2, 3, 0].map(|part_count| self.generate_shape(part_count)).into();
        for last_min_height in [0.0, 0.01] {
            let levels = [
                (self.generate_shape(2), 0.1),
                (self.generate_shape(1), 0.03),
                (self.generate_shape(1), last_min_height),
            ];
            self.shapes.push(Shape::lods(levels).unwrap());
        }
    }

    /// Excludes LOD groups from the objects that are generated after this call.
    pub fn disable_lod_shapes(&mut self) {
        self.shapes.retain(|shape| shape.lod_levels().count() == 0);
    }

    /// Returns true with a probability of `1 / denominator`.
    pub fn sample_one_in(&mut self, denominator: u32) -> bool {
        self.rng.u32(..denominator) == 0
    }

    pub fn generate_float(&mut self, min: f32, max: f32) -> f32 {
        min + (max - min) * self.rng.f32()
    }

    pub fn generate_vector(&mut self, half_extent: f32) -> Vec3 {
        Vec3::from_array(std::array::from_fn(|_| self.generate_float(-half_extent, half_extent)))
    }

    pub fn generate_mesh(&mut self) -> Mesh {
        let mut mesh = match self.rng.u32(..12) {
            0 => Mesh::default(),
            1 => Mesh { topology: Topology::Lines, ..Mesh::cube(self.generate_float(0.5, 2.0)) },
            2 => Mesh::quad(self.generate_vector(3.0).truncate().abs() + 0.1),
            3..6 => Mesh::sphere(self.generate_float(0.2, 3.0), self.rng.u32(3..6)),
            _ => Mesh::cuboid(self.generate_vector(3.0).abs() + 0.1),
        };
        if self.sample_one_in(4) {
            mesh.vertices.normals.clear();
        }
        if self.sample_one_in(4) {
            mesh.vertices.colors = vec![Color::BLACK; mesh.vertices.positions.len()];
        }

        let offset = self.generate_vector(2.0);
        for position in &mut mesh.vertices.positions {
            *position += offset;
        }
        mesh
    }

    pub fn generate_material(&mut self) -> Material {
        let state = RenderState {
            blend: if self.sample_one_in(3) { Blend::Alpha } else { Blend::Opaque },
            cull: if self.sample_one_in(3) { Cull::None } else { Cull::Back },
            depth_write: self.sample_one_in(5).then(|| self.rng.bool()),
            color_write: !self.sample_one_in(10),
            ..RenderState::default()
        };
        Material { state, shader: self.sample_one_in(4).then_some(self.shader), ..Material::default() }
    }

    pub fn generate_part(&mut self) -> Part {
        Part { mesh: choose(&mut self.rng, &self.meshes), material: choose(&mut self.rng, &self.materials) }
    }

    fn generate_shape(&mut self, part_count: usize) -> Shape {
        Shape::from_parts((0..part_count).map(|_| self.generate_part()).map(|part| (part.mesh, part.material)))
    }

    /// Generates a local transform. Some are zero, flat, mirrored, sheared or large.
    pub fn generate_transform(&mut self, has_parent: bool) -> Affine3 {
        let rotation = Mat3::from_quat(Quat::from_scaled_axis(self.generate_vector(3.0)));
        let scale = match self.rng.u32(..40) {
            0 => Mat3::ZERO,
            1 if !has_parent => Mat3::from_diagonal(vec3(1.0, 0.0, 1.0)),
            2..5 => Mat3::from_diagonal(vec3(-1.0, 1.3, 0.8)),
            5..8 => Mat3::from_cols(Vec3::X, vec3(self.generate_float(-1.0, 1.0), 1.0, 0.0), Vec3::Z),
            8 if !has_parent => Mat3::IDENTITY * 12.0,
            _ => Mat3::IDENTITY * self.generate_float(0.5, 1.5),
        };
        let translation =
            if has_parent { self.generate_vector(5.0) } else { self.center + self.generate_vector(WORLD_HALF_EXTENT) };
        Affine3::from_mat3_translation(rotation * scale, translation)
    }

    /// Generates a value of one of the types that the world's property sets use.
    pub fn generate_value(&mut self, property_type: PropertyType) -> Value {
        match property_type {
            PropertyType::Float => self.rng.f32().into(),
            PropertyType::Int => self.rng.i32(..).into(),
            PropertyType::Vec2 => self.generate_vector(1.0).truncate().into(),
            PropertyType::Vec3 => self.generate_vector(1.0).into(),
            _ => Mat4::from_diagonal(Vec4::splat(self.rng.f32())).into(),
        }
    }

    /// Returns the name and the default value of each property of `set`.
    pub fn collect_default_values(&self, set: Option<PropertySetId>) -> Vec<(Cow<'static, str>, Value)> {
        let Some(set) = set else { return Vec::new() };
        let properties = &self.scene.property_set(set).unwrap().properties;
        properties.iter().map(|(name, value)| (name.clone().into(), *value)).collect()
    }

    /// Generates an object. Each setting is randomized with a probability of about `1 / rarity`.
    pub fn generate_object(&mut self, rarity: u32) -> Object {
        let parent = if self.sample_one_in(rarity) { self.choose_object() } else { None };
        let merging = if self.sample_one_in(rarity) {
            choose(&mut self.rng, &[Merging::On, Merging::Off])
        } else {
            Merging::Auto
        };
        Object {
            animation_binding: None,
            merging,
            shape: choose(&mut self.rng, &self.shapes),
            transform: self.generate_transform(parent.is_some()),
            parent,
            visible: !self.sample_one_in(2 * rarity),
            layers: if self.sample_one_in(rarity) { self.rng.u32(..8) } else { 1 },
            tags: if self.sample_one_in(rarity) { self.rng.u64(..4) << TAG_SHIFT } else { 0 },
            order: if self.sample_one_in(rarity) { self.rng.i32(-1..2) } else { 0 },
            cast_shadows: !self.sample_one_in(rarity),
            receive_shadows: !self.sample_one_in(rarity),
            properties: self.sample_one_in(rarity / 2).then(|| choose(&mut self.rng, &self.property_sets)),
            values: Vec::new(),
        }
    }

    pub fn choose_object(&mut self) -> Option<ObjectId> {
        self.rng.choice(&self.object_ids).copied()
    }

    /// Returns up to `max_count` objects: either consecutive ones in spawn order, or a sample that may have duplicates.
    pub fn choose_objects(&mut self, max_count: usize) -> Vec<ObjectId> {
        let count = if self.sample_one_in(3) { 1 } else { self.rng.usize(..=max_count) };
        let count = count.min(self.object_ids.len());
        if self.rng.bool() {
            let start = self.rng.usize(..=self.object_ids.len() - count);
            return self.object_ids[start..][..count].to_vec();
        }
        (0..count).filter_map(|_| self.choose_object()).collect()
    }
}

/// Returns a clone of a uniformly chosen element of `items`.
pub fn choose<T: Clone>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())].clone()
}
