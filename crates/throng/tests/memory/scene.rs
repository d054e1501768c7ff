//! Tests the allocations of scenes without animation.

use crate::fixture::{Fixture, ORBIT_FRAME_COUNT, ShapeKind, measure_heap_growth};
use allocation_counter::measure;
use throng::glam::{Affine3, Vec3, vec3};
use throng::*;

/// The size of one object's transform in the GPU table.
const TRANSFORM_BYTES: usize = 48;

/// Objects that move along +X for half of each orbit, and back for the other half.
struct OscillatingObjects {
    ids: Vec<ObjectId>,
    transforms: Vec<Affine3>,
}

impl OscillatingObjects {
    fn new(scene: &Scene, ids: Vec<ObjectId>) -> Self {
        let transforms = ids.iter().map(|&id| scene.transform(id).unwrap()).collect();
        Self { ids, transforms }
    }

    /// Moves the objects for one frame without allocating, and returns their displacement along X.
    fn update_transforms(&mut self, scene: &mut Scene, frame_index: u32) -> f32 {
        let displacement = if frame_index % ORBIT_FRAME_COUNT < ORBIT_FRAME_COUNT / 2 { 0.5 } else { -0.5 };
        for transform in &mut self.transforms {
            transform.translation.x += displacement;
        }
        scene.set_transforms(&self.ids, &self.transforms).unwrap();
        displacement
    }
}

#[test]
fn camera_motion_does_not_allocate_or_upload_instances() {
    let mut fixture = Fixture::new();
    let node_list = NodeList::new(fixture.spawn_all_kinds(4000).into_iter().step_by(50));
    fixture.view.passes.extend([Pass::listed(&node_list), Pass { depth_only: true, ..Pass::default() }]);
    fixture.view.shadows = Some(Shadows::default());

    let scene = &mut fixture.scene;
    for x in 0..20 {
        scene.add_light(Light::point(Vec3::X * x as f32, Color::WHITE, 1.0, 9.0)).unwrap();
    }
    let [left_cell, right_cell] =
        [-99.0, 99.0].map(|x| scene.add_cell(Cell::new(vec3(0.0, -9.0, -99.0), vec3(x, 9.0, 99.0))).unwrap());
    scene.add_portal(Portal::new([Vec3::NEG_Z * 9.0, Vec3::Z * 9.0, Vec3::Y * 9.0], left_cell, right_cell)).unwrap();
    fixture.execute_frame(ORBIT_FRAME_COUNT - 1);

    for (culling, visible_count_threshold) in [(Culling::Frustum, 1000), (Culling::All, 0)] {
        fixture.view.culling = culling;
        fixture.assert_no_steady_state_allocations(|fixture, frame_index| {
            let stats = fixture.execute_frame(frame_index);
            assert!(stats.visible_objects > visible_count_threshold);
            assert_eq!(stats.instance_bytes, 0);
        });
    }
}

#[test]
fn transform_and_property_writes_do_not_allocate() {
    for dynamic_stride in [1, 100] {
        let mut fixture = Fixture::new();
        let ids: Vec<_> = fixture.spawn_all_kinds(3000).into_iter().step_by(dynamic_stride).collect();
        let set = fixture.scene.add_property_set(PropertySet::new("set").with("a", 0.0)).unwrap();
        let property = fixture.scene.property::<f32>(set, "a").unwrap();
        let child =
            fixture.scene.spawn(Object::of(fixture.shape(ShapeKind::Opaque)).parent(ids[0]).properties(set)).unwrap();

        let mut objects = OscillatingObjects::new(&fixture.scene, ids);
        fixture.assert_no_steady_state_allocations(|fixture, frame_index| {
            let displacement = objects.update_transforms(&mut fixture.scene, frame_index);
            fixture.scene.set_property(child, property, displacement).unwrap();
            assert!(fixture.execute_frame(frame_index).instance_bytes >= TRANSFORM_BYTES * objects.ids.len());
        });
    }
}

#[test]
fn moving_hiding_and_culling_merged_objects_does_not_allocate() {
    for batch_size in [None, Some(25)] {
        let mut fixture = Fixture::new();
        fixture.scene.set_batch_size(batch_size).unwrap();
        fixture.view.shadows = Some(Shadows::default());
        let materials = [Blend::Opaque, Blend::Alpha]
            .map(|blend| fixture.scene.add_material(Material::default().blend(blend)).unwrap());
        let mut ids = Vec::new();
        for (object, &material) in fixture.generate_objects(1000, ShapeKind::Opaque).zip(materials.iter().cycle()) {
            let shape = Shape::new(fixture.scene.add_mesh(Mesh::cube(1.0)).unwrap(), material);
            ids.push(fixture.scene.spawn(Object { shape, ..object }).unwrap());
        }

        let mut objects = OscillatingObjects::new(&fixture.scene, ids);
        let mut step_frame = |fixture: &mut Fixture, frame_index: u32| {
            objects.update_transforms(&mut fixture.scene, frame_index);
            fixture.scene.set_visible(&objects.ids[..50], frame_index.is_multiple_of(2)).unwrap();
            assert!(fixture.execute_frame(frame_index).merged_bytes > 0);
        };
        // The index streams need a longer warm-up to reach their maximum fragmentation.
        for frame_index in 0..4 * ORBIT_FRAME_COUNT {
            step_frame(&mut fixture, frame_index);
        }
        fixture.assert_no_steady_state_allocations(step_frame);
    }
}

#[test]
fn repeated_spawn_and_removal_uses_bounded_memory() {
    let mut fixture = Fixture::new();
    let mut spawn_and_remove = |iteration: u32| {
        // Each iteration creates new bins, a hierarchy and a view.
        let ids = fixture.spawn_all_kinds(150);
        fixture.scene.set_order(&ids[..9], iteration as i32).unwrap();
        fixture.scene.set_parent(ids[1], Some(ids[200])).unwrap();
        fixture.view = fixture.view.clone();
        fixture.execute_frame(iteration);

        fixture.scene.remove(&ids).unwrap();
        if iteration.is_multiple_of(2) {
            assert_eq!(fixture.execute_frame(iteration).draw_calls, 0);
        }
    };
    let initial_bytes = measure_heap_growth(0..ORBIT_FRAME_COUNT, &mut spawn_and_remove);
    let added_bytes = measure_heap_growth(ORBIT_FRAME_COUNT..1000, spawn_and_remove);
    assert!(added_bytes < initial_bytes / 10, "a heap of {initial_bytes} bytes grew by {added_bytes}");
}

#[test]
fn object_uses_at_most_160_bytes() {
    // Each count is just above a size at which the columns grow, where the unused capacity is largest.
    for object_count in [16_385, 41_000, 65_537, 131_073] {
        for (is_bulk_spawn, kind) in
            [(true, ShapeKind::Opaque), (false, ShapeKind::Opaque), (false, ShapeKind::LodGroup)]
        {
            let mut fixture = Fixture::new();
            let allocations = measure(|| {
                if is_bulk_spawn {
                    fixture.spawn_objects(object_count, kind);
                } else {
                    for object in fixture.generate_objects(object_count, kind) {
                        fixture.scene.spawn(object).unwrap();
                    }
                }
                for quarter in 0..4 {
                    fixture.execute_frame(quarter * ORBIT_FRAME_COUNT / 4);
                }
            });

            let bytes_per_object = allocations.bytes_current / object_count as i64;
            println!("{object_count} objects, {kind:?}, bulk spawn {is_bulk_spawn}: {bytes_per_object} bytes each");
            assert!(bytes_per_object <= 160);
        }
    }
}
