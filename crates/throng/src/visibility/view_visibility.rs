//! Runs the visibility steps of one view, and suspends occlusion culling while it costs more than it saves.

use super::culler::{Culler, CullerScratch};
use super::debug_buffer::OcclusionBuffer;
use super::occluder_renderer::{OccluderInputs, OccluderRenderer};
use super::occluder_traversal::TraversalInputs;
use super::portal_traversal::{PortalTraversal, VisibleRegion};
use super::projection::OcclusionProjection;
use super::tester::VisibilityTester;
use super::texel_rect::TexelRects;
use super::{SceneInputs, ViewInputs};
use crate::batch::ObjectId;
use crate::cpu::prefetch;
use crate::cull::{Camera, ClusterMask, LodSelector};
use crate::spatial::Cluster;
use glam::Vec4;

/// The number of plans for which occlusion culling is suspended after it cost more than it saved. Fewer than 1% of
/// plans then pay for trying it again.
const SUSPENSION_PLAN_COUNT: u32 = 120;
/// After a search that found no large occluder, occlusion culling is suspended for one plan for each this many objects
/// in the scene. In a large scene, even that search is slow, because it misses the cache.
const OBJECTS_PER_SUSPENDED_PLAN: usize = 2048;
/// The maximum length of the suspension after a search that found no large occluder.
const MAX_EMPTY_SEARCH_PLAN_COUNT: usize = 8;
/// Objects are not tested against a depth buffer in which occluders cover less than this fraction of the texels.
const MIN_COVERAGE: f32 = 1.0 / 32.0;
/// The cost of rasterizing one occluder face. The unit is the cost of testing one object, which is assumed to equal
/// the saving from culling one.
const FACE_COST: usize = 4;
/// The cost of a face in a scene with marked occluders. It is lower, because the user has asked for occlusion culling.
const MARKED_FACE_COST: usize = 1;
/// A net cost up to this value, in the same unit, does not suspend occlusion culling.
const MAX_TOLERATED_COST: usize = 1024;
/// The typical number of objects in a cluster, for estimating the size of a culled subtree.
const TYPICAL_CLUSTER_SIZE: usize = 48;
/// The typical number of children of a BVH node, for the same estimate.
const TYPICAL_CHILD_COUNT: usize = 16;
/// The estimate treats higher nodes as having this height, so that it cannot overflow.
const MAX_ESTIMATED_HEIGHT: u32 = 3;

/// The portal, occlusion, distance and custom culling state of one view.
#[derive(Default)]
pub(crate) struct ViewVisibility {
    tester: VisibilityTester,
    portal_traversal: PortalTraversal,
    occluder_renderer: OccluderRenderer,
    culler_scratch: CullerScratch,
    /// Scratch for the visible regions that intersect one cluster.
    cluster_regions: Vec<VisibleRegion>,
    /// Scratch for the projected bounds of one node's children, or of one cluster's objects.
    texel_rects: TexelRects,
    /// Whether cells, occluders or a cutoff can cull anything in this plan.
    can_cull: bool,
    /// The estimated number of objects that occluders have culled since `prepare_view`.
    occluded_object_count: usize,
    /// The number of objects that have been tested and found visible since `prepare_view`.
    visible_object_count: usize,
    /// The number of plans until occlusion culling is tried again.
    suspended_plan_count: u32,
    /// The number of faces that were rasterized in the last plan in which occlusion culling cost more than it saved.
    wasted_face_count: usize,
}

impl ViewVisibility {
    /// Finds the visible cells and rasterizes the occluders. Call it before the other methods in each plan.
    ///
    /// `is_attached_to_joint` identifies the objects whose transforms are not final until animation has run.
    pub fn prepare_view(
        &mut self,
        view: &ViewInputs,
        scene: SceneInputs,
        lod_selector: &mut LodSelector,
        is_attached_to_joint: &dyn Fn(ObjectId) -> bool,
    ) {
        self.update_suspension();
        self.occluded_object_count = 0;
        self.visible_object_count = 0;
        self.occluder_renderer.rasterized_face_count = 0;
        self.portal_traversal.regions.clear();

        let tester = &mut self.tester;
        tester.simd_level = scene.simd_level;
        tester.projection = OcclusionProjection::new(view.camera);
        tester.layer_mask = view.layer_mask;
        tester.vertex_margin = view.vertex_margin;
        tester.cutoff = view.cutoff.copied();
        tester.is_occlusion_enabled = false;

        if view.depth_bits > 0 {
            let have_classes_changed = tester.classes.update(view.passes, view.layer_mask, scene);
            if have_classes_changed {
                tester.cluster_aabbs.invalidate_all();
                self.occluder_renderer.fusion_cache.invalidate_all();
            }
            self.portal_traversal.find_visible_regions(scene.cells, &tester.projection, &tester.classes);
            if self.suspended_plan_count == 0 && tester.classes.has_occluders {
                self.render_occluders(view, scene, lod_selector, is_attached_to_joint);
            }
        }
        self.can_cull = self.tester.has_screen_tests(&self.portal_traversal.regions) || self.tester.cutoff.is_some();
    }

    /// Starts or counts down a suspension of occlusion culling, from the statistics of the previous plan.
    fn update_suspension(&mut self) {
        let face_count = self.occluder_renderer.rasterized_face_count;
        let face_cost = if self.tester.classes.has_marked_occluders { MARKED_FACE_COST } else { FACE_COST };
        let cost = self.visible_object_count + face_cost * face_count;
        if self.tester.is_occlusion_enabled && cost > self.occluded_object_count + MAX_TOLERATED_COST {
            self.suspended_plan_count = SUSPENSION_PLAN_COUNT;
            self.wasted_face_count = face_count;
        }

        // Another attempt cannot be worthwhile while portals leave fewer objects than the last attempt had faces.
        let is_portal_culling_sufficient =
            !self.portal_traversal.regions.is_empty() && self.visible_object_count < self.wasted_face_count;
        if !is_portal_culling_sufficient {
            self.suspended_plan_count = self.suspended_plan_count.saturating_sub(1);
        }
    }

    /// Fills the depth buffer, and leaves occlusion culling enabled if the occluders cover enough of it.
    fn render_occluders(
        &mut self,
        view: &ViewInputs,
        scene: SceneInputs,
        lod_selector: &mut LodSelector,
        is_attached_to_joint: &dyn Fn(ObjectId) -> bool,
    ) {
        let traversal = TraversalInputs { view, scene, regions: &self.portal_traversal.regions };
        if !self.occluder_renderer.find_large_occluder(&mut self.tester, traversal) {
            let plan_count = scene.spatial.object_count() / OBJECTS_PER_SUSPENDED_PLAN;
            self.suspended_plan_count = plan_count.min(MAX_EMPTY_SEARCH_PLAN_COUNT) as u32;
            return;
        }

        let culler_scratch = &mut self.culler_scratch;
        let mut inputs = OccluderInputs { traversal, lod_selector, culler_scratch, is_attached_to_joint };
        self.occluder_renderer.render_occluders(&mut self.tester, &mut inputs);

        if self.tester.depth_buffer.estimate_coverage() < MIN_COVERAGE {
            self.tester.is_occlusion_enabled = false;
            if self.occluder_renderer.rasterized_face_count * FACE_COST > MAX_TOLERATED_COST {
                self.suspended_plan_count = SUSPENSION_PLAN_COUNT;
            }
        }
    }

    /// The number of occluder faces that the last `prepare_view` rasterized.
    pub fn occluder_face_count(&self) -> usize {
        self.occluder_renderer.rasterized_face_count
    }

    /// Copies the depth buffer for debugging. Returns `None` if objects are not tested against it in this plan.
    pub fn read_occlusion_buffer(&self) -> Option<OcclusionBuffer> {
        let tester = &self.tester;
        tester.is_occlusion_enabled.then(|| OcclusionBuffer::new(&tester.depth_buffer, &tester.projection))
    }

    /// Whether every object within the world-space `sphere` whose layers are in `layer_mask` is culled.
    #[inline]
    pub fn is_sphere_culled(&self, sphere: Vec4, layer_mask: u32) -> bool {
        self.can_cull && self.tester.is_sphere_culled(sphere, layer_mask, &self.portal_traversal.regions)
    }

    /// Returns the children of a BVH node in `child_mask` that may contain a visible object.
    pub fn cull_node_children(&mut self, node_index: u32, child_mask: u64, scene: SceneInputs) -> u64 {
        let tester = &mut self.tester;
        let regions = &self.portal_traversal.regions;
        let node = &scene.spatial.bvh.nodes[node_index as usize];

        let child_mask = tester.apply_cutoff_to_children(node, child_mask);
        // Any subtree might contain an object that must be drawn even if it is behind an occluder.
        if !tester.has_screen_tests(regions) || tester.classes.has_never_occluded {
            return child_mask;
        }

        let on_screen_mask = tester.project_children(node_index, child_mask, regions, scene, &mut self.texel_rects);
        let occluded_mask = tester.find_occluded(&self.texel_rects, on_screen_mask);
        let objects_per_child = TYPICAL_CLUSTER_SIZE * TYPICAL_CHILD_COUNT.pow(node.height.min(MAX_ESTIMATED_HEIGHT));
        self.occluded_object_count += occluded_mask.count_ones() as usize * objects_per_child;
        on_screen_mask & !occluded_mask
    }

    /// Removes from `entries` the objects that the cutoff, cells, occluders or `culler` cull.
    pub fn cull_objects(
        &mut self,
        entries: &mut Vec<ClusterMask>,
        camera: &Camera,
        culler: Option<&dyn Culler>,
        scene: SceneInputs,
    ) {
        if self.can_cull {
            profiling::scope!("test occlusion");
            self.test_clusters(entries, scene);
            entries.retain(|entry| entry.lane_mask != 0);
        }
        if let Some(culler) = culler {
            self.culler_scratch.run_culler(culler, camera, entries, scene);
            entries.retain(|entry| entry.lane_mask != 0);
        }
    }

    /// Clears the lanes of `entries` that the cutoff, cells or occluders cull, and updates the statistics.
    fn test_clusters(&mut self, entries: &mut [ClusterMask], scene: SceneInputs) {
        let clusters = &scene.spatial.clusters;
        let region_capacity = self.portal_traversal.regions.capacity();
        self.cluster_regions.reserve(region_capacity.saturating_sub(self.cluster_regions.len()));

        for index in 0..entries.len() {
            if let Some(next_entry) = entries.get(index + 1) {
                prefetch(&clusters[next_entry.cluster_index as usize]);
            }
            let entry = &mut entries[index];
            let cluster = &clusters[entry.cluster_index as usize];
            self.collect_cluster_regions(cluster);

            let result =
                self.tester.test_objects(cluster, entry.lane_mask, &self.cluster_regions, scene, &mut self.texel_rects);
            entry.lane_mask = result.visible_mask;
            self.occluded_object_count += result.occluded_count as usize;
            self.visible_object_count += result.visible_mask.count_ones() as usize;
        }
    }

    /// Replaces `cluster_regions` with the visible regions that an object of `cluster` may intersect.
    ///
    /// The exterior region is unbounded, so the list is empty only if portal culling is inactive.
    #[inline]
    fn collect_cluster_regions(&mut self, cluster: &Cluster) {
        let regions = &self.portal_traversal.regions;
        self.cluster_regions.clear();
        if !cluster.has_bounds() {
            self.cluster_regions.extend_from_slice(regions);
            return;
        }

        let bounds = &cluster.bounds;
        let centers = self.tester.projection.relative_aabb(bounds.min_center(), bounds.max_center());
        let cluster_aabb = centers.expand(bounds.max_radius() + self.tester.vertex_margin);
        self.cluster_regions.extend(regions.iter().filter(|region| region.bounds.intersects(&cluster_aabb)));
    }
}
