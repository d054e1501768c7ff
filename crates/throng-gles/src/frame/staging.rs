//! The CPU-side data that recording produces, and the scratch memory that it reuses between frames.

use crate::binding::BindingKey;
use crate::diagnostics::DiagnosticCounters;
use crate::resources::{DeformedGeometry, GeometrySource, TextureUnitBinding};
use rustc_hash::FxHashMap;
use std::ops::Range;
use throng::backend::PoolId;
use throng::{Cull, Vertices};

/// The data that all passes of a frame append to. The renderer uploads it once recording is complete.
#[derive(Default)]
pub(crate) struct FrameStaging {
    /// The contents of `DynamicBatchUBO` for every batch, each at an offset that has the device's alignment.
    pub batch_block_words: Vec<u32>,
    pub deformed_geometry: DeformedGeometry,
    pub diagnostics: DiagnosticCounters,
    pub(super) state_cache: StateCache,
    /// The instance ids of the view that is being recorded. `Draw::instances` is a range of this vector.
    pub(super) instance_ids: Vec<u32>,
    /// The vertices of the mesh that is being deformed on the CPU.
    pub(super) deform_scratch: Vertices,
}

impl FrameStaging {
    /// Discards the results of the previous frame, and keeps the allocations.
    pub fn clear(&mut self) {
        self.batch_block_words.clear();
        self.deformed_geometry.clear();
        self.diagnostics.clear();
    }
}

/// The part of the pipeline state that can differ between draws of one material.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct FaceState {
    /// True if the object's transform reverses the winding of its triangles.
    pub is_mirrored: bool,
    pub cull_mode: Cull,
}

/// Identifies a uniform across all programs. GL stores uniform values per program, so `glUseProgram` preserves them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct UniformKey {
    pub program_id: u32,
    pub uniform_index: usize,
}

/// Identifies a merged batch that is drawn with one binding.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct BatchKey {
    pub binding_key: BindingKey,
    pub pool: PoolId,
}

/// Tracks the GL state at the end of the command list that is being recorded, so that redundant commands are omitted.
#[derive(Default)]
pub(super) struct StateCache {
    /// The buffers of the bound vertex array. It is `None` after a program change, which needs another vertex array.
    pub geometry_source: Option<GeometrySource>,
    /// The face state of the previous draw call. It is `None` after a material change.
    pub face_state: Option<FaceState>,
    /// The bound textures, indexed by texture unit.
    pub textures: Vec<TextureUnitBinding>,
    /// The current value of each per-material uniform, as a range of the list's uniform words.
    pub uniform_values: FxHashMap<UniformKey, Range<usize>>,
    /// The range of commands that sets the per-object uniforms of each transparent batch. Back-to-front sorting
    /// alternates between batches, so these commands are copied instead of computing the values again.
    pub batch_commands: FxHashMap<BatchKey, Range<usize>>,
}

impl StateCache {
    /// Marks all state as unknown, for the start of a command list.
    pub fn clear(&mut self) {
        self.geometry_source = None;
        self.face_state = None;
        self.textures.clear();
        self.uniform_values.clear();
        self.batch_commands.clear();
    }
}
