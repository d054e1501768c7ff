//! Tests `KHR_materials_variants`.

use crate::builder::{GltfBuilder, assert_message_contains};
use crate::fixture::Fixture;
use serde_json::json;
use throng::{Color, Limits, Scene};
use throng_gltf::Options;

const RED: Color = Color::linear(1.0, 0.0, 0.0);
const BLUE: Color = Color::linear(0.0, 0.0, 1.0);

/// Builds a red triangle that is blue in the variant `night`. The variant `day` assigns no material.
fn build_sample() -> GltfBuilder {
    let mut gltf = GltfBuilder::new();
    let red = gltf.add_color_material([1.0, 0.0, 0.0, 1.0]);
    let blue = gltf.add_color_material([0.0, 0.0, 1.0, 1.0]);
    gltf.add_mesh_node("one", &[(1.0, red)]);
    gltf.json["extensions"] = json!({"KHR_materials_variants": {"variants": [{"name": "day"}, {"name": "night"}]}});
    gltf.json["meshes"][0]["primitives"][0]["extensions"] =
        json!({"KHR_materials_variants": {"mappings": [{"material": blue, "variants": [1]}]}});
    gltf
}

#[test]
fn option_selects_a_variant() {
    let model = build_sample().to_model().unwrap();
    assert_eq!(Vec::from_iter(model.variant_names()), ["day", "night"]);
    for (variant, expected) in [(None, RED), (Some("day"), RED), (Some("night"), BLUE)] {
        let options = Options { variant: variant.map(String::from), ..Options::default() };
        assert_eq!(Fixture::new(&model, &options).material("one").base_color, expected);
    }
}

#[test]
fn unknown_variant_is_an_error() {
    let options = Options { variant: Some("nigth".into()), ..Options::default() };
    let result = build_sample().to_model().unwrap().add_to(&mut Scene::new(Limits::default()), &options);
    assert_message_contains(result.unwrap_err(), &["variant", "nigth", "night"]);

    let mut gltf = build_sample();
    gltf.json["extensions"] = json!({});
    assert_message_contains(gltf.to_model().unwrap_err(), &["primitives[0]", "KHR_materials_variants"]);
}

#[cfg(feature = "scene-file")]
#[test]
fn scene_file_selects_a_variant() {
    let parse_scene_file = |variant: &str| {
        let text =
            format!("version = 1\nmodels.lamp.file = 'lamp.glb'\n[[objects]]\nmodel = 'lamp'\nvariant = '{variant}'");
        throng_gltf::Model::from_bytes("test.throng.toml", text.as_bytes(), |_| Ok(build_sample().to_glb()))
    };
    let options = Options { variant: Some("day".into()), ..Options::default() };
    assert_eq!(Fixture::new(&parse_scene_file("night").unwrap(), &options).material("one").base_color, BLUE);
    assert_message_contains(parse_scene_file("dusk").unwrap_err(), &["variant", "dusk"]);
}
