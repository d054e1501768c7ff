//! The Inspector, which shows and edits the settings of the selected object.

mod avatar_parts;
mod color_picker;
mod form;
mod header;
mod mask_editor;
mod value_editors;

use crate::window::scene::{Gesture, Session};
use crate::window::widgets::show_section;
use anyhow::Result;
use avatar_parts::show_avatar_parts;
use eframe::egui::Ui;
use form::SettingsForm;
use header::show_header;

/// Shows the Inspector, and applies the user's edits to `session`.
pub fn show_inspector(ui: &mut Ui, session: &mut Session) -> Result<()> {
    let Session { loaded_scene, selection, document, part_selector, .. } = session;
    let Some(selection) = selection else {
        ui.add_space(8.0);
        ui.weak("Click an object in the viewport or in the outline.");
        return Ok(());
    };
    let file = document.as_ref().map(|document| &*document.file);
    let linked_item_index = show_header(ui, loaded_scene, selection, file);

    let mut edits = Vec::new();
    let mut parts_result = Ok(());
    // The widgets' ids depend on the item, so that partly typed text does not carry over to another object.
    ui.push_id(selection.item_index, |ui| {
        let model = loaded_scene.imported_file().map(|imported| &*imported.model);
        edits = SettingsForm::new(file, model, selection.settings_path.clone()).show(ui, selection);

        if let Some(skeleton_index) = selection.skeleton_index
            && !part_selector.slots.is_empty()
        {
            show_section(ui, "Avatar's parts", |ui| {
                parts_result = show_avatar_parts(ui, loaded_scene, part_selector, skeleton_index);
            });
        }
    });

    let gesture = if ui.input(|input| input.pointer.any_down()) { Gesture::Dragging } else { Gesture::Finished };
    session.apply_edits(edits, gesture)?;
    if linked_item_index.is_some() {
        session.select_item(linked_item_index);
    }
    parts_result
}
