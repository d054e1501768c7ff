//! The SIMD loops that load up to 64 bounding volumes, project them, and test them against the visible regions.

use super::SceneInputs;
use super::grid::GridRect;
use super::occlusion_class::{LocalBox, OcclusionClasses};
use super::portal_traversal::VisibleRegion;
use super::projection::OcclusionProjection;
use super::screen_bounds::ScreenBounds;
use super::texel_rect::{MAX_SIMD_WIDTH, TexelRects, active_vector_starts};
use crate::cpu::{gather_columns, load_columns};
use crate::spatial::{CLUSTER_LANES, InstanceRef, NODE_LANES, NodePoints, load_points};
use fearless_simd::prelude::*;

/// Up to 64 objects whose oriented boxes are projected together.
#[derive(Clone, Copy)]
pub(super) struct BoxInputs<'a> {
    pub instances: &'a [InstanceRef],
    /// For each instance, the number of copies that are fused on top of it. Its box is extended to enclose them.
    pub upper_copy_counts: &'a [f32; CLUSTER_LANES],
}

/// The world-space bounds of a node's children: one axis-aligned box for each lane, expanded by a radius.
pub(super) struct ChildBounds<'a> {
    pub min_corners: &'a NodePoints,
    pub max_corners: &'a NodePoints,
    pub radii: &'a [f32; NODE_LANES],
}

/// Projects bounding volumes for one view.
///
/// Each `project_*` method writes the volumes' texel rectangles to `rects`, and returns the mask of the volumes that
/// are on the screen and in a visible region. They process whole SIMD vectors, so the caller must discard the bits of
/// the lanes that it did not request.
pub(super) struct Projector<'a> {
    pub projection: &'a OcclusionProjection,
    /// The distance by which spheres and axis-aligned boxes are expanded, in meters.
    pub vertex_margin: f32,
    /// The visible regions, or an empty slice if portal culling is inactive.
    pub regions: &'a [VisibleRegion],
}

impl Projector<'_> {
    /// Projects the `children` in `child_mask`.
    #[inline(always)]
    pub fn project_aabbs<S: Simd>(
        &self,
        simd: S,
        children: &ChildBounds,
        child_mask: u64,
        rects: &mut TexelRects,
    ) -> u64 {
        let mut on_screen_mask = 0;
        for first_lane in active_vector_starts::<S>(child_mask) {
            let min = self.projection.relative_points::<S>(load_points(simd, children.min_corners, first_lane));
            let max = self.projection.relative_points::<S>(load_points(simd, children.max_corners, first_lane));
            let radius = S::f32s::from_slice(simd, &children.radii[first_lane..first_lane + S::f32s::LEN]);
            let volumes = ScreenBounds::from_aabbs(simd, self.projection, min, max, radius + self.vertex_margin);
            on_screen_mask |= self.test_and_store(simd, &volumes, rects, first_lane);
        }
        on_screen_mask
    }

    /// Projects the world-space `spheres` in `lane_mask`.
    #[inline(always)]
    pub fn project_spheres<S: Simd>(
        &self,
        simd: S,
        spheres: &[[f32; 4]],
        lane_mask: u64,
        rects: &mut TexelRects,
    ) -> u64 {
        let mut on_screen_mask = 0;
        for first_lane in active_vector_starts::<S>(lane_mask) {
            let [x, y, z, radius] = load_columns(simd, &spheres[first_lane..]);
            let center = self.projection.relative_points::<S>([x, y, z]);
            let volumes = ScreenBounds::from_spheres(simd, self.projection, center, radius + self.vertex_margin);
            on_screen_mask |= self.test_and_store(simd, &volumes, rects, first_lane);
        }
        on_screen_mask
    }

    /// Transforms the local box of each of `inputs` to an oriented box, and projects that.
    #[inline(always)]
    pub fn project_boxes<S: Simd>(
        &self,
        simd: S,
        inputs: BoxInputs,
        classes: &OcclusionClasses,
        scene: SceneInputs,
        rects: &mut TexelRects,
    ) -> u64 {
        let width = S::f32s::LEN;
        let mut transforms = [&[[0.0; 4]; 3]; MAX_SIMD_WIDTH];
        let mut local_boxes = [&LocalBox::ZERO; MAX_SIMD_WIDTH];
        let mut on_screen_mask = 0;
        for (vector_index, instances) in inputs.instances.chunks(width).enumerate() {
            let first_lane = vector_index * width;
            for (lane, instance) in instances.iter().enumerate() {
                transforms[lane] = bytemuck::cast_ref(scene.instances.transform(instance.gpu_slot));
                local_boxes[lane] = &classes.get(instance.bin()).local_box;
            }

            // The columns of the 3x3 matrix are `a`, `b` and `c`, and the translation is `t`.
            let [ax, ay, az, bx] = gather_columns(simd, &transforms, |texels| &texels[0]);
            let [by, bz, cx, cy] = gather_columns(simd, &transforms, |texels| &texels[1]);
            let [cz, tx, ty, tz] = gather_columns(simd, &transforms, |texels| &texels[2]);
            let mut local_center = gather_columns(simd, &local_boxes, |local_box| &local_box.center);
            let mut half_size = gather_columns(simd, &local_boxes, |local_box| &local_box.half_size);

            // Extend each box along +Y, to enclose the copies that are fused on top of it.
            let upper_copy_count = S::f32s::from_slice(simd, &inputs.upper_copy_counts[first_lane..][..width]);
            let half_extension = half_size[1] * upper_copy_count;
            local_center[1] += half_extension;
            half_size[1] += half_extension;

            let mut center = self.projection.relative_points::<S>([tx, ty, tz]);
            let mut half_axes = [[ax, ay, az], [bx, by, bz], [cx, cy, cz]];
            for (local_axis, column) in half_axes.iter_mut().enumerate() {
                for (center, component) in center.iter_mut().zip(column) {
                    *center += *component * local_center[local_axis];
                    *component *= half_size[local_axis];
                }
            }

            let volumes = ScreenBounds::from_oriented_boxes(simd, self.projection, center, half_axes);
            on_screen_mask |= self.test_and_store(simd, &volumes, rects, first_lane);
        }
        on_screen_mask
    }

    /// Stores the rectangles of one SIMD vector of `volumes`, starting at `first_lane`. Returns the mask of those that
    /// are on the screen and in a visible region, shifted to the same lanes.
    #[inline(always)]
    fn test_and_store<S: Simd>(
        &self,
        simd: S,
        volumes: &ScreenBounds<S>,
        rects: &mut TexelRects,
        first_lane: usize,
    ) -> u64 {
        let mut on_screen_mask = if self.regions.is_empty() { volumes.intersect_rect(GridRect::SCREEN) } else { 0 };
        for region in self.regions {
            on_screen_mask |= region.find_visible(simd, volumes);
        }
        volumes.store_texel_rects(self.projection, rects, first_lane);
        on_screen_mask << first_lane
    }
}
