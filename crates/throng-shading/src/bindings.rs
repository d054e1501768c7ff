//! The interface between the shaders and a backend: bind groups, binding numbers, vertex locations, and the dimensions
//! of data textures.

use throng::backend::VertexAttribute;

/// The width of a data texture, in texels. Every OpenGL ES 3.0 device supports it.
pub const TABLE_WIDTH: u32 = 2048;

/// The height, in texels, of each layer of a table that is stored in an array texture. The 256 layers that every device
/// supports then hold the largest table of a scene, which is 2^26 texels.
pub const TABLE_LAYER_HEIGHT: u32 = 128;

/// The bind group of the resources that are constant within a view.
pub mod view {
    /// The index of the bind group.
    pub const GROUP: u32 = 0;
    /// The binding of the [`ViewUniform`](crate::ViewUniform).
    pub const UNIFORM: u32 = 0;
    /// The binding of the depth array texture that has one layer for each shadow cascade.
    pub const SHADOW_MAPS: u32 = 1;
    /// The binding of the comparison sampler for the shadow maps.
    pub const SHADOW_SAMPLER: u32 = 2;
}

/// The bind group of a page's per-object tables.
pub mod page {
    /// The index of the bind group.
    pub const GROUP: u32 = 1;
    /// The binding of the table `TableId::Transforms`.
    pub const TRANSFORMS: u32 = 0;
    /// The binding of the table `TableId::Properties`.
    pub const PROPERTIES: u32 = 1;
    /// The binding of the [`PageUniform`](crate::PageUniform).
    pub const UNIFORM: u32 = 2;
    /// The binding of the table `TableId::DeformOffsets`.
    pub const DEFORM_OFFSETS: u32 = 3;
    /// The binding of the table `TableId::TranslationLow`.
    pub const TRANSLATION_LOW: u32 = 4;
}

/// The bind group of a material.
pub mod material {
    /// The index of the bind group.
    pub const GROUP: u32 = 2;
    /// The binding of the block from [`pack_material_uniform`](crate::pack_material_uniform).
    pub const UNIFORM: u32 = 0;

    /// The binding of the texture of the map at `map_index` in `Material::maps`.
    pub const fn texture_binding(map_index: usize) -> u32 {
        1 + 2 * map_index as u32
    }

    /// The binding of the sampler of the map at `map_index` in `Material::maps`.
    pub const fn sampler_binding(map_index: usize) -> u32 {
        texture_binding(map_index) + 1
    }
}

/// The bind group of the tables that all pages share. Only skinned and morphed meshes use it.
pub mod deform {
    /// The index of the bind group.
    pub const GROUP: u32 = 3;
    /// The binding of the table `TableId::Palettes`.
    pub const PALETTES: u32 = 0;
    /// The binding of the table `TableId::DeformData`.
    pub const DEFORM_DATA: u32 = 1;
    /// The binding of the table `TableId::MorphDeltas`.
    pub const MORPH_DELTAS: u32 = 2;
}

/// The `@location` at which the vertex stage reads `attribute`.
pub const fn vertex_location(attribute: VertexAttribute) -> u32 {
    match attribute {
        VertexAttribute::InstanceId => 0,
        VertexAttribute::Position => 1,
        VertexAttribute::Normal => 2,
        VertexAttribute::Tangent => 3,
        VertexAttribute::Uv(set_index, _) => 4 + set_index as u32,
        VertexAttribute::Color => 6,
        VertexAttribute::Joints(set_index) => 7 + 2 * set_index as u32,
        VertexAttribute::Weights(set_index) => 8 + 2 * set_index as u32,
        VertexAttribute::Morph => 11,
    }
}
