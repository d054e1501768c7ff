//! A scene with an orbiting camera, whose plans are committed without a backend.

use allocation_counter::measure;
use std::ops::Range;
use throng::backend::CommitToken;
use throng::glam::{Quat, Vec3, vec3};
use throng::*;

/// The number of frames in one orbit of the camera.
pub const ORBIT_FRAME_COUNT: u32 = 40;

/// Selects one of the fixture's shapes.
#[derive(Clone, Copy, Debug)]
pub enum ShapeKind {
    Opaque,
    Transparent,
    LodGroup,
}

/// A scene with assets and no objects, and one view of it.
pub struct Fixture {
    pub scene: Scene,
    pub view: View,
    pub rng: fastrand::Rng,
    commit_token: CommitToken,
    /// Indexed by [`ShapeKind`].
    shapes: [Shape; 3],
}

impl Fixture {
    pub fn new() -> Self {
        let mut scene = Scene::new(Limits::default());
        let cube = scene.add_mesh(Mesh::cube(1.0)).unwrap();
        let sphere = scene.add_mesh(Mesh::sphere(1.0, 8)).unwrap();
        let opaque = scene.add_material(Material::default()).unwrap();
        let transparent = scene.add_material(Material::default().blend(Blend::Alpha).double_sided()).unwrap();
        let lod_group = Shape::lods([(Shape::new(sphere, opaque), 0.03), (Shape::new(cube, opaque), 0.0)]).unwrap();
        Self {
            scene,
            view: View::new(Camera::perspective(1.0, 1.8)),
            rng: fastrand::Rng::with_seed(1),
            commit_token: CommitToken::default(),
            shapes: [Shape::new(cube, opaque), Shape::new(cube, transparent), lod_group],
        }
    }

    pub fn shape(&self, kind: ShapeKind) -> Shape {
        self.shapes[kind as usize].clone()
    }

    /// Describes `count` objects at random positions in a horizontal square with a side of 200 m.
    pub fn generate_objects(&mut self, count: usize, kind: ShapeKind) -> impl Iterator<Item = Object> + use<> {
        let mut rng = self.rng.fork();
        let shape = self.shape(kind);
        (0..count).map(move |_| Object::of(shape.clone()).at(vec3(rng.f32() - 0.5, 0.0, rng.f32() - 0.5) * 200.0))
    }

    pub fn spawn_objects(&mut self, count: usize, kind: ShapeKind) -> Vec<ObjectId> {
        let objects = self.generate_objects(count, kind);
        self.scene.spawn_many(objects).unwrap()
    }

    pub fn spawn_all_kinds(&mut self, count_per_kind: usize) -> Vec<ObjectId> {
        let kinds = [ShapeKind::Opaque, ShapeKind::Transparent, ShapeKind::LodGroup];
        kinds.into_iter().flat_map(|kind| self.spawn_objects(count_per_kind, kind)).collect()
    }

    /// Moves the camera to its pose for `frame_index`, and plans and commits a frame.
    pub fn execute_frame(&mut self, frame_index: u32) -> Stats {
        let angle = (frame_index % ORBIT_FRAME_COUNT) as f32 * std::f32::consts::TAU / ORBIT_FRAME_COUNT as f32;
        let camera = &mut self.view.camera;
        camera.rotation = Quat::from_rotation_y(angle);
        camera.position = (camera.rotation * Vec3::Z * 30.0).as_dvec3();

        let upload = self.scene.plan([&self.view]).unwrap().begin_upload(&self.commit_token);
        let stats = upload.plan().stats();
        self.commit_token = upload.commit();
        stats
    }

    /// Calls `step_frame` with each frame index of two orbits, so that buffers reach their final capacity. Then asserts
    /// that three more orbits do not allocate.
    pub fn assert_no_steady_state_allocations(&mut self, mut step_frame: impl FnMut(&mut Self, u32)) {
        let mut step_frames = |frame_indices: Range<u32>| {
            for frame_index in frame_indices {
                step_frame(self, frame_index);
            }
        };
        step_frames(0..2 * ORBIT_FRAME_COUNT);
        assert_eq!(measure(|| step_frames(2 * ORBIT_FRAME_COUNT..5 * ORBIT_FRAME_COUNT)).count_total, 0);
    }
}

/// Calls `iterate` with each of `indices`, and returns the net growth of the heap in bytes.
pub fn measure_heap_growth(indices: Range<u32>, iterate: impl FnMut(u32)) -> i64 {
    measure(|| indices.for_each(iterate)).bytes_current
}
