//! Occluder fusion: finds copies of a prism that are stacked exactly on each other, such as the floors of a building.
//!
//! A prism is a mesh that is a 2D outline extruded along its Y axis. At a distance, one copy is too thin to cover a
//! texel. The whole stack has the same shape as one copy that is stretched along Y, which does cover texels and costs
//! no more to rasterize than a single copy. Only objects in the same static cluster are fused.

use super::SceneInputs;
use super::occlusion_class::OcclusionClasses;
use super::projection::MAX_SNAP_SPACING;
use crate::cpu::set_bit_indices;
use crate::spatial::{CLUSTER_LANES, Cluster, filter_lanes};

/// The value of `PrismLinks::lane_above` for a lane that has no prism on top of it.
const NO_LANE: u8 = CLUSTER_LANES as u8;
/// The position tolerance of a stacked prism is proportional to its height, up to this height in meters. The error
/// that accumulates over 64 copies then stays a small fraction of the height of one.
const MAX_TOLERANCE_HEIGHT: f64 = 0.5;

/// A vertical run of prisms in one cluster, which may be a single object.
#[derive(Clone, Copy)]
pub(super) struct PrismStack {
    /// The lanes of all objects in the stack.
    pub lane_mask: u64,
    pub bottom_lane: usize,
    pub top_lane: usize,
}

impl PrismStack {
    /// The stack that consists only of the object in `lane`, which need not be a prism.
    pub fn single(lane: usize) -> Self {
        Self { lane_mask: 1 << lane, bottom_lane: lane, top_lane: lane }
    }

    /// The number of objects above the bottom one.
    pub fn upper_copy_count(&self) -> u32 {
        self.lane_mask.count_ones() - 1
    }
}

/// For each prism in a cluster, the copy that is directly on top of it.
#[derive(Clone, Copy)]
pub(super) struct PrismLinks {
    /// The lane of the copy on top of each lane's object, or `NO_LANE`.
    lane_above: [u8; CLUSTER_LANES],
    /// The lanes whose `lane_above` is not `NO_LANE`.
    linked_mask: u64,
    /// The cluster's `changed_plan_index` when the links were found. It is `None` if the cluster changed in that same
    /// plan, because a second change in the plan would not be detectable.
    changed_plan_index: Option<u32>,
}

impl PrismLinks {
    /// Links each prism to an object in the same bucket that has the same rotation and scale, and is translated by the
    /// prism's height along its Y axis.
    fn new(cluster: &Cluster, classes: &OcclusionClasses, scene: SceneInputs) -> Self {
        let has_just_changed = scene.spatial.has_changed_in_this_plan(cluster);
        let mut links = Self {
            lane_above: [NO_LANE; CLUSTER_LANES],
            linked_mask: 0,
            changed_plan_index: if has_just_changed { None } else { Some(cluster.changed_plan_index) },
        };

        let prism_mask = filter_lanes(cluster.masks.live, |lane| classes.get(cluster.instances[lane].bin()).is_prism);
        // Each prism is linked on top of at most one other.
        let mut available_mask = prism_mask;
        for lane in set_bit_indices(prism_mask) {
            let instance = cluster.instances[lane];
            let transform = scene.instances.transform(instance.gpu_slot);
            let local_height = 2.0 * classes.get(instance.bin()).local_box.half_size[1];
            let world_offset = transform.matrix3.y_axis.as_dvec3() * f64::from(local_height);
            let expected_translation = transform.translation.as_dvec3() + world_offset;
            let tolerance = MAX_SNAP_SPACING * world_offset.length().min(MAX_TOLERANCE_HEIGHT);

            let lane_above = set_bit_indices(available_mask).find(|&other_lane| {
                let other = cluster.instances[other_lane];
                if other.bucket != instance.bucket {
                    return false;
                }
                let other_transform = scene.instances.transform(other.gpu_slot);
                other_transform.translation.as_dvec3().abs_diff_eq(expected_translation, tolerance)
                    && other_transform.matrix3 == transform.matrix3
            });
            if let Some(lane_above) = lane_above {
                links.lane_above[lane] = lane_above as u8;
                links.linked_mask |= 1 << lane;
                available_mask &= !(1 << lane_above);
            }
        }
        links
    }

    /// Returns the lanes in `lane_mask` that are directly on top of another lane in `lane_mask`.
    pub fn find_upper_lanes(&self, lane_mask: u64) -> u64 {
        let mut upper_mask = 0;
        for lane in set_bit_indices(lane_mask & self.linked_mask) {
            upper_mask |= 1 << self.lane_above[lane];
        }
        upper_mask & lane_mask
    }

    /// Follows the links upward from `bottom_lane`, for as long as they lead to lanes in `upper_mask`.
    pub fn collect_stack(&self, bottom_lane: usize, upper_mask: u64) -> PrismStack {
        let mut stack = PrismStack::single(bottom_lane);
        // A shift by `NO_LANE` gives 0.
        while upper_mask.unbounded_shr(self.lane_above[stack.top_lane].into()) & 1 != 0 {
            stack.top_lane = self.lane_above[stack.top_lane].into();
            stack.lane_mask |= 1 << stack.top_lane;
        }
        stack
    }
}

/// The cached [`PrismLinks`] of one view.
#[derive(Default)]
pub(super) struct FusionCache {
    /// The links, indexed by cluster. They are computed on first use.
    clusters: Vec<Option<PrismLinks>>,
}

impl FusionCache {
    /// Discards all links. Call it when the meshes or classes of bins may have changed.
    pub fn invalidate_all(&mut self) {
        self.clusters.clear();
    }

    /// Returns the links of a cluster, or `None` if it is dynamic or the view has no prisms.
    pub fn get_or_compute(
        &mut self,
        cluster_index: usize,
        classes: &OcclusionClasses,
        scene: SceneInputs,
    ) -> Option<&PrismLinks> {
        let cluster = &scene.spatial.clusters[cluster_index];
        if !classes.has_prisms || !cluster.has_bounds() {
            return None;
        }
        self.clusters.resize(scene.spatial.clusters.len(), None);
        let cached_links = &mut self.clusters[cluster_index];
        cached_links.take_if(|links| links.changed_plan_index != Some(cluster.changed_plan_index));
        Some(cached_links.get_or_insert_with(|| PrismLinks::new(cluster, classes, scene)))
    }
}
