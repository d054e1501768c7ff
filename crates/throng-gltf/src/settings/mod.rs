//! Per-object settings, which scene files and glTF `extras` write with the same keys, and the typed reader for them.

mod extras;
mod field;
mod from_field;
mod input;
mod name;
mod object;
mod occlusion;

pub(crate) use extras::{EXTRAS_PREFIX, parse_extras};
pub(crate) use from_field::parse_property_value;
pub(crate) use name::Name;
pub(crate) use object::{Settings, SettingsOrigin, UntypedValue};
pub(crate) use occlusion::{OccluderMode, Proxy};
#[cfg(feature = "scene-file")]
pub(crate) use {
    field::{Field, FromField, Table},
    input::{Child, InputValue, LineIndex, ValueKind},
    object::parse_untyped_values,
};
