//! The cost model that decides whether a part is merged. `docs/performance.md` has the measurements behind it.

use super::batch::MAX_BATCH_VERTICES;
use super::capabilities::BatchingCapabilities;
use crate::assets::{RenderState, StoredMesh};
use crate::bins::{MAX_MERGED_COPIES, MAX_MERGED_DEFORMED_COPIES, Merging};

/// The minimum number of opaque draws that are merged into one. Fewer cost less than maintaining an index stream.
pub(crate) const MIN_OPAQUE_GROUP_SIZE: usize = 4;
/// The minimum number of transparent draws that are merged into one. Two meshes that alternate in depth already split
/// each other's draws.
pub(crate) const MIN_TRANSPARENT_GROUP_SIZE: usize = 2;

/// The maximum index or vertex count of an automatically merged opaque mesh. Its indices are written when it becomes
/// visible, which may cost as much as a few dozen draws.
const MAX_OPAQUE_MESH_SIZE: usize = 12_000;
/// The maximum index or vertex count of an automatically merged transparent mesh. Sorting may rewrite its indices in
/// every frame, which must cost less than one draw.
const MAX_TRANSPARENT_MESH_SIZE: usize = 400;
/// The maximum vertex count of any merged mesh.
const MAX_MESH_VERTICES: usize = MAX_BATCH_VERTICES as usize / 4;

/// The reason why a draw was not merged with others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[doc(alias = "BatchBreakReason")]
#[non_exhaustive]
pub enum Unmerged {
    /// The [`Batching`](crate::Batching) mode of the view or the pass is `Instancing` or `Off`.
    #[error("its view or pass does not merge")]
    Mode,
    /// The objects have [`Merging::Off`].
    #[error("its objects have merging turned off")]
    Setting,
    /// The mesh has so many copies that instancing is faster.
    #[error("so many objects have the mesh that instancing costs less")]
    Instanced,
    /// Too few other visible draws have the same material, page and order.
    #[error("too few other visible meshes have its material")]
    Alone,
    /// The mesh has too many vertices or indices.
    #[error("the mesh is too large for merging to be faster, or for a batch")]
    Size,
    /// The mesh has been edited, and each further edit would copy it again.
    #[error("the mesh has been edited, and would be copied again at each edit")]
    Edited,
    /// The merge budget is exhausted, or the copy would exceed the device's maximum buffer size.
    #[error("merged meshes have reached the scene's budget, or this one would exceed the device's maximum buffer size")]
    Budget,
    /// The objects are cross-fading between two levels of detail.
    #[error("its objects are fading between levels of detail")]
    Fading,
    /// The mesh is transparent and double-sided, so its back faces must be drawn before its front faces.
    #[error("it is transparent, double-sided and not flat, so each object is drawn in two steps")]
    TwoSided,
    /// The material is a decal.
    #[error("it is a decal")]
    Decal,
    /// The mesh is skinned or morphed, and [`BatchingCapabilities::can_merge_deformed`] is false.
    #[error("it is skinned or morphed, and the backend cannot merge such meshes")]
    Deformed,
}

/// The inputs of the cost model for one part of a bin in one pass.
pub(crate) struct MergeCandidate<'a> {
    pub mesh: &'a StoredMesh,
    /// The state of the material that the pass draws the part with.
    pub state: RenderState,
    /// The objects' merging setting.
    pub setting: Merging,
    pub capabilities: BatchingCapabilities,
    /// The number of objects that can be in the bin, visible or not.
    pub instance_count: u32,
    /// True if the objects are in a LOD cross-fade.
    pub is_fading: bool,
    /// True if the part is transparent and its back faces must be drawn before its front faces.
    pub is_two_sided: bool,
    /// True if the material's shader may move vertices.
    pub is_displaced: bool,
    /// True if the pass has [`Batching::Merging`](crate::Batching::Merging).
    pub is_forced_by_pass: bool,
}

impl MergeCandidate<'_> {
    /// Returns true if the host asked for merging, which overrides the cost model's thresholds.
    fn is_requested(&self) -> bool {
        self.is_forced_by_pass || self.setting == Merging::On
    }

    /// Returns true if the part is merged regardless of its copy count and of the size of its merge group.
    pub fn ignores_counts(&self) -> bool {
        self.is_requested() || !self.capabilities.supports_instancing
    }

    /// Returns the first reason that prevents merging, or `None` if the part can be merged.
    pub fn unmerged_reason(&self) -> Option<Unmerged> {
        self.find_restriction().or_else(|| self.find_cost_reason())
    }

    /// Checks the conditions that no setting overrides.
    fn find_restriction(&self) -> Option<Unmerged> {
        let is_deformable = self.mesh.layout.is_deformable();
        // A planar mesh shows only one side at a time, so the order of its sides does not matter.
        let stays_planar = self.mesh.is_planar && !is_deformable && !self.is_displaced;
        if self.setting == Merging::Off {
            Some(Unmerged::Setting)
        } else if self.is_fading {
            Some(Unmerged::Fading)
        } else if self.state.decal {
            Some(Unmerged::Decal)
        } else if is_deformable && !self.capabilities.can_merge_deformed {
            Some(Unmerged::Deformed)
        } else if self.is_two_sided && !stays_planar {
            Some(Unmerged::TwoSided)
        } else if self.mesh.mesh.vertices.positions.len() > MAX_MESH_VERTICES {
            Some(Unmerged::Size)
        } else {
            None
        }
    }

    /// Checks the conditions under which merging is possible but slower.
    fn find_cost_reason(&self) -> Option<Unmerged> {
        if self.is_requested() {
            return None;
        }
        let is_transparent = self.state.is_transparent();
        let mesh_size = self.mesh.mesh.indices.len().max(self.mesh.mesh.vertices.positions.len());
        let max_mesh_size = if is_transparent && self.capabilities.supports_instancing {
            MAX_TRANSPARENT_MESH_SIZE
        } else {
            MAX_OPAQUE_MESH_SIZE
        };
        let max_copies = if self.mesh.layout.is_deformable() { MAX_MERGED_DEFORMED_COPIES } else { MAX_MERGED_COPIES };

        if self.mesh.is_edited {
            Some(Unmerged::Edited)
        } else if mesh_size > max_mesh_size {
            Some(Unmerged::Size)
        } else if !self.ignores_counts() && !is_transparent && self.instance_count > max_copies {
            Some(Unmerged::Instanced)
        } else {
            None
        }
    }
}
