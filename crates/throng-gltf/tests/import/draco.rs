//! Tests `KHR_draco_mesh_compression`.

use crate::builder::{FLOAT, GltfBuilder, UNSIGNED_BYTE, UNSIGNED_SHORT, assert_message_contains};
use crate::fuzz::fuzz_model;
use draco_core::{DataType, EncoderBuffer, EncoderOptions, GeometryAttributeType, MeshEncoder, PointAttribute};
use serde_json::json;
use throng::Mesh;
use throng::glam::Vec3;

fn create_sphere() -> Mesh {
    Mesh::sphere(1.0, 12)
}

/// Encodes the sphere, with red vertices where x > 0.1. `speed` 10 selects sequential encoding, 5 Edgebreaker, and 0
/// Edgebreaker with the strongest prediction.
fn build_sample(speed: i32) -> GltfBuilder {
    let Mesh { vertices, indices, .. } = create_sphere();
    let count = vertices.positions.len();
    let mut mesh = draco_core::Mesh::new();
    let mut gltf = GltfBuilder::triangle();
    let colors = Vec::from_iter(
        vertices.positions.iter().flat_map(|position| [if position.x > 0.1 { 255 } else { 0 }, 0, 0, 255]),
    );
    let attributes: [(_, _, _, &[u8]); 4] = [
        (GeometryAttributeType::Position, 3, DataType::Float32, bytemuck::cast_slice(&vertices.positions)),
        (GeometryAttributeType::Normal, 3, DataType::Float32, bytemuck::cast_slice(&vertices.normals)),
        (GeometryAttributeType::TexCoord, 2, DataType::Float32, bytemuck::cast_slice(&vertices.uv0)),
        (GeometryAttributeType::Color, 4, DataType::Uint8, &colors),
    ];
    let mut options = EncoderOptions::new();
    options.set_compression_level(10 - speed);
    for (attribute_type, component_count, data_type, bytes) in attributes {
        let mut attribute = PointAttribute::new();
        attribute.init(attribute_type, component_count, data_type, false, count);
        attribute.buffer_mut().write(0, bytes);
        let id = mesh.add_attribute(attribute);
        let is_float = data_type == DataType::Float32;
        if is_float {
            options.set_attribute_quantization(id, 14);
        }
        let component = if is_float { FLOAT } else { UNSIGNED_BYTE };
        let accessor = json!({"componentType": component, "type": format!("VEC{component_count}"), "count": count, "normalized": !is_float});
        gltf.add_entry("accessors", accessor);
    }
    mesh.set_num_faces(indices.len() / 3);
    mesh.set_faces_from_flat_indices(&indices);
    let mut encoder = MeshEncoder::new();
    let mut stream = EncoderBuffer::new();
    encoder.set_mesh(mesh);
    encoder.encode(&options, &mut stream).unwrap();

    let map_attributes =
        |first: u32| json!({"POSITION": first, "NORMAL": first + 1, "TEXCOORD_0": first + 2, "COLOR_0": first + 3});
    let draco = json!({"bufferView": gltf.add_buffer_view(stream.data()), "attributes": map_attributes(0)});
    let indices =
        gltf.add_entry("accessors", json!({"componentType": UNSIGNED_SHORT, "type": "SCALAR", "count": indices.len()}));
    gltf.json["meshes"][0]["primitives"][0] = json!({"attributes": map_attributes(1), "indices": indices, "extensions": {"KHR_draco_mesh_compression": draco}});
    gltf.json["extensionsRequired"] = json!(["KHR_draco_mesh_compression"]);
    gltf
}

/// Returns six times the signed volume, which changes if a triangle is missing, displaced or has flipped winding.
fn compute_volume(mesh: &Mesh) -> f32 {
    let corners =
        mesh.indices.as_chunks().0.iter().map(|face| face.map(|index| mesh.vertices.positions[index as usize]));
    corners.map(|[a, b, c]: [Vec3; 3]| a.dot(b.cross(c))).sum()
}

#[test]
fn every_encoding_method_round_trips_regardless_of_accessor_count() {
    for speed in [0, 5, 10] {
        let mut gltf = build_sample(speed);
        gltf.json["accessors"][1]["count"] = json!(7);
        let fixture = gltf.spawn();
        let mesh = fixture.mesh("one");
        assert!((compute_volume(mesh) / compute_volume(&create_sphere()) - 1.0).abs() < 1e-3, "speed {speed}");
        let vertices = &mesh.vertices;
        assert_eq!([vertices.normals.len(), vertices.colors.len(), vertices.uv0.len()], [vertices.positions.len(); 3]);
        for ((position, normal), color) in vertices.positions.iter().zip(&vertices.normals).zip(&vertices.colors) {
            assert!(normal.abs_diff_eq(*position, 1e-2));
            assert_eq!(color.r, f32::from(position.x > 0.1));
            assert_eq!(color.a, 1.0);
        }
    }
}

#[test]
fn invalid_draco_data_reports_cause() {
    let cases = [
        ("/bufferViews/1/byteLength", json!(60), "invalid Draco data"),
        ("/meshes/0/primitives/0/extensions/KHR_draco_mesh_compression/attributes/NORMAL", json!(9), "no attribute 9"),
        ("/accessors/5/count", json!(1u64 << 40), "too many elements"),
    ];
    for (pointer, value, fragments) in cases {
        let mut gltf = build_sample(5);
        *gltf.json.pointer_mut(pointer).unwrap() = value;
        assert_message_contains(gltf.to_model().unwrap_err(), &["meshes[0].primitives[0]", fragments]);
    }
    let mut gltf = build_sample(5);
    for accessor_index in [1, 5] {
        gltf.json["accessors"][accessor_index]["count"] = json!(3);
    }
    assert_message_contains(gltf.to_model().unwrap_err(), &["faces", "ceiling of 3"]);
}

#[test]
fn fuzzed_draco_data_loads_or_fails_cleanly() {
    for speed in [0, 5, 10] {
        fuzz_model(&build_sample(speed));
    }
}
