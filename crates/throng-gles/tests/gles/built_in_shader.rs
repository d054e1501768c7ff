//! Tests the built-in shader, which draws materials that have no GLSL ES shader.

use crate::fixture::*;
use throng::glam::{Affine3, DVec3, Vec3, vec2, vec3};
use throng::*;
use throng_gles::{Form, Reason};

#[test]
fn lit_textured_material_batches_with_and_without_fog() {
    for form in ALL_FORMS {
        let mut fixture = Fixture::new(form);
        let pixels = (0..64).map(|byte_index| 255 - 3 * byte_index).collect();
        let texture = fixture.scene.add_texture(Texture::new(4, 4, ColorSpace::Srgb, pixels)).unwrap();
        let material = Material {
            emissive: Vec3::splat(0.1),
            emissive_map: Some(texture.into()),
            alpha_cutoff: Some(0.5),
            ..Material::default()
        };
        let material = fixture.add_material(material.textured(texture), None);
        fixture.spawn_grid(material);

        let image_without_fog = fixture.render_and_verify_batching();
        assert_eq!(fixture.draw_count(), 3);
        assert_eq!(fixture.diagnostics(), []);

        let fog = Some(Fog { color: GREEN, start: 0.0, density: 0.1 });
        fixture.scene.set_environment(Environment { fog, ..Environment::default() }).unwrap();
        assert!(fixture.render_and_verify_batching() != image_without_fog);
    }
}

#[test]
fn array_texture_has_top_row_first_and_supports_layers_and_updates() {
    // Layer 0 is red above green, and layer 1 is blue above white.
    let mut fixture = Fixture::new(Form::Ubo);
    let pixels = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [255; 4]].concat();
    let texture = Texture { layers: 2, ..Texture::new(1, 2, ColorSpace::Srgb, pixels) };
    let texture = fixture.scene.add_texture(texture).unwrap();
    let map = Map { sampler: Sampler { mag: Filter::Nearest, ..Sampler::default() }, ..texture.into() };
    let material = fixture.add_material(Material::unlit(Color::WHITE).textured(map), None);
    let object = fixture.spawn_quad(material);

    let image = fixture.render_and_verify_batching();
    assert_eq!(image.sample_color(0.0, 1.0), [255, 0, 0]);
    assert_eq!(image.sample_color(0.0, -1.0), [0, 255, 0]);

    let property_set = fixture.scene.add_property_set(PropertySet::new("layered").with("layer", 1)).unwrap();
    fixture.scene.set_property_set(object, Some(property_set)).unwrap();
    let bottom_texel = Region { x: 0, y: 1, width: 1, height: 1, layer: 1 };
    fixture.scene.update_texture(texture, bottom_texel, &[255, 255, 0, 255]).unwrap();

    let image = fixture.render_and_verify_batching();
    assert_eq!(image.sample_color(0.0, 1.0), [0, 0, 255]);
    assert_eq!(image.sample_color(0.0, -1.0), [255, 255, 0]);
}

#[test]
fn blend_modes_match_their_equations() {
    // Each case has the linear red and green that result from blending green with an alpha of 0.5 over red.
    let cases = [
        (Blend::Alpha, [0.5, 0.5]),
        (Blend::Premultiplied, [0.5, 1.0]),
        (Blend::Additive, [1.0, 0.5]),
        (Blend::Multiply, [0.5, 0.0]),
    ];
    let encode_srgb = |linear: f32| (255.0 * (1.055 * linear.powf(1.0 / 2.4) - 0.055)) as u8;

    let mut fixture = Fixture::new(Form::Uniforms);
    let background = fixture.add_material(Material::unlit(RED), None);
    let foreground = fixture.add_material(Material::unlit(GREEN), None);
    fixture.spawn_quad(background);
    fixture.spawn_quad(foreground);

    for (blend, expected_linear) in cases {
        fixture.scene.replace_material(foreground, Material::unlit(GREEN.with_alpha(0.5)).blend(blend)).unwrap();
        let actual = fixture.render().sample_color(0.0, 0.0);
        let expected = expected_linear.map(encode_srgb);
        assert!(
            is_within_tolerance(&actual, &expected, 2),
            "{blend:?}: the pixel is {actual:?}; expected {expected:?}"
        );
    }
}

#[test]
fn mirrored_and_double_sided_meshes_show_front_face() {
    // Only the face toward the camera is green.
    let mut cube = Mesh::cube(2.0);
    cube.vertices.colors =
        cube.vertices.normals.iter().map(|normal| if normal.z > 0.5 { GREEN } else { RED }).collect();
    let mut fixture = Fixture::new(Form::Uniforms);
    let material_id = fixture.add_material(Material::unlit(Color::WHITE), None);
    let object = fixture.spawn_mesh(cube, material_id, Vec3::ZERO);

    let opaque = Material::unlit(Color::WHITE);
    let double_sided_transparent = Material::unlit(Color::WHITE).blend(Blend::Alpha).double_sided();
    for material in [opaque, double_sided_transparent] {
        fixture.scene.replace_material(material_id, material).unwrap();
        for x_scale in [1.0, -1.0] {
            fixture.scene.set_transform(object, Affine3::from_scale(vec3(x_scale, 1.0, 1.0))).unwrap();
            assert_eq!(fixture.render_and_verify_batching().sample_color(0.0, 0.0), [0, 255, 0]);
        }
    }
    assert_eq!(fixture.draw_count(), 2);
    assert_eq!(fixture.diagnostics(), [Reason::Unmerged(Unmerged::TwoSided)]);
}

#[test]
fn stencil_test_restricts_drawing_to_mask() {
    let write_stencil = Stencil { reference: 1, pass: StencilOp::Replace, ..Stencil::default() };
    let mask_state = RenderState { stencil: Some(write_stencil), color_write: false, ..RenderState::default() };
    let test_stencil = Stencil { reference: 1, test: Compare::Equal, ..Stencil::default() };
    let masked_state = RenderState { stencil: Some(test_stencil), ..RenderState::default() };

    let mut fixture = Fixture::new(Form::Uniforms);
    let mask_material = fixture.add_material(Material { state: mask_state, ..Material::unlit(RED) }, None);
    let masked_material = fixture.add_material(Material { state: masked_state, ..Material::unlit(RED) }, None);
    fixture.spawn_mesh(Mesh::quad(vec2(1.0, 1.0)), mask_material, Vec3::ZERO);
    let large_quad = fixture.scene.add_mesh(Mesh::quad(vec2(4.0, 4.0))).unwrap();
    fixture.scene.spawn(Object::new(large_quad, masked_material).order(1)).unwrap();

    assert_eq!(fixture.render_and_verify_batching().count_covered_pixels(), 8 * 8);
}

#[test]
fn image_is_independent_of_distance_from_origin() {
    let render_sphere = |x: f32| {
        let mut fixture = Fixture::new(Form::Ubo);
        let material = fixture.add_material(Material::default(), None);
        fixture.spawn_mesh(Mesh::sphere(1.3, 12), material, Vec3::X * x);
        let target = DVec3::X * (f64::from(x) + 0.1);
        fixture.view.camera = Camera::perspective(0.6, 1.0).look_at(target + DVec3::Z * 8.0, target);
        fixture.render_and_verify_batching()
    };
    render_sphere(0.0).assert_similar(&render_sphere(4e6));
}

#[test]
fn growing_batch_switches_to_32_bit_indices() {
    // The third mesh takes the batch past 65,536 vertices.
    const PADDING_VERTEX_COUNT: u32 = 30_000;

    let mut fixture = Fixture::new(Form::Uniforms);
    let material = fixture.add_material(Material::default(), None);
    for x in [-3.0, 0.0, 3.0] {
        let mut mesh = Mesh::quad(vec2(1.0, 1.0));
        let padding = vec![Vec3::ZERO; PADDING_VERTEX_COUNT as usize];
        mesh.vertices = Vertices { positions: [padding, mesh.vertices.positions].concat(), ..Vertices::default() };
        for index in &mut mesh.indices {
            *index += PADDING_VERTEX_COUNT;
        }

        let object = fixture.spawn_mesh(mesh, material, Vec3::X * x);
        fixture.scene.set_merging(object, Merging::On).unwrap();
        fixture.render();
    }

    assert_eq!(fixture.render_and_verify_batching().count_covered_pixels(), 3 * 8 * 8);
    assert_eq!(fixture.draw_count(), 1);
}

#[test]
fn point_and_spot_lights_have_inverse_square_and_cone_falloff() {
    let mut environment = Environment { tone_mapping: ToneMapping::None, exposure: 1.0, ..Environment::default() };
    environment.sun.intensity = 0.0;
    environment.sky.above = Color::BLACK;
    environment.sky.below = Color::BLACK;

    // A light of intensity 2 pi, 2 m above a white surface, gives a radiance of 0.5, which is 188 in sRGB.
    let create_light = |x: f32, color| Light::point(vec3(x, 0.0, 2.0), color, std::f32::consts::TAU, 1000.0);
    let spot = Some(Spot { direction: Vec3::NEG_Z, inner_angle: 0.2, outer_angle: 0.3 });

    for form in ALL_FORMS {
        let mut fixture = Fixture::new(form);
        fixture.scene.set_environment(environment).unwrap();
        let material = fixture.add_material(Material::lit(Color::WHITE), None);
        fixture.spawn_quad(material);
        fixture.scene.add_light(create_light(-1.0, RED)).unwrap();
        fixture.scene.add_light(Light { spot, ..create_light(1.0, GREEN) }).unwrap();
        let image = fixture.render_and_verify_batching();

        // At a horizontal offset of 2 m, the squared distance doubles and the cosine is 0.71. The point light then
        // gives 0.177, which is 117 in sRGB, and the surface is outside the spot light's cone.
        for (x, expected) in [(-1.0, [188, 0, 0]), (1.0, [117, 188, 0])] {
            let actual = image.sample_color(x, 0.0);
            assert!(is_within_tolerance(&actual, &expected, 4), "the pixel is {actual:?}; expected {expected:?}");
        }
    }
}
