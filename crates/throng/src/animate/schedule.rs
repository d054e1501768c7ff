//! Selects the skeletons to pose in a plan, and throttles the update rate of those that are small on screen.
//!
//! If a palette is `t` seconds from the current clock, no vertex is farther than `max_vertex_speed * t` from its
//! correct position. A skeleton is posed when that distance could exceed the tolerance on screen. It is then posed for
//! a clock as far ahead as the tolerance allows. The error runs from that lead through zero to an equal lag, so each
//! pose lasts twice as long as one for the current clock. Neither the lead nor the lag extends past a discontinuity of
//! a clip, such as a step key.

use super::rig::RigId;
use super::skeleton::{Skeleton, SkeletonId, SkeletonMap};
use super::stored_clip::ClipMap;
use super::stored_rig::RigMap;
use crate::batch::ObjectId;
use glam::Vec4;

/// The maximum lead or lag of a throttled pose, in seconds. It keeps even the most distant skeleton moving.
const MAX_POSE_AGE: f64 = 0.25;
/// The smallest age limit that a priority is computed with, in seconds. It keeps the priority finite.
const MIN_POSE_AGE: f64 = 1e-6;
/// Converts the age of a pose whose error has no bound to a priority that ranks above those of throttled poses.
const UNBOUNDED_PRIORITY_PER_SECOND: f64 = 1e6;
/// The inverse of the golden ratio. The fractional parts of its multiples are evenly distributed.
const INVERSE_GOLDEN_RATIO: f64 = 0.618034;
/// Plan indices start here, so that a new skeleton's index of 0 is never that of the previous plan.
const FIRST_PLAN_INDEX: u32 = 2;

/// The screen-space error that a view accepts so that small skeletons can be posed less often than every frame.
///
/// Throttling does not apply to a frame in which the animation clock has not advanced, to root motion, or to a
/// skeleton that has just become visible.
#[derive(Clone, Copy, Debug, PartialEq)]
#[doc(alias = "AnimationLod", alias = "UpdateRateOptimization")]
pub struct Throttle {
    /// The maximum distance of a vertex from its correct position, in pixels, at an importance of 1. Default: 1.
    pub pixels: f32,
    /// The height of the view in the same pixels. The default is 4320, the height of an 8K display, so that the
    /// tolerance holds on every screen. With the real height, fewer skeletons are posed.
    pub height: u32,
}

impl Default for Throttle {
    fn default() -> Self {
        Self { pixels: 1.0, height: 4320 }
    }
}

/// Tells the scheduler whether a skeleton is visible in the planned views, and at what size.
pub(crate) trait VisibilityQuery {
    /// Returns the screen-space error of a 1 m displacement within the world-space `sphere`, divided by the tolerance,
    /// as the maximum over all views. Returns `None` if `sphere` is culled in every view. Views that share no bit with
    /// `layer_mask` are ignored, and shadow cascades count only if `casts_shadows` is true.
    fn screen_error_scale(&self, sphere: Vec4, layer_mask: u32, casts_shadows: bool) -> Option<f32>;
}

/// A request to compute the palette of one skeleton.
#[derive(Clone, Copy)]
pub(crate) struct PoseRequest {
    pub id: SkeletonId,
    pub(super) rig_id: RigId,
    /// The index of the palette's first entry in the palette table.
    pub(super) table_offset: u32,
    /// The clock for which the pose is sampled.
    pub(super) clock: f64,
    /// The current error divided by the tolerance. It is infinite if the request cannot be deferred.
    priority: f32,
}

impl PoseRequest {
    /// Creates a request for the exact pose at `clock`, which the budget cannot defer.
    fn mandatory(id: SkeletonId, skeleton: &Skeleton, clock: f64) -> Self {
        let table_offset = skeleton.palette.table_offset();
        Self { id, rig_id: skeleton.rig_id, table_offset, clock, priority: f32::INFINITY }
    }
}

/// The inputs of one plan's scheduling that are the same for all skeletons.
pub(super) struct ScheduleInputs<'a> {
    pub rigs: &'a RigMap,
    pub clips: &'a ClipMap,
    /// The current animation clock.
    pub clock: f64,
}

/// The scheduling state that persists from plan to plan.
#[derive(Default)]
pub(super) struct Scheduler {
    /// The maximum number of deferrable requests in one plan.
    pub budget: Option<usize>,
    /// The animation clock at the latest plan.
    plan_clock: f64,
    /// The seconds by which the clock advanced between the latest plan and the one before.
    time_step: f64,
    plan_index: u32,
    /// Scratch storage for the skeletons that are attached to another skeleton.
    attached_skeletons: Vec<SkeletonId>,
}

impl Scheduler {
    /// Replaces `requests` with those of a new plan, sorted by rig and table offset, and records that their skeletons
    /// are up to date. For the object of an attached skeleton, `find_root_skeleton` returns the nearest skeleton above
    /// it that is not attached, whose bounds contain it.
    pub fn schedule_poses(
        &mut self,
        inputs: &ScheduleInputs,
        skeletons: &mut SkeletonMap,
        visibility: &impl VisibilityQuery,
        find_root_skeleton: impl Fn(ObjectId) -> Option<SkeletonId>,
        requests: &mut Vec<PoseRequest>,
    ) {
        profiling::scope!("schedule skeletons");
        self.time_step = inputs.clock - self.plan_clock;
        self.plan_clock = inputs.clock;
        self.plan_index = self.plan_index.wrapping_add(1).max(FIRST_PLAN_INDEX);
        requests.clear();
        requests.reserve(skeletons.len());

        self.request_visible_skeletons(inputs, skeletons, visibility, requests);
        self.request_attached_skeletons(skeletons, find_root_skeleton, requests);
        self.apply_budget(requests);
        self.mark_skeletons_posed(inputs.clips, skeletons, requests);
        requests.sort_unstable_by_key(|request| (request.rig_id, request.table_offset));
    }

    /// Adds the requests of skeletons that are culled by their own bounds, and collects `attached_skeletons`.
    fn request_visible_skeletons(
        &mut self,
        inputs: &ScheduleInputs,
        skeletons: &mut SkeletonMap,
        visibility: &impl VisibilityQuery,
        requests: &mut Vec<PoseRequest>,
    ) {
        self.attached_skeletons.clear();
        for (skeleton_index, (id, skeleton)) in skeletons.iter_mut().enumerate() {
            let culling = &skeleton.culling;
            if culling.is_hidden || culling.world_sphere.w < 0.0 || skeleton.palette.entry_count() == 0 {
                continue;
            }

            let error_scale = if skeleton.update.attachments_exceed_bounds && !skeleton.dependents.is_empty() {
                Some(f32::INFINITY)
            } else if culling.is_attached {
                self.attached_skeletons.push(id);
                continue;
            } else {
                visibility.screen_error_scale(culling.world_sphere, culling.layer_mask, culling.casts_shadows)
            };
            let Some(error_scale) = error_scale else { continue };

            let error_scale = error_scale * culling.importance;
            if let Some(request) = self.schedule_visible_skeleton(inputs, id, skeleton, skeleton_index, error_scale) {
                requests.push(request);
            }
        }
    }

    /// Records that `skeleton` is visible, and returns a request unless its palette is accurate enough. `error_scale`
    /// is the error of a 1 m displacement divided by the tolerance.
    #[inline(always)]
    fn schedule_visible_skeleton(
        &self,
        inputs: &ScheduleInputs,
        id: SkeletonId,
        skeleton: &mut Skeleton,
        skeleton_index: usize,
        error_scale: f32,
    ) -> Option<PoseRequest> {
        let clock = inputs.clock;
        let was_visible = skeleton.update.last_visible_plan_index == self.plan_index - 1;
        skeleton.update.last_visible_plan_index = self.plan_index;

        let pose_age = skeleton.update.pose_age(clock);
        if pose_age == 0.0 && !skeleton.update.pose_dirty {
            return None;
        }

        let mut request = PoseRequest::mandatory(id, skeleton, clock);
        let can_throttle = self.time_step > 0.0 && error_scale.is_finite() && !skeleton.update.pose_dirty;
        if !can_throttle {
            return Some(request);
        }
        if skeleton.update.is_pose_within_fade() || clock >= skeleton.update.discontinuity_clock {
            // No speed bound covers a cross-fade or a discontinuity, so only the budget can defer the pose.
            if was_visible {
                request.priority = (pose_age * UNBOUNDED_PRIORITY_PER_SECOND) as f32;
            }
            return Some(request);
        }

        let max_vertex_speed = match skeleton.update.max_vertex_speed {
            Some(speed) => speed,
            None => skeleton.update_max_vertex_speed(&inputs.rigs[skeleton.rig_id], inputs.clips, clock),
        };
        if !was_visible {
            return Some(request);
        }

        // This is the age at which the error can reach the tolerance.
        let error_per_second = max_vertex_speed * skeleton.culling.world_scale * error_scale;
        let max_age = f64::from(1.0 / error_per_second).min(MAX_POSE_AGE);

        // Skeletons that were forced in the same plan would otherwise be updated together from then on. Each one
        // shortens its next wait and lead by a different fraction, which staggers them evenly.
        let stagger_fraction =
            if skeleton.update.was_forced { (skeleton_index as f64 * INVERSE_GOLDEN_RATIO).fract() } else { 1.0 };
        if pose_age <= stagger_fraction * max_age {
            return None;
        }

        // A lead of n half frames makes the pose last n more frames. Rounding the staggered lead to the nearest half
        // frame distributes updates over odd and even frames alike.
        let max_half_frames = 2.0 * max_age / self.time_step;
        let half_frames = (stagger_fraction * max_half_frames + 0.5).min(max_half_frames).trunc();
        // Halfway to a discontinuity is the best lead for a pose that lasts until then.
        let max_lead = (skeleton.update.discontinuity_clock - clock) / 2.0;
        request.clock = clock + max_lead.min(half_frames * self.time_step / 2.0);
        request.priority = (pose_age / max_age.max(MIN_POSE_AGE)) as f32;
        Some(request)
    }

    /// Adds the requests of attached skeletons. Their positions are unknown before their parents are posed, so they
    /// count as visible whenever their root skeleton is, and are not throttled.
    fn request_attached_skeletons(
        &self,
        skeletons: &SkeletonMap,
        find_root_skeleton: impl Fn(ObjectId) -> Option<SkeletonId>,
        requests: &mut Vec<PoseRequest>,
    ) {
        for &id in &self.attached_skeletons {
            let skeleton = &skeletons[id];
            let is_visible = find_root_skeleton(skeleton.object)
                .is_none_or(|root_id| skeletons[root_id].update.last_visible_plan_index == self.plan_index);
            let is_outdated = skeleton.update.pose_dirty || skeleton.update.pose_age(self.plan_clock) > 0.0;
            if is_visible && is_outdated {
                requests.push(PoseRequest::mandatory(id, skeleton, self.plan_clock));
            }
        }
    }

    /// Removes the deferrable requests with the lowest priorities until at most `budget` of them remain.
    fn apply_budget(&self, requests: &mut Vec<PoseRequest>) {
        let Some(budget) = self.budget else { return };
        let deferrable_count = requests.iter().filter(|request| request.priority.is_finite()).count();
        if deferrable_count > budget {
            let retained_count = requests.len() - deferrable_count + budget;
            requests.select_nth_unstable_by(retained_count, |left, right| right.priority.total_cmp(&left.priority));
            requests.truncate(retained_count);
        }
    }

    fn mark_skeletons_posed(&self, clips: &ClipMap, skeletons: &mut SkeletonMap, requests: &[PoseRequest]) {
        for request in requests {
            let skeleton = &mut skeletons[request.id];
            let was_fading = skeleton.update.is_pose_within_fade();
            if was_fading {
                skeleton.player.remove_faded_clips(self.plan_clock);
            }

            let update = &mut skeleton.update;
            let has_reached_discontinuity = self.plan_clock >= update.discontinuity_clock;
            if has_reached_discontinuity || update.pose_dirty {
                update.discontinuity_clock = skeleton.player.next_discontinuity_clock(clips, self.plan_clock);
            }
            update.was_forced = request.priority.is_infinite() || was_fading || has_reached_discontinuity;
            update.pose_clock = request.clock;
            update.pose_dirty = false;
            update.attachments_exceed_bounds = false;
        }
    }
}
