//! Creates the bind group layouts that match [`throng_shading::bindings`].

use crate::tier::Tier;
use throng_shading::MaterialKey;
use throng_shading::bindings::{deform, material, page, view};
use wgpu::{
    BindGroupLayout, BindGroupLayoutEntry, BindingType, BufferBindingType, SamplerBindingType, ShaderStages,
    TextureSampleType, TextureViewDimension,
};

/// The sample type of a material's maps.
const FILTERABLE_FLOAT: TextureSampleType = TextureSampleType::Float { filterable: true };

/// How a table's texels are arranged in GPU memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum TableLayout {
    /// One storage buffer on the full tier, or one 2D data texture on the low tier.
    #[default]
    Flat,
    /// An array texture, on either tier. The tables that all pages share use it once one of them exceeds the maximum
    /// size of a flat table, so that no draw has to be split.
    Layered,
}

/// The bind group layouts that do not depend on the material.
pub(crate) struct SharedLayouts {
    pub view: BindGroupLayout,
    pub page: BindGroupLayout,
    flat_deform: BindGroupLayout,
    layered_deform: BindGroupLayout,
}

impl SharedLayouts {
    pub fn new(device: &wgpu::Device, tier: Tier) -> Self {
        let view_entries = [
            describe_uniform_entry(view::UNIFORM, ShaderStages::VERTEX_FRAGMENT),
            describe_texture_entry(
                view::SHADOW_MAPS,
                ShaderStages::FRAGMENT,
                TextureSampleType::Depth,
                TextureViewDimension::D2Array,
            ),
            describe_sampler_entry(view::SHADOW_SAMPLER, SamplerBindingType::Comparison),
        ];

        let flat_table_entry = |binding, stages| match tier {
            Tier::Low => describe_texture_entry(binding, stages, TextureSampleType::Uint, TextureViewDimension::D2),
            Tier::Full => describe_buffer_entry(binding, stages, BufferBindingType::Storage { read_only: true }),
        };
        let page_entries = [
            flat_table_entry(page::TRANSFORMS, ShaderStages::VERTEX),
            flat_table_entry(page::PROPERTIES, ShaderStages::VERTEX_FRAGMENT),
            describe_uniform_entry(page::UNIFORM, ShaderStages::FRAGMENT),
            flat_table_entry(page::DEFORM_OFFSETS, ShaderStages::VERTEX),
            flat_table_entry(page::TRANSLATION_LOW, ShaderStages::VERTEX),
        ];

        let deform_bindings = [deform::PALETTES, deform::DEFORM_DATA, deform::MORPH_DELTAS];
        let flat_deform_entries = deform_bindings.map(|binding| flat_table_entry(binding, ShaderStages::VERTEX));
        let layered_deform_entries = deform_bindings.map(|binding| {
            describe_texture_entry(
                binding,
                ShaderStages::VERTEX,
                TextureSampleType::Uint,
                TextureViewDimension::D2Array,
            )
        });

        Self {
            view: create_bind_group_layout(device, &view_entries),
            page: create_bind_group_layout(device, &page_entries),
            flat_deform: create_bind_group_layout(device, &flat_deform_entries),
            layered_deform: create_bind_group_layout(device, &layered_deform_entries),
        }
    }

    /// The layout of the bind group that holds the skin matrices, the deform data and the morph deltas.
    pub fn deform_layout(&self, table_layout: TableLayout) -> &BindGroupLayout {
        match table_layout {
            TableLayout::Flat => &self.flat_deform,
            TableLayout::Layered => &self.layered_deform,
        }
    }
}

/// Creates the layout of a material's bind group: a texture and a sampler for each of its maps, and its uniform block.
pub(crate) fn create_material_layout(device: &wgpu::Device, key: &MaterialKey) -> BindGroupLayout {
    let mut entries = Vec::new();
    for (map_index, map) in key.maps.iter().enumerate() {
        let Some(map) = map else { continue };
        let dimension = if map.is_array { TextureViewDimension::D2Array } else { TextureViewDimension::D2 };
        entries.push(describe_texture_entry(
            material::texture_binding(map_index),
            ShaderStages::FRAGMENT,
            FILTERABLE_FLOAT,
            dimension,
        ));
        entries.push(describe_sampler_entry(material::sampler_binding(map_index), SamplerBindingType::Filtering));
    }
    entries.push(describe_uniform_entry(material::UNIFORM, ShaderStages::VERTEX_FRAGMENT));
    create_bind_group_layout(device, &entries)
}

/// Creates a layout whose only entry, binding 0, accepts exactly the texture views that a material's 2D map accepts.
pub(crate) fn create_host_texture_layout(device: &wgpu::Device) -> BindGroupLayout {
    let entry = describe_texture_entry(0, ShaderStages::FRAGMENT, FILTERABLE_FLOAT, TextureViewDimension::D2);
    create_bind_group_layout(device, &[entry])
}

pub(crate) fn create_bind_group_layout(device: &wgpu::Device, entries: &[BindGroupLayoutEntry]) -> BindGroupLayout {
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: Some("throng"), entries })
}

/// Returns the layout entry of a buffer of type `buffer_type` that is bound without a dynamic offset.
pub(crate) fn describe_buffer_entry(
    binding: u32,
    visibility: ShaderStages,
    buffer_type: BufferBindingType,
) -> BindGroupLayoutEntry {
    let binding_type = BindingType::Buffer { ty: buffer_type, has_dynamic_offset: false, min_binding_size: None };
    BindGroupLayoutEntry { binding, visibility, ty: binding_type, count: None }
}

fn describe_uniform_entry(binding: u32, visibility: ShaderStages) -> BindGroupLayoutEntry {
    describe_buffer_entry(binding, visibility, BufferBindingType::Uniform)
}

fn describe_texture_entry(
    binding: u32,
    visibility: ShaderStages,
    sample_type: TextureSampleType,
    view_dimension: TextureViewDimension,
) -> BindGroupLayoutEntry {
    let binding_type = BindingType::Texture { sample_type, view_dimension, multisampled: false };
    BindGroupLayoutEntry { binding, visibility, ty: binding_type, count: None }
}

/// Returns the layout entry of a sampler. Only the fragment stage samples textures.
fn describe_sampler_entry(binding: u32, sampler_type: SamplerBindingType) -> BindGroupLayoutEntry {
    BindGroupLayoutEntry {
        binding,
        visibility: ShaderStages::FRAGMENT,
        ty: BindingType::Sampler(sampler_type),
        count: None,
    }
}
