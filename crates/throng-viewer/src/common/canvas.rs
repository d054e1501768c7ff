//! An offscreen render target with the same interface for both backends.

use anyhow::Result;
use throng::{Color, Limits, Plan, View};
use throng_gles::{Form, Settings, headless};
use throng_wgpu::offscreen::{self, Gpu};
use throng_wgpu::wgpu;

/// A renderer and its offscreen target.
pub enum Canvas {
    /// The wgpu backend.
    Wgpu {
        /// The renderer and its target.
        canvas: Box<offscreen::Canvas>,
        /// The device that `canvas` was created on.
        gpu: Gpu,
    },
    /// The OpenGL ES backend, in a headless EGL context.
    Gles(Box<headless::Canvas>),
}

/// A description of the device that a canvas renders on.
#[non_exhaustive]
pub struct DeviceInfo {
    /// The name of the adapter and its graphics API.
    pub name: String,
    /// `low` or `full` for the wgpu backend, and `gles` for the OpenGL ES backend.
    pub tier: String,
    /// Whether the driver is a software rasterizer, which runs on threads of this process.
    pub is_software: bool,
}

impl Canvas {
    /// Creates a wgpu canvas of `size` pixels on `gpu`.
    ///
    /// # Errors
    ///
    /// Fails if the device does not support `size` or `sample_count`.
    pub fn new_wgpu(gpu: Gpu, size: [u32; 2], sample_count: u32) -> Result<Self> {
        let canvas = Box::new(offscreen::Canvas::new(&gpu, size, sample_count)?);
        Ok(Self::Wgpu { canvas, gpu })
    }

    /// Creates an OpenGL ES canvas of `size` pixels that batches in `form`.
    ///
    /// # Errors
    ///
    /// Fails if no EGL context can be created, or if it does not support `size` or `sample_count`.
    pub fn new_gles(form: Form, size: [u32; 2], sample_count: u32) -> Result<Self> {
        let mut canvas = headless::Canvas::new(size, sample_count)?;
        canvas.renderer().set_settings(Settings { form, ..Settings::default() });
        Ok(Self::Gles(Box::new(canvas)))
    }

    /// Describes the device, for benchmark reports.
    pub fn device_info(&self) -> DeviceInfo {
        match self {
            Self::Wgpu { gpu, .. } => {
                let adapter_info = gpu.adapter.get_info();
                DeviceInfo {
                    name: format!("{} on {}", adapter_info.name, adapter_info.backend),
                    tier: format!("{:?}", gpu.tier).to_lowercase(),
                    is_software: adapter_info.device_type == wgpu::DeviceType::Cpu,
                }
            }
            Self::Gles(canvas) => {
                let name = canvas.context().driver_description();
                DeviceInfo { is_software: name.starts_with("llvmpipe"), name, tier: "gles".into() }
            }
        }
    }

    /// The limits that a scene must be created with to be drawn on this canvas.
    pub fn limits(&mut self) -> Limits {
        match self {
            Self::Wgpu { canvas, .. } => canvas.renderer.limits(),
            Self::Gles(canvas) => canvas.renderer().limits(),
        }
    }

    /// The OpenGL ES renderer, or `None` for a wgpu canvas.
    pub fn gles_renderer(&mut self) -> Option<&mut throng_gles::Renderer> {
        match self {
            Self::Wgpu { .. } => None,
            Self::Gles(canvas) => Some(canvas.renderer()),
        }
    }

    /// Sets the clear color, and removes the shadows from `view` if the backend does not support them.
    pub fn prepare_view(&mut self, view: &mut View, background: Color) {
        match self {
            Self::Wgpu { canvas, .. } => canvas.background = background,
            Self::Gles(canvas) => {
                canvas.background = background;
                view.shadows = None;
            }
        }
    }

    /// Executes `plan`, and draws one view.
    ///
    /// # Errors
    ///
    /// Forwards the backend's error.
    pub fn draw_view(&mut self, plan: Plan, view: &View) -> Result<()> {
        self.draw_views(plan, std::slice::from_ref(view))
    }

    /// Executes `plan`, and draws `views` in order into the same target.
    ///
    /// # Errors
    ///
    /// Forwards the backend's error.
    pub fn draw_views(&mut self, plan: Plan, views: &[View]) -> Result<()> {
        match self {
            Self::Wgpu { canvas, .. } => canvas.draw_views(plan, views)?,
            Self::Gles(canvas) => canvas.draw_views(plan, views)?,
        }
        Ok(())
    }

    /// Blocks until the device has finished all submitted work.
    ///
    /// # Errors
    ///
    /// Forwards the backend's error.
    pub fn wait_until_idle(&self) -> Result<()> {
        match self {
            Self::Wgpu { canvas, .. } => canvas.wait_until_idle()?,
            Self::Gles(canvas) => canvas.wait_until_idle()?,
        }
        Ok(())
    }

    /// Reads the target back as 8-bit sRGB pixels, top row first. Alpha is dropped, so that the image is opaque
    /// regardless of the alpha that materials have written.
    ///
    /// # Errors
    ///
    /// Forwards the backend's error.
    pub fn read_rgb(&self) -> Result<Vec<u8>> {
        let rgba_bytes = match self {
            Self::Wgpu { canvas, .. } => canvas.read()?,
            Self::Gles(canvas) => canvas.read()?,
        };
        let (pixels, _) = rgba_bytes.as_chunks();
        Ok(pixels.iter().flat_map(|&[r, g, b, _]| [r, g, b]).collect())
    }
}
