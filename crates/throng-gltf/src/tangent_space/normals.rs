//! Replaces normals that are NaN, infinite or zero, which exporters write for degenerate geometry.

use super::split::split_vertices;
use crate::error::ErrorKind;
use crate::limits::MemoryBudget;
use throng::glam::{Vec3, Vec4};
use throng::{Mesh, Topology};

/// The normal of a point, a line or a triangle without area.
const FALLBACK_NORMAL: Vec3 = Vec3::Y;

/// Replaces each invalid normal of `mesh` with the flat normal of each triangle that uses it, and returns their
/// count. The indices of `mesh` must be in range.
pub(crate) fn repair_normals(mesh: &mut Mesh, budget: &MemoryBudget) -> Result<usize, ErrorKind> {
    let invalid_count = mesh.vertices.normals.iter().filter(|&&normal| !is_valid_normal(normal)).count();
    if invalid_count == 0 {
        return Ok(0);
    }

    // A mesh without normals is flat shaded in every pose, and glTF ignores its tangents.
    if invalid_count == mesh.vertices.normals.len() {
        mesh.vertices.normals = Vec::new();
        mesh.vertices.tangents = Vec::new();
        for target in &mut mesh.targets {
            target.normals = Vec::new();
            target.tangents = Vec::new();
        }
        return Ok(invalid_count);
    }

    // The morph deltas of an invalid normal are relative to a value that is being replaced.
    for target in &mut mesh.targets {
        for (delta, &normal) in target.normals.iter_mut().zip(&mesh.vertices.normals) {
            if !is_valid_normal(normal) {
                *delta = Vec3::ZERO;
            }
        }
    }

    budget.reserve::<Vec4>(mesh.indices.len())?;
    let mut corner_normals = Vec::with_capacity(mesh.indices.len());
    for vertex_indices in mesh.indices.chunks(mesh.topology.indices_per_primitive()) {
        for &vertex_index in vertex_indices {
            let normal = mesh.vertices.normals[vertex_index as usize];
            let normal = if is_valid_normal(normal) { normal } else { compute_flat_normal(mesh, vertex_indices) };
            corner_normals.push(normal.extend(0.0));
        }
    }
    let normals = split_vertices(mesh, &corner_normals, budget)?;
    mesh.vertices.normals = normals.into_iter().map(Vec4::truncate).collect();
    Ok(invalid_count)
}

fn is_valid_normal(normal: Vec3) -> bool {
    normal.try_normalize().is_some()
}

/// Returns the normal of the point, line or triangle that consists of `vertex_indices`.
fn compute_flat_normal(mesh: &Mesh, vertex_indices: &[u32]) -> Vec3 {
    let (Topology::Triangles, Ok(triangle)) = (mesh.topology, <[u32; 3]>::try_from(vertex_indices)) else {
        return FALLBACK_NORMAL;
    };
    let [first, second, third] = triangle.map(|vertex_index| mesh.vertices.positions[vertex_index as usize].as_dvec3());
    (second - first).cross(third - first).try_normalize().map_or(FALLBACK_NORMAL, |normal| normal.as_vec3())
}
