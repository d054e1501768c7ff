//! An editor for a bit mask whose bits have names, such as an object's tags or layers.

use crate::window::widgets::is_submitted;
use eframe::egui::{Button, TextEdit, TextWrapMode, Ui, vec2};

/// A name that the user has set or cleared.
pub struct MaskChange {
    /// One of [`MaskEditor::names`], or a new name.
    pub name: String,
    pub is_set: bool,
}

/// A toggle button for each named bit, optionally followed by a text field for a new name.
pub struct MaskEditor<'a> {
    /// What a bit is called in the text field's label: `tag` or `layer`.
    pub noun: &'a str,
    /// The name of each bit, starting at bit 0.
    pub names: &'a [String],
    /// If present, a bit that is set and whose name is not in this list is inherited, and cannot be cleared.
    pub explicit_names: Option<&'a [String]>,
    pub can_add_names: bool,
}

impl MaskEditor<'_> {
    /// Shows the editor, and applies the user's change to `mask`. A new name has no bit yet, so it leaves `mask` as is.
    pub fn show(&self, ui: &mut Ui, mask: &mut u64) -> Option<MaskChange> {
        let mut change = None;
        ui.horizontal_wrapped(|ui| {
            for (bit_index, name) in self.names.iter().enumerate() {
                let is_set = *mask >> bit_index & 1 == 1;
                let is_inherited = is_set && self.explicit_names.is_some_and(|explicit| !explicit.contains(name));
                let button = Button::new(name).selected(is_set).wrap_mode(TextWrapMode::Extend);
                let response = ui
                    .add_enabled(!is_inherited, button)
                    .on_disabled_hover_text("It is inherited from a parent, or set in the model's extras.");
                if response.clicked() {
                    *mask ^= 1 << bit_index;
                    change = Some(MaskChange { name: name.clone(), is_set: !is_set });
                }
            }

            if self.can_add_names
                && let Some(name) = self.show_name_field(ui)
            {
                if let Some(bit_index) = self.names.iter().position(|existing| *existing == name) {
                    *mask |= 1 << bit_index;
                }
                change = Some(MaskChange { name, is_set: true });
            }
        });
        change
    }

    /// Returns the trimmed text when the user submits a name that is not empty.
    fn show_name_field(&self, ui: &mut Ui) -> Option<String> {
        // egui's memory holds the text while the field has the focus.
        let id = ui.make_persistent_id(self.noun);
        let mut text: String = ui.data_mut(|data| data.remove_temp(id)).unwrap_or_default();
        if ui.available_size_before_wrap().x < 80.0 {
            ui.end_row();
        }

        let label = format!("New {}", self.noun);
        let text_edit = TextEdit::singleline(&mut text).id(id).hint_text(label.as_str()).desired_width(70.0);
        let response = ui.add(text_edit.margin(vec2(4.0, 2.0))).accessible_name(label);
        if is_submitted(ui, &response) && !text.trim().is_empty() {
            return Some(text.trim().into());
        }
        if response.has_focus() {
            ui.data_mut(|data| data.insert_temp(id, text));
        }
        None
    }
}

/// Returns bit numbers as names, for a demo, which declares none. They cover all set bits of `mask`.
pub fn generate_bit_names(mask: u64) -> Vec<String> {
    const MIN_BIT_COUNT: u32 = 4;

    let bit_count = (u64::BITS - mask.leading_zeros()).max(MIN_BIT_COUNT);
    (0..bit_count).map(|bit_index| bit_index.to_string()).collect()
}
