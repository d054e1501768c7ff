//! Tests that an edit of a merged batch uploads only the vertices and indices that it changes.

use super::{
    MERGED_VERTEX_STRIDE, MergedUpload, QUAD_BUDGET_BYTES, QUAD_INDEX_BYTES, QUAD_VERTEX_BYTES, create_quad,
    create_strip,
};
use crate::fixture::{Fixture, TEXEL_BYTES, TRANSFORM_BYTES, VIEW_CENTER};
use throng::glam::{Affine3, Vec3, vec3};
use throng::*;

#[test]
fn transform_and_property_edits_upload_no_geometry() {
    for is_transparent in [false, true] {
        let mut fixture = Fixture::with_batching(Batching::Auto);
        if is_transparent {
            fixture.enable_alpha_blending();
        }
        let set = fixture.scene.add_property_set(PropertySet::new("tint").with("base_color", Color::WHITE)).unwrap();
        let ids: Vec<_> = (0..100)
            .map(|variant| fixture.spawn_mesh_with(create_quad(variant), |quad| quad.properties(set)))
            .collect();
        assert_eq!(fixture.execute_merged_frame().upload, MergedUpload::for_quads(100));

        fixture.scene.set_transform(ids[7], Affine3::from_translation(VIEW_CENTER + Vec3::X)).unwrap();
        let frame = fixture.execute_merged_frame();
        assert_eq!(frame.upload, MergedUpload::default());
        assert_eq!(frame.stats.upload_bytes, TRANSFORM_BYTES);

        fixture.scene.set_value(ids[9], "base_color", Color::BLACK).unwrap();
        let frame = fixture.execute_merged_frame();
        assert_eq!(frame.upload, MergedUpload::default());
        assert_eq!(frame.stats.upload_bytes, TEXEL_BYTES);
    }
}

#[test]
fn hiding_culling_or_mirroring_instance_uploads_only_its_indices() {
    let mut fixture = Fixture::with_batching(Batching::Auto);
    let ids = fixture.spawn_quads(1000);
    fixture.execute_merged_frame();

    for is_visible in [false, true].repeat(10) {
        fixture.scene.set_visible(ids[500], is_visible).unwrap();
        let frame = fixture.execute_merged_frame();
        assert_eq!(frame.stats.upload_bytes, QUAD_INDEX_BYTES);
        assert_eq!(frame.upload, MergedUpload::for_quad_indices(1));
        assert_eq!(frame.instances.len(), if is_visible { 1000 } else { 999 });
        assert_eq!(fixture.execute_merged_frame().stats.upload_bytes, 0);
    }

    let culled = Affine3::from_translation(-VIEW_CENTER);
    let visible = Affine3::from_translation(VIEW_CENTER);
    let mirrored = visible * Affine3::from_scale(vec3(-1.0, 1.0, 1.0));
    let steps = [(culled, 999, 0), (visible, 1000, 0), (mirrored, 1000, 1), (visible, 1000, 0)];
    for (transform, instance_count, mirrored_count) in steps {
        fixture.scene.set_transform(ids[3], transform).unwrap();
        let frame = fixture.execute_merged_frame();
        assert_eq!(frame.upload, MergedUpload::for_quad_indices(1));
        assert_eq!(frame.draws.len(), 1);
        assert_eq!(frame.instances.len(), instance_count);
        assert_eq!(frame.instances.iter().filter(|instance| instance.mirrored).count(), mirrored_count);
    }
}

#[test]
fn render_order_change_uploads_only_indices() {
    let mut fixture = Fixture::with_batching(Batching::Auto);
    let ids: Vec<_> = (0..50)
        .map(|variant| fixture.spawn_mesh_with(create_quad(variant), |quad| quad.merging(Merging::On)))
        .collect();
    fixture.execute_merged_frame();

    // The quad's indices are disabled in the old draw and written for the new one.
    fixture.scene.set_order(ids[20], 1).unwrap();
    let frame = fixture.execute_merged_frame();
    assert_eq!(frame.upload, MergedUpload::for_quad_indices(2));
    assert_eq!(frame.draws.len(), 2);
    assert_eq!(frame.objects()[49], ids[20]);
}

#[test]
fn adding_or_removing_instance_uploads_only_that_instance() {
    let mut fixture = Fixture::with_batching(Batching::Auto);
    let ids = fixture.spawn_quads(1000);
    fixture.execute_merged_frame();

    fixture.spawn_mesh(create_quad(1000));
    assert_eq!(fixture.execute_merged_frame().upload, MergedUpload::for_quads(1));

    fixture.scene.remove(ids[400]).unwrap();
    let frame = fixture.execute_merged_frame();
    assert_eq!(frame.upload, MergedUpload::for_quad_indices(1));
    assert_eq!(frame.stats.merged_bytes, 1000 * QUAD_BUDGET_BYTES);

    fixture.spawn_mesh(create_quad(1001));
    assert_eq!(fixture.execute_merged_frame().upload, MergedUpload::for_quads(1));
}

#[test]
fn incremental_growth_has_constant_amortized_upload_size() {
    const MESH_COUNT: usize = 600;
    const VERTICES_PER_MESH: u32 = 20;
    let mut fixture = Fixture::with_batching(Batching::Merging);

    let mut uploaded_bytes = 0;
    for variant in 0..MESH_COUNT {
        fixture.spawn_mesh(create_strip(variant, VERTICES_PER_MESH));
        uploaded_bytes += fixture.execute_merged_frame().upload.vertex_bytes;
    }

    let batch_bytes = MESH_COUNT * VERTICES_PER_MESH as usize * MERGED_VERTEX_STRIDE;
    assert!(uploaded_bytes <= 3 * batch_bytes);
}

#[test]
fn bulk_removal_and_respawn_have_linear_cost() {
    const OBJECT_COUNT: usize = 50_000;
    for batch_size in [None, Some(25)] {
        let mut fixture = Fixture::with_batching(Batching::Merging);
        fixture.scene.set_batch_size(batch_size).unwrap();
        let mesh = fixture.scene.add_mesh(create_quad(0)).unwrap();
        let quad = Object::new(mesh, fixture.material).at(VIEW_CENTER);
        let mut ids = fixture.scene.spawn_many(vec![quad.clone(); OBJECT_COUNT]).unwrap();
        let first_frame = fixture.execute_merged_frame();

        // Removing every second object maximizes fragmentation.
        for removal_stride in [2, 1] {
            let removed_ids: Vec<_> = ids.iter().copied().step_by(removal_stride).collect();
            fixture.scene.remove(&removed_ids).unwrap();
            ids.retain(|&id| fixture.scene.contains(id));
            assert_eq!(fixture.execute_merged_frame().stats.merged_bytes, ids.len() * QUAD_BUDGET_BYTES);

            ids.extend(fixture.scene.spawn_many(vec![quad.clone(); removed_ids.len()]).unwrap());
            let frame = fixture.execute_merged_frame();
            assert_eq!(frame.upload.vertex_bytes, removed_ids.len() * QUAD_VERTEX_BYTES);
            assert!(frame.upload.index_bytes <= first_frame.upload.index_bytes);
            assert_eq!(frame.draws.len(), first_frame.draws.len());
            assert_eq!(frame.instances.len(), OBJECT_COUNT);
        }

        fixture.scene.remove(&ids).unwrap();
        fixture.execute_merged_frame();
        assert!(fixture.backend.index_streams.is_empty());
        assert!(fixture.backend.pools.values().all(|buffers| !buffers.pool.layout.is_merged));
    }
}

#[test]
fn transparent_batch_sorts_back_to_front_and_uploads_only_reordered_indices() {
    let compute_transform = |depth: usize| Affine3::from_translation(VIEW_CENTER - Vec3::Z * depth as f32);
    let mut fixture = Fixture::with_batching(Batching::Auto);
    fixture.enable_alpha_blending();
    let mut expected_order: Vec<_> = (0..500)
        .map(|depth| fixture.spawn_mesh_with(create_quad(depth), |quad| quad.transform(compute_transform(depth))))
        .collect();
    expected_order.reverse();
    let frame = fixture.execute_merged_frame();
    assert_eq!(frame.objects(), expected_order);
    assert_eq!(frame.unmerged_reasons(), [None]);

    // Two adjacent quads exchange their depths.
    fixture.scene.set_transforms(&expected_order[100..102], &[398, 399].map(compute_transform)).unwrap();
    expected_order.swap(100, 101);
    let frame = fixture.execute_merged_frame();
    assert_eq!(frame.objects(), expected_order);
    assert_eq!(frame.upload, MergedUpload::for_quad_indices(2));

    // The camera moves to the opposite side of the quads.
    fixture.view.camera = fixture.view.camera.look_at(Vec3::Z * -600.0, VIEW_CENTER);
    expected_order.reverse();
    let frame = fixture.execute_merged_frame();
    assert_eq!(frame.objects(), expected_order);
    assert_eq!(frame.upload, MergedUpload::for_quad_indices(500));
}
