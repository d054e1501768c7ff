//! Tests the kind and the location of the errors for input that cannot be converted.

use crate::support::*;
use std::assert_matches;
use throng_glsl::{Define, ErrorKind, InputLimit, Options, Role, Stage, SyntaxError, UnbatchableReason, limits};

#[test]
fn unbatchable_uniform_reports_reason_and_line() {
    let cases = [
        ("uniform sampler2D X; // error", "", UnbatchableReason::OpaqueType),
        ("struct S { sampler2D t; };\nuniform S X; // error", "", UnbatchableReason::OpaqueType),
        ("uniform B {\nvec4 X; // error\n};", "", UnbatchableReason::InBlock),
        (
            "#if A\nuniform vec3 X;\n#else\nuniform vec4 X; // error\n#endif",
            "",
            UnbatchableReason::InconsistentDeclarations,
        ),
        ("uniform float X // error\n#if A\n, Y\n#endif\n;", "", UnbatchableReason::SplitDeclaration),
        ("uniform float[2] X; // error", "", UnbatchableReason::UnsupportedArraySyntax),
        ("uniform float X[2];", "int n = X.length(); // error", UnbatchableReason::WholeArrayUse),
        (
            "const int n = 2;\nuniform float X[n]; // error",
            "int n = 1; color.x = X[n];",
            UnbatchableReason::SizeShadowed,
        ),
        ("#if A\nuniform float X;\n#else\nconst float X = 1.0; // error\n#endif", "", UnbatchableReason::Redeclared),
        (
            "uniform float X;",
            "#if A\nfloat X = 1.0;\n#endif\ncolor.x = X; // error",
            UnbatchableReason::ConditionallyShadowed,
        ),
        (
            "uniform float X;",
            "if (true) for (int X = 0; X < 1; X++) ;\nelse color.x = X; // error",
            UnbatchableReason::ConditionallyShadowed,
        ),
        (
            "#define A X\n#define B A\nuniform float X;",
            "float X = 1.0;\ncolor.x = B; // error",
            UnbatchableReason::ShadowedInMacro,
        ),
        ("#define DECLARE uniform float X; // error\nDECLARE", "", UnbatchableReason::MacroGenerated),
        ("#define U(type, name) uniform type name;\nU(float, X) // error", "", UnbatchableReason::MacroGenerated),
        (
            "uniform float X;\n#define LOCAL(name) float name = 1.0;",
            "LOCAL(X) // error",
            UnbatchableReason::MacroGenerated,
        ),
        ("uniform float X;\n#define GET(end) X##end // error", "", UnbatchableReason::MacroGenerated),
        ("uniform float X;\nfloat y = X; // error", "", UnbatchableReason::UsedOutsideFunction),
    ];
    for (globals, body, reason) in cases {
        let original = create_pair_with_fragment(globals, body);
        let error = convert_expecting_error(&original, &create_uniform_options(&["X"]));
        let expected = (
            "a.frag",
            find_line_number(&original.fragment, "// error"),
            &ErrorKind::Unbatchable { name: "X".into(), reason },
        );
        assert_eq!((&*error.file, error.line, &error.kind), expected, "{globals}");
    }
}

#[test]
fn unrewritable_matrix_is_rejected() {
    let cases = [
        ("uniform Object { mat4 kzWorldMatrix; };", UnbatchableReason::InBlock),
        ("uniform mat4 kzWorldMatrix[2];", UnbatchableReason::NotMatrix),
        ("#define WORLD kzWorldMatrix\nuniform mat4 WORLD;", UnbatchableReason::MacroGenerated),
    ];
    for (globals, reason) in cases {
        let error = convert_expecting_error(
            &create_pair_with_vertex(globals, "gl_Position = p;"),
            &create_uniform_options(&[]),
        );
        assert_eq!(error.kind, ErrorKind::Unbatchable { name: "kzWorldMatrix".into(), reason });
    }
}

#[test]
fn errors_list_candidate_matrices_and_declared_uniforms() {
    let original =
        create_pair_with_vertex("uniform mat4 model, view; uniform float k;", "gl_Position = view * model * p * k;");
    let candidates = vec!["model".into(), "view".into()];
    assert_eq!(
        convert_expecting_error(&original, &create_uniform_options(&[])).kind,
        ErrorKind::NoPerObjectMatrix { candidates }
    );
    let misspelled_options = Options { roles: vec![("modle".into(), Role::World)], ..create_uniform_options(&[]) };
    assert!(
        convert_expecting_error(&original, &misspelled_options)
            .to_string()
            .ends_with("uniform `modle`. They declare: model, view, k, Tint")
    );
}

#[test]
fn blit_shaders_are_rejected() {
    assert_eq!(
        convert_expecting_error(&create_pair_with_vertex("", "gl_Position = p;"), &create_uniform_options(&[])).kind,
        ErrorKind::BlitShader
    );
    let mut stock_blit = create_pair(VERTEX_300, FRAGMENT_300);
    stock_blit.vertex.name = "Shaders/DefaultBlit.vert.glsl".into();
    assert_eq!(convert_expecting_error(&stock_blit, &create_uniform_options(&[])).kind, ErrorKind::BlitShader);
}

#[test]
fn invalid_input_reports_kind_and_line() {
    let valid_pair = create_pair(VERTEX_300, FRAGMENT_300);
    let nested = format!("color = {}", "(".repeat(100_000));
    let cases = [
        (create_pair(FRAGMENT_300, VERTEX_300), None, ErrorKind::WrongStage(Stage::Vertex)),
        (create_pair(VERTEX_300, VERTEX_300), None, ErrorKind::WrongStage(Stage::Fragment)),
        (create_pair(VERTEX_300, ""), None, ErrorKind::MissingMain),
        (create_pair(VERTEX_300, &b"\xff\xfev\0o\0"[..]), None, ErrorKind::NotText),
        (replace_first(&valid_pair, "300 es", "330 core"), Some(1), ErrorKind::UnsupportedVersion("330 core".into())),
        (create_pair_with_fragment("/* open", ""), Some(4), ErrorKind::Syntax(SyntaxError::UnclosedComment)),
        (create_pair_with_fragment("#if A", ""), Some(4), ErrorKind::Syntax(SyntaxError::MissingEndif)),
        (create_pair_with_fragment("", "{"), Some(5), ErrorKind::Syntax(SyntaxError::UnclosedBracket)),
        (create_pair_with_fragment("", "Ti\\\nnt;"), Some(6), ErrorKind::Syntax(SyntaxError::SplitToken)),
        (create_pair_with_fragment("", "int vBatchID;"), Some(6), ErrorKind::NameConflict("vBatchID".into())),
        (
            create_pair_with_fragment("", "int kzCameraMatrix;"),
            Some(6),
            ErrorKind::NameConflict("kzCameraMatrix".into()),
        ),
        (create_pair_with_fragment("/* throng was: x */", ""), Some(4), ErrorKind::InvalidMarker),
        (
            create_pair_with_fragment("", &nested),
            Some(6),
            ErrorKind::LimitExceeded { limit: InputLimit::NestingDepth, actual: limits::MAX_NESTING_DEPTH + 1 },
        ),
        (
            replace_first(&valid_pair, "* kzPosition", "* vec4(gl_VertexID)"),
            Some(7),
            ErrorKind::BatchDependentBuiltIn("gl_VertexID".into()),
        ),
    ];
    for (original, expected_line, expected_kind) in cases {
        let error = convert_expecting_error(&original, &create_uniform_options(&[]));
        assert_eq!((error.line, error.kind), (expected_line, expected_kind));
    }
    assert_eq!(
        convert_expecting_error(&valid_pair, &Options { count: 0, ..create_uniform_options(&[]) }).kind,
        ErrorKind::InvalidCount(0)
    );
}

#[test]
fn define_rejects_invalid_name_and_multiline_value() {
    for text in ["A B=1", "=1", "A=1\nuniform", "A=1\\", "A=/*"] {
        assert_matches!(text.parse::<Define>(), Err(ErrorKind::InvalidDefine(_)), "{text}");
    }
}
