//! Tests reverting and updating converted pairs, including pairs that were edited after the conversion.

use crate::support::*;
use throng_glsl::{ErrorKind, Essl, GeneratedCode, NoIncludes, Options, Pair, Warning, convert, revert, update};

/// Returns a minimal GLSL ES 1.00 pair.
fn create_original_pair() -> Pair {
    let vertex = "attribute vec4 p;\nuniform mat4 kzCameraWorldMatrix;\n\
                  void main() {\n  gl_Position = kzCameraWorldMatrix * p;\n}\n";
    create_pair(vertex, "precision lowp float;\nuniform vec4 Tint;\nvoid main() {\n  gl_FragColor = Tint;\n}\n")
}

#[test]
fn edits_are_translated_to_original_version() {
    let batched = convert_and_verify(&create_original_pair(), &create_uniform_options(&["Tint"]));
    // Each case is a replacement in the converted pair, followed by its equivalent in the original pair.
    let cases = [
        ["= Tint[vBatchID];", "= Tint[ vBatchID ] * Tint[vBatchID].a; // dim", "= Tint;", "= Tint * Tint.a; // dim"],
        ["in int BatchId;", "in int BatchId;\nin vec3 n;", "Matrix;\nvoid", "Matrix;\nin vec3 n;\nvoid"],
        [
            "outColor =",
            "outColor.rgb = texture(T, uv).rgb; outColor =",
            "gl_FragColor =",
            "gl_FragColor.rgb = texture2D(T, uv).rgb; gl_FragColor =",
        ],
        ["vBatchID = BatchId;", "vBatchID = BatchId; p.x;", "{\n  gl_Position", "{\n  p.x;\n  gl_Position"],
    ];
    for [old_text, new_text, original_old_text, original_new_text] in cases {
        let expected = replace_first(
            &create_original_pair(),
            original_old_text,
            &original_new_text.replace("in vec3", "attribute vec3"),
        );
        assert_eq!(
            revert(&replace_first(&batched, old_text, new_text)).unwrap().sources().map(decode_source),
            expected.sources().map(decode_source)
        );
    }
}

#[test]
fn camera_matrix_used_by_edit_stays_declared() {
    let batched = replace_first(
        &convert_and_verify(&create_original_pair(), &create_uniform_options(&[])),
        "* p;",
        "* p + kzCameraMatrix[3];",
    );
    assert_contains_all(
        &revert(&batched).unwrap().vertex,
        &["uniform highp mat4 kzCameraMatrix;", "kzCameraWorldMatrix * p + kz"],
    );
}

#[test]
fn revert_accepts_edited_counts_and_line_endings() {
    for options in [create_uniform_options(&["Tint"]), create_ubo_options(&["Tint"])] {
        let [vertex, fragment] = convert_and_verify(&create_original_pair(), &options)
            .sources()
            .map(|source| decode_source(source).replace("[25]", "[50]").replace('\n', "\r\n"));
        let expected = create_original_pair().sources().map(|source| decode_source(source).replace('\n', "\r\n"));
        assert_eq!(revert(&create_pair(vertex, fragment)).unwrap().sources().map(decode_source), expected);
    }
}

#[test]
fn unsupported_edit_reports_kind_and_line() {
    let batched = convert_and_verify(&create_original_pair(), &create_ubo_options(&["Tint"]));
    let version_error = |token: &str| ErrorKind::EditRequiresNewerVersion { token: token.into(), essl: Essl::V100 };
    let cases = [
        ("* p;", "* p * float(BatchId);", "float(", ErrorKind::EditRequiresBatching("BatchId".into())),
        ("= Tint[vBatchID]", "= Tint[0]", "Tint[0]", ErrorKind::EditRequiresBatching("Tint[0]".into())),
        ("* p;", "* BatchWorldMatrix[0] * p;", "[0]", ErrorKind::EditRequiresBatching("BatchWorldMatrix".into())),
        ("* p;", "* inverse(mat4(1)) * p;", "inverse", version_error("inverse")),
        ("* p;", "* p * float(3 % 2);", "%", version_error("%")),
        ("vec4 outColor;", "vec4 outColor;\nout vec4 second;", "second", version_error("out")),
        ("highp vec4 Tint", "highp vec3 Tint", "layout", ErrorKind::GeneratedCodeEdited(GeneratedCode::BatchBlock)),
        (
            "Matrix * Batch",
            "Matrix /* mine */ * Batch",
            "mine",
            ErrorKind::GeneratedCodeEdited(GeneratedCode::AroundComment),
        ),
        ("300 es", "310 es", "#version", ErrorKind::GeneratedCodeEdited(GeneratedCode::VersionDirective)),
        (
            "uniform mat4 kzCameraWorldMatrix;",
            "",
            "batched",
            ErrorKind::DeclarationDeleted("kzCameraWorldMatrix".into()),
        ),
        ("/* throng was: uniform vec4 Tint; */", "", "batched", ErrorKind::DeclarationDeleted("Tint".into())),
        ("essl=", "language=", "batched", ErrorKind::InvalidMarker),
    ];
    for (old_text, new_text, error_line_text, expected_kind) in cases {
        let edited = replace_first(&batched, old_text, new_text);
        let source = if edited.vertex == batched.vertex { &edited.fragment } else { &edited.vertex };
        let error = revert(&edited).unwrap_err();
        assert_eq!(
            (&error.file, error.line, error.kind),
            (&source.name, find_line_number(source, error_line_text), expected_kind)
        );
    }
}

#[test]
fn unconverted_pair_reverts_unchanged_and_fails_update() {
    assert_eq!(revert(&create_original_pair()).unwrap(), create_original_pair());
    assert_eq!(
        update(&create_original_pair(), &NoIncludes, &create_uniform_options(&[])).unwrap_err().kind,
        ErrorKind::NotConverted
    );
}

#[test]
fn update_error_reports_line_of_converted_file() {
    let batched = convert_and_verify(
        &create_pair_with_fragment("uniform float X[2];", "int n =\nX.length();"),
        &create_uniform_options(&[]),
    );
    let error = update(&batched, &NoIncludes, &create_uniform_options(&["X"])).unwrap_err();
    assert_eq!(error.line, find_line_number(&batched.fragment, "X.length"));
}

#[test]
fn convert_preserves_converted_stage_shared_with_other_pair() {
    let first_pair = convert_and_verify(&create_original_pair(), &create_uniform_options(&[]));
    assert_eq!(
        convert(&first_pair, &NoIncludes, &create_ubo_options(&[])).unwrap().warnings,
        [Warning::AlreadyConverted]
    );
    let second_pair = Pair { vertex: first_pair.vertex.clone(), ..create_original_pair() };
    assert_eq!(
        convert(&second_pair, &NoIncludes, &create_uniform_options(&["Tint"])).unwrap().pair,
        convert_and_verify(&create_original_pair(), &create_uniform_options(&["Tint"]))
    );
    assert_eq!(
        convert_expecting_error(&second_pair, &Options { count: 9, ..create_uniform_options(&[]) }).kind,
        ErrorKind::ConvertedWithOtherOptions
    );
}
