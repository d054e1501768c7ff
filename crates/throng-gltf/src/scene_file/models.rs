//! Parses `[models.NAME]`, and reads the glTF files that the models refer to.

use super::numbers::parse_non_negative;
use crate::declarations::Declarations;
use crate::error::{Error, ErrorKind, WithLocation};
use crate::flatten::flatten_nodes;
use crate::gltf::read_gltf;
use crate::paths::{is_scene_file_path, resolve_path};
use crate::settings::{Field, Settings, SettingsOrigin, Table};
use crate::source::Source;
use crate::text::normalize_name;
use crate::tree::{LodLevel, Node, Renderable};
use indexmap::IndexMap;
use std::path::{Path, PathBuf};
use std::{collections::HashMap, sync::Arc};

/// The node tree of each model, by the model's name.
pub(super) type ModelTrees = IndexMap<String, Vec<Node>>;

/// Reads all models of the scene file `scene_path`, and declares the tags and layers that their `extras` use.
pub(super) fn read_models(
    root: &Table<'_>,
    scene_path: &Path,
    source: &Source<'_>,
    declarations: &mut Declarations,
) -> Result<ModelTrees, Error> {
    let mut reader = ModelReader { scene_path, source, trees_by_path: HashMap::new() };
    let mut models = ModelTrees::new();

    for (name, field) in root.parse_entries("models")? {
        let table = field.parse_table(&["file", "lods", "nodes"])?;
        let mut nodes = match (table.get("file"), table.get("lods")) {
            (Some(file_field), None) => reader.read_tree(file_field)?.to_vec(),
            (None, Some(lods_field)) => vec![reader.read_lod_group(lods_field)?],
            (Some(_), Some(_)) => {
                return Err(field.location.to_error(ErrorKind::ConflictingKeys { first: "file", second: "lods" }));
            }
            (None, None) => {
                let expected = "the key \"file\" or \"lods\"".into();
                return Err(field.location.to_error(ErrorKind::InvalidSetting { expected, actual: "neither".into() }));
            }
        };

        declarations.declare_names_in_extras(&nodes)?;
        append_node_settings(&table, &mut nodes)?;
        models.insert(name.into(), nodes);
    }
    Ok(models)
}

/// Appends each `[models.NAME.nodes.NODE]` table to the settings of all `nodes` called `NODE`.
fn append_node_settings(model_table: &Table<'_>, nodes: &mut [Node]) -> Result<(), Error> {
    let mut indices_by_name: IndexMap<String, Vec<usize>> = IndexMap::new();
    for (node_index, node) in nodes.iter().enumerate() {
        if let Some(name) = &node.name {
            indices_by_name.entry(normalize_name(name).into()).or_default().push(node_index);
        }
    }

    for (name, field) in model_table.parse_entries("nodes")? {
        let settings = Arc::new(Settings::parse(&field.parse_table(Settings::KEYS)?, SettingsOrigin::SceneFile)?);
        let Some(node_indices) = indices_by_name.get(&*normalize_name(name)) else {
            let known_names = indices_by_name.keys().map(String::as_str);
            return Err(field.location.to_error(ErrorKind::unknown_name("node", name, known_names)));
        };
        for &node_index in node_indices {
            nodes[node_index].settings.push(settings.clone());
        }
    }
    Ok(())
}

/// Reads each glTF file once.
struct ModelReader<'a> {
    scene_path: &'a Path,
    source: &'a Source<'a>,
    trees_by_path: HashMap<PathBuf, Vec<Node>>,
}

impl ModelReader<'_> {
    /// Returns the nodes of the glTF file that `path_field` names, and reserves the memory for one copy of them.
    fn read_tree(&mut self, path_field: &Field<'_>) -> Result<&[Node], Error> {
        let location = &path_field.location;
        let path = resolve_path(self.scene_path, path_field.parse()?).with_location(location)?;
        if is_scene_file_path(&path) {
            return Err(path_field.to_mismatch_error("a glTF file"));
        }

        if !self.trees_by_path.contains_key(&path) {
            let bytes = self.source.read_file(&path).with_location(location)?;
            self.trees_by_path.insert(path.clone(), read_gltf(&path, &bytes, self.source)?);
        }

        let nodes = &self.trees_by_path[&path];
        self.source.budget.reserve::<Node>(nodes.len()).with_location(location)?;
        Ok(nodes)
    }

    /// Builds one node from a `lods` array. Each level is a whole glTF file, flattened into one list of parts.
    fn read_lod_group(&mut self, lods_field: &Field<'_>) -> Result<Node, Error> {
        let budget = &self.source.budget;
        let mut levels = Vec::new();
        for level_field in lods_field.parse_array()? {
            let table = level_field.parse_table(&["file", "height"])?;
            let nodes = self.read_tree(table.get_required("file")?)?;
            levels.push(LodLevel {
                parts: flatten_nodes(nodes, |root| root.transform, budget).with_location(&level_field.location)?,
                min_screen_height: table.parse_with("height", parse_non_negative)?.unwrap_or(0.0),
            });
        }

        let renderable = Renderable::from_lod_levels(levels).with_location(&lods_field.location)?;
        Ok(Node { renderable, ..Node::default() })
    }
}
