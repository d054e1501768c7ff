//! Diagnostics for draws that used a slow path, or whose shader has an input with no value.

use rustc_hash::FxHashMap;
use std::sync::Arc;
use throng::{MaterialId, Unmerged};

/// A diagnostic about one material in the last upload.
#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(alias = "Diagnostic")]
#[non_exhaustive]
pub struct Note {
    /// The material that was drawn.
    pub material: MaterialId,
    /// The slow path or the missing value.
    pub reason: Reason,
    /// The number of draw calls that were affected.
    pub draw_count: usize,
}

/// The kind of a [`Note`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[doc(alias = "DiagnosticKind")]
#[non_exhaustive]
pub enum Reason {
    /// The pass or its view has batching disabled.
    #[doc(alias = "BatchingDisabled")]
    #[error("drawn unbatched: batching is disabled in the pass or its view")]
    PlainPass,
    /// The planner did not merge the objects.
    #[error("drawn unbatched: {0}")]
    Unmerged(Unmerged),
    /// The scene's [`Limits::batch_size`](throng::Limits::batch_size) is `None`.
    #[error("drawn unbatched: the scene has no batch size; create it with `Renderer::limits`")]
    NoBatchSize,
    /// A per-object array of a manually batched shader is shorter than the batch.
    #[doc(alias = "ArrayTooShort")]
    #[error("drawn unbatched: `{array_name}` holds {capacity} objects, but the Batch Uniform Count is {batch_size}")]
    Count {
        /// The name of the shortest per-object array.
        array_name: Arc<str>,
        /// The number of objects that the array holds.
        capacity: u32,
        /// The scene's batch size, which Kanzi calls Batch Uniform Count.
        batch_size: u32,
    },
    /// The named uniform has a per-object value, but the manually batched shader does not declare it as an array.
    #[error("drawn unbatched: `{0}` has a per-object value, but the shader does not index it with the batch id")]
    NotIndexed(Arc<str>),
    /// The shader could not be converted for batching. The string is the message of the error.
    #[doc(alias = "ConversionFailed")]
    #[error("drawn unbatched: the shader cannot be converted for batching: {0}")]
    NotAdaptable(Arc<str>),
    /// The converted shader links with a batch size of 1, but not with the scene's batch size.
    #[doc(alias = "DeviceLimitExceeded")]
    #[error("drawn unbatched: a Batch Uniform Count of {batch_size} exceeds the device's limits: {log}")]
    Device {
        /// The scene's batch size, which Kanzi calls Batch Uniform Count.
        batch_size: u32,
        /// The driver's info log.
        log: Arc<str>,
    },
    /// The shader failed to link with [`Form::Uniforms`](crate::Form::Uniforms), so it uses
    /// [`Form::Ubo`](crate::Form::Ubo).
    #[error("batched through the UBO: the per-object arrays exceed the device's default uniform block")]
    MovedToUbo,
    /// The host's shader was converted for batching at run time.
    #[doc(alias = "Converted")]
    #[error("the shader was converted for batching at run time; `throng shader convert` does that in advance")]
    Adapted,
    /// The mesh was skinned or morphed on the CPU.
    #[error("deformed on the CPU: {0}")]
    CpuDeformed(CpuDeformReason),
    /// The named attribute, uniform, sampler or uniform block has no source for its value.
    #[error("the shader input `{0}` has no value")]
    Unset(Arc<str>),
    /// The material has a WGSL shader and no GLSL ES shader, so it was drawn with the built-in shader.
    #[error("the material's WGSL shader is ignored; set a GLSL ES shader for it")]
    Wgsl,
}

impl Reason {
    /// Returns true if this is the reason why objects were drawn with one draw call each.
    pub fn is_unbatched(&self) -> bool {
        !matches!(self, Self::MovedToUbo | Self::Adapted | Self::CpuDeformed(_) | Self::Unset(_) | Self::Wgsl)
    }
}

/// The reason why a shader cannot deform a mesh, in [`Reason::CpuDeformed`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[non_exhaustive]
pub enum CpuDeformReason {
    /// A morph target has a nonzero weight. This backend does not morph on the GPU.
    #[error("the mesh is morphed")]
    Morphed,
    /// The object is skinned, but the shader does not read `kzMatrixPalette`.
    #[error("the shader has no `kzMatrixPalette`")]
    NoPalette,
    /// The mesh uses more joints than `kzMatrixPalette` holds.
    #[error("`kzMatrixPalette` is too short for the skin")]
    PaletteTooShort,
    /// A vertex has more joints than the four that `kzMatrixIndices` holds.
    #[error("a vertex has more than four joints")]
    TooManyInfluences,
}

/// Counts the draw calls of a frame by material and reason.
#[derive(Default)]
pub(crate) struct DiagnosticCounters {
    draws_by_reason: FxHashMap<(MaterialId, Reason), usize>,
    /// The planner's reasons are the most frequent, so they have a separate map whose keys are faster to hash.
    draws_by_unmerged_reason: FxHashMap<(MaterialId, Unmerged), usize>,
}

impl DiagnosticCounters {
    pub fn clear(&mut self) {
        self.draws_by_reason.clear();
        self.draws_by_unmerged_reason.clear();
    }

    /// Adds `draw_count` to the counter of a reason that the backend detected.
    pub fn count_draws(&mut self, material: MaterialId, reason: &Reason, draw_count: usize) {
        *self.draws_by_reason.entry((material, reason.clone())).or_default() += draw_count;
    }

    /// Adds `draw_count` to the counter of the planner's reason for not merging.
    pub fn count_unmerged_draws(&mut self, material: MaterialId, reason: Unmerged, draw_count: usize) {
        *self.draws_by_unmerged_reason.entry((material, reason)).or_default() += draw_count;
    }

    /// Returns one note for each counter, sorted by material and then by message.
    pub fn to_notes(&self) -> Vec<Note> {
        let mut notes = Vec::new();
        for (&(material, unmerged_reason), &draw_count) in &self.draws_by_unmerged_reason {
            let reason = match unmerged_reason {
                Unmerged::Mode => Reason::PlainPass,
                other => Reason::Unmerged(other),
            };
            notes.push(Note { material, reason, draw_count });
        }
        for ((material, reason), &draw_count) in &self.draws_by_reason {
            notes.push(Note { material: *material, reason: reason.clone(), draw_count });
        }

        notes.sort_by_cached_key(|note| (note.material, note.reason.to_string()));
        notes
    }
}
