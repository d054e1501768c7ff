//! Projects bounding spheres and boxes to conservative grid-space rectangles, one volume in each SIMD lane.

use super::aabb::Aabb;
use super::grid::{COLUMN_COUNT, GRID_HALF_SIZE, GridRect, ROUNDING_MARGIN};
use super::projection::OcclusionProjection;
use super::texel_rect::{TexelRange, TexelRects};
use fearless_simd::prelude::*;

/// A volume is projected only if its minimum clip-space `w` exceeds this fraction of its maximum. Otherwise it comes
/// too close to the plane `w = 0` for the perspective divide to be reliable.
const MIN_W_RATIO: f32 = 1e-4;

/// The x, y and z of one point or direction in each SIMD lane.
pub(super) type SimdVec3<S> = [<S as Simd>::f32s; 3];

/// The projections of one SIMD vector of bounding volumes.
pub(super) struct ScreenBounds<S: Simd> {
    /// The center of the volume's camera-relative axis-aligned box, which portal culling tests against cells.
    center: SimdVec3<S>,
    /// Half the size of that box.
    half_size: SimdVec3<S>,
    /// The grid-space rectangle `[left, bottom, -right, -top]`, as in [`GridRect`].
    rect: [S::f32s; 4],
    /// The reversed-Z depth of the volume's nearest point.
    nearest_depth: S::f32s,
}

impl<S: Simd> ScreenBounds<S> {
    /// Projects camera-relative spheres with interval arithmetic: it bounds each clip coordinate over the sphere, and
    /// divides the intervals of x, y and z by the interval of w.
    #[inline(always)]
    pub fn from_spheres(simd: S, projection: &OcclusionProjection, center: SimdVec3<S>, radius: S::f32s) -> Self {
        let mut min_clip = [radius; 4];
        let mut max_clip = [radius; 4];
        for (coordinate, row) in projection.matrix_rows.into_iter().enumerate() {
            let clip_center = dot_xyz::<S>(row, center) + row[3];
            let clip_radius = radius * projection.clip_units_per_meter[coordinate];
            min_clip[coordinate] = clip_center - clip_radius;
            max_clip[coordinate] = clip_center + clip_radius;
        }
        let [min_x, min_y, _, min_w] = min_clip;
        let [max_x, max_y, max_z, max_w] = max_clip;

        let near_scale = min_w.recip();
        let far_scale = max_w.recip();
        let mut rect = [min_x, min_y, -max_x, -max_y];
        for side in &mut rect {
            *side = (*side * near_scale).min(*side * far_scale);
        }

        let bounds = Self { center, half_size: [radius; 3], rect, nearest_depth: max_z * near_scale };
        bounds.clamp_to_screen(simd, min_w, max_w)
    }

    /// Projects the eight corners of camera-relative oriented boxes. Each of `half_axes` is the vector from `center`
    /// to the center of one face.
    #[inline(always)]
    pub fn from_oriented_boxes(
        simd: S,
        projection: &OcclusionProjection,
        center: SimdVec3<S>,
        half_axes: [SimdVec3<S>; 3],
    ) -> Self {
        // Both arrays are indexed by clip coordinate. The initial values are all overwritten.
        let mut clip_center = [center[0]; 4];
        let mut clip_half_axes = [center; 4];
        for (coordinate, row) in projection.matrix_rows.into_iter().enumerate() {
            clip_center[coordinate] = dot_xyz::<S>(row, center) + row[3];
            clip_half_axes[coordinate] =
                [dot_xyz::<S>(row, half_axes[0]), dot_xyz::<S>(row, half_axes[1]), dot_xyz::<S>(row, half_axes[2])];
        }
        let [center_x, center_y, center_z, center_w] = clip_center;
        let [x_offsets, y_offsets, z_offsets, w_offsets] = clip_half_axes;

        let mut half_size = center;
        for (axis, half_size) in half_size.iter_mut().enumerate() {
            *half_size = half_axes[0][axis].abs() + half_axes[1][axis].abs() + half_axes[2][axis].abs();
        }

        let mut inverse_w = expand_to_corners::<S>(center_w, w_offsets);
        for corner in &mut inverse_w {
            *corner = corner.recip();
        }
        let [left, right] = project_to_interval::<S>(expand_to_corners::<S>(center_x, x_offsets), &inverse_w);
        let [bottom, top] = project_to_interval::<S>(expand_to_corners::<S>(center_y, y_offsets), &inverse_w);
        let [_, nearest_depth] = project_to_interval::<S>(expand_to_corners::<S>(center_z, z_offsets), &inverse_w);

        let w_radius = w_offsets[0].abs() + w_offsets[1].abs() + w_offsets[2].abs();
        let bounds = Self { center, half_size, rect: [left, bottom, -right, -top], nearest_depth };
        bounds.clamp_to_screen(simd, center_w - w_radius, center_w + w_radius)
    }

    /// Projects camera-relative axis-aligned boxes from `min` to `max`, each expanded by `margin` meters.
    #[inline(always)]
    pub fn from_aabbs(
        simd: S,
        projection: &OcclusionProjection,
        min: SimdVec3<S>,
        max: SimdVec3<S>,
        margin: S::f32s,
    ) -> Self {
        let mut center = min;
        let mut half_axes = [[S::f32s::splat(simd, 0.0); 3]; 3];
        for axis in 0..3 {
            center[axis] = (min[axis] + max[axis]) * 0.5;
            half_axes[axis][axis] = (max[axis] - min[axis]) * 0.5 + margin;
        }
        Self::from_oriented_boxes(simd, projection, center, half_axes)
    }

    /// Expands each rectangle by `ROUNDING_MARGIN`, and clips it to the screen.
    ///
    /// `min_w` and `max_w` bound the clip-space `w` of each volume. A volume that reaches the plane `w = 0` has no
    /// finite projection, so it gets the whole screen and a depth in front of every occluder.
    #[inline(always)]
    fn clamp_to_screen(mut self, simd: S, min_w: S::f32s, max_w: S::f32s) -> Self {
        let is_projectable = min_w.simd_gt(max_w * MIN_W_RATIO) & self.nearest_depth.abs().simd_lt(f32::MAX);
        for (side, screen_side) in self.rect.iter_mut().zip(GridRect::SCREEN.0.to_array()) {
            let clipped_side = (*side - ROUNDING_MARGIN).max(screen_side);
            *side = is_projectable.select(clipped_side, S::f32s::splat(simd, screen_side));
        }
        self.nearest_depth = is_projectable.select(self.nearest_depth.max(0.0), S::f32s::splat(simd, f32::MAX));
        self
    }

    /// Returns the mask of the lanes whose rectangle intersects `other`.
    #[inline(always)]
    pub fn intersect_rect(&self, GridRect(other): GridRect) -> u64 {
        let [left, bottom, negated_right, negated_top] = self.rect;
        let overlaps_in_x = (left.max(other.x) + negated_right.max(other.z)).simd_le(0.0);
        let overlaps_in_y = (bottom.max(other.y) + negated_top.max(other.w)).simd_le(0.0);
        (overlaps_in_x & overlaps_in_y).to_bitmask()
    }

    /// Returns the mask of the lanes whose axis-aligned box intersects the camera-relative box `other`.
    #[inline(always)]
    pub fn intersect_aabb(&self, simd: S, other: &Aabb) -> u64 {
        let mut overlaps = S::mask32s::splat(simd, true);
        for (axis, (&center, &half_size)) in self.center.iter().zip(&self.half_size).enumerate() {
            overlaps &= (center - half_size).simd_le(other.max[axis]) & (center + half_size).simd_ge(other.min[axis]);
        }
        overlaps.to_bitmask()
    }

    /// Converts the rectangles to texel indices, and stores them in `rects`, starting at `first_lane`.
    #[inline(always)]
    pub fn store_texel_rects(&self, projection: &OcclusionProjection, rects: &mut TexelRects, first_lane: usize) {
        const MAX_COLUMN: f32 = COLUMN_COUNT as f32 - 1.0;
        let [left, bottom, negated_right, negated_top] = self.rect;
        let range = TexelRange {
            first_column: (left + GRID_HALF_SIZE.x).min(MAX_COLUMN).to_int::<S::i32s>(),
            first_row: projection.row_mapping.y_to_row::<S, _>(bottom).to_int::<S::i32s>(),
            last_column: (-negated_right + GRID_HALF_SIZE.x).max(0.0).min(MAX_COLUMN).to_int::<S::i32s>(),
            last_row: projection.row_mapping.y_to_row::<S, _>(-negated_top).to_int::<S::i32s>(),
        };
        rects.store::<S>(first_lane, range, self.nearest_depth);
    }
}

/// Returns the dot product of the first three elements of a matrix row with the vector in each lane.
#[inline(always)]
fn dot_xyz<S: Simd>([a, b, c, _]: [f32; 4], [x, y, z]: SimdVec3<S>) -> S::f32s {
    x * a + y * b + z * c
}

/// Returns one clip coordinate of a box's eight corners, from that coordinate of its center and of its half axes.
#[inline(always)]
fn expand_to_corners<S: Simd>(center: S::f32s, [x, y, z]: SimdVec3<S>) -> [S::f32s; 8] {
    let [a, b, c, d] = [center - x - y, center - x + y, center + x - y, center + x + y];
    [a - z, a + z, b - z, b + z, c - z, c + z, d - z, d + z]
}

/// Applies the perspective divide to one clip coordinate of eight corners, and returns the minimum and the maximum.
#[inline(always)]
fn project_to_interval<S: Simd>(coordinates: [S::f32s; 8], inverse_w: &[S::f32s; 8]) -> [S::f32s; 2] {
    let mut min = coordinates[0] * inverse_w[0];
    let mut max = min;
    for corner in 1..8 {
        let projected = coordinates[corner] * inverse_w[corner];
        min = min.min(projected);
        max = max.max(projected);
    }
    [min, max]
}
