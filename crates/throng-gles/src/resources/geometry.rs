//! Keeps vertex and index buffers in sync with a scene, and caches the vertex arrays that read them.

use super::vertex_array::{IndexFormat, VertexArray, VertexArrayBuffers};
use super::vertex_format::{pack_vertices, stride_words};
use crate::buffer::Buffer;
use crate::context::{GlContext, WORD_BYTES};
use crate::error::{Error, ResourceId};
use crate::program::Program;
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;
use std::ops::Range;
use std::rc::Rc;
use throng::backend::{
    IndexStreamId, IndexStreamUpload, MeshUpload, PendingUploads, PlanReader, Pool, PoolId, UvFormat, VertexLayout,
};
use throng::{Topology, Vertices};

/// The layout of CPU-deformed vertices. It has every attribute except for skinning, so that any mesh fits.
const DEFORMED_LAYOUT: VertexLayout = VertexLayout {
    topology: Topology::Triangles,
    has_normals: true,
    has_tangents: true,
    uv_formats: [UvFormat::Float; 2],
    has_colors: true,
    joint_set_count: 0,
    has_morphs: false,
    is_merged: false,
    has_mixed_attributes: false,
};

/// Identifies the vertex buffer and the index buffer of a draw call.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum GeometrySource {
    /// The vertices and the indices of a pool of unmerged meshes.
    Unmerged { pool: PoolId },
    /// The vertices of a merged batch, with the indices of its visible meshes.
    Merged { pool: PoolId, index_stream: IndexStreamId },
    /// The frame's [`DeformedGeometry`].
    CpuDeformed,
}

/// The meshes that were deformed on the CPU in one frame, packed for upload.
#[derive(Default)]
pub(crate) struct DeformedGeometry {
    /// The vertices, in [`DEFORMED_LAYOUT`].
    vertex_words: Vec<u32>,
    indices: Vec<u32>,
}

impl DeformedGeometry {
    pub fn clear(&mut self) {
        self.vertex_words.clear();
        self.indices.clear();
    }

    /// Appends a mesh, and returns the range of the index buffer that draws it.
    pub fn append_mesh(&mut self, vertices: &Vertices, indices: &[u32]) -> Range<u32> {
        let base_vertex = (self.vertex_words.len() / stride_words(DEFORMED_LAYOUT)) as u32;
        let unused_batch_id = 0;
        pack_vertices(DEFORMED_LAYOUT, vertices, 0..vertices.positions.len(), unused_batch_id, &mut self.vertex_words);

        // OpenGL ES 3.0 has no base vertex parameter, so it is added to the indices.
        let first_index = self.indices.len() as u32;
        self.indices.extend(indices.iter().map(|index| base_vertex + index));
        first_index..self.indices.len() as u32
    }
}

/// The vertex buffer and the index buffer of a pool.
struct PoolBuffers {
    /// The layout and the capacities that the buffers were created with.
    descriptor: Pool,
    vertex_buffer: Buffer,
    index_buffer: Buffer,
}

impl PoolBuffers {
    /// Allocates both buffers with the capacities in `descriptor`. Vertex 0 is zeroed, and all other contents are
    /// undefined.
    fn new(gl: &Rc<GlContext>, descriptor: Pool) -> Result<Self, Error> {
        let stride_bytes = stride_words(descriptor.layout) * WORD_BYTES;
        let vertex_bytes = stride_bytes.saturating_mul(descriptor.vertex_capacity as usize);
        let index_buffer = Buffer::new(gl, descriptor.index_bytes() as usize, glow::STATIC_DRAW)?;
        let vertex_buffer = Buffer::new(gl, vertex_bytes, glow::STATIC_DRAW)?;

        // Unused ranges of an index stream refer to vertex 0. Its batch id indexes uniform arrays, so it must be in
        // range even if no mesh is stored there.
        vertex_buffer.write_bytes(0, &vec![0; stride_bytes.min(vertex_bytes)]);
        Ok(Self { descriptor, vertex_buffer, index_buffer })
    }

    /// The two buffers with their formats, for creating a vertex array.
    fn vertex_array_buffers(&self) -> VertexArrayBuffers<'_> {
        VertexArrayBuffers {
            vertex_buffer: &self.vertex_buffer,
            vertex_layout: self.descriptor.layout,
            index_buffer: &self.index_buffer,
            index_format: if self.descriptor.has_32_bit_indices() { IndexFormat::Uint32 } else { IndexFormat::Uint16 },
        }
    }
}

/// The index buffer of a merged batch in one pass.
struct IndexStreamBuffer {
    buffer: Buffer,
    format: IndexFormat,
}

/// Identifies a cached vertex array. Attribute locations differ between programs, so each program has its own.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct VertexArrayKey {
    source: GeometrySource,
    program_id: u32,
}

/// All vertex buffers, index buffers and vertex arrays of one scene.
#[derive(Default)]
pub(crate) struct GeometryCache {
    pools: FxHashMap<PoolId, PoolBuffers>,
    index_streams: FxHashMap<IndexStreamId, IndexStreamBuffer>,
    /// The buffers for [`DeformedGeometry`]. They are created when a draw first needs them, and grow on upload.
    deformed_buffers: Option<PoolBuffers>,
    vertex_arrays: FxHashMap<VertexArrayKey, Rc<VertexArray>>,
    /// The pools that have new buffers, but whose vertex arrays still refer to the old ones. The list persists if an
    /// upload fails, so that the next upload evicts those vertex arrays.
    reallocated_pools: Vec<PoolId>,
    vertex_scratch: Vec<u32>,
    index_scratch: Vec<u8>,
}

impl GeometryCache {
    /// Executes the mesh and index uploads, and deletes the objects that the scene no longer needs.
    pub fn apply_uploads(&mut self, gl: &Rc<GlContext>, uploads: &PendingUploads) -> Result<(), Error> {
        for upload in uploads.mesh_uploads() {
            self.upload_mesh(gl, &upload)?;
        }
        for upload in uploads.index_uploads() {
            self.upload_index_stream(gl, &upload)?;
        }
        if uploads.has_removals() || !self.reallocated_pools.is_empty() {
            self.evict_invalid(uploads);
        }
        Ok(())
    }

    /// Writes a mesh's changed vertices and indices. New buffers are created if its pool is new or has changed.
    fn upload_mesh(&mut self, gl: &Rc<GlContext>, upload: &MeshUpload) -> Result<(), Error> {
        let descriptor = upload.buffers;
        if self.pools.get(&upload.pool).is_none_or(|buffers| buffers.descriptor != descriptor) {
            let previous_buffers = self.pools.insert(upload.pool, PoolBuffers::new(gl, descriptor)?);
            if previous_buffers.is_some() {
                self.reallocated_pools.push(upload.pool);
            }
        }
        let buffers = &self.pools[&upload.pool];

        let layout = descriptor.layout;
        let vertex_range = upload.dirty_vertices.clone();
        let first_vertex = upload.first_vertex as usize + vertex_range.start;
        let vertex_byte_offset = first_vertex * stride_words(layout) * WORD_BYTES;
        self.vertex_scratch.clear();
        pack_vertices(layout, &upload.mesh.vertices, vertex_range, upload.instance_id, &mut self.vertex_scratch);
        buffers.vertex_buffer.write_bytes(vertex_byte_offset, bytemuck::cast_slice(&self.vertex_scratch));

        let index_byte_offset = upload.pack_indices(&mut self.index_scratch);
        buffers.index_buffer.write_bytes(index_byte_offset as usize, &self.index_scratch);
        Ok(())
    }

    /// Writes the changed ranges of an index stream. If its buffer is too small or has the other index format, the
    /// buffer is reallocated with 50% of extra capacity, and all indices are written.
    fn upload_index_stream(&mut self, gl: &Rc<GlContext>, upload: &IndexStreamUpload) -> Result<(), Error> {
        let format = if upload.is_32_bit { IndexFormat::Uint32 } else { IndexFormat::Uint16 };
        let stream = match self.index_streams.entry(upload.id) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                entry.insert(IndexStreamBuffer { buffer: Buffer::new(gl, 0, glow::DYNAMIC_DRAW)?, format })
            }
        };

        let required_bytes = (upload.indices.len() * format.size_bytes()).next_multiple_of(WORD_BYTES);
        let needs_reallocation = stream.format != format || stream.buffer.size_bytes() < required_bytes;
        if needs_reallocation {
            stream.format = format;
            stream.buffer.reallocate(required_bytes + required_bytes / 2, glow::DYNAMIC_DRAW)?;
        }

        let mut write_range = |index_range| {
            let byte_offset = upload.encode_range(index_range, &mut self.index_scratch);
            stream.buffer.write_bytes(byte_offset as usize, &self.index_scratch);
        };
        if needs_reallocation {
            write_range(0..upload.indices.len());
        } else {
            for index_range in upload.ranges() {
                write_range(index_range);
            }
        }
        Ok(())
    }

    /// Deletes the buffers of removed pools and index streams, and every vertex array that refers to a deleted buffer.
    fn evict_invalid(&mut self, plan: &PlanReader) {
        self.pools.retain(|&pool, buffers| plan.pool(pool) == Some(buffers.descriptor));
        self.index_streams.retain(|&index_stream, _| plan.has_index_stream(index_stream));

        let mut reallocated_pools = std::mem::take(&mut self.reallocated_pools);
        reallocated_pools.sort_unstable();
        let is_pool_unchanged =
            |pool| self.pools.contains_key(&pool) && reallocated_pools.binary_search(&pool).is_err();
        self.vertex_arrays.retain(|key, _| match key.source {
            GeometrySource::Unmerged { pool } => is_pool_unchanged(pool),
            GeometrySource::Merged { pool, index_stream } => {
                is_pool_unchanged(pool) && self.index_streams.contains_key(&index_stream)
            }
            GeometrySource::CpuDeformed => true,
        });
    }

    /// Empties the vertex array cache. Call this after evicting programs, whose vertex arrays would otherwise leak.
    pub fn clear_vertex_arrays(&mut self) {
        self.vertex_arrays.clear();
    }

    /// Replaces the contents of the buffers that [`GeometrySource::CpuDeformed`] refers to.
    pub fn upload_deformed(&mut self, geometry: &DeformedGeometry) -> Result<(), Error> {
        if let Some(buffers) = &mut self.deformed_buffers {
            buffers.vertex_buffer.replace_contents(&geometry.vertex_words)?;
            buffers.index_buffer.replace_contents(&geometry.indices)?;
        }
        Ok(())
    }

    /// The total size of all vertex and index buffers.
    pub fn buffer_bytes(&self) -> usize {
        let mut total_bytes = 0;
        for buffers in self.pools.values().chain(&self.deformed_buffers) {
            total_bytes += buffers.vertex_buffer.size_bytes() + buffers.index_buffer.size_bytes();
        }
        for stream in self.index_streams.values() {
            total_bytes += stream.buffer.size_bytes();
        }
        total_bytes
    }

    /// Returns the vertex array that connects `source` to the attributes of `program`, and creates it if necessary.
    pub fn get_or_create_vertex_array(
        &mut self,
        gl: &Rc<GlContext>,
        source: GeometrySource,
        program: &Program,
    ) -> Result<&Rc<VertexArray>, Error> {
        let vacant_entry = match self.vertex_arrays.entry(VertexArrayKey { source, program_id: program.id }) {
            Entry::Occupied(entry) => return Ok(entry.into_mut()),
            Entry::Vacant(entry) => entry,
        };

        let find_pool = |pool| self.pools.get(&pool).ok_or(Error::MissingResource(ResourceId::Pool(pool)));
        let buffers = match source {
            GeometrySource::Unmerged { pool } => find_pool(pool)?.vertex_array_buffers(),
            GeometrySource::Merged { pool, index_stream } => {
                let Some(stream) = self.index_streams.get(&index_stream) else {
                    return Err(Error::MissingResource(ResourceId::IndexStream(index_stream)));
                };
                VertexArrayBuffers { index_buffer: &stream.buffer, ..find_pool(pool)?.vertex_array_buffers() }
            }
            GeometrySource::CpuDeformed => {
                let deformed_buffers = match &mut self.deformed_buffers {
                    Some(buffers) => buffers,
                    uninitialized => {
                        let descriptor = Pool { layout: DEFORMED_LAYOUT, vertex_capacity: 0, index_capacity: 0 };
                        uninitialized.insert(PoolBuffers::new(gl, descriptor)?)
                    }
                };
                VertexArrayBuffers { index_format: IndexFormat::Uint32, ..deformed_buffers.vertex_array_buffers() }
            }
        };

        let vertex_array = VertexArray::new(gl, &buffers, &program.reflection.attributes)?;
        Ok(vacant_entry.insert(Rc::new(vertex_array)))
    }
}
