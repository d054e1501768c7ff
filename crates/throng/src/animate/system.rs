//! The owner of a scene's rigs, clips and skeletons, and the operations on them.

use super::channel::iter_joint_transforms;
use super::clip::ClipId;
use super::clip_store::ClipVariants;
use super::palette::{TEXELS_PER_ENTRY, decode_matrix};
use super::play::Play;
use super::rig::{Rig, RigId, Transform};
use super::schedule::{PoseRequest, ScheduleInputs, Scheduler, VisibilityQuery};
use super::skeleton::{Skeleton, SkeletonId, SkeletonMap, WorldState};
use super::steps::{BlendScratch, PoseBufferPool, PoseInputs, blend_layers, compute_palettes};
use super::stored_clip::{ClipMap, StoredClip};
use super::stored_rig::{RigMap, StoredRig};
use crate::batch::ObjectId;
use crate::cpu::Workers;
use crate::error::{AnimationError, Error, InvalidParameter, ResourceKind};
use crate::revision::Revision;
use crate::table::TableHeap;
use glam::{Affine3, Vec3, Vec4};
use rustc_hash::FxHashMap;

/// The animation state of a scene.
///
/// Methods validate [`RigId`] and [`ClipId`] handles, which come from the application. A [`SkeletonId`] is internal,
/// and must be valid.
pub(crate) struct AnimationSystem {
    pub(super) rigs: RigMap,
    pub(super) clips: ClipMap,
    /// The source and the variants of each clip that has root motion.
    pub(super) clip_variants: FxHashMap<ClipId, ClipVariants>,
    pub skeletons: SkeletonMap,
    /// The GPU table with the palettes of all skeletons.
    pub palettes: TableHeap,
    /// The GPU table with a record for each deformed object: its morph weights and its skin's palette indices.
    pub deform_data: TableHeap,
    /// The skeletons that the latest plan posed.
    pub pose_requests: Vec<PoseRequest>,
    /// Increases whenever a palette or a morph weight changes.
    pub pose_revision: Revision,
    /// The animation clock, in seconds.
    pub(super) clock: f64,
    /// True if the derived data of at least one rig may be dirty.
    pub(super) rigs_dirty: bool,
    /// The skeletons whose bounds are valid, but were computed from older ranges of their rig.
    pub(super) outdated_skeletons: Vec<SkeletonId>,
    /// The skeletons that have started a clip with root motion since the clock last advanced.
    new_root_motion_skeletons: Vec<SkeletonId>,
    scheduler: Scheduler,
    buffer_pool: PoseBufferPool,
    /// Scratch storage for the spheres that one object's bounds enclose.
    pub(super) sphere_scratch: Vec<Vec4>,
}

/// Rigs.
impl AnimationSystem {
    pub fn new() -> Self {
        Self {
            rigs: RigMap::default(),
            clips: ClipMap::default(),
            clip_variants: FxHashMap::default(),
            skeletons: SkeletonMap::default(),
            palettes: TableHeap::new(TEXELS_PER_ENTRY),
            deform_data: TableHeap::new(1),
            pose_requests: Vec::new(),
            pose_revision: Revision::default(),
            clock: 0.0,
            rigs_dirty: false,
            outdated_skeletons: Vec::new(),
            new_root_motion_skeletons: Vec::new(),
            scheduler: Scheduler::default(),
            buffer_pool: PoseBufferPool::default(),
            sphere_scratch: Vec::new(),
        }
    }

    pub(super) fn stored_rig(&self, rig_id: RigId) -> Result<&StoredRig, Error> {
        self.rigs.get(rig_id).ok_or(Error::InvalidHandle(ResourceKind::Rig))
    }

    pub(super) fn stored_clip(&self, clip_id: ClipId) -> Result<&StoredClip, Error> {
        self.clips.get(clip_id).ok_or(Error::InvalidHandle(ResourceKind::Clip))
    }

    pub fn rig(&self, rig_id: RigId) -> Result<&Rig, Error> {
        Ok(&self.stored_rig(rig_id)?.definition)
    }

    pub fn add_rig(&mut self, rig: Rig) -> Result<RigId, Error> {
        let stored_rig = StoredRig::new(rig)?;
        self.rigs_dirty = true;
        Ok(self.rigs.insert(stored_rig))
    }

    /// Removes a rig that has no skeletons, and its clips.
    pub fn remove_rig(&mut self, rig_id: RigId) -> Result<(), Error> {
        if self.stored_rig(rig_id)?.skeleton_count > 0 {
            return Err(Error::InUse { kind: ResourceKind::Rig, user: ResourceKind::Skeleton });
        }
        self.rigs.remove(rig_id);
        self.clips.retain(|_, clip| clip.rig_id != rig_id);
        self.clip_variants.retain(|&clip_id, _| self.clips.contains_key(clip_id));
        Ok(())
    }
}

/// Skeletons and their playback.
impl AnimationSystem {
    pub fn has_skeletons(&self) -> bool {
        !self.skeletons.is_empty()
    }

    /// Creates the skeleton that `object` represents. `rig_id` must be valid.
    pub fn add_skeleton(&mut self, rig_id: RigId, object: ObjectId) -> SkeletonId {
        self.rigs[rig_id].skeleton_count += 1;
        self.skeletons.insert(Skeleton::new(rig_id, object))
    }

    /// Removes a skeleton. The bindings of its children must have been released.
    pub fn remove_skeleton(&mut self, id: SkeletonId) {
        if let Some(skeleton) = self.skeletons.remove(id) {
            self.rigs[skeleton.rig_id].skeleton_count -= 1;
            skeleton.palette.free_table_range(&mut self.palettes);
        }
    }

    /// Starts a clip. For root motion, `world_up` is the normal of the world's horizontal plane in model space.
    pub fn play_clip(&mut self, id: SkeletonId, play: Play, world_up: Vec3) -> Result<(), Error> {
        let rig_id = self.skeletons[id].rig_id;
        if self.stored_clip(play.clip)?.rig_id != rig_id {
            return Err(AnimationError::RigMismatch.into());
        }
        play.validate(self.rigs[rig_id].joint_count())?;

        let sampled_clip = self.prepare_clip(id, play.clip, world_up);
        let skeleton = &mut self.skeletons[id];
        skeleton.edit_player(&self.clips, |player| player.play_clip(play, sampled_clip, &self.clips, self.clock));
        if skeleton.has_root_motion && !skeleton.has_new_root_motion {
            skeleton.has_new_root_motion = true;
            self.new_root_motion_skeletons.push(id);
        }
        Ok(())
    }

    /// Returns one of the skeletons that have started a clip with root motion since the clock last advanced, and
    /// removes it from their list.
    pub fn pop_new_root_motion_skeleton(&mut self) -> Option<SkeletonId> {
        while let Some(id) = self.new_root_motion_skeletons.pop() {
            if let Some(skeleton) = self.skeletons.get_mut(id) {
                skeleton.has_new_root_motion = false;
                return Some(id);
            }
        }
        None
    }

    /// Selects the root motion plane of the clips that a skeleton has just started again, for a new `world_up`.
    pub fn reselect_root_motion_plane(&mut self, id: SkeletonId, world_up: Vec3) {
        let mut player = std::mem::take(&mut self.skeletons[id].player);
        let mut has_changed = false;
        for active in player.clips_started_at(self.clock) {
            let sampled_clip = self.prepare_clip(id, active.play.clip, world_up);
            has_changed |= sampled_clip != active.sampled_clip;
            active.sampled_clip = sampled_clip;
        }

        let skeleton = &mut self.skeletons[id];
        if has_changed {
            skeleton.edit_player(&self.clips, |skeleton_player| *skeleton_player = player);
        } else {
            skeleton.player = player;
        }
    }

    /// Fades out `layer` over `fade` seconds.
    pub fn stop_layer(&mut self, id: SkeletonId, layer: u8, fade: f32) {
        self.skeletons[id].edit_player(&self.clips, |player| player.stop_layer(layer, fade, &self.clips, self.clock));
    }

    /// Changes the speed and weight of the newest clip on `layer`.
    pub fn adjust_layer(&mut self, id: SkeletonId, layer: u8, speed: f32, weight: f32) {
        self.skeletons[id].edit_player(&self.clips, |player| player.adjust_layer(layer, speed, weight, self.clock));
    }

    /// The parameters of the newest clip on `layer`, with `time` set to its current time.
    pub fn layer_playback(&self, id: SkeletonId, layer: u8) -> Option<Play> {
        self.skeletons[id].player.layer_playback(layer, self.clock)
    }

    /// Advances the animation clock by `seconds`. For each skeleton that root motion moves, it calls
    /// `apply_root_motion` with the skeleton's object and the displacement in model space.
    pub fn advance_clock(&mut self, seconds: f32, mut apply_root_motion: impl FnMut(ObjectId, Vec3)) {
        let start_clock = self.clock;
        self.clock += f64::from(seconds);

        for skeleton in self.skeletons.values_mut().filter(|skeleton| skeleton.has_root_motion) {
            // Without this, which layer is the lowest would depend on when the skeleton was last visible.
            skeleton.player.remove_faded_clips(start_clock);
            let displacement = skeleton.player.compute_root_motion(&self.clips, start_clock, self.clock);
            if displacement != Vec3::ZERO {
                apply_root_motion(skeleton.object, displacement);
            }
        }
    }

    /// Sets a host pose from each joint's transform relative to its parent.
    pub fn set_local_pose(&mut self, id: SkeletonId, local_pose: &[Transform]) -> Result<(), AnimationError> {
        let skeleton = &mut self.skeletons[id];
        let rig = &self.rigs[skeleton.rig_id].definition;
        validate_pose(rig, local_pose, Transform::validate)?;
        skeleton.set_host_pose(|model_pose| rig.compute_model_pose(local_pose.iter().copied(), model_pose));
        Ok(())
    }

    /// Sets a host pose from each joint's model-space matrix, if `validate_matrix` accepts all of them.
    pub fn set_model_pose(
        &mut self,
        id: SkeletonId,
        matrices: &[Affine3],
        validate_matrix: impl Fn(&Affine3) -> Result<(), InvalidParameter>,
    ) -> Result<(), AnimationError> {
        let skeleton = &mut self.skeletons[id];
        validate_pose(&self.rigs[skeleton.rig_id].definition, matrices, validate_matrix)?;
        skeleton.set_host_pose(|model_pose| matrices.clone_into(model_pose));
        Ok(())
    }

    /// Computes each joint's model-space matrix at the current clock, without throttling and without SIMD.
    pub fn evaluate_model_pose(&self, id: SkeletonId) -> Vec<Affine3> {
        let skeleton = &self.skeletons[id];
        if skeleton.has_host_pose() {
            return skeleton.host_pose.model_pose.clone();
        }

        let rig = &self.rigs[skeleton.rig_id];
        let mut scratch = BlendScratch::default();
        let channels = blend_layers(&skeleton.player, rig, &self.clips, self.clock, &mut scratch);
        let mut model_pose = Vec::new();
        rig.definition.compute_model_pose(iter_joint_transforms(channels), &mut model_pose);
        model_pose
    }

    /// Computes the morph weights of one joint at the current clock, without throttling.
    pub fn evaluate_morph_weights(&self, id: SkeletonId, joint_index: usize) -> Vec<f32> {
        let skeleton = &self.skeletons[id];
        let rig = &self.rigs[skeleton.rig_id];
        // With a host pose, the player is empty and gives the rest weights.
        let mut scratch = BlendScratch::default();
        let channels = blend_layers(&skeleton.player, rig, &self.clips, self.clock, &mut scratch);
        channels[rig.morph_weight_channels(joint_index)].iter().flat_map(Vec4::to_array).collect()
    }
}

/// Scheduling and palettes.
impl AnimationSystem {
    /// Sets the factor by which a skeleton's screen-space error is multiplied.
    pub fn set_importance(&mut self, id: SkeletonId, importance: f32) {
        self.skeletons[id].culling.importance = importance;
    }

    /// Sets the maximum number of throttled skeletons that one plan poses.
    pub fn set_pose_budget(&mut self, budget: Option<usize>) {
        self.scheduler.budget = budget;
    }

    /// Updates a skeleton's world-space bounds after transform propagation has reached its object.
    #[inline(always)]
    pub fn set_world_state(&mut self, id: SkeletonId, world: &WorldState) {
        self.skeletons[id].set_world_state(world);
    }

    /// The index of a skeleton's first entry in the palette table.
    #[inline(always)]
    pub fn palette_offset(&self, id: SkeletonId) -> u32 {
        self.skeletons[id].palette.table_offset()
    }

    /// The matrix that was last computed for entry `table_index` of the palette table.
    #[inline(always)]
    pub fn palette_matrix(&self, table_index: u32) -> Affine3 {
        decode_matrix(self.palettes.table.unit(table_index))
    }

    /// Selects the skeletons that need a new pose, and computes their palettes. For the object of an attached skeleton,
    /// `find_root_skeleton` returns the nearest skeleton above it that is not attached.
    pub fn update_palettes(
        &mut self,
        visibility: &impl VisibilityQuery,
        find_root_skeleton: impl Fn(ObjectId) -> Option<SkeletonId>,
        workers: &Workers,
    ) {
        let Self { rigs, clips, skeletons, pose_requests, .. } = self;
        let schedule_inputs = ScheduleInputs { rigs, clips, clock: self.clock };
        self.scheduler.schedule_poses(&schedule_inputs, skeletons, visibility, find_root_skeleton, pose_requests);

        let pose_inputs = PoseInputs { rigs, clips, skeletons };
        compute_palettes(pose_inputs, pose_requests, &mut self.palettes.table, &self.buffer_pool, workers);
        if self.has_posed_skeletons() {
            self.pose_revision.increment();
        }
    }

    /// Returns whether the latest plan posed any skeleton.
    pub fn has_posed_skeletons(&self) -> bool {
        !self.pose_requests.is_empty()
    }

    /// The objects of the skeletons that the latest plan posed and whose skin matrices can mirror.
    pub fn posed_mirroring_objects(&self) -> impl Iterator<Item = ObjectId> {
        let posed_skeletons = self.pose_requests.iter().map(|request| &self.skeletons[request.id]);
        posed_skeletons.filter(|skeleton| skeleton.can_mirror).map(|skeleton| skeleton.object)
    }
}

/// Checks that `pose` has one element for each joint of `rig`, and that `validate_joint` accepts each.
fn validate_pose<T>(
    rig: &Rig,
    pose: &[T],
    validate_joint: impl Fn(&T) -> Result<(), InvalidParameter>,
) -> Result<(), AnimationError> {
    if pose.len() != rig.joints.len() {
        return Err(AnimationError::PoseLength { transform_count: pose.len(), joint_count: rig.joints.len() });
    }
    for (joint, transform) in rig.joints.iter().zip(pose) {
        if let Err(cause) = validate_joint(transform) {
            return Err(AnimationError::InvalidPose { joint: joint.name.clone(), cause: Box::new(cause) });
        }
    }
    Ok(())
}
