//! The depth textures of a view's shadow cascades.

use crate::device::{DeviceContext, MIN_ARRAY_LAYER_COUNT, describe_array_texture};
use crate::error::{DeviceLimit, Error};
use crate::pipelines::SHADOW_MAP_FORMAT;
use throng_shading::{ViewUniform, bindings};
use wgpu::{BindGroupEntry, BindingResource, TextureUsages, TextureView};

/// The dimensions of a view's shadow maps.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct ShadowMapSize {
    /// The width and height of each map, in texels.
    pub resolution: u32,
    pub cascade_count: u32,
}

/// A depth array texture with one layer for each cascade, and the sampler with which shaders read it.
pub(crate) struct ShadowMaps {
    size: ShadowMapSize,
    /// The view of all layers, which shaders sample.
    array_view: TextureView,
    /// For each cascade, the view of its layer, which its pass renders to.
    cascade_views: Vec<TextureView>,
    sampler: wgpu::Sampler,
}

impl ShadowMaps {
    /// Creates maps of one texel and no cascades. The view's bind group layout always has shadow maps, so these are
    /// bound for views without shadows, and while a cascade is rendered.
    pub fn new_placeholder(context: &DeviceContext) -> Result<Self, Error> {
        Self::new(context, ShadowMapSize { resolution: 1, cascade_count: 0 })
    }

    pub(super) fn new(context: &DeviceContext, size: ShadowMapSize) -> Result<Self, Error> {
        DeviceLimit::ShadowMapSize.check(size.resolution, context.limits.max_texture_dimension_2d)?;
        let array_view = context.create_texture(&describe_array_texture(
            [size.resolution; 2],
            size.cascade_count.max(MIN_ARRAY_LAYER_COUNT),
            SHADOW_MAP_FORMAT,
            TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING,
        ))?;

        // With linear filters, each sample blends the results of four depth comparisons.
        let sampler_descriptor = wgpu::SamplerDescriptor {
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            compare: Some(wgpu::CompareFunction::LessEqual),
            ..Default::default()
        };
        let sampler = context.error_scopes.try_allocate(|| context.device.create_sampler(&sampler_descriptor))?;

        let mut cascade_views = Vec::new();
        for cascade_index in 0..size.cascade_count {
            cascade_views.push(array_view.texture().create_view(&wgpu::TextureViewDescriptor {
                dimension: Some(wgpu::TextureViewDimension::D2),
                base_array_layer: cascade_index,
                array_layer_count: Some(1),
                ..Default::default()
            }));
        }
        Ok(Self { size, array_view, cascade_views, sampler })
    }

    pub(super) fn size(&self) -> ShadowMapSize {
        self.size
    }

    /// Creates a view's bind group from these maps and the [`ViewUniform`] at `byte_offset` in `uniform_buffer`.
    pub fn create_view_bind_group(
        &self,
        context: &DeviceContext,
        uniform_buffer: &wgpu::Buffer,
        byte_offset: u64,
    ) -> wgpu::BindGroup {
        let uniform_binding = wgpu::BufferBinding {
            buffer: uniform_buffer,
            offset: byte_offset,
            size: wgpu::BufferSize::new(size_of::<ViewUniform>() as u64),
        };
        let entries = [
            BindGroupEntry { binding: bindings::view::UNIFORM, resource: BindingResource::Buffer(uniform_binding) },
            BindGroupEntry {
                binding: bindings::view::SHADOW_MAPS,
                resource: BindingResource::TextureView(&self.array_view),
            },
            BindGroupEntry {
                binding: bindings::view::SHADOW_SAMPLER,
                resource: BindingResource::Sampler(&self.sampler),
            },
        ];
        context.create_bind_group(&context.layouts.view, &entries)
    }

    /// Begins a pass that clears the map of one cascade and renders to it.
    pub(super) fn begin_cascade_pass<'a>(
        &self,
        encoder: &'a mut wgpu::CommandEncoder,
        cascade_index: usize,
    ) -> wgpu::RenderPass<'a> {
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some("throng shadow map"),
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &self.cascade_views[cascade_index],
                depth_ops: Some(wgpu::Operations { load: wgpu::LoadOp::Clear(1.0), store: wgpu::StoreOp::Store }),
                stencil_ops: None,
            }),
            ..Default::default()
        })
    }
}
