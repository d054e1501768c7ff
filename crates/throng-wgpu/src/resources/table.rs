//! The GPU copy of one table: an array of 16-byte texels in a storage buffer, a data texture or an array texture.

use super::scatter::{ScatterBuffers, ScatterEncoder, TABLE_FORMAT, can_scatter};
use crate::device::{
    DeviceContext, MIN_ARRAY_LAYER_COUNT, TableLayout, UploadStatus, describe_array_texture, describe_texture,
};
use crate::error::{DeviceLimit, Error};
use crate::tier::{TEXEL_BYTES, Tier};
use std::ops::Range;
use std::sync::Arc;
use throng::backend::{TableUpload, Texel, UploadMethod};
use throng_shading::bindings::{TABLE_LAYER_HEIGHT, TABLE_WIDTH};
use wgpu::{BindingResource, BufferUsages, TextureUsages};

const TEXELS_PER_ROW: usize = TABLE_WIDTH as usize;
const TEXELS_PER_LAYER: usize = TEXELS_PER_ROW * TABLE_LAYER_HEIGHT as usize;

/// The resource that holds a table. A texture holds the texels in row-major order, and then in layer order.
enum TableResource {
    StorageBuffer(wgpu::Buffer),
    DataTexture(wgpu::TextureView),
    ArrayTexture(wgpu::TextureView),
}

/// How [`GpuTable::upload_changes`] transferred a table's changes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TableUpdate {
    /// The changed ranges were written through the queue.
    Copied,
    /// A scatter pass was recorded, so the changes take effect only if the encoder is submitted.
    Scattered,
    /// The table has a new resource, so its bind group must be recreated.
    Reallocated,
}

/// The GPU copy of one of the scene's tables.
pub(super) struct GpuTable {
    resource: TableResource,
    /// The number of texels that `resource` holds. Texels beyond the table's length are initially zero.
    texel_capacity: usize,
    scatter_buffers: ScatterBuffers,
    /// The index of the upload that created `resource`.
    creation_index: u64,
    /// The latest upload that recorded a scatter pass. `resource` lacks those texels until that upload is submitted.
    scatter_upload: Option<Arc<UploadStatus>>,
}

impl GpuTable {
    /// Allocates a table with 25% headroom, and uploads `texels` to it.
    pub fn new(
        context: &DeviceContext,
        queue: &wgpu::Queue,
        texels: &[Texel],
        layout: TableLayout,
    ) -> Result<Self, Error> {
        let texel_capacity = compute_capacity(context, texels.len(), layout)?;
        let resource = create_resource(context, texel_capacity, layout)?;

        let table = Self {
            resource,
            texel_capacity,
            scatter_buffers: ScatterBuffers::default(),
            creation_index: context.submissions.upload_index(),
            scatter_upload: None,
        };
        if !texels.is_empty() {
            table.write_range(queue, texels, 0..texels.len());
        }
        Ok(table)
    }

    pub fn layout(&self) -> TableLayout {
        match self.resource {
            TableResource::StorageBuffer(_) | TableResource::DataTexture(_) => TableLayout::Flat,
            TableResource::ArrayTexture(_) => TableLayout::Layered,
        }
    }

    /// The bind group entry that has the table at `binding`.
    pub fn bind_group_entry(&self, binding: u32) -> wgpu::BindGroupEntry<'_> {
        let resource = match &self.resource {
            TableResource::StorageBuffer(buffer) => buffer.as_entire_binding(),
            TableResource::DataTexture(view) | TableResource::ArrayTexture(view) => BindingResource::TextureView(view),
        };
        wgpu::BindGroupEntry { binding, resource }
    }

    /// Returns true if the table's contents depend on a scatter pass that is pending or was dropped.
    pub fn has_unsubmitted_scatter(&self) -> bool {
        self.scatter_upload.as_ref().is_some_and(|upload| !upload.is_submitted())
    }

    /// Replaces the resource by a new one with the same layout, and uploads `texels`, which is the whole table.
    pub fn reallocate(&mut self, context: &DeviceContext, queue: &wgpu::Queue, texels: &[Texel]) -> Result<(), Error> {
        *self = Self::new(context, queue, texels, self.layout())?;
        Ok(())
    }

    /// Transfers the changes in `upload`. It scatters them if the plan recommends that and the resource allows it.
    pub fn upload_changes(
        &mut self,
        context: &DeviceContext,
        queue: &wgpu::Queue,
        encoder: &mut wgpu::CommandEncoder,
        scatter: &mut ScatterEncoder,
        upload: &TableUpload,
    ) -> Result<TableUpdate, Error> {
        if upload.texels.len() > self.texel_capacity || context.submissions.is_in_use(self.creation_index) {
            self.reallocate(context, queue, upload.texels)?;
            return Ok(TableUpdate::Reallocated);
        }

        let should_scatter = upload.method == UploadMethod::Scatter && can_scatter(context, upload);
        match &self.resource {
            TableResource::StorageBuffer(buffer) if should_scatter => {
                scatter.scatter_to_buffer(context, queue, encoder, buffer, &mut self.scatter_buffers, upload)?;
            }
            TableResource::DataTexture(view) if should_scatter => {
                scatter.scatter_to_texture(context, queue, encoder, view, &mut self.scatter_buffers, upload)?;
            }
            _ => {
                for range in upload.ranges {
                    self.write_range(queue, upload.texels, range.clone());
                }
                return Ok(TableUpdate::Copied);
            }
        }
        self.scatter_upload = Some(context.submissions.latest_upload().clone());
        Ok(TableUpdate::Scattered)
    }

    /// Writes `texels[range]` to the same range of the resource. `texels` is the whole table.
    fn write_range(&self, queue: &wgpu::Queue, texels: &[Texel], range: Range<usize>) {
        match &self.resource {
            TableResource::StorageBuffer(buffer) => {
                queue.write_buffer(buffer, TEXEL_BYTES * range.start as u64, bytemuck::cast_slice(&texels[range]));
            }
            TableResource::DataTexture(view) => write_layer_range(queue, view.texture(), 0, texels, range),
            TableResource::ArrayTexture(view) => {
                for layer_index in range.start / TEXELS_PER_LAYER..range.end.div_ceil(TEXELS_PER_LAYER) {
                    let layer_start = layer_index * TEXELS_PER_LAYER;
                    let range_in_layer =
                        range.start.saturating_sub(layer_start)..(range.end - layer_start).min(TEXELS_PER_LAYER);
                    write_layer_range(
                        queue,
                        view.texture(),
                        layer_index as u32,
                        &texels[layer_start..],
                        range_in_layer,
                    );
                }
            }
        }
    }
}

/// Returns the capacity for a table of `texel_count` texels: 25% more, rounded up to whole rows or layers, and at most
/// the device's limit. It is never zero.
fn compute_capacity(context: &DeviceContext, texel_count: usize, layout: TableLayout) -> Result<usize, Error> {
    let max_capacity = match layout {
        TableLayout::Flat => context.max_table_texels(),
        TableLayout::Layered => u64::from(context.limits.max_texture_array_layers) * TEXELS_PER_LAYER as u64,
    };
    DeviceLimit::TableTexelCount.check(texel_count as u64, max_capacity)?;

    let padded_count = texel_count + texel_count / 4 + 1;
    let capacity = match layout {
        TableLayout::Flat => padded_count.next_multiple_of(TEXELS_PER_ROW),
        TableLayout::Layered => {
            padded_count.div_ceil(TEXELS_PER_LAYER).max(MIN_ARRAY_LAYER_COUNT as usize) * TEXELS_PER_LAYER
        }
    };
    Ok(max_capacity.min(capacity as u64) as usize)
}

/// Allocates the resource that holds `texel_capacity` texels with `layout` on the device's tier.
fn create_resource(
    context: &DeviceContext,
    texel_capacity: usize,
    layout: TableLayout,
) -> Result<TableResource, Error> {
    let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST;
    match (layout, context.tier) {
        (TableLayout::Layered, _) => {
            let layer_count = (texel_capacity / TEXELS_PER_LAYER) as u32;
            let descriptor =
                describe_array_texture([TABLE_WIDTH, TABLE_LAYER_HEIGHT], layer_count, TABLE_FORMAT, usage);
            Ok(TableResource::ArrayTexture(context.create_texture(&descriptor)?))
        }
        (TableLayout::Flat, Tier::Low) => {
            // A sparse upload renders to the texture.
            let row_count = (texel_capacity / TEXELS_PER_ROW) as u32;
            let descriptor =
                describe_texture([TABLE_WIDTH, row_count], TABLE_FORMAT, usage | TextureUsages::RENDER_ATTACHMENT);
            Ok(TableResource::DataTexture(context.create_texture(&descriptor)?))
        }
        (TableLayout::Flat, Tier::Full) => {
            let byte_count = TEXEL_BYTES * texel_capacity as u64;
            Ok(TableResource::StorageBuffer(context.create_buffer(
                "throng table",
                byte_count,
                BufferUsages::STORAGE,
            )?))
        }
    }
}

/// Writes `layer_texels[range]` to one layer of `texture`. `layer_texels` starts at that layer's first texel.
///
/// A texture write covers a rectangle, so the range is split into a partial first row, whole rows, and a partial last
/// row.
fn write_layer_range(
    queue: &wgpu::Queue,
    texture: &wgpu::Texture,
    layer_index: u32,
    layer_texels: &[Texel],
    range: Range<usize>,
) {
    let whole_rows_start = range.start.next_multiple_of(TEXELS_PER_ROW).min(range.end);
    let whole_rows_end = (range.end / TEXELS_PER_ROW * TEXELS_PER_ROW).max(whole_rows_start);

    for segment in [range.start..whole_rows_start, whole_rows_start..whole_rows_end, whole_rows_end..range.end] {
        if segment.is_empty() {
            continue;
        }
        let origin = wgpu::Origin3d {
            x: (segment.start % TEXELS_PER_ROW) as u32,
            y: (segment.start / TEXELS_PER_ROW) as u32,
            z: layer_index,
        };
        let width = segment.len().min(TEXELS_PER_ROW) as u32;
        let height = segment.len().div_ceil(TEXELS_PER_ROW) as u32;
        queue.write_texture(
            wgpu::TexelCopyTextureInfo { origin, ..texture.as_image_copy() },
            bytemuck::cast_slice(&layer_texels[segment]),
            wgpu::TexelCopyBufferLayout { bytes_per_row: Some(TEXEL_BYTES as u32 * width), ..Default::default() },
            wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        );
    }
}
