//! GPU picking. A view's draws are rendered again into a target of one pixel, with shaders that output each object's
//! page and row, and that pixel is read back.

use crate::commands::{RenderContext, ViewBinding};
use crate::device::{ClearedPass, DeviceContext, begin_cleared_pass, describe_texture};
use crate::error::{DeviceOperation, Error};
use crate::pipelines::PICK_FORMAT;
use crate::views::{ShadowMaps, ViewState};
use bytemuck::{Pod, Zeroable};
use std::sync::{Arc, OnceLock};
use std::task::Poll;
use throng::backend::{PageId, SceneId};
use throng::glam::{Mat4, UVec2, vec2};
use throng::{ObjectId, Scene};
use throng_shading::ViewUniform;
use wgpu::{BufferUsages, TextureFormat, TextureUsages, TextureView};

/// The pixel that a pick pass renders, as `FragmentOutput::Pick` defines it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct PickPixel {
    /// 1 if an object covers the pixel, and 0 for the background.
    hit: u32,
    page_index: u32,
    row: u32,
    padding: u32,
}

/// The pixel to pick, and the state of the scene that is drawn.
pub(crate) struct PickRequest {
    /// The pixel's coordinates, from the top left of the view.
    pub pixel: [u32; 2],
    /// The width and height of the view, in pixels.
    pub view_size: [u32; 2],
    pub scene_id: SceneId,
    /// The number of objects that the scene had spawned at the latest upload. An object that was spawned later can
    /// reuse the row of a removed object, and must not be reported.
    pub spawn_count: u64,
}

/// A pending GPU query for the object under a pixel. Its result becomes available after the device has been polled.
pub struct Pick {
    request: PickRequest,
    /// The pages that were drawn, among which the pixel's page index is looked up.
    page_ids: Vec<PageId>,
    readback_buffer: wgpu::Buffer,
    /// The result of mapping `readback_buffer`. wgpu's callback sets it when the GPU has finished.
    map_result: Arc<OnceLock<Result<(), wgpu::BufferAsyncError>>>,
}

impl Pick {
    /// Submits the pick pass of `view` to `queue`, and starts the readback.
    pub(crate) fn submit(
        request: PickRequest,
        view: &ViewState,
        queue: &wgpu::Queue,
        context: &mut RenderContext,
        placeholder_maps: &ShadowMaps,
    ) -> Result<Self, Error> {
        let PickRequest { pixel, view_size, .. } = request;
        if pixel[0] >= view_size[0] || pixel[1] >= view_size[1] {
            return Err(Error::PixelOutOfRange { pixel, size: view_size });
        }

        let device = context.device;
        let uniform = compute_pick_uniform(view.uniform(), &request);
        let uniform_buffer =
            device.create_buffer("throng pick", size_of_val(&uniform) as u64, BufferUsages::UNIFORM)?;
        queue.write_buffer(&uniform_buffer, 0, bytemuck::bytes_of(&uniform));
        let bind_group = placeholder_maps.create_view_bind_group(device, &uniform_buffer, 0);

        let mut encoder = device.device.create_command_encoder(&Default::default());
        let color = create_pixel_attachment(device, PICK_FORMAT, TextureUsages::COPY_SRC)?;
        record_pick_pass(view, &bind_group, &color, &mut encoder, context)?;

        let readback_buffer =
            device.create_buffer("throng pick", size_of::<PickPixel>() as u64, BufferUsages::MAP_READ)?;
        let destination = wgpu::TexelCopyBufferInfo { buffer: &readback_buffer, layout: Default::default() };
        encoder.copy_texture_to_buffer(color.texture().as_image_copy(), destination, color.texture().size());
        queue.submit([encoder.finish()]);

        let map_result = Arc::new(OnceLock::new());
        let callback_result = map_result.clone();
        readback_buffer.map_async(wgpu::MapMode::Read, .., move |result| {
            callback_result.get_or_init(|| result);
        });
        let page_ids = context.resources.tables.collect_page_ids();
        Ok(Self { request, page_ids, readback_buffer, map_result })
    }

    /// Returns `Pending` until the GPU has finished, and then the object under the pixel. The object is `None` for the
    /// background, or if it has been removed since the pick started.
    ///
    /// # Errors
    ///
    /// - [`Error::PickSceneMismatch`] if `scene` is not the scene that was drawn.
    /// - [`Error::DeviceOperation`] if the result cannot be read back, for example because the device is lost.
    pub fn poll(&self, scene: &Scene) -> Poll<Result<Option<ObjectId>, Error>> {
        if scene.id() != self.request.scene_id {
            return Poll::Ready(Err(Error::PickSceneMismatch));
        }
        match self.map_result.get() {
            None => Poll::Pending,
            Some(Err(error)) => Poll::Ready(Err(DeviceOperation::MapBuffer.to_error(error))),
            Some(Ok(())) => Poll::Ready(self.read_object(scene)),
        }
    }

    /// Reads the mapped pixel, and looks up its object in `scene`.
    fn read_object(&self, scene: &Scene) -> Result<Option<ObjectId>, Error> {
        let bytes =
            self.readback_buffer.get_mapped_range(..).map_err(|error| DeviceOperation::MapBuffer.to_error(error))?;
        let pixel: PickPixel = bytemuck::pod_read_unaligned(&bytes);
        if pixel.hit == 0 {
            return Ok(None);
        }
        let page_id = self.page_ids.iter().find(|page_id| page_id.index() == pixel.page_index as usize);
        Ok(page_id.and_then(|&page_id| scene.find_object_by_row(page_id, pixel.row, self.request.spawn_count)))
    }
}

/// Returns `view_uniform` with a projection that magnifies the requested pixel until it fills clip space.
fn compute_pick_uniform(view_uniform: &ViewUniform, request: &PickRequest) -> ViewUniform {
    let pixel = UVec2::from(request.pixel).as_vec2();
    let view_size = UVec2::from(request.view_size).as_vec2();

    // After scaling by the view's size, a pixel is 2 units wide. The translation moves its center to the origin, with
    // y negated because pixel rows increase downward.
    let translation = (view_size - 2.0 * pixel - 1.0) * vec2(1.0, -1.0);
    let pixel_from_clip = Mat4::from_translation(translation.extend(0.0)) * Mat4::from_scale(view_size.extend(1.0));

    let mut uniform = *view_uniform;
    uniform.clip_from_relative = pixel_from_clip * view_uniform.clip_from_relative;
    uniform.pixel_offset = pixel;
    uniform
}

/// Records a render pass that draws every pass of `view` into `color`, with the view's depth format and `bind_group`.
fn record_pick_pass(
    view: &ViewState,
    bind_group: &wgpu::BindGroup,
    color: &TextureView,
    encoder: &mut wgpu::CommandEncoder,
    context: &mut RenderContext,
) -> Result<(), Error> {
    let depth = match view.target().depth {
        Some(format) => Some(create_pixel_attachment(context.device, format, TextureUsages::empty())?),
        None => None,
    };
    let attachments = ClearedPass {
        color,
        resolve_target: None,
        depth: depth.as_ref(),
        clear_color: wgpu::Color::TRANSPARENT,
        is_reversed_z: view.is_reversed_z(),
    };
    let mut pass = begin_cleared_pass(encoder, attachments);

    let binding = ViewBinding { bind_group, ..view.find_camera_binding()? };
    for commands in view.pass_commands() {
        commands.to_pick_list(context)?.record(context.resources, binding, &mut pass)?;
    }
    Ok(())
}

/// Creates a render attachment of one pixel, which also has `extra_usage`.
fn create_pixel_attachment(
    context: &DeviceContext,
    format: TextureFormat,
    extra_usage: TextureUsages,
) -> Result<TextureView, Error> {
    context.create_texture(&describe_texture([1, 1], format, TextureUsages::RENDER_ATTACHMENT | extra_usage))
}
