//! A scene's textures, and the regions that have not been uploaded.
//!
//! A texture does not say what its alpha channel means, so its first material selects its mip filter. If another material
//! needs a different filter and the texture has transparency, that material samples a variant: a copy with other levels.

use super::limits::Limits;
use super::mipmap::MipFilter;
use super::stored_texture::StoredTexture;
use super::texture::{Region, Texture, TextureId, check_data_length, image_byte_count};
use super::texture_upload::{TextureInfo, TextureUpload};
use crate::cpu::Workers;
use crate::error::{Error, ResourceKind, TextureError};
use crate::handle_map::HandleMap;
use rustc_hash::FxHashMap;

/// Identifies one array layer of one texture.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct LayerKey {
    texture: TextureId,
    layer_index: u32,
}

/// For each layer with changes, a rectangle of mip level 0 that covers all of them.
type DirtyRegions = FxHashMap<LayerKey, Region>;

/// The textures of a scene.
#[derive(Default)]
pub(crate) struct TextureStore {
    pub stored: HandleMap<TextureId, StoredTexture>,
    /// The changes since the last committed plan.
    dirty_regions: DirtyRegions,
}

impl TextureStore {
    pub fn get(&self, id: TextureId) -> Result<&StoredTexture, Error> {
        self.stored.get(id).ok_or(Error::InvalidHandle(ResourceKind::Texture))
    }

    /// Validates `texture`, reduces it to the size limit, builds its mip chain, and marks it for upload.
    pub fn add(&mut self, texture: Texture, limits: &Limits, workers: &Workers) -> Result<TextureId, Error> {
        texture.validate(limits)?;
        Ok(self.insert(StoredTexture::new(texture, limits, workers)))
    }

    /// Adds a handle for a texture that the host creates and binds through its backend.
    pub fn add_external(&mut self) -> TextureId {
        self.insert(StoredTexture::external())
    }

    fn insert(&mut self, texture: StoredTexture) -> TextureId {
        let info = texture.info;
        let id = self.stored.insert(texture);
        mark_all_layers_dirty(&mut self.dirty_regions, id, info);
        id
    }

    /// Adds a reference to texture `id`, which must exist, for a map that needs `filter`. Returns the texture that the
    /// map must sample: `id`, or a variant of it if another map needs its present levels.
    pub(super) fn acquire(&mut self, id: TextureId, filter: MipFilter, workers: &Workers) -> TextureId {
        let sampled_id = self.prepare_variant(id, filter, workers);
        self.stored[sampled_id].ref_count += 1;
        sampled_id
    }

    /// Removes a reference to a texture that [`acquire`](Self::acquire) returned.
    pub(super) fn release(&mut self, sampled_id: TextureId) {
        self.stored[sampled_id].ref_count -= 1;
    }

    /// Returns texture `id` or a variant of it, with the levels that `filter` generates.
    fn prepare_variant(&mut self, id: TextureId, filter: MipFilter, workers: &Workers) -> TextureId {
        if let Some(matching_id) = self.iter_with_variants(id).find(|&id| self.stored[id].filter == filter) {
            return matching_id;
        }

        let texture = &mut self.stored[id];
        if texture.ref_count == 0 {
            if texture.set_filter(filter, workers) {
                mark_all_layers_dirty(&mut self.dirty_regions, id, texture.info);
            }
            return id;
        }
        if !texture.depends_on_filter() {
            return id;
        }

        let variant = texture.create_variant(filter, workers);
        let variant_id = self.insert(variant);
        self.stored[id].variants.push(variant_id);
        variant_id
    }

    /// Iterates over `id`, which must exist, and its variants.
    fn iter_with_variants(&self, id: TextureId) -> impl Iterator<Item = TextureId> {
        std::iter::once(id).chain(self.stored[id].variants.iter().copied())
    }

    /// Overwrites `region` of mip level 0 with tightly packed RGBA `pixels`, updates the other levels, and marks the
    /// region for upload. Returns true if that changed how its alpha is filtered. The materials that share
    /// it must then acquire it again, because they can need different variants.
    pub fn update_region(
        &mut self,
        id: TextureId,
        region: Region,
        pixels: &[u8],
        workers: &Workers,
    ) -> Result<bool, Error> {
        let stored = self.get(id)?;
        let info = stored.info.ok_or(TextureError::ExternalTexture)?;
        if !stored.is_updatable {
            return Err(TextureError::NotUpdatable.into());
        }
        check_region_bounds(region, info)?;
        check_data_length(pixels, image_byte_count(None, region.width, region.height))?;
        if pixels.is_empty() {
            return Ok(false);
        }

        let get_alpha_state = |stored: &StoredTexture| (stored.depends_on_filter(), stored.max_filtered_alpha_level());
        let old_alpha_state = get_alpha_state(stored);
        for variant_id in stored.variants.clone() {
            self.write_region(variant_id, region, pixels, workers);
        }
        self.write_region(id, region, pixels, workers);
        Ok(get_alpha_state(&self.stored[id]) != old_alpha_state)
    }

    fn write_region(&mut self, id: TextureId, region: Region, pixels: &[u8], workers: &Workers) {
        let stored = &mut self.stored[id];
        if stored.write_region(region, pixels, workers) {
            mark_all_layers_dirty(&mut self.dirty_regions, id, stored.info);
            return;
        }
        let key = LayerKey { texture: id, layer_index: region.layer };
        let dirty_region = self.dirty_regions.entry(key).or_insert(region);
        *dirty_region = dirty_region.union(region);
    }

    /// Removes a texture that no material uses, and its variants.
    pub fn remove(&mut self, id: TextureId) -> Result<(), Error> {
        let layer_count = self.get(id)?.info.map_or(0, |info| info.layer_count);
        let removed_ids: Vec<TextureId> = self.iter_with_variants(id).collect();
        if removed_ids.iter().any(|&id| self.stored[id].ref_count > 0) {
            return Err(Error::InUse { kind: ResourceKind::Texture, user: ResourceKind::Material });
        }
        for texture in removed_ids {
            for layer_index in 0..layer_count {
                self.dirty_regions.remove(&LayerKey { texture, layer_index });
            }
            self.stored.remove(texture);
        }
        Ok(())
    }

    /// The total size of the pixel data of all textures, including their mip levels.
    pub fn byte_count(&self) -> usize {
        self.stored.values().map(StoredTexture::byte_count).sum()
    }

    /// Iterates over one upload for each mip level of each dirty layer.
    pub fn pending_uploads(&self) -> impl Iterator<Item = TextureUpload<'_>> {
        self.dirty_regions
            .iter()
            .flat_map(|(key, &base_region)| self.stored[key.texture].region_uploads(key.texture, base_region))
    }

    /// Marks every texture for upload, except external textures.
    pub fn mark_all_dirty(&mut self) {
        for (id, stored) in self.stored.iter() {
            mark_all_layers_dirty(&mut self.dirty_regions, id, stored.info);
        }
    }

    pub fn clear_dirty(&mut self) {
        self.dirty_regions.clear();
    }
}

/// Sets the dirty region of every layer of `texture` to the whole layer. `info` is `None` for an external texture.
fn mark_all_layers_dirty(dirty_regions: &mut DirtyRegions, texture: TextureId, info: Option<TextureInfo>) {
    let Some(info) = info else { return };
    for layer_index in 0..info.layer_count {
        let region = Region::whole_layer(info.width, info.height, layer_index);
        dirty_regions.insert(LayerKey { texture, layer_index }, region);
    }
}

/// Checks that `region` is within mip level 0 of a texture.
fn check_region_bounds(region: Region, info: TextureInfo) -> Result<(), TextureError> {
    if region.end_x() > info.width || region.end_y() > info.height || region.layer >= info.layer_count {
        return Err(TextureError::RegionOutOfBounds {
            end_x: region.end_x(),
            end_y: region.end_y(),
            layer_index: region.layer,
            width: info.width,
            height: info.height,
            layer_count: info.layer_count,
        });
    }
    Ok(())
}
