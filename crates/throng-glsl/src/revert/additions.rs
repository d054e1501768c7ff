//! Removes the record, the statements and the uniform block that a conversion added.

use super::reverter::Reverter;
use crate::dialect::keywords::{FRAG_COLOR, FRAG_DATA};
use crate::error::{Error, ErrorKind, GeneratedCode};
use crate::generated;
use crate::kanzi::{BATCH_BLOCK, BATCH_MATRIX_ARRAYS};
use crate::text::lexer::{TokenKind, Tokens};
use std::ops::Range;

/// What is removed before a range of tokens that is alone on its lines.
#[derive(Clone, Copy, PartialEq)]
enum Separator {
    LineBreak,
    /// The line break, and also the preceding line if it is blank.
    BlankLine,
}

impl Reverter<'_> {
    pub fn remove_record_comment(&mut self) {
        let raw_index = self.record_comment.raw_index;
        self.remove_with_separator(raw_index..raw_index + 1, Separator::BlankLine);
    }

    /// Removes every statement that matches a generated one. It must run after `restore_matrices`, so that the
    /// unconsumed uses of a camera matrix are those that the author wrote.
    pub fn remove_generated_statements(&mut self) -> Result<(), Error> {
        let tokens = &self.shader.tokens;
        let statements = self.format_generated_statements();
        let patterns: Vec<_> = statements.iter().map(|statement| Tokens::new(statement).code).collect();

        for index in tokens.indices() {
            let previous_token = tokens.code[..index].last();
            let starts_statement =
                previous_token.is_none_or(|token| token.in_directive || matches!(token.text, ";" | "{" | "}"));
            if starts_statement
                && let Some(pattern) = patterns.iter().find(|pattern| tokens.matches_pattern(index, pattern))
            {
                let raw_range = self.consume_tokens(index..index + pattern.len())?;
                self.remove_with_separator(raw_range, Separator::LineBreak);
            }
        }
        Ok(())
    }

    /// Returns the statements that the conversion may have added. Their array sizes are placeholders, because a number
    /// in a pattern matches any number.
    fn format_generated_statements(&self) -> Vec<String> {
        let mut statements = vec![
            generated::format_id_attribute(),
            generated::format_id_varying(self.shader.stage),
            generated::format_id_assignment(),
        ];
        statements.extend(BATCH_MATRIX_ARRAYS.map(|name| generated::format_matrix_array_uniform(name, 1)));

        // An added camera matrix stays declared if an edit uses it.
        for name in &self.record.added_camera_matrices {
            if self.shader.uses(name).iter().all(|usage| self.is_consumed[usage.token_index]) {
                statements.push(generated::format_camera_uniform(name));
            }
        }
        statements.extend(self.record.moved_camera_matrices.iter().map(|name| generated::format_camera_uniform(name)));

        for (built_in, array_size) in [(FRAG_COLOR, None), (FRAG_DATA, Some(1))] {
            if self.record.is_renamed(built_in) {
                statements.push(generated::format_fragment_output(self.record.converted_name(built_in), array_size));
            }
        }
        statements
    }

    /// Removes the `DynamicBatchUBO` block, if there is one. Fails if its digest differs from the recorded digest.
    pub fn remove_batch_block(&mut self) -> Result<(), Error> {
        let tokens = &self.shader.tokens;
        let mut ranges = self.shader.outline.uniform_statements.iter().map(|statement| statement.token_range.clone());
        let Some(block_range) = ranges.find(|range| tokens.texts(range.clone()).any(|text| text == BATCH_BLOCK)) else {
            return Ok(());
        };
        if self.record.block_digest != Some(generated::compute_block_digest(tokens, block_range.clone())) {
            let kind = ErrorKind::GeneratedCodeEdited(GeneratedCode::BatchBlock);
            return Err(self.shader.token_error(block_range.start, kind));
        }
        let raw_range = self.consume_tokens(block_range)?;
        self.remove_with_separator(raw_range, Separator::LineBreak);
        Ok(())
    }

    /// Removes the raw tokens in `raw_range`. If they are alone on their lines, also removes `separator` and the
    /// spaces around them. Otherwise also removes one preceding space character.
    fn remove_with_separator(&mut self, raw_range: Range<usize>, separator: Separator) {
        let tokens = &self.shader.tokens;
        let mut raw_end = raw_range.end;
        if tokens.raw.get(raw_end).is_some_and(|token| token.kind == TokenKind::Space) {
            raw_end += 1;
        }
        let ends_line = tokens.raw.get(raw_end).is_none_or(|token| token.kind == TokenKind::Newline);

        if ends_line && let Some(mut raw_start) = find_preceding_line_break(tokens, raw_range.start) {
            if separator == Separator::BlankLine {
                raw_start = find_preceding_line_break(tokens, raw_start).unwrap_or(raw_start);
            }
            self.edits.remove(tokens.raw[raw_start].start..tokens.raw[raw_end - 1].end());
        } else {
            let mut start = tokens.raw[raw_range.start].start;
            if tokens.source_text[..start].ends_with(' ') {
                start -= 1;
            }
            self.edits.remove(start..tokens.raw[raw_range.end - 1].end());
        }
    }
}

/// Returns the raw index of the line break before `raw_index`, if only indentation is between the two.
fn find_preceding_line_break(tokens: &Tokens<'_>, raw_index: usize) -> Option<usize> {
    let candidate = match &tokens.raw[..raw_index] {
        [.., token, space] if space.kind == TokenKind::Space => token,
        preceding_tokens => preceding_tokens.last()?,
    };
    (candidate.kind == TokenKind::Newline).then_some(candidate.raw_index)
}
