//! Moves objects between static and dynamic clusters, so that the BVH stays tight and holds only stationary objects.

use super::cluster::{ClusterKind, CullInstance};
use super::lane_mask::filter_lanes;
use super::slot::{CLUSTER_LANES, ChildSlot};
use super::{MIN_STATIC_CLUSTER_SIZE, OnRelocate, REFIT_REMOVAL_COUNT, SpatialIndex};
use crate::bins::Bins;
use crate::cpu::Workers;
use fearless_simd::dispatch;

/// A dynamic object that has not moved for at least this many plans becomes static.
const STATIC_THRESHOLD_PLANS: u32 = 60;
/// The number of dynamic clusters that one plan scans for stationary objects. The limit spreads the cost over several
/// frames when many objects stop at once.
const SCANNED_CLUSTERS_PER_PLAN: usize = 16;
/// The scan merges a dynamic cluster that has fewer objects than this into other dynamic clusters.
const MIN_DYNAMIC_CLUSTER_SIZE: u32 = CLUSTER_LANES as u32 / 2;
/// The number of free clusters that never causes a rebuild, however small the scene is.
const FREE_CLUSTER_ALLOWANCE: usize = 1024;
/// The maximum capacity, in instances, that each queue keeps between plans.
const MAX_RETAINED_QUEUE_CAPACITY: usize = 1 << 14;

impl SpatialIndex {
    /// Moves every object that is in the wrong cluster, and calls `on_relocate` for each one.
    ///
    /// The spheres must be up to date, so call [`update_bounds`](Self::update_bounds) first.
    pub fn update_clusters(&mut self, bins: &Bins, workers: &Workers, mut on_relocate: impl OnRelocate) {
        profiling::scope!("update clusters");

        // Remove the objects that must change cluster, and queue them.
        let mut dirty_clusters = std::mem::take(&mut self.dirty_clusters);
        for cluster_index in dirty_clusters.iter() {
            self.process_dirty_cluster(cluster_index, bins);
        }
        dirty_clusters.clear();
        self.dirty_clusters = dirty_clusters;
        if self.is_scan_pending {
            self.is_scan_pending = false;
            self.scan_dynamic_clusters();
        }

        // Insert the queued objects.
        let is_rebuild_needed = self.is_rebuild_needed();
        let mut static_queue = std::mem::take(&mut self.static_queue);
        let mut dynamic_queue = std::mem::take(&mut self.dynamic_queue);
        if is_rebuild_needed {
            self.drain_all_clusters(&mut static_queue, &mut dynamic_queue);
            self.build_bvh(&mut static_queue, bins, &mut on_relocate);
            // The queue has grown to the size of the scene, so its memory is released.
            static_queue = Vec::new();
        } else if !static_queue.is_empty() {
            dispatch!(workers.simd, simd => self.insert_into_bvh(simd, &static_queue, bins, &mut on_relocate));
        }
        self.append_to_dynamic_clusters(&mut dynamic_queue, &mut on_relocate);

        for queue in [&mut static_queue, &mut dynamic_queue] {
            queue.clear();
            queue.shrink_to(MAX_RETAINED_QUEUE_CAPACITY);
        }
        self.static_queue = static_queue;
        self.dynamic_queue = dynamic_queue;
    }

    /// Whether to rebuild the whole index. A rebuild is faster than inserting a third of the objects one at a time,
    /// and it releases the memory of the free clusters.
    fn is_rebuild_needed(&self) -> bool {
        let has_many_insertions = self.static_queue.len() > self.object_count / 3 + CLUSTER_LANES;
        let has_many_free_clusters = self.free_clusters.len() > self.clusters.len() * 3 / 4 + FREE_CLUSTER_ALLOWANCE;
        has_many_insertions || has_many_free_clusters
    }

    /// Appends every object to the queue for its cluster's kind, and releases all clusters and nodes.
    fn drain_all_clusters(&mut self, static_queue: &mut Vec<CullInstance>, dynamic_queue: &mut Vec<CullInstance>) {
        for cluster in self.clusters.blocks_mut().flatten() {
            let queue = if cluster.is_dynamic() { &mut *dynamic_queue } else { &mut *static_queue };
            cluster.drain_lanes(cluster.masks.live, queue);
        }
        *self = Self {
            plan_index: self.plan_index,
            object_count: self.object_count,
            membership_revision: self.membership_revision,
            static_bounds_revision: self.static_bounds_revision,
            ..Self::default()
        };
        self.invalidate_membership();
    }

    /// Sorts `instances` by GPU slot, and appends them to the dynamic clusters in that order.
    fn append_to_dynamic_clusters(&mut self, instances: &mut [CullInstance], on_relocate: &mut impl OnRelocate) {
        instances.sort_unstable_by_key(|queued| queued.instance.gpu_slot);
        for instance in instances {
            let kind = ClusterKind::Dynamic { list_index: self.dynamic_clusters.len() as u32 };
            let cluster_index = self.find_or_add_cluster(self.open_dynamic_cluster, kind);
            self.open_dynamic_cluster = Some(cluster_index);
            instance.has_moved_recently = true;
            self.relocate_instance(cluster_index, instance, on_relocate);
        }
    }

    /// Records the moves in a dirty cluster, and queues the objects that no longer belong in it.
    #[inline]
    fn process_dirty_cluster(&mut self, cluster_index: usize, bins: &Bins) {
        let cluster = &mut self.clusters[cluster_index];
        let moved_mask = std::mem::take(&mut cluster.masks.moved);
        cluster.changed_plan_index = self.plan_index;
        match cluster.kind {
            ClusterKind::Free => return,
            ClusterKind::Pending => cluster.drain_lanes(cluster.masks.live, &mut self.static_queue),
            ClusterKind::Dynamic { .. } => cluster.masks.recently_moved |= moved_mask,
            ClusterKind::Static(child_slot) => self.process_static_cluster(cluster_index, child_slot, moved_mask, bins),
        }
        if self.clusters[cluster_index].is_empty() {
            self.free_cluster(cluster_index);
        }
    }

    /// Processes the dirty static cluster in `child_slot`, in which the objects in `moved_mask` have moved.
    #[inline]
    fn process_static_cluster(&mut self, cluster_index: usize, child_slot: ChildSlot, moved_mask: u64, bins: &Bins) {
        self.invalidate_static_bounds();
        let cluster = &mut self.clusters[cluster_index];

        // Objects that have moved for the second time become dynamic.
        cluster.expire_move_history(self.plan_index);
        cluster.drain_lanes(moved_mask & cluster.masks.recently_moved, &mut self.dynamic_queue);
        cluster.masks.recently_moved |= moved_mask;

        // Objects that have moved once are reinserted if they are now outside the cluster's bounds.
        let outside_mask = filter_lanes(moved_mask & cluster.masks.live, |lane| {
            !cluster.bounds.contains(&cluster.lane_bounds(lane, bins))
        });
        cluster.drain_lanes(outside_mask, &mut self.static_queue);

        if cluster.removal_count > 0 && cluster.object_count() < MIN_STATIC_CLUSTER_SIZE {
            cluster.drain_lanes(cluster.masks.live, &mut self.static_queue);
        } else if cluster.removal_count >= REFIT_REMOVAL_COUNT {
            cluster.refit_bounds(bins);
            self.bvh.update_child_bounds(child_slot, &cluster.bounds);
        }
    }

    /// Visits the next dynamic clusters in round-robin order, and queues their stationary objects for the BVH.
    fn scan_dynamic_clusters(&mut self) {
        for _ in 0..SCANNED_CLUSTERS_PER_PLAN.min(self.dynamic_clusters.len()) {
            self.scan_cursor = (self.scan_cursor + 1) % self.dynamic_clusters.len();
            let cluster_index = self.dynamic_clusters[self.scan_cursor] as usize;
            let cluster = &mut self.clusters[cluster_index];
            if cluster.move_history_age(self.plan_index) < STATIC_THRESHOLD_PLANS {
                continue;
            }

            cluster.drain_lanes(cluster.masks.live & !cluster.masks.recently_moved, &mut self.static_queue);
            cluster.reset_move_history(self.plan_index);

            if cluster.object_count() < MIN_DYNAMIC_CLUSTER_SIZE && self.open_dynamic_cluster != Some(cluster_index) {
                cluster.drain_lanes(cluster.masks.live, &mut self.dynamic_queue);
            }
            if cluster.is_empty() {
                self.free_cluster(cluster_index);
            }
        }
    }
}
