//! The state of one skeleton: an instance of a rig with its own player, palette and bounds.

use super::joint_bounds::JointBounds;
use super::joint_speed::PlaybackMode;
use super::palette::Palette;
use super::player::Player;
use super::rig::RigId;
use super::stored_clip::ClipMap;
use super::stored_rig::StoredRig;
use crate::assets::max_scale_factor;
use crate::batch::ObjectId;
use crate::revision::Revision;
use glam::{Affine3, Vec4};
use slotmap::SlotMap;

slotmap::new_key_type! {
    /// The handle of a skeleton in the animation system.
    pub(crate) struct SkeletonId;
}

pub(super) type SkeletonMap = SlotMap<SkeletonId, Skeleton>;

/// A sphere that contains nothing, as its negative radius indicates.
const EMPTY_SPHERE: Vec4 = Vec4::new(0.0, 0.0, 0.0, -1.0);

/// What transform propagation has computed for a skeleton's object.
pub(crate) struct WorldState {
    pub transform: Affine3,
    /// True if the object or one of its ancestors is hidden.
    pub is_hidden: bool,
    /// True if the object or one of its ancestors is attached to a joint of another skeleton.
    pub is_attached: bool,
}

/// The inputs from which the scheduler decides whether a skeleton is visible, and how visible its errors are.
pub(super) struct CullingState {
    /// A world-space sphere around everything that the pose moves. The radius is negative if there is nothing.
    pub world_sphere: Vec4,
    /// The maximum scale factor from model space to world space.
    pub world_scale: f32,
    /// The factor by which the screen-space error is multiplied.
    pub importance: f32,
    /// The union of the layer masks of the objects that the pose moves.
    pub layer_mask: u32,
    /// True if any of those objects casts shadows.
    pub casts_shadows: bool,
    pub is_hidden: bool,
    /// True if the skeleton moves with a joint of another skeleton. `world_sphere` is then outdated until that
    /// skeleton has been posed.
    pub is_attached: bool,
}

/// Records how outdated a skeleton's palette and bounds are. Clocks are values of the animation clock, in seconds.
pub(super) struct UpdateState {
    /// The clock for which the palette was computed. With throttling, it can be ahead of the current clock.
    pub pose_clock: f64,
    /// The clock at which the player's last cross-fade ends.
    pub fade_end_clock: f64,
    /// The clock from which the player's pose no longer changes.
    pub motion_end_clock: f64,
    /// A lower bound on the clock of the first step key or other discontinuity after the palette was computed.
    pub discontinuity_clock: f64,
    /// A cached upper bound on the model-space speed of any vertex, per second.
    pub max_vertex_speed: Option<f32>,
    /// The index of the last plan in which the skeleton was visible.
    pub last_visible_plan_index: u32,
    /// True if the palette must be computed again, whatever the clock.
    pub pose_dirty: bool,
    /// True if the skeleton's bounds and those of its children must be computed again.
    pub bounds_dirty: bool,
    /// True if attachments may be outside the skeleton's bounds until the next pose. They can then be visible while
    /// the skeleton is culled.
    pub attachments_exceed_bounds: bool,
    /// True if the last update was not timed by throttling, so that a whole crowd may have had it in the same frame.
    pub was_forced: bool,
}

impl UpdateState {
    /// The seconds of motion between the palette's pose and the pose at `clock`.
    #[inline]
    pub fn pose_age(&self, clock: f64) -> f64 {
        (clock.min(self.motion_end_clock) - self.pose_clock.min(self.motion_end_clock)).abs()
    }

    /// Returns whether the palette was computed before the last cross-fade ended.
    #[inline]
    pub fn is_pose_within_fade(&self) -> bool {
        self.pose_clock < self.fade_end_clock
    }
}

/// A pose that the host has set, which replaces the player's.
#[derive(Default)]
pub(super) struct HostPose {
    /// Each joint's model-space matrix. It is empty while the player determines the pose.
    pub model_pose: Vec<Affine3>,
    /// The bounds of every joint of `model_pose`. They replace the rig's joint bounds.
    pub joint_bounds: Option<JointBounds>,
}

/// The extent of the geometry that one joint moves. It converts the joint's speed to a vertex speed.
#[derive(Clone, Copy, Default)]
pub(super) struct JointInfluence {
    /// True if any geometry depends on the joint.
    pub is_used: bool,
    /// The distance from the joint to the farthest vertex that it moves, in joint space.
    pub radius: f32,
    /// The maximum model-space displacement of a vertex when the joint's animated morph weights change by 1.
    pub morph_displacement: f32,
}

impl JointInfluence {
    /// Adds geometry that is within the joint-space `sphere`.
    pub fn include_sphere(&mut self, sphere: Vec4) {
        self.is_used = true;
        self.radius = self.radius.max(sphere.truncate().length() + sphere.w);
    }

    /// Adds geometry that the joint's morph weights move by up to `displacement` per unit of weight.
    pub fn include_morph_displacement(&mut self, displacement: f32) {
        self.is_used = true;
        self.morph_displacement = self.morph_displacement.max(displacement);
    }
}

/// Pose-independent bounds on everything that a skeleton's pose moves.
pub(super) struct ModelBounds {
    /// The bounding sphere in model space, or `None` if the pose moves no geometry.
    pub sphere: Option<Vec4>,
    /// A distance to add to the radius in world space, for vertex displacement by shaders and for blob shadows.
    pub world_margin: f32,
    /// The influence of each joint of the rig.
    pub joint_influences: Vec<JointInfluence>,
    /// The largest scale of a deformed child's own transform, which scales its vertex speeds. It is at least 1.
    pub max_part_scale: f32,
    /// The revision of the rig's ranges that the bounds were computed from.
    pub ranges_revision: Revision,
}

/// An instance of a rig. The scheduler reads `culling` and `update` of every skeleton in every plan, so `repr(C)` keeps
/// them together at the start.
#[repr(C)]
pub(crate) struct Skeleton {
    pub(super) culling: CullingState,
    pub(super) update: UpdateState,
    /// The children that the CPU updates after each pose: attachments, and objects that use a joint's morph weights.
    pub(super) dependents: Vec<ObjectId>,
    /// True if a skin matrix can have a negative determinant. It is never reset.
    pub(super) can_mirror: bool,
    /// True if one of the player's clips has root motion.
    pub(super) has_root_motion: bool,
    /// True if a clip with root motion has started since the clock last advanced.
    pub(super) has_new_root_motion: bool,
    pub(super) rig_id: RigId,
    /// The scene object that represents the skeleton.
    pub object: ObjectId,
    pub palette: Palette,
    pub(super) player: Player,
    pub(super) host_pose: HostPose,
    pub(super) bounds: ModelBounds,
}

impl Skeleton {
    pub(super) fn new(rig_id: RigId, object: ObjectId) -> Self {
        Self {
            culling: CullingState {
                world_sphere: EMPTY_SPHERE,
                world_scale: 1.0,
                importance: 1.0,
                layer_mask: 0,
                casts_shadows: false,
                is_hidden: false,
                is_attached: false,
            },
            update: UpdateState {
                pose_clock: 0.0,
                fade_end_clock: f64::MIN,
                motion_end_clock: f64::MIN,
                discontinuity_clock: f64::INFINITY,
                max_vertex_speed: None,
                last_visible_plan_index: 0,
                pose_dirty: true,
                bounds_dirty: true,
                attachments_exceed_bounds: false,
                was_forced: true,
            },
            dependents: Vec::new(),
            can_mirror: false,
            has_root_motion: false,
            has_new_root_motion: false,
            rig_id,
            object,
            palette: Palette::default(),
            player: Player::default(),
            host_pose: HostPose::default(),
            bounds: ModelBounds {
                sphere: None,
                world_margin: 0.0,
                joint_influences: Vec::new(),
                max_part_scale: 1.0,
                ranges_revision: Revision::default(),
            },
        }
    }

    #[inline(always)]
    pub(super) fn has_host_pose(&self) -> bool {
        !self.host_pose.model_pose.is_empty()
    }

    /// The bounds of a joint: those of the host pose if there is one, and otherwise those of the clips of `rig`.
    pub(super) fn joint_bounds(&self, rig: &StoredRig, joint_index: usize) -> JointBounds {
        self.host_pose.joint_bounds.unwrap_or_else(|| rig.joint_bounds[joint_index])
    }

    /// Prefetches the heap data that computing the palette reads.
    #[inline(always)]
    pub(super) fn prefetch_pose_inputs(&self) {
        self.player.prefetch_clips();
        self.palette.prefetch_sources();
    }

    /// Updates `culling` after the skeleton's object has been moved, hidden or attached.
    #[inline]
    pub(super) fn set_world_state(&mut self, world: &WorldState) {
        /// Multiplies the radius, so that rounding cannot make a part visible while its skeleton is culled.
        const RADIUS_PADDING: f32 = 1.001;

        let world_scale = max_scale_factor(world.transform.matrix3);
        self.culling.world_scale = world_scale;
        self.culling.is_hidden = world.is_hidden;
        self.culling.is_attached = world.is_attached;
        self.culling.world_sphere = self.bounds.sphere.map_or(EMPTY_SPHERE, |sphere| {
            let center = world.transform.transform_point3(sphere.truncate());
            let center_rounding_error = center.abs().element_sum() * 2.0 * f32::EPSILON;
            center.extend(sphere.w * world_scale * RADIUS_PADDING + self.bounds.world_margin + center_rounding_error)
        });
    }

    /// Applies `edit` to the player, and removes the host pose so that the player determines the pose.
    pub(super) fn edit_player(&mut self, clips: &ClipMap, edit: impl FnOnce(&mut Player)) {
        edit(&mut self.player);
        self.host_pose.model_pose.clear();
        self.set_host_joint_bounds(None);

        self.has_root_motion = self.player.has_root_motion(clips);
        self.update.max_vertex_speed = None;
        self.invalidate_pose();
    }

    /// Stops the player and sets a host pose. `write_pose` must replace the contents of its argument with each joint's
    /// model-space matrix.
    pub(super) fn set_host_pose(&mut self, write_pose: impl FnOnce(&mut Vec<Affine3>)) {
        write_pose(&mut self.host_pose.model_pose);
        let model_pose = &self.host_pose.model_pose;
        self.can_mirror |= model_pose.iter().any(|joint| joint.matrix3.determinant() < 0.0);
        self.set_host_joint_bounds(Some(JointBounds::from_host_pose(model_pose, self.host_pose.joint_bounds)));

        self.player.clear();
        self.has_root_motion = false;
        self.invalidate_pose();
    }

    fn set_host_joint_bounds(&mut self, joint_bounds: Option<JointBounds>) {
        if self.host_pose.joint_bounds != joint_bounds {
            self.update.bounds_dirty = true;
            // Attachments stay where the previous pose put them, which the new bounds need not contain.
            self.update.attachments_exceed_bounds = true;
        }
        self.host_pose.joint_bounds = joint_bounds;
    }

    /// Forces a new pose after the player has changed, and copies the player's end clocks for the scheduler.
    fn invalidate_pose(&mut self) {
        self.update.fade_end_clock = self.player.fade_end_clock();
        self.update.motion_end_clock = self.player.motion_end_clock();
        self.update.pose_dirty = true;
    }

    /// Computes and caches an upper bound on the model-space speed of any vertex. The player's cross-fades must have
    /// ended by `clock`, because the bound does not include them.
    pub(super) fn update_max_vertex_speed(&mut self, rig: &StoredRig, clips: &ClipMap, clock: f64) -> f32 {
        self.player.remove_faded_clips(clock);
        let is_blended = self.player.single_clip(clock).is_none();

        // In the worst case, the motions of all layers add up.
        let clip_speeds = self.player.moving_clips().map(|active| {
            let mode = PlaybackMode { is_looped: active.play.looped, is_blended };
            let joint_speeds = clips[active.sampled_clip].get_or_measure_joint_speeds(rig, mode);
            let mut max_speed = 0f32;
            for (speed, influence) in joint_speeds.iter().zip(&self.bounds.joint_influences) {
                if influence.is_used {
                    let vertex_speed =
                        speed.linear + speed.angular * influence.radius + speed.morph * influence.morph_displacement;
                    max_speed = max_speed.max(vertex_speed);
                }
            }
            active.play.speed.abs() * max_speed
        });
        let max_vertex_speed = clip_speeds.sum::<f32>() * self.bounds.max_part_scale;

        self.update.max_vertex_speed = Some(max_vertex_speed);
        max_vertex_speed
    }
}
