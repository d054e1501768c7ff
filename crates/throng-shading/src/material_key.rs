//! The part of a material that selects its shaders and pipelines.

use throng::backend::{PlanReader, RowLayout};
use throng::{Material, PropertyError, RenderState, ShaderId, Shading, UvSet};

/// The properties of a material's map that affect shader code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MapKey {
    /// The UV set at which the map is sampled.
    pub uv_set: UvSet,
    /// True if the texture has more than one layer, so that it is bound as an array texture.
    pub is_array: bool,
}

/// Everything in a material that its shaders and pipelines depend on. Materials with equal keys differ only in their
/// uniform values, textures, samplers and stencil reference, so they share pipelines.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct MaterialKey {
    /// Whether the material is lit or unlit.
    pub shading: Shading,
    /// The render state, with a stencil reference of 0 because that value is dynamic state.
    pub state: RenderState,
    /// True if the material discards fragments below an alpha cutoff.
    pub has_alpha_cutoff: bool,
    /// True if the scene's fog applies to the material.
    pub has_fog: bool,
    /// The maps that the material has, in the order of `Material::maps`.
    pub maps: [Option<MapKey>; Material::MAP_COUNT],
    /// The material's custom shader, if it has one.
    pub shader: Option<ShaderId>,
    /// The layout of `Material::values` in the material's uniform block.
    pub value_layout: RowLayout,
}

impl MaterialKey {
    /// Returns the key of `material`, whose textures belong to the scene of `plan`.
    ///
    /// # Errors
    ///
    /// Returns the [`PropertyError`] of [`RowLayout::pack`] if `material.values` is invalid. A scene rejects such a
    /// material when it is added.
    pub fn new(material: &Material, plan: &PlanReader) -> Result<Self, PropertyError> {
        let mut state = material.state;
        if let Some(stencil) = &mut state.stencil {
            stencil.reference = 0;
        }

        let maps = material.maps().map(|map| {
            let map = map?;
            let is_array = plan.texture_info(map.texture).is_some_and(|info| info.layer_count > 1);
            Some(MapKey { uv_set: map.uv_set, is_array })
        });
        let (value_layout, _) = RowLayout::pack(&material.values)?;

        Ok(Self {
            shading: material.shading,
            state,
            has_alpha_cutoff: material.alpha_cutoff.is_some(),
            has_fog: material.fog,
            maps,
            shader: material.shader,
            value_layout,
        })
    }
}
