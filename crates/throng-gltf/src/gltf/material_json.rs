//! The JSON schema of the extensions for transmission, specular-glossiness materials and material variants.

use super::json::TextureInfo;
use super::lenient_integer;
use super::list::List;
use serde::Deserialize;

/// `KHR_materials_transmission`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Transmission {
    pub transmission_factor: f32,
    pub transmission_texture: Option<TextureInfo>,
}

/// The properties of `KHR_materials_volume` that color the transmitted light.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Volume {
    pub thickness_factor: f32,
    pub attenuation_distance: Option<f32>,
    pub attenuation_color: Option<[f32; 3]>,
}

/// `KHR_materials_pbrSpecularGlossiness`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct SpecularGlossiness {
    pub diffuse_factor: Option<[f32; 4]>,
    pub diffuse_texture: Option<TextureInfo>,
    pub specular_factor: Option<[f32; 3]>,
    pub glossiness_factor: Option<f32>,
    pub specular_glossiness_texture: Option<TextureInfo>,
}

/// `KHR_materials_variants` on the root.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Variants {
    pub variants: List<Variant>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Variant {
    pub name: String,
}

/// `KHR_materials_variants` on a primitive.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct VariantMappings {
    pub mappings: List<VariantMapping>,
}

#[derive(Deserialize)]
pub(super) struct VariantMapping {
    #[serde(with = "lenient_integer")]
    pub material: usize,
    #[serde(with = "lenient_integer")]
    pub variants: List<usize>,
}
