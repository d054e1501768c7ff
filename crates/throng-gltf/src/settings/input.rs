//! A format-independent view of parsed values, so that one reader serves both TOML and glTF `extras`.

use indexmap::IndexMap;

/// The type of an [`InputValue`], with the content of a scalar.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "scene-file"), expect(dead_code, reason = "only TOML has the last two variants"))]
pub(crate) enum ValueKind<'a> {
    Boolean(bool),
    Integer(i64),
    Float(f64),
    String(&'a str),
    /// A TOML date or time, which no setting accepts.
    Datetime,
    Array {
        length: usize,
    },
    /// A JSON object or a TOML inline table.
    InlineTable,
    /// A TOML table that is written with a `[header]` or with dotted keys.
    Table,
    /// A TOML array that is written with `[[headers]]`.
    ArrayOfTables,
}

/// An entry of a table or an element of an array.
pub(crate) struct Child<'a> {
    /// The key of a table entry. It is empty for an array element.
    pub key: &'a str,
    pub value: &'a dyn InputValue,
    /// The byte offset of the key or element in the source text, if the format records it.
    pub byte_offset: Option<usize>,
}

/// A node of a parsed document.
pub(crate) trait InputValue {
    fn kind(&self) -> ValueKind<'_>;

    /// Returns the entries of a table or the elements of an array, in order. A scalar has none.
    fn children(&self) -> Vec<Child<'_>>;
}

/// An [`InputValue`] that owns its content, and so can outlive the document that it was read from.
#[derive(Clone, Debug)]
pub(crate) enum OwnedValue {
    Boolean(bool),
    Integer(i64),
    Float(f64),
    String(String),
    Datetime,
    Array(Vec<OwnedValue>),
    Table(IndexMap<String, OwnedValue>),
}

impl OwnedValue {
    /// Makes a deep copy of `value`. Returns `None` for a TOML table or array that is not written inline.
    pub fn copy_from(value: &dyn InputValue) -> Option<Self> {
        let children = value.children().into_iter();
        Some(match value.kind() {
            ValueKind::Boolean(boolean) => Self::Boolean(boolean),
            ValueKind::Integer(integer) => Self::Integer(integer),
            ValueKind::Float(float) => Self::Float(float),
            ValueKind::String(text) => Self::String(text.into()),
            ValueKind::Datetime => Self::Datetime,
            ValueKind::Array { .. } => {
                Self::Array(children.map(|child| Self::copy_from(child.value)).collect::<Option<_>>()?)
            }
            ValueKind::InlineTable => {
                let entries = children.map(|child| Some((child.key.into(), Self::copy_from(child.value)?)));
                Self::Table(entries.collect::<Option<_>>()?)
            }
            ValueKind::Table | ValueKind::ArrayOfTables => return None,
        })
    }
}

impl InputValue for OwnedValue {
    fn kind(&self) -> ValueKind<'_> {
        match self {
            Self::Boolean(boolean) => ValueKind::Boolean(*boolean),
            Self::Integer(integer) => ValueKind::Integer(*integer),
            Self::Float(float) => ValueKind::Float(*float),
            Self::String(text) => ValueKind::String(text),
            Self::Datetime => ValueKind::Datetime,
            Self::Array(elements) => ValueKind::Array { length: elements.len() },
            Self::Table(_) => ValueKind::InlineTable,
        }
    }

    fn children(&self) -> Vec<Child<'_>> {
        match self {
            Self::Array(elements) => elements.iter().map(|value| Child { key: "", value, byte_offset: None }).collect(),
            Self::Table(entries) => {
                entries.iter().map(|(key, value)| Child { key, value, byte_offset: None }).collect()
            }
            _ => Vec::new(),
        }
    }
}

/// Maps byte offsets in a text to line numbers.
pub(crate) struct LineIndex {
    /// The byte offset of each `\n`, in ascending order.
    newline_offsets: Vec<usize>,
}

impl LineIndex {
    #[cfg(feature = "scene-file")]
    pub fn new(text: &str) -> Self {
        Self { newline_offsets: text.match_indices('\n').map(|(offset, _)| offset).collect() }
    }

    /// Returns the number of the line that contains `byte_offset`, starting at 1.
    pub fn find_line(&self, byte_offset: usize) -> usize {
        1 + self.newline_offsets.partition_point(|&newline_offset| newline_offset < byte_offset)
    }
}
