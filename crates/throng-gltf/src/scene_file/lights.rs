//! Parses `[[lights]]` and `[shadows]`.

use super::numbers::{parse_direction, parse_in_range, parse_non_negative};
use crate::error::Error;
use crate::render_settings::compute_default_light_range;
use crate::settings::Field;
use std::ops::RangeInclusive;
use throng::glam::Vec3;
use throng::{Color, Light, Shadows, Spot};

/// The valid values of a light's range and of the shadow distance, in meters.
const DISTANCE_RANGE: RangeInclusive<f32> = 1e-6..=1e9;
/// The valid values of the width and height of a shadow cascade, in texels.
const SHADOW_SIZE_RANGE: RangeInclusive<u32> = 64..=16384;

const DEFAULT_OUTER_ANGLE_DEGREES: f32 = 45.0;
const DEFAULT_SHADOWS: Shadows = Shadows { cascades: 3, size: 1024, distance: 100.0 };

pub(super) fn parse_light(field: &Field<'_>) -> Result<Light, Error> {
    let table = field.parse_table(&["position", "color", "intensity", "range", "spot"])?;
    let intensity = table.parse_with("intensity", parse_non_negative)?.unwrap_or(1.0);
    Ok(Light {
        position: table.get_required("position")?.parse()?,
        color: table.parse("color")?.unwrap_or(Color::WHITE),
        intensity,
        range: table.parse_with("range", parse_distance)?.unwrap_or(compute_default_light_range(intensity)),
        spot: table.parse_with("spot", parse_spot)?,
    })
}

pub(super) fn parse_shadows(field: &Field<'_>) -> Result<Shadows, Error> {
    let table = field.parse_table(&["cascades", "size", "distance"])?;
    let cascade_count = table.parse_with("cascades", |field| parse_in_range(field, 1..=Shadows::MAX_CASCADES))?;
    let size = table.parse_with("size", |field| parse_in_range(field, SHADOW_SIZE_RANGE))?;
    let distance = table.parse_with("distance", parse_distance)?;
    Ok(Shadows {
        cascades: cascade_count.unwrap_or(DEFAULT_SHADOWS.cascades),
        size: size.unwrap_or(DEFAULT_SHADOWS.size),
        distance: distance.unwrap_or(DEFAULT_SHADOWS.distance),
    })
}

fn parse_spot(field: &Field<'_>) -> Result<Spot, Error> {
    let table = field.parse_table(&["direction", "inner_angle", "outer_angle"])?;
    let outer_degrees = table
        .parse_with("outer_angle", |field| parse_in_range(field, 0.0..=180.0))?
        .unwrap_or(DEFAULT_OUTER_ANGLE_DEGREES);
    let inner_degrees =
        table.parse_with("inner_angle", |field| parse_in_range(field, 0.0..=outer_degrees))?.unwrap_or(0.0);
    let direction = table.parse_with("direction", parse_direction)?.unwrap_or(Vec3::NEG_Y);
    Ok(Spot { direction, inner_angle: inner_degrees.to_radians(), outer_angle: outer_degrees.to_radians() })
}

fn parse_distance(field: &Field<'_>) -> Result<f32, Error> {
    parse_in_range(field, DISTANCE_RANGE)
}
