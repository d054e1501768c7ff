//! The scene's methods that read and write the transforms of objects.

use super::propagation::write_world_transform;
use super::transform_math::{are_transforms_in_range, check_transform, create_transform_error};
use super::{ObjectSlots, Scene, check_value_count};
use crate::batch::ObjectId;
use crate::cpu::{prefetch, prefetch_byte_range};
use crate::error::{Error, ResourceKind};
use crate::plan::SceneData;
use crate::spatial::CLUSTER_LANES;
use fearless_simd::dispatch;
use glam::Affine3;
use std::ops::Range;

/// A scratch list with more runs than this is freed after use.
const MAX_RETAINED_RUNS: usize = 1 << 17;
/// The number of runs by which writing transforms prefetches ahead.
const RUN_PREFETCH_DISTANCE: usize = 8;

/// The number of objects by which the search for runs prefetches ahead in the slot map.
const SLOT_PREFETCH_DISTANCE: usize = 256;
/// The size of a slot map entry, which includes a 32-bit version.
const SLOT_BYTES: usize = size_of::<ObjectSlots>() + size_of::<u32>();
/// The prefetched bytes, relative to the first entry of a run. They are the entries of one full cluster.
const SLOT_PREFETCH_BYTES: Range<usize> =
    SLOT_PREFETCH_DISTANCE * SLOT_BYTES..(SLOT_PREFETCH_DISTANCE + CLUSTER_LANES) * SLOT_BYTES;

/// Objects with consecutive rows in one page and consecutive lanes in one cluster, which one copy can move. An object
/// with a hierarchy node is always a run of its own.
pub(super) struct ObjectRun {
    first: ObjectSlots,
    object_count: usize,
}

impl Scene {
    /// Returns an object's transform. It is relative to the object's parent or attachment joint, if it has one.
    ///
    /// # Errors
    ///
    /// Returns [`Error::InvalidHandle`] if the object is not in the scene.
    #[inline]
    #[doc(alias = "local_transform")]
    pub fn transform(&self, id: ObjectId) -> Result<Affine3, Error> {
        let slots = self.object_slots(id)?;
        Ok(match slots.node {
            Some(node_id) => self.hierarchy[node_id].local_transform,
            None => *self.data.instances.transform(slots.gpu),
        })
    }

    /// Sets an object's transform, which also moves its descendants. With a scale of zero on all axes it is not drawn.
    ///
    /// # Errors
    ///
    /// - [`Error::InvalidHandle`] if the object is not in the scene.
    /// - [`Error::InvalidTransform`] if a component of `transform` is outside `-1e18..=1e18`.
    #[inline]
    pub fn set_transform(&mut self, id: ObjectId, transform: Affine3) -> Result<(), Error> {
        let slots = self.object_slots(id)?;
        check_transform(&transform)?;
        match slots.node {
            Some(node_id) => self.hierarchy.edit_node(node_id).set_local_transform(transform),
            None => write_world_transform(&mut self.data, slots, &transform),
        }
        self.data.revisions.invalidate_visibility();
        Ok(())
    }

    /// Sets the transform of each of `ids` to the corresponding one of `transforms`. It is fastest when `ids` is in
    /// the order in which the objects were spawned.
    ///
    /// # Errors
    ///
    /// - [`Error::LengthMismatch`] if the two slices have different lengths.
    /// - [`Error::InvalidHandle`] if an object is not in the scene.
    /// - [`Error::InvalidTransform`] if a component of a transform is outside `-1e18..=1e18`.
    pub fn set_transforms(&mut self, ids: &[ObjectId], transforms: &[Affine3]) -> Result<(), Error> {
        profiling::scope!("set transforms");
        check_value_count(ids, transforms)?;
        self.find_object_runs(ids)?;
        if !dispatch!(self.data.workers.simd, _ => are_transforms_in_range(transforms)) {
            return Err(create_transform_error(transforms));
        }

        self.write_run_transforms(transforms);
        if self.scratch.object_runs.len() > MAX_RETAINED_RUNS {
            self.scratch.object_runs = Vec::new();
        }
        if !ids.is_empty() {
            self.data.revisions.invalidate_visibility();
        }
        Ok(())
    }

    /// Validates `ids`, and splits it into `scratch.object_runs`.
    #[inline(always)]
    fn find_object_runs(&mut self, ids: &[ObjectId]) -> Result<(), Error> {
        self.scratch.object_runs.clear();
        let mut remaining_ids = ids;
        while let [first_id, following_ids @ ..] = remaining_ids {
            let Some(first_entry) = self.slots.get(*first_id) else {
                return Err(Error::InvalidHandle(ResourceKind::Object));
            };
            let first = *first_entry;
            let following_lane_count = if first.node.is_some() { 0 } else { CLUSTER_LANES - 1 - first.spatial.lane() };

            let mut object_count = 1;
            for &id in &following_ids[..following_ids.len().min(following_lane_count)] {
                let Some(slots) = self.slots.get(id) else { break };
                // `&` evaluates the three conditions with one branch.
                let continues_run = (slots.gpu == first.gpu.offset_by(object_count))
                    & (slots.spatial == first.spatial.offset_by(object_count))
                    & slots.node.is_none();
                if !continues_run {
                    break;
                }
                object_count += 1;
            }

            // After a full cluster, the following objects are usually moved too, in this call or the next.
            if object_count == CLUSTER_LANES {
                prefetch_byte_range(first_entry, SLOT_PREFETCH_BYTES);
            }
            self.scratch.object_runs.push(ObjectRun { first, object_count });
            remaining_ids = &remaining_ids[object_count..];
        }
        Ok(())
    }

    /// Writes `transforms` to the objects of `scratch.object_runs`, in order.
    #[inline(always)]
    fn write_run_transforms(&mut self, transforms: &[Affine3]) {
        let SceneData { instances, bins, spatial, workers, .. } = &mut self.data;
        let runs = &self.scratch.object_runs;
        let mut remaining_transforms = transforms;
        for (run_index, &ObjectRun { first, object_count }) in runs.iter().enumerate() {
            if let Some(later_run) = runs.get(run_index + RUN_PREFETCH_DISTANCE) {
                prefetch(instances.transform(later_run.first.gpu));
                spatial.prefetch_slot(later_run.first.spatial);
            }

            let (run_transforms, later_transforms) = remaining_transforms.split_at(object_count);
            remaining_transforms = later_transforms;
            if let Some(node_id) = first.node {
                self.hierarchy.edit_node(node_id).set_local_transform(run_transforms[0]);
            } else {
                instances.pages[first.gpu.page()].set_transforms(first.gpu.row(), run_transforms);
                spatial.update_moved_range(first.spatial, object_count, instances, bins, workers);
            }
        }
    }
}
