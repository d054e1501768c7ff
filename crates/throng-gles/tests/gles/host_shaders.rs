//! Tests the host's shaders: conversion for batching, the fallbacks to unbatched draws, and the sources of inputs.

use crate::fixture::*;
use std::assert_matches;
use throng::glam::{Affine2, Mat2, vec2};
use throng::*;
use throng_gles::glsl::{self, NoIncludes, Options, Pair, Role, Source};
use throng_gles::{Attribute, Error, Form, Reason, Shader, ShaderOptions};

const WORLD_MATRIX_ARRAY: &str = "uniform mat4 BatchWorldMatrix[25];";
const INDEXED_LEVEL: &str = "Level[vBatchID]";

/// Creates a manually batched shader. `vertex_uniforms` must declare `BatchWorldMatrix`, and `fragment_uniforms` must
/// declare what `color_expression` reads.
fn create_manually_batched_shader(vertex_uniforms: &str, fragment_uniforms: &str, color_expression: &str) -> Shader {
    let vertex = format!(
        "#version 300 es
        in vec4 kzPosition; in int BatchId; flat out highp int vBatchID;
        uniform mat4 kzProjectionCameraMatrix;
        {vertex_uniforms}
        void main() {{
            vBatchID = BatchId;
            gl_Position = kzProjectionCameraMatrix * BatchWorldMatrix[BatchId] * kzPosition;
        }}"
    );
    let fragment = format!(
        "#version 300 es
        precision highp float; flat in highp int vBatchID; out vec4 color;
        {fragment_uniforms}
        void main() {{ color = vec4({color_expression}); }}"
    );
    Shader::from_text("manual", &vertex, &fragment).unwrap()
}

fn create_pair(vertex: &str, fragment: &str) -> Pair {
    Pair { vertex: Source::new("a.vert", vertex), fragment: Source::new("a.frag", fragment) }
}

/// The results of a frame with batching enabled.
struct RenderResult {
    image: Image,
    draw_count: usize,
    diagnostics: Vec<Reason>,
}

impl RenderResult {
    #[track_caller]
    fn assert_frame(&self, expected_image: &Image, expected_draw_count: usize, expected_diagnostics: &[Reason]) {
        self.image.assert_similar(expected_image);
        assert_eq!(self.draw_count, expected_draw_count);
        assert_eq!(self.diagnostics, expected_diagnostics);
    }
}

/// Renders the fixture's 60 objects with `shader`, and asserts that batching does not change the image.
fn render_grid(shader: &Shader, batch_size: Option<u32>) -> RenderResult {
    let mut fixture = Fixture::new(Form::Uniforms);
    fixture.scene.set_batch_size(batch_size).unwrap();
    let material = fixture.add_material(Material::unlit(RED), Some(shader));
    fixture.spawn_grid(material);

    let image = fixture.render_and_verify_batching();
    RenderResult { image, draw_count: fixture.draw_count(), diagnostics: fixture.diagnostics() }
}

#[test]
fn manually_batched_shader_renders_same_image_at_any_capacity() {
    let array_shader = create_manually_batched_shader(WORLD_MATRIX_ARRAY, "uniform float Level[25];", INDEXED_LEVEL);
    let reference = render_grid(&array_shader, Some(25));
    assert_eq!(reference.draw_count, 3);
    assert_eq!(reference.diagnostics, []);
    let expected = &reference.image;

    render_grid(&array_shader, Some(10)).assert_frame(expected, 6, &[]);
    render_grid(&array_shader, None).assert_frame(expected, 60, &[Reason::NoBatchSize]);

    let block =
        "layout(row_major) uniform DynamicBatchUBO { highp float Level[25]; highp mat4 BatchWorldMatrix[25]; };";
    let block_shader = create_manually_batched_shader(block, block, INDEXED_LEVEL);
    render_grid(&block_shader, Some(25)).assert_frame(expected, 3, &[]);

    // The two full batches are split into 50 draws. The last batch has 10 objects, which fit the array.
    let short_array_shader =
        create_manually_batched_shader(WORLD_MATRIX_ARRAY, "uniform float Level[20];", INDEXED_LEVEL);
    let array_too_short = Reason::Count { array_name: "Level".into(), capacity: 20, batch_size: 25 };
    render_grid(&short_array_shader, Some(25)).assert_frame(expected, 51, &[array_too_short]);

    let scalar_shader = create_manually_batched_shader(WORLD_MATRIX_ARRAY, "uniform float Level;", "Level");
    render_grid(&scalar_shader, Some(25)).assert_frame(expected, 60, &[Reason::NotIndexed("Level".into())]);
}

#[test]
fn converted_shader_is_reconverted_only_for_larger_batch_size() {
    let expected = render_grid(&create_unbatched_shader(), Some(25)).image;
    for form in ALL_FORMS {
        let options = Options { form, vars: vec!["Level".into(), "Diffuse".into()], ..Options::default() };
        let conversion = glsl::convert(&create_pair(VERTEX_SOURCE, FRAGMENT_SOURCE), &NoIncludes, &options).unwrap();
        let shader = Shader::new(conversion.pair, &NoIncludes, ShaderOptions::default()).unwrap();

        render_grid(&shader, Some(25)).assert_frame(&expected, 3, &[]);
        render_grid(&shader, Some(30)).assert_frame(&expected, 2, &[Reason::Adapted]);
    }
}

#[test]
fn batch_size_above_device_limit_falls_back_to_unbatched_draws() {
    let result = render_grid(&create_unbatched_shader(), Some(20_000));
    assert_eq!(result.draw_count, 60);
    assert_matches!(result.diagnostics[..], [Reason::Device { batch_size: 20_000, .. }]);
}

#[test]
fn unconvertible_shader_falls_back_to_unbatched_draws() {
    let vertex = "#version 300 es\nin vec4 kzPosition; uniform mat4 kzProjectionCameraWorldMatrix;
        void main() { gl_PointSize = float(gl_VertexID); gl_Position = kzProjectionCameraWorldMatrix * kzPosition; }";
    let fragment = "#version 300 es\nout lowp vec4 color; void main() { color = vec4(1.0); }";

    let result = render_grid(&Shader::from_text("vertex_id", vertex, fragment).unwrap(), Some(25));
    assert_eq!(result.draw_count, 60);
    assert_matches!(&result.diagnostics[..], [Reason::NotAdaptable(message)] if message.contains("gl_VertexID"));
}

#[test]
fn non_kanzi_names_require_attribute_semantics_and_matrix_roles() {
    let vertex = "attribute vec4 a_position; uniform mat4 u_mvp; void main() { gl_Position = u_mvp * a_position; }";
    let fragment = "void main() { gl_FragColor = vec4(1.0); }";
    let mut fixture = Fixture::new(Form::Uniforms);
    let material = fixture.add_material(Material::default(), None);
    fixture.spawn_quad(material);
    let mut render_with_options = |options: &ShaderOptions| {
        let shader = Shader::new(create_pair(vertex, fragment), &NoIncludes, options.clone()).unwrap();
        fixture.canvas.renderer().set_shader(material, Some(&shader));
        fixture.try_render()
    };

    let mut options = ShaderOptions::default();
    let error = render_with_options(&options).err().unwrap();
    assert_matches!(
        error,
        Error::MissingPositionAttribute { attribute_names, .. } if attribute_names == ["a_position"]
    );

    options.attributes.push(("a_position".into(), Attribute::Position));
    let error = render_with_options(&options).err().unwrap();
    assert_matches!(error, Error::MissingObjectMatrix { uniform_name, .. } if uniform_name == "u_mvp");

    options.roles.push(("u_mvp".into(), Role::ProjectionCameraWorld));
    assert_eq!(render_with_options(&options).unwrap().count_covered_pixels(), QUAD_PIXEL_COUNT);
}

#[test]
fn uniform_sources_follow_documented_precedence() {
    // The red channel is `Level`. Green and blue are 1 if the built-in uniforms and `Flags` have the expected values.
    let fragment = "precision highp float; uniform float Level; uniform vec4 kzViewport; uniform vec3 kzCameraPosition;
        uniform vec2 kzCameraNearFarPlane; uniform float kzTime; uniform bool Flags[2];
        void main() {
            bool isViewCorrect =
                kzViewport.z == 80.0 && kzCameraPosition.z == 10.0 && abs(kzCameraNearFarPlane.y - 20.0) < 0.01;
            gl_FragColor = vec4(Level, isViewCorrect && kzTime == 3.0, Flags[1] && !Flags[0], 1.0);
        }";
    let mut fixture = Fixture::new(Form::Ubo);
    let shader = Shader::from_text("a", VERTEX_SOURCE, fragment).unwrap();
    let material = fixture.add_material(Material::default(), Some(&shader));
    let object = fixture.spawn_quad(material);
    fixture.scene.set_time(3.0).unwrap();
    fixture.canvas.renderer().set_uniform(None, "Flags", &[false, true]);
    assert_eq!(fixture.render().sample_color(0.0, 0.0), [0, 255, 255]);
    assert!(fixture.diagnostics().contains(&Reason::Unset("Level".into())));

    // Each source overrides the previous one: the host's global value, the material's value, the host's value for the
    // material, and the object's property.
    let render_level = |fixture: &mut Fixture| fixture.render_and_verify_batching().sample_color(0.0, 0.0)[0];
    fixture.canvas.renderer().set_uniform(None, "Level", &[1.0]);
    assert_eq!(render_level(&mut fixture), 255);

    fixture.scene.replace_material(material, Material::default().value("Level", 0.0)).unwrap();
    assert_eq!(render_level(&mut fixture), 0);

    for level in [0.0, 1.0] {
        fixture.canvas.renderer().set_uniform(material, "Level", &[level]);
        assert_eq!(fixture.render().sample_color(0.0, 0.0)[0], (255.0 * level) as u8);
    }

    let float_properties = fixture.scene.add_property_set(PropertySet::new("float").with("Level", 0.0)).unwrap();
    fixture.scene.set_property_set(object, Some(float_properties)).unwrap();
    assert_eq!(render_level(&mut fixture), 0);

    let int_properties = fixture.scene.add_property_set(PropertySet::new("int").with("Level", 1)).unwrap();
    fixture.scene.set_property_set(object, Some(int_properties)).unwrap();
    let error = fixture.try_render().err().unwrap();
    assert_eq!(error.to_string(), "a.vert: `Level` is declared as float, but its value is int");
}

#[test]
fn compile_error_names_stage_and_line_and_keeps_uploads_pending() {
    let mut fixture = Fixture::new(Form::Uniforms);
    let fragment = "\nvoid main() { gl_FragColor = undeclared; }";
    let shader = Shader::from_text("invalid", VERTEX_SOURCE, fragment).unwrap();
    let material = fixture.add_material(Material::unlit(RED), Some(&shader));
    fixture.spawn_quad(material);

    let error = fixture.try_render().err().unwrap();
    assert_matches!(
        error,
        Error::CompilationFailed { shader_name, log } if shader_name == "invalid.frag" && log.contains(":2")
    );

    fixture.canvas.renderer().set_shader(material, None);
    assert_eq!(fixture.render().sample_color(0.0, 0.0), [255, 0, 0]);
}

#[test]
fn essl_310_shader_batches_with_explicit_binding_and_default_texture_uniforms() {
    let block = "layout(std140, binding = 2) uniform DynamicBatchUBO { highp mat4 BatchWorldMatrix[25]; };";
    for matrix_declaration in [WORLD_MATRIX_ARRAY, block] {
        let vertex = format!(
            "#version 310 es
            in vec3 kzPosition; in vec2 kzTextureCoordinate0; in int BatchId; out vec2 uv;
            uniform mat4 kzProjectionCameraMatrix; uniform vec2 TextureTiling, TextureOffset;
            {matrix_declaration}
            void main() {{
                gl_Position = kzProjectionCameraMatrix * BatchWorldMatrix[BatchId] * vec4(kzPosition, 1.0);
                uv = TextureOffset + TextureTiling * kzTextureCoordinate0;
            }}"
        );
        let fragment = "#version 310 es
            precision highp float; in vec2 uv; uniform sampler2D Texture; uniform float BlendIntensity; out vec4 color;
            void main() { color = BlendIntensity * texture(Texture, uv); }";
        let shader = Shader::from_text("essl_310", &vertex, fragment).unwrap();

        // The texture has a red and a green texel, and the transform maps every vertex to the center of the green one.
        let mut fixture = Fixture::new(Form::Uniforms);
        let pixels = vec![255, 0, 0, 255, 0, 255, 0, 255];
        let texture = fixture.scene.add_texture(Texture::new(2, 1, ColorSpace::Srgb, pixels)).unwrap();
        let transform = Affine2::from_mat2_translation(Mat2::ZERO, vec2(0.75, 0.5));
        let map = Map { transform, ..texture.into() };
        let material = fixture.add_material(Material::unlit(Color::WHITE).textured(map), Some(&shader));
        fixture.spawn_grid(material);

        assert_eq!(fixture.render_and_verify_batching().sample_color(-3.5, -3.5), [0, 255, 0]);
        assert_eq!(fixture.draw_count(), 3);
        assert_eq!(fixture.diagnostics(), []);
    }
}
