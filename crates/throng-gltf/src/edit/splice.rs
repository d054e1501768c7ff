//! Assigns and removes keys in TOML text. `toml_edit` provides only the byte spans, because its serializer
//! would regroup dotted keys and change line endings.

use super::format::format_key;
use super::list::remove_entry;
use super::syntax::{
    delete_span, detect_line_ending, extract_comments, find_comma, find_line_end, find_line_start, find_next_token,
};
use toml_edit::{Document, InlineTable, Item, Table, TableLike, Value};

/// One segment of a path from the root of a document.
#[derive(Clone, Copy)]
pub(super) enum PathSegment<'a> {
    Key(&'a str),
    /// An index in the array of tables that the preceding key names.
    Index(usize),
}

/// A table in either of TOML's two syntaxes.
#[derive(Clone, Copy)]
enum TableRef<'a> {
    /// A table with one entry on each line.
    Standard(&'a Table),
    Inline(&'a InlineTable),
}

impl<'a> TableRef<'a> {
    fn from_item(item: &'a Item) -> Option<Self> {
        item.as_table().map(Self::Standard).or(item.as_inline_table().map(Self::Inline))
    }

    /// Returns the table at `index` in an array of standard or inline tables.
    fn from_array_element(array: &'a Item, index: usize) -> Option<Self> {
        match array.as_array_of_tables() {
            Some(tables) => tables.get(index).map(Self::Standard),
            None => array.as_array()?.get(index)?.as_inline_table().map(Self::Inline),
        }
    }

    fn as_table_like(self) -> &'a dyn TableLike {
        match self {
            Self::Standard(table) => table,
            Self::Inline(table) => table,
        }
    }

    /// Returns the end offset of each value that is written directly in the table, including under dotted keys.
    fn value_end_offsets(self) -> impl Iterator<Item = usize> {
        self.as_table_like().get_values().into_iter().filter_map(|(_, value)| Some(value.span()?.end))
    }
}

/// The result of following a path as far as it exists in a document.
pub(super) struct PathLookup<'a> {
    /// The text of the whole document.
    pub text: &'a str,
    path: Vec<PathSegment<'a>>,
    /// The number of segments that lead to the table which gets a `[header]` if it has to be created.
    header_depth: usize,
    /// The deepest existing table on the path that is not made by a dotted key. A new entry is written in it.
    container: TableRef<'a>,
    /// The number of segments that lead to `container`.
    container_depth: usize,
    /// The number of segments that lead to the deepest existing table, dotted or not.
    existing_depth: usize,
    /// The item at the end of the path, if it exists.
    pub item: Option<&'a Item>,
}

impl<'a> PathLookup<'a> {
    /// Follows `table_path` from the root of `document`, and then the dotted key `key_path`.
    pub fn new(document: &'a Document<String>, table_path: &[PathSegment<'a>], key_path: &[&'a str]) -> Self {
        let mut path = table_path.to_vec();
        path.extend(key_path.iter().copied().map(PathSegment::Key));

        let mut container = TableRef::Standard(document.as_table());
        let mut container_depth = 0;
        let mut existing_depth = 0;
        let mut current_table = container.as_table_like();
        let mut item: Option<&Item> = None;

        for (segment, depth) in path.iter().zip(1..) {
            let child_table = match *segment {
                PathSegment::Key(key) => {
                    item = current_table.get(key);
                    item.and_then(TableRef::from_item)
                }
                PathSegment::Index(index) => item.take().and_then(|array| TableRef::from_array_element(array, index)),
            };

            if let Some(child_table) = child_table
                && depth < path.len()
            {
                current_table = child_table.as_table_like();
                existing_depth = depth;
                if !current_table.is_dotted() {
                    container = child_table;
                    container_depth = depth;
                }
            } else if item.is_none() {
                break;
            }
        }

        Self {
            text: document.raw(),
            path,
            header_depth: table_path.len(),
            container,
            container_depth,
            existing_depth,
            item,
        }
    }

    /// Returns the TOML text of the value at the path. It is empty if there is no such value.
    pub fn value_text(&self) -> &'a str {
        self.item.and_then(Item::as_value).and_then(Value::span).map_or("", |span| &self.text[span])
    }

    /// Returns the document's text with the TOML text `value` assigned to the path. Tables are created as needed, and
    /// the comments within a replaced value are moved before its key.
    pub fn set_value(&self, value: &str) -> Option<String> {
        let Some(value_span) = self.item.and_then(Item::as_value).and_then(Value::span) else {
            return Some(self.insert_value(value));
        };

        let key_start = self.find_key_start(value_span.start)?;
        let comments = extract_comments(self.text, key_start..value_span.end);
        let mut text = self.text.to_string();
        text.replace_range(value_span, value);
        text.insert_str(key_start, &comments);
        Some(text)
    }

    /// Returns the document's text with a new entry for the path.
    fn insert_value(&self, value: &str) -> String {
        let format_entry = |table_depth: usize| format!("{} = {value}", format_dotted_key(&self.path[table_depth..]));
        let format_new_table = || {
            let newline = detect_line_ending(self.text);
            let header = format_dotted_key(&self.path[..self.header_depth]);
            format!("{newline}[{header}]{newline}{}", format_entry(self.header_depth))
        };
        let last_value_end = self.container.value_end_offsets().max();

        match self.container {
            TableRef::Inline(table) => {
                let entry = format_entry(self.container_depth);
                match last_value_end {
                    Some(offset) => self.insert_text(offset, format!(", {entry}")),
                    None => self.insert_text(table.span().map_or(0, |span| span.start + 1), format!(" {entry} ")),
                }
            }
            // An implicit table has no header to write under, so a new table is appended to the document.
            TableRef::Standard(table) if table.is_implicit() && self.container_depth > 0 => {
                self.insert_after_line(self.text.trim_end().len(), &format_new_table())
            }
            TableRef::Standard(table) => {
                let offset = last_value_end.or(table.span().map(|header| header.end)).unwrap_or(0);
                let needs_header = self.existing_depth < self.header_depth;
                let lines = if needs_header { format_new_table() } else { format_entry(self.container_depth) };
                self.insert_after_line(offset, &lines)
            }
        }
    }

    /// Returns the document's text without the path's key and value, or `None` if there is no such value. The
    /// comments within and after the value are kept.
    pub fn remove_value(&self) -> Option<String> {
        let value_span = self.item?.as_value()?.span()?;
        let entry_span = self.find_key_start(value_span.start)?..value_span.end;

        let mut text = self.text.to_string();
        match self.container {
            TableRef::Standard(_) => delete_span(&mut text, entry_span),
            TableRef::Inline(_) => remove_entry(&mut text, entry_span, self.find_previous_value_end(value_span.start)),
        }
        Some(text)
    }

    /// Returns the offset of the key, which may be dotted, of the value that starts at `value_start`.
    fn find_key_start(&self, value_start: usize) -> Option<usize> {
        let search_start = match (self.container, self.find_previous_value_end(value_start)) {
            (TableRef::Standard(_), _) => find_line_start(self.text, value_start),
            (TableRef::Inline(_), Some(previous_end)) => find_comma(self.text, previous_end)? + 1,
            (TableRef::Inline(table), None) => table.span()?.start + 1,
        };
        Some(find_next_token(self.text, search_start))
    }

    fn find_previous_value_end(&self, value_start: usize) -> Option<usize> {
        self.container.value_end_offsets().filter(|&end| end <= value_start).max()
    }

    /// Returns the document's text with `lines` inserted after the line that contains `offset`.
    fn insert_after_line(&self, offset: usize, lines: &str) -> String {
        self.insert_text(find_line_end(self.text, offset), format!("{}{lines}", detect_line_ending(self.text)))
    }

    fn insert_text(&self, offset: usize, inserted_text: String) -> String {
        [&self.text[..offset], &inserted_text, &self.text[offset..]].concat()
    }
}

/// Joins the keys of `path` with dots. Indices are omitted, as in a TOML header.
fn format_dotted_key(path: &[PathSegment<'_>]) -> String {
    let keys = path.iter().filter_map(|segment| match *segment {
        PathSegment::Key(key) => Some(format_key(key)),
        PathSegment::Index(_) => None,
    });
    keys.collect::<Vec<_>>().join(".")
}
