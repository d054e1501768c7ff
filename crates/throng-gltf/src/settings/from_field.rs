//! Parses strings, numbers, vectors, colors and property values from a [`Field`].

use super::field::{Field, FromField};
use super::input::ValueKind;
use crate::error::Error;
use throng::glam::{Mat4, Vec3, Vec4};
use throng::{Color, PropertyType, Value};

/// Parses the value of a property of type `property_type`. A `Vec3` property also accepts a hex color.
pub(crate) fn parse_property_value(field: &Field<'_>, property_type: PropertyType) -> Result<Value, Error> {
    Ok(match property_type {
        PropertyType::Float => Value::Float(field.parse()?),
        PropertyType::Int => Value::Int(field.parse()?),
        PropertyType::Vec2 => Value::Vec2(field.parse::<[f32; 2]>()?.into()),
        PropertyType::Vec3 if field.is_string() => Value::Vec3(field.parse::<Color>()?.rgb()),
        PropertyType::Vec3 => Value::Vec3(field.parse()?),
        PropertyType::Vec4 => Value::Vec4(field.parse::<[f32; 4]>()?.into()),
        PropertyType::Color => Value::Color(field.parse()?),
        PropertyType::Mat4 => Value::Mat4(Mat4::from_cols_array(&field.parse()?)),
    })
}

/// Parses an integer in the range of `T`. A float without a fractional part is accepted, because exporters such as
/// Blender write integers as `1.0`. `expected` describes the range in the error message.
fn parse_integer<T: TryFrom<i64>>(field: &Field<'_>, expected: &str) -> Result<T, Error> {
    if let Ok(number) = field.parse::<f64>()
        && number.fract() == 0.0
        && let Ok(integer) = T::try_from(number as i64)
    {
        return Ok(integer);
    }
    Err(field.to_mismatch_error(expected))
}

/// Parses `#rrggbb` or `#rrggbbaa`. The color channels are sRGB-encoded, and alpha is linear.
fn parse_hex_color(text: &str) -> Option<Color> {
    let digits = text.strip_prefix('#')?;
    if !digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
        return None;
    }
    let bits = u32::from_str_radix(digits, 16).ok()?;
    match digits.len() {
        6 => Some(Color::srgb(bits)),
        8 => Some(Color::srgb(bits >> 8).with_alpha(f32::from(bits as u8) / 255.0)),
        _ => None,
    }
}

/// Parses an array of three or four linear components, of which red, green and blue must not be negative.
fn parse_linear_color(field: &Field<'_>) -> Option<Color> {
    let color = match field.parse::<Vec3>() {
        Ok(rgb) => Color::from(rgb),
        Err(_) => Color::from(Vec4::from_array(field.parse().ok()?)),
    };
    (color.rgb().min_element() >= 0.0).then_some(color)
}

impl<'a> FromField<'a> for &'a str {
    fn from_field(field: &Field<'a>) -> Result<Self, Error> {
        match field.kind() {
            ValueKind::String(text) => Ok(text),
            _ => Err(field.to_mismatch_error("a string")),
        }
    }
}

/// Also accepts 0 and 1, because older Blender versions export boolean custom properties as numbers.
impl FromField<'_> for bool {
    fn from_field(field: &Field<'_>) -> Result<Self, Error> {
        if let ValueKind::Boolean(boolean) = field.kind() {
            return Ok(boolean);
        }
        match field.parse::<u8>() {
            Ok(0) => Ok(false),
            Ok(1) => Ok(true),
            _ => Err(field.to_mismatch_error("true or false")),
        }
    }
}

/// Accepts only numbers that are also finite as `f32`.
impl FromField<'_> for f64 {
    fn from_field(field: &Field<'_>) -> Result<Self, Error> {
        match field.kind() {
            ValueKind::Integer(integer) => Ok(integer as f64),
            ValueKind::Float(float) if (float as f32).is_finite() => Ok(float),
            _ => Err(field.to_mismatch_error("a finite number")),
        }
    }
}

impl FromField<'_> for f32 {
    fn from_field(field: &Field<'_>) -> Result<Self, Error> {
        Ok(field.parse::<f64>()? as f32)
    }
}

impl FromField<'_> for i32 {
    fn from_field(field: &Field<'_>) -> Result<Self, Error> {
        parse_integer(field, "a signed 32-bit integer")
    }
}

impl FromField<'_> for u32 {
    fn from_field(field: &Field<'_>) -> Result<Self, Error> {
        parse_integer(field, "an unsigned 32-bit integer")
    }
}

impl FromField<'_> for u8 {
    fn from_field(field: &Field<'_>) -> Result<Self, Error> {
        parse_integer(field, "an integer from 0 to 255")
    }
}

impl<'a, T: FromField<'a>, const N: usize> FromField<'a> for [T; N] {
    fn from_field(field: &Field<'a>) -> Result<Self, Error> {
        // A value that is not an array has no elements, so it fails the length check below.
        let elements = field.parse_array().unwrap_or_default();
        let values: Vec<T> = elements.iter().map(T::from_field).collect::<Result<_, _>>()?;
        values.try_into().map_err(|_| field.to_mismatch_error(&format!("an array of {N} numbers")))
    }
}

impl FromField<'_> for Vec3 {
    fn from_field(field: &Field<'_>) -> Result<Self, Error> {
        field.parse().map(Vec3::from_array)
    }
}

impl FromField<'_> for Color {
    fn from_field(field: &Field<'_>) -> Result<Self, Error> {
        let color = match field.kind() {
            ValueKind::String(text) => parse_hex_color(text),
            _ => parse_linear_color(field),
        };
        let expected = "a color: \"#rrggbb\", \"#rrggbbaa\", or 3 or 4 numbers of 0 or more";
        color.ok_or_else(|| field.to_mismatch_error(expected))
    }
}
