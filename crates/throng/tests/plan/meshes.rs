//! Tests vertex packing and the allocation of meshes in pools.

use crate::fixture::Fixture;
use bytemuck::pod_read_unaligned;
use throng::backend::{PoolId, UvFormat, VertexAttribute};
use throng::glam::{Vec2, Vec3, Vec4, vec2};
use throng::*;

/// Half a step of a 16-bit unsigned normalized value, rounded up.
const UNORM16_TOLERANCE: f32 = 8e-6;
/// Half a step of an 8-bit signed normalized value, rounded up.
const SNORM8_TOLERANCE: f32 = 4e-3;

/// Returns a mesh that draws each vertex once, as a point.
fn create_point_mesh(vertices: Vertices) -> Mesh {
    let indices = (0..vertices.positions.len() as u32).collect();
    Mesh { topology: Topology::Points, indices, vertices, targets: Vec::new() }
}

fn decode_unorm16(value: u16) -> f32 {
    f32::from(value) / f32::from(u16::MAX)
}

/// Decodes a unit vector from two 16-bit signed normalized values in octahedral encoding.
fn decode_octahedral(encoded: [i16; 2]) -> Vec3 {
    let xy = Vec2::from(encoded.map(f32::from)) / f32::from(i16::MAX);
    let z = 1.0 - xy.abs().element_sum();
    (xy + xy.signum() * z.min(0.0)).extend(z).normalize()
}

/// Returns true if `bytes` decode to `attribute` of vertex `index`, within the precision of the attribute's format.
fn is_attribute_intact(attribute: VertexAttribute, bytes: &[u8], vertices: &Vertices, index: usize) -> bool {
    let get_uv = |set_index: usize| [&vertices.uv0, &vertices.uv1][set_index][index];
    match attribute {
        VertexAttribute::Position => pod_read_unaligned::<Vec3>(bytes) == vertices.positions[index],
        VertexAttribute::Normal => {
            decode_octahedral(pod_read_unaligned(bytes)).abs_diff_eq(vertices.normals[index].normalize(), 1e-4)
        }
        VertexAttribute::Tangent => {
            let tangent = Vec4::from(pod_read_unaligned::<[i8; 4]>(bytes).map(f32::from)) / f32::from(i8::MAX);
            tangent.abs_diff_eq(vertices.tangents[index], SNORM8_TOLERANCE)
        }
        VertexAttribute::Uv(set_index, UvFormat::Float) => pod_read_unaligned::<Vec2>(bytes) == get_uv(set_index),
        VertexAttribute::Uv(set_index, _) => {
            let uv = Vec2::from(pod_read_unaligned::<[u16; 2]>(bytes).map(decode_unorm16));
            uv.abs_diff_eq(get_uv(set_index), UNORM16_TOLERANCE)
        }
        VertexAttribute::Color => {
            let color = Vec4::from(pod_read_unaligned::<[u16; 4]>(bytes).map(decode_unorm16));
            let expected = Vec4::from(vertices.colors[index]).clamp(Vec4::ZERO, Vec4::ONE);
            color.abs_diff_eq(expected, UNORM16_TOLERANCE)
        }
        // No mesh in this module is deformed or merged.
        VertexAttribute::Joints(_)
        | VertexAttribute::Weights(_)
        | VertexAttribute::Morph
        | VertexAttribute::InstanceId => false,
    }
}

/// Executes a frame, asserts that every attribute of every drawn vertex matches the scene, and returns the draws.
fn execute_and_verify_vertices(fixture: &mut Fixture) -> Vec<Draw> {
    let draws: Vec<_> = fixture.execute_frame().into_iter().map(|recorded| recorded.draw).collect();
    for draw in &draws {
        let mesh = fixture.scene.mesh(draw.mesh).unwrap();
        let layout = fixture.backend.pools[&draw.pool].pool.layout;
        assert_eq!(draw.indices.len(), mesh.indices.len());

        for (packed_vertex, &index) in fixture.backend.fetch_vertices(draw).zip(&mesh.indices) {
            for (attribute, offset) in layout.attributes() {
                let bytes = &packed_vertex[offset..][..attribute.size()];
                let is_intact = is_attribute_intact(attribute, bytes, &mesh.vertices, index as usize);
                assert!(is_intact, "{attribute:?} of vertex {index} differs from the mesh");
            }
        }
    }
    draws
}

fn find_pool(draws: &[Draw], mesh: MeshId) -> PoolId {
    draws.iter().find(|draw| draw.mesh == mesh).unwrap().pool
}

#[test]
fn every_attribute_combination_round_trips_through_packing() {
    const OPTIONAL_ATTRIBUTE_COUNT: u32 = 5;
    let mut fixture = Fixture::new();
    let mut rng = fastrand::Rng::with_seed(4);
    let mut directions: Vec<_> = Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]).collect();
    for _ in 0..100 {
        directions.push(Vec3::from_array(std::array::from_fn(|_| 2.0 * rng.f32() - 1.0)).normalize());
    }

    for attribute_mask in 0..1_u32 << OPTIONAL_ATTRIBUTE_COUNT {
        // An attribute whose bit is clear has no values.
        let get_inputs = |bit: u32| if attribute_mask & (1 << bit) != 0 { directions.iter() } else { [].iter() };
        let mesh = fixture.add_visible_mesh(create_point_mesh(Vertices {
            influences: Vec::new(),
            positions: directions.clone(),
            normals: get_inputs(0).map(|direction| 3.0 * direction).collect(),
            tangents: get_inputs(1).map(|direction| direction.extend(direction.x.signum())).collect(),
            uv0: get_inputs(2).map(|direction| direction.truncate().abs()).collect(),
            uv1: get_inputs(3).map(|direction| direction.truncate() * 50.0).collect(),
            colors: get_inputs(4).map(|direction| (direction * 1.5).extend(0.25).into()).collect(),
        }));

        let draws = execute_and_verify_vertices(&mut fixture);
        let layout = fixture.backend.pools[&find_pool(&draws, mesh)].pool.layout;
        assert_eq!(layout.attributes().count() as u32, 1 + attribute_mask.count_ones());
    }
}

#[test]
fn meshes_share_pools_below_primitive_restart_index() {
    let mut fixture = Fixture::new();
    // The first two meshes have 65,535 vertices in total, which is the capacity of a pool with 16-bit indices.
    let meshes = [30_001, 35_534, 1, 65_535, 65_536].map(|vertex_count| {
        let positions = (0..vertex_count).map(|index| Vec3::X * index as f32 / 1e4).collect();
        fixture.add_visible_mesh(create_point_mesh(Vertices { positions, ..Vertices::default() }))
    });

    let draws = execute_and_verify_vertices(&mut fixture);
    let pools = meshes.map(|mesh| find_pool(&draws, mesh));
    assert_eq!(pools[0], pools[1]);
    assert_ne!(pools[1], pools[2]);
    let has_32_bit_indices = pools.map(|pool| fixture.backend.pools[&pool].pool.has_32_bit_indices());
    assert_eq!(has_32_bit_indices, [false, false, false, false, true]);
}

#[test]
fn pools_reuse_free_ranges_and_are_released_when_empty() {
    const MESH_COUNT: usize = 8;
    let mut fixture = Fixture::new();
    let mut rng = fastrand::Rng::with_seed(5);
    let meshes: Vec<_> = (0..MESH_COUNT).map(|_| fixture.add_visible_mesh(Mesh::cube(1.0))).collect();

    for _ in 0..150 {
        let mesh = meshes[rng.usize(..MESH_COUNT)];
        fixture.scene.replace_mesh(mesh, Mesh::sphere(1.0, rng.u32(20..60))).unwrap();
        if rng.u32(..10) == 0 {
            assert_eq!(execute_and_verify_vertices(&mut fixture).len(), MESH_COUNT);
            assert_eq!(fixture.backend.pools.len(), 1);
        }
    }

    fixture.scene.remove(fixture.scene.objects().collect::<Vec<_>>()).unwrap();
    for mesh in meshes {
        fixture.scene.remove_mesh(mesh).unwrap();
    }
    fixture.scene.remove_mesh(fixture.cube).unwrap();
    fixture.execute_frame();
    assert!(fixture.backend.pools.is_empty());
}

#[test]
fn vertex_update_uploads_only_edited_vertices() {
    const VERTEX_STRIDE: usize = 20;
    const INSTANCE_ID_BYTES: usize = 4;
    let mut fixture = Fixture::new();
    let mesh = fixture.add_visible_mesh(Mesh::sphere(1.0, 20));
    fixture.execute_frame();

    let update = Vertices { normals: vec![Vec3::NEG_Z; 3], ..Vertices::default() };
    fixture.scene.update_vertices(mesh, 7, &update).unwrap();
    assert_eq!(fixture.plan_frame().stats().upload_bytes, 3 * VERTEX_STRIDE + INSTANCE_ID_BYTES);
    execute_and_verify_vertices(&mut fixture);
}

#[test]
fn vertex_update_that_widens_format_releases_old_pool() {
    let mut fixture = Fixture::new();
    fixture.spawn_cube(Vec3::ZERO);
    fixture.execute_frame();

    // Coordinates outside 0..=1 do not fit `UvFormat::Unorm16`.
    let update = Vertices { uv0: vec![vec2(-2.0, 7.5)], ..Vertices::default() };
    fixture.scene.update_vertices(fixture.cube, 3, &update).unwrap();
    assert_eq!(execute_and_verify_vertices(&mut fixture).len(), 1);
    assert_eq!(fixture.backend.pools.len(), 1);
}
