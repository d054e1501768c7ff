//! Produces the source text that is passed to a driver's shader compiler.

use crate::error::Error;
use crate::options::Define;
use crate::source::{Includes, Source};
use crate::text::include::ExpandedSource;
use crate::text::lexer::{TokenKind, Tokens, find_line_starts};
use crate::text::marker::Marker;

/// Returns the text to compile: the `#version` directive, then `defines`, then the code with its included files
/// inlined. Comments and the byte-order mark are removed, because some drivers reject non-ASCII bytes.
///
/// `#line` directives make the driver's line numbers match the files. The source string number is 0 for `source`
/// itself and 1 for every included file.
///
/// # Errors
///
/// - [`NotText`](crate::ErrorKind::NotText) if a file contains a NUL byte.
/// - [`Syntax`](crate::ErrorKind::Syntax) if a comment is unclosed, a token is split or an `#include` is malformed.
/// - [`IncludeFailed`](crate::ErrorKind::IncludeFailed) or [`IncludeCycle`](crate::ErrorKind::IncludeCycle) if an
///   `#include` cannot be expanded.
/// - [`LimitExceeded`](crate::ErrorKind::LimitExceeded) if the input exceeds one of the [`limits`](crate::limits).
pub fn expand(source: &Source, includes: &dyn Includes, defines: &[Define]) -> Result<String, Error> {
    let expanded = ExpandedSource::new(source, includes)?;
    let tokens = Tokens::new(&expanded.text);

    let mut output = String::with_capacity(expanded.text.len());
    if let Some(version) = tokens.find_directive("version") {
        output += &format!("#version {}\n", tokens.join_texts(version.argument_range()));
    }
    for Define { name, value } in defines {
        output += &format!("#define {name} {value}\n");
    }
    output += "#line 1\n";
    append_code(&expanded, &tokens, &mut output);
    Ok(output + "\n")
}

/// Returns, for each raw token, whether it belongs to the first `#version` directive or to a `#pragma once`.
fn mark_omitted_tokens(tokens: &Tokens<'_>) -> Vec<bool> {
    let pragmas = tokens.directives.iter().filter(|directive| tokens.is_pragma_once(directive));
    let mut is_omitted = vec![false; tokens.raw.len()];
    for directive in pragmas.chain(tokens.find_directive("version")) {
        for token in &tokens.code[directive.token_range.clone()] {
            is_omitted[token.raw_index] = true;
        }
    }
    is_omitted
}

/// Appends the tokens without comments and line continuations, and preserves their line numbers.
fn append_code(expanded: &ExpandedSource, tokens: &Tokens<'_>, output: &mut String) {
    let is_omitted = mark_omitted_tokens(tokens);
    // Line breaks in comments and line continuations are deferred to the end of the logical line, so that a directive
    // stays on one line.
    let mut deferred_break_count = 0;
    let mut has_file_changed = false;

    for token in tokens.raw.iter().filter(|token| !is_omitted[token.raw_index]) {
        match token.kind {
            TokenKind::Newline => {
                if has_file_changed {
                    let line = expanded.find_line_number(token.end());
                    let source_string_number = if expanded.is_included(token.end()) { 1 } else { 0 };
                    *output += &format!("\n#line {line} {source_string_number}\n");
                } else {
                    *output += &"\n".repeat(1 + deferred_break_count);
                }
                has_file_changed = false;
                deferred_break_count = 0;
            }
            TokenKind::LineContinuation => deferred_break_count += 1,
            TokenKind::Comment => {
                has_file_changed |= Marker::parse(token).is_some_and(|marker| marker.kind.is_inline_delimiter());
                deferred_break_count += find_line_starts(token.text).count();
                output.push(' ');
            }
            // The only non-ASCII space token is the byte-order mark.
            TokenKind::Space if !token.text.is_ascii() => {}
            _ => *output += token.text,
        }
    }
}
