//! Combines a renderer with an offscreen image.

use super::attachments::Attachments;
use super::gpu::{Gpu, compute_padded_row_bytes};
use crate::device::ErrorScopes;
use crate::error::{Error, TargetError};
use crate::renderer::Renderer;
use crate::target::Target;
use std::task::Poll;
use throng::{Color, ObjectId, Plan, Scene, View};

const COLOR_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8UnormSrgb;

/// A [`Renderer`] with an offscreen image that it renders to.
#[doc(alias = "OffscreenRenderer")]
pub struct Canvas {
    /// The renderer. Create scenes with its [`limits`](Renderer::limits).
    pub renderer: Renderer,
    /// The color to which the image is cleared before each view. The default is black.
    pub background: Color,
    gpu: Gpu,
    image: wgpu::TextureView,
    attachments: Attachments,
}

impl Canvas {
    /// Creates a renderer and an sRGB image of `size` pixels, with depth, stencil and `sample_count` MSAA samples.
    ///
    /// # Errors
    ///
    /// - [`Error::Target`] if `size` is empty or too large, or if the device does not support `sample_count`.
    /// - [`Error::UnsupportedDevice`] if the device does not support the tier of `gpu`.
    /// - [`Error::OutOfMemory`] or [`Error::Validation`] if the device is out of memory or is lost.
    pub fn new(gpu: &Gpu, size: [u32; 2], sample_count: u32) -> Result<Self, Error> {
        let target = Target::new(COLOR_FORMAT, gpu.depth_format()).samples(sample_count);
        let renderer = Renderer::with_tier(&gpu.adapter, &gpu.device, target, gpu.tier)?;
        check_image_size(size, &gpu.device.limits())?;

        let error_scopes = ErrorScopes::new(&gpu.device);
        let image =
            error_scopes.try_allocate(|| gpu.attachment(size, COLOR_FORMAT).create_view(&Default::default()))?;
        let attachments = error_scopes.try_allocate(|| Attachments::new(&gpu.device, target, size))?;
        Ok(Self { renderer, background: Color::BLACK, gpu: gpu.clone(), image, attachments })
    }

    /// Uploads `plan`, draws `view` into the image, and submits the commands.
    ///
    /// # Errors
    ///
    /// Returns the errors of [`draw_views`](Self::draw_views).
    pub fn draw(&mut self, plan: Plan, view: &View) -> Result<(), Error> {
        self.draw_views(plan, std::slice::from_ref(view))
    }

    /// Uploads `plan`, draws each of `views`, and submits the commands. Each view clears the image, so only the last
    /// one remains in it.
    ///
    /// # Errors
    ///
    /// Returns the errors of [`Renderer::upload`], or [`Error::ViewNotUploaded`] if one of `views` is not in `plan`.
    pub fn draw_views(&mut self, plan: Plan, views: &[View]) -> Result<(), Error> {
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        let frame = self.renderer.upload(&self.gpu.queue, &mut encoder, plan)?;
        for view in views {
            let mut pass = self.attachments.begin_pass(&mut encoder, &self.image, self.background, &view.camera);
            frame.draw(view, &mut pass)?;
        }
        self.gpu.queue.submit([encoder.finish()]);
        Ok(())
    }

    /// Blocks until the GPU has finished all submitted work.
    ///
    /// # Errors
    ///
    /// Returns [`Error::DeviceOperation`] if the device cannot be polled.
    pub fn wait_until_idle(&self) -> Result<(), Error> {
        self.gpu.wait_until_idle()
    }

    /// Returns the object under `pixel` in the latest frame of `view`, and blocks until the GPU has the result.
    ///
    /// # Errors
    ///
    /// Returns the errors of [`Renderer::pick`] and of [`Pick::poll`](crate::Pick::poll).
    pub fn pick(&mut self, scene: &Scene, view: &View, pixel: [u32; 2]) -> Result<Option<ObjectId>, Error> {
        let texture = self.image.texture();
        let pick = self.renderer.pick(&self.gpu.queue, view, pixel, [texture.width(), texture.height()])?;

        // If another thread polls the device, that thread may run the pick's callback after this wait has returned.
        loop {
            self.wait_until_idle()?;
            if let Poll::Ready(result) = pick.poll(scene) {
                return result;
            }
            std::thread::yield_now();
        }
    }

    /// Waits for the GPU, and returns the image as sRGB-encoded RGBA bytes, in rows from top to bottom.
    ///
    /// # Errors
    ///
    /// Returns the errors of [`Gpu::read`].
    #[doc(alias = "read_pixels")]
    pub fn read(&self) -> Result<Vec<u8>, Error> {
        self.gpu.read(self.image.texture())
    }
}

/// Returns an error if an image of `size` pixels is empty, exceeds the maximum texture size, or cannot be read back in
/// one buffer.
fn check_image_size(size: [u32; 2], limits: &wgpu::Limits) -> Result<(), TargetError> {
    let [width, height] = size;
    let max_dimension = limits.max_texture_dimension_2d;
    let max_byte_count = limits.max_buffer_size;

    let is_valid = size.iter().all(|dimension| (1..=max_dimension).contains(dimension))
        && compute_padded_row_bytes(width) * u64::from(height) <= max_byte_count;
    if !is_valid {
        return Err(TargetError::ImageSize { size, max_dimension, max_byte_count });
    }
    Ok(())
}
