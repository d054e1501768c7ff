//! Uploads the vertex and index buffers of mesh pools and of merged batches.

use crate::device::{BufferWriter, DeviceContext};
use crate::error::{DeviceLimit, Error, PlanResource};
use rustc_hash::FxHashMap;
use throng::backend::{IndexStreamId, PendingUploads, Pool, PoolId};
use wgpu::{BufferUsages, IndexFormat};

/// The sizes of index stream buffers are rounded up to a multiple of this many bytes.
const STREAM_SIZE_GRANULARITY: u64 = 1024;

/// The buffers of one pool of meshes.
struct PoolBuffers {
    /// The layout and capacities for which the buffers were allocated.
    pool: Pool,
    vertices: wgpu::Buffer,
    /// The index buffer, or `None` for a merged batch, whose draws use index streams.
    indices: Option<wgpu::Buffer>,
    /// The index of the upload that created the buffers.
    creation_index: u64,
}

impl PoolBuffers {
    fn new(context: &DeviceContext, pool: Pool) -> Result<Self, Error> {
        let largest_byte_count = pool.vertex_bytes().max(pool.index_bytes());
        DeviceLimit::MeshBufferBytes.check(largest_byte_count, context.limits.max_buffer_size)?;

        let vertex_usage = BufferUsages::VERTEX | BufferUsages::COPY_SRC;
        let vertices = context.create_buffer("throng vertices", pool.vertex_bytes(), vertex_usage)?;
        let mut indices = None;
        if pool.index_capacity > 0 {
            let index_usage = BufferUsages::INDEX | BufferUsages::COPY_SRC;
            indices = Some(context.create_buffer("throng indices", pool.index_bytes(), index_usage)?);
        }
        Ok(Self { pool, vertices, indices, creation_index: context.submissions.upload_index() })
    }

    /// Returns new buffers with the same contents. The copy is submitted immediately, so that it precedes the queue
    /// writes to the new buffers.
    fn duplicate(&self, context: &DeviceContext, queue: &wgpu::Queue) -> Result<Self, Error> {
        let copy = Self::new(context, self.pool)?;
        let mut encoder = context.device.create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(&self.vertices, 0, &copy.vertices, 0, None);
        if let (Some(source), Some(destination)) = (&self.indices, &copy.indices) {
            encoder.copy_buffer_to_buffer(source, 0, destination, 0, None);
        }
        queue.submit([encoder.finish()]);
        Ok(copy)
    }
}

/// The index buffer that one pass uses for a merged batch.
struct StreamBuffer {
    buffer: wgpu::Buffer,
    format: IndexFormat,
    /// The index of the upload that created `buffer`.
    creation_index: u64,
}

/// The buffers that a draw binds for its geometry.
pub(crate) struct GeometryBinding<'a> {
    pub vertices: &'a wgpu::Buffer,
    pub indices: &'a wgpu::Buffer,
    pub index_format: IndexFormat,
}

/// The GPU copies of the scene's vertices and indices.
#[derive(Default)]
pub(crate) struct GeometryStore {
    pools: FxHashMap<PoolId, PoolBuffers>,
    streams: FxHashMap<IndexStreamId, StreamBuffer>,
}

impl GeometryStore {
    /// Releases the buffers that the scene has removed, and uploads new and changed meshes and index streams.
    pub fn upload_changes(
        &mut self,
        context: &DeviceContext,
        queue: &wgpu::Queue,
        uploads: &PendingUploads,
    ) -> Result<(), Error> {
        if uploads.has_removals() {
            self.pools.retain(|&pool_id, buffers| uploads.pool(pool_id) == Some(buffers.pool));
            self.streams.retain(|&stream_id, _| uploads.has_index_stream(stream_id));
        }

        // All buffers are allocated before any is written, so that staging buffers do not fragment the allocator.
        self.allocate_pools(context, queue, uploads)?;
        let new_streams = self.allocate_streams(context, uploads)?;

        let mut scratch = Vec::new();
        self.write_meshes(queue, uploads, &mut scratch);
        self.write_streams(queue, uploads, new_streams, &mut scratch);
        Ok(())
    }

    /// Returns the buffers of a draw from the pool `pool_id`. A merged draw takes its indices from `stream_id`.
    #[inline]
    pub fn find_binding(
        &self,
        pool_id: PoolId,
        stream_id: Option<IndexStreamId>,
    ) -> Result<GeometryBinding<'_>, Error> {
        let Some(buffers) = self.pools.get(&pool_id) else {
            return Err(Error::MissingResource(PlanResource::Pool));
        };
        let indices = match stream_id {
            Some(stream_id) => self.streams.get(&stream_id).map(|stream| &stream.buffer),
            None => buffers.indices.as_ref(),
        };
        let Some(indices) = indices else {
            return Err(Error::MissingResource(PlanResource::IndexBuffer));
        };

        let index_format = if buffers.pool.has_32_bit_indices() { IndexFormat::Uint32 } else { IndexFormat::Uint16 };
        Ok(GeometryBinding { vertices: &buffers.vertices, indices, index_format })
    }

    /// Allocates the buffers of each pool that has a pending mesh and that is new, has been resized, or is in use by a
    /// pending encoder.
    fn allocate_pools(
        &mut self,
        context: &DeviceContext,
        queue: &wgpu::Queue,
        uploads: &PendingUploads,
    ) -> Result<(), Error> {
        for mesh in uploads.mesh_uploads() {
            let existing_buffers = self.pools.get(&mesh.pool).filter(|buffers| buffers.pool == mesh.buffers);
            let new_buffers = match existing_buffers {
                Some(buffers) if context.submissions.is_in_use(buffers.creation_index) => {
                    buffers.duplicate(context, queue)?
                }
                Some(_) => continue,
                None => PoolBuffers::new(context, mesh.buffers)?,
            };
            self.pools.insert(mesh.pool, new_buffers);
        }
        Ok(())
    }

    /// Returns a new buffer, with 50% headroom, for each pending stream whose buffer is missing, is too small, has another
    /// index format, or is in use by a pending encoder. The buffers are not stored until they are written, so a failure
    /// leaves no empty stream.
    fn allocate_streams(
        &self,
        context: &DeviceContext,
        uploads: &PendingUploads,
    ) -> Result<FxHashMap<IndexStreamId, StreamBuffer>, Error> {
        let max_byte_count = context.limits.max_buffer_size;
        let mut new_streams = FxHashMap::default();

        for upload in uploads.index_uploads() {
            let format = if upload.is_32_bit { IndexFormat::Uint32 } else { IndexFormat::Uint16 };
            let unaligned_byte_count = upload.indices.len() as u64 * format.byte_size() as u64;
            let byte_count = unaligned_byte_count.next_multiple_of(wgpu::COPY_BUFFER_ALIGNMENT);
            let existing_stream =
                self.streams.get(&upload.id).filter(|stream| !context.submissions.is_in_use(stream.creation_index));
            if existing_stream.is_some_and(|stream| stream.buffer.size() >= byte_count && stream.format == format) {
                continue;
            }

            // The extra byte gives an empty stream a buffer that is not empty, which wgpu requires in order to bind it.
            DeviceLimit::IndexStreamBytes.check(byte_count, max_byte_count)?;
            let capacity =
                (byte_count + byte_count / 2 + 1).next_multiple_of(STREAM_SIZE_GRANULARITY).min(max_byte_count);
            let buffer = context.create_buffer("throng merged indices", capacity, BufferUsages::INDEX)?;
            new_streams
                .insert(upload.id, StreamBuffer { buffer, format, creation_index: context.submissions.upload_index() });
        }
        Ok(new_streams)
    }

    /// Writes the vertices and indices of the pending meshes to their pools.
    fn write_meshes(&self, queue: &wgpu::Queue, uploads: &PendingUploads, scratch: &mut Vec<u8>) {
        let mut vertex_writer = BufferWriter::new(queue);
        let mut index_writer = BufferWriter::new(queue);

        for mesh in uploads.mesh_uploads() {
            let buffers = &self.pools[&mesh.pool];
            let vertex_byte_offset = mesh.pack_vertices(scratch);
            vertex_writer.write(&buffers.vertices, vertex_byte_offset, scratch);

            if let Some(index_buffer) = &buffers.indices {
                let index_byte_offset = mesh.pack_indices(scratch);
                index_writer.write(index_buffer, index_byte_offset, scratch);
            }
        }
    }

    /// Writes all indices of each stream in `new_streams`, and only the changed ranges of the other pending streams.
    fn write_streams(
        &mut self,
        queue: &wgpu::Queue,
        uploads: &PendingUploads,
        mut new_streams: FxHashMap<IndexStreamId, StreamBuffer>,
        scratch: &mut Vec<u8>,
    ) {
        for upload in uploads.index_uploads() {
            let mut write_range = |buffer: &wgpu::Buffer, index_range| {
                let byte_offset = upload.encode_range(index_range, scratch);
                queue.write_buffer(buffer, byte_offset, scratch);
            };

            if let Some(stream) = new_streams.remove(&upload.id) {
                write_range(&stream.buffer, 0..upload.indices.len());
                self.streams.insert(upload.id, stream);
            } else {
                let stream = &self.streams[&upload.id];
                for index_range in upload.ranges() {
                    write_range(&stream.buffer, index_range);
                }
            }
        }
    }
}
