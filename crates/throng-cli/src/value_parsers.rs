//! Parses the values of command-line options. clap adds the option's name and the rejected value to each message.

use clap::builder::{PathBufValueParser, TypedValueParser};
use std::path::PathBuf;
use std::str::FromStr;
use throng::Color;
use throng::glam::DVec3;

/// Accepts a path that has `expected_extension` or no extension. Any other path could be the user's model, which the
/// command must not overwrite.
pub fn output_path_parser(expected_extension: &'static str) -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(move |path| {
        if path.extension().is_some_and(|extension| !extension.eq_ignore_ascii_case(expected_extension)) {
            return Err(format!("expected a .{expected_extension} file"));
        }
        Ok(path)
    })
}

pub fn parse_seconds(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|seconds| (0.0..=1e6).contains(seconds)).ok_or("expected 0 to 1000000 seconds")
}

pub fn parse_size(text: &str) -> Result<[u32; 2], &'static str> {
    let size = parse_array(text, &['x', 'X', '×']).filter(|size| !size.contains(&0));
    size.ok_or("expected a width and a height, as in 1280x720")
}

pub fn parse_sample_count(text: &str) -> Result<u32, &'static str> {
    text.parse().ok().filter(|count| [1, 2, 4, 8, 16].contains(count)).ok_or("expected 1, 2, 4, 8 or 16")
}

/// Parses the sRGB color `RRGGBB`, with an optional leading `#`.
pub fn parse_color(text: &str) -> Result<Color, &'static str> {
    let digits = text.strip_prefix('#').unwrap_or(text);
    // `from_str_radix` alone would accept a leading `+`.
    let has_six_digits = digits.len() == 6 && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
    match u32::from_str_radix(digits, 16) {
        Ok(rgb) if has_six_digits => Ok(Color::srgb(rgb)),
        _ => Err("expected six hexadecimal digits, as in 87ceeb"),
    }
}

/// Parses `X,Y,Z`. Each coordinate must be finite as an `f32`.
pub fn parse_position(text: &str) -> Result<DVec3, &'static str> {
    let position = parse_array(text, &[',']).map(DVec3::from_array).filter(|position| position.as_vec3().is_finite());
    position.ok_or("expected three finite numbers, as in 4,2.5,-6")
}

/// Parses a field of view in degrees, and returns it in radians.
pub fn parse_fov(text: &str) -> Result<f32, &'static str> {
    let degrees = text.parse().ok().filter(|degrees| (0.001..=179.0).contains(degrees));
    degrees.map(f32::to_radians).ok_or("expected 0.001 to 179 degrees")
}

/// Parses exactly `N` values that are delimited by any of `separators`.
fn parse_array<T: FromStr, const N: usize>(text: &str, separators: &[char]) -> Option<[T; N]> {
    let values: Vec<T> = text.split(separators).map(|item| item.trim().parse().ok()).collect::<Option<_>>()?;
    values.try_into().ok()
}
