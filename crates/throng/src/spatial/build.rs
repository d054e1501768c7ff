//! Builds the BVH from scratch, top down, with median splits along the longest axis.

use super::bvh::Child;
use super::cluster::{ClusterKind, CullInstance};
use super::partition::partition_on_longest_axis;
use super::{OnRelocate, SpatialIndex};
use crate::bins::Bins;
use glam::Vec3;

/// The maximum number of objects in a newly built cluster. The free lanes delay the first split.
const MAX_INITIAL_CLUSTER_SIZE: usize = 56;
/// The maximum number of children of a newly built node. The free lanes delay the first split.
const MAX_INITIAL_CHILD_COUNT: usize = 28;

/// Returns the number of children that a node at `height` needs for `object_count` objects.
fn required_child_count(object_count: usize, height: u32) -> usize {
    let objects_per_child = MAX_INITIAL_CLUSTER_SIZE * MAX_INITIAL_CHILD_COUNT.pow(height);
    object_count.div_ceil(objects_per_child)
}

impl SpatialIndex {
    /// Builds the BVH, which must be empty, and its clusters from `instances`, which are reordered.
    pub(super) fn build_bvh(&mut self, instances: &mut [CullInstance], bins: &Bins, on_relocate: &mut impl OnRelocate) {
        if instances.is_empty() {
            return;
        }
        let mut root_height = 0;
        while required_child_count(instances.len(), root_height) > MAX_INITIAL_CHILD_COUNT {
            root_height += 1;
        }
        self.bvh.root = Some(self.build_node(root_height, instances, bins, on_relocate));
    }

    /// Builds a subtree of `height` over `instances`, and returns the index of its root node.
    fn build_node(
        &mut self,
        height: u32,
        instances: &mut [CullInstance],
        bins: &Bins,
        on_relocate: &mut impl OnRelocate,
    ) -> u32 {
        let node_index = self.bvh.add_node(height);
        let child_count = required_child_count(instances.len(), height);
        self.build_children(node_index, child_count, instances, bins, on_relocate);
        node_index
    }

    /// Divides `instances` evenly among `child_count` new children of `node_index`, by recursive bisection.
    fn build_children(
        &mut self,
        node_index: u32,
        child_count: usize,
        instances: &mut [CullInstance],
        bins: &Bins,
        on_relocate: &mut impl OnRelocate,
    ) {
        if child_count > 1 {
            let lower_child_count = child_count / 2;
            // The product can overflow a 32-bit `usize`.
            let split_index = (instances.len() as u64 * lower_child_count as u64 / child_count as u64) as usize;
            partition_on_longest_axis(instances, split_index, |instance| Vec3::from_slice(&instance.sphere));
            let (lower_half, upper_half) = instances.split_at_mut(split_index);
            self.build_children(node_index, lower_child_count, lower_half, bins, on_relocate);
            self.build_children(node_index, child_count - lower_child_count, upper_half, bins, on_relocate);
            return;
        }

        let height = self.bvh.nodes[node_index as usize].height;
        let child = if height == 0 {
            self.build_cluster(instances, bins, on_relocate)
        } else {
            let index = self.build_node(height - 1, instances, bins, on_relocate);
            Child { index, bounds: self.bvh.compute_node_bounds(index) }
        };
        self.bvh.link_child(node_index, &child, &mut self.clusters);
    }

    /// Stores `instances` in a new cluster, which the caller must link into the BVH.
    fn build_cluster(&mut self, instances: &[CullInstance], bins: &Bins, on_relocate: &mut impl OnRelocate) -> Child {
        let cluster_index = self.add_cluster(ClusterKind::Free);
        for instance in instances {
            self.relocate_instance(cluster_index, instance, on_relocate);
        }
        let cluster = &mut self.clusters[cluster_index];
        cluster.refit_bounds(bins);
        Child { index: cluster_index as u32, bounds: cluster.bounds }
    }
}
