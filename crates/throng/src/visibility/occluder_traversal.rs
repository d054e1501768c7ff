//! Traverses the BVH from front to back, to find occluders in the order in which they should be rasterized.
//!
//! Nodes, clusters and selected occluders share one priority queue. Each item is tested against the depth buffer when
//! it leaves the queue, by which time the nearer occluders have been rasterized. The face budget is therefore spent on
//! visible occluders, however distant they are, and not on occluded ones.

use super::portal_traversal::VisibleRegion;
use super::projection::OcclusionProjection;
use super::tester::VisibilityTester;
use super::texel_rect::{TexelRect, TexelRects, active_vector_starts};
use super::{SceneInputs, ViewInputs};
use crate::cpu::{load_columns, prefetch, set_bit_indices};
use crate::cull::{ClusterMask, Frustum, NodeTestResult};
use crate::spatial::{BvhNode, CLUSTER_LANES, Cluster, filter_lanes, is_bit_set, load_points};
use fearless_simd::{dispatch, prelude::*};
use glam::Vec3;
use std::cmp::Ordering;
use std::collections::BinaryHeap;

/// Dynamic clusters have no bounds, so all of them must be visited. Unless the view has a marked occluder, they are
/// skipped if there are more than this many.
const MAX_UNMARKED_DYNAMIC_CLUSTERS: usize = 4;
/// The number of deferred occluders that the queue reserves capacity for.
const RESERVED_OCCLUDER_COUNT: usize = 16 * CLUSTER_LANES;
/// The camera counts as roughly level while the sine of its pitch is below this value, which is about 45 degrees.
const MAX_LEVEL_PITCH_SINE: f32 = 0.7;
/// The weight of the vertical offset in a priority. It is small, so that the offset mainly breaks ties.
const VERTICAL_OFFSET_WEIGHT: f32 = 1.0 / 1024.0;

/// The data that the traversal reads, in addition to the [`VisibilityTester`].
#[derive(Clone, Copy)]
pub(super) struct TraversalInputs<'a> {
    pub view: &'a ViewInputs<'a>,
    pub scene: SceneInputs<'a>,
    /// The visible regions, or an empty slice if portal culling is inactive.
    pub regions: &'a [VisibleRegion],
}

/// The minimum projected diameters of a candidate occluder's bounding sphere, as fractions of the view's height.
#[derive(Clone, Copy)]
pub(super) struct MinScreenHeights {
    /// The minimum for a prism, which may be fused into a larger occluder. It must not exceed `non_prism`.
    pub prism: f32,
    pub non_prism: f32,
}

/// The address of an occluder: one object, or a fused stack of prisms in one cluster.
#[derive(Clone, Copy, Default)]
pub(super) struct OccluderRef {
    pub cluster_index: u32,
    /// The lane of the object, or of the lowest prism in the stack.
    pub bottom_lane: u8,
    /// The lane of the highest prism in the stack. It equals `bottom_lane` for a single object.
    pub top_lane: u8,
}

/// What the traversal yields to its caller.
pub(super) enum TraversalEvent {
    /// Objects of one cluster that may be useful occluders. The caller selects some, and defers them.
    Candidates(ClusterMask),
    /// A deferred occluder that is now the nearest item and is not occluded. The caller rasterizes it.
    Occluder(OccluderRef),
}

/// The subject of a queue entry. `plane_mask` has the frustum planes that the node or cluster straddles.
#[derive(Clone, Copy)]
enum QueueItem {
    Node { node_index: u32, plane_mask: u8 },
    Cluster { cluster_index: u32, plane_mask: u8 },
    Occluder(OccluderRef),
}

/// An entry of the priority queue. Entries are compared by `priority` only.
#[derive(Clone, Copy)]
struct QueueEntry {
    /// The result of [`compute_priority`], which is greater for nearer items.
    priority: i32,
    item: QueueItem,
    /// The item's projected bounds.
    rect: TexelRect,
}

impl QueueEntry {
    /// Creates an entry that precedes all entries with a computed priority, and is never occluded.
    fn initial(item: QueueItem) -> Self {
        Self { priority: i32::MAX, item, rect: TexelRect::NEVER_OCCLUDED }
    }
}

impl Ord for QueueEntry {
    fn cmp(&self, other: &Self) -> Ordering {
        self.priority.cmp(&other.priority)
    }
}

impl PartialOrd for QueueEntry {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for QueueEntry {
    fn eq(&self, other: &Self) -> bool {
        self.priority == other.priority
    }
}

impl Eq for QueueEntry {}

/// Returns a key that increases as the nearest point of a camera-relative sphere gets closer to the camera.
///
/// Unless the camera looks steeply up or down, the distance is measured in the XZ plane. Objects that are stacked
/// vertically are then rasterized consecutively, even if they are in different clusters. An unrelated face between two
/// of them could replace the partial coverage along their shared edge, and leave a crack.
fn compute_priority(projection: &OcclusionProjection, center: Vec3, radius: f32) -> i32 {
    let is_camera_level = projection.forward.y.abs() < MAX_LEVEL_PITCH_SINE;
    let distance = if is_camera_level { center.with_y(0.0).length() } else { center.length() };
    let priority = radius - distance - center.y.abs() * VERTICAL_OFFSET_WEIGHT;

    // Inverting the magnitude bits of a negative float makes the integer order match the float order.
    let bits = priority.to_bits().cast_signed();
    if bits < 0 { bits ^ i32::MAX } else { bits }
}

/// The state of a front-to-back traversal.
#[derive(Default)]
pub(super) struct OccluderTraversal {
    queue: BinaryHeap<QueueEntry>,
    /// Scratch for the projected bounds of one node's children.
    child_rects: TexelRects,
}

impl OccluderTraversal {
    /// Restarts the traversal at the BVH root and the dynamic clusters.
    pub fn restart(&mut self, tester: &VisibilityTester, inputs: TraversalInputs) {
        let spatial = inputs.scene.spatial;
        let plane_mask = inputs.view.frustum.plane_mask;
        self.queue.clear();
        self.queue.reserve(spatial.clusters.len() + spatial.bvh.nodes.len() + RESERVED_OCCLUDER_COUNT);

        if let Some(node_index) = spatial.bvh.root {
            self.queue.push(QueueEntry::initial(QueueItem::Node { node_index, plane_mask }));
        }
        if tester.classes.has_marked_occluders || spatial.dynamic_clusters.len() <= MAX_UNMARKED_DYNAMIC_CLUSTERS {
            let items =
                spatial.dynamic_clusters.iter().map(|&cluster_index| QueueItem::Cluster { cluster_index, plane_mask });
            self.queue.extend(items.map(QueueEntry::initial));
        }
    }

    /// Discards all queued nodes and clusters, so that the traversal yields only the occluders already deferred.
    pub fn stop_finding_candidates(&mut self) {
        self.queue.retain(|entry| matches!(entry.item, QueueItem::Occluder(_)));
    }

    /// Queues `occluder`, so that it is yielded after everything nearer, unless `rect` is occluded by then.
    ///
    /// `center` and `radius` describe its camera-relative bounding sphere.
    pub fn defer_occluder(
        &mut self,
        projection: &OcclusionProjection,
        occluder: OccluderRef,
        center: Vec3,
        radius: f32,
        rect: TexelRect,
    ) {
        let priority = compute_priority(projection, center, radius);
        self.queue.push(QueueEntry { priority, item: QueueItem::Occluder(occluder), rect });
    }

    /// Advances to the next candidates or deferred occluder. Returns `None` when the queue is empty.
    pub fn next_event(
        &mut self,
        tester: &mut VisibilityTester,
        inputs: TraversalInputs,
        min_heights: MinScreenHeights,
    ) -> Option<TraversalEvent> {
        let TraversalInputs { view, scene, .. } = inputs;
        while let Some(entry) = self.queue.pop() {
            if tester.is_occlusion_enabled && tester.depth_buffer.is_occluded(scene.simd_level, entry.rect) {
                continue;
            }

            let filter = CandidateFilter { projection: &tester.projection, frustum: view.frustum, min_heights };
            match entry.item {
                QueueItem::Occluder(occluder) => return Some(TraversalEvent::Occluder(occluder)),
                QueueItem::Node { node_index, plane_mask } => {
                    let node = &scene.spatial.bvh.nodes[node_index as usize];
                    let children = dispatch!(scene.simd_level, simd => {
                        filter.filter_children(simd, node, plane_mask, view.layer_mask)
                    });
                    self.queue_children(tester, inputs, node_index, &children);
                }
                QueueItem::Cluster { cluster_index, plane_mask } => {
                    self.prefetch_next_cluster(scene);
                    let cluster = &scene.spatial.clusters[cluster_index as usize];
                    let masks = dispatch!(scene.simd_level, simd => filter.filter_objects(simd, cluster, plane_mask));
                    let candidate_mask = filter_lanes(masks.prism, |lane| {
                        let class = tester.classes.get(cluster.instances[lane].bin());
                        // The operators do not short-circuit, because the branches would be unpredictable.
                        (class.face_count != 0) & (class.is_prism | is_bit_set(masks.non_prism, lane))
                    });
                    if candidate_mask != 0 {
                        let lane_mask = tester.apply_cutoff_to_objects(cluster, candidate_mask, scene);
                        return Some(TraversalEvent::Candidates(ClusterMask::new(cluster_index, lane_mask)));
                    }
                }
            }
        }
        None
    }

    #[inline]
    fn prefetch_next_cluster(&self, scene: SceneInputs) {
        if let Some(entry) = self.queue.peek()
            && let QueueItem::Cluster { cluster_index, .. } = entry.item
        {
            prefetch(&scene.spatial.clusters[cluster_index as usize]);
        }
    }

    /// Queues the `children` of a node that pass the cutoff, are in a visible region, and are not occluded yet.
    fn queue_children(
        &mut self,
        tester: &mut VisibilityTester,
        inputs: TraversalInputs,
        node_index: u32,
        children: &NodeTestResult,
    ) {
        let TraversalInputs { scene, regions, .. } = inputs;
        let node = &scene.spatial.bvh.nodes[node_index as usize];
        let mut child_mask = tester.apply_cutoff_to_children(node, children.visible_mask);
        let has_screen_tests = tester.has_screen_tests(regions);
        if has_screen_tests {
            child_mask = tester.project_children(node_index, child_mask, regions, scene, &mut self.child_rects);
            child_mask &= !tester.find_occluded(&self.child_rects, child_mask);
        }

        for lane in set_bit_indices(child_mask) {
            let plane_mask = children.straddled_planes(lane);
            let item = if node.has_cluster_children() {
                QueueItem::Cluster { cluster_index: node.children[lane], plane_mask }
            } else {
                QueueItem::Node { node_index: node.children[lane], plane_mask }
            };
            let nearest_center = tester.child_center_bounds(node, lane).nearest_point();
            let priority = compute_priority(&tester.projection, nearest_center, node.max_radii[lane]);
            let rect = if has_screen_tests { self.child_rects.get(lane) } else { TexelRect::NEVER_OCCLUDED };
            self.queue.push(QueueEntry { priority, item, rect });
        }
    }
}

/// The objects of a cluster that are large enough to be candidates, for each of the [`MinScreenHeights`].
struct CandidateMasks {
    /// The objects that reach the minimum height for prisms, are drawable, and intersect the frustum.
    prism: u64,
    /// The lanes that reach the minimum height for other shapes. Only its bits that are also in `prism` are meaningful.
    non_prism: u64,
}

/// The SIMD tests that reject what is outside the frustum or too small to be an occluder.
struct CandidateFilter<'a> {
    projection: &'a OcclusionProjection,
    frustum: &'a Frustum,
    min_heights: MinScreenHeights,
}

impl CandidateFilter<'_> {
    /// Finds the children of `node` that intersect the frustum, and may contain an object that is large enough.
    #[inline(always)]
    fn filter_children<S: Simd>(&self, simd: S, node: &BvhNode, plane_mask: u8, layer_mask: u32) -> NodeTestResult {
        let mut result = self.frustum.test_node(simd, node, plane_mask, layer_mask);
        let mut large_mask = 0;
        for first_lane in active_vector_starts::<S>(result.visible_mask) {
            // No object under a child looks larger than a sphere with the maximum radius at the nearest center.
            let min = self.projection.relative_points::<S>(load_points(simd, &node.min_centers, first_lane));
            let max = self.projection.relative_points::<S>(load_points(simd, &node.max_centers, first_lane));
            let mut axis_distances = min;
            for (axis, distance) in axis_distances.iter_mut().enumerate() {
                *distance = min[axis].max(-max[axis]).max(0.0);
            }
            let radius = S::f32s::from_slice(simd, &node.max_radii[first_lane..first_lane + S::f32s::LEN]);
            large_mask |=
                self.projection.find_large_spheres(simd, axis_distances, radius, self.min_heights.prism) << first_lane;
        }
        result.visible_mask &= large_mask;
        result
    }

    /// Finds the objects of `cluster` that are large enough, and are not outside a plane in `plane_mask`.
    #[inline(always)]
    fn filter_objects<S: Simd>(&self, simd: S, cluster: &Cluster, plane_mask: u8) -> CandidateMasks {
        let projection = self.projection;
        let mut masks = CandidateMasks { prism: 0, non_prism: 0 };
        for first_lane in (0..CLUSTER_LANES).step_by(S::f32s::LEN) {
            let [x, y, z, radius] = load_columns(simd, &cluster.spheres[first_lane..]);
            let center = projection.relative_points::<S>([x, y, z]);
            masks.prism |= projection.find_large_spheres(simd, center, radius, self.min_heights.prism) << first_lane;
            masks.non_prism |=
                projection.find_large_spheres(simd, center, radius, self.min_heights.non_prism) << first_lane;
        }

        masks.prism &= cluster.masks.drawable();
        if masks.prism != 0 && plane_mask != 0 {
            masks.prism &= self.frustum.test_spheres(simd, &cluster.spheres, plane_mask);
        }
        masks
    }
}
