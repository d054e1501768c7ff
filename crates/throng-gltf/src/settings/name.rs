//! References by name, which are resolved after all declarations have been read.

use super::field::{Field, FromField};
use crate::error::{Error, ErrorKind, Location};
use indexmap::IndexMap;

/// An unresolved reference to a declaration, with the location that a failed lookup reports.
#[derive(Clone, Debug)]
pub(crate) struct Name {
    pub text: String,
    pub location: Location,
}

impl Name {
    /// Looks this name up in `declarations`. `category` is the noun that the error message uses, such as `material`.
    pub fn resolve<'a, T>(
        &self,
        category: &'static str,
        declarations: &'a IndexMap<String, T>,
    ) -> Result<&'a T, Error> {
        declarations
            .get(&self.text)
            .ok_or_else(|| self.to_unknown_error(category, declarations.keys().map(String::as_str)))
    }

    /// Builds the error for a name that is not among `known_names`.
    pub fn to_unknown_error<'a>(
        &self,
        category: &'static str,
        known_names: impl IntoIterator<Item = &'a str>,
    ) -> Error {
        self.location.to_error(ErrorKind::unknown_name(category, &self.text, known_names))
    }
}

impl FromField<'_> for Name {
    fn from_field(field: &Field<'_>) -> Result<Self, Error> {
        Ok(Self { text: field.parse::<&str>()?.into(), location: field.location.clone() })
    }
}

/// Accepts an array of strings or one comma-separated string, because Blender's custom properties cannot be arrays
/// of strings.
impl FromField<'_> for Vec<Name> {
    fn from_field(field: &Field<'_>) -> Result<Self, Error> {
        if !field.is_string() {
            return field.parse_array()?.iter().map(Name::from_field).collect();
        }
        let names = field.parse::<&str>()?.split(',').map(str::trim).filter(|name| !name.is_empty());
        Ok(names.map(|name| Name { text: name.into(), location: field.location.clone() }).collect())
    }
}
