//! The scene's bins as they would be if some reasons were removed, and the draw items that the planner would make.

use super::reason::{Reason, ReasonSet};
use super::snapshot::{ListSnapshot, VisibleSnapshot};
use crate::assets::{MaterialId, Part};
use crate::bins::{BinId, BinKey, Bucket, Merging, PartMask};
use crate::draw::{DrawItemList, InstanceId, ItemSource, PassFilter};
use crate::error::Error;
use crate::pass::Batching;
use crate::table::PageId;
use rustc_hash::{FxHashMap, FxHashSet};
use slotmap::SecondaryMap;

/// The reasons whose removal sets [`Merging::On`] for the affected objects.
pub(super) const REMOVED_BY_MERGING_ON: [Reason; 5] =
    [Reason::Size, Reason::EditedMesh, Reason::ManyCopies, Reason::FewMeshes, Reason::TwoSided];
/// The reasons whose removal needs a mesh or a material that the scene does not have. A scenario counts the affected
/// items as merged.
const REMOVED_BY_NEW_ASSETS: [Reason; 3] = [Reason::TwoSided, Reason::Decal, Reason::Deformed];

/// One or more of the scene's bins that have equal keys in the scenario.
pub(super) struct ScenarioBin {
    pub key: BinKey,
    /// The first of the scene's bins, whose id the scenario uses for all of them.
    first_bin: BinId,
    instance_count: u32,
}

/// A hypothetical version of the scene. The `map_*` methods convert from the actual scene to it.
pub(super) struct Scenario<'a> {
    pub snapshot: &'a VisibleSnapshot<'a>,
    pub removed_reasons: ReasonSet,
    /// The draw items of each of the snapshot's lists.
    pub item_lists: Vec<DrawItemList>,
    /// The reasons why any item was unmerged, including those that the scenario then removed.
    pub unmerged_reasons: ReasonSet,
    /// The material that replaces each material.
    representatives: SecondaryMap<MaterialId, MaterialId>,
    bins: Vec<ScenarioBin>,
    /// For each of the scene's bins, an index into `bins`.
    bin_indices: Vec<usize>,
}

impl<'a> Scenario<'a> {
    pub fn new(snapshot: &'a VisibleSnapshot<'a>, removed_reasons: ReasonSet) -> Result<Self, Error> {
        let mut scenario = Self {
            snapshot,
            removed_reasons,
            item_lists: Vec::new(),
            unmerged_reasons: ReasonSet::NONE,
            representatives: snapshot.material_classes.find_representatives(removed_reasons),
            bins: Vec::new(),
            bin_indices: vec![0; snapshot.scene.bins.keys.len()],
        };
        scenario.build_bins();

        // A newly mergeable bin can expose another reason, such as a small merge group, so repeat until stable.
        loop {
            scenario.item_lists =
                snapshot.lists.iter().map(|list| scenario.build_items(list)).collect::<Result<_, _>>()?;
            if !scenario.turn_merging_on() {
                break;
            }
        }
        scenario.ignore_asset_restrictions();
        Ok(scenario)
    }

    /// Maps the key of each of the scene's bins, and joins the bins whose keys become equal.
    fn build_bins(&mut self) {
        let scene_bins = &self.snapshot.scene.bins;
        let page_map = self.build_page_map();
        let mut indices_by_key = FxHashMap::default();
        for (bin, key) in scene_bins.iter_live().filter(|&(bin, _)| !scene_bins.is_lod_group(bin)) {
            let bin_index = *indices_by_key.entry(self.map_key(key, &page_map)).or_insert_with_key(|key| {
                self.bins.push(ScenarioBin { key: key.clone(), first_bin: bin, instance_count: 0 });
                self.bins.len() - 1
            });
            self.bin_indices[bin.index()] = bin_index;
            self.bins[bin_index].instance_count += scene_bins.instance_count(bin);
        }
    }

    /// Returns, for each page, the page that its objects would be in.
    ///
    /// A page is identified by its property set and by its index among the pages of that set. Removing
    /// [`Reason::PropertySet`] ignores the former, and removing [`Reason::Capacity`] ignores the latter.
    fn build_page_map(&self) -> Vec<PageId> {
        let mut page_counts = FxHashMap::default();
        let mut page_keys = Vec::new();
        for page in self.snapshot.scene.instances.pages.iter() {
            let page_count = page_counts.entry(page.set).or_insert(0);
            let set = if self.is_removed(Reason::PropertySet) { None } else { page.set };
            let index_in_set = if self.is_removed(Reason::Capacity) { 0 } else { *page_count };
            *page_count += 1;
            page_keys.push((set, index_in_set));
        }

        let mut pages_by_key = FxHashMap::default();
        let preferred_page = self.snapshot.most_frequent_page;
        if let Some(&key) = page_keys.get(preferred_page.index()) {
            pages_by_key.insert(key, preferred_page);
        }
        let mut page_map = Vec::new();
        for (key, page_index) in page_keys.into_iter().zip(0..) {
            page_map.push(*pages_by_key.entry(key).or_insert(PageId(page_index)));
        }
        page_map
    }

    /// Creates the draw items of one list, with the planner's own code.
    fn build_items(&self, list: &ListSnapshot) -> Result<DrawItemList, Error> {
        let scene = self.snapshot.scene;
        let filter = self.map_filter(list.filter);
        let mut items = DrawItemList::default();
        let mut added_buckets = FxHashSet::default();
        for group in &self.snapshot.groups[list.group_range.clone()] {
            let bucket = self.map_bucket(group.bucket);
            let is_drawn = group.instance_ids.iter().any(|&instance_id| self.is_instance_drawn(instance_id));
            if is_drawn && added_buckets.insert(bucket.index()) {
                let bin = self.map_bin(group.bucket);
                // An override material is checked against the properties of the page, so that must be the actual one.
                let key = BinKey { page: scene.bins.keys[bin.first_bin.index()].page, ..bin.key.clone() };
                let source = ItemSource { bucket, key: &key, instance_count: bin.instance_count };
                items.add_pending_items(source, key.shape.parts(), filter, scene.draw_inputs())?;
            }
        }
        for item in items.iter_mut() {
            item.draw.page = self.map_bin(item.bucket).key.page;
        }
        items.insert_pending_items();
        Ok(items)
    }

    /// Records why items are unmerged, and sets [`Merging::On`] for the bins whose reason is removed that way. Returns
    /// true if any bin has changed.
    fn turn_merging_on(&mut self) -> bool {
        let mut has_changed = false;
        for item in self.item_lists.iter().flat_map(DrawItemList::iter) {
            let Some(reason) = item.draw.unmerged.map(Reason::from_unmerged) else { continue };
            self.unmerged_reasons = self.unmerged_reasons.with(reason);
            if REMOVED_BY_MERGING_ON.contains(&reason) && self.removed_reasons.contains(reason) {
                let key = &mut self.bins[self.bin_indices[item.bucket.bin().index()]].key;
                has_changed |= key.merging != Merging::On;
                key.merging = Merging::On;
            }
        }
        has_changed
    }

    /// Marks as merged the items whose reason is removed and is one of [`REMOVED_BY_NEW_ASSETS`].
    fn ignore_asset_restrictions(&mut self) {
        for item in self.item_lists.iter_mut().flat_map(DrawItemList::iter_mut) {
            if let Some(reason) = item.draw.unmerged.map(Reason::from_unmerged)
                && REMOVED_BY_NEW_ASSETS.contains(&reason)
                && self.removed_reasons.contains(reason)
            {
                item.draw.unmerged = None;
            }
        }
    }

    pub fn is_removed(&self, reason: Reason) -> bool {
        self.removed_reasons.contains(reason)
    }

    /// Returns false for the instance of a LOD level that fades out, if the scenario has no LOD fades.
    pub fn is_instance_drawn(&self, instance_id: u32) -> bool {
        !(InstanceId(instance_id).is_fading_out() && self.is_removed(Reason::LodFade))
    }

    fn map_key(&self, key: &BinKey, page_map: &[PageId]) -> BinKey {
        let mut mapped = key.clone();
        mapped.shape = key.shape.map_parts(&mut |part| self.map_part(part));
        mapped.page = page_map[key.page.index()];
        if self.is_removed(Reason::Order) {
            mapped.render_order = self.snapshot.most_frequent_order;
        }
        if self.is_removed(Reason::MergingSetting) && key.merging == Merging::Off {
            mapped.merging = Merging::Auto;
        }
        if self.is_removed(Reason::Winding)
            && let Some(bounds) = &mut mapped.deformed_bounds
        {
            bounds.mirrored_parts = PartMask::default();
        }
        mapped
    }

    pub fn map_filter(&self, mut filter: PassFilter) -> PassFilter {
        if self.is_removed(Reason::BatchingMode) && filter.batching != Batching::Merging {
            filter.batching = Batching::Auto;
        }
        filter
    }

    pub fn map_bin(&self, bucket: Bucket) -> &ScenarioBin {
        &self.bins[self.bin_indices[bucket.bin().index()]]
    }

    pub fn map_bucket(&self, bucket: Bucket) -> Bucket {
        let is_fading = bucket.is_fading() && !self.is_removed(Reason::LodFade);
        let is_mirrored = bucket.is_mirrored() && !self.is_removed(Reason::Winding);
        Bucket::new(self.map_bin(bucket).first_bin, is_fading, is_mirrored)
    }

    pub fn map_part(&self, part: Part) -> Part {
        Part { material: self.representatives[part.material], ..part }
    }
}
