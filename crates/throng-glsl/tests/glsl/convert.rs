//! Tests the code that a conversion generates.

use crate::support::*;
use throng_glsl::{Essl, NoIncludes, Options, Role, Stage, Warning, convert};

#[test]
fn uniform_form_follows_kanzi_conventions() {
    let converted = convert_and_verify(&create_pair(VERTEX_300, FRAGMENT_300), &create_uniform_options(&["Tint"]));
    let expected_vertex = "#version 300 es
in vec4 kzPosition;
uniform highp mat4 kzProjectionCameraWorldMatrix;

/* throng batched: matrices=kzProjectionCameraWorldMatrix added=kzCameraMatrix,kzProjectionMatrix */
in int BatchId;
uniform highp mat4 kzCameraMatrix;
uniform highp mat4 kzProjectionMatrix;
uniform highp mat4 BatchWorldMatrix[25];
flat out highp int vBatchID;

void main()
{
    vBatchID = BatchId;
    gl_Position = kzProjectionMatrix * kzCameraMatrix * BatchWorldMatrix[BatchId] * kzPosition;
}
";
    let expected_fragment = "#version 300 es
precision mediump float;
uniform vec4 Tint[25];
out vec4 color;

/* throng batched: vars=Tint */
flat in highp int vBatchID;

void main()
{
    color = Tint[vBatchID];
}
";
    assert_eq!(converted.sources().map(decode_source), [expected_vertex, expected_fragment]);
}

#[test]
fn uniform_block_is_identical_in_both_stages() {
    let original =
        create_pair_with_fragment("uniform lowp vec4 Tint; uniform bool On;", "color = On ? Tint : vec4(0);");
    let converted =
        convert_and_verify(&original, &Options { essl: Essl::V310, count: 7, ..create_ubo_options(&["On", "Tint"]) });
    let block = "layout(std140, binding = 2) uniform DynamicBatchUBO\n{\n    highp mat4 BatchWorldMatrix[7];\n    \
                 lowp vec4 Tint[7];\n    bool On[7];\n};";
    for source in converted.sources() {
        assert_contains_all(source, &["#version 310 es\n", block]);
    }
    assert_contains_all(
        &convert_and_verify(&original, &create_ubo_options(&[])).vertex,
        &["layout(std140) uniform DynamicBatchUBO"],
    );
}

#[test]
fn uniform_block_avoids_used_bindings_and_row_major_default() {
    let globals = "#define SLOT 3\nlayout(row_major) uniform;\nlayout(binding = 2) uniform A { vec4 a; };\n\
                   layout(binding = SLOT) uniform B { vec4 b; } named;";
    let original = replace_first(&create_pair_with_fragment(globals, "color = a + named.b;"), "300", "310");
    assert_contains_all(
        &convert_and_verify(&original, &create_ubo_options(&[])).vertex,
        &["layout(std140, column_major, binding = 4) uniform"],
    );
}

#[test]
fn matrix_products_are_parenthesized_only_when_required() {
    let body = "vec4 a = p * kzCameraWorldMatrix; vec4 b = kzCameraWorldMatrix[3]; mat3 c = mat3(kzCameraWorldMatrix);
                mat4 d = (kzCameraWorldMatrix); gl_Position = FIRST(kzCameraWorldMatrix) + MV * p;";
    let globals = "uniform mat4 kzCameraWorldMatrix;\n#define FIRST(m) m[0]\n#define MV kzCameraWorldMatrix";
    let converted = decode_source(
        &convert_and_verify(&create_pair_with_vertex(globals, body), &create_uniform_options(&[])).vertex,
    );
    let converted = converted.replace("kzCameraMatrix * BatchWorldMatrix[BatchId]", "C * W");
    for snippet in ["p * (C * W);", "(C * W)[3]", "mat3(C * W)", "d = ((C * W))", "FIRST((C * W))", "MV (C * W)"] {
        assert!(converted.contains(snippet), "`{snippet}` is missing from:\n{converted}");
    }
}

#[test]
fn each_role_maps_to_its_matrix_expression() {
    let cases = [
        ("mat4", "world", "BatchWorldMatrix[BatchId]"),
        ("mat3", "model", "mat3(BatchWorldMatrix[BatchId])"),
        ("mat4x4", "model-view", "kzCameraMatrix * BatchWorldMatrix[BatchId]"),
        ("mat4", "MVP", "kzProjectionMatrix * kzCameraMatrix * BatchWorldMatrix[BatchId]"),
        ("mat4", "kzNormalMatrix", "BatchNormalMatrix[BatchId]"),
        ("mat4", "camera-normal", "mat4(mat3(kzCameraMatrix)) * BatchNormalMatrix[BatchId]"),
        ("mat3", "camera_normal", "mat3(kzCameraMatrix) * mat3(BatchNormalMatrix[BatchId])"),
    ];
    for (type_name, role, expected_expression) in cases {
        let original = create_pair_with_vertex(
            &format!("uniform {type_name} u;"),
            &format!("{type_name} m = u; gl_Position = mat4(m) * p;"),
        );
        let options = Options { roles: vec![("u".into(), role.parse().unwrap())], ..create_uniform_options(&[]) };
        assert_contains_all(
            &convert_and_verify(&original, &options).vertex,
            &[&format!(" m = {expected_expression};")],
        );
    }
}

#[test]
fn ambiguous_matrix_expression_gets_name_marker() {
    let globals = "uniform mat4 kzCameraMatrix, kzWorldMatrix, kzCameraWorldMatrix, model;";
    let body = "gl_Position = kzCameraMatrix * kzWorldMatrix * p + kzCameraWorldMatrix * p + model * p;";
    let options = Options { roles: vec![("model".into(), Role::World)], ..create_uniform_options(&[]) };
    let expected_markers =
        ["BatchWorldMatrix/* throng name: kzWorldMatrix */[", "BatchWorldMatrix/* throng name: model */["];
    assert_contains_all(
        &convert_and_verify(&create_pair_with_vertex(globals, body), &options).vertex,
        &expected_markers,
    );
}

#[test]
fn previous_matrix_is_batched_as_array() {
    let globals = "uniform mat4 kzWorldMatrix, kzPreviousProjectionCameraWorldMatrix;";
    let original = create_pair_with_vertex(
        globals,
        "gl_Position = kzWorldMatrix * p - kzPreviousProjectionCameraWorldMatrix * p;",
    );
    assert_contains_all(
        &convert_and_verify(&original, &create_uniform_options(&[])).vertex,
        &["CameraWorldMatrix[25];", "CameraWorldMatrix[BatchId] * p"],
    );
}

#[test]
fn fragment_shader_indexes_matrices_with_varying() {
    let original =
        create_pair_with_fragment("uniform mat4 kzCameraWorldMatrix;", "color = kzCameraWorldMatrix * vec4(1);");
    let expected_snippets =
        ["uniform highp mat4 BatchWorldMatrix[25];", "= kzCameraMatrix * BatchWorldMatrix[vBatchID] *"];
    assert_contains_all(&convert_and_verify(&original, &create_uniform_options(&[])).fragment, &expected_snippets);
}

#[test]
fn camera_matrices_are_redeclared_highp_and_unconditional() {
    let converted = convert_and_verify(
        &create_pair_with_fragment("uniform mat4 kzCameraMatrix;", "color = kzCameraMatrix[0];"),
        &create_uniform_options(&[]),
    );
    assert_contains_all(
        &converted.fragment,
        &["/* throng was: uniform mat4 kzCameraMatrix; */", "uniform highp mat4 kzCameraMatrix;"],
    );
    let globals = "uniform mat4 kzCameraWorldMatrix;\n#ifdef FOG\nuniform mat4 kzCameraMatrix;\n#endif";
    let converted = convert_and_verify(
        &create_pair_with_vertex(globals, "gl_Position = kzCameraWorldMatrix * p;"),
        &create_uniform_options(&[]),
    );
    assert_contains_all(
        &converted.vertex,
        &["was: uniform mat4 kzCameraMatrix; */\n#endif", "\nuniform highp mat4 kzCameraMatrix;"],
    );
}

#[test]
fn shadowing_locals_parameters_and_fields_are_not_indexed() {
    let globals = "uniform float K;\nstruct S { float K; };\nfloat f(float K);\nfloat f(float K) { return K; }\n\
                   float g() { return K; }";
    let body = "S s = S(K); float a = s.K;\n{ float b = K, K = K * 2.0, c = K; a += K; }\n\
                for (float K = 0.0; K < 1.0; K++) a += K;\nfor (int K = 0; K < 2; K++) { a += float(K); }\n\
                { float[2] K; a += K[0]; }\ncolor = vec4(K);";
    let converted = decode_source(
        &convert_and_verify(&create_pair_with_fragment(globals, body), &create_uniform_options(&["K"])).fragment,
    )
    .replace("K[vBatchID]", "@");
    let expected_snippets = [
        "{ float K; };",
        "f(float K) { return K; }",
        "g() { return @; }",
        "S(@); float a = s.K;",
        "{ float b = @, K = @ * 2.0, c = K; a += K; }",
        "K < 1.0; K++) a += K;",
        "{ a += float(K); }",
        "a += K[0];",
        "color = vec4(@);",
    ];
    for snippet in expected_snippets {
        assert!(converted.contains(snippet), "`{snippet}` is missing from:\n{converted}");
    }
}

#[test]
fn uses_in_all_branches_and_macros_are_indexed() {
    let globals = "#if A\nuniform vec4 T;\n#else\nuniform mediump vec4 T;\n#endif\n#define HALF (T * \\\n0.5)\n\
                   #define TWICE(T) (T + T)\n#define TIMES *\n\
                   #if A\nvec4 f(vec4 T) {\nreturn T;\n#else\nvec4 f(vec4 x) {\nreturn x TIMES T;\n#endif\n}";
    let original = create_pair_with_fragment(
        &format!("#define A 0\n{globals}"),
        "#if 0\ncolor = T; }\n#endif\ncolor = TWICE(T) + HALF;",
    );
    let expected_snippets = [
        "uniform vec4 T[25];\n#else\nuniform mediump vec4 T[25];",
        "HALF (T[vBatchID] * \\",
        "TWICE(T) (T + T)",
        "return T;",
        "x TIMES T[vBatchID];",
        "color = T[vBatchID]; }",
        "TWICE(T[vBatchID])",
        "vBatchID;\n#if A\nvec4 f",
    ];
    assert_contains_all(&convert_and_verify(&original, &create_uniform_options(&["T"])).fragment, &expected_snippets);
}

#[test]
fn local_declared_in_all_branches_shadows_uniform() {
    let body = "#ifdef A\nfloat K = 1.0;\n#else\nfloat K = K;\n#endif\ncolor = vec4(K);";
    let converted =
        convert_and_verify(&create_pair_with_fragment("uniform float K;", body), &create_uniform_options(&["K"]));
    assert_contains_all(&converted.fragment, &["float K = K[vBatchID];", "vec4(K);"]);
}

#[test]
fn array_uniforms_are_flattened_with_stride() {
    let globals = "#define N 1 + 2\nuniform vec4 A[4], B[N]; uniform int I;";
    let original = create_pair_with_fragment(globals, "color = A[1] + A[I] + B[I > 0 ? 1 : 2] + A[(I)];");
    let expected_snippets = [
        "A[25 * 4], B[25 * (N)]; uniform int I[25];",
        "A[vBatchID * 4 + 1] + A[vBatchID * 4 + I[vBatchID]] + B[vBatchID * (N) + (I[vBatchID] > 0 ? 1 : 2)]",
    ];
    assert_contains_all(
        &convert_and_verify(&original, &create_uniform_options(&["A", "B", "I"])).fragment,
        &expected_snippets,
    );
    let converted = convert_with_includes(&original, &NoIncludes, &create_ubo_options(&["A", "B"]));
    assert_contains_all(
        &converted.pair.fragment,
        &["highp vec4 A[25 * 4];", "uniform vec4 /* throng was: A[4], */ B[25 * (N)];"],
    );
    assert_eq!(converted.warnings, [Warning::OutsideBlock("B".into())]);
}

#[test]
fn struct_uniforms_become_struct_arrays() {
    let globals = "struct Paint { vec4 base; };\nuniform Paint P;\nuniform struct { float k; } Q;";
    let converted = convert_and_verify(
        &create_pair_with_fragment(globals, "color = P.base * Q.k;"),
        &create_ubo_options(&["P", "Q"]),
    );
    assert_contains_all(&converted.fragment, &["uniform Paint P[25];", "} Q[25];", "P[vBatchID].base * Q[vBatchID].k"]);
}

#[test]
fn any_subset_of_declarators_can_move_to_block() {
    let original = create_pair_with_fragment("uniform float A, B /* b */, C;", "color = vec4(A, B, C, 1);");
    // In each template, angle brackets enclose the code that is moved into a `was` marker.
    let cases: [(&[&str], &str); 4] = [
        (&["A"], "uniform float <A,> B /* b */, C;"),
        (&["B"], "uniform float A, <B> /* b */<,> C;"),
        (&["B", "C"], "uniform float A<, B> /* b */<, C>;"),
        (&["A", "B", "C"], "<uniform float A, B> /* b */<, C;>"),
    ];
    for (vars, template) in cases {
        let expected_line = template.replace('<', "/* throng was: ").replace('>', " */");
        assert_contains_all(&convert_and_verify(&original, &create_ubo_options(vars)).fragment, &[&expected_line]);
    }
}

#[test]
fn batched_uniform_loses_explicit_location() {
    let globals = "layout(location = 0) uniform vec4 A;\nlayout(location = 1) uniform vec4 B;";
    let converted = convert_and_verify(
        &create_pair_with_fragment(globals, "color = A + B;"),
        &Options { essl: Essl::V310, ..create_uniform_options(&["A"]) },
    );
    assert_contains_all(
        &converted.fragment,
        &["/* throng was: layout(location = 0) */ uniform vec4 A[25];\nlayout(location = 1)"],
    );
}

#[test]
fn encoding_and_line_endings_are_preserved() {
    let encode_source = |text: &str| {
        let text = text.replace("void", "// ? Tint\n/* ? */ void").replace('\n', "\r\n");
        // Each `?` is replaced with characters in Shift JIS, Latin-1 and UTF-8.
        let comments = text
            .as_bytes()
            .split(|&byte| byte == b'?')
            .collect::<Vec<_>>()
            .join(&b"\x90\x46 \xe9\x85 \xe8\x89\xb2"[..]);
        [b"\xef\xbb\xbf", &comments[..]].concat()
    };
    let converted = convert_and_verify(
        &create_pair(encode_source(VERTEX_300), encode_source(FRAGMENT_300)),
        &Options { essl: Essl::V310, ..create_ubo_options(&["Tint"]) },
    );
    for source in converted.sources() {
        assert!(source.bytes.starts_with(b"\xef\xbb\xbf#version 310 es\r\n"));
        assert!(!decode_source(source).replace("\r\n", "").contains(['\r', '\n']));
        assert_contains_all(source, &["色 Tint\r\n"]);
    }
}

#[test]
fn single_line_shader_gets_inline_declarations() {
    let vertex = "attribute vec4 p;uniform mat4 kzWorldMatrix;void main(){gl_Position=kzWorldMatrix*p;}";
    let converted =
        convert_and_verify(&create_pair(vertex, "void main(){gl_FragColor=vec4(1);}"), &create_ubo_options(&[]));
    assert_eq!(decode_source(&converted.vertex).lines().count(), 2);
    assert_contains_all(&converted.vertex, &["vBatchID;void main(){ vBatchID = BatchId;gl_Position="]);
}

#[test]
fn exceeded_uniform_limit_warns_with_max_count() {
    let collect_warnings = |pair, options: &Options| convert(pair, &NoIncludes, options).unwrap().warnings;
    let original = create_pair(VERTEX_300, FRAGMENT_300);
    assert_eq!(collect_warnings(&original, &Options { count: 62, ..create_uniform_options(&["Tint"]) }), []);
    let expected =
        Warning::UniformLimitExceeded { stage: Some(Stage::Vertex), vector_count: 260, limit: 256, max_count: 62 };
    assert_eq!(collect_warnings(&original, &Options { count: 63, ..create_uniform_options(&["Tint"]) }), [expected]);
    let expected = Warning::UniformLimitExceeded { stage: None, vector_count: 1025, limit: 1024, max_count: 204 };
    assert_eq!(collect_warnings(&original, &Options { count: 205, ..create_ubo_options(&["Tint"]) }), [expected]);

    let globals = "#if defined(N) && N > 1\nstruct L { vec4 a, b[2]; };\nconst int M = N * 2;\n\
                   uniform L Ls[M];\n#endif\nuniform vec4 T;";
    let with_lights = create_pair_with_fragment(globals, "color = T;\n#if N > 1\ncolor += Ls[0].a;\n#endif");
    assert_eq!(collect_warnings(&with_lights, &create_uniform_options(&["T"])), []);
    let expected =
        Warning::UniformLimitExceeded { stage: Some(Stage::Fragment), vector_count: 235, limit: 224, max_count: 14 };
    assert_eq!(
        collect_warnings(
            &with_lights,
            &Options { defines: vec!["N=35".parse().unwrap()], ..create_uniform_options(&["T"]) }
        ),
        [expected]
    );
}
