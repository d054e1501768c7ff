//! Reverts a conversion. It reads only the converted text and undoes the code that it recognizes as generated, so all
//! other text is preserved, including later edits.

mod additions;
mod downgrade;
mod includes;
mod reverter;
mod uses;

use crate::error::{Error, ErrorKind};
use crate::kanzi::BATCH_BLOCK;
use crate::record::ConversionRecord;
use crate::source::{Pair, Source};
use crate::stage::Stage;
use crate::syntax::shader::Shader;
use crate::text::edit::Edits;
use crate::text::include::ExpandedSource;
use crate::text::lexer::{Tokens, find_line_number, find_line_starts};
use crate::text::marker::{Marker, MarkerKind};
use reverter::Reverter;
use rustc_hash::FxHashSet;

/// Returns `pair` as it was before [`convert`](crate::convert), with the edits that were made after the conversion.
/// A file that this crate did not convert is returned unchanged.
///
/// # Errors
///
/// - A [source error](ErrorKind) if a stage cannot be read or parsed.
/// - [`ErrorKind::InvalidMarker`] if a marker comment is malformed, duplicated or unmatched.
/// - [`ErrorKind::EditRequiresBatching`] or [`ErrorKind::EditRequiresNewerVersion`] if added code has no equivalent
///   in the original shader.
/// - [`ErrorKind::GeneratedCodeEdited`] or [`ErrorKind::InlinedFileEdited`] if reverting would discard an edit.
/// - [`ErrorKind::DeclarationDeleted`] if a declaration that the original needs was deleted.
pub fn revert(pair: &Pair) -> Result<Pair, Error> {
    Pair::try_from_fn(|stage| match revert_stage(stage, pair.source(stage))? {
        Some(reverted) => Ok(reverted.source),
        None => Ok(pair.source(stage).clone()),
    })
}

/// A reverted stage, with the data that maps its lines back to the converted file.
pub(crate) struct RevertedStage {
    pub source: Source,
    converted_text: String,
    edits: Edits,
}

impl RevertedStage {
    /// Maps a 1-based line of the reverted source to the corresponding line of the converted file.
    pub fn map_to_converted_line(&self, line: usize) -> usize {
        let reverted_text = self.edits.apply(&self.converted_text);
        let line_start = find_line_starts(&reverted_text).take(line - 1).last().unwrap_or_default();
        find_line_number(&self.converted_text, self.edits.map_to_unedited_offset(line_start))
    }
}

/// Returns whether `source` has a conversion record.
pub(crate) fn is_converted(source: &Source) -> Result<bool, Error> {
    Ok(has_record(&source.decode_text()?))
}

fn has_record(text: &str) -> bool {
    // The substring search avoids tokenizing most unconverted files.
    text.contains("throng") && ConversionRecord::find_marker(&Tokens::new(text)).is_some()
}

/// Reverts one stage. Returns `None` if `source` has no conversion record.
pub(crate) fn revert_stage(stage: Stage, source: &Source) -> Result<Option<RevertedStage>, Error> {
    let converted = ExpandedSource::without_includes(source)?;
    if !has_record(&converted.text) {
        return Ok(None);
    }
    let shader = Shader::parse(stage, &converted, &[])?;
    let Some(record_marker) = ConversionRecord::find_marker(&shader.tokens) else { return Ok(None) };
    let record_error = |kind| converted.offset_error(record_marker.comment.start, kind);
    let record = ConversionRecord::parse(record_marker.body).ok_or_else(|| record_error(ErrorKind::InvalidMarker))?;

    // Each step skips or depends on the tokens that the earlier steps consumed, so the order matters.
    let mut reverter = Reverter::new(&shader, &record, record_marker.comment);
    reverter.remove_record_comment();
    reverter.restore_matrices()?;
    reverter.remove_generated_statements()?;
    reverter.remove_batch_block()?;
    reverter.restore_batched_uniforms()?;
    reverter.restore_version_directive()?;
    reverter.downgrade_tokens()?;
    reverter.resolve_markers()?;

    let mut edits = reverter.edits;
    edits.sort();
    includes::restore_include_directives(&shader, &mut edits)?;
    let reverted_text = edits.apply(&converted.text);
    if let Some(name) = find_deleted_declaration(&record, &shader, &Tokens::new(&reverted_text)) {
        return Err(record_error(ErrorKind::DeclarationDeleted(name.clone())));
    }
    Ok(Some(RevertedStage { source: source.with_text(&reverted_text), converted_text: converted.text, edits }))
}

/// Returns a recorded uniform that the reverted code uses but no longer declares. The declaration of a replaced matrix
/// is unused in the converted shader, so users may delete it by mistake.
fn find_deleted_declaration<'r>(
    record: &'r ConversionRecord,
    converted: &Shader<'_>,
    reverted_tokens: &Tokens<'_>,
) -> Option<&'r String> {
    // The declaration may be in an included file, which reverting does not read.
    if reverted_tokens.find_directive("include").is_some() {
        return None;
    }
    let mut commented_out_names = FxHashSet::default();
    for marker in Marker::find_all(&converted.tokens).filter(|marker| marker.kind == MarkerKind::RemovedCode) {
        commented_out_names.extend(Tokens::new(marker.body).code.iter().map(|token| token.text));
    }
    let is_declared = |name: &str| {
        let declarations = converted.declarations(record.converted_name(name));
        commented_out_names.contains(name)
            || declarations.iter().any(|declaration| declaration.block_name != Some(BATCH_BLOCK))
    };
    let mut names = record.matrices.iter().map(|matrix| &matrix.name).chain(&record.batched_uniforms);
    names.find(|name| !is_declared(name) && reverted_tokens.find_text(name).is_some())
}
