//! The data layouts with which the steps process one skeleton in each SIMD lane.

use crate::animate::schedule::PoseRequest;
use crate::animate::skeleton::{Skeleton, SkeletonMap};
use crate::animate::stored_rig::StoredRig;
use crate::cpu::load_columns;
use fearless_simd::prelude::*;
use glam::Vec4;

/// The lane count of the widest SIMD level.
pub(super) const MAX_LANES: usize = 16;

/// Four components, each as a vector across the lanes. It holds a channel or one row of a matrix.
pub(super) type SimdVec4<S> = [<S as Simd>::f32s; 4];

/// The three rows of an affine matrix in each lane.
pub(super) type SimdMatrix<S> = [SimdVec4<S>; 3];

/// Skeletons of one rig that are posed together, one in each lane.
pub(super) struct SkeletonBatch<'a> {
    pub rig: &'a StoredRig,
    /// The request of each lane. There are 1 to [`MAX_LANES`].
    pub requests: &'a [PoseRequest],
    /// The skeleton of each lane. Lanes without a request repeat the first.
    skeletons: [&'a Skeleton; MAX_LANES],
}

impl<'a> SkeletonBatch<'a> {
    #[inline(always)]
    pub fn new(rig: &'a StoredRig, requests: &'a [PoseRequest], all_skeletons: &'a SkeletonMap) -> Self {
        let mut skeletons = [&all_skeletons[requests[0].id]; MAX_LANES];
        for (skeleton, request) in skeletons.iter_mut().zip(requests) {
            *skeleton = &all_skeletons[request.id];
        }
        Self { rig, requests, skeletons }
    }

    /// The skeleton of each request.
    #[inline(always)]
    pub fn skeletons(&self) -> &[&'a Skeleton] {
        &self.skeletons[..self.requests.len()]
    }
}

/// One channel of every lane, stored lane by lane so that sampling writes a skeleton's value with one store.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub(super) struct ChannelLanes([[f32; 4]; MAX_LANES]);

impl ChannelLanes {
    #[inline(always)]
    pub fn lane_value(&self, lane: usize) -> [f32; 4] {
        self.0[lane]
    }

    #[inline(always)]
    pub fn set_lane_value(&mut self, lane: usize, value: Vec4) {
        self.0[lane] = value.to_array();
    }

    /// Loads the channel, transposed to one vector for each component.
    #[inline(always)]
    pub fn load_components<S: Simd>(&self, simd: S) -> SimdVec4<S> {
        load_columns(simd, &self.0)
    }
}

/// One matrix row of every lane, stored as four consecutive vectors of the SIMD level's width.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct MatrixRowLanes([f32; 4 * MAX_LANES]);

/// The three rows of an affine matrix of every lane.
pub(super) type MatrixLanes = [MatrixRowLanes; 3];

impl Default for MatrixRowLanes {
    fn default() -> Self {
        Self([0.0; _])
    }
}

impl MatrixRowLanes {
    #[inline(always)]
    pub fn load_row<S: Simd>(&self, simd: S) -> SimdVec4<S> {
        let mut row = [S::f32s::splat(simd, 0.0); 4];
        for (vector, floats) in row.iter_mut().zip(self.0.chunks_exact(S::f32s::LEN)) {
            *vector = S::f32s::from_slice(simd, floats);
        }
        row
    }

    #[inline(always)]
    pub fn store_row<S: Simd>(&mut self, row: SimdVec4<S>) {
        for (vector, floats) in row.iter().zip(self.0.chunks_exact_mut(S::f32s::LEN)) {
            vector.store_slice(floats);
        }
    }

    #[inline(always)]
    pub fn set_lane_row<S: Simd>(&mut self, lane: usize, row: Vec4) {
        for (column, value) in row.to_array().into_iter().enumerate() {
            self.0[column * S::f32s::LEN + lane] = value;
        }
    }
}
