//! Builds a [`Texture`] from decoded images.

use super::descriptor::Image;
use crate::error::ErrorKind;
use crate::limits::check_available_memory;
use crate::shared::Shared;
use throng::{ColorSpace, Limits, Texture};

/// Builds a texture with one array layer for each of `layers`, which must be non-empty and have equal descriptors.
/// KTX2 images stay compressed if `limits` lists a suitable format.
#[cfg_attr(not(feature = "ktx2"), expect(unused_variables, reason = "only KTX2 transcoding reads `limits`"))]
pub(crate) fn build_texture(
    layers: &[Shared<Image>],
    color_space: ColorSpace,
    has_mipmaps: bool,
    limits: &Limits,
) -> Result<Texture, ErrorKind> {
    let descriptor = layers[0].descriptor;
    let empty_texture = Texture {
        layers: layers.len() as u32,
        mipmaps: has_mipmaps,
        ..Texture::new(descriptor.width, descriptor.height, color_space, Vec::new())
    };

    // The scene generates the mip chain immediately, which adds a third to the size.
    let base_level_bytes = descriptor.rgba_byte_count() as u64 * layers.len() as u64;
    check_available_memory(base_level_bytes / 3 * 4)?;

    #[cfg(feature = "ktx2")]
    if let Some(encoding) = descriptor.basis {
        return super::basis::transcode_layers(layers, encoding, empty_texture, limits);
    }

    let layer_pixels: Vec<&[u8]> = layers.iter().map(|image| image.bytes.as_slice()).collect();
    Ok(Texture { pixels: layer_pixels.concat(), ..empty_texture })
}
