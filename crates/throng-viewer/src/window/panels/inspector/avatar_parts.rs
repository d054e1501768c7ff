//! The Inspector's section for swapping the parts of the selected avatar.

use super::form::RESET_BUTTON_WIDTH;
use crate::window::scene::{LoadedScene, PartSelector, PartSlot};
use crate::window::widgets::{show_labeled_row, show_note};
use anyhow::Result;
use eframe::egui::{Checkbox, ComboBox, Ui};

const EMPTY_SLOT_LABEL: &str = "None";

/// A change that the user has requested for a slot.
struct PartChoice {
    slot_name: String,
    /// `None` empties the slot.
    part_name: Option<String>,
}

/// Shows a row for each slot, and equips the part that the user chooses.
pub fn show_avatar_parts(
    ui: &mut Ui,
    loaded_scene: &mut LoadedScene,
    part_selector: &mut PartSelector,
    skeleton_index: usize,
) -> Result<()> {
    let mut choice = None;
    for slot in &part_selector.slots {
        let part_names = slot.part_names.iter().map(String::as_str);
        let equipped_names: Vec<&str> =
            part_names.filter(|name| part_selector.is_equipped(loaded_scene, skeleton_index, name)).collect();
        choice = show_slot(ui, slot, &equipped_names).or(choice);
    }
    show_note(ui, "The choice of parts is a preview, and is not saved.");

    match choice {
        Some(PartChoice { slot_name, part_name }) => {
            part_selector.equip_part(loaded_scene, skeleton_index, &slot_name, part_name.as_deref())
        }
        None => Ok(()),
    }
}

/// Shows a checkbox if `slot` has a single part, and a combo box otherwise.
fn show_slot(ui: &mut Ui, slot: &PartSlot, equipped_names: &[&str]) -> Option<PartChoice> {
    let create_choice = |part_name: Option<String>| Some(PartChoice { slot_name: slot.name.clone(), part_name });
    let mut choice = None;

    if let [part_name] = &slot.part_names[..] {
        let mut is_equipped = !equipped_names.is_empty();
        if show_labeled_row(ui, part_name, |ui| ui.add(Checkbox::without_text(&mut is_equipped)).clicked()) {
            choice = create_choice(is_equipped.then(|| part_name.clone()));
        }
        return choice;
    }

    show_labeled_row(ui, &slot.name, |ui| {
        let selected_text = if equipped_names.is_empty() { EMPTY_SLOT_LABEL.into() } else { equipped_names.join(", ") };
        ui.set_max_width(ui.available_width() - RESET_BUTTON_WIDTH);
        let combo_box = ComboBox::from_id_salt("part").width(ui.available_width()).truncate();
        combo_box.selected_text(selected_text).show_ui(ui, |ui| {
            if ui.selectable_label(equipped_names.is_empty(), EMPTY_SLOT_LABEL).clicked() {
                choice = create_choice(None);
            }
            for part_name in &slot.part_names {
                if ui.selectable_label(equipped_names.contains(&part_name.as_str()), part_name).clicked() {
                    choice = create_choice(Some(part_name.clone()));
                }
            }
        });
    });
    choice
}
