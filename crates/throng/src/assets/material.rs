//! Materials: the shading model, factors, textures and render state of a surface.

use super::color::Color;
use super::mipmap::MipFilter;
use super::properties::RowLayout;
use super::render_state::{Blend, Cull, RenderState};
use super::sampler::Sampler;
use super::shader::ShaderId;
use super::texture::TextureId;
use super::value::Value;
use crate::error::{Error, check_finite};
use crate::formats::PropertyType;
use glam::{Affine2, Vec3, Vec4};

/// The cutoff above which the alpha test shapes a blended surface. A lower one only skips nearly invisible fragments.
const MIN_BLENDED_MASK_CUTOFF: f32 = 0.1;

slotmap::new_key_type! {
    /// A generational handle of a material.
    pub struct MaterialId;
}

/// The shading model of a material.
#[doc(alias = "ShadingModel")]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Shading {
    /// The output is the base color, without lighting, emission or tone mapping.
    Unlit,
    /// The metallic-roughness model of glTF.
    #[default]
    Lit,
}

/// The set of texture coordinates that a map uses. The coordinates are (0, 0) if the mesh does not have the set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum UvSet {
    /// [`Vertices::uv0`](crate::Vertices::uv0).
    #[default]
    Uv0,
    /// [`Vertices::uv1`](crate::Vertices::uv1).
    Uv1,
}

/// A texture binding of a material: a texture with its sampler and its texture coordinates.
///
/// A [`TextureId`] converts to a map with the default sampler, the first UV set and the identity transform.
#[doc(alias = "TextureBinding")]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Map {
    /// The texture to sample.
    pub texture: TextureId,
    /// The filters and the wrap modes.
    pub sampler: Sampler,
    /// The mesh attribute that provides the texture coordinates.
    pub uv_set: UvSet,
    /// The transform that is applied to the texture coordinates before sampling.
    pub transform: Affine2,
}

impl From<TextureId> for Map {
    fn from(texture: TextureId) -> Self {
        Self { texture, sampler: Sampler::default(), uv_set: UvSet::Uv0, transform: Affine2::IDENTITY }
    }
}

/// The appearance of a surface. The factors and maps have the same meaning as in glTF, and all factors must be finite.
///
/// ```
/// # use throng::*;
/// let brass = Material { metallic: 1.0, roughness: 0.3, ..Material::lit(Color::srgb(0xe1c16e)) };
/// let glass = Material::lit(Color::WHITE.with_alpha(0.2)).blend(Blend::Alpha).double_sided();
/// assert!(glass.state.is_transparent() && !brass.state.is_transparent());
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    /// The shading model.
    pub shading: Shading,
    /// The blending, face culling, depth and stencil state.
    pub state: RenderState,
    /// The base color factor, which is multiplied by `base_color_map` and the vertex color. The default is white.
    pub base_color: Color,
    /// The metalness factor, from 0 (dielectric, the default) to 1 (metal).
    pub metallic: f32,
    /// The perceptual roughness factor, from 0 to 1. The default is 0.6.
    pub roughness: f32,
    /// The emitted light, in linear RGB. It is multiplied by `emissive_map`. The default is zero.
    pub emissive: Vec3,
    /// The multiplier of the x and y components of `normal_map`. The default is 1.
    pub normal_scale: f32,
    /// The strength of `occlusion_map`, from 0 (no effect) to 1 (full effect, the default).
    pub occlusion_strength: f32,
    /// The alpha test threshold: fragments with a lower alpha are discarded. `None`, the default, disables the test.
    pub alpha_cutoff: Option<f32>,
    /// True, the default, if fog applies to the surface. Set it to false for a sky dome, for example.
    pub fog: bool,
    /// The base color in the RGB channels, and the opacity in the alpha channel.
    pub base_color_map: Option<Map>,
    /// The roughness in the green channel, and the metalness in the blue channel.
    pub metallic_roughness_map: Option<Map>,
    /// The tangent-space normal, with +Y up (the OpenGL convention).
    pub normal_map: Option<Map>,
    /// The ambient occlusion in the red channel.
    pub occlusion_map: Option<Map>,
    /// The emitted light in the RGB channels.
    pub emissive_map: Option<Map>,
    /// A custom shader, which modifies the surface before lighting and may displace vertices.
    pub shader: Option<ShaderId>,
    /// Named values for the inputs of `shader`. An object's property with the same name takes precedence.
    pub values: Vec<(String, Value)>,
}

impl Default for Material {
    fn default() -> Self {
        Self::lit(Color::WHITE)
    }
}

impl Material {
    /// The number of texture slots in a material, which is the length of the array that [`maps`](Self::maps) returns.
    pub const MAP_COUNT: usize = 5;

    /// The parameter name of each map's transform in errors, in the order of [`maps`](Self::maps).
    const MAP_TRANSFORM_PARAMETERS: [&str; Self::MAP_COUNT] = [
        "Material::base_color_map.transform",
        "Material::metallic_roughness_map.transform",
        "Material::normal_map.transform",
        "Material::occlusion_map.transform",
        "Material::emissive_map.transform",
    ];

    /// Creates an opaque, lit dielectric with a roughness of 0.6 and no textures.
    pub fn lit(base_color: Color) -> Self {
        Self {
            shading: Shading::Lit,
            state: RenderState::default(),
            base_color,
            metallic: 0.0,
            roughness: 0.6,
            emissive: Vec3::ZERO,
            normal_scale: 1.0,
            occlusion_strength: 1.0,
            alpha_cutoff: None,
            fog: true,
            base_color_map: None,
            metallic_roughness_map: None,
            normal_map: None,
            occlusion_map: None,
            emissive_map: None,
            shader: None,
            values: Vec::new(),
        }
    }

    /// Creates an opaque, unlit material with no textures.
    pub fn unlit(base_color: Color) -> Self {
        Self { shading: Shading::Unlit, ..Self::lit(base_color) }
    }

    /// Returns this material with the blend mode `blend`.
    #[doc(alias = "with_blend")]
    pub fn blend(mut self, blend: Blend) -> Self {
        self.state.blend = blend;
        self
    }

    /// Returns this material with face culling disabled.
    pub fn double_sided(mut self) -> Self {
        self.state.cull = Cull::None;
        self
    }

    /// Returns this material with `map` as its base color map.
    #[doc(alias = "with_base_color_map")]
    pub fn textured(self, map: impl Into<Map>) -> Self {
        Self { base_color_map: Some(map.into()), ..self }
    }

    /// Returns this material with the custom shader `shader`.
    #[doc(alias = "with_shader")]
    pub fn shader(self, shader: ShaderId) -> Self {
        Self { shader: Some(shader), ..self }
    }

    /// Returns this material with `value` appended to `values`, for the shader input `name`.
    #[doc(alias = "with_value")]
    pub fn value(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.values.push((name.into(), value.into()));
        self
    }

    /// Returns the base color, metallic-roughness, normal, occlusion and emissive maps, in that order.
    pub fn maps(&self) -> [Option<Map>; Self::MAP_COUNT] {
        [self.base_color_map, self.metallic_roughness_map, self.normal_map, self.occlusion_map, self.emissive_map]
    }

    /// Returns mutable references to the elements of [`maps`](Self::maps).
    pub(super) fn maps_mut(&mut self) -> [&mut Option<Map>; Self::MAP_COUNT] {
        [
            &mut self.base_color_map,
            &mut self.metallic_roughness_map,
            &mut self.normal_map,
            &mut self.occlusion_map,
            &mut self.emissive_map,
        ]
    }

    /// Returns true if the alpha test determines which parts of the surface are visible.
    pub(crate) fn is_alpha_masked(&self) -> bool {
        let cutoff = self.alpha_cutoff.unwrap_or(0.0);
        match self.state.blend {
            Blend::Opaque => cutoff > 0.0,
            Blend::Premultiplied => false,
            Blend::Alpha | Blend::Additive | Blend::Multiply => cutoff > MIN_BLENDED_MASK_CUTOFF,
        }
    }

    /// Returns the mip filter that each element of [`maps`](Self::maps) needs. Alpha is opacity only in the texture
    /// of the base color map.
    pub(super) fn select_mip_filters(&self) -> [MipFilter; Self::MAP_COUNT] {
        let base_color_filter = match self.state.blend {
            _ if self.is_alpha_masked() => MipFilter::CoveragePreserving,
            Blend::Opaque | Blend::Premultiplied => MipFilter::Box,
            Blend::Alpha | Blend::Additive | Blend::Multiply => MipFilter::AlphaWeighted,
        };
        let base_color_texture = self.base_color_map.map(|map| map.texture);
        self.maps().map(|slot| {
            let has_opacity = slot.is_some_and(|map| Some(map.texture) == base_color_texture);
            if has_opacity { base_color_filter } else { MipFilter::Box }
        })
    }

    /// Returns true if the two materials differ at most in uniform values and samplers. Cached draws then stay valid
    /// when one material replaces the other.
    pub(crate) fn has_same_draw_state(&self, other: &Self) -> bool {
        self.shading == other.shading
            && self.state == other.state
            && self.alpha_cutoff.is_some() == other.alpha_cutoff.is_some()
            && self.select_mip_filters() == other.select_mip_filters()
            && self.fog == other.fog
            && self.shader == other.shader
            && self.map_sources() == other.map_sources()
            && self.value_types().eq(other.value_types())
    }

    /// Returns the texture and the UV set of each map.
    fn map_sources(&self) -> [Option<(TextureId, UvSet)>; Self::MAP_COUNT] {
        self.maps().map(|slot| slot.map(|map| (map.texture, map.uv_set)))
    }

    /// Iterates over the name and the type of each element of `values`.
    pub(super) fn value_types(&self) -> impl Iterator<Item = (&str, PropertyType)> {
        self.values.iter().map(|(name, value)| (name.as_str(), value.ty()))
    }

    /// Checks that `values` can be packed into a row, and that all factors and transforms are finite. It does not check
    /// the texture and shader handles.
    pub(crate) fn validate(&self) -> Result<(), Error> {
        RowLayout::pack(&self.values)?;

        check_finite("Material::base_color", &Vec4::from(self.base_color).to_array())?;
        check_finite("Material::metallic", &[self.metallic])?;
        check_finite("Material::roughness", &[self.roughness])?;
        check_finite("Material::emissive", &self.emissive.to_array())?;
        check_finite("Material::normal_scale", &[self.normal_scale])?;
        check_finite("Material::occlusion_strength", &[self.occlusion_strength])?;
        check_finite("Material::alpha_cutoff", self.alpha_cutoff.as_slice())?;
        for (parameter, slot) in Self::MAP_TRANSFORM_PARAMETERS.into_iter().zip(self.maps()) {
            if let Some(map) = slot {
                check_finite(parameter, &map.transform.to_cols_array())?;
            }
        }
        Ok(())
    }
}
