//! Collects instances of the city's pieces, and then spawns them as objects.

use super::facades::{self, FacadeStyle, WALL_SHADE};
use super::grid::{self, CURB_HEIGHT, RIVER_HALF_WIDTH, WATER_LEVEL};
use super::palette::{AUTUMN, LEAVES, NEEDLES};
use super::pieces::Piece;
use crate::math::{direction_from_yaw, upright_transform};
use crate::random::RngExt;
use fastrand::Rng;
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;
use std::f32::consts::{FRAC_PI_2, TAU};
use throng::glam::{Affine3, Quat, Vec3, vec3};
use throng::{Color, Error, Material, MaterialId, Object, ObjectId, PropertySet, Scene, Shape};

/// An object that has not been spawned yet.
#[derive(Clone, Copy)]
struct PieceInstance {
    piece: Piece,
    /// The world transform.
    transform: Affine3,
    /// The `base_color` property, in linear RGB.
    tint: Vec3,
    /// The layer of the facade texture. It is 0 for a piece without a facade.
    texture_layer: i32,
    is_reflection: bool,
}

/// The city under construction. Positions are in meters in the current local frame, angles are in radians, and tints
/// are in linear RGB.
pub struct CityBuilder {
    pub rng: Rng,
    /// The current local frame.
    pub world_from_local: Affine3,
    instances: Vec<PieceInstance>,
}

impl CityBuilder {
    pub fn new(seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed), world_from_local: Affine3::IDENTITY, instances: Vec::new() }
    }

    pub fn instance_count(&self) -> usize {
        self.instances.len()
    }

    /// Returns a random color of the sRGB `palette` in linear RGB, with a small random change in brightness.
    pub fn sample_tint(&mut self, palette: &[u32]) -> Vec3 {
        self.rng.choose_color(palette) * self.rng.sample_range(0.88, 1.05)
    }

    /// Calls `build` in a nested frame that is rotated by `yaw` and translated to `origin`.
    pub fn with_local_frame(&mut self, origin: Vec3, yaw: f32, build: impl FnOnce(&mut Self)) {
        let parent_frame = self.world_from_local;
        self.world_from_local = parent_frame * Affine3::from_rotation_translation(Quat::from_rotation_y(yaw), origin);
        build(self);
        self.world_from_local = parent_frame;
    }

    /// Calls `build` four times, in frames whose +Z axes point toward the four sides of a block.
    pub fn for_each_side(&mut self, mut build: impl FnMut(&mut Self)) {
        for side in 0..4 {
            self.with_local_frame(Vec3::ZERO, side as f32 * FRAC_PI_2, &mut build);
        }
    }

    fn push_instance(&mut self, piece: Piece, transform: Affine3, tint: Vec3, texture_layer: i32) {
        self.instances.push(PieceInstance { piece, transform, tint, texture_layer, is_reflection: false });
    }

    /// Returns the world transform of a piece that is scaled by `size` and translated to `position`.
    fn scaled_transform(&self, position: Vec3, size: Vec3) -> Affine3 {
        self.world_from_local * Affine3::from_scale_rotation_translation(size, Quat::IDENTITY, position)
    }

    /// Adds a piece that is scaled by `size`, and inherits the shear of the current frame.
    pub fn add_scaled(&mut self, piece: Piece, position: Vec3, size: Vec3, tint: Vec3) {
        self.push_instance(piece, self.scaled_transform(position, size), tint, 0);
    }

    /// Adds the walls of one story, with a random texture layer of `style`.
    pub fn add_story(&mut self, piece: Piece, style: FacadeStyle, position: Vec3, size: Vec3, tint: Vec3) {
        let texture_layer = style.choose_layer(&mut self.rng);
        self.push_instance(piece, self.scaled_transform(position, size), tint / WALL_SHADE, texture_layer);
    }

    /// Adds an upright, uniformly scaled piece. The current frame affects its position and heading, but does not shear
    /// it.
    pub fn add_prop(&mut self, piece: Piece, position: Vec3, yaw: f32, scale: f32, tint: Vec3) {
        let forward = self.world_from_local.transform_vector3(direction_from_yaw(yaw));
        let world_position = self.world_from_local.transform_point3(position);
        self.push_instance(piece, upright_transform(world_position, forward.x.atan2(forward.z), scale), tint, 0);
    }

    /// Adds a bar with a square cross-section from `start` to `end`.
    pub fn add_beam(&mut self, start: Vec3, end: Vec3, width: f32, tint: Vec3) {
        let rotation = Quat::from_rotation_arc(Vec3::Y, (end - start).normalize());
        let size = vec3(width, start.distance(end), width);
        let local_transform = Affine3::from_scale_rotation_translation(size, rotation, start);
        self.push_instance(Piece::Block, self.world_from_local * local_transform, tint, 0);
    }

    /// Adds a tree at sidewalk height, with a random species, rotation, color and deviation from `mean_scale`.
    pub fn add_tree(&mut self, x: f32, z: f32, mean_scale: f32, conifer_probability: f32) {
        let is_conifer = self.rng.sample_bool(conifer_probability);
        let has_autumn_leaves = self.rng.sample_bool(0.14);
        let (piece, palette) = match (is_conifer, has_autumn_leaves) {
            (true, _) => (Piece::Conifer, NEEDLES),
            (false, true) => (Piece::Tree, AUTUMN),
            (false, false) => (Piece::Tree, LEAVES),
        };
        let yaw = self.rng.sample_range(0.0, TAU);
        let scale = mean_scale * self.rng.sample_range(0.8, 1.2);
        let tint = self.sample_tint(palette);
        self.add_prop(piece, vec3(x, CURB_HEIGHT, z), yaw, scale, tint);
    }

    /// Adds a copy of each large instance near the river, mirrored in the water plane. The copies are visible through
    /// the transparent water. Higher instances are included from farther away.
    pub fn add_reflections(&mut self) {
        let mirror =
            Affine3::from_scale_rotation_translation(vec3(1.0, -1.0, 1.0), Quat::IDENTITY, Vec3::Y * 2.0 * WATER_LEVEL);
        for index in 0..self.instances.len() {
            let original = self.instances[index];
            let position = original.transform.translation;
            let max_distance = RIVER_HALF_WIDTH + 100.0 + 4.5 * position.y;
            if original.piece.has_reflection() && grid::distance_from_river(position) < max_distance {
                self.instances.push(PieceInstance {
                    transform: mirror * original.transform,
                    // Reflections receive no shadows, so they are darkened instead.
                    tint: original.tint * 0.9,
                    is_reflection: true,
                    ..original
                });
            }
        }
    }

    /// Adds the assets and the objects to `scene`. Returns the objects in the order in which they were added.
    pub fn spawn_objects(mut self, scene: &mut Scene) -> Result<Vec<ObjectId>, Error> {
        let facade_material = facades::create_material(scene, &mut self.rng)?;
        let facade_material = scene.add_material(facade_material)?;
        let plain_material = scene.add_material(Material { roughness: 0.85, ..Material::lit(Color::WHITE) })?;
        let property_set =
            scene.add_property_set(PropertySet::new("city").with("base_color", Color::WHITE).with("layer", 0))?;

        let mut shapes = FxHashMap::default();
        for &PieceInstance { piece, .. } in &self.instances {
            if let Entry::Vacant(entry) = shapes.entry(piece) {
                let material = if piece.has_facade() { facade_material } else { plain_material };
                entry.insert(create_shape(scene, piece, material)?);
            }
        }

        scene.spawn_many(self.instances.iter().map(|instance| {
            let object = Object {
                cast_shadows: instance.piece.casts_shadows() && !instance.is_reflection,
                receive_shadows: !instance.is_reflection,
                ..Object::of(shapes[&instance.piece].clone()).transform(instance.transform)
            };
            object
                .properties(property_set)
                .value("base_color", Color::from(instance.tint))
                .value("layer", instance.texture_layer)
        }))
    }
}

/// Adds the meshes of `piece` to `scene`, and returns its shape. The shape has no LODs if one mesh is drawn at all
/// sizes.
fn create_shape(scene: &mut Scene, piece: Piece, material: MaterialId) -> Result<Shape, Error> {
    let mut levels = Vec::new();
    for level in piece.build_lods() {
        levels.push((Shape::new(scene.add_mesh(level.mesh.into())?, material), level.min_screen_size));
    }
    match levels.as_slice() {
        [(shape, 0.0)] => Ok(shape.clone()),
        _ => Shape::lods(levels),
    }
}
