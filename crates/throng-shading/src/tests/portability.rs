//! Checks the changes that make a custom material portable.

use crate::{CompileErrorKind, compile, reflect};

const DIRECTIVE: &str = "diagnostic(off, derivative_uniformity); ";

/// Returns the portable form of a `surface` function with the statements `body`.
fn rewrite_body(body: &str) -> String {
    let header = "fn surface(s: Surface) -> Surface { ";
    let source = reflect("test.wgsl", &format!("{header}{body} }}")).unwrap().source;
    source.strip_prefix(DIRECTIVE).unwrap().strip_prefix(header).unwrap().trim_end_matches([' ', '}']).into()
}

#[test]
fn non_uniform_sample_is_allowed_by_directive() {
    let body = "if s.uv0.x > 0.5 { _ = sample_base_color(s.uv0); } return s;";
    assert_eq!(rewrite_body(body), body);
}

#[test]
fn discard_is_deferred_only_if_source_has_derivatives() {
    let body = "if s.uv0.x > 0.5 { discard; } /* /* dpdx */ fwidth */ return s;";
    assert_eq!(rewrite_body(body), body);
    assert_eq!(
        rewrite_body("if s.uv0.x > 0.5 { discard; } // discard;\n _ = fwidth(s.uv0); return s;"),
        "if s.uv0.x > 0.5 { tg_is_discarded = true; } // discard;\n _ = fwidth(s.uv0); return s;"
    );
}

#[test]
fn discard_in_loop_is_not_deferred() {
    let body = "_ = dpdx(s.uv0); loop { if s.uv0.x > 0.5 { break; } else { discard; } } return s;";
    assert_eq!(rewrite_body(body), body);
}

#[test]
fn function_that_ends_with_discard_gets_return() {
    assert_eq!(
        rewrite_body("if s.front_facing { return s; } discard;"),
        "if s.front_facing { return s; } discard;  return Surface();"
    );
}

#[test]
fn own_uniformity_directive_is_kept_unless_it_is_error() {
    let create_source = |severity| {
        format!("diagnostic({severity}, derivative_uniformity);\nfn surface(s: Surface) -> Surface {{ return s; }}")
    };
    assert_eq!(reflect("test.wgsl", &create_source("warning")).unwrap().source, create_source("warning"));
    let error = compile("test.wgsl", &create_source("error")).unwrap_err();
    assert_eq!((error.line, error.column, error.kind), (1, 12, CompileErrorKind::UniformityError));
}

#[test]
fn compile_returns_original_source() {
    let source = "fn surface(s: Surface) -> Surface { _ = dpdx(s.uv0); discard; }";
    assert_eq!(compile("test.wgsl", source).unwrap().source, source);
}
