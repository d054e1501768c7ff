//! Rasterizer setup: computes the edge equations, edge signatures and depth plane of one projected occluder face.

use super::grid::{COLUMN_COUNT, GRID_HALF_SIZE, ROUNDING_MARGIN};
use glam::{Vec2, Vec4, Vec4Swizzles, vec3};
use std::ops::Range;

/// The size of a vertex filter, in bits.
///
/// A vertex filter is a Bloom filter with one bit for each vertex, chosen by a hash of the vertex's position. Two edges
/// whose filters have no bit in common do not share a vertex.
pub(super) const VERTEX_FILTER_BITS: u32 = 26;
/// 2^64 divided by the golden ratio, which is the multiplier of Fibonacci hashing.
const FIBONACCI_MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;
/// Arbitrary constants, from the digits of pi, that the edge hash mixes into its two vertex keys.
const EDGE_HASH_SEEDS: [u64; 2] = [0x243f_6a88_85a3_08d3, 0x1319_8a2e_0370_7344];
/// A bound on the relative rounding error of a face's signed area.
const AREA_EPSILON: f32 = 1e-6;
/// The minimum width that an edge's slope is computed with, in grid units. It keeps vertical slopes finite.
const MIN_EDGE_WIDTH: f32 = 1e-6;

/// The four projected vertices of a convex face, in order around it. A triangle repeats its last vertex.
pub(super) struct FaceVertices {
    /// The grid-space x of each vertex.
    pub x: Vec4,
    /// The grid-space y of each vertex.
    pub y: Vec4,
    /// The reversed-Z depth of each vertex.
    pub depth: Vec4,
}

/// The grid-space windings with which the faces of a mesh occlude. The GPU culls the faces with any other winding.
#[derive(Clone, Copy)]
pub(super) struct OccludingWindings {
    pub counterclockwise: bool,
    pub clockwise: bool,
}

/// A convex face that is ready to be rasterized. All positions are in grid space.
///
/// Each array has one element for each edge. Every edge is stored from left to right, whatever its direction in the
/// face, so two faces that share an edge compute bit-identical values for it.
pub(super) struct FaceSetup {
    /// The texel columns that the face may overlap.
    pub columns: Range<usize>,
    pub edge_min_x: [f32; 4],
    pub edge_max_x: [f32; 4],
    /// The y of each edge at `edge_min_x`.
    pub edge_start_y: [f32; 4],
    /// The change in y for each unit of x.
    pub edge_slopes: [f32; 4],
    pub edge_min_y: [f32; 4],
    pub edge_max_y: [f32; 4],
    /// A 64-bit hash of each edge's endpoints, as two 32-bit halves. A face on the other side of the same edge has
    /// the negation of both halves, so the two signatures add up to zero. They are zero for an edge with no length.
    pub edge_signatures: [[u32; 2]; 4],
    /// The vertex filter of each edge's two endpoints; see [`VERTEX_FILTER_BITS`].
    pub edge_vertex_filters: [u32; 4],
    /// The change in depth for each unit of x and of y.
    pub depth_gradient: Vec2,
    /// `depth_gradient.dot(position) + min_depth_offset` is a lower bound on the depth at a position in the face.
    pub min_depth_offset: f32,
    /// The same expression with this offset is an upper bound. The offsets differ if the face is not exactly planar.
    pub max_depth_offset: f32,
    /// The minimum reversed-Z depth of the vertices.
    pub farthest_depth: f32,
    /// The maximum reversed-Z depth of the vertices.
    pub nearest_depth: f32,
}

impl FaceSetup {
    /// Returns `None` if the face is off the screen, is edge-on, or has a winding that is not in `windings`.
    #[inline(always)]
    pub fn new(vertices: FaceVertices, windings: OccludingWindings) -> Option<Self> {
        let FaceVertices { x, y, depth } = vertices;

        // The z of the cross product of the diagonals is twice the signed area. A face is rejected if rounding could
        // have changed that sign.
        let first_diagonal = vec3(x[2] - x[0], y[2] - y[0], depth[2] - depth[0]);
        let second_diagonal = vec3(x[3] - x[1], y[3] - y[1], depth[3] - depth[1]);
        let normal = first_diagonal.cross(second_diagonal);
        let max_area_error = AREA_EPSILON * (1.0 + (first_diagonal.x * second_diagonal.y).abs());
        let has_reliable_winding = normal.z.abs() > max_area_error;
        let is_clockwise = normal.z < 0.0;
        let is_occluding = if is_clockwise { windings.clockwise } else { windings.counterclockwise };
        if !has_reliable_winding || !is_occluding {
            return None;
        }

        let first_column = x_to_column(x.min_element() - ROUNDING_MARGIN);
        let end_column = x_to_column(x.max_element() + ROUNDING_MARGIN + 1.0);
        if first_column >= end_column || y.min_element() > GRID_HALF_SIZE.y || y.max_element() < -GRID_HALF_SIZE.y {
            return None;
        }

        let depth_gradient = normal.truncate() * -normal.z.recip();
        let depth_offsets = depth - x * depth_gradient.x - y * depth_gradient.y;

        // Edge `i` connects vertex `i` to vertex `i + 1`. A vertical edge is stored from bottom to top.
        let next_x = x.yzwx();
        let next_y = y.yzwx();
        let is_left_to_right = x.cmplt(next_x) | (x.cmpeq(next_x) & y.cmplt(next_y));
        let min_x = x.min(next_x);
        let max_x = x.max(next_x);
        let start_y = Vec4::select(is_left_to_right, y, next_y);
        let end_y = Vec4::select(is_left_to_right, next_y, y);
        let slopes = (end_y - start_y) / (max_x - min_x).max(Vec4::splat(MIN_EDGE_WIDTH));

        let mut edge_signatures = [[0; 2]; 4];
        let mut edge_vertex_filters = [0; 4];
        for edge_index in 0..4 {
            let start_key = pack_vertex_key(x[edge_index], y[edge_index]);
            let end_key = pack_vertex_key(next_x[edge_index], next_y[edge_index]);
            edge_signatures[edge_index] = compute_edge_signature(start_key, end_key, is_clockwise);
            edge_vertex_filters[edge_index] = vertex_filter_bit(start_key) | vertex_filter_bit(end_key);
        }

        Some(Self {
            columns: first_column..end_column,
            edge_min_x: min_x.into(),
            edge_max_x: max_x.into(),
            edge_start_y: start_y.into(),
            edge_slopes: slopes.into(),
            edge_min_y: y.min(next_y).into(),
            edge_max_y: y.max(next_y).into(),
            edge_signatures,
            edge_vertex_filters,
            depth_gradient,
            min_depth_offset: depth_offsets.min_element(),
            max_depth_offset: depth_offsets.max_element(),
            farthest_depth: depth.min_element(),
            nearest_depth: depth.max_element(),
        })
    }
}

/// Returns the column that contains the grid-space `x`, clamped to `0..=COLUMN_COUNT`.
#[inline(always)]
fn x_to_column(x: f32) -> usize {
    ((x + GRID_HALF_SIZE.x) as i32).clamp(0, COLUMN_COUNT as i32) as usize
}

/// Packs a grid-space position into an integer that is equal for equal positions.
#[inline(always)]
fn pack_vertex_key(x: f32, y: f32) -> u64 {
    // Adding 0.0 converts -0.0 to 0.0.
    (u64::from((x + 0.0).to_bits()) << 32) | u64::from((y + 0.0).to_bits())
}

/// Returns the vertex filter that contains only the vertex with `vertex_key`.
#[inline(always)]
fn vertex_filter_bit(vertex_key: u64) -> u32 {
    let hash_16_bit = (vertex_key.wrapping_mul(FIBONACCI_MULTIPLIER) >> 48) as u32;
    1 << ((hash_16_bit * VERTEX_FILTER_BITS) >> 16)
}

/// Returns the signature of the edge from `start_key` to `end_key`; see [`FaceSetup::edge_signatures`].
///
/// Its sign depends on the direction that the edge has when its face is traversed counterclockwise.
#[inline(always)]
fn compute_edge_signature(start_key: u64, end_key: u64, is_clockwise: bool) -> [u32; 2] {
    // This is -1, 0 or 1.
    let direction = start_key.cmp(&end_key) as i32;
    let sign = if is_clockwise { -direction } else { direction }.cast_unsigned();

    // Ordering the keys makes the hash independent of the direction.
    let mixed_keys =
        folded_multiply(start_key.min(end_key) ^ EDGE_HASH_SEEDS[0], start_key.max(end_key) ^ EDGE_HASH_SEEDS[1]);
    let hash = folded_multiply(mixed_keys, FIBONACCI_MULTIPLIER);
    [(hash as u32).wrapping_mul(sign), ((hash >> 32) as u32).wrapping_mul(sign)]
}

/// Returns the XOR of the low and high halves of the 128-bit product of `a` and `b`.
#[inline(always)]
fn folded_multiply(a: u64, b: u64) -> u64 {
    let product = u128::from(a) * u128::from(b);
    (product as u64) ^ ((product >> 64) as u64)
}
