//! Keeps the previous version of each custom shader, so that a replacement that the device rejects can be rolled back.

use crate::error::Error;
use rustc_hash::FxHashMap;
use throng::{Shader, ShaderId};
use throng_shading::CustomShader;

/// A replacement shader that failed to compile or that the device rejected. The renderer continues to draw with the
/// previous version.
#[derive(Clone, Debug, PartialEq)]
#[doc(alias = "ShaderReloadError")]
#[non_exhaustive]
pub struct Refusal {
    /// The shader that was replaced.
    pub shader: ShaderId,
    /// The reason for the failure. Its message includes the shader's file name.
    pub error: Error,
    /// The version that the renderer draws with. Pass it to [`Scene::replace_shader`](throng::Scene::replace_shader),
    /// so that culling uses its bounds margin and a new renderer gets its source.
    #[doc(alias = "previous_shader")]
    pub kept: Shader,
}

/// One validated version of a custom shader.
pub(super) struct ShaderVersion {
    pub shader: Shader,
    pub reflection: CustomShader,
}

impl ShaderVersion {
    /// Validates `shader`, which a host can construct without calling `compile`.
    fn new(shader: &Shader) -> Result<Self, Error> {
        let reflection = throng_shading::reflect(&shader.name, &shader.source)?;
        Ok(Self { shader: shader.clone(), reflection })
    }
}

/// The versions of one shader.
struct ShaderHistory {
    /// The shader as the scene last provided it. It differs from `active` after a rejection, and prevents the rejected
    /// version from being tried again.
    scene_shader: Shader,
    /// The version from which pipelines are built.
    active: ShaderVersion,
    /// True if the device has built at least one pipeline from `active`.
    is_active_accepted: bool,
    /// The version that is restored if the device rejects `active`.
    fallback: Option<ShaderVersion>,
}

/// The effect of [`ShaderVersions::update_shader`] on a shader's pipelines.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ShaderUpdate {
    /// Existing pipelines remain valid.
    SourceUnchanged,
    /// Existing pipelines were built from another source, and must be discarded.
    SourceReplaced,
}

/// The versions of every custom shader in use.
#[derive(Default)]
pub(super) struct ShaderVersions {
    histories: FxHashMap<ShaderId, ShaderHistory>,
    /// The failed replacements that the host has not yet taken.
    refusals: Vec<Refusal>,
}

impl ShaderVersions {
    /// Makes `shader`, the scene's current version, the active version of `id`. If it is invalid, the active version
    /// stays and a [`Refusal`] is recorded. An error is returned only if there is no active version.
    pub fn update_shader(&mut self, id: ShaderId, shader: &Shader) -> Result<ShaderUpdate, Error> {
        let Some(history) = self.histories.get_mut(&id) else {
            let active = ShaderVersion::new(shader)?;
            let history =
                ShaderHistory { scene_shader: shader.clone(), active, is_active_accepted: false, fallback: None };
            self.histories.insert(id, history);
            return Ok(ShaderUpdate::SourceUnchanged);
        };

        if history.scene_shader == *shader {
            return Ok(ShaderUpdate::SourceUnchanged);
        }
        history.scene_shader.clone_from(shader);

        // A change of the bounds margin alone, or a return to the active version, does not affect pipelines.
        let active_shader = &mut history.active.shader;
        if active_shader.name == shader.name && active_shader.source == shader.source {
            active_shader.clone_from(shader);
            return Ok(ShaderUpdate::SourceUnchanged);
        }

        let new_version = match ShaderVersion::new(shader) {
            Ok(version) => version,
            Err(error) => {
                self.refusals.push(Refusal { shader: id, error, kept: active_shader.clone() });
                return Ok(ShaderUpdate::SourceUnchanged);
            }
        };

        // A version that the device has never built does not displace an existing fallback.
        let old_version = std::mem::replace(&mut history.active, new_version);
        if history.is_active_accepted || history.fallback.is_none() {
            history.fallback = Some(old_version);
        }
        history.is_active_accepted = false;
        Ok(ShaderUpdate::SourceReplaced)
    }

    pub fn active_version(&self, id: ShaderId) -> Option<&ShaderVersion> {
        self.histories.get(&id).map(|history| &history.active)
    }

    /// Records that the device has built a pipeline from the active version of `id`.
    pub fn mark_accepted(&mut self, id: ShaderId) {
        if let Some(history) = self.histories.get_mut(&id) {
            history.is_active_accepted = true;
        }
    }

    /// Replaces the active version of `id`, which the device rejected with `error`, by its fallback, and records a
    /// [`Refusal`]. Returns `error` if there is no fallback.
    pub fn restore_fallback(&mut self, id: ShaderId, error: Error) -> Result<(), Error> {
        let Some(history) = self.histories.get_mut(&id) else { return Err(error) };
        let Some(fallback) = history.fallback.take() else { return Err(error) };
        self.refusals.push(Refusal { shader: id, error, kept: fallback.shader.clone() });
        history.active = fallback;
        Ok(())
    }

    pub fn take_refusals(&mut self) -> Vec<Refusal> {
        std::mem::take(&mut self.refusals)
    }

    /// Removes the history of every shader for which `is_used` returns false.
    pub fn retain_shaders(&mut self, is_used: impl Fn(ShaderId) -> bool) {
        self.histories.retain(|&id, _| is_used(id));
    }
}
