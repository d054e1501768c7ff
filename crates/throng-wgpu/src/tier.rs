//! Classifies devices by the kind of resource in which they can hold per-object data.

use crate::error::DeviceRequirement;
use throng::backend::Texel;
use throng_shading::TableStorage;
use throng_shading::bindings::TABLE_WIDTH;
use wgpu::DownlevelFlags;

/// The size of one table texel: four 32-bit words.
pub(crate) const TEXEL_BYTES: u64 = size_of::<Texel>() as u64;

/// The number of storage buffers that the vertex stage binds on the full tier: four tables of a page, and three that
/// all pages share.
const VERTEX_STORAGE_BUFFER_COUNT: u32 = 7;

/// How per-object data reaches the shaders. Every feature works on both tiers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tier {
    /// Data textures, for OpenGL ES 3.0, WebGL2, and GPUs without storage buffers in vertex shaders.
    Low,
    /// Storage buffers, with compute shaders for sparse uploads.
    Full,
}

impl Tier {
    /// Returns the highest tier that a device of `adapter` supports when it is created with `limits`.
    pub fn detect(adapter: &wgpu::Adapter, limits: &wgpu::Limits) -> Self {
        // The limits alone are not sufficient: some Mali drivers report storage buffers but have none in the vertex
        // stage.
        let required_flags =
            DownlevelFlags::VERTEX_STORAGE | DownlevelFlags::FRAGMENT_STORAGE | DownlevelFlags::COMPUTE_SHADERS;
        let supports_full_tier = adapter.get_downlevel_capabilities().flags.contains(required_flags)
            && limits.max_storage_buffers_per_shader_stage >= VERTEX_STORAGE_BUFFER_COUNT
            && limits.max_compute_invocations_per_workgroup >= throng_shading::SCATTER_WORKGROUP_SIZE;
        if supports_full_tier { Self::Full } else { Self::Low }
    }

    /// Returns the first requirement of this tier that a device of `adapter` with `limits` does not meet.
    pub(crate) fn check_support(self, adapter: &wgpu::Adapter, limits: &wgpu::Limits) -> Result<(), DeviceRequirement> {
        if self == Self::Full && Self::detect(adapter, limits) == Self::Low {
            return Err(DeviceRequirement::FullTier);
        }
        if limits.max_texture_dimension_2d < TABLE_WIDTH {
            return Err(DeviceRequirement::TextureSize { actual: limits.max_texture_dimension_2d, min: TABLE_WIDTH });
        }
        Ok(())
    }

    /// The maximum number of texels in one data texture or storage buffer.
    pub(crate) fn max_table_texels(self, limits: &wgpu::Limits) -> u64 {
        match self {
            Self::Low => {
                // A data texture is at most square, and must fit in the staging buffer through which it is uploaded.
                let width = u64::from(TABLE_WIDTH);
                let max_row_count = (limits.max_buffer_size / TEXEL_BYTES / width).clamp(1, width);
                width * max_row_count
            }
            Self::Full => limits.max_storage_buffer_binding_size.min(limits.max_buffer_size) / TEXEL_BYTES,
        }
    }

    /// The kind of resource from which this tier's shaders read tables.
    pub(crate) fn table_storage(self) -> TableStorage {
        match self {
            Self::Low => TableStorage::DataTextures,
            Self::Full => TableStorage::StorageBuffers,
        }
    }
}
