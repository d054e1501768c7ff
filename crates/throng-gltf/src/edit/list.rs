//! Adds and removes the entries of arrays and inline tables, without changing the other entries or any comment.

use super::syntax::{WHITESPACE, delete_span, detect_line_ending, find_comma, find_indentation, find_line_end};
use std::ops::Range;
use toml_edit::Array;

/// What happens to an existing element of an array.
pub(super) enum ElementEdit {
    Keep,
    /// The element is replaced with this TOML text.
    Replace(String),
    Remove,
}

/// Returns `text` with one of `edits` applied to each element of `array`, and with `new_elements` appended to it.
pub(super) fn edit_array(text: &str, array: &Array, edits: &[ElementEdit], new_elements: &[String]) -> Option<String> {
    let spans: Vec<Range<usize>> = array.iter().map(|element| element.span()).collect::<Option<_>>()?;
    let mut text = text.to_string();

    // The array is edited from its end to its start, so that the spans of the remaining elements stay valid.
    if !new_elements.is_empty() {
        match spans.last() {
            Some(last_span) => append_elements(&mut text, last_span.clone(), array.span()?.end, new_elements),
            None => text.insert_str(array.span()?.start + 1, &new_elements.join(", ")),
        }
    }
    for (index, edit) in edits.iter().enumerate().rev() {
        let span = spans[index].clone();
        match edit {
            ElementEdit::Keep => {}
            ElementEdit::Replace(replacement) => text.replace_range(span, replacement),
            ElementEdit::Remove => remove_entry(&mut text, span, spans[..index].last().map(|previous| previous.end)),
        }
    }
    Some(text)
}

/// Inserts `elements` after the last element of an array. If that one has its own line, each of them gets one too.
fn append_elements(text: &mut String, last_span: Range<usize>, array_end: usize, elements: &[String]) {
    let trailing_comma = find_comma(text, last_span.end);
    let line_end = find_line_end(text, trailing_comma.unwrap_or(last_span.end));
    let Some(indentation) = find_indentation(text, last_span.start).filter(|_| line_end < array_end) else {
        text.insert_str(last_span.end, &format!(", {}", elements.join(", ")));
        return;
    };

    let line_break = format!("{}{indentation}", detect_line_ending(text));
    let lines = format!("{line_break}{}", elements.join(&format!(",{line_break}")));
    if trailing_comma.is_some() {
        text.insert_str(line_end, &format!("{lines},"));
    } else {
        text.insert_str(line_end, &lines);
        text.insert(last_span.end, ',');
    }
}

/// Removes the entry at `span` from an array or inline table, together with the comma after it, or else the comma
/// before it. `previous_end` is the end offset of the preceding entry.
pub(super) fn remove_entry(text: &mut String, span: Range<usize>, previous_end: Option<usize>) {
    if let Some(comma_offset) = find_comma(text, span.end) {
        delete_span(text, comma_offset..comma_offset + 1);
        delete_span(text, span);
        return;
    }

    let Some(comma_offset) = previous_end.and_then(|offset| find_comma(text, offset)) else {
        delete_span(text, span);
        return;
    };
    if text[comma_offset + 1..span.start].trim_matches(WHITESPACE).is_empty() && !text[span.clone()].contains('#') {
        text.replace_range(comma_offset..span.end, "");
    } else {
        delete_span(text, span);
        text.remove(comma_offset);
    }
}
