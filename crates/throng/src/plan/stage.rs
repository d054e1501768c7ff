//! The stages of planning that a host can time.

/// A stage of [`Scene::plan_in_stages`](crate::Scene::plan_in_stages). The variants are in execution order, except that
/// `Cull` and `BuildDraws` repeat for each view, and for each set of objects that it culls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PlanStage {
    /// Updates world transforms, bounding spheres and clusters.
    UpdateTransforms,
    /// Traverses portals and rasterizes occluders.
    RasterizeOccluders,
    /// Evaluates skeleton poses and skin matrices.
    Animate,
    /// Tests bounds for visibility and selects levels of detail.
    Cull,
    /// Generates draws and chooses the upload method for each table.
    BuildDraws,
}
