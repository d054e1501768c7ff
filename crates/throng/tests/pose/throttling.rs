//! Discontinuities in the clips of throttled skeletons.

use crate::fixture::*;
use throng::{glam::*, *};

/// The size of each discontinuity in meters, which is about 3 pixels in the test's view.
const STEP_HEIGHT: f32 = 0.3;

/// Plays `track` in slow motion, and checks in each frame that the drawn joint is on the right side of every
/// discontinuity. Also checks that the skeleton is throttled.
#[track_caller]
fn assert_no_late_discontinuity(track: Track) {
    for speed in [0.05, -0.07, 0.013] {
        let mut scene = create_scene();
        let view = create_view(100.0);
        let rig = add_single_joint_rig(&mut scene, Vec3::ZERO, 0);
        let clip = scene.add_clip(rig, &Clip { tracks: vec![track.clone()], ..Clip::default() }).unwrap();
        let skeleton = scene.spawn(Object::skeleton(rig)).unwrap();
        let cube =
            Object::new(scene.add_mesh(Mesh::cube(1.0)).unwrap(), scene.add_material(Material::default()).unwrap());
        let attachment = scene.spawn(cube.attached(skeleton, 0)).unwrap();
        scene.play(skeleton, Play::new(clip).speed(speed)).unwrap();

        let frame_count = 1200;
        let mut posed_count = 0;
        for frame in 0..frame_count {
            scene.advance(1.0 / 60.0).unwrap();
            let plan = scene.plan([&view]).unwrap();
            posed_count += plan.stats().skeletons_posed;
            plan.commit();
            let drawn_height = scene.sphere(attachment).unwrap().unwrap().y;
            let expected_height = scene.pose(skeleton).unwrap()[0].translation.y;
            assert!((drawn_height - expected_height).abs() < STEP_HEIGHT / 2.0, "speed {speed}, frame {frame}");
        }
        assert!(posed_count < frame_count * 3 / 4, "speed {speed}: {posed_count} poses");
    }
}

fn create_track(interpolation: Interpolation, times: &[f32], step_counts: &[f32]) -> Track {
    let keys = Keys::Translations(step_counts.iter().map(|count| Vec3::Y * STEP_HEIGHT * count).collect());
    Track { interpolation, ..Track::linear(JOINT, times.into(), keys) }
}

#[test]
fn a_step_key_is_never_early_or_late() {
    assert_no_late_discontinuity(create_track(Interpolation::Step, &[0.0, 0.1, 0.15, 0.2], &[0.0, 1.0, 0.0, 0.0]));
}

#[test]
fn a_repeated_key_time_is_never_early_or_late() {
    assert_no_late_discontinuity(create_track(Interpolation::Linear, &[0.0, 0.1, 0.1, 0.2], &[0.0, 0.0, 1.0, 0.0]));
}

#[test]
fn a_loop_whose_ends_differ_never_restarts_early_or_late() {
    assert_no_late_discontinuity(create_track(Interpolation::Linear, &[0.0, 0.2], &[0.0, 1.0]));
}
