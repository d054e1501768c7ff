//! Tests per-object properties, the custom materials that read them, and shader replacement.

use crate::harness::*;
use throng_wgpu::compile;

/// A `surface` function that leaves its input unchanged.
pub const IDENTITY_SURFACE: &str = "fn surface(input: Surface) -> Surface { return input; }";

/// Returns a custom material whose `Properties` struct has `members`, and whose base color is `rgb_expression`. The
/// expression can read the properties as `p`.
pub fn create_color_shader_source(members: &str, rgb_expression: &str) -> String {
    format!(
        "struct Properties {{ {members} }}
        fn surface(input: Surface, p: Properties) -> Surface {{
            var output = input;
            output.base_color = vec4f({rgb_expression}, 1.0);
            return output;
        }}"
    )
}

/// Returns a custom material that translates each vertex along +X by the constant `distance`, in meters.
fn create_translation_shader_source(distance: f32) -> String {
    format!("fn displace(v: Vertex) -> vec3f {{ return vec3f({distance:?}, 0.0, 0.0); }}")
}

/// A layout of the `Properties` struct, and a way to pass a color through it. The color's green and blue must be 0.5.
struct PropertyLayoutCase {
    members: &'static str,
    /// The WGSL expression that reconstructs the color from the properties.
    rgb_expression: &'static str,
    /// Returns the property values from which `rgb_expression` reconstructs the color.
    encode_color: fn(Vec3) -> Vec<(&'static str, Value)>,
}

const PROPERTY_LAYOUT_CASES: [PropertyLayoutCase; 5] = [
    PropertyLayoutCase {
        members: "a: f32",
        rgb_expression: "p.a, 0.5, 0.5",
        encode_color: |rgb| vec![("a", rgb.x.into())],
    },
    PropertyLayoutCase {
        members: "b: i32, a: f32",
        rgb_expression: "p.a, 0.5, f32(p.b) / -8.0",
        encode_color: |rgb| vec![("a", rgb.x.into()), ("b", (-4).into())],
    },
    PropertyLayoutCase {
        members: "a: vec2f",
        rgb_expression: "p.a, 0.5",
        encode_color: |rgb| vec![("a", rgb.xy().into())],
    },
    PropertyLayoutCase {
        members: "a: f32, b: vec3f",
        rgb_expression: "p.b.zy, p.a",
        encode_color: |rgb| vec![("a", rgb.z.into()), ("b", vec3(9.0, rgb.y, rgb.x).into())],
    },
    PropertyLayoutCase {
        members: "f: f32, m: mat4x4f, v: vec4f, c: vec4f, u: vec2f",
        rgb_expression: "p.m[3].y * p.u.y, p.v.w * p.c.b, p.f * p.m[0].x",
        encode_color: |rgb| {
            vec![
                ("u", vec2(7.0, 2.0).into()),
                ("m", Mat4::from_translation(Vec3::Y * rgb.x / 2.0).into()),
                ("v", (Vec4::W * rgb.y).into()),
                ("c", BLUE.into()),
                ("f", rgb.z.into()),
            ]
        },
    },
];

#[test]
fn shaders_read_all_property_types_from_sets_and_materials() {
    for_each_tier([9, 1], |fixture| {
        let expected_color = |x: u32| vec3(0.1 + 0.1 * x as f32, 0.5, 0.5);
        let objects = fixture.spawn_pixel_grid(|object, _| object);
        let built_in_material = fixture.add_unlit_material(WHITE);

        for case in PROPERTY_LAYOUT_CASES {
            let create_values = |x: u32| -> Vec<_> {
                let values = (case.encode_color)(expected_color(x));
                values.into_iter().map(|(name, value)| (name.to_string(), value)).collect()
            };
            let property_set =
                fixture.scene.add_property_set(PropertySet { name: "case".into(), properties: create_values(0) })?;

            // The previous case's shader cannot read the new property set.
            fixture.scene.set_material(&objects, 0, built_in_material)?;
            for (x, &object) in (0..8).zip(&objects) {
                fixture.scene.set_property_set(object, Some(property_set))?;
                for (name, value) in create_values(x) {
                    fixture.scene.set_value(object, &name, value)?;
                }
            }

            // The last object has no property set, so it uses the material's values.
            let shader = fixture.add_shader(&create_color_shader_source(case.members, case.rgb_expression), 0.0);
            let material = Material { values: create_values(8), ..Material::unlit(WHITE).shader(shader) };
            let material = fixture.scene.add_material(material)?;
            fixture.scene.set_material(&objects, 0, material)?;

            fixture.render().assert_pixels((0..9).map(expected_color));
            assert_eq!(fixture.stats.draw_calls, 2);
        }
        Ok(())
    });
}

#[test]
fn built_in_properties_multiply_material_factors() {
    for_each_tier([32, 32], |fixture| {
        fixture.set_perspective_camera(Vec3::Z * 2.5, Vec3::ZERO);
        let base_color = Color::linear(0.8, 0.4, 0.2);
        let emissive = vec3(0.0, 0.1, 0.2);
        let product_material = Material { metallic: 0.4, roughness: 0.3, emissive, ..Material::lit(base_color) };
        let object = fixture.spawn_mesh(Mesh::sphere(1.0, 24), product_material, Affine3::IDENTITY);
        let expected = fixture.render();

        let factors = PropertySet::new("factors")
            .with("metallic", 0.8)
            .with("roughness", 0.6)
            .with("alpha_cutoff", 0.1)
            .with("emissive", emissive)
            .with("base_color", base_color);
        let property_set = fixture.scene.add_property_set(factors)?;
        let material = fixture.scene.add_material(Material {
            metallic: 0.5,
            roughness: 0.5,
            emissive: Vec3::ONE,
            alpha_cutoff: Some(2.0),
            ..Default::default()
        })?;
        fixture.scene.set_material(object, 0, material)?;
        fixture.scene.set_property_set(object, Some(property_set))?;
        fixture.render().assert_matches(&expected, 0);

        // The resulting cutoff of 1.2 discards every fragment.
        fixture.scene.set_value(object, "alpha_cutoff", 0.6)?;
        assert_eq!(fixture.render().count_pixels(BLACK), 32 * 32);
        Ok(())
    });
}

#[test]
fn bounds_margin_keeps_displaced_object_visible() {
    for_each_tier([4, 1], |fixture| {
        let shader = fixture.add_shader("fn displace(v: Vertex) -> vec3f { return vec3f(-v.time, 0.0, 0.0); }", 20.0);
        fixture.spawn_quad(Material::unlit(RED).shader(shader), [20, 0, 1, 1], 0.0);

        for displaced_x in [3, 1] {
            fixture.scene.set_time(20.0 - displaced_x as f32)?;
            fixture.render().assert_pixels((0..4).map(|x| if x == displaced_x { RED } else { BLACK }));
        }
        Ok(())
    });
}

#[test]
fn replacement_with_mismatched_properties_keeps_previous_shader() {
    for_each_tier([1, 1], |fixture| {
        let shader = fixture.add_shader(&create_color_shader_source("a: f32", "p.a, 0.0, 0.0"), 0.0);
        fixture.spawn_quad(Material::unlit(WHITE).shader(shader).value("a", 1.0), [0, 0, 1, 1], 0.0);
        fixture.render().assert_pixel(0, 0, RED);

        for members in ["b: f32", "a: vec2f"] {
            let mismatched = compile("new.wgsl", &create_color_shader_source(members, "0.0, 0.0, 1.0"))?;
            assert_matches!(fixture.scene.replace_shader(shader, mismatched), Err(Error::Property(_)));
            fixture.render().assert_pixel(0, 0, RED);
        }

        let compatible = compile("new.wgsl", &create_color_shader_source("a: f32", "0.0, p.a, 0.0"))?;
        fixture.scene.replace_shader(shader, compatible)?;
        fixture.render().assert_pixel(0, 0, GREEN);
        Ok(())
    });
}

#[test]
fn replacement_rejected_by_device_keeps_previous_shader() {
    for_each_tier([16, 16], |fixture| {
        // A shader with a `surface` function exceeds this limit in its color pipeline, but not in its shadow pipeline.
        fixture.reset_with_private_device(|limits| limits.max_inter_stage_shader_variables = 9);
        fixture.view.shadows = Some(Shadows { cascades: 1, size: 256, distance: 60.0 });
        fixture.set_sun_only(vec3(0.0, -1.0, -1.0), 3.0);

        let shader = fixture.add_shader(&create_translation_shader_source(4.0), 4.0);
        let original_shader = fixture.scene.shader(shader)?.clone();
        fixture.spawn_quad(Material::lit(WHITE), [0, 0, 16, 16], 0.0);
        let caster = fixture.spawn_quad(Material::unlit(RED).shader(shader), [0, 1, 4, 4], 6.0);
        let original_image = fixture.render();
        original_image.assert_pixel(5, 2, RED);
        original_image.assert_pixel(5, 9, BLACK);

        let new_source = create_translation_shader_source(8.0);
        let over_limit = compile("new.wgsl", &format!("{new_source}\n{IDENTITY_SURFACE}"))?.bounds_margin(8.0);
        let over_limit_again = Shader { source: over_limit.source.clone() + "// Edited.", ..over_limit.clone() };
        let unparsable = Shader { name: "new.wgsl".into(), source: "fn".into(), ..original_shader.clone() };
        for (replacement, first_frame_pass) in [
            (&over_limit, Pass::default()),
            (&unparsable, Pass::default()),
            // This pass draws nothing, so the shadow map uses the replacement for one frame before it is rejected.
            (&over_limit_again, Pass::tagged(1)),
        ] {
            fixture.view.passes = vec![first_frame_pass];
            fixture.scene.replace_shader(shader, replacement.clone())?;
            fixture.render();
            fixture.view.passes = vec![Pass::default()];
            fixture.render().assert_matches(&original_image, 0);

            let failures = fixture.canvas.renderer.take_refusals();
            let [failure] = &failures[..] else { panic!("expected one failed replacement, but got {failures:?}") };
            assert!(failure.error.to_string().contains("new.wgsl"), "{}", failure.error);
            assert_eq!(failure.shader, shader);
            assert_eq!(failure.kept, original_shader);
            assert_eq!(fixture.pick(5, 2), Some(caster));
        }

        fixture.scene.replace_shader(shader, compile("new.wgsl", &new_source)?.bounds_margin(8.0))?;
        fixture.render().assert_pixel(9, 2, RED);
        assert_eq!(fixture.canvas.renderer.take_refusals(), []);

        // A new renderer has no previous shader to fall back to, so it returns the error.
        fixture.scene.replace_shader(shader, over_limit)?;
        fixture.recreate_renderer();
        assert_matches!(
            fixture.try_render().err(),
            Some(error @ GpuError::PipelineCreation { .. }) if error.to_string().contains("new.wgsl")
        );

        fixture.scene.replace_shader(shader, original_shader)?;
        fixture.render().assert_matches(&original_image, 0);
        Ok(())
    });
}
