//! Reads scene files (`NAME.throng.toml`). `docs/scene-file.md` is the reference for the format.
//!
//! The meaning of a version 1 file must never change. Defaults that the reference lists are therefore written out in
//! these modules instead of being taken from the core's `Default` implementations.

mod environment;
mod glsl;
mod lights;
mod material;
mod models;
mod numbers;
mod passes;
mod placement;
mod property_set;
mod toml;

pub(crate) use toml::parse_toml;

use crate::declarations::Declarations;
use crate::error::{Error, ErrorKind, Location, WithLocation};
use crate::limits::{MAX_SCENE_FILE_BYTES, check_limit};
use crate::render_settings::RenderSettings;
use crate::settings::{Field, LineIndex, Name, Table};
use crate::source::Source;
use crate::text::decode_text;
use crate::tree::Node;
use std::path::Path;

const FORMAT_VERSION: i32 = 1;

const ROOT_KEYS: &[&str] = &[
    "version",
    "tags",
    "layers",
    "property_sets",
    "materials",
    "models",
    "objects",
    "node_lists",
    "passes",
    "environment",
    "lights",
    "shadows",
    "camera",
];

/// Parses the scene file `path` from `bytes`, reads the files that it refers to, and fills `declarations`.
pub(crate) fn read_scene_file(
    path: &Path,
    bytes: &[u8],
    source: &Source<'_>,
    declarations: &mut Declarations,
) -> Result<(Vec<Node>, RenderSettings), Error> {
    let location = Location::from_path(path);
    check_limit("bytes", bytes.len() as u64, MAX_SCENE_FILE_BYTES).with_location(&location)?;
    let text = decode_text(bytes).with_location(&location)?;
    let document = parse_toml::<&str>(&text, &source.budget, &location)?;

    let line_index = LineIndex::new(&text);
    let root = parse_root_table(&Field { location, value: document.as_table(), line_index: Some(&line_index) })?;

    declarations.tags.declare_names(&root.parse::<Vec<Name>>("tags")?.unwrap_or_default())?;
    declarations.layers.declare_names(&root.parse::<Vec<Name>>("layers")?.unwrap_or_default())?;
    for (name, field) in root.parse_entries("property_sets")? {
        declarations.property_sets.insert(name.into(), property_set::parse_property_set(name, &field)?.into());
    }
    declarations.materials = material::read_materials(&root, path, source)?;

    let models = models::read_models(&root, path, source, declarations)?;
    let nodes = placement::parse_objects(&root, &models, &source.budget)?;

    let render_settings = RenderSettings {
        passes: passes::parse_passes(&root, declarations, &nodes)?,
        environment: root.parse_with("environment", environment::parse_environment)?,
        has_exposure: root.parse_entries("environment")?.iter().any(|(key, _)| *key == "exposure"),
        lights: root.parse_array("lights")?.iter().map(lights::parse_light).collect::<Result<_, _>>()?,
        shadows: root.parse_with("shadows", lights::parse_shadows)?,
        camera: root.parse_with("camera", environment::parse_camera)?,
    };
    Ok((nodes, render_settings))
}

/// Validates the version and the keys of the top-level table.
fn parse_root_table<'a>(root: &Field<'a>) -> Result<Table<'a>, Error> {
    // The version is checked before the keys, because a later version may have keys that are unknown here.
    if let Some((_, field)) = root.parse_entries()?.iter().find(|(key, _)| *key == "version") {
        let version: i32 = field.parse()?;
        if version != FORMAT_VERSION {
            let requirement = format!("scene file version {version} (this program reads version {FORMAT_VERSION})");
            return Err(field.location.to_error(ErrorKind::Unsupported { requirement }));
        }
    }

    let table = root.parse_table(ROOT_KEYS)?;
    if table.get("version").is_none() {
        return Err(table.location.to_error(ErrorKind::MissingVersion { expected: FORMAT_VERSION }));
    }
    Ok(table)
}
