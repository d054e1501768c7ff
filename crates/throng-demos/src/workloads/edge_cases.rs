//! Workloads that are hard to batch: they have few instances of each asset, or edits that invalidate caches.

use super::cuboids::{
    Cuboids, FrameEdit, SPHERE_RADIUS, VARIANT_COUNT, add_cuboid_meshes, add_materials, color_from_hue,
};
use super::edits::compute_displacement;
use throng::glam::{Affine3, Vec3, vec3};
use throng::{Blend, Color, ColorSpace, Error, Material, Mesh, Object, ObjectId, PropertySet, Scene, Texture};

/// Spawns `object_count` cuboids that each have a distinct mesh. `meshes` and `ids` have the same order.
pub(super) fn spawn_many_meshes(scene: &mut Scene, object_count: usize) -> Result<Cuboids, Error> {
    let cuboids = Cuboids::new(add_cuboid_meshes(scene, object_count)?, add_materials(scene)?);
    cuboids.spawn_objects(scene, object_count, |cuboids, index| {
        let object = Object::new(cuboids.meshes[index], cuboids.materials[index % VARIANT_COUNT]);
        object.at(cuboids.rng.sample_sphere(SPHERE_RADIUS))
    })
}

/// Adds `material_count` materials that each have a distinct texture, and spawns ten times as many cuboids.
pub(super) fn spawn_many_materials(scene: &mut Scene, material_count: usize) -> Result<Cuboids, Error> {
    const TEXTURE_SIZE: u32 = 16;
    const OBJECTS_PER_MATERIAL: usize = 10;

    let mut materials = Vec::new();
    for index in 0..material_count {
        let pixels =
            (0..TEXTURE_SIZE * TEXTURE_SIZE).flat_map(|texel| [texel as u8, index as u8, (index >> 8) as u8, 255]);
        let texture =
            scene.add_texture(Texture::new(TEXTURE_SIZE, TEXTURE_SIZE, ColorSpace::Srgb, pixels.collect()))?;
        materials.push(scene.add_material(Material::unlit(Color::WHITE).textured(texture))?);
    }

    let cuboids = Cuboids::new(add_cuboid_meshes(scene, VARIANT_COUNT)?, materials);
    cuboids.spawn_objects(scene, OBJECTS_PER_MATERIAL * material_count, |cuboids, _| cuboids.sample_object())
}

/// Spawns cuboids of one alpha-blended material, with a `base_color` property each.
pub(super) fn spawn_transparent(scene: &mut Scene, object_count: usize) -> Result<Cuboids, Error> {
    let material = scene.add_material(Material::unlit(Color::WHITE.with_alpha(0.5)).blend(Blend::Alpha))?;
    let mut cuboids = Cuboids::new(add_cuboid_meshes(scene, VARIANT_COUNT)?, vec![material]);
    cuboids.properties = Some(scene.add_property_set(PropertySet::new("tinted").with("base_color", Color::WHITE))?);
    cuboids.spawn_objects(scene, object_count, |cuboids, index| {
        cuboids.sample_object().value("base_color", color_from_hue((index % 360) as f32))
    })
}

/// Spawns all cuboids at the origin, in front of a fixed camera.
pub(super) fn spawn_coincident(scene: &mut Scene, object_count: usize) -> Result<Cuboids, Error> {
    let cuboids =
        Cuboids::new(add_cuboid_meshes(scene, VARIANT_COUNT)?, add_materials(scene)?).with_fixed_camera(SPHERE_RADIUS);
    cuboids.spawn_objects(scene, object_count, |cuboids, _| cuboids.sample_object().at(Vec3::ZERO))
}

/// Spawns at least `object_count` cuboids in groups of a parent and ten children. `ids` holds only the parents.
pub(super) fn spawn_hierarchies(scene: &mut Scene, object_count: usize) -> Result<Cuboids, Error> {
    const CHILD_COUNT: usize = 10;
    const MAX_CHILD_DISTANCE: f32 = 5.0;

    let mut cuboids = Cuboids::spawn_scattered(scene, object_count.div_ceil(CHILD_COUNT + 1))?;
    for parent in cuboids.ids.clone() {
        for _ in 0..CHILD_COUNT {
            let child = cuboids.sample_object().at(cuboids.rng.sample_sphere(MAX_CHILD_DISTANCE));
            scene.spawn(child.parent(parent))?;
        }
    }
    Ok(cuboids)
}

/// Moves all objects, with one call of `Scene::set_transform` for each.
pub(super) struct MoveIndividually;

impl FrameEdit for MoveIndividually {
    fn apply(&mut self, scene: &mut Scene, cuboids: &mut Cuboids, frame: f32) -> Result<(), Error> {
        let displacement = compute_displacement(frame);
        for (&id, transform) in cuboids.ids.iter().zip(&mut cuboids.transforms) {
            transform.translation += displacement;
            scene.set_transform(id, *transform)?;
        }
        Ok(())
    }
}

/// Edits a random 1% of the objects, one at a time. An object may be selected more than once.
pub(super) struct EditRandomObjects {
    edit_object: fn(&mut Scene, &mut Cuboids, ObjectId) -> Result<(), Error>,
}

impl EditRandomObjects {
    /// Moves each selected object to a random position.
    pub const TELEPORT: Self = Self {
        edit_object: |scene, cuboids, id| {
            scene.set_transform(id, Affine3::from_translation(cuboids.rng.sample_sphere(SPHERE_RADIUS)))
        },
    };

    /// Assigns a random material to each selected object.
    pub const CHANGE_MATERIAL: Self = Self {
        edit_object: |scene, cuboids, id| {
            scene.set_material(id, 0, cuboids.materials[cuboids.rng.sample_index(VARIANT_COUNT)])
        },
    };
}

impl FrameEdit for EditRandomObjects {
    fn apply(&mut self, scene: &mut Scene, cuboids: &mut Cuboids, _: f32) -> Result<(), Error> {
        for _ in 0..cuboids.ids.len().div_ceil(100) {
            let id = cuboids.ids[cuboids.rng.sample_index(cuboids.ids.len())];
            (self.edit_object)(scene, cuboids, id)?;
        }
        Ok(())
    }
}

/// Replaces a random 0.1% of the objects and their meshes. The scene must come from [`spawn_many_meshes`].
pub(super) struct StreamMeshes;

impl FrameEdit for StreamMeshes {
    fn apply(&mut self, scene: &mut Scene, cuboids: &mut Cuboids, _: f32) -> Result<(), Error> {
        for _ in 0..cuboids.ids.len().div_ceil(1000) {
            let index = cuboids.rng.sample_index(cuboids.ids.len());
            scene.remove(cuboids.ids[index])?;
            scene.remove_mesh(cuboids.meshes[index])?;

            let height = 1.0 + cuboids.rng.sample_fraction();
            cuboids.meshes[index] = scene.add_mesh(Mesh::cuboid(vec3(1.0, height, 1.0)))?;
            let object = Object::new(cuboids.meshes[index], cuboids.materials[index % VARIANT_COUNT]);
            cuboids.ids[index] = scene.spawn(object.at(cuboids.rng.sample_sphere(SPHERE_RADIUS)))?;
        }
        Ok(())
    }
}
