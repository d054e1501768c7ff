//! Frustum culling, LOD selection, light selection and shadow cascade fitting for one view.

mod camera;
mod cascades;
mod frustum;
mod lights;
mod lod;
mod visible_clusters;

pub use camera::Camera;
pub(crate) use camera::NDC_CORNERS;
pub use cascades::{Cascade, Shadows};
pub(crate) use frustum::{Frustum, NodeTestResult};
pub(crate) use lights::select_lights;
pub use lod::Lod;
pub(crate) use lod::{LodSelection, LodSelector};
pub(crate) use visible_clusters::{ClusterMask, VisibleClusters};

/// The kinds of lossless culling that a view uses. None of them changes the rendered image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Culling {
    /// The same as `All` if the view has one pass and the scene's limits have the backend's
    /// [`depth_bits`](crate::Limits::depth_bits), and the same as `Frustum` otherwise.
    #[default]
    Auto,
    /// Frustum culling, occlusion culling and portal culling.
    ///
    /// The host must draw all passes into one depth buffer. It must also set
    /// [`Occluder::Never`](crate::Occluder::Never) on meshes whose vertices its shaders move, or whose fragments they
    /// discard.
    All,
    /// Frustum culling only.
    Frustum,
    /// No culling. The view's `cutoff` and `culler` are ignored, but its layers and LOD selection still apply.
    Off,
}
