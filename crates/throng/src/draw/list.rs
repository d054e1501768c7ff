//! Builds the draws of one pass from its cached draw items and the current instance runs.

use super::command::Draw;
use super::depth_sort::{DepthSorter, SortedInstance, is_back_to_front};
use super::filter::PassFilter;
use super::inputs::DrawInputs;
use super::instance_id::InstanceId;
use super::item::{DrawItem, InstanceOrder};
use super::item_list::DrawItemList;
use super::merged_draws::MergedDraws;
use super::runs::InstanceRuns;
use crate::batch::GpuSlot;
use crate::bins::{Bins, Bucket};
use crate::cpu::BitSet;
use crate::cull::Camera;
use crate::error::Error;
use crate::merge::{Merger, Unmerged};
use crate::revision::Revision;

/// The number of empty buckets whose items are cached, in addition to one for each visible bucket.
const EMPTY_BUCKET_ALLOWANCE: usize = 16;
/// The number of transparent instances whose merged instances are prefetched together.
const PREFETCH_GROUP_SIZE: usize = 64;

/// The inputs that every cached item depends on. A change to any of them rebuilds all items.
#[derive(Clone, Copy, PartialEq)]
struct ItemCacheKey {
    filter: PassFilter,
    bins_global_revision: Revision,
    override_material_revision: Option<Revision>,
    /// The input from which the batching capabilities are derived.
    batch_size: Option<u32>,
}

impl ItemCacheKey {
    fn new(filter: PassFilter, inputs: DrawInputs) -> Self {
        Self {
            filter,
            bins_global_revision: inputs.bins.global_revision(),
            override_material_revision: inputs.assets.materials.override_revision(filter.override_material),
            batch_size: inputs.limits.batch_size,
        }
    }
}

/// The draws of one pass or shadow cascade, and the caches that they are built from.
#[derive(Default)]
pub(crate) struct DrawList {
    pub draws: Vec<Draw>,
    /// The sorted items of `cached_buckets`. Items stay cached while their bucket has no visible objects, so that they
    /// need no sorting when it has some again.
    items: DrawItemList,
    /// The buckets that `items` was built from.
    cached_buckets: Vec<Bucket>,
    /// The indices of `cached_buckets`, for membership tests.
    cached_bucket_set: BitSet,
    /// The inputs that `items` was built for, or `None` if the items are invalid.
    cache_key: Option<ItemCacheKey>,
    /// The revision of the bins that `items` is up to date with.
    bins_revision: Revision,
    /// The merger's revision when `draws` was built.
    merger_revision: Revision,
    /// The transparent instances in `draws`, in draw order.
    sorted_instances: Vec<SortedInstance>,
    merged_draws: MergedDraws,
    /// A scratch buffer for the ids of one run that the merger rejected.
    rejected_ids: Vec<u32>,
}

impl DrawList {
    /// Makes the next plan rebuild the items and the draws.
    pub fn invalidate(&mut self) {
        self.cache_key = None;
    }

    /// Returns true if an unchanged visible set would produce the same draws for the current transforms and `camera`.
    pub fn is_up_to_date(&self, filter: PassFilter, camera: &Camera, inputs: DrawInputs, merger: &Merger) -> bool {
        self.cache_key == Some(ItemCacheKey::new(filter, inputs))
            && self.bins_revision == inputs.bins.revision()
            && self.merger_revision == merger.revision()
            && is_back_to_front(&self.sorted_instances, &self.items.transparent.items, camera, inputs)
    }

    /// Returns true if a new pose can change the order of the draws.
    pub fn depends_on_pose(&self) -> bool {
        let mut items = self.items.transparent.items.iter();
        items.any(|item| item.instance_order == InstanceOrder::BackToFront && item.sort_center.is_none())
    }

    /// Updates the items for the visible buckets of `runs`, and allocates the runs that instanced draws will read.
    pub fn update_items(
        &mut self,
        filter: PassFilter,
        runs: &mut InstanceRuns,
        inputs: DrawInputs,
    ) -> Result<(), Error> {
        let bins = inputs.bins;
        let cache_key = ItemCacheKey::new(filter, inputs);
        let max_cached_bucket_count = 2 * runs.buckets.len() + EMPTY_BUCKET_ALLOWANCE;
        let needs_rebuild = self.cache_key != Some(cache_key) || self.cached_buckets.len() > max_cached_bucket_count;
        let has_changed_bins = self.bins_revision != bins.revision();

        self.cached_bucket_set.ensure_capacity(bins.keys.len() * Bucket::PER_BIN);
        if needs_rebuild {
            self.cached_buckets.clear();
            self.cached_bucket_set.clear();
            self.items.clear();
        } else if has_changed_bins {
            self.remove_changed_buckets(bins);
        }
        self.bins_revision = bins.revision();

        let first_new_bucket_index = self.cached_buckets.len();
        if needs_rebuild || has_changed_bins || !runs.has_same_buckets {
            for &bucket in &runs.buckets {
                if !self.cached_bucket_set.contains(bucket.index()) {
                    self.cached_bucket_set.insert(bucket.index());
                    self.cached_buckets.push(bucket);
                }
            }
        }
        // A failure leaves the items incomplete, so the cache is invalid until the insertion has succeeded.
        self.invalidate();
        self.items.insert_buckets(&self.cached_buckets[first_new_bucket_index..], filter, inputs)?;
        self.cache_key = Some(cache_key);

        for item in self.items.opaque.items.iter().filter(|item| !item.is_merged()) {
            runs.allocate_run(item.bucket);
        }
        Ok(())
    }

    /// Removes the buckets whose bins have changed since `bins_revision`, and their items.
    fn remove_changed_buckets(&mut self, bins: &Bins) {
        let has_changed = |bucket: Bucket| bins.has_changed(bucket.bin(), self.bins_revision);
        let old_bucket_count = self.cached_buckets.len();
        for bucket in self.cached_buckets.extract_if(.., |bucket| has_changed(*bucket)) {
            self.cached_bucket_set.remove(bucket.index());
        }
        if self.cached_buckets.len() < old_bucket_count {
            self.items.remove_buckets(has_changed);
        }
    }

    /// Builds the draws, after [`InstanceRuns::scatter_ids`]. For each render order, from lowest to highest, the opaque
    /// items are sorted by GPU state, then the decals from oldest to newest, and then the transparent
    /// instances from back to front.
    pub fn build_draws(
        &mut self,
        runs: &mut InstanceRuns,
        camera: &Camera,
        sorter: &mut DepthSorter,
        inputs: DrawInputs,
        merger: &mut Merger,
    ) {
        profiling::scope!("build draws");
        self.draws.clear();
        self.sorted_instances.clear();
        self.merged_draws.begin_build(merger);
        let mut writer = DrawWriter {
            draws: &mut self.draws,
            merged_draws: &mut self.merged_draws,
            rejected_ids: &mut self.rejected_ids,
            runs,
            merger,
            inputs,
            can_batch: self.cache_key.is_some_and(|key| key.filter.can_batch()),
        };

        let mut opaque_items = &mut self.items.opaque.items[..];
        let transparent_items = &self.items.transparent.items[..];
        let mut first_item_index = 0;
        for same_order_items in transparent_items.chunk_by(DrawItem::is_sorted_with) {
            let order = same_order_items[0].draw.order;
            let earlier_count = opaque_items.partition_point(|item| item.draw.order <= order);
            let (earlier_items, later_items) = opaque_items.split_at_mut(earlier_count);
            writer.draw_opaque_items(earlier_items);
            opaque_items = later_items;

            let item_range = first_item_index..first_item_index + same_order_items.len();
            first_item_index = item_range.end;
            let instances = sorter.sort_instances(transparent_items, item_range, writer.runs, camera, inputs);
            writer.draw_sorted_instances(instances, transparent_items);
            // The order of decals depends only on the visible set, so it needs no check in later plans.
            if same_order_items[0].instance_order == InstanceOrder::BackToFront {
                self.sorted_instances.extend_from_slice(instances);
            }
        }
        writer.draw_opaque_items(opaque_items);

        self.merged_draws.end_build(&mut self.draws, merger);
        self.merger_revision = merger.revision();
    }

    /// Makes the instance ranges of newly built draws relative to the view's buffer, in which the ids of the list's
    /// visible set start at `first_instance`.
    pub fn offset_instances(&mut self, first_instance: u32) {
        if first_instance == 0 {
            return;
        }
        for draw in self.draws.iter_mut().filter(|draw| draw.index_stream.is_none()) {
            draw.instances.start += first_instance;
            draw.instances.end += first_instance;
        }
    }

    /// Copies the current layout of each batch into its draws. A later pass may have added attributes to a batch.
    pub fn refresh_merged_layouts(&mut self, merger: &Merger) {
        for draw in self.draws.iter_mut().filter(|draw| draw.index_stream.is_some()) {
            if let Some(pool) = merger.pool(draw.pool) {
                draw.layout = pool.layout;
            }
        }
    }
}

/// Appends draws to a list during one build, and extends the last draw instead whenever it can.
struct DrawWriter<'a> {
    draws: &'a mut Vec<Draw>,
    merged_draws: &'a mut MergedDraws,
    rejected_ids: &'a mut Vec<u32>,
    runs: &'a mut InstanceRuns,
    merger: &'a mut Merger,
    inputs: DrawInputs<'a>,
    /// False if each instance must have its own draw.
    can_batch: bool,
}

impl DrawWriter<'_> {
    /// Appends the draws of `items`: merged, instanced, or one for each instance if batching is off. It updates the
    /// `cached_spans` of merged items.
    fn draw_opaque_items(&mut self, items: &mut [DrawItem]) {
        for item in items {
            let run = self.runs.run_range(item.bucket);
            if run.is_empty() {
                continue;
            }
            if item.is_merged() {
                self.draw_merged_run(item);
            } else if !self.can_batch {
                for id_index in run {
                    self.draw_unmerged_instance(item, id_index);
                }
            } else if let Some(last) = self.draws.last_mut()
                && last.instancing_key() == item.draw.instancing_key()
            {
                last.instances = self.runs.concatenate_runs(last.instances.clone(), run);
            } else {
                self.draws.push(Draw { instances: run, ..item.draw.clone() });
            }
        }
    }

    /// Draws the run of an opaque, merged item. Instances that the merger rejects are drawn unmerged.
    #[inline]
    fn draw_merged_run(&mut self, item: &mut DrawItem) {
        let ids = self.runs.run_ids(item.bucket);
        self.merged_draws.draw_opaque_run(item, ids, self.draws, self.rejected_ids, self.merger, self.inputs);
        for index in 0..self.rejected_ids.len() {
            let id_index = self.runs.append_id(self.rejected_ids[index]);
            self.draw_unmerged_instance(item, id_index);
        }
        self.rejected_ids.clear();
    }

    /// Draws transparent `instances` of `items` in the given order.
    fn draw_sorted_instances(&mut self, instances: &[SortedInstance], items: &[DrawItem]) {
        for group in instances.chunks(PREFETCH_GROUP_SIZE) {
            // Prefetching the whole group first lets the CPU handle its cache misses concurrently.
            for instance in group {
                let item = &items[instance.item_index as usize];
                if item.is_merged() {
                    let row = InstanceId(instance.instance_id).row();
                    self.merger.prefetch_object(GpuSlot::new(item.draw.page, row as u32));
                }
            }
            for instance in group {
                self.draw_sorted_instance(&items[instance.item_index as usize], instance.instance_id);
            }
        }
    }

    #[inline]
    fn draw_sorted_instance(&mut self, item: &DrawItem, instance_id: u32) {
        if item.is_merged()
            && self.merged_draws.try_draw_sorted_instance(item, instance_id, self.draws, self.merger, self.inputs)
        {
            return;
        }
        for face_bit in item.face_bits() {
            let id_index = self.runs.append_id(instance_id | face_bit);
            self.draw_unmerged_instance(item, id_index);
        }
    }

    /// Draws the instance whose id is at `id_index` in the uploaded buffer, after all earlier draws.
    #[inline]
    fn draw_unmerged_instance(&mut self, item: &DrawItem, id_index: u32) {
        if self.can_batch
            && let Some(last) = self.draws.last_mut()
            && last.instances.end == id_index
            && last.instancing_key() == item.draw.instancing_key()
        {
            last.instances.end += 1;
        } else {
            // An instance of a merged item is drawn unmerged only if the merger has rejected it.
            let unmerged = item.draw.unmerged.or(Some(Unmerged::Budget));
            self.draws.push(Draw { instances: id_index..id_index + 1, unmerged, ..item.draw.clone() });
        }
    }
}
