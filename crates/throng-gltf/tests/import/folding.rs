//! Tests material folding, which merges materials that differ only in factors or same-sized images.

use crate::builder::GltfBuilder;
use crate::fixture::Fixture;
use serde_json::json;
use throng::{Limits, Value};
use throng_gltf::Options;

fn import_folded_and_unfolded(gltf: &GltfBuilder, limits: Limits) -> [Fixture; 2] {
    let model = gltf.to_model().unwrap();
    [true, false]
        .map(|fold| Fixture::with_limits(limits, &model, &Options { fold, unlit: false, ..Options::default() }))
}

/// Asserts that folding does not change the appearance, and returns the draw counts with and without it.
fn count_draws(gltf: &GltfBuilder, limits: Limits) -> [usize; 2] {
    let [folded, unfolded] = import_folded_and_unfolded(gltf, limits);
    assert_eq!(folded.describe_parts(), unfolded.describe_parts());

    [folded, unfolded].map(|mut fixture| fixture.plan_stats().draw_calls)
}

#[test]
fn differing_factors_become_properties() {
    let mut gltf = GltfBuilder::new();
    for step in 0..20 {
        let material =
            gltf.add_entry("materials", json!({"pbrMetallicRoughness": {"metallicFactor": step as f32 / 32.0}}));
        gltf.add_mesh_node(&step.to_string(), &[(1.0, Some(material))]);
    }
    assert_eq!(count_draws(&gltf, Limits::default()), [1, 20]);

    let fixture = gltf.spawn();
    assert_eq!(fixture.material("8").metallic, 1.0);
    assert_eq!(fixture.property_value("8", "metallic"), Some(Value::Float(0.25)));
    assert_eq!(fixture.property_value("8", "roughness"), None);
}

#[test]
fn same_sized_images_become_array_layers() {
    let mut gltf = GltfBuilder::new();
    for (size, shade) in [(4, 0), (4, 1), (4, 2), (4, 3), (8, 4)] {
        let material = gltf.add_textured_material(size, [shade; 4]);
        gltf.add_mesh_node("", &[(1.0, material)]);
    }
    assert_eq!(count_draws(&gltf, Limits::default()), [2, 5]);
    assert_eq!(count_draws(&gltf, Limits { max_texture_layers: 2, ..Limits::default() }), [3, 5]);
}

#[test]
fn object_is_split_only_if_draws_decrease() {
    let mut gltf = GltfBuilder::new();
    let [red, green, blue] = [0.1, 0.2, 0.3].map(|shade| gltf.add_color_material([shade; 4]));
    gltf.add_mesh_node("car", &[(1.0, red), (2.0, green)]);
    assert_eq!(gltf.spawn().parts("car").len(), 2);

    gltf.add_mesh_node("other", &[(1.0, blue), (2.0, green)]);
    assert_eq!(count_draws(&gltf, Limits::default()), [2, 3]);
}

#[test]
fn folding_preserves_appearance_and_part_order() {
    let mut saved_draw_count = 0;
    for seed in 0..150 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut gltf = GltfBuilder::new();
        for shade in 0..4 {
            gltf.add_texture(1 + u32::from(shade) / 3, [shade; 4]);
        }
        for _ in 0..8 {
            let mut random_map = || (rng.u8(..3) > 0).then(|| json!({"index": rng.usize(..4)}));
            let base = random_map();
            let normal = random_map().filter(|_| seed % 2 == 0);
            let mut random_factor = || f32::from(rng.u8(..3)) / 2.0;
            let material = json!({
                "pbrMetallicRoughness": {"baseColorFactor": [1.0, random_factor(), 1.0, random_factor()], "baseColorTexture": base,
                    "metallicFactor": random_factor(), "roughnessFactor": random_factor()},
                "emissiveFactor": [random_factor(), 0, 0], "normalTexture": normal, "alphaCutoff": random_factor(),
                "alphaMode": rng.choice(["OPAQUE", "MASK", "MASK", "BLEND"]),
            });
            gltf.add_entry("materials", material);
        }
        for node in 0..12 {
            let parts: Vec<_> = (0..rng.u8(1..4)).map(|_| (rng.u8(1..4).into(), Some(rng.usize(..8)))).collect();
            gltf.add_mesh_node(&if node < 4 { format!("{}_LOD{}", node / 2, node % 2) } else { String::new() }, &parts);
        }
        let [folded, unfolded] = count_draws(&gltf, Limits { max_texture_layers: 3, ..Limits::default() });
        assert!(folded <= unfolded, "seed {seed}: {folded} draws with folding, {unfolded} without");
        saved_draw_count += unfolded - folded;
    }
    assert!(saved_draw_count > 100, "{saved_draw_count} draws were saved");
}
