//! Assets and plan queries that the tests share.

use throng::{glam::*, *};

/// The name of the only joint of [`add_single_joint_rig`].
pub const JOINT: &str = "joint";

pub fn create_scene() -> Scene {
    Scene::new(Limits::default())
}

/// Creates a view that looks at the origin from `distance` meters along +Z, and that switches LOD levels immediately.
pub fn create_view(distance: f32) -> View {
    let mut view = View::new(Camera::perspective(1.0, 1.0).look_at(Vec3::Z * distance, Vec3::ZERO));
    view.lod = Lod { hysteresis: 0.0, fade_frames: 0, ..Lod::default() };
    view
}

/// Adds a rig with one joint at `rest_position`, which has `weight_count` morph weights.
pub fn add_single_joint_rig(scene: &mut Scene, rest_position: Vec3, weight_count: usize) -> RigId {
    let joint = Joint { weights: vec![0.0; weight_count], ..Joint::new(JOINT, None, Transform::at(rest_position)) };
    scene.add_rig(Rig { joints: vec![joint] }).unwrap()
}

/// Creates a skin whose joints have `names`, and the identity as their inverse bind matrices.
pub fn create_skin(names: &[&str]) -> Skin {
    Skin::new(names.iter().map(|name| (name.to_string(), Affine3::IDENTITY))).unwrap()
}

/// Returns `mesh` with all of its vertices bound to the skin's joint `joint_index`.
pub fn bind_mesh(mut mesh: Mesh, joint_index: u16) -> Mesh {
    mesh.vertices.influences = vec![Influences::new([(joint_index, 1.0)]); mesh.vertices.positions.len()];
    mesh
}

/// Returns `mesh` with one more morph target, which moves each vertex by the result of `compute_offset`.
pub fn append_target(mut mesh: Mesh, compute_offset: impl Fn(Vec3) -> Vec3) -> Mesh {
    let positions = mesh.vertices.positions.iter().copied().map(compute_offset).collect();
    mesh.targets.push(MorphTarget { positions, ..MorphTarget::default() });
    mesh
}

/// Creates a clip of one second that interpolates [`JOINT`] between the two values of `keys`.
pub fn create_clip(keys: Keys) -> Clip {
    Clip { tracks: vec![Track::linear(JOINT, vec![0.0, 1.0], keys)], ..Clip::default() }
}

/// Plans and commits a frame, and returns the instances of the first pass of `view` in draw order.
pub fn plan_instances(scene: &mut Scene, view: &View) -> Vec<Instance> {
    let plan = scene.plan([view]).unwrap();
    let draws = plan.draws(view, 0).unwrap();
    let instances = draws.iter().flat_map(|draw| plan.instances(view, draw).unwrap()).collect();
    plan.commit();
    instances
}

/// Plans and commits a frame, and returns the object of each instance in draw order.
pub fn plan_objects(scene: &mut Scene, view: &View) -> Vec<ObjectId> {
    plan_instances(scene, view).iter().map(|instance| instance.object).collect()
}

/// Plans and commits a frame, and returns the world-space sphere with which it culls `object`.
pub fn plan_sphere(scene: &mut Scene, view: &View, object: ObjectId) -> Vec4 {
    scene.plan([view]).unwrap().commit();
    scene.sphere(object).unwrap().expect("the object is drawable")
}

#[track_caller]
pub fn assert_near(actual: Vec3, expected: Vec3) {
    assert!(actual.distance(expected) < 2e-3, "expected {expected}, got {actual}");
}
