//! Tests that malformed, truncated and oversized glTF files are rejected with a precise error.

use crate::builder::{FLOAT, GltfBuilder, UNSIGNED_BYTE, assert_message_contains, parse_model};
use serde_json::{Value, json};
use std::assert_matches;
use throng::glam::Affine3;
use throng::{Limits, Scene};
use throng_gltf::{ErrorKind, Library, Options};

/// Builds a valid file that uses most of the supported glTF features.
pub fn build_sample() -> GltfBuilder {
    let mut gltf = GltfBuilder::triangle();
    let materials = [gltf.add_textured_material(2, [255; 4]), gltf.add_color_material([1.0; 4])];
    gltf.json["textures"][0]["sampler"] = gltf.add_entry("samplers", json!({"wrapS": 33071, "minFilter": 9728})).into();
    gltf.add_mesh_node("a_LOD0", &[(1.0, materials[0]), (2.0, materials[1])]);
    gltf.add_mesh_node("a_LOD1", &[(3.0, materials[1])]);
    let indices = gltf.add_accessor(&[0u8, 1, 2], UNSIGNED_BYTE, "SCALAR");
    let values = gltf.add_buffer_view(&[[1f32; 3]; 3]);
    let view = gltf.json["accessors"][indices]["bufferView"].clone();
    gltf.json["meshes"][0]["primitives"][0]["indices"] = json!(indices);
    gltf.json["accessors"][1]["sparse"] = json!({"count": 2, "indices": {"bufferView": view, "componentType": UNSIGNED_BYTE}, "values": {"bufferView": values}});
    gltf.json["nodes"][0]["extensions"] = json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 0}}});
    gltf.json["nodes"][0]["extras"] = json!({"throng.order": 1, "throng.values.metallic": 0.5});
    gltf.json["nodes"][2]["scale"] = json!([1, 2, 3]);
    gltf.add_entry("nodes", json!({"children": [1, 2], "rotation": [0, 0, 0, 1]}));
    gltf.add_entry("scenes", json!({"nodes": [0, 3]}));
    gltf
}

#[test]
fn invalid_json_values_report_cause() {
    let cases = [
        ("/asset/version", json!("1.0"), "glTF version \"1.0\" is not supported"),
        ("/extensionsRequired", json!(["EXT_texture_avif"]), "\"EXT_texture_avif\" is not supported"),
        ("/scene", json!(1), "scenes[1] does not exist"),
        ("/scenes/0/nodes", json!([0, 0]), "nodes[0] twice"),
        ("/scenes/0/nodes", json!([1]), "has a parent"),
        ("/nodes/1/children", json!([3]), "cycle"),
        ("/nodes/0/children", json!([0]), "cycle"),
        ("/nodes/0/children", json!([1]), "two parents"),
        ("/nodes/0/children", json!([9]), "nodes[9] does not exist"),
        ("/nodes/0/mesh", json!(9), "meshes[9] does not exist"),
        ("/nodes/0/mesh", json!("first"), "line 1 column"),
        ("/nodes/0/mesh", json!(0.5), "0.5 is not a valid index"),
        ("/nodes/0/scale", json!([1e39, 1, 1]), "nodes[0] \"one\": the transform is not finite"),
        ("/nodes/0/extensions", json!({"MSFT_lod": {"ids": [0]}}), "has levels itself"),
        ("/meshes/0/primitives/0/mode", json!(7), "meshes[0].primitives[0]: mode is 7; expected 0 to 6"),
        ("/meshes/0/primitives/0/mode", json!(1), "the mesh has 3 indices; expected a multiple of 2"),
        ("/meshes/0/primitives/0/material", json!(9), "materials[9] does not exist"),
        ("/meshes/0/primitives/0/indices", json!(0), "accessors[0] is 5126; expected an unsigned type"),
        ("/meshes/0/primitives/0/attributes/POSITION", json!(99), "accessors[99] does not exist"),
        ("/meshes/0/primitives/0/attributes/TEXCOORD_0", json!(0), "component count of accessors[0] is 3; expected 2"),
        ("/accessors/0/count", json!(2), "vertices[2] does not exist; the length of vertices is 2"),
        (
            "/accessors/0/count",
            json!(4),
            "accessors[0]: the data ends at byte 48, but bufferViews[0] has only 36 bytes",
        ),
        ("/accessors/0/count", json!(1u64 << 40), "too many elements"),
        ("/accessors/0", json!({"count": 1 << 27, "componentType": FLOAT, "type": "VEC3"}), "without a buffer view"),
        ("/accessors/0/byteOffset", json!(u64::MAX), "the data ends at byte"),
        ("/accessors/0/componentType", json!(5124), "componentType is 5124; expected"),
        ("/accessors/1/sparse/count", json!(4), "sparse.count is 4; expected at most 3"),
        ("/accessors/1/sparse/indices/bufferView", json!(0), "expected strictly ascending indices"),
        ("/bufferViews/0/byteStride", json!(8), "byteStride is 8; expected 12 to 252"),
        ("/bufferViews/0/byteLength", json!(1 << 20), "bufferViews[0]: the data ends at byte"),
        ("/materials/0/alphaMode", json!("GLASS"), "materials[0]: alphaMode is \"GLASS\"; expected OPAQUE"),
        ("/materials/0/emissiveFactor", json!([1e39, 0, 0]), "not finite"),
        ("/textures/0/source", json!(4), "images[4] does not exist"),
    ];
    build_sample().to_model().unwrap();
    for (pointer, value, fragments) in cases {
        let mut gltf = build_sample();
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        match gltf.json.pointer_mut(parent).unwrap() {
            Value::Array(list) => list[key.parse::<usize>().unwrap()] = value,
            object => object[key] = value,
        }
        assert_message_contains(gltf.to_model().expect_err(pointer), &["test.glb: ", fragments]);
    }
}

#[test]
fn integers_may_be_written_as_floats() {
    fn convert_to_floats(json: &mut Value) {
        match json {
            Value::Number(number) => *json = json!(number.as_f64()),
            Value::Array(list) => list.iter_mut().for_each(convert_to_floats),
            Value::Object(map) => map.values_mut().for_each(convert_to_floats),
            _ => {}
        }
    }
    let mut gltf = build_sample();
    convert_to_floats(&mut gltf.json);
    assert_eq!(gltf.spawn().describe_parts(), build_sample().spawn().describe_parts());
}

#[test]
fn nan_vertex_reports_index_and_attribute() {
    let mut gltf = GltfBuilder::triangle();
    gltf.buffer[12..16].copy_from_slice(&f32::NAN.to_le_bytes());
    assert_message_contains(gltf.to_model().unwrap_err(), &["vertex 1", "positions"]);
}

#[test]
fn every_truncation_is_rejected() {
    for file in [build_sample().to_glb(), build_sample().to_embedded_gltf()] {
        assert!((0..file.len()).all(|length| parse_model(&file[..length]).is_err()));
    }
    let mut truncated = build_sample().to_glb();
    truncated[8..12].copy_from_slice(&4u32.to_le_bytes());
    assert_message_contains(parse_model(&truncated).unwrap_err(), &["header is 4; expected at least 20"]);
}

#[test]
fn node_count_times_primitive_count_is_limited() {
    let mut gltf = GltfBuilder::triangle();
    gltf.json["meshes"][0]["primitives"] = vec![json!({"attributes": {"POSITION": 0}}); 3000].into();
    gltf.json["nodes"] = vec![json!({"mesh": 0}); 3000].into();
    assert_matches!(*gltf.to_model().unwrap_err().kind, ErrorKind::LimitExceeded { quantity: "objects", .. });
}

#[test]
fn oversized_image_is_rejected_before_decoding() {
    let mut oversized_png = std::io::Cursor::new(Vec::new());
    image::GrayImage::new(16385, 1).write_to(&mut oversized_png, image::ImageFormat::Png).unwrap();
    let mut gltf = build_sample();
    gltf.json["images"][0]["bufferView"] = gltf.add_buffer_view(oversized_png.get_ref()).into();
    assert_message_contains(gltf.to_model().unwrap_err(), &["16385", "16384"]);
}

#[test]
fn failed_import_and_spawn_are_rolled_back() {
    let mut gltf = GltfBuilder::triangle();
    let positions = gltf.add_accessor(&[[0f32; 3]; 3000], FLOAT, "VEC3");
    let mesh = gltf.add_entry("meshes", json!({"primitives": [{"attributes": {"POSITION": positions}}]}));
    gltf.add_entry("nodes", json!({"mesh": mesh, "translation": [1e30, 0, 0], "extras": {"throng.tags": "late"}}));
    let model = gltf.to_model().unwrap();
    let options = Options::default();

    let mut library = Library::default();
    let mut scene = Scene::new(Limits { max_buffer_bytes: 4096, ..Limits::default() });
    let initial_state = format!("{library:?}");
    assert_matches!(*library.add(&model, &mut scene, &options).unwrap_err().kind, ErrorKind::Scene(_));
    assert_eq!(format!("{library:?}"), initial_state);

    let mut scene = Scene::new(Limits::default());
    let prefab = library.add(&model, &mut scene, &options).unwrap();
    assert_message_contains(prefab.spawn(&mut scene, Affine3::IDENTITY).unwrap_err(), &["test.glb", "transform"]);
    assert_eq!(scene.bounds(), None);
}

#[test]
fn deep_nesting_does_not_overflow_stack() {
    let nest_arrays = |depth| "[".repeat(depth) + &"]".repeat(depth);
    let parse_with_extras = |extras: String| {
        parse_model(format!(r#"{{"asset": {{"version": "2.0"}}, "nodes": [{{"extras": {extras}}}]}}"#).as_bytes())
    };
    parse_with_extras(nest_arrays(100_000)).unwrap();
    assert_message_contains(
        parse_with_extras(format!(r#"{{"throng.tags": {}}}"#, nest_arrays(200))).unwrap_err(),
        &["nodes[0]", "recursion limit"],
    );

    #[cfg(feature = "scene-file")]
    for line in [format!("tags = {}", nest_arrays(100_000)), "a.".repeat(100_000) + "a = 1"] {
        assert_message_contains(
            crate::scene_file::parse_scene_file(&format!("version = 1\n{line}")).unwrap_err(),
            &["park.throng.toml", "recurs"],
        );
    }
}
