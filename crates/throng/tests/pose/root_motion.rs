//! The plane of root motion under rotated skeletons.

use crate::fixture::*;
use std::f32::consts::FRAC_PI_2;
use throng::{glam::*, *};

/// Plays 2.5 loops of a clip that moves a joint from `start` by `travel`, and by `bounce` at its middle. All three are
/// in world space. Checks that the skeleton's object gets the travel, and that the bounce stays in the pose.
#[track_caller]
fn assert_root_motion(armature: Affine3, start: Vec3, travel: Vec3, bounce: Vec3) {
    for is_rotated_before_play in [true, false] {
        let mut scene = create_scene();
        let positions = [start, start + travel / 2.0 + bounce, start + travel];
        let keys = positions.map(|position| armature.inverse().transform_vector3(position));
        let rig = add_single_joint_rig(&mut scene, keys[0], 0);
        let tracks = vec![Track::linear(JOINT, vec![0.0, 0.5, 1.0], Keys::Translations(keys.into()))];
        let clip = scene.add_clip(rig, &Clip { tracks, root_motion: Some(JOINT.into()), ..Clip::default() }).unwrap();

        let initial_transform = if is_rotated_before_play { armature } else { Affine3::IDENTITY };
        let parent = scene.spawn(Object::default().transform(initial_transform)).unwrap();
        let skeleton = scene.spawn(Object::skeleton(rig).parent(parent)).unwrap();
        let cube =
            Object::new(scene.add_mesh(Mesh::cube(1.0)).unwrap(), scene.add_material(Material::default()).unwrap());
        let attachment = scene.spawn(cube.attached(skeleton, 0)).unwrap();
        scene.play(skeleton, Play::new(clip)).unwrap();
        scene.set_transform(parent, armature).unwrap();
        for _ in 0..20 {
            scene.advance(0.125).unwrap();
        }

        assert_near(scene.world_transform(skeleton).unwrap().translation, travel * 2.5);
        let drawn_position = plan_sphere(&mut scene, &create_view(50.0), attachment).truncate();
        assert_near(drawn_position, start + travel * 2.5 + bounce);

        assert_eq!(scene.playing(skeleton, 0).unwrap().map(|play| play.clip), Some(clip));
        assert!(scene.remove_clip(clip).is_err());
        scene.stop(skeleton, 0, 0.0).unwrap();
        scene.remove_clip(clip).unwrap();
    }
}

#[test]
fn root_motion_is_horizontal_under_a_rotated_armature() {
    let rotations = [
        Quat::IDENTITY,
        Quat::from_rotation_x(FRAC_PI_2),
        Quat::from_rotation_y(0.7) * Quat::from_rotation_x(-FRAC_PI_2),
        Quat::from_rotation_z(FRAC_PI_2),
    ];
    for rotation in rotations {
        let armature = Affine3::from_scale_rotation_translation(Vec3::splat(0.01), rotation, Vec3::ZERO);
        for start in [Vec3::Y, Vec3::ZERO] {
            for travel in [Vec3::Z * 2.0, Vec3::X, Vec3::ZERO] {
                assert_root_motion(armature, start, travel, Vec3::Y * 0.2);
            }
        }
    }
    assert_root_motion(Affine3::from_rotation_x(0.6), Vec3::Y, Vec3::Z * 2.0, Vec3::Y * 0.2);
}

#[test]
fn root_motion_follows_a_skeleton_that_stands_on_a_slope_or_a_wall() {
    for angle in [0.4, FRAC_PI_2] {
        let rotation = Quat::from_rotation_x(angle);
        for start in [Vec3::Y, Vec3::ZERO] {
            assert_root_motion(
                Affine3::from_quat(rotation),
                rotation * start,
                rotation * Vec3::Z,
                rotation * Vec3::Y * 0.2,
            );
        }
    }
}
