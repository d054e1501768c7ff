//! The upload protocol: a backend presents its token, reads the pending uploads, and commits.

use crate::assets::{MaterialId, MeshUpload, TextureUpload};
use crate::merge::IndexStreamUpload;
use crate::plan::{Plan, PlanReader, SceneId};
use crate::revision::Revision;
use crate::table::TableUpload;
use std::ops::Deref;

/// Identifies the last plan that a backend committed. The default is the token of a backend that has no scene data.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CommitToken {
    scene_id: SceneId,
    commit_revision: Revision,
}

impl CommitToken {
    /// Returns the token of the latest commit to the scene of `plan`.
    fn latest(plan: &Plan) -> Self {
        Self { scene_id: plan.reader.scene_id(), commit_revision: plan.reader.planner.commit_revision() }
    }
}

/// Whether the pending uploads patch the backend's copy of the scene or replace it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UploadKind {
    /// The token is from the scene's latest commit. The uploads contain only the changes since then.
    Incremental,
    /// The backend is new, or has missed a commit, or holds another scene. The uploads contain the whole scene, and the
    /// backend must first release its copy.
    Full,
}

/// The entry points for backends. See the [`backend`](crate::backend) module for the protocol.
impl<'a> Plan<'a> {
    /// Starts to execute the plan. Unless `token` is from the scene's latest commit, every resource is marked dirty.
    pub fn begin_upload(mut self, token: &CommitToken) -> Upload<'a> {
        let kind = self.synchronize_with(token);
        Upload { pending: PendingUploads { plan: self, kind } }
    }

    /// Like [`begin_upload`](Self::begin_upload), but keeps the plan and cannot commit, so the uploads stay pending.
    /// This is for a backend that needs resources on the device in order to warm up its pipelines.
    pub fn prepare_uploads(&mut self, token: &CommitToken) -> PendingUploads<'_> {
        let kind = self.synchronize_with(token);
        let PlanReader { scene, merger, planner } = &mut self.reader;
        PendingUploads { plan: Plan { reader: PlanReader { scene, merger, planner } }, kind }
    }

    /// The uploads that an up-to-date backend would receive, for tests and tools. The plan is not changed.
    pub fn inspect_uploads(&mut self) -> PendingUploads<'_> {
        let token = CommitToken::latest(self);
        self.prepare_uploads(&token)
    }

    /// Marks every resource dirty if the backend that holds `token` has missed any change.
    fn synchronize_with(&mut self, token: &CommitToken) -> UploadKind {
        if *token == CommitToken::latest(self) {
            return UploadKind::Incremental;
        }
        self.mark_all_dirty();
        UploadKind::Full
    }
}

/// The changes that a backend must apply to its copy of the scene. It dereferences to [`PlanReader`].
pub struct PendingUploads<'a> {
    plan: Plan<'a>,
    kind: UploadKind,
}

impl<'a> PendingUploads<'a> {
    /// Whether the uploads patch the backend's copy of the scene or replace it.
    pub fn kind(&self) -> UploadKind {
        self.kind
    }

    /// The plan that the uploads belong to.
    pub fn plan(&self) -> &Plan<'a> {
        &self.plan
    }

    /// Returns true if a pool, index stream, page, material or texture may have been removed. The backend should then
    /// check each resource that it holds against the [`PlanReader`].
    pub fn has_removals(&self) -> bool {
        self.scene.assets.has_removals || self.merger.has_removals()
    }

    /// The changes to transforms, property values, skin matrices and morph data.
    pub fn table_uploads(&self) -> impl Iterator<Item = TableUpload<'_>> {
        self.scene.table_uploads()
    }

    /// The new and edited meshes, followed by the new copies of meshes in merged batches.
    pub fn mesh_uploads(&self) -> impl Iterator<Item = MeshUpload<'_>> {
        let assets = &self.scene.assets;
        assets.meshes.pending_uploads().chain(self.merger.vertex_uploads(assets, &self.scene.limits))
    }

    /// The changes to the index buffers of merged draws.
    pub fn index_uploads(&self) -> impl Iterator<Item = IndexStreamUpload<'_>> {
        self.merger.index_uploads()
    }

    /// The new and edited textures.
    pub fn texture_uploads(&self) -> impl Iterator<Item = TextureUpload<'_>> {
        self.scene.assets.textures.pending_uploads()
    }

    /// The materials that are new or edited, or whose shader was replaced.
    pub fn changed_materials(&self) -> impl Iterator<Item = MaterialId> {
        self.scene.assets.materials.dirty.iter().copied()
    }
}

impl<'a> Deref for PendingUploads<'a> {
    type Target = PlanReader<'a>;

    fn deref(&self) -> &Self::Target {
        self.plan.reader()
    }
}

/// A plan that a backend is executing. It dereferences to [`PendingUploads`].
///
/// If it is dropped without a [`commit`](Self::commit), its uploads are included in the next plan.
#[must_use = "the uploads are repeated in the next plan unless `commit` is called"]
pub struct Upload<'a> {
    pending: PendingUploads<'a>,
}

impl Upload<'_> {
    /// Declares that all uploads have been executed, which removes them from later plans. Returns the token for the
    /// backend's next [`Plan::begin_upload`].
    #[must_use = "without the token, the next upload is a full upload"]
    pub fn commit(self) -> CommitToken {
        let mut plan = self.pending.plan;
        plan.clear_dirty();
        CommitToken::latest(&plan)
    }
}

impl<'a> Deref for Upload<'a> {
    type Target = PendingUploads<'a>;

    fn deref(&self) -> &Self::Target {
        &self.pending
    }
}
