//! Tests skeletons, skinning and morphing. The helpers here deform vertices from the mock backend's tables, as a
//! vertex shader does.

mod errors;
mod palettes;
mod player;
mod random;
mod reference;
mod throttling;

use crate::fixture::{Fixture, record_draws};
use std::collections::BTreeMap;
use throng::backend::{InstanceId, PageId};
use throng::glam::{Affine3, DVec3, Quat, Vec3};
use throng::*;

/// The world-space vertex positions of each object.
type ObjectVertices = BTreeMap<ObjectId, Vec<DVec3>>;

/// The results of one executed frame.
struct AnimatedFrame {
    stats: Stats,
    /// The deformed vertices of the objects in the first pass.
    vertices: ObjectVertices,
}

impl AnimatedFrame {
    /// Returns the mean world-space position of the vertices of object `id`, which must have been drawn.
    fn compute_centroid(&self, id: ObjectId) -> Vec3 {
        let positions = &self.vertices[&id];
        (positions.iter().sum::<DVec3>() / positions.len() as f64).as_vec3()
    }
}

/// Returns the mesh of the first part of object `id`, if it has a part.
fn find_first_mesh(scene: &Scene, id: ObjectId) -> Option<&Mesh> {
    scene.object(id).unwrap().shape.parts().next().map(|part| scene.mesh(part.mesh).unwrap())
}

impl Fixture {
    /// Advances the animation clock by `seconds`, executes a frame, and deforms every object that it draws.
    fn step_animation(&mut self, seconds: f32) -> AnimatedFrame {
        self.scene.advance(seconds).unwrap();
        let plan = self.scene.plan([&self.view]).unwrap();
        let draws = record_draws(&plan, &self.view, 0);
        let stats = plan.stats();
        self.backend.execute_plan(plan);

        let mut vertices = ObjectVertices::new();
        for recorded in &draws {
            for instance in &recorded.instances {
                let row = InstanceId(instance.id).row();
                vertices.insert(instance.object, self.deform_vertices(instance.object, recorded.draw.page, row));
            }
        }
        AnimatedFrame { stats, vertices }
    }

    /// Morphs, skins and transforms the first mesh of object `id` with the uploaded data in `row` of `page`.
    fn deform_vertices(&self, id: ObjectId, page: PageId, row: usize) -> Vec<DVec3> {
        let reader = self.backend.page_reader(page, 0);
        let pose = reader.pose(row);
        let mesh = find_first_mesh(&self.scene, id).unwrap();

        let mut positions = Vec::new();
        for (vertex_index, &rest_position) in mesh.vertices.positions.iter().enumerate() {
            let weighted_targets = mesh.targets.iter().zip(pose.morph_weights());
            let morph_offset: Vec3 =
                weighted_targets.map(|(target, weight)| target.positions[vertex_index] * weight).sum();
            let mut position = rest_position + morph_offset;
            if pose.is_skinned()
                && let Some(influences) = mesh.vertices.influences.get(vertex_index)
            {
                position = influences
                    .iter()
                    .map(|(joint, weight)| pose.skin_matrix(joint.into()).transform_point3(position) * weight)
                    .sum();
            }
            positions.push(reader.transform(row).transform_point3(position).as_dvec3());
        }
        positions
    }

    /// Adds a small cube mesh that is weighted entirely to joint `skin_joint_index`, and describes an object with it.
    fn describe_weighted_cube(&mut self, skin_joint_index: u16) -> Object {
        let mut mesh = Mesh::cube(0.2);
        mesh.vertices.influences = vec![Influences::new([(skin_joint_index, 1.0)]); mesh.vertices.positions.len()];
        Object::new(self.scene.add_mesh(mesh).unwrap(), self.material)
    }
}

/// The index of the joint "hand" in the rig of [`ArmAssets`].
const HAND_JOINT_INDEX: usize = 2;

/// The assets of an arm whose joints "root", "elbow" and "hand" are 1 m apart along +X.
struct ArmAssets {
    rig: RigId,
    /// Rotates the root about Z by one radian and back, in four seconds.
    swing_clip: ClipId,
    hand_skin: Skin,
    /// A cube that is centered on the hand when it is skinned with `hand_skin`.
    hand_part: Object,
}

/// The objects of one spawned arm.
#[derive(Clone, Copy)]
struct Arm {
    skeleton: ObjectId,
    hand: ObjectId,
}

impl ArmAssets {
    fn new(fixture: &mut Fixture) -> Self {
        let joints = vec![
            Joint::new("root", None, Transform::IDENTITY),
            Joint::new("elbow", Some(0), Transform::at(Vec3::X)),
            Joint::new("hand", Some(1), Transform::at(Vec3::X)),
        ];
        let rig = fixture.scene.add_rig(Rig { joints }).unwrap();

        let keys = Keys::Rotations([0.0, 1.0, 0.0].map(Quat::from_rotation_z).into());
        let tracks = vec![Track::linear("root", vec![0.0, 2.0, 4.0], keys)];
        let swing_clip = fixture.scene.add_clip(rig, &Clip { tracks, ..Clip::default() }).unwrap();
        Self { rig, swing_clip, hand_skin: create_skin(["hand"]), hand_part: fixture.describe_weighted_cube(0) }
    }

    /// Spawns a skeleton that plays `swing_clip`, and a skinned hand.
    fn spawn_arm(&self, fixture: &mut Fixture, position: Vec3) -> Arm {
        let skeleton = fixture.scene.spawn(Object::skeleton(self.rig).at(position)).unwrap();
        fixture.scene.play(skeleton, Play::new(self.swing_clip)).unwrap();
        let hand = fixture.scene.spawn(self.hand_part.clone().skinned(skeleton, &self.hand_skin)).unwrap();
        Arm { skeleton, hand }
    }
}

impl Arm {
    /// Evaluates the exact world-space position of the hand joint, regardless of throttling.
    fn evaluate_hand_position(&self, scene: &Scene) -> Vec3 {
        let model_position = scene.pose(self.skeleton).unwrap()[HAND_JOINT_INDEX].translation;
        scene.world_transform(self.skeleton).unwrap().transform_point3(model_position)
    }
}

/// Creates a skin whose inverse bind matrices are all the identity.
fn create_skin<const N: usize>(joint_names: [&str; N]) -> Skin {
    Skin::new(joint_names.map(|name| (name.into(), Affine3::IDENTITY))).unwrap()
}

/// Asserts that two positions are less than 2 mm apart.
#[track_caller]
fn assert_near(actual: Vec3, expected: Vec3) {
    assert!(actual.distance(expected) < 2e-3, "the position is {actual}; expected {expected}");
}
