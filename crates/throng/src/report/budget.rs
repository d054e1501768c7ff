//! Simulates the merge budget for a scenario.

use super::reason::Reason;
use super::scenario::Scenario;
use super::snapshot::BucketPart;
use crate::draw::{DrawItem, DrawItemList};
use crate::merge::{GeometrySize, UnionLayouts};
use rustc_hash::FxHashMap;

/// Tracks the memory that the merged copies of a scenario would use.
pub(super) struct SimulatedBudget {
    remaining_bytes: usize,
    layouts: UnionLayouts,
    /// The number of objects that already have a copy. All draw lists share the copies.
    copy_counts: FxHashMap<BucketPart, usize>,
}

impl SimulatedBudget {
    pub fn new(scenario: &Scenario) -> Self {
        let mut layouts = UnionLayouts::default();
        for item in scenario.item_lists.iter().flat_map(DrawItemList::iter) {
            layouts.include(item.batch_key(), item.draw.layout);
        }
        let is_unlimited = scenario.is_removed(Reason::Capacity);
        let remaining_bytes = if is_unlimited { usize::MAX } else { scenario.snapshot.merge_budget_bytes };
        Self { remaining_bytes, layouts, copy_counts: FxHashMap::default() }
    }

    /// Charges the budget so that `bucket_part` has at least `copy_count` copies of the mesh of `item`, which has
    /// `vertex_count` vertices. Returns false, and charges nothing, if the budget would be exceeded.
    pub fn try_reserve_copies(
        &mut self,
        bucket_part: BucketPart,
        copy_count: usize,
        item: &DrawItem,
        vertex_count: usize,
    ) -> bool {
        let copy_size = GeometrySize {
            layout: self.layouts.get(item.batch_key()).unwrap_or(item.draw.layout),
            vertex_count: vertex_count as u32,
            index_count: item.draw.indices.len(),
        };
        let existing_count = self.copy_counts.entry(bucket_part).or_default();
        let added_count = copy_count.saturating_sub(*existing_count);
        let added_bytes = added_count.saturating_mul(copy_size.byte_count());
        if added_bytes > self.remaining_bytes {
            return false;
        }
        self.remaining_bytes -= added_bytes;
        *existing_count += added_count;
        true
    }
}
