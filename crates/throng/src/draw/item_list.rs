//! Keeps the draw items of a pass sorted as buckets are added and removed, and decides which groups are merged.

use super::filter::PassFilter;
use super::inputs::DrawInputs;
use super::item::{DrawItem, ItemSource, MergeGroup};
use crate::assets::Part;
use crate::bins::Bucket;
use crate::error::Error;
use crate::merge::{MIN_OPAQUE_GROUP_SIZE, MIN_TRANSPARENT_GROUP_SIZE, Unmerged};
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;

/// The sorted draw items of one pass. Adding items costs sorting them, and one copy of the existing items.
#[derive(Default)]
pub(crate) struct DrawItemList {
    /// The items that are drawn in state order.
    pub opaque: ItemQueue,
    /// The items whose instances are sorted: transparent parts, and decals.
    pub transparent: ItemQueue,
    /// The output buffer for merging two sorted sequences.
    scratch: Vec<DrawItem>,
}

impl DrawItemList {
    pub fn clear(&mut self) {
        self.opaque.clear();
        self.transparent.clear();
    }

    /// The sorted items: first the opaque ones, then the transparent ones.
    pub fn iter(&self) -> impl Iterator<Item = &DrawItem> {
        self.opaque.items.iter().chain(&self.transparent.items)
    }

    /// The sorted and the pending items.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut DrawItem> {
        let queues = [&mut self.opaque, &mut self.transparent];
        queues.into_iter().flat_map(|queue| queue.items.iter_mut().chain(&mut queue.pending_items))
    }

    /// Removes the items of the buckets for which `predicate` returns true. A merged item stays merged even if its
    /// group becomes too small, so that draws do not alternate between merged and unmerged.
    pub fn remove_buckets(&mut self, predicate: impl Fn(Bucket) -> bool) {
        self.opaque.remove_buckets(&predicate);
        self.transparent.remove_buckets(&predicate);
    }

    /// Adds the items of `buckets` in sorted order. After an error, the list must be cleared.
    pub fn insert_buckets(&mut self, buckets: &[Bucket], filter: PassFilter, inputs: DrawInputs) -> Result<(), Error> {
        let bins = inputs.bins;
        for &bucket in buckets {
            let bin = bucket.bin();
            let source = ItemSource { bucket, key: &bins.keys[bin.index()], instance_count: bins.instance_count(bin) };
            self.add_pending_items(source, bins.parts(bin), filter, inputs)?;
        }
        self.insert_pending_items();
        Ok(())
    }

    /// Creates an item for each of a bucket's `parts` that `filter` includes, for `insert_pending_items` to sort.
    pub fn add_pending_items(
        &mut self,
        source: ItemSource,
        parts: impl Iterator<Item = Part>,
        filter: PassFilter,
        inputs: DrawInputs,
    ) -> Result<(), Error> {
        if !filter.includes_bin(source.key) {
            return Ok(());
        }
        for (part, part_index) in parts.zip(0..) {
            if let Some(item) = DrawItem::new(source, part, part_index, filter, inputs)? {
                let queue = if item.is_sorted() { &mut self.transparent } else { &mut self.opaque };
                queue.pending_items.push(item);
            }
        }
        Ok(())
    }

    /// Decides which pending items are merged, and inserts them in sorted order.
    pub fn insert_pending_items(&mut self) {
        self.opaque.update_merge_groups(MIN_OPAQUE_GROUP_SIZE);
        self.opaque.insert_pending_items(DrawItem::opaque_sort_key, &mut self.scratch);

        self.transparent.update_merge_groups(MIN_TRANSPARENT_GROUP_SIZE);
        self.transparent.insert_pending_items(DrawItem::transparent_sort_key, &mut self.scratch);
    }
}

/// Either the opaque or the transparent items of a pass.
#[derive(Default)]
pub(crate) struct ItemQueue {
    /// The items, in sorted order.
    pub items: Vec<DrawItem>,
    /// The items that have not been inserted into `items` yet.
    pending_items: Vec<DrawItem>,
    /// The number of mergeable items in each merge group.
    group_sizes: FxHashMap<MergeGroup, usize>,
}

impl ItemQueue {
    fn clear(&mut self) {
        self.items.clear();
        self.pending_items.clear();
        self.group_sizes.clear();
    }

    fn remove_buckets(&mut self, predicate: impl Fn(Bucket) -> bool) {
        for item in self.items.extract_if(.., |item| predicate(item.bucket)) {
            if item.is_mergeable
                && let Entry::Occupied(mut group_size) = self.group_sizes.entry(item.merge_group())
            {
                *group_size.get_mut() -= 1;
                if *group_size.get() == 0 {
                    group_size.remove();
                }
            }
        }
    }

    /// Counts the pending items into their merge groups, and marks them [`Unmerged::Alone`] if their group is smaller
    /// than `min_group_size`. Sorted items whose group has reached that size become merged, which changes their sort
    /// key, so they become pending again.
    fn update_merge_groups(&mut self, min_group_size: usize) {
        let mut has_reached_min_size = false;
        for item in self.pending_items.iter().filter(|item| item.is_mergeable) {
            let group_size = self.group_sizes.entry(item.merge_group()).or_default();
            *group_size += 1;
            has_reached_min_size |= *group_size == min_group_size;
        }

        let is_group_too_small = |item: &DrawItem| self.group_sizes[&item.merge_group()] < min_group_size;
        if has_reached_min_size {
            let promoted_items = self
                .items
                .extract_if(.., |item| item.draw.unmerged == Some(Unmerged::Alone) && !is_group_too_small(item));
            self.pending_items.extend(promoted_items);
        }
        for item in self.pending_items.iter_mut().filter(|item| item.is_mergeable && !item.ignores_group_size) {
            item.draw.unmerged = if is_group_too_small(item) { Some(Unmerged::Alone) } else { None };
        }
    }

    /// Sorts the pending items, and interleaves them with the sorted items.
    fn insert_pending_items<Key: Ord>(&mut self, sort_key: impl Fn(&DrawItem) -> Key, scratch: &mut Vec<DrawItem>) {
        if self.pending_items.is_empty() {
            return;
        }
        self.pending_items.sort_unstable_by_key(&sort_key);

        scratch.clear();
        let mut remaining_items = &self.items[..];
        for new_item in self.pending_items.drain(..) {
            let new_key = sort_key(&new_item);
            let smaller_count = remaining_items.partition_point(|item| sort_key(item) < new_key);
            scratch.extend_from_slice(&remaining_items[..smaller_count]);
            scratch.push(new_item);
            remaining_items = &remaining_items[smaller_count..];
        }
        scratch.extend_from_slice(remaining_items);
        std::mem::swap(&mut self.items, scratch);
    }
}
