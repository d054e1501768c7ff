//! Opens a headless device, and reads textures back from it.

use crate::device::{ErrorScopes, describe_texture};
use crate::error::{DeviceOperation, Error};
use crate::resources::COMPRESSION_FEATURES;
use crate::tier::Tier;
use wgpu::{BufferUsages, Features, TextureFormat, TextureUsages};

/// The size of a pixel in the textures that [`Gpu::read`] supports.
const BYTES_PER_PIXEL: u64 = 4;

/// A wgpu adapter, device and queue. `WGPU_BACKEND` and the other `WGPU_*` environment variables select the adapter.
#[derive(Clone)]
#[doc(alias = "HeadlessDevice")]
pub struct Gpu {
    /// The adapter on which `device` was opened.
    pub adapter: wgpu::Adapter,
    /// The device, with the features and limits from [`describe_device`](Self::describe_device).
    pub device: wgpu::Device,
    /// The queue of `device`.
    pub queue: wgpu::Queue,
    /// The tier for which `device` was opened.
    pub tier: Tier,
}

impl Gpu {
    /// Opens a device on the default adapter, for `tier` or else for the highest tier that the adapter supports.
    ///
    /// # Errors
    ///
    /// Returns the errors of [`with_instance`](Self::with_instance).
    pub fn new(tier: Option<Tier>) -> Result<Self, Error> {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        Self::with_instance(instance, tier)
    }

    /// Opens a device on the default adapter of `instance`, for `tier` or else for the highest tier that it supports.
    ///
    /// # Errors
    ///
    /// - [`Error::NoAdapter`] if `instance` has no adapter.
    /// - [`Error::UnsupportedDevice`] if the adapter does not support `tier`.
    /// - [`Error::DeviceOperation`] if the adapter cannot open a device.
    pub fn with_instance(instance: wgpu::Instance, tier: Option<Tier>) -> Result<Self, Error> {
        let adapter = pollster::block_on(wgpu::util::initialize_adapter_from_env_or_default(&instance, None))
            .map_err(|error| Error::NoAdapter { message: error.to_string() })?;

        let tier = tier.unwrap_or_else(|| Tier::detect(&adapter, &adapter.limits()));
        tier.check_support(&adapter, &adapter.limits())?;

        let (device, queue) = pollster::block_on(adapter.request_device(&Self::describe_device(&adapter, tier)))
            .map_err(|error| DeviceOperation::RequestDevice.to_error(error))?;
        Ok(Self { adapter, device, queue, tier })
    }

    /// Returns the features and limits that `Gpu` requests for `tier`, for a host that opens the device itself.
    pub fn describe_device(adapter: &wgpu::Adapter, tier: Tier) -> wgpu::DeviceDescriptor<'static> {
        let required_limits = match tier {
            // With these limits, wgpu's validation rejects on any adapter what exceeds the limits of WebGL2.
            Tier::Low => wgpu::Limits::downlevel_webgl2_defaults().using_resolution(adapter.limits()),
            Tier::Full => adapter.limits(),
        };
        let optional_features =
            Features::DEPTH32FLOAT_STENCIL8 | Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES | COMPRESSION_FEATURES;
        let required_features = adapter.features() & optional_features;
        wgpu::DeviceDescriptor { required_features, required_limits, ..Default::default() }
    }

    /// The most precise depth-stencil format that the device supports.
    pub fn depth_format(&self) -> TextureFormat {
        if self.device.features().contains(Features::DEPTH32FLOAT_STENCIL8) {
            TextureFormat::Depth32FloatStencil8
        } else {
            TextureFormat::Depth24PlusStencil8
        }
    }

    /// Blocks until the GPU has finished all submitted work.
    ///
    /// # Errors
    ///
    /// Returns [`Error::DeviceOperation`] if the device cannot be polled.
    pub fn wait_until_idle(&self) -> Result<(), Error> {
        match self.device.poll(wgpu::PollType::wait_indefinitely()) {
            Ok(_) => Ok(()),
            Err(error) => Err(DeviceOperation::Poll.to_error(error)),
        }
    }

    /// Creates a texture that can be rendered to and then passed to [`read`](Self::read). An invalid `size` or `format`
    /// is reported to wgpu's error handler.
    #[doc(alias = "create_attachment")]
    pub fn attachment(&self, size: [u32; 2], format: TextureFormat) -> wgpu::Texture {
        self.create_texture(size, format, TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC)
    }

    /// Creates a 2D texture with one mip level, one layer and one sample. Invalid arguments are reported to wgpu's
    /// error handler.
    pub fn create_texture(&self, size: [u32; 2], format: TextureFormat, usage: TextureUsages) -> wgpu::Texture {
        self.device.create_texture(&describe_texture(size, format, usage))
    }

    /// Waits for the GPU, and returns the pixels of `texture` as tightly packed rows from top to bottom. `texture` must
    /// have four bytes in each pixel, and the `COPY_SRC` usage.
    ///
    /// # Errors
    ///
    /// - [`Error::OutOfMemory`] or [`Error::Validation`] if the readback buffer cannot be created.
    /// - [`Error::DeviceOperation`] if the device cannot be polled or the buffer cannot be mapped.
    #[doc(alias = "read_pixels")]
    pub fn read(&self, texture: &wgpu::Texture) -> Result<Vec<u8>, Error> {
        let buffer = self.copy_to_readback_buffer(texture)?;

        let (sender, receiver) = std::sync::mpsc::channel();
        buffer.map_async(wgpu::MapMode::Read, .., move |result| {
            // The receiver is gone only if this function has already returned an error.
            let _ = sender.send(result);
        });
        self.wait_until_idle()?;
        let map_result = receiver.recv().map_err(|error| DeviceOperation::MapBuffer.to_error(error))?;
        map_result.map_err(|error| DeviceOperation::MapBuffer.to_error(error))?;
        let padded_rows = buffer.get_mapped_range(..).map_err(|error| DeviceOperation::MapBuffer.to_error(error))?;

        let row_bytes = BYTES_PER_PIXEL as usize * texture.width() as usize;
        let mut pixels = Vec::with_capacity(row_bytes * texture.height() as usize);
        for padded_row in padded_rows.chunks(compute_padded_row_bytes(texture.width()) as usize) {
            pixels.extend_from_slice(&padded_row[..row_bytes]);
        }
        Ok(pixels)
    }

    /// Submits a copy of `texture` to a new mappable buffer, and returns that buffer.
    fn copy_to_readback_buffer(&self, texture: &wgpu::Texture) -> Result<wgpu::Buffer, Error> {
        let padded_row_bytes = compute_padded_row_bytes(texture.width());
        let descriptor = wgpu::BufferDescriptor {
            label: Some("throng readback"),
            size: padded_row_bytes * u64::from(texture.height()),
            usage: BufferUsages::COPY_DST | BufferUsages::MAP_READ,
            mapped_at_creation: false,
        };
        let buffer = ErrorScopes::new(&self.device).try_allocate(|| self.device.create_buffer(&descriptor))?;

        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(padded_row_bytes as u32), ..Default::default() };
        let destination = wgpu::TexelCopyBufferInfo { buffer: &buffer, layout };
        let mut encoder = self.device.create_command_encoder(&Default::default());
        encoder.copy_texture_to_buffer(texture.as_image_copy(), destination, texture.size());
        self.queue.submit([encoder.finish()]);
        Ok(buffer)
    }
}

/// Returns the size of a row of `width` pixels in a readback buffer, with the padding that wgpu requires.
pub(super) fn compute_padded_row_bytes(width: u32) -> u64 {
    (BYTES_PER_PIXEL * u64::from(width)).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT.into())
}
