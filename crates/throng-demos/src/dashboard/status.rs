//! Builds the indicator lights and the navigation above the road, and the status row below it.

use super::flat_mesh::{FlatMesh, linear_rgba, unit_steps};
use super::font::{BATTERY, HIGH_BEAM, LANES, SEAT_BELT, TURN_RIGHT, build_symbol, build_text};
use super::motion::{Gauge, Motion};
use super::palette::{AZURE, CYAN, GREEN, ICE, RED, STEEL};
use super::part::{Layer, Part};
use fastrand::Rng;
use throng::glam::{Vec4, vec2};

/// The color of an indicator light that is off, in sRGB.
const UNLIT: u32 = 0x1e2a3b;
/// The Y coordinate of the indicator lights, in pixels. The status row is at `-ROW_Y`.
const ROW_Y: f32 = 352.0;

/// Appends all parts above and below the road to `parts`.
pub fn add_status_displays(parts: &mut Vec<Part>, rng: &mut Rng) {
    add_static_symbols(parts);
    let turn_signal = build_arrow(1.0).into_part(Layer::Marks, [275.0, ROW_Y]).with_color(GREEN);
    parts.push(turn_signal.with_lamp(Gauge::TurnSignal, 0.5, UNLIT));
    add_audio_bars(parts, rng);
    add_separators(parts);
}

/// Appends the symbols and the text whose colors never change.
fn add_static_symbols(parts: &mut Vec<Part>) {
    let mut add_part =
        |mesh: FlatMesh, x: f32, y: f32, color: u32| parts.push(mesh.into_part(Layer::Marks, [x, y]).with_color(color));

    let brake_pads = [0.0, 180.0].map(|degrees| FlatMesh::arc([19.0, 21.6], [degrees - 42.0, degrees + 42.0]));
    let parking_brake = FlatMesh::arc([13.0, 15.6], [0.0, 360.0])
        .append(brake_pads.into_iter().collect())
        .append(build_text("P", 13.0));
    add_part(build_symbol(HIGH_BEAM, 30.0), -170.0, ROW_Y, 0x3d8bff);
    add_part(build_symbol(SEAT_BELT, 28.0), -85.0, ROW_Y, UNLIT);
    add_part(build_symbol(LANES, 28.0), 0.0, ROW_Y, GREEN);
    add_part(build_symbol(BATTERY, 30.0), 85.0, ROW_Y, UNLIT);
    add_part(parking_brake, 170.0, ROW_Y, UNLIT);
    add_part(build_arrow(-1.0), -275.0, ROW_Y, UNLIT);

    add_part(build_symbol(TURN_RIGHT, 46.0), -104.0, 256.0, CYAN);
    add_part(build_text("800 M", 34.0), 32.0, 256.0, ICE);
    add_part(build_text("HARBOUR BRIDGE", 14.0), 0.0, 208.0, STEEL);
    let speed_limit =
        FlatMesh::disc(31.0).tint(RED).append(FlatMesh::disc(24.5)).append(build_text("120", 15.5).tint(0x10141c));
    add_part(speed_limit, -246.0, 246.0, ICE);
    let cruise_control = FlatMesh::arc([27.5, 30.0], [-50.0, 230.0]).append(build_text("120", 15.5));
    add_part(cruise_control, 246.0, 246.0, GREEN);

    add_part(build_text("21°C", 19.0), -262.0, -ROW_Y, ICE);
    add_part(build_text("19:42", 19.0), 262.0, -ROW_Y, ICE);
    add_part(build_text("RANGE", 13.0), -134.0, -ROW_Y, STEEL);
    add_part(build_text("486 KM", 19.0), -42.0, -ROW_Y, ICE);
}

/// Appends an audio spectrum of 16 bars, whose heights oscillate at random frequencies.
fn add_audio_bars(parts: &mut Vec<Part>, rng: &mut Rng) {
    for fraction in unit_steps(15) {
        let height = 30.0 * (1.0 - (fraction - 0.4).abs());
        let bar =
            FlatMesh::rounded_rectangle(3.5, height, 0.0).into_part(Layer::Marks, [52.0 + 112.0 * fraction, -ROW_Y]);
        let color = linear_rgba(AZURE).lerp(linear_rgba(CYAN), fraction);
        let motion = Motion::Oscillating { frequency: 4.0 + 6.0 * rng.f32() };
        parts.push(Part { color, motion, ..bar });
    }
}

/// Appends the horizontal lines that separate the top and the bottom row from the road.
fn add_separators(parts: &mut Vec<Part>) {
    for y_sign in [-1.0, 1.0] {
        let line = FlatMesh::grid(16, 1, |u, v| {
            let x = 2.0 * u - 1.0;
            (vec2(390.0 * x, 1.6 * v), Vec4::ONE.with_w((1.0 - x * x).powi(2)))
        });
        parts.push(line.into_part(Layer::Marks, [0.0, y_sign * (ROW_Y - 36.0)]).with_additive_color(0x4f9dff, 0.35));
    }
}

/// Builds an arrow that points right if `x_sign` is 1, and left if it is -1.
fn build_arrow(x_sign: f32) -> FlatMesh {
    let outline = [[20.0, 0.0], [1.0, 17.0], [1.0, 7.0], [-18.0, 7.0], [-18.0, -7.0], [1.0, -7.0], [1.0, -17.0]];
    FlatMesh::triangle_fan(outline.map(|[x, y]| vec2(x_sign * x, y)))
}
