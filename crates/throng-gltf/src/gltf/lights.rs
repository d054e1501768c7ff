//! Reads the lights of `KHR_lights_punctual`.

use super::json;
use super::reader::Reader;
use crate::error::ErrorKind;
use crate::render_settings::compute_default_light_range;
use crate::tree::NodeLight;
use std::f32::consts::{FRAC_PI_4, PI};
use throng::glam::Vec3;
use throng::{Color, Light, Spot, Sun};

/// The upper bound of a light's range, intensity and color channels. Products of these stay finite.
const MAX_LIGHT_VALUE: f32 = 1e12;

impl Reader<'_> {
    /// Returns the light of `node` in the node's local space. An unknown type gives a warning and `None`. Values that
    /// glTF forbids, such as the negative intensity that Blender can export, are clamped.
    pub fn read_light(&self, node: &json::Node) -> Result<Option<NodeLight>, ErrorKind> {
        let Some(light_index) = node.light_index() else { return Ok(None) };
        let json = self.root.extensions.punctual.lights.try_get("lights", light_index)?;

        let clamp_value = |value: f32| value.clamp(0.0, MAX_LIGHT_VALUE);
        let color = json.color.map_or(Color::WHITE, |color| Vec3::from(color.map(clamp_value)).into());
        let intensity = clamp_value(json.intensity.unwrap_or(1.0));
        let spot = match json.r#type.as_str() {
            "directional" => return Ok(Some(NodeLight::Directional(Sun { direction: Vec3::NEG_Z, color, intensity }))),
            "point" => None,
            "spot" => {
                let outer_angle = json.spot.outer_cone_angle.unwrap_or(FRAC_PI_4).clamp(0.0, PI);
                let inner_angle = json.spot.inner_cone_angle.clamp(0.0, outer_angle);
                Some(Spot { direction: Vec3::NEG_Z, inner_angle, outer_angle })
            }
            light_type => {
                let message = format!(
                    "the light is skipped: type is {light_type:?}; expected \"directional\", \"point\" or \"spot\""
                );
                self.source.add_warning(self.locate_item("lights", light_index), message);
                return Ok(None);
            }
        };

        let range = json.range.filter(|&range| range > 0.0).map_or(compute_default_light_range(intensity), clamp_value);
        Ok(Some(NodeLight::Positional(Light { position: Vec3::ZERO, color, intensity, range, spot })))
    }
}
