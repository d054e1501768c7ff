//! Tests which objects share a merged batch, the batch's formats and limits, and the reasons for not merging.

use super::{QUAD_BUDGET_BYTES, create_quad, create_strip};
use crate::fixture::{Fixture, VIEW_CENTER};
use throng::backend::{UvFormat, VertexAttribute};
use throng::glam::{Vec2, Vec3, Vec4};
use throng::*;

#[test]
fn distinct_meshes_merge_into_one_draw() {
    let mut fixture = Fixture::with_batching(Batching::Auto);
    for index in 0..5000 {
        fixture.spawn_mesh(Mesh::cube(1.0 + index as f32 * 1e-4));
    }

    let frame = fixture.execute_merged_frame();
    assert_eq!(frame.unmerged_reasons(), [None]);
    assert_eq!(frame.instances.len(), 5000);
    assert_eq!(frame.stats.triangles, 60_000);
}

#[test]
fn batch_uses_32_bit_indices_above_65_535_vertices() {
    let mut fixture = Fixture::with_batching(Batching::Merging);
    // The first three meshes have 65,535 vertices in total.
    let steps = [(200, false), (65_000, false), (335, false), (3, true), (70_000, true)];
    for (step_index, (vertex_count, has_32_bit_indices)) in steps.into_iter().enumerate() {
        fixture.spawn_mesh(create_strip(step_index, vertex_count));
        let frame = fixture.execute_merged_frame();
        assert_eq!(frame.unmerged_reasons(), [None]);
        assert_eq!(frame.instances.len(), step_index + 1);
        assert_eq!(fixture.backend.pools[&frame.draws[0].pool].pool.has_32_bit_indices(), has_32_bit_indices);
    }
}

#[test]
fn batch_splits_at_instance_and_vertex_limits() {
    let mut fixture = Fixture::with_batching(Batching::Auto);
    fixture.scene.set_batch_size(Some(25)).unwrap();
    fixture.spawn_quads(101);
    let frame = fixture.execute_merged_frame();
    assert_eq!(frame.unmerged_reasons(), [None; 5]);
    assert_eq!(frame.instances.len(), 101);

    let mut fixture = Fixture::with_batching(Batching::Auto);
    fixture.scene.set_merge_budget(usize::MAX);
    let large_mesh = fixture.scene.add_mesh(create_strip(0, 250_000)).unwrap();
    let object = Object::new(large_mesh, fixture.material).at(VIEW_CENTER).merging(Merging::On);
    fixture.scene.spawn_many(vec![object; 5]).unwrap();
    let frame = fixture.execute_merged_frame();
    assert_eq!(frame.unmerged_reasons(), [None; 2]);
    assert_eq!(frame.instances.len(), 5);
}

#[test]
fn merged_buffers_stay_within_max_buffer_bytes() {
    const MAX_BUFFER_BYTES: usize = 100_000;
    let vertex_bound_mesh = Mesh { indices: vec![0, 1, 2], ..create_strip(0, 300) };
    let index_bound_mesh = Mesh { indices: create_quad(0).indices.repeat(100), ..create_quad(0) };

    for mesh in [vertex_bound_mesh, index_bound_mesh] {
        let mut fixture = Fixture::with_batching(Batching::Auto);
        fixture.scene = Scene::new(Limits { max_buffer_bytes: MAX_BUFFER_BYTES as u64, ..Limits::default() });
        fixture.material = fixture.scene.add_material(Material::default()).unwrap();
        for _ in 0..200 {
            fixture.spawn_mesh(mesh.clone());
        }

        let frame = fixture.execute_merged_frame();
        assert_eq!(frame.instances.len(), 200);
        assert!(frame.draws.len() < 20);
        for draw in frame.draws {
            assert!(fixture.backend.pools[&draw.pool].vertex_bytes.len() <= MAX_BUFFER_BYTES);
            assert!(fixture.backend.index_streams[&draw.index_stream.unwrap()].bytes.len() <= MAX_BUFFER_BYTES);
        }
    }
}

#[test]
fn batch_layout_is_union_of_mesh_layouts() {
    let attribute_edits: [fn(&mut Vertices); 5] = [
        |_| {},
        |vertices| vertices.uv0 = vec![Vec2::ONE; 4],
        |vertices| vertices.colors = vec![Color::BLACK; 4],
        |vertices| {
            vertices.uv0 = vec![Vec2::splat(3.0); 4];
            vertices.uv1 = vec![Vec2::ONE; 4];
        },
        |vertices| {
            vertices.normals = vec![Vec3::Z; 4];
            vertices.tangents = vec![Vec4::new(1.0, 0.0, 0.0, 1.0); 4];
        },
    ];

    // One mesh is added in each frame, so that each widens the layout of an existing batch.
    let mut fixture = Fixture::with_batching(Batching::Merging);
    let mut ids = Vec::new();
    let [.., last_frame] = attribute_edits.map(|add_attributes| {
        let mut mesh = create_quad(ids.len());
        add_attributes(&mut mesh.vertices);
        ids.push(fixture.spawn_mesh(mesh));
        fixture.execute_merged_frame()
    });
    assert_eq!(last_frame.objects(), ids);
    assert_eq!(last_frame.draws.len(), 1);

    // Returns bytes 2 and 3 of `attribute` in the first vertex of each quad.
    let draw = &last_frame.draws[0];
    let sample_attribute = |attribute: VertexAttribute| -> Vec<u16> {
        let (_, offset) = draw.layout.attributes().find(|&(candidate, _)| candidate == attribute).unwrap();
        let first_vertices = fixture.backend.fetch_vertices(draw).step_by(6);
        first_vertices.map(|vertex| bytemuck::pod_read_unaligned(&vertex[offset + 2..][..2])).collect()
    };
    let get_high_bits = |value: f32| (value.to_bits() >> 16) as u16;

    // A quad that lacks an attribute has the default: white for colors, 0x8000 for normals, and otherwise zero.
    assert_eq!(sample_attribute(VertexAttribute::Uv(0, UvFormat::Float)), [0.0, 1.0, 0.0, 3.0, 0.0].map(get_high_bits));
    assert_eq!(sample_attribute(VertexAttribute::Uv(1, UvFormat::Unorm16)), [0, 0, 0, 0xffff, 0]);
    assert_eq!(sample_attribute(VertexAttribute::Color), [0xffff, 0xffff, 0, 0xffff, 0xffff]);
    assert_eq!(sample_attribute(VertexAttribute::Normal), [0x8000, 0x8000, 0x8000, 0x8000, 0]);
    assert_eq!(sample_attribute(VertexAttribute::Tangent), [0, 0, 0, 0, 0x7f00]);
}

#[test]
fn equal_materials_with_different_ids_use_separate_batches() {
    let mut fixture = Fixture::with_batching(Batching::Auto);
    let first_material = fixture.material;
    let mut ids = fixture.spawn_quads(5);

    let second_material = fixture.scene.add_material(fixture.scene.material(first_material).unwrap().clone()).unwrap();
    fixture.material = second_material;
    ids.extend(fixture.spawn_quads(5));

    let frame = fixture.execute_merged_frame();
    assert_eq!(Vec::from_iter(frame.draws.iter().map(|draw| draw.material)), [first_material, second_material]);
    assert_eq!(frame.objects(), ids);
}

#[test]
fn unused_instances_are_evicted_when_budget_is_exceeded() {
    let mut fixture = Fixture::with_batching(Batching::Auto);
    fixture.scene.set_merge_budget(10 * QUAD_BUDGET_BYTES);
    let old_ids = fixture.spawn_quads(10);
    assert_eq!(fixture.execute_merged_frame().unmerged_reasons(), [None]);

    fixture.scene.set_visible(&old_ids, false).unwrap();
    let new_ids = fixture.spawn_quads(10);
    assert_eq!(fixture.execute_merged_frame().unmerged_reasons(), [Some(Unmerged::Budget); 10]);

    // The eviction takes effect when the draws are next rebuilt.
    fixture.view.camera.position.x += 0.1;
    let frame = fixture.execute_merged_frame();
    assert_eq!(frame.unmerged_reasons(), [None]);
    assert_eq!(frame.objects(), new_ids);
    assert_eq!(frame.stats.merged_bytes, 10 * QUAD_BUDGET_BYTES);
}

#[test]
fn unmerged_draw_reports_its_reason() {
    fn spawn_with_forced_merging(fixture: &mut Fixture, material: Material, mesh: Mesh) {
        fixture.material = fixture.scene.add_material(material).unwrap();
        fixture.spawn_mesh_with(mesh, |object| object.merging(Merging::On));
    }

    // Each function adds one draw that is not merged.
    type FixtureEdit = fn(&mut Fixture);
    let cases: [(Unmerged, FixtureEdit); 10] = [
        (Unmerged::Setting, |fixture| {
            fixture.spawn_mesh_with(create_quad(9), |object| object.merging(Merging::Off));
        }),
        (Unmerged::Instanced, |fixture| {
            fixture.scene.spawn_many(vec![fixture.describe_cube(VIEW_CENTER); 13]).unwrap();
        }),
        (Unmerged::Alone, |fixture| {
            fixture.spawn_mesh_with(create_quad(9), |object| object.order(1));
        }),
        (Unmerged::Size, |fixture| {
            fixture.spawn_mesh(create_strip(9, 4003));
        }),
        (Unmerged::Edited, |fixture| {
            let mesh = fixture.add_visible_mesh(create_quad(9));
            fixture.scene.replace_mesh(mesh, create_quad(10)).unwrap();
        }),
        (Unmerged::Budget, |fixture| {
            fixture.scene.set_merge_budget(5 * QUAD_BUDGET_BYTES);
            fixture.spawn_mesh(create_strip(9, 5));
        }),
        (Unmerged::Fading, |fixture| {
            fixture.view.lod.fade_frames = 9;
            let shape = Shape::lods([(Shape::new(fixture.cube, fixture.material), 0.01)]).unwrap();
            fixture.scene.spawn(Object::of(shape).at(VIEW_CENTER)).unwrap();
            fixture.execute_merged_frame();
            fixture.view.lod.bias = 0.01;
        }),
        (Unmerged::TwoSided, |fixture| {
            let material = Material::default().blend(Blend::Alpha).double_sided();
            spawn_with_forced_merging(fixture, material, Mesh::cube(1.0));
        }),
        (Unmerged::Decal, |fixture| {
            let state = RenderState { decal: true, ..RenderState::default() };
            spawn_with_forced_merging(fixture, Material { state, ..Material::default() }, create_quad(9));
        }),
        (Unmerged::Deformed, |fixture| {
            fixture.scene.set_batch_size(Some(25)).unwrap();
            let target = MorphTarget { positions: vec![Vec3::X; 4], ..MorphTarget::default() };
            fixture.spawn_mesh_with(Mesh { targets: vec![target], ..create_quad(9) }, |object| object.weights([0.5]));
        }),
    ];
    for (expected_reason, add_unmerged_draw) in cases {
        let mut fixture = Fixture::with_batching(Batching::Auto);
        fixture.spawn_quads(5);
        add_unmerged_draw(&mut fixture);

        let frame = fixture.execute_merged_frame();
        let (merged_draws, unmerged_draws): (Vec<_>, Vec<_>) =
            frame.draws.iter().partition(|draw| draw.index_stream.is_some());
        assert_eq!(merged_draws.len(), 1);
        assert!(!merged_draws[0].layout.is_deformable());
        assert_eq!(Vec::from_iter(unmerged_draws.iter().map(|draw| draw.unmerged)), [Some(expected_reason)]);

        // The pass's batching mode takes precedence over every other reason.
        fixture.view.passes[0].batching = Some(Batching::Instancing);
        for reason in fixture.execute_merged_frame().unmerged_reasons() {
            assert_eq!(reason, Some(Unmerged::Mode));
        }
    }
}
