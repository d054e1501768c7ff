//! Addresses within the spatial index: a lane of a cluster, and a lane of a BVH node.

/// The capacity of a cluster, in culling instances. Each has one bit in a `u64` lane mask.
pub(crate) const CLUSTER_LANES: usize = 64;

/// The address of a culling instance: the cluster index in the high bits, and the lane in the low 6 bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SpatialSlot(u32);

impl SpatialSlot {
    #[inline(always)]
    pub fn new(cluster_index: usize, lane: usize) -> Self {
        Self((cluster_index * CLUSTER_LANES + lane) as u32)
    }

    #[inline(always)]
    pub fn cluster_index(self) -> usize {
        self.0 as usize / CLUSTER_LANES
    }

    #[inline(always)]
    pub fn lane(self) -> usize {
        self.0 as usize % CLUSTER_LANES
    }

    /// The mask in which only this slot's lane is set.
    #[inline(always)]
    pub fn lane_mask(self) -> u64 {
        1 << self.lane()
    }

    /// Returns the slot that is `lane_count` lanes after this one.
    #[inline(always)]
    pub fn offset_by(self, lane_count: usize) -> Self {
        Self(self.0 + lane_count as u32)
    }
}

/// The address of a child within its parent BVH node.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct ChildSlot {
    pub(super) node_index: u32,
    pub(super) lane: u32,
}
