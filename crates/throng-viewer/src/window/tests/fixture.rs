//! The files that the viewer's tests open.

use serde_json::json;
use std::fs;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

pub const SCENE_FILE: &str = "scene.throng.toml";

/// A scene with two cubes, at X = -1 and X = 1.
pub const SCENE: &str = "# Two crates\nversion = 1\nmodels.crate.file = 'crate.gltf' # shared\n\n\
    [[objects]]\nname = 'left'\nmodel = 'crate'\nposition = [-1, 0, 0]\n\n\
    # The other\n[[objects]]\nname = 'right'\nmodel = 'crate'\nposition = [1, 0, 0]\n";

/// A temporary directory with a scene file and the model `crate.gltf`. The model is a white unit cube, whose clip
/// `Lift` moves it 4 m up in 1000 seconds.
pub struct Fixture(TempDir);

impl Fixture {
    pub fn new(scene_text: &str) -> Self {
        let cube = throng::Mesh::cube(1.0);
        let positions = cube.indices.iter().flat_map(|&index| cube.vertices.positions[index as usize].to_array());
        let key_times = [0.0, 1000.0];
        let key_translations = [0.0, 0.0, 0.0, 0.0, 4.0, 0.0];
        let buffer: Vec<u8> = positions.chain(key_times).chain(key_translations).flat_map(f32::to_le_bytes).collect();

        let accessor = |offset, count, element_type| json!({ "bufferView": 0, "byteOffset": offset, "componentType": 5126, "count": count, "type": element_type });
        let gltf = json!({
            "asset": { "version": "2.0" },
            "buffers": [{ "uri": "crate.bin", "byteLength": buffer.len() }],
            "bufferViews": [{ "buffer": 0, "byteLength": buffer.len() }],
            "accessors": [accessor(0, 36, "VEC3"), accessor(432, 2, "SCALAR"), accessor(440, 2, "VEC3")],
            "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 } }] }],
            "nodes": [{ "name": "Box", "mesh": 0 }],
            "animations": [{
                "name": "Lift",
                "samplers": [{ "input": 1, "output": 2 }],
                "channels": [{ "sampler": 0, "target": { "node": 0, "path": "translation" } }],
            }],
        });

        let fixture = Self(tempfile::tempdir().unwrap());
        fixture.write("crate.bin", buffer);
        fixture.write("crate.gltf", gltf.to_string());
        fixture.write(SCENE_FILE, scene_text);
        fixture
    }

    pub fn directory(&self) -> &Path {
        self.0.path()
    }

    pub fn path(&self, file_name: &str) -> PathBuf {
        self.directory().join(file_name)
    }

    pub fn read(&self, file_name: &str) -> String {
        fs::read_to_string(self.path(file_name)).unwrap()
    }

    pub fn write(&self, file_name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(file_name), contents).unwrap();
    }
}
