//! Duplicates vertices whose triangle corners need different attribute values.

use crate::error::ErrorKind;
use crate::limits::MemoryBudget;
use std::collections::HashMap;
use throng::glam::Vec4;
use throng::{Mesh, Vertices};

/// Duplicates vertices of `mesh` until all corners that share a vertex have the same entry in `corner_values`, which
/// has one entry for each index. Returns that value for each vertex. Existing vertices keep their indices.
pub(super) fn split_vertices(
    mesh: &mut Mesh,
    corner_values: &[Vec4],
    budget: &MemoryBudget,
) -> Result<Vec<Vec4>, ErrorKind> {
    let mut vertex_values: Vec<Option<Vec4>> = vec![None; mesh.vertices.positions.len()];
    // For each duplicate, this has the index of the vertex that it copies.
    let mut source_indices = Vec::new();
    let mut duplicate_indices = HashMap::new();

    for (vertex_index, &value) in mesh.indices.iter_mut().zip(corner_values) {
        let source_index = *vertex_index as usize;
        let first_value = *vertex_values[source_index].get_or_insert(value);
        if first_value != value {
            let key = (source_index, value.to_array().map(f32::to_bits));
            *vertex_index = *duplicate_indices.entry(key).or_insert_with(|| {
                source_indices.push(source_index);
                vertex_values.push(Some(value));
                vertex_values.len() as u32 - 1
            });
        }
    }

    let Vertices { positions, normals, tangents, uv0, uv1, colors, influences } = &mut mesh.vertices;
    append_copies(positions, &source_indices, budget)?;
    append_copies(normals, &source_indices, budget)?;
    append_copies(tangents, &source_indices, budget)?;
    append_copies(uv0, &source_indices, budget)?;
    append_copies(uv1, &source_indices, budget)?;
    append_copies(colors, &source_indices, budget)?;
    append_copies(influences, &source_indices, budget)?;
    for target in &mut mesh.targets {
        for deltas in [&mut target.positions, &mut target.normals, &mut target.tangents] {
            append_copies(deltas, &source_indices, budget)?;
        }
    }
    Ok(vertex_values.into_iter().map(Option::unwrap_or_default).collect())
}

/// Appends a copy of each entry at `source_indices` to `values`. An absent attribute stays empty.
fn append_copies<T: Copy>(
    values: &mut Vec<T>,
    source_indices: &[usize],
    budget: &MemoryBudget,
) -> Result<(), ErrorKind> {
    if !values.is_empty() {
        budget.reserve::<T>(source_indices.len())?;
        values.reserve_exact(source_indices.len());
        for &source_index in source_indices {
            values.push(values[source_index]);
        }
    }
    Ok(())
}
