//! Tests bounding volumes against a view's cutoff, visible cells and occluders.
//!
//! The tests against cells and occluders have two phases. A `project_*` method projects up to 64 volumes, rejects those
//! that are off the screen or in no visible region, and writes a texel rectangle for each. `find_occluded` then tests
//! the rectangles against the depth buffer. The phases are separate so that the occluder traversal can store a
//! rectangle, and test it again after nearer occluders have been rasterized.
//!
//! In every method, an empty `regions` means that portal culling is inactive.

use super::SceneInputs;
use super::aabb::Aabb;
use super::cluster_aabbs::ClusterAabbs;
use super::cutoff::Cutoff;
use super::depth_buffer::DepthBuffer;
use super::occlusion_class::OcclusionClasses;
use super::portal_traversal::VisibleRegion;
use super::projection::OcclusionProjection;
use super::projector::{BoxInputs, ChildBounds, Projector};
use super::texel_rect::{MAX_SIMD_WIDTH, TexelRects};
use crate::cpu::{prefetch, set_bit_indices};
use crate::spatial::{BvhNode, CLUSTER_LANES, Cluster, InstanceRef, NODE_LANES, filter_lanes, is_bit_set, set_bit};
use fearless_simd::{Level, dispatch};
use glam::{Vec3, Vec4};

/// The state that one view's visibility tests read.
pub(super) struct VisibilityTester {
    pub simd_level: Level,
    pub projection: OcclusionProjection,
    /// The layers that the view draws.
    pub layer_mask: u32,
    /// The maximum distance by which the override material of a pass can displace a vertex, in meters.
    pub vertex_margin: f32,
    pub cutoff: Option<Cutoff>,
    pub classes: OcclusionClasses,
    pub cluster_aabbs: ClusterAabbs,
    pub depth_buffer: DepthBuffer,
    /// Whether volumes are tested against `depth_buffer`. If not, its contents may be from an earlier plan.
    pub is_occlusion_enabled: bool,
}

impl Default for VisibilityTester {
    fn default() -> Self {
        Self {
            simd_level: Level::baseline(),
            projection: OcclusionProjection::default(),
            layer_mask: 0,
            vertex_margin: 0.0,
            cutoff: None,
            classes: OcclusionClasses::default(),
            cluster_aabbs: ClusterAabbs::default(),
            depth_buffer: DepthBuffer::default(),
            is_occlusion_enabled: false,
        }
    }
}

/// The result of testing the objects of one cluster.
pub(super) struct ObjectTestResult {
    /// The lanes that may be visible.
    pub visible_mask: u64,
    /// The number of objects that were culled by occluders, as opposed to by the cutoff or by cells.
    pub occluded_count: u32,
}

impl VisibilityTester {
    /// Whether occlusion culling or portal culling is active. Both need projected bounds.
    pub fn has_screen_tests(&self, regions: &[VisibleRegion]) -> bool {
        self.is_occlusion_enabled || !regions.is_empty()
    }

    /// Returns the lanes in `lane_mask` whose rectangles are occluded. It returns 0 if occlusion culling is disabled.
    pub fn find_occluded(&self, rects: &TexelRects, lane_mask: u64) -> u64 {
        if !self.is_occlusion_enabled || lane_mask == 0 {
            return 0;
        }
        self.depth_buffer.find_occluded(self.simd_level, rects, lane_mask)
    }

    /// The camera-relative bounds of the sphere centers under the child in `lane` of `node`.
    #[inline]
    pub fn child_center_bounds(&self, node: &BvhNode, lane: usize) -> Aabb {
        self.projection.relative_aabb(node.min_center(lane), node.max_center(lane))
    }

    /// Returns the children in `child_mask` that may contain an object that passes the cutoff.
    pub fn apply_cutoff_to_children(&self, node: &BvhNode, child_mask: u64) -> u64 {
        let Some(cutoff) = &self.cutoff else { return child_mask };
        filter_lanes(child_mask, |lane| {
            let distance = self.child_center_bounds(node, lane).nearest_point().length();
            let layer_mask = node.layer_masks[lane] & self.layer_mask;
            !cutoff.is_sphere_culled(&self.projection, distance, node.max_radii[lane], layer_mask)
        })
    }

    /// Returns the objects in `lane_mask` that pass the cutoff.
    pub fn apply_cutoff_to_objects(&self, cluster: &Cluster, lane_mask: u64, scene: SceneInputs) -> u64 {
        let Some(cutoff) = &self.cutoff else { return lane_mask };
        filter_lanes(lane_mask, |lane| {
            let instance = cluster.instances[lane];
            let bounds = &scene.bins.bounds[instance.bin().index()];
            let sphere = cluster.spheres[lane];
            if self.is_beyond_cutoff(cutoff, sphere, bounds.layer_mask) {
                return false;
            }
            // The cutoff changes the image, so the pose that is drawn decides, unless every pose passes.
            !bounds.is_deformed
                || self.is_every_point_within_cutoff(cutoff, sphere, bounds.layer_mask)
                || !self.is_beyond_cutoff(cutoff, scene.drawn_bounds.estimate_world_sphere(instance), bounds.layer_mask)
        })
    }

    /// Whether `cutoff` culls the world-space `sphere` of an object in the layers `layer_mask`.
    #[inline(always)]
    fn is_beyond_cutoff(&self, cutoff: &Cutoff, sphere: [f32; 4], layer_mask: u32) -> bool {
        let distance = self.projection.relative_point(Vec3::from_slice(&sphere)).length();
        cutoff.is_sphere_culled(&self.projection, distance, sphere[3], layer_mask & self.layer_mask)
    }

    /// Whether `cutoff` culls no object that is inside the world-space `sphere`, however small.
    fn is_every_point_within_cutoff(&self, cutoff: &Cutoff, sphere: [f32; 4], layer_mask: u32) -> bool {
        let max_distance = self.projection.relative_point(Vec3::from_slice(&sphere)).length() + sphere[3];
        cutoff.min_height == 0.0
            && !cutoff.is_sphere_culled(&self.projection, max_distance, 0.0, layer_mask & self.layer_mask)
    }

    /// Whether every object within the world-space `sphere` whose layers are in `layer_mask` is culled.
    pub fn is_sphere_culled(&self, sphere: Vec4, layer_mask: u32, regions: &[VisibleRegion]) -> bool {
        if let Some(cutoff) = &self.cutoff
            && self.is_beyond_cutoff(cutoff, sphere.into(), layer_mask)
        {
            return true;
        }
        if !self.has_screen_tests(regions) || self.classes.has_never_occluded {
            return false;
        }

        // The sphere is tested in lane 0. The kernel reads a whole SIMD vector.
        const LANE_MASK: u64 = 1;
        let mut rects = TexelRects::default();
        let on_screen_mask = self.project_spheres(&[sphere.into(); MAX_SIMD_WIDTH], LANE_MASK, regions, &mut rects);
        on_screen_mask == 0 || self.find_occluded(&rects, LANE_MASK) != 0
    }

    /// Runs all tests on the objects of `cluster` in `lane_mask`. `rects` is scratch memory.
    ///
    /// It first tests the bounding spheres, which are stored in the cluster. For the objects that remain, it then tests
    /// the oriented boxes, which are tighter but require loading the transforms.
    pub fn test_objects(
        &self,
        cluster: &Cluster,
        lane_mask: u64,
        regions: &[VisibleRegion],
        scene: SceneInputs,
        rects: &mut TexelRects,
    ) -> ObjectTestResult {
        let lane_mask = self.apply_cutoff_to_objects(cluster, lane_mask, scene);
        if !self.has_screen_tests(regions) {
            return ObjectTestResult { visible_mask: lane_mask, occluded_count: 0 };
        }
        let never_occluded_mask = if self.classes.has_never_occluded {
            filter_lanes(lane_mask, |lane| self.classes.get(cluster.instances[lane].bin()).is_never_occluded)
        } else {
            0
        };

        let on_screen_mask = self.project_spheres(&cluster.spheres, lane_mask & !never_occluded_mask, regions, rects);
        let occluded_mask = self.find_occluded(rects, on_screen_mask);
        let mut visible_mask = on_screen_mask & !occluded_mask;
        let mut occluded_count = occluded_mask.count_ones();

        if visible_mask != 0 {
            let box_result = self.test_object_boxes(cluster, visible_mask, regions, scene, rects);
            visible_mask = box_result.visible_mask;
            occluded_count += box_result.occluded_count;
        }
        ObjectTestResult { visible_mask: visible_mask | never_occluded_mask, occluded_count }
    }

    /// Tests the oriented boxes of the objects in `lane_mask` against the cells and occluders.
    #[inline]
    fn test_object_boxes(
        &self,
        cluster: &Cluster,
        lane_mask: u64,
        regions: &[VisibleRegion],
        scene: SceneInputs,
        rects: &mut TexelRects,
    ) -> ObjectTestResult {
        // The objects are compacted to fill the SIMD vectors, so the next two masks are by compacted index.
        let mut instances = [InstanceRef::default(); CLUSTER_LANES];
        for (lane, instance) in set_bit_indices(lane_mask).zip(&mut instances) {
            *instance = cluster.instances[lane];
        }
        let instances = &instances[..lane_mask.count_ones() as usize];
        let inputs = BoxInputs { instances, upper_copy_counts: &[0.0; CLUSTER_LANES] };
        let on_screen_mask = self.project_boxes(inputs, regions, scene, rects);
        let occluded_mask = self.find_occluded(rects, on_screen_mask);

        let mut visible_mask = 0;
        for (compacted_index, lane) in set_bit_indices(lane_mask).enumerate() {
            set_bit(&mut visible_mask, lane, is_bit_set(on_screen_mask & !occluded_mask, compacted_index));
        }
        ObjectTestResult { visible_mask, occluded_count: occluded_mask.count_ones() }
    }

    /// Projects the children of a BVH node in `child_mask` into `rects`. Returns those that are on the screen and in a
    /// visible region.
    pub fn project_children(
        &mut self,
        node_index: u32,
        child_mask: u64,
        regions: &[VisibleRegion],
        scene: SceneInputs,
        rects: &mut TexelRects,
    ) -> u64 {
        let node = &scene.spatial.bvh.nodes[node_index as usize];
        let children = if node.has_cluster_children() && self.is_occlusion_enabled {
            let aabbs = self.cluster_aabbs.get_or_compute(node_index as usize, child_mask, &self.classes, scene);
            ChildBounds { min_corners: &aabbs.min_corners, max_corners: &aabbs.max_corners, radii: &[0.0; NODE_LANES] }
        } else {
            ChildBounds { min_corners: &node.min_centers, max_corners: &node.max_centers, radii: &node.max_radii }
        };
        let projector = Projector { projection: &self.projection, vertex_margin: self.vertex_margin, regions };
        child_mask & dispatch!(self.simd_level, simd => projector.project_aabbs(simd, &children, child_mask, rects))
    }

    /// Projects the world-space `spheres` in `lane_mask` into `rects`. Returns those that are on the screen and in a
    /// visible region. `spheres` must extend to the end of every SIMD vector that overlaps `lane_mask`.
    fn project_spheres(
        &self,
        spheres: &[[f32; 4]],
        lane_mask: u64,
        regions: &[VisibleRegion],
        rects: &mut TexelRects,
    ) -> u64 {
        let projector = Projector { projection: &self.projection, vertex_margin: self.vertex_margin, regions };
        lane_mask & dispatch!(self.simd_level, simd => projector.project_spheres(simd, spheres, lane_mask, rects))
    }

    /// Projects the oriented boxes of `inputs` into `rects`. Returns the mask of the instances that are on the screen
    /// and in a visible region.
    ///
    /// An instance whose vertices may be outside its box is always in the result, and is never occluded.
    pub fn project_boxes(
        &self,
        inputs: BoxInputs,
        regions: &[VisibleRegion],
        scene: SceneInputs,
        rects: &mut TexelRects,
    ) -> u64 {
        let mut unbounded_mask = 0;
        for (index, instance) in inputs.instances.iter().enumerate() {
            prefetch(scene.instances.transform(instance.gpu_slot));
            let is_unbounded = self.vertex_margin != 0.0 || !self.classes.get(instance.bin()).has_local_box;
            set_bit(&mut unbounded_mask, index, is_unbounded);
        }

        let projector = Projector { projection: &self.projection, vertex_margin: self.vertex_margin, regions };
        let on_screen_mask =
            dispatch!(self.simd_level, simd => projector.project_boxes(simd, inputs, &self.classes, scene, rects));
        for index in set_bit_indices(unbounded_mask) {
            rects.set_never_occluded(index);
        }

        let input_mask = u64::MAX.unbounded_shr((CLUSTER_LANES - inputs.instances.len()) as u32);
        unbounded_mask | (on_screen_mask & input_mask)
    }
}
