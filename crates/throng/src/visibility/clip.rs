//! Sutherland-Hodgman clipping of convex polygons against the near plane and a guard band around the grid.

use glam::{DVec4, Vec3, Vec4Swizzles};

/// The distance from the center of the grid to each side of the guard band, in grid units. Within it, `f32` is
/// precise enough for rasterization.
pub(super) const GUARD_BAND: f64 = 1024.0;
/// The near plane and the four sides of the guard band.
const PLANE_COUNT: usize = 5;
/// The vertex capacity of a clipped polygon. A quad gains at most one vertex from each plane.
const MAX_VERTEX_COUNT: usize = 10;

/// Storage for the result of [`clip_and_project`].
pub(super) type ProjectedVertices = [Vec3; MAX_VERTEX_COUNT];

/// A value that is proportional to the distance from a plane to a clip-space `vertex`, and is negative outside it.
#[inline(always)]
fn signed_distance(vertex: DVec4, plane_index: usize) -> f64 {
    match plane_index {
        0 => vertex.w - vertex.z,
        1 => GUARD_BAND * vertex.w + vertex.x,
        2 => GUARD_BAND * vertex.w - vertex.x,
        3 => GUARD_BAND * vertex.w + vertex.y,
        _ => GUARD_BAND * vertex.w - vertex.y,
    }
}

#[inline(always)]
fn is_inside(vertex: DVec4, plane_index: usize) -> bool {
    signed_distance(vertex, plane_index) >= 0.0
}

/// Returns the point at which the edge from the vertex `inside` to the vertex `outside` crosses a plane.
#[inline(always)]
fn intersect_edge(inside: DVec4, outside: DVec4, plane_index: usize) -> DVec4 {
    let inside_distance = signed_distance(inside, plane_index);
    let outside_distance = signed_distance(outside, plane_index);
    inside + (outside - inside) * (inside_distance / (inside_distance - outside_distance))
}

/// A convex polygon in clip space.
#[derive(Clone, Copy)]
struct Polygon {
    storage: [DVec4; MAX_VERTEX_COUNT],
    vertex_count: usize,
}

impl Polygon {
    #[inline(always)]
    fn vertices(&self) -> &[DVec4] {
        &self.storage[..self.vertex_count]
    }

    /// Appends `vertex`, or returns `None` if the polygon is full.
    #[inline(always)]
    fn push(&mut self, vertex: DVec4) -> Option<()> {
        *self.storage.get_mut(self.vertex_count)? = vertex;
        self.vertex_count += 1;
        Some(())
    }

    /// Removes the part of the polygon that is outside a plane.
    ///
    /// Returns `None` if the result has too many vertices. Only rounding causes that, in a polygon that is edge-on.
    #[inline(always)]
    fn clip_to_plane(&mut self, plane_index: usize) -> Option<()> {
        if self.vertices().iter().all(|&vertex| is_inside(vertex, plane_index)) {
            return Some(());
        }

        let input = *self;
        let vertices = input.vertices();
        self.vertex_count = 0;
        for (index, &start) in vertices.iter().enumerate() {
            let end = *vertices.get(index + 1).unwrap_or(&vertices[0]);
            // The intersection is always computed from the inside vertex, so that the edge's direction cannot affect
            // its rounding.
            match (is_inside(start, plane_index), is_inside(end, plane_index)) {
                (true, true) => self.push(start)?,
                (true, false) => {
                    self.push(start)?;
                    self.push(intersect_edge(start, end, plane_index))?;
                }
                (false, true) => self.push(intersect_edge(end, start, plane_index))?,
                (false, false) => {}
            }
        }
        Some(())
    }
}

/// Clips a convex polygon of three or four clip-space `vertices`, and applies the perspective divide.
///
/// Returns the part of `output` that holds the grid-space x and y and the depth of the remaining vertices. Two polygons
/// that share an edge still share it afterward, bit for bit.
pub(super) fn clip_and_project<'a>(vertices: &[DVec4], output: &'a mut ProjectedVertices) -> &'a [Vec3] {
    let mut polygon = Polygon { storage: [DVec4::ZERO; MAX_VERTEX_COUNT], vertex_count: vertices.len() };
    polygon.storage[..vertices.len()].copy_from_slice(vertices);
    for plane_index in 0..PLANE_COUNT {
        if polygon.clip_to_plane(plane_index).is_none() {
            return &[];
        }
    }

    for (vertex, projected) in polygon.vertices().iter().zip(&mut *output) {
        *projected = (vertex.xyz() * vertex.w.recip()).as_vec3();
    }
    &output[..polygon.vertex_count]
}
