//! The mesh data that a backend receives from a plan.

use super::mesh::Mesh;
use super::pool::{Pool, PoolId};
use super::stored_mesh::StoredMesh;
use super::vertex_layout::VertexLayout;
use super::vertex_packing::{VertexSource, pack_vertices};
use std::ops::Range;

/// The alignment in bytes that graphics APIs require for the offset and the size of a buffer write.
const BUFFER_WRITE_ALIGNMENT: usize = 4;

/// The parts of a mesh that have changed since the last committed plan.
pub(super) struct MeshChanges {
    /// A range of vertex indices that covers all changed vertices.
    pub dirty_vertices: Range<usize>,
    pub indices_dirty: bool,
}

impl MeshChanges {
    /// Returns changes that cover all vertices and indices of `mesh`.
    pub fn whole_mesh(mesh: &Mesh) -> Self {
        Self { dirty_vertices: 0..mesh.vertices.positions.len(), indices_dirty: true }
    }
}

/// A mesh of a scene, with the location of its unmerged copy on the GPU.
#[non_exhaustive]
pub struct MeshInfo<'a> {
    /// The vertices, indices and morph targets.
    pub mesh: &'a Mesh,
    /// The vertex layout of `pool`.
    pub layout: VertexLayout,
    /// The pool that holds the unmerged copy.
    pub pool: PoolId,
    /// The range of the mesh's indices in the index buffer of `pool`.
    pub index_range: Range<u32>,
    /// The highest skin joint index that the mesh uses, plus 1. It is 0 if the mesh has no influences.
    pub joint_count: usize,
}

/// Mesh data that a backend must write into the buffers of a pool.
///
/// A backend can use [`pack_vertices`](Self::pack_vertices) and [`pack_indices`](Self::pack_indices), or read `mesh`
/// and use its own vertex format.
pub struct MeshUpload<'a> {
    /// The destination pool, as in [`Draw::pool`](crate::Draw::pool).
    pub pool: PoolId,
    /// The layout and capacity of the pool. If they differ from the backend's buffers, it must recreate those buffers.
    pub buffers: Pool,
    /// The source mesh.
    pub mesh: &'a Mesh,
    /// The vertices to write, as indices into the attributes of `mesh`.
    pub dirty_vertices: Range<usize>,
    /// The index of the mesh's vertex 0 in the pool's vertex buffer.
    pub first_vertex: u32,
    /// The value of every vertex's [`InstanceId`](super::VertexAttribute::InstanceId) attribute in a merged pool. It is
    /// the object's instance id or, for a backend that uses uniform arrays, the object's slot in its batch.
    pub instance_id: u32,
    /// For each vertex, the address of its first morph delta.
    delta_addresses: &'a [u32],
    /// The offset of the mesh's indices in the pool's index buffer, or `None` if no indices are to be written.
    first_index: Option<u32>,
}

impl<'a> MeshUpload<'a> {
    /// Describes the upload of `changes` to the mesh's own allocation, whose pool is `buffers`.
    pub(super) fn for_unmerged_copy(buffers: Pool, stored: &'a StoredMesh, changes: &MeshChanges) -> Self {
        let allocation = &stored.allocation;
        Self {
            pool: allocation.pool,
            buffers,
            mesh: &stored.mesh,
            dirty_vertices: changes.dirty_vertices.clone(),
            first_vertex: allocation.vertices.start,
            instance_id: 0,
            delta_addresses: &stored.deformation.delta_addresses,
            first_index: changes.indices_dirty.then_some(allocation.indices.start),
        }
    }

    /// Describes the upload of all vertices of a mesh to the pool of a merged batch. It has no indices, because merged
    /// draws read an index stream.
    pub(crate) fn for_merged_copy(
        pool: PoolId,
        buffers: Pool,
        stored: &'a StoredMesh,
        first_vertex: u32,
        instance_id: u32,
    ) -> Self {
        Self {
            pool,
            buffers,
            mesh: &stored.mesh,
            dirty_vertices: 0..stored.mesh.vertices.positions.len(),
            first_vertex,
            instance_id,
            delta_addresses: &stored.deformation.delta_addresses,
            first_index: None,
        }
    }

    /// Replaces the contents of `output` with the dirty vertices, packed in the pool's layout. Returns the byte offset
    /// in the vertex buffer at which to write them.
    pub fn pack_vertices(&self, output: &mut Vec<u8>) -> u64 {
        let layout = self.buffers.layout;
        let source = VertexSource {
            vertices: &self.mesh.vertices,
            delta_addresses: self.delta_addresses,
            instance_id: self.instance_id,
        };
        pack_vertices(layout, &source, self.dirty_vertices.clone(), output);

        let first_written_vertex = u64::from(self.first_vertex) + self.dirty_vertices.start as u64;
        first_written_vertex * layout.stride() as u64
    }

    /// Replaces the contents of `output` with the indices, and returns the byte offset in the index buffer at which to
    /// write them. `output` is empty if there are no indices to write.
    ///
    /// Each index has `first_vertex` added to it, and has the pool's index size. The data is padded to a multiple of 4
    /// bytes.
    pub fn pack_indices(&self, output: &mut Vec<u8>) -> u64 {
        output.clear();
        let Some(first_index) = self.first_index else { return 0 };

        let rebased_indices = self.mesh.indices.iter().map(|index| index + self.first_vertex);
        if self.buffers.has_32_bit_indices() {
            output.extend(rebased_indices.flat_map(u32::to_le_bytes));
        } else {
            output.extend(rebased_indices.flat_map(|index| (index as u16).to_le_bytes()));
        }
        output.resize(self.index_byte_count(), 0);
        u64::from(first_index) * self.buffers.bytes_per_index() as u64
    }

    /// The total size of the packed vertices and indices.
    pub(crate) fn byte_count(&self) -> usize {
        self.dirty_vertices.len() * self.buffers.layout.stride() + self.index_byte_count()
    }

    /// The size of the packed indices, including the padding.
    fn index_byte_count(&self) -> usize {
        if self.first_index.is_none() {
            return 0;
        }
        (self.mesh.indices.len() * self.buffers.bytes_per_index()).next_multiple_of(BUFFER_WRITE_ALIGNMENT)
    }
}
