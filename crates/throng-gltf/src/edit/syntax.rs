//! Finds the comments, commas and line boundaries of TOML text, for which `toml_edit` has no spans.

use std::ops::Range;
use toml_parser::{Source, lexer::TokenKind};

/// The characters that TOML treats as whitespace within a line.
pub(super) const WHITESPACE: [char; 2] = [' ', '\t'];

/// Returns the comments in `text`, which must start at a token boundary.
pub(super) fn list_comments(text: &str) -> impl Iterator<Item = &str> {
    let comments = Source::new(text).lex().filter(|token| token.kind() == TokenKind::Comment);
    comments.map(|token| &text[token.span().start()..token.span().end()])
}

/// Returns the offset of the first token from `offset` on that is not whitespace, a newline or a comment.
pub(super) fn find_next_token(text: &str, offset: usize) -> usize {
    let mut tokens = Source::new(&text[offset..]).lex();
    let token =
        tokens.find(|token| !matches!(token.kind(), TokenKind::Whitespace | TokenKind::Newline | TokenKind::Comment));
    token.map_or(text.len(), |token| offset + token.span().start())
}

/// Returns the offset of the comma after the list entry that ends at `entry_end`.
pub(super) fn find_comma(text: &str, entry_end: usize) -> Option<usize> {
    let offset = find_next_token(text, entry_end);
    text[offset..].starts_with(',').then_some(offset)
}

pub(super) fn find_line_start(text: &str, offset: usize) -> usize {
    text[..offset].rfind('\n').map_or(0, |newline_offset| newline_offset + 1)
}

/// Returns the offset of the line ending after `offset`, or the length of `text` if there is none.
pub(super) fn find_line_end(text: &str, offset: usize) -> usize {
    text[offset..].find(['\r', '\n']).map_or(text.len(), |length| offset + length)
}

/// Returns the text before `offset` on its line, or `None` if it is not all whitespace.
pub(super) fn find_indentation(text: &str, offset: usize) -> Option<&str> {
    let prefix = &text[find_line_start(text, offset)..offset];
    prefix.trim_matches(WHITESPACE).is_empty().then_some(prefix)
}

pub(super) fn detect_line_ending(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

/// Returns the comments within `span`, each followed by a line ending and the indentation of the span.
pub(super) fn extract_comments(text: &str, span: Range<usize>) -> String {
    let indentation = find_indentation(text, span.start).unwrap_or_default();
    let newline = detect_line_ending(&text[span.clone()]);
    list_comments(&text[span]).flat_map(|comment| [comment, newline, indentation]).collect()
}

/// Deletes `span` and the whitespace after it, but keeps the comments within it. A line that becomes blank is deleted.
pub(super) fn delete_span(text: &mut String, span: Range<usize>) {
    let comments = extract_comments(text, span.clone());
    let rest = text[span.end..].trim_start_matches(WHITESPACE);
    let mut deleted_range = span.start..text.len() - rest.len();

    let next_lines = rest.strip_prefix("\r\n").or(rest.strip_prefix('\n')).or(rest.is_empty().then_some(rest));
    let (Some(next_lines), Some(indentation)) = (next_lines, find_indentation(text, span.start)) else {
        text.replace_range(deleted_range, &comments);
        return;
    };

    deleted_range.end = text.len() - next_lines.len();
    if comments.is_empty() {
        deleted_range.start -= indentation.len();
    }
    text.replace_range(deleted_range, comments.trim_end_matches(WHITESPACE));
}
