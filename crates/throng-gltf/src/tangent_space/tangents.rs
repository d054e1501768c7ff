//! Generates missing and invalid tangents with MikkTSpace, as glTF specifies.

use super::split::split_vertices;
use crate::decoder::catch_decoder_panic;
use crate::error::ErrorKind;
use crate::limits::{MemoryBudget, check_available_memory};
use bevy_mikktspace::TangentSpace;
use std::collections::HashMap;
use throng::glam::{Mat2, Mat3, Vec2, Vec3, Vec4};
use throng::{Mesh, Topology, UvSet};

/// An estimate of the temporary memory that MikkTSpace uses for each triangle corner.
const WORKING_BYTES_PER_CORNER: usize = 128;

/// MikkTSpace takes quadratic time in the number of triangles at a vertex. It is run only if the mean of that number
/// over all corners is within this limit.
const MAX_MEAN_VALENCE: u64 = 1024;

/// The texture coordinates that tangents are aligned with: those with which the normal map is sampled.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct TangentBasis {
    uv_set: UvSet,
    /// The bits of the linear part of the UV transform, in column-major order.
    matrix_bits: [u32; 4],
}

impl TangentBasis {
    pub fn new(uv_set: UvSet, uv_matrix: Mat2) -> Self {
        // Tiling changes no direction, so materials that differ only in their tiling share a mesh.
        let [u_scale, v_from_u, u_from_v, v_scale] = uv_matrix.to_cols_array();
        let is_tiling = u_scale > 0.0 && v_scale > 0.0 && v_from_u == 0.0 && u_from_v == 0.0;
        let matrix = if is_tiling { Mat2::IDENTITY } else { uv_matrix };
        Self { uv_set, matrix_bits: matrix.to_cols_array().map(f32::to_bits) }
    }

    /// Returns the texture coordinates of `mesh` with v pointing up, as MikkTSpace and normal maps expect.
    fn transform_uvs(self, mesh: &Mesh) -> Vec<Vec2> {
        let matrix = Mat2::from_cols_array(&self.matrix_bits.map(f32::from_bits));
        let uvs = if self.uv_set == UvSet::Uv0 { &mesh.vertices.uv0 } else { &mesh.vertices.uv1 };
        uvs.iter().map(|&uv| matrix * uv * Vec2::new(1.0, -1.0)).collect()
    }
}

/// Returns whether `tangent` has a direction and a handedness.
pub(crate) fn is_valid_tangent(tangent: Vec4) -> bool {
    tangent.is_finite() && tangent.w != 0.0 && tangent.truncate().try_normalize().is_some()
}

/// Generates the tangents of `mesh` that are missing or zero, and splits vertices where the tangent is discontinuous.
///
/// Without `basis`, or if MikkTSpace does not apply to the mesh, an incomplete set of tangents is removed instead.
/// The shader then derives them for each triangle, which is exact for a flat shaded mesh.
pub(crate) fn generate_tangents(
    mesh: &mut Mesh,
    basis: Option<TangentBasis>,
    budget: &MemoryBudget,
) -> Result<(), ErrorKind> {
    let has_tangents = !mesh.vertices.tangents.is_empty();
    if has_tangents && !mesh.vertices.tangents.contains(&Vec4::ZERO) {
        return Ok(());
    }

    let corner_tangents = match basis {
        Some(basis) => compute_corner_tangents(mesh, basis, budget)?,
        None => None,
    };
    let Some(corner_tangents) = corner_tangents else {
        mesh.vertices.tangents = Vec::new();
        for target in &mut mesh.targets {
            target.tangents = Vec::new();
        }
        return Ok(());
    };

    mesh.vertices.tangents = split_vertices(mesh, &corner_tangents, budget)?;
    if !has_tangents {
        for target_index in 0..mesh.targets.len() {
            if !mesh.targets[target_index].positions.is_empty() {
                budget.reserve::<Vec3>(mesh.vertices.positions.len())?;
                mesh.targets[target_index].tangents =
                    compute_tangent_deltas(mesh, &mesh.targets[target_index].positions);
            }
        }
    }
    Ok(())
}

/// Returns a tangent for each index of `mesh`, or `None` if MikkTSpace does not apply. Nonzero tangents are kept.
fn compute_corner_tangents(
    mesh: &Mesh,
    basis: TangentBasis,
    budget: &MemoryBudget,
) -> Result<Option<Vec<Vec4>>, ErrorKind> {
    let uvs = basis.transform_uvs(mesh);
    let has_uvs = !uvs.is_empty() && uvs.iter().all(|uv| uv.is_finite());
    if mesh.topology != Topology::Triangles || mesh.vertices.normals.is_empty() || !has_uvs {
        return Ok(None);
    }
    mesh.validate()?;
    check_available_memory((mesh.indices.len() * WORKING_BYTES_PER_CORNER) as u64)?;
    budget.reserve::<Vec4>(mesh.indices.len())?;
    if compute_mean_valence(mesh, &uvs) > MAX_MEAN_VALENCE {
        return Ok(None);
    }

    catch_decoder_panic("mesh", || {
        let mut job = TangentJob { mesh, uvs: &uvs, corner_tangents: vec![Vec4::ZERO; mesh.indices.len()] };
        let result = bevy_mikktspace::generate_tangents(&mut job);
        Ok(result.ok().map(|()| job.corner_tangents))
    })
}

/// Returns the mean, over all corners, of the number of corners with the same position and texture coordinates.
fn compute_mean_valence(mesh: &Mesh, uvs: &[Vec2]) -> u64 {
    let mut corner_counts = vec![0; uvs.len()];
    for &vertex_index in &mesh.indices {
        corner_counts[vertex_index as usize] += 1;
    }

    let mut valences: HashMap<_, u64> = HashMap::with_capacity(uvs.len());
    for ((position, uv), corner_count) in mesh.vertices.positions.iter().zip(uvs).zip(corner_counts) {
        let key = [position.x, position.y, position.z, uv.x, uv.y].map(f32::to_bits);
        *valences.entry(key).or_default() += corner_count;
    }
    let total: u64 = valences.values().map(|valence| valence * valence).sum();
    total / mesh.indices.len() as u64
}

/// The input and output of MikkTSpace.
struct TangentJob<'a> {
    mesh: &'a Mesh,
    uvs: &'a [Vec2],
    corner_tangents: Vec<Vec4>,
}

impl TangentJob<'_> {
    fn vertex_index(&self, triangle_index: usize, corner_index: usize) -> usize {
        self.mesh.indices[3 * triangle_index + corner_index] as usize
    }
}

impl bevy_mikktspace::Geometry for TangentJob<'_> {
    fn num_faces(&self) -> usize {
        self.mesh.indices.len() / 3
    }

    fn num_vertices_of_face(&self, _triangle_index: usize) -> usize {
        3
    }

    fn position(&self, triangle_index: usize, corner_index: usize) -> [f32; 3] {
        self.mesh.vertices.positions[self.vertex_index(triangle_index, corner_index)].into()
    }

    fn normal(&self, triangle_index: usize, corner_index: usize) -> [f32; 3] {
        self.mesh.vertices.normals[self.vertex_index(triangle_index, corner_index)].normalize().into()
    }

    fn tex_coord(&self, triangle_index: usize, corner_index: usize) -> [f32; 2] {
        self.uvs[self.vertex_index(triangle_index, corner_index)].into()
    }

    fn set_tangent(&mut self, space: Option<TangentSpace>, triangle_index: usize, corner_index: usize) {
        let vertex_index = self.vertex_index(triangle_index, corner_index);
        let existing = self.mesh.vertices.tangents.get(vertex_index).copied().filter(|tangent| *tangent != Vec4::ZERO);
        let generated = space.map(|space| Vec4::from(space.tangent_encoded())).filter(|tangent| tangent.is_finite());
        // A triangle without area in UV space has no tangent. With a zero tangent, the normal map leaves it flat.
        self.corner_tangents[3 * triangle_index + corner_index] = existing.or(generated).unwrap_or(Vec4::W);
    }
}

/// Returns the change of each tangent of `mesh` under a morph target with `position_deltas`. A tangent follows the
/// deformation of the triangles at its vertex, which takes linear time and needs no further vertex splits.
fn compute_tangent_deltas(mesh: &Mesh, position_deltas: &[Vec3]) -> Vec<Vec3> {
    let tangents = &mesh.vertices.tangents;
    let mut sums = vec![Vec3::ZERO; tangents.len()];
    for triangle in mesh.indices.as_chunks::<3>().0 {
        let triangle = triangle.map(|vertex_index| vertex_index as usize);
        if triangle.iter().all(|&vertex_index| position_deltas[vertex_index] == Vec3::ZERO) {
            continue;
        }
        let base_frame = compute_triangle_frame(triangle.map(|index| mesh.vertices.positions[index]));
        let morphed_frame =
            compute_triangle_frame(triangle.map(|index| mesh.vertices.positions[index] + position_deltas[index]));
        let deformation = morphed_frame * base_frame.inverse_or_zero();
        for vertex_index in triangle {
            sums[vertex_index] += (deformation * tangents[vertex_index].truncate()).normalize_or_zero();
        }
    }

    // A vertex that the target does not affect keeps a zero delta, so that the target stays sparse.
    let to_delta =
        |(sum, tangent): (&Vec3, &Vec4)| sum.try_normalize().map_or(Vec3::ZERO, |sum| sum - tangent.truncate());
    sums.iter().zip(tangents).map(to_delta).collect()
}

/// Returns a matrix whose columns are two edges of a triangle and a normal that is as long as the first.
fn compute_triangle_frame([first, second, third]: [Vec3; 3]) -> Mat3 {
    let first_edge = second - first;
    let second_edge = third - first;
    Mat3::from_cols(first_edge, second_edge, first_edge.cross(second_edge).normalize_or_zero() * first_edge.length())
}
