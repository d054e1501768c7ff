//! The front end of the occluder rasterizer: transforms, snaps, projects and clips the faces of one occluder mesh,
//! and passes them to the depth buffer.

use super::clip::{GUARD_BAND, ProjectedVertices, clip_and_project};
use super::depth_buffer::DepthBuffer;
use super::face_setup::{FaceSetup, FaceVertices, OccludingWindings};
use super::projection::{MAX_SNAP_SPACING, OcclusionProjection};
use crate::assets::OccluderGeometry;
use crate::spatial::is_bit_set;
use fearless_simd::{Level, dispatch, f32x8, f64x4, prelude::*};
use glam::{DAffine3, DVec4, vec4};

/// The number of vertices in a block of `OccluderGeometry::vertex_blocks`.
const BLOCK_SIZE: usize = 8;
/// The number of vertices that are transformed at once in double precision.
const HALF_BLOCK_SIZE: usize = BLOCK_SIZE / 2;
/// The minimum scratch size for vertex blocks. It suffices for every automatic occluder, so those do not reallocate.
const MIN_BLOCK_CAPACITY: usize = 48;
/// The minimum scratch size for faces, for the same purpose.
const MIN_FACE_CAPACITY: usize = 256;
/// The sign and exponent bits of an `f32`. Masking a positive number with them rounds it down to a power of two.
const F32_SIGN_AND_EXPONENT_MASK: u32 = 0xff80_0000;

/// The placement of one occluder mesh in the world.
pub(super) struct OccluderInstance {
    /// The transform from object space to world space.
    pub transform: DAffine3,
    /// The radius of the object's world-space bounding sphere, in meters.
    pub radius: f32,
    pub windings: OccludingWindings,
}

/// Eight transformed vertices, in structure-of-arrays layout.
#[derive(Clone, Copy, Default)]
struct ProjectedBlock {
    /// The clip-space x, y, z and w.
    clip: [[f64; BLOCK_SIZE]; 4],
    /// The grid-space x and y, and the depth. They are meaningless for the vertices in `clipped_mask`.
    screen: [[f32; BLOCK_SIZE]; 3],
    /// The vertices that are nearer than the near plane, or outside the guard band.
    clipped_mask: u64,
}

/// A reference to one vertex of a [`ProjectedBlock`].
#[derive(Clone, Copy)]
struct VertexRef<'a> {
    block: &'a ProjectedBlock,
    lane: usize,
}

impl<'a> VertexRef<'a> {
    #[inline(always)]
    fn new(blocks: &'a [ProjectedBlock], vertex_index: u16) -> Self {
        let vertex_index = usize::from(vertex_index);
        Self { block: &blocks[vertex_index / BLOCK_SIZE], lane: vertex_index % BLOCK_SIZE }
    }

    #[inline(always)]
    fn is_clipped(self) -> bool {
        is_bit_set(self.block.clipped_mask, self.lane)
    }

    #[inline(always)]
    fn clip_position(self) -> DVec4 {
        let [x, y, z, w] = &self.block.clip;
        DVec4::new(x[self.lane], y[self.lane], z[self.lane], w[self.lane])
    }

    /// The grid-space x for `axis` 0, the grid-space y for `axis` 1, and the depth for `axis` 2.
    #[inline(always)]
    fn screen_coordinate(self, axis: usize) -> f32 {
        self.block.screen[axis][self.lane]
    }
}

/// The scratch memory for rasterizing occluder meshes.
#[derive(Default)]
pub(super) struct Rasterizer {
    blocks: Vec<ProjectedBlock>,
    /// The faces of the current mesh that remain after clipping and face culling.
    faces: Vec<FaceSetup>,
}

impl Rasterizer {
    /// Rasterizes one instance of `geometry`. Returns the number of faces that remain after clipping and face culling.
    pub fn rasterize_mesh(
        &mut self,
        simd_level: Level,
        depth_buffer: &mut DepthBuffer,
        projection: &OcclusionProjection,
        geometry: &OccluderGeometry,
        instance: &OccluderInstance,
    ) -> usize {
        let block_count = self.blocks.len().max(geometry.vertex_blocks.len()).max(MIN_BLOCK_CAPACITY);
        self.blocks.resize(block_count, ProjectedBlock::default());
        self.faces.clear();
        self.faces.reserve(geometry.quads.len().max(MIN_FACE_CAPACITY));

        dispatch!(simd_level, simd => {
            let mut has_clipped_vertices = false;
            for (positions, block) in geometry.vertex_blocks.iter().zip(&mut self.blocks) {
                project_block(simd, projection, instance, positions, block);
                has_clipped_vertices |= block.clipped_mask != 0;
            }

            for indices in &geometry.quads {
                self.set_up_face(indices, instance.windings, has_clipped_vertices);
            }

            depth_buffer.begin_object();
            for face in &self.faces {
                depth_buffer.rasterize_face(simd, face);
            }
        });
        self.faces.len()
    }

    /// Appends to `faces` the face with the vertex `indices`, unless it is culled. It is clipped first if necessary.
    #[inline(always)]
    fn set_up_face(&mut self, indices: &[u16; 4], windings: OccludingWindings, has_clipped_vertices: bool) {
        let a = VertexRef::new(&self.blocks, indices[0]);
        let b = VertexRef::new(&self.blocks, indices[1]);
        let c = VertexRef::new(&self.blocks, indices[2]);
        let d = VertexRef::new(&self.blocks, indices[3]);

        if has_clipped_vertices && (a.is_clipped() | b.is_clipped() | c.is_clipped() | d.is_clipped()) {
            let vertex_count = if indices[2] == indices[3] { 3 } else { 4 };
            set_up_clipped_face(&[a, b, c, d][..vertex_count], windings, &mut self.faces);
            return;
        }

        let gather = |axis: usize| {
            vec4(
                a.screen_coordinate(axis),
                b.screen_coordinate(axis),
                c.screen_coordinate(axis),
                d.screen_coordinate(axis),
            )
        };
        if let Some(face) = FaceSetup::new(FaceVertices { x: gather(0), y: gather(1), depth: gather(2) }, windings) {
            self.faces.push(face);
        }
    }
}

/// Clips the face with three or four `vertices`, and appends the remaining polygon to `faces` as a fan of quads.
#[inline(never)]
fn set_up_clipped_face(vertices: &[VertexRef], windings: OccludingWindings, faces: &mut Vec<FaceSetup>) {
    let mut clip_positions = [DVec4::ZERO; 4];
    for (clip_position, vertex) in clip_positions.iter_mut().zip(vertices) {
        *clip_position = vertex.clip_position();
    }
    let mut storage = ProjectedVertices::default();
    let polygon = clip_and_project(&clip_positions[..vertices.len()], &mut storage);

    for index in (2..polygon.len()).step_by(2) {
        // If the vertex count is odd, the last quad is a triangle.
        let last_index = (index + 1).min(polygon.len() - 1);
        let [a, b, c, d] = [polygon[0], polygon[index - 1], polygon[index], polygon[last_index]];
        let quad =
            FaceVertices { x: vec4(a.x, b.x, c.x, d.x), y: vec4(a.y, b.y, c.y, d.y), depth: vec4(a.z, b.z, c.z, d.z) };
        if let Some(face) = FaceSetup::new(quad, windings) {
            faces.push(face);
        }
    }
}

/// Returns the constant `c` for which `x + c - c` rounds a world-space coordinate `x` to the snap lattice.
///
/// The unit in the last place of `c` equals the lattice spacing. The spacing shrinks with an object whose `radius` is
/// below 1 m, so that snapping does not distort it.
#[inline(always)]
fn compute_snap_constant(projection: &OcclusionProjection, radius: f32) -> f64 {
    let size_factor = f64::from(f32::from_bits(radius.min(1.0).to_bits() & F32_SIGN_AND_EXPONENT_MASK));
    let spacing = (MAX_SNAP_SPACING * size_factor).min(projection.snap_spacing);
    spacing * 1.5 / f64::EPSILON
}

/// Transforms the x, y and z arrays of eight object-space `positions` to clip space and grid space.
///
/// It works in double precision and snaps the world-space positions, so that a vertex that two objects share gets a
/// bit-identical grid position in both. The signatures of their common edges then cancel.
#[inline(always)]
fn project_block<S: Simd>(
    simd: S,
    projection: &OcclusionProjection,
    instance: &OccluderInstance,
    positions: &[[f32; BLOCK_SIZE]; 3],
    output: &mut ProjectedBlock,
) {
    let snap_constant = compute_snap_constant(projection, instance.radius);
    let DAffine3 { matrix3: matrix, translation } = instance.transform;

    // Each half holds the x, y and z of four vertices. They are in object space first, and in grid space at the end.
    let mut halves = [[f64x4::splat(simd, 0.0); 3]; 2];
    for (axis, coordinates) in positions.iter().enumerate() {
        (halves[0][axis], halves[1][axis]) = f32x8::load_array_ref(simd, coordinates).widen();
    }

    output.clipped_mask = 0;
    for (half_index, half) in halves.iter_mut().enumerate() {
        let first_lane = half_index * HALF_BLOCK_SIZE;
        let [x, y, z] = *half;

        let mut relative = *half;
        for (axis, relative) in relative.iter_mut().enumerate() {
            let world = x * matrix.x_axis[axis] + y * matrix.y_axis[axis] + z * matrix.z_axis[axis] + translation[axis];
            let snapped = world + snap_constant - snap_constant;
            *relative = snapped - projection.camera_position[axis];
        }

        let mut clip = [x; 4];
        for (coordinate, clip) in clip.iter_mut().enumerate() {
            let row = projection.clip_from_relative.row(coordinate);
            *clip = relative[0] * row.x + relative[1] * row.y + relative[2] * row.z + row.w;
            clip.store_slice(&mut output.clip[coordinate][first_lane..][..HALF_BLOCK_SIZE]);
        }

        let [clip_x, clip_y, clip_z, clip_w] = clip;
        let is_outside_guard_band = clip_x.abs().max(clip_y.abs()).simd_gt(clip_w * GUARD_BAND);
        let is_before_near_plane = clip_z.simd_gt(clip_w);
        output.clipped_mask |= (is_outside_guard_band | is_before_near_plane).to_bitmask() << first_lane;

        let inverse_w = clip_w.recip();
        *half = [clip_x * inverse_w, clip_y * inverse_w, clip_z * inverse_w];
    }

    for (axis, coordinates) in output.screen.iter_mut().enumerate() {
        halves[0][axis].narrow(halves[1][axis]).store_array(coordinates);
    }
}
