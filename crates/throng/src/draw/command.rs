//! The description of one draw call.

use crate::assets::{MaterialId, MeshId, PoolId, VertexLayout};
use crate::merge::{IndexStreamId, Unmerged};
use crate::table::PageId;
use std::ops::Range;

/// One indexed draw call: either instances of one mesh, or a range of merged meshes.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Draw {
    /// The mesh. For a merged draw it is the default, null handle.
    pub mesh: MeshId,
    /// The pass's override material if it has one, and otherwise the parts' own material.
    pub material: MaterialId,
    /// The objects' render order.
    pub order: i32,
    /// The page that holds the objects' transforms and property values.
    pub page: PageId,
    /// The pool that holds the vertices, and for an unmerged draw also the indices.
    pub pool: PoolId,
    /// The layout of the pool's vertices.
    pub layout: VertexLayout,
    /// For a merged draw, the index buffer to use instead of the pool's.
    pub index_stream: Option<IndexStreamId>,
    /// The range to draw in the index buffer.
    pub indices: Range<u32>,
    /// The range to draw in the view's instance id buffer. A merged draw has its ids in its vertices, and draws `0..1`.
    pub instances: Range<u32>,
    /// True if the objects' transforms mirror them, so that front faces have clockwise winding.
    pub mirrored: bool,
    /// True if the objects are cross-fading between two levels of detail, and must be dithered.
    pub fading: bool,
    /// The reason why the draw is not merged, or `None` if it is merged.
    pub unmerged: Option<Unmerged>,
}

/// The state that instances must have in common to share an unmerged draw.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct InstancingKey {
    mesh: MeshId,
    material: MaterialId,
    order: i32,
    page: PageId,
    mirrored: bool,
    fading: bool,
}

impl Draw {
    #[inline]
    pub(crate) fn instancing_key(&self) -> InstancingKey {
        let Self { mesh, material, order, page, mirrored, fading, .. } = *self;
        InstancingKey { mesh, material, order, page, mirrored, fading }
    }
}
