//! The texture data that a backend receives from a plan.

use super::mipmap::MipLevel;
use super::texture::{ColorSpace, Region, TextureId, image_byte_count};
use crate::formats::Compression;

/// The size and format of the GPU texture that a backend must create, after any downscaling to the device's limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TextureInfo {
    /// The width of mip level 0, in pixels.
    pub width: u32,
    /// The height of mip level 0, in pixels.
    pub height: u32,
    /// The number of array layers, which is at least 1.
    pub layer_count: u32,
    /// The number of mip levels, including level 0.
    pub mip_count: u32,
    /// The encoding of the color channels.
    pub color_space: ColorSpace,
    /// The block compression format, or `None` for 8-bit RGBA.
    pub compression: Option<Compression>,
}

/// Pixels that a backend must write into one layer of one mip level of a texture.
#[non_exhaustive]
pub struct TextureUpload<'a> {
    /// The destination texture.
    pub texture: TextureId,
    /// The size and format of the whole texture.
    pub info: TextureInfo,
    /// The destination mip level.
    pub mip_level: u32,
    /// The destination rectangle, in pixels of that level. For a compressed texture it is always a whole layer.
    pub region: Region,
    /// The source data, from the first pixel of the region to its last. Rows are `bytes_per_row` apart, so the data
    /// includes the pixels between the rows of a region that is narrower than the level.
    pub pixels: &'a [u8],
    /// The distance in `pixels` from one row to the next. For a compressed texture, a row is a row of blocks.
    pub bytes_per_row: u32,
}

impl<'a> TextureUpload<'a> {
    /// Describes the upload of `region`, which must not be empty, from `level`, whose index is `mip_level`.
    pub(super) fn new(
        texture: TextureId,
        info: TextureInfo,
        mip_level: u32,
        level: &'a MipLevel,
        region: Region,
    ) -> Self {
        let byte_range = if info.compression.is_some() {
            let bytes_per_layer = level.pixels.len() / info.layer_count as usize;
            let start = region.layer as usize * bytes_per_layer;
            start..start + bytes_per_layer
        } else {
            let start = level.pixel_offset(region.x, region.y, region.layer);
            let end = level.pixel_offset(region.end_x(), region.end_y() - 1, region.layer);
            start..end
        };
        let bytes_per_row = image_byte_count(info.compression, level.width, 1) as u32;
        Self { texture, info, mip_level, region, pixels: &level.pixels[byte_range], bytes_per_row }
    }

    /// The number of bytes that the device receives, which excludes the pixels outside `region`.
    pub(crate) fn byte_count(&self) -> usize {
        image_byte_count(self.info.compression, self.region.width, self.region.height) as usize
    }
}
