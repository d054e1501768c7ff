//! Tests `EXT_meshopt_compression` and `KHR_meshopt_compression`.

use crate::builder::{BYTE, FLOAT, GltfBuilder, SHORT, TRIANGLE, UNSIGNED_SHORT, assert_message_contains};
use crate::fuzz::fuzz_model;
use meshoptimizer_rs::Workspace;
use meshoptimizer_rs::codec::*;
use serde_json::{Value, json};
use throng::glam::{Vec3, vec3};

/// Adds an accessor of three elements whose buffer view is the compressed `stream`, without fallback data.
fn add_compressed_accessor(
    gltf: &mut GltfBuilder,
    extension: &str,
    stream: &[u8],
    mut settings: Value,
    mut accessor: Value,
) -> usize {
    let view = gltf.add_buffer_view(stream);
    let stride = settings["byteStride"].as_u64().unwrap();
    settings.as_object_mut().unwrap().extend(gltf.json["bufferViews"][view].as_object().unwrap().clone());
    settings["count"] = json!(3);
    gltf.json["bufferViews"][view] =
        json!({"buffer": 1, "byteLength": 3 * stride, "byteStride": stride, "extensions": {extension: settings}});
    accessor["bufferView"] = json!(view);
    accessor["count"] = json!(3);
    gltf.add_entry("accessors", accessor)
}

/// Builds a triangle whose attributes use each meshopt filter. `version` selects the vertex codec.
fn build_sample(extension: &str, version: u8, mode: &str) -> GltfBuilder {
    let mut gltf = GltfBuilder::triangle();
    let workspace = &mut Workspace::default();
    let positions = encode_filter_exp(3, 12, 15, TRIANGLE.as_flattened(), ExpMode::Separate, workspace);
    let normals = encode_filter_oct(3, 4, 8, &[0.0, -1.0, 0.0, 0.0].repeat(3), workspace);
    let colors = encode_filter_color(3, 8, 16, &[1.0, 0.5, 0.0, 1.0].repeat(3), workspace);
    let rotations = encode_filter_quat(3, 8, 16, &[0.0, 0.0, 1.0, 0.0].repeat(3), workspace);
    let attributes = [
        (positions, "EXPONENTIAL", FLOAT, "VEC3"),
        (normals, "OCTAHEDRAL", BYTE, "VEC3"),
        (colors, "COLOR", UNSIGNED_SHORT, "VEC4"),
        (rotations, "QUATERNION", SHORT, "VEC4"),
    ];
    let [position, normal, color, rotation] = attributes.map(|(bytes, filter, component, element_type)| {
        let bytes = bytes.unwrap();
        let stride = bytes.len() / 3;
        let stream =
            encode_vertex_buffer(&bytes, 3, stride, VertexEncoding::new(version, 2).unwrap(), workspace).unwrap();
        let settings = json!({"mode": "ATTRIBUTES", "byteStride": stride, "filter": filter});
        let accessor = json!({"componentType": component, "type": element_type, "normalized": component != FLOAT});
        add_compressed_accessor(&mut gltf, extension, &stream, settings, accessor)
    });
    let encode = if mode == "TRIANGLES" { encode_index_buffer } else { encode_index_sequence };
    let stream = encode(&[0, 2, 1], IndexEncoding::DEFAULT, workspace).unwrap();
    let settings = json!({"mode": mode, "byteStride": 2});
    let indices = add_compressed_accessor(
        &mut gltf,
        extension,
        &stream,
        settings,
        json!({"componentType": UNSIGNED_SHORT, "type": "SCALAR"}),
    );
    gltf.json["meshes"][0]["primitives"][0] =
        json!({"attributes": {"POSITION": position, "NORMAL": normal, "COLOR_0": color}, "indices": indices});
    let instancing = json!({"EXT_mesh_gpu_instancing": {"attributes": {"ROTATION": rotation}}});
    gltf.add_entry("nodes", json!({"mesh": 0, "extensions": instancing}));
    gltf.json["extensionsRequired"] = json!([extension]);
    gltf
}

#[test]
fn both_extensions_decode_every_mode_and_filter() {
    for gltf in
        [build_sample("EXT_meshopt_compression", 0, "TRIANGLES"), build_sample("KHR_meshopt_compression", 1, "INDICES")]
    {
        let fixture = gltf.spawn();
        let mesh = fixture.mesh("one");
        assert_eq!(&mesh.indices[..], &[0, 2, 1][..]);
        assert_eq!(&mesh.vertices.positions[..], &TRIANGLE.map(Vec3::from)[..]);
        assert_eq!(mesh.vertices.normals, [Vec3::NEG_Y; 3]);
        assert!(mesh.vertices.colors[2].rgb().abs_diff_eq(vec3(1.0, 0.5, 0.0), 1e-3));
        assert!(fixture.prefab.bounds().unwrap()[0].abs_diff_eq(vec3(-1.0, -1.0, 0.0), 1e-3));
    }
}

#[test]
fn invalid_meshopt_data_reports_cause() {
    let cases = [
        ("byteLength", json!(9), "invalid meshopt data"),
        ("byteOffset", json!(1 << 20), "the data ends at byte"),
        ("count", json!(1u64 << 31), "of 12 bytes is 25769803776; expected 36"),
        ("mode", json!("LINES"), "meshopt mode is \"LINES\""),
        ("filter", json!("BLUR"), "meshopt filter is \"BLUR\""),
    ];
    let build_triangles_sample = || build_sample("EXT_meshopt_compression", 0, "TRIANGLES");
    for (key, value, fragments) in cases {
        let mut gltf = build_triangles_sample();
        gltf.json["bufferViews"][1]["extensions"]["EXT_meshopt_compression"][key] = value;
        assert_message_contains(gltf.to_model().unwrap_err(), &["bufferViews[1]", fragments]);
    }
    let mut gltf = build_triangles_sample();
    gltf.json["bufferViews"][1]["extensions"]["EXT_meshopt_compression"]["count"] = json!(1 << 30);
    gltf.json["bufferViews"][1]["byteLength"] = json!(12u64 << 30);
    assert_message_contains(gltf.to_model().unwrap_err(), &["too many decoded bytes"]);
}

#[test]
fn fuzzed_meshopt_data_loads_or_fails_cleanly() {
    fuzz_model(&build_sample("EXT_meshopt_compression", 0, "TRIANGLES"));
    fuzz_model(&build_sample("KHR_meshopt_compression", 1, "INDICES"));
}
