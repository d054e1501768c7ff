//! Widgets and layout helpers that several panels use.

use super::theme;
use eframe::egui::{
    Align, CollapsingHeader, Color32, ComboBox, Frame, Key, Label, Layout, Rangef, Response, RichText, Sense, Ui,
    UiBuilder, vec2,
};

/// Shows a combo box whose `options` are pairs of a value and its label. `name` is the accessible name. Returns
/// whether `value` has changed.
pub fn show_combo_box<T: Copy + PartialEq>(ui: &mut Ui, name: &str, value: &mut T, options: &[(T, &str)]) -> bool {
    let previous_value = *value;
    let selected_label = options.iter().find(|(option, _)| option == value).map_or("", |(_, label)| label);
    ui.name_inputs(name, |ui| {
        ComboBox::from_id_salt(name).width(60.0).selected_text(selected_label).show_ui(ui, |ui| {
            for &(option, label) in options {
                ui.selectable_value(value, option, label);
            }
        })
    });
    *value != previous_value
}

/// Shows a collapsible section, which is initially open.
pub fn show_section(ui: &mut Ui, title: &str, add_contents: impl FnOnce(&mut Ui)) {
    ui.add_space(4.0);
    let header = CollapsingHeader::new(RichText::new(title).strong()).default_open(true).show_background(true);
    ui.with_layout(Layout::top_down_justified(Align::Min), |ui| {
        ui.visuals_mut().collapsing_header_frame = true;
        header.show_unindented(ui, |ui| ui.vertical(add_contents))
    });
}

/// Shows `label` in a column of fixed width, followed by the widgets of `add_contents`, which get the label as their
/// accessible name.
pub fn show_labeled_row<R>(ui: &mut Ui, label: impl Into<RichText>, add_contents: impl FnOnce(&mut Ui) -> R) -> R {
    let label_size = vec2((ui.available_width() * 0.36).clamp(70.0, 150.0), ui.spacing().interact_size.y);
    let label: RichText = label.into();
    let name = label.text().to_string();
    let scope = ui.push_id(name.clone(), |ui| {
        let row = ui.horizontal(|ui| {
            ui.allocate_ui_with_layout(label_size, Layout::left_to_right(Align::Center), |ui| {
                ui.set_min_size(label_size);
                ui.add(Label::new(label).truncate())
            });
            ui.name_inputs(name, add_contents)
        });
        row.inner
    });
    scope.inner
}

/// Shows small, dimmed text that wraps.
pub fn show_note(ui: &mut Ui, text: impl Into<String>) {
    ui.add(Label::new(RichText::new(text).small().weak()).wrap());
}

/// Shows a colored square followed by `label`.
pub fn show_legend_entry(ui: &mut Ui, color: Color32, label: &str) {
    let (rect, _) = ui.allocate_exact_size(vec2(10.0, 10.0), Sense::hover());
    ui.painter().rect_filled(rect, 2.0, color);
    ui.label(RichText::new(label).small());
}

/// Shows `text` in a full-width box that is tinted with `color`.
pub fn show_alert(ui: &mut Ui, color: Color32, text: &str) {
    show_alert_with_footer(ui, color, text, |_| {});
}

/// Like [`show_alert`], with further widgets below the text.
pub fn show_alert_with_footer(ui: &mut Ui, color: Color32, text: &str, add_footer: impl FnOnce(&mut Ui)) {
    let fill = theme::DARK_BACKGROUND.lerp_to_gamma(color, 0.16);
    Frame::new().fill(fill).stroke((1.0, color.gamma_multiply(0.6))).corner_radius(4).inner_margin(8).show(ui, |ui| {
        ui.take_available_width();
        ui.add(Label::new(RichText::new(text).color(Color32::WHITE)).wrap());
        add_footer(ui);
    });
}

/// The size range of a resizable panel. In a small window `max_size` takes priority over `min_size`, and the panel
/// grows back to `min_size` when the window is enlarged.
pub fn panel_size_range(min_size: f32, max_size: f32) -> Rangef {
    Rangef::new(min_size.min(max_size).max(1.0), max_size.max(1.0))
}

/// Allocates the remaining space of `ui` as a child that clips its contents, so that they never enlarge the panel.
pub fn allocate_clipped_child(ui: &mut Ui) -> Ui {
    let (_, rect) = ui.allocate_space(ui.available_size());
    let mut child = ui.new_child(UiBuilder::new().max_rect(rect));
    child.shrink_clip_rect(rect.expand(2.0));
    child
}

/// Whether the user has pressed Enter in a single-line text field during this frame.
pub fn is_submitted(ui: &Ui, field: &Response) -> bool {
    field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter))
}
