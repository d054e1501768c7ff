//! Hierarchical frustum culling: traverses the BVH, and then tests the spheres of clusters that straddle a plane.

use super::frustum::Frustum;
use crate::cpu::{Workers, prefetch, set_bit_indices};
use crate::spatial::{Cluster, ClusterList, SpatialIndex, SpatialSlot};
use fearless_simd::{dispatch, prelude::*};

/// The number of clusters by which prefetching runs ahead of a loop.
const PREFETCH_DISTANCE: usize = 8;
/// The number of clusters that a worker thread tests in one job.
const CLUSTERS_PER_JOB: usize = 256;
/// The estimated time to test one cluster, which decides how many worker threads are used.
const NANOSECONDS_PER_CLUSTER: usize = 40;

/// A cluster, and the lanes of it that have not been culled.
#[derive(Clone, Copy)]
pub(crate) struct ClusterMask {
    pub lane_mask: u64,
    pub cluster_index: u32,
    /// The frustum planes that the cluster's spheres must be tested against.
    plane_mask: u8,
}

impl ClusterMask {
    /// Creates an entry for lanes that have already passed frustum culling.
    pub fn new(cluster_index: u32, lane_mask: u64) -> Self {
        Self { lane_mask, cluster_index, plane_mask: 0 }
    }
}

/// A BVH node whose children have not been tested yet.
#[derive(Clone, Copy)]
struct QueuedNode {
    node_index: u32,
    /// The frustum planes that the node straddles. It is entirely inside the others.
    plane_mask: u8,
}

/// The visible set of one frustum, as a list of clusters with lane masks.
#[derive(Default)]
pub(crate) struct VisibleClusters {
    /// Each cluster occurs at most once, and has at least one visible lane.
    pub clusters: Vec<ClusterMask>,
    /// The scratch queue of the breadth-first traversal.
    node_queue: Vec<QueuedNode>,
}

impl VisibleClusters {
    /// Replaces the set with the drawable objects of the scene that intersect `frustum`.
    ///
    /// `layer_mask` only rejects whole BVH subtrees; draw generation filters by layer exactly. `filter_children`
    /// receives a node index and the mask of the node's children that intersect the frustum, and returns the mask of
    /// the children to traverse.
    pub fn cull_scene(
        &mut self,
        spatial: &SpatialIndex,
        frustum: &Frustum,
        layer_mask: u32,
        workers: &Workers,
        filter_children: &mut dyn FnMut(u32, u64) -> u64,
    ) {
        profiling::scope!("cull");
        self.clusters.clear();
        self.clusters.reserve(spatial.clusters.len());
        dispatch!(workers.simd, simd => self.traverse_bvh(simd, spatial, frustum, layer_mask, filter_children));

        // Dynamic clusters have no bounds, so each of their spheres is tested against every plane.
        self.clusters.extend(spatial.dynamic_clusters.iter().map(|&cluster_index| ClusterMask {
            lane_mask: u64::MAX,
            cluster_index,
            plane_mask: frustum.plane_mask,
        }));
        self.cull_lanes(spatial, frustum, workers);
    }

    /// Replaces the set with the drawable objects among `slots` that intersect `frustum`.
    pub fn cull_slots(
        &mut self,
        slots: impl Iterator<Item = SpatialSlot>,
        spatial: &SpatialIndex,
        frustum: &Frustum,
        workers: &Workers,
    ) {
        self.clusters.clear();
        self.clusters.extend(slots.map(|slot| ClusterMask {
            lane_mask: slot.lane_mask(),
            cluster_index: slot.cluster_index() as u32,
            plane_mask: frustum.plane_mask,
        }));

        // Merge the entries of each cluster into one.
        self.clusters.sort_unstable_by_key(|entry| entry.cluster_index);
        self.clusters.dedup_by(|entry, previous| {
            let is_same_cluster = entry.cluster_index == previous.cluster_index;
            if is_same_cluster {
                previous.lane_mask |= entry.lane_mask;
            }
            is_same_cluster
        });
        self.cull_lanes(spatial, frustum, workers);
    }

    /// Appends the static clusters that may intersect `frustum`, with the planes that each straddles.
    #[inline(always)]
    fn traverse_bvh<S: Simd>(
        &mut self,
        simd: S,
        spatial: &SpatialIndex,
        frustum: &Frustum,
        layer_mask: u32,
        filter_children: &mut dyn FnMut(u32, u64) -> u64,
    ) {
        let bvh = &spatial.bvh;
        self.node_queue.reserve(bvh.nodes.len());
        if let Some(root_index) = bvh.root {
            self.node_queue.push(QueuedNode { node_index: root_index, plane_mask: frustum.plane_mask });
        }

        let mut queue_index = 0;
        while let Some(&QueuedNode { node_index, plane_mask }) = self.node_queue.get(queue_index) {
            queue_index += 1;
            if let Some(upcoming) = self.node_queue.get(queue_index + 1) {
                prefetch(&bvh.nodes[upcoming.node_index as usize]);
            }

            let node = &bvh.nodes[node_index as usize];
            let result = frustum.test_node(simd, node, plane_mask, layer_mask);
            for lane in set_bit_indices(filter_children(node_index, result.visible_mask)) {
                let child_index = node.children[lane];
                let plane_mask = result.straddled_planes(lane);
                if node.has_cluster_children() {
                    self.clusters.push(ClusterMask { lane_mask: u64::MAX, cluster_index: child_index, plane_mask });
                } else {
                    self.node_queue.push(QueuedNode { node_index: child_index, plane_mask });
                }
            }
        }
        self.node_queue.clear();
    }

    /// Clears the lanes that are not drawable or are outside `frustum`, and removes the entries that become empty.
    fn cull_lanes(&mut self, spatial: &SpatialIndex, frustum: &Frustum, workers: &Workers) {
        let estimated_nanoseconds = self.clusters.len() * NANOSECONDS_PER_CLUSTER;
        workers.run_jobs(estimated_nanoseconds, self.clusters.chunks_mut(CLUSTERS_PER_JOB), |entries| {
            dispatch!(workers.simd, simd => update_lane_masks(simd, entries, &spatial.clusters, frustum));
        });
        self.clusters.retain(|entry| entry.lane_mask != 0);
    }

    /// Calls `visit` with each cluster and the mask of its visible lanes, and prefetches the later clusters' instances.
    #[inline(always)]
    pub fn for_each_cluster(&self, spatial: &SpatialIndex, mut visit: impl FnMut(&Cluster, u64)) {
        for (index, entry) in self.clusters.iter().enumerate() {
            if let Some(upcoming) = self.clusters.get(index + PREFETCH_DISTANCE) {
                let cluster = &spatial.clusters[upcoming.cluster_index as usize];
                prefetch(&cluster.masks);
                prefetch(&cluster.instances);
            }
            visit(&spatial.clusters[entry.cluster_index as usize], entry.lane_mask);
        }
    }
}

/// Restricts the lane mask of each entry to the drawable objects that are not outside any of the entry's planes.
#[inline(always)]
fn update_lane_masks<S: Simd>(simd: S, entries: &mut [ClusterMask], clusters: &ClusterList, frustum: &Frustum) {
    for index in 0..entries.len() {
        if let Some(upcoming) = entries.get(index + PREFETCH_DISTANCE) {
            let cluster = &clusters[upcoming.cluster_index as usize];
            prefetch(&cluster.masks);
            if upcoming.plane_mask != 0 {
                prefetch(&cluster.spheres);
            }
        }

        let entry = &mut entries[index];
        let cluster = &clusters[entry.cluster_index as usize];
        entry.lane_mask &= cluster.masks.drawable();
        if entry.plane_mask != 0 {
            entry.lane_mask &= frustum.test_spheres(simd, &cluster.spheres, entry.plane_mask);
        }
    }
}
