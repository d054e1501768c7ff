//! Tests the errors that `compile` reports for invalid custom materials.

use crate::custom_materials::{IDENTITY_SURFACE, create_color_shader_source};
use crate::harness::*;
use throng_wgpu::{CompileError, compile};

const FILE_NAME: &str = "material.wgsl";

/// Compiles `invalid_line` as line 3 of a file, and asserts an error on that line whose message contains
/// `expected_text`. The file has non-ASCII text, and is tested with CRLF, with a byte order mark and with neither.
#[track_caller]
fn assert_compile_error(invalid_line: &str, expected_text: &str) {
    let source = format!("// Überall grün, 緑 🌿\n\n{invalid_line}\n{IDENTITY_SURFACE}\n\n// The end.");
    for variant in [source.replace('\n', "\r\n"), format!("\u{feff}{source}"), source] {
        assert_matches!(
            compile(FILE_NAME, &variant).err(),
            Some(GpuError::Shader(CompileError { file, line: 3, kind, .. }))
                if file == FILE_NAME && kind.to_string().contains(expected_text),
            "compiling `{invalid_line}`; expected `{expected_text}` in the message"
        );
    }
}

#[test]
fn compile_errors_report_location_in_user_source() {
    for (invalid_line, expected_text) in [
        ("const a = ;", "expected"),
        ("fn f() -> f32 { return missing; }", "missing"),
        ("fn f(s: Surface) -> f32 { return s.shine; }", "shine"),
        ("fn f() -> f32 { return vec2f(1.0); }", ""),
        ("struct Properties { count: u32 }", "count"),
        ("struct Properties { layer: f32 }", "layer"),
        ("fn displace(v: Vertex) -> f32 { return 0.0; }", "vec3f"),
        ("fn displace(v: Vertex) -> vec3f { return sample_normal(v.uv0).xyz; }", "vertices"),
        ("@group(3) @binding(0) var<uniform> custom: vec4f;", "bindings"),
        ("@fragment fn main() -> @location(0) vec4f { return vec4f(); }", "entry point"),
    ] {
        assert_compile_error(invalid_line, expected_text);
    }

    // The column counts characters rather than bytes, and excludes the byte order mark.
    let error = compile(FILE_NAME, "\u{feff}/* é */ const a = b;").unwrap_err();
    assert!(error.to_string().starts_with("material.wgsl:1:19: "), "{error}");
}

#[test]
fn features_missing_from_es3_are_rejected_and_similar_ones_render() {
    for unsupported_expression in [
        "countOneBits(u)",
        "extractBits(u, 1u, 2u)",
        "ldexp(1.0, i32(u))",
        "pack4x8unorm(vec4f(f32(u)))",
        "select(vec2u(u), vec2u(), vec2u(u) > vec2u())",
    ] {
        assert_compile_error(&format!("fn f(u: u32) {{ let a = {unsupported_expression}; }}"), "ES 3.0");
    }

    let nested_array_source = format!("{IDENTITY_SURFACE}\nfn f() {{ var a: array<array<f32, 2>, 2>; }}");
    let error = compile(FILE_NAME, &nested_array_source).unwrap_err();
    assert!(error.to_string().contains("array of arrays"), "{error}");

    for_each_tier([1, 1], |fixture| {
        let supported_expressions =
            "frexp(p.a).fract, unpack4x8unorm(u32(p.a)).x, select(vec2f(), vec2f(1.0), vec2f(p.a) > vec2f()).x";
        let shader = fixture.add_shader(&create_color_shader_source("a: f32", supported_expressions), 0.0);
        fixture.spawn_quad(Material::unlit(WHITE).shader(shader).value("a", 51.0), [0, 0, 1, 1], 0.0);
        fixture.render().assert_pixel(0, 0, vec3(51.0 / 64.0, 0.2, 1.0));
        Ok(())
    });
}

#[test]
fn names_used_by_built_in_shader_code_are_rejected() {
    for (invalid_line, reserved_name) in [
        ("struct Vertex { a: f32 }", "Vertex"),
        ("fn sample_normal() {}", "sample_normal"),
        ("const tg_pi = 3.0;", "tg_pi"),
        // Only some shader variants use these names.
        ("fn tg_apply_normal_map() {}", "tg_apply_normal_map"),
        ("fn pow(a: f32) -> f32 { return a; }", "pow"),
        // Shadowing these WGSL built-ins would change or break the lighting code.
        ("fn reflect(a: vec3f, b: vec3f) -> vec3f { return a; }", "reflect"),
        ("fn saturate(a: f32) -> f32 { return a; }", "saturate"),
        ("const length = 2.0;", "length"),
    ] {
        assert_compile_error(invalid_line, reserved_name);
    }

    // A name that Throng uses only for fields and local variables is allowed, and so is any name inside a function.
    let allowed = "const color = 1.0; const side = 2; fn normal() { let length = 1.0; } struct Light { mix: f32 }";
    compile(FILE_NAME, &format!("{allowed}\n{IDENTITY_SURFACE} // There is no final newline.")).unwrap();
}
