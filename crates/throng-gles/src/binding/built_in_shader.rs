//! Selects the preprocessor macros that specialize the built-in shader for a material.

use super::material_binding::DrawFeatures;
use crate::settings::Settings;
use throng::backend::PlanReader;
use throng::{Blend, Map, Material, Shading, UvSet};
use throng_glsl::Define;

/// Returns the macros for drawing `material` with the built-in shader. `built_in.frag` documents each macro.
pub(super) fn select_defines(
    material: &Material,
    features: DrawFeatures,
    settings: Settings,
    plan: &PlanReader,
) -> Vec<Define> {
    let is_lit = material.shading == Shading::Lit;
    let blend_macro = match material.state.blend {
        Blend::Opaque => "OPAQUE",
        Blend::Alpha => "ALPHA",
        Blend::Premultiplied => "PREMULTIPLIED",
        Blend::Additive => "ADDITIVE",
        Blend::Multiply => "MULTIPLY",
    };
    let flags = [
        (blend_macro, true),
        ("LIT", is_lit),
        ("CUTOUT", material.alpha_cutoff.is_some()),
        ("FOG", material.fog && features.has_fog),
        ("SKINNED", features.is_skinned),
        ("FADING", features.is_fading),
        ("ENCODE_SRGB", settings.encode_srgb),
    ];

    let mut defines = Vec::new();
    for (macro_name, is_enabled) in flags {
        if is_enabled {
            append_define(&mut defines, macro_name, "1");
        }
    }
    if let Some(map) = material.base_color_map {
        append_map_defines(&mut defines, "COLOR_MAP", map, plan);
    }
    if is_lit && let Some(map) = material.emissive_map {
        append_map_defines(&mut defines, "EMISSIVE_MAP", map, plan);
    }
    defines
}

/// Defines `macro_name` as the sampler type of `map`, and `{macro_name}_UV` as the swizzle that selects its UV set.
fn append_map_defines(defines: &mut Vec<Define>, macro_name: &str, map: Map, plan: &PlanReader) {
    let is_array_texture = plan.texture_info(map.texture).is_some_and(|info| info.layer_count > 1);
    let sampler_type = if is_array_texture { "sampler2DArray" } else { "sampler2D" };
    let uv_swizzle = if map.uv_set == UvSet::Uv0 { "xy" } else { "zw" };
    append_define(defines, macro_name, sampler_type);
    append_define(defines, &format!("{macro_name}_UV"), uv_swizzle);
}

fn append_define(defines: &mut Vec<Define>, macro_name: &str, value: &str) {
    defines.push(Define::new(macro_name, value).expect("the built-in shader's macros are valid"));
}
