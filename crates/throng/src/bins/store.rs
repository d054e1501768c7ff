//! The reference-counted set of a scene's bins, with the revisions that tell draw caches which bins have changed.

use super::bounds::BinBounds;
use super::bucket::BinId;
use super::draw_instances::{DrawInstanceId, DrawInstances};
use super::key::BinKey;
use crate::assets::{Assets, MaterialStore, Part, RowLayout, Shape};
use crate::error::Error;
use crate::revision::Revision;
use rustc_hash::FxHashMap;

/// The maximum number of objects in a bin that is merged automatically. With more objects, tracking the visibility of
/// each merged copy costs more than the one instanced draw that merging saves.
pub(crate) const MAX_MERGED_COPIES: u32 = 12;

/// The equivalent of [`MAX_MERGED_COPIES`] for skinned and morphed objects. It is higher because a crowd has many
/// distinct parts, whose visibility rarely changes.
pub(crate) const MAX_MERGED_DEFORMED_COPIES: u32 = 48;

/// One level of a bin whose shape is a LOD group.
#[derive(Clone, Copy)]
pub(crate) struct LodLevel {
    /// The minimum diameter of the bounding sphere at which the level is drawn, as a fraction of the view's height.
    pub min_screen_height: f32,
    /// The bin that draws the level. Its key is the group's key, with the level's shape.
    pub bin: BinId,
}

/// All bins of a scene, as columns that are indexed by [`BinId`].
///
/// A bin is created for the first object with its key, and destroyed when its reference count reaches 0.
#[derive(Default)]
pub(crate) struct Bins {
    /// The key of each bin. A free row has the default key, whose shape is empty.
    pub keys: Vec<BinKey>,
    pub bounds: Vec<BinBounds>,
    /// The levels of each bin that is a LOD group, and an empty list for other bins. A LOD group has no draws itself:
    /// each view assigns its objects to the bins of its levels.
    pub lod_levels: Vec<Box<[LodLevel]>>,
    /// The head of each bin's list in `draw_instances`.
    draw_list_heads: Vec<Option<DrawInstanceId>>,
    /// The number of objects in each bin, plus the number of LOD levels that refer to it. It is 0 in a free row.
    ref_counts: Vec<u32>,
    /// The number of objects in each bin, plus the objects of the LOD groups that have the bin as a level.
    instance_counts: Vec<u32>,
    /// For each bin, the value of `revision` after the latest change that affected that bin alone.
    bin_revisions: Vec<Revision>,

    free_ids: Vec<BinId>,
    ids_by_key: FxHashMap<BinKey, BinId>,
    draw_instances: DrawInstances,
    /// The number of bins that are LOD groups.
    pub lod_group_count: usize,
    /// Increases whenever the draws of any bin may have changed.
    revision: Revision,
    /// The value of `revision` after the latest change that affected every bin.
    global_revision: Revision,
}

impl Bins {
    /// Adds one object to the bin for `key`, which is created if necessary. `layout` is the row layout of `key.page`.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidHandle`] if the shape has an invalid mesh or material, or [`Error::Property`] if an input of a
    /// material's shader has no value of its type.
    #[inline]
    pub fn acquire(&mut self, key: BinKey, layout: &RowLayout, assets: &mut Assets) -> Result<BinId, Error> {
        let bin = self.acquire_ref(key, layout, assets)?;
        self.adjust_instance_count_with_levels(bin, 1);
        Ok(bin)
    }

    /// Removes one object from `bin`, and destroys the bin if nothing else refers to it.
    #[inline]
    pub fn release(&mut self, bin: BinId, assets: &mut Assets) {
        self.adjust_instance_count_with_levels(bin, -1);
        self.release_ref(bin, assets);
    }

    /// Returns the number of objects that `bin` may draw, including those of LOD groups that have it as a level.
    pub fn instance_count(&self, bin: BinId) -> u32 {
        self.instance_counts[bin.index()]
    }

    /// Iterates over the parts that `bin` draws, in the order of its shape. A LOD group has none.
    pub fn parts(&self, bin: BinId) -> impl Iterator<Item = Part> + '_ {
        self.draw_instances.iter_list(self.draw_list_heads[bin.index()])
    }

    /// Iterates over the id and the key of every bin that is in use.
    pub fn iter_live(&self) -> impl Iterator<Item = (BinId, &BinKey)> + Clone {
        self.all_ids().zip(&self.keys).filter(|(bin, _)| self.ref_counts[bin.index()] > 0)
    }

    #[inline]
    pub fn is_lod_group(&self, bin: BinId) -> bool {
        !self.lod_levels[bin.index()].is_empty()
    }

    /// Recomputes the bounds of every bin. Returns one flag for each bin index, which is true if its bounds changed.
    pub fn recompute_bounds(&mut self, assets: &Assets) -> Vec<bool> {
        let mut changed_flags = Vec::with_capacity(self.keys.len());
        for (key, bounds) in self.keys.iter().zip(&mut self.bounds) {
            let new_bounds = BinBounds::compute(key, assets);
            changed_flags.push(new_bounds.sphere != bounds.sphere || new_bounds.margin != bounds.margin);
            *bounds = new_bounds;
        }
        changed_flags
    }

    /// Increases whenever the draws of any bin may have changed.
    #[inline]
    pub fn revision(&self) -> Revision {
        self.revision
    }

    /// Increases whenever the draws of every bin may have changed.
    #[inline]
    pub fn global_revision(&self) -> Revision {
        self.global_revision
    }

    /// Returns true if `bin` was invalidated individually after [`revision`](Self::revision) had the value `since`.
    ///
    /// The result ignores [`invalidate_all`](Self::invalidate_all), so the caller must also compare
    /// [`global_revision`](Self::global_revision).
    #[inline]
    pub fn has_changed(&self, bin: BinId, since: Revision) -> bool {
        self.bin_revisions[bin.index()] > since
    }

    /// Iterates over the bins for which [`has_changed`](Self::has_changed) is true, including destroyed bins.
    pub fn changed_since(&self, since: Revision) -> impl Iterator<Item = BinId> + Clone {
        self.all_ids().filter(move |&bin| self.has_changed(bin, since))
    }

    /// Records a change that may affect the draws of every bin.
    pub fn invalidate_all(&mut self) {
        self.revision.increment();
        self.global_revision = self.revision;
    }

    /// Invalidates the bins whose keys satisfy `is_affected`. The cost is linear in the bin count.
    pub fn invalidate_matching(&mut self, is_affected: impl Fn(&BinKey) -> bool) {
        for bin in self.all_ids() {
            if self.ref_counts[bin.index()] > 0 && is_affected(&self.keys[bin.index()]) {
                self.invalidate_bin(bin);
            }
        }
    }

    /// Records a change that may affect the draws of `bin` only.
    fn invalidate_bin(&mut self, bin: BinId) {
        self.revision.increment();
        self.bin_revisions[bin.index()] = self.revision;
    }

    /// Iterates over the id of every row, including free rows.
    fn all_ids(&self) -> impl Iterator<Item = BinId> + Clone + use<> {
        (0..self.keys.len() as u32).map(BinId)
    }

    /// Adds `delta`, which is 1 or -1, to the instance count of `bin` and of each of its LOD levels.
    #[inline]
    fn adjust_instance_count_with_levels(&mut self, bin: BinId, delta: i32) {
        self.adjust_instance_count(bin, delta);
        for level_index in 0..self.lod_levels[bin.index()].len() {
            let level_bin = self.lod_levels[bin.index()][level_index].bin;
            self.adjust_instance_count(level_bin, delta);
        }
    }

    /// Adds `delta`, which is 1 or -1, to the instance count of `bin`.
    #[inline]
    fn adjust_instance_count(&mut self, bin: BinId, delta: i32) {
        let old_count = self.instance_counts[bin.index()];
        let new_count = old_count.wrapping_add_signed(delta);
        self.instance_counts[bin.index()] = new_count;

        // A step between a threshold and the next higher count can switch the bin between merging and instancing.
        if matches!(old_count.min(new_count), MAX_MERGED_COPIES | MAX_MERGED_DEFORMED_COPIES) {
            self.invalidate_bin(bin);
        }
    }

    /// Finds or creates the bin for `key`, and increments its reference count.
    #[inline]
    fn acquire_ref(&mut self, key: BinKey, layout: &RowLayout, assets: &mut Assets) -> Result<BinId, Error> {
        // An existing bin needs no validation, because its references prevent the removal of its assets.
        let bin = match self.ids_by_key.get(&key) {
            Some(&bin) => bin,
            None => self.create_bin(key, layout, assets)?,
        };
        self.ref_counts[bin.index()] += 1;
        Ok(bin)
    }

    /// Decrements the reference count of `bin`, and destroys the bin if the count reaches 0.
    #[inline]
    fn release_ref(&mut self, bin: BinId, assets: &mut Assets) {
        self.ref_counts[bin.index()] -= 1;
        if self.ref_counts[bin.index()] == 0 {
            self.destroy_bin(bin, assets);
        }
    }

    /// Validates `key`, and creates its bin with a reference count of 0.
    #[cold]
    fn create_bin(&mut self, key: BinKey, layout: &RowLayout, assets: &mut Assets) -> Result<BinId, Error> {
        // This covers the parts of all LOD levels, so the loop below cannot fail after it has acquired a reference.
        validate_shape(&key.shape, layout, assets)?;

        let mut lod_levels = Vec::new();
        let mut first_part_index = 0;
        for (shape, min_screen_height) in key.shape.lod_levels() {
            let mut level_key = BinKey { shape: shape.clone(), ..key };
            if let Some(bounds) = &mut level_key.deformed_bounds {
                bounds.mirrored_parts = bounds.mirrored_parts.skip_parts(first_part_index);
            }
            first_part_index += shape.direct_parts().len();

            let level_bin = self.acquire_ref(level_key, layout, assets)?;
            lod_levels.push(LodLevel { min_screen_height, bin: level_bin });
        }
        if !lod_levels.is_empty() {
            self.lod_group_count += 1;
        }

        let bin = self.allocate_row();
        self.bounds[bin.index()] = BinBounds::compute(&key, assets);
        self.lod_levels[bin.index()] = lod_levels.into_boxed_slice();
        self.draw_list_heads[bin.index()] = self.draw_instances.add_list(key.shape.direct_parts(), assets);
        self.ids_by_key.insert(key.clone(), bin);
        self.keys[bin.index()] = key;
        self.invalidate_bin(bin);
        Ok(bin)
    }

    /// Returns a free row. If there is none, it appends a row to every column.
    fn allocate_row(&mut self) -> BinId {
        if let Some(bin) = self.free_ids.pop() {
            return bin;
        }
        let bin = BinId(self.keys.len() as u32);
        self.keys.push(BinKey::default());
        self.bounds.push(BinBounds::default());
        self.lod_levels.push(Box::default());
        self.draw_list_heads.push(None);
        self.ref_counts.push(0);
        self.instance_counts.push(0);
        self.bin_revisions.push(Revision::default());
        bin
    }

    /// Frees the row of `bin`, and releases its references to assets and to the bins of its LOD levels.
    #[cold]
    fn destroy_bin(&mut self, bin: BinId, assets: &mut Assets) {
        let key = std::mem::take(&mut self.keys[bin.index()]);
        self.ids_by_key.remove(&key);

        let draw_list_head = self.draw_list_heads[bin.index()].take();
        self.draw_instances.remove_list(draw_list_head, assets);

        if self.is_lod_group(bin) {
            self.lod_group_count -= 1;
        }
        for level in std::mem::take(&mut self.lod_levels[bin.index()]) {
            self.release_ref(level.bin, assets);
        }

        self.free_ids.push(bin);
        self.invalidate_bin(bin);
    }
}

/// Checks that the mesh and material of every part exist, and that `layout` or the material provides every input of
/// the material's shader.
fn validate_shape(shape: &Shape, layout: &RowLayout, assets: &Assets) -> Result<(), Error> {
    for part in shape.parts() {
        assets.meshes.get(part.mesh)?;
        let material = &assets.materials.get(part.material)?.material;
        let shader = assets.materials.material_shader(material);
        MaterialStore::check_shader_inputs(shader, material, layout)?;
    }
    Ok(())
}
