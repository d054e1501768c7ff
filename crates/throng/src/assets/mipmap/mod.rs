//! Mip chains on the CPU. Each level is downsampled from the previous one in linear color space.

mod box_filter;
mod codec;
mod coverage;
mod coverage_loss;
mod dilation;
mod level;

pub(super) use coverage_loss::averaging_keeps_coverage;
pub(super) use level::MipLevel;

use super::texture::{BYTES_PER_PIXEL, ColorSpace, Region, Texture, image_byte_count};
use crate::cpu::Workers;
use std::ops::Range;

/// How a mip level is computed from the next larger one. The right filter depends on what the alpha channel means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum MipFilter {
    /// Each channel is averaged on its own. It suits data, premultiplied colors, and surfaces that ignore alpha.
    Box,
    /// Colors are weighted by alpha, and alpha is averaged. It suits blending.
    AlphaWeighted,
    /// Colors are weighted by alpha, and the histogram of alpha is preserved. It suits the alpha test.
    CoveragePreserving,
}

/// Splits the data of a valid compressed `texture` into levels, and omits those with a side longer than `max_size`.
pub(super) fn split_compressed_mip_chain(texture: &Texture, max_size: u32) -> Vec<MipLevel> {
    let mut levels = Vec::new();
    let mut offset = 0;
    for [width, height] in texture.mip_sizes() {
        let byte_count = image_byte_count(texture.compression, width, height) as usize * texture.layers as usize;
        if width.max(height) <= max_size {
            levels.push(MipLevel::new(width, height, texture.pixels[offset..offset + byte_count].to_vec()));
        }
        offset += byte_count;
    }
    levels
}

/// Computes the levels of one uncompressed texture.
pub(super) struct MipGenerator<'a> {
    pub filter: MipFilter,
    pub color_space: ColorSpace,
    pub layer_count: u32,
    pub workers: &'a Workers,
}

impl MipGenerator<'_> {
    /// Returns a copy of `image` in which each side is halved until it is at most `max_size`, or `None` if it fits.
    pub fn downscale(&self, image: &MipLevel, max_size: u32) -> Option<MipLevel> {
        let mut level = self.halve_sides_above(image, max_size)?;
        while let Some(smaller) = self.halve_sides_above(&level, max_size) {
            level = smaller;
        }
        Some(level)
    }

    /// Returns `base_level` and, if `has_mipmaps` is true, each smaller level down to 1x1.
    pub fn generate_chain(&self, base_level: MipLevel, has_mipmaps: bool) -> Vec<MipLevel> {
        let mut levels = Vec::new();
        let mut level = base_level;
        while has_mipmaps && let Some(smaller) = self.halve_sides_above(&level, 1) {
            levels.push(level);
            level = smaller;
        }
        levels.push(level);
        levels
    }

    /// Recomputes the pixels of levels 1 and above that depend on `base_region` of level 0.
    pub fn update_chain(&self, levels: &mut [MipLevel], base_region: Region) {
        let Some((base_level, smaller_levels)) = levels.split_first_mut() else { return };
        let mut source: &MipLevel = base_level;
        let mut region = base_region;
        for level in smaller_levels {
            region = self.filter.find_dependent_region(level, source, region);
            self.downsample_region(level, source, region);
            source = level;
        }
    }

    /// Returns a downsampled copy of `source` in which each side longer than `threshold` is halved, rounding down.
    /// Returns `None` if neither side is longer.
    fn halve_sides_above(&self, source: &MipLevel, threshold: u32) -> Option<MipLevel> {
        if source.width <= threshold && source.height <= threshold {
            return None;
        }
        let width = if source.width > threshold { source.width / 2 } else { source.width };
        let height = if source.height > threshold { source.height / 2 } else { source.height };

        let pixel_count = width as usize * height as usize * self.layer_count as usize;
        let mut level = MipLevel::new(width, height, vec![0; pixel_count * BYTES_PER_PIXEL]);
        if self.filter != MipFilter::Box {
            level.weights = vec![0; pixel_count];
        }
        for layer_index in 0..self.layer_count {
            self.downsample_region(&mut level, source, Region::whole_layer(width, height, layer_index));
        }
        Some(level)
    }

    /// Recomputes `region` of `level` from the next larger level, `source`.
    fn downsample_region(&self, level: &mut MipLevel, source: &MipLevel, region: Region) {
        box_filter::downsample_region(level, source, region, self.color_space, self.workers);
        if self.filter != MipFilter::Box {
            dilation::dilate_colors(level, region, self.color_space);
        }
        if self.filter == MipFilter::CoveragePreserving {
            coverage::downsample_alpha(level, source, region);
        }
    }
}

impl MipFilter {
    /// Returns a region of `level` that contains the pixels which depend on `source_region` of the next larger level.
    pub fn find_dependent_region(self, level: &MipLevel, source: &MipLevel, source_region: Region) -> Region {
        let columns = self.find_dependent_range(source_region.x..source_region.end_x(), source.width, level.width);
        let rows = self.find_dependent_range(source_region.y..source_region.end_y(), source.height, level.height);
        Region {
            x: columns.start,
            y: rows.start,
            width: columns.end - columns.start,
            height: rows.end - rows.start,
            layer: source_region.layer,
        }
    }

    /// Maps `range`, on an axis of `source_length` pixels, to its dependents on one of `output_length` pixels.
    fn find_dependent_range(self, range: Range<u32>, source_length: u32, output_length: u32) -> Range<u32> {
        let start = u64::from(range.start) * u64::from(output_length) / u64::from(source_length);
        let end = (u64::from(range.end) * u64::from(output_length)).div_ceil(u64::from(source_length));
        let mut dependents = start as u32..end as u32;
        if self != Self::Box {
            dependents = dilation::add_neighbors(dependents, output_length);
        }
        if self == Self::CoveragePreserving {
            dependents = coverage::align_to_blocks(dependents, output_length);
        }
        dependents
    }
}
