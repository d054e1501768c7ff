//! The plan of one frame, as applications use it.

use super::planner::Planner;
use super::reader::{Instance, PlanReader};
use super::scene_data::SceneData;
use super::stage::PlanStage;
use super::view::View;
use super::view_plan::PipelineVariant;
use crate::batch::ObjectId;
use crate::cull::Culling;
use crate::draw::Draw;
use crate::error::Error;
use crate::merge::Merger;
use crate::spatial::SpatialSlot;
use std::ops::Range;

/// The uploads and draws of one frame.
///
/// Pass it to a backend, or drop it. The uploads of a dropped plan are included in the next plan.
#[must_use = "a plan has no effect until a backend executes it"]
pub struct Plan<'a> {
    pub(crate) reader: PlanReader<'a>,
}

impl Planner {
    /// Culls the active views, builds their draws, and chooses how to upload each table.
    ///
    /// `find_slot` returns `None` for an object that was removed. `on_stage_end` is called after each stage.
    pub fn finish_plan<'a>(
        &'a mut self,
        scene: &'a mut SceneData,
        merger: &'a mut Merger,
        find_slot: impl Fn(ObjectId) -> Option<SpatialSlot>,
        on_stage_end: &mut dyn FnMut(PlanStage),
    ) -> Result<Plan<'a>, Error> {
        self.update_views(scene, merger, &find_slot, on_stage_end)?;
        for table in scene.tables_mut() {
            table.plan_upload();
        }
        on_stage_end(PlanStage::BuildDraws);
        Ok(Plan { reader: PlanReader { scene, merger, planner: self } })
    }
}

impl<'a> Plan<'a> {
    /// Returns false if every view would render the same image as at its latest commit, so that the host can skip the
    /// frame. Changes to the host's own textures and render target are not detected.
    #[doc(alias = "has_changes")]
    pub fn changed(&self) -> bool {
        self.reader.views().iter().any(|view| self.reader.is_view_dirty(view))
    }

    /// The draws of one of the passes of `view`, in draw order.
    ///
    /// # Errors
    ///
    /// - [`Error::ViewNotPlanned`] if `view` is not in this plan.
    /// - [`Error::PassOutOfRange`] if `pass_index` is not less than the view's pass count.
    pub fn draws(&self, view: &View, pass_index: usize) -> Result<&[Draw], Error> {
        let view_plan = self.reader.find_view(view)?;
        match view_plan.passes().nth(pass_index) {
            Some((_, draws)) => Ok(draws),
            None => Err(Error::PassOutOfRange { pass_index, pass_count: view_plan.passes().count() }),
        }
    }

    /// Removes from one pass, for this frame only, the draws for which `predicate` returns false.
    ///
    /// # Errors
    ///
    /// - [`Error::ViewNotPlanned`] if `view` is not in this plan.
    /// - [`Error::FilterNeedsFrustumCulling`] unless the view has [`Culling::Frustum`] or [`Culling::Off`]. A removed
    ///   draw could be an occluder, and the objects behind it would then be missing.
    /// - [`Error::PassOutOfRange`] if `pass_index` is not less than the view's pass count.
    pub fn retain_draws(
        &mut self,
        view: &View,
        pass_index: usize,
        predicate: impl FnMut(&Draw) -> bool,
    ) -> Result<(), Error> {
        let view_index = self.reader.find_view_index(view)?;
        let view_plan = &mut self.reader.planner.active_views_mut()[view_index];
        if !matches!(view_plan.prepared.settings.culling, Culling::Frustum | Culling::Off) {
            return Err(Error::FilterNeedsFrustumCulling);
        }
        view_plan.edit_draws(pass_index)?.retain(predicate);
        Ok(())
    }

    /// The instances of one of the draws of `view`, in draw order.
    ///
    /// # Errors
    ///
    /// [`Error::ViewNotPlanned`] if `view` is not in this plan.
    pub fn instances(&self, view: &View, draw: &Draw) -> Result<impl Iterator<Item = Instance>, Error> {
        let view_plan = self.reader.find_view(view)?;
        // A merged draw has its ids in its vertices, and reads none from the instance id buffer.
        let id_range = if draw.index_stream.is_some() { 0..0 } else { draw.instances.clone() };
        let unmerged_instances = slice_concatenation(view_plan.instance_id_slices(), id_range).filter_map(|&id| {
            let object = self.reader.find_object(draw.page, id)?;
            Some(Instance { object, id, mesh: draw.mesh, mirrored: draw.mirrored })
        });
        Ok(unmerged_instances.chain(self.reader.merged_instances(draw)))
    }

    /// Discards the plan's uploads as if a backend had executed them, so that the next plan contains only later
    /// changes. This is for hosts that have no device; a backend uses [`begin_upload`](Self::begin_upload).
    pub fn commit(mut self) {
        self.clear_dirty();
    }

    /// Read-only access to the views and the scene's resources, for backends and tools.
    pub fn reader(&self) -> &PlanReader<'a> {
        &self.reader
    }

    /// Lists the draws that a view could produce from the objects now in the scene, visible or not, so that a backend
    /// can build their pipelines in advance. `view_index` is an index into [`PlanReader::views`].
    ///
    /// # Errors
    ///
    /// - [`Error::ViewNotPlanned`] if `view_index` is not less than the number of planned views.
    /// - [`Error::InvalidHandle`] if the override material of a pass has been removed.
    /// - [`Error::Property`] if the shader of an override material reads a property that an object does not provide.
    pub fn collect_pipeline_variants(&mut self, view_index: usize) -> Result<Vec<PipelineVariant>, Error> {
        let PlanReader { scene, merger, planner } = &mut self.reader;
        let view_plan = planner.active_views().get(view_index).ok_or(Error::ViewNotPlanned)?;
        view_plan.collect_pipeline_variants(scene, merger)
    }

    /// Makes the plan upload every resource and view.
    pub(crate) fn mark_all_dirty(&mut self) {
        self.reader.scene.mark_all_dirty();
        self.reader.merger.mark_all_dirty();
        self.reader.planner.invalidate_commits();
    }

    /// Clears the dirty state of every resource and of the planned views.
    pub(crate) fn clear_dirty(&mut self) {
        let PlanReader { scene, merger, planner } = &mut self.reader;
        scene.clear_dirty();
        merger.clear_dirty();
        planner.commit_views(scene.revisions.shading());
    }
}

/// Iterates over `range` of the concatenation of `slices`. Indices past the end are ignored.
fn slice_concatenation<'a>(
    slices: impl Iterator<Item = &'a [u32]>,
    range: Range<u32>,
) -> impl Iterator<Item = &'a u32> {
    let mut slice_start = 0;
    slices.flat_map(move |slice| {
        let start = (range.start as usize).saturating_sub(slice_start).min(slice.len());
        let end = (range.end as usize).saturating_sub(slice_start).min(slice.len());
        slice_start += slice.len();
        slice.get(start..end).unwrap_or_default()
    })
}
