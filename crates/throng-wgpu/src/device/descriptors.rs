//! Builds texture descriptors for both supported versions of wgpu.
//!
//! OpenGL fixes a texture's view dimension when the texture is created. wgpu 31 takes that dimension from
//! `texture_binding_view_dimension`. wgpu 30 infers it from the size: one layer is a 2D texture, and a square texture
//! with a multiple of six layers is a cube map. Callers avoid those layer counts, so both versions allocate the same.

use wgpu::{TextureDescriptor, TextureFormat, TextureUsages};

/// The smallest layer count for which wgpu 30 creates an array texture on OpenGL.
pub(crate) const MIN_ARRAY_LAYER_COUNT: u32 = 2;

/// Returns the descriptor of a 2D texture with one mip level, one layer and one sample.
pub(crate) fn describe_texture(
    [width, height]: [u32; 2],
    format: TextureFormat,
    usage: TextureUsages,
) -> TextureDescriptor<'static> {
    TextureDescriptor {
        label: Some("throng"),
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
        #[cfg(not(feature = "wgpu-30"))]
        texture_binding_view_dimension: Some(wgpu::TextureViewDimension::D2),
    }
}

/// Returns the descriptor of a 2D array texture with one mip level and one sample. `layer_count` must be at least
/// [`MIN_ARRAY_LAYER_COUNT`].
pub(crate) fn describe_array_texture(
    [width, height]: [u32; 2],
    layer_count: u32,
    format: TextureFormat,
    usage: TextureUsages,
) -> TextureDescriptor<'static> {
    TextureDescriptor {
        size: wgpu::Extent3d { width, height, depth_or_array_layers: layer_count },
        #[cfg(not(feature = "wgpu-30"))]
        texture_binding_view_dimension: Some(wgpu::TextureViewDimension::D2Array),
        ..describe_texture([width, height], format, usage)
    }
}
