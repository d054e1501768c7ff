//! A JSON array whose length is limited while it is deserialized.

use crate::error::ErrorKind;
use crate::limits::{MAX_LIST_ENTRIES, check_limit};
use serde::de::{Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use std::{fmt, ops::Deref};

/// An array of at most [`MAX_LIST_ENTRIES`] entries.
pub(super) struct List<T>(pub Vec<T>);

impl<T> List<T> {
    /// Returns the entry at an `index` that comes from the file. `list_name` is used in the error message.
    pub fn try_get(&self, list_name: &str, index: usize) -> Result<&T, ErrorKind> {
        self.get(index).ok_or_else(|| ErrorKind::IndexOutOfRange { list: list_name.into(), index, length: self.len() })
    }
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Deref for List<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self::default())
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for List<T> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some(entry) = entries.next_element()? {
            check_limit("entries in a list", self.len() as u64 + 1, MAX_LIST_ENTRIES).map_err(A::Error::custom)?;
            self.0.try_reserve(1).map_err(A::Error::custom)?;
            self.0.push(entry);
        }
        self.0.shrink_to_fit();
        Ok(self)
    }
}
