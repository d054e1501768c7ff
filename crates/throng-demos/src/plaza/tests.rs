//! Tests of the plaza's determinism, animation and batching.

use super::avatar_assets::AvatarAssets;
use super::*;
use crate::workloads::{FRAME_RATE, Workload};
use std::collections::{BTreeSet, HashMap};
use throng::backend::{InstanceId, PageReader, TableId, Texel};
use throng::glam::{Affine3, Vec2, Vec3, Vec3Swizzles, vec2};
use throng::{Culling, Limits, MeshId, Object, ObjectId};

const ASPECT: f32 = 16.0 / 9.0;

fn build_plaza(avatar_count: usize, seed: u64) -> (Scene, Plaza) {
    let mut scene = Scene::new(Limits::default());
    let plaza = Plaza::with_seed(&mut scene, avatar_count, seed).unwrap();
    (scene, plaza)
}

/// Returns the world transform of each joint of each avatar.
fn evaluate_world_poses(scene: &Scene, plaza: &Plaza) -> Vec<Vec<Affine3>> {
    let evaluate_pose = |skeleton| {
        let world_from_model = scene.transform(skeleton).unwrap();
        scene.pose(skeleton).unwrap().into_iter().map(|joint| world_from_model * joint).collect()
    };
    plaza.crowd.skeletons().map(evaluate_pose).collect()
}

/// Formats `object` without the generations of its handles, which differ between scenes. A handle prints as `3v17`.
fn format_without_generations(object: &throng::Object) -> String {
    let text = format!("{object:?}");
    text.split('v').map(|piece| piece.trim_start_matches(|character: char| character.is_ascii_digit())).collect()
}

#[test]
fn generation_is_deterministic_for_each_seed() {
    let snapshot_plaza = |seed| {
        let (scene, plaza) = build_plaza(32, seed);
        let objects: Vec<_> =
            scene.objects().map(|id| format_without_generations(&scene.object(id).unwrap())).collect();
        (objects, evaluate_world_poses(&scene, &plaza))
    };
    let first = snapshot_plaza(1);
    assert!(first == snapshot_plaza(1));
    assert!(first != snapshot_plaza(2));
}

#[test]
fn seeking_gives_same_poses_as_continuous_playback() {
    let (mut played_scene, mut played_plaza) = build_plaza(32, SEED);
    let (mut seeked_scene, mut seeked_plaza) = build_plaza(32, SEED);
    for frame in 1..=300 {
        let seconds = frame as f32 / 10.0;
        played_plaza.animate_scene(&mut played_scene, seconds).unwrap();
        if frame % 13 == 0 {
            seeked_plaza.animate_scene(&mut seeked_scene, 1000.0).unwrap();
            seeked_plaza.animate_scene(&mut seeked_scene, seconds).unwrap();
            let expected = evaluate_world_poses(&played_scene, &played_plaza).concat();
            let actual = evaluate_world_poses(&seeked_scene, &seeked_plaza).concat();
            assert!(
                expected.iter().zip(actual).all(|(expected, actual)| expected.abs_diff_eq(actual, 1e-3)),
                "at {seconds} s"
            );
        }
    }
}

#[test]
fn avatars_do_not_collide_with_fountain_or_each_other() {
    let (mut scene, mut plaza) = build_plaza(200, SEED);
    for step in 0..200 {
        plaza.animate_scene(&mut scene, step as f32 * 0.7).unwrap();
        let positions: Vec<Vec3> = plaza.crowd.skeletons().map(|id| scene.transform(id).unwrap().translation).collect();
        assert_eq!(positions.len(), 200);
        for (index, position) in positions.iter().enumerate() {
            assert!(position.length() > props::FOUNTAIN_RADIUS + 0.5);
            assert!(
                positions[..index].iter().all(|other| other.distance(*position) > 0.6),
                "{position} at step {step}"
            );
        }
    }
}

/// Returns true if the foot joint with the world transform `foot` is flat on the ground.
fn is_planted(foot: &Affine3) -> bool {
    let up = foot.matrix3.y_axis;
    up.xz().length() < 0.01 && foot.translation.y < rig::ANKLE_HEIGHT * up.y + 0.002
}

#[test]
fn planted_feet_do_not_slide() {
    const ROOT: usize = 0;

    let (mut scene, mut plaza) = build_plaza(32, SEED);
    let mut previous_poses = evaluate_world_poses(&scene, &plaza);
    let mut root_distance = 0.0;
    let mut foot_distance = 0.0;
    for frame in 1..=720 {
        plaza.animate_scene(&mut scene, frame as f32 / 30.0).unwrap();
        let poses = evaluate_world_poses(&scene, &plaza);
        for (previous, current) in previous_poses.iter().zip(&poses) {
            for foot in rig::SIDES.map(|side| side.foot) {
                if previous[ROOT] != current[ROOT] && is_planted(&previous[foot]) && is_planted(&current[foot]) {
                    root_distance += previous[ROOT].translation.distance(current[ROOT].translation);
                    foot_distance += previous[foot].translation.distance(current[foot].translation);
                }
            }
        }
        previous_poses = poses;
    }
    assert!(root_distance > 30.0, "the avatars moved {root_distance} m");
    assert!(foot_distance < 0.06 * root_distance, "feet slid {foot_distance} m in {root_distance} m");
}

/// The mean counts of one avatar.
#[derive(Debug)]
struct AvatarCost {
    skin_matrix_count: f32,
    /// The sum of the joint counts of all parts' skins.
    skin_joint_count: f32,
    vertex_count: f32,
}

/// Plans 100 avatars that have a body and the additional parts that `create_extra_parts` returns.
fn measure_avatar_cost(create_extra_parts: fn(&AvatarAssets, ObjectId, &mut Rng) -> Vec<Object>) -> AvatarCost {
    const AVATAR_COUNT: usize = 100;

    let mut scene = Scene::new(Limits::default());
    let mut rng = Rng::with_seed(SEED);
    let material = SharedMaterial::new(&mut scene).unwrap();
    let rig_id = scene.add_rig(rig::build_rig()).unwrap();
    let assets = AvatarAssets::new(&mut scene, &rig::build_rig(), material).unwrap();

    let mut skin_joint_count = 0;
    let mut vertex_count = 0;
    for _ in 0..AVATAR_COUNT {
        let skeleton = scene.spawn(Object::skeleton(rig_id)).unwrap();
        let mut objects = assets.create_body(skeleton, &mut rng);
        assert_eq!(objects.len(), 17);
        objects.extend(create_extra_parts(&assets, skeleton, &mut rng));
        for object in objects {
            if let Some(skin) = &object.animation_binding.as_ref().unwrap().skin {
                skin_joint_count += skin.joints().len();
            }
            for part in object.shape.parts() {
                vertex_count += scene.mesh(part.mesh).unwrap().vertices.positions.len();
            }
            scene.spawn(object).unwrap();
        }
    }

    let mut view = View::new(Camera::perspective(1.0, ASPECT));
    view.culling = Culling::Off;
    let stats = scene.plan([&view]).unwrap().stats();
    assert_eq!(stats.skeletons_posed, AVATAR_COUNT);
    let mean = |total: usize| total as f32 / AVATAR_COUNT as f32;
    AvatarCost {
        skin_matrix_count: mean(stats.skin_matrices),
        skin_joint_count: mean(skin_joint_count),
        vertex_count: mean(vertex_count),
    }
}

#[test]
fn all_parts_of_avatar_share_one_palette() {
    let body = measure_avatar_cost(|_, _, _| Vec::new());
    let dressed = measure_avatar_cost(AvatarAssets::create_outfit);
    println!("body: {body:?}; dressed: {dressed:?}");

    assert!(body.skin_matrix_count <= rig::JOINT_COUNT as f32);
    assert!(body.skin_joint_count > 4.0 * body.skin_matrix_count);
    // An outfit adds one entry for the head's attachments, one for the chest's, and one for the face's morph weights.
    assert!(dressed.skin_matrix_count <= body.skin_matrix_count + 3.0);
    assert!(dressed.skin_joint_count > 6.0 * dressed.skin_matrix_count);
    assert!(dressed.vertex_count < 3300.0);
}

#[test]
fn thirty_two_dressed_avatars_take_at_most_eight_draws() {
    for seed in 1..4 {
        let (mut scene, plaza) = build_plaza(32, seed);
        let is_level_object = |&id: &ObjectId| {
            scene.object(id).unwrap().parent.is_none() && plaza.crowd.skeletons().all(|skeleton| skeleton != id)
        };
        let level_objects: Vec<_> = scene.objects().filter(is_level_object).collect();
        scene.remove(level_objects).unwrap();

        let mut view = plaza.create_view(ASPECT);
        view.culling = Culling::Off;
        let plan = scene.plan([&view]).unwrap();
        let draws = plan.draws(&view, 0).unwrap();
        let stats = plan.stats();
        println!("{} draws, {} merged bytes per avatar", draws.len(), stats.merged_bytes / 32);
        assert!(stats.visible_objects > 32 * 20 && draws.len() <= 8, "{draws:#?}");
    }
}

/// Returns the normalized device X and Y of `world_position`.
fn project_to_ndc(camera: &Camera, world_position: Vec3) -> Vec2 {
    let clip_position = camera.clip_from_relative() * (world_position - camera.position.as_vec3()).extend(1.0);
    clip_position.truncate().xy() / clip_position.w
}

/// Returns the indices of the skin joints that influence at least one vertex of `mesh`.
fn collect_used_joints(scene: &Scene, mesh: MeshId) -> BTreeSet<usize> {
    let influences = scene.mesh(mesh).unwrap().vertices.influences.iter().flat_map(|influences| influences.iter());
    influences.map(|(joint_index, _)| usize::from(joint_index)).collect()
}

struct ThrottleMeasurement {
    /// The total number of skin matrices in all frames after the first.
    skin_matrix_count: usize,
    /// The maximum distance between a drawn joint and its exact position, in pixels of a 1920x1080 view.
    max_error: f32,
}

/// Runs a plaza workload, and compares the uploaded skin matrices with exact poses in every seventh frame.
fn measure_throttling(workload_name: &str) -> ThrottleMeasurement {
    let mut scene = Scene::new(Limits::default());
    let mut demo = Workload::find_by_name(workload_name).unwrap().build(&mut scene, 1.0).unwrap();
    let mut view = demo.create_view(ASPECT);
    view.shadows = None;
    let rig = rig::build_rig();

    // `tables` mirrors the uploads, as a backend's GPU buffers would.
    let mut tables: HashMap<TableId, Vec<Texel>> = HashMap::new();
    let mut used_joints_by_mesh = HashMap::new();
    let mut measurement = ThrottleMeasurement { skin_matrix_count: 0, max_error: 0.0 };
    for frame in 0..=90 {
        demo.update(&mut scene, &mut view, frame as f32 / FRAME_RATE).unwrap();
        let mut plan = scene.plan([&view]).unwrap();
        if frame > 0 {
            measurement.skin_matrix_count += plan.stats().skin_matrices;
        }
        tables.extend(plan.inspect_uploads().table_uploads().map(|upload| (upload.id, upload.texels.to_vec())));
        if frame % 7 != 6 {
            continue;
        }

        let mut drawn_instances = Vec::new();
        for draw in plan.draws(&view, 0).unwrap() {
            drawn_instances.extend(plan.instances(&view, draw).unwrap().map(|instance| (draw.page, instance)));
        }

        let mut exact_poses = HashMap::new();
        for (page, instance) in drawn_instances {
            let object = scene.object(instance.object).unwrap();
            let Some(skin) = object.animation_binding.and_then(|binding| binding.skin) else { continue };
            let Some(skeleton) = object.parent else { continue };
            let exact_pose = exact_poses.entry(skeleton).or_insert_with(|| scene.pose(skeleton).unwrap());
            let world_from_model = scene.transform(skeleton).unwrap();
            let project = |position| project_to_ndc(&view.camera, world_from_model.transform_point3(position));

            // The property stride is 0, because no properties are read.
            let page_reader = PageReader::new(page, 0, |id| tables.get(&id).map_or(&[], Vec::as_slice));
            let drawn_pose = page_reader.pose(InstanceId(instance.id).row());
            assert!(drawn_pose.is_skinned());

            let mesh = object.shape.parts().next().unwrap().mesh;
            let used_joints = used_joints_by_mesh.entry(mesh).or_insert_with(|| collect_used_joints(&scene, mesh));
            for &joint_index in used_joints.iter() {
                let (name, inverse_bind) = &skin.joints()[joint_index];
                let actual = project(drawn_pose.skin_matrix(joint_index).transform_point3(-inverse_bind.translation));
                let expected = project(exact_pose[rig.find(name).unwrap()].translation);
                if expected.abs().max_element() <= 1.0 {
                    let error = ((actual - expected) * vec2(960.0, 540.0)).length();
                    measurement.max_error = measurement.max_error.max(error);
                }
            }
        }
    }
    measurement
}

#[test]
fn throttling_saves_skin_matrices_and_keeps_joints_within_two_pixels() {
    let throttled = measure_throttling("plaza-1000");
    let unthrottled = measure_throttling("plaza-1000-unthrottled");
    println!("throttled: {} matrices, {} pixels", throttled.skin_matrix_count, throttled.max_error);
    println!("unthrottled: {} matrices, {} pixels", unthrottled.skin_matrix_count, unthrottled.max_error);

    assert!(unthrottled.max_error < 0.05);
    assert!((0.2..=2.0).contains(&throttled.max_error));
    assert!(throttled.skin_matrix_count < unthrottled.skin_matrix_count / 4);
}
