//! Tests occlusion culling. This file has the fixture that the test modules share.

mod conditions;
mod depth_buffer;
mod invalidation;
mod ray_reference;

use crate::fixture::{Fixture, VIEW_CENTER};
use throng::glam::{Affine3, Vec2, Vec3, vec3};
use throng::*;

/// The occluder is halfway between the camera and the occludee.
const OCCLUDER_POSITION: Vec3 = vec3(0.0, 0.0, -5.0);

/// A quad that covers the whole view, and a cube behind it.
struct OccluderFixture {
    scene: Scene,
    view: View,
    cube: MeshId,
    cube_material: MaterialId,
    /// The occluder's mesh, a square with a side of 12 m.
    quad: MeshId,
    occluder_material: MaterialId,
    occluder: ObjectId,
    occludee: ObjectId,
}

impl OccluderFixture {
    /// Creates the fixture and plans one frame, so that every later edit has cached state to invalidate.
    fn new() -> Self {
        let Fixture { mut scene, view, cube, material: cube_material, .. } = Fixture::with_occlusion_culling();
        let quad = scene.add_mesh(Mesh::quad(Vec2::splat(12.0))).unwrap();
        let occluder_material = scene.add_material(Material::default()).unwrap();
        let occluder = scene.spawn(Object::new(quad, occluder_material).at(OCCLUDER_POSITION)).unwrap();
        let occludee = scene.spawn(Object::new(cube, cube_material).at(VIEW_CENTER)).unwrap();

        let mut fixture = Self { scene, view, cube, cube_material, quad, occluder_material, occluder, occludee };
        assert!(fixture.is_occludee_culled());
        fixture
    }

    fn plan_frame(&mut self) -> Plan<'_> {
        self.scene.plan([&self.view]).unwrap()
    }

    /// Plans a frame without committing it, and returns true if no pass draws the occludee.
    fn is_occludee_culled(&mut self) -> bool {
        let plan = self.scene.plan([&self.view]).unwrap();
        let draws = (0..self.view.passes.len()).flat_map(|pass_index| plan.draws(&self.view, pass_index).unwrap());
        let mut instances = draws.flat_map(|draw| plan.instances(&self.view, draw).unwrap());
        instances.all(|instance| instance.object != self.occludee)
    }

    /// Plans and commits a frame, and returns the objects of pass `pass_index` in draw order.
    fn collect_pass_objects(&mut self, pass_index: usize) -> Vec<ObjectId> {
        let plan = self.scene.plan([&self.view]).unwrap();
        let draws = plan.draws(&self.view, pass_index).unwrap();
        let instances = draws.iter().flat_map(|draw| plan.instances(&self.view, draw).unwrap());
        let objects = instances.map(|instance| instance.object).collect();
        plan.commit();
        objects
    }

    /// Returns the description of a cube with `transform`, without spawning it.
    fn describe_cube(&self, transform: Affine3) -> Object {
        Object::new(self.cube, self.cube_material).transform(transform)
    }

    /// Adds a default material that `configure` has edited.
    fn add_material(&mut self, configure: impl FnOnce(&mut Material)) -> MaterialId {
        let mut material = Material::default();
        configure(&mut material);
        self.scene.add_material(material).unwrap()
    }

    /// Assigns a default material that `configure` has edited to object `id`.
    fn assign_material(&mut self, id: ObjectId, configure: impl FnOnce(&mut Material)) {
        let material = self.add_material(configure);
        self.scene.set_material(id, 0, material).unwrap();
    }

    /// Spawns a cube between the camera and the occluder, with a default material that `configure` has edited.
    fn spawn_foreground_cube(&mut self, render_order: i32, configure: impl FnOnce(&mut Material)) {
        let material = self.add_material(configure);
        self.scene.spawn(Object::new(self.cube, material).at(OCCLUDER_POSITION / 2.0).order(render_order)).unwrap();
    }

    /// Sets the occluder's transform to `transform`, followed by a translation to `OCCLUDER_POSITION`.
    fn transform_occluder(&mut self, transform: Affine3) {
        self.scene.set_transform(self.occluder, Affine3::from_translation(OCCLUDER_POSITION) * transform).unwrap();
    }
}
