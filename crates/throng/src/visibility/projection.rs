//! The projection from camera-relative space to the occlusion buffer, and the bounds on its error.
//!
//! It differs from the camera's projection in three ways. x and y are in grid units, y is sheared so that the horizon
//! is parallel to the rows even if the camera rolls, and depth is always reversed-Z.

use super::aabb::Aabb;
use super::grid::{GRID_HALF_SIZE, ROUNDING_MARGIN, RowMapping};
use crate::cull::{Camera, NDC_CORNERS};
use fearless_simd::prelude::*;
use glam::{DMat4, DVec2, DVec3, DVec4, Vec3, Vec4, Vec4Swizzles};

/// The maximum spacing of the world-space lattice that occluder vertices are snapped to, in meters (0.06 mm).
///
/// Snapping welds the vertices of adjacent objects that differ only by rounding, so that their edges match exactly.
pub(super) const MAX_SNAP_SPACING: f64 = 1.0 / 16384.0;
/// The steepest horizon that the grid is sheared to follow, as a slope in normalized device coordinates (NDC).
const MAX_HORIZON_SLOPE: f64 = 0.5;
/// The exponent bits of an `f64`. Masking a positive number with them rounds it down to a power of two.
const F64_EXPONENT_MASK: u64 = 0x7ff << 52;
/// Distances are clamped to this many meters before they are used as a divisor.
const MIN_DISTANCE: f32 = 1e-20;

/// An upper bound on the error of a depth `d`, of the form `d * relative + absolute`.
#[derive(Clone, Copy, Default)]
pub(super) struct DepthError {
    pub relative: f32,
    pub absolute: f32,
}

/// One camera's projection to grid space and reversed-Z depth.
#[derive(Clone, Copy, Default)]
pub(super) struct OcclusionProjection {
    /// The camera's world-space position.
    pub camera_position: DVec3,
    /// The result of [`Camera::split_position`].
    split_camera_position: [Vec3; 2],
    /// The matrix from camera-relative space to clip space, in double precision for occluders and portals.
    pub clip_from_relative: DMat4,
    /// The x, y, z and w rows of `clip_from_relative`, in single precision for bounding volumes.
    pub matrix_rows: [[f32; 4]; 4],
    /// The maximum change in each clip coordinate that a displacement of 1 m can cause.
    pub clip_units_per_meter: Vec4,
    /// The dot product of this with a position in NDC is the position's grid-space y.
    grid_y_from_ndc: DVec2,
    pub row_mapping: RowMapping,
    /// The largest snap spacing that moves no visible point by more than `ROUNDING_MARGIN` on the grid. It is a power
    /// of two, in meters, and at most `MAX_SNAP_SPACING`.
    pub snap_spacing: f64,
    /// The maximum change in depth that snapping causes.
    pub snap_depth_error: DepthError,
    /// The result of [`Camera::vertical_scale`].
    vertical_scale: f32,
    pub is_orthographic: bool,
    /// Whether front faces have clockwise winding in grid space.
    pub is_mirrored: bool,
    /// The world-space unit vector along which the camera looks.
    pub forward: Vec3,
}

impl OcclusionProjection {
    pub fn new(camera: &Camera) -> Self {
        let camera_matrix = camera.precise_clip_from_relative();
        let HorizonAlignment { grid_y_from_ndc, horizon_y } = align_with_horizon(&camera_matrix);

        let [x, y, z, w] = [0, 1, 2, 3].map(|row| camera_matrix.row(row));
        let grid_x = x * f64::from(GRID_HALF_SIZE.x);
        let grid_y = x * grid_y_from_ndc.x + y * grid_y_from_ndc.y;
        let reversed_z = if camera.is_reversed_z() { z } else { w - z };
        let rows = [grid_x, grid_y, reversed_z, w];
        let clip_from_relative = DMat4::from_cols(grid_x, grid_y, reversed_z, w).transpose();
        let clip_units_per_meter = DVec4::from(rows.map(|row| row.xyz().length()));

        // A displacement that changes a clip coordinate `c` by `dc`, and `w` by `dw`, changes `c / w` by at most
        // `(dc + |c / w| * dw) / w`. That is largest at the near plane, where `w` is smallest.
        let near_plane_center = DVec4::new(0.0, 0.0, 1.0, 1.0);
        let max_inverse_w = (clip_from_relative.inverse() * near_plane_center).w.abs();
        let max_grid_units_per_meter = (clip_units_per_meter.xy() + GRID_HALF_SIZE.as_dvec2() * clip_units_per_meter.w)
            .max_element()
            * max_inverse_w;
        let max_spacing = (f64::from(ROUNDING_MARGIN) / max_grid_units_per_meter).min(MAX_SNAP_SPACING);
        let snap_spacing = f64::from_bits(max_spacing.to_bits() & F64_EXPONENT_MASK);
        let snap_depth_error = DepthError {
            relative: (clip_units_per_meter.w * max_inverse_w * snap_spacing) as f32,
            absolute: (clip_units_per_meter.z * max_inverse_w * snap_spacing) as f32,
        };

        let is_grid_flipped = grid_y_from_ndc.y < 0.0;
        Self {
            camera_position: camera.position,
            split_camera_position: camera.split_position(),
            clip_from_relative,
            matrix_rows: rows.map(|row| row.as_vec4().to_array()),
            clip_units_per_meter: clip_units_per_meter.as_vec4(),
            grid_y_from_ndc,
            row_mapping: RowMapping::new(horizon_y),
            snap_spacing,
            snap_depth_error,
            vertical_scale: camera.vertical_scale(),
            is_orthographic: camera.is_orthographic(),
            is_mirrored: camera.is_mirrored() != is_grid_flipped,
            forward: camera.forward(),
        }
    }

    /// Converts a world-space `point` to camera-relative space.
    #[inline(always)]
    pub fn relative_point(&self, point: Vec3) -> Vec3 {
        let [high, low] = self.split_camera_position;
        point - high - low
    }

    /// Converts one world-space point in each SIMD lane to camera-relative space.
    #[inline(always)]
    pub fn relative_points<S: Simd>(&self, [x, y, z]: [S::f32s; 3]) -> [S::f32s; 3] {
        let [high, low] = self.split_camera_position;
        [x - high.x - low.x, y - high.y - low.y, z - high.z - low.z]
    }

    /// Converts the world-space box from `min` to `max` to camera-relative space.
    #[inline(always)]
    pub fn relative_aabb(&self, min: Vec3, max: Vec3) -> Aabb {
        Aabb { min: self.relative_point(min), max: self.relative_point(max) }
    }

    /// The height in NDC of an object that is 1 m high and `distance` meters away. The view's height in NDC is 2.
    #[inline(always)]
    pub fn ndc_units_per_meter(&self, distance: f32) -> f32 {
        if self.is_orthographic { self.vertical_scale } else { self.vertical_scale / distance.max(MIN_DISTANCE) }
    }

    /// Returns the mask of the camera-relative spheres whose projected diameter is at least `min_screen_height`, which
    /// is a fraction of the view's height.
    #[inline(always)]
    pub fn find_large_spheres<S: Simd>(
        &self,
        simd: S,
        [x, y, z]: [S::f32s; 3],
        radius: S::f32s,
        min_screen_height: f32,
    ) -> u64 {
        let distance_squared = if self.is_orthographic { S::f32s::splat(simd, 1.0) } else { x * x + y * y + z * z };
        let max_distance = radius * (self.vertical_scale / min_screen_height);
        (max_distance * max_distance).simd_ge(distance_squared).to_bitmask()
    }

    /// Computes the camera-relative bounds of the part of the near plane that is on the grid, where view rays start.
    pub fn compute_near_plane_aabb(&self) -> Aabb {
        let relative_from_clip = self.clip_from_relative.inverse();
        let corners = NDC_CORNERS.map(|ndc_corner| {
            let grid_corner = ndc_corner * GRID_HALF_SIZE.as_dvec2();
            relative_from_clip.project_point3(grid_corner.extend(1.0)).as_vec3()
        });
        let mut bounds = Aabb::EMPTY;
        bounds.include_points(&corners);
        bounds
    }

    /// Converts a position in the camera's NDC to grid space.
    pub fn ndc_to_grid(&self, ndc: DVec2) -> DVec2 {
        DVec2::new(ndc.x * f64::from(GRID_HALF_SIZE.x), ndc.dot(self.grid_y_from_ndc))
    }
}

/// The shear that makes the horizon parallel to the grid's rows.
struct HorizonAlignment {
    /// The dot product of this with a position in NDC is the position's grid-space y.
    grid_y_from_ndc: DVec2,
    /// The grid-space y of the horizon, or infinity if the grid is not aligned with it.
    horizon_y: f32,
}

/// Chooses the grid's y axis so that the horizon of the world's XZ plane is level, with the ground below it.
///
/// `camera_matrix` is the camera's own matrix from camera-relative space to clip space. If the horizon is off the
/// screen or too steep, the grid is not sheared.
fn align_with_horizon(camera_matrix: &DMat4) -> HorizonAlignment {
    // The horizon is the line through the vanishing points of the X and Z axes. In homogeneous 2D coordinates, that
    // line is their cross product. Its equation in NDC is `y = slope * x + intercept`.
    let horizon_line = camera_matrix.x_axis.xyw().cross(camera_matrix.z_axis.xyw());
    let slope = -horizon_line.x / horizon_line.y;
    let intercept = -horizon_line.z / horizon_line.y;

    // This is also false if either value is NaN, as under an orthographic projection.
    let can_align = slope.abs() <= MAX_HORIZON_SLOPE && intercept.abs() <= 1.0 + slope.abs();
    if !can_align {
        return HorizonAlignment { grid_y_from_ndc: DVec2::Y * f64::from(GRID_HALF_SIZE.y), horizon_y: f32::INFINITY };
    }

    // The scale fits the sheared view into the grid. It is negative if the world's +Y points down on the screen.
    let up_sign = horizon_line.dot(camera_matrix.y_axis.xyw()) * horizon_line.y;
    let scale = (f64::from(GRID_HALF_SIZE.y) / (1.0 + slope.abs())).copysign(up_sign);
    HorizonAlignment { grid_y_from_ndc: DVec2::new(-slope, 1.0) * scale, horizon_y: (intercept * scale) as f32 }
}
