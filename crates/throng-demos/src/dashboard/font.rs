//! A stroke font, and symbols in the same style.
//!
//! A path is a comma-separated list of polylines. Each point is two hexadecimal digits, x and y, in grid units. The
//! suffix `~` rounds the corner at that point.

use super::flat_mesh::{Corner, FlatMesh, round_corners};
use throng::glam::{Vec2, vec2};

/// The distance between consecutive glyphs, as a fraction of the text height.
pub const GLYPH_ADVANCE: f32 = 0.88;

/// Returns the path of `character` on a grid 6 units wide and 10 high. It is empty for an unsupported character.
fn glyph_path(character: char) -> &'static str {
    match character {
        '0' | 'O' => "3a 6a~ 60~ 00~ 0a~ 3a",
        '1' => "18 4a 40",
        '2' => "08 0a~ 6a~ 66~ 03~ 00 60",
        '3' => "08 0a~ 6a~ 65~ 25, 35 65~ 60~ 00~ 02",
        '4' => "50 5a 03 63",
        '5' => "6a 0a 06 66~ 60~ 00~ 02",
        '6' => "5a 0a~ 00~ 60~ 66~ 06",
        '7' => "0a 6a 20",
        '8' => "35 05~ 0a~ 6a~ 65~ 35, 35 05~ 00~ 60~ 65~ 35",
        '9' => "10 60~ 6a~ 0a~ 04~ 64",
        'A' => "00 3a 60, 13 53",
        'B' => "05 65~ 60~ 00 0a 6a~ 65~ 35",
        'C' => "68 6a~ 0a~ 00~ 60~ 62",
        'D' => "00 0a 6a~ 60~ 00",
        'E' => "6a 0a 00 60, 05 55",
        'F' => "6a 0a 00, 05 55",
        'G' => "68 6a~ 0a~ 00~ 60~ 65 35",
        'H' => "00 0a, 60 6a, 05 65",
        'I' => "30 3a, 10 50, 1a 5a",
        'K' => "00 0a, 6a 25 60, 05 25",
        'M' => "00 0a 34 6a 60",
        'N' => "00 0a 60 6a",
        'P' => "00 0a 6a~ 64~ 04",
        'R' => "00 0a 6a~ 64~ 04, 34 60",
        'T' => "0a 6a, 3a 30",
        'U' => "0a 00~ 60~ 6a",
        'X' => "00 6a, 0a 60",
        '/' => "10 5a",
        ':' => "32, 37",
        '°' => "3a 5a~ 57~ 27~ 2a~ 3a",
        _ => "",
    }
}

// The paths of symbols are on a grid of 14 by 14 units.
pub const HIGH_BEAM: &str = "72 7c ec~ e2~ 72, 02 42, 05 45, 09 49, 0c 4c";
pub const LANES: &str = "00 4e, e0 ae, 70 73, 76 78, 7c 7e";
pub const BATTERY: &str = "02 0b eb e2 02, 3b 3d, bb bd, 37 57, 97 b7, a6 a8";
pub const SEAT_BELT: &str = "7e 9e~ 9a~ 5a~ 5e~ 7e, 30 38~ b8~ b0, 11 d9, 11 d1";
pub const FUEL_PUMP: &str = "20 2e 9e 90, 00 b0, 29 99, 96 b6~ b2~ e2~ ea bd";
pub const THERMOMETER: &str = "7e 74, 7c ac, 79 a9, 76 a6, 01 23~ 41~ 63~ 81~ a3~ c1~ e3";
pub const TURN_RIGHT: &str = "20 29~ d9, 9d d9 95";

/// Parses one point of a path. `unit_size` is the size of a grid unit in pixels.
fn parse_corner(token: &str, unit_size: f32) -> Corner {
    let mut digits = token.chars().map(|digit| digit.to_digit(16).unwrap_or(0) as f32);
    let x = digits.next().unwrap_or(0.0);
    let y = digits.next().unwrap_or(0.0);
    let rounding = if token.ends_with('~') { 2.8 * unit_size } else { 0.0 };
    Corner { position: vec2(x, y) * unit_size, rounding }
}

/// Builds the strokes of `path`. `unit_size` and `stroke_width` are in pixels.
fn stroke_path(path: &str, unit_size: f32, stroke_width: f32) -> FlatMesh {
    let mut mesh = FlatMesh::default();
    for polyline in path.split(',') {
        let corners: Vec<_> = polyline.split_whitespace().map(|token| parse_corner(token, unit_size)).collect();
        mesh = mesh.append(FlatMesh::stroke(&round_corners(&corners), stroke_width));
    }
    mesh
}

/// Builds a symbol that is `size` pixels wide and high, centered on the origin.
pub fn build_symbol(path: &str, size: f32) -> FlatMesh {
    stroke_path(path, size / 14.0, size / 10.0).translate(Vec2::splat(-size / 2.0))
}

/// Builds a line of uppercase text that is `height` pixels high, centered on the origin. Larger text has relatively
/// thinner strokes.
pub fn build_text(text: &str, height: f32) -> FlatMesh {
    let center_index = (text.chars().count() as f32 - 1.0) / 2.0;
    let glyphs = text.chars().enumerate().map(|(index, character)| {
        let bottom_left = vec2((index as f32 - center_index) * GLYPH_ADVANCE - 0.3, -0.5) * height;
        stroke_path(glyph_path(character), height / 10.0, 1.2 + 0.07 * height).translate(bottom_left)
    });
    glyphs.collect()
}
