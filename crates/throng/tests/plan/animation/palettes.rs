//! Tests skin matrix palettes, and the skinned parts and attachments that use them.

use super::{ArmAssets, HAND_JOINT_INDEX, assert_near, create_skin};
use crate::fixture::{Fixture, VIEW_CENTER};
use throng::glam::{Affine3, Vec3};
use throng::*;

#[test]
fn palette_has_one_entry_per_joint_and_bind_pose() {
    let mut fixture = Fixture::new();
    let skeleton = ArmAssets::new(&mut fixture).spawn_arm(&mut fixture, VIEW_CENTER).skeleton;
    fixture.view.throttle = None;
    let create_offset_skin = |x: f32| Skin::new([("hand".into(), Affine3::from_translation(Vec3::X * x))]).unwrap();

    // Joints that no vertex uses take no entry, and bind poses that are equal within a tolerance share one.
    let additions = [
        (fixture.describe_weighted_cube(1).skinned(skeleton, &create_skin(["tail", "hand", "root"])), 1),
        (fixture.describe_cube(Vec3::Y).attached(skeleton, HAND_JOINT_INDEX), 1),
        (fixture.describe_weighted_cube(0).skinned(skeleton, &create_offset_skin(0.5)), 2),
        (fixture.describe_weighted_cube(0).skinned(skeleton, &create_offset_skin(0.500001)), 2),
        (fixture.describe_weighted_cube(0).skinned(skeleton, &create_skin(["elbow", "root"])), 3),
    ];
    let mut part_ids = Vec::new();
    for (part, expected_entry_count) in additions {
        part_ids.push(fixture.scene.spawn(part).unwrap());
        let stats = fixture.step_animation(0.1).stats;
        assert_eq!(stats.skeletons_posed, 1);
        assert_eq!(stats.skin_matrices, expected_entry_count);
    }

    for (part_index, expected_entry_count) in [(2, 3), (3, 2), (4, 1)] {
        fixture.scene.remove(part_ids[part_index]).unwrap();
        assert_eq!(fixture.step_animation(0.1).stats.skin_matrices, expected_entry_count);
    }
}

#[test]
fn skeletons_share_one_draw_and_new_part_updates_only_its_skeleton() {
    let mut fixture = Fixture::new();
    let assets = ArmAssets::new(&mut fixture);
    let new_part = fixture.describe_weighted_cube(0);
    let arms: Vec<_> = (0..2000).map(|_| assets.spawn_arm(&mut fixture, VIEW_CENTER)).collect();
    assert_eq!(fixture.step_animation(0.1).stats.draw_calls, 1);

    fixture.scene.spawn(new_part.skinned(arms[1000].skeleton, &create_skin(["elbow"]))).unwrap();
    let mut plan = fixture.plan_frame();
    let texel_count: usize = plan.inspect_uploads().table_uploads().map(|upload| upload.changed_texel_count).sum();
    assert_eq!(plan.stats().skeletons_posed, 1);
    assert!(texel_count <= 24, "{texel_count} texels changed");
}

#[test]
fn skeleton_with_empty_palette_does_not_overwrite_other_palettes() {
    let mut fixture = Fixture::new();
    let assets = ArmAssets::new(&mut fixture);
    let first_arm = assets.spawn_arm(&mut fixture, VIEW_CENTER);
    let second_arm = assets.spawn_arm(&mut fixture, VIEW_CENTER);

    // The second skeleton is left with one skinned part, whose mesh has no joint influences.
    fixture.scene.spawn(fixture.describe_cube(Vec3::ZERO).skinned(second_arm.skeleton, &assets.hand_skin)).unwrap();
    fixture.scene.remove(second_arm.hand).unwrap();
    fixture.step_animation(0.1);

    // The first palette grows into the range that the second one had.
    for joint_name in ["elbow", "root"] {
        let part = fixture.describe_weighted_cube(0).skinned(first_arm.skeleton, &create_skin([joint_name]));
        fixture.scene.spawn(part).unwrap();
    }
    fixture.view.throttle = None;
    let frame = fixture.step_animation(0.5);
    assert_near(frame.compute_centroid(first_arm.hand), first_arm.evaluate_hand_position(&fixture.scene));
}

#[test]
fn host_pose_moves_attachment_out_of_frustum() {
    let mut fixture = Fixture::new();
    let skeleton = ArmAssets::new(&mut fixture).spawn_arm(&mut fixture, VIEW_CENTER).skeleton;
    fixture.scene.spawn(fixture.describe_cube(Vec3::ZERO).attached(skeleton, HAND_JOINT_INDEX)).unwrap();
    assert_eq!(fixture.step_animation(0.1).vertices.len(), 2);

    fixture.scene.set_model_pose(skeleton, &[Affine3::from_translation(Vec3::Z * 100.0); 3]).unwrap();
    assert_eq!(fixture.step_animation(0.1).vertices.len(), 0);
}

#[test]
fn static_objects_in_earlier_rows_are_not_deformed() {
    let mut fixture = Fixture::new();
    let assets = ArmAssets::new(&mut fixture);
    let static_ids = fixture.scene.spawn_many(vec![assets.hand_part.clone().at(VIEW_CENTER); 2000]).unwrap();
    fixture.step_animation(0.0);

    assets.spawn_arm(&mut fixture, VIEW_CENTER);
    let frame = fixture.step_animation(0.5);
    for id in static_ids {
        assert_near(frame.compute_centroid(id), VIEW_CENTER);
    }
}

#[test]
fn all_lods_are_skinned_and_bounds_follow_vertex_updates() {
    let mut fixture = Fixture::new();
    let assets = ArmAssets::new(&mut fixture);
    let far_level = fixture.describe_weighted_cube(1).shape;
    let arm = assets.spawn_arm(&mut fixture, VIEW_CENTER);
    fixture.scene.remove(arm.hand).unwrap();
    let shape = Shape::lods([(assets.hand_part.shape.clone(), 0.01), (far_level, 0.0)]).unwrap();
    let part = fixture.scene.spawn(Object::of(shape).skinned(arm.skeleton, &create_skin(["hand", "elbow"]))).unwrap();
    assert_eq!(fixture.step_animation(0.5).stats.skin_matrices, 2);

    let offset = Vec3::Z * 50.0;
    let mesh = assets.hand_part.shape.parts().next().unwrap().mesh;
    let positions =
        fixture.scene.mesh(mesh).unwrap().vertices.positions.iter().map(|position| position + offset).collect();
    fixture.scene.update_vertices(mesh, 0, &Vertices { positions, ..Vertices::default() }).unwrap();

    // The narrow frustum excludes the old bounds.
    let expected = arm.evaluate_hand_position(&fixture.scene) + offset;
    fixture.view.camera = Camera::perspective(0.1, 1.0).look_at(expected + Vec3::X * 5.0, expected);
    assert_near(fixture.step_animation(0.0).compute_centroid(part), expected);
}
