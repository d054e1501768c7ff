//! Converts `KHR_materials_pbrSpecularGlossiness` to the metallic-roughness model.

use super::baking::{Baked, Input};
use super::material_json::SpecularGlossiness;
use super::reader::Reader;
use crate::error::ErrorKind;
use crate::material::{DIELECTRIC_REFLECTANCE, MaterialDescriptor};
use throng::ColorSpace;
use throng::glam::{Vec3, Vec4};

/// The lower bound on the divisors of the conversion, which are zero for pure metals and pure dielectrics.
const MIN_DIVISOR: f32 = 1e-4;

impl Reader<'_> {
    /// Replaces the base color, metalness and roughness of `material` with the equivalent of `json`.
    pub fn convert_specular_glossiness(
        &self,
        material_index: usize,
        json: &SpecularGlossiness,
        material: &mut MaterialDescriptor,
    ) -> Result<(), ErrorKind> {
        let diffuse_map = self.read_optional_map(material_index, json.diffuse_texture.as_ref())?;
        let diffuse_factor = json.diffuse_factor.map_or(Vec4::ONE, Vec4::from);
        let diffuse = Input { factor: diffuse_factor, map: diffuse_map.as_ref(), color_space: ColorSpace::Srgb };

        let specular_map = self.read_optional_map(material_index, json.specular_glossiness_texture.as_ref())?;
        let mut specular_factor = json.specular_factor.map_or(Vec3::ONE, Vec3::from);
        // If the specular map was skipped, its factor alone would usually make the whole surface a white metal.
        if json.specular_glossiness_texture.is_some() && specular_map.is_none() {
            specular_factor *= DIELECTRIC_REFLECTANCE;
        }
        // The glossiness is in the alpha channel.
        let specular = Input {
            factor: specular_factor.extend(json.glossiness_factor.unwrap_or(1.0)),
            map: specular_map.as_ref(),
            color_space: ColorSpace::Srgb,
        };

        // If every texel is a dielectric, the diffuse map is used as it is, and stays compressed.
        let is_dielectric = specular_factor.max_element() <= DIELECTRIC_REFLECTANCE;
        let base_color = if is_dielectric {
            Baked { factor: diffuse.factor, map: diffuse_map.clone() }
        } else {
            self.bake_inputs("base color", [diffuse, specular], ColorSpace::Srgb, compute_base_color)?
        };
        let metallic_roughness = if is_dielectric {
            self.bake_inputs("roughness", [specular], ColorSpace::Linear, |[specular]| {
                pack_metallic_roughness(0.0, specular.w)
            })?
        } else {
            self.bake_inputs("metallic-roughness", [diffuse, specular], ColorSpace::Linear, |[diffuse, specular]| {
                pack_metallic_roughness(solve_metalness(diffuse.truncate(), specular.truncate()), specular.w)
            })?
        };

        material.parameters.base_color = base_color.factor.into();
        material.parameters.roughness = metallic_roughness.factor.y;
        material.parameters.metallic = metallic_roughness.factor.z;
        material.maps[MaterialDescriptor::BASE_COLOR_MAP_INDEX] = base_color.map;
        material.maps[MaterialDescriptor::METALLIC_ROUGHNESS_MAP_INDEX] = metallic_roughness.map;
        Ok(())
    }
}

/// Returns a texel of a metallic-roughness map.
fn pack_metallic_roughness(metalness: f32, glossiness: f32) -> Vec4 {
    Vec4::new(1.0, 1.0 - glossiness, metalness, 1.0)
}

/// Returns the diffuse reflectance of the specular-glossiness model, divided by that of a white dielectric.
fn compute_dielectric_color(diffuse: Vec3, specular: Vec3) -> Vec3 {
    diffuse * (1.0 - specular.max_element()) / (1.0 - DIELECTRIC_REFLECTANCE)
}

/// Returns the metalness `m` with which one base color `c` reproduces the brightness of both reflectances:
/// `dielectric_color = c * (1 - m)` and `specular = mix(DIELECTRIC_REFLECTANCE, c, m)`.
fn solve_metalness(diffuse: Vec3, specular: Vec3) -> f32 {
    const LUMINANCE_WEIGHTS: Vec3 = Vec3::new(0.2126, 0.7152, 0.0722);
    let specular_luminance = specular.dot(LUMINANCE_WEIGHTS);
    if specular_luminance <= DIELECTRIC_REFLECTANCE {
        return 0.0;
    }

    // Eliminating `c` gives a quadratic equation in `m`, which has one positive root.
    let quadratic = DIELECTRIC_REFLECTANCE;
    let linear = compute_dielectric_color(diffuse, specular).dot(LUMINANCE_WEIGHTS) + specular_luminance
        - 2.0 * DIELECTRIC_REFLECTANCE;
    let constant = DIELECTRIC_REFLECTANCE - specular_luminance;
    let discriminant = linear * linear - 4.0 * quadratic * constant;
    ((discriminant.sqrt() - linear) / (2.0 * quadratic)).clamp(0.0, 1.0)
}

/// Solves each reflectance for the base color, and blends the two results by how much each contributes.
fn compute_base_color([diffuse, specular]: [Vec4; 2]) -> Vec4 {
    let specular = specular.truncate();
    let metalness = solve_metalness(diffuse.truncate(), specular);
    let from_diffuse = compute_dielectric_color(diffuse.truncate(), specular) / (1.0 - metalness).max(MIN_DIVISOR);
    let from_specular = (specular - DIELECTRIC_REFLECTANCE * (1.0 - metalness)) / metalness.max(MIN_DIVISOR);
    from_diffuse.lerp(from_specular, metalness * metalness).clamp(Vec3::ZERO, Vec3::ONE).extend(diffuse.w)
}
