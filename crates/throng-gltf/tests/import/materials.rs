//! Tests the import of materials, textures and samplers.

use crate::builder::GltfBuilder;
use crate::fixture::Fixture;
use serde_json::json;
use std::assert_matches;
use throng::glam::{Affine3, vec2, vec3};
use throng::*;
use throng_gltf::{Library, Options};

/// Builds a triangle whose material sets every supported factor and map.
fn build_full_material() -> GltfBuilder {
    let mut gltf = GltfBuilder::new();
    let texture = gltf.add_texture(2, [1, 2, 3, 4]);
    let sampler = json!({"magFilter": 9728, "minFilter": 9985, "wrapS": 33071, "wrapT": 33648});
    gltf.json["textures"][texture]["sampler"] = gltf.add_entry("samplers", sampler).into();
    let transform =
        json!({"offset": [10, 20], "rotation": std::f32::consts::FRAC_PI_2, "scale": [2, 3], "texCoord": 1});
    let material = json!({
        "pbrMetallicRoughness": {
            "baseColorFactor": [0.1, 0.2, 0.3, 0.4], "metallicFactor": 0.5, "roughnessFactor": 0.25,
            "baseColorTexture": {"index": 0, "extensions": {"KHR_texture_transform": transform}},
            "metallicRoughnessTexture": {"index": 0},
        },
        "normalTexture": {"index": 0, "scale": 2}, "occlusionTexture": {"index": 0, "strength": 0.75, "texCoord": 1},
        "emissiveTexture": {"index": 0}, "emissiveFactor": [1, 0.5, 0],
        "alphaMode": "MASK", "doubleSided": true,
        "extensions": {"KHR_materials_emissive_strength": {"emissiveStrength": 4}},
    });
    gltf.add_entry("materials", material);
    gltf.add_mesh_node("one", &[(1.0, Some(0))]);
    gltf
}

#[test]
fn all_material_properties_are_imported() {
    let fixture = build_full_material().spawn();
    let material = fixture.material("one");
    assert_eq!(material.base_color, Color::linear(0.1, 0.2, 0.3).with_alpha(0.4));
    assert_eq!(material.emissive, vec3(4.0, 2.0, 0.0));
    assert_eq!(
        [material.metallic, material.roughness, material.normal_scale, material.occlusion_strength],
        [0.5, 0.25, 2.0, 0.75]
    );
    assert_eq!(material.alpha_cutoff, Some(0.5));
    assert_eq!(material.state.cull, Cull::None);
    assert_eq!(material.state.blend, Blend::Opaque);

    let [base_color, metallic_roughness, normal, occlusion, emissive] = material.maps().map(Option::unwrap);
    assert_eq!([base_color.uv_set, metallic_roughness.uv_set, occlusion.uv_set], [UvSet::Uv1, UvSet::Uv0, UvSet::Uv1]);
    assert!(base_color.transform.transform_point2(vec2(1.0, 1.0)).abs_diff_eq(vec2(13.0, 18.0), 1e-5));

    let Sampler { mag, min, mip, wrap, .. } = base_color.sampler;
    assert_eq!(mag, Filter::Nearest);
    assert_eq!(min, Filter::Linear);
    assert_eq!(mip, Some(Filter::Nearest));
    assert_eq!(wrap, [Wrap::Clamp, Wrap::Mirror]);
    assert_eq!(
        [emissive.texture, normal.texture, occlusion.texture],
        [base_color.texture, metallic_roughness.texture, metallic_roughness.texture]
    );
    assert_eq!(fixture.texture(base_color), Texture::new(2, 2, ColorSpace::Srgb, [1, 2, 3, 4].repeat(4)));
    assert_eq!(fixture.texture(metallic_roughness).color_space, ColorSpace::Linear);
}

#[test]
fn default_material_is_rough_white_metal() {
    let expected = Material { metallic: 1.0, roughness: 1.0, ..Material::lit(Color::WHITE) };
    assert_eq!(*GltfBuilder::triangle().spawn().material("one"), expected);
}

#[test]
fn unlit_keeps_only_base_color() {
    let mut by_extension = build_full_material();
    by_extension.json["materials"][0]["extensions"]["KHR_materials_unlit"] = json!({});
    let by_option =
        Fixture::new(&build_full_material().to_model().unwrap(), &Options { unlit: true, ..Options::default() });
    assert_eq!(by_option.material("one").base_color_map.unwrap().sampler.anisotropy, 1);

    for fixture in [by_option, by_extension.spawn()] {
        let material = fixture.material("one");
        assert_eq!(material.shading, Shading::Unlit);
        assert_eq!(material.alpha_cutoff, Some(0.5));
        assert_eq!(material.state.cull, Cull::None);
        assert_eq!(material.base_color.a, 0.4);
        assert_eq!(material.maps().map(|map| map.is_some()), [true, false, false, false, false]);
    }
}

#[test]
fn oversized_jpeg_is_downscaled_to_device_limit() {
    let mut jpeg = std::io::Cursor::new(Vec::new());
    let image = image::RgbImage::from_pixel(Limits::default().max_texture_size * 2, 8, [200, 100, 50].into());
    image.write_to(&mut jpeg, image::ImageFormat::Jpeg).unwrap();
    let mut gltf = build_full_material();
    gltf.json["images"][0]["bufferView"] = gltf.add_buffer_view(jpeg.get_ref()).into();
    let fixture = gltf.spawn();
    let texture = fixture.texture(fixture.material("one").base_color_map.unwrap());
    assert_eq!(texture.width, Limits::default().max_texture_size);
    assert_eq!(texture.height, 8);
    assert!(
        texture
            .pixels
            .iter()
            .zip([200, 100, 50, 255].iter().cycle())
            .all(|(actual, &expected)| actual.abs_diff(expected) <= 3)
    );
}

#[test]
fn identical_assets_are_shared_within_and_across_files() {
    let mut gltf = GltfBuilder::new();
    for name in ["a", "b"] {
        let material = gltf.add_textured_material(2, [7; 4]);
        gltf.add_mesh_node(name, &[(1.0, material)]);
    }
    let mut library = Library::default();
    let mut scene = Scene::new(Limits::default());
    let instances = [(); 2].map(|()| {
        let prefab = library
            .add(&gltf.to_model().unwrap(), &mut scene, &Options { fold: false, unlit: false, ..Options::default() })
            .unwrap();
        prefab.spawn(&mut scene, Affine3::IDENTITY).unwrap()
    });
    let shape = scene.object(instances[0].find("a").unwrap()).unwrap().shape;
    assert_eq!(scene.object(instances[1].find("b").unwrap()).unwrap().shape, shape);
    assert_eq!(crate::fixture::plan_stats(&mut scene).draw_calls, 1);

    assert_matches!(library.clear(&mut scene), Err(Error::InUse { .. }));

    for instance in &instances {
        scene.remove(instance.root).unwrap();
    }
    library.clear(&mut scene).unwrap();
    assert!(scene.material(shape.parts().next().unwrap().material).is_err());
}
