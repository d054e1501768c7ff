//! Tests upgrading shaders to a newer version of GLSL ES.

use crate::support::*;
use throng_glsl::{ErrorKind, Essl, NoIncludes, Options, Pair, Warning, inspect};

const VERTEX_100: &str = "attribute vec4 p;
uniform mat4 kzWorldMatrix;
invariant varying vec2 uv;
void f(in vec4 a, out vec2 b) { b = a.xy; }
void main() {
  f(p, uv);
  gl_Position = kzWorldMatrix * p;
}
";

/// Returns a 1.00 pair whose fragment shader starts with `header`, declares `globals`, and has `body` in `main`.
fn create_essl_100_pair(header: &str, globals: &str, body: &str) -> Pair {
    let common = "precision mediump float;\ninvariant varying vec2 uv;";
    create_pair(VERTEX_100, format!("{header}{common}\n{globals}\nvoid main() {{\n{body}\n}}\n"))
}

#[test]
fn qualifiers_texture_functions_and_output_are_upgraded() {
    let body = "gl_FragColor = texture2D(A, uv) + textureCube(B, uv.xyx) + textureCube(C, uv.xyx);";
    let converted = convert_and_verify(
        &create_essl_100_pair("", "uniform sampler2D A; uniform samplerCube B, C;", body),
        &create_uniform_options(&[]),
    );
    assert_contains_all(
        &converted.vertex,
        &["#version 300 es\nin vec4 p;", "invariant out vec2 uv;", "(in vec4 a, out vec2 b)", "\n  vBatchID"],
    );
    let expected_line =
        "outColor = texture(A, uv) + texture(B, uv.xyx) + texture/* throng name: textureCube */(C, uv.xyx);";
    assert_contains_all(
        &converted.fragment,
        &["/* throng was: invariant */ in vec2 uv;", "out highp vec4 outColor;", expected_line],
    );
}

#[test]
fn version_directive_is_first_line() {
    for header in ["#version 100\n", "// License\n#version 100\n", "  #  version 100 // old\n", "\n"] {
        let converted = convert_and_verify(
            &create_essl_100_pair(header, "", "gl_FragColor = vec4(1);"),
            &create_uniform_options(&[]),
        );
        assert!(converted.fragment.bytes.starts_with(b"#version 300 es\n"), "{header}");
    }
}

#[test]
fn both_stages_get_highest_version() {
    let mixed = create_pair(VERTEX_300.replace("300", "310"), "void main() { gl_FragColor = vec4(1); }");
    let converted = convert_and_verify(&mixed, &create_uniform_options(&[]));
    assert!(converted.sources().iter().all(|source| source.bytes.starts_with(b"#version 310 es\n")));
}

#[test]
fn essl_300_without_version_directive_only_gains_directive() {
    let [vertex, fragment] = [VERTEX_300, FRAGMENT_300].map(|text| text.replace("#version 300 es\n", ""));
    let converted = convert_and_verify(&create_pair(vertex, fragment), &create_uniform_options(&[]));
    assert_contains_all(&converted.fragment, &["#version 300 es\nprecision", "color = Tint;"]);
}

#[test]
fn newly_reserved_names_are_renamed_and_reported() {
    let globals =
        "uniform sampler2D texture; uniform float sample, sample_; vec4 outColor;\nfloat round(float x) { return x; }";
    let original = create_essl_100_pair(
        "",
        globals,
        "float buffer = round(sample); gl_FragColor = texture2D(texture, uv) * buffer;",
    );
    let converted = convert_with_includes(&original, &NoIncludes, &create_ubo_options(&["sample"]));
    let expected_line = "float buffer = round_(sample_2[vBatchID]); outColor2 = texture(texture_, uv) * buffer;";
    assert_contains_all(&converted.pair.fragment, &["highp float sample_2[25];", expected_line]);

    let expected_renames = [("sample", "sample_2"), ("texture", "texture_")];
    let expected_warnings = expected_renames
        .map(|(old_name, new_name)| Warning::Renamed { old_name: old_name.into(), new_name: new_name.into() });
    assert_eq!(converted.warnings, expected_warnings);
    let batching = inspect(&converted.pair, &NoIncludes, &[]).unwrap().unwrap();
    let renames: Vec<_> = batching.renames.iter().map(|rename| (&*rename.old_name, &*rename.new_name)).collect();
    assert_eq!(renames, expected_renames);

    assert_contains_all(
        &convert_and_verify(&original, &Options { essl: Essl::V310, ..create_uniform_options(&[]) }).fragment,
        &["float buffer_ ="],
    );
}

#[test]
fn promoted_extensions_are_commented_out() {
    let header = "#ifdef GL_OES_standard_derivatives\n#extension GL_OES_standard_derivatives : enable\n#endif\n\
                #extension GL_EXT_shader_texture_lod : enable\n#extension GL_EXT_frag_depth : enable\n";
    let body = "gl_FragData[0] = texture2DLodEXT(A, dFdx(uv), 0.0); gl_FragDepthEXT = 0.5;";
    let expected_snippets = [
        "#ifdef GL_ES/* throng name: GL_OES_standard_derivatives */\n/* throng was: #extension GL_OES",
        "out highp vec4 outData[1];",
        "outData[0] = textureLod(A, dFdx(uv), 0.0); gl_FragDepth = 0.5;",
    ];
    assert_contains_all(
        &convert_and_verify(&create_essl_100_pair(header, "uniform sampler2D A;", body), &create_uniform_options(&[]))
            .fragment,
        &expected_snippets,
    );
}

#[test]
fn newer_features_in_inactive_branch_are_preserved() {
    let body = "#ifdef NEW\ngl_FragColor = texture(A, uv) * float(textureSize(A, 0).x % 2);\n#endif";
    let converted =
        convert_and_verify(&create_essl_100_pair("", "uniform sampler2D A;", body), &create_uniform_options(&[]));
    assert_contains_all(&converted.fragment, &["had=%,texture,textureSize", "texture/* throng name: texture */(A"]);
}

#[test]
fn upgrade_rejects_constructs_that_change_meaning() {
    let cases = [
        ("#if __VERSION__ < 300\n#endif", "", "__VERSION__"),
        ("#define texture2D fetch", "", "texture2D"),
        ("", "for (int i = 0; i < 1; i++) gl_FragData[i] = vec4(1);", "gl_FragData"),
    ];
    for (globals, body, identifier) in cases {
        let original = create_essl_100_pair("", globals, body);
        let error = convert_expecting_error(&original, &create_uniform_options(&[]));
        assert_eq!(
            (error.line, error.kind),
            (find_line_number(&original.fragment, identifier), ErrorKind::CannotUpgrade(identifier.into()))
        );
    }
    let error = convert_expecting_error(
        &create_essl_100_pair("", "// in C:\\shaders\\\nuniform float A;", ""),
        &create_uniform_options(&[]),
    );
    assert!(error.to_string().starts_with("a.frag:3: this comment ends in a backslash"), "{error}");
}
