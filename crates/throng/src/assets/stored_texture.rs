//! A texture in a scene: its mip chain, and the filter that the chain was generated with.

use super::limits::Limits;
use super::mipmap::{MipFilter, MipGenerator, MipLevel, averaging_keeps_coverage, split_compressed_mip_chain};
use super::texture::{BYTES_PER_PIXEL, Region, Texture, TextureId};
use super::texture_upload::{TextureInfo, TextureUpload};
use crate::cpu::Workers;

/// The minimum number of pixels in a mip level that the alpha test samples. In fewer, the fraction of pixels that pass
/// the test can be far from that in level 0.
const MIN_ALPHA_TEST_PIXEL_COUNT: u64 = 32 * 32;

/// A validated texture in a scene.
pub(crate) struct StoredTexture {
    /// The size and format, or `None` for an external texture, which the host owns.
    pub info: Option<TextureInfo>,
    /// The pixels of each mip level, from level 0. An external texture has none.
    levels: Vec<MipLevel>,
    /// True if level 0 holds RGBA pixels at the size that the application provided, so that regions can be overwritten.
    pub(super) is_updatable: bool,
    /// The pixels that the application provided, if they were downscaled and have transparency.
    original: Option<MipLevel>,
    /// True if the texture is uncompressed, and has or has had a pixel whose alpha is below 255.
    has_transparency: bool,
    /// True if averaged levels keep the coverage down to [`MIN_ALPHA_TEST_PIXEL_COUNT`], so that the alpha test can use
    /// ordinary filtering there. An update resets it, because measuring it reads the whole texture.
    has_only_large_shapes: bool,
    /// The filter that the texture's users need. It applies only if `has_transparency` is true.
    pub(super) filter: MipFilter,
    /// The number of material maps that sample the texture.
    pub(super) ref_count: u32,
    /// The copies of this texture for materials that need another filter. The application has no handles for them.
    pub(super) variants: Vec<TextureId>,
}

impl StoredTexture {
    /// Reduces a valid `texture` to the size limit, and builds its mip chain with the box filter.
    pub(super) fn new(texture: Texture, limits: &Limits, workers: &Workers) -> Self {
        let Texture { layers: layer_count, color_space, compression, .. } = texture;
        let max_size = limits.max_texture_size.max(1);
        let mut stored = Self::external();

        if compression.is_some() {
            stored.levels = split_compressed_mip_chain(&texture, max_size);
        } else {
            let generator = MipGenerator { filter: MipFilter::Box, color_space, layer_count, workers };
            let mut base_level = MipLevel::new(texture.width, texture.height, texture.pixels);
            stored.has_transparency = !base_level.is_opaque();
            if let Some(downscaled) = generator.downscale(&base_level, max_size) {
                let original = std::mem::replace(&mut base_level, downscaled);
                stored.original = stored.has_transparency.then_some(original);
            } else {
                stored.is_updatable = true;
            }
            stored.levels = generator.generate_chain(base_level, texture.mipmaps);

            let averaged_levels = &stored.levels[1..][..stored.count_alpha_test_levels()];
            stored.has_only_large_shapes = stored.has_transparency
                && stored.original.is_none()
                && !averaged_levels.is_empty()
                && averaging_keeps_coverage(&stored.levels[0], averaged_levels, layer_count);
        }

        stored.info = Some(TextureInfo {
            width: stored.levels[0].width,
            height: stored.levels[0].height,
            layer_count,
            mip_count: stored.levels.len() as u32,
            color_space,
            compression,
        });
        stored
    }

    /// Returns a texture that the host owns.
    pub(super) fn external() -> Self {
        Self {
            info: None,
            levels: Vec::new(),
            is_updatable: false,
            original: None,
            has_transparency: false,
            has_only_large_shapes: false,
            filter: MipFilter::Box,
            ref_count: 0,
            variants: Vec::new(),
        }
    }

    /// Returns true if the filter affects a pixel that a backend receives.
    pub(super) fn depends_on_filter(&self) -> bool {
        self.has_transparency && (self.levels.len() > 1 || self.original.is_some())
    }

    /// Returns a copy with the levels of `filter`. [`depends_on_filter`](Self::depends_on_filter) must be true.
    pub(super) fn create_variant(&self, filter: MipFilter, workers: &Workers) -> Self {
        Self {
            info: self.info,
            levels: self.generate_levels(filter, workers),
            is_updatable: self.is_updatable,
            has_transparency: true,
            has_only_large_shapes: self.has_only_large_shapes,
            filter,
            ..Self::external()
        }
    }

    /// Changes the filter, and returns true if that regenerated the levels.
    pub(super) fn set_filter(&mut self, filter: MipFilter, workers: &Workers) -> bool {
        self.filter = filter;
        if !self.depends_on_filter() {
            return false;
        }
        self.levels = self.generate_levels(filter, workers);
        true
    }

    /// Overwrites `region`, which must be valid and not empty, and updates the smaller levels. Returns true if all their
    /// pixels were regenerated, and not only those that depend on `region`.
    pub(super) fn write_region(&mut self, region: Region, pixels: &[u8], workers: &Workers) -> bool {
        self.levels[0].write_region(region, pixels);

        if std::mem::take(&mut self.has_only_large_shapes) && self.filter == MipFilter::CoveragePreserving {
            return self.set_filter(self.filter, workers);
        }

        if !self.has_transparency && pixels.chunks(BYTES_PER_PIXEL).any(|pixel| pixel.last() != Some(&u8::MAX)) {
            self.has_transparency = true;
            if self.filter != MipFilter::Box {
                return self.set_filter(self.filter, workers);
            }
        }
        self.create_generator(self.effective_filter(), workers).update_chain(&mut self.levels, region);
        false
    }

    /// Returns the index of the smallest level in which as many pixels pass an alpha test as in level 0, or `None` if the
    /// texture has no mipmaps or the host owns it.
    pub fn max_alpha_test_level(&self) -> Option<u32> {
        let info = self.info.filter(|info| info.mip_count > 1)?;
        if self.filter != MipFilter::CoveragePreserving || info.compression.is_some() {
            return Some(0);
        }
        Some(self.count_alpha_test_levels() as u32)
    }

    /// Returns the index of the smallest level in which the alpha test can use ordinary filtering.
    pub fn max_filtered_alpha_level(&self) -> u32 {
        if self.has_only_large_shapes { self.count_alpha_test_levels() as u32 } else { 0 }
    }

    /// Returns the number of levels after level 0 that have at least [`MIN_ALPHA_TEST_PIXEL_COUNT`] pixels.
    fn count_alpha_test_levels(&self) -> usize {
        let is_large_enough =
            |level: &&MipLevel| u64::from(level.width) * u64::from(level.height) >= MIN_ALPHA_TEST_PIXEL_COUNT;
        self.levels.iter().skip(1).take_while(is_large_enough).count()
    }

    /// The size of the pixel data that a backend receives.
    pub(super) fn byte_count(&self) -> usize {
        self.levels.iter().map(|level| level.pixels.len()).sum()
    }

    /// Iterates over the uploads of `base_region` of mip level 0, and of the region that depends on it in each other
    /// level. `id` is the handle of this texture.
    pub(super) fn region_uploads(&self, id: TextureId, base_region: Region) -> impl Iterator<Item = TextureUpload<'_>> {
        let mut region = base_region;
        self.levels.iter().enumerate().filter_map(move |(level_index, level)| {
            if level_index > 0 {
                region = self.effective_filter().find_dependent_region(level, &self.levels[level_index - 1], region);
            }
            Some(TextureUpload::new(id, self.info?, level_index as u32, level, region))
        })
    }

    /// The filter that the levels were generated with. All filters have the same result for an opaque texture.
    fn effective_filter(&self) -> MipFilter {
        self.resolve_filter(self.filter)
    }

    /// Returns the filter that generates the levels for users that need `requested_filter`.
    fn resolve_filter(&self, requested_filter: MipFilter) -> MipFilter {
        match requested_filter {
            _ if !self.has_transparency => MipFilter::Box,
            MipFilter::CoveragePreserving if self.has_only_large_shapes => MipFilter::AlphaWeighted,
            filter => filter,
        }
    }

    fn generate_levels(&self, filter: MipFilter, workers: &Workers) -> Vec<MipLevel> {
        let generator = self.create_generator(self.resolve_filter(filter), workers);
        let base_level = &self.levels[0];
        let max_size = base_level.width.max(base_level.height);
        let downscaled = self.original.as_ref().and_then(|original| generator.downscale(original, max_size));
        generator.generate_chain(downscaled.unwrap_or_else(|| base_level.clone()), self.levels.len() > 1)
    }

    fn create_generator<'a>(&self, filter: MipFilter, workers: &'a Workers) -> MipGenerator<'a> {
        let info = self.info.expect("an external texture has no levels to generate");
        MipGenerator { filter, color_space: info.color_space, layer_count: info.layer_count, workers }
    }
}
