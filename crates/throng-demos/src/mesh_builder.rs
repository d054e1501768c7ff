//! Builds meshes procedurally, from vertex-colored primitives that are transformed, tinted and concatenated.

use crate::math::{direction_from_yaw, linear_rgb};
use rustc_hash::FxHashMap;
use std::f32::consts::{FRAC_PI_2, PI, TAU};
use throng::glam::{Affine3, IVec3, Quat, Vec2, Vec3, vec2, vec3};
use throng::{Mesh, Vertices};

/// Attributes are multiplied by this and rounded before they are compared, so positions match within 0.1 mm.
const QUANTIZATION_SCALE: f32 = 1e4;

#[derive(Clone, Copy)]
struct Vertex {
    position: Vec3,
    normal: Vec3,
    uv: Vec2,
    /// The color in linear RGB.
    color: Vec3,
}

/// An indexed triangle list under construction.
///
/// Unless a constructor documents otherwise, a primitive is white and flat-shaded, and its base is centered on the origin
/// with +Y up. Width is along X, height along Y and depth along Z. Angles are in radians.
#[derive(Clone, Default)]
pub struct MeshBuilder {
    vertices: Vec<Vertex>,
    indices: Vec<u32>,
}

impl MeshBuilder {
    /// Creates a convex polygon from `corners` in counter-clockwise order. The result is empty if it has no area.
    pub fn polygon(corners: &[Vec3]) -> Self {
        let mut corners = corners.to_vec();
        corners.dedup();
        if corners.first() == corners.last() {
            corners.pop();
        }

        let fan = 2..corners.len();
        let area_vector: Vec3 =
            fan.clone().map(|index| (corners[index - 1] - corners[0]).cross(corners[index] - corners[0])).sum();
        let Some(normal) = area_vector.try_normalize() else { return Self::default() };

        let create_vertex = |&position| Vertex { position, normal, uv: Vec2::ZERO, color: Vec3::ONE };
        Self {
            vertices: corners.iter().map(create_vertex).collect(),
            indices: fan.flat_map(|index| [0, index as u32 - 1, index as u32]).collect(),
        }
    }

    /// Creates a rectangle in the plane y = 0 that faces +Y.
    pub fn horizontal_quad(width: f32, depth: f32) -> Self {
        Self::polygon(&rectangle_ring(width, depth, 0.0))
    }

    /// Creates a rectangle in the plane z = 0 that faces +Z.
    pub fn vertical_quad(width: f32, height: f32) -> Self {
        let x = width / 2.0;
        Self::polygon(&[vec3(-x, 0.0, 0.0), vec3(x, 0.0, 0.0), vec3(x, height, 0.0), vec3(-x, height, 0.0)])
    }

    /// Connects consecutive `rings` with quads, and leaves both ends open. The rings are ordered bottom to top, have
    /// the same point count, and are counter-clockwise when viewed from above.
    pub fn loft<R: AsRef<[Vec3]>>(rings: &[R]) -> Self {
        let mut surface = Self::default();
        for [lower, upper] in rings.array_windows() {
            let lower = lower.as_ref();
            let upper = upper.as_ref();
            for index in 0..lower.len() {
                let next_index = (index + 1) % lower.len();
                surface =
                    surface.append(Self::polygon(&[lower[index], lower[next_index], upper[next_index], upper[index]]));
            }
        }
        surface
    }

    /// Creates a loft whose last ring is closed with a polygon.
    fn capped_loft<R: AsRef<[Vec3]>>(rings: &[R]) -> Self {
        let cap = rings.last().map(|ring| Self::polygon(ring.as_ref())).unwrap_or_default();
        Self::loft(rings).append(cap)
    }

    /// Creates a loft with a closed top from rectangular `sections`, each `[width, depth, y]`.
    pub fn rectangular_loft(sections: &[[f32; 3]]) -> Self {
        let rings: Vec<_> = sections.iter().map(|&[width, depth, y]| rectangle_ring(width, depth, y)).collect();
        Self::capped_loft(&rings)
    }

    /// Creates a closed box.
    pub fn cuboid(width: f32, height: f32, depth: f32) -> Self {
        let bottom = Self::horizontal_quad(width, depth).rotate(Vec3::X, PI);
        Self::rectangular_loft(&[[width, depth, 0.0], [width, depth, height]]).append(bottom)
    }

    /// Creates a smooth-shaded box with an open bottom, whose edges are arcs of `radius` with `segment_count` segments.
    pub fn rounded_box(size: Vec3, radius: f32, segment_count: u32) -> Self {
        let quadrant_angles = |quadrant: f32| {
            (0..=segment_count).map(move |step| (quadrant + step as f32 / segment_count as f32) * FRAC_PI_2)
        };
        let corner_centers = rectangle_ring(size.x - 2.0 * radius, size.z - 2.0 * radius, 0.0);
        let build_ring = |pitch: f32, center_y: f32| {
            let mut ring = Vec::new();
            for (quadrant, corner_center) in corner_centers.into_iter().enumerate() {
                for yaw in quadrant_angles(quadrant as f32) {
                    let direction = direction_from_yaw(yaw) * pitch.cos().max(0.0) + Vec3::Y * pitch.sin();
                    ring.push(corner_center + (direction * radius + Vec3::Y * center_y));
                }
            }
            ring
        };

        let lower_rings = quadrant_angles(-1.0).map(|pitch| build_ring(pitch, radius));
        let upper_rings = quadrant_angles(0.0).map(|pitch| build_ring(pitch, size.y - radius));
        let rings: Vec<_> = lower_rings.chain(upper_rings).collect();
        Self::capped_loft(&rings).smooth_normals()
    }

    /// Creates a surface of revolution about the Y axis. `profile` has `[radius, y]` points, ordered bottom to top. A
    /// radius of 0 closes that end.
    pub fn lathe(profile: &[[f32; 2]], side_count: u32) -> Self {
        let build_ring = |&[radius, y]: &[f32; 2]| -> Vec<Vec3> {
            (0..side_count)
                .map(|side| direction_from_yaw(TAU * side as f32 / side_count as f32) * radius + Vec3::Y * y)
                .collect()
        };
        let rings: Vec<_> = profile.iter().map(build_ring).collect();
        Self::loft(&rings)
    }

    /// Creates a flat-shaded UV sphere centered on the origin, with `band_count` bands of latitude.
    pub fn faceted_sphere(radius: f32, side_count: u32, band_count: u32) -> Self {
        let mut profile = Vec::new();
        for band in 0..=band_count {
            let (sin, cos) = (PI * band as f32 / band_count as f32).sin_cos();
            // The sine of pi is not exactly 0 in floating point, which would leave the top open.
            let ring_radius = if band == band_count { 0.0 } else { sin * radius };
            profile.push([ring_radius, -cos * radius]);
        }
        Self::lathe(&profile, side_count)
    }

    /// Creates a smooth-shaded ellipsoid centered on the origin.
    pub fn ellipsoid(radii: Vec3, side_count: u32) -> Self {
        Self::faceted_sphere(1.0, side_count, (side_count * 2).div_ceil(3)).smooth_normals().scale(radii)
    }

    /// Creates a smooth-shaded sphere centered on the origin.
    pub fn sphere(radius: f32, side_count: u32) -> Self {
        Self::ellipsoid(Vec3::splat(radius), side_count)
    }

    /// Creates a smooth-shaded tube with open ends. `path` maps a parameter from 0 to 1 to a center and a radius.
    /// `reference_axis` orients the rings, so the path must never be parallel to it.
    pub fn tube(segment_count: u32, side_count: u32, reference_axis: Vec3, path: impl Fn(f32) -> (Vec3, f32)) -> Self {
        /// The parameter step of the central difference that estimates the tangent.
        const TANGENT_STEP: f32 = 1e-3;

        let build_ring = |step: u32| -> Vec<Vec3> {
            let fraction = step as f32 / segment_count as f32;
            let (center, radius) = path(fraction);
            let tangent = (path(fraction + TANGENT_STEP).0 - path(fraction - TANGENT_STEP).0).normalize();
            let radial_offset = reference_axis.reject_from(tangent).normalize() * radius;
            (0..side_count)
                .map(|side| center + radial_offset.rotate_axis(tangent, TAU * side as f32 / side_count as f32))
                .collect()
        };
        let rings: Vec<_> = (0..=segment_count).map(build_ring).collect();
        Self::loft(&rings).smooth_normals()
    }

    /// Creates a smooth-shaded torus about the Y axis, centered on the origin.
    pub fn torus(major_radius: f32, minor_radius: f32, segment_count: u32, side_count: u32) -> Self {
        Self::tube(segment_count, side_count, Vec3::Y, |fraction| {
            (direction_from_yaw(TAU * fraction) * major_radius, minor_radius)
        })
    }

    /// Keeps only the triangles whose centroid satisfies `predicate`.
    pub fn retain_triangles(mut self, predicate: impl Fn(Vec3) -> bool) -> Self {
        let mut retained_indices = Vec::new();
        for triangle in self.indices.chunks(3) {
            let position_sum: Vec3 = triangle.iter().map(|&index| self.vertices[index as usize].position).sum();
            if predicate(position_sum / 3.0) {
                retained_indices.extend_from_slice(triangle);
            }
        }
        self.indices = retained_indices;
        self
    }

    /// Appends a copy of each triangle with reversed winding and normals.
    pub fn add_back_faces(self) -> Self {
        let mut back_faces = self.clone().modify_vertices(|vertex| vertex.normal = -vertex.normal);
        back_faces.indices.reverse();
        self.append(back_faces)
    }

    /// Appends the triangles of `other`.
    pub fn append(mut self, other: Self) -> Self {
        let base_vertex = self.vertices.len() as u32;
        self.indices.extend(other.indices.iter().map(|index| base_vertex + index));
        self.vertices.extend(other.vertices);
        self
    }

    /// Returns `copy_count` copies that are rotated evenly about the Y axis. The first is not rotated.
    pub fn repeat_radially(self, copy_count: u32) -> Self {
        (0..copy_count).map(|index| self.clone().rotate(Vec3::Y, TAU * index as f32 / copy_count as f32)).collect()
    }

    fn modify_vertices(mut self, mut modify: impl FnMut(&mut Vertex)) -> Self {
        for vertex in &mut self.vertices {
            modify(vertex);
        }
        self
    }

    /// Transforms positions and normals. The determinant of `transform` must be positive.
    pub fn transform(self, transform: Affine3) -> Self {
        let normal_matrix = transform.matrix3.inverse().transpose();
        self.modify_vertices(|vertex| {
            vertex.position = transform.transform_point3(vertex.position);
            vertex.normal = (normal_matrix * vertex.normal).normalize();
        })
    }

    /// Scales about the origin by `factors`, which must be positive.
    pub fn scale(self, factors: Vec3) -> Self {
        self.transform(Affine3::from_scale(factors))
    }

    pub fn translate(self, x: f32, y: f32, z: f32) -> Self {
        self.transform(Affine3::from_translation(vec3(x, y, z)))
    }

    /// Rotates by `angle` about the unit vector `axis` through the origin.
    pub fn rotate(self, axis: Vec3, angle: f32) -> Self {
        self.transform(Affine3::from_quat(Quat::from_axis_angle(axis, angle)))
    }

    /// Replaces each position with the result of `deform`. Normals are unchanged, so the deformation must be small.
    pub fn map_positions(self, deform: impl Fn(Vec3) -> Vec3) -> Self {
        self.modify_vertices(|vertex| vertex.position = deform(vertex.position))
    }

    /// Multiplies the vertex colors by the sRGB color `0xRRGGBB`.
    pub fn tint(self, srgb: u32) -> Self {
        let color = linear_rgb(srgb);
        self.tint_with(|_| color)
    }

    /// Multiplies each vertex color by the linear color that `compute_color` returns for its position.
    pub fn tint_with(self, mut compute_color: impl FnMut(Vec3) -> Vec3) -> Self {
        self.modify_vertices(|vertex| vertex.color *= compute_color(vertex.position))
    }

    /// Sets the texture coordinates of each vertex to what `compute_uv` returns for its position.
    pub fn generate_uvs(self, compute_uv: impl Fn(Vec3) -> Vec2) -> Self {
        self.modify_vertices(|vertex| vertex.uv = compute_uv(vertex.position))
    }

    /// Averages the normals of vertices that have the same quantized position.
    pub fn smooth_normals(self) -> Self {
        let position_key = |vertex: &Vertex| (vertex.position * QUANTIZATION_SCALE).round().as_ivec3();
        let mut normal_sums = FxHashMap::<IVec3, Vec3>::default();
        for vertex in &self.vertices {
            *normal_sums.entry(position_key(vertex)).or_default() += vertex.normal;
        }
        self.modify_vertices(|vertex| vertex.normal = normal_sums[&position_key(vertex)].normalize_or(vertex.normal))
    }
}

impl FromIterator<MeshBuilder> for MeshBuilder {
    fn from_iter<I: IntoIterator<Item = MeshBuilder>>(builders: I) -> Self {
        builders.into_iter().fold(Self::default(), Self::append)
    }
}

impl From<MeshBuilder> for Mesh {
    /// Welds vertices whose quantized attributes are equal, and drops those that no triangle references.
    fn from(builder: MeshBuilder) -> Self {
        let mut indices = builder.indices;
        let mut unique_vertices = Vec::new();
        let mut index_by_key = FxHashMap::default();
        for index in &mut indices {
            let vertex = builder.vertices[*index as usize];
            let attributes = [vertex.position, vertex.normal, vertex.uv.extend(0.0), vertex.color];
            let key = attributes.map(|attribute| (attribute * QUANTIZATION_SCALE).round().as_i64vec3());
            *index = *index_by_key.entry(key).or_insert_with(|| {
                unique_vertices.push(vertex);
                unique_vertices.len() as u32 - 1
            });
        }

        let vertices = Vertices {
            positions: unique_vertices.iter().map(|vertex| vertex.position).collect(),
            normals: unique_vertices.iter().map(|vertex| vertex.normal).collect(),
            uv0: unique_vertices.iter().map(|vertex| vertex.uv).collect(),
            colors: unique_vertices.iter().map(|vertex| vertex.color.into()).collect(),
            ..Vertices::default()
        };
        Self::new(vertices, indices)
    }
}

/// Returns the corners of a horizontal rectangle at height `y`, in the order that [`MeshBuilder::loft`] expects.
pub fn rectangle_ring(width: f32, depth: f32, y: f32) -> [Vec3; 4] {
    let unit_corners = [vec2(0.5, 0.5), vec2(0.5, -0.5), vec2(-0.5, -0.5), vec2(-0.5, 0.5)];
    unit_corners.map(|corner| vec3(corner.x * width, y, corner.y * depth))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the enclosed volume, which is positive only if the triangles face outward. An open bottom in the plane y
    /// = 0 does not change it.
    fn compute_signed_volume(builder: &MeshBuilder) -> f32 {
        let mut volume = 0.0;
        for triangle in builder.indices.as_chunks::<3>().0 {
            let [a, b, c] = triangle.map(|index| builder.vertices[index as usize].position);
            volume += a.dot(b.cross(c)) / 6.0;
        }
        volume
    }

    #[test]
    fn primitives_face_outward_and_have_analytic_volume() {
        for (builder, expected) in [
            (MeshBuilder::cuboid(1.0, 2.0, 3.0).translate(4.0, 5.0, 6.0), 6.0),
            (MeshBuilder::rectangular_loft(&[[3.0, 3.0, 0.0], [0.0, 0.0, 1.0]]), 3.0),
            (MeshBuilder::torus(2.0, 0.5, 64, 64), PI * PI),
            (MeshBuilder::faceted_sphere(1.0, 64, 32), 4.0 * PI / 3.0),
            (MeshBuilder::rounded_box(Vec3::splat(3.0), 1.0, 16), 7.0 + 3.0 * PI + 4.0 * PI / 3.0),
        ] {
            let actual = compute_signed_volume(&builder);
            assert!((actual / expected - 1.0).abs() < 0.01, "the volume is {actual}; expected {expected}");
        }
    }
}
