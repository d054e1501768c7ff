//! Builds 2D vertex-colored meshes. Triangles are drawn in order, so a later one covers an earlier one.

use std::f32::consts::TAU;
use throng::glam::{Vec2, Vec4, vec2};
use throng::{Color, Mesh, Vertices};

/// Converts the sRGB color `0xRRGGBB` to opaque linear RGBA.
pub fn linear_rgba(srgb: u32) -> Vec4 {
    Color::srgb(srgb).into()
}

/// Returns the point at distance `radius` from the origin, at an angle of `degrees` from +X toward +Y.
pub fn from_polar(radius: f32, degrees: f32) -> Vec2 {
    Vec2::from_angle(degrees.to_radians()) * radius
}

/// Returns `count + 1` evenly spaced values from 0 to 1 inclusive.
pub fn unit_steps(count: u32) -> impl Iterator<Item = f32> + Clone {
    (0..=count).map(move |step| step as f32 / count as f32)
}

/// A point of a polyline.
#[derive(Clone, Copy)]
pub struct Corner {
    pub position: Vec2,
    /// The length along each adjacent edge that is replaced by a curve. It is 0 for a sharp corner.
    pub rounding: f32,
}

/// Returns the polyline through `corners`, with each rounded corner replaced by a quadratic Bezier curve.
pub fn round_corners(corners: &[Corner]) -> Vec<Vec2> {
    let mut polyline = Vec::new();
    for (index, &Corner { position, rounding }) in corners.iter().enumerate() {
        let [start, end] = [index + corners.len() - 1, index + 1].map(|neighbor_index| {
            let neighbor = corners[neighbor_index % corners.len()];
            // Two rounded corners may each use at most half of the edge between them.
            let max_rounding = position.distance(neighbor.position) / if neighbor.rounding > 0.0 { 2.0 } else { 1.0 };
            position.move_towards(neighbor.position, rounding.min(max_rounding))
        });
        polyline.extend(unit_steps(5).map(|t| start.lerp(position, t).lerp(position.lerp(end, t), t)));
    }
    polyline.dedup_by(|a, b| a.distance(*b) < 1e-3);
    polyline
}

#[derive(Clone, Copy)]
struct Vertex {
    position: Vec2,
    /// The color in linear RGBA.
    color: Vec4,
}

/// An indexed triangle list in the plane z = 0. Primitives are white, and their angles are in degrees.
#[derive(Clone, Default)]
pub struct FlatMesh {
    vertices: Vec<Vertex>,
    indices: Vec<u32>,
}

impl FlatMesh {
    /// Creates a mesh from `triangles` of either winding, and makes them all counter-clockwise.
    fn from_triangles(vertices: Vec<Vertex>, triangles: impl IntoIterator<Item = [u32; 3]>) -> Self {
        let mut indices = Vec::new();
        for [a, b, c] in triangles {
            let [first, second, third] = [a, b, c].map(|index| vertices[index as usize].position);
            let is_clockwise = (second - first).perp_dot(third - first) < 0.0;
            indices.extend(if is_clockwise { [a, c, b] } else { [a, b, c] });
        }
        Self { vertices, indices }
    }

    /// Creates a grid of quads. `evaluate_vertex` maps `u` across the columns and `v` across the rows, each from 0 to
    /// 1, to a position and a linear color.
    pub fn grid(column_count: u32, row_count: u32, evaluate_vertex: impl Fn(f32, f32) -> (Vec2, Vec4)) -> Self {
        let mut vertices = Vec::new();
        for v in unit_steps(row_count) {
            for u in unit_steps(column_count) {
                let (position, color) = evaluate_vertex(u, v);
                vertices.push(Vertex { position, color });
            }
        }

        let row_stride = column_count + 1;
        let mut triangles = Vec::new();
        for row in 0..row_count {
            for column in 0..column_count {
                let corner = row * row_stride + column;
                triangles.push([corner, corner + 1, corner + row_stride + 1]);
                triangles.push([corner, corner + row_stride + 1, corner + row_stride]);
            }
        }
        Self::from_triangles(vertices, triangles)
    }

    /// Fills `outline`, which must be star-shaped with respect to its first point.
    pub fn triangle_fan(outline: impl IntoIterator<Item = Vec2>) -> Self {
        let vertices: Vec<_> = outline.into_iter().map(|position| Vertex { position, color: Vec4::ONE }).collect();
        let triangles = (2..vertices.len() as u32).map(|index| [0, index - 1, index]);
        Self::from_triangles(vertices, triangles)
    }

    /// Creates a convex polygon that is symmetric about the Y axis. `right_half` has `[x, y, rounding]` corners.
    pub fn symmetric_polygon(right_half: &[[f32; 3]]) -> Self {
        let half_corners = |sign: f32| {
            right_half.iter().map(move |&[x, y, rounding]| Corner { position: vec2(sign * x, y), rounding })
        };
        let corners: Vec<_> = half_corners(1.0).chain(half_corners(-1.0).rev()).collect();
        Self::triangle_fan(round_corners(&corners))
    }

    /// Creates a rectangle with rounded corners, centered on the origin.
    pub fn rounded_rectangle(width: f32, height: f32, rounding: f32) -> Self {
        Self::symmetric_polygon(&[-0.5, 0.5].map(|y| [width / 2.0, y * height, rounding]))
    }

    /// Creates a disc centered on the origin. A larger disc has more sides.
    pub fn disc(radius: f32) -> Self {
        let side_count = 4 + (5.0 * radius.sqrt()) as u32;
        Self::triangle_fan((0..side_count).map(|side| Vec2::from_angle(TAU * side as f32 / side_count as f32) * radius))
    }

    /// Creates the sector of a ring between two radii and two angles, with a segment for every 3 degrees.
    pub fn arc([inner_radius, outer_radius]: [f32; 2], [start_angle, end_angle]: [f32; 2]) -> Self {
        Self::grid(1, ((end_angle - start_angle).abs() / 3.0).ceil() as u32, |u, v| {
            (
                from_polar(
                    inner_radius + (outer_radius - inner_radius) * u,
                    start_angle + (end_angle - start_angle) * v,
                ),
                Vec4::ONE,
            )
        })
    }

    /// Creates a ring whose alpha falls from 1 at `inner_radius` to 0 at `outer_radius`.
    pub fn halo([inner_radius, outer_radius]: [f32; 2]) -> Self {
        Self::grid(6, 72, |u, v| {
            (
                from_polar(inner_radius + (outer_radius - inner_radius) * u, 360.0 * v),
                Vec4::ONE.with_w((1.0 - u).powi(4)),
            )
        })
    }

    /// Creates an ellipse whose alpha falls from 1 at the center to 0 at the edge.
    pub fn radial_glow(radii: Vec2) -> Self {
        Self::grid(6, 24, |u, v| (from_polar(u, 360.0 * v) * radii, Vec4::ONE.with_w((1.0 - u).powi(3))))
    }

    /// Creates a polyline of `width`, with round caps and round joins at its sharp corners.
    pub fn stroke(points: &[Vec2], width: f32) -> Self {
        /// Segments whose directions have a larger cosine share their end edge, and need no round join.
        const MIN_SMOOTH_COSINE: f32 = 0.85;

        let segment_direction = |index: usize| (points[index + 1] - points[index]).normalize();
        let is_smooth = |index: usize| {
            index > 0
                && index + 1 < points.len()
                && segment_direction(index - 1).dot(segment_direction(index)) > MIN_SMOOTH_COSINE
        };

        let mut mesh = Self::default();
        for (segment_index, &[start, end]) in points.array_windows().enumerate() {
            let [start_offset, end_offset] = [segment_index, segment_index + 1].map(|index| {
                let tangent = if is_smooth(index) {
                    (segment_direction(index - 1) + segment_direction(index)).normalize()
                } else {
                    segment_direction(segment_index)
                };
                tangent.perp() * width / 2.0
            });
            mesh = mesh.append(Self::triangle_fan([
                start - start_offset,
                end - end_offset,
                end + end_offset,
                start + start_offset,
            ]));
        }

        for (index, &point) in points.iter().enumerate() {
            if !is_smooth(index) {
                mesh = mesh.append(Self::disc(width / 2.0).translate(point));
            }
        }
        mesh
    }

    /// Appends the triangles of `other`, which are drawn over the existing ones.
    pub fn append(mut self, other: Self) -> Self {
        let base_vertex = self.vertices.len() as u32;
        self.indices.extend(other.indices.iter().map(|index| base_vertex + index));
        self.vertices.extend(other.vertices);
        self
    }

    pub fn translate(mut self, offset: impl Into<Vec2>) -> Self {
        let offset = offset.into();
        for vertex in &mut self.vertices {
            vertex.position += offset;
        }
        self
    }

    /// Multiplies the vertex colors by the sRGB color `0xRRGGBB`.
    pub fn tint(self, srgb: u32) -> Self {
        self.tint_with(|_| linear_rgba(srgb))
    }

    /// Multiplies the vertex colors by a vertical gradient through two stops, each a Y coordinate and an sRGB color.
    pub fn tint_gradient(self, (bottom_y, bottom_color): (f32, u32), (top_y, top_color): (f32, u32)) -> Self {
        self.tint_with(|position| {
            let fraction = ((position.y - bottom_y) / (top_y - bottom_y)).clamp(0.0, 1.0);
            linear_rgba(bottom_color).lerp(linear_rgba(top_color), fraction)
        })
    }

    /// Multiplies each vertex color by the linear color that `compute_color` returns for its position.
    pub fn tint_with(mut self, compute_color: impl Fn(Vec2) -> Vec4) -> Self {
        for vertex in &mut self.vertices {
            vertex.color *= compute_color(vertex.position);
        }
        self
    }
}

impl FromIterator<FlatMesh> for FlatMesh {
    fn from_iter<I: IntoIterator<Item = FlatMesh>>(meshes: I) -> Self {
        meshes.into_iter().fold(Self::default(), Self::append)
    }
}

impl From<FlatMesh> for Mesh {
    fn from(FlatMesh { vertices, indices }: FlatMesh) -> Self {
        let positions = vertices.iter().map(|vertex| vertex.position.extend(0.0)).collect();
        let colors = vertices.iter().map(|vertex| Color::from(vertex.color)).collect();
        Self::new(Vertices { positions, colors, ..Vertices::default() }, indices)
    }
}
