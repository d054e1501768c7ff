//! A counting sort of visible objects by bucket, which produces the instance ids that draws read.

use super::instance_id::instance_bits::{FADE_OUT, FADE_SHIFT, NO_SHADOW};
use crate::bins::{Bins, Bucket};
use crate::cpu::{prefetch_byte_range, set_bit_indices};
use crate::cull::{LodSelection, VisibleClusters};
use crate::spatial::SpatialIndex;
use std::ops::Range;

/// The cursor of a bucket whose run has not been allocated.
const UNALLOCATED: u32 = u32::MAX;
const CACHE_LINE_BYTES: usize = 64;

/// The instance ids of one visible set, in one contiguous *run* for each bucket.
///
/// The steps are `count_instances` or `reuse_counts`, then `allocate_run` for each bucket that is drawn instanced, then
/// `scatter_ids`. Draws can then append further ids. The uploaded buffer is the runs that were allocated before
/// `scatter_ids`, followed by the appended ids.
#[derive(Default)]
pub(crate) struct InstanceRuns {
    /// The buckets that have visible objects.
    pub buckets: Vec<Bucket>,
    /// True if `buckets` has the same elements as in the previous count.
    pub(super) has_same_buckets: bool,
    previous_buckets: Vec<Bucket>,
    /// The number of instances, by bucket index.
    counts: Vec<u32>,
    /// The index in `ids` of each bucket's next id, by bucket index. After `scatter_ids` it is the end of the run.
    cursors: Vec<u32>,
    /// The runs. The vector never shrinks, so the elements from `allocated_count` on are unused.
    ids: Vec<u32>,
    /// The total length of the allocated runs.
    allocated_count: u32,
    /// The length of the prefix of `ids` that is uploaded. Later runs are only read on the CPU.
    uploaded_prefix_length: u32,
    /// The ids that draws need in an order that no run has: depth-sorted instances, and concatenated runs.
    appended_ids: Vec<u32>,
}

impl InstanceRuns {
    /// Counts the instances in each bucket. A LOD group is counted by its `lod_selections`, and not by its own bucket.
    pub fn count_instances(
        &mut self,
        visible: &VisibleClusters,
        lod_selections: &[LodSelection],
        spatial: &SpatialIndex,
        bins: &Bins,
    ) {
        profiling::scope!("count instances");
        std::mem::swap(&mut self.buckets, &mut self.previous_buckets);
        for bucket in &self.previous_buckets {
            self.counts[bucket.index()] = 0;
        }
        let bucket_count = bins.keys.len() * Bucket::PER_BIN;
        self.counts.resize(bucket_count, 0);
        self.cursors.resize(bucket_count, 0);
        self.buckets.clear();
        self.buckets.reserve(bucket_count);

        let counts = &mut self.counts[..];
        let buckets = &mut self.buckets;
        let mut count_instance = |bucket: Bucket| {
            let count = &mut counts[bucket.index()];
            *count += 1;
            if *count == 1 {
                push_new_bucket(buckets, bucket);
            }
        };
        visible.for_each_cluster(spatial, |cluster, lane_mask| {
            for lane in set_bit_indices(lane_mask & !cluster.masks.lod_group) {
                count_instance(cluster.instances[lane].bucket);
            }
        });
        for selection in lod_selections {
            count_instance(selection.bucket);
        }

        self.has_same_buckets = self.buckets.len() == self.previous_buckets.len()
            && self.previous_buckets.iter().all(|bucket| self.counts[bucket.index()] != 0);
        self.clear_runs();
    }

    /// Replaces [`count_instances`](Self::count_instances) when the visible set has not changed.
    pub fn reuse_counts(&mut self) {
        self.has_same_buckets = true;
        self.clear_runs();
    }

    fn clear_runs(&mut self) {
        for bucket in &self.buckets {
            self.cursors[bucket.index()] = UNALLOCATED;
        }
        self.allocated_count = 0;
        self.appended_ids.clear();
    }

    /// Allocates the next run to `bucket`, unless it has one. Runs that are allocated in draw order are adjacent, so
    /// that one draw can read several without a copy.
    #[inline]
    pub(super) fn allocate_run(&mut self, bucket: Bucket) {
        if self.cursors[bucket.index()] == UNALLOCATED {
            self.cursors[bucket.index()] = self.allocated_count;
            self.allocated_count += self.counts[bucket.index()];
        }
    }

    /// Writes the id of each counted instance into its run. Buckets without a run get one that is not uploaded.
    pub fn scatter_ids(
        &mut self,
        visible: &VisibleClusters,
        lod_selections: &[LodSelection],
        spatial: &SpatialIndex,
        bins: &Bins,
    ) {
        profiling::scope!("scatter ids");
        self.uploaded_prefix_length = self.allocated_count;
        for index in 0..self.buckets.len() {
            self.allocate_run(self.buckets[index]);
        }
        if self.ids.len() < self.allocated_count as usize {
            // With capacity for every object, no later camera movement allocates. Unused capacity is never touched.
            let max_id_count = spatial.object_count() + lod_selections.len();
            self.ids.reserve_exact(max_id_count.saturating_sub(self.ids.len()));
            self.ids.resize(self.allocated_count as usize, 0);
        }

        let cursors = &mut self.cursors[..];
        let ids = &mut self.ids[..];
        let mut write_id = |bucket: Bucket, id: u32| {
            let cursor = &mut cursors[bucket.index()];
            let destination = &mut ids[*cursor as usize];
            // There is one write stream for each bucket, which is more than a hardware prefetcher tracks.
            prefetch_byte_range(destination, CACHE_LINE_BYTES..CACHE_LINE_BYTES + 1);
            *destination = id;
            *cursor += 1;
        };
        visible.for_each_cluster(spatial, |cluster, lane_mask| {
            for lane in set_bit_indices(lane_mask & !cluster.masks.lod_group) {
                let instance = cluster.instances[lane];
                write_id(instance.bucket, instance.gpu_slot.row() as u32);
            }
        });
        for selection in lod_selections {
            let fade_bits = u32::from(selection.fade.unsigned_abs()) << FADE_SHIFT;
            let direction_bit = if selection.fade < 0 { FADE_OUT } else { 0 };
            write_id(selection.bucket, selection.gpu_slot.row() as u32 | fade_bits | direction_bit);
        }

        self.set_no_shadow_bits(bins);
    }

    /// Sets [`NO_SHADOW`] in the ids of the buckets that receive no shadows.
    fn set_no_shadow_bits(&mut self, bins: &Bins) {
        for &bucket in &self.buckets {
            if !bins.keys[bucket.bin().index()].receive_shadows {
                let run = self.run_range(bucket);
                for id in &mut self.ids[run.start as usize..run.end as usize] {
                    *id |= NO_SHADOW;
                }
            }
        }
    }

    /// The number of instances in `bucket`.
    pub fn run_length(&self, bucket: Bucket) -> usize {
        self.counts[bucket.index()] as usize
    }

    /// The range of a bucket's ids. It is valid after `scatter_ids`.
    #[inline]
    pub(super) fn run_range(&self, bucket: Bucket) -> Range<u32> {
        let end = self.cursors[bucket.index()];
        end - self.counts[bucket.index()]..end
    }

    /// The ids of a bucket. They are valid after `scatter_ids`.
    pub fn run_ids(&self, bucket: Bucket) -> &[u32] {
        let run = self.run_range(bucket);
        &self.ids[run.start as usize..run.end as usize]
    }

    /// Appends an id to the uploaded buffer, and returns its index there.
    #[inline]
    pub(super) fn append_id(&mut self, id: u32) -> u32 {
        self.appended_ids.push(id);
        self.uploaded_id_count() - 1
    }

    /// Returns one range of the uploaded buffer that holds the ids of `first` followed by those of the run `second`.
    /// `first` is either a range of whole runs, or the end of the appended ids.
    pub(super) fn concatenate_runs(&mut self, first: Range<u32>, second: Range<u32>) -> Range<u32> {
        if first.end == second.start {
            return first.start..second.end;
        }
        let is_first_appended = first.start >= self.uploaded_prefix_length;
        let start = if is_first_appended { first.start } else { self.append_copy(first).start };
        start..self.append_copy(second).end
    }

    /// Appends a copy of a range of `ids` to the uploaded buffer, and returns the range of the copy.
    fn append_copy(&mut self, range: Range<u32>) -> Range<u32> {
        let start = self.uploaded_id_count();
        self.appended_ids.extend_from_slice(&self.ids[range.start as usize..range.end as usize]);
        start..self.uploaded_id_count()
    }

    /// The length of the uploaded buffer.
    pub fn uploaded_id_count(&self) -> u32 {
        self.uploaded_prefix_length + self.appended_ids.len() as u32
    }

    /// The slices that, concatenated, form the uploaded buffer.
    pub fn uploaded_slices(&self) -> [&[u32]; 2] {
        [&self.ids[..self.uploaded_prefix_length as usize], &self.appended_ids]
    }
}

/// This is a separate, cold function so that the counting loop stays small.
#[cold]
fn push_new_bucket(buckets: &mut Vec<Bucket>, bucket: Bucket) {
    buckets.push(bucket);
}
