//! Tests the `_COLOR_0` attribute of `EXT_mesh_gpu_instancing`.

use crate::builder::{FLOAT, GltfBuilder};
use crate::fixture::Fixture;
use serde_json::json;
use throng::glam::{Vec4, vec4};
use throng::{Color, Value};
use throng_gltf::Options;

/// Builds a node with two colored instances, a plain node with the same mesh, and one with another material.
fn build_sample() -> GltfBuilder {
    let mut gltf = GltfBuilder::new();
    let gray = gltf.add_color_material([0.5, 0.5, 0.5, 1.0]);
    let rough = gltf.add_entry(
        "materials",
        json!({"pbrMetallicRoughness": {"baseColorFactor": [0.5, 0.5, 0.5, 1], "roughnessFactor": 0.5}}),
    );
    let instanced = gltf.add_mesh_node("instanced", &[(1.0, gray)]);
    gltf.add_mesh_node("plain", &[(1.0, gray)]);
    gltf.add_mesh_node("other", &[(1.0, Some(rough))]);
    let colors = gltf.add_accessor(&[[1f32, 0.0, 0.0], [0.0, 0.5, 1.0]], FLOAT, "VEC3");
    gltf.json["nodes"][instanced]["extensions"] =
        json!({"EXT_mesh_gpu_instancing": {"attributes": {"_COLOR_0": colors}}});
    gltf
}

/// Returns the product of the material's and the object's base color, for each part in spawn order.
fn collect_drawn_colors(fixture: &Fixture) -> Vec<Vec4> {
    let mut colors = Vec::new();
    for &id in fixture.instance.objects() {
        let tint = if let Ok(Value::Color(tint)) = fixture.scene.value(id, "base_color") { tint } else { Color::WHITE };
        for part in fixture.scene.object(id).unwrap().shape.parts() {
            colors.push(Vec4::from(fixture.scene.material(part.material).unwrap().base_color) * Vec4::from(tint));
        }
    }
    colors
}

#[test]
fn instance_colors_multiply_the_base_color_without_another_draw() {
    let gray = vec4(0.5, 0.5, 0.5, 1.0);
    for (fold, expected_draw_count) in [(true, 1), (false, 2)] {
        let mut fixture = Fixture::new(&build_sample().to_model().unwrap(), &Options { fold, ..Options::default() });
        assert_eq!(collect_drawn_colors(&fixture), [vec4(0.5, 0.0, 0.0, 1.0), vec4(0.0, 0.25, 0.5, 1.0), gray, gray]);
        assert_eq!(fixture.plan_stats().draw_calls, expected_draw_count);
    }
}

#[test]
fn instance_colors_multiply_a_base_color_setting() {
    let mut gltf = build_sample();
    gltf.json["nodes"][0]["extras"] = json!({"throng.values.base_color": "#ff00ff"});
    assert_eq!(collect_drawn_colors(&gltf.spawn())[1], vec4(0.0, 0.0, 0.5, 1.0));
}
