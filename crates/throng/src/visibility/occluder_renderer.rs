//! Selects a view's occluders from the candidates that the traversal finds, and rasterizes them within a face budget.

use super::SceneInputs;
use super::aabb::Aabb;
use super::culler::CullerScratch;
use super::face_setup::OccludingWindings;
use super::grid::GRID_HALF_SIZE;
use super::occluder_fusion::{FusionCache, PrismStack};
use super::occluder_traversal::{MinScreenHeights, OccluderRef, OccluderTraversal, TraversalEvent, TraversalInputs};
use super::occlusion_class::{LocalBox, OcclusionClass};
use super::projection::OcclusionProjection;
use super::projector::BoxInputs;
use super::rasterizer::{OccluderInstance, Rasterizer};
use super::tester::VisibilityTester;
use super::texel_rect::TexelRects;
use crate::batch::ObjectId;
use crate::cpu::set_bit_indices;
use crate::cull::{ClusterMask, LodSelector};
use crate::spatial::{CLUSTER_LANES, Cluster, InstanceRef, filter_lanes, is_bit_set};
use glam::{DAffine3, DVec3, Mat3, Vec3, vec3};

/// No further occluder is rasterized once this many faces have been submitted, including those that were culled.
const FACE_BUDGET: usize = 8192;
/// The last occluder may exceed `FACE_BUDGET`, but its parts are skipped if they would exceed this limit.
const MAX_SUBMITTED_FACES: usize = FACE_BUDGET + FACE_BUDGET / 2;
/// The traversal opens no further node or cluster once it has yielded more than this many candidate objects.
const CANDIDATE_BUDGET: usize = 16384;

/// Unless the view has a marked occluder, occlusion culling is only attempted if some candidate is this large.
const LARGE_OCCLUDER_HEIGHTS: MinScreenHeights = MinScreenHeights { prism: 0.3, non_prism: 0.3 };
/// The minimum size of a candidate once occlusion culling is attempted.
const CANDIDATE_HEIGHTS: MinScreenHeights = MinScreenHeights { prism: 0.02, non_prism: 0.06 };

/// The minimum projected area of an occluder that is not marked, in texels.
const MIN_OCCLUDER_AREA: f32 = 2.0;
/// The minimum projected area for each face of a prism that is not marked, in texels.
const MIN_AREA_PER_PRISM_FACE: f32 = 0.5;
/// The minimum projected area for each face of any other occluder that is not marked, in texels.
const MIN_AREA_PER_FACE: f32 = 2.0;
/// Stacked prisms are fused only if each is less than this many grid units high. Taller ones are rasterized separately,
/// because fusion removes the vertices that their edges share with adjacent objects.
const MAX_FUSED_PRISM_HEIGHT: f32 = 4.0;

/// The data that occluder selection uses, in addition to the [`VisibilityTester`].
pub(super) struct OccluderInputs<'a> {
    pub traversal: TraversalInputs<'a>,
    pub lod_selector: &'a mut LodSelector,
    pub culler_scratch: &'a mut CullerScratch,
    /// Identifies the objects that cannot be occluders, because animation has not yet computed their transforms.
    pub is_attached_to_joint: &'a dyn Fn(ObjectId) -> bool,
}

/// The candidate occluders of one cluster after fusion, in structure-of-arrays layout.
struct FusedCandidates {
    len: usize,
    occluders: [OccluderRef; CLUSTER_LANES],
    /// The instance of each occluder's bottom lane.
    instances: [InstanceRef; CLUSTER_LANES],
    /// The number of prisms that are fused on top of each instance.
    upper_copy_counts: [f32; CLUSTER_LANES],
}

impl FusedCandidates {
    fn new() -> Self {
        Self {
            len: 0,
            occluders: [OccluderRef::default(); CLUSTER_LANES],
            instances: [InstanceRef::default(); CLUSTER_LANES],
            upper_copy_counts: [0.0; CLUSTER_LANES],
        }
    }

    fn push(&mut self, cluster: &Cluster, cluster_index: u32, stack: PrismStack) {
        self.occluders[self.len] =
            OccluderRef { cluster_index, bottom_lane: stack.bottom_lane as u8, top_lane: stack.top_lane as u8 };
        self.instances[self.len] = cluster.instances[stack.bottom_lane];
        self.upper_copy_counts[self.len] = stack.upper_copy_count() as f32;
        self.len += 1;
    }

    fn box_inputs(&self) -> BoxInputs<'_> {
        BoxInputs { instances: &self.instances[..self.len], upper_copy_counts: &self.upper_copy_counts }
    }
}

/// Fills the depth buffer of one view.
#[derive(Default)]
pub(super) struct OccluderRenderer {
    traversal: OccluderTraversal,
    rasterizer: Rasterizer,
    pub fusion_cache: FusionCache,
    /// Scratch for the projected boxes of one cluster's candidates.
    candidate_rects: TexelRects,
    /// The number of faces that were passed to the rasterizer in this plan.
    submitted_face_count: usize,
    /// The number of faces that remained after clipping and face culling in this plan.
    pub rasterized_face_count: usize,
}

impl OccluderRenderer {
    /// Returns whether the view has a marked occluder, or a candidate large enough to attempt occlusion culling.
    pub fn find_large_occluder(&mut self, tester: &mut VisibilityTester, inputs: TraversalInputs) -> bool {
        if tester.classes.has_marked_occluders {
            return true;
        }
        self.traversal.restart(tester, inputs);
        self.traversal.next_event(tester, inputs, LARGE_OCCLUDER_HEIGHTS).is_some()
    }

    /// Clears the depth buffer of `tester`, enables occlusion tests, and rasterizes occluders from front to back.
    pub fn render_occluders(&mut self, tester: &mut VisibilityTester, inputs: &mut OccluderInputs) {
        profiling::scope!("rasterize occluders");
        let TraversalInputs { view, scene, .. } = inputs.traversal;
        tester.depth_buffer.clear(&tester.projection, view.depth_bits);
        tester.is_occlusion_enabled = true;
        self.submitted_face_count = 0;
        self.traversal.restart(tester, inputs.traversal);

        let mut candidate_count = 0;
        while self.submitted_face_count < FACE_BUDGET
            && let Some(event) = self.traversal.next_event(tester, inputs.traversal, CANDIDATE_HEIGHTS)
        {
            match event {
                TraversalEvent::Occluder(occluder) => {
                    self.rasterize_occluder(tester, scene, inputs.lod_selector, occluder);
                }
                TraversalEvent::Candidates(mut candidates) => {
                    if let Some(culler) = view.culler {
                        let entries = std::slice::from_mut(&mut candidates);
                        inputs.culler_scratch.run_culler(culler, view.camera, entries, scene);
                    }
                    self.select_occluders(tester, inputs, candidates);
                    candidate_count += candidates.lane_mask.count_ones() as usize;
                    if candidate_count > CANDIDATE_BUDGET {
                        self.traversal.stop_finding_candidates();
                    }
                }
            }
        }
    }

    /// Fuses `candidates`, and defers those that are visible and have enough projected area.
    fn select_occluders(&mut self, tester: &VisibilityTester, inputs: &mut OccluderInputs, candidates: ClusterMask) {
        let TraversalInputs { scene, regions, .. } = inputs.traversal;
        let projection = &tester.projection;
        let cluster = &scene.spatial.clusters[candidates.cluster_index as usize];

        let mut lane_mask = candidates.lane_mask;
        if scene.has_skeletons {
            lane_mask = filter_lanes(lane_mask, |lane| {
                !(inputs.is_attached_to_joint)(scene.instances.object_id(cluster.instances[lane].gpu_slot))
            });
        }
        let mut fused = FusedCandidates::new();
        self.fuse_candidates(tester, scene, candidates.cluster_index, lane_mask, &mut fused);

        let on_screen_mask = tester.project_boxes(fused.box_inputs(), regions, scene, &mut self.candidate_rects);
        let visible_mask = on_screen_mask & !tester.find_occluded(&self.candidate_rects, on_screen_mask);
        for index in set_bit_indices(visible_mask) {
            let occluder = fused.occluders[index];
            let instance = fused.instances[index];
            let sphere = cluster.spheres[usize::from(occluder.bottom_lane)];
            let Some(bin) = inputs.lod_selector.select_stable_bin(instance, sphere, scene.bins, scene.instances) else {
                continue;
            };

            let center = projection.relative_point(Vec3::from_slice(&sphere));
            let radius = sphere[3];
            let mut matrix = scene.instances.transform(instance.gpu_slot).matrix3;
            matrix.y_axis *= fused.upper_copy_counts[index] + 1.0;
            if has_sufficient_area(projection, tester.classes.get(bin), &matrix, center, radius) {
                self.traversal.defer_occluder(projection, occluder, center, radius, self.candidate_rects.get(index));
            }
        }
    }

    /// Appends the objects in `lane_mask` to `fused`, with one entry for each stack of thin prisms.
    fn fuse_candidates(
        &mut self,
        tester: &VisibilityTester,
        scene: SceneInputs,
        cluster_index: u32,
        lane_mask: u64,
        fused: &mut FusedCandidates,
    ) {
        let cluster = &scene.spatial.clusters[cluster_index as usize];
        let Some(links) = self.fusion_cache.get_or_compute(cluster_index as usize, &tester.classes, scene) else {
            for lane in set_bit_indices(lane_mask) {
                fused.push(cluster, cluster_index, PrismStack::single(lane));
            }
            return;
        };

        let upper_mask = links.find_upper_lanes(lane_mask);
        for bottom_lane in set_bit_indices(lane_mask & !upper_mask) {
            let stack = links.collect_stack(bottom_lane, upper_mask);
            if stack.top_lane == bottom_lane || are_prisms_thin(&tester.projection, cluster, stack) {
                fused.push(cluster, cluster_index, stack);
            } else {
                for lane in set_bit_indices(stack.lane_mask) {
                    fused.push(cluster, cluster_index, PrismStack::single(lane));
                }
            }
        }
    }

    /// Rasterizes the occluding parts of `occluder`, at the level of detail that the view draws.
    fn rasterize_occluder(
        &mut self,
        tester: &mut VisibilityTester,
        scene: SceneInputs,
        lod_selector: &mut LodSelector,
        occluder: OccluderRef,
    ) {
        let projection = &tester.projection;
        let cluster = &scene.spatial.clusters[occluder.cluster_index as usize];
        let instance = cluster.instances[usize::from(occluder.bottom_lane)];
        let sphere = cluster.spheres[usize::from(occluder.bottom_lane)];
        let Some(bin) = lod_selector.select_stable_bin(instance, sphere, scene.bins, scene.instances) else { return };
        let class = tester.classes.get(bin);

        let mut transform = scene.instances.transform(instance.gpu_slot).as_daffine3();
        if occluder.top_lane != occluder.bottom_lane {
            let top_instance = cluster.instances[usize::from(occluder.top_lane)];
            let top_translation = scene.instances.transform(top_instance.gpu_slot).translation.as_dvec3();
            stretch_prism(&mut transform, &class.local_box, top_translation);
        }
        let is_winding_flipped = instance.bucket.is_mirrored() != projection.is_mirrored;

        let parts = scene.bins.keys[bin.index()].shape.direct_parts();
        for part_index in set_bit_indices(class.occluding_part_mask().into()) {
            let Some(geometry) = &scene.assets.meshes.stored[parts[part_index].mesh].occluder else { continue };
            if self.submitted_face_count + geometry.quads.len() > MAX_SUBMITTED_FACES {
                continue;
            }

            // A proxy is inside the surface that it represents. If the near plane is between the two, the GPU clips
            // that surface, and the proxy must not occlude.
            if geometry.is_proxy {
                let world_box = tester.classes.compute_world_box(instance, sphere, scene);
                let bounds = Aabb::from_center(projection.relative_point(world_box.center), world_box.half_size);
                if bounds.intersects(&projection.compute_near_plane_aabb()) {
                    continue;
                }
            }

            let front_faces_occlude = is_bit_set(class.front_face_part_mask.into(), part_index);
            let back_faces_occlude = is_bit_set(class.back_face_part_mask.into(), part_index);
            let windings = if is_winding_flipped {
                OccludingWindings { counterclockwise: back_faces_occlude, clockwise: front_faces_occlude }
            } else {
                OccludingWindings { counterclockwise: front_faces_occlude, clockwise: back_faces_occlude }
            };

            let mesh_instance = OccluderInstance { transform, radius: sphere[3], windings };
            let depth_buffer = &mut tester.depth_buffer;
            self.rasterized_face_count +=
                self.rasterizer.rasterize_mesh(scene.simd_level, depth_buffer, projection, geometry, &mesh_instance);
            self.submitted_face_count += geometry.quads.len();
        }
    }
}

/// Whether each prism in a `stack` of at least two is less than `MAX_FUSED_PRISM_HEIGHT` high on the grid.
#[inline]
fn are_prisms_thin(projection: &OcclusionProjection, cluster: &Cluster, stack: PrismStack) -> bool {
    let bottom_center = projection.relative_point(Vec3::from_slice(&cluster.spheres[stack.bottom_lane]));
    let top_center = projection.relative_point(Vec3::from_slice(&cluster.spheres[stack.top_lane]));
    let ndc_distance = bottom_center.distance(top_center) * projection.ndc_units_per_meter(bottom_center.length());
    ndc_distance * GRID_HALF_SIZE.y < MAX_FUSED_PRISM_HEIGHT * stack.upper_copy_count() as f32
}

/// Stretches the `transform` of a stack's bottom prism along its Y axis, so that it spans the whole stack.
///
/// The bottom of `local_box` stays in place, and its top moves to the top of the prism at `top_translation`.
fn stretch_prism(transform: &mut DAffine3, local_box: &LocalBox, top_translation: DVec3) {
    let half_height = f64::from(local_box.half_size[1]);
    let bottom_y = f64::from(local_box.center[1]) - half_height;
    let axis_extension = (top_translation - transform.translation) / (2.0 * half_height);
    transform.matrix3.y_axis += axis_extension;
    transform.translation -= axis_extension * bottom_y;
}

/// Whether an occluder's estimated area on the grid justifies rasterizing its faces.
///
/// `matrix` is its rotation and scale, and `center` and `radius` describe its camera-relative bounding sphere. Marked
/// occluders, and those whose sphere contains the camera, always qualify.
#[inline(always)]
fn has_sufficient_area(
    projection: &OcclusionProjection,
    class: &OcclusionClass,
    matrix: &Mat3,
    center: Vec3,
    radius: f32,
) -> bool {
    let distance = center.length();
    let view_direction = if projection.is_orthographic { projection.forward } else { center / distance };

    // The cross product of two columns is the world-space area vector of a unit square that faces the third axis.
    let Mat3 { x_axis, y_axis, z_axis } = *matrix;
    let area_scales = vec3(
        y_axis.cross(z_axis).dot(view_direction),
        z_axis.cross(x_axis).dot(view_direction),
        x_axis.cross(y_axis).dot(view_direction),
    );
    let square_meters = area_scales.abs().dot(class.projected_areas);
    let texels_per_meter = projection.ndc_units_per_meter(distance) * GRID_HALF_SIZE.y;
    let area = square_meters * texels_per_meter * texels_per_meter;

    let min_area_per_face = if class.is_prism { MIN_AREA_PER_PRISM_FACE } else { MIN_AREA_PER_FACE };
    let min_area = MIN_OCCLUDER_AREA.max(class.face_count as f32 * min_area_per_face);
    class.is_marked || distance <= radius || area >= min_area
}
