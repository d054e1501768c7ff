//! Point lights and spot lights.

use super::MAX_MAGNITUDE;
use super::color::Color;
use super::environment::{FINITE_NONNEGATIVE, check_direction, check_light_color};
use crate::error::{Error, check_finite, check_range};
use glam::{Affine3, Vec3, Vec4};
use std::f32::consts::PI;
use std::ops::Bound;

/// The minimum difference between the cosines of a spot light's two angles. It prevents a division by zero.
const MIN_COSINE_DIFFERENCE: f32 = 1e-3;

slotmap::new_key_type! {
    /// A generational handle of a point or spot light.
    pub struct LightId;
}

/// The cone of a spot light.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spot {
    /// The axis of the cone, in the space of the light's position. It must be nonzero, and need not be normalized.
    pub direction: Vec3,
    /// The angle from the axis at which the falloff begins, in radians, in `0..=outer_angle`.
    pub inner_angle: f32,
    /// The angle from the axis at which the intensity reaches zero, in radians, in `0..=π`.
    pub outer_angle: f32,
}

/// A point or spot light, with the attenuation that glTF's `KHR_lights_punctual` recommends. It casts no shadows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Light {
    /// The position in world space, or in the space of the light's [parent](crate::Scene::set_light_parent).
    pub position: Vec3,
    /// The color of the light. Its alpha is ignored.
    pub color: Color,
    /// The multiplier of `color`. At a distance of 1 meter, the light is as bright as a sun with the same intensity.
    pub intensity: f32,
    /// The distance at which the attenuation reaches zero, in meters. It must be greater than 0 and at most 1e18.
    pub range: f32,
    /// The cone of a spot light, or `None` for a point light.
    pub spot: Option<Spot>,
}

impl Light {
    /// The maximum number of lights in one view.
    ///
    /// Of the lights whose range intersects the view frustum, a view uses those that are brightest at the camera.
    /// `Stats::lights_dropped` counts the others.
    pub const MAX_PER_VIEW: usize = 8;

    /// Creates a point light.
    pub fn point(position: Vec3, color: Color, intensity: f32, range: f32) -> Self {
        Self { position, color, intensity, range, spot: None }
    }

    /// Returns the light with `transform` applied to its position and spot direction. Its range does not scale.
    pub fn to_transformed(&self, transform: Affine3) -> Self {
        let mut light = Self { position: transform.transform_point3(self.position), ..*self };
        if let Some(spot) = &mut light.spot {
            spot.direction = transform.transform_vector3(spot.direction).normalize_or(spot.direction);
        }
        light
    }

    /// Packs the light into the three vectors that a backend's shaders read.
    ///
    /// `camera_position` is a double-float value: its high part, and then its low part.
    ///
    /// | Vector | `xyz` | `w` |
    /// |---|---|---|
    /// | 0 | The position relative to the camera | `1 / range²` |
    /// | 1 | `color * intensity` | `cone_offset` |
    /// | 2 | `cone_axis`, which is the scaled direction of a spot light | 0 |
    ///
    /// The angular attenuation before clamping is `cone_offset - dot(cone_axis, l)`, where `l` is the unit vector from
    /// the surface to the light. It is 1 at the inner angle, 0 at the outer angle, and always 1 for a point light.
    #[doc(alias = "pack_uniforms")]
    pub fn vectors(&self, camera_position: [Vec3; 2]) -> [Vec4; 3] {
        let mut cone_axis = Vec3::ZERO;
        let mut cone_offset = 1.0;
        if let Some(spot) = self.spot {
            let cos_outer = spot.outer_angle.cos();
            let cone_scale = 1.0 / (spot.inner_angle.cos() - cos_outer).max(MIN_COSINE_DIFFERENCE);
            cone_axis = spot.direction.normalize() * cone_scale;
            cone_offset = -cos_outer * cone_scale;
        }

        let [camera_high, camera_low] = camera_position;
        let relative_position = self.position - camera_high - camera_low;
        let scaled_color = self.color.rgb() * self.intensity;
        [relative_position.extend(self.range.powi(-2)), scaled_color.extend(cone_offset), cone_axis.extend(0.0)]
    }

    /// Returns [`Error::InvalidParameter`] for the first field that is out of range.
    pub(crate) fn validate(&self) -> Result<(), Error> {
        check_finite("Light::position", &self.position.to_array())?;
        check_light_color("Light::color", self.color)?;
        check_range("Light::intensity", self.intensity, FINITE_NONNEGATIVE)?;
        check_range("Light::range", self.range, (Bound::Excluded(0.0), Bound::Included(MAX_MAGNITUDE)))?;
        if let Some(spot) = self.spot {
            check_direction("Light::spot.direction", spot.direction)?;
            check_range("Light::spot.outer_angle", spot.outer_angle, 0.0..=PI)?;
            check_range("Light::spot.inner_angle", spot.inner_angle, 0.0..=spot.outer_angle)?;
        }
        Ok(())
    }
}
