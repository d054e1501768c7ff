//! Skeletal animation: rigs, clips and skeletons, and the palettes of skin matrices that vertex shaders read.
//!
//! A *rig* is a joint hierarchy, and a *skeleton* is an instance of a rig. A joint's *local space* is relative to its
//! parent joint, and *model space* is relative to the skeleton's object. A *host pose* is a pose that the application
//! sets directly, in place of playing clips.
//!
//! Each plan uses the subsystem in three phases:
//!
//! 1. `skinned_bounds` updates the bounds of edited skeletons. They hold in every pose of the clips that the rig has
//!    played, so culling needs no pose.
//! 2. `schedule` selects the visible skeletons whose palettes are too far out of date.
//! 3. `steps` computes their palettes: sample, blend, modify, local to model, and skin.

mod binding;
mod channel;
mod clip;
mod clip_compiler;
mod clip_store;
mod discontinuity;
mod drawn_pose;
mod joint_bounds;
mod joint_speed;
mod morph_bounds;
mod palette;
mod play;
mod player;
mod posed_vertices;
mod rig;
mod root_motion;
mod schedule;
mod skeleton;
mod skinned_bounds;
mod steps;
mod stored_clip;
mod stored_rig;
mod system;
mod track_group;

pub(crate) use binding::{BindingInputs, ResolvedBinding, check_morph_weights};
pub use clip::{Clip, ClipId, Interpolation, Keys, Track};
pub(crate) use drawn_pose::DrawnBounds;
pub(crate) use morph_bounds::compute_morph_displacement;
pub use play::{Mask, Play};
pub(crate) use play::{check_blend_weight, check_fade_duration};
pub(crate) use posed_vertices::compute_posed_aabb;
pub use rig::{Joint, Rig, RigId, Transform};
pub use schedule::Throttle;
pub(crate) use schedule::VisibilityQuery;
pub(crate) use skeleton::{SkeletonId, WorldState};
pub(crate) use skinned_bounds::SkeletonContents;
pub(crate) use system::AnimationSystem;
