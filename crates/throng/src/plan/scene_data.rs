//! The scene data that planning reads.

use crate::animate::AnimationSystem;
use crate::assets::{Assets, Limits};
use crate::batch::InstanceStorage;
use crate::bins::Bins;
use crate::cpu::Workers;
use crate::draw::DrawInputs;
use crate::revision::SceneRevisions;
use crate::spatial::SpatialIndex;
use crate::table::{PageId, Table, TableId, TableUpload};
use crate::visibility::{CellGraph, SceneInputs};

/// Everything that a plan is computed from. `Scene` edits it, and the planner reads it.
pub(crate) struct SceneData {
    /// The scene's only copy of the device limits.
    pub limits: Limits,
    pub assets: Assets,
    /// The per-object data that is mirrored on the GPU.
    pub instances: InstanceStorage,
    /// The groups of objects that differ only in transform and property values.
    pub bins: Bins,
    /// The bounding spheres of the objects, arranged for culling.
    pub spatial: SpatialIndex,
    pub animation: AnimationSystem,
    /// The cells and portals for portal culling.
    pub cells: CellGraph,
    pub workers: Workers,
    pub revisions: SceneRevisions,
}

impl SceneData {
    pub fn new(limits: Limits) -> Self {
        Self {
            limits,
            assets: Assets::default(),
            instances: InstanceStorage::new(limits.page_texels),
            bins: Bins::default(),
            spatial: SpatialIndex::default(),
            animation: AnimationSystem::new(),
            cells: CellGraph::default(),
            workers: Workers::default(),
            revisions: SceneRevisions::default(),
        }
    }

    /// Borrows the data that portal and occlusion culling read.
    pub fn visibility_inputs(&self) -> SceneInputs<'_> {
        SceneInputs {
            assets: &self.assets,
            instances: &self.instances,
            bins: &self.bins,
            spatial: &self.spatial,
            cells: &self.cells,
            drawn_bounds: self.draw_inputs().drawn_bounds(),
            has_skeletons: !self.animation.skeletons.is_empty(),
            simd_level: self.workers.simd,
        }
    }

    /// Borrows the data that draw generation reads.
    pub fn draw_inputs(&self) -> DrawInputs<'_> {
        DrawInputs {
            assets: &self.assets,
            instances: &self.instances,
            bins: &self.bins,
            animation: &self.animation,
            limits: &self.limits,
        }
    }

    /// The GPU table `id`, or `None` if its page does not exist.
    pub fn table(&self, id: TableId) -> Option<&Table> {
        let page = |page_id: PageId| self.instances.pages.get(page_id.index());
        Some(match id {
            TableId::Transforms(page_id) => &page(page_id)?.transforms,
            TableId::Properties(page_id) => &page(page_id)?.properties,
            TableId::DeformOffsets(page_id) => &page(page_id)?.deform_offsets,
            TableId::TranslationLow(page_id) => &page(page_id)?.translation_low,
            TableId::Palettes => &self.animation.palettes.table,
            TableId::DeformData => &self.animation.deform_data.table,
            TableId::MorphDeltas => &self.assets.meshes.morph_deltas.table,
        })
    }

    /// All GPU tables: first those of each page, then those that all pages share.
    pub fn tables(&self) -> impl Iterator<Item = (TableId, &Table)> {
        let shared_tables = [
            (TableId::Palettes, &self.animation.palettes.table),
            (TableId::DeformData, &self.animation.deform_data.table),
            (TableId::MorphDeltas, &self.assets.meshes.morph_deltas.table),
        ];
        self.instances.tables().chain(shared_tables)
    }

    pub fn tables_mut(&mut self) -> impl Iterator<Item = &mut Table> {
        let shared_tables = [
            &mut self.animation.palettes.table,
            &mut self.animation.deform_data.table,
            &mut self.assets.meshes.morph_deltas.table,
        ];
        self.instances.tables_mut().chain(shared_tables)
    }

    /// One upload for each table that has dirty texels.
    pub fn table_uploads(&self) -> impl Iterator<Item = TableUpload<'_>> {
        self.tables().filter_map(|(id, table)| table.pending_upload(id))
    }

    /// Marks every asset and table dirty, for a backend that has no copy of the scene.
    pub fn mark_all_dirty(&mut self) {
        self.assets.meshes.mark_all_dirty();
        self.assets.textures.mark_all_dirty();
        self.assets.materials.dirty.extend(self.assets.materials.stored.keys());
        for table in self.tables_mut() {
            table.mark_all_dirty();
            table.plan_upload();
        }
    }

    /// Clears the dirty state of every asset and table, after a commit.
    pub fn clear_dirty(&mut self) {
        self.assets.meshes.clear_dirty();
        self.assets.textures.clear_dirty();
        self.assets.materials.dirty.clear();
        self.assets.has_removals = false;
        for table in self.tables_mut() {
            table.clear_dirty();
        }
    }
}
