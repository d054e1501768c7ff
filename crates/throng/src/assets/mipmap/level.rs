//! The storage of one mip level.

use crate::assets::texture::{BYTES_PER_PIXEL, Region};

/// An 8-bit RGBA pixel.
pub(super) type Pixel = [u8; BYTES_PER_PIXEL];

/// The index of the alpha channel in a [`Pixel`].
pub(super) const ALPHA_INDEX: usize = 3;

/// One mip level of a texture, with all of its array layers.
#[derive(Clone)]
pub(in crate::assets) struct MipLevel {
    pub width: u32,
    pub height: u32,
    /// The pixels or compressed blocks, ordered by layer and then by row. The methods of this type that access them
    /// require uncompressed pixels.
    pub pixels: Vec<u8>,
    /// For each pixel, the mean alpha of the original pixels that it covers, but at least 1 unless all are 0. It is empty
    /// unless the level was downsampled with alpha weighting, and is never uploaded.
    pub(super) weights: Vec<u8>,
}

impl MipLevel {
    pub fn new(width: u32, height: u32, pixels: Vec<u8>) -> Self {
        Self { width, height, pixels, weights: Vec::new() }
    }

    /// Returns the index of the pixel in column `x` and row `y` of layer `layer_index`.
    #[inline]
    pub(super) fn pixel_index(&self, x: u32, y: u32, layer_index: u32) -> usize {
        let row_index = layer_index as usize * self.height as usize + y as usize;
        row_index * self.width as usize + x as usize
    }

    /// Returns the offset in `pixels` of the pixel in column `x` and row `y` of layer `layer_index`.
    #[inline]
    pub fn pixel_offset(&self, x: u32, y: u32, layer_index: u32) -> usize {
        self.pixel_index(x, y, layer_index) * BYTES_PER_PIXEL
    }

    #[inline]
    pub(super) fn as_pixels(&self) -> &[Pixel] {
        self.pixels.as_chunks().0
    }

    #[inline]
    pub(super) fn as_pixels_mut(&mut self) -> &mut [Pixel] {
        self.pixels.as_chunks_mut().0
    }

    /// Returns the pixels from column `x` of row `y` of layer `layer_index` to the end of the level.
    #[inline]
    pub(super) fn pixels_from(&self, x: u32, y: u32, layer_index: u32) -> &[Pixel] {
        &self.as_pixels()[self.pixel_index(x, y, layer_index)..]
    }

    /// Returns the weight of a pixel's color in an alpha-weighted mean. It is 0 only if the pixel covers nothing visible.
    #[inline]
    pub(super) fn color_weight(&self, pixel_index: usize) -> u8 {
        match self.weights.get(pixel_index) {
            Some(&weight) => weight,
            None => self.as_pixels()[pixel_index][ALPHA_INDEX],
        }
    }

    /// Returns true if every pixel has an alpha of 255.
    pub fn is_opaque(&self) -> bool {
        self.as_pixels().iter().all(|pixel| pixel[ALPHA_INDEX] == u8::MAX)
    }

    /// Overwrites `region`, which must not be empty, with tightly packed `pixels`.
    pub fn write_region(&mut self, region: Region, pixels: &[u8]) {
        let rows = pixels.chunks(region.width as usize * BYTES_PER_PIXEL);
        for (y, row) in (region.y..).zip(rows) {
            let start = self.pixel_offset(region.x, y, region.layer);
            self.pixels[start..start + row.len()].copy_from_slice(row);
        }
    }
}
