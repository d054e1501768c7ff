//! One table of per-object settings, before inheritance and name resolution.

use super::field::{Field, Table};
use super::input::OwnedValue;
use super::name::Name;
use super::occlusion::OcclusionSettings;
use crate::error::Error;
use throng::Merging;

const MERGING_MODES: &[(&str, Merging)] = &[("auto", Merging::Auto), ("on", Merging::On), ("off", Merging::Off)];

/// The kind of file that a table of settings was read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SettingsOrigin {
    /// The `extras` of a glTF node. A model must also load without a scene file, so a reference to an undeclared
    /// material or property set is only a warning.
    Extras,
    /// A scene file, in which a reference to an undeclared name is an error.
    #[cfg(feature = "scene-file")]
    SceneFile,
}

/// An entry of a `values` table. It is parsed later, when the property set or shader that defines its type is known.
#[derive(Debug)]
pub(crate) struct UntypedValue {
    pub name: Name,
    pub value: OwnedValue,
}

impl UntypedValue {
    pub fn to_field(&self) -> Field<'_> {
        Field::new(&self.value, self.name.location.clone())
    }
}

/// The settings that one table specifies. A field that is `None` or empty leaves the inherited value unchanged.
#[derive(Debug)]
pub(crate) struct Settings {
    pub origin: SettingsOrigin,
    pub visible: Option<bool>,
    pub order: Option<i32>,
    pub cast_shadows: Option<bool>,
    pub receive_shadows: Option<bool>,
    pub merging: Option<Merging>,
    /// These tags are added to the inherited ones.
    pub tags: Vec<Name>,
    /// These layers replace the inherited ones.
    pub layers: Option<Vec<Name>>,
    pub material: Option<Name>,
    /// The material variant to draw.
    pub variant: Option<Name>,
    pub property_set: Option<Name>,
    pub occlusion: OcclusionSettings,
    pub values: Vec<UntypedValue>,
}

impl Settings {
    /// The keys that a table of settings may contain.
    pub const KEYS: &[&str] = &[
        "visible",
        "order",
        "cast_shadows",
        "receive_shadows",
        "merging",
        "tags",
        "layers",
        "material",
        "variant",
        "properties",
        "values",
        "occluder",
        "cell",
        "portal",
        "open",
    ];

    pub fn parse(table: &Table<'_>, origin: SettingsOrigin) -> Result<Self, Error> {
        Ok(Self {
            origin,
            occlusion: OcclusionSettings::parse(table)?,
            visible: table.parse("visible")?,
            order: table.parse("order")?,
            cast_shadows: table.parse("cast_shadows")?,
            receive_shadows: table.parse("receive_shadows")?,
            merging: table.parse_enum("merging", MERGING_MODES)?,
            tags: table.parse("tags")?.unwrap_or_default(),
            layers: table.parse("layers")?,
            material: table.parse("material")?,
            variant: table.parse("variant")?,
            property_set: table.parse("properties")?,
            values: parse_untyped_values(table)?,
        })
    }
}

/// Copies the entries of the `values` key of `table`.
pub(crate) fn parse_untyped_values(table: &Table<'_>) -> Result<Vec<UntypedValue>, Error> {
    let mut values = Vec::new();
    for (key, field) in table.parse_entries("values")? {
        let value = OwnedValue::copy_from(field.value).ok_or_else(|| field.to_mismatch_error("a property value"))?;
        values.push(UntypedValue { name: Name { text: key.into(), location: field.location }, value });
    }
    Ok(values)
}
