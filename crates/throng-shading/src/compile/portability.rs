//! Rewrites a custom material so that it behaves alike under naga and in a browser's WebGPU. Line numbers are kept.
//!
//! naga and the WGSL specification differ in three ways:
//!
//! - The specification rejects a texture sample or a derivative in non-uniform control flow, unless a directive allows it.
//! - In the specification, execution continues after `discard`, so that the neighboring fragments keep their derivatives.
//!   naga ends the invocation, and later derivatives are undefined.
//! - The specification therefore requires a `return` after `discard`, and naga does not.

use super::source_file::SourceFile;
use super::tokens::{Token, tokenize};
use crate::error::{CompileError, CompileErrorKind};
use naga::Span;
use std::ops::Range;

const UNIFORMITY_RULE: &str = "derivative_uniformity";
const UNIFORMITY_DIRECTIVE: &str = "diagnostic(off, derivative_uniformity); ";

/// The statement that replaces `discard`. Throng's code discards the fragment after `surface` returns.
const DEFERRED_DISCARD: &str = "tg_is_discarded = true";

/// The prefixes of the functions that compute derivatives, explicitly or to select a mip level.
const DERIVATIVE_PREFIXES: [&str; 5] = ["sample_", "textureSample", "dpdx", "dpdy", "fwidth"];

/// The replacement of a range of the source.
struct Edit {
    range: Range<usize>,
    text: String,
}

/// Returns the portable form of a source that naga has validated.
pub(super) fn rewrite_source(file: &SourceFile) -> Result<String, CompileError> {
    let tokens = tokenize(file.source);
    let uses_derivatives =
        tokens.iter().any(|token| DERIVATIVE_PREFIXES.iter().any(|prefix| token.text.starts_with(prefix)));

    let mut edits = Vec::new();
    if !has_uniformity_directive(file, &tokens)? {
        edits.push(Edit { range: 0..0, text: UNIFORMITY_DIRECTIVE.into() });
    }
    // Functions cannot be nested, so each part has one function, and then any other declarations.
    for function_tokens in tokens.split(|token| token.text == "fn").skip(1) {
        rewrite_function(function_tokens, uses_derivatives, &mut edits);
    }

    let mut output = String::new();
    let mut offset = 0;
    for edit in edits {
        output.push_str(&file.source[offset..edit.range.start]);
        output.push_str(&edit.text);
        offset = edit.range.end;
    }
    output.push_str(&file.source[offset..]);
    Ok(output)
}

/// Returns true if the source sets the severity of the uniformity rule for the whole module. Fails if it makes the rule
/// an error anywhere, because naga cannot predict whether a browser then accepts the source.
fn has_uniformity_directive(file: &SourceFile, tokens: &[Token]) -> Result<bool, CompileError> {
    let mut has_directive = false;
    for (index, [keyword, _, severity, _, rule]) in tokens.array_windows().enumerate() {
        if keyword.text != "diagnostic" || rule.text != UNIFORMITY_RULE {
            continue;
        }
        if severity.text == "error" {
            let span = Span::from(severity.offset..severity.end());
            return Err(file.error_at([span], CompileErrorKind::UniformityError));
        }
        let is_attribute = index > 0 && tokens[index - 1].text == "@";
        has_directive |= !is_attribute;
    }
    Ok(has_directive)
}

/// Appends the edits of the function whose name is the first of `tokens`. `defers_discards` is false if the source has no
/// derivatives to protect, in which case an early `discard` is faster.
fn rewrite_function(tokens: &[Token], defers_discards: bool, edits: &mut Vec<Edit>) {
    let Some(body_index) = tokens.iter().position(|token| token.text == "{") else { return };
    let (header, body) = tokens.split_at(body_index);

    // For each open block, true if it is in a loop. A loop may rely on `discard` to end, so that one is not deferred.
    let mut open_blocks: Vec<bool> = Vec::new();
    let mut is_loop_header = false;
    let mut has_discard = false;
    let mut has_final_return = false;
    for token in body {
        let is_in_loop = open_blocks.last() == Some(&true);
        match token.text {
            "loop" | "for" | "while" => is_loop_header = true,
            "{" => open_blocks.push(std::mem::take(&mut is_loop_header) || is_in_loop),
            "return" => has_final_return |= open_blocks.len() == 1,
            "discard" => {
                has_discard = true;
                if defers_discards && !is_in_loop {
                    edits.push(Edit { range: token.offset..token.end(), text: DEFERRED_DISCARD.into() });
                }
            }
            "}" if open_blocks.len() > 1 => open_blocks.truncate(open_blocks.len() - 1),
            "}" => {
                if has_discard
                    && !has_final_return
                    && let Some(return_type) = find_return_type(header)
                {
                    edits.push(Edit { range: token.offset..token.offset, text: format!(" return {return_type}(); ") });
                }
                return;
            }
            _ => {}
        }
    }
}

/// Returns the type after the arrow in a function's `header`, or `None` if the function returns nothing.
fn find_return_type(header: &[Token]) -> Option<String> {
    let arrow_index = header.array_windows().position(|[first, second]| first.text == "-" && second.text == ">")?;
    let type_tokens = header[arrow_index + 2..].iter().take_while(|token| token.text != "@");
    Some(type_tokens.map(|token| token.text).collect())
}
