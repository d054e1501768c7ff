//! Runs culling and draw generation for one view, and caches the result between frames.
//!
//! A view has one draw list for each pass and each shadow cascade. Each list draws from a visible set, which is the
//! result of one cull; passes with the same object source share a set. Work is skipped at two levels:
//!
//! 1. If neither the view nor the scene's visibility revision has changed, and no LOD fade is running, the view
//!    is not culled.
//! 2. If a cull finds the same objects as the previous one, and their lists are up to date, the draws are kept.

use super::id::ViewId;
use super::prepared_view::{DrawListId, PreparedView};
use super::scene_data::SceneData;
use super::stage::PlanStage;
use super::view::View;
use super::view_state::{CommitState, CullState};
use super::visible_set::VisibleSet;
use crate::assets::Light;
use crate::batch::{GpuSlot, InstanceStorage, ObjectId};
use crate::bins::{Bins, Bucket};
use crate::cull::{Camera, Cascade, LodSelector, Shadows, select_lights};
use crate::draw::{DepthSorter, Draw, DrawList, InstanceRuns, PassFilter, collect_draw_variants};
use crate::error::Error;
use crate::merge::Merger;
use crate::pass::Pass;
use crate::revision::Revision;
use crate::spatial::SpatialSlot;
use rustc_hash::FxHashSet;

/// A draw that a view could produce, from which a backend can build a pipeline in advance.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PipelineVariant {
    /// The list that would contain the draw. All cascades use the same pipelines, so only cascade 0 is reported.
    pub list: DrawListId,
    /// The state of the draw. Its instance range is empty.
    pub draw: Draw,
}

/// The draws of one pass or cascade, and the visible set that they are built from.
struct PlannedList {
    id: DrawListId,
    /// An index into [`ViewPlan::visible_sets`].
    set_index: usize,
    list: DrawList,
}

/// The part of a plan that belongs to one view.
pub struct ViewPlan {
    view_id: ViewId,
    pub(super) prepared: PreparedView,
    cull_state: CullState,
    /// The scene's pose revision when the draws were built, or `None` if no pose can change them.
    pose_revision: Option<Revision>,
    commit_state: CommitState,
    /// The sets are in the order of the first list that uses each.
    visible_sets: Vec<VisibleSet>,
    /// The lists are in the order of [`PreparedView::draw_list_ids`].
    lists: Vec<PlannedList>,
    lod_selector: LodSelector,
    depth_sorter: DepthSorter,
    lights: Vec<Light>,
    /// The number of objects in the largest visible set of any pass.
    pub(super) visible_object_count: usize,
    /// The number of lights that intersect the view but exceed its light limit.
    pub(super) dropped_light_count: usize,
}

/// The results that a backend reads.
impl ViewPlan {
    /// The id of the view that was planned.
    pub fn view_id(&self) -> &ViewId {
        &self.view_id
    }

    /// Returns false if the draws and the instance ids equal those of the view's latest commit. The camera and the
    /// lighting may still have changed; see [`PlanReader::is_view_dirty`](crate::backend::PlanReader::is_view_dirty).
    pub fn has_dirty_draws(&self) -> bool {
        self.commit_state == CommitState::DrawsDirty
    }

    /// The view's camera.
    pub fn camera(&self) -> &Camera {
        &self.prepared.settings.camera
    }

    /// The view's shadow settings.
    pub fn shadows(&self) -> Option<Shadows> {
        self.prepared.settings.shadows
    }

    /// The point and spot lights that were selected for the view.
    pub fn lights(&self) -> &[Light] {
        &self.lights
    }

    /// Each pass with its draws, in draw order.
    pub fn passes(&self) -> impl Iterator<Item = (&Pass, &[Draw])> {
        self.lists.iter().filter_map(|planned| match planned.id {
            DrawListId::Pass(index) => Some((&self.prepared.passes[index], &planned.list.draws[..])),
            DrawListId::Cascade(_) => None,
        })
    }

    /// Each shadow cascade with its draws, nearest to the camera first.
    pub fn cascades(&self) -> impl Iterator<Item = (&Cascade, &[Draw])> {
        self.lists.iter().filter_map(|planned| match planned.id {
            DrawListId::Pass(_) => None,
            DrawListId::Cascade(index) => Some((&self.prepared.cascades[index].cascade, &planned.list.draws[..])),
        })
    }

    /// The slices that, concatenated, form the instance id buffer which [`Draw::instances`] indexes.
    pub fn instance_id_slices(&self) -> impl Iterator<Item = &[u32]> {
        self.visible_sets.iter().flat_map(|set| set.runs.uploaded_slices())
    }

    /// The draws of all passes and cascades.
    pub(super) fn all_draws(&self) -> impl Iterator<Item = &Draw> {
        self.lists.iter().flat_map(|planned| &planned.list.draws)
    }

    /// The filter and the visible instances of each pass, then of each cascade.
    pub(crate) fn iter_draw_list_inputs(&self) -> impl Iterator<Item = (PassFilter, &InstanceRuns)> {
        self.lists
            .iter()
            .map(|planned| (self.prepared.pass_filter(planned.id), &self.visible_sets[planned.set_index].runs))
    }

    /// Lists every draw that the view could produce from the scene's current bins, visible or not.
    pub(super) fn collect_pipeline_variants(
        &self,
        scene: &SceneData,
        merger: &mut Merger,
    ) -> Result<Vec<PipelineVariant>, Error> {
        let buckets = self.collect_possible_buckets(&scene.bins);
        let mut variants = Vec::new();
        for list_id in self.prepared.draw_list_ids() {
            if let DrawListId::Cascade(1..) = list_id {
                continue;
            }
            let filter = self.prepared.pass_filter(list_id);
            for draw in collect_draw_variants(filter, &buckets, scene.draw_inputs(), merger)? {
                variants.push(PipelineVariant { list: list_id, draw });
            }
        }
        Ok(variants)
    }

    /// Lists both windings of every bin, and the fading buckets of LOD levels if the view uses LOD fades.
    fn collect_possible_buckets(&self, bins: &Bins) -> Vec<Bucket> {
        let lod_bin_indices: FxHashSet<_> = bins.lod_levels.iter().flatten().map(|level| level.bin.index()).collect();
        let has_lod_fades = self.prepared.settings.lod.fade_frames > 0;
        let mut buckets = Vec::new();
        for (bin, _) in bins.iter_live() {
            let can_fade = has_lod_fades && lod_bin_indices.contains(&bin.index());
            let fade_states: &[bool] = if can_fade { &[false, true] } else { &[false] };
            for &is_fading in fade_states {
                for is_mirrored in [false, true] {
                    buckets.push(Bucket::new(bin, is_fading, is_mirrored));
                }
            }
        }
        buckets
    }
}

/// Events, outside of planning, that change the cached state.
impl ViewPlan {
    /// Returns true if the view would render differently than at its latest commit.
    pub(super) fn is_dirty(&self, shading_revision: Revision) -> bool {
        self.commit_state != CommitState::Committed(shading_revision)
    }

    pub(super) fn mark_committed(&mut self, shading_revision: Revision) {
        self.commit_state = CommitState::Committed(shading_revision);
    }

    /// Makes the backend read the draws and the instance ids again.
    pub(super) fn invalidate_commit(&mut self) {
        self.commit_state.invalidate_draws();
    }

    /// Borrows a pass's draws for the host to edit. The next plan rebuilds them, so an edit lasts for one frame.
    pub(super) fn edit_draws(&mut self, pass_index: usize) -> Result<&mut Vec<Draw>, Error> {
        let Some(planned) = self.lists.iter_mut().find(|planned| planned.id == DrawListId::Pass(pass_index)) else {
            return Err(Error::PassOutOfRange { pass_index, pass_count: self.prepared.passes.len() });
        };
        planned.list.invalidate();
        self.cull_state = CullState::Invalid;
        self.commit_state.invalidate_draws();
        Ok(&mut planned.list.draws)
    }

    /// Copies the current vertex layouts of merged batches into the draws, after the merger's revision has changed.
    pub(super) fn refresh_merged_layouts(&mut self, merger: &Merger) {
        for planned in &mut self.lists {
            planned.list.refresh_merged_layouts(merger);
        }
        self.commit_state.invalidate_draws();
    }

    /// Moves an object's LOD state to its new GPU slot.
    pub(super) fn relocate_object(&mut self, old_slot: GpuSlot, new_slot: GpuSlot, instances: &InstanceStorage) {
        self.lod_selector.copy_state(old_slot, new_slot, instances);
    }
}

/// The steps of planning, in call order.
impl ViewPlan {
    pub(super) fn new(view: &View) -> Self {
        Self {
            view_id: view.id(),
            prepared: PreparedView::new(view),
            cull_state: CullState::Invalid,
            pose_revision: None,
            commit_state: CommitState::DrawsDirty,
            visible_sets: Vec::new(),
            lists: Vec::new(),
            lod_selector: LodSelector::default(),
            depth_sorter: DepthSorter::default(),
            lights: Vec::new(),
            visible_object_count: 0,
            dropped_light_count: 0,
        }
    }

    /// Invalidates the culling results and copies the settings of `view`, if the view or the scene has changed.
    pub(super) fn update_from_view(&mut self, view: &View, scene: &SceneData) {
        if !self.prepared.matches_view(view) || !self.is_culling_up_to_date(scene) {
            self.prepared.update_from_view(view, &scene.assets);
            self.cull_state = CullState::Invalid;
        }
    }

    /// Returns true if the view was culled at the current visibility revision of `scene`, and is still valid.
    fn is_culling_up_to_date(&self, scene: &SceneData) -> bool {
        self.cull_state == CullState::UpToDate(scene.revisions.visibility())
            && self.pose_revision.is_none_or(|revision| revision == scene.animation.pose_revision)
    }

    /// Returns true if a new pose can change the view's cutoff results, LOD levels or sort order.
    fn depends_on_pose(&self) -> bool {
        self.prepared.has_cutoff()
            || self.lod_selector.depends_on_pose
            || self.lists.iter().any(|planned| planned.list.depends_on_pose())
    }

    /// Returns true if the view is known, before animation, to need culling in this plan.
    pub(super) fn needs_culling(&self) -> bool {
        self.cull_state == CullState::Invalid || self.lod_selector.is_fading
    }

    /// Traverses portals and rasterizes occluders. The view is then culled in this plan.
    pub(super) fn prepare_occlusion(&mut self, scene: &SceneData, is_attached_to_joint: &dyn Fn(ObjectId) -> bool) {
        self.begin_frame(scene);
        self.prepared.prepare_occlusion(scene, &mut self.lod_selector, is_attached_to_joint);
    }

    /// Enters [`CullState::InProgress`]. This advances LOD fades by one frame, at most once per plan.
    fn begin_frame(&mut self, scene: &SceneData) {
        if self.cull_state != CullState::InProgress {
            let settings = &self.prepared.settings;
            self.lod_selector.begin_frame(&settings.camera, settings.lod, &scene.instances);
            self.cull_state = CullState::InProgress;
        }
    }

    /// Brings the draws and the lights up to date. `find_slot` returns `None` for an object that was removed.
    pub(super) fn update_draws_and_lights(
        &mut self,
        scene: &SceneData,
        merger: &mut Merger,
        find_slot: &impl Fn(ObjectId) -> Option<SpatialSlot>,
        on_stage_end: &mut dyn FnMut(PlanStage),
    ) -> Result<(), Error> {
        if !self.is_culling_up_to_date(scene) {
            // If the view skipped `prepare_occlusion`, only attached and deformed objects have changed. They are
            // never occluders, so the previous occlusion results are still valid.
            self.begin_frame(scene);
            self.commit_state.invalidate_image();
            if let Err(error) = self.cull_and_build_draws(scene, merger, find_slot, on_stage_end) {
                self.lists.clear();
                return Err(error);
            }
            self.cull_state = CullState::UpToDate(scene.revisions.visibility());
            self.pose_revision = self.depends_on_pose().then_some(scene.animation.pose_revision);
        }
        if self.is_dirty(scene.revisions.shading()) {
            let camera = &self.prepared.settings.camera;
            self.dropped_light_count = select_lights(scene.assets.lights.values(), camera, &mut self.lights);
        }
        Ok(())
    }

    /// Culls each visible set, and builds the draws of the lists that use it.
    fn cull_and_build_draws(
        &mut self,
        scene: &SceneData,
        merger: &mut Merger,
        find_slot: &impl Fn(ObjectId) -> Option<SpatialSlot>,
        on_stage_end: &mut dyn FnMut(PlanStage),
    ) -> Result<(), Error> {
        self.assign_visible_sets();
        self.visible_object_count = 0;

        let mut first_instance = 0;
        for set_index in 0..self.visible_sets.len() {
            self.cull_set(set_index, scene, find_slot);
            on_stage_end(PlanStage::Cull);

            if !self.can_keep_draws(set_index, first_instance, scene, merger) {
                self.build_draws(set_index, first_instance, scene, merger)?;
            }
            first_instance += self.visible_sets[set_index].runs.uploaded_id_count();
            on_stage_end(PlanStage::BuildDraws);
        }
        Ok(())
    }

    /// Makes one list for each pass and cascade, and assigns a visible set to each list.
    fn assign_visible_sets(&mut self) {
        let list_count = self.prepared.draw_list_ids().count();
        if self.lists.len() != list_count {
            self.lists.truncate(list_count);
            self.commit_state.invalidate_draws();
        }

        let mut set_count = 0;
        for (list_index, id) in self.prepared.draw_list_ids().enumerate() {
            let mut earlier_lists = self.lists[..list_index].iter();
            let set_index = match earlier_lists.find(|earlier| self.prepared.can_share_culling(earlier.id, id)) {
                Some(earlier) => earlier.set_index,
                None => set_count,
            };
            set_count = set_count.max(set_index + 1);

            if let Some(planned) = self.lists.get_mut(list_index) {
                // A list is updated incrementally from the changes in its set, so it cannot switch to another set.
                if planned.set_index != set_index {
                    planned.list.invalidate();
                }
                planned.id = id;
                planned.set_index = set_index;
            } else {
                self.lists.push(PlannedList { id, set_index, list: DrawList::default() });
            }
        }
        self.visible_sets.resize_with(set_count, VisibleSet::default);
    }

    /// Culls the objects of one visible set, selects their LOD levels, and counts them by bucket.
    ///
    /// For a pass, it also updates `visible_object_count`. For a cascade, it extends the cascade to the visible casters.
    fn cull_set(&mut self, set_index: usize, scene: &SceneData, find_slot: &impl Fn(ObjectId) -> Option<SpatialSlot>) {
        let SceneData { bins, spatial, .. } = scene;
        let first_list = self.lists.iter().find(|planned| planned.set_index == set_index);
        let list_id = first_list.expect("every visible set is assigned to a list").id;
        let layer_mask = self.prepared.settings.layer_mask;
        let set = &mut self.visible_sets[set_index];

        self.prepared.cull_objects(list_id, scene, find_slot, &mut set.visible);
        let cross_fading_count = self.lod_selector.select_levels(
            &set.visible,
            layer_mask,
            spatial,
            scene.draw_inputs().drawn_bounds(),
            &mut set.lod_selections,
        );
        set.count_instances(spatial, bins);

        match list_id {
            DrawListId::Pass(_) => {
                let object_count = set.count_instances_in_layers(layer_mask, bins) - cross_fading_count;
                self.visible_object_count = self.visible_object_count.max(object_count);
            }
            DrawListId::Cascade(index) => {
                self.prepared.cascades[index].cascade.extend_to_casters(&set.visible, spatial);
            }
        }
    }

    /// Returns true if rebuilding the lists of a visible set would reproduce their current draws.
    fn can_keep_draws(&self, set_index: usize, first_instance: u32, scene: &SceneData, merger: &Merger) -> bool {
        let set = &self.visible_sets[set_index];
        if !set.is_unchanged || set.first_instance != first_instance {
            return false;
        }
        self.lists.iter().filter(|planned| planned.set_index == set_index).all(|planned| {
            let filter = self.prepared.pass_filter(planned.id);
            planned.list.is_up_to_date(filter, self.camera(), scene.draw_inputs(), merger)
        })
    }

    /// Writes the instance ids of a visible set, which start at `first_instance` in the view's buffer, and builds the
    /// draws of every list that uses the set.
    fn build_draws(
        &mut self,
        set_index: usize,
        first_instance: u32,
        scene: &SceneData,
        merger: &mut Merger,
    ) -> Result<(), Error> {
        self.commit_state.invalidate_draws();
        let inputs = scene.draw_inputs();
        let camera = &self.prepared.settings.camera;
        let set = &mut self.visible_sets[set_index];
        set.first_instance = first_instance;
        if set.is_unchanged {
            set.runs.reuse_counts();
        }

        // All lists allocate their runs before any id is written.
        for planned in self.lists.iter_mut().filter(|planned| planned.set_index == set_index) {
            planned.list.update_items(self.prepared.pass_filter(planned.id), &mut set.runs, inputs)?;
        }
        set.runs.scatter_ids(&set.visible, &set.lod_selections, &scene.spatial, &scene.bins);

        for planned in self.lists.iter_mut().filter(|planned| planned.set_index == set_index) {
            planned.list.build_draws(&mut set.runs, camera, &mut self.depth_sorter, inputs, merger);
            planned.list.offset_instances(first_instance);
        }
        Ok(())
    }
}
