//! The occluder setting of a mesh, and the geometry that occlusion culling rasterizes for it.

use super::mesh::Mesh;
use crate::formats::Topology;
use glam::{UVec3, Vec3};
use rustc_hash::FxHashMap;

/// The number of vertices in one element of [`OccluderGeometry::vertex_blocks`], which is the rasterizer's lane count.
const VERTICES_PER_BLOCK: usize = 8;

/// The distance between the unit normals at two corners of a quad must be below this value.
const QUAD_NORMAL_TOLERANCE: f32 = 1e-5;

/// Controls whether the objects that use a mesh are occluders, and with which geometry.
///
/// See [`Scene::set_occluder`](crate::Scene::set_occluder).
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Occluder {
    /// If the mesh has at most 128 triangles, its objects are occluders while they are static and large on screen.
    #[default]
    Auto,
    /// The objects are occluders even while they move. The mesh may have up to [`MAX_TRIANGLES`](Self::MAX_TRIANGLES)
    /// triangles.
    Marked,
    /// The same as `Marked`, but a simplified proxy mesh is rasterized. The proxy must be on or inside the surface of
    /// the original mesh.
    #[doc(alias = "Proxy")]
    StandIn(Box<Mesh>),
    /// The objects are never occluders.
    Never,
}

impl Occluder {
    /// The maximum number of triangles in a marked mesh or a proxy.
    pub const MAX_TRIANGLES: usize = 4096;

    /// The maximum number of triangles in a mesh that is an occluder automatically.
    const MAX_AUTO_TRIANGLES: usize = 128;
}

/// An occluder's faces as planar convex quads, with welded vertices in mesh space.
pub(crate) struct OccluderGeometry {
    /// The vertex positions in structure-of-arrays blocks: coordinate `axis` of vertex `i` is
    /// `vertex_blocks[i / 8][axis][i % 8]`. The unused lanes of the last block repeat its vertices.
    pub vertex_blocks: Box<[[[f32; VERTICES_PER_BLOCK]; 3]]>,
    /// The vertex indices of each face, counterclockwise from the front. A triangle repeats its last index.
    pub quads: Box<[[u16; 4]]>,
    /// An estimate of the area that the mesh covers when it is viewed along each axis, in square meters.
    pub projected_areas: Vec3,
    /// True if the mesh is an extrusion along Y. A vertical stack of copies is then equivalent to one scaled copy.
    pub is_prism: bool,
    /// True for [`Occluder::Marked`] and [`Occluder::StandIn`].
    pub is_marked: bool,
    /// True for [`Occluder::StandIn`].
    pub is_proxy: bool,
}

impl OccluderGeometry {
    /// Builds the geometry for `mesh` with the setting `occluder`.
    ///
    /// Returns `None` for [`Occluder::Never`], and if the source mesh is not a triangle list, or has too many
    /// triangles for the setting.
    pub fn new(mesh: &Mesh, occluder: &Occluder) -> Option<Box<Self>> {
        let source_mesh = match occluder {
            Occluder::Auto | Occluder::Marked => mesh,
            Occluder::StandIn(proxy) => proxy,
            Occluder::Never => return None,
        };
        let is_marked = !matches!(occluder, Occluder::Auto);
        let is_proxy = matches!(occluder, Occluder::StandIn(_));

        let max_triangle_count = if is_marked { Occluder::MAX_TRIANGLES } else { Occluder::MAX_AUTO_TRIANGLES };
        if source_mesh.topology != Topology::Triangles || source_mesh.indices.len() > 3 * max_triangle_count {
            return None;
        }

        let mut builder = GeometryBuilder::default();
        for triangle in source_mesh.triangle_positions() {
            builder.add_triangle(triangle);
        }
        let is_prism = !is_proxy && is_prism(source_mesh, &builder.positions, &builder.quads);
        Some(Box::new(Self {
            vertex_blocks: builder.positions.chunks(VERTICES_PER_BLOCK).map(transpose_block).collect(),
            quads: builder.quads.into(),
            projected_areas: builder.positive_facing_areas.max(builder.negative_facing_areas),
            is_prism,
            is_marked,
            is_proxy,
        }))
    }
}

/// Welds the vertices of a sequence of triangles, and merges pairs of consecutive triangles into quads.
#[derive(Default)]
struct GeometryBuilder {
    /// The distinct vertex positions.
    positions: Vec<Vec3>,
    /// Maps the bit pattern of a position to its index in `positions`.
    indices_by_position: FxHashMap<UVec3, u16>,
    quads: Vec<[u16; 4]>,
    /// For each axis, the total projected area of the triangles that face its positive direction.
    positive_facing_areas: Vec3,
    /// For each axis, the total projected area of the triangles that face its negative direction.
    negative_facing_areas: Vec3,
}

impl GeometryBuilder {
    /// Adds a triangle, unless its area is zero.
    fn add_triangle(&mut self, positions: [Vec3; 3]) {
        // Adding zero converts -0.0 to 0.0, so that equal positions have equal bit patterns.
        let positions = positions.map(|position| position + 0.0);
        let [a, b, c] = positions;

        // Each component of the vector area is the signed area of the projection along that axis.
        let vector_area = (b - a).cross(c - a) / 2.0;
        if vector_area == Vec3::ZERO {
            return;
        }
        self.positive_facing_areas += vector_area.max(Vec3::ZERO);
        self.negative_facing_areas -= vector_area.min(Vec3::ZERO);

        let triangle = positions.map(|position| self.weld_vertex(position));
        if let Some(previous_face) = self.quads.last_mut()
            && let Some(quad) = merge_into_quad(*previous_face, triangle, &self.positions)
        {
            *previous_face = quad;
        } else {
            self.quads.push([triangle[0], triangle[1], triangle[2], triangle[2]]);
        }
    }

    /// Returns the index of the vertex at `position`, which is added if it does not exist.
    fn weld_vertex(&mut self, position: Vec3) -> u16 {
        *self.indices_by_position.entry(bytemuck::cast(position)).or_insert_with(|| {
            self.positions.push(position);
            (self.positions.len() - 1) as u16
        })
    }
}

/// Converts 1 to 8 positions to one array for each axis. The positions are repeated to fill all lanes.
fn transpose_block(positions: &[Vec3]) -> [[f32; VERTICES_PER_BLOCK]; 3] {
    std::array::from_fn(|axis| std::array::from_fn(|lane| positions[lane % positions.len()][axis]))
}

/// Returns the quad that `face` and `triangle` form, if `face` is a triangle too, the two have a common edge, and the
/// result is planar and convex. Merging halves the number of faces to rasterize for a typical box or wall.
fn merge_into_quad(face: [u16; 4], triangle: [u16; 3], positions: &[Vec3]) -> Option<[u16; 4]> {
    let is_face_triangle = face[2] == face[3];
    if !is_face_triangle {
        return None;
    }
    let quad = join_at_common_edge([face[0], face[1], face[2]], triangle)?;
    is_planar_and_convex(quad.map(|index| positions[usize::from(index)])).then_some(quad)
}

/// Returns the outline of two triangles that traverse a common edge in opposite directions, if they have such an edge.
fn join_at_common_edge(first: [u16; 3], second: [u16; 3]) -> Option<[u16; 4]> {
    let list_rotations = |[a, b, c]: [u16; 3]| [[a, b, c], [b, c, a], [c, a, b]];
    for [first_start, first_end, first_apex] in list_rotations(first) {
        for [second_start, second_end, second_apex] in list_rotations(second) {
            if first_start == second_end && first_end == second_start {
                return Some([first_start, second_apex, first_end, first_apex]);
            }
        }
    }
    None
}

/// Returns true if the two edges at each corner of a quad have a cross product with the same direction.
fn is_planar_and_convex(corners: [Vec3; 4]) -> bool {
    let normals: [Vec3; 4] = std::array::from_fn(|index| {
        let incoming_edge = corners[(index + 1) % 4] - corners[index];
        let outgoing_edge = corners[(index + 2) % 4] - corners[(index + 1) % 4];
        incoming_edge.cross(outgoing_edge).normalize()
    });
    normals[1..].iter().all(|normal| normal.distance(normals[0]) < QUAD_NORMAL_TOLERANCE)
}

/// Returns true if the welded geometry of `mesh` is an extrusion along Y: each vertex is at the mesh's minimum or
/// maximum height, and each face is either a horizontal cap or a side with two vertical edges.
fn is_prism(mesh: &Mesh, welded_positions: &[Vec3], quads: &[[u16; 4]]) -> bool {
    let heights = mesh.vertices.positions.iter().map(|position| position.y);
    let min_y = heights.clone().fold(f32::MAX, f32::min);
    let max_y = heights.fold(f32::MIN, f32::max);

    let is_cap_or_side = |quad: &[u16; 4]| {
        let corners = quad.map(|index| welded_positions[usize::from(index)]);
        let is_horizontal = corners.iter().all(|corner| corner.y == corners[0].y);
        is_horizontal || count_vertical_edges(corners) == 2
    };
    min_y < max_y
        && welded_positions.iter().all(|position| position.y == min_y || position.y == max_y)
        && quads.iter().all(is_cap_or_side)
}

/// Returns the number of a quad's edges that are parallel to Y and have a nonzero length.
fn count_vertical_edges(corners: [Vec3; 4]) -> usize {
    let edges = (0..4).map(|index| corners[(index + 1) % 4] - corners[index]);
    edges.filter(|edge| edge.x == 0.0 && edge.y != 0.0 && edge.z == 0.0).count()
}
