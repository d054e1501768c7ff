//! The animated scenes: generated avatars, and copies of a glTF model.

use crate::options::{Mode, Options};
use crate::random::Rng;
use bevy::animation::{AnimatedBy, AnimationTargetId, animated_field};
use bevy::camera::visibility::{DynamicSkinnedMeshBounds, NoCpuCulling};
use bevy::mesh::VertexAttributeValues;
use bevy::mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes};
use bevy::prelude::*;
use std::f32::consts::TAU;
use std::time::Duration;

/// An avatar's rig is a root and seven chains of [`CHAIN_LENGTH`] joints.
const JOINT_COUNT: usize = 64;
const CHAIN_LENGTH: usize = 9;
/// The rest translation of every joint, relative to its parent.
const BONE_OFFSET: Vec3 = vec3(0.0, 0.1, 0.0);
const MAX_LOAD_UPDATES: usize = 2000;

/// The assets of one skinned part, which all avatars share.
struct Part {
    mesh: Handle<Mesh>,
    inverse_bindposes: Handle<SkinnedMeshInverseBindposes>,
    joint_indices: Vec<usize>,
}

/// The position of character `index` on a square grid of `count` characters, 2 m apart.
fn compute_grid_position(index: usize, count: usize) -> Vec3 {
    let side = (count as f32).sqrt().ceil() as usize;
    let half_side = side as f32 / 2.0;
    vec3((index % side) as f32 - half_side, 0.0, (index / side) as f32 - half_side) * 2.0
}

/// The parent of a joint other than the root.
fn get_parent_index(joint_index: usize) -> usize {
    if (joint_index - 1).is_multiple_of(CHAIN_LENGTH) { 0 } else { joint_index - 1 }
}

/// Builds a 2 s loop with 30 keys a second, in which each joint oscillates about its own axis.
fn build_clip(target_ids: &[AnimationTargetId], animates_translations: bool) -> AnimationClip {
    let mut clip = AnimationClip::default();
    for (joint_index, &target_id) in target_ids.iter().enumerate() {
        let keys = (0..=60).map(|key| (key as f32 / 30.0, (key as f32 / 60.0 * TAU + joint_index as f32).sin()));
        let axis = vec3(1.0, (joint_index % 3) as f32, (joint_index % 5) as f32).normalize();
        let rotations = keys.clone().map(|(time, sine)| (time, Quat::from_axis_angle(axis, 0.5 * sine)));
        let curve = AnimatableKeyframeCurve::new(rotations).expect("there are at least two keys");
        clip.add_curve_to_target(target_id, AnimatableCurve::new(animated_field!(Transform::rotation), curve));
        if joint_index == 0 || animates_translations {
            let translations = keys.map(|(time, sine)| (time, BONE_OFFSET * (1.0 + 0.1 * sine)));
            let curve = AnimatableKeyframeCurve::new(translations).expect("there are at least two keys");
            clip.add_curve_to_target(target_id, AnimatableCurve::new(animated_field!(Transform::translation), curve));
        }
    }
    clip
}

/// Builds the parts: cubes that are each weighted to 8 joints, whatever the length of their joint lists.
fn build_parts(world: &mut World, options: &Options) -> Vec<Part> {
    let mut bind_positions = vec![BONE_OFFSET; JOINT_COUNT];
    for joint_index in 1..JOINT_COUNT {
        bind_positions[joint_index] = bind_positions[get_parent_index(joint_index)] + BONE_OFFSET;
    }
    let list_length = options.joints_per_part.unwrap_or(JOINT_COUNT);
    let lists_all_joints = list_length == JOINT_COUNT;

    let mut parts: Vec<Part> = Vec::new();
    for part_index in 0..options.part_count {
        let first_joint = part_index * 5;
        let list_start = if lists_all_joints { 0 } else { first_joint };
        let joint_indices: Vec<usize> = (0..list_length).map(|offset| (list_start + offset) % JOINT_COUNT).collect();
        let inverse_bindposes = match parts.first() {
            Some(first_part) if lists_all_joints => first_part.inverse_bindposes.clone(),
            _ => {
                let matrices = joint_indices.iter().map(|&index| Mat4::from_translation(-bind_positions[index]));
                world.add_asset(matrices.collect::<Vec<_>>())
            }
        };
        let first_slot = first_joint - list_start;
        let influences = (0..24)
            .map(|vertex| [0, 1, 2, 3].map(|slot| ((first_slot + (vertex + slot) % 8) % list_length) as u16))
            .collect();
        let mesh = Mesh::from(Cuboid::from_length(0.3))
            .translated_by(bind_positions[first_joint % JOINT_COUNT])
            .with_inserted_attribute(Mesh::ATTRIBUTE_JOINT_INDEX, VertexAttributeValues::Uint16x4(influences))
            .with_inserted_attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT, vec![[0.25f32; 4]; 24])
            .with_generated_skinned_mesh_bounds()
            .expect("the mesh has joints and weights");
        parts.push(Part { mesh: world.add_asset(mesh), inverse_bindposes, joint_indices });
    }
    parts
}

/// Spawns the generated avatars, each at a random time in the clip and with a random material for each part.
pub fn spawn_avatars(world: &mut World, options: &Options, materials: &[Handle<StandardMaterial>], rng: &mut Rng) {
    let target_ids: Vec<_> =
        (0..JOINT_COUNT).map(|index| AnimationTargetId::from_name(&Name::new(format!("j{index}")))).collect();
    let clip = world.add_asset(build_clip(&target_ids, options.animates_translations));
    let (graph, clip_node) = AnimationGraph::from_clip(clip);
    let graph: Handle<AnimationGraph> = world.add_asset(graph);
    let parts = build_parts(world, options);

    for avatar_index in 0..options.object_count {
        let mut player = AnimationPlayer::default();
        player.play(clip_node).repeat().seek_to(rng.next_f32() * 2.0);
        let transform = Transform::from_translation(compute_grid_position(avatar_index, options.object_count));
        let root = world.spawn((transform, Visibility::default(), player, AnimationGraphHandle(graph.clone()))).id();

        let mut joints: Vec<Entity> = Vec::new();
        for (joint_index, &target_id) in target_ids.iter().enumerate() {
            let parent = if joint_index == 0 { root } else { joints[get_parent_index(joint_index)] };
            let transform = Transform::from_translation(BONE_OFFSET);
            joints.push(world.spawn((transform, target_id, AnimatedBy(root), ChildOf(parent))).id());
        }
        for part in &parts {
            let material = MeshMaterial3d(materials[rng.next_usize() % materials.len()].clone());
            let skin = SkinnedMesh {
                inverse_bindposes: part.inverse_bindposes.clone(),
                joints: part.joint_indices.iter().map(|&index| joints[index]).collect(),
            };
            let mut entity = world.spawn((Mesh3d(part.mesh.clone()), material, ChildOf(root), skin));
            if options.mode == Mode::Fast {
                entity.insert(NoCpuCulling);
            } else {
                entity.insert(DynamicSkinnedMeshBounds);
            }
        }
    }
}

/// Spawns copies of the glTF model at a hundredth of its size, waits until they load, and starts their clip.
pub fn spawn_models(app: &mut App, options: &Options, rng: &mut Rng) {
    let server = app.world().resource::<AssetServer>().clone();
    let model = server.load(GltfAssetLabel::Scene(0).from_asset(options.model_path.clone()));
    let clip = server.load(GltfAssetLabel::Animation(options.clip_index).from_asset(options.model_path.clone()));
    let (graph, clip_node) = AnimationGraph::from_clip(clip);
    let graph: Handle<AnimationGraph> = app.world_mut().add_asset(graph);
    for index in 0..options.object_count {
        let transform = Transform::from_translation(compute_grid_position(index, options.object_count));
        app.world_mut().spawn((WorldAssetRoot(model.clone()), transform.with_scale(Vec3::splat(0.01))));
    }

    let players = wait_for_players(app, options);
    let world = app.world_mut();
    for entity in players {
        let mut player = world.get_mut::<AnimationPlayer>(entity).expect("the query selected players");
        player.play(clip_node).repeat().seek_to(rng.next_f32());
        world.entity_mut(entity).insert(AnimationGraphHandle(graph.clone()));
    }
    for (_, material) in world.resource_mut::<Assets<StandardMaterial>>().iter_mut() {
        material.unlit = !options.is_lit;
    }
    if options.mode == Mode::Fast {
        let meshes: Vec<Entity> = world.query_filtered::<Entity, With<Mesh3d>>().iter(world).collect();
        for entity in meshes {
            world.entity_mut(entity).insert(NoCpuCulling);
        }
    }
}

/// Updates the app until every copy of the model has its `AnimationPlayer`, and returns those entities.
fn wait_for_players(app: &mut App, options: &Options) -> Vec<Entity> {
    for _ in 0..MAX_LOAD_UPDATES {
        app.update();
        std::thread::sleep(Duration::from_millis(2));
        let world = app.world_mut();
        let players: Vec<Entity> = world.query_filtered::<Entity, With<AnimationPlayer>>().iter(world).collect();
        if players.len() >= options.object_count {
            return players;
        }
    }
    panic!("{} did not load within {MAX_LOAD_UPDATES} updates", options.model_path);
}
