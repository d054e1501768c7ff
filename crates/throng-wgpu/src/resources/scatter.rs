//! Sparse table uploads. The changed texels are uploaded in one write, each with its address, and a shader stores them
//! in the table: a compute shader for a storage buffer, or a draw of points for a data texture.

use crate::device::{BufferRing, DeviceContext, create_bind_group_layout, describe_buffer_entry};
use crate::error::Error;
use crate::tier::Tier;
use throng::backend::TableUpload;
use throng_shading::bindings::TABLE_WIDTH;
use throng_shading::{SCATTER_COMPUTE_WGSL, SCATTER_POINTS_WGSL, SCATTER_WORKGROUP_SIZE};
use wgpu::{BindGroup, BindGroupLayout, BufferBindingType, BufferUsages};

/// The format of every table that is stored in a texture.
pub(super) const TABLE_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba32Uint;

/// An update buffer starts with the number of records, as one word.
const HEADER_BYTES: u64 = size_of::<u32>() as u64;

/// A record is a texel's address, followed by its four words.
const WORDS_PER_RECORD: usize = 5;
const RECORD_BYTES: u64 = (WORDS_PER_RECORD * size_of::<u32>()) as u64;

/// The resources that one table needs for its sparse uploads.
#[derive(Default)]
pub(super) struct ScatterBuffers {
    /// The update buffers. Each has a bind group only if the table is a storage buffer.
    update_ring: BufferRing<Option<BindGroup>>,
    /// The bind group through which the compute shader writes to the table. It is created on first use.
    table_bind_group: Option<BindGroup>,
}

/// The pipeline of `scatter_compute.wgsl`, with the layouts of its two bind groups.
struct ComputeScatter {
    pipeline: wgpu::ComputePipeline,
    updates_layout: BindGroupLayout,
    table_layout: BindGroupLayout,
}

/// Records sparse uploads. Each pipeline is created on first use.
#[derive(Default)]
pub(super) struct ScatterEncoder {
    points_pipeline: Option<wgpu::RenderPipeline>,
    compute: Option<ComputeScatter>,
    /// The contents of the next update buffer.
    scratch_words: Vec<u32>,
}

impl ScatterEncoder {
    /// Creates the pipeline that the device's tier uses, unless it exists.
    pub fn warm_up(&mut self, context: &DeviceContext) {
        match context.tier {
            Tier::Low => {
                self.points_pipeline.get_or_insert_with(|| create_points_pipeline(context));
            }
            Tier::Full => {
                self.compute.get_or_insert_with(|| create_compute_scatter(context));
            }
        }
    }

    /// Records a render pass that draws each changed texel of `upload` as a point into the data texture `table`.
    pub fn scatter_to_texture(
        &mut self,
        context: &DeviceContext,
        queue: &wgpu::Queue,
        encoder: &mut wgpu::CommandEncoder,
        table: &wgpu::TextureView,
        buffers: &mut ScatterBuffers,
        upload: &TableUpload,
    ) -> Result<(), Error> {
        profiling::scope!("scatter texels");
        // An address is the texel's center as two 16-bit normalized coordinates, with x in the low half.
        let column_step = (1 << 16) / TABLE_WIDTH;
        let row_step = f32::from(u16::MAX) / table.texture().height() as f32;
        let update_bytes = pack_updates(&mut self.scratch_words, upload, |texel_index| {
            let center_x = texel_index % TABLE_WIDTH * column_step + column_step / 2;
            let center_y = (((texel_index / TABLE_WIDTH) as f32 + 0.5) * row_step) as u32;
            center_x | (center_y << 16)
        });

        let byte_count = update_bytes.len() as u64;
        let slot = buffers.update_ring.acquire_next_slot(context, byte_count, BufferUsages::VERTEX, |_| None)?;
        queue.write_buffer(&slot.buffer, 0, update_bytes);

        let attachment = wgpu::RenderPassColorAttachment {
            view: table,
            depth_slice: None,
            resolve_target: None,
            ops: wgpu::Operations { load: wgpu::LoadOp::Load, store: wgpu::StoreOp::Store },
        };
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(attachment)],
            ..Default::default()
        });
        pass.set_pipeline(self.points_pipeline.get_or_insert_with(|| create_points_pipeline(context)));
        pass.set_vertex_buffer(0, slot.buffer.slice(HEADER_BYTES..byte_count));
        pass.draw(0..upload.changed_texel_count as u32, 0..1);
        Ok(())
    }

    /// Records a compute pass that stores each changed texel of `upload` in the storage buffer `table`.
    pub fn scatter_to_buffer(
        &mut self,
        context: &DeviceContext,
        queue: &wgpu::Queue,
        encoder: &mut wgpu::CommandEncoder,
        table: &wgpu::Buffer,
        buffers: &mut ScatterBuffers,
        upload: &TableUpload,
    ) -> Result<(), Error> {
        profiling::scope!("scatter texels");
        let update_bytes = pack_updates(&mut self.scratch_words, upload, |texel_index| texel_index);
        let compute = self.compute.get_or_insert_with(|| create_compute_scatter(context));

        let slot = buffers.update_ring.acquire_next_slot(
            context,
            update_bytes.len() as u64,
            BufferUsages::STORAGE,
            |buffer| Some(bind_storage_buffer(context, &compute.updates_layout, buffer)),
        )?;
        queue.write_buffer(&slot.buffer, 0, update_bytes);
        let table_bind_group =
            buffers.table_bind_group.get_or_insert_with(|| bind_storage_buffer(context, &compute.table_layout, table));

        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&compute.pipeline);
        pass.set_bind_group(0, slot.bind_groups.as_ref(), &[]);
        pass.set_bind_group(1, &*table_bind_group, &[]);
        pass.dispatch_workgroups(count_workgroups(upload), 1, 1);
        Ok(())
    }
}

/// Returns true if one draw or dispatch can store all changed texels of `upload`.
pub(super) fn can_scatter(context: &DeviceContext, upload: &TableUpload) -> bool {
    context.tier == Tier::Low || count_workgroups(upload) <= context.limits.max_compute_workgroups_per_dimension
}

fn count_workgroups(upload: &TableUpload) -> u32 {
    (upload.changed_texel_count as u32).div_ceil(SCATTER_WORKGROUP_SIZE)
}

/// Fills `words` with the header and the records of `upload`, and returns them as bytes. `encode_address` converts a
/// texel's index to the address that the shader expects.
#[inline]
fn pack_updates<'a>(words: &'a mut Vec<u32>, upload: &TableUpload, encode_address: impl Fn(u32) -> u32) -> &'a [u8] {
    words.clear();
    words.reserve(1 + WORDS_PER_RECORD * upload.changed_texel_count);
    words.push(upload.changed_texel_count as u32);
    upload.for_each_changed(|texel_index, [x, y, z, w]| {
        words.extend_from_slice(&[encode_address(texel_index), x, y, z, w]);
    });
    bytemuck::cast_slice(words)
}

/// Creates a bind group that has all of `buffer` at binding 0.
fn bind_storage_buffer(context: &DeviceContext, layout: &BindGroupLayout, buffer: &wgpu::Buffer) -> BindGroup {
    context.create_bind_group(layout, &[wgpu::BindGroupEntry { binding: 0, resource: buffer.as_entire_binding() }])
}

fn create_points_pipeline(context: &DeviceContext) -> wgpu::RenderPipeline {
    let module = &context.create_shader_module(SCATTER_POINTS_WGSL);
    let record_layout = wgpu::VertexBufferLayout {
        array_stride: RECORD_BYTES,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![0 => Unorm16x2, 1 => Uint32x4],
    };

    context.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some("throng scatter"),
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &[Some(record_layout)],
        },
        primitive: wgpu::PrimitiveState { topology: wgpu::PrimitiveTopology::PointList, ..Default::default() },
        depth_stencil: None,
        multisample: Default::default(),
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(TABLE_FORMAT.into())],
        }),
        multiview_mask: None,
        cache: None,
    })
}

fn create_compute_scatter(context: &DeviceContext) -> ComputeScatter {
    let create_layout = |buffer_type| {
        create_bind_group_layout(&context.device, &[describe_buffer_entry(0, wgpu::ShaderStages::COMPUTE, buffer_type)])
    };
    let updates_layout = create_layout(BufferBindingType::Storage { read_only: true });
    let table_layout = create_layout(BufferBindingType::Storage { read_only: false });

    let pipeline = context.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: Some("throng scatter"),
        layout: Some(&context.create_pipeline_layout(&[&updates_layout, &table_layout])),
        module: &context.create_shader_module(SCATTER_COMPUTE_WGSL),
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    });
    ComputeScatter { pipeline, updates_layout, table_layout }
}
