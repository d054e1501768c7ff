//! A cache of tight world-space boxes around static clusters, for occlusion tests.
//!
//! The BVH bounds a cluster by the box of its sphere centers and its maximum radius. That suffices for frustum culling,
//! but one large, flat object such as a floor makes those bounds so tall that no occluder covers them. The boxes here
//! are the union of the objects' own boxes, and are computed on first use.

use super::SceneInputs;
use super::aabb::Aabb;
use super::occlusion_class::OcclusionClasses;
use crate::cpu::{prefetch, set_bit_indices};
use crate::revision::Revision;
use crate::spatial::{BvhNode, Cluster, NODE_LANES, NodePoints, SpatialIndex, filter_lanes, is_bit_set, set_bit};

/// A bound on the rounding error of a box's coordinates, relative to their magnitude.
const RELATIVE_ROUNDING_ERROR: f32 = 4.0 * f32::EPSILON;

/// Identifies the cluster, and the state of it, that a box was computed from.
#[derive(Clone, Copy, Default, PartialEq)]
struct ClusterVersion {
    cluster_index: u32,
    changed_plan_index: u32,
}

impl ClusterVersion {
    /// The current version of the cluster in `lane` of `node`.
    fn of_child(node: &BvhNode, lane: usize, spatial: &SpatialIndex) -> Self {
        let cluster_index = node.children[lane];
        Self { cluster_index, changed_plan_index: spatial.clusters[cluster_index as usize].changed_plan_index }
    }
}

/// The boxes of the clusters under one BVH node, with one lane for each cluster.
#[derive(Clone, Default)]
pub(super) struct NodeAabbs {
    pub min_corners: NodePoints,
    pub max_corners: NodePoints,
    /// The lanes whose boxes are tight and up to date.
    valid_mask: u64,
    /// The version from which the box of each lane in `valid_mask` was computed.
    versions: [ClusterVersion; NODE_LANES],
    /// The lanes whose boxes were computed in the same plan that changed their clusters. A second change in that plan
    /// does not change the version, so these boxes are discarded whenever the revision changes.
    provisional_mask: u64,
    /// The lanes for which a tight box has ever been computed.
    computed_mask: u64,
    /// The result of `SpatialIndex::static_bounds_revision` when `valid_mask` was last checked.
    static_bounds_revision: Revision,
}

impl NodeAabbs {
    /// Removes from `valid_mask` the lanes whose clusters may have changed.
    fn invalidate_changed_lanes(&mut self, node: &BvhNode, spatial: &SpatialIndex) {
        if self.static_bounds_revision == spatial.static_bounds_revision() {
            return;
        }
        self.static_bounds_revision = spatial.static_bounds_revision();
        let reusable_mask = self.valid_mask & !self.provisional_mask & u64::from(node.live_mask);
        self.valid_mask =
            filter_lanes(reusable_mask, |lane| self.versions[lane] == ClusterVersion::of_child(node, lane, spatial));
    }

    /// Stores `bounds` in `lane`, expanded by the rounding error, which matters far from the origin.
    fn store_bounds(&mut self, lane: usize, bounds: Aabb) {
        let rounding_error = bounds.min.abs().max(bounds.max.abs()) * RELATIVE_ROUNDING_ERROR;
        let min = bounds.min - rounding_error;
        let max = bounds.max + rounding_error;
        for axis in 0..3 {
            self.min_corners[axis][lane] = min[axis];
            self.max_corners[axis][lane] = max[axis];
        }
    }
}

/// The cached cluster boxes of one view.
#[derive(Default)]
pub(super) struct ClusterAabbs {
    /// The boxes, indexed by BVH node. Only nodes whose children are clusters use their entry.
    nodes: Vec<NodeAabbs>,
}

impl ClusterAabbs {
    /// Discards all boxes. Call it when the local boxes of bins may have changed.
    pub fn invalidate_all(&mut self) {
        for aabbs in &mut self.nodes {
            aabbs.valid_mask = 0;
        }
    }

    /// Updates the boxes of the clusters in `child_mask` of a node at height 0, and returns the node's boxes.
    pub fn get_or_compute(
        &mut self,
        node_index: usize,
        child_mask: u64,
        classes: &OcclusionClasses,
        scene: SceneInputs,
    ) -> &NodeAabbs {
        let spatial = scene.spatial;
        let node = &spatial.bvh.nodes[node_index];
        self.nodes.resize_with(spatial.bvh.nodes.len(), NodeAabbs::default);
        let aabbs = &mut self.nodes[node_index];
        aabbs.invalidate_changed_lanes(node, spatial);

        for lane in set_bit_indices(child_mask & !aabbs.valid_mask) {
            let cluster = &spatial.clusters[node.children[lane] as usize];
            let has_just_changed = spatial.has_changed_in_this_plan(cluster);
            if has_just_changed && is_bit_set(aabbs.computed_mask, lane) {
                // Recomputing the box of a cluster that changes in every plan costs more than it saves.
                let [min, max] = cluster.bounds.enclosing_box();
                aabbs.store_bounds(lane, Aabb { min, max });
                continue;
            }

            aabbs.store_bounds(lane, compute_tight_aabb(cluster, classes, scene));
            aabbs.versions[lane] = ClusterVersion::of_child(node, lane, spatial);
            aabbs.valid_mask |= 1 << lane;
            aabbs.computed_mask |= 1 << lane;
            set_bit(&mut aabbs.provisional_mask, lane, has_just_changed);
        }
        aabbs
    }
}

/// Computes the union of the world-space boxes of the objects in `cluster`.
fn compute_tight_aabb(cluster: &Cluster, classes: &OcclusionClasses, scene: SceneInputs) -> Aabb {
    for lane in set_bit_indices(cluster.masks.live) {
        prefetch(scene.instances.transform(cluster.instances[lane].gpu_slot));
    }
    let mut bounds = Aabb::EMPTY;
    for lane in set_bit_indices(cluster.masks.live) {
        let object_box = classes.compute_world_box(cluster.instances[lane], cluster.spheres[lane], scene);
        bounds = bounds.union(Aabb::from_center(object_box.center, object_box.half_size));
    }
    bounds
}
