//! The textures that the viewport renders to, and the draw that copies them to the window.

use eframe::egui::{PaintCallbackInfo, Rect, Shape};
use eframe::egui_wgpu::{Callback, CallbackResources, CallbackTrait};
use throng_wgpu::Target;
use throng_wgpu::offscreen::{Attachments, Gpu};
use throng_wgpu::wgpu::{self, Device, RenderPipeline, TextureFormat, TextureUsages, TextureView};

pub const COLOR_FORMAT: TextureFormat = TextureFormat::Rgba8UnormSrgb;

/// Creates the pipeline of `present.wgsl` for a window whose surface has `window_format`.
pub fn create_present_pipeline(device: &Device, window_format: TextureFormat) -> RenderPipeline {
    let module = device.create_shader_module(wgpu::include_wgsl!("present.wgsl"));
    let fragment_entry_point = if window_format.is_srgb() { "fragment_linear" } else { "fragment_srgb_encoded" };
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some("viewport"),
        layout: None,
        vertex: wgpu::VertexState {
            module: &module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &[],
        },
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        fragment: Some(wgpu::FragmentState {
            module: &module,
            entry_point: Some(fragment_entry_point),
            compilation_options: Default::default(),
            targets: &[Some(window_format.into())],
        }),
        multiview_mask: None,
        cache: None,
    })
}

/// The parameters whose change requires new render targets.
#[derive(Clone, Copy, PartialEq)]
pub struct RenderTargetsKey {
    /// The width and height, in pixels.
    pub size: [u32; 2],
    pub has_selection_mask: bool,
}

/// The viewport's textures at one size.
pub struct RenderTargets {
    pub key: RenderTargetsKey,
    pub color: TextureView,
    /// Receives only the selected objects. It exists only while there is a selection.
    pub selection_mask: Option<TextureView>,
    pub attachments: Attachments,
    present_callback: PresentCallback,
}

impl RenderTargets {
    pub fn new(gpu: &Gpu, present_pipeline: &RenderPipeline, target: Target, key: RenderTargetsKey) -> Self {
        let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING;
        let create_texture = |size| gpu.create_texture(size, COLOR_FORMAT, usage).create_view(&Default::default());
        let color = create_texture(key.size);
        // The shader skips the outline if the mask is 1x1.
        let mask = create_texture(if key.has_selection_mask { key.size } else { [1, 1] });

        let bind_group = gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &present_pipeline.get_bind_group_layout(0),
            entries: &[
                wgpu::BindGroupEntry { binding: 0, resource: wgpu::BindingResource::TextureView(&color) },
                wgpu::BindGroupEntry { binding: 1, resource: wgpu::BindingResource::TextureView(&mask) },
            ],
        });
        Self {
            key,
            color,
            selection_mask: key.has_selection_mask.then_some(mask),
            attachments: Attachments::new(&gpu.device, target, key.size),
            present_callback: PresentCallback { pipeline: present_pipeline.clone(), bind_group },
        }
    }

    /// Returns an egui shape that displays the image in `rect`.
    pub fn create_present_shape(&self, rect: Rect) -> Shape {
        Callback::new_paint_callback(rect, self.present_callback.clone()).into()
    }
}

/// Draws the viewport's image within egui's render pass.
#[derive(Clone)]
struct PresentCallback {
    pipeline: RenderPipeline,
    bind_group: wgpu::BindGroup,
}

impl CallbackTrait for PresentCallback {
    fn paint(&self, _info: PaintCallbackInfo, pass: &mut wgpu::RenderPass<'static>, _resources: &CallbackResources) {
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bind_group, &[]);
        pass.draw(0..3, 0..1);
    }
}
