//! Restores a stage's original version of GLSL ES, and rejects edits that are invalid in the original shader.

use super::reverter::Reverter;
use crate::dialect::inference::NameInference;
use crate::dialect::keywords::find_unsupported_feature;
use crate::error::{Error, ErrorKind, GeneratedCode};
use crate::kanzi::BATCH_NAMES;
use crate::stage::Stage;
use crate::text::lexer::TokenKind;
use crate::version::Essl;

impl Reverter<'_> {
    /// Restores or removes the `#version` directive. Fails if it was edited after an upgrade.
    pub fn restore_version_directive(&mut self) -> Result<(), Error> {
        let shader = self.shader;
        let tokens = &shader.tokens;
        let Some(change) = self.record.version_change else { return Ok(()) };
        let error_kind = ErrorKind::GeneratedCodeEdited(GeneratedCode::VersionDirective);
        let Some(directive) = tokens.find_directive("version") else {
            return Err(shader.source.offset_error(self.record_comment.start, error_kind));
        };
        if shader.essl != change.converted {
            return Err(shader.token_error(directive.token_range.start, error_kind));
        }

        if !self.record.is_version_added {
            // Every version except 1.00 keeps the `es` suffix.
            let mut replaced_range = directive.argument_range();
            if change.original != Essl::V100 {
                replaced_range.end -= 1;
            }
            return self.replace_tokens(replaced_range, &change.original.to_string());
        }

        self.replace_tokens(directive.token_range.clone(), "")?;
        // Generated lines directly after the directive were removed with the line breaks before them, so the line
        // break to remove is the first that remains.
        self.edits.sort();
        let offset = self.edits.skip_removed_text(tokens.span(directive.token_range.clone()).end);
        if let Some(next_token) = tokens.raw.get(tokens.raw.partition_point(|token| token.start < offset))
            && next_token.kind == TokenKind::Newline
        {
            self.edits.remove(next_token.span());
        }
        Ok(())
    }

    /// Restores the original text of every upgraded or renamed token. It must run after all generated code is
    /// consumed, because it rejects the remaining uses of batch names.
    pub fn downgrade_tokens(&mut self) -> Result<(), Error> {
        let shader = self.shader;
        let tokens = &shader.tokens;
        let mut inference = NameInference::new(shader.stage, self.record, tokens);

        for (index, token) in tokens.code.iter().enumerate() {
            let inferred_text = inference.infer_original_text(token.text, tokens.text(index + 2));
            if self.is_consumed[index] {
                continue;
            }
            if BATCH_NAMES.contains(&token.text) {
                return Err(shader.token_error(index, ErrorKind::EditRequiresBatching(token.text.into())));
            }

            let marked_name = self.find_marked_name(index);
            let original_text = marked_name.unwrap_or(inferred_text);
            if original_text != token.text {
                self.edits.replace(token.span(), original_text);
            } else if marked_name.is_none() {
                self.check_token_version(index)?;
            }
        }
        Ok(())
    }

    /// Checks that the original version supports the token at `index`, or that the original already contained it.
    fn check_token_version(&self, index: usize) -> Result<(), Error> {
        let shader = self.shader;
        let essl = match self.record.version_change {
            Some(change) if change.original < change.converted => change.original,
            _ => return Ok(()),
        };

        // A 1.00 fragment shader cannot declare outputs.
        let is_output_qualifier = essl == Essl::V100
            && shader.stage == Stage::Fragment
            && shader.outline.in_out_qualifier_indices.contains(&index);
        let feature = if is_output_qualifier {
            Some(shader.tokens.text(index))
        } else {
            find_unsupported_feature(&shader.tokens, index, essl)
        };

        if let Some(feature) = feature
            && !self.record.preexisting_newer_tokens.iter().any(|token| token == feature)
        {
            return Err(shader.token_error(index, ErrorKind::EditRequiresNewerVersion { token: feature.into(), essl }));
        }
        Ok(())
    }
}
