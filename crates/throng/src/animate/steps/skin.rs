//! The skin step: multiplies the model pose by the inverse bind matrices, directly into the table that is uploaded.

use super::lanes::{ChannelLanes, MAX_LANES, MatrixLanes, SkeletonBatch};
use crate::animate::palette::{EntrySource, PaletteEntry};
use crate::cpu::{set_bit_indices, store_columns};
use fearless_simd::prelude::*;
use glam::Vec4;

/// The three rows of a skin matrix, each stored lane by lane.
type SkinMatrixRows = [[[f32; 4]; MAX_LANES]; 3];

/// Writes the palette of each skeleton in `batch` to `entries`, which starts at the first skeleton's palette.
///
/// Skeletons with the same parts have the same source at each entry index, so one SIMD product usually serves all
/// lanes. Otherwise there is one product for each distinct source at that index.
#[inline(always)]
pub(super) fn write_palettes<S: Simd>(
    simd: S,
    batch: &SkeletonBatch,
    local_pose: &[ChannelLanes],
    model_pose: &[MatrixLanes],
    entries: &mut [PaletteEntry],
) {
    profiling::scope!("animation: skin");
    let lane_count = batch.requests.len();
    let mut lane_sources: [&[u32]; MAX_LANES] = [&[]; MAX_LANES];
    let mut lane_offsets = [0; MAX_LANES];
    for (lane, (skeleton, request)) in batch.skeletons().iter().zip(batch.requests).enumerate().take(S::f32s::LEN) {
        lane_sources[lane] = skeleton.palette.source_indices();
        lane_offsets[lane] = (request.table_offset - batch.requests[0].table_offset) as usize;
    }

    let batch_mask = (1u64 << lane_count) - 1;
    let has_uniform_sources = lane_sources[..lane_count].iter().all(|sources| *sources == lane_sources[0]);
    let max_entry_count = lane_sources.iter().map(|sources| sources.len()).max().unwrap_or(0);

    for entry_index in 0..max_entry_count {
        let mut pending_mask = batch_mask;
        while pending_mask != 0 {
            // The remainder never changes the lane, and lets the compiler remove the bounds check.
            let first_lane = pending_mask.trailing_zeros() as usize % MAX_LANES;
            let source_index = lane_sources[first_lane].get(entry_index);
            let lane_mask = if has_uniform_sources {
                batch_mask
            } else {
                find_lanes_with_source(&lane_sources, pending_mask, entry_index, source_index)
            };
            pending_mask &= !lane_mask;

            // The palettes of these lanes may end before `entry_index`.
            let Some(&source_index) = source_index else { continue };
            match batch.rig.entry_sources.source(source_index) {
                EntrySource::SkinMatrix { joint_index, inverse_bind_rows } => {
                    let rows = compute_skin_matrices(simd, &model_pose[*joint_index as usize], inverse_bind_rows);
                    for lane in 0..S::f32s::LEN {
                        if (lane_mask >> lane) & 1 != 0 {
                            entries[lane_offsets[lane] + entry_index] =
                                bytemuck::cast([rows[0][lane], rows[1][lane], rows[2][lane]]);
                        }
                    }
                }
                EntrySource::MorphWeights { first_channel, .. } => {
                    for lane in set_bit_indices(lane_mask) {
                        let entry = &mut entries[lane_offsets[lane] + entry_index];
                        write_morph_weights(batch, local_pose, lane, *first_channel as usize, entry);
                    }
                }
            }
        }
    }
}

/// Returns the mask of the lanes in `candidate_mask` whose source at `entry_index` is `source_index`.
#[inline(always)]
fn find_lanes_with_source(
    lane_sources: &[&[u32]; MAX_LANES],
    candidate_mask: u64,
    entry_index: usize,
    source_index: Option<&u32>,
) -> u64 {
    let mut lane_mask = 0;
    for lane in set_bit_indices(candidate_mask) {
        // The result is unpredictable in a mixed crowd, so it is accumulated without a branch.
        let has_source = lane_sources[lane % MAX_LANES].get(entry_index) == source_index;
        lane_mask |= u64::from(has_source) << lane;
    }
    lane_mask
}

/// Multiplies one joint's model-space matrix in every lane by the same inverse bind matrix.
#[inline(always)]
fn compute_skin_matrices<S: Simd>(simd: S, joint: &MatrixLanes, inverse_bind_rows: &[Vec4; 3]) -> SkinMatrixRows {
    let [bind0, bind1, bind2] = inverse_bind_rows;
    let mut product: SkinMatrixRows = [[[0.0; 4]; MAX_LANES]; 3];
    for (product_row, joint_row) in product.iter_mut().zip(joint) {
        let [x, y, z, w] = joint_row.load_row(simd);
        let columns = [
            x.mul_add(bind0.x, y.mul_add(bind1.x, z * bind2.x)),
            x.mul_add(bind0.y, y.mul_add(bind1.y, z * bind2.y)),
            x.mul_add(bind0.z, y.mul_add(bind1.z, z * bind2.z)),
            x.mul_add(bind0.w, y.mul_add(bind1.w, z.mul_add(bind2.w, w))),
        ];
        store_columns(simd, columns, product_row);
    }
    product
}

/// Copies up to three channels of `lane`, starting at `first_channel`, to `entry`. A channel has its rest value if no
/// clip animates it or if the skeleton has a host pose.
#[inline(always)]
fn write_morph_weights(
    batch: &SkeletonBatch,
    local_pose: &[ChannelLanes],
    lane: usize,
    first_channel: usize,
    entry: &mut PaletteEntry,
) {
    let rig = batch.rig;
    let has_host_pose = batch.skeletons()[lane].has_host_pose();
    for (texel, channel) in entry.iter_mut().zip(first_channel..rig.rest_channels.len()) {
        let weights = match local_pose.get(rig.channel_rows[channel] as usize) {
            Some(row) if !has_host_pose => row.lane_value(lane),
            _ => rig.rest_channels[channel].to_array(),
        };
        *texel = weights.map(f32::to_bits);
    }
}
