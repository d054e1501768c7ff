//! Tests the conversion of specular-glossiness and transmissive materials.

use crate::builder::GltfBuilder;
use crate::fixture::Fixture;
use serde_json::{Value, json};
use throng::glam::{Vec4, vec4};
use throng::{Blend, Color, Map, Material, Shading};

const SPECULAR_GLOSSINESS: &str = "KHR_materials_pbrSpecularGlossiness";
const TRANSMISSION: &str = "KHR_materials_transmission";

/// Imports a triangle with `material`, from a file that requires both extensions. Texture `i` has the color
/// `texels[i]`, and is `2 << i` texels wide.
fn spawn_material(material: Value, texels: &[[u8; 4]]) -> Fixture {
    let mut gltf = GltfBuilder::new();
    gltf.json["extensionsRequired"] = json!([SPECULAR_GLOSSINESS, TRANSMISSION]);
    for (texture_index, &texel) in texels.iter().enumerate() {
        gltf.add_texture(2 << texture_index, texel);
    }
    gltf.add_entry("materials", material);
    gltf.add_mesh_node("one", &[(1.0, Some(0))]);
    assert!(gltf.to_model().unwrap().warnings().is_empty());
    gltf.spawn()
}

fn build_glass(base_color: [f32; 4], transmission: Value) -> Value {
    json!({
        "pbrMetallicRoughness": {"baseColorFactor": base_color, "metallicFactor": 0},
        "extensions": {TRANSMISSION: transmission},
    })
}

fn collect_materials(fixture: &Fixture) -> Vec<&Material> {
    fixture.parts("one").iter().map(|part| fixture.scene.material(part.material).unwrap()).collect()
}

#[track_caller]
fn assert_first_texel(fixture: &Fixture, map: Option<Map>, expected: [u8; 4]) {
    let actual = &fixture.texture(map.unwrap()).pixels[..4];
    assert!(actual.iter().zip(expected).all(|(actual, expected)| actual.abs_diff(expected) <= 1), "{actual:?}");
}

#[track_caller]
fn assert_color(actual: Color, expected: Vec4) {
    assert!(Vec4::from(actual).abs_diff_eq(expected, 1e-3), "{actual:?}");
}

#[test]
fn specular_glossiness_factors_are_converted() {
    let gold = json!({"diffuseFactor": [0, 0, 0, 0.5], "specularFactor": [1, 0.7, 0.3], "glossinessFactor": 0.75});
    let fixture = spawn_material(json!({"extensions": {SPECULAR_GLOSSINESS: gold}}), &[]);
    let material = fixture.material("one");
    assert_color(material.base_color, vec4(1.0, 0.7, 0.3, 0.5));
    assert!(material.metallic > 0.999);
    assert_eq!(material.roughness, 0.25);
}

#[test]
fn dielectric_keeps_its_diffuse_texture() {
    let plastic = json!({"diffuseTexture": {"index": 0}, "specularFactor": [0, 0, 0], "glossinessFactor": 0});
    let fixture = spawn_material(json!({"extensions": {SPECULAR_GLOSSINESS: plastic}}), &[[200, 100, 50, 255]]);
    let material = fixture.material("one");
    assert_first_texel(&fixture, material.base_color_map, [200, 100, 50, 255]);
    assert_eq!([material.metallic, material.roughness], [0.0, 1.0]);
}

#[test]
fn specular_glossiness_textures_are_converted() {
    let json = json!({"diffuseTexture": {"index": 0}, "specularGlossinessTexture": {"index": 1}});
    let json = json!({"extensions": {SPECULAR_GLOSSINESS: json}});

    let metal = spawn_material(json.clone(), &[[0, 0, 0, 255], [250, 180, 90, 55]]);
    assert_first_texel(&metal, metal.material("one").base_color_map, [250, 180, 90, 255]);
    assert_first_texel(&metal, metal.material("one").metallic_roughness_map, [255, 200, 255, 255]);

    // The sRGB code 56 is the reflectance of a dielectric.
    let plastic = spawn_material(json, &[[30, 160, 220, 128], [56, 56, 56, 255]]);
    assert_first_texel(&plastic, plastic.material("one").base_color_map, [30, 160, 220, 128]);
    assert_first_texel(&plastic, plastic.material("one").metallic_roughness_map, [255, 0, 0, 255]);
}

#[test]
fn clear_glass_is_one_premultiplied_part() {
    let fixture = spawn_material(build_glass([1.0, 1.0, 1.0, 0.0], json!({"transmissionFactor": 0.75})), &[]);
    let [surface] = collect_materials(&fixture)[..] else { panic!("expected one part") };
    assert_eq!(surface.state.blend, Blend::Premultiplied);
    assert_eq!(surface.state.depth_write, None);
    assert_color(surface.base_color, vec4(0.25, 0.25, 0.25, 0.28));
}

#[test]
fn colored_glass_multiplies_the_background_first() {
    let fixture = spawn_material(build_glass([1.0, 0.5, 0.0, 1.0], json!({"transmissionFactor": 1})), &[]);
    let [filter, surface] = collect_materials(&fixture)[..] else { panic!("expected two parts") };
    assert_eq!((filter.shading, filter.state.blend), (Shading::Unlit, Blend::Multiply));
    assert_color(filter.base_color, vec4(1.0, 0.5, 0.0, 1.0));
    assert_color(surface.base_color, vec4(0.0, 0.0, 0.0, 0.04));
}

#[test]
fn volume_attenuation_colors_the_background() {
    let mut json = build_glass([1.0; 4], json!({"transmissionFactor": 1}));
    json["extensions"]["KHR_materials_volume"] =
        json!({"thicknessFactor": 1, "attenuationDistance": 2, "attenuationColor": [1, 0.25, 0.04]});
    assert_color(spawn_material(json, &[]).material("one").base_color, vec4(1.0, 0.5, 0.2, 1.0));
}

#[test]
fn transmission_texture_sets_the_opacity() {
    let json = build_glass([1.0; 4], json!({"transmissionFactor": 1, "transmissionTexture": {"index": 0}}));
    for (red, expected) in [(0, [255; 4]), (255, [0, 0, 0, 10])] {
        let fixture = spawn_material(json.clone(), &[[red, 99, 99, 99]]);
        assert_first_texel(&fixture, fixture.material("one").base_color_map, expected);
        assert_eq!(fixture.material("one").state.depth_write, Some(true));
    }
}

#[test]
fn masked_glass_has_no_surface_below_the_cutoff() {
    for (alpha, is_drawn) in [(0.4, false), (0.6, true)] {
        let mut json = build_glass([1.0, 1.0, 1.0, alpha], json!({"transmissionFactor": 1}));
        json["alphaMode"] = "MASK".into();
        let fixture = spawn_material(json, &[]);
        let material = fixture.material("one");
        assert_eq!(material.base_color.a >= material.alpha_cutoff.unwrap(), is_drawn);
    }
}

#[test]
fn material_that_transmits_nothing_stays_opaque() {
    let metal = json!({"extensions": {TRANSMISSION: {"transmissionFactor": 1}}});
    for json in [metal, build_glass([1.0; 4], json!({}))] {
        assert_eq!(spawn_material(json, &[]).material("one").state.blend, Blend::Opaque);
    }
}
