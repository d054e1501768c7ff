//! Runs the stages of a frame in order, to turn the scene into a plan.

use super::Scene;
use super::exact_poses::ExactPoses;
use crate::batch::ObjectId;
use crate::cpu::SimdLevel;
use crate::error::Error;
use crate::plan::{Plan, PlanStage, SceneData, SceneId, View};
use std::ops::Deref;

impl Scene {
    /// The scene's identity. A backend compares it with a plan's scene id to detect plans of another scene.
    pub fn id(&self) -> SceneId {
        self.planner.scene_id()
    }

    /// Sets the maximum number of threads that planning uses, including the caller's. The default is 1. Small frames
    /// stay on the caller's thread, and the plan is the same for every count.
    ///
    /// # Errors
    ///
    /// Returns [`Error::ThreadPool`] if the operating system cannot start the threads.
    #[cfg(feature = "threads")]
    #[doc(alias = "set_thread_count")]
    pub fn set_threads(&mut self, thread_count: usize) -> Result<(), Error> {
        self.data.workers.set_thread_count(thread_count)
    }

    /// Selects the SIMD instruction set, for tests and benchmarks. The default is the best that the CPU supports.
    pub fn set_simd_level(&mut self, level: SimdLevel) {
        self.data.workers.simd = level.level;
    }

    /// Animates, culls and batches the scene for each of `views`, and returns the uploads and draws of the frame.
    ///
    /// # Errors
    ///
    /// - [`Error::InvalidParameter`] if a setting of a view is out of range.
    /// - [`Error::InvalidHandle`] if the override material of a pass is not in the scene, or a node list has an
    ///   object of another scene.
    /// - [`Error::Property`] if the shader of an override material reads a property that a drawn object does not have.
    #[doc(alias = "plan_frame")]
    pub fn plan(&mut self, views: impl IntoIterator<Item = impl Deref<Target = View>>) -> Result<Plan<'_>, Error> {
        self.plan_in_stages(views, &mut |_| {})
    }

    /// Does the same as [`plan`](Self::plan), and calls `on_stage_end` after each stage so that the host can time it.
    /// A stage can end several times in one plan.
    ///
    /// # Errors
    ///
    /// Returns the same errors as [`plan`](Self::plan).
    pub fn plan_in_stages(
        &mut self,
        views: impl IntoIterator<Item = impl Deref<Target = View>>,
        on_stage_end: &mut dyn FnMut(PlanStage),
    ) -> Result<Plan<'_>, Error> {
        profiling::scope!("plan");
        let mut exact_poses = ExactPoses::default();
        self.apply_drivers(&mut exact_poses);
        self.apply_asset_edits();
        self.update_skeleton_bounds();
        self.data.spatial.begin_plan();
        self.update_world_transforms();
        self.update_child_lights(&mut exact_poses);
        on_stage_end(PlanStage::UpdateTransforms);

        self.planner.begin_plan(&self.data, views.into_iter(), |id| self.slots.is_foreign(id))?;
        self.prepare_occlusion(false);
        on_stage_end(PlanStage::RasterizeOccluders);

        // Skeletons are culled by bounds that hold in every pose, so attachments can be moved after posing.
        let has_moved_attachments = self.update_poses();
        if has_moved_attachments {
            self.update_world_transforms();
        }
        let has_changed_bins = self.update_skinned_winding();
        if has_changed_bins {
            self.update_world_transforms();
            self.prepare_occlusion(true);
        }
        on_stage_end(PlanStage::Animate);

        let find_spatial_slot = |id| Some(self.slots.get(id)?.spatial);
        self.planner.finish_plan(&mut self.data, &mut self.merger, find_spatial_slot, on_stage_end)
    }

    /// Traverses portals and rasterizes occluders for each view. `is_repeat` is true if this plan has done so already,
    /// and objects have changed bins since.
    fn prepare_occlusion(&mut self, is_repeat: bool) {
        let is_attached_to_joint =
            |id: ObjectId| self.slots[id].node.is_some_and(|node| self.hierarchy[node].is_attached);
        self.planner.prepare_occlusion(&self.data, &is_attached_to_joint, is_repeat);
    }

    /// Updates the world transforms, bounding spheres and clusters of the objects that have moved.
    fn update_world_transforms(&mut self) {
        self.propagate_transforms();
        let SceneData { instances, bins, spatial, workers, .. } = &mut self.data;
        spatial.update_bounds(instances, bins, workers);
        spatial.update_clusters(bins, workers, |gpu_slot, spatial_slot| {
            self.slots[instances.object_id(gpu_slot)].spatial = spatial_slot;
        });
    }

    /// Poses the skeletons that the planned views need, and updates their attachments and morph weights. Returns
    /// whether the transform of any attachment is now dirty.
    fn update_poses(&mut self) -> bool {
        let SceneData { animation, revisions, workers, .. } = &mut self.data;
        let find_root_skeleton = |id: ObjectId| {
            let mut ancestors = self.hierarchy.ancestors(self.slots[id].node?).map(|node| &self.hierarchy[node]);
            ancestors.find(|ancestor| !ancestor.is_attached)?.skeleton
        };
        animation.update_palettes(&self.planner, find_root_skeleton, workers);
        if animation.has_posed_skeletons() {
            revisions.invalidate_shading();
        }

        let mut has_moved_attachments = false;
        animation.for_each_posed_dependent(|id, morph_weight_copier| {
            let Some(node) = self.slots.get(id).and_then(|slots| slots.node) else { return };
            if self.hierarchy[node].attachment_entry.is_some() {
                self.hierarchy.invalidate_transform(node);
                has_moved_attachments = true;
            }
            if let Some(state) = &self.hierarchy[node].animation {
                morph_weight_copier.copy_weights(&state.resolved);
            }
        });
        if has_moved_attachments {
            revisions.invalidate_visibility();
        }
        has_moved_attachments
    }
}
