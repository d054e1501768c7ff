//! The spatial index: one culling instance for each object, stored in clusters of up to 64.
//!
//! Static objects are in spatially tight clusters, which are the leaves of a bounding volume hierarchy (BVH). Objects
//! that move often are in dynamic clusters, outside the BVH and in GPU slot order, so that updating their bounds
//! reads memory sequentially.
//!
//! Edits only set dirty bits. Each plan then calls [`SpatialIndex::update_bounds`] and
//! [`SpatialIndex::update_clusters`].

mod bounds;
mod build;
mod bvh;
mod cluster;
mod cluster_list;
mod insert;
mod lane_mask;
mod partition;
mod slot;
mod update_bounds;
mod update_clusters;

pub(crate) use bounds::SphereSetBounds;
pub(crate) use bvh::{Bvh, BvhNode, NODE_LANES, NodePoints, load_points};
pub(crate) use cluster::{Cluster, InstanceRef};
pub(crate) use cluster_list::ClusterList;
pub(crate) use lane_mask::{filter_lanes, is_bit_set, set_bit};
pub(crate) use slot::{CLUSTER_LANES, SpatialSlot};

use crate::batch::GpuSlot;
use crate::bins::BinId;
use crate::cpu::{BitSet, prefetch};
use crate::revision::Revision;
use cluster::{ClusterKind, CullInstance, LaneMasks};

/// A static cluster that removals leave with fewer objects than this is freed, and its objects are reinserted.
const MIN_STATIC_CLUSTER_SIZE: u32 = 12;
/// The bounds of a static cluster are recomputed after this many objects have been removed from it.
const REFIT_REMOVAL_COUNT: u32 = 48;

/// A callback that receives an object's GPU slot and new spatial slot whenever the object changes cluster.
pub(crate) trait OnRelocate: FnMut(GpuSlot, SpatialSlot) {}

impl<F: FnMut(GpuSlot, SpatialSlot)> OnRelocate for F {}

/// The world-space bounding spheres of all objects in a scene, organized for culling.
#[derive(Default)]
pub(crate) struct SpatialIndex {
    pub clusters: ClusterList,
    /// The hierarchy over the static clusters.
    pub bvh: Bvh,
    /// The indices of the dynamic clusters, in no particular order.
    pub dynamic_clusters: Vec<u32>,
    /// The indices of unused clusters.
    free_clusters: Vec<u32>,
    /// The clusters in which objects have moved, or which removals have left sparse or with loose bounds.
    dirty_clusters: BitSet,
    /// The pending cluster that receives new objects until it is full.
    open_pending_cluster: Option<usize>,
    /// The dynamic cluster that receives newly dynamic objects until it is full.
    open_dynamic_cluster: Option<usize>,
    /// The index in `dynamic_clusters` at which the round-robin scan for stationary objects last stopped.
    scan_cursor: usize,
    /// True until that scan has run in this plan. A plan may call `update_clusters` more than once.
    is_scan_pending: bool,
    membership_revision: Revision,
    static_bounds_revision: Revision,
    /// The number of plans so far. It wraps around.
    plan_index: u32,
    object_count: usize,
    /// Instances that `update_clusters` has removed from their clusters and will insert into the BVH.
    static_queue: Vec<CullInstance>,
    /// Instances that `update_clusters` has removed from their clusters and will append to dynamic clusters.
    dynamic_queue: Vec<CullInstance>,
}

impl SpatialIndex {
    pub fn object_count(&self) -> usize {
        self.object_count
    }

    /// The revision that increases whenever a lane of any cluster gets a different object or bucket.
    pub fn membership_revision(&self) -> Revision {
        self.membership_revision
    }

    /// The revision that increases whenever the objects of a static cluster may occupy new space.
    pub fn static_bounds_revision(&self) -> Revision {
        self.static_bounds_revision
    }

    #[inline]
    fn invalidate_membership(&mut self) {
        self.membership_revision.increment();
        self.invalidate_static_bounds();
    }

    #[inline]
    fn invalidate_static_bounds(&mut self) {
        self.static_bounds_revision.increment();
    }

    /// Advances the plan counter. Call it once in each plan, before `update_bounds`.
    pub fn begin_plan(&mut self) {
        self.plan_index = self.plan_index.wrapping_add(1);
        self.is_scan_pending = true;
    }

    /// Whether `cluster` was modified in the current plan. A later step of the plan may modify it again without
    /// changing its `changed_plan_index`.
    pub fn has_changed_in_this_plan(&self, cluster: &Cluster) -> bool {
        cluster.changed_plan_index == self.plan_index
    }

    /// Adds an object to a pending cluster. The next plan computes its sphere and moves it into the BVH.
    #[inline]
    pub fn insert(&mut self, bin: BinId, is_lod_group: bool, gpu_slot: GpuSlot, is_hidden: bool) -> SpatialSlot {
        let cluster_index = self.find_or_add_cluster(self.open_pending_cluster, ClusterKind::Pending);
        self.open_pending_cluster = Some(cluster_index);

        let lane = self.clusters[cluster_index].insert(&CullInstance {
            sphere: [0.0; 4],
            instance: InstanceRef::new(bin, gpu_slot),
            is_hidden,
            is_degenerate: true,
            is_lod_group,
            has_moved_recently: false,
        });
        let slot = SpatialSlot::new(cluster_index, lane);

        self.object_count += 1;
        self.invalidate_membership();
        self.mark_moved(cluster_index, slot.lane_mask());
        slot
    }

    /// Removes the object in `slot`, and returns its bin.
    #[inline]
    pub fn remove(&mut self, slot: SpatialSlot) -> BinId {
        let bin = self.bin_of(slot);
        let cluster = &mut self.clusters[slot.cluster_index()];
        cluster.remove_lanes(slot.lane_mask());
        self.object_count -= 1;

        if cluster.is_empty() {
            self.free_cluster(slot.cluster_index());
        } else if cluster.removal_count >= REFIT_REMOVAL_COUNT || cluster.object_count() < MIN_STATIC_CLUSTER_SIZE {
            self.dirty_clusters.insert(slot.cluster_index());
        }
        bin
    }

    /// Prefetches the memory that [`remove`](Self::remove) reads for `slot`.
    #[inline(always)]
    pub fn prefetch_slot(&self, slot: SpatialSlot) {
        let cluster = &self.clusters[slot.cluster_index()];
        prefetch(&cluster.masks);
        prefetch(&cluster.instances[slot.lane()]);
    }

    #[inline(always)]
    pub fn bin_of(&self, slot: SpatialSlot) -> BinId {
        self.clusters[slot.cluster_index()].instances[slot.lane()].bin()
    }

    /// Changes the bin and GPU slot of the object in `slot`, and marks its sphere dirty.
    pub fn set_instance(&mut self, slot: SpatialSlot, bin: BinId, is_lod_group: bool, gpu_slot: GpuSlot) {
        let cluster = &mut self.clusters[slot.cluster_index()];
        cluster.instances[slot.lane()] = InstanceRef::new(bin, gpu_slot);
        set_bit(&mut cluster.masks.lod_group, slot.lane(), is_lod_group);
        self.invalidate_membership();
        self.mark_moved(slot.cluster_index(), slot.lane_mask());
    }

    pub fn is_hidden(&self, slot: SpatialSlot) -> bool {
        self.clusters[slot.cluster_index()].masks.hidden & slot.lane_mask() != 0
    }

    #[inline]
    pub fn set_hidden(&mut self, slot: SpatialSlot, is_hidden: bool) {
        set_bit(&mut self.clusters[slot.cluster_index()].masks.hidden, slot.lane(), is_hidden);
    }

    /// Marks the spheres in `lane_mask` dirty, so that the next `update_bounds` recomputes them.
    #[inline(always)]
    pub fn mark_moved(&mut self, cluster_index: usize, lane_mask: u64) {
        self.clusters[cluster_index].masks.moved |= lane_mask;
        self.dirty_clusters.insert(cluster_index);
    }

    /// Marks the sphere of every object dirty whose bin's entry in `is_bin_changed` is true. This visits all objects.
    pub fn mark_bins_moved(&mut self, is_bin_changed: &[bool]) {
        for cluster_index in 0..self.clusters.len() {
            let cluster = &self.clusters[cluster_index];
            let moved_mask =
                filter_lanes(cluster.masks.live, |lane| is_bin_changed[cluster.instances[lane].bin().index()]);
            if moved_mask != 0 {
                self.mark_moved(cluster_index, moved_mask);
            }
        }
    }

    /// Stores an instance from another cluster in a free lane of `cluster_index`, and reports its new slot.
    #[inline(always)]
    fn relocate_instance(&mut self, cluster_index: usize, instance: &CullInstance, on_relocate: &mut impl OnRelocate) {
        self.invalidate_membership();
        let cluster = &mut self.clusters[cluster_index];
        cluster.changed_plan_index = self.plan_index;
        let lane = cluster.insert(instance);
        on_relocate(instance.instance.gpu_slot, SpatialSlot::new(cluster_index, lane));
    }

    /// Returns `open_cluster` if it has a free lane, and otherwise the index of a new cluster of `kind`.
    #[inline]
    fn find_or_add_cluster(&mut self, open_cluster: Option<usize>, kind: ClusterKind) -> usize {
        match open_cluster {
            Some(cluster_index) if !self.clusters[cluster_index].is_full() => cluster_index,
            _ => self.add_cluster(kind),
        }
    }

    /// Allocates an empty cluster and returns its index.
    ///
    /// The `list_index` of a dynamic `kind` must be the current length of `dynamic_clusters`. A static cluster starts
    /// as `ClusterKind::Free`, and gets its kind from [`Bvh::link_child`].
    fn add_cluster(&mut self, kind: ClusterKind) -> usize {
        let cluster_index = if let Some(free_index) = self.free_clusters.pop() {
            free_index as usize
        } else {
            self.clusters.push(Cluster::new());
            self.dirty_clusters.ensure_capacity(self.clusters.len());
            self.clusters.len() - 1
        };
        if let ClusterKind::Dynamic { list_index } = kind {
            debug_assert_eq!(list_index as usize, self.dynamic_clusters.len());
            self.dynamic_clusters.push(cluster_index as u32);
        }

        let cluster = &mut self.clusters[cluster_index];
        cluster.kind = kind;
        cluster.masks = LaneMasks::default();
        cluster.bounds = SphereSetBounds::EMPTY;
        cluster.removal_count = 0;
        cluster.move_history_plan_index = self.plan_index;
        cluster_index
    }

    /// Unlinks an empty cluster from the BVH or the dynamic list, and adds it to the free list.
    fn free_cluster(&mut self, cluster_index: usize) {
        match std::mem::take(&mut self.clusters[cluster_index].kind) {
            ClusterKind::Static(child_slot) => self.bvh.unlink_child(child_slot),
            ClusterKind::Dynamic { list_index } => {
                self.dynamic_clusters.swap_remove(list_index as usize);
                if let Some(&swapped_index) = self.dynamic_clusters.get(list_index as usize) {
                    self.clusters[swapped_index as usize].kind = ClusterKind::Dynamic { list_index };
                }
            }
            ClusterKind::Pending | ClusterKind::Free => {}
        }
        self.open_pending_cluster.take_if(|open_index| *open_index == cluster_index);
        self.open_dynamic_cluster.take_if(|open_index| *open_index == cluster_index);
        self.free_clusters.push(cluster_index as u32);
    }
}
