//! What a backend can do with the draws of a material. This is the only code that interprets `Limits::batch_size`.

use crate::assets::{Limits, MaterialId};

/// The meaning of the id attribute in the vertices of a merged batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MergedVertexId {
    /// The object's instance id. The shader reads the object's data from the page's tables.
    InstanceId,
    /// The object's slot in its batch. The shader uses it as an index into uniform arrays, which the backend fills
    /// from [`PlanReader::merged_rows`](crate::backend::PlanReader::merged_rows).
    BatchSlot,
}

/// How the backend can batch the draws of one material.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BatchingCapabilities {
    /// True if one draw call can draw many instances of a mesh. Otherwise each unmerged object costs a draw call, and
    /// the planner merges more.
    pub supports_instancing: bool,
    /// True if skinned and morphed meshes can be merged.
    pub can_merge_deformed: bool,
    /// The meaning of the id attribute in merged vertices.
    pub merged_vertex_id: MergedVertexId,
    /// The maximum number of merged instances in one batch, which is at least 1. `None` means no limit.
    pub max_batch_length: Option<u32>,
}

impl BatchingCapabilities {
    /// Returns the capabilities for `material`. `limits` describes one kind of shader, so all materials get the same.
    #[inline]
    pub(crate) fn for_material(_material: MaterialId, limits: &Limits) -> Self {
        match limits.batch_size {
            None => Self {
                supports_instancing: true,
                can_merge_deformed: true,
                merged_vertex_id: MergedVertexId::InstanceId,
                max_batch_length: None,
            },
            Some(array_length) => Self {
                supports_instancing: false,
                can_merge_deformed: false,
                merged_vertex_id: MergedVertexId::BatchSlot,
                max_batch_length: Some(array_length.max(1)),
            },
        }
    }
}
