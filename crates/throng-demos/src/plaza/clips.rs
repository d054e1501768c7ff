//! The avatars' clips, baked from functions of time. The legs use inverse kinematics, so that planted feet do not
//! slide.

use super::rig::{ANKLE_HEIGHT, CHEST, HEAD, HIPS, JOINT_COUNT, LEFT, LEG_BONE_LENGTH, RIGHT, SIDES, SPINE, Side};
use crate::math::smoothstep;
use std::f32::consts::{PI, TAU};
use throng::glam::{EulerRot, Quat, Vec3, vec3};
use throng::{Clip, Keys, Rig, Track};

/// The ground speed that matches the walk clip, in meters per second.
pub const WALK_SPEED: f32 = 0.7;
/// The duration of a walk cycle of two steps, in seconds.
const CYCLE_DURATION: f32 = 0.8;
/// The fraction of a walk cycle during which a foot is on the ground.
const STANCE_FRACTION: f32 = 0.58;
/// The duration of the idle and chat clips, in seconds.
const IDLE_DURATION: f32 = 5.0;
const KEYS_PER_SECOND: f32 = 30.0;

/// One key of a clip.
struct Pose {
    /// The rotation of each joint relative to its parent.
    rotations: [Quat; JOINT_COUNT],
    /// The translation of the hips from their rest position.
    hips_offset: Vec3,
    /// The weight of the morph target that closes the eyes.
    blink_weight: f32,
    /// The weight of the morph target that opens the mouth.
    mouth_weight: f32,
}

/// The goal of one leg's inverse kinematics.
struct FootTarget {
    /// The translation of the foot from its rest position.
    offset: Vec3,
    /// The rotation in radians. A positive value pivots the foot on its toe, and a negative one on its heel.
    pitch: f32,
}

/// Returns a rotation from angles in radians. Positive `yaw` turns left, positive `pitch` leans forward, and positive
/// `roll` leans toward the right shoulder.
fn euler_rotation(yaw: f32, pitch: f32, roll: f32) -> Quat {
    Quat::from_euler(EulerRot::YXZ, yaw, pitch, roll)
}

/// Returns the morph weight at `time` of a blink that lasts 0.3 seconds, and has the eyes fully closed at `peak_time`.
fn blink_weight(time: f32, peak_time: f32) -> f32 {
    smoothstep(0.15, 0.0, (time - peak_time).abs())
}

impl Pose {
    const REST: Self = Self {
        rotations: [Quat::IDENTITY; JOINT_COUNT],
        hips_offset: Vec3::ZERO,
        blink_weight: 0.0,
        mouth_weight: 0.0,
    };

    /// Rotates the upper arm forward by `swing` and outward by `lift`, and bends the elbow by `bend`, all in radians.
    fn set_arm(&mut self, side: Side, swing: f32, lift: f32, bend: f32) {
        self.rotations[side.upper_arm] = euler_rotation(0.0, -swing, lift * side.sign);
        self.rotations[side.forearm] = Quat::from_axis_angle(side.shoulder_frame().matrix3.x_axis, -bend);
    }

    /// Rotates the thigh, the shin and the foot to reach `target`, by two-bone inverse kinematics. The rotation and the
    /// offset of the hips must be final.
    fn solve_leg_ik(&mut self, rig: &Rig, side: Side, target: FootTarget) {
        let hips_rotation = self.rotations[HIPS];
        let foot_rotation = euler_rotation(0.0, target.pitch, 0.0);
        let hip_position = rig.joints[HIPS].rest.translation
            + self.hips_offset
            + hips_rotation * rig.joints[side.thigh].rest.translation;
        let pivot = Vec3::Z * if target.pitch > 0.0 { 0.1 } else { -0.05 };
        let ankle_position = side.hip_frame().translation.with_y(0.0)
            + target.offset
            + pivot
            + foot_rotation * (Vec3::Y * ANKLE_HEIGHT - pivot);

        // Both bones have the same length, so the knee is offset forward from the midpoint of the hip and the ankle.
        let to_midpoint = ((ankle_position - hip_position) / 2.0).clamp_length_max(LEG_BONE_LENGTH * 0.999);
        let knee_distance = (LEG_BONE_LENGTH * LEG_BONE_LENGTH - to_midpoint.length_squared()).sqrt();
        let knee_offset = Vec3::Z.reject_from(to_midpoint).normalize() * knee_distance;
        let thigh_rotation = Quat::from_rotation_arc(Vec3::NEG_Y, (to_midpoint + knee_offset).normalize());
        let shin_rotation = Quat::from_rotation_arc(Vec3::NEG_Y, (to_midpoint - knee_offset).normalize());

        // The rotations above are in model space, and the pose stores them relative to each parent.
        self.rotations[side.thigh] = hips_rotation.inverse() * thigh_rotation;
        self.rotations[side.shin] = thigh_rotation.inverse() * shin_rotation;
        self.rotations[side.foot] = shin_rotation.inverse() * foot_rotation;
    }
}

/// Samples `evaluate_pose` at `KEYS_PER_SECOND` for `duration` seconds. A joint that never rotates gets no rotation
/// track.
fn bake_clip(rig: &Rig, name: &str, duration: f32, evaluate_pose: impl Fn(f32) -> Pose) -> Clip {
    let last_key = (duration * KEYS_PER_SECOND).round() as u32;
    let times: Vec<f32> = (0..=last_key).map(|key| duration * key as f32 / last_key as f32).collect();
    let poses: Vec<Pose> = times.iter().map(|&time| evaluate_pose(time)).collect();
    let create_track = |joint: usize, keys| Track::linear(&rig.joints[joint].name, times.clone(), keys);

    let hips_translations = poses.iter().map(|pose| rig.joints[HIPS].rest.translation + pose.hips_offset).collect();
    let face_weights = poses.iter().flat_map(|pose| [pose.blink_weight, pose.mouth_weight]).collect();
    let mut tracks = vec![
        create_track(HIPS, Keys::Translations(hips_translations)),
        create_track(HEAD, Keys::Weights(face_weights)),
    ];
    for joint in 0..JOINT_COUNT {
        let rotations: Vec<Quat> = poses.iter().map(|pose| pose.rotations[joint]).collect();
        if rotations.iter().any(|&rotation| rotation != Quat::IDENTITY) {
            tracks.push(create_track(joint, Keys::Rotations(rotations)));
        }
    }
    Clip { name: name.into(), tracks, root_motion: None }
}

/// Returns the target of a walking foot. `phase` is the fraction of a cycle since its heel touched the ground.
fn compute_foot_target(phase: f32) -> FootTarget {
    let stride = WALK_SPEED * CYCLE_DURATION;
    // During the stance, the foot moves backward at exactly `WALK_SPEED`.
    let forward_offset = stride * (STANCE_FRACTION / 2.0 - phase + smoothstep(STANCE_FRACTION, 1.0, phase));
    let swing_fraction = ((phase - STANCE_FRACTION) / (1.0 - STANCE_FRACTION)).max(0.0);
    let lift = 0.035 * (PI * swing_fraction).sin().powi(2);
    let pitch =
        -0.3 * smoothstep(0.14, 0.0, phase) + 0.6 * smoothstep(0.36, 0.66, phase) - 0.9 * smoothstep(0.66, 1.0, phase);
    FootTarget { offset: vec3(0.0, lift, forward_offset - 0.015), pitch }
}

/// Builds an in-place walk of five cycles, with one blink and one period of head rotation.
pub fn build_walk(rig: &Rig) -> Clip {
    bake_clip(rig, "walk", 5.0 * CYCLE_DURATION, |time| {
        let cycles = time / CYCLE_DURATION;
        // `passing` is 1 when the left foot is under the body, and `reach` is 1 when it is farthest forward.
        let passing = (TAU * (cycles - STANCE_FRACTION / 2.0)).cos();
        let reach = (TAU * cycles).cos();

        let mut pose = Pose {
            hips_offset: vec3(0.01 * passing, -0.024 + 0.019 * passing * passing, 0.0),
            blink_weight: blink_weight(time, 1.5),
            mouth_weight: 0.1,
            ..Pose::REST
        };
        pose.rotations[HIPS] = euler_rotation(-0.1 * reach, 0.0, 0.03 * passing);
        pose.rotations[SPINE] = euler_rotation(0.08 * reach, 0.04, -0.03 * passing);
        pose.rotations[CHEST] = euler_rotation(0.1 * reach, 0.0, -0.02 * passing);
        pose.rotations[HEAD] = euler_rotation(-0.07 * reach + 0.3 * (TAU * cycles / 5.0).sin(), -0.1, 0.035 * passing);
        for (side, phase_offset) in [(LEFT, 0.0), (RIGHT, 0.5)] {
            pose.solve_leg_ik(rig, side, compute_foot_target((cycles + phase_offset).fract()));
            let swing = -reach * side.sign;
            pose.set_arm(side, 0.55 * swing, -0.06, 0.5 + 0.25 * swing);
        }
        pose
    })
}

/// Returns the pose of an avatar that shifts its weight, breathes and blinks. It loops after [`IDLE_DURATION`].
fn evaluate_standing_pose(rig: &Rig, time: f32) -> Pose {
    let sway = loop_sine(time, 1.0);
    let breath = loop_sine(time, 2.0);

    let mut pose = Pose {
        hips_offset: vec3(0.018 * sway, -0.008 + 0.002 * breath, 0.0),
        blink_weight: blink_weight(time, 2.0),
        ..Pose::REST
    };
    pose.rotations[HIPS] = euler_rotation(0.05 * sway, 0.0, 0.04 * sway);
    pose.rotations[SPINE] = euler_rotation(0.0, 0.0, -0.06 * sway);
    pose.rotations[CHEST] = euler_rotation(0.0, -0.02 * breath, 0.0);
    pose.rotations[HEAD] = euler_rotation(0.16 * sway, -0.08 + 0.03 * breath, 0.09 * loop_sine(time + 1.0, 1.0));
    for side in SIDES {
        pose.solve_leg_ik(rig, side, FootTarget { offset: Vec3::X * 0.014 * side.sign, pitch: 0.0 });
        pose.set_arm(side, 0.04 * sway * side.sign, -0.08 + 0.02 * breath, 0.25);
    }
    pose
}

/// Returns the value at `time` of a sine wave that has `period_count` periods in [`IDLE_DURATION`].
fn loop_sine(time: f32, period_count: f32) -> f32 {
    (TAU * period_count * time / IDLE_DURATION).sin()
}

pub fn build_idle(rig: &Rig) -> Clip {
    bake_clip(rig, "idle", IDLE_DURATION, |time| evaluate_standing_pose(rig, time))
}

/// Builds a clip of a standing avatar that talks and gestures.
pub fn build_chat(rig: &Rig) -> Clip {
    bake_clip(rig, "chat", IDLE_DURATION, |time| {
        let mut pose = evaluate_standing_pose(rig, time);
        pose.mouth_weight = (0.5 + 0.5 * loop_sine(time, 13.0)) * (0.7 + 0.3 * loop_sine(time, 3.0));
        pose.rotations[HEAD] *= euler_rotation(0.0, 0.04 * loop_sine(time, 5.0), 0.0);
        for side in SIDES {
            let gesture = loop_sine(time + 0.4 * side.sign, 3.0);
            pose.set_arm(side, 0.25 + 0.1 * gesture, 0.1, 1.15 + 0.3 * gesture);
            pose.rotations[side.upper_arm] *= euler_rotation(0.45 * side.sign, 0.0, 0.0);
        }
        pose
    })
}

/// Builds a wave of the right hand with a smile. It is played with a mask of the chest's subtree.
pub fn build_wave(rig: &Rig) -> Clip {
    bake_clip(rig, "wave", 0.8, |time| {
        let swing = (TAU * time / 0.8).sin();
        let mut pose = Pose { mouth_weight: 0.85, ..Pose::REST };
        pose.rotations[CHEST] = euler_rotation(0.0, -0.03, -0.1);
        pose.rotations[HEAD] = euler_rotation(0.0, -0.1, -0.1 + 0.03 * swing);
        pose.rotations[RIGHT.upper_arm] = euler_rotation(0.25, 0.0, -1.42 - 0.08 * swing);
        pose.rotations[RIGHT.forearm] = euler_rotation(0.0, 0.0, -0.42 - 0.26 * swing);
        pose.rotations[RIGHT.hand] = euler_rotation(0.0, 0.0, -0.1 - 0.25 * swing)
            * Quat::from_axis_angle(RIGHT.shoulder_frame().matrix3.y_axis, -1.2);
        pose
    })
}
