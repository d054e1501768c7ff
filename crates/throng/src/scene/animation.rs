//! The scene's methods for rigs, clips, playback, poses, morph weights and attachments.

use super::Scene;
use super::animation_binding::{AnimationBinding, AnimationState};
use super::transform_math::check_matrix;
use crate::animate::{Clip, ClipId, Play, Rig, RigId, SkeletonId, Transform};
use crate::animate::{check_blend_weight, check_fade_duration, check_morph_weights, compute_morph_displacement};
use crate::batch::ObjectId;
use crate::error::{AnimationError, Error, check_finite, check_positive, check_range};
use glam::{Affine3, Vec3};

/// The exclusive upper bound of one step of the animation clock, in seconds.
const MAX_TIME_STEP: f32 = 1e9;

impl Scene {
    /// Adds a rig. [`Object::skeleton`](crate::Object::skeleton) creates instances of it.
    ///
    /// # Errors
    ///
    /// - [`AnimationError::JointCount`] if `rig` has no joints, or more than [`Rig::MAX_JOINTS`].
    /// - [`AnimationError::DuplicateJoint`] if two joints have the same name.
    /// - [`AnimationError::ParentOrder`] if a joint's parent does not precede it.
    /// - [`AnimationError::InvalidRestPose`] if a rest value is not finite, or a rest rotation has length zero.
    pub fn add_rig(&mut self, rig: Rig) -> Result<RigId, Error> {
        self.data.animation.add_rig(rig)
    }

    /// Returns a rig as it was added.
    ///
    /// # Errors
    ///
    /// Returns [`Error::InvalidHandle`] if the rig is not in the scene.
    pub fn rig(&self, id: RigId) -> Result<&Rig, Error> {
        self.data.animation.rig(id)
    }

    /// Removes a rig and its clips.
    ///
    /// # Errors
    ///
    /// - [`Error::InvalidHandle`] if the rig is not in the scene.
    /// - [`Error::InUse`] if a skeleton is an instance of it.
    pub fn remove_rig(&mut self, id: RigId) -> Result<(), Error> {
        self.data.animation.remove_rig(id)
    }

    /// Adds a clip to a rig, matching its tracks to joints by name. It has no effect until a skeleton plays it.
    ///
    /// # Errors
    ///
    /// - [`Error::InvalidHandle`] if the rig is not in the scene.
    /// - [`AnimationError::MissingJoints`] if the rig lacks the root motion joint, or the joints of all tracks.
    /// - [`AnimationError::InvalidTrack`] if a track has invalid times or values.
    pub fn add_clip(&mut self, rig: RigId, clip: &Clip) -> Result<ClipId, Error> {
        self.data.animation.add_clip(rig, clip)
    }

    /// Returns the duration of a clip in seconds.
    ///
    /// # Errors
    ///
    /// Returns [`Error::InvalidHandle`] if the clip is not in the scene.
    pub fn clip_duration(&self, id: ClipId) -> Result<f32, Error> {
        self.data.animation.clip_duration(id)
    }

    /// Removes a clip. The culling bounds of its rig's skeletons shrink to those of the other clips that were played.
    ///
    /// # Errors
    ///
    /// - [`Error::InvalidHandle`] if the clip is not in the scene.
    /// - [`Error::InUse`] if a skeleton is playing it.
    pub fn remove_clip(&mut self, id: ClipId) -> Result<(), Error> {
        self.data.animation.remove_clip(id)
    }

    /// Starts a clip on one of a skeleton's layers. It replaces any pose from [`set_pose`](Self::set_pose) or
    /// [`set_model_pose`](Self::set_model_pose).
    ///
    /// # Errors
    ///
    /// - [`Error::InvalidHandle`] if `skeleton` or the clip is not in the scene.
    /// - [`AnimationError::NotSkeleton`] if `skeleton` is another kind of object.
    /// - [`AnimationError::RigMismatch`] if the clip was added to another rig.
    /// - [`AnimationError::MaskLength`] if the mask does not have one weight for each joint.
    /// - [`Error::InvalidParameter`] if a field of `play` is out of range.
    #[doc(alias = "play_clip")]
    pub fn play(&mut self, skeleton: ObjectId, play: Play) -> Result<(), Error> {
        let skeleton_id = self.skeleton_id(skeleton)?;
        let world_up =
            if self.data.animation.has_root_motion(play.clip) { self.compute_world_up(skeleton)? } else { Vec3::Y };
        self.data.animation.play_clip(skeleton_id, play, world_up)
    }

    /// Computes the unit normal of the world's horizontal plane in the model space of `skeleton`.
    fn compute_world_up(&self, skeleton: ObjectId) -> Result<Vec3, Error> {
        Ok(self.world_transform(skeleton)?.matrix3.row(1).normalize_or(Vec3::Y))
    }

    /// Fades out a skeleton's `layer` over `fade` seconds.
    ///
    /// # Errors
    ///
    /// - [`Error::InvalidParameter`] if `fade` is negative or not finite.
    /// - [`Error::InvalidHandle`] or [`AnimationError::NotSkeleton`] if `skeleton` is not a skeleton of the scene.
    #[doc(alias = "stop_layer")]
    pub fn stop(&mut self, skeleton: ObjectId, layer: u8, fade: f32) -> Result<(), Error> {
        check_fade_duration("fade", fade)?;
        let skeleton_id = self.skeleton_id(skeleton)?;
        self.data.animation.stop_layer(skeleton_id, layer, fade);
        Ok(())
    }

    /// Sets the playback speed and the blend weight of the clip on a skeleton's `layer`. The clip continues from its
    /// current time.
    ///
    /// # Errors
    ///
    /// - [`Error::InvalidParameter`] if `speed` is not finite, or `weight` is outside `0..=1`.
    /// - [`Error::InvalidHandle`] or [`AnimationError::NotSkeleton`] if `skeleton` is not a skeleton of the scene.
    #[doc(alias = "set_layer_speed", alias = "set_layer_weight")]
    pub fn adjust(&mut self, skeleton: ObjectId, layer: u8, speed: f32, weight: f32) -> Result<(), Error> {
        check_finite("speed", &[speed])?;
        check_blend_weight("weight", weight)?;
        let skeleton_id = self.skeleton_id(skeleton)?;
        self.data.animation.adjust_layer(skeleton_id, layer, speed, weight);
        Ok(())
    }

    /// Returns the parameters of the clip on a skeleton's `layer`, with [`Play::time`] set to the clip's current time.
    /// Returns `None` if the layer is empty or has been stopped.
    ///
    /// # Errors
    ///
    /// Returns [`Error::InvalidHandle`] or [`AnimationError::NotSkeleton`] if `skeleton` is not a skeleton of the scene.
    #[doc(alias = "layer_playback")]
    pub fn playing(&self, skeleton: ObjectId, layer: u8) -> Result<Option<Play>, Error> {
        let skeleton_id = self.skeleton_id(skeleton)?;
        Ok(self.data.animation.layer_playback(skeleton_id, layer))
    }

    /// Advances the animation clock of all skeletons by `seconds`. Root motion is applied immediately, to visible and
    /// culled skeletons alike; poses are computed by the next plan. The shader time of [`set_time`](Self::set_time) is
    /// a separate value.
    ///
    /// # Errors
    ///
    /// Returns [`Error::InvalidParameter`] if `seconds` is outside `0..1e9`.
    #[doc(alias = "advance_animations")]
    pub fn advance(&mut self, seconds: f32) -> Result<(), Error> {
        check_range("seconds", seconds, 0.0..MAX_TIME_STEP)?;

        // The application can have rotated or reparented a skeleton after starting its clip.
        while let Some(skeleton_id) = self.data.animation.pop_new_root_motion_skeleton() {
            let world_up = self.compute_world_up(self.data.animation.skeletons[skeleton_id].object)?;
            self.data.animation.reselect_root_motion_plane(skeleton_id, world_up);
        }

        self.data.animation.advance_clock(seconds, |id, displacement| {
            if let Some(node_id) = self.slots[id].node {
                self.hierarchy.edit_node(node_id).apply_root_motion(displacement);
                self.data.revisions.invalidate_visibility();
            }
        });
        Ok(())
    }

    /// Poses a skeleton from the host's own animation system, and stops its clips. `local_transforms` has each joint's
    /// transform relative to its parent.
    ///
    /// # Errors
    ///
    /// - [`Error::InvalidHandle`] or [`AnimationError::NotSkeleton`] if `skeleton` is not a skeleton of the scene.
    /// - [`AnimationError::PoseLength`] if there is not exactly one transform for each joint.
    /// - [`AnimationError::InvalidPose`] if a transform is not finite, or has a rotation of length zero.
    #[doc(alias = "set_local_pose")]
    pub fn set_pose(&mut self, skeleton: ObjectId, local_transforms: &[Transform]) -> Result<(), Error> {
        let skeleton_id = self.skeleton_id(skeleton)?;
        Ok(self.data.animation.set_local_pose(skeleton_id, local_transforms)?)
    }

    /// Poses a skeleton from the host's own animation system, and stops its clips. `matrices` has each joint's matrix
    /// in model space, which is relative to the skeleton's object.
    ///
    /// # Errors
    ///
    /// - [`Error::InvalidHandle`] or [`AnimationError::NotSkeleton`] if `skeleton` is not a skeleton of the scene.
    /// - [`AnimationError::PoseLength`] if there is not exactly one matrix for each joint.
    /// - [`AnimationError::InvalidPose`] if a component of a matrix is outside `-1e18..=1e18`.
    pub fn set_model_pose(&mut self, skeleton: ObjectId, matrices: &[Affine3]) -> Result<(), Error> {
        let skeleton_id = self.skeleton_id(skeleton)?;
        Ok(self.data.animation.set_model_pose(skeleton_id, matrices, |matrix| check_matrix("matrices", matrix))?)
    }

    /// Computes each joint's model-space matrix at the current animation clock. The result is exact whether or not the
    /// skeleton is visible or throttled. Each call evaluates the clips and allocates.
    ///
    /// # Errors
    ///
    /// Returns [`Error::InvalidHandle`] or [`AnimationError::NotSkeleton`] if `skeleton` is not a skeleton of the scene.
    #[doc(alias = "evaluate_model_pose")]
    pub fn pose(&self, skeleton: ObjectId) -> Result<Vec<Affine3>, Error> {
        let skeleton_id = self.skeleton_id(skeleton)?;
        Ok(self.data.animation.evaluate_model_pose(skeleton_id))
    }

    /// Divides a skeleton's error tolerance for [throttling](crate::Throttle) by `importance`. The default is 1, and
    /// infinity disables throttling.
    ///
    /// # Errors
    ///
    /// - [`Error::InvalidParameter`] if `importance` is not greater than 0.
    /// - [`Error::InvalidHandle`] or [`AnimationError::NotSkeleton`] if `skeleton` is not a skeleton of the scene.
    #[doc(alias = "set_animation_importance")]
    pub fn set_importance(&mut self, skeleton: ObjectId, importance: f32) -> Result<(), Error> {
        check_positive("importance", importance)?;
        let skeleton_id = self.skeleton_id(skeleton)?;
        self.data.animation.set_importance(skeleton_id, importance);
        Ok(())
    }

    /// Limits the number of throttled skeletons that one plan poses. Those with the largest errors are posed first,
    /// and the others can exceed their tolerance. Updates that cannot be deferred, such as that of a skeleton which has
    /// just become visible, do not count. The default, `None`, is no limit.
    pub fn set_animation_budget(&mut self, max_skeletons: Option<usize>) {
        self.data.animation.set_pose_budget(max_skeletons);
    }

    /// Sets an object's morph weights. Missing weights become 0, and the object stops using a joint's weights.
    ///
    /// # Errors
    ///
    /// - [`Error::InvalidHandle`] if the object is not in the scene.
    /// - [`AnimationError::MorphWeightCount`] if there are more weights than morph targets.
    /// - [`Error::InvalidParameter`] if a weight is outside `-1e6..=1e6`.
    /// - [`Error::CapacityExceeded`] if the table of morph weights is full.
    #[doc(alias = "set_morph_weights")]
    pub fn set_weights(&mut self, id: ObjectId, weights: &[f32]) -> Result<(), Error> {
        let meshes = &self.data.assets.meshes.stored;
        let mut target_count = 0;
        let mut displacement = 0f32;
        for part in self.bin_key(id)?.shape.parts() {
            target_count = target_count.max(meshes[part.mesh].mesh.targets.len());
            displacement = displacement.max(compute_morph_displacement(&meshes[part.mesh], weights));
        }
        check_morph_weights("weights", weights, target_count)?;

        let node_id = self.ensure_node(id);
        let Some(state) = self.hierarchy[node_id].animation.as_deref_mut() else {
            let binding = AnimationBinding { morph_weights: weights.into(), ..AnimationBinding::default() };
            return self.add_animation_binding(id, binding, None);
        };
        weights.clone_into(&mut state.binding.morph_weights);
        self.data.animation.set_morph_weights(&state.resolved, weights);
        self.data.revisions.invalidate_shading();

        let had_joint_weights = state.binding.morph_weights_joint.take().is_some();
        if had_joint_weights || displacement > state.morph_margin {
            self.rebind_node(node_id, self.hierarchy.parent_object(node_id))?;
        }
        Ok(())
    }

    /// Attaches an object to the joint with index `joint` of `skeleton`, which becomes its parent. The object's
    /// transform is then relative to the joint. [`set_parent`](Self::set_parent) detaches it.
    ///
    /// # Errors
    ///
    /// - [`Error::InvalidHandle`] if either object is not in the scene.
    /// - [`AnimationError::NotSkeleton`] if `skeleton` is another kind of object.
    /// - [`AnimationError::JointOutOfRange`] if the rig has no such joint.
    /// - [`AnimationError::SkinnedAndAttached`] if the object has a skin.
    /// - [`Error::ParentCycle`] if `skeleton` is the object or one of its descendants.
    /// - [`Error::CapacityExceeded`] if the table of skin matrices or of morph weights is full.
    #[doc(alias = "attach_to_joint")]
    pub fn attach(&mut self, id: ObjectId, skeleton: ObjectId, joint: usize) -> Result<(), Error> {
        self.skeleton_id(skeleton)?;
        self.check_objects_exist(&[id])?;

        let node_id = self.ensure_node(id);
        let had_binding = self.hierarchy[node_id].animation.is_some();
        if !had_binding {
            self.hierarchy[node_id].animation = Some(Box::new(AnimationState::new(AnimationBinding::default())));
        }

        let result = self.reparent_object(id, Some(skeleton), Some(joint));
        if result.is_err() && !had_binding {
            // The new state holds no resources and has not changed the object's bin, so dropping it undoes the edit.
            self.hierarchy[node_id].animation = None;
        }
        result
    }

    /// The skeleton that the object `id` represents.
    fn skeleton_id(&self, id: ObjectId) -> Result<SkeletonId, Error> {
        let node = self.object_slots(id)?.node;
        let skeleton_id = node.and_then(|node_id| self.hierarchy[node_id].skeleton);
        Ok(skeleton_id.ok_or(AnimationError::NotSkeleton)?)
    }
}
