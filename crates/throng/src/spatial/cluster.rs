//! A cluster: up to 64 culling instances in structure-of-arrays layout, with their flags as lane masks.

use super::bounds::SphereSetBounds;
use super::lane_mask::{is_bit_set, set_bit};
use super::slot::{CLUSTER_LANES, ChildSlot};
use crate::batch::GpuSlot;
use crate::bins::{BinId, Bins, Bucket};
use crate::cpu::{reserve_column, set_bit_indices};
use glam::Vec4;
use std::ops::{Deref, DerefMut};

/// A static object that moves twice within about this many plans becomes dynamic.
const DYNAMIC_THRESHOLD_PLANS: u32 = 3;

/// The data that draw generation needs for a visible object.
#[derive(Clone, Copy, Default)]
pub(crate) struct InstanceRef {
    /// The key by which visible objects are sorted into draws.
    pub bucket: Bucket,
    /// The row of the object's transform and properties in the GPU tables.
    pub gpu_slot: GpuSlot,
}

impl InstanceRef {
    /// Creates a reference whose bucket is not mirrored. `update_bounds` corrects that from the object's transform.
    #[inline(always)]
    pub(super) fn new(bin: BinId, gpu_slot: GpuSlot) -> Self {
        Self { bucket: Bucket::new(bin, false, false), gpu_slot }
    }

    #[inline(always)]
    pub fn bin(self) -> BinId {
        self.bucket.bin()
    }

    /// Sets the bucket's mirrored bit, and returns whether the bucket changed.
    #[inline(always)]
    pub(super) fn set_mirrored(&mut self, is_mirrored: bool) -> bool {
        let bucket = Bucket::new(self.bin(), false, is_mirrored);
        std::mem::replace(&mut self.bucket, bucket) != bucket
    }
}

/// Which objects a cluster holds, and where the cluster is referenced from.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum ClusterKind {
    /// The cluster is unused, or is about to be linked into the BVH.
    #[default]
    Free,
    /// The cluster holds objects that were spawned since the last plan.
    Pending,
    /// The cluster holds objects that move often, and is at `list_index` in `SpatialIndex::dynamic_clusters`.
    Dynamic { list_index: u32 },
    /// The cluster holds stationary objects, and is a leaf of the BVH in this slot.
    Static(ChildSlot),
}

/// The flags of a cluster's objects, with one bit for each lane. Only `live` and `moved` are clear for unused lanes.
#[derive(Clone, Copy, Default)]
pub(crate) struct LaneMasks {
    /// Lanes that hold an object.
    pub live: u64,
    /// Objects that the user has hidden, directly or through an ancestor.
    pub hidden: u64,
    /// Objects that cannot be drawn, because they have zero scale, no geometry, or bounds that overflow.
    pub degenerate: u64,
    /// Objects whose bin is a LOD group.
    pub lod_group: u64,
    /// Objects whose spheres are dirty.
    pub moved: u64,
    /// Objects that have moved since the plan `Cluster::move_history_plan_index`.
    pub recently_moved: u64,
}

impl LaneMasks {
    /// The lanes whose objects are drawn unless a view culls them.
    #[inline(always)]
    pub fn drawable(&self) -> u64 {
        self.live & !self.hidden & !self.degenerate
    }
}

/// Up to 64 culling instances. The header takes two cache lines, and each array starts on a cache line.
#[derive(Clone)]
#[repr(C, align(64))]
pub(crate) struct Cluster {
    pub masks: LaneMasks,
    /// The plan in which `masks.recently_moved` was last cleared.
    pub(super) move_history_plan_index: u32,
    /// The number of objects that were removed since `bounds` was last recomputed.
    pub(super) removal_count: u32,
    /// The last plan in which the cluster was dirty or received an object from another cluster.
    pub changed_plan_index: u32,
    pub(super) kind: ClusterKind,
    /// Conservative bounds of a static cluster. They are `SphereSetBounds::EMPTY` for pending and dynamic clusters.
    pub bounds: SphereSetBounds,
    pub instances: CacheAligned<[InstanceRef; CLUSTER_LANES]>,
    /// The world-space center and radius of each object, interleaved so that a move writes one cache line.
    pub spheres: [[f32; 4]; CLUSTER_LANES],
}

const _: () = assert!(size_of::<Cluster>() == 128 + CLUSTER_LANES * 24);

/// A value that starts on a cache line.
#[derive(Clone)]
#[repr(C, align(64))]
pub(crate) struct CacheAligned<T>(pub T);

impl<T> Deref for CacheAligned<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for CacheAligned<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

/// The contents of one lane, copied out of a cluster so that it can be inserted into another.
#[derive(Clone, Copy)]
pub(super) struct CullInstance {
    /// The world-space center and radius.
    pub sphere: [f32; 4],
    pub instance: InstanceRef,
    pub is_hidden: bool,
    pub is_degenerate: bool,
    pub is_lod_group: bool,
    pub has_moved_recently: bool,
}

impl CullInstance {
    #[inline(always)]
    pub fn bounds(&self, bins: &Bins) -> SphereSetBounds {
        compute_object_bounds(self.sphere, self.instance, bins)
    }
}

#[inline(always)]
fn compute_object_bounds(sphere: [f32; 4], instance: InstanceRef, bins: &Bins) -> SphereSetBounds {
    SphereSetBounds::from_sphere(Vec4::from(sphere), bins.bounds[instance.bin().index()].layer_mask)
}

impl Cluster {
    pub(super) fn new() -> Self {
        Self {
            masks: LaneMasks::default(),
            move_history_plan_index: 0,
            removal_count: 0,
            changed_plan_index: 0,
            kind: ClusterKind::Free,
            bounds: SphereSetBounds::EMPTY,
            instances: CacheAligned([InstanceRef::default(); CLUSTER_LANES]),
            spheres: [[0.0; 4]; CLUSTER_LANES],
        }
    }

    #[inline(always)]
    pub fn object_count(&self) -> u32 {
        self.masks.live.count_ones()
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.masks.live == 0
    }

    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.masks.live == u64::MAX
    }

    #[inline(always)]
    pub(super) fn is_dynamic(&self) -> bool {
        matches!(self.kind, ClusterKind::Dynamic { .. })
    }

    /// Whether `bounds` is maintained, which is the case for static clusters only.
    #[inline(always)]
    pub fn has_bounds(&self) -> bool {
        self.bounds != SphereSetBounds::EMPTY
    }

    /// Stores `source` in the first free lane, and returns that lane. The cluster must not be full.
    #[inline(always)]
    pub(super) fn insert(&mut self, source: &CullInstance) -> usize {
        let lane = self.masks.live.trailing_ones() as usize;
        self.spheres[lane] = source.sphere;
        self.instances[lane] = source.instance;

        let masks = &mut self.masks;
        masks.live |= 1 << lane;
        set_bit(&mut masks.hidden, lane, source.is_hidden);
        set_bit(&mut masks.degenerate, lane, source.is_degenerate);
        set_bit(&mut masks.lod_group, lane, source.is_lod_group);
        set_bit(&mut masks.recently_moved, lane, source.has_moved_recently);
        lane
    }

    #[inline(always)]
    pub(super) fn read_lane(&self, lane: usize) -> CullInstance {
        CullInstance {
            sphere: self.spheres[lane],
            instance: self.instances[lane],
            is_hidden: is_bit_set(self.masks.hidden, lane),
            is_degenerate: is_bit_set(self.masks.degenerate, lane),
            is_lod_group: is_bit_set(self.masks.lod_group, lane),
            has_moved_recently: is_bit_set(self.masks.recently_moved, lane),
        }
    }

    /// Frees the lanes in `lane_mask`. `bounds` stays conservative, and is not recomputed.
    #[inline(always)]
    pub(super) fn remove_lanes(&mut self, lane_mask: u64) {
        self.masks.live &= !lane_mask;
        self.masks.moved &= !lane_mask;
        self.removal_count = self.removal_count.saturating_add(lane_mask.count_ones());
    }

    /// Removes the instances in `lane_mask`, and appends them to `queue`.
    #[inline(always)]
    pub(super) fn drain_lanes(&mut self, lane_mask: u64, queue: &mut Vec<CullInstance>) {
        if lane_mask != 0 {
            reserve_column(queue, lane_mask.count_ones() as usize);
            queue.extend(set_bit_indices(lane_mask).map(|lane| self.read_lane(lane)));
            self.remove_lanes(lane_mask);
        }
    }

    /// Clears `masks.recently_moved`, which from now on records the moves since `plan_index`.
    #[inline(always)]
    pub(super) fn reset_move_history(&mut self, plan_index: u32) {
        self.masks.recently_moved = 0;
        self.move_history_plan_index = plan_index;
    }

    /// Resets the move history of a static cluster if it covers more than `DYNAMIC_THRESHOLD_PLANS` plans.
    #[inline(always)]
    pub(super) fn expire_move_history(&mut self, plan_index: u32) {
        if self.move_history_age(plan_index) > DYNAMIC_THRESHOLD_PLANS {
            self.reset_move_history(plan_index);
        }
    }

    /// The number of plans that `masks.recently_moved` covers in the plan `plan_index`.
    #[inline(always)]
    pub(super) fn move_history_age(&self, plan_index: u32) -> u32 {
        plan_index.wrapping_sub(self.move_history_plan_index)
    }

    #[inline(always)]
    pub(super) fn lane_bounds(&self, lane: usize, bins: &Bins) -> SphereSetBounds {
        compute_object_bounds(self.spheres[lane], self.instances[lane], bins)
    }

    /// Computes the tight bounds of the live lanes.
    pub fn compute_bounds(&self, bins: &Bins) -> SphereSetBounds {
        let mut bounds = SphereSetBounds::EMPTY;
        for lane in set_bit_indices(self.masks.live) {
            bounds = bounds.union(self.lane_bounds(lane, bins));
        }
        bounds
    }

    /// Replaces `bounds` with tight bounds.
    pub(super) fn refit_bounds(&mut self, bins: &Bins) {
        self.bounds = self.compute_bounds(bins);
        self.removal_count = 0;
    }
}
