//! Frustum plane tests for bounding spheres and BVH nodes.
//!
//! Both SIMD tests compute plane distances with the same formula, in which every operation is monotonic and none is
//! fused. The result for a node therefore never contradicts that for a sphere under it, and all SIMD levels agree.

use super::camera::Camera;
use crate::cpu::{load_columns, set_bit_indices};
use crate::spatial::{BvhNode, CLUSTER_LANES, NODE_LANES, load_points};
use fearless_simd::prelude::*;
use glam::{DMat4, Vec3, Vec4};

/// A view frustum, as up to six planes whose unit normals point inward.
#[derive(Clone, Copy)]
pub(crate) struct Frustum {
    /// The world-space point that the planes are relative to. It is near the camera, which preserves their precision
    /// far from the world's origin.
    origin: Vec3,
    /// The coefficients `[a, b, c, d]` of the planes left, right, bottom, top, depth 0 and depth 1.
    planes: [[f32; 4]; 6],
    /// One bit for each plane that is tested. An infinite projection has no far plane.
    pub plane_mask: u8,
}

/// The result of testing the children of a BVH node against a frustum.
pub(crate) struct NodeTestResult {
    /// The children that may contain a visible object.
    pub visible_mask: u64,
    /// The plane mask of each child, widened to the size of a SIMD lane.
    straddled_plane_masks: [u32; NODE_LANES],
}

impl NodeTestResult {
    /// The mask of the planes that a sphere center under the child in `lane` may be outside of.
    #[inline(always)]
    pub fn straddled_planes(&self, lane: usize) -> u8 {
        self.straddled_plane_masks[lane] as u8
    }
}

impl Frustum {
    /// The bit of the plane at depth 0, which is the near plane unless the projection has reversed Z.
    pub const NEAR_PLANE_MASK: u8 = 1 << 4;

    /// Extracts the planes from the rows of the view-projection matrix (the Gribb-Hartmann method).
    pub fn new(camera: &Camera) -> Self {
        let [origin, camera_offset] = camera.split_position();
        let clip_from_local = camera.precise_clip_from_relative() * DMat4::from_translation(-camera_offset.as_dvec3());
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| clip_from_local.row(row));

        let mut frustum = Self { origin, planes: [[0.0; 4]; 6], plane_mask: 0 };
        for (plane_index, plane) in [w + x, w - x, w + y, w - y, z, w - z].into_iter().enumerate() {
            let normalized = (plane / plane.truncate().length()).as_vec4();
            frustum.planes[plane_index] = normalized.into();
            // A plane at infinity has a zero normal.
            if normalized.is_finite() {
                frustum.plane_mask |= 1 << plane_index;
            }
        }
        frustum
    }

    /// Returns the frustum without the planes that are not in `plane_mask`.
    pub fn with_planes(self, plane_mask: u8) -> Self {
        Self { plane_mask: self.plane_mask & plane_mask, ..self }
    }

    /// Moves every plane outward by `distance` meters.
    pub fn expand(&mut self, distance: f32) {
        for plane in &mut self.planes {
            plane[3] += distance;
        }
    }

    /// Whether a world-space sphere is not entirely outside any plane. This is conservative near the frustum's edges.
    pub fn intersects_sphere(&self, center: Vec3, radius: f32) -> bool {
        let point = (center - self.origin).extend(1.0);
        set_bit_indices(self.plane_mask.into())
            .all(|plane_index| Vec4::from(self.planes[plane_index]).dot(point) + radius >= 0.0)
    }

    /// The distances from a plane to points that are relative to `origin`. They are positive inside the frustum.
    #[inline(always)]
    fn signed_distance<S: Simd>(&self, plane_index: usize, [x, y, z]: [S::f32s; 3]) -> S::f32s {
        let [a, b, c, d] = self.planes[plane_index];
        (x * a + y * b) + (z * c + d)
    }

    #[inline(always)]
    fn subtract_origin<S: Simd>(&self, [x, y, z]: [S::f32s; 3]) -> [S::f32s; 3] {
        [x - self.origin.x, y - self.origin.y, z - self.origin.z]
    }

    /// Returns the mask of the world-space `spheres` that are not entirely outside any plane in `plane_mask`.
    #[inline(always)]
    pub fn test_spheres<S: Simd>(&self, simd: S, spheres: &[[f32; 4]; CLUSTER_LANES], plane_mask: u8) -> u64 {
        let mut visible_mask = 0;
        for first_lane in (0..CLUSTER_LANES).step_by(S::f32s::LEN) {
            let [x, y, z, radius] = load_columns(simd, &spheres[first_lane..]);
            let center = self.subtract_origin::<S>([x, y, z]);
            let mut min_distance = S::f32s::splat(simd, f32::MAX);
            for plane_index in set_bit_indices(plane_mask.into()) {
                min_distance = min_distance.min(self.signed_distance::<S>(plane_index, center));
            }
            visible_mask |= (min_distance + radius).simd_ge(0.0).to_bitmask() << first_lane;
        }
        visible_mask
    }

    /// Tests the children of `node` against the planes in `plane_mask`, and against `layer_mask`.
    #[inline(always)]
    pub fn test_node<S: Simd>(&self, simd: S, node: &BvhNode, plane_mask: u8, layer_mask: u32) -> NodeTestResult {
        let mut result = NodeTestResult { visible_mask: 0, straddled_plane_masks: [0; NODE_LANES] };
        for first_lane in (0..NODE_LANES).step_by(S::f32s::LEN) {
            let lanes = first_lane..first_lane + S::f32s::LEN;
            let min = self.subtract_origin::<S>(load_points(simd, &node.min_centers, first_lane));
            let max = self.subtract_origin::<S>(load_points(simd, &node.max_centers, first_lane));

            let mut min_distance = S::f32s::splat(simd, f32::MAX);
            let mut straddled_planes = S::u32s::splat(simd, 0);
            for plane_index in set_bit_indices(plane_mask.into()) {
                // These are the corners that are farthest along the plane's normal and farthest against it.
                let mut inner_corner = max;
                let mut outer_corner = min;
                for axis in 0..3 {
                    if self.planes[plane_index][axis] < 0.0 {
                        inner_corner[axis] = min[axis];
                        outer_corner[axis] = max[axis];
                    }
                }
                min_distance = min_distance.min(self.signed_distance::<S>(plane_index, inner_corner));
                let is_straddled = self.signed_distance::<S>(plane_index, outer_corner).simd_lt(0.0);
                straddled_planes = is_straddled.select(straddled_planes | (1 << plane_index), straddled_planes);
            }

            let max_radius = S::f32s::from_slice(simd, &node.max_radii[lanes.clone()]);
            let is_in_frustum = (min_distance + max_radius).simd_ge(0.0);
            let is_in_layers = (S::u32s::from_slice(simd, &node.layer_masks[lanes.clone()]) & layer_mask).simd_ne(0);
            result.visible_mask |= (is_in_frustum & is_in_layers).to_bitmask() << first_lane;
            straddled_planes.store_slice(&mut result.straddled_plane_masks[lanes]);
        }
        result.visible_mask &= u64::from(node.live_mask);
        result
    }
}
