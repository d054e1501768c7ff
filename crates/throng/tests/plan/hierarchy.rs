//! Tests transform hierarchies. Most are so large that recursion would overflow the stack, and that quadratic work
//! would take many minutes.

use crate::fixture::{Fixture, TRANSFORM_BYTES, VIEW_CENTER};
use throng::backend::{InstanceId, PageId};
use throng::glam::{Affine3, DVec3, Vec3, vec3};
use throng::*;

const OBJECT_COUNT: usize = 200_000;

/// Spawns a chain of cubes and returns it from the root down. Each cube is 1 m farther along -Z than its parent.
fn spawn_chain(fixture: &mut Fixture) -> Vec<ObjectId> {
    let cube = fixture.describe_cube(Vec3::NEG_Z);
    let mut chain = Vec::new();
    for _ in 0..OBJECT_COUNT {
        let parent = chain.last().copied();
        chain.push(fixture.scene.spawn(Object { parent, ..cube.clone() }).unwrap());
    }
    chain
}

fn count_visible_objects(fixture: &mut Fixture) -> usize {
    fixture.plan_frame().stats().visible_objects
}

#[test]
fn deep_chain_propagates_transforms_visibility_and_removal() {
    let mut fixture = Fixture::new();
    let mut chain = spawn_chain(&mut fixture);
    let root = chain[0];
    let midpoint = chain[OBJECT_COUNT / 2];
    assert_eq!(count_visible_objects(&mut fixture), OBJECT_COUNT);
    assert_eq!(fixture.scene.set_parent(root, chain.last().copied()), Err(Error::ParentCycle));

    // Children are edited before their parents. The chain then runs from 10 m in front of the camera to behind it.
    chain.reverse();
    fixture.scene.set_transforms(&chain, &vec![Affine3::from_translation(Vec3::Z); OBJECT_COUNT]).unwrap();
    fixture.scene.set_transform(root, Affine3::from_translation(VIEW_CENTER)).unwrap();
    assert_eq!(count_visible_objects(&mut fixture), 11);

    fixture.view.culling = Culling::Off;
    fixture.scene.set_visible(midpoint, false).unwrap();
    assert_eq!(count_visible_objects(&mut fixture), OBJECT_COUNT / 2);

    fixture.scene.remove(root).unwrap();
    assert_eq!(count_visible_objects(&mut fixture), 0);
    assert_eq!(fixture.scene.objects().len(), 0);
}

#[test]
fn leaves_of_deep_chain_update_in_linear_time() {
    let mut fixture = Fixture::new();
    let chain = spawn_chain(&mut fixture);
    let leaf = fixture.describe_cube(Vec3::ZERO);
    let leaves = fixture.scene.spawn_many(chain.iter().map(|&parent| leaf.clone().parent(parent))).unwrap();
    assert_eq!(count_visible_objects(&mut fixture), 2 * OBJECT_COUNT);

    fixture.scene.set_visible(&leaves, false).unwrap();
    assert_eq!(count_visible_objects(&mut fixture), OBJECT_COUNT);

    fixture.scene.set_visible(&leaves, true).unwrap();
    fixture.scene.set_transform(chain[0], Affine3::from_translation(VIEW_CENTER)).unwrap();
    assert_eq!(count_visible_objects(&mut fixture), 2 * OBJECT_COUNT);
}

#[test]
fn bounds_of_deep_chain_take_linear_time() {
    let mut fixture = Fixture::new();
    spawn_chain(&mut fixture);

    let half_extents = Vec3::splat(0.5);
    let expected = [Vec3::NEG_Z * OBJECT_COUNT as f32 - half_extents, Vec3::NEG_Z + half_extents];
    assert_eq!(fixture.scene.bounds(), Some(expected));
}

#[test]
fn many_children_can_be_detached_and_removed_in_any_order() {
    let mut fixture = Fixture::new();
    let root = fixture.scene.spawn(Object::default().at(VIEW_CENTER)).unwrap();
    // Without its parent, a child is behind the camera.
    let child = fixture.describe_cube(-VIEW_CENTER / 2.0).parent(root);
    let mut children = fixture.scene.spawn_many(vec![child; OBJECT_COUNT]).unwrap();
    assert_eq!(count_visible_objects(&mut fixture), OBJECT_COUNT);

    fastrand::Rng::with_seed(7).shuffle(&mut children);
    for &id in &children[..OBJECT_COUNT / 4] {
        fixture.scene.set_parent(id, None).unwrap();
    }
    fixture.scene.remove(&children[OBJECT_COUNT / 2..]).unwrap();
    assert_eq!(count_visible_objects(&mut fixture), OBJECT_COUNT / 4);

    fixture.scene.remove(root).unwrap();
    assert_eq!(fixture.scene.objects().len(), OBJECT_COUNT / 4);
}

#[test]
fn moving_parent_uploads_only_its_subtree() {
    const LEAF_COUNT: usize = 9;
    let mut fixture = Fixture::new();
    let root = fixture.spawn_cube(VIEW_CENTER);
    let mut branches = Vec::new();
    for _ in 0..2 {
        let branch = fixture.scene.spawn(Object::default().parent(root)).unwrap();
        fixture.scene.spawn_many(vec![fixture.describe_cube(Vec3::X).parent(branch); LEAF_COUNT]).unwrap();
        branches.push(branch);
    }
    fixture.execute_frame();

    fixture.scene.set_transform(branches[1], Affine3::from_translation(Vec3::Y)).unwrap();
    assert_eq!(fixture.plan_frame().stats().instance_bytes, (1 + LEAF_COUNT) * TRANSFORM_BYTES);
}

#[test]
fn overflowing_world_scale_culls_only_that_object() {
    let mut fixture = Fixture::new();
    let transform = Affine3::from_scale(Vec3::splat(1e17));
    let mut parent = None;
    for _ in 0..5 {
        parent = Some(fixture.scene.spawn(Object { parent, transform, ..Object::default() }).unwrap());
    }
    fixture.scene.spawn(Object { parent, ..fixture.describe_cube(VIEW_CENTER) }).unwrap();

    let unrelated_object = fixture.spawn_cube(VIEW_CENTER);
    assert_eq!(fixture.collect_visible_objects(), [unrelated_object]);
}

#[test]
fn translation_low_holds_rounding_error_of_world_translation() {
    // Consecutive `f32` values are 1/16 m apart here. The offset rounds down on X and Z, and up on Y.
    const PARENT_POSITION: Vec3 = Vec3::splat(1_000_000.0);
    const CHILD_OFFSET: Vec3 = vec3(1.0 / 64.0, 7.0 / 128.0, -2.0 + 1.0 / 256.0);
    const EXPECTED_LOW: Vec3 = vec3(1.0 / 64.0, -1.0 / 128.0, 1.0 / 256.0);

    // Returns the low part for `id`, after checking that the plan's tables and the uploaded tables agree.
    fn read_translation_low(fixture: &mut Fixture, id: ObjectId) -> Vec3 {
        let recorded = fixture.execute_single_draw();
        let instance = recorded.instances.iter().find(|instance| instance.object == id).unwrap();
        let row = InstanceId(instance.id).row();
        let uploaded_low = fixture.backend.page_reader(recorded.draw.page, 0).translation_low(row);
        assert_eq!(fixture.plan_frame().reader().page_reader(recorded.draw.page).translation_low(row), uploaded_low);
        uploaded_low
    }

    let mut fixture = Fixture::new();
    fixture.view.culling = Culling::Off;
    let page = PageId::default();
    let parent = fixture.spawn_cube(PARENT_POSITION);
    assert_eq!(read_translation_low(&mut fixture, parent), Vec3::ZERO, "the table is empty");
    assert!(!fixture.plan_frame().reader().page(page).unwrap().has_translation_low);

    let child = fixture.scene.spawn(fixture.describe_cube(CHILD_OFFSET).parent(parent)).unwrap();
    let child_row = 1;
    assert_eq!(read_translation_low(&mut fixture, child), EXPECTED_LOW);
    assert_eq!(read_translation_low(&mut fixture, parent), Vec3::ZERO);
    assert!(fixture.plan_frame().reader().page(page).unwrap().has_translation_low);

    let high = fixture.backend.read_transform(page, child_row).translation;
    let exact_translation: DVec3 = PARENT_POSITION.as_dvec3() + CHILD_OFFSET.as_dvec3();
    assert_eq!(high.as_dvec3() + EXPECTED_LOW.as_dvec3(), exact_translation);
    assert_eq!(fixture.plan_frame().reader().page_reader(page).translation_low(100_000), Vec3::ZERO, "past the end");

    // At the origin, the sum is exact in `f32`.
    fixture.scene.set_transform(parent, Affine3::IDENTITY).unwrap();
    assert_eq!(read_translation_low(&mut fixture, child), Vec3::ZERO);
}
