//! Materials, their texture maps and their custom shaders, before they are added to a scene.

use crate::error::Location;
use crate::images::Image;
use crate::settings::UntypedValue;
use crate::shared::{Shared, compute_digest};
use std::{hash::Hash, path::PathBuf, sync::Arc};
use throng::glam::{Affine2, Vec3};
use throng::{Color, Material, Sampler, Shading, UvSet, Value};

/// A [`throng::Map`] that refers to an image instead of a texture in a scene.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ImageMap {
    pub image: Shared<Image>,
    pub sampler: Sampler,
    pub uv_set: UvSet,
    pub transform: Affine2,
}

impl ImageMap {
    /// This level keeps surfaces sharp at grazing angles, at a cost that is acceptable on mobile GPUs.
    const DEFAULT_ANISOTROPY: u8 = 4;

    pub fn new(image: Shared<Image>) -> Self {
        let sampler = Sampler { anisotropy: Self::DEFAULT_ANISOTROPY, ..Sampler::default() };
        Self { image, sampler, uv_set: UvSet::Uv0, transform: Affine2::IDENTITY }
    }

    /// Returns a hashable key of the sampler, UV set and UV transform.
    pub fn sampling_key(&self) -> impl Hash + Eq + use<> {
        (self.sampler, self.uv_set, self.transform.to_cols_array().map(f32::to_bits))
    }
}

/// The WGSL shader of a scene file's material, before it is compiled.
#[derive(Debug)]
pub(crate) struct ShaderDescriptor {
    /// The location of the material's `shader` key.
    pub location: Location,
    pub file_name: String,
    pub source: Arc<str>,
    /// The maximum distance by which the shader displaces a vertex.
    pub bounds_margin: f32,
    /// The material's values for the shader's inputs.
    pub values: Vec<UntypedValue>,
}

/// The digest includes the location, so two materials with shaders never have equal state and are never folded.
/// Folding sets material factors to 1, and a shader may read them.
impl From<ShaderDescriptor> for Shared<ShaderDescriptor> {
    fn from(shader: ShaderDescriptor) -> Self {
        let values: Vec<_> =
            shader.values.iter().map(|entry| (&entry.name.text, format!("{:?}", entry.value))).collect();
        let digest = compute_digest((&shader.location, &shader.source, shader.bounds_margin.to_bits(), values));
        Self::new(digest, shader)
    }
}

/// The `glsl` table of a scene file's material. The host reads the two files and passes them to `throng-gles`.
#[derive(Debug)]
#[non_exhaustive]
pub struct Glsl {
    /// The location of the table in the scene file.
    pub location: Location,
    /// The path of the GLSL ES vertex shader.
    pub vertex: PathBuf,
    /// The path of the GLSL ES fragment shader.
    pub fragment: PathBuf,
    /// The name and value of each preprocessor macro.
    pub defines: Vec<(String, String)>,
    /// The name of each matrix uniform, paired with the name of its role.
    pub roles: Vec<(String, String)>,
    /// The name of each vertex attribute, paired with the equivalent Kanzi attribute name.
    pub attributes: Vec<(String, String)>,
    /// The name of each uniform, paired with its flattened components.
    pub uniforms: Vec<(String, Vec<f64>)>,
}

/// The number of leading [`throng::BUILT_IN_PROPERTIES`] that multiply a field of the material.
pub(crate) const FACTOR_COUNT: usize = 7;

/// The fraction of light that a dielectric reflects at normal incidence, in the metallic-roughness model.
pub(crate) const DIELECTRIC_REFLECTANCE: f32 = 0.04;

/// A [`Material`] whose textures and shader are not in a scene yet.
#[derive(Clone, Debug, Default)]
pub(crate) struct MaterialDescriptor {
    /// The factors and render state. Its maps and shader are always `None`.
    pub parameters: Material,
    /// The texture maps, in the order of [`Material::maps`].
    pub maps: [Option<ImageMap>; Material::MAP_COUNT],
    pub shader: Option<Shared<ShaderDescriptor>>,
    pub glsl: Option<Shared<Glsl>>,
    /// For colored glass, the material that tints the background. The mesh is drawn with it first.
    pub color_filter: Option<Shared<Self>>,
}

impl From<MaterialDescriptor> for Shared<MaterialDescriptor> {
    fn from(material: MaterialDescriptor) -> Self {
        let factors = material.factors();
        let maps = material.maps.each_ref().map(|map| map.as_ref().map(|map| (&map.image, map.sampling_key())));
        let digest =
            compute_digest((material.state_key(), factors.each_ref().map(Value::words), maps, &material.color_filter));
        Self::new(digest, material)
    }
}

impl MaterialDescriptor {
    pub const BASE_COLOR_MAP_INDEX: usize = 0;
    pub const METALLIC_ROUGHNESS_MAP_INDEX: usize = 1;
    pub const NORMAL_MAP_INDEX: usize = 2;
    pub const EMISSIVE_MAP_INDEX: usize = 4;

    /// Returns a hashable key of everything except the factors and maps.
    pub fn state_key(&self) -> impl Hash + Eq + use<> {
        let Material { shading, state, fog, alpha_cutoff, .. } = self.parameters;
        (shading, state, fog, alpha_cutoff.is_some(), self.shader.clone(), self.glsl.clone())
    }

    /// Returns the factors in the order of [`throng::BUILT_IN_PROPERTIES`].
    pub fn factors(&self) -> [Value; FACTOR_COUNT] {
        let parameters = &self.parameters;
        [
            parameters.base_color.into(),
            parameters.emissive.into(),
            parameters.metallic.into(),
            parameters.roughness.into(),
            parameters.normal_scale.into(),
            parameters.occlusion_strength.into(),
            parameters.alpha_cutoff.unwrap_or(1.0).into(),
        ]
    }

    /// Sets the factor at `factor_index` in [`factors`](Self::factors) to 1.
    pub fn reset_factor(&mut self, factor_index: usize) {
        let parameters = &mut self.parameters;
        match factor_index {
            0 => parameters.base_color = Color::WHITE,
            1 => parameters.emissive = Vec3::ONE,
            2 => parameters.metallic = 1.0,
            3 => parameters.roughness = 1.0,
            4 => parameters.normal_scale = 1.0,
            5 => parameters.occlusion_strength = 1.0,
            _ => parameters.alpha_cutoff = parameters.alpha_cutoff.map(|_| 1.0),
        }
    }

    /// Returns an unlit copy. Factors and maps that affect only lighting are reset, so that materials that render
    /// identically also compare equal.
    pub fn to_unlit(&self) -> Self {
        let Material { state, base_color, alpha_cutoff, fog, .. } = self.parameters;
        let parameters =
            Material { shading: Shading::Unlit, state, base_color, alpha_cutoff, fog, ..Material::default() };
        let base_color_map = self.maps[Self::BASE_COLOR_MAP_INDEX].clone();
        Self { parameters, maps: [base_color_map, None, None, None, None], ..self.clone() }
    }
}
