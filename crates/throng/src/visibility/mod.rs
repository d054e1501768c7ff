//! Culls what frustum culling leaves: by portals, by software occlusion culling, by distance and screen size, and by
//! the host's [`Culler`].
//!
//! [`ViewVisibility`] does this for one view, in three steps:
//!
//! 1. Before animation, so that occluded skeletons need no pose, it finds the visible cells (`portal_traversal`). It
//!    then finds occluders from front to back (`occluder_traversal`, `occluder_renderer`), and rasterizes them into a
//!    low-resolution depth buffer (`rasterizer`, `depth_buffer`).
//! 2. While frustum culling traverses the BVH, it tests the children of each node (`tester`).
//! 3. It tests the objects that remain.
//!
//! Portal and occlusion culling are conservative: occluders are rounded inward and away from the camera, and the
//! bounds that are tested against them are rounded outward and toward the camera.
//!
//! # Coordinate spaces
//!
//! - *Camera-relative space* has the world's axes, and its origin at the camera. The unit is meters.
//! - *Grid space* is the screen space of the depth buffer. Its origin is the center of the view, y points up, and the
//!   unit is one regular texel. See `grid`.
//! - *Depth* is always reversed-Z, whatever the camera's projection: 1 at the near plane, and 0 at the far plane. A
//!   greater depth is nearer. The depth of a planar face is linear in grid space.
//! - *Clip space* has the homogeneous coordinates whose perspective divide gives a grid position and a depth.

mod aabb;
mod cells;
mod clip;
mod cluster_aabbs;
mod culler;
mod cutoff;
mod debug_buffer;
mod depth_buffer;
mod draw_order;
mod face_setup;
mod grid;
mod occluder_fusion;
mod occluder_renderer;
mod occluder_traversal;
mod occlusion_class;
mod portal_traversal;
mod projection;
mod projector;
mod rasterizer;
mod screen_bounds;
mod strip;
mod tester;
mod texel_rect;
mod view_visibility;

pub(crate) use cells::CellGraph;
pub use cells::{Cell, CellId, Portal, PortalId};
pub use culler::{Candidate, Candidates, Culler};
pub use cutoff::Cutoff;
pub use debug_buffer::OcclusionBuffer;
pub(crate) use view_visibility::ViewVisibility;

use crate::animate::DrawnBounds;
use crate::assets::Assets;
use crate::batch::InstanceStorage;
use crate::bins::Bins;
use crate::cull::{Camera, Frustum};
use crate::pass::Pass;
use crate::spatial::SpatialIndex;
use fearless_simd::Level;

/// The parts of a scene that visibility tests read.
#[derive(Clone, Copy)]
pub(crate) struct SceneInputs<'a> {
    pub assets: &'a Assets,
    pub instances: &'a InstanceStorage,
    pub bins: &'a Bins,
    pub spatial: &'a SpatialIndex,
    pub cells: &'a CellGraph,
    pub drawn_bounds: DrawnBounds<'a>,
    /// Whether the scene has a skeleton. If not, no object is attached to a joint.
    pub has_skeletons: bool,
    pub simd_level: Level,
}

/// The parts of a view that visibility tests read.
pub(crate) struct ViewInputs<'a> {
    pub camera: &'a Camera,
    pub frustum: &'a Frustum,
    /// The precision of the GPU depth buffer that all passes share. 0 disables occlusion culling and portal culling.
    pub depth_bits: u8,
    pub layer_mask: u32,
    pub passes: &'a [Pass],
    /// The maximum distance by which the override material of a pass can displace a vertex, in meters.
    pub vertex_margin: f32,
    pub cutoff: Option<&'a Cutoff>,
    pub culler: Option<&'a dyn Culler>,
}
