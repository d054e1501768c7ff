//! The result of one cull, and the detection of a result that equals the previous one.

use crate::bins::Bins;
use crate::cull::{LodSelection, VisibleClusters};
use crate::draw::InstanceRuns;
use crate::revision::Revision;
use crate::spatial::SpatialIndex;

/// The objects that passed one cull. Any number of passes can draw from one set.
#[derive(Default)]
pub(super) struct VisibleSet {
    pub visible: VisibleClusters,
    /// The selected levels of the LOD groups in `visible`.
    pub lod_selections: Vec<LodSelection>,
    /// The instance ids of the objects, sorted by bucket.
    pub runs: InstanceRuns,
    /// The index of the set's first id in the view's instance id buffer.
    pub first_instance: u32,
    /// True if the set has the same objects, in the same buckets, as after the previous cull. This is common even
    /// while objects move.
    pub is_unchanged: bool,
    /// The cluster index and lane mask of each visible cluster in the previous cull.
    previous_clusters: Vec<(u32, u64)>,
    /// The cluster membership revision that `previous_clusters` refers to. It is `None` if the previous cull had LOD
    /// selections, which are not compared.
    previous_membership_revision: Option<Revision>,
}

impl VisibleSet {
    /// Compares the set with the previous cull, and counts its instances by bucket if it has changed.
    pub fn count_instances(&mut self, spatial: &SpatialIndex, bins: &Bins) {
        let clusters = self.visible.clusters.iter().map(|cluster| (cluster.cluster_index, cluster.lane_mask));
        let membership_revision = self.lod_selections.is_empty().then_some(spatial.membership_revision());
        self.is_unchanged = membership_revision.is_some()
            && membership_revision == self.previous_membership_revision
            && clusters.clone().eq(self.previous_clusters.iter().copied());
        if self.is_unchanged {
            return;
        }

        self.previous_membership_revision = membership_revision;
        self.previous_clusters.clear();
        self.previous_clusters.reserve(self.visible.clusters.capacity());
        self.previous_clusters.extend(clusters);

        self.runs.count_instances(&self.visible, &self.lod_selections, spatial, bins);
    }

    /// Counts the instances whose layers intersect `layer_mask`. An object in a LOD fade has two instances.
    pub fn count_instances_in_layers(&self, layer_mask: u32, bins: &Bins) -> usize {
        let mut instance_count = 0;
        for &bucket in &self.runs.buckets {
            if bins.bounds[bucket.bin().index()].layer_mask & layer_mask != 0 {
                instance_count += self.runs.run_length(bucket);
            }
        }
        instance_count
    }
}
