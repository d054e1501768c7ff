//! Determines, from render state and draw order, which draws of a view are valid occluders.
//!
//! Culling an object behind an occluder is correct only if the occluder would have hidden it in the final image. An
//! opaque surface does so in any draw order, unless another draw interferes in one of two ways:
//!
//! - A later draw writes a farther depth over the occluder, after which the object passes the depth test.
//! - An earlier *depth mask* writes a nearer depth after the object is drawn. The occluder then fails the depth test,
//!   and does not overwrite the object's color.

use super::SceneInputs;
use crate::assets::{Compare, Material, Part};
use crate::bins::BinKey;
use crate::pass::{Pass, Source};

/// The position of a draw in a view's submission order. The order of draws with equal keys is unspecified.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct DrawOrderKey {
    pass_index: usize,
    render_order: i32,
    /// True for transparent materials and decals.
    is_after_opaque: bool,
}

/// One part of a bin, as one pass draws it.
pub(super) struct PartDraw<'a> {
    /// The index of the part in the bin's shape.
    pub part_index: usize,
    pub part: Part,
    /// The pass's override material if it has one, and otherwise the part's material.
    pub material: &'a Material,
    pass: &'a Pass,
    order: DrawOrderKey,
}

impl PartDraw<'_> {
    /// Whether the depth test rejects every fragment that is behind the stored depth.
    pub fn rejects_farther_fragments(&self) -> bool {
        matches!(self.material.state.depth_test, Compare::Less | Compare::LessEqual | Compare::Equal | Compare::Never)
    }

    fn writes_color(&self) -> bool {
        self.material.state.color_write && !self.pass.depth_only
    }

    /// Whether the draw can replace a stored depth with a farther one.
    fn can_write_farther_depth(&self) -> bool {
        self.material.state.writes_depth() && !self.rejects_farther_fragments()
    }

    /// Whether the draw writes depth, but leaves the color behind it partly or fully visible.
    fn is_depth_mask(&self) -> bool {
        self.material.state.writes_depth() && (!self.writes_color() || self.material.state.is_transparent())
    }

    /// Whether the draw replaces both color and depth wherever its triangles are the nearest surface.
    pub fn is_opaque(&self) -> bool {
        let Material { state, alpha_cutoff, shader, .. } = self.material;
        // A custom shader might move vertices or discard fragments.
        let covers_triangles = alpha_cutoff.is_none() && shader.is_none() && state.stencil.is_none() && !state.decal;
        let has_standard_depth_test = matches!(state.depth_test, Compare::Less | Compare::LessEqual);
        covers_triangles
            && has_standard_depth_test
            && state.writes_depth()
            && !self.is_depth_mask()
            && !is_list_pass(self.pass)
    }
}

/// Whether `pass` can draw an object with `tag_mask`. A pass that draws a node list can draw any object.
pub(super) fn can_draw_tags(pass: &Pass, tag_mask: u64) -> bool {
    match pass.source {
        Source::Tags(filter) => filter.matches(tag_mask),
        Source::Everything | Source::List(_) => true,
    }
}

/// Whether `pass` draws a node list. Such a pass may draw some objects of a bin and not others.
pub(super) fn is_list_pass(pass: &Pass) -> bool {
    matches!(pass.source, Source::List(_))
}

/// Iterates over the draws of the bin with `key`, in a view that has `passes` and `layer_mask`.
pub(super) fn iter_bin_draws<'a>(
    key: &'a BinKey,
    passes: &'a [Pass],
    layer_mask: u32,
    scene: SceneInputs<'a>,
) -> impl Iterator<Item = PartDraw<'a>> + Clone {
    let materials = &scene.assets.materials.stored;
    let is_in_view = key.layer_mask & layer_mask != 0;
    let bin_passes = passes.iter().enumerate().filter(move |(_, pass)| is_in_view && can_draw_tags(pass, key.tag_mask));

    bin_passes.flat_map(move |(pass_index, pass)| {
        key.shape.direct_parts().iter().enumerate().filter_map(move |(part_index, &part)| {
            if !pass.surfaces.includes(&materials[part.material].material.state) {
                return None;
            }
            let material = &materials.get(pass.material.unwrap_or(part.material))?.material;
            let is_after_opaque = material.state.is_transparent() || material.state.decal;
            let order = DrawOrderKey { pass_index, render_order: key.render_order, is_after_opaque };
            Some(PartDraw { part_index, part, material, pass, order })
        })
    })
}

/// The range of draw order in which an opaque draw is a valid occluder. Both bounds are exclusive.
#[derive(Clone, Copy, Default)]
pub(super) struct OccluderRange {
    /// The first draw that writes color. A depth mask before it has no color to preserve, and so is harmless.
    first_color_write: Option<DrawOrderKey>,
    /// The lower bound: the last draw that can write a farther depth.
    last_farther_depth_write: Option<DrawOrderKey>,
    /// The upper bound: the first depth mask that is not before `first_color_write`.
    first_depth_mask: Option<DrawOrderKey>,
}

impl OccluderRange {
    /// Computes the range from all `draws` of a view.
    pub fn new<'a>(draws: impl Iterator<Item = PartDraw<'a>> + Clone) -> Self {
        let first_color_write = draws.clone().filter(PartDraw::writes_color).map(|draw| draw.order).min();
        let last_farther_depth_write =
            draws.clone().filter(PartDraw::can_write_farther_depth).map(|draw| draw.order).max();
        let first_depth_mask = draws
            .filter(|draw| draw.is_depth_mask() && first_color_write.is_none_or(|first| draw.order >= first))
            .map(|draw| draw.order)
            .min();
        Self { first_color_write, last_farther_depth_write, first_depth_mask }
    }

    pub fn contains(&self, draw: &PartDraw) -> bool {
        self.last_farther_depth_write.is_none_or(|lower_bound| draw.order > lower_bound)
            && self.first_depth_mask.is_none_or(|upper_bound| draw.order < upper_bound)
    }

    /// Whether adding or removing `draw` can change the range, or change whether it contains every opaque draw.
    pub fn depends_on(&self, draw: &PartDraw) -> bool {
        let is_earlier_color_write =
            draw.writes_color() && self.first_color_write.is_none_or(|first| draw.order < first);
        is_earlier_color_write
            || draw.can_write_farther_depth()
            || draw.is_depth_mask()
            || (draw.is_opaque() && !self.contains(draw))
    }
}
