//! Builds the speedometer and the tachometer.

use super::flat_mesh::{FlatMesh, from_polar, linear_rgba, unit_steps};
use super::font::{FUEL_PUMP, GLYPH_ADVANCE, THERMOMETER, build_symbol, build_text};
use super::motion::{Gauge, Motion, dial_angle};
use super::palette::{AMBER, AZURE, CYAN, ICE, RED, STEEL};
use super::part::{Layer, Part, ReadoutDigit};
use throng::glam::{Vec2, Vec4, vec2};

/// The speed at the end of the speedometer's scale, in km/h.
pub const MAX_SPEED: u32 = 240;
const RADIUS: f32 = 322.0;
const HUB_RADIUS: f32 = 148.0;
/// The color of a segment that is off, in sRGB.
const UNLIT: u32 = 0x15202f;
const FULL_CIRCLE: [f32; 2] = [0.0, 360.0];

/// The description of a round instrument with a needle.
struct Dial {
    center: Vec2,
    gauge: Gauge,
    /// The sRGB color of the first segment of the outer ring.
    start_color: u32,
    /// The sRGB color of the second half of the outer ring.
    end_color: u32,
    /// The difference between consecutive numerals.
    numeral_step: u32,
    max_numeral: u32,
    ticks_per_numeral: u32,
    /// The reading at which the marks become red. A value above 1 means that there is no red zone.
    red_zone_start: f32,
    unit: &'static str,
    /// The gauge of the small bar graph at the bottom.
    bar_gauge: Gauge,
    bar_symbol: &'static str,
    /// The labels at the start and the end of the bar graph.
    bar_labels: [&'static str; 2],
}

const SPEEDOMETER: Dial = Dial {
    center: vec2(-596.0, -8.0),
    gauge: Gauge::Speed,
    start_color: AZURE,
    end_color: CYAN,
    numeral_step: 20,
    max_numeral: MAX_SPEED,
    ticks_per_numeral: 4,
    red_zone_start: 2.0,
    unit: "KM/H",
    bar_gauge: Gauge::Fuel,
    bar_symbol: FUEL_PUMP,
    bar_labels: ["E", "F"],
};

const TACHOMETER: Dial = Dial {
    center: vec2(596.0, -8.0),
    gauge: Gauge::EngineSpeed,
    start_color: AZURE,
    end_color: CYAN,
    numeral_step: 1,
    max_numeral: 8,
    ticks_per_numeral: 6,
    red_zone_start: 0.81,
    unit: "RPM X1000",
    bar_gauge: Gauge::Temperature,
    bar_symbol: THERMOMETER,
    bar_labels: ["C", "H"],
};

/// Appends the parts of both dials to `parts`.
pub fn add_dials(parts: &mut Vec<Part>) {
    for dial in [SPEEDOMETER, TACHOMETER] {
        dial.add_face(parts);
        dial.add_ticks(parts);
        dial.add_segment_ring(parts);
        dial.add_bar_graph(parts);
        dial.add_needle(parts);
    }
    add_readouts(parts);
}

/// Appends ten digits for each readout. Readouts 0 to 2 are the decimal digits of the speed, and 3 is the gear.
fn add_readouts(parts: &mut Vec<Part>) {
    const DIGIT_HEIGHT: f32 = 84.0;

    let digit_position = |dial: &Dial, column: f32| dial.center + vec2(column * GLYPH_ADVANCE * DIGIT_HEIGHT, 16.0);
    parts.push(
        build_text("D", DIGIT_HEIGHT).into_part(Layer::Needles, digit_position(&TACHOMETER, -0.5)).with_color(CYAN),
    );

    let origins = [
        digit_position(&SPEEDOMETER, -1.0),
        digit_position(&SPEEDOMETER, 0.0),
        digit_position(&SPEEDOMETER, 1.0),
        digit_position(&TACHOMETER, 0.5),
    ];
    for (readout_index, origin) in origins.into_iter().enumerate() {
        for value in 0..10 {
            let is_leading_zero = readout_index == 0 && value == 0;
            let color = if is_leading_zero { UNLIT } else { ICE };
            let part = build_text(&value.to_string(), DIGIT_HEIGHT).into_part(Layer::Needles, origin).with_color(color);
            parts.push(Part { digit: Some(ReadoutDigit { readout_index, value }), ..part });
        }
    }
}

impl Dial {
    /// Appends the background disc, the hub, their halos and the unit label.
    fn add_face(&self, parts: &mut Vec<Part>) {
        // The rim has highlights on two opposite sides, like brushed metal.
        let sheen = |point: Vec2| {
            linear_rgba(0x141c29).lerp(linear_rgba(0xa9c2de), point.normalize().dot(from_polar(1.0, 105.0)).powi(6))
        };
        let face = FlatMesh::disc(RADIUS)
            .tint_gradient((-RADIUS, 0x03050a), (RADIUS, 0x0a1220))
            .append(FlatMesh::arc([RADIUS - 2.0, RADIUS + 2.5], FULL_CIRCLE).tint_with(sheen))
            .append(FlatMesh::arc([192.0, 193.2], [dial_angle(0.0), dial_angle(1.0)]).tint(0x1d2c42));
        let hub = FlatMesh::disc(HUB_RADIUS).tint_gradient((-HUB_RADIUS, 0x02040a), (HUB_RADIUS, 0x0d1828)).append(
            FlatMesh::arc([HUB_RADIUS - 1.5, HUB_RADIUS + 1.5], FULL_CIRCLE)
                .tint_gradient((-HUB_RADIUS, 0x0a2a66), (HUB_RADIUS, self.end_color)),
        );
        parts.extend([
            face.into_part(Layer::Faces, self.center),
            hub.into_part(Layer::Marks, self.center),
            FlatMesh::halo([RADIUS + 2.0, RADIUS + 70.0])
                .into_part(Layer::Faces, self.center)
                .with_additive_color(AZURE, 0.09),
            FlatMesh::halo([HUB_RADIUS, HUB_RADIUS + 75.0])
                .into_part(Layer::Faces, self.center)
                .with_additive_color(AZURE, 0.3),
            build_text(self.unit, 17.0).into_part(Layer::Needles, self.center - Vec2::Y * 66.0).with_color(STEEL),
        ]);
    }

    /// Returns red if `reading` is in the red zone, and `color` otherwise.
    fn mark_color(&self, reading: f32, color: u32) -> u32 {
        if reading >= self.red_zone_start { RED } else { color }
    }

    /// Appends the ticks, and a numeral at each major tick that lights up when the needle passes it.
    fn add_ticks(&self, parts: &mut Vec<Part>) {
        let interval_count = self.max_numeral / self.numeral_step * self.ticks_per_numeral;
        for (reading, index) in unit_steps(interval_count).zip(0..) {
            let is_major = index % self.ticks_per_numeral == 0;
            let (length, width, color) = if is_major { (24.0, 4.0, ICE) } else { (11.0, 2.0, STEEL) };
            let tick =
                FlatMesh::stroke(&[286.0 - length, 286.0].map(|radius| from_polar(radius, dial_angle(reading))), width);
            parts.push(tick.into_part(Layer::Marks, self.center).with_color(self.mark_color(reading, color)));
            if is_major {
                let (height, radius) = if self.max_numeral < 10 { (32.0, 229.0) } else { (21.0, 226.0) };
                let numeral = build_text(&(index / self.ticks_per_numeral * self.numeral_step).to_string(), height);
                let numeral = numeral.into_part(Layer::Marks, self.center + from_polar(radius, dial_angle(reading)));
                parts.push(numeral.with_color(ICE).with_lamp(self.gauge, reading, self.mark_color(reading, STEEL)));
            }
        }
    }

    /// Appends the outer ring of segments, which are lit up to the current reading.
    fn add_segment_ring(&self, parts: &mut Vec<Part>) {
        const SEGMENT_COUNT: u32 = 72;

        for reading in unit_steps(SEGMENT_COUNT).skip(1) {
            let previous_reading = reading - 1.0 / SEGMENT_COUNT as f32;
            let segment =
                FlatMesh::arc([297.0, 310.0], [dial_angle(reading) + 0.45, dial_angle(previous_reading) - 0.45]);
            let color =
                linear_rgba(self.start_color).lerp(linear_rgba(self.end_color), (2.0 * reading).min(1.0).powi(2));
            let off_color = if reading > self.red_zone_start + 0.01 { 0x6b161c } else { UNLIT };
            parts.push(
                Part { color, ..segment.into_part(Layer::Marks, self.center) }
                    .with_lamp(self.gauge, reading, off_color),
            );
        }
    }

    /// Appends the bar graph at the bottom of the dial, with its symbol and labels.
    fn add_bar_graph(&self, parts: &mut Vec<Part>) {
        for level in unit_steps(12).skip(1) {
            let bar = FlatMesh::arc([290.0, 302.0], [0.5, 4.5].map(|edge| 235.0 + 60.0 * level + edge));
            let color = if level < 0.2 { AMBER } else { ICE };
            parts.push(bar.into_part(Layer::Marks, self.center).with_color(color).with_lamp(
                self.bar_gauge,
                level,
                UNLIT,
            ));
        }
        parts.push(
            build_symbol(self.bar_symbol, 28.0)
                .into_part(Layer::Marks, self.center - Vec2::Y * 250.0)
                .with_color(STEEL),
        );
        for (letter, degrees) in self.bar_labels.into_iter().zip([235.0, 305.0]) {
            parts.push(
                build_text(letter, 16.0)
                    .into_part(Layer::Marks, self.center + from_polar(295.0, degrees))
                    .with_color(STEEL),
            );
        }
    }

    /// Appends the needle, its glow and its fading trail, which all rotate with the gauge.
    fn add_needle(&self, parts: &mut Vec<Part>) {
        let trail = FlatMesh::grid(4, 24, |radial_fraction, angular_fraction| {
            let alpha = (0.15 + 0.85 * radial_fraction * radial_fraction) * (1.0 - angular_fraction).powi(3);
            (
                from_polar(HUB_RADIUS + (292.0 - HUB_RADIUS) * radial_fraction, 75.0 * angular_fraction),
                Vec4::ONE.with_w(alpha),
            )
        });
        let blade = FlatMesh::triangle_fan([
            vec2(HUB_RADIUS + 2.0, -4.5),
            vec2(312.0, -1.4),
            vec2(312.0, 1.4),
            vec2(HUB_RADIUS + 2.0, 4.5),
        ]);
        let blade = blade.tint_with(|point| {
            linear_rgba(0xff4a1f).lerp(linear_rgba(0xffd9b8), ((point.x - HUB_RADIUS) / 170.0).powi(3))
        });
        let glow = FlatMesh::radial_glow(vec2(110.0, 26.0)).translate([240.0, 0.0]);
        let needle_parts = [
            trail.into_part(Layer::Faces, self.center).with_additive_color(0x1690ff, 0.5),
            glow.into_part(Layer::Marks, self.center).with_additive_color(0xff4a1f, 0.5),
            blade.into_part(Layer::Needles, self.center),
        ];
        parts.extend(needle_parts.map(|part| part.with_motion(Motion::Needle(self.gauge))));
    }
}
