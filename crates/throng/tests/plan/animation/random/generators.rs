//! Generates random rigs, clips, skins and meshes.

use crate::animation::reference::{MORPH_WEIGHTS, ROTATION, SCALE, TRANSLATION};
use fastrand::Rng;
use throng::glam::{Affine3, Quat, Vec3, Vec4};
use throng::*;

const SKIN_JOINT_COUNT: u16 = 9;
const MESH_VERTEX_COUNT: u32 = 6;

/// Returns a uniformly chosen element of `items`.
pub fn choose<T: Copy, const N: usize>(rng: &mut Rng, items: [T; N]) -> T {
    items[rng.usize(..N)]
}

/// Returns a value in `-1..1`.
pub fn generate_signed(rng: &mut Rng) -> f32 {
    2.0 * rng.f32() - 1.0
}

pub fn generate_vector(rng: &mut Rng) -> Vec3 {
    Vec3::from_array(std::array::from_fn(|_| generate_signed(rng)))
}

/// Any two generated rotations are less than 180 degrees apart, so the shorter arc between them is unambiguous.
pub fn generate_transform(rng: &mut Rng) -> Transform {
    let scale = if rng.bool() { Vec3::ONE } else { generate_vector(rng) * 0.25 + 1.0 };
    Transform { translation: generate_vector(rng), rotation: Quat::from_scaled_axis(generate_vector(rng) * 0.8), scale }
}

/// Generates a rig that has both chains and branches, and may have several roots.
pub fn generate_rig(rng: &mut Rng, joint_count: usize) -> Rig {
    let mut joints = Vec::new();
    for joint_index in 0..joint_count {
        let parent = if joint_index == 0 || rng.u8(..10) == 0 {
            None
        } else if rng.u8(..3) == 0 {
            Some(joint_index - 1)
        } else {
            Some(rng.usize(..joint_index))
        };
        let weight_count = choose(rng, [0, 0, 3, 14]);
        let weights = (0..weight_count).map(|_| rng.f32()).collect();
        joints.push(Joint { weights, ..Joint::new(format!("joint {joint_index}"), parent, generate_transform(rng)) });
    }
    Rig { joints }
}

/// Returns one to five nonnegative key times, at least 0.2 s apart.
fn generate_key_times(rng: &mut Rng) -> Vec<f32> {
    let mut times = Vec::new();
    let mut time = -0.2;
    for _ in 0..rng.usize(1..6) {
        time += 0.2 + rng.f32();
        times.push(time);
    }
    times
}

/// Generates a clip that animates a random fraction of the rig's channels.
pub fn generate_clip(rng: &mut Rng, rig: &Rig) -> Clip {
    let shared_times = generate_key_times(rng);
    let track_probability = rng.f32();
    let mut tracks = Vec::new();
    for joint in &rig.joints {
        for channel in [TRANSLATION, ROTATION, SCALE, MORPH_WEIGHTS] {
            if rng.f32() <= track_probability && (channel != MORPH_WEIGHTS || !joint.weights.is_empty()) {
                tracks.push(generate_track(rng, joint, channel, &shared_times));
            }
        }
    }
    Clip { tracks, ..Clip::default() }
}

/// Half of the tracks have `shared_times` as their key times, and a quarter have a constant transform.
fn generate_track(rng: &mut Rng, joint: &Joint, channel: usize, shared_times: &[f32]) -> Track {
    use Interpolation::{Cubic, Linear, Step};
    let interpolation = choose(rng, [Step, Cubic, Linear, Linear, Linear]);
    let times = if rng.bool() { shared_times.to_vec() } else { generate_key_times(rng) };
    let other_transform = generate_transform(rng);
    let constant = match rng.usize(..8) {
        0 => Some(joint.rest),
        1 => Some(other_transform),
        _ => None,
    };

    let generate_tangent = |rng: &mut Rng| {
        let slope = generate_vector(rng) * if constant.is_some() { 0.0 } else { 0.2 };
        Transform { translation: slope * 20.0, rotation: Quat::from_vec4(slope.extend(0.0)), scale: slope }
    };
    let generate_value = |rng: &mut Rng| constant.unwrap_or_else(|| generate_transform(rng));
    let mut elements = Vec::new();
    for _ in &times {
        if interpolation == Cubic {
            elements.extend([generate_tangent(rng), generate_value(rng), generate_tangent(rng)]);
        } else {
            // A negated quaternion is the same rotation, and must not change the interpolation.
            let value = generate_value(rng);
            let sign = if rng.bool() { -1.0 } else { 1.0 };
            elements.push(Transform { rotation: Quat::from_vec4(Vec4::from(value.rotation) * sign), ..value });
        }
    }

    let keys = match channel {
        TRANSLATION => Keys::Translations(elements.iter().map(|element| element.translation).collect()),
        ROTATION => Keys::Rotations(elements.iter().map(|element| element.rotation).collect()),
        SCALE => Keys::Scales(elements.iter().map(|element| element.scale).collect()),
        _ => Keys::Weights((0..elements.len() * joint.weights.len()).map(|_| 3.0 * generate_signed(rng)).collect()),
    };
    Track { joint: joint.name.clone(), interpolation, times, keys }
}

/// Generates a skin of random joints. Half have an identity bind pose, so that skins share palette entries.
pub fn generate_skin(rng: &mut Rng, rig: &Rig) -> Skin {
    let generate_joint = |_| {
        let inverse_bind = if rng.bool() { Affine3::IDENTITY } else { generate_transform(rng).into() };
        (rig.joints[rng.usize(..rig.joints.len())].name.clone(), inverse_bind)
    };
    Skin::new((0..SKIN_JOINT_COUNT).map(generate_joint)).unwrap()
}

/// Generates two triangles with up to 8 joint influences per vertex and up to 14 morph targets.
pub fn generate_mesh(rng: &mut Rng) -> Mesh {
    let max_influence_count = choose(rng, [0, 1, 4, 8]);
    let min_joint_index = rng.u16(..SKIN_JOINT_COUNT);
    let mut influences = Vec::new();
    if max_influence_count > 0 {
        for _ in 0..MESH_VERTEX_COUNT {
            let influence_count = rng.usize(1..=max_influence_count);
            let weights = (0..influence_count).map(|_| (rng.u16(min_joint_index..SKIN_JOINT_COUNT), rng.f32() + 0.01));
            influences.push(Influences::new(weights));
        }
    }

    let generate_positions = |rng: &mut Rng| Vec::from_iter((0..MESH_VERTEX_COUNT).map(|_| generate_vector(rng) * 0.4));
    let vertices = Vertices { positions: generate_positions(rng), influences, ..Vertices::default() };
    let target_count = choose(rng, [0, 0, 2, 14]);
    let targets =
        (0..target_count).map(|_| MorphTarget { positions: generate_positions(rng), ..MorphTarget::default() });
    Mesh { targets: targets.collect(), ..Mesh::new(vertices, (0..MESH_VERTEX_COUNT).collect()) }
}
