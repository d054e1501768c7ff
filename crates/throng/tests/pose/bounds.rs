//! Culling bounds, and `Scene::bounds`.

use crate::fixture::*;
use throng::{glam::*, *};

fn spawn_skinned_cube(scene: &mut Scene, skeleton: ObjectId) -> ObjectId {
    let mesh = scene.add_mesh(bind_mesh(Mesh::cube(1.0), 0)).unwrap();
    let material = scene.add_material(Material::default()).unwrap();
    scene.spawn(Object::new(mesh, material).skinned(skeleton, &create_skin(&[JOINT]))).unwrap()
}

fn create_random_vector(random: &mut fastrand::Rng) -> Vec3 {
    vec3(random.f32(), random.f32(), random.f32()) * 2.0 - 1.0
}

#[test]
fn culling_bounds_include_a_clip_from_its_first_play_to_its_removal() {
    let mut scene = create_scene();
    let view = create_view(10.0);
    let rig = add_single_joint_rig(&mut scene, Vec3::ZERO, 0);
    let skeleton = scene.spawn(Object::skeleton(rig)).unwrap();
    let part = spawn_skinned_cube(&mut scene, skeleton);
    let rest_sphere = plan_sphere(&mut scene, &view, part);

    let clip = scene.add_clip(rig, &create_clip(Keys::Translations(vec![Vec3::ZERO, Vec3::Y * 40.0]))).unwrap();
    assert!(!scene.plan([&view]).unwrap().changed());
    assert_eq!(plan_sphere(&mut scene, &view, part), rest_sphere);

    scene.play(skeleton, Play::new(clip)).unwrap();
    assert!(plan_sphere(&mut scene, &view, part).w > 20.0);

    scene.stop(skeleton, 0, 0.0).unwrap();
    scene.remove_clip(clip).unwrap();
    assert_eq!(plan_sphere(&mut scene, &view, part), rest_sphere);
}

#[test]
fn skeletons_of_a_rig_converge_on_the_same_bounds() {
    let mut scene = create_scene();
    let view = create_view(10.0);
    let rig = add_single_joint_rig(&mut scene, Vec3::ZERO, 0);
    let skeletons = scene.spawn_many(vec![Object::skeleton(rig); 200]).unwrap();
    let parts: Vec<_> = skeletons.iter().map(|&skeleton| spawn_skinned_cube(&mut scene, skeleton)).collect();
    plan_objects(&mut scene, &view);

    let clip = scene.add_clip(rig, &create_clip(Keys::Translations(vec![Vec3::ZERO, Vec3::Y * 4.0]))).unwrap();
    scene.play(skeletons[0], Play::new(clip)).unwrap();
    let expected = plan_sphere(&mut scene, &view, parts[0]);
    assert!(expected.w > 2.0);
    for _ in 0..3 {
        plan_objects(&mut scene, &view);
    }
    for part in parts {
        assert_eq!(scene.sphere(part).unwrap(), Some(expected));
    }
}

#[test]
fn a_small_rotation_gives_small_culling_bounds() {
    let mut scene = create_scene();
    let joints =
        vec![Joint::new(JOINT, None, Transform::IDENTITY), Joint::new("tip", Some(0), Transform::at(Vec3::X * 10.0))];
    let rig = scene.add_rig(Rig { joints }).unwrap();
    let clip =
        scene.add_clip(rig, &create_clip(Keys::Rotations(vec![Quat::IDENTITY, Quat::from_rotation_z(0.1)]))).unwrap();
    let skeleton = scene.spawn(Object::skeleton(rig)).unwrap();
    let mesh = scene.add_mesh(bind_mesh(Mesh::cube(0.1), 0)).unwrap();
    let material = scene.add_material(Material::default()).unwrap();
    let part = scene.spawn(Object::new(mesh, material).skinned(skeleton, &create_skin(&["tip"]))).unwrap();
    scene.play(skeleton, Play::new(clip)).unwrap();
    assert!(plan_sphere(&mut scene, &create_view(30.0), part).w < 0.7);
}

#[test]
fn culling_bounds_contain_random_blends_of_random_clips() {
    const NAMES: [&str; 4] = ["0", "1", "2", "3"];
    for seed in 0..200 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let mut scene = create_scene();
        let view = create_view(20.0);
        let amplitude = 3.0 * random.f32().powi(2);

        let mut joints = Vec::new();
        for (joint_index, name) in NAMES.into_iter().enumerate() {
            let rotation = Quat::from_scaled_axis(create_random_vector(random) * 3.0);
            let rest = Transform { rotation, ..Transform::at(create_random_vector(random)) };
            joints.push(Joint { weights: vec![0.0; 2], ..Joint::new(name, joint_index.checked_sub(1), rest) });
        }
        let rig = scene.add_rig(Rig { joints: joints.clone() }).unwrap();
        let skeleton = scene.spawn(Object::skeleton(rig)).unwrap();

        // The mesh is a single point, so `Scene::bounds` is its position.
        let mut mesh = bind_mesh(Mesh::quad(Vec2::ONE), 3);
        mesh.vertices.positions.fill(create_random_vector(random));
        for offset in [create_random_vector(random), create_random_vector(random)] {
            mesh = append_target(mesh, |_| offset * amplitude);
        }
        let object = Object::new(scene.add_mesh(mesh).unwrap(), scene.add_material(Material::default()).unwrap());
        let part = scene.spawn(object.skinned(skeleton, &create_skin(&NAMES)).weights_from(skeleton, 0)).unwrap();

        for _ in 0..3 {
            let mut tracks = Vec::new();
            for joint in &joints {
                let mut create_offset = || create_random_vector(random) * amplitude;
                let all_keys = [
                    Keys::Rotations(
                        [(); 3].map(|()| joint.rest.rotation * Quat::from_scaled_axis(create_offset())).into(),
                    ),
                    Keys::Scales([(); 3].map(|()| Vec3::ONE + create_offset() / 8.0).into()),
                    Keys::Weights([(); 6].map(|()| create_offset().x).into()),
                ];
                tracks.extend(all_keys.map(|keys| Track::linear(&joint.name, vec![0.0, 0.4, 1.0], keys)));
            }
            let clip = scene.add_clip(rig, &Clip { tracks, ..Clip::default() }).unwrap();
            let play = Play { weight: random.f32().sqrt(), ..Play::new(clip).fade(random.f32()).layer(random.u8(..2)) };
            scene.play(skeleton, play).unwrap();

            for _ in 0..8 {
                scene.advance(random.f32() * 0.2).unwrap();
                let sphere = plan_sphere(&mut scene, &view, part);
                let [position, _] = scene.bounds().unwrap();
                assert!(
                    position.distance(sphere.truncate()) <= sphere.w + 1e-4,
                    "seed {seed}: {position} is outside {sphere}"
                );
            }
        }
    }
}

#[test]
fn a_morph_target_affects_bounds_only_by_its_weight() {
    let mut scene = create_scene();
    let view = create_view(10.0);
    let material = scene.add_material(Material::default()).unwrap();
    let rigid_mesh = scene.add_mesh(Mesh::cube(2.0)).unwrap();
    let rigid = scene.spawn(Object::new(rigid_mesh, material)).unwrap();
    let rigid_sphere = plan_sphere(&mut scene, &view, rigid);
    scene.remove(rigid).unwrap();

    let mesh = append_target(append_target(Mesh::cube(2.0), |_| Vec3::X * 100.0), |position| position);
    let mesh = scene.add_mesh(mesh).unwrap();
    let object = scene.spawn(Object::new(mesh, material).weights([0.0, 0.0])).unwrap();
    assert_eq!(plan_sphere(&mut scene, &view, object), rigid_sphere);
    assert_eq!(scene.bounds(), Some([Vec3::NEG_ONE, Vec3::ONE]));

    scene.set_weights(object, &[0.0, -0.5]).unwrap();
    assert!(plan_sphere(&mut scene, &view, object).w < 4.0);
    assert_eq!(scene.bounds(), Some([Vec3::splat(-0.5), Vec3::splat(0.5)]));

    scene.set_weights(object, &[1.0]).unwrap();
    assert!(plan_sphere(&mut scene, &view, object).w > 100.0);
    assert_eq!(scene.bounds(), Some([vec3(99.0, -1.0, -1.0), vec3(101.0, 1.0, 1.0)]));
}

#[test]
fn scene_bounds_follow_a_clip_with_one_target_for_each_frame() {
    const FRAME_COUNT: usize = 10;
    let mut scene = create_scene();
    let rig = add_single_joint_rig(&mut scene, Vec3::ZERO, FRAME_COUNT);
    let mut mesh = Mesh::cube(2.0);
    let mut weights = vec![0.0; FRAME_COUNT * FRAME_COUNT];
    for frame in 0..FRAME_COUNT {
        mesh = append_target(mesh, |_| Vec3::Y * frame as f32);
        weights[frame * FRAME_COUNT + frame] = 1.0;
    }
    let times = (0..FRAME_COUNT).map(|frame| frame as f32).collect();
    let clip = Clip { tracks: vec![Track::linear(JOINT, times, Keys::Weights(weights))], ..Clip::default() };
    let clip = scene.add_clip(rig, &clip).unwrap();

    let skeleton = scene.spawn(Object::skeleton(rig)).unwrap();
    let object = Object::new(scene.add_mesh(mesh).unwrap(), scene.add_material(Material::default()).unwrap());
    let object = scene.spawn(object.weights_from(skeleton, 0)).unwrap();
    scene.play(skeleton, Play::new(clip).at(2.5)).unwrap();

    let [min, max] = scene.bounds().unwrap();
    assert_near(min, vec3(-1.0, 1.5, -1.0));
    assert_near(max, vec3(1.0, 3.5, 1.0));
    assert!(plan_sphere(&mut scene, &create_view(10.0), object).w < 11.0);
}

#[test]
fn scene_bounds_of_skinned_objects_are_those_of_their_vertices() {
    let mut scene = create_scene();
    let rig = add_single_joint_rig(&mut scene, Vec3::Y * 3.0, 0);
    for x in [-4.0, 4.0, 0.0, 4.25] {
        let skeleton = scene.spawn(Object::skeleton(rig).at(Vec3::X * x)).unwrap();
        spawn_skinned_cube(&mut scene, skeleton);
    }
    let [min, max] = scene.bounds().unwrap();
    assert_near(min, vec3(-4.5, 2.5, -0.5));
    assert_near(max, vec3(4.75, 3.5, 0.5));
}
