//! Formats keys and values as TOML text.

use throng::{Color, Value};

/// Formats a basic string. JSON escapes are valid in TOML, which in addition forbids a literal U+007F.
pub(super) fn format_string(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('\x7f', "\\u007f")
}

/// Formats one key, with quotes only if TOML requires them.
pub(super) fn format_key(key: &str) -> String {
    let is_bare = !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    if is_bare { key.into() } else { format_string(key) }
}

/// Formats a literal string if `old_text` is one and `text` needs no escapes, and otherwise a basic string.
pub(super) fn format_string_like(text: &str, old_text: &str) -> String {
    let needs_escapes = text.contains(|character: char| character == '\'' || character.is_control());
    if old_text.starts_with('\'') && !needs_escapes { format!("'{text}'") } else { format_string(text) }
}

pub(super) fn format_float_array(floats: &[f32]) -> String {
    format_array(floats.iter().copied().map(format_float))
}

/// Formats `value` so that it is parsed back exactly. A hex color has the quotes and letter case of `old_text`.
pub(super) fn format_property_value(value: &Value, old_text: &str) -> String {
    match *value {
        Value::Float(float) => format_float(float),
        Value::Int(integer) => integer.to_string(),
        Value::Color(color) if let Some(hex_color) = format_hex_color(color) => {
            let is_uppercase = old_text.contains(|character: char| character.is_ascii_uppercase());
            format_string_like(&if is_uppercase { hex_color.to_uppercase() } else { hex_color }, old_text)
        }
        _ => format_float_array(bytemuck::cast_slice(value.words())),
    }
}

pub(super) fn format_array(elements: impl Iterator<Item = String>) -> String {
    format!("[{}]", elements.collect::<Vec<_>>().join(", "))
}

/// Returns the shortest text that is parsed as the same `f32`.
pub(super) fn format_float(float: f32) -> String {
    let text = format!("{float:?}");
    text.strip_suffix(".0").unwrap_or(&text).into()
}

/// Formats `color` as `#rrggbb` or `#rrggbbaa`. Returns `None` if 8-bit sRGB cannot represent it exactly.
fn format_hex_color(color: Color) -> Option<String> {
    let find_srgb_byte = |linear: f32| (0..=255).find(|&byte| Color::srgb(byte).b == linear);
    let red = find_srgb_byte(color.r)?;
    let green = find_srgb_byte(color.g)?;
    let blue = find_srgb_byte(color.b)?;
    let alpha = (0..=u8::MAX).find(|&byte| f32::from(byte) / 255.0 == color.a)?;

    let alpha_digits = if alpha == u8::MAX { String::new() } else { format!("{alpha:02x}") };
    Some(format!("#{red:02x}{green:02x}{blue:02x}{alpha_digits}"))
}
