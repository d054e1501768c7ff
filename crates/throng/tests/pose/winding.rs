//! The triangle winding of skinned parts that a joint mirrors.

use crate::fixture::*;
use throng::{glam::*, *};

#[test]
fn each_part_and_lod_level_has_the_winding_of_its_own_joints() {
    for batching in [Batching::Instancing, Batching::Merging] {
        let mut scene = create_scene();
        let joints = vec![Joint::new("fixed", None, Transform::IDENTITY), Joint::new(JOINT, None, Transform::IDENTITY)];
        let rig = scene.add_rig(Rig { joints }).unwrap();
        let clip = scene.add_clip(rig, &create_clip(Keys::Scales(vec![Vec3::ONE, vec3(-1.0, 1.0, 1.0)]))).unwrap();
        let material = scene.add_material(Material::default()).unwrap();
        let [fixed, animated] = [0, 1].map(|joint| scene.add_mesh(bind_mesh(Mesh::cube(1.0), joint)).unwrap());
        let unskinned = scene.add_mesh(Mesh::cube(1.0)).unwrap();

        let near_level = Shape::from_parts([fixed, animated, unskinned].map(|mesh| (mesh, material)));
        let far_level = Shape::from_parts([animated, fixed].map(|mesh| (mesh, material)));
        let shape = Shape::lods([(near_level, 0.1), (far_level, 0.0)]).unwrap();
        let skeleton = scene.spawn(Object::skeleton(rig)).unwrap();
        scene.spawn(Object::of(shape).skinned(skeleton, &create_skin(&["fixed", JOINT]))).unwrap();

        for (time, is_joint_mirrored) in [(0.0, false), (1.0, true), (0.1, false)] {
            scene.play(skeleton, Play::new(clip).once().at(time)).unwrap();
            for (distance, part_count) in [(5.0, 3), (200.0, 2)] {
                let mut view = create_view(distance);
                view.batching = batching;
                let instances = plan_instances(&mut scene, &view);
                assert_eq!(instances.len(), part_count);
                for instance in instances {
                    assert_eq!(instance.mirrored, is_joint_mirrored && instance.mesh == animated);
                }
            }
        }
    }
}

#[test]
fn all_parts_of_a_large_mirrored_shape_are_mirrored() {
    let mut scene = create_scene();
    let rig = add_single_joint_rig(&mut scene, Vec3::ZERO, 0);
    let material = scene.add_material(Material::default()).unwrap();
    let parts: Vec<_> = (0..70).map(|_| (scene.add_mesh(bind_mesh(Mesh::cube(1.0), 0)).unwrap(), material)).collect();
    let skeleton = scene.spawn(Object::skeleton(rig)).unwrap();
    scene.spawn(Object::of(Shape::from_parts(parts)).skinned(skeleton, &create_skin(&[JOINT]))).unwrap();
    scene.set_model_pose(skeleton, &[Affine3::from_scale(Vec3::NEG_ONE)]).unwrap();

    let instances = plan_instances(&mut scene, &create_view(5.0));
    assert_eq!(instances.iter().filter(|instance| instance.mirrored).count(), 70);
}
