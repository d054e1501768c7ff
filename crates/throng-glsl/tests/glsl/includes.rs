//! Tests `#include` handling in converting, reverting and expanding.

use crate::support::*;
use std::io;
use throng_glsl::{ErrorKind, InputLimit, Source, Warning, convert, expand, revert};

fn resolve_include(_includer: &str, path: &str) -> io::Result<Source> {
    let &(name, text) = INCLUDE_FILES.iter().find(|(name, _)| *name == path).ok_or(io::ErrorKind::NotFound)?;
    Ok(Source::new(name, text))
}

/// The name and the contents of each file that [`resolve_include`] provides.
const INCLUDE_FILES: &[(&str, &str)] = &[
    ("math.glsl", "#ifndef MATH\n#define MATH\nfloat twice(float x) { return 2.0 * x; }\n#endif\n"),
    ("tint.glsl", "\u{feff}uniform vec4 Tint; // 色"),
    ("paint.glsl", "#include \"math.glsl\"\n#include <tint.glsl>\nvec4 paint() { return Tint * twice(1.0); }\n"),
    ("once.glsl", "#pragma once\nuniform vec4 Once;\n"),
    ("loop.glsl", "\n#include \"loop.glsl\"\n"),
    ("broken.glsl", "\nuniform sampler2D Tint;\n"),
];

#[test]
fn only_changed_includes_are_inlined() {
    let original =
        create_pair_with_fragment("#include \"paint.glsl\" // shared\n#include \"math.glsl\"", "color = paint();");
    let not_inlined = convert_with_includes(&original, &resolve_include, &create_uniform_options(&[]));
    assert_contains_all(
        &not_inlined.pair.fragment,
        &["#include \"paint.glsl\" // shared\n#include \"math.glsl\"\n\n/* throng"],
    );
    assert_eq!(not_inlined.warnings, []);
    for options in [create_uniform_options(&["Tint"]), create_ubo_options(&["Tint"])] {
        let converted = convert_with_includes(&original, &resolve_include, &options);
        let expected_snippets =
            ["*/\n#include \"math.glsl\"\n/* throng inlined: ", "vBatchID;\nvec4 paint() { return Tint[vBatchID]"];
        assert_contains_all(&converted.pair.fragment, &expected_snippets);
        assert_eq!(converted.warnings, ["tint.glsl", "paint.glsl"].map(|name| Warning::IncludeInlined(name.into())));
    }
}

#[test]
fn revert_rejects_edit_of_inlined_file() {
    let original = create_pair_with_fragment("#include \"paint.glsl\"", "color = paint();");
    let batched = convert_with_includes(&original, &resolve_include, &create_uniform_options(&["Tint"])).pair;
    let error = revert(&replace_first(&batched, "twice(1.0)", "twice(2.0)")).unwrap_err();
    assert_eq!((error.line, error.kind), (Some(4), ErrorKind::InlinedFileEdited));
    let unmatched = replace_first(&batched, "}\n/* throng end: inlined */", "}");
    assert_eq!(revert(&unmatched).unwrap_err().kind, ErrorKind::InvalidMarker);
}

#[test]
fn errors_report_included_file_and_line() {
    let cases = [
        ("#include \"missing.glsl\"", "Tint", "a.frag:4: cannot read the included file \"missing.glsl\""),
        ("#include \"loop.glsl\"", "Tint", "loop.glsl:2: loop.glsl includes itself"),
        ("#include \"broken.glsl\"", "Tint", "broken.glsl:2: `Tint` cannot be batched"),
        ("#include \"paint.glsl\"\nuniform sampler2D S;", "S", "a.frag:5: `S` cannot be batched"),
        ("#include \"once.glsl\"\n#include \"once.glsl\"", "Once", "a.frag:5: once.glsl must be inlined"),
    ];
    for (globals, uniform_name, expected_prefix) in cases {
        let error = convert(
            &create_pair_with_fragment(globals, ""),
            &resolve_include,
            &create_uniform_options(&[uniform_name]),
        )
        .unwrap_err();
        assert!(error.to_string().starts_with(expected_prefix), "{error}");
    }
}

#[test]
fn exponential_includes_exceed_include_limit() {
    let resolve_with_two_includes = |_: &str, path: &str| {
        let line = if path.len() < 40 { format!("#include \"{path}x\"\n") } else { String::new() };
        Ok(Source::new(path, line.repeat(2)))
    };
    let error = expand(&Source::new("a", "#include \"x\""), &resolve_with_two_includes, &[]).unwrap_err();
    assert_eq!(error.kind, ErrorKind::LimitExceeded { limit: InputLimit::IncludeCount, actual: 1025 });
    assert_eq!(error.kind.to_string(), "the number of included files is 1025; expected at most 1024");
}

#[test]
fn expand_emits_version_defines_and_line_directives() {
    let text = "\u{feff}/* 色\n*/\r\n#version 300 es\n#include \"once.glsl\"\n#include \"once.glsl\"\n\
                #define A 1 \\\n+ 2\nint a;";
    let expanded =
        expand(&Source::new("a", text), &resolve_include, &["N=2".parse().unwrap(), "ON".parse().unwrap()]).unwrap();
    assert!(expanded.is_ascii() && expanded.starts_with("#version 300 es\n#define N 2\n#define ON 1\n"), "{expanded}");

    // Each line of code is paired with the line and source string numbers that a compiler would assign to it.
    let mut line_number = 0;
    let mut source_number = 0;
    let mut code_lines = Vec::new();
    for line in expanded.lines().skip(3).map(str::trim) {
        if let Some(arguments) = line.strip_prefix("#line ") {
            let mut numbers = arguments.split(' ').map(|number| number.parse().unwrap());
            line_number = numbers.next().unwrap();
            source_number = numbers.next().unwrap_or(0);
            continue;
        }
        if !line.is_empty() {
            code_lines.push((line_number, source_number, line));
        }
        line_number += 1;
    }
    assert_eq!(code_lines, [(2, 1, "uniform vec4 Once;"), (6, 0, "#define A 1 + 2"), (8, 0, "int a;")]);
}
