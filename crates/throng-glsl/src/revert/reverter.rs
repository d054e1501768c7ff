//! The state that the steps of reverting one stage share.

use crate::error::{Error, ErrorKind, GeneratedCode};
use crate::record::ConversionRecord;
use crate::syntax::shader::Shader;
use crate::text::edit::Edits;
use crate::text::lexer::{Token, TokenKind};
use crate::text::marker::{Marker, MarkerKind};
use std::ops::Range;

/// Accumulates the edits that revert one converted stage.
pub struct Reverter<'a> {
    pub shader: &'a Shader<'a>,
    pub record: &'a ConversionRecord,
    /// The comment from which `record` was parsed.
    pub record_comment: Token<'a>,
    pub edits: Edits,
    /// For each token index, whether a step has recognized the token as generated code.
    pub is_consumed: Vec<bool>,
}

impl<'a> Reverter<'a> {
    pub fn new(shader: &'a Shader<'a>, record: &'a ConversionRecord, record_comment: Token<'a>) -> Self {
        let is_consumed = vec![false; shader.tokens.code.len()];
        Self { shader, record, record_comment, edits: Edits::default(), is_consumed }
    }

    /// Returns the original name from the `name` marker after the token at `token_index`, if there is such a marker.
    pub fn find_marked_name(&self, token_index: usize) -> Option<&'a str> {
        let tokens = &self.shader.tokens;
        let following_tokens = &tokens.raw[tokens.code[token_index].raw_index + 1..];
        parse_name_marker(following_tokens.iter().find(|token| token.kind != TokenKind::Space)?)
    }

    /// Marks `token_range` as generated code that the caller removes, and returns its range of raw indices. Fails if
    /// it contains a comment other than a `name` marker, because that comment would be lost.
    pub fn consume_tokens(&mut self, token_range: Range<usize>) -> Result<Range<usize>, Error> {
        let tokens = &self.shader.tokens;
        let raw_range = tokens.code[token_range.start].raw_index..tokens.code[token_range.end - 1].raw_index + 1;
        for token in &tokens.raw[raw_range.clone()] {
            if token.kind == TokenKind::Comment && parse_name_marker(token).is_none() {
                let kind = ErrorKind::GeneratedCodeEdited(GeneratedCode::AroundComment);
                return Err(self.shader.source.offset_error(token.start, kind));
            }
        }
        self.is_consumed[token_range].fill(true);
        Ok(raw_range)
    }

    /// Consumes `token_range` and replaces it with `text`.
    pub fn replace_tokens(&mut self, token_range: Range<usize>, text: &str) -> Result<(), Error> {
        self.consume_tokens(token_range.clone())?;
        self.edits.replace(self.shader.tokens.span(token_range), text);
        Ok(())
    }

    /// Replaces each `was` marker with the code that it contains, and removes each `name` marker. Fails if there is a
    /// second conversion record.
    pub fn resolve_markers(&mut self) -> Result<(), Error> {
        for Marker { kind, body, comment } in Marker::find_all(&self.shader.tokens) {
            match kind {
                MarkerKind::RemovedCode => self.edits.replace(comment.span(), body),
                MarkerKind::OriginalName => self.edits.remove(comment.span()),
                MarkerKind::Record if comment.raw_index != self.record_comment.raw_index => {
                    return Err(self.shader.source.offset_error(comment.start, ErrorKind::InvalidMarker));
                }
                _ => {}
            }
        }
        Ok(())
    }
}

fn parse_name_marker<'a>(token: &Token<'a>) -> Option<&'a str> {
    let marker = Marker::parse(token)?;
    (marker.kind == MarkerKind::OriginalName).then_some(marker.body)
}
