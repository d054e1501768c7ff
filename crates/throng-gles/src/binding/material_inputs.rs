//! Maps the names of GLSL uniforms and samplers to the fields of a [`Material`].

use throng::backend::PlanReader;
use throng::glam::{Affine2, Mat3};
use throng::{Map, Material};

/// Returns the texture map that the sampler `sampler_name` reads, or `None` if the name is not recognized or the
/// material does not have that map.
pub(super) fn find_texture_map(material: &Material, sampler_name: &str) -> Option<Map> {
    match sampler_name {
        "Texture" | "BaseColorTexture" => material.base_color_map,
        "MetallicRoughnessTexture" => material.metallic_roughness_map,
        "NormalTexture" => material.normal_map,
        "OcclusionTexture" => material.occlusion_map,
        "EmissiveTexture" => material.emissive_map,
        _ => None,
    }
}

/// Returns the components that the uniform `uniform_name` has if no other source provides a value, or `None` if the
/// name is not recognized. A uniform with fewer components uses the first ones.
pub(super) fn find_default_value(material: &Material, uniform_name: &str, plan: &PlanReader) -> Option<Vec<f32>> {
    let color = material.base_color;
    let color_transform = uv_transform(material.base_color_map);

    Some(match uniform_name {
        "Diffuse" | "throngBaseColor" => vec![color.r, color.g, color.b, color.a],
        "Emissive" | "throngEmissive" => material.emissive.extend(1.0).to_array().into(),
        "TextureOffset" => color_transform.translation.to_array().into(),
        "TextureTiling" => vec![color_transform.x_axis.x, color_transform.y_axis.y],
        "throngAlphaCutoff" => vec![material.alpha_cutoff.unwrap_or(0.0)],
        "throngMaxFilteredAlphaLevel" => vec![plan.max_filtered_alpha_level(material) as f32],
        "throngMaxAlphaTestLevel" => vec![plan.max_alpha_test_level(material).map_or(-1.0, |level| level as f32)],
        "throngColorWrap" => material.base_color_map?.sampler.wrap.map(|wrap| f32::from(wrap as u8)).into(),
        "throngColorTransform" => Mat3::from(color_transform).to_cols_array().into(),
        "throngEmissiveTransform" => Mat3::from(uv_transform(material.emissive_map)).to_cols_array().into(),
        // These uniforms are multipliers, so 1 has no effect.
        "BlendIntensity" | "base_color" | "emissive" | "alpha_cutoff" => vec![1.0; 4],
        "layer" => vec![0.0],
        _ => return None,
    })
}

/// The texture coordinate transform of `map`, or the identity if there is no map.
fn uv_transform(map: Option<Map>) -> Affine2 {
    map.map_or(Affine2::IDENTITY, |map| map.transform)
}
