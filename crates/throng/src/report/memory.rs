//! Measures the GPU memory that a scene's data needs.

use crate::merge::Merger;
use crate::plan::SceneData;
use crate::table::TableId;

/// The size of a scene's data on the GPU, in bytes. The unused capacity of buffers is not included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Memory {
    /// The size of packed vertices, indices and morph deltas.
    pub meshes: usize,
    /// The size of textures and their mipmaps. Textures that the host owns are not included.
    pub textures: usize,
    /// The size of transforms, property values and other per-object tables.
    pub objects: usize,
    /// The size of skin matrices and morph weights.
    pub poses: usize,
    /// The size of the merged copies of meshes.
    pub merged: usize,
}

impl Memory {
    pub(super) fn measure(scene: &SceneData, merger: &Merger) -> Self {
        let mut memory =
            Self { textures: scene.assets.textures.byte_count(), merged: merger.used_bytes, ..Self::default() };

        let meshes = &scene.assets.meshes;
        for stored in meshes.stored.values() {
            let is_32_bit = meshes.pools.get(stored.allocation.pool).is_some_and(|pool| pool.has_32_bit_indices());
            let index_size = if is_32_bit { size_of::<u32>() } else { size_of::<u16>() };
            memory.meshes += stored.mesh.vertices.positions.len() * stored.layout.stride();
            memory.meshes += stored.mesh.indices.len() * index_size;
        }

        for (table_id, table) in scene.tables() {
            let byte_count = size_of_val(table.texels());
            match table_id {
                TableId::MorphDeltas => memory.meshes += byte_count,
                TableId::Palettes | TableId::DeformData => memory.poses += byte_count,
                _ => memory.objects += byte_count,
            }
        }
        memory
    }

    /// The sum of all fields, in bytes.
    pub fn total(&self) -> usize {
        self.meshes + self.textures + self.objects + self.poses + self.merged
    }
}
