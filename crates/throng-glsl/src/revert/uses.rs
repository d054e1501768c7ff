//! Restores the per-object matrices, and removes the batch dimension from the batched uniforms.

use super::reverter::Reverter;
use crate::error::{Error, ErrorKind};
use crate::generated::{MatrixExpression, is_parenthesized};
use crate::kanzi::BATCH_MATRIX_ARRAYS;
use crate::text::lexer::{Token, TokenKind, Tokens};
use std::cmp::Reverse;
use std::ops::Range;

/// The tokenized expression that replaced one matrix uniform.
struct MatrixPattern<'a> {
    uniform_name: &'a str,
    expression: &'a MatrixExpression,
    prefix: Vec<Token<'a>>,
    suffix: Vec<Token<'a>>,
}

impl MatrixPattern<'_> {
    /// Returns whether the expression occurs with its array name at `array_index`.
    fn is_match(&self, tokens: &Tokens<'_>, array_index: usize) -> bool {
        tokens.text(array_index) == self.expression.array_name
            && tokens.matches_pattern(array_index.wrapping_sub(self.prefix.len()), &self.prefix)
            && tokens.matches_pattern(array_index + 1, &self.suffix)
    }
}

/// The context in which the name of a batched uniform occurs.
#[derive(Clone, Copy)]
enum Occurrence {
    /// The name is followed by `[COUNT]` or `[COUNT * SIZE]`.
    Declaration,
    /// The name is followed by `[ID]` or `[ID * STRIDE + INDEX]`.
    Use,
}

impl Reverter<'_> {
    /// Replaces each matrix expression with the name of its uniform. A `name` marker selects the uniform if present.
    /// Otherwise the longest matching prefix does, and among equals the first in the record.
    pub fn restore_matrices(&mut self) -> Result<(), Error> {
        let tokens = &self.shader.tokens;
        let matrices = &self.record.matrices;
        let expressions: Vec<_> =
            matrices.iter().map(|matrix| MatrixExpression::new(matrix, self.shader.stage)).collect();
        let mut patterns = Vec::new();
        for (matrix, expression) in matrices.iter().zip(&expressions) {
            let Some(expression) = expression else { continue };
            patterns.push(MatrixPattern {
                uniform_name: &matrix.name,
                expression,
                prefix: Tokens::new(&expression.prefix).code,
                suffix: Tokens::new(&expression.suffix).code,
            });
        }
        patterns.sort_by_key(|pattern| Reverse(pattern.prefix.len()));

        for index in tokens.indices().filter(|&index| BATCH_MATRIX_ARRAYS.contains(&tokens.text(index))) {
            let marked_name = self.find_marked_name(index);
            let matching_pattern = patterns.iter().find(|pattern| {
                pattern.is_match(tokens, index) && marked_name.is_none_or(|name| name == pattern.uniform_name)
            });
            let Some(pattern) = matching_pattern else { continue };

            let mut token_range = index - pattern.prefix.len()..index + 1 + pattern.suffix.len();
            if pattern.expression.has_top_level_operator && is_parenthesized(tokens, token_range.clone()) {
                token_range = token_range.start - 1..token_range.end + 1;
            }
            self.replace_tokens(token_range, pattern.uniform_name)?;
        }
        Ok(())
    }

    /// Removes the batch dimension from every declaration and use of the batched uniforms.
    pub fn restore_batched_uniforms(&mut self) -> Result<(), Error> {
        for original_name in &self.record.batched_uniforms {
            let name = self.record.converted_name(original_name);
            for declaration in self.shader.declarations(name) {
                self.remove_batch_dimension(declaration.name_index, Occurrence::Declaration)?;
            }
            for usage in self.shader.uses(name) {
                self.remove_batch_dimension(usage.token_index, Occurrence::Use)?;
            }
        }
        Ok(())
    }

    /// Restores the subscript of the name at `name_index`. Fails if it is not in a form that a conversion generates.
    fn remove_batch_dimension(&mut self, name_index: usize, occurrence: Occurrence) -> Result<(), Error> {
        if self.is_consumed[name_index] {
            return Ok(());
        }
        let shader = self.shader;
        let tokens = &shader.tokens;
        let subscript_end = tokens.find_subscript_end(name_index);
        let content_start = name_index + 2;
        let has_batch_operand = match occurrence {
            Occurrence::Declaration => tokens.has_kind(content_start, TokenKind::Number),
            Occurrence::Use => tokens.text(content_start) == shader.stage.batch_id_name(),
        };

        if has_batch_operand && let Some(close_index) = subscript_end {
            if close_index == content_start + 1 {
                return self.replace_tokens(name_index + 1..close_index + 1, "");
            }
            if let Some(prefix_end) = find_batch_prefix_end(tokens, content_start, occurrence)
                && prefix_end < close_index
            {
                return self.remove_batch_prefix(content_start..prefix_end, close_index);
            }
        }

        let subscript = subscript_end.map_or("", |end| &tokens.source_text[tokens.span(name_index + 1..end + 1)]);
        let code = format!("{}{subscript}", tokens.text(name_index));
        Err(shader.token_error(name_index, ErrorKind::EditRequiresBatching(code)))
    }

    /// Removes `prefix_range` from the subscript that ends at `close_index`. Also removes the parentheses around the
    /// rest of the subscript, or else the space after the prefix.
    fn remove_batch_prefix(&mut self, prefix_range: Range<usize>, close_index: usize) -> Result<(), Error> {
        let tokens = &self.shader.tokens;
        let rest_start = prefix_range.end;
        if tokens.text(rest_start) == "(" && tokens.find_closing_bracket(rest_start) == Some(close_index - 1) {
            self.replace_tokens(prefix_range.start..rest_start + 1, "")?;
            return self.replace_tokens(close_index - 1..close_index, "");
        }

        self.consume_tokens(prefix_range.clone())?;
        let mut span = tokens.span(prefix_range);
        if tokens.source_text[span.end..].starts_with(' ') {
            span.end += 1;
        }
        self.edits.remove(span);
        Ok(())
    }
}

/// Returns the token index after the `COUNT *` or `ID * STRIDE +` that begins at `start_index`.
fn find_batch_prefix_end(tokens: &Tokens<'_>, start_index: usize, occurrence: Occurrence) -> Option<usize> {
    if tokens.text(start_index + 1) != "*" {
        return None;
    }
    let factor_start = start_index + 2;
    match occurrence {
        Occurrence::Declaration => Some(factor_start),
        Occurrence::Use => {
            let is_grouped = tokens.text(factor_start) == "(";
            let factor_last = if is_grouped { tokens.find_closing_bracket(factor_start)? } else { factor_start };
            (tokens.text(factor_last + 1) == "+").then_some(factor_last + 2)
        }
    }
}
