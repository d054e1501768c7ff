//! The callback interface through which the host adds its own culling.

use super::SceneInputs;
use crate::batch::{InstanceStorage, ObjectId};
use crate::cull::{Camera, ClusterMask};
use crate::spatial::{CLUSTER_LANES, Cluster, filter_lanes};
use glam::{Affine3, Vec3, Vec4};
use std::fmt;

/// A custom culling strategy, for [`View::culler`](crate::View::culler).
///
/// It is called for the objects that pass Throng's own culling. It is also called for candidate occluders, because an
/// object that it culls must not occlude others. It may therefore see an object twice, and must give the same result
/// until its [`revision`](Self::revision) changes. It is not called for shadow maps.
///
/// ```
/// # use throng::*;
/// /// Culls every object whose center is above a height.
/// struct Cutaway {
///     max_height: f32,
/// }
///
/// impl Culler for Cutaway {
///     fn objects(&self, _: &Camera, objects: &mut Candidates) {
///         objects.retain(|object| object.sphere().y < self.max_height);
///     }
/// }
///
/// let mut view = View::new(Camera::perspective(1.0, 1.0));
/// view.culler = Some(std::sync::Arc::new(Cutaway { max_height: 3.0 }));
/// ```
pub trait Culler: Send + Sync {
    /// Culls whole clusters, each of which has up to 64 objects. The default culls none.
    ///
    /// `bounds` has the minimum and maximum corners of each cluster's world-space bounding box. `keep` has one element
    /// for each cluster, which is initially true. Set it to false to cull the cluster.
    #[doc(alias = "cull_clusters")]
    fn clusters(&self, _camera: &Camera, _bounds: &[[Vec3; 2]], _keep: &mut [bool]) {}

    /// Culls individual objects of one cluster that [`clusters`](Self::clusters) kept. The default culls none.
    #[doc(alias = "cull_objects")]
    fn objects(&self, _camera: &Camera, _objects: &mut Candidates) {}

    /// A value that must change whenever the results could change for the same camera and scene. A view may reuse its culling results
    /// while its settings, the scene and this value are unchanged.
    fn revision(&self) -> u64 {
        0
    }
}

impl fmt::Debug for dyn Culler {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("Culler")
    }
}

/// The objects of one cluster that a [`Culler`] can cull. Each is in one of 64 lanes.
pub struct Candidates<'a> {
    /// One bit for each lane whose object has not been culled. Clear a bit to cull the object. Setting a bit that was
    /// clear has no effect.
    pub lane_mask: u64,
    cluster: &'a Cluster,
    storage: &'a InstanceStorage,
}

/// One object of the [`Candidates`].
#[derive(Clone, Copy)]
pub struct Candidate<'a> {
    lane: usize,
    cluster: &'a Cluster,
    storage: &'a InstanceStorage,
}

impl Candidates<'_> {
    /// The world-space center and radius of each lane's bounding sphere. The values of the lanes that are not in
    /// [`lane_mask`](Self::lane_mask) are unspecified.
    pub fn spheres(&self) -> &[[f32; 4]; CLUSTER_LANES] {
        &self.cluster.spheres
    }

    /// Culls the objects for which `keep` returns false.
    pub fn retain(&mut self, mut keep: impl FnMut(Candidate) -> bool) {
        let culled_mask = filter_lanes(self.lane_mask & self.cluster.masks.live, |lane| {
            !keep(Candidate { lane, cluster: self.cluster, storage: self.storage })
        });
        self.lane_mask &= !culled_mask;
    }
}

impl Candidate<'_> {
    /// The object's handle.
    pub fn id(&self) -> ObjectId {
        self.storage.object_id(self.cluster.instances[self.lane].gpu_slot)
    }

    /// The object's world-space bounding sphere, with the center in `xyz` and the radius in `w`.
    #[doc(alias = "bounding_sphere")]
    pub fn sphere(&self) -> Vec4 {
        self.cluster.spheres[self.lane].into()
    }

    /// The transform from object space to world space.
    pub fn transform(&self) -> Affine3 {
        *self.storage.transform(self.cluster.instances[self.lane].gpu_slot)
    }
}

/// Reusable storage for the arguments of [`Culler::clusters`].
#[derive(Default)]
pub(super) struct CullerScratch {
    bounds: Vec<[Vec3; 2]>,
    keep: Vec<bool>,
}

impl CullerScratch {
    /// Calls `culler` for the clusters in `entries` and then for their objects, and clears the lanes that it culls.
    pub fn run_culler(
        &mut self,
        culler: &dyn Culler,
        camera: &Camera,
        entries: &mut [ClusterMask],
        scene: SceneInputs,
    ) {
        profiling::scope!("custom culling");
        let clusters = &scene.spatial.clusters;

        self.bounds.clear();
        self.bounds.reserve(clusters.len());
        for entry in &*entries {
            let cluster = &clusters[entry.cluster_index as usize];
            let bounds = if cluster.has_bounds() { cluster.bounds } else { cluster.compute_bounds(scene.bins) };
            self.bounds.push(bounds.enclosing_box());
        }
        self.keep.clear();
        self.keep.reserve(clusters.len());
        self.keep.resize(entries.len(), true);
        culler.clusters(camera, &self.bounds, &mut self.keep);

        for (entry, &is_kept) in entries.iter_mut().zip(&self.keep) {
            if is_kept {
                let cluster = &clusters[entry.cluster_index as usize];
                let mut candidates = Candidates { lane_mask: entry.lane_mask, cluster, storage: scene.instances };
                culler.objects(camera, &mut candidates);
                entry.lane_mask &= candidates.lane_mask;
            } else {
                entry.lane_mask = 0;
            }
        }
    }
}
