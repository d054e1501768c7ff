//! The scene-wide lighting settings: the directional light, ambient light, fog, exposure and tone mapping.

use super::color::Color;
use crate::error::{Constraint, Error, InvalidParameter, check_components, check_range};
use glam::{Vec3, vec3};
use std::ops::Range;

/// A directional light.
#[doc(alias = "DirectionalLight")]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sun {
    /// The direction in which the light travels, in world space. It must be nonzero, and need not be normalized.
    pub direction: Vec3,
    /// The color of the light. Its alpha is ignored.
    pub color: Color,
    /// The multiplier of `color`. At π, a white diffuse surface that faces a white sun is white before tone mapping.
    pub intensity: f32,
}

/// A hemispheric ambient light, whose color is interpolated between the up and down directions.
#[doc(alias = "HemisphereLight", alias = "AmbientLight")]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sky {
    /// The color of the light that arrives from +Y. Its alpha is ignored.
    pub above: Color,
    /// The color of the light that arrives from -Y. Its alpha is ignored.
    pub below: Color,
}

/// Exponential fog, as a function of the distance from the camera.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fog {
    /// The color that distant surfaces fade to. It is not tone mapped, so it can match the clear color.
    pub color: Color,
    /// The distance from the camera at which the fog begins, in meters.
    pub start: f32,
    /// The extinction per meter. A surface keeps the fraction `exp(-density * (distance - start))` of its color.
    pub density: f32,
}

/// The operator that maps lit colors to the range of the display.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ToneMapping {
    /// No tone mapping, for a host that applies its own.
    None,
    /// The Khronos PBR Neutral operator.
    #[default]
    PbrNeutral,
}

/// The lighting settings that apply to the whole scene. The default is moderate daylight without fog.
///
/// All color channels, intensities, distances and factors must be finite and at least 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Environment {
    /// The directional light, which is the only light that casts shadows.
    pub sun: Sun,
    /// The ambient light.
    pub sky: Sky,
    /// The distance fog. `None`, the default, disables it.
    pub fog: Option<Fog>,
    /// The factor by which lit colors are multiplied before tone mapping. The default is 1.
    pub exposure: f32,
    /// The tone mapping operator for lit materials.
    pub tone_mapping: ToneMapping,
}

impl Default for Environment {
    fn default() -> Self {
        Self {
            sun: Sun { direction: vec3(-0.45, -0.75, -0.5), color: Color::linear(1.0, 0.96, 0.9), intensity: 2.4 },
            sky: Sky { above: Color::linear(0.42, 0.47, 0.55), below: Color::linear(0.2, 0.18, 0.16) },
            fog: None,
            exposure: 1.0,
            tone_mapping: ToneMapping::PbrNeutral,
        }
    }
}

impl Environment {
    /// Returns [`Error::InvalidParameter`] for the first field that is out of range.
    pub(crate) fn validate(&self) -> Result<(), Error> {
        check_direction("Environment::sun.direction", self.sun.direction)?;
        check_light_color("Environment::sun.color", self.sun.color)?;
        check_range("Environment::sun.intensity", self.sun.intensity, FINITE_NONNEGATIVE)?;
        check_light_color("Environment::sky.above", self.sky.above)?;
        check_light_color("Environment::sky.below", self.sky.below)?;
        if let Some(fog) = self.fog {
            check_light_color("Environment::fog.color", fog.color)?;
            check_range("Environment::fog.start", fog.start, FINITE_NONNEGATIVE)?;
            check_range("Environment::fog.density", fog.density, FINITE_NONNEGATIVE)?;
        }
        check_range("Environment::exposure", self.exposure, FINITE_NONNEGATIVE)?;
        Ok(())
    }
}

/// The valid range of intensities and of the color channels of lights.
pub(super) const FINITE_NONNEGATIVE: Range<f32> = 0.0..f32::INFINITY;

/// Checks that the red, green and blue channels of `color` are finite and at least 0.
pub(super) fn check_light_color(parameter: &'static str, color: Color) -> Result<(), InvalidParameter> {
    check_components(parameter, &color.rgb().to_array(), FINITE_NONNEGATIVE)
}

/// Checks that `direction` can be normalized.
pub(super) fn check_direction(parameter: &'static str, direction: Vec3) -> Result<(), InvalidParameter> {
    match direction.try_normalize() {
        Some(_) => Ok(()),
        None => Err(InvalidParameter::new(parameter, &direction.to_array(), Constraint::Normalizable)),
    }
}
