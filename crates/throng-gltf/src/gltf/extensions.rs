//! Checks the extensions that a file lists against those that this build reads.

use super::json::Header;
use crate::error::ErrorKind;

/// How this build treats an extension.
enum Support {
    Read,
    /// The extension is read only with this Cargo feature, which is disabled.
    MissingFeature(&'static str),
    /// The extension is not read. It only refines shading or adds metadata, so the file can be drawn without it.
    Ignorable,
    Unsupported,
}

fn get_support(extension: &str) -> Support {
    let require_feature =
        |feature, is_enabled| if is_enabled { Support::Read } else { Support::MissingFeature(feature) };
    match extension {
        "EXT_mesh_gpu_instancing"
        | "KHR_animation_pointer"
        | "KHR_lights_punctual"
        | "KHR_materials_emissive_strength"
        | "KHR_materials_pbrSpecularGlossiness"
        | "KHR_materials_transmission"
        | "KHR_materials_unlit"
        | "KHR_materials_variants"
        | "KHR_materials_volume"
        | "KHR_mesh_quantization"
        | "KHR_node_visibility"
        | "KHR_texture_transform"
        | "MSFT_lod" => Support::Read,
        "EXT_meshopt_compression" | "KHR_meshopt_compression" => require_feature("meshopt", cfg!(feature = "meshopt")),
        "EXT_texture_webp" => require_feature("webp", cfg!(feature = "webp")),
        "KHR_draco_mesh_compression" => require_feature("draco", cfg!(feature = "draco")),
        "KHR_texture_basisu" => require_feature("ktx2", cfg!(feature = "ktx2")),
        "EXT_lights_ies" | "EXT_lights_image_based" | "KHR_xmp" | "KHR_xmp_json_ld" => Support::Ignorable,
        // By convention, every vendor names a material extension `PREFIX_materials_FEATURE`.
        _ if extension.contains("_materials_") => Support::Ignorable,
        _ => Support::Unsupported,
    }
}

/// Fails if the file requires an extension without which it cannot be drawn, and which this build does not read.
pub(super) fn check_required_extensions(header: &Header) -> Result<(), ErrorKind> {
    for extension in header.extensions_required.iter() {
        let requirement = format!("the required extension {extension:?}");
        match get_support(extension) {
            Support::Read | Support::Ignorable => {}
            Support::MissingFeature(feature) => return Err(ErrorKind::MissingFeature { requirement, feature }),
            Support::Unsupported => return Err(ErrorKind::Unsupported { requirement }),
        }
    }
    Ok(())
}

/// Returns a warning message for each entry of the file's extension lists that this build does not read.
pub(super) fn describe_ignored_extensions(header: &Header) -> impl Iterator<Item = String> {
    let extensions = header.extensions_used.iter().chain(header.extensions_required.iter());
    extensions.filter_map(|extension| match get_support(extension) {
        Support::Read => None,
        Support::MissingFeature(feature) => {
            Some(format!("the extension {extension:?} is ignored: it needs the Cargo feature {feature:?}"))
        }
        Support::Ignorable | Support::Unsupported => {
            Some(format!("the extension {extension:?} is ignored: it is not supported"))
        }
    })
}
