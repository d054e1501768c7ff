//! The scene data that draw generation reads.

use crate::animate::{AnimationSystem, DrawnBounds};
use crate::assets::{Assets, Limits};
use crate::batch::InstanceStorage;
use crate::bins::Bins;
use crate::merge::MergeInputs;

/// Borrows the parts of a scene that draws are built from.
#[derive(Clone, Copy)]
pub(crate) struct DrawInputs<'a> {
    pub assets: &'a Assets,
    pub instances: &'a InstanceStorage,
    pub bins: &'a Bins,
    pub animation: &'a AnimationSystem,
    pub limits: &'a Limits,
}

impl<'a> DrawInputs<'a> {
    #[inline]
    pub fn drawn_bounds(self) -> DrawnBounds<'a> {
        DrawnBounds {
            animation: self.animation,
            meshes: &self.assets.meshes,
            instances: self.instances,
            bins: self.bins,
        }
    }

    #[inline]
    pub(super) fn merge_inputs(self) -> MergeInputs<'a> {
        MergeInputs { assets: self.assets, bins: self.bins, limits: self.limits }
    }
}
