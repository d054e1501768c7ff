//! Approximates `KHR_materials_transmission` with blending, without refraction or blur.
//!
//! The surface uses premultiplied alpha. Transmission lowers its diffuse color and its opacity, but not its specular
//! highlights or its emission. One alpha value cannot color the background, so colored glass is preceded by a color
//! filter: the same mesh with multiplicative blending.

use super::baking::{Baked, Input};
use super::material_json::{Transmission, Volume};
use super::reader::Reader;
use crate::error::ErrorKind;
use crate::material::{DIELECTRIC_REFLECTANCE, MaterialDescriptor};
use throng::glam::{Vec3, Vec4};
use throng::{Blend, ColorSpace, Material};

/// The alpha cutoff that discards uncovered texels. It is below the opacity of the clearest glass.
const COVERAGE_CUTOFF: f32 = DIELECTRIC_REFLECTANCE / 2.0;

/// A surface with less transmission than this writes depth, so that it hides its own far side.
const DEPTH_WRITE_TRANSMISSION: f32 = 0.5;

/// The maximum thickness of a volume, in attenuation distances. A material is shared by nodes of any scale, so its
/// world-space thickness is unknown. The limit keeps the volume of a scaled-down node from turning black.
const MAX_OPTICAL_DEPTH: f32 = 2.0;

/// The glTF alpha mode, which turns the alpha of the base color into coverage.
#[derive(Clone, Copy, PartialEq, Hash)]
enum AlphaMode {
    Opaque,
    Mask { cutoff_bits: u32 },
    Blend,
}

impl AlphaMode {
    fn from_material(material: &Material) -> Self {
        match material.alpha_cutoff {
            Some(cutoff) => Self::Mask { cutoff_bits: cutoff.to_bits() },
            None if material.state.blend == Blend::Opaque => Self::Opaque,
            None => Self::Blend,
        }
    }

    fn to_coverage(self, alpha: f32) -> f32 {
        match self {
            Self::Opaque => 1.0,
            Self::Mask { cutoff_bits } => f32::from(alpha >= f32::from_bits(cutoff_bits)),
            Self::Blend => alpha,
        }
    }
}

impl Reader<'_> {
    /// Makes `material` transparent as `json` and `volume` specify. A material that transmits no light is unchanged.
    pub fn convert_transmission(
        &self,
        material_index: usize,
        json: &Transmission,
        volume: Option<&Volume>,
        material: &mut MaterialDescriptor,
    ) -> Result<(), ErrorKind> {
        let original = material.clone();
        let metallic_factor = original.parameters.metallic;
        let metallic_map = original.maps[MaterialDescriptor::METALLIC_ROUGHNESS_MAP_INDEX].as_ref();
        let metallic_map = metallic_map.filter(|_| metallic_factor > 0.0);
        let is_metal = metallic_factor >= 1.0 && metallic_map.is_none();
        if json.transmission_factor <= 0.0 || is_metal {
            return Ok(());
        }

        let transmission_map = self.read_optional_map(material_index, json.transmission_texture.as_ref())?;
        let transmission = Input {
            factor: Vec4::splat(json.transmission_factor),
            map: transmission_map.as_ref(),
            color_space: ColorSpace::Linear,
        };
        let metalness =
            Input { factor: Vec4::splat(metallic_factor), map: metallic_map, color_space: ColorSpace::Linear };
        let base_color = Input {
            factor: original.parameters.base_color.into(),
            map: original.maps[MaterialDescriptor::BASE_COLOR_MAP_INDEX].as_ref(),
            color_space: ColorSpace::Srgb,
        };

        let alpha_mode = AlphaMode::from_material(&original.parameters);
        let attenuation = volume.and_then(compute_attenuation).unwrap_or(Vec3::ONE);
        let is_colored = base_color.map.is_some()
            || attenuation != Vec3::ONE
            || base_color.factor.truncate() != Vec3::splat(base_color.factor.x);
        let inputs = [base_color, transmission, metalness];
        let surface = self.bake_inputs(("glass", alpha_mode), inputs, ColorSpace::Srgb, |values| {
            let [color, transmission, metallic_roughness] = values;
            // Gray glass has no color filter, so its opacity includes the absorption.
            let background_factor = if is_colored { 1.0 } else { color.x };
            let transmitted = compute_transmitted_fraction(transmission.x, metallic_roughness.z);
            let opacity = 1.0 - transmitted * background_factor * (1.0 - DIELECTRIC_REFLECTANCE);
            (color.truncate() * (1.0 - transmitted)).extend(opacity) * alpha_mode.to_coverage(color.w)
        })?;
        set_base_color(material, surface, Blend::Premultiplied);
        material.parameters.alpha_cutoff = (alpha_mode != AlphaMode::Opaque).then_some(COVERAGE_CUTOFF);

        let has_opaque_areas = transmission.map.is_some()
            || metalness.map.is_some()
            || compute_transmitted_fraction(json.transmission_factor, metallic_factor) < DEPTH_WRITE_TRANSMISSION;
        if has_opaque_areas && alpha_mode != AlphaMode::Blend {
            material.parameters.state.depth_write = Some(true);
        }

        if is_colored {
            let attenuated = Input { factor: base_color.factor * attenuation.extend(1.0), ..base_color };
            let tint = self.bake_inputs(("color filter", alpha_mode), [attenuated], ColorSpace::Srgb, |[color]| {
                color.with_w(alpha_mode.to_coverage(color.w))
            })?;
            let mut filter = original.to_unlit();
            set_base_color(&mut filter, tint, Blend::Multiply);
            filter.parameters.alpha_cutoff = None;
            material.color_filter = Some(filter.into());
        }
        Ok(())
    }
}

/// Returns the fraction of the diffuse reflection that transmission replaces. Metals transmit no light.
fn compute_transmitted_fraction(transmission: f32, metalness: f32) -> f32 {
    transmission.clamp(0.0, 1.0) * (1.0 - metalness.clamp(0.0, 1.0))
}

/// Returns the fraction of each color that passes through `volume` by Beer's law, or `None` if it absorbs nothing.
fn compute_attenuation(volume: &Volume) -> Option<Vec3> {
    let color = Vec3::from(volume.attenuation_color?).clamp(Vec3::ZERO, Vec3::ONE);
    let optical_depth = volume.thickness_factor / volume.attenuation_distance?;
    (optical_depth > 0.0).then(|| color.powf(optical_depth.min(MAX_OPTICAL_DEPTH)))
}

fn set_base_color(material: &mut MaterialDescriptor, base_color: Baked, blend: Blend) {
    material.parameters.base_color = base_color.factor.into();
    material.parameters.state.blend = blend;
    material.maps[MaterialDescriptor::BASE_COLOR_MAP_INDEX] = base_color.map;
}
