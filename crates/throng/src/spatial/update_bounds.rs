//! Computes the world-space bounding spheres of the objects that have moved, one object in each SIMD lane.

use super::SpatialIndex;
use super::cluster::{Cluster, InstanceRef};
use super::lane_mask::{is_bit_set, set_bit};
use super::slot::{CLUSTER_LANES, SpatialSlot};
use crate::batch::InstanceStorage;
use crate::bins::{BinBounds, Bins};
use crate::cpu::{Workers, gather_columns, prefetch, set_bit_indices, store_columns};
use fearless_simd::{dispatch, prelude::*};
use std::sync::atomic::{AtomicBool, Ordering};

/// An object is degenerate if the magnitudes of its sphere's coordinates and radius add up to at least this many
/// meters. Culling squares them, and the squares of larger values can overflow an `f32`.
const MAX_SPHERE_MAGNITUDE: f32 = 1e19;
/// The estimated time to update one dirty cluster, which decides how many worker threads are used.
const NANOSECONDS_PER_CLUSTER: usize = 200;

/// A column-major 3x4 affine transform, whose 12 floats are packed into three texels.
type PackedTransform = [[f32; 4]; 3];

/// The input of the sphere kernel: references to the transforms and local bounds of up to 64 objects.
struct BoundsInput<'a> {
    storage: &'a InstanceStorage,
    bin_bounds: &'a [BinBounds],
    /// The page of the most recently gathered object. Consecutive objects are usually in the same page.
    page_index: usize,
    page_transforms: &'a [PackedTransform],
    transforms: [&'a PackedTransform; CLUSTER_LANES],
    /// The object-space center and radius. The radius is negative for a bin that has no geometry.
    local_spheres: [&'a [f32; 4]; CLUSTER_LANES],
    /// The distance by which a material can displace a vertex, in world-space meters.
    margins: [f32; CLUSTER_LANES],
}

/// The flags that the sphere kernel computes, with one bit for each input object.
#[derive(Default)]
struct BoundsUpdateMasks {
    /// Objects whose transform has a negative determinant.
    mirrored: u64,
    /// Objects that have zero scale, no geometry, or a sphere that exceeds `MAX_SPHERE_MAGNITUDE`.
    degenerate: u64,
}

impl<'a> BoundsInput<'a> {
    #[inline(always)]
    fn new(storage: &'a InstanceStorage, bins: &'a Bins) -> Self {
        Self {
            storage,
            bin_bounds: &bins.bounds,
            page_index: usize::MAX,
            page_transforms: &[],
            transforms: [&[[0.0; 4]; 3]; CLUSTER_LANES],
            local_spheres: [&[0.0; 4]; CLUSTER_LANES],
            margins: [0.0; CLUSTER_LANES],
        }
    }

    /// Makes `instance` the input at `input_index`, and prefetches the transform `prefetch_distance` rows after it.
    #[inline(always)]
    fn gather_instance(&mut self, input_index: usize, instance: InstanceRef, prefetch_distance: usize) {
        let gpu_slot = instance.gpu_slot;
        if self.page_index != gpu_slot.page().index() {
            self.page_index = gpu_slot.page().index();
            self.page_transforms = bytemuck::cast_slice(self.storage.pages[gpu_slot.page()].transforms());
        }
        let bounds = &self.bin_bounds[instance.bin().index()];
        let transform = &self.page_transforms[gpu_slot.row()];
        prefetch(self.page_transforms.get(gpu_slot.row() + prefetch_distance).unwrap_or(transform));

        self.transforms[input_index] = transform;
        self.local_spheres[input_index] = &bounds.sphere;
        self.margins[input_index] = bounds.margin;
    }

    /// Updates all 64 lanes of `cluster` in place. Returns whether the bucket of any object changed.
    #[inline(always)]
    fn update_full_cluster<S: Simd>(&mut self, simd: S, cluster: &mut Cluster) -> bool {
        let mut was_any_mirrored = false;
        for (lane, &instance) in cluster.instances.iter().enumerate() {
            // The next cluster in which all objects move usually has the next 64 rows.
            self.gather_instance(lane, instance, CLUSTER_LANES);
            was_any_mirrored |= instance.bucket.is_mirrored();
        }

        let masks = self.transform_spheres(simd, CLUSTER_LANES, &mut cluster.spheres);
        cluster.masks.degenerate = masks.degenerate;

        let mut has_bucket_changed = false;
        if was_any_mirrored || masks.mirrored != 0 {
            for (lane, instance) in cluster.instances.iter_mut().enumerate() {
                has_bucket_changed |= instance.set_mirrored(is_bit_set(masks.mirrored, lane));
            }
        }
        has_bucket_changed
    }

    /// Transforms the first `input_count` spheres to world space, and writes them to `world_spheres`.
    ///
    /// It uses no fused multiply-add, so that every SIMD level gives the same result.
    #[inline(always)]
    fn transform_spheres<S: Simd>(
        &self,
        simd: S,
        input_count: usize,
        world_spheres: &mut [[f32; 4]; CLUSTER_LANES],
    ) -> BoundsUpdateMasks {
        let width = S::f32s::LEN;
        let mut masks = BoundsUpdateMasks::default();
        for first_lane in (0..input_count.min(CLUSTER_LANES)).step_by(width) {
            // The columns of the 3x3 matrix are `a`, `b` and `c`, and the translation is `t`.
            let [ax, ay, az, bx] = gather_columns(simd, &self.transforms[first_lane..], |texels| &texels[0]);
            let [by, bz, cx, cy] = gather_columns(simd, &self.transforms[first_lane..], |texels| &texels[1]);
            let [cz, tx, ty, tz] = gather_columns(simd, &self.transforms[first_lane..], |texels| &texels[2]);
            let [local_x, local_y, local_z, local_radius] =
                gather_columns(simd, &self.local_spheres[first_lane..], |sphere| sphere);

            let x = ax * local_x + bx * local_y + cx * local_z + tx;
            let y = ay * local_x + by * local_y + cy * local_z + ty;
            let z = az * local_x + bz * local_y + cz * local_z + tz;

            // The squared maximum scale is the largest eigenvalue of the Gram matrix of the columns. Gershgorin's
            // bound on that eigenvalue is exact without shear, and conservative with it.
            let a_dot_b = (ax * bx + ay * by + az * bz).abs();
            let a_dot_c = (ax * cx + ay * cy + az * cz).abs();
            let b_dot_c = (bx * cx + by * cy + bz * cz).abs();
            let max_scale_squared = (ax * ax + ay * ay + az * az + a_dot_b + a_dot_c)
                .max(bx * bx + by * by + bz * bz + a_dot_b + b_dot_c)
                .max(cx * cx + cy * cy + cz * cz + a_dot_c + b_dot_c);

            // The radius includes the rounding error of the center, which matters far from the origin.
            let center_magnitude = x.abs() + y.abs() + z.abs();
            let rounding_error = center_magnitude * (f32::EPSILON / 2.0);
            let margin = S::f32s::from_slice(simd, &self.margins[first_lane..first_lane + width]);
            let radius = local_radius * max_scale_squared.sqrt() + margin + rounding_error;

            let is_in_range = (center_magnitude + radius.abs()).simd_lt(MAX_SPHERE_MAGNITUDE);
            let is_drawable = is_in_range & max_scale_squared.simd_gt(0.0) & local_radius.simd_ge(0.0);
            let zero = S::f32s::splat(simd, 0.0);
            let spheres = [
                is_in_range.select(x, zero),
                is_in_range.select(y, zero),
                is_in_range.select(z, zero),
                is_drawable.select(radius, zero),
            ];
            store_columns(simd, spheres, &mut world_spheres[first_lane..]);

            let determinant = ax * (by * cz - bz * cy) + ay * (bz * cx - bx * cz) + az * (bx * cy - by * cx);
            masks.mirrored |= determinant.simd_lt(0.0).to_bitmask() << first_lane;
            masks.degenerate |= (!is_drawable).to_bitmask() << first_lane;
        }
        masks
    }

    /// Updates the moved lanes of the clusters of `block` in `cluster_mask`. Lanes of different clusters are packed
    /// together, to fill the SIMD vectors. Returns whether the bucket of any object changed.
    #[inline(always)]
    fn update_partial_clusters<S: Simd>(&mut self, simd: S, block: &mut [Cluster], mut cluster_mask: u64) -> bool {
        let mut has_bucket_changed = false;
        let mut world_spheres = [[0.0; 4]; CLUSTER_LANES];
        let mut sources = [BlockSlot::default(); CLUSTER_LANES];
        // `lane_mask` has the moved lanes of the cluster at `cluster_index` that have not been gathered yet.
        let mut cluster_index = 0;
        let mut lane_mask = 0u64;

        while cluster_mask != 0 || lane_mask != 0 {
            let mut input_count = 0;
            while input_count < CLUSTER_LANES && (cluster_mask != 0 || lane_mask != 0) {
                if lane_mask == 0 {
                    cluster_index = pop_lowest_bit(&mut cluster_mask);
                    lane_mask = block[cluster_index].masks.moved;
                    continue;
                }
                let lane = pop_lowest_bit(&mut lane_mask);
                self.gather_instance(input_count, block[cluster_index].instances[lane], 0);
                sources[input_count] = BlockSlot { cluster_index: cluster_index as u8, lane: lane as u8 };
                input_count += 1;
            }

            let masks = self.transform_spheres(simd, input_count, &mut world_spheres);

            for (input_index, source) in sources[..input_count].iter().enumerate() {
                let cluster = &mut block[usize::from(source.cluster_index)];
                let lane = usize::from(source.lane);
                cluster.spheres[lane] = world_spheres[input_index];
                has_bucket_changed |= cluster.instances[lane].set_mirrored(is_bit_set(masks.mirrored, input_index));
                set_bit(&mut cluster.masks.degenerate, lane, is_bit_set(masks.degenerate, input_index));
            }
        }
        has_bucket_changed
    }
}

/// The address of an object within a block of 64 clusters.
#[derive(Clone, Copy, Default)]
struct BlockSlot {
    cluster_index: u8,
    lane: u8,
}

/// Clears the lowest set bit of `mask`, which must not be 0, and returns the index of that bit.
#[inline(always)]
fn pop_lowest_bit(mask: &mut u64) -> usize {
    let bit_index = mask.trailing_zeros() as usize;
    *mask &= *mask - 1;
    bit_index
}

/// Updates the moved lanes of the clusters of `block` in `dirty_mask`. Returns whether any object's bucket changed.
#[inline(always)]
fn update_block<S: Simd>(
    simd: S,
    block: &mut [Cluster],
    dirty_mask: u64,
    storage: &InstanceStorage,
    bins: &Bins,
) -> bool {
    let mut input = BoundsInput::new(storage, bins);
    for cluster_index in set_bit_indices(dirty_mask) {
        prefetch(&block[cluster_index].masks);
    }

    let mut has_bucket_changed = false;
    let mut partial_cluster_mask = 0;
    for cluster_index in set_bit_indices(dirty_mask) {
        if let Some(next_cluster) = block.get(cluster_index + 1)
            && is_bit_set(dirty_mask >> 1, cluster_index)
            && next_cluster.masks.moved == u64::MAX
        {
            prefetch(next_cluster);
        }

        let cluster = &mut block[cluster_index];
        if cluster.masks.moved == u64::MAX {
            has_bucket_changed |= input.update_full_cluster(simd, cluster);
        } else {
            partial_cluster_mask |= 1 << cluster_index;
            for lane in set_bit_indices(cluster.masks.moved) {
                prefetch(&cluster.instances[lane]);
                prefetch(&cluster.spheres[lane]);
            }
        }
    }

    has_bucket_changed |= input.update_partial_clusters(simd, block, partial_cluster_mask);
    has_bucket_changed
}

impl SpatialIndex {
    /// Records that `lane_count` consecutive objects of one cluster have moved, starting at `first_slot`.
    ///
    /// If they are all 64 objects of a dynamic cluster, their spheres are updated immediately. The transforms are
    /// still in the cache then, which makes it faster than updating them later on two threads.
    #[inline]
    pub fn update_moved_range(
        &mut self,
        first_slot: SpatialSlot,
        lane_count: usize,
        storage: &InstanceStorage,
        bins: &Bins,
        workers: &Workers,
    ) {
        let cluster_index = first_slot.cluster_index();
        if lane_count < CLUSTER_LANES || !self.clusters[cluster_index].is_dynamic() {
            let lane_mask = (u64::MAX >> (CLUSTER_LANES - lane_count)) << first_slot.lane();
            self.mark_moved(cluster_index, lane_mask);
            return;
        }

        if let Some(next_cluster) = self.clusters.get(cluster_index + 1) {
            prefetch(next_cluster);
        }
        let cluster = &mut self.clusters[cluster_index];
        cluster.masks.recently_moved = u64::MAX;
        let has_bucket_changed =
            dispatch!(workers.simd, simd => BoundsInput::new(storage, bins).update_full_cluster(simd, cluster));
        if has_bucket_changed {
            self.invalidate_membership();
        }
    }

    /// Recomputes the sphere and the mirrored and degenerate flags of every object that is marked as moved.
    pub fn update_bounds(&mut self, storage: &InstanceStorage, bins: &Bins, workers: &Workers) {
        profiling::scope!("update bounds");
        let dirty_clusters = &self.dirty_clusters;
        let dirty_count: u32 = dirty_clusters.nonzero_words().map(|(_, word)| word.count_ones()).sum();
        let dirty_blocks =
            self.clusters.blocks_mut().enumerate().filter(|(block_index, _)| dirty_clusters.word(*block_index) != 0);

        let has_bucket_changed = AtomicBool::new(false);
        workers.run_jobs(dirty_count as usize * NANOSECONDS_PER_CLUSTER, dirty_blocks, |(block_index, block)| {
            let dirty_mask = dirty_clusters.word(block_index);
            if dispatch!(workers.simd, simd => update_block(simd, block, dirty_mask, storage, bins)) {
                has_bucket_changed.store(true, Ordering::Relaxed);
            }
        });
        if has_bucket_changed.into_inner() {
            self.invalidate_membership();
        }
    }
}
