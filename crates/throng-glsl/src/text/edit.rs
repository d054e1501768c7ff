//! A list of text replacements that are applied together, so that every offset refers to the unedited text.

use std::ops::Range;

/// The replacement of the bytes in `span`. An empty span is an insertion.
struct Edit {
    span: Range<usize>,
    replacement: String,
}

/// A list of replacements that do not overlap. Insertions at the same offset keep their order.
///
/// The methods that query or apply the edits require a call to [`sort`](Self::sort) after the last edit was added.
#[derive(Default)]
pub struct Edits(Vec<Edit>);

impl Edits {
    pub fn replace(&mut self, span: Range<usize>, replacement: impl Into<String>) {
        self.0.push(Edit { span, replacement: replacement.into() });
    }

    pub fn insert(&mut self, offset: usize, text: impl Into<String>) {
        self.replace(offset..offset, text);
    }

    pub fn remove(&mut self, span: Range<usize>) {
        self.replace(span, "");
    }

    pub fn sort(&mut self) {
        self.0.sort_by_key(|edit| (edit.span.start, edit.span.end));
    }

    /// Returns the indices of the edits that start strictly inside `span`.
    fn find_edits_inside(&self, span: &Range<usize>) -> Range<usize> {
        let count_edits_before = |offset| self.0.partition_point(|edit| edit.span.start < offset);
        count_edits_before(span.start + 1)..count_edits_before(span.end)
    }

    /// Returns whether any edit starts strictly inside `span`.
    pub fn has_edit_inside(&self, span: &Range<usize>) -> bool {
        !self.find_edits_inside(span).is_empty()
    }

    /// Returns the first offset, starting from `offset`, that no edit removes.
    pub fn skip_removed_text(&self, mut offset: usize) -> usize {
        for edit in &self.0 {
            if edit.replacement.is_empty() && edit.span.contains(&offset) {
                offset = edit.span.end;
            }
        }
        offset
    }

    /// Replaces the edits that start strictly inside `span` with one edit of the whole span, and returns them.
    pub fn collapse_span(&mut self, span: Range<usize>, replacement: &str) -> Self {
        let inner_indices = self.find_edits_inside(&span);
        Self(self.0.splice(inner_indices, [Edit { span, replacement: replacement.into() }]).collect())
    }

    /// Returns `text` with the edits applied.
    pub fn apply(&self, text: &str) -> String {
        self.apply_to_span(text, 0..text.len())
    }

    /// Returns `text[span]` with the edits applied. All edits must be within `span`.
    pub fn apply_to_span(&self, text: &str, span: Range<usize>) -> String {
        let mut edited = String::with_capacity(span.len());
        let mut cursor = span.start;
        for edit in &self.0 {
            edited += &text[cursor..edit.span.start.max(cursor)];
            edited += &edit.replacement;
            cursor = cursor.max(edit.span.end);
        }
        edited + &text[cursor..span.end.max(cursor)]
    }

    /// Maps an offset in the edited text to the unedited text. An offset inside a replacement maps to its start.
    pub fn map_to_unedited_offset(&self, edited_offset: usize) -> usize {
        let mut unedited_cursor = 0;
        let mut edited_cursor = 0;
        for edit in &self.0 {
            let replacement_start = edited_cursor + edit.span.start.saturating_sub(unedited_cursor);
            let replacement_end = replacement_start + edit.replacement.len();
            if edited_offset < replacement_end {
                return unedited_cursor + edited_offset.min(replacement_start) - edited_cursor;
            }
            unedited_cursor = unedited_cursor.max(edit.span.end);
            edited_cursor = replacement_end;
        }
        unedited_cursor + edited_offset - edited_cursor
    }
}
