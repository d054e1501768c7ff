//! Keeps the cached plan of each view, and runs the planning steps for the views of one frame.

use super::id::{IdOwner, SceneId};
use super::scene_data::SceneData;
use super::stage::PlanStage;
use super::view::View;
use super::view_plan::ViewPlan;
use crate::animate::VisibilityQuery;
use crate::batch::{GpuSlot, InstanceStorage, ObjectId};
use crate::error::Error;
use crate::merge::Merger;
use crate::revision::Revision;
use crate::spatial::SpatialSlot;
use glam::Vec4;
use std::ops::Deref;

/// The planning state that a scene keeps between frames.
///
/// A frame calls `begin_plan`, `prepare_occlusion` and `finish_plan`, and animates skeletons before the last.
#[derive(Default)]
pub(crate) struct Planner {
    /// The cached plans of all live views. Those of the current plan come first, in the host's order.
    views: Vec<ViewPlan>,
    /// The number of views in the current plan.
    active_view_count: usize,
    id_owner: IdOwner,
    /// The merger's revision at the end of the previous plan.
    merger_revision: Revision,
    /// Increases with each commit.
    commit_revision: Revision,
}

impl Planner {
    pub fn scene_id(&self) -> SceneId {
        self.id_owner.scene_id()
    }

    pub fn commit_revision(&self) -> Revision {
        self.commit_revision
    }

    /// The views of the current plan.
    pub(super) fn active_views(&self) -> &[ViewPlan] {
        &self.views[..self.active_view_count]
    }

    pub(super) fn active_views_mut(&mut self) -> &mut [ViewPlan] {
        &mut self.views[..self.active_view_count]
    }

    /// Moves an object's state in every view to its new GPU slot.
    pub fn relocate_object(&mut self, old_slot: GpuSlot, new_slot: GpuSlot, instances: &InstanceStorage) {
        for view in &mut self.views {
            view.relocate_object(old_slot, new_slot, instances);
        }
    }

    /// Validates `views` and makes them the active views. A view that is listed twice is planned once.
    /// `is_foreign` tells whether an object handle belongs to another scene.
    pub fn begin_plan(
        &mut self,
        scene: &SceneData,
        views: impl Iterator<Item = impl Deref<Target = View>>,
        is_foreign: impl Fn(ObjectId) -> bool,
    ) -> Result<(), Error> {
        self.views.retain(|view| view.view_id().is_alive());
        self.active_view_count = 0;
        for view in views {
            view.validate(&scene.limits)?;
            view.check_handles(&scene.assets.materials, &is_foreign)?;
            let index = self.find_or_add_view(&view);
            if index >= self.active_view_count {
                self.views.swap(index, self.active_view_count);
                self.views[self.active_view_count].update_from_view(&view, scene);
                self.active_view_count += 1;
            }
        }
        Ok(())
    }

    /// Returns the index of the cached plan of `view`.
    fn find_or_add_view(&mut self, view: &View) -> usize {
        let view_id = view.id();
        // Views usually arrive in the previous frame's order, so the search starts at the first inactive one.
        let mut search_order = (self.active_view_count..self.views.len()).chain(0..self.active_view_count);
        if let Some(index) = search_order.find(|&index| *self.views[index].view_id() == view_id) {
            return index;
        }
        self.views.push(ViewPlan::new(view));
        self.views.len() - 1
    }

    /// Traverses portals and rasterizes occluders for the active views that need culling.
    ///
    /// `is_attached_to_joint` tells whether an object follows a joint. `force_all_views` repeats the work for every active
    /// view, which is needed when animation has changed the bins since the first call in this plan.
    pub fn prepare_occlusion(
        &mut self,
        scene: &SceneData,
        is_attached_to_joint: &dyn Fn(ObjectId) -> bool,
        force_all_views: bool,
    ) {
        for view in self.active_views_mut() {
            if force_all_views || view.needs_culling() {
                view.prepare_occlusion(scene, is_attached_to_joint);
            }
        }
    }

    /// Brings the draws and the lights of every active view up to date.
    pub(super) fn update_views(
        &mut self,
        scene: &SceneData,
        merger: &mut Merger,
        find_slot: &impl Fn(ObjectId) -> Option<SpatialSlot>,
        on_stage_end: &mut dyn FnMut(PlanStage),
    ) -> Result<(), Error> {
        merger.begin_plan();
        let mut views = self.active_views_mut().iter_mut();
        let result = views.try_for_each(|view| view.update_draws_and_lights(scene, merger, find_slot, on_stage_end));

        // Views share merged batches, so one view can change the draws of any other, even in a plan that fails.
        if self.merger_revision != merger.revision() {
            self.merger_revision = merger.revision();
            for view in &mut self.views {
                view.refresh_merged_layouts(merger);
            }
        }
        result
    }

    /// Marks every view as not committed, for a backend that has no copy of the scene.
    pub(super) fn invalidate_commits(&mut self) {
        for view in &mut self.views {
            view.invalidate_commit();
        }
    }

    /// Marks the active views as committed, which invalidates the tokens of all earlier commits.
    pub(super) fn commit_views(&mut self, shading_revision: Revision) {
        for view in self.active_views_mut() {
            view.mark_committed(shading_revision);
        }
        self.commit_revision.increment();
    }
}

impl VisibilityQuery for Planner {
    #[inline]
    fn screen_error_scale(&self, sphere: Vec4, layer_mask: u32, casts_shadows: bool) -> Option<f32> {
        let views = self.active_views().iter();
        views.filter_map(|view| view.prepared.screen_error_scale(sphere, layer_mask, casts_shadows)).reduce(f32::max)
    }
}
