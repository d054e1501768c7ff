//! Selects the bins and parts that a pass or a shadow cascade draws.

use crate::assets::{MaterialId, RenderState};
use crate::bins::BinKey;
use crate::pass::{Batching, Pass, Source, Surfaces, TagFilter};

/// The settings of a pass or a shadow cascade that determine its draws, given a set of visible objects.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct PassFilter {
    /// The material that replaces the parts' own materials.
    pub override_material: Option<MaterialId>,
    pub batching: Batching,
    layer_mask: u32,
    tags: TagFilter,
    surfaces: Surfaces,
    is_depth_only: bool,
    is_shadow_map: bool,
}

impl PassFilter {
    /// Creates the filter of a pass in a view with `layer_mask` and `view_batching`.
    pub fn for_pass(pass: &Pass, layer_mask: u32, view_batching: Batching) -> Self {
        Self {
            override_material: pass.material,
            batching: pass.batching.unwrap_or(view_batching),
            layer_mask,
            tags: if let Source::Tags(tags) = pass.source { tags } else { TagFilter::default() },
            surfaces: pass.surfaces,
            is_depth_only: pass.depth_only,
            is_shadow_map: false,
        }
    }

    /// Creates the filter of a shadow cascade, which draws the depth of shadow casters.
    pub fn for_shadow_map(layer_mask: u32, view_batching: Batching) -> Self {
        Self {
            override_material: None,
            batching: view_batching,
            layer_mask,
            tags: TagFilter::default(),
            surfaces: Surfaces::All,
            is_depth_only: true,
            is_shadow_map: true,
        }
    }

    /// Returns true if several instances may share one draw.
    pub fn can_batch(&self) -> bool {
        self.batching != Batching::Off
    }

    pub(super) fn is_depth_only(&self) -> bool {
        self.is_depth_only
    }

    pub(super) fn is_shadow_map(&self) -> bool {
        self.is_shadow_map
    }

    /// Returns true if different meshes may share one draw.
    pub(super) fn can_merge(&self) -> bool {
        matches!(self.batching, Batching::Auto | Batching::Merging)
    }

    pub(super) fn includes_bin(&self, key: &BinKey) -> bool {
        key.layer_mask & self.layer_mask != 0
            && self.tags.matches(key.tag_mask)
            && (key.cast_shadows || !self.is_shadow_map)
    }

    /// Returns true if a part is drawn. `part_state` is from the part's own material, and `draw_state` from the
    /// material that it is drawn with.
    pub(super) fn includes_part(&self, part_state: &RenderState, draw_state: &RenderState) -> bool {
        if self.is_shadow_map {
            return draw_state.casts_shadow();
        }
        self.surfaces.includes(part_state) && (draw_state.writes_depth() || !self.is_depth_only)
    }
}
