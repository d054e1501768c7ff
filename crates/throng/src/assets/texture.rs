//! Textures as an application provides them, and their validation.

use super::limits::Limits;
use crate::error::TextureError;
use crate::formats::Compression;

/// The size of an uncompressed RGBA pixel.
pub(super) const BYTES_PER_PIXEL: usize = 4;

slotmap::new_key_type! {
    /// A generational handle of a texture.
    pub struct TextureId;
}

/// The encoding of a texture's red, green and blue channels. Alpha is always linear.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum ColorSpace {
    /// The sRGB transfer function, for base color and emissive maps.
    #[default]
    Srgb,
    /// No transfer function, for normal, occlusion and metallic-roughness maps.
    Linear,
}

/// A 2D texture or texture array, with either 8-bit RGBA pixels or compressed blocks.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Texture {
    /// The width of mip level 0, in pixels.
    pub width: u32,
    /// The height of mip level 0, in pixels.
    pub height: u32,
    /// The number of array layers. If there are several, each object's `layer` property selects one.
    pub layers: u32,
    /// The encoding of the color channels.
    pub color_space: ColorSpace,
    /// True if the texture has a full mip chain. The scene generates and updates the levels of an uncompressed
    /// texture. The levels of a compressed texture must be in `pixels`.
    pub mipmaps: bool,
    /// The block compression format, or `None` for 8-bit RGBA.
    pub compression: Option<Compression>,
    /// The image data without padding, ordered by layer, and then by row from the top.
    ///
    /// An uncompressed texture has 4 bytes for each pixel of level 0. A compressed texture has rows of blocks and, if
    /// `mipmaps` is true, continues with all layers of each smaller level, down to 1x1.
    pub pixels: Vec<u8>,
}

impl Texture {
    /// Creates an uncompressed texture with one layer and generated mipmaps.
    pub fn new(width: u32, height: u32, color_space: ColorSpace, pixels: Vec<u8>) -> Self {
        Self { width, height, layers: 1, color_space, mipmaps: true, compression: None, pixels }
    }

    /// Iterates over the `[width, height]` of each mip level, from level 0. There is one level if `mipmaps` is false.
    pub fn mip_sizes(&self) -> impl Iterator<Item = [u32; 2]> + use<> {
        let base_size = [self.width, self.height];
        let last_level = if self.mipmaps { self.width.max(self.height).max(1).ilog2() } else { 0 };
        (0..=last_level).map(move |level| base_size.map(|length| (length >> level).max(1)))
    }

    /// Checks that a device with `limits` supports a texture of this size and format. It does not read `pixels`.
    ///
    /// An uncompressed texture may exceed [`Limits::max_texture_size`], because the scene downscales it.
    ///
    /// # Errors
    ///
    /// - [`TextureError::Empty`] if the width or the height is 0.
    /// - [`TextureError::LayerCount`] if `layers` is 0, or exceeds [`Limits::max_texture_layers`].
    /// - [`TextureError::Compression`] if the device does not support the compression format.
    /// - [`TextureError::NotBlockAligned`] if the texture is compressed, and either has no mip level within the size
    ///   limit, or the largest such level has a width or height that is not a multiple of 4.
    #[doc(alias = "check_limits")]
    pub fn suits(&self, limits: &Limits) -> Result<(), TextureError> {
        let Self { width, height, .. } = *self;
        if width == 0 || height == 0 {
            return Err(TextureError::Empty { width, height });
        }
        if self.layers == 0 || self.layers > limits.max_texture_layers {
            return Err(TextureError::LayerCount { actual: self.layers, limit: limits.max_texture_layers });
        }

        let Some(compression) = self.compression else { return Ok(()) };
        if !limits.compressions.supports(compression) {
            return Err(TextureError::Compression(compression));
        }

        // The largest level that fits becomes level 0, in which Direct3D and WebGPU do not allow partial blocks.
        let limit = limits.max_texture_size;
        let base_size = self.mip_sizes().find(|size| size.iter().all(|&length| length <= limit));
        match base_size {
            Some(size) if size.iter().all(|length| length.is_multiple_of(Compression::BLOCK_SIZE)) => Ok(()),
            _ => Err(TextureError::NotBlockAligned { width, height, limit }),
        }
    }

    /// Performs the checks of [`suits`](Self::suits), and checks the length of `pixels`.
    pub(super) fn validate(&self, limits: &Limits) -> Result<(), TextureError> {
        self.suits(limits)?;

        let bytes_per_layer = match self.compression {
            Some(compression) => {
                let level_bytes = self.mip_sizes().map(|[width, height]| compression.image_bytes(width, height));
                level_bytes.fold(0, u64::saturating_add)
            }
            None => image_byte_count(None, self.width, self.height),
        };
        check_data_length(&self.pixels, bytes_per_layer.saturating_mul(self.layers.into()))
    }
}

/// A rectangle in one layer of a texture. The unit is pixels, and the origin is the top left corner.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Region {
    /// The first column.
    pub x: u32,
    /// The first row.
    pub y: u32,
    /// The number of columns.
    pub width: u32,
    /// The number of rows.
    pub height: u32,
    /// The index of the array layer.
    pub layer: u32,
}

impl Region {
    /// Returns the region that covers one layer of an image of `width` by `height` pixels.
    pub(super) fn whole_layer(width: u32, height: u32, layer: u32) -> Self {
        Self { x: 0, y: 0, width, height, layer }
    }

    /// The index after the last column, saturated at `u32::MAX`.
    pub(super) fn end_x(self) -> u32 {
        self.x.saturating_add(self.width)
    }

    /// The index after the last row, saturated at `u32::MAX`.
    pub(super) fn end_y(self) -> u32 {
        self.y.saturating_add(self.height)
    }

    /// Returns the bounding rectangle of two regions of the same layer.
    pub(super) fn union(self, other: Self) -> Self {
        let x = self.x.min(other.x);
        let y = self.y.min(other.y);
        let end_x = self.end_x().max(other.end_x());
        let end_y = self.end_y().max(other.end_y());
        Self { x, y, width: end_x - x, height: end_y - y, layer: self.layer }
    }
}

/// Returns the size of one image of `width` by `height` pixels, saturated at `u64::MAX`.
pub(super) fn image_byte_count(compression: Option<Compression>, width: u32, height: u32) -> u64 {
    match compression {
        Some(compression) => compression.image_bytes(width, height),
        None => (u64::from(width) * u64::from(height)).saturating_mul(BYTES_PER_PIXEL as u64),
    }
}

/// Checks that `pixels` has exactly `expected` bytes.
pub(super) fn check_data_length(pixels: &[u8], expected: u64) -> Result<(), TextureError> {
    if pixels.len() as u64 != expected {
        return Err(TextureError::DataLength { actual: pixels.len(), expected });
    }
    Ok(())
}
