//! The inner loop of the occluder rasterizer, which processes one row of a vertical strip of 8 texels at a time.
//!
//! Rasterization is inner-conservative: a texel gets a depth only if occluders cover every point of it, and that depth
//! is their farthest within the texel.
//!
//! One face covers only the texels that are entirely inside it, which would leave a crack along every edge between two
//! faces. Each texel therefore also accumulates the faces that cover it partially, and adds up the *signatures* of
//! their edges that cross it. The two sides of a shared edge have opposite signatures. When the sum is zero, the union
//! of the accumulated faces has no boundary within the texel, and so covers it. A gap between two faces has two
//! different edges however narrow it is, so it is never treated as covered.
//!
//! Keeping this working layer in addition to the final depth follows Hasselgren, Andersson and Akenine-Möller, "Masked
//! Software Occlusion Culling" (2016), with signatures in place of coverage masks. No operation is fused, so every SIMD
//! level gives the same result.

use super::face_setup::{FaceSetup, VERTEX_FILTER_BITS};
use super::grid::{GRID_HALF_SIZE, ROUNDING_MARGIN, ROW_COUNT};
use fearless_simd::{f32x8, mask32x8, prelude::*, u32x8};

/// The number of columns in a strip.
pub(super) const STRIP_WIDTH: usize = 8;
/// Half the width of a column, including the rounding margin, in grid units.
const COLUMN_HALF_WIDTH: f32 = 0.5 + ROUNDING_MARGIN;
/// A y whose magnitude exceeds that of every grid-space position. An empty interval runs from it to its negation.
const OUT_OF_RANGE_Y: f32 = 1e9;
/// A face can join a texel's working layer if its nearest depth, times this factor, is not behind the layer.
const DEPTH_CONTINUITY_FACTOR: f32 = 1.001;
/// The bits of `WorkingLayerRow::connectivity` that hold a vertex filter.
const VERTEX_FILTER_MASK: u32 = (1 << VERTEX_FILTER_BITS) - 1;
/// The bits of `WorkingLayerRow::connectivity` that hold an object tag.
const OBJECT_TAG_MASK: u32 = !VERTEX_FILTER_MASK;

/// A counter in the bits of `OBJECT_TAG_MASK`, which distinguishes an occluder object from the previous few.
#[derive(Clone, Copy, Default)]
pub(super) struct ObjectTag(u32);

impl ObjectTag {
    pub fn increment(&mut self) {
        self.0 = self.0.wrapping_add(1 << VERTEX_FILTER_BITS);
    }
}

/// The grid-space y range of a row, expanded by `ROUNDING_MARGIN`.
#[derive(Clone, Copy)]
pub(super) struct RowExtent {
    pub bottom: f32,
    pub top: f32,
}

/// One closed interval for each column of a strip.
#[derive(Clone, Copy)]
pub(super) struct Intervals<S: Simd> {
    pub min: f32x8<S>,
    pub max: f32x8<S>,
}

impl<S: Simd> Intervals<S> {
    /// The smallest intervals that contain both `a` and `b`.
    #[inline(always)]
    fn from_endpoints(a: f32x8<S>, b: f32x8<S>) -> Self {
        Self { min: a.min(b), max: a.max(b) }
    }

    #[inline(always)]
    fn overlaps(&self, other: &Self) -> mask32x8<S> {
        self.min.simd_le(other.max) & self.max.simd_ge(other.min)
    }
}

/// The intersection of one face with each column of a strip. These values are the same for all rows.
pub(super) struct FaceColumns<'a, S: Simd> {
    face: &'a FaceSetup,
    object_tag: ObjectTag,
    /// The y range of each edge within each column. It is empty where the edge is outside the column.
    edge_y: [Intervals<S>; 4],
    /// The y range of the whole face within each column.
    pub face_y: Intervals<S>,
    /// The range of the face's depth plane within each column, at y = 0.
    base_depth: Intervals<S>,
}

impl<'a, S: Simd> FaceColumns<'a, S> {
    #[inline(always)]
    pub fn new(simd: S, face: &'a FaceSetup, strip_index: usize, object_tag: ObjectTag) -> Self {
        let first_column = (strip_index * STRIP_WIDTH) as f32;
        let center_x = f32x8::from_fn(simd, |lane| lane as f32 + 0.5 - GRID_HALF_SIZE.x) + first_column;
        let left_x = center_x - COLUMN_HALF_WIDTH;
        let right_x = center_x + COLUMN_HALF_WIDTH;

        let empty = Intervals { min: f32x8::splat(simd, OUT_OF_RANGE_Y), max: f32x8::splat(simd, -OUT_OF_RANGE_Y) };
        let mut edge_y = [empty; 4];
        let mut face_y = empty;
        for (edge_index, edge_y) in edge_y.iter_mut().enumerate() {
            let left_y = evaluate_edge(face, edge_index, left_x);
            let right_y = evaluate_edge(face, edge_index, right_x);
            let is_in_column =
                right_x.simd_ge(face.edge_min_x[edge_index]) & left_x.simd_le(face.edge_max_x[edge_index]);
            edge_y.min = is_in_column.select(left_y.min(right_y), empty.min);
            edge_y.max = is_in_column.select(left_y.max(right_y), empty.max);
            face_y.min = face_y.min.min(edge_y.min);
            face_y.max = face_y.max.max(edge_y.max);
        }

        let depth_at_center = center_x * face.depth_gradient.x;
        let depth_radius = face.depth_gradient.x.abs() * COLUMN_HALF_WIDTH;
        let base_depth = Intervals {
            min: depth_at_center + (face.min_depth_offset - depth_radius),
            max: depth_at_center + (face.max_depth_offset + depth_radius),
        };
        Self { face, object_tag, edge_y, face_y, base_depth }
    }
}

/// Returns the y of an edge's line at `x`, clamped to the y range of the edge.
#[inline(always)]
fn evaluate_edge<S: Simd>(face: &FaceSetup, edge_index: usize, x: f32x8<S>) -> f32x8<S> {
    let y = (x - face.edge_min_x[edge_index]) * face.edge_slopes[edge_index] + face.edge_start_y[edge_index];
    y.max(face.edge_min_y[edge_index]).min(face.edge_max_y[edge_index])
}

/// One value for each texel in a row of a strip, aligned for SIMD loads.
#[derive(Clone, Copy, Default)]
#[repr(C, align(32))]
struct TexelRow<T>([T; STRIP_WIDTH]);

/// For each texel in a row of a strip, a summary of the accumulated faces that cover it partially.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
struct WorkingLayerRow {
    /// The two halves of the wrapping sum of the signatures of the edges that cross the texel.
    signature_sums: [TexelRow<u32>; 2],
    /// The farthest depth of the faces within the texel.
    farthest_depths: TexelRow<f32>,
    /// The vertex filter of those edges, combined with the [`ObjectTag`] of the most recent face.
    connectivity: TexelRow<u32>,
}

/// How one face partially covers the texels in a row of a strip.
struct PartialCoverage<S: Simd> {
    /// The texels that an edge crosses, and in which the face is in front of the final depth.
    texel_mask: mask32x8<S>,
    /// For each edge, the texels that it crosses.
    edge_masks: [mask32x8<S>; 4],
    farthest_depth: f32x8<S>,
    nearest_depth: f32x8<S>,
}

/// The working layer of one strip.
pub(super) struct Strip {
    rows: [WorkingLayerRow; ROW_COUNT],
    /// Whether each row has been written since `clear`. The contents of the other rows are ignored.
    is_row_valid: [bool; ROW_COUNT],
}

impl Strip {
    pub fn new() -> Self {
        Self { rows: [WorkingLayerRow::default(); ROW_COUNT], is_row_valid: [false; ROW_COUNT] }
    }

    pub fn clear(&mut self) {
        self.is_row_valid = [false; ROW_COUNT];
    }

    /// Rasterizes a face into one row, whose final depths are `depths`. Returns whether they may have changed.
    #[inline(always)]
    pub fn rasterize_row<S: Simd>(
        &mut self,
        simd: S,
        columns: &FaceColumns<S>,
        row: usize,
        extent: RowExtent,
        depths: &mut [f32; STRIP_WIDTH],
    ) -> bool {
        let face = columns.face;
        let row_y = Intervals { min: f32x8::splat(simd, extent.bottom), max: f32x8::splat(simd, extent.top) };
        let row_depth_offset =
            Intervals::from_endpoints(row_y.min * face.depth_gradient.y, row_y.max * face.depth_gradient.y);
        let farthest_depth = (columns.base_depth.min + row_depth_offset.min).max(face.farthest_depth);

        let mut depth = f32x8::load_array_ref(simd, depths);
        let passes_depth_test = columns.face_y.overlaps(&row_y) & farthest_depth.simd_gt(depth);
        if !passes_depth_test.any_true() {
            return false;
        }

        let mut is_on_edge = mask32x8::splat(simd, false);
        let mut edge_masks = [is_on_edge; 4];
        for (edge_mask, edge_y) in edge_masks.iter_mut().zip(&columns.edge_y) {
            *edge_mask = edge_y.overlaps(&row_y);
            is_on_edge |= *edge_mask;
        }

        // A texel that overlaps the face and none of its edges is entirely inside the face.
        depth = (passes_depth_test & !is_on_edge).select(farthest_depth, depth);

        let texel_mask = passes_depth_test & is_on_edge;
        if texel_mask.any_true() {
            let nearest_depth = (columns.base_depth.max + row_depth_offset.max).min(face.nearest_depth);
            let coverage = PartialCoverage { texel_mask, edge_masks, farthest_depth, nearest_depth };
            depth = self.accumulate_partial_coverage(simd, columns, row, &coverage, depth);
        }
        depth.store_array(depths);
        true
    }

    /// Adds a face to the working layer of the texels that it covers partially. Returns the row's final `depth`,
    /// updated for the texels that the working layer now covers completely.
    #[inline(always)]
    fn accumulate_partial_coverage<S: Simd>(
        &mut self,
        simd: S,
        columns: &FaceColumns<S>,
        row: usize,
        coverage: &PartialCoverage<S>,
        depth: f32x8<S>,
    ) -> f32x8<S> {
        let face = columns.face;
        let ObjectTag(object_tag) = columns.object_tag;
        let texel_mask = coverage.texel_mask;
        let layer = &mut self.rows[row];

        // An invalid row reads as depth 0, which no face joins.
        let validity_factor = if self.is_row_valid[row] { 1.0 } else { 0.0 };
        self.is_row_valid[row] = true;
        let layer_depth = f32x8::load_array_ref(simd, &layer.farthest_depths.0) * validity_factor;
        let layer_connectivity = u32x8::load_array_ref(simd, &layer.connectivity.0);

        let mut vertex_filter = u32x8::splat(simd, 0);
        for (edge_mask, &edge_filter) in coverage.edge_masks.iter().zip(&face.edge_vertex_filters) {
            vertex_filter |= edge_mask.to_vector().cast_unsigned() & edge_filter;
        }

        // Accumulating any set of faces is conservative, but one unmatched edge keeps the sum from reaching zero. So a
        // face joins the layer only if it is probably part of the same surface, and otherwise replaces the layer.
        let may_share_vertex = (layer_connectivity & vertex_filter).simd_ne(0);
        let is_same_object = (layer_connectivity & OBJECT_TAG_MASK).simd_eq(object_tag);
        let is_depth_continuous = (coverage.nearest_depth * DEPTH_CONTINUITY_FACTOR).simd_ge(layer_depth);
        let is_layer_in_front = layer_depth.simd_gt(depth);
        let joins_layer = (may_share_vertex | is_same_object) & is_depth_continuous & is_layer_in_front;
        let join_bits = joins_layer.to_vector().cast_unsigned();

        vertex_filter |= layer_connectivity & VERTEX_FILTER_MASK & join_bits;
        texel_mask.select(vertex_filter | object_tag, layer_connectivity).store_array(&mut layer.connectivity.0);

        let mut is_covered = texel_mask;
        for (half, sums) in layer.signature_sums.iter_mut().enumerate() {
            let old_sum = u32x8::load_array_ref(simd, &sums.0);
            let mut sum = old_sum & join_bits;
            for (edge_mask, signature) in coverage.edge_masks.iter().zip(&face.edge_signatures) {
                sum += edge_mask.to_vector().cast_unsigned() & signature[half];
            }
            is_covered &= sum.simd_eq(0);
            texel_mask.select(sum, old_sum).store_array(&mut sums.0);
        }

        let farthest_depth = joins_layer.select(coverage.farthest_depth.min(layer_depth), coverage.farthest_depth);
        texel_mask.select(farthest_depth, layer_depth).store_array(&mut layer.farthest_depths.0);
        is_covered.select(farthest_depth, depth)
    }
}
