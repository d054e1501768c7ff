//! Parses `[environment]` and `[camera]`.

use super::numbers::{parse_direction, parse_non_negative};
use crate::error::{Error, ErrorKind};
use crate::render_settings::CameraSettings;
use crate::settings::Field;
use throng::glam::DVec3;
use throng::{Environment, Fog, ToneMapping};

const DEFAULT_FOV_DEGREES: f32 = 45.0;

const TONE_MAPPINGS: &[(&str, ToneMapping)] = &[("pbr_neutral", ToneMapping::PbrNeutral), ("none", ToneMapping::None)];

pub(super) fn parse_camera(field: &Field<'_>) -> Result<CameraSettings, Error> {
    let table = field.parse_table(&["eye", "target", "fov"])?;
    let eye = DVec3::from_array(table.get_required("eye")?.parse()?);
    let target = table.parse("target")?.map_or(DVec3::ZERO, DVec3::from_array);
    if eye == target {
        return Err(field.location.to_error(ErrorKind::invalid_value("eye", eye, "a point that differs from target")));
    }

    let fov_degrees = table.parse_with("fov", parse_fov_degrees)?.unwrap_or(DEFAULT_FOV_DEGREES);
    Ok(CameraSettings { eye, target, fov: fov_degrees.to_radians() })
}

fn parse_fov_degrees(field: &Field<'_>) -> Result<f32, Error> {
    match field.parse::<f32>() {
        Ok(degrees) if degrees > 0.0 && degrees < 180.0 => Ok(degrees),
        _ => Err(field.to_mismatch_error("degrees between 0 and 180, exclusive")),
    }
}

/// Parses the table. An absent key keeps its value from [`Environment::default`].
pub(super) fn parse_environment(field: &Field<'_>) -> Result<Environment, Error> {
    let table = field.parse_table(&["sun", "sky", "fog", "exposure", "tone_mapping"])?;
    let mut environment = Environment::default();

    if let Some(sun_field) = table.get("sun") {
        let sun_table = sun_field.parse_table(&["direction", "color", "intensity"])?;
        let sun = &mut environment.sun;
        sun.direction = sun_table.parse_with("direction", parse_direction)?.unwrap_or(sun.direction);
        sun.color = sun_table.parse("color")?.unwrap_or(sun.color);
        sun.intensity = sun_table.parse_with("intensity", parse_non_negative)?.unwrap_or(sun.intensity);
    }

    if let Some(sky_field) = table.get("sky") {
        let sky_table = sky_field.parse_table(&["above", "below"])?;
        let sky = &mut environment.sky;
        sky.above = sky_table.parse("above")?.unwrap_or(sky.above);
        sky.below = sky_table.parse("below")?.unwrap_or(sky.below);
    }

    environment.fog = table.parse_with("fog", parse_fog)?.or(environment.fog);
    environment.exposure = table.parse_with("exposure", parse_non_negative)?.unwrap_or(environment.exposure);
    environment.tone_mapping = table.parse_enum("tone_mapping", TONE_MAPPINGS)?.unwrap_or(environment.tone_mapping);
    Ok(environment)
}

fn parse_fog(field: &Field<'_>) -> Result<Fog, Error> {
    let table = field.parse_table(&["color", "start", "density"])?;
    Ok(Fog {
        start: table.parse_with("start", parse_non_negative)?.unwrap_or(0.0),
        color: table.get_required("color")?.parse()?,
        density: parse_non_negative(table.get_required("density")?)?,
    })
}
