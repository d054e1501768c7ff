//! The errors for invalid textures and texture updates.

use crate::formats::Compression;

/// The reason why a texture or a texture update is invalid.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum TextureError {
    /// The width or the height is 0.
    #[error("the texture is {width}x{height}; expected at least 1x1")]
    Empty {
        /// The width of the texture, in pixels.
        width: u32,
        /// The height of the texture, in pixels.
        height: u32,
    },
    /// The format, which is the field, is not in [`Limits::compressions`](crate::Limits::compressions).
    #[error("the device does not support `Compression::{0:?}`")]
    Compression(Compression),
    /// A compressed texture has no mip level within the size limit, or the largest such level has partial blocks.
    #[error(
        "the compressed texture is {width}x{height}; expected a mip level of at most {limit}x{limit}, the largest of \
         which must consist of whole blocks of 4x4 pixels"
    )]
    NotBlockAligned {
        /// The width of mip level 0, in pixels.
        width: u32,
        /// The height of mip level 0, in pixels.
        height: u32,
        /// The value of [`Limits::max_texture_size`](crate::Limits::max_texture_size).
        limit: u32,
    },
    /// The number of array layers is 0, or exceeds the device's limit.
    #[error("the texture has {actual} layers; expected 1..={limit}")]
    LayerCount {
        /// The value of [`Texture::layers`](crate::Texture::layers).
        actual: u32,
        /// The value of [`Limits::max_texture_layers`](crate::Limits::max_texture_layers).
        limit: u32,
    },
    /// The length of the pixel data does not match the size and format of the texture or of the updated region.
    #[error("`pixels` has {actual} bytes; expected {expected}")]
    DataLength {
        /// The provided length, in bytes.
        actual: usize,
        /// The required length, in bytes.
        expected: u64,
    },
    /// The region of an update is not within the texture.
    #[error(
        "the region, which ends at x = {end_x} and y = {end_y} in layer {layer_index}, is outside the texture, which \
         is {width}x{height} with {layer_count} layers"
    )]
    RegionOutOfBounds {
        /// The sum of the region's `x` and `width`, saturated at `u32::MAX`.
        end_x: u32,
        /// The sum of the region's `y` and `height`, saturated at `u32::MAX`.
        end_y: u32,
        /// The region's `layer`.
        layer_index: u32,
        /// The width of the texture, in pixels.
        width: u32,
        /// The height of the texture, in pixels.
        height: u32,
        /// The number of array layers in the texture.
        layer_count: u32,
    },
    /// An update targets a texture that the host owns, whose pixels the scene does not store.
    #[error("cannot update an external texture: the host owns its pixels")]
    ExternalTexture,
    /// An update targets a texture that is compressed, or that was downscaled when it was added.
    #[error("cannot update a texture that is compressed, or that was downscaled to `Limits::max_texture_size`")]
    NotUpdatable,
}
