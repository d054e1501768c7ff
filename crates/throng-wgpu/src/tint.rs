//! Describes the colors with which debug views draw parts of a view's draws.

use crate::error::TintError;
use std::ops::Range;
use throng::Color;

/// A draw, or a [piece](throng::Plan::pieces) of one, and the color in which
/// [`Renderer::draw_tinted`](crate::Renderer::draw_tinted) draws it.
#[derive(Clone, Debug, PartialEq)]
pub struct Tint {
    /// The index of the pass in the view.
    pub pass_index: usize,
    /// The index of the draw in that pass.
    pub draw_index: usize,
    /// The indices to draw, which must be within [`Draw::indices`](throng::Draw::indices).
    pub indices: Range<u32>,
    /// The instances to draw, which must be within [`Draw::instances`](throng::Draw::instances).
    pub instances: Range<u32>,
    /// The color of a triangle that faces the camera. Triangles at an angle are darker. Alpha is ignored.
    pub color: Color,
}

impl Tint {
    /// Extends this tint to include `next`, if one draw call can draw both. Returns true if it did.
    pub fn try_merge(&mut self, next: &Self) -> bool {
        if self.sort_key() != next.sort_key() || self.color != next.color {
            return false;
        }
        if self.indices == next.indices && self.instances.end == next.instances.start {
            self.instances.end = next.instances.end;
            return true;
        }
        if self.instances == next.instances && self.indices.end == next.indices.start {
            self.indices.end = next.indices.end;
            return true;
        }
        false
    }

    /// The key by which a list of tints is sorted.
    fn sort_key(&self) -> [usize; 2] {
        [self.pass_index, self.draw_index]
    }

    /// Returns an error if this tint's ranges are not within those of its draw. The error reports `tint_index`.
    pub(crate) fn check_ranges(
        &self,
        tint_index: usize,
        draw_indices: &Range<u32>,
        draw_instances: &Range<u32>,
    ) -> Result<(), TintError> {
        if !is_subrange(&self.indices, draw_indices) {
            let actual = self.indices.clone();
            return Err(TintError::IndicesOutOfRange { tint_index, actual, draw_range: draw_indices.clone() });
        }
        if !is_subrange(&self.instances, draw_instances) {
            let actual = self.instances.clone();
            return Err(TintError::InstancesOutOfRange { tint_index, actual, draw_range: draw_instances.clone() });
        }
        Ok(())
    }
}

/// Returns an error if `tints` is not sorted by pass and draw, or refers to a pass at or beyond `pass_count`.
pub(crate) fn validate_tint_list(tints: &[Tint], pass_count: usize) -> Result<(), TintError> {
    for (tint_index, tint) in tints.iter().enumerate() {
        let Tint { pass_index, draw_index, .. } = *tint;
        if pass_index >= pass_count {
            return Err(TintError::PassOutOfRange { tint_index, pass_index, pass_count });
        }
        if tint_index > 0 && tint.sort_key() < tints[tint_index - 1].sort_key() {
            return Err(TintError::Unsorted { tint_index, pass_index, draw_index });
        }
    }
    Ok(())
}

fn is_subrange(inner: &Range<u32>, outer: &Range<u32>) -> bool {
    outer.start <= inner.start && inner.start <= inner.end && inner.end <= outer.end
}
