//! Parses the `glsl` table of a material.

use crate::error::{Error, WithLocation};
use crate::material::Glsl;
use crate::paths::resolve_path;
use crate::settings::{Field, Table, ValueKind};
use crate::shared::{Shared, compute_digest};
use std::path::{Path, PathBuf};
use throng::Color;

/// Parses the table, and resolves its shader paths against `scene_path`. The shader files are not read.
pub(super) fn parse_glsl(field: &Field<'_>, scene_path: &Path) -> Result<Shared<Glsl>, Error> {
    let table = field.parse_table(&["vertex", "fragment", "defines", "roles", "attributes", "uniforms"])?;
    let parse_shader_path = |key| -> Result<PathBuf, Error> {
        let path_field = table.get_required(key)?;
        resolve_path(scene_path, path_field.parse()?).with_location(&path_field.location)
    };

    let glsl = Glsl {
        location: field.location.clone(),
        vertex: parse_shader_path("vertex")?,
        fragment: parse_shader_path("fragment")?,
        defines: parse_named_values(&table, "defines", parse_string_or_integer)?,
        roles: parse_named_values(&table, "roles", parse_string_or_integer)?,
        attributes: parse_named_values(&table, "attributes", parse_string_or_integer)?,
        uniforms: parse_named_values(&table, "uniforms", parse_uniform_components)?,
    };

    // The digest includes the location, so two materials with GLSL never have equal state and are never folded.
    Ok(Shared::new(compute_digest(format!("{glsl:?}")), glsl))
}

/// Applies `parse_value` to each entry of the table at `key`, and pairs the result with the entry's name.
fn parse_named_values<T>(
    table: &Table<'_>,
    key: &str,
    parse_value: fn(&Field<'_>) -> Result<T, Error>,
) -> Result<Vec<(String, T)>, Error> {
    table.parse_entries(key)?.into_iter().map(|(name, field)| Ok((name.into(), parse_value(&field)?))).collect()
}

/// Parses a string, or converts an integer to one, so that a macro's value needs no quotes.
fn parse_string_or_integer(field: &Field<'_>) -> Result<String, Error> {
    match field.kind() {
        ValueKind::Integer(integer) => Ok(integer.to_string()),
        _ => field.parse::<&str>().map(String::from),
    }
}

/// Flattens a number, a boolean (0 or 1), a hex color (linear RGBA), or nested arrays of those.
fn parse_uniform_components(field: &Field<'_>) -> Result<Vec<f64>, Error> {
    match field.kind() {
        ValueKind::Array { .. } => {
            let mut components = Vec::new();
            for element in field.parse_array()? {
                components.extend(parse_uniform_components(&element)?);
            }
            Ok(components)
        }
        ValueKind::Boolean(boolean) => Ok(vec![f64::from(boolean)]),
        ValueKind::String(_) => {
            let color: Color = field.parse()?;
            Ok([color.r, color.g, color.b, color.a].map(f64::from).into())
        }
        _ => Ok(vec![field.parse()?]),
    }
}
