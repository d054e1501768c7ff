//! The editable text of a scene file.

use super::command::{Edit, SettingsPath};
use super::format::{format_float_array, format_key, format_string};
use super::splice::{PathLookup, PathSegment};
use super::values::{
    add_name, parse_item, parse_names, remove_name, set_floats, set_names, set_property_value, set_scalar, set_scale,
    set_string,
};
use crate::error::{Error, ErrorKind, Location, WithLocation};
use crate::limits::{MAX_SCENE_FILE_BYTES, MemoryBudget, check_limit};
use crate::paths::is_scene_file_path;
use crate::scene_file::parse_toml;
use crate::text::{decode_text, normalize_name};
use std::path::{Path, PathBuf};
use std::{borrow::Cow, collections::HashSet};
use throng::glam::Vec3;
use toml_edit::{Document, Item};

/// The transform keys of an entry of `[[objects]]`, with defaults for those that are absent or invalid.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PlacementTransform {
    /// The position relative to the parent, in meters.
    pub position: Vec3,
    /// The rotation about the parent's X, then Y, then Z axis, in degrees.
    pub rotation_degrees: Vec3,
    /// The scale factor along each axis.
    pub scale: Vec3,
}

/// The text of a scene file. An edit changes as few bytes as possible, so comments, key order and line endings are
/// preserved.
///
/// The text is always valid TOML. It is validated as a scene only when a [`Model`](crate::Model) is made from it.
#[derive(Clone, Debug)]
pub struct SceneFile {
    path: PathBuf,
    document: Document<String>,
}

impl SceneFile {
    /// Returns whether a file at `path` is read as a scene file instead of as glTF.
    pub fn is_scene_file_path(path: &Path) -> bool {
        is_scene_file_path(path)
    }

    /// Parses `bytes` as the content of the file at `path`, which need not exist yet. UTF-8 text keeps its byte-order
    /// mark, and UTF-16 text is converted to UTF-8.
    ///
    /// # Errors
    ///
    /// - [`ErrorKind::InvalidEncoding`] or [`ErrorKind::Malformed`] if `bytes` are not valid TOML text.
    /// - [`ErrorKind::LimitExceeded`] or [`ErrorKind::OutOfMemory`] if the text is too large to parse.
    pub fn new(path: impl Into<PathBuf>, bytes: impl AsRef<[u8]>) -> Result<Self, Error> {
        let path = path.into();
        let location = Location::from_path(&path);
        let text = match str::from_utf8(bytes.as_ref()) {
            Ok(text) => Cow::Borrowed(text),
            Err(_) => decode_text(bytes.as_ref()).with_location(&location)?,
        };

        check_limit("bytes", text.len() as u64, MAX_SCENE_FILE_BYTES).with_location(&location)?;
        let document = parse_toml(&text, &MemoryBudget::default(), &location)?;
        Ok(Self { path, document })
    }

    /// Creates a scene file that places each of `models` once. Each entry is the path of a glTF file, relative to the
    /// directory of `path`, and a position. Objects are named after the file stems, with a suffix for duplicates.
    ///
    /// # Errors
    ///
    /// Returns the errors of [`SceneFile::new`] for the generated text.
    pub fn from_models(path: impl Into<PathBuf>, models: &[(String, Vec3)]) -> Result<Self, Error> {
        let mut text = String::from("version = 1\n");
        let mut used_names = HashSet::new();
        for (model_path, position) in models {
            let stem = Path::new(model_path).file_stem().unwrap_or_default().to_string_lossy();
            let name = allocate_unique_name(&stem, &mut used_names);
            let quoted_name = format_string(&name);

            text += &format!("\n[models.{}]\nfile = {}\n", format_key(&name), format_string(model_path));
            text += &format!("\n[[objects]]\nname = {quoted_name}\nmodel = {quoted_name}\n");
            if *position != Vec3::ZERO {
                text += &format!("position = {}\n", format_float_array(&position.to_array()));
            }
        }
        Self::new(path, text)
    }

    /// Returns the path that was passed to the constructor.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Returns the whole text, including all edits.
    pub fn text(&self) -> &str {
        self.document.raw()
    }

    /// Returns the `model` key of the entry of `[[objects]]` at `placement_index`.
    pub fn model_name(&self, placement_index: usize) -> Option<String> {
        self.find_model_name(placement_index).map(String::from)
    }

    /// Returns whether the table at `target` has the key `key_path`, such as `["order"]` or `["values", "sway"]`.
    /// Inherited settings and glTF `extras` are not considered.
    pub fn has_key(&self, target: &SettingsPath, key_path: &[&str]) -> bool {
        self.find_item(target, key_path).is_some()
    }

    /// Returns the `tags` in the table at `target`, without inherited tags.
    pub fn tags(&self, target: &SettingsPath) -> Vec<String> {
        parse_names(self.find_item(target, &["tags"]))
    }

    /// Returns the transform of the entry of `[[objects]]` at `placement_index`.
    pub fn placement_transform(&self, placement_index: usize) -> PlacementTransform {
        let target = SettingsPath { placement_index, node_name: None };
        let parse_vector = |key| {
            let item = self.find_item(&target, &[key])?;
            parse_item::<Vec3>(item).or_else(|| parse_item(item).map(Vec3::splat))
        };
        PlacementTransform {
            position: parse_vector("position").unwrap_or(Vec3::ZERO),
            rotation_degrees: parse_vector("rotation").unwrap_or(Vec3::ZERO),
            scale: parse_vector("scale").unwrap_or(Vec3::ONE),
        }
    }

    /// Applies `edit` to the table at `target`.
    ///
    /// # Errors
    ///
    /// The text is unchanged after an error.
    ///
    /// - [`ErrorKind::IndexOutOfRange`] if `target.placement_index` is not an entry of `[[objects]]`.
    /// - [`ErrorKind::MissingKey`] if `target` names a node, but the entry has no `model`.
    /// - The errors of [`SceneFile::new`] if the edited text cannot be parsed.
    #[doc(alias = "apply_edit")]
    pub fn edit(&mut self, target: &SettingsPath, edit: &Edit) -> Result<(), Error> {
        let edited_text = self.compute_edited_text(target, edit).with_location(&Location::from_path(&self.path))?;
        if let Some(text) = edited_text {
            *self = Self::new(&self.path, text)?;
        }
        Ok(())
    }

    /// Returns the text with `edit` applied, or `None` if the edit changes nothing.
    fn compute_edited_text(&self, target: &SettingsPath, edit: &Edit) -> Result<Option<String>, ErrorKind> {
        let look_up = |key| self.look_up_key(target, &[key]);
        Ok(match edit {
            Edit::Visible(is_visible) => set_scalar(&look_up("visible")?, *is_visible),
            Edit::Order(order) => set_scalar(&look_up("order")?, *order),
            Edit::CastShadows(is_enabled) => set_scalar(&look_up("cast_shadows")?, *is_enabled),
            Edit::ReceiveShadows(is_enabled) => set_scalar(&look_up("receive_shadows")?, *is_enabled),
            Edit::Merging(merging) => set_string(&look_up("merging")?, &format!("{merging:?}").to_lowercase()),
            Edit::AddTag(name) => add_name(&look_up("tags")?, name),
            Edit::RemoveTag(name) => remove_name(&look_up("tags")?, name),
            Edit::Layers(names) => set_names(&look_up("layers")?, names),
            Edit::Properties(set_name) => set_string(&look_up("properties")?, set_name),
            Edit::Value { name, value } => set_property_value(&self.look_up_key(target, &["values", name])?, value),
            Edit::Position(position) => set_floats(&look_up("position")?, &position.to_array()),
            Edit::Rotation(degrees) => set_floats(&look_up("rotation")?, &degrees.to_array()),
            Edit::Scale(scale) => set_scale(&look_up("scale")?, *scale),
            Edit::Reset(key) => look_up(key)?.remove_value(),
            Edit::ResetValue(name) => self.look_up_key(target, &["values", name])?.remove_value(),
            Edit::DeclareTag(name) => add_name(&PathLookup::new(&self.document, &[], &["tags"]), name),
            Edit::DeclareLayer(name) => add_name(&PathLookup::new(&self.document, &[], &["layers"]), name),
        })
    }

    fn placement_count(&self) -> usize {
        match self.document.get("objects") {
            Some(Item::ArrayOfTables(tables)) => tables.len(),
            Some(item) => item.as_array().map_or(0, |array| array.len()),
            None => 0,
        }
    }

    fn find_model_name(&self, placement_index: usize) -> Option<&str> {
        self.document.get("objects")?.get(placement_index)?.get("model")?.as_str()
    }

    /// Returns the existing key of `[models.MODEL.nodes]` that equals `node_name` after Unicode normalization.
    fn find_node_key(&self, model_name: &str, node_name: &str) -> Option<&str> {
        let nodes = self.document.get("models")?.get(model_name)?.get("nodes")?.as_table_like()?;
        nodes.iter().map(|(key, _)| key).find(|key| normalize_name(key) == normalize_name(node_name))
    }

    fn find_item<'a>(&'a self, target: &'a SettingsPath, key_path: &[&'a str]) -> Option<&'a Item> {
        self.look_up_key(target, key_path).ok()?.item
    }

    /// Follows `key_path` from the table at `target`.
    fn look_up_key<'a>(&'a self, target: &'a SettingsPath, key_path: &[&'a str]) -> Result<PathLookup<'a>, ErrorKind> {
        let index = target.placement_index;
        let length = self.placement_count();
        if index >= length {
            return Err(ErrorKind::IndexOutOfRange { list: "objects".into(), index, length });
        }

        let Some(node_name) = target.node_name.as_deref() else {
            return Ok(PathLookup::new(
                &self.document,
                &[PathSegment::Key("objects"), PathSegment::Index(index)],
                key_path,
            ));
        };
        let Some(model_name) = self.find_model_name(index) else {
            return Err(ErrorKind::MissingKey { key: format!("objects[{index}].model") });
        };
        let node_key = self.find_node_key(model_name, node_name).unwrap_or(node_name);
        Ok(PathLookup::new(&self.document, &["models", model_name, "nodes", node_key].map(PathSegment::Key), key_path))
    }
}

/// Returns the first of `stem`, `stem-2`, `stem-3` and so on that is not in `used_names`, and inserts it.
fn allocate_unique_name(stem: &str, used_names: &mut HashSet<String>) -> String {
    let mut name = stem.to_string();
    let mut suffix = 1;
    while !used_names.insert(name.clone()) {
        suffix += 1;
        name = format!("{stem}-{suffix}");
    }
    name
}
