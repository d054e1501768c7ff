//! Inserts objects into an existing BVH, and splits the clusters that become full.

use super::bvh::Child;
use super::cluster::{ClusterKind, CullInstance};
use super::partition::partition_on_longest_axis;
use super::slot::{CLUSTER_LANES, ChildSlot};
use super::{OnRelocate, SpatialIndex};
use crate::bins::Bins;
use crate::cpu::prefetch;
use fearless_simd::prelude::*;
use glam::Vec3;

/// The number of objects whose target clusters are found and prefetched before any of them is inserted.
const INSERTION_GROUP_SIZE: usize = 8;
/// All nodes are prefetched if there are more than this many insertions for each node.
const PREFETCH_INSERTIONS_PER_NODE: usize = 4;

impl SpatialIndex {
    /// Inserts each of `instances` into the static cluster with the lowest insertion cost.
    #[inline(always)]
    pub(super) fn insert_into_bvh<S: Simd>(
        &mut self,
        simd: S,
        instances: &[CullInstance],
        bins: &Bins,
        on_relocate: &mut impl OnRelocate,
    ) {
        if instances.len() > PREFETCH_INSERTIONS_PER_NODE * self.bvh.nodes.len() {
            for node in &self.bvh.nodes {
                prefetch(node);
            }
        }

        for group in instances.chunks(INSERTION_GROUP_SIZE) {
            let mut targets = [None; INSERTION_GROUP_SIZE];
            for (instance, target) in group.iter().zip(&mut targets) {
                *target = self.bvh.find_insertion_cluster(simd, &instance.sphere);
                if let Some(cluster_index) = *target {
                    prefetch(&self.clusters[cluster_index].masks);
                    prefetch(&self.clusters[cluster_index].bounds);
                }
            }

            // A new cluster invalidates the targets of the rest of the group.
            let mut has_added_cluster = false;
            for (instance, mut target) in group.iter().zip(targets) {
                if has_added_cluster {
                    target = self.bvh.find_insertion_cluster(simd, &instance.sphere);
                }
                if let Some(cluster_index) = target {
                    has_added_cluster |= self.insert_into_cluster(cluster_index, instance, bins, on_relocate);
                } else {
                    self.build_bvh(&mut [*instance], bins, on_relocate);
                    has_added_cluster = true;
                }
            }
        }
    }

    /// Inserts `instance` into a static cluster. Returns whether the cluster became full and was split.
    #[inline(always)]
    fn insert_into_cluster(
        &mut self,
        cluster_index: usize,
        instance: &CullInstance,
        bins: &Bins,
        on_relocate: &mut impl OnRelocate,
    ) -> bool {
        let cluster = &mut self.clusters[cluster_index];
        let ClusterKind::Static(child_slot) = cluster.kind else { unreachable!("every BVH leaf is a static cluster") };

        let bounds = instance.bounds(bins);
        if !cluster.bounds.contains(&bounds) {
            cluster.bounds = cluster.bounds.union(bounds);
            self.bvh.expand_child_bounds(child_slot, &bounds);
        }
        if instance.has_moved_recently {
            // Otherwise the instance's flag would expire with the cluster's older history.
            cluster.expire_move_history(self.plan_index);
        }
        self.relocate_instance(cluster_index, instance, on_relocate);

        let is_full = self.clusters[cluster_index].is_full();
        if is_full {
            self.split_cluster(cluster_index, child_slot, bins, on_relocate);
        }
        is_full
    }

    /// Moves half of the full cluster in `child_slot` into a new sibling cluster.
    #[cold]
    fn split_cluster(
        &mut self,
        cluster_index: usize,
        child_slot: ChildSlot,
        bins: &Bins,
        on_relocate: &mut impl OnRelocate,
    ) {
        let sibling_index = self.add_cluster(ClusterKind::Free);
        let spheres = &self.clusters[cluster_index].spheres;
        let mut lanes: [usize; CLUSTER_LANES] = std::array::from_fn(|lane| lane);
        partition_on_longest_axis(&mut lanes, CLUSTER_LANES / 2, |&lane| Vec3::from_slice(&spheres[lane]));
        for &lane in &lanes[CLUSTER_LANES / 2..] {
            let instance = CullInstance { has_moved_recently: false, ..self.clusters[cluster_index].read_lane(lane) };
            self.relocate_instance(sibling_index, &instance, on_relocate);
            self.clusters[cluster_index].remove_lanes(1 << lane);
        }

        self.clusters[cluster_index].refit_bounds(bins);
        self.clusters[sibling_index].refit_bounds(bins);
        self.bvh.update_child_bounds(child_slot, &self.clusters[cluster_index].bounds);
        let sibling = Child { index: sibling_index as u32, bounds: self.clusters[sibling_index].bounds };
        self.bvh.add_sibling(child_slot, &sibling, &mut self.clusters);
    }
}
