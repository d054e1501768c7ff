//! A backend that keeps its GPU resources in memory. It receives data only through a plan's uploads, so a missing
//! upload leaves stale or uninitialized bytes that the tests detect.

use rustc_hash::FxHashMap;
use throng::backend::{
    CommitToken, IndexStreamId, InstanceId, PageId, PageReader, PendingUploads, Pool, PoolId, TableId, Texel, Upload,
    UploadKind, UploadMethod,
};
use throng::glam::{Affine3, Vec3};
use throng::{Draw, Instance, Mesh, MeshId, Plan, TextureId, Topology};

/// Fills memory that was never uploaded. Four of these bytes are a NaN as an `f32`.
const UNINITIALIZED_BYTE: u8 = 0xff;
const UNINITIALIZED_TEXEL: Texel = [u32::MAX; 4];

/// The alignment, in bytes, that WebGPU requires of the offset and the size of a buffer write.
const COPY_ALIGNMENT: usize = 4;

/// The size of an uncompressed RGBA8 pixel.
pub const BYTES_PER_PIXEL: usize = 4;

/// The 16-bit index that WebGL2 always treats as a primitive restart.
const PRIMITIVE_RESTART_INDEX: u16 = u16::MAX;

/// The vertex and index buffers of one pool.
pub struct PoolBuffers {
    pub pool: Pool,
    pub vertex_bytes: Vec<u8>,
    index_bytes: Vec<u8>,
}

/// The index buffer of a merged draw.
#[derive(Default)]
pub struct IndexStreamBuffer {
    pub bytes: Vec<u8>,
    is_32_bit: bool,
}

/// Identifies one mip level of one layer of a texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Subresource {
    pub texture: TextureId,
    pub mip_level: u32,
    pub layer_index: u32,
}

/// What the last word of each vertex in a merged batch must contain.
#[derive(Clone, Copy)]
pub enum ExpectedVertexId<'a> {
    /// The instance id of the vertex's object.
    InstanceId,
    /// An index below `batch_size` into `rows`, which has the page row of each object in the batch.
    BatchSlot { batch_size: u32, rows: &'a [u32] },
}

impl<'a> ExpectedVertexId<'a> {
    /// `batch_size` is the scene's limit, and `rows` is the result of `PlanReader::merged_rows` for the draw's pool.
    pub fn new(batch_size: Option<u32>, rows: Option<&'a [u32]>) -> Self {
        match (batch_size, rows) {
            (Some(batch_size), Some(rows)) => Self::BatchSlot { batch_size, rows },
            _ => Self::InstanceId,
        }
    }
}

/// The in-memory copy of a scene's GPU resources.
#[derive(Default)]
pub struct MockBackend {
    commit_token: CommitToken,
    tables: FxHashMap<TableId, Vec<Texel>>,
    pub pools: FxHashMap<PoolId, PoolBuffers>,
    pub index_streams: FxHashMap<IndexStreamId, IndexStreamBuffer>,
    pub images: FxHashMap<Subresource, Vec<u8>>,
}

impl MockBackend {
    /// Applies the uploads of `plan` and commits it.
    pub fn execute_plan(&mut self, plan: Plan) {
        let upload = self.begin_upload(plan);
        self.commit_upload(upload);
    }

    /// Applies the uploads of `plan`. The caller can inspect the result before it calls `commit_upload`.
    pub fn begin_upload<'a>(&mut self, plan: Plan<'a>) -> Upload<'a> {
        let upload = plan.begin_upload(&self.commit_token);
        if upload.kind() == UploadKind::Full {
            *self = Self::default();
        }
        if upload.has_removals() {
            self.release_removed_resources(&upload);
        }

        self.upload_tables(&upload);
        self.upload_meshes(&upload);
        self.upload_index_streams(&upload);
        self.upload_textures(&upload);
        upload
    }

    pub fn commit_upload(&mut self, upload: Upload) {
        self.commit_token = upload.commit();
    }

    fn release_removed_resources(&mut self, pending: &PendingUploads) {
        self.pools.retain(|&id, buffers| pending.pool(id) == Some(buffers.pool));
        self.index_streams.retain(|&id, _| pending.has_index_stream(id));
        self.images.retain(|subresource, _| pending.has_texture(subresource.texture));
    }

    /// Applies each table upload by the method that it recommends, and checks that copying would also be correct.
    fn upload_tables(&mut self, pending: &PendingUploads) {
        for upload in pending.table_uploads() {
            let table = self.tables.entry(upload.id).or_default();
            table.resize(table.len().max(upload.texels.len()), UNINITIALIZED_TEXEL);

            let mut changed_texel_count = 0;
            upload.for_each_changed(|address, texel| {
                let address = address as usize;
                let range_index = upload.ranges.partition_point(|range| range.end <= address);
                assert!(upload.ranges[range_index].contains(&address), "no copy range contains texel {address}");
                if upload.method == UploadMethod::Scatter {
                    table[address] = texel;
                }
                changed_texel_count += 1;
            });
            assert_eq!(changed_texel_count, upload.changed_texel_count);

            if upload.method == UploadMethod::Copy {
                for range in upload.ranges.iter() {
                    table[range.clone()].copy_from_slice(&upload.texels[range.clone()]);
                }
            }
        }
    }

    fn upload_meshes(&mut self, pending: &PendingUploads) {
        let mut staging = Vec::new();
        for upload in pending.mesh_uploads() {
            // Only the pool of a merged batch may be reallocated without `has_removals`.
            let pool = upload.buffers;
            if pool.layout.is_merged && self.pools.get(&upload.pool).is_some_and(|buffers| buffers.pool != pool) {
                self.pools.remove(&upload.pool);
            }
            let buffers = self.pools.entry(upload.pool).or_insert_with(|| PoolBuffers {
                pool,
                vertex_bytes: vec![UNINITIALIZED_BYTE; pool.vertex_bytes() as usize],
                index_bytes: vec![UNINITIALIZED_BYTE; pool.index_bytes() as usize],
            });
            assert_eq!(buffers.pool, pool, "a pool changed although `has_removals` is false");

            let vertex_offset = upload.pack_vertices(&mut staging) as usize;
            write_buffer(&mut buffers.vertex_bytes, vertex_offset, &staging);
            let index_offset = upload.pack_indices(&mut staging) as usize;
            write_buffer(&mut buffers.index_bytes, index_offset, &staging);
        }
    }

    /// A buffer keeps its contents when it grows, so each drawn index must have been in an uploaded range at some time.
    fn upload_index_streams(&mut self, pending: &PendingUploads) {
        let mut staging = Vec::new();
        for upload in pending.index_uploads() {
            let stream = self.index_streams.entry(upload.id).or_default();
            if stream.is_32_bit != upload.is_32_bit {
                stream.is_32_bit = upload.is_32_bit;
                stream.bytes.clear();
            }
            for range in upload.ranges() {
                let offset = upload.encode_range(range, &mut staging) as usize;
                stream.bytes.resize(stream.bytes.len().max(offset + staging.len()), UNINITIALIZED_BYTE);
                write_buffer(&mut stream.bytes, offset, &staging);
            }
        }
    }

    fn upload_textures(&mut self, pending: &PendingUploads) {
        for upload in pending.texture_uploads() {
            let region = upload.region;
            let mip_level = upload.mip_level;
            let subresource = Subresource { texture: upload.texture, mip_level, layer_index: region.layer };

            // A compressed image is always uploaded whole.
            if upload.info.compression.is_some() {
                self.images.insert(subresource, upload.pixels.to_vec());
                continue;
            }

            let mip_width = (upload.info.width >> mip_level).max(1);
            let mip_height = (upload.info.height >> mip_level).max(1);
            let image_size = BYTES_PER_PIXEL * (mip_width * mip_height) as usize;
            let image = self.images.entry(subresource).or_insert_with(|| vec![UNINITIALIZED_BYTE; image_size]);

            let row_size = BYTES_PER_PIXEL * region.width as usize;
            for (y, row) in (region.y..).zip(upload.pixels.chunks(upload.bytes_per_row as usize)) {
                let offset = BYTES_PER_PIXEL * (y * mip_width + region.x) as usize;
                image[offset..][..row_size].copy_from_slice(&row[..row_size]);
            }
        }
    }

    /// A decoder for the uploaded tables of `page`. `property_stride` matters only for reading properties.
    pub fn page_reader(&self, page: PageId, property_stride: u32) -> PageReader<'_> {
        PageReader::new(page, property_stride, |table_id| self.tables.get(&table_id).map_or(&[], Vec::as_slice))
    }

    /// Returns the uploaded object-to-world transform in `row` of `page`.
    pub fn read_transform(&self, page: PageId, row: usize) -> Affine3 {
        *self.page_reader(page, 0).transform(row)
    }

    /// Returns the packed vertex for each index of `draw`, as the GPU's input assembler would fetch it.
    ///
    /// An index stream disables a triangle by setting its three indices to 0. Those triangles are skipped.
    pub fn fetch_vertices(&self, draw: &Draw) -> impl Iterator<Item = &[u8]> {
        let buffers = &self.pools[&draw.pool];
        let is_32_bit = buffers.pool.has_32_bit_indices();
        assert_eq!(buffers.pool.layout, draw.layout);

        let index_bytes = match draw.index_stream {
            Some(stream_id) => {
                let stream = &self.index_streams[&stream_id];
                assert_eq!(stream.is_32_bit, is_32_bit);
                &stream.bytes
            }
            None => &buffers.index_bytes,
        };
        let read_index = move |offset: u32| {
            if is_32_bit {
                return u32::from_le_bytes(index_bytes.as_chunks().0[offset as usize]) as usize;
            }
            let index = u16::from_le_bytes(index_bytes.as_chunks().0[offset as usize]);
            assert_ne!(index, PRIMITIVE_RESTART_INDEX, "index {offset} is the primitive restart index");
            usize::from(index)
        };

        let can_disable_triangles = draw.index_stream.is_some() && draw.layout.topology == Topology::Triangles;
        let is_disabled = move |offset: u32| {
            let triangle_start = offset / 3 * 3;
            can_disable_triangles && (0..3).all(|corner| read_index(triangle_start + corner) == 0)
        };

        let stride = draw.layout.stride();
        let enabled_offsets = draw.indices.clone().filter(move |&offset| !is_disabled(offset));
        enabled_offsets.map(move |offset| &buffers.vertex_bytes[read_index(offset) * stride..][..stride])
    }

    /// Asserts that a merged draw fetches exactly `instances`, in order, with the right positions, winding and ids.
    /// `get_mesh` returns the expected contents of a mesh.
    pub fn assert_draws_merged<'a>(
        &self,
        draw: &Draw,
        instances: &[Instance],
        get_mesh: impl Fn(MeshId) -> &'a Mesh,
        expected_id: ExpectedVertexId,
    ) {
        assert!(draw.layout.is_merged);
        assert!(!draw.mirrored);
        assert_eq!(draw.unmerged, None);
        assert_eq!(draw.instances, 0..1);

        let mut vertices = self.fetch_vertices(draw);
        for instance in instances {
            let mesh = get_mesh(instance.mesh);
            let has_flipped_winding = instance.mirrored && mesh.topology == Topology::Triangles;
            for offset in 0..mesh.indices.len() {
                let mesh_offset = if has_flipped_winding { flip_winding(offset) } else { offset };
                let expected_position = mesh.vertices.positions[mesh.indices[mesh_offset] as usize];
                let vertex = vertices.next().expect("the draw has fewer indices than its instances");
                assert_eq!(decode_position(vertex), expected_position, "{instance:?}");

                let vertex_id = u32::from_le_bytes(*vertex.last_chunk().unwrap());
                match expected_id {
                    ExpectedVertexId::InstanceId => assert_eq!(vertex_id, instance.id),
                    ExpectedVertexId::BatchSlot { batch_size, rows } => {
                        assert!(vertex_id < batch_size);
                        assert_eq!(rows[vertex_id as usize] as usize, InstanceId(instance.id).row());
                    }
                }
            }
        }
        assert!(vertices.next().is_none(), "the draw has more indices than its instances");
    }

    /// Asserts that `draw` fetches exactly the positions of `mesh`, in index order.
    pub fn assert_draws_mesh(&self, draw: &Draw, mesh: &Mesh) {
        let actual = self.fetch_vertices(draw).map(decode_position);
        let expected = mesh.indices.iter().map(|&index| mesh.vertices.positions[index as usize]);
        assert!(actual.eq(expected), "the draw's positions differ from the mesh's: {draw:?}");
    }
}

/// Copies `bytes` to `offset` in `buffer`, and asserts that the write is aligned.
fn write_buffer(buffer: &mut [u8], offset: usize, bytes: &[u8]) {
    assert!(offset.is_multiple_of(COPY_ALIGNMENT));
    assert!(bytes.len().is_multiple_of(COPY_ALIGNMENT));
    buffer[offset..][..bytes.len()].copy_from_slice(bytes);
}

/// Reads the position, which is the first attribute of every vertex layout.
fn decode_position(vertex: &[u8]) -> Vec3 {
    bytemuck::pod_read_unaligned(&vertex[..size_of::<Vec3>()])
}

/// Maps an offset in a triangle list to the offset that results from swapping each triangle's last two corners.
fn flip_winding(offset: usize) -> usize {
    offset / 3 * 3 + [0, 2, 1][offset % 3]
}
