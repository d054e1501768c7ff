//! The Inspector's editable settings. Each widget changes the selection immediately, and emits the equivalent edit of
//! the scene file.

use super::mask_editor::{MaskChange, MaskEditor, generate_bit_names};
use super::value_editors::{edit_floats, edit_value};
use crate::window::scene::{PlacementTransform, Selection};
use crate::window::theme;
use crate::window::widgets::{show_combo_box, show_labeled_row, show_note, show_section};
use eframe::egui::{Button, Checkbox, ComboBox, DragValue, RichText, Ui, vec2};
use throng::glam::Vec3;
use throng::{Merging, Object};
use throng_gltf::{Edit, Model, SceneFile, SettingsPath};

/// The width that each row reserves at its end for the reset button.
pub const RESET_BUTTON_WIDTH: f32 = 30.0;

const MERGING_OPTIONS: [(Merging, &str); 3] =
    [(Merging::Auto, "Auto"), (Merging::On, "Always merge"), (Merging::Off, "Never merge")];

/// Shows the settings of one object for one frame, and collects the user's edits.
pub struct SettingsForm<'a> {
    /// `file` and `model` are `None` for a demo.
    file: Option<&'a SceneFile>,
    model: Option<&'a Model>,
    /// Where `file` stores the object's settings.
    settings_path: Option<SettingsPath>,
    edits: Vec<Edit>,
}

impl<'a> SettingsForm<'a> {
    pub fn new(file: Option<&'a SceneFile>, model: Option<&'a Model>, settings_path: Option<SettingsPath>) -> Self {
        Self { file, model, settings_path, edits: Vec::new() }
    }

    /// Shows the sections that apply to `selection`, and returns the edits that the user has made in them.
    pub fn show(mut self, ui: &mut Ui, selection: &mut Selection) -> Vec<Edit> {
        let is_demo = self.file.is_none();
        // The objects of a demo inherit nothing, so most settings have no effect on one that has no mesh.
        let has_render_settings = !is_demo || selection.object.shape.parts().next().is_some();

        if let Some(transform) = &mut selection.transform {
            self.show_form_section(ui, "Transform", |form, ui| form.show_transform(ui, transform));
        }
        if !is_demo || !selection.object.values.is_empty() {
            self.show_form_section(ui, "Properties", |form, ui| {
                form.show_property_set(ui, selection);
                form.show_property_values(ui, selection);
            });
        }

        let object = &mut selection.object;
        self.show_form_section(ui, "Drawing", |form, ui| {
            form.show_checkbox(ui, "Visible", "visible", &mut object.visible, Edit::Visible);
            if has_render_settings {
                form.show_render_settings(ui, object);
            }
        });
        if has_render_settings {
            self.show_form_section(ui, "Tags and layers", |form, ui| {
                let tag_declaration = form.show_tags(ui, object);
                let layer_declaration = form.show_layers(ui, object);
                form.edits.extend(tag_declaration);
                form.edits.extend(layer_declaration);
            });
        }
        self.edits
    }

    /// Shows a section, which is disabled if the scene file cannot refer to the object.
    fn show_form_section(&mut self, ui: &mut Ui, title: &str, add_rows: impl FnOnce(&mut Self, &mut Ui)) {
        let is_editable = self.file.is_none() || self.settings_path.is_some();
        show_section(ui, title, |ui| {
            ui.add_enabled_ui(is_editable, |ui| add_rows(self, ui));
        });
    }

    /// Shows a row whose `add_editor` returns an edit when the user changes the setting.
    ///
    /// If the scene file sets `key_path` on this object, the label is highlighted and a button emits `reset_edit`.
    fn show_row(
        &mut self,
        ui: &mut Ui,
        label: &str,
        key_path: &[&str],
        reset_edit: Edit,
        add_editor: impl FnOnce(&mut Ui) -> Option<Edit>,
    ) {
        let is_explicit = self
            .file
            .zip(self.settings_path.as_ref())
            .is_some_and(|(file, settings_path)| file.has_key(settings_path, key_path));
        let label_text = if is_explicit { RichText::new(label).color(theme::ACCENT) } else { RichText::new(label) };
        show_labeled_row(ui, label_text, |ui| {
            let editor_size = vec2((ui.available_width() - RESET_BUTTON_WIDTH).max(0.0), ui.spacing().interact_size.y);
            let editor = ui.allocate_ui(editor_size, |ui| {
                ui.set_min_size(editor_size);
                add_editor(ui)
            });
            self.edits.extend(editor.inner);

            if is_explicit {
                let reset_button = ui
                    .add(Button::new("×").small().frame_when_inactive(false))
                    .accessible_name(format!("Reset {label}"))
                    .on_hover_text("Remove the setting from the file, and inherit it");
                if reset_button.clicked() {
                    self.edits.push(reset_edit);
                }
            }
        });
    }

    /// Shows the row of a setting that has the top-level `key`.
    fn show_setting(
        &mut self,
        ui: &mut Ui,
        label: &str,
        key: &'static str,
        add_editor: impl FnOnce(&mut Ui) -> Option<Edit>,
    ) {
        self.show_row(ui, label, &[key], Edit::Reset(key), add_editor);
    }

    fn show_checkbox(
        &mut self,
        ui: &mut Ui,
        label: &str,
        key: &'static str,
        value: &mut bool,
        to_edit: fn(bool) -> Edit,
    ) {
        self.show_setting(ui, label, key, |ui| {
            let response = ui.add(Checkbox::without_text(value));
            response.changed().then(|| to_edit(*value))
        });
    }

    fn show_transform(&mut self, ui: &mut Ui, transform: &mut PlacementTransform) {
        let mut show_vector = |label, key, vector: &mut Vec3, drag_speed, to_edit: fn(Vec3) -> Edit| {
            self.show_setting(ui, label, key, |ui| {
                let previous = *vector;
                edit_floats(ui, vector.as_mut(), drag_speed);
                (*vector != previous).then(|| to_edit(*vector))
            });
        };
        show_vector("Position", "position", &mut transform.position, 0.02, Edit::Position);
        show_vector("Rotation", "rotation", &mut transform.rotation_degrees, 0.5, Edit::Rotation);
        show_vector("Scale", "scale", &mut transform.scale, 0.01, Edit::Scale);
    }

    fn show_property_set(&mut self, ui: &mut Ui, selection: &Selection) {
        let model = self.model;
        let current_name = selection.property_set.as_ref().map_or("none", |set| &set.name);
        let edit_index = self.edits.len();
        self.show_setting(ui, "Property set", "properties", |ui| show_property_set_list(ui, model, current_name));

        // The file would be invalid if it kept values that the new set does not declare with the same type.
        let (Some(edit), Some(model)) = (self.edits.get(edit_index), model) else { return };
        let chosen_set = model.property_sets().find(|set| matches!(edit, Edit::Properties(name) if *name == set.name));
        let new_properties = &chosen_set.unwrap_or(model.built_in_set()).properties;
        for (name, value) in &selection.object.values {
            let is_declared = new_properties.iter().any(|(key, default)| key == name && default.ty() == value.ty());
            if !is_declared {
                self.edits.push(Edit::ResetValue(name.to_string()));
            }
        }
    }

    fn show_property_values(&mut self, ui: &mut Ui, selection: &mut Selection) {
        for (name, value) in &mut selection.object.values {
            self.show_row(ui, name, &["values", name], Edit::ResetValue(name.to_string()), |ui| {
                let has_changed = edit_value(ui, name, value);
                has_changed.then(|| Edit::Value { name: name.to_string(), value: *value })
            });
        }

        if let Some(model) = self.model
            && selection.property_set.as_ref().is_none_or(|set| set == model.built_in_set())
        {
            show_note(ui, "These multiply the material's values.");
        }
    }

    fn show_render_settings(&mut self, ui: &mut Ui, object: &mut Object) {
        self.show_setting(ui, "Batching", "merging", |ui| {
            let has_changed = show_combo_box(ui, "Merging", &mut object.merging, &MERGING_OPTIONS);
            has_changed.then_some(Edit::Merging(object.merging))
        });
        self.show_setting(ui, "Order", "order", |ui| {
            let field = DragValue::new(&mut object.order).speed(0.05).update_while_editing(false);
            let response = ui.add(field).on_hover_text("Lower orders are drawn first.");
            response.changed().then_some(Edit::Order(object.order))
        });
        self.show_checkbox(ui, "Cast shadows", "cast_shadows", &mut object.cast_shadows, Edit::CastShadows);
        self.show_checkbox(ui, "Receive shadows", "receive_shadows", &mut object.receive_shadows, Edit::ReceiveShadows);
    }

    /// Shows the object's tags. If the user has entered a new name, returns the edit that declares it.
    fn show_tags(&mut self, ui: &mut Ui, object: &mut Object) -> Option<Edit> {
        let names: Vec<String> = match self.model {
            Some(model) => model.tag_names().map(String::from).collect(),
            None => generate_bit_names(object.tags),
        };
        let explicit_names =
            self.file.zip(self.settings_path.as_ref()).map(|(file, settings_path)| file.tags(settings_path));
        let editor = MaskEditor {
            noun: "tag",
            names: &names,
            explicit_names: explicit_names.as_deref(),
            can_add_names: self.model.is_some(),
        };

        let mut declaration = None;
        self.show_setting(ui, "Tags", "tags", |ui| {
            let MaskChange { name, is_set } = editor.show(ui, &mut object.tags)?;
            if !names.contains(&name) {
                declaration = Some(Edit::DeclareTag(name.clone()));
            }
            Some(if is_set { Edit::AddTag(name) } else { Edit::RemoveTag(name) })
        });
        declaration
    }

    /// Shows the object's layers. If the user has entered a new name, returns the edit that declares it.
    fn show_layers(&mut self, ui: &mut Ui, object: &mut Object) -> Option<Edit> {
        let mut layer_mask = u64::from(object.layers);
        let names: Vec<String> = match self.model {
            Some(model) => model.layer_names().map(String::from).collect(),
            None => generate_bit_names(layer_mask),
        };
        let editor =
            MaskEditor { noun: "layer", names: &names, explicit_names: None, can_add_names: self.model.is_some() };

        let mut declaration = None;
        self.show_setting(ui, "Layers", "layers", |ui| {
            let change = editor.show(ui, &mut layer_mask)?;

            // Unlike tags, layers replace the inherited ones, so the edit lists all of them.
            let mut enabled_names = Vec::new();
            for (bit_index, name) in names.iter().enumerate() {
                if layer_mask >> bit_index & 1 == 1 {
                    enabled_names.push(name.clone());
                }
            }
            if !names.contains(&change.name) {
                declaration = Some(Edit::DeclareLayer(change.name.clone()));
                enabled_names.push(change.name);
            }
            Some(Edit::Layers(enabled_names))
        });
        object.layers = layer_mask as u32;
        declaration
    }
}

/// Shows a combo box of the property sets that `model` declares, and returns the edit for the one that was clicked.
fn show_property_set_list(ui: &mut Ui, model: Option<&Model>, current_name: &str) -> Option<Edit> {
    let Some(model) = model.filter(|model| model.property_sets().next().is_some()) else {
        ui.label(current_name).on_hover_text("A scene file declares further sets under [property_sets].");
        return None;
    };

    let mut edit = None;
    ComboBox::from_id_salt("set").width(ui.available_width()).truncate().selected_text(current_name).show_ui(
        ui,
        |ui| {
            for set in model.property_sets() {
                if ui.selectable_label(set.name == current_name, &set.name).clicked() {
                    edit = Some(Edit::Properties(set.name.clone()));
                }
            }
        },
    );
    edit
}
