//! An editor widget for each type of property value.

use super::color_picker::show_color_button;
use eframe::egui::ecolor::{Hsva, HsvaGamma, gamma_u8_from_linear_f32};
use eframe::egui::{DragValue, Key, Slider, SliderClamping, TextEdit, TextStyle, Ui, vec2};
use throng::glam::Mat4;
use throng::{Color, Value};

/// The built-in properties whose range is 0 to 1.
const UNIT_RANGE_PROPERTIES: [&str; 4] = ["metallic", "roughness", "occlusion_strength", "alpha_cutoff"];
/// The limit of a number field, which keeps transforms within the range that the scene accepts.
const MAX_MAGNITUDE: f32 = 1e9;
/// The change of a float property for each point that the pointer is dragged.
const DRAG_SPEED: f32 = 0.01;

/// Shows the editor for the property `name`, and returns whether `value` has changed.
pub fn edit_value(ui: &mut Ui, name: &str, value: &mut Value) -> bool {
    let previous_value = *value;
    match value {
        Value::Float(fraction) if UNIT_RANGE_PROPERTIES.contains(&name) => {
            ui.spacing_mut().slider_width = (ui.available_width() - 56.0).max(30.0);
            ui.add(Slider::new(fraction, 0.0..=1.0).clamping(SliderClamping::Edits));
        }
        Value::Float(number) => edit_floats(ui, std::slice::from_mut(number), DRAG_SPEED),
        Value::Int(number) => _ = ui.add(DragValue::new(number).speed(0.1).update_while_editing(false)),
        Value::Vec2(vector) => edit_floats(ui, vector.as_mut(), DRAG_SPEED),
        Value::Vec3(vector) => edit_floats(ui, vector.as_mut(), DRAG_SPEED),
        Value::Vec4(vector) => edit_floats(ui, vector.as_mut(), DRAG_SPEED),
        Value::Color(color) => edit_color(ui, name, color),
        Value::Mat4(matrix) => edit_matrix(ui, matrix),
    }
    *value != previous_value
}

/// Shows a row of number fields of equal width. `drag_speed` is the change for each point of pointer movement.
pub fn edit_floats(ui: &mut Ui, numbers: &mut [f32], drag_speed: f32) {
    const SPACING: f32 = 3.0;

    ui.spacing_mut().item_spacing.x = SPACING;
    let field_width = ((ui.available_width() + SPACING) / numbers.len() as f32 - SPACING).clamp(24.0, 80.0);
    for number in numbers {
        let previous = *number;
        let field = DragValue::new(number)
            .speed(drag_speed)
            .range(-MAX_MAGNITUDE..=MAX_MAGNITUDE)
            .clamp_existing_to_range(false)
            .custom_formatter(|value, _| format_rounded(value))
            .update_while_editing(false)
            .clip_text(true);
        ui.add_sized(vec2(field_width, ui.spacing().interact_size.y), field);

        // A field that gains and loses focus parses its rounded text, which must not count as an edit.
        if number.is_nan() || format_rounded((*number).into()) == format_rounded(previous.into()) {
            *number = previous;
        }
    }
}

/// Formats `number` with at most six significant digits.
fn format_rounded(number: f64) -> String {
    format!("{number:.5e}").parse().unwrap_or(number).to_string()
}

fn edit_matrix(ui: &mut Ui, matrix: &mut Mat4) {
    let mut rows = matrix.transpose().to_cols_array_2d();
    ui.vertical(|ui| {
        for row in &mut rows {
            ui.horizontal(|ui| edit_floats(ui, row, DRAG_SPEED));
        }
    });
    *matrix = Mat4::from_cols_array_2d(&rows).transpose();
}

/// Shows a color picker and a hexadecimal text field. Both edit the color as 8-bit sRGB with straight alpha.
fn edit_color(ui: &mut Ui, name: &str, color: &mut Color) {
    let srgba = to_srgba(*color);
    let picked_srgba = show_picker(ui, name, srgba);
    let typed_srgba = show_hex_field(ui, name, srgba);
    if let Some(new_srgba) = typed_srgba.or(picked_srgba) {
        *color = replace_changed_channels(*color, new_srgba);
    }
}

fn to_srgba(color: Color) -> [u8; 4] {
    let [r, g, b] = color.rgb().to_array().map(gamma_u8_from_linear_f32);
    [r, g, b, (color.a * 255.0).round() as u8]
}

/// Returns `color` with the channels that differ in `new_srgba` replaced. The others are not rounded to 8 bits.
fn replace_changed_channels(color: Color, new_srgba: [u8; 4]) -> Color {
    let old_srgba = to_srgba(color);
    let [r, g, b, alpha] = new_srgba;
    let new_color = Color::srgb(u32::from_be_bytes([0, r, g, b])).with_alpha(f32::from(alpha) / 255.0);
    let select_color = |index: usize| if new_srgba[index] == old_srgba[index] { color } else { new_color };
    Color::linear(select_color(0).r, select_color(1).g, select_color(2).b).with_alpha(select_color(3).a)
}

/// Returns the new color if the user has changed it in the picker.
fn show_picker(ui: &mut Ui, name: &str, srgba: [u8; 4]) -> Option<[u8; 4]> {
    let to_srgba = |hsva: HsvaGamma| Hsva::from(hsva).to_srgba_unmultiplied();

    // The hue of a gray cannot be recovered from RGB, so the last picked HSV value is reused while it matches.
    let id = ui.make_persistent_id("color");
    let stored_hsva = ui.data(|data| data.get_temp(id)).filter(|&hsva| to_srgba(hsva) == srgba);
    let mut hsva = stored_hsva.unwrap_or_else(|| Hsva::from_srgba_unmultiplied(srgba).into());
    if !show_color_button(ui, name, &mut hsva) {
        return None;
    }
    ui.data_mut(|data| data.insert_temp(id, hsva));
    Some(to_srgba(hsva))
}

/// Returns the color that the user has typed when the field loses focus, unless it is invalid or Esc was pressed.
fn show_hex_field(ui: &mut Ui, name: &str, srgba: [u8; 4]) -> Option<[u8; 4]> {
    // egui's memory holds the text while the field has the focus.
    let id = ui.make_persistent_id("color text");
    let mut text = ui.data_mut(|data| data.remove_temp(id)).unwrap_or_else(|| format_hex_color(srgba));
    let text_edit = TextEdit::singleline(&mut text).id(id).font(TextStyle::Monospace).desired_width(72.0);
    let response = ui.add(text_edit.margin(vec2(4.0, 3.0))).accessible_name(format!("{name} as text"));

    let is_committed = response.lost_focus() && !ui.input(|input| input.key_pressed(Key::Escape));
    let typed_srgba = if is_committed { parse_hex_color(&text) } else { None };
    if response.has_focus() {
        ui.data_mut(|data| data.insert_temp(id, text));
    }
    typed_srgba
}

/// Returns `#rrggbb` for an opaque color, and `#rrggbbaa` otherwise.
fn format_hex_color([r, g, b, alpha]: [u8; 4]) -> String {
    match alpha {
        u8::MAX => format!("#{r:02x}{g:02x}{b:02x}"),
        _ => format!("#{r:02x}{g:02x}{b:02x}{alpha:02x}"),
    }
}

/// Parses `rrggbb` or `rrggbbaa`, with an optional leading `#`.
fn parse_hex_color(text: &str) -> Option<[u8; 4]> {
    let digits = text.trim().trim_start_matches('#');
    let value = u32::from_str_radix(digits, 16).ok()?;
    match digits.len() {
        6 => Some((value << 8 | 0xff).to_be_bytes()),
        8 => Some(value.to_be_bytes()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn editing_one_channel_does_not_round_other_channels() {
        let color = Color::linear(0.123, 4.0, 0.5).with_alpha(0.3);
        let [r, g, _, alpha] = to_srgba(color);
        assert_eq!(replace_changed_channels(color, [r, g, 0, alpha]), Color::linear(0.123, 4.0, 0.0).with_alpha(0.3));
    }
}
