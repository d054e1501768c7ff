//! Tests animation throttling, which decides in which frames each skeleton is posed.

use super::{Arm, ArmAssets, HAND_JOINT_INDEX};
use crate::fixture::{Fixture, VIEW_CENTER};
use throng::glam::{Affine3, Vec3};
use throng::*;

const FRAME_SECONDS: f32 = 1.0 / 60.0;
const CROWD_SIZE: usize = 200;
const CROWD_POSITION: Vec3 = Vec3::new(0.0, 0.0, -100.0);
/// The screen-space scale at `CROWD_POSITION` in a viewport of 1080 pixels. A hand moves at 1 m/s.
const PIXELS_PER_METER: f32 = 5.4;
/// An error below this many pixels is attributed to rounding, not to throttling.
const EXACT_PIXELS: f32 = 0.01;

/// Spawns `CROWD_SIZE` arms at `CROWD_POSITION`, and executes their first frame.
fn create_crowd() -> (Fixture, Vec<Arm>) {
    let mut fixture = Fixture::new();
    fixture.view.throttle = Some(Throttle { pixels: 1.0, height: 1080 });
    let assets = ArmAssets::new(&mut fixture);
    let arms = (0..CROWD_SIZE).map(|_| assets.spawn_arm(&mut fixture, CROWD_POSITION)).collect();
    assert_eq!(fixture.step_animation(FRAME_SECONDS).stats.skeletons_posed, CROWD_SIZE);
    (fixture, arms)
}

/// The cost and the accuracy of one frame.
struct ThrottledFrame {
    posed_count: usize,
    /// For each arm, the distance in pixels from the drawn hand to its exact position.
    pixel_errors: Vec<f32>,
}

/// Advances the clock by `seconds`, executes a frame, and measures the error of each of `arms`.
fn measure_frame(fixture: &mut Fixture, arms: &[Arm], seconds: f32) -> ThrottledFrame {
    let frame = fixture.step_animation(seconds);
    let measure_error = |arm: &Arm| {
        frame.compute_centroid(arm.hand).distance(arm.evaluate_hand_position(&fixture.scene)) * PIXELS_PER_METER
    };
    ThrottledFrame { posed_count: frame.stats.skeletons_posed, pixel_errors: arms.iter().map(measure_error).collect() }
}

#[track_caller]
fn assert_exact(pixel_errors: &[f32]) {
    assert!(pixel_errors.iter().all(|&error| error < EXACT_PIXELS), "{pixel_errors:?}");
}

#[test]
fn default_tolerance_holds_on_8k_display() {
    let (mut fixture, arms) = create_crowd();
    fixture.view.throttle = Some(Throttle::default());
    let mut total_posed_count = 0;
    for _ in 0..60 {
        let frame = measure_frame(&mut fixture, &arms, FRAME_SECONDS);
        total_posed_count += frame.posed_count;
        assert!(frame.pixel_errors.iter().all(|error| error * 4320.0 / 1080.0 <= 1.0), "{:?}", frame.pixel_errors);
    }
    assert!(total_posed_count < 60 * CROWD_SIZE);
}

#[test]
fn simultaneous_skeletons_are_staggered_across_frames() {
    const WARM_UP_FRAME_COUNT: usize = 20;
    let (mut fixture, arms) = create_crowd();
    for frame_index in 0..100 {
        let ThrottledFrame { posed_count, pixel_errors } = measure_frame(&mut fixture, &arms, FRAME_SECONDS);
        assert!(pixel_errors.iter().all(|&error| error <= 1.0));

        let expected_range =
            if frame_index < WARM_UP_FRAME_COUNT { 0..=CROWD_SIZE / 5 } else { CROWD_SIZE / 50..=CROWD_SIZE / 8 };
        assert!(expected_range.contains(&posed_count), "frame {frame_index} posed {posed_count} skeletons");
    }
}

#[test]
fn importance_divides_error_tolerance() {
    let (mut fixture, arms) = create_crowd();
    fixture.scene.set_importance(arms[0].skeleton, 4.0).unwrap();

    let mut max_important_error = 0_f32;
    let mut max_default_error = 0_f32;
    for _ in 0..60 {
        let pixel_errors = measure_frame(&mut fixture, &arms[..2], FRAME_SECONDS).pixel_errors;
        max_important_error = max_important_error.max(pixel_errors[0]);
        max_default_error = max_default_error.max(pixel_errors[1]);
    }
    assert!(max_important_error <= 0.25, "{max_important_error} pixels");
    assert!(max_default_error > 0.5, "{max_default_error} pixels");
}

#[test]
fn budget_limits_posing_without_starvation_and_exempts_infinite_importance() {
    const BUDGET: usize = 4;
    const EXEMPT_COUNT: usize = 6;
    let (mut fixture, arms) = create_crowd();
    fixture.scene.set_animation_budget(Some(BUDGET));
    for arm in &arms[..EXEMPT_COUNT] {
        fixture.scene.set_importance(arm.skeleton, f32::INFINITY).unwrap();
    }

    for _ in 0..110 {
        let ThrottledFrame { posed_count, pixel_errors } = measure_frame(&mut fixture, &arms, FRAME_SECONDS);
        assert!(posed_count <= BUDGET + EXEMPT_COUNT, "{posed_count} skeletons were posed");
        assert_exact(&pixel_errors[..EXEMPT_COUNT]);
        assert!(pixel_errors.iter().all(|&error| error < 6.0), "{pixel_errors:?}");
    }

    // The budget does not apply to a view without throttling.
    fixture.view.throttle = None;
    assert_exact(&measure_frame(&mut fixture, &arms, FRAME_SECONDS).pixel_errors);
}

#[test]
fn paused_clock_gives_exact_frame_and_then_no_changes() {
    let (mut fixture, arms) = create_crowd();
    fixture.scene.set_animation_budget(Some(1));
    for _ in 0..30 {
        fixture.step_animation(FRAME_SECONDS);
    }

    assert_exact(&measure_frame(&mut fixture, &arms, 0.0).pixel_errors);
    assert!(!fixture.plan_frame().changed());
}

#[test]
fn culled_skeletons_are_not_posed_and_are_exact_when_visible_again() {
    let (mut fixture, mut arms) = create_crowd();
    fixture.scene.set_animation_budget(Some(1));
    let skeletons: Vec<_> = arms.iter().map(|arm| arm.skeleton).collect();

    // One skeleton has a rigid attachment, and another has a skeleton attached.
    fixture.scene.spawn(fixture.describe_cube(Vec3::ZERO).attached(skeletons[0], HAND_JOINT_INDEX)).unwrap();
    let attached_arm = ArmAssets::new(&mut fixture).spawn_arm(&mut fixture, Vec3::ZERO);
    fixture.scene.attach(attached_arm.skeleton, skeletons[1], HAND_JOINT_INDEX).unwrap();
    arms.push(attached_arm);
    fixture.step_animation(FRAME_SECONDS);

    let visibility_setters: [fn(&mut Fixture, &[ObjectId], bool); 3] = [
        |fixture, _, is_visible| {
            let target = if is_visible { VIEW_CENTER } else { -VIEW_CENTER };
            fixture.view.camera = fixture.view.camera.look_at(Vec3::ZERO, target);
        },
        |fixture, _, is_visible| fixture.view.layers = if is_visible { 1 } else { 2 },
        |fixture, skeletons, is_visible| fixture.scene.set_visible(skeletons, is_visible).unwrap(),
    ];
    for set_visibility in visibility_setters {
        set_visibility(&mut fixture, &skeletons, false);
        for _ in 0..3 {
            assert_eq!(fixture.step_animation(FRAME_SECONDS).stats.skeletons_posed, 0);
        }

        set_visibility(&mut fixture, &skeletons, true);
        assert_exact(&measure_frame(&mut fixture, &arms, FRAME_SECONDS).pixel_errors);
    }
}

#[test]
fn error_bound_accounts_for_other_layers_and_part_scale() {
    // The hand moves five times as fast, either because a second layer extends the arm or because the part is scaled.
    for (has_extension_layer, part_scale) in [(true, 1.0), (false, 5.0)] {
        let mut fixture = Fixture::new();
        let assets = ArmAssets::new(&mut fixture);
        let arm = assets.spawn_arm(&mut fixture, CROWD_POSITION);
        fixture.scene.set_transform(arm.hand, Affine3::from_scale(Vec3::splat(part_scale))).unwrap();
        if has_extension_layer {
            let tracks = vec![Track::linear("hand", vec![0.0], Keys::Translations(vec![Vec3::X * 9.0]))];
            let clip = fixture.scene.add_clip(assets.rig, &Clip { tracks, ..Clip::default() }).unwrap();
            fixture.scene.play(arm.skeleton, Play::new(clip).layer(1)).unwrap();
        }

        for _ in 0..60 {
            let actual = fixture.step_animation(FRAME_SECONDS).compute_centroid(arm.hand);
            let expected = CROWD_POSITION + (arm.evaluate_hand_position(&fixture.scene) - CROWD_POSITION) * part_scale;
            assert!(actual.distance(expected) * PIXELS_PER_METER <= 1.0);
        }
    }
}
