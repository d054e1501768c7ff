//! Workloads of animated characters on a square grid. All characters are visible, and animation is not throttled.

use super::FRAME_RATE;
use super::cuboids::{BACKGROUND, VARIANT_COUNT, add_materials, create_camera};
use super::lcg::Lcg;
use crate::{BuildResult, Demo};
use std::f32::consts::TAU;
use throng::glam::{Affine3, DVec3, Quat, Vec3, dvec3, vec3};
use throng::{
    Clip, Color, Error, Influences, Joint, Keys, Mesh, Object, Play, Rig, Scene, Skin, Track, Transform, View,
};

/// The rig has a root joint and seven chains of `CHAIN_LENGTH` joints.
const JOINT_COUNT: usize = 1 + 7 * CHAIN_LENGTH;
const CHAIN_LENGTH: usize = 9;
/// The rest translation of each joint relative to its parent, in meters.
const BONE_OFFSET: Vec3 = vec3(0.0, 0.1, 0.0);
const PARTS_PER_AVATAR: usize = 25;
const JOINTS_PER_PART: usize = 8;

struct Crowd {
    character_count: usize,
}

impl Crowd {
    /// Returns the position of character `index` on a square grid with a spacing of 2 m, around the origin.
    fn grid_position(&self, index: usize) -> Vec3 {
        let column_count = (self.character_count as f32).sqrt().ceil() as usize;
        let cell = vec3((index % column_count) as f32, 0.0, (index / column_count) as f32);
        cell * 2.0 - vec3(column_count as f32, 0.0, column_count as f32)
    }
}

impl Demo for Crowd {
    fn background_color(&self) -> Color {
        Color::srgb(BACKGROUND)
    }

    fn create_view(&self, aspect: f32) -> View {
        let eye = dvec3(0.0, 0.6, 0.7) * (self.character_count as f64).sqrt() * 2.0;
        let mut view = View::new(create_camera(aspect).look_at(eye, DVec3::ZERO));
        view.throttle = None;
        view
    }

    fn update(&mut self, scene: &mut Scene, _: &mut View, _: f32) -> Result<(), Error> {
        scene.advance(1.0 / FRAME_RATE)
    }
}

/// Builds the workload `foxes`: 1,000 copies of a model whose unit is the centimeter. `spawn_copy` receives the
/// transform of each copy, and the start time of its clip in seconds.
///
/// # Errors
///
/// Returns the first error that `spawn_copy` returns.
pub fn spawn_foxes<E>(mut spawn_copy: impl FnMut(Affine3, f32) -> Result<(), E>) -> Result<Box<dyn Demo>, E> {
    let crowd = Crowd { character_count: 1_000 };
    let mut rng = Lcg::new();
    let meters_from_centimeters = Affine3::from_scale(Vec3::splat(0.01));
    for index in 0..crowd.character_count {
        let transform = Affine3::from_translation(crowd.grid_position(index)) * meters_from_centimeters;
        spawn_copy(transform, rng.sample_fraction())?;
    }
    Ok(Box::new(crowd))
}

/// The assets that all avatars of a crowd share. Each avatar has a distinct copy of the others.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum SharedAssets {
    /// The meshes, the rig and the clip.
    All,
    MeshesAndRig,
    MeshesOnly,
}

/// Spawns animated avatars of 25 skinned cubes, where each cube has a separate skin.
pub(super) fn spawn_avatars(scene: &mut Scene, avatar_count: usize, shared_assets: SharedAssets) -> BuildResult {
    let crowd = Crowd { character_count: avatar_count };
    let mut rng = Lcg::new();
    let materials = add_materials(scene)?;
    let mut rig = scene.add_rig(build_rig(BONE_OFFSET))?;
    let mut clip = scene.add_clip(rig, &build_sway_clip(0.5))?;
    let mut parts = Vec::new();
    for part_index in 0..PARTS_PER_AVATAR {
        parts.push((scene.add_mesh(build_part_mesh(part_index))?, build_part_skin(part_index)?));
    }

    for index in 0..avatar_count {
        let fraction = index as f32 / avatar_count as f32;
        if index > 0 && shared_assets == SharedAssets::MeshesOnly {
            rig = scene.add_rig(build_rig(BONE_OFFSET * (1.0 + fraction / 4.0)))?;
        }
        if index > 0 && shared_assets != SharedAssets::All {
            clip = scene.add_clip(rig, &build_sway_clip(0.5 - fraction / 4.0))?;
        }

        let skeleton = scene.spawn(Object::skeleton(rig).at(crowd.grid_position(index)))?;
        scene.play(skeleton, Play::new(clip).at(2.0 * rng.sample_fraction()))?;
        for (mesh, skin) in &parts {
            scene.spawn(Object::new(*mesh, materials[rng.sample_index(VARIANT_COUNT)]).skinned(skeleton, skin))?;
        }
    }
    Ok(Box::new(crowd))
}

/// Builds the rig, in which each joint is translated by `bone_offset` from its parent.
fn build_rig(bone_offset: Vec3) -> Rig {
    let create_joint = |index| Joint::new(joint_name(index), parent_index(index), Transform::at(bone_offset));
    Rig { joints: (0..JOINT_COUNT).map(create_joint).collect() }
}

fn joint_name(joint_index: usize) -> String {
    format!("j{joint_index}")
}

/// Returns the root for the first joint of a chain, the preceding joint for the others, and `None` for the root.
fn parent_index(joint_index: usize) -> Option<usize> {
    let previous_index = joint_index.checked_sub(1)?;
    Some(if previous_index.is_multiple_of(CHAIN_LENGTH) { 0 } else { previous_index })
}

/// Returns the model-space position of a joint in the bind pose.
fn bind_position(joint_index: usize) -> Vec3 {
    parent_index(joint_index).map_or(Vec3::ZERO, bind_position) + BONE_OFFSET
}

/// Maps the index of a joint in a part's skin to its index in the rig. The skins of consecutive parts overlap.
fn rig_joint_index(part_index: usize, skin_joint_index: usize) -> usize {
    (part_index * 5 + skin_joint_index) % JOINT_COUNT
}

fn build_part_skin(part_index: usize) -> Result<Skin, Error> {
    let joint_indices = (0..JOINTS_PER_PART).map(|skin_joint_index| rig_joint_index(part_index, skin_joint_index));
    Skin::new(joint_indices.map(|index| (joint_name(index), Affine3::from_translation(-bind_position(index)))))
}

/// Builds a cube around the part's first joint. Each vertex has four influences of equal weight.
fn build_part_mesh(part_index: usize) -> Mesh {
    let mut mesh = Mesh::cube(0.3);
    let center = bind_position(rig_joint_index(part_index, 0));
    for (vertex_index, position) in mesh.vertices.positions.iter_mut().enumerate() {
        *position += center;
        let weights = (vertex_index..vertex_index + 4).map(|index| ((index % JOINTS_PER_PART) as u16, 0.25));
        mesh.vertices.influences.push(Influences::new(weights));
    }
    mesh
}

/// Builds a clip of two seconds, in which each joint rotates by up to `max_angle` radians and the root moves
/// vertically.
fn build_sway_clip(max_angle: f32) -> Clip {
    const KEYS_PER_SECOND: f32 = 30.0;
    const LAST_KEY: u32 = 60;

    let times: Vec<f32> = (0..=LAST_KEY).map(|key| key as f32 / KEYS_PER_SECOND).collect();
    let sample_sine = |phase: f32| (0..=LAST_KEY).map(move |key| (key as f32 / LAST_KEY as f32 * TAU + phase).sin());

    let mut tracks = Vec::new();
    for joint_index in 0..JOINT_COUNT {
        let axis = vec3(1.0, (joint_index % 3) as f32, (joint_index % 5) as f32).normalize();
        let rotations = sample_sine(joint_index as f32).map(|sine| Quat::from_axis_angle(axis, max_angle * sine));
        tracks.push(Track::linear(joint_name(joint_index), times.clone(), Keys::Rotations(rotations.collect())));
    }

    let root_translations = sample_sine(0.0).map(|sine| BONE_OFFSET * (1.0 + 0.1 * sine));
    tracks.push(Track::linear(joint_name(0), times, Keys::Translations(root_translations.collect())));
    Clip { name: "sway".into(), tracks, ..Clip::default() }
}
