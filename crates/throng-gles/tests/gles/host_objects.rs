//! Tests drawing with the host's own GL textures, buffers and state.

#![allow(unsafe_code)]

use crate::fixture::*;
use std::assert_matches;
use throng::*;
use throng_gles::glow::{self, HasContext};
use throng_gles::{Error, Form, Shader};

#[test]
fn host_texture_is_sampled_and_host_state_is_overridden_then_reset() {
    let mut fixture = Fixture::new(Form::Uniforms);
    let gl = fixture.canvas.context().gl.clone();
    let texture_id = fixture.scene.add_host_texture();
    let map = Map { sampler: Sampler { mip: None, ..Sampler::default() }, ..texture_id.into() };
    let material = fixture.add_material(Material::unlit(Color::WHITE).textured(map).blend(Blend::Alpha), None);
    fixture.spawn_quad(material);
    let error = fixture.try_render().err().unwrap();
    assert_matches!(error, Error::MissingHostTexture { texture, .. } if texture == texture_id);

    // SAFETY: The canvas keeps its context current, and the texture exists until the context is destroyed.
    unsafe {
        let texture = gl.create_texture().unwrap();
        let pixels = glow::PixelUnpackData::Slice(Some(&[0, 255, 0, 255]));
        gl.bind_texture(glow::TEXTURE_2D, Some(texture));
        gl.tex_image_2d(glow::TEXTURE_2D, 0, glow::RGBA8 as i32, 1, 1, 0, glow::RGBA, glow::UNSIGNED_BYTE, pixels);
        fixture.canvas.renderer().set_host_texture(texture_id, texture);

        // This state would change the image if the renderer did not override it.
        gl.enable(glow::CULL_FACE);
        gl.front_face(glow::CW);
        gl.enable(glow::STENCIL_TEST);
        gl.stencil_func(glow::NEVER, 0, 0);
        gl.blend_equation(glow::MIN);
        gl.active_texture(glow::TEXTURE3);
        assert_eq!(fixture.render().sample_color(0.0, 0.0), [0, 255, 0]);

        for capability in [glow::BLEND, glow::CULL_FACE, glow::DEPTH_TEST, glow::STENCIL_TEST] {
            assert!(!gl.is_enabled(capability), "capability {capability:#06x} is still enabled");
        }
        assert_eq!(gl.get_parameter_i32(glow::CURRENT_PROGRAM), 0);
        assert_eq!(gl.get_parameter_i32(glow::VERTEX_ARRAY_BINDING), 0);
        assert_eq!(gl.get_parameter_i32(glow::SAMPLER_BINDING), 0);
        assert_eq!(gl.get_parameter_i32(glow::DEPTH_WRITEMASK), 1);
    }
}

#[test]
fn uniform_block_reads_zeros_until_host_sets_buffer() {
    /// The size of four positions and six 16-bit indices.
    const MIN_QUAD_BYTES: usize = 4 * 12 + 6 * 2;

    let vertex = "#version 300 es\nin vec3 kzPosition; uniform mat4 kzProjectionCameraWorldMatrix;
        void main() { gl_Position = kzProjectionCameraWorldMatrix * vec4(kzPosition, 1.0); }";
    let fragment = "#version 300 es\nprecision highp float;
        layout(std140) uniform Theme { vec4 tint; }; out vec4 color;
        void main() { color = vec4(1.0, tint.gb, 1.0); }";

    for form in ALL_FORMS {
        let mut fixture = Fixture::new(form);
        let shader = Shader::from_text("themed", vertex, fragment).unwrap();
        let material = fixture.add_material(Material::unlit(RED), Some(&shader));
        fixture.spawn_quad(material);
        assert_eq!(fixture.canvas.renderer().buffer_bytes(), 0);
        assert_eq!(fixture.render().sample_color(0.0, 0.0), [255, 0, 0]);
        assert!(fixture.canvas.renderer().buffer_bytes() >= MIN_QUAD_BYTES);

        let gl = fixture.canvas.context().gl.clone();
        let tint = [0.0, 1.0, 0.0, 0.0].map(f32::to_ne_bytes);
        // SAFETY: The canvas keeps its context current, and the buffer exists until the context is destroyed.
        unsafe {
            let buffer = gl.create_buffer().unwrap();
            gl.bind_buffer(glow::UNIFORM_BUFFER, Some(buffer));
            gl.buffer_data_u8_slice(glow::UNIFORM_BUFFER, tint.as_flattened(), glow::STATIC_DRAW);
            fixture.canvas.renderer().set_block(None, "Theme", buffer);
        }
        assert_eq!(fixture.render_and_verify_batching().sample_color(0.0, 0.0), [255, 255, 0]);
    }
}
