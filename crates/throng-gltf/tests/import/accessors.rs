//! Tests accessor decoding and primitive modes.

use crate::builder::{BYTE, FLOAT, GltfBuilder, SHORT, TRIANGLE, UNSIGNED_BYTE, UNSIGNED_INT, UNSIGNED_SHORT};
use serde_json::json;
use throng::glam::{Vec3, vec2, vec3};
use throng::{Color, Topology};

#[test]
fn every_primitive_mode_converts_to_list() {
    use Topology::*;
    let cases: [(Topology, &[u32]); 7] = [
        (Points, &[0, 1, 2, 3, 4, 5]),
        (Lines, &[0, 1, 2, 3, 4, 5]),
        (Lines, &[0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 0]),
        (Lines, &[0, 1, 1, 2, 2, 3, 3, 4, 4, 5]),
        (Triangles, &[0, 1, 2, 3, 4, 5]),
        (Triangles, &[0, 1, 2, 1, 3, 2, 2, 3, 4, 3, 5, 4]),
        (Triangles, &[1, 2, 0, 2, 3, 0, 3, 4, 0, 4, 5, 0]),
    ];
    for (mode, expected) in cases.into_iter().enumerate() {
        let mut gltf = GltfBuilder::triangle();
        let positions = gltf.add_accessor(&[TRIANGLE; 2].concat(), FLOAT, "VEC3");
        gltf.json["meshes"][0]["primitives"][0] = json!({"attributes": {"POSITION": positions}, "mode": mode});
        let fixture = gltf.spawn();
        let mesh = fixture.mesh("one");
        assert_eq!((mesh.topology, &mesh.indices[..]), expected, "mode {mode}");
    }
}

#[test]
fn interleaved_quantized_attributes_are_decoded() {
    let mut gltf = GltfBuilder::triangle();
    // Each vertex has a padded i16 position, an i8 normal, a u16 and a u8 UV set, and a u8 color.
    let encode_vertex = |x: i16| {
        let position = bytemuck::cast::<_, [u8; 8]>([x, -2, 300, 0]);
        [&position[..], &[128, 127, 0, 0], &[255, 255, 0, 0], &[0, 255, 0, 0], &[255, 0, 51, 0]].concat()
    };
    let view = gltf.add_buffer_view(&[encode_vertex(0), encode_vertex(1), encode_vertex(-7)].concat());
    gltf.json["bufferViews"][view]["byteStride"] = json!(24);
    let layout = [
        ("POSITION", 0, SHORT, "VEC3"),
        ("NORMAL", 8, BYTE, "VEC3"),
        ("TEXCOORD_0", 12, UNSIGNED_SHORT, "VEC2"),
        ("TEXCOORD_1", 16, UNSIGNED_BYTE, "VEC2"),
        ("COLOR_0", 20, UNSIGNED_BYTE, "VEC3"),
    ];
    for (name, offset, component, element_type) in layout {
        let accessor = json!({"bufferView": view, "byteOffset": offset, "componentType": component, "type": element_type,
            "count": 3, "normalized": offset > 0});
        gltf.json["meshes"][0]["primitives"][0]["attributes"][name] = gltf.add_entry("accessors", accessor).into();
    }
    let fixture = gltf.spawn();
    let vertices = &fixture.mesh("one").vertices;
    assert_eq!(vertices.positions[2], vec3(-7.0, -2.0, 300.0));
    assert_eq!(vertices.normals[2], vec3(-1.0, 1.0, 0.0));
    assert_eq!(vertices.uv0[2], vec2(1.0, 0.0));
    assert_eq!(vertices.uv1[2], vec2(0.0, 1.0));
    assert_eq!(vertices.colors[2], Color::linear(1.0, 0.0, 0.2));
}

#[test]
fn sparse_values_override_stored_or_zero_elements() {
    for (has_buffer_view, expected_middle) in [(true, Vec3::X), (false, Vec3::ZERO)] {
        let mut gltf = GltfBuilder::triangle();
        let indices = gltf.add_buffer_view(&[0u16, 2]);
        let values = gltf.add_buffer_view(&[[5f32; 3], [7.0; 3]]);
        gltf.json["accessors"][0]["sparse"] = json!({"count": 2, "indices": {"bufferView": indices, "componentType": UNSIGNED_SHORT}, "values": {"bufferView": values}});
        if !has_buffer_view {
            gltf.json["accessors"][0]["bufferView"].take();
        }
        assert_eq!(gltf.spawn().mesh("one").vertices.positions, [Vec3::splat(5.0), expected_middle, Vec3::splat(7.0)]);
    }
}

#[test]
fn unused_vertices_are_removed() {
    let mut gltf = GltfBuilder::triangle();
    let positions = gltf.add_accessor(&(0..300).map(|x| [x as f32, 0.0, 0.0]).collect::<Vec<_>>(), FLOAT, "VEC3");
    let index_accessors = [
        gltf.add_accessor(&[200u8, 7, 9], UNSIGNED_BYTE, "SCALAR"),
        gltf.add_accessor(&[200u16, 7, 9], UNSIGNED_SHORT, "SCALAR"),
        gltf.add_accessor(&[200u32, 7, 9], UNSIGNED_INT, "SCALAR"),
    ];
    for indices in index_accessors {
        gltf.json["meshes"][0]["primitives"][0] = json!({"attributes": {"POSITION": positions}, "indices": indices});
        let fixture = gltf.spawn();
        assert_eq!(fixture.mesh("one").vertices.positions, [7.0, 9.0, 200.0].map(|x| Vec3::X * x));
        assert_eq!(fixture.mesh("one").indices, [2, 0, 1]);
    }
}

#[test]
fn empty_primitives_produce_no_parts() {
    let mut gltf = GltfBuilder::triangle();
    gltf.json["accessors"][0]["count"] = json!(0);
    gltf.json["meshes"][0]["primitives"] = json!([{"attributes": {"POSITION": 0}}, {"attributes": {}}]);
    let fixture = gltf.spawn();
    assert_eq!(fixture.parts("one").len(), 0);
    assert_eq!(fixture.prefab.bounds(), None);
}
