//! Adds and removes clips, and keeps each rig's ranges equal to those of the clips that its skeletons have played.
//!
//! A clip that is never played therefore affects nothing. A clip with root motion is compiled for the XZ plane, and
//! again for each other plane in which a skeleton plays it. Those *variants* have handles that are never public.

use super::clip::{Clip, ClipId};
use super::clip_compiler::compile_clip;
use super::rig::RigId;
use super::skeleton::SkeletonId;
use super::system::AnimationSystem;
use crate::error::{Error, ResourceKind};
use glam::Vec3;

/// The number of skeletons whose bounds one plan expands for a clip that only other skeletons play. Their old bounds
/// stay valid, and are replaced only so that all skeletons of a rig share bins again.
const MAX_OUTDATED_BOUNDS_PER_PLAN: usize = 64;

/// What the system keeps about a clip with root motion, in order to play it in other planes.
pub(super) struct ClipVariants {
    source: Clip,
    variant_ids: Vec<ClipId>,
}

impl AnimationSystem {
    /// Compiles `clip` for a rig.
    pub fn add_clip(&mut self, rig_id: RigId, clip: &Clip) -> Result<ClipId, Error> {
        let stored_clip = compile_clip(clip, rig_id, self.stored_rig(rig_id)?, Vec3::Y)?;
        let has_root_motion = stored_clip.root_motion.is_some();
        let clip_id = self.clips.insert(stored_clip);
        if has_root_motion {
            self.clip_variants.insert(clip_id, ClipVariants { source: clip.clone(), variant_ids: Vec::new() });
        }
        Ok(clip_id)
    }

    pub fn clip_duration(&self, clip_id: ClipId) -> Result<f32, Error> {
        Ok(self.stored_clip(clip_id)?.duration)
    }

    /// Returns whether `clip_id` is a valid clip that has root motion.
    pub fn has_root_motion(&self, clip_id: ClipId) -> bool {
        self.clip_variants.contains_key(&clip_id)
    }

    /// Removes a clip that no skeleton is playing. A clip that has faded out does not count as playing.
    pub fn remove_clip(&mut self, clip_id: ClipId) -> Result<(), Error> {
        let rig_id = self.stored_clip(clip_id)?.rig_id;
        for skeleton in self.skeletons.values_mut() {
            skeleton.player.remove_faded_clips(self.clock);
        }
        if self.skeletons.values().any(|skeleton| skeleton.player.is_playing_clip(clip_id)) {
            return Err(Error::InUse { kind: ResourceKind::Clip, user: ResourceKind::Skeleton });
        }

        let variant_ids = self.clip_variants.remove(&clip_id).map(|variants| variants.variant_ids).unwrap_or_default();
        let mut was_played = false;
        for id in variant_ids.into_iter().chain([clip_id]) {
            was_played |= self.clips.remove(id).is_some_and(|clip| clip.is_played);
        }
        if was_played {
            self.shrink_rig_ranges(rig_id);
        }
        Ok(())
    }

    /// Recomputes the ranges of a rig from its remaining clips, and invalidates the bounds of its skeletons.
    fn shrink_rig_ranges(&mut self, rig_id: RigId) {
        let rig = &mut self.rigs[rig_id];
        rig.reset_ranges();
        for clip in self.clips.values().filter(|clip| clip.rig_id == rig_id && clip.is_played) {
            clip.expand_rig_ranges(rig);
        }
        self.rigs_dirty = true;

        for skeleton in self.skeletons.values_mut().filter(|skeleton| skeleton.rig_id == rig_id) {
            skeleton.update.bounds_dirty = true;
            // The attachments of a culled skeleton can still be where the removed clip put them.
            skeleton.update.attachments_exceed_bounds = true;
        }
    }

    /// Returns the clip that skeleton `id` must sample in order to play `clip_id`, and makes its bounds contain that
    /// clip. `world_up` is the normal of the world's horizontal plane in the skeleton's model space.
    pub(super) fn prepare_clip(&mut self, id: SkeletonId, clip_id: ClipId, world_up: Vec3) -> ClipId {
        let sampled_clip_id = self.find_or_add_variant(clip_id, world_up);
        let clip = &mut self.clips[sampled_clip_id];
        let rig = &mut self.rigs[clip.rig_id];
        if !clip.is_played {
            clip.is_played = true;
            clip.expand_rig_ranges(rig);
            self.rigs_dirty = true;
        }

        let skeleton = &mut self.skeletons[id];
        skeleton.update.bounds_dirty |= skeleton.bounds.ranges_revision != rig.ranges_revision;
        sampled_clip_id
    }

    /// Returns `clip_id` or its variant, whichever has the root motion plane that suits `world_up`.
    fn find_or_add_variant(&mut self, clip_id: ClipId, world_up: Vec3) -> ClipId {
        let clip = &self.clips[clip_id];
        let Some(root_motion) = &clip.root_motion else { return clip_id };
        let up_axis = root_motion.select_up_axis(world_up);

        let variants = self.clip_variants.get_mut(&clip_id).expect("a clip with root motion keeps its source");
        let mut candidate_ids = [clip_id].into_iter().chain(variants.variant_ids.iter().copied());
        let has_up_axis =
            |id: &ClipId| self.clips[*id].root_motion.as_ref().is_some_and(|motion| motion.has_up_axis(up_axis));
        if let Some(id) = candidate_ids.find(has_up_axis) {
            return id;
        }

        let variant = compile_clip(&variants.source, clip.rig_id, &self.rigs[clip.rig_id], up_axis);
        let variant_id = self.clips.insert(variant.expect("the source was validated for the same rig"));
        variants.variant_ids.push(variant_id);
        variant_id
    }

    /// Updates the data that depends on the ranges of a rig, for each rig whose ranges have changed, and invalidates
    /// the bounds of some of the skeletons that were computed from older ranges.
    pub fn update_dirty_rigs(&mut self) {
        if std::mem::take(&mut self.rigs_dirty) {
            self.update_derived_data();
            self.outdated_skeletons.clear();
            for (id, skeleton) in &self.skeletons {
                let is_outdated = skeleton.bounds.ranges_revision != self.rigs[skeleton.rig_id].ranges_revision;
                if is_outdated && !skeleton.update.bounds_dirty {
                    self.outdated_skeletons.push(id);
                }
            }
        }

        let remaining_count = self.outdated_skeletons.len().saturating_sub(MAX_OUTDATED_BOUNDS_PER_PLAN);
        for id in self.outdated_skeletons.drain(remaining_count..) {
            if let Some(skeleton) = self.skeletons.get_mut(id) {
                skeleton.update.bounds_dirty = true;
            }
        }
    }

    /// Derives the joint bounds and rows of each dirty rig, and the rows of its played clips.
    fn update_derived_data(&mut self) {
        for rig in self.rigs.values_mut().filter(|rig| rig.derived_data_dirty) {
            rig.update_derived_data();
        }
        for clip in self.clips.values_mut().filter(|clip| clip.is_played) {
            let rig = &self.rigs[clip.rig_id];
            if rig.derived_data_dirty {
                clip.update_rows(rig);
            }
        }
        for rig in self.rigs.values_mut() {
            rig.derived_data_dirty = false;
        }
    }
}
