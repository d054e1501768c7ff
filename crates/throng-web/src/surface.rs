//! The surface of an HTML canvas, and the renderer that draws into it.

use throng::{Color, Plan, View};
use throng_wgpu::offscreen::{Attachments, Gpu};
use throng_wgpu::wgpu::CurrentSurfaceTexture::{Suboptimal, Success};
use throng_wgpu::wgpu::{self, Backend, Backends, TextureFormat};
use throng_wgpu::{Renderer, Target, Tier};
use wasm_bindgen::JsError;
use web_sys::HtmlCanvasElement;

const SAMPLE_COUNT: u32 = 4;

/// The textures whose size follows the canvas.
struct RenderTextures {
    attachments: Attachments,
    /// An sRGB texture that is rendered to and then copied to the surface. `None` if the surface itself is sRGB.
    intermediate: Option<wgpu::Texture>,
}

/// A canvas with a device and a renderer.
pub struct CanvasSurface {
    pub renderer: Renderer,
    /// `None` until the surface is configured for the canvas's current size.
    textures: Option<RenderTextures>,
    target: Target,
    config: wgpu::SurfaceConfiguration,
    surface: wgpu::Surface<'static>,
    gpu: Gpu,
}

impl CanvasSurface {
    /// Opens WebGPU if `allow_webgpu` is true and the browser supports it, and otherwise WebGL2.
    pub async fn open(canvas: HtmlCanvasElement, allow_webgpu: bool) -> Result<Self, JsError> {
        let backends = if allow_webgpu { Backends::BROWSER_WEBGPU | Backends::GL } else { Backends::GL };
        let descriptor =
            wgpu::InstanceDescriptor { backends, ..wgpu::InstanceDescriptor::new_without_display_handle() };
        let instance = wgpu::util::new_instance_with_webgpu_detection(descriptor).await;
        let surface = instance.create_surface(wgpu::SurfaceTarget::Canvas(canvas))?;
        let options = wgpu::RequestAdapterOptions { compatible_surface: Some(&surface), ..Default::default() };
        let adapter = instance.request_adapter(&options).await?;
        let tier = Tier::detect(&adapter, &adapter.limits());
        let (device, queue) = adapter.request_device(&Gpu::describe_device(&adapter, tier)).await?;
        let gpu = Gpu { adapter, device, queue, tier };

        let mut config = surface
            .get_default_config(&gpu.adapter, 1, 1)
            .ok_or_else(|| JsError::new("the adapter cannot present to the canvas"))?;
        // WebGPU has no sRGB surface formats. It allows sRGB views of a surface, but Chromium on SwiftShader resolves
        // MSAA into such a view without encoding, so the frame is rendered to an intermediate texture and copied.
        match surface.get_capabilities(&gpu.adapter).formats.into_iter().find(TextureFormat::has_srgb_suffix) {
            Some(format) => config.format = format,
            None => config.usage |= wgpu::TextureUsages::COPY_DST,
        }
        let target = Target::new(config.format.add_srgb_suffix(), gpu.depth_format()).samples(SAMPLE_COUNT);
        let renderer = Renderer::with_tier(&gpu.adapter, &gpu.device, target, gpu.tier)?;
        Ok(Self { renderer, textures: None, target, config, surface, gpu })
    }

    /// The name of the graphics API in use.
    pub fn api_name(&self) -> &'static str {
        if self.gpu.adapter.get_info().backend == Backend::BrowserWebGpu { "WebGPU" } else { "WebGL2" }
    }

    /// Renders `view` at `size` in device pixels, and presents the frame.
    pub fn render(&mut self, plan: Plan<'_>, view: &View, background: Color, size: [u32; 2]) -> Result<(), JsError> {
        let Gpu { device, queue, .. } = &self.gpu;
        let size = size.map(|length| length.clamp(1, device.limits().max_texture_dimension_2d));
        if size != [self.config.width, self.config.height] {
            self.textures = None;
        }
        let textures = self.textures.get_or_insert_with(|| {
            [self.config.width, self.config.height] = size;
            self.surface.configure(device, &self.config);
            let intermediate_format = self.target.color.filter(|&format| format != self.config.format);
            RenderTextures {
                attachments: Attachments::new(device, self.target, size),
                intermediate: intermediate_format.map(|format| self.gpu.attachment(size, format)),
            }
        });
        let (Success(image) | Suboptimal(image)) = self.surface.get_current_texture() else {
            return Err(JsError::new("the canvas's surface was lost"));
        };

        let color = textures.intermediate.as_ref().unwrap_or(&image.texture).create_view(&Default::default());
        let mut encoder = device.create_command_encoder(&Default::default());
        let frame = self.renderer.upload(queue, &mut encoder, plan)?;
        frame.draw(view, &mut textures.attachments.begin_pass(&mut encoder, &color, background, &view.camera))?;
        if let Some(source) = &textures.intermediate {
            encoder.copy_texture_to_texture(source.as_image_copy(), image.texture.as_image_copy(), source.size());
        }
        queue.submit([encoder.finish()]);
        queue.present(image);
        Ok(())
    }
}
