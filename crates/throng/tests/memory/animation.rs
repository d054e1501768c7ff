//! Tests the allocations of animated scenes.

use crate::fixture::{Fixture, ORBIT_FRAME_COUNT, ShapeKind, measure_heap_growth};
use throng::glam::{Affine3, Quat, Vec3};
use throng::*;

const JOINT_COUNT: usize = 12;

/// Sixty animated characters and their shared assets.
struct Crowd {
    skeletons: Vec<ObjectId>,
    /// For each skeleton, the rigid object that is attached to its last joint.
    attachments: Vec<ObjectId>,
    clips: [ClipId; 2],
    /// An object whose mesh has joint influences and a morph target. It is not bound to a skeleton.
    deformable_part: Object,
}

fn format_joint_name(joint_index: usize) -> String {
    format!("joint {joint_index}")
}

/// Creates a skin of one joint, whose inverse bind matrix is a translation by `offset_x`.
fn create_skin(joint_index: usize, offset_x: f32) -> Skin {
    Skin::new([(format_joint_name(joint_index), Affine3::from_translation(Vec3::X * offset_x))]).unwrap()
}

/// Creates a chain of joints, each with one morph weight.
fn create_rig() -> Rig {
    let create_joint = |index: usize| Joint {
        weights: vec![0.0],
        ..Joint::new(format_joint_name(index), index.checked_sub(1), Transform::at(Vec3::Y / 8.0))
    };
    Rig { joints: (0..JOINT_COUNT).map(create_joint).collect() }
}

/// Creates a clip of one second, in which every joint rotates to `end_rotation` and its morph weight rises to 1.
fn create_clip(end_rotation: Quat) -> Clip {
    let mut tracks = Vec::new();
    for joint_index in 0..JOINT_COUNT {
        for keys in [Keys::Rotations(vec![Quat::IDENTITY, end_rotation]), Keys::Weights(vec![0.0, 1.0])] {
            tracks.push(Track::linear(format_joint_name(joint_index), vec![0.0, 1.0], keys));
        }
    }
    Clip { tracks, ..Clip::default() }
}

/// Spawns characters that each have a skinned and morphed part, a blob shadow, and an attachment with a child.
fn spawn_crowd(fixture: &mut Fixture) -> Crowd {
    let transforms = fixture.generate_objects(60, ShapeKind::Opaque).map(|object| object.transform);
    let rigid_part = Object::of(fixture.shape(ShapeKind::Opaque));
    let scene = &mut fixture.scene;
    let rig = scene.add_rig(create_rig()).unwrap();
    let clips = [Quat::from_rotation_x(0.2), Quat::from_rotation_z(0.2)]
        .map(|end_rotation| scene.add_clip(rig, &create_clip(end_rotation)).unwrap());

    let mut mesh = Mesh::cube(1.0);
    mesh.vertices.influences = vec![Influences::new([(0, 1.0)]); mesh.vertices.positions.len()];
    mesh.targets.push(MorphTarget { positions: mesh.vertices.positions.clone(), ..MorphTarget::default() });
    let deformable_part = Object::new(scene.add_mesh(mesh).unwrap(), scene.add_material(Material::default()).unwrap());

    let mut skeletons = Vec::new();
    let mut attachments = Vec::new();
    for transform in transforms {
        let skeleton = scene.spawn(Object::skeleton(rig).transform(transform)).unwrap();
        scene.spawn(deformable_part.clone().skinned(skeleton, &create_skin(5, 0.0)).weights_from(skeleton, 2)).unwrap();
        scene.spawn(Object::blob(Blob::new(1.0)).attached(skeleton, 0)).unwrap();
        let attachment = scene.spawn(rigid_part.clone().attached(skeleton, JOINT_COUNT - 1)).unwrap();
        scene.spawn(rigid_part.clone().parent(attachment)).unwrap();
        scene.play(skeleton, Play::new(clips[0])).unwrap();
        skeletons.push(skeleton);
        attachments.push(attachment);
    }
    Crowd { skeletons, attachments, clips, deformable_part }
}

#[test]
fn animated_frame_does_not_allocate() {
    const FRAMES_PER_CLIP: usize = ORBIT_FRAME_COUNT as usize / 2;
    let mut fixture = Fixture::new();
    let crowd = spawn_crowd(&mut fixture);
    let (host_posed_skeletons, playing_skeletons) = crowd.skeletons.split_at(10);
    fixture.scene.set_animation_budget(Some(5));

    let mut posed_count = 0;
    fixture.assert_no_steady_state_allocations(|fixture, frame_index| {
        let scene = &mut fixture.scene;
        let phase = (frame_index % ORBIT_FRAME_COUNT) as usize;
        // In each frame, a different subset of the skeletons starts a cross-fade.
        for &skeleton in playing_skeletons.iter().skip(phase % FRAMES_PER_CLIP).step_by(FRAMES_PER_CLIP) {
            scene.play(skeleton, Play::new(crowd.clips[phase / FRAMES_PER_CLIP]).fade(0.25)).unwrap();
        }
        let host_pose = [Transform::at(Vec3::Y * phase as f32 / 100.0); JOINT_COUNT];
        for &skeleton in host_posed_skeletons {
            scene.set_pose(skeleton, &host_pose).unwrap();
        }
        scene.set_transform(crowd.attachments[20], Affine3::from_rotation_x(phase as f32)).unwrap();

        scene.advance(1.0 / ORBIT_FRAME_COUNT as f32).unwrap();
        posed_count += fixture.execute_frame(frame_index).skeletons_posed;
    });
    assert!(posed_count > 1000, "only {posed_count} skeletons were posed");
}

#[test]
fn unused_bind_poses_are_released() {
    let mut fixture = Fixture::new();
    let crowd = spawn_crowd(&mut fixture);
    let mut spawn_and_remove_part = |iteration: u32| {
        let unique_skin = create_skin(3, iteration as f32);
        let id = fixture.scene.spawn(crowd.deformable_part.clone().skinned(crowd.skeletons[0], &unique_skin)).unwrap();
        fixture.scene.remove(id).unwrap();
    };
    for iteration in 0..10 {
        spawn_and_remove_part(iteration);
    }
    assert_eq!(measure_heap_growth(10..1000, spawn_and_remove_part), 0);
}

#[test]
fn repeated_part_replacement_uses_bounded_memory() {
    let mut fixture = Fixture::new();
    let Crowd { skeletons, deformable_part, .. } = spawn_crowd(&mut fixture);
    let mut parts_by_skeleton = vec![Vec::new(); skeletons.len()];
    let mut replace_parts = |frame_index: u32| {
        let Fixture { scene, rng, .. } = &mut fixture;
        let skeleton_indices: [usize; 5] = std::array::from_fn(|_| rng.usize(..skeletons.len()));
        for skeleton_index in skeleton_indices {
            scene.remove(&parts_by_skeleton[skeleton_index]).unwrap();
            let skins = (0..rng.usize(..8)).map(|_| create_skin(rng.usize(..JOINT_COUNT), rng.u8(..3).into()));
            let parts = skins.map(|skin| deformable_part.clone().skinned(skeletons[skeleton_index], &skin));
            parts_by_skeleton[skeleton_index] = scene.spawn_many(parts).unwrap();
        }
        scene.advance(0.02).unwrap();
        fixture.execute_frame(frame_index);
    };
    let initial_bytes = measure_heap_growth(0..500, &mut replace_parts);
    let added_bytes = measure_heap_growth(500..3000, replace_parts);
    assert!(added_bytes < initial_bytes / 5, "a heap of {initial_bytes} bytes grew by {added_bytes}");
}
