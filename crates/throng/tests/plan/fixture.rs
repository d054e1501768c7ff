//! The fixture and the assertions that all test modules share.

use crate::mock_backend::MockBackend;
use std::fmt::Debug;
use throng::glam::{Vec3, vec3};
use throng::*;

/// A world-space position 10 m in front of the fixture's camera, in the center of its view.
pub const VIEW_CENTER: Vec3 = vec3(0.0, 0.0, -10.0);

/// The size of one object's transform in the GPU table, which is 12 floats.
pub const TRANSFORM_BYTES: usize = 48;

/// The size of one texel of a GPU table, which is the smallest unit of a table upload.
pub const TEXEL_BYTES: usize = 16;

/// A fallible edit of a scene, for tables of test cases.
pub type SceneEdit<'a> = &'a dyn Fn(&mut Scene) -> Result<(), Error>;

/// A copy of a draw and its instances, which outlives the plan.
#[derive(Debug, PartialEq)]
pub struct RecordedDraw {
    pub draw: Draw,
    pub instances: Vec<Instance>,
}

/// A scene with one mesh and one material, a view of it, and a mock backend.
///
/// The camera is at the origin and faces -Z, with a field of view of 90 degrees on both axes.
pub struct Fixture {
    pub scene: Scene,
    pub view: View,
    pub backend: MockBackend,
    /// A cube with a side of 1 m.
    pub cube: MeshId,
    /// The material of the objects that the fixture creates. It starts as `Material::default()`.
    pub material: MaterialId,
}

impl Fixture {
    /// Creates a fixture with instancing and frustum culling only, so that objects at one position are all drawn.
    pub fn new() -> Self {
        let mut scene = Scene::new(Limits::default());
        let cube = scene.add_mesh(Mesh::cube(1.0)).unwrap();
        let material = scene.add_material(Material::default()).unwrap();

        let mut view = View::new(Camera::perspective(std::f32::consts::FRAC_PI_2, 1.0));
        view.batching = Batching::Instancing;
        view.culling = Culling::Frustum;

        Self { scene, view, backend: MockBackend::default(), cube, material }
    }

    /// Like [`new`](Self::new), but with `Culling::All`.
    pub fn with_occlusion_culling() -> Self {
        let mut fixture = Self::new();
        fixture.view.culling = Culling::All;
        fixture
    }

    /// Like [`new`](Self::new), but with the batching mode `batching`.
    pub fn with_batching(batching: Batching) -> Self {
        let mut fixture = Self::new();
        fixture.view.batching = batching;
        fixture
    }

    /// Returns the description of a cube at `position`, without spawning it.
    pub fn describe_cube(&self, position: Vec3) -> Object {
        Object::new(self.cube, self.material).at(position)
    }

    pub fn spawn_cube(&mut self, position: Vec3) -> ObjectId {
        self.scene.spawn(self.describe_cube(position)).unwrap()
    }

    /// Adds `mesh` to the scene, and spawns one object with it at [`VIEW_CENTER`].
    pub fn add_visible_mesh(&mut self, mesh: Mesh) -> MeshId {
        let mesh_id = self.scene.add_mesh(mesh).unwrap();
        self.scene.spawn(Object::new(mesh_id, self.material).at(VIEW_CENTER)).unwrap();
        mesh_id
    }

    /// Plans a frame without committing it, so its changes stay pending.
    pub fn plan_frame(&mut self) -> Plan<'_> {
        self.scene.plan([&self.view]).unwrap()
    }

    /// Plans a frame, executes it on the backend, and returns the draws of its first pass.
    pub fn execute_frame(&mut self) -> Vec<RecordedDraw> {
        let plan = self.scene.plan([&self.view]).unwrap();
        let draws = record_draws(&plan, &self.view, 0);
        self.backend.execute_plan(plan);
        draws
    }

    /// Executes a frame, asserts that its first pass has exactly one draw, and returns that draw.
    #[track_caller]
    pub fn execute_single_draw(&mut self) -> RecordedDraw {
        let mut draws = self.execute_frame();
        assert_eq!(draws.len(), 1, "expected exactly one draw");
        draws.remove(0)
    }

    /// Executes a frame, and returns the objects of its first pass in draw order.
    pub fn collect_visible_objects(&mut self) -> Vec<ObjectId> {
        let draws = self.execute_frame();
        draws.iter().flat_map(|recorded| &recorded.instances).map(|instance| instance.object).collect()
    }

    /// Executes a frame, and returns for each of `ids` whether the first pass draws it.
    pub fn query_visibility<const N: usize>(&mut self, ids: [ObjectId; N]) -> [bool; N] {
        let visible_objects = self.collect_visible_objects();
        ids.map(|id| visible_objects.contains(&id))
    }
}

/// Copies the draws of pass `pass_index` of `view` out of `plan`.
pub fn record_draws(plan: &Plan, view: &View, pass_index: usize) -> Vec<RecordedDraw> {
    let draws = plan.draws(view, pass_index).unwrap();
    let record_draw = |draw: &Draw| {
        let instances = plan.instances(view, draw).unwrap().collect();
        RecordedDraw { draw: draw.clone(), instances }
    };
    draws.iter().map(record_draw).collect()
}

/// Asserts that `result` is an error whose message contains `expected`.
#[track_caller]
pub fn assert_error_contains<T: Debug>(result: Result<T, Error>, expected: &str) {
    let message = result.expect_err(expected).to_string();
    assert!(message.contains(expected), "the message {message:?} does not contain {expected:?}");
}
