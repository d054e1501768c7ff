//! The two state machines that decide how much of a view's previous plan is reused.

use crate::revision::Revision;

/// Whether the view's culling results and draws match the scene.
///
/// ```text
///            view or scene edited            begin_frame                draws built
/// UpToDate ───────────────────────> Invalid ─────────────> InProgress ───────────────> UpToDate
///     └───────────────────────────────────────────────────────┘
///       begin_frame: a LOD fade is running, or animation changed the scene
/// ```
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum CullState {
    /// The view must be culled again, and `LodSelector::begin_frame` has not been called in this plan.
    Invalid,
    /// `LodSelector::begin_frame` has been called in this plan, and the view's draws are not built yet.
    InProgress,
    /// The draws were built at this visibility revision of the scene.
    UpToDate(Revision),
}

/// How much of the view's current result a backend has committed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum CommitState {
    /// The draws or the instance ids differ from the committed ones, or nothing has been committed.
    DrawsDirty,
    /// The draws and the instance ids are committed, but the camera or the transforms may have changed.
    ImageDirty,
    /// The whole result was committed at this shading revision of the scene.
    Committed(Revision),
}

impl CommitState {
    /// Records that the view must be rendered again. Committed draws stay committed.
    pub fn invalidate_image(&mut self) {
        if let Self::Committed(_) = self {
            *self = Self::ImageDirty;
        }
    }

    /// Records that the backend must read the draws and the instance ids again.
    pub fn invalidate_draws(&mut self) {
        *self = Self::DrawsDirty;
    }
}
