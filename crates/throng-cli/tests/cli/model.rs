//! Generates glTF files of colored boxes.

use crate::test_directory::TestDirectory;
use serde_json::{Value, json};
use throng::Mesh;

pub const RED: [u8; 3] = [255, 0, 0];
pub const GREEN: [u8; 3] = [0, 255, 0];
pub const BLUE: [u8; 3] = [0, 0, 255];
const COLORS: [[u8; 3]; 3] = [RED, GREEN, BLUE];

/// Returns a glTF node with a box. `color` must be one of `COLORS`.
pub fn create_box_node(color: [u8; 3], center: [f32; 3], size: [f32; 3]) -> Value {
    json!({ "mesh": COLORS.iter().position(|&candidate| candidate == color), "translation": center, "scale": size })
}

/// Writes `model.gltf` and its buffer.
pub fn write_model(directory: &TestDirectory, nodes: &[Value]) {
    let cube = Mesh::cube(1.0);
    let positions = cube.indices.iter().flat_map(|&index| cube.vertices.positions[index as usize].to_array());
    let bytes: Vec<u8> = positions.flat_map(f32::to_le_bytes).collect();
    let material = |color: [u8; 3]| {
        let [r, g, b] = color.map(|channel| f32::from(channel) / 255.0);
        json!({ "pbrMetallicRoughness": { "baseColorFactor": [r, g, b, 1], "metallicFactor": 0 }, "doubleSided": true })
    };
    let mesh = |index: usize| json!({ "primitives": [{ "attributes": { "POSITION": 0 }, "material": index }] });
    let materials = COLORS.map(material);
    let meshes = [0, 1, 2].map(mesh);
    let min = [-0.5; 3];
    let max = [0.5; 3];

    let gltf = json!({
        "asset": { "version": "2.0" },
        "buffers": [{ "uri": "cube.bin", "byteLength": bytes.len() }],
        "bufferViews": [{ "buffer": 0, "byteLength": bytes.len() }],
        "accessors": [{ "bufferView": 0, "componentType": 5126, "count": 36, "type": "VEC3", "min": min, "max": max }],
        "materials": materials,
        "meshes": meshes,
        "nodes": nodes,
        "scenes": [{ "nodes": (0..nodes.len()).collect::<Vec<_>>() }],
    });
    directory.write("cube.bin", bytes);
    directory.write("model.gltf", gltf.to_string());
}

/// Creates a directory whose `model.gltf` has `nodes`.
pub fn create_directory_with_model(nodes: &[Value]) -> TestDirectory {
    let directory = TestDirectory::new();
    write_model(&directory, nodes);
    directory
}

/// Creates a directory whose `model.gltf` is a red unit cube at the origin.
pub fn create_directory_with_cube() -> TestDirectory {
    create_directory_with_model(&[create_box_node(RED, [0.0; 3], [1.0; 3])])
}
