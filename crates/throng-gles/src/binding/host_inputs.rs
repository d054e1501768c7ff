//! Stores the shaders, uniform values, textures and buffers that the host has set on the renderer.

use crate::shader::Shader;
use rustc_hash::FxHashMap;
use throng::backend::PlanReader;
use throng::{MaterialId, TextureId};

/// The materials that a value from the host applies to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Scope {
    /// The value applies to every material.
    Global,
    /// The value applies to one material, and takes precedence over a global value of the same name.
    Material(MaterialId),
}

/// The public API takes `None` to mean every material.
impl From<Option<MaterialId>> for Scope {
    fn from(material: Option<MaterialId>) -> Self {
        material.map_or(Self::Global, Self::Material)
    }
}

/// Values for shader inputs, by scope and by the input's name.
pub(crate) struct ScopedValues<T> {
    values_by_scope: FxHashMap<Scope, FxHashMap<String, T>>,
}

impl<T> Default for ScopedValues<T> {
    fn default() -> Self {
        Self { values_by_scope: FxHashMap::default() }
    }
}

impl<T> ScopedValues<T> {
    /// Returns the value of `name` in exactly this scope, without a fallback to the global scope.
    pub fn get(&self, scope: Scope, name: &str) -> Option<&T> {
        self.values_by_scope.get(&scope)?.get(name)
    }

    /// Sets the value of `name` in `scope`, and returns the previous value.
    pub fn insert(&mut self, scope: Scope, name: &str, value: T) -> Option<T> {
        self.values_by_scope.entry(scope).or_default().insert(name.into(), value)
    }

    /// Drops the values of materials that the scene has removed.
    fn evict_removed(&mut self, plan: &PlanReader) {
        self.values_by_scope.retain(|scope, _| match *scope {
            Scope::Global => true,
            Scope::Material(material) => plan.material(material).is_some(),
        });
    }
}

/// Everything that the host has passed to the renderer's `set_*` methods for materials to use.
#[derive(Default)]
pub(crate) struct HostInputs {
    /// A material with no entry uses the built-in shader.
    pub shaders: FxHashMap<MaterialId, Shader>,
    /// The components of uniform values. `f64` represents every GLSL `float`, `int` and `uint` exactly.
    pub uniform_values: ScopedValues<Vec<f64>>,
    /// The textures for samplers, by sampler name.
    pub sampler_textures: ScopedValues<glow::Texture>,
    /// The buffers for uniform blocks, by block name.
    pub block_buffers: ScopedValues<glow::Buffer>,
    /// The GL texture for each handle from `Scene::add_host_texture`.
    pub external_textures: FxHashMap<TextureId, glow::Texture>,
}

impl HostInputs {
    /// Drops the entries of materials and textures that the scene has removed.
    pub fn evict_removed(&mut self, plan: &PlanReader) {
        self.shaders.retain(|&material, _| plan.material(material).is_some());
        self.external_textures.retain(|&texture, _| plan.has_texture(texture));
        self.uniform_values.evict_removed(plan);
        self.sampler_textures.evict_removed(plan);
        self.block_buffers.evict_removed(plan);
    }
}
