//! Reads `materials`, with their textures and samplers.

use super::json;
use super::reader::Reader;
use crate::error::{Error, ErrorKind};
use crate::material::{ImageMap, MaterialDescriptor};
use crate::shared::Shared;
use throng::glam::{Affine2, Vec2, Vec3, Vec4};
use throng::{BUILT_IN_PROPERTIES, Blend, Color, Cull, Filter, Material, UvSet, Wrap};

const DEFAULT_ALPHA_CUTOFF: f32 = 0.5;

// glTF samplers use these OpenGL enumerants.
const NEAREST: u32 = 9728;
const LINEAR: u32 = 9729;
const NEAREST_MIPMAP_NEAREST: u32 = 9984;
const LINEAR_MIPMAP_NEAREST: u32 = 9985;
const NEAREST_MIPMAP_LINEAR: u32 = 9986;
const LINEAR_MIPMAP_LINEAR: u32 = 9987;
const REPEAT: u32 = 10497;
const CLAMP_TO_EDGE: u32 = 33071;
const MIRRORED_REPEAT: u32 = 33648;

impl Reader<'_> {
    /// Returns the material at `material_index`, which must be in range, or glTF's default material for `None`.
    pub fn read_material(&self, material_index: Option<usize>) -> Result<Shared<MaterialDescriptor>, Error> {
        self.cache.materials.get_or_compute(material_index, || {
            let default_json = json::Material::default();
            let json = material_index.map_or(&default_json, |index| &self.root.materials[index]);
            // The default material causes no error or warning, so its index is never reported.
            let index = material_index.unwrap_or_default();
            self.convert_material(index, json)
                .map(Shared::from)
                .map_err(|kind| self.locate_item("materials", index).to_error(kind))
        })
    }

    fn convert_material(&self, material_index: usize, json: &json::Material) -> Result<MaterialDescriptor, ErrorKind> {
        let mut material =
            MaterialDescriptor { parameters: convert_parameters(json)?, ..MaterialDescriptor::default() };
        for (map, texture_info) in material.maps.iter_mut().zip(json.maps()) {
            *map = self.read_optional_map(material_index, texture_info)?;
        }
        // If the emissive map was skipped, its factor alone would make the whole surface emissive.
        if json.emissive_texture.is_some() && material.maps[MaterialDescriptor::EMISSIVE_MAP_INDEX].is_none() {
            material.parameters.emissive = Vec3::ZERO;
        }

        if let Some(extension) = &json.extensions.specular_glossiness {
            self.convert_specular_glossiness(material_index, extension, &mut material)?;
        }
        for (factor, (name, _)) in material.factors().iter().zip(BUILT_IN_PROPERTIES) {
            if !factor.words().iter().all(|&bits| f32::from_bits(bits).is_finite()) {
                return Err(ErrorKind::not_finite(format_args!("the {name} factor")));
            }
        }

        if json.extensions.unlit.is_some() {
            return Ok(material.to_unlit());
        }
        if let Some(extension) = &json.extensions.transmission {
            self.convert_transmission(material_index, extension, json.extensions.volume.as_deref(), &mut material)?;
        }
        Ok(material)
    }

    /// Returns the map for `texture_info` of the material at `material_index`, unless it is absent or skipped.
    pub fn read_optional_map(
        &self,
        material_index: usize,
        texture_info: Option<&json::TextureInfo>,
    ) -> Result<Option<ImageMap>, ErrorKind> {
        texture_info.map_or(Ok(None), |texture_info| self.read_map(material_index, texture_info))
    }

    /// Returns `None`, with a warning, if the texture has no decodable image or uses an unsupported UV set.
    fn read_map(&self, material_index: usize, texture_info: &json::TextureInfo) -> Result<Option<ImageMap>, ErrorKind> {
        let warn_skipped = |reason: &str| {
            let message = format!("textures[{}] is skipped: {reason}", texture_info.index);
            self.source.add_warning(self.locate_item("materials", material_index), message);
        };

        let texture = self.root.textures.try_get("textures", texture_info.index)?;
        let json::TextureTransform { offset, rotation, scale, tex_coord } = texture_info.extensions.transform;
        let uv_set = match tex_coord.unwrap_or(texture_info.tex_coord) {
            0 => UvSet::Uv0,
            1 => UvSet::Uv1,
            set_index => {
                warn_skipped(&format!("it uses TEXCOORD_{set_index}; expected TEXCOORD_0 or TEXCOORD_1"));
                return Ok(None);
            }
        };
        if texture.image_indices().next().is_none() {
            warn_skipped("it has no PNG, JPEG, WebP or KTX2 image");
            return Ok(None);
        }
        let Some(image) = self.read_texture_image(texture)? else { return Ok(None) };

        // The v axis points down, so glTF's counterclockwise rotation is a negative angle.
        let transform =
            Affine2::from_scale_angle_translation(scale.map_or(Vec2::ONE, Vec2::from), -rotation, offset.into());
        let mut map = ImageMap { uv_set, transform, ..ImageMap::new(image) };
        if let Some(sampler_index) = texture.sampler {
            let sampler = self.root.samplers.try_get("samplers", sampler_index)?;
            map.sampler.mag = convert_filter("magFilter", sampler.mag_filter)?.texel;
            let min_filter = convert_filter("minFilter", sampler.min_filter)?;
            map.sampler.min = min_filter.texel;
            map.sampler.mip = min_filter.mip;
            map.sampler.wrap = [convert_wrap("wrapS", sampler.wrap_s)?, convert_wrap("wrapT", sampler.wrap_t)?];
        }
        Ok(Some(map))
    }
}

/// Converts the factors, alpha mode and sidedness.
fn convert_parameters(json: &json::Material) -> Result<Material, ErrorKind> {
    let pbr = &json.pbr_metallic_roughness;
    let emissive_strength = json.extensions.emissive.as_ref().and_then(|extension| extension.emissive_strength);
    let mut material = Material {
        metallic: pbr.metallic_factor.unwrap_or(1.0),
        roughness: pbr.roughness_factor.unwrap_or(1.0),
        emissive: Vec3::from(json.emissive_factor) * emissive_strength.unwrap_or(1.0),
        normal_scale: json.normal_texture.as_ref().and_then(|info| info.scale).unwrap_or(1.0),
        occlusion_strength: json.occlusion_texture.as_ref().and_then(|info| info.strength).unwrap_or(1.0),
        ..Material::lit(pbr.base_color_factor.map_or(Color::WHITE, |factor| Vec4::from(factor).into()))
    };

    match json.alpha_mode.as_deref() {
        None | Some("OPAQUE") => {}
        Some("MASK") => material.alpha_cutoff = Some(json.alpha_cutoff.unwrap_or(DEFAULT_ALPHA_CUTOFF)),
        Some("BLEND") => material.state.blend = Blend::Alpha,
        Some(mode) => return Err(ErrorKind::invalid_value("alphaMode", format!("{mode:?}"), "OPAQUE, MASK or BLEND")),
    }
    if json.double_sided {
        material.state.cull = Cull::None;
    }
    Ok(material)
}

/// The two filters that one OpenGL filter enumerant combines.
struct FilterMode {
    texel: Filter,
    /// The filter between mip levels, or `None` if only level 0 is sampled.
    mip: Option<Filter>,
}

/// Converts the value of the sampler property `key`. The default is trilinear filtering.
fn convert_filter(key: &str, code: Option<u32>) -> Result<FilterMode, ErrorKind> {
    Ok(match code.unwrap_or(LINEAR_MIPMAP_LINEAR) {
        NEAREST => FilterMode { texel: Filter::Nearest, mip: None },
        LINEAR => FilterMode { texel: Filter::Linear, mip: None },
        NEAREST_MIPMAP_NEAREST => FilterMode { texel: Filter::Nearest, mip: Some(Filter::Nearest) },
        LINEAR_MIPMAP_NEAREST => FilterMode { texel: Filter::Linear, mip: Some(Filter::Nearest) },
        NEAREST_MIPMAP_LINEAR => FilterMode { texel: Filter::Nearest, mip: Some(Filter::Linear) },
        LINEAR_MIPMAP_LINEAR => FilterMode { texel: Filter::Linear, mip: Some(Filter::Linear) },
        code => return Err(ErrorKind::invalid_value(key, code, "9728, 9729, or 9984 to 9987")),
    })
}

fn convert_wrap(key: &str, code: Option<u32>) -> Result<Wrap, ErrorKind> {
    match code.unwrap_or(REPEAT) {
        REPEAT => Ok(Wrap::Repeat),
        CLAMP_TO_EDGE => Ok(Wrap::Clamp),
        MIRRORED_REPEAT => Ok(Wrap::Mirror),
        code => Err(ErrorKind::invalid_value(key, code, "10497, 33071 or 33648")),
    }
}
