//! Procedural meshes. Each is centered on the origin, and has normals and one set of texture coordinates.

use super::mesh::Mesh;
use glam::{Vec2, Vec3, vec2, vec3};
use std::f32::consts::{PI, TAU};

const MIN_SPHERE_SEGMENTS: u32 = 3;
const MAX_SPHERE_SEGMENTS: u32 = 1024;

/// A point of a parametric surface.
struct SurfacePoint {
    position: Vec3,
    normal: Vec3,
}

impl Mesh {
    /// Creates a cube whose edges have the length `size`.
    pub fn cube(size: f32) -> Self {
        Self::cuboid(Vec3::splat(size))
    }

    /// Creates an axis-aligned box whose edge lengths are `size`. Each face has four vertices and the UV range `0..=1`.
    pub fn cuboid(size: Vec3) -> Self {
        let mut mesh = Self::default();
        // `up` is the direction of the texture's top edge on the two faces that are perpendicular to `axis`.
        for (axis, up) in [(Vec3::X, Vec3::Y), (Vec3::Y, Vec3::NEG_Z), (Vec3::Z, Vec3::Y)] {
            for normal in [axis, -axis] {
                let right = up.cross(normal);
                mesh.append_grid(1, 1, |uv| {
                    let unit_cube_position = normal / 2.0 + right * (uv.x - 0.5) + up * (0.5 - uv.y);
                    SurfacePoint { position: unit_cube_position * size, normal }
                });
            }
        }
        mesh
    }

    /// Creates a rectangle in the XY plane that faces +Z. `size` is its width and height.
    pub fn quad(size: Vec2) -> Self {
        let mut mesh = Self::default();
        mesh.append_grid(1, 1, |uv| {
            let position = vec2(uv.x - 0.5, 0.5 - uv.y) * size;
            SurfacePoint { position: position.extend(0.0), normal: Vec3::Z }
        });
        mesh
    }

    /// Creates a UV sphere with its poles on the Y axis.
    ///
    /// `segments` is the number of faces around the equator, and is clamped to `3..=1024`. There are half as many
    /// rings, rounded up.
    pub fn sphere(radius: f32, segments: u32) -> Self {
        let segment_count = segments.clamp(MIN_SPHERE_SEGMENTS, MAX_SPHERE_SEGMENTS);
        let ring_count = segment_count.div_ceil(2);
        let mut mesh = Self::default();
        mesh.append_grid(segment_count, ring_count, |uv| {
            let (sin_azimuth, cos_azimuth) = (uv.x * TAU).sin_cos();
            let (sin_polar, cos_polar) = (uv.y * PI).sin_cos();
            let normal = vec3(sin_azimuth * sin_polar, cos_polar, cos_azimuth * sin_polar);
            SurfacePoint { position: normal * radius, normal }
        });
        mesh
    }

    /// Appends a grid of `column_count` by `row_count` cells, each with two triangles. `evaluate_surface` maps texture
    /// coordinates in `0..=1` to a point of the surface.
    fn append_grid(&mut self, column_count: u32, row_count: u32, evaluate_surface: impl Fn(Vec2) -> SurfacePoint) {
        let vertices_per_row = column_count + 1;
        for row_index in 0..=row_count {
            for column_index in 0..=column_count {
                // Each vertex outside the last row and the last column is the top left corner of a cell.
                if row_index < row_count && column_index < column_count {
                    let top_left = self.vertices.positions.len() as u32;
                    let top_right = top_left + 1;
                    let bottom_left = top_left + vertices_per_row;
                    let bottom_right = bottom_left + 1;
                    self.indices.extend([top_left, bottom_left, bottom_right, top_left, bottom_right, top_right]);
                }

                let uv = vec2(column_index as f32 / column_count as f32, row_index as f32 / row_count as f32);
                let point = evaluate_surface(uv);
                self.vertices.positions.push(point.position);
                self.vertices.normals.push(point.normal);
                self.vertices.uv0.push(uv);
            }
        }
    }
}
