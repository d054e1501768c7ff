//! Replaces inlined files with their original `#include` directives.

use crate::error::{Error, ErrorKind};
use crate::syntax::shader::Shader;
use crate::text::edit::Edits;
use crate::text::marker::{Marker, MarkerKind, compute_digest};

/// Replaces the edits inside each inlined file with one edit that restores its directive. `edits` must be sorted.
/// Fails if the reverted text of a file does not have the recorded digest.
pub fn restore_include_directives(shader: &Shader<'_>, edits: &mut Edits) -> Result<(), Error> {
    let Shader { tokens, source, .. } = shader;
    let marker_error = |marker: Marker<'_>, kind| source.offset_error(marker.comment.start, kind);

    let mut start_markers = Vec::new();
    for marker in Marker::find_all(tokens) {
        if marker.kind == MarkerKind::InlineStart {
            start_markers.push(marker);
        } else if marker.kind == MarkerKind::InlineEnd {
            let start_marker = start_markers.pop().ok_or_else(|| marker_error(marker, ErrorKind::InvalidMarker))?;
            let Some((expected_digest, directive_text)) = start_marker.body.split_once(' ') else {
                return Err(marker_error(start_marker, ErrorKind::InvalidMarker));
            };
            let file_edits = edits.collapse_span(start_marker.comment.start..marker.comment.end(), directive_text);
            let file_span = start_marker.comment.end()..marker.comment.start;
            if compute_digest(&file_edits.apply_to_span(tokens.source_text, file_span)) != expected_digest {
                return Err(marker_error(start_marker, ErrorKind::InlinedFileEdited));
            }
        }
    }
    match start_markers.pop() {
        Some(unmatched_marker) => Err(marker_error(unmatched_marker, ErrorKind::InvalidMarker)),
        None => Ok(()),
    }
}
