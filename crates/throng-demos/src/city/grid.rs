//! The street grid: a square grid whose rows are offset along X, so that its avenues curve with the river.
//!
//! Grid space is in meters, before that offset. Avenues run along Z and streets along X. The river occupies the two
//! columns of blocks beside x = 0.

use throng::glam::{Affine3, Mat3, Vec3, vec3};

/// The distance between adjacent intersections.
pub const GRID_SPACING: f32 = 80.0;
/// The distance between the curbs of a road.
pub const ROAD_WIDTH: f32 = 12.0;
/// The side length of a block, including its sidewalk.
pub const BLOCK_SIZE: f32 = GRID_SPACING - ROAD_WIDTH;
/// The side length of a block, excluding its sidewalk.
pub const LOT_SIZE: f32 = BLOCK_SIZE - 8.0;
/// The height of sidewalks above roads.
pub const CURB_HEIGHT: f32 = 0.15;
/// The number of blocks from the center of the grid to each edge.
pub const GRID_RADIUS: i32 = 24;
/// The distance from the river's center line to each quay.
pub const RIVER_HALF_WIDTH: f32 = 62.0;
/// The amplitude of the rows' offsets along X.
pub const MAX_ROW_OFFSET: f32 = 85.0;
/// The Y coordinate of the river's surface.
pub const WATER_LEVEL: f32 = -6.0;

/// Returns true if the street in `row` crosses the river.
pub fn has_bridge(row: i32) -> bool {
    row.rem_euclid(3) == 2
}

/// Returns the offset along X of the street in `row`.
fn row_offset(row: f32) -> f32 {
    -MAX_ROW_OFFSET * (0.22 * row + 0.5).sin()
}

/// The mapping from grid space to world space at one Z coordinate.
struct Shear {
    /// The offset along X.
    offset: f32,
    /// The derivative of `offset` with respect to Z.
    slope: f32,
}

/// Returns the shear at `z`. The offset is constant across a street, and linear across a block.
fn compute_shear(z: f32) -> Shear {
    let row = (z / GRID_SPACING).floor();
    let distance_into_block = z - row * GRID_SPACING - ROAD_WIDTH / 2.0;
    let block_slope = (row_offset(row + 1.0) - row_offset(row)) / BLOCK_SIZE;
    let is_in_block = (0.0..BLOCK_SIZE).contains(&distance_into_block);
    Shear {
        offset: row_offset(row) + block_slope * distance_into_block.clamp(0.0, BLOCK_SIZE),
        slope: if is_in_block { block_slope } else { 0.0 },
    }
}

/// Returns the transform to world space from a local frame whose origin is the grid-space point (`x`, `z`). It includes
/// the shear of the block at that point.
pub fn world_from_local(x: f32, z: f32) -> Affine3 {
    let Shear { offset, slope } = compute_shear(z);
    Affine3::from_mat3_translation(Mat3::from_cols(Vec3::X, Vec3::Y, vec3(slope, 0.0, 1.0)), vec3(x + offset, 0.0, z))
}

/// Returns the distance along X from the world-space `point` to the river's center line.
pub fn distance_from_river(point: Vec3) -> f32 {
    (point.x - compute_shear(point.z).offset).abs()
}
