//! The scene that most workloads use: unlit cuboids scattered in a sphere around a rotating camera.

use super::FRAME_RATE;
use super::lcg::Lcg;
use crate::{BuildResult, Demo};
use std::f32::consts::FRAC_PI_2;
use throng::glam::camera::rh::proj::directx;
use throng::glam::{Affine3, DVec3, Quat, Vec3, Vec3Swizzles, vec3};
use throng::{Camera, Color, Error, Material, MaterialId, Mesh, MeshId, Object, ObjectId, PropertySetId, Scene, View};

/// The number of meshes, and of materials, that scattered cuboids use.
pub(super) const VARIANT_COUNT: usize = 16;
/// The clear color, in sRGB.
pub(super) const BACKGROUND: u32 = 0x2b2c2f;
/// The radius of the sphere that the cuboids fill, in meters.
pub(super) const SPHERE_RADIUS: f32 = 500.0;

/// The application-side state of a workload: its objects, their assets and its camera.
pub(super) struct Cuboids {
    pub ids: Vec<ObjectId>,
    /// The transform of each object, in the order of `ids`. Only the edits that read it keep it current.
    pub transforms: Vec<Affine3>,
    pub rng: Lcg,
    pub meshes: Vec<MeshId>,
    pub materials: Vec<MaterialId>,
    /// The property set of the objects that `sample_object` returns.
    pub properties: Option<PropertySetId>,
    eye: DVec3,
    /// The camera's rotation about the Y axis in each frame.
    degrees_per_frame: f32,
}

/// The scene edits that a workload makes in each frame.
pub(super) trait FrameEdit: Send + 'static {
    /// Makes the edits of one frame. `frame` is the time in frames.
    fn apply(&mut self, scene: &mut Scene, cuboids: &mut Cuboids, frame: f32) -> Result<(), Error>;
}

impl Cuboids {
    /// Creates the state for a camera that rotates at the origin, without any objects.
    pub fn new(meshes: Vec<MeshId>, materials: Vec<MaterialId>) -> Self {
        Self {
            ids: Vec::new(),
            transforms: Vec::new(),
            rng: Lcg::new(),
            meshes,
            materials,
            properties: None,
            eye: DVec3::ZERO,
            degrees_per_frame: 0.5,
        }
    }

    /// Fixes the camera on the +Z axis, `distance` meters from the origin and facing it.
    pub fn with_fixed_camera(self, distance: f32) -> Self {
        Self { eye: DVec3::Z * f64::from(distance), degrees_per_frame: 0.0, ..self }
    }

    /// Spawns cuboids with random meshes, materials and positions around a rotating camera.
    pub fn spawn_scattered(scene: &mut Scene, object_count: usize) -> Result<Self, Error> {
        Self::spawn_scattered_with_properties(scene, object_count, None)
    }

    /// Does the same as [`spawn_scattered`](Self::spawn_scattered), and gives each cuboid the set `properties`.
    pub fn spawn_scattered_with_properties(
        scene: &mut Scene,
        object_count: usize,
        properties: Option<PropertySetId>,
    ) -> Result<Self, Error> {
        let mut cuboids = Self::new(add_cuboid_meshes(scene, VARIANT_COUNT)?, add_materials(scene)?);
        cuboids.properties = properties;
        cuboids.spawn_objects(scene, object_count, |cuboids, _| cuboids.sample_object())
    }

    /// Spawns cuboids that have one material and a distinct mesh each, in front of a fixed camera.
    pub fn spawn_unique(scene: &mut Scene, object_count: usize) -> Result<Self, Error> {
        let cuboids =
            Self::new(add_cuboid_meshes(scene, object_count)?, add_materials(scene)?).with_fixed_camera(150.0);
        cuboids.spawn_objects(scene, object_count, |cuboids, index| {
            Object::new(cuboids.meshes[index], cuboids.materials[0]).at(cuboids.rng.sample_sphere(100.0))
        })
    }

    /// Spawns more cuboids outside the sphere, in the two cones about the Y axis that the rotating frustum never
    /// intersects. 900,000 have about the density of the first 100,000. They are adjacent to the frustum, so no single
    /// bounds test can reject them all.
    pub fn spawn_outside_frustum(self, scene: &mut Scene, object_count: usize) -> Result<Self, Error> {
        /// The offset of the cones, in meters, which keeps the largest bounding sphere outside the frustum.
        const MARGIN: f32 = 2.0;

        self.spawn_objects(scene, object_count, |cuboids, _| {
            loop {
                let position = cuboids.rng.sample_sphere(3.2 * SPHERE_RADIUS);
                if position.length() > SPHERE_RADIUS && position.y.abs() > position.xz().length() + MARGIN {
                    return cuboids.sample_variant().at(position);
                }
            }
        })
    }

    /// Spawns the objects that `create_object` returns for the indices `0..object_count`, and records their ids and
    /// transforms.
    pub fn spawn_objects(
        mut self,
        scene: &mut Scene,
        object_count: usize,
        create_object: fn(&mut Self, usize) -> Object,
    ) -> Result<Self, Error> {
        self.transforms.reserve_exact(object_count);
        let ids = scene.spawn_many((0..object_count).map(|index| {
            let object = create_object(&mut self, index);
            self.transforms.push(object.transform);
            object
        }))?;
        self.ids.extend(ids);
        Ok(self)
    }

    /// Returns an object with a random mesh and material, at a random position in the sphere.
    #[inline]
    pub fn sample_object(&mut self) -> Object {
        self.sample_variant().at(self.rng.sample_sphere(SPHERE_RADIUS))
    }

    /// Returns an object with a random mesh and material, at the origin.
    #[inline]
    fn sample_variant(&mut self) -> Object {
        let mesh = self.meshes[self.rng.sample_index(self.meshes.len())];
        let material = self.materials[self.rng.sample_index(self.materials.len())];
        Object { properties: self.properties, ..Object::new(mesh, material) }
    }

    /// Returns a workload in which only the camera moves. It frees the ids and transforms, which no edit reads.
    pub fn into_static_workload(self) -> BuildResult {
        Self { ids: Vec::new(), transforms: Vec::new(), ..self }.into_workload(NoEdit)
    }

    /// Returns a workload that applies `edit` in each frame.
    pub fn into_workload(self, edit: impl FrameEdit) -> BuildResult {
        Ok(Box::new(CuboidWorkload { cuboids: self, edit }))
    }
}

/// Adds `mesh_count` cuboid meshes with distinct heights from 1 m to 2 m.
pub(super) fn add_cuboid_meshes(scene: &mut Scene, mesh_count: usize) -> Result<Vec<MeshId>, Error> {
    (0..mesh_count)
        .map(|index| scene.add_mesh(Mesh::cuboid(vec3(1.0, 1.0 + index as f32 / mesh_count as f32, 1.0))))
        .collect()
}

/// Adds `VARIANT_COUNT` unlit materials of distinct hues.
pub(super) fn add_materials(scene: &mut Scene) -> Result<Vec<MaterialId>, Error> {
    (0..VARIANT_COUNT).map(|index| scene.add_material(Material::unlit(color_from_hue(index as f32 * 22.0)))).collect()
}

/// Creates a camera with a vertical field of view of 90 degrees.
pub(super) fn create_camera(aspect: f32) -> Camera {
    Camera::new(directx::perspective(FRAC_PI_2, aspect, 0.1, 1000.0))
}

/// Returns the fully saturated sRGB color whose HSV hue is `degrees`.
pub(super) fn color_from_hue(degrees: f32) -> Color {
    let sextant = (Vec3::splat(degrees / 60.0) + vec3(0.0, 4.0, 2.0)) % 6.0;
    let [r, g, b] = (((sextant - 3.0).abs() - 1.0).clamp(Vec3::ZERO, Vec3::ONE) * 255.0).round().to_array();
    Color::srgb(u32::from_be_bytes([0, r as u8, g as u8, b as u8]))
}

struct NoEdit;

impl FrameEdit for NoEdit {
    fn apply(&mut self, _: &mut Scene, _: &mut Cuboids, _: f32) -> Result<(), Error> {
        Ok(())
    }
}

/// The [`Demo`] that rotates the camera and applies `edit` in each frame.
struct CuboidWorkload<E> {
    cuboids: Cuboids,
    edit: E,
}

impl<E: FrameEdit> Demo for CuboidWorkload<E> {
    fn background_color(&self) -> Color {
        Color::srgb(BACKGROUND)
    }

    fn create_view(&self, aspect: f32) -> View {
        View::new(Camera { position: self.cuboids.eye, ..create_camera(aspect) })
    }

    fn update(&mut self, scene: &mut Scene, view: &mut View, seconds: f32) -> Result<(), Error> {
        let frame = seconds * FRAME_RATE;
        view.camera.rotation = Quat::from_rotation_y((frame * self.cuboids.degrees_per_frame).to_radians());
        self.edit.apply(scene, &mut self.cuboids, frame)
    }
}
