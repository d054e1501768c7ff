//! Parses TOML within the memory budget, and adapts `toml_edit`'s values to [`InputValue`].

use crate::error::{Error, ErrorKind, Location, WithLocation};
use crate::limits::MemoryBudget;
use crate::settings::{Child, InputValue, LineIndex, ValueKind};
use std::ops::Range;
use toml_edit::{Document, Item, Key, Table, TableLike, Value};

/// Parses `text` into a document that stores it as an `S`. A syntax error has the line number and quotes the start
/// of that line.
pub(crate) fn parse_toml<'a, S: AsRef<str> + From<&'a str>>(
    text: &'a str,
    budget: &MemoryBudget,
    file_location: &Location,
) -> Result<Document<S>, Error> {
    const MAX_QUOTED_CHARS: usize = 60;

    budget.reserve_bytes(estimate_parser_memory(text)).with_location(file_location)?;
    Document::parse(S::from(text)).map_err(|error| {
        let line = error.span().map(|span| LineIndex::new(text).find_line(span.start));
        let line_text = line.and_then(|line| text.lines().nth(line - 1)).unwrap_or_default();
        let quoted: String = line_text.chars().take(MAX_QUOTED_CHARS).collect();

        // `Debug` formatting escapes invisible characters, which are a common cause of errors in pasted text.
        let kind = ErrorKind::malformed("TOML", format_args!("{}, in {quoted:?}", error.message()));
        Location { line, ..file_location.clone() }.to_error(kind)
    })
}

/// Returns an approximate upper bound on the bytes that parsing `text` allocates, which can be 100 times its length.
fn estimate_parser_memory(text: &str) -> usize {
    const BYTES_PER_ITEM: usize = 400;
    const BYTES_PER_TOKEN: usize = 72;

    let estimate_byte_cost = |byte| match byte {
        // Each of these may start a value, a key or a table.
        b'=' | b',' | b'.' | b'[' | b'{' => BYTES_PER_ITEM,
        b' ' | b'\t' | b'\r' | b'\n' | b']' | b'}' | b'#' | b'"' | b'\'' => BYTES_PER_TOKEN,
        _ => 1,
    };
    text.bytes().map(estimate_byte_cost).fold(0, usize::saturating_add)
}

fn create_child<'a>(key: &'a str, value: &'a dyn InputValue, span: Option<Range<usize>>) -> Child<'a> {
    Child { key, value, byte_offset: span.map(|span| span.start) }
}

fn collect_table_entries(table: &dyn TableLike) -> Vec<Child<'_>> {
    let entries = table.iter().filter(|(_, item)| !item.is_none());
    entries.map(|(key, item)| create_child(key, item, table.key(key).and_then(Key::span))).collect()
}

impl InputValue for Value {
    fn kind(&self) -> ValueKind<'_> {
        match self {
            Self::Boolean(boolean) => ValueKind::Boolean(*boolean.value()),
            Self::Integer(integer) => ValueKind::Integer(*integer.value()),
            Self::Float(float) => ValueKind::Float(*float.value()),
            Self::String(text) => ValueKind::String(text.value()),
            Self::Datetime(_) => ValueKind::Datetime,
            Self::Array(array) => ValueKind::Array { length: array.len() },
            Self::InlineTable(_) => ValueKind::InlineTable,
        }
    }

    fn children(&self) -> Vec<Child<'_>> {
        match self {
            Self::Array(array) => array.iter().map(|value| create_child("", value, value.span())).collect(),
            Self::InlineTable(table) => collect_table_entries(table),
            _ => Vec::new(),
        }
    }
}

impl InputValue for Table {
    fn kind(&self) -> ValueKind<'_> {
        ValueKind::Table
    }

    fn children(&self) -> Vec<Child<'_>> {
        collect_table_entries(self)
    }
}

/// [`Item::None`] marks a removed entry, which a parsed document does not have. It is treated as an empty table.
impl InputValue for Item {
    fn kind(&self) -> ValueKind<'_> {
        match self {
            Self::Value(value) => value.kind(),
            Self::Table(_) | Self::None => ValueKind::Table,
            Self::ArrayOfTables(_) => ValueKind::ArrayOfTables,
        }
    }

    fn children(&self) -> Vec<Child<'_>> {
        match self {
            Self::Value(value) => value.children(),
            Self::Table(table) => table.children(),
            Self::ArrayOfTables(tables) => tables.iter().map(|table| create_child("", table, table.span())).collect(),
            Self::None => Vec::new(),
        }
    }
}
