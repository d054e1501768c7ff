//! Tests that invalid animation input returns an error that names the cause, and affects no other object.

use super::{Arm, ArmAssets, HAND_JOINT_INDEX, assert_near, create_skin};
use crate::fixture::{Fixture, VIEW_CENTER, assert_error_contains};
use throng::glam::{Affine3, Quat, Vec3};
use throng::*;

#[test]
fn invalid_rigs_skins_and_clips_are_rejected() {
    let mut fixture = Fixture::new();
    let rig = ArmAssets::new(&mut fixture).rig;
    let scene = &mut fixture.scene;

    let create_joint = |name, parent| Joint::new(name, parent, Transform::IDENTITY);
    let rig_cases = [
        (vec![], "the rig has 0 joints; expected 1..=65536"),
        (vec![create_joint("a", None), create_joint("a", None)], "two joints named \"a\""),
        (vec![create_joint("a", Some(0))], "joint \"a\" has parent index 0; expected less than its own index, 0"),
        (vec![Joint::new("a", None, Transform::at(Vec3::NAN))], "rest pose of joint \"a\""),
    ];
    for (joints, expected_message) in rig_cases {
        assert_error_contains(scene.add_rig(Rig { joints }), expected_message);
    }
    let nan_skin = Skin::new([("a".into(), Affine3::NAN)]);
    assert_error_contains(nan_skin, "in the skin's joint \"a\", `inverse_bind_matrix` is (NaN, NaN");

    let two_keys = Keys::Scales(vec![Vec3::ONE; 2]);
    let track_cases = [
        (Track::linear("tail", vec![0.0, 1.0], two_keys.clone()), "the rig has no joints named [\"tail\"]"),
        (
            Track::linear("hand", vec![1.0, 0.0], two_keys.clone()),
            "in clip \"wave\", a track of joint \"hand\" has time 0 at key 1; \
             expected a finite time that is not less than the previous key's",
        ),
        (
            Track::linear("hand", vec![0.0], two_keys),
            "in clip \"wave\", a track of joint \"hand\" has 2 values; \
             expected 1 (per key: 1, or 1 per morph weight, times 3 if cubic)",
        ),
        (Track::linear("hand", vec![0.0], Keys::Weights(vec![1.0])), "morph weights"),
        (
            Track::linear("hand", vec![0.0], Keys::Rotations(vec![Quat::from_array([0.0; 4])])),
            "in clip \"wave\", a track of joint \"hand\" has [0.0, 0.0, 0.0, 0.0] as value 0; \
             expected finite components, and a nonzero length for a rotation",
        ),
    ];
    for (track, expected_message) in track_cases {
        let clip = Clip { name: "wave".into(), tracks: vec![track], root_motion: None };
        assert_error_contains(scene.add_clip(rig, &clip), expected_message);
    }

    let root_motion_clip = Clip { root_motion: Some("hips".into()), ..Clip::default() };
    assert_error_contains(scene.add_clip(rig, &root_motion_clip), "\"hips\"");
    assert_error_contains(Mask::subtree(scene.rig(rig).unwrap(), "spine"), "\"spine\"");
}

#[test]
fn rejected_animation_calls_leave_frame_unchanged() {
    let mut fixture = Fixture::new();
    let assets = ArmAssets::new(&mut fixture);
    let other_assets = ArmAssets::new(&mut fixture);
    let second_joint_cube = fixture.describe_weighted_cube(1);
    let Arm { skeleton, hand } = assets.spawn_arm(&mut fixture, VIEW_CENTER);
    let static_cube = fixture.spawn_cube(VIEW_CENTER);
    let expected_vertices = fixture.step_animation(0.5).vertices;
    let scene = &mut fixture.scene;

    let part = || assets.hand_part.clone();
    let spawn_cases = [
        (part().skinned(skeleton, &create_skin(["paw"])), "the rig has no joints named [\"paw\"]"),
        (part().skinned(static_cube, &assets.hand_skin), "needs a skeleton as its parent"),
        (part().attached(skeleton, 3), "joint index 3 is out of range; the rig's joint count is 3"),
        (
            Object::skeleton(other_assets.rig).weights([1.0]),
            "the object has 1 morph weights; expected at most 0, its morph target count",
        ),
        (Object::blob(Blob::new(-1.0)), "`Blob::radius` is -1; expected a value >= 0 and < 1000000000"),
    ];
    for (object, expected_message) in spawn_cases {
        assert_error_contains(scene.spawn(object), expected_message);
    }

    let play = || Play::new(assets.swing_clip);
    let results = [
        (scene.set_shape(hand, &second_joint_cube.shape), "the mesh uses joint index 1; the skin's joint count is 1"),
        (scene.set_parent(hand, None), "needs a skeleton"),
        (scene.attach(hand, skeleton, 0), "both skinned and attached"),
        (scene.attach(static_cube, skeleton, 3), "out of range"),
        (scene.set_ground(static_cube, Vec3::ZERO, Vec3::Y), "not a blob"),
        (scene.play(hand, play()), "not a skeleton"),
        (
            scene.play(skeleton, Play::new(other_assets.swing_clip)),
            "the clip was added to a different rig than the skeleton's",
        ),
        (scene.play(skeleton, play().speed(f32::NAN)), "speed"),
        (scene.play(skeleton, play().mask(&Mask::new([1.0]))), "mask"),
        (scene.stop(skeleton, 0, -1.0), "fade"),
        (scene.adjust(skeleton, 0, 1.0, 2.0), "weight"),
        (scene.advance(-1.0), "`seconds` is -1; expected a value >= 0 and < 1000000000"),
        (scene.set_importance(skeleton, 0.0), "importance"),
        (
            scene.set_pose(skeleton, &[Transform::IDENTITY]),
            "the pose has 1 transforms; expected 3, one for each joint of the rig",
        ),
        (scene.set_model_pose(skeleton, &[Affine3::IDENTITY, Affine3::NAN, Affine3::IDENTITY]), "joint \"elbow\""),
        (scene.remove_clip(assets.swing_clip), "cannot remove the clip: at least one skeleton uses it"),
        (scene.remove_rig(assets.rig), "cannot remove the rig: at least one skeleton uses it"),
    ];
    for (result, expected_message) in results {
        assert_error_contains(result, expected_message);
    }

    // Removing a rig also removes its clips.
    scene.remove_rig(other_assets.rig).unwrap();
    assert_error_contains(scene.clip_duration(other_assets.swing_clip), "invalid clip handle");
    assert_error_contains(scene.spawn(Object::skeleton(other_assets.rig)), "invalid rig handle");

    assert_eq!(scene.objects().len(), 3);
    assert_eq!(scene.object(static_cube).unwrap().animation_binding, None);
    assert_eq!(fixture.step_animation(0.0).vertices, expected_vertices);
}

#[test]
fn overflowing_pose_does_not_affect_other_skeletons() {
    let mut fixture = Fixture::new();
    let assets = ArmAssets::new(&mut fixture);
    let overflowing_arm = assets.spawn_arm(&mut fixture, VIEW_CENTER);
    let other_arm = assets.spawn_arm(&mut fixture, VIEW_CENTER);
    let skeleton = overflowing_arm.skeleton;
    fixture.scene.spawn(fixture.describe_cube(Vec3::ZERO).attached(skeleton, HAND_JOINT_INDEX)).unwrap();

    fixture.scene.set_pose(skeleton, &[Transform { scale: Vec3::splat(1e17), ..Transform::at(Vec3::X) }; 3]).unwrap();
    for _ in 0..40 {
        assert!(fixture.step_animation(0.1).vertices.contains_key(&other_arm.hand));
    }

    // The skeleton recovers once it has a finite pose.
    fixture.scene.play(skeleton, Play::new(assets.swing_clip)).unwrap();
    let frame = fixture.step_animation(0.1);
    assert_eq!(frame.vertices.len(), 3);
    assert_near(frame.compute_centroid(overflowing_arm.hand), overflowing_arm.evaluate_hand_position(&fixture.scene));
}
