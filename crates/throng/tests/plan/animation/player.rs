//! Tests clip playback on layers, and root motion.

use super::{ArmAssets, assert_near};
use crate::fixture::{Fixture, VIEW_CENTER};
use throng::glam::{Affine3, Vec3, vec3};
use throng::*;

#[test]
fn stopped_clip_is_released_and_adjust_does_not_restart_it() {
    for (fade_seconds, position) in [(0.0, VIEW_CENTER), (0.5, VIEW_CENTER), (0.5, -VIEW_CENTER)] {
        let mut fixture = Fixture::new();
        let assets = ArmAssets::new(&mut fixture);
        let arm = assets.spawn_arm(&mut fixture, position);
        fixture.scene.stop(arm.skeleton, 0, fade_seconds).unwrap();
        fixture.scene.adjust(arm.skeleton, 0, 1.0, 1.0).unwrap();
        fixture.step_animation(1.0);

        assert_eq!(fixture.scene.playing(arm.skeleton, 0), Ok(None));
        assert_near(arm.evaluate_hand_position(&fixture.scene), position + Vec3::X * 2.0);
        fixture.scene.remove_clip(assets.swing_clip).unwrap();
    }
}

#[test]
fn clip_time_advances_at_zero_weight() {
    let mut fixture = Fixture::new();
    let assets = ArmAssets::new(&mut fixture);
    let arm = assets.spawn_arm(&mut fixture, VIEW_CENTER);
    fixture.scene.play(arm.skeleton, Play::new(assets.swing_clip).fade(0.1)).unwrap();
    for weight in [1.0, 0.0, 0.0, 1.0] {
        fixture.scene.adjust(arm.skeleton, 0, 1.0, weight).unwrap();
        fixture.step_animation(0.5);
    }

    assert_eq!(fixture.scene.playing(arm.skeleton, 0).unwrap().map(|play| play.time), Some(2.0));
    assert_near(arm.evaluate_hand_position(&fixture.scene), VIEW_CENTER + vec3(1_f32.cos(), 1_f32.sin(), 0.0) * 2.0);
}

#[test]
fn root_motion_accumulates_across_loops_even_if_culled_and_excludes_height() {
    let mut fixture = Fixture::new();
    let assets = ArmAssets::new(&mut fixture);
    let keys = Keys::Translations(vec![Vec3::ZERO, vec3(0.0, 1.0, 1.0), vec3(0.0, 0.0, 2.0)]);
    let tracks = vec![Track::linear("root", vec![0.0, 0.5, 1.0], keys)];
    let clip = Clip { tracks, root_motion: Some("root".into()), ..Clip::default() };
    let walk_clip = fixture.scene.add_clip(assets.rig, &clip).unwrap();
    fixture.scene.set_animation_budget(Some(0));

    // The clip moves at 2 m/s along +Z, which this rotation maps to +X.
    let rotation = Affine3::from_rotation_y(std::f32::consts::FRAC_PI_2);
    for (start_position, speed) in [(VIEW_CENTER * 100.0, 1.0), (-VIEW_CENTER, 1.0), (VIEW_CENTER, -1.0)] {
        let skeleton = assets.spawn_arm(&mut fixture, start_position).skeleton;
        fixture.scene.set_transform(skeleton, Affine3::from_translation(start_position) * rotation).unwrap();

        // Root motion comes from the lowest active layer, which is layer 1 once layer 0 has stopped.
        fixture.scene.stop(skeleton, 0, 0.1).unwrap();
        fixture.scene.advance(0.2).unwrap();
        fixture.scene.play(skeleton, Play::new(walk_clip).speed(speed).layer(1)).unwrap();

        for frame_count in 1..=25 {
            fixture.step_animation(0.1);
            let expected = start_position + Vec3::X * 0.2 * frame_count as f32 * speed;
            assert_near(fixture.scene.transform(skeleton).unwrap().translation, expected);
        }
        assert_near(fixture.scene.pose(skeleton).unwrap()[0].translation, Vec3::Y);
    }
}
