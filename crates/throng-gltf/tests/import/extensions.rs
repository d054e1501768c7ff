//! Tests the handling of `extensionsUsed` and `extensionsRequired`.

use crate::builder::{GltfBuilder, assert_message_contains};
use serde_json::json;

#[test]
fn each_ignored_extension_gives_one_warning() {
    let mut gltf = GltfBuilder::triangle();
    gltf.json["extensionsUsed"] =
        json!(["KHR_materials_sheen", "KHR_texture_transform", "ACME_physics", "ACME_physics"]);
    gltf.json["extensionsRequired"] = json!(["KHR_materials_sheen", "ACME_materials_velvet"]);

    let model = gltf.to_model().unwrap();
    let expected_names = ["KHR_materials_sheen", "ACME_physics", "ACME_materials_velvet"];
    assert_eq!(model.warnings().len(), expected_names.len());
    for (warning, name) in model.warnings().iter().zip(expected_names) {
        assert_message_contains(warning, &["test.glb", name, "is ignored"]);
    }
}
