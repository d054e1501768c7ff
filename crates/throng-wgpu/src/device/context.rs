//! Holds the host's device, and creates GPU resources on it.

use super::buffer_writer::stage_write;
use super::error_scopes::ErrorScopes;
use super::layouts::SharedLayouts;
use super::submission::SubmissionTracker;
use crate::error::Error;
use crate::tier::Tier;
use wgpu::{BindGroupEntry, BindGroupLayout, BufferUsages};

/// The host's device, with the state that does not depend on a scene.
pub(crate) struct DeviceContext {
    pub device: wgpu::Device,
    pub error_scopes: ErrorScopes,
    /// The device's limits, cached because `Device::limits` copies them.
    pub limits: wgpu::Limits,
    pub tier: Tier,
    pub layouts: SharedLayouts,
    pub submissions: SubmissionTracker,
    /// The destination of the write with which `check_device` tests the device.
    probe_buffer: wgpu::Buffer,
}

impl DeviceContext {
    pub fn new(device: &wgpu::Device, tier: Tier) -> Result<Self, Error> {
        let error_scopes = ErrorScopes::new(device);
        let submissions = SubmissionTracker::new(device, &error_scopes)?;
        let probe_descriptor = wgpu::BufferDescriptor {
            label: Some("throng device probe"),
            size: wgpu::COPY_BUFFER_ALIGNMENT,
            usage: BufferUsages::COPY_DST,
            mapped_at_creation: false,
        };
        let probe_buffer = error_scopes.try_allocate(|| device.create_buffer(&probe_descriptor))?;

        Ok(Self {
            device: device.clone(),
            error_scopes,
            limits: device.limits(),
            tier,
            layouts: SharedLayouts::new(device, tier),
            submissions,
            probe_buffer,
        })
    }

    /// Returns [`Error::StagingBuffer`] if the device is lost. It costs one queue write of four bytes.
    pub fn check_device(&self, queue: &wgpu::Queue) -> Result<(), Error> {
        let mut staging = stage_write(queue, &self.probe_buffer, self.probe_buffer.size())?;
        staging.copy_from_slice(&[0; wgpu::COPY_BUFFER_ALIGNMENT as usize]);
        Ok(())
    }

    /// The maximum number of texels in a table with a flat layout.
    pub fn max_table_texels(&self) -> u64 {
        self.tier.max_table_texels(&self.limits)
    }

    /// Creates a buffer of `byte_count` bytes. `COPY_DST` is added to `usage`, so that the queue can write to it.
    pub fn create_buffer(&self, label: &str, byte_count: u64, usage: BufferUsages) -> Result<wgpu::Buffer, Error> {
        let descriptor = wgpu::BufferDescriptor {
            label: Some(label),
            size: byte_count,
            usage: usage | BufferUsages::COPY_DST,
            mapped_at_creation: false,
        };
        self.error_scopes.try_allocate(|| self.device.create_buffer(&descriptor))
    }

    /// Creates a texture, and returns a view of all of it. The view keeps the texture alive.
    pub fn create_texture(&self, descriptor: &wgpu::TextureDescriptor) -> Result<wgpu::TextureView, Error> {
        self.error_scopes.try_allocate(|| self.device.create_texture(descriptor).create_view(&Default::default()))
    }

    pub fn create_bind_group(&self, layout: &BindGroupLayout, entries: &[BindGroupEntry]) -> wgpu::BindGroup {
        self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: Some("throng"), layout, entries })
    }

    /// Creates a pipeline layout in which the index of each bind group is its index in `group_layouts`.
    pub fn create_pipeline_layout(&self, group_layouts: &[&BindGroupLayout]) -> wgpu::PipelineLayout {
        let bind_group_layouts = &group_layouts.iter().copied().map(Some).collect::<Vec<_>>();
        self.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor { bind_group_layouts, ..Default::default() })
    }

    pub fn create_shader_module(&self, wgsl: &str) -> wgpu::ShaderModule {
        let source = wgpu::ShaderSource::Wgsl(wgsl.into());
        self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some("throng"), source })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::{describe_array_texture, describe_texture};
    use crate::offscreen::Gpu;

    #[test]
    fn oversized_texture_returns_out_of_memory_and_leaves_device_usable() {
        let gpu = Gpu::new(None).unwrap();
        let context = DeviceContext::new(&gpu.device, gpu.tier).unwrap();
        let format = wgpu::TextureFormat::Rgba32Uint;
        let usage = wgpu::TextureUsages::TEXTURE_BINDING;

        // The largest valid texture needs terabytes, which the allocator rejects immediately. wgpu's OpenGL backend
        // does not report allocation failures.
        if gpu.adapter.get_info().backend != wgpu::Backend::Gl {
            let max_size = [context.limits.max_texture_dimension_2d; 2];
            let oversized = describe_array_texture(max_size, context.limits.max_texture_array_layers, format, usage);
            assert_eq!(context.create_texture(&oversized).err(), Some(Error::OutOfMemory));
        }

        assert!(context.create_texture(&describe_texture([1, 1], format, usage)).is_ok());
    }
}
