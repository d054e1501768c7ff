//! Parses `[[objects]]`. Each entry is a placement: a node that has a copy of a model's tree as its descendants.

use super::models::ModelTrees;
use super::numbers::parse_non_negative;
use crate::animation::{ClipKey, InitialPlayback};
use crate::error::{Error, ErrorKind, WithLocation};
use crate::limits::MemoryBudget;
use crate::settings::{Field, Name, Settings, SettingsOrigin, Table};
use crate::tree::{Node, ObjectCounter};
use indexmap::IndexMap;
use std::sync::Arc;
use throng::glam::{Affine3, EulerRot, Quat, Vec3};

/// The keys of a placement other than [`Settings::KEYS`].
const PLACEMENT_KEYS: &[&str] = &["name", "model", "parent", "position", "rotation", "scale", "clip"];

/// A parsed entry of `[[objects]]` whose model has not been copied yet.
struct Placement<'a> {
    node: Node,
    model_nodes: &'a [Node],
    initial_playback: Option<InitialPlayback>,
}

/// Returns the node tree of the scene file. All entries are checked against the limits before any model is copied.
pub(super) fn parse_objects(root: &Table<'_>, models: &ModelTrees, budget: &MemoryBudget) -> Result<Vec<Node>, Error> {
    let valid_keys = [PLACEMENT_KEYS, Settings::KEYS].concat();
    let mut placements = Vec::new();
    let mut indices_by_name = IndexMap::<String, usize>::new();
    let mut counter = ObjectCounter::default();
    let mut node_count = 0;

    for field in root.parse_array("objects")? {
        let table = field.parse_table(&valid_keys)?;
        let node_index = node_count;
        let name: Option<Name> = table.parse("name")?;
        let parent_index = table.parse_with("parent", |field| {
            field.parse::<Name>()?.resolve("earlier object", &indices_by_name).copied()
        })?;
        let model = table.parse_with("model", |field| field.parse::<Name>()?.resolve("model", models))?;
        let model_nodes = model.map(Vec::as_slice).unwrap_or_default();

        let node = Node {
            name: name.as_ref().map(|name| name.text.as_str().into()),
            is_placement: true,
            parent_offset: parent_index.map_or(0, |parent_index| node_index - parent_index),
            transform: parse_transform(&table)?,
            settings: vec![Arc::new(Settings::parse(&table, SettingsOrigin::SceneFile)?)],
            ..Node::default()
        };
        if let Some(Name { text, location }) = name
            && indices_by_name.insert(text.clone(), node_index).is_some()
        {
            return Err(location.to_error(ErrorKind::DuplicateName { category: "object name", name: text }));
        }

        for counted_node in model_nodes.iter().chain([&node]) {
            counter.add_node(counted_node).with_location(&field.location)?;
        }
        budget.reserve::<Node>(1 + model_nodes.len()).with_location(&field.location)?;
        node_count += 1 + model_nodes.len();

        let initial_playback = table.parse_with("clip", |field| parse_playback(field, model_nodes))?;
        placements.push(Placement { node, model_nodes, initial_playback });
    }

    Ok(expand_placements(placements, node_count))
}

/// Returns a list of `node_count` nodes in which each placement is followed by a copy of its model's nodes.
fn expand_placements(placements: Vec<Placement<'_>>, node_count: usize) -> Vec<Node> {
    let mut nodes = Vec::with_capacity(node_count);
    for placement in placements {
        nodes.push(placement.node);
        for (index_in_model, model_node) in placement.model_nodes.iter().enumerate() {
            let node = nodes.push_mut(model_node.clone());
            node.binding.initial_playback = placement.initial_playback;
            // The roots of the model become children of the placement.
            if node.parent_offset == 0 {
                node.parent_offset = index_in_model + 1;
            }
        }
    }
    nodes
}

/// Parses the `clip` key: a clip name or index, or a table with that as its `name` and with playback parameters.
fn parse_playback(field: &Field<'_>, model_nodes: &[Node]) -> Result<InitialPlayback, Error> {
    if !field.is_table() {
        let clip_index = parse_clip_index(field, model_nodes)?;
        return Ok(InitialPlayback { clip_index, time: 0.0, speed: 1.0, is_looped: true });
    }

    let table = field.parse_table(&["name", "time", "speed", "loop"])?;
    Ok(InitialPlayback {
        clip_index: parse_clip_index(table.get_required("name")?, model_nodes)?,
        time: table.parse_with("time", parse_non_negative)?.unwrap_or(0.0),
        speed: table.parse("speed")?.unwrap_or(1.0),
        is_looped: table.parse("loop")?.unwrap_or(true),
    })
}

/// Parses a clip name or index, and looks it up among the clips of `model_nodes`.
fn parse_clip_index(field: &Field<'_>, model_nodes: &[Node]) -> Result<usize, Error> {
    let key = if let Ok(name) = field.parse() {
        ClipKey::Name(name)
    } else if let Ok(index) = field.parse::<u32>() {
        ClipKey::Index(index as usize)
    } else {
        return Err(field.to_mismatch_error("a clip's name or index"));
    };

    let animations = model_nodes.iter().find_map(|node| node.binding.animations.as_ref());
    let clip_index = animations.and_then(|animations| key.find_index(animations));
    clip_index.ok_or_else(|| field.location.to_error(key.to_not_found_error(animations)))
}

/// Parses `scale`, `rotation` and `position`. The rotation is in degrees about the parent's X, then Y, then Z axis.
fn parse_transform(table: &Table<'_>) -> Result<Affine3, Error> {
    let scale = table.parse_with("scale", parse_scale)?.unwrap_or(Vec3::ONE);
    let [x_angle, y_angle, z_angle] = table.parse::<[f32; 3]>("rotation")?.unwrap_or_default().map(f32::to_radians);
    let rotation = Quat::from_euler(EulerRot::XYZEx, x_angle, y_angle, z_angle);
    let position = table.parse("position")?.unwrap_or(Vec3::ZERO);
    Ok(Affine3::from_scale_rotation_translation(scale, rotation, position))
}

/// Parses three scale factors, or one uniform factor.
fn parse_scale(field: &Field<'_>) -> Result<Vec3, Error> {
    if field.is_array() { field.parse() } else { field.parse().map(Vec3::splat) }
}
