//! The steps that compute palettes from clips. Each runs on a batch of skeletons of one rig, one per SIMD lane.
//!
//! | Step | Reads | Writes |
//! |---|---|---|
//! | `sample` | One clip at full weight | The local pose |
//! | `blend` | Any other combination of clips | The local pose |
//! | `local_to_model` | The local pose | The model pose |
//! | `modify` | Poses from the host | The model pose |
//! | `skin` | The model pose and the morph weights | The palette table |
//!
//! The steps are inlined into one function for each SIMD level, and pass their results in buffers that stay in cache.

mod blend;
mod lanes;
mod local_to_model;
mod modify;
mod sample;
mod skin;

pub(super) use blend::{BlendScratch, blend_layers};

use super::palette::{PaletteEntry, TEXELS_PER_ENTRY};
use super::schedule::PoseRequest;
use super::skeleton::SkeletonMap;
use super::stored_clip::ClipMap;
use super::stored_rig::{RigMap, StoredRig};
use crate::cpu::Workers;
use crate::table::Table;
use fearless_simd::{dispatch, prelude::*};
use lanes::{ChannelLanes, MAX_LANES, MatrixLanes, SkeletonBatch};
use std::ops::Range;
use std::sync::Mutex;

/// The number of skeletons in one job for a worker thread.
const SKELETONS_PER_JOB: usize = 2 * MAX_LANES;
/// The approximate cost of all steps for one joint of one skeleton. It determines how many threads are used.
const NANOSECONDS_PER_JOINT: usize = 4;

/// The buffers that the steps of one job share.
#[derive(Default)]
struct PoseBuffers {
    /// One row for each animated channel of the rig, and a last row for values that are discarded.
    local_pose: Vec<ChannelLanes>,
    /// The model-space matrix of each joint.
    model_pose: Vec<MatrixLanes>,
    blend: BlendScratch,
}

impl PoseBuffers {
    /// Grows the buffers to the size that `rig` needs.
    #[inline(always)]
    fn reserve_for_rig(&mut self, rig: &StoredRig) {
        let row_count = self.local_pose.len().max(rig.animated_channels.len() + 1);
        self.local_pose.resize(row_count, ChannelLanes::default());
        let joint_count = self.model_pose.len().max(rig.joint_count());
        self.model_pose.resize(joint_count, MatrixLanes::default());
    }
}

/// The buffers that no job is using. They are kept so that steady frames do not allocate.
#[derive(Default)]
pub(super) struct PoseBufferPool(Mutex<Vec<PoseBuffers>>);

impl PoseBufferPool {
    fn acquire_buffers(&self) -> PoseBuffers {
        self.0.lock().ok().and_then(|mut pool| pool.pop()).unwrap_or_default()
    }

    fn release_buffers(&self, buffers: PoseBuffers) {
        if let Ok(mut pool) = self.0.lock() {
            pool.push(buffers);
        }
    }
}

/// The data that the steps read.
#[derive(Clone, Copy)]
pub(super) struct PoseInputs<'a> {
    pub rigs: &'a RigMap,
    pub clips: &'a ClipMap,
    pub skeletons: &'a SkeletonMap,
}

impl PoseInputs<'_> {
    /// The entries of the palette table that `request` writes.
    fn table_range(&self, request: &PoseRequest) -> Range<usize> {
        let start = request.table_offset as usize;
        start..start + self.skeletons[request.id].palette.entry_count()
    }
}

/// Writes the palettes of `requests` to `palette_table`. `requests` must be sorted by rig and table offset.
pub(super) fn compute_palettes(
    inputs: PoseInputs,
    requests: &[PoseRequest],
    palette_table: &mut Table,
    buffer_pool: &PoseBufferPool,
    workers: &Workers,
) {
    for request in requests {
        palette_table.mark_units_dirty(inputs.table_range(request));
    }

    for rig_requests in requests.chunk_by(|first, second| first.rig_id == second.rig_id) {
        let rig = &inputs.rigs[rig_requests[0].rig_id];

        // Table offsets increase, so each job can split its own part off the front of the remaining entries.
        let (mut remaining_entries, _) = palette_table.texels_mut().as_chunks_mut::<TEXELS_PER_ENTRY>();
        let mut remaining_offset = 0;
        let jobs = rig_requests.chunks(SKELETONS_PER_JOB).map(move |requests| {
            let start = requests[0].table_offset as usize;
            let end = inputs.table_range(&requests[requests.len() - 1]).end;
            let entries_from_start = &mut std::mem::take(&mut remaining_entries)[start - remaining_offset..];
            let (entries, entries_after_end) = entries_from_start.split_at_mut(end - start);
            remaining_entries = entries_after_end;
            remaining_offset = end;
            PoseJob { rig, clips: inputs.clips, skeletons: inputs.skeletons, requests, entries }
        });

        let estimated_nanoseconds = NANOSECONDS_PER_JOINT * rig_requests.len() * rig.joint_count();
        workers.run_jobs(estimated_nanoseconds, jobs, |mut job| {
            let mut buffers = buffer_pool.acquire_buffers();
            dispatch!(workers.simd, simd => job.run_steps(simd, &mut buffers));
            buffer_pool.release_buffers(buffers);
        });
    }
}

/// The requests for skeletons of one rig that one thread processes.
struct PoseJob<'a> {
    rig: &'a StoredRig,
    clips: &'a ClipMap,
    skeletons: &'a SkeletonMap,
    requests: &'a [PoseRequest],
    /// The palette table, from the start of the first request's palette to the end of the last one's.
    entries: &'a mut [PaletteEntry],
}

impl PoseJob<'_> {
    #[inline(always)]
    fn run_steps<S: Simd>(&mut self, simd: S, buffers: &mut PoseBuffers) {
        buffers.reserve_for_rig(self.rig);
        for request in self.requests {
            self.skeletons[request.id].prefetch_pose_inputs();
        }

        let PoseBuffers { local_pose, model_pose, blend } = buffers;
        for requests in self.requests.chunks(S::f32s::LEN) {
            let batch = SkeletonBatch::new(self.rig, requests, self.skeletons);
            let entries = &mut self.entries[(requests[0].table_offset - self.requests[0].table_offset) as usize..];

            let has_only_host_poses = batch.skeletons().iter().all(|skeleton| skeleton.has_host_pose());
            if !has_only_host_poses {
                compute_local_poses(&batch, self.clips, blend, local_pose);
                local_to_model::compute_model_poses(simd, self.rig, local_pose, model_pose, entries);
            }
            modify::apply_host_poses::<S>(&batch, model_pose);
            skin::write_palettes(simd, &batch, local_pose, model_pose, entries);
        }
    }
}

/// Runs the sample step or the blend step for each skeleton of `batch`, and writes its lane of `local_pose`.
#[inline(always)]
fn compute_local_poses(
    batch: &SkeletonBatch,
    clips: &ClipMap,
    blend_scratch: &mut BlendScratch,
    local_pose: &mut [ChannelLanes],
) {
    profiling::scope!("animation: sample and blend");
    // `take` lets the compiler remove the bounds checks on `lane`.
    for (lane, (skeleton, request)) in batch.skeletons().iter().zip(batch.requests).enumerate().take(MAX_LANES) {
        if let Some(sample) = skeleton.player.single_clip(request.clock) {
            sample::sample_clip_to_lane(&clips[sample.clip_id], sample.time, lane, local_pose);
        } else {
            let channels = blend_layers(&skeleton.player, batch.rig, clips, request.clock, blend_scratch);
            blend::copy_channels_to_lane(batch.rig, channels, lane, local_pose);
        }
    }
}
