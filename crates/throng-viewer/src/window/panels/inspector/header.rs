//! The top of the Inspector: the selected object's name, a summary, and a link to a related ancestor.

use crate::common::stats::format_count;
use crate::window::scene::{LoadedScene, Selection};
use crate::window::theme;
use crate::window::widgets::show_note;
use eframe::egui::{CursorIcon, Label, RichText, Sense, Ui};
use throng_gltf::{SceneFile, SettingsPath};

/// Shows the header. If the user has clicked the link, returns the index of the item to select.
pub fn show_header(
    ui: &mut Ui,
    loaded_scene: &LoadedScene,
    selection: &Selection,
    file: Option<&SceneFile>,
) -> Option<u32> {
    let item = loaded_scene.tree.item(selection.item_index);
    ui.add(Label::new(RichText::new(item.to_string()).heading().strong()).truncate());
    show_note(ui, format_summary(loaded_scene, selection, file));

    let ancestor_index = show_edit_scope(ui, loaded_scene, selection, file)?;
    let link_text = RichText::new(format!("Select {}", loaded_scene.tree.item(ancestor_index))).color(theme::ACCENT);
    let link = ui.add(Label::new(link_text).truncate().sense(Sense::click())).on_hover_cursor(CursorIcon::PointingHand);
    link.clicked().then_some(ancestor_index)
}

/// Returns the object's kind, followed by those of its counts that exceed 1. For an LOD group, the vertex and
/// material counts are those of the most detailed level.
fn format_summary(loaded_scene: &LoadedScene, selection: &Selection, file: Option<&SceneFile>) -> String {
    let mut summary = if let Some(SettingsPath { placement_index: placement, node_name: None }) =
        selection.settings_path
        && let Some(model_name) = file.and_then(|file| file.model_name(placement))
    {
        format!("A copy of the model \"{model_name}\"")
    } else {
        loaded_scene.tree.item(selection.item_index).kind.name().to_string()
    };

    let shape = &selection.object.shape;
    let first_level = shape.lod_levels().next().map_or(shape, |(level_shape, _)| level_shape);
    let meshes = first_level.parts().filter_map(|part| loaded_scene.scene.mesh(part.mesh).ok());
    for (count, noun) in [
        (meshes.map(|mesh| mesh.vertices.positions.len()).sum(), "vertices"),
        (first_level.parts().count(), "materials"),
        (shape.lod_levels().count(), "levels"),
        (loaded_scene.tree.children(Some(selection.item_index)).len(), "children"),
    ] {
        if count > 1 {
            summary += &format!(", {} {noun}", format_count(count));
        }
    }
    summary
}

/// Explains what an edit of the object affects, unless it is an entry of `[[objects]]`. Returns the index of the
/// ancestor that the user may want to edit instead.
fn show_edit_scope(
    ui: &mut Ui,
    loaded_scene: &LoadedScene,
    selection: &Selection,
    file: Option<&SceneFile>,
) -> Option<u32> {
    let parent_index = loaded_scene.tree.item(selection.item_index).parent_index;
    let Some(file) = file else {
        show_note(ui, "A demo is generated, so edits to it are not saved.");
        return parent_index;
    };

    match &selection.settings_path {
        Some(SettingsPath { node_name: None, .. }) => None,
        Some(SettingsPath { placement_index: placement, node_name: Some(_) }) => {
            let model_name = file.model_name(*placement)?;
            show_note(ui, format!("A node of the model \"{model_name}\". Edits apply to all its copies."));
            loaded_scene.find_placement_item(parent_index?)
        }
        None if parent_index.is_none() => {
            show_note(ui, "One copy of the whole file. Select an object in it to edit that object in all copies.");
            None
        }
        None => {
            show_note(ui, "A scene file cannot refer to it, since it is not a named node. It inherits its settings.");
            loaded_scene.find_editable_item(parent_index?)
        }
    }
}
