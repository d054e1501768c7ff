//! LOD selection, the cutoff and the transparent order follow the pose that is drawn.

use crate::fixture::*;
use throng::{glam::*, *};

/// The ways in which a test moves and scales a mesh.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Deformer {
    Clip,
    HostPose,
    OwnWeights,
    JointWeights,
    /// A rigid object's transform, whose results the others must reproduce.
    Transform,
}

const DEFORMERS: [Deformer; 4] = [Deformer::Clip, Deformer::HostPose, Deformer::OwnWeights, Deformer::JointWeights];
/// The translation and the scale of the mesh at the end of its motion. It starts at the identity.
const FINAL_TRANSLATION: Vec3 = Vec3::new(0.0, 0.0, -30.0);
const FINAL_SCALE: f32 = 0.3;
const FRAME_COUNT: usize = 32;

/// A LOD group of two transparent spheres that recedes through a transparent pane.
struct RecedingObject {
    scene: Scene,
    deformer: Deformer,
    skeleton: ObjectId,
    object: ObjectId,
    meshes: Vec<MeshId>,
}

impl RecedingObject {
    fn new(deformer: Deformer, blend: Blend, has_lod_levels: bool) -> Self {
        let mut scene = create_scene();
        let material = scene.add_material(Material::default().blend(blend)).unwrap();
        let mut meshes = Vec::new();
        for segment_count in [16, 8] {
            let mut mesh = Mesh::sphere(1.0, segment_count);
            if deformer != Deformer::Transform {
                mesh = append_target(bind_mesh(mesh, 0), |position| FINAL_TRANSLATION + position * (FINAL_SCALE - 1.0));
                mesh = append_target(mesh, |position| position * 500.0);
            }
            meshes.push(scene.add_mesh(mesh).unwrap());
        }
        let [near_level, far_level] = [0, 1].map(|index| Shape::new(meshes[index], material));
        let shape =
            if has_lod_levels { Shape::lods([(near_level, 0.1), (far_level, 0.0)]).unwrap() } else { near_level };

        let rig = add_single_joint_rig(&mut scene, Vec3::ZERO, 2);
        let skeleton = scene.spawn(Object::skeleton(rig)).unwrap();
        let object = match deformer {
            Deformer::Clip | Deformer::HostPose => Object::of(shape).skinned(skeleton, &create_skin(&[JOINT])),
            Deformer::JointWeights => Object::of(shape).weights_from(skeleton, 0),
            // The large weight leaves large culling bounds behind.
            Deformer::OwnWeights => Object::of(shape).weights([0.0, 1.0]),
            Deformer::Transform => Object::of(shape),
        };
        let object = scene.spawn(object).unwrap();

        let mut clip = create_clip(Keys::Translations(vec![Vec3::ZERO, FINAL_TRANSLATION]));
        clip.tracks.extend(create_clip(Keys::Scales(vec![Vec3::ONE, Vec3::splat(FINAL_SCALE)])).tracks);
        clip.tracks.extend(create_clip(Keys::Weights(vec![0.0, 0.0, 1.0, 0.0])).tracks);
        let clip = scene.add_clip(rig, &clip).unwrap();
        scene.play(skeleton, Play::new(clip).once()).unwrap();

        let pane_mesh = scene.add_mesh(Mesh::quad(Vec2::splat(20.0))).unwrap();
        let pane_material = scene.add_material(Material::default().blend(Blend::Alpha)).unwrap();
        scene.spawn(Object::new(pane_mesh, pane_material).at(Vec3::NEG_Z * 4.0)).unwrap();
        meshes.push(pane_mesh);
        Self { scene, deformer, skeleton, object, meshes }
    }

    /// Returns the indices of the meshes that each frame of the motion draws, in draw order.
    fn record_frames(mut self, mut view: View) -> Vec<Vec<usize>> {
        view.throttle = None;
        let mut frames = Vec::new();
        for frame in 1..=FRAME_COUNT {
            let progress = frame as f32 / FRAME_COUNT as f32;
            let scale = Vec3::splat(1.0 + (FINAL_SCALE - 1.0) * progress);
            let transform =
                Affine3::from_scale_rotation_translation(scale, Quat::IDENTITY, FINAL_TRANSLATION * progress);
            match self.deformer {
                Deformer::Clip | Deformer::JointWeights => self.scene.advance(1.0 / FRAME_COUNT as f32),
                Deformer::HostPose => self.scene.set_model_pose(self.skeleton, &[transform]),
                Deformer::OwnWeights => self.scene.set_weights(self.object, &[progress]),
                Deformer::Transform => self.scene.set_transform(self.object, transform),
            }
            .unwrap();

            let instances = plan_instances(&mut self.scene, &view);
            let find_mesh_index = |instance: &Instance| self.meshes.iter().position(|&mesh| mesh == instance.mesh);
            frames.push(instances.iter().filter_map(find_mesh_index).collect());
        }
        frames
    }
}

/// Checks that every deformer gives the same draws as moving a rigid object, and that those change during the motion.
#[track_caller]
fn assert_same_as_rigid(blend: Blend, has_lod_levels: bool, cutoff: Option<Cutoff>) {
    let record_frames = |deformer| {
        let mut view = create_view(5.0);
        view.cutoff = cutoff;
        RecedingObject::new(deformer, blend, has_lod_levels).record_frames(view)
    };
    let expected = record_frames(Deformer::Transform);
    assert_ne!(expected.first(), expected.last());
    for deformer in DEFORMERS {
        assert_eq!(record_frames(deformer), expected, "{deformer:?}");
    }
}

#[test]
fn the_lod_level_follows_the_pose() {
    assert_same_as_rigid(Blend::Opaque, true, None);
}

#[test]
fn the_transparent_order_follows_the_pose() {
    assert_same_as_rigid(Blend::Alpha, false, None);
    assert_same_as_rigid(Blend::Alpha, true, None);
}

#[test]
fn the_cutoff_follows_the_pose() {
    assert_same_as_rigid(Blend::Opaque, false, Some(Cutoff::default().distance(1, 20.0)));
    assert_same_as_rigid(Blend::Opaque, false, Some(Cutoff::default().min_height(0.08)));
}

#[test]
fn each_transparent_part_is_sorted_by_its_own_joints() {
    let mut scene = create_scene();
    let view = create_view(10.0);
    let joints = ["first", "second"].map(|name| Joint::new(name, None, Transform::IDENTITY));
    let rig = scene.add_rig(Rig { joints: joints.into() }).unwrap();
    let material = scene.add_material(Material::default().blend(Blend::Alpha)).unwrap();
    let meshes = [0, 1].map(|joint| scene.add_mesh(bind_mesh(Mesh::quad(Vec2::ONE), joint)).unwrap());
    let skeleton = scene.spawn(Object::skeleton(rig)).unwrap();
    let shape = Shape::from_parts(meshes.map(|mesh| (mesh, material)));
    scene.spawn(Object::of(shape).skinned(skeleton, &create_skin(&["first", "second"]))).unwrap();

    for (depth, expected) in [(0.1, [meshes[1], meshes[0]]), (-0.1, meshes)] {
        scene.set_pose(skeleton, &[Transform::at(Vec3::Z * depth), Transform::IDENTITY]).unwrap();
        let drawn_meshes: Vec<_> = plan_instances(&mut scene, &view).iter().map(|instance| instance.mesh).collect();
        assert_eq!(drawn_meshes, expected);
    }
}
