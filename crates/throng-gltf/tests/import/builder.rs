//! Builds glTF files in memory.

use crate::fixture::Fixture;
use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::{Value, json};
use std::io::{self, Cursor};
use throng_gltf::{Error, Model, Options};

// These are the `componentType` codes of glTF.
pub const BYTE: u32 = 5120;
pub const UNSIGNED_BYTE: u32 = 5121;
pub const SHORT: u32 = 5122;
pub const UNSIGNED_SHORT: u32 = 5123;
pub const UNSIGNED_INT: u32 = 5125;
pub const FLOAT: u32 = 5126;

pub const TRIANGLE: [[f32; 3]; 3] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];

/// The JSON and the single buffer of a glTF file. Each `add_*` method returns the index of the new entry.
#[derive(Clone)]
pub struct GltfBuilder {
    pub json: Value,
    pub buffer: Vec<u8>,
}

impl GltfBuilder {
    /// Creates an empty file. It has no scene, so every root node is imported.
    pub fn new() -> Self {
        Self { json: json!({"asset": {"version": "2.0"}}), buffer: Vec::new() }
    }

    /// Creates a file whose only node, `one`, has one triangle.
    pub fn triangle() -> Self {
        let mut gltf = Self::new();
        let mesh = gltf.add_mesh(&[(1.0, None)]);
        gltf.add_entry("nodes", json!({"name": "one", "mesh": mesh}));
        gltf
    }

    /// Appends `entry` to the top-level array `list`, and creates the array if it is absent.
    pub fn add_entry(&mut self, list: &str, entry: Value) -> usize {
        if self.json[list].is_null() {
            self.json[list] = json!([]);
        }
        let list = self.json[list].as_array_mut().unwrap();
        list.push(entry);
        list.len() - 1
    }

    pub fn add_buffer_view<T: bytemuck::Pod>(&mut self, data: &[T]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.buffer.len(), "byteLength": size_of_val(data)});
        self.buffer.extend(bytemuck::cast_slice(data));
        self.buffer.resize(self.buffer.len().next_multiple_of(4), 0);
        self.add_entry("bufferViews", view)
    }

    pub fn add_accessor<T: bytemuck::Pod>(&mut self, data: &[T], component_type: u32, element_type: &str) -> usize {
        let view = self.add_buffer_view(data);
        self.add_entry(
            "accessors",
            json!({"bufferView": view, "componentType": component_type, "type": element_type, "count": data.len()}),
        )
    }

    /// Adds a mesh with one triangle primitive for each pair of size and material index in `parts`.
    pub fn add_mesh(&mut self, parts: &[(f32, Option<usize>)]) -> usize {
        let primitives = parts.iter().map(|&(size, material)| {
            let positions =
                self.add_accessor(&TRIANGLE.map(|corner| corner.map(|coordinate| coordinate * size)), FLOAT, "VEC3");
            json!({"attributes": {"POSITION": positions}, "material": material})
        });
        let mesh = json!({"primitives": primitives.collect::<Vec<_>>()});
        self.add_entry("meshes", mesh)
    }

    pub fn add_mesh_node(&mut self, name: &str, parts: &[(f32, Option<usize>)]) -> usize {
        let mesh = self.add_mesh(parts);
        self.add_entry("nodes", json!({"name": name, "mesh": mesh}))
    }

    pub fn add_color_material(&mut self, color: [f32; 4]) -> Option<usize> {
        Some(self.add_entry("materials", json!({"pbrMetallicRoughness": {"baseColorFactor": color}})))
    }

    pub fn add_texture(&mut self, size: u32, color: [u8; 4]) -> usize {
        let view = self.add_buffer_view(&encode_png(size, color));
        let image = self.add_entry("images", json!({"bufferView": view, "mimeType": "image/png"}));
        self.add_entry("textures", json!({"source": image}))
    }

    pub fn add_textured_material(&mut self, size: u32, color: [u8; 4]) -> Option<usize> {
        let texture = self.add_texture(size, color);
        Some(self.add_entry("materials", json!({"pbrMetallicRoughness": {"baseColorTexture": {"index": texture}}})))
    }

    /// Serializes the JSON, with `uri` as the URI of the buffer.
    pub fn to_json_bytes(&self, uri: Option<&str>) -> Vec<u8> {
        let mut json = self.json.clone();
        json["buffers"] = json!([{"byteLength": self.buffer.len(), "uri": uri}]);
        serde_json::to_vec(&json).unwrap()
    }

    /// Serializes a `.gltf` file that embeds the buffer in a data URI.
    pub fn to_embedded_gltf(&self) -> Vec<u8> {
        self.to_json_bytes(Some(&format!("data:application/octet-stream;base64,{}", STANDARD.encode(&self.buffer))))
    }

    pub fn to_glb(&self) -> Vec<u8> {
        let mut text = self.to_json_bytes(None);
        text.resize(text.len().next_multiple_of(4), b' ');
        let encode_u32 = |number: usize| (number as u32).to_le_bytes();
        let header = [
            *b"glTF",
            encode_u32(2),
            encode_u32(28 + text.len() + self.buffer.len()),
            encode_u32(text.len()),
            *b"JSON",
        ];
        [header.as_flattened(), &text, &encode_u32(self.buffer.len()), b"BIN\0", &self.buffer].concat()
    }

    pub fn to_model(&self) -> Result<Model, Error> {
        parse_model(&self.to_glb())
    }

    pub fn spawn(&self) -> Fixture {
        Fixture::new(&self.to_model().unwrap(), &Options::default())
    }
}

/// Parses `bytes` as `test.glb`. Every reference to another file fails.
pub fn parse_model(bytes: &[u8]) -> Result<Model, Error> {
    Model::from_bytes("test.glb", bytes, |_| Err(io::ErrorKind::NotFound.into()))
}

/// Encodes a square PNG image of a single color.
pub fn encode_png(size: u32, color: [u8; 4]) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image::RgbaImage::from_pixel(size, size, color.into()).write_to(&mut bytes, image::ImageFormat::Png).unwrap();
    bytes.into_inner()
}

#[track_caller]
pub fn assert_message_contains(message: impl ToString, fragments: &[&str]) {
    let message = message.to_string();
    assert!(
        fragments.iter().all(|fragment| message.contains(fragment)),
        "{message:?} does not contain all of {fragments:?}"
    );
}
