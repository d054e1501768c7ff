//! Selects the level of detail (LOD) of each visible LOD group from its screen height, with hysteresis and cross-fades.

use super::camera::Camera;
use super::visible_clusters::VisibleClusters;
use crate::animate::DrawnBounds;
use crate::batch::{GpuSlot, InstanceStorage};
use crate::bins::{BinId, Bins, Bucket, LodLevel};
use crate::cpu::{prefetch, push_to_column, reserve_column, set_bit_indices};
use crate::spatial::{InstanceRef, SpatialIndex};
use glam::Vec3;

/// The value of [`LodSelection::fade`] that corresponds to a complete cross-fade. It is never reached.
const FADE_SCALE: u32 = 128;
/// The number of clusters by which prefetching runs ahead of LOD selection.
const PREFETCH_DISTANCE: usize = 2;
/// The `last_visible_frame` of an object that the view has never seen.
const NEVER_VISIBLE_FRAME: u32 = 0;
/// The first frame number. It does not follow `NEVER_VISIBLE_FRAME`, which must not be taken for the previous frame.
const FIRST_FRAME: u32 = 2;

/// The settings with which a view selects levels of detail.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lod {
    /// A positive factor on every object's screen height. Larger values select more detailed levels, and infinity
    /// always selects the first level. Default: 1.
    pub bias: f32,
    /// A visible object keeps its level until its screen height passes a threshold by this fraction of the
    /// threshold. The range is `0.0..1.0`. Default: 0.1.
    pub hysteresis: f32,
    /// The duration of the dithered cross-fade between two levels, in frames. 0 switches immediately. Default: 12.
    pub fade_frames: u8,
}

impl Default for Lod {
    fn default() -> Self {
        Self { bias: 1.0, hysteresis: 0.1, fade_frames: 12 }
    }
}

/// One level of a visible LOD group that is drawn in this frame. An object has two during a cross-fade.
#[derive(Clone, Copy)]
pub(crate) struct LodSelection {
    /// The bucket of the level, not that of the group.
    pub bucket: Bucket,
    pub gpu_slot: GpuSlot,
    /// The progress of the cross-fade, in units of 1/128. It is positive for the level that fades in, negative for
    /// the level that fades out, and 0 if there is no fade.
    pub fade: i8,
}

/// The LOD state of one object in one view. A level index equal to the level count means that nothing is drawn.
#[derive(Clone, Copy, Default)]
struct LodState {
    last_visible_frame: u32,
    level_index: u8,
    /// The level that fades out. It is only meaningful during a cross-fade.
    previous_level_index: u8,
    /// The frame within the cross-fade, in `1..=Lod::fade_frames`, or 0 if there is no fade.
    fade_frame: u8,
}

/// The LOD selection of one view, with the state that it keeps from frame to frame.
#[derive(Default)]
pub(crate) struct LodSelector {
    /// The state of each object, indexed by the page and row of its GPU slot. A page's states are allocated lazily.
    states: Vec<Vec<LodState>>,
    frame: u32,
    /// An object with at least this spawn index was spawned since the previous frame, so the state in its slot
    /// belongs to an object that was removed.
    first_new_spawn_index: u64,
    /// The scene's spawn count at the start of this frame.
    spawn_count: u64,
    settings: Lod,
    /// The result of [`Camera::split_position`].
    camera_position: [Vec3; 2],
    /// The screen height of a sphere of radius 1 m, times `Lod::bias`. Under perspective, the sphere is 1 m away.
    screen_height_scale: f32,
    is_orthographic: bool,
    /// Whether a cross-fade is in progress, so that the next frame differs even if the scene and view do not.
    pub is_fading: bool,
    /// Whether this frame has selected a level of a deformed object, so that a new pose can change the selection.
    pub depends_on_pose: bool,
}

impl LodSelector {
    /// Starts a frame. Each cross-fade advances by one step when its object is first selected in the frame.
    pub fn begin_frame(&mut self, camera: &Camera, settings: Lod, storage: &InstanceStorage) {
        self.frame = self.frame.wrapping_add(1).max(FIRST_FRAME);
        self.first_new_spawn_index = self.spawn_count;
        self.spawn_count = storage.spawn_count;
        self.states.resize_with(storage.pages.len(), Vec::new);

        self.settings = settings;
        self.camera_position = camera.split_position();
        self.screen_height_scale = camera.vertical_scale() * settings.bias;
        self.is_orthographic = camera.is_orthographic();
        self.is_fading = false;
        self.depends_on_pose = false;
    }

    /// Replaces `selections` with the levels to draw for the LOD groups in `visible` that are in `layer_mask`.
    ///
    /// Returns the number of objects that have two selections. Repeated calls in one frame select the same levels.
    pub fn select_levels(
        &mut self,
        visible: &VisibleClusters,
        layer_mask: u32,
        spatial: &SpatialIndex,
        drawn_bounds: DrawnBounds,
        selections: &mut Vec<LodSelection>,
    ) -> usize {
        profiling::scope!("select LODs");
        let DrawnBounds { bins, instances: storage, .. } = drawn_bounds;
        selections.clear();
        if bins.lod_group_count == 0 {
            return 0;
        }

        let mut cross_fade_count = 0;
        for (index, entry) in visible.clusters.iter().enumerate() {
            if let Some(upcoming) = visible.clusters.get(index + PREFETCH_DISTANCE) {
                let cluster = &spatial.clusters[upcoming.cluster_index as usize];
                if cluster.masks.lod_group != 0 {
                    prefetch(&cluster.instances);
                    prefetch(&cluster.spheres);
                }
            }

            let cluster = &spatial.clusters[entry.cluster_index as usize];
            for lane in set_bit_indices(entry.lane_mask & cluster.masks.lod_group) {
                let instance = cluster.instances[lane];
                let bin_index = instance.bin().index();
                if bins.bounds[bin_index].layer_mask & layer_mask == 0 {
                    continue;
                }

                let levels = &*bins.lod_levels[bin_index];
                let state = if bins.bounds[bin_index].is_deformed {
                    self.update_deformed_state(instance, levels, drawn_bounds)
                } else {
                    self.update_state(instance.gpu_slot, cluster.spheres[lane], levels, storage)
                };
                let level = levels.get(usize::from(state.level_index));
                if state.fade_frame == 0 {
                    push_selection(selections, instance, level, 0);
                    continue;
                }

                let previous_level = levels.get(usize::from(state.previous_level_index));
                let fade = self.fade_progress(state.fade_frame);
                push_selection(selections, instance, level, fade);
                push_selection(selections, instance, previous_level, -fade);
                if level.is_some() && previous_level.is_some() {
                    cross_fade_count += 1;
                }
                self.is_fading = true;
            }
        }
        cross_fade_count
    }

    /// Selects the level of one object, whose world-space bounds are `sphere`, and returns the bin that it is drawn
    /// from. Returns `None` during a cross-fade, if the object is too small for its last level, and if its level
    /// depends on a pose, which may not have been computed yet.
    #[inline]
    pub fn select_stable_bin(
        &mut self,
        instance: InstanceRef,
        sphere: [f32; 4],
        bins: &Bins,
        storage: &InstanceStorage,
    ) -> Option<BinId> {
        let levels = &*bins.lod_levels[instance.bin().index()];
        if levels.is_empty() {
            return Some(instance.bin());
        }
        if bins.bounds[instance.bin().index()].is_deformed {
            return None;
        }
        let state = self.update_state(instance.gpu_slot, sphere, levels, storage);
        if state.fade_frame != 0 {
            return None;
        }
        levels.get(usize::from(state.level_index)).map(|level| level.bin)
    }

    /// Copies an object's state to its new GPU slot, and overwrites any state that another object left there.
    pub fn copy_state(&mut self, old_slot: GpuSlot, new_slot: GpuSlot, storage: &InstanceStorage) {
        self.states.resize_with(storage.pages.len(), Vec::new);
        let state = self.states[old_slot.page().index()].get(old_slot.row()).copied().unwrap_or_default();

        let page_states = &mut self.states[new_slot.page().index()];
        if state.last_visible_frame != NEVER_VISIBLE_FRAME || new_slot.row() < page_states.len() {
            let row_count = storage.pages[new_slot.page()].spawn_indices.len();
            *get_or_allocate_state(page_states, new_slot.row(), row_count) = state;
        }
    }

    /// Converts `LodState::fade_frame`, which must not be 0, to the magnitude of [`LodSelection::fade`].
    #[inline(always)]
    fn fade_progress(&self, fade_frame: u8) -> i8 {
        let step_count = u32::from(self.settings.fade_frames) + 1;
        (u32::from(fade_frame) * FADE_SCALE / step_count).max(1) as i8
    }

    /// The biased diameter of a world-space `sphere`, as a fraction of the view's height.
    ///
    /// It uses the distance to the camera instead of depth, so that rotating the camera changes no level.
    #[inline(always)]
    fn screen_height(&self, sphere: [f32; 4]) -> f32 {
        let [camera_high, camera_low] = self.camera_position;
        let distance = (Vec3::from_slice(&sphere) - camera_high - camera_low).length();
        let divisor = if self.is_orthographic { 1.0 } else { distance };
        sphere[3] * self.screen_height_scale / divisor
    }

    /// Does the same as [`update_state`](Self::update_state), with the bounds of the pose that is drawn.
    fn update_deformed_state(
        &mut self,
        instance: InstanceRef,
        levels: &[LodLevel],
        drawn_bounds: DrawnBounds,
    ) -> LodState {
        self.depends_on_pose = true;

        // Another pass or shadow cascade may have estimated the bounds in this frame.
        let gpu_slot = instance.gpu_slot;
        if let Some(&state) = self.states[gpu_slot.page().index()].get(gpu_slot.row())
            && state.last_visible_frame == self.frame
        {
            return state;
        }
        self.update_state(gpu_slot, drawn_bounds.estimate_world_sphere(instance), levels, drawn_bounds.instances)
    }

    /// Advances an object's state to the current frame, unless that was already done, and returns the state.
    #[inline(always)]
    fn update_state(
        &mut self,
        gpu_slot: GpuSlot,
        sphere: [f32; 4],
        levels: &[LodLevel],
        storage: &InstanceStorage,
    ) -> LodState {
        let screen_height = self.screen_height(sphere);
        let target_level_index = find_level_index(levels, screen_height);
        let spawn_indices = &storage.pages[gpu_slot.page()].spawn_indices;
        let page_states = &mut self.states[gpu_slot.page().index()];
        let state = get_or_allocate_state(page_states, gpu_slot.row(), spawn_indices.len());

        let last_visible_frame = std::mem::replace(&mut state.last_visible_frame, self.frame);
        if last_visible_frame == self.frame || (state.level_index == target_level_index && state.fade_frame == 0) {
            return *state;
        }

        if last_visible_frame != self.frame - 1 || spawn_indices[gpu_slot.row()] >= self.first_new_spawn_index {
            // The object was not visible in the previous frame, so there is nothing to fade from.
            state.level_index = target_level_index;
            state.fade_frame = 0;
        } else if state.fade_frame != 0 && state.fade_frame < self.settings.fade_frames {
            state.fade_frame += 1;
        } else {
            // No fade is in progress. A new one starts if the current level is outside the hysteresis band.
            state.fade_frame = 0;
            let hysteresis = self.settings.hysteresis;
            let min_level_index = find_level_index(levels, screen_height / (1.0 - hysteresis));
            let max_level_index = find_level_index(levels, screen_height / (1.0 + hysteresis));
            if !(min_level_index..=max_level_index).contains(&state.level_index) {
                state.previous_level_index = state.level_index;
                state.level_index = target_level_index;
                state.fade_frame = self.settings.fade_frames.min(1);
            }
        }
        *state
    }
}

/// Returns the index of the most detailed level that allows `screen_height`, or the level count if none does.
#[inline(always)]
fn find_level_index(levels: &[LodLevel], screen_height: f32) -> u8 {
    levels.iter().filter(|level| screen_height < level.min_screen_height).count() as u8
}

/// Appends a selection that draws `instance` at `level`, unless `level` is `None`.
#[inline(always)]
fn push_selection(selections: &mut Vec<LodSelection>, instance: InstanceRef, level: Option<&LodLevel>, fade: i8) {
    if let Some(level) = level {
        let bucket = Bucket::new(level.bin, fade != 0, instance.bucket.is_mirrored());
        push_to_column(selections, LodSelection { bucket, gpu_slot: instance.gpu_slot, fade });
    }
}

/// Returns the state in `row`. If `page_states` is too short, it first grows to the page's `row_count`.
#[inline(always)]
fn get_or_allocate_state(page_states: &mut Vec<LodState>, row: usize, row_count: usize) -> &mut LodState {
    if row >= page_states.len() {
        reserve_column(page_states, row_count - page_states.len());
        page_states.resize(row_count, LodState::default());
    }
    &mut page_states[row]
}
