//! Navigates a parsed document while tracking the source location, so that errors name the line and the key.

use super::input::{Child, InputValue, LineIndex, ValueKind};
use crate::error::{Error, ErrorKind, Location};

/// A value in a document, together with its source location.
#[derive(Clone)]
pub(crate) struct Field<'a> {
    pub location: Location,
    pub value: &'a dyn InputValue,
    /// The line index of the source text. Without it, children report the line of this field.
    pub line_index: Option<&'a LineIndex>,
}

/// A type that can be parsed from a [`Field`].
pub(crate) trait FromField<'a>: Sized {
    fn from_field(field: &Field<'a>) -> Result<Self, Error>;
}

impl<'a> Field<'a> {
    /// Wraps a value that has no source text.
    pub fn new(value: &'a dyn InputValue, location: Location) -> Self {
        Self { location, value, line_index: None }
    }

    pub fn kind(&self) -> ValueKind<'a> {
        self.value.kind()
    }

    pub fn is_string(&self) -> bool {
        matches!(self.kind(), ValueKind::String(_))
    }

    pub fn is_table(&self) -> bool {
        matches!(self.kind(), ValueKind::InlineTable | ValueKind::Table)
    }

    pub fn is_array(&self) -> bool {
        matches!(self.kind(), ValueKind::Array { .. } | ValueKind::ArrayOfTables)
    }

    pub fn parse<T: FromField<'a>>(&self) -> Result<T, Error> {
        T::from_field(self)
    }

    /// Builds the error for a value that is not of the `expected` type or range.
    pub fn to_mismatch_error(&self, expected: &str) -> Error {
        let actual = match self.kind() {
            ValueKind::Boolean(boolean) => format!("the boolean {boolean}"),
            ValueKind::Integer(integer) => integer.to_string(),
            ValueKind::Float(float) => format!("{float:?}"),
            ValueKind::String(text) => format!("the string {text:?}"),
            ValueKind::Datetime => "a datetime".into(),
            ValueKind::Array { length } => format!("an array of {length}"),
            ValueKind::InlineTable | ValueKind::Table => "a table".into(),
            ValueKind::ArrayOfTables => "an array of tables".into(),
        };
        self.location.to_error(ErrorKind::InvalidSetting { expected: expected.into(), actual })
    }

    /// Parses a table whose keys are user-defined names, and returns each key with its value.
    pub fn parse_entries(&self) -> Result<Vec<(&'a str, Self)>, Error> {
        if !self.is_table() {
            return Err(self.to_mismatch_error("a table"));
        }
        let separator = if self.location.item.is_empty() { "" } else { "." };
        let entries = self.value.children().into_iter().map(|child| {
            let item = format!("{}{separator}{}", self.location.item, child.key.escape_debug());
            (child.key, self.wrap_child(&child, item))
        });
        Ok(entries.collect())
    }

    /// Parses a table that may contain only `valid_keys`.
    pub fn parse_table(&self, valid_keys: &[&str]) -> Result<Table<'a>, Error> {
        let entries = self.parse_entries()?;
        if let Some((key, field)) = entries.iter().find(|(key, _)| !valid_keys.contains(key)) {
            return Err(field.location.to_error(ErrorKind::unknown_name("key", key, valid_keys.iter().copied())));
        }
        Ok(Table { location: self.location.clone(), entries })
    }

    /// Parses an array and returns its elements.
    pub fn parse_array(&self) -> Result<Vec<Self>, Error> {
        if !self.is_array() {
            return Err(self.to_mismatch_error("an array"));
        }
        let children = self.value.children().into_iter().enumerate();
        Ok(children.map(|(index, child)| self.wrap_child(&child, format!("{}[{index}]", self.location.item))).collect())
    }

    /// Parses a string that must be one of the names in `variants`, and returns the value paired with it.
    pub fn parse_enum<T: Copy>(&self, variants: &[(&str, T)]) -> Result<T, Error> {
        let ValueKind::String(text) = self.kind() else {
            return Err(self.to_mismatch_error("a string"));
        };
        match variants.iter().find(|(name, _)| *name == text) {
            Some(&(_, value)) => Ok(value),
            None => Err(self.location.to_error(ErrorKind::unknown_name(
                "value",
                text,
                variants.iter().map(|(name, _)| *name),
            ))),
        }
    }

    /// Makes the field for `child`, whose path in the document is `item`.
    fn wrap_child(&self, child: &Child<'a>, item: String) -> Self {
        let line = match (self.line_index, child.byte_offset) {
            (Some(line_index), Some(byte_offset)) => Some(line_index.find_line(byte_offset)),
            _ => self.location.line,
        };
        let location = Location { file: self.location.file.clone(), line, item };
        Self { location, value: child.value, line_index: self.line_index }
    }
}

/// A table whose keys have been validated. The `parse*` methods treat their key as optional.
pub(crate) struct Table<'a> {
    pub location: Location,
    entries: Vec<(&'a str, Field<'a>)>,
}

impl<'a> Table<'a> {
    pub fn get(&self, key: &str) -> Option<&Field<'a>> {
        self.entries.iter().find(|(entry_key, _)| *entry_key == key).map(|(_, field)| field)
    }

    /// Returns the value of a key that must be present.
    #[cfg(feature = "scene-file")]
    pub fn get_required(&self, key: &str) -> Result<&Field<'a>, Error> {
        self.get(key).ok_or_else(|| self.location.to_error(ErrorKind::MissingKey { key: key.into() }))
    }

    /// Applies `parser` to the value of `key`, or returns `None` if the key is absent.
    pub fn parse_with<T>(
        &self,
        key: &str,
        parser: impl FnOnce(&Field<'a>) -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        self.get(key).map(parser).transpose()
    }

    pub fn parse<T: FromField<'a>>(&self, key: &str) -> Result<Option<T>, Error> {
        self.parse_with(key, T::from_field)
    }

    pub fn parse_enum<T: Copy>(&self, key: &str, variants: &[(&str, T)]) -> Result<Option<T>, Error> {
        self.parse_with(key, |field| field.parse_enum(variants))
    }

    /// Returns the entries of the table at `key`, or no entries if the key is absent.
    pub fn parse_entries(&self, key: &str) -> Result<Vec<(&'a str, Field<'a>)>, Error> {
        Ok(self.parse_with(key, Field::parse_entries)?.unwrap_or_default())
    }

    /// Returns the elements of the array at `key`, or no elements if the key is absent.
    #[cfg(feature = "scene-file")]
    pub fn parse_array(&self, key: &str) -> Result<Vec<Field<'a>>, Error> {
        Ok(self.parse_with(key, Field::parse_array)?.unwrap_or_default())
    }
}
