//! Reads the occlusion depth buffer back as an image, for debugging.

use super::depth_buffer::DepthBuffer;
use super::grid::{COLUMN_COUNT, GRID_HALF_SIZE};
use super::projection::OcclusionProjection;
use glam::dvec2;

/// The depths of a view's occluders, as a low-resolution image that covers the whole view.
///
/// [`Plan::occlusion_buffer`](crate::Plan::occlusion_buffer) returns it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct OcclusionBuffer {
    /// The width of the image, in texels.
    pub width: u32,
    /// The height of the image, in texels.
    pub height: u32,
    /// One value for each texel, row by row from the top left: the distance along the view direction beyond which
    /// everything in the texel is occluded, in meters. It is infinity if occluders do not cover the texel.
    pub distances: Vec<f32>,
}

impl OcclusionBuffer {
    /// Resamples `depth_buffer` on a uniform grid, which undoes its shear and its varying row heights.
    pub(super) fn new(depth_buffer: &DepthBuffer, projection: &OcclusionProjection) -> Self {
        let width = COLUMN_COUNT;
        let height = 2 * GRID_HALF_SIZE.y as usize;
        let relative_from_clip = projection.clip_from_relative.inverse();

        let mut distances = Vec::with_capacity(width * height);
        for row in (0..height).rev() {
            for column in 0..width {
                let texel_center = dvec2(column as f64, row as f64) + 0.5;
                let grid_position = projection.ndc_to_grid(texel_center / GRID_HALF_SIZE.as_dvec2() - 1.0);
                let depth = depth_buffer.sample_depth(grid_position.x as f32, grid_position.y as f32);
                if depth > 0.0 {
                    let relative_position = relative_from_clip.project_point3(grid_position.extend(depth.into()));
                    distances.push(relative_position.as_vec3().dot(projection.forward));
                } else {
                    distances.push(f32::INFINITY);
                }
            }
        }
        Self { width: width as u32, height: height as u32, distances }
    }
}
