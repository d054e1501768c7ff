//! Transposition between rows of four floats (array of structures) and four SIMD vectors (structure of arrays).
//!
//! Vector `i` holds component `i` of every row, one row in each lane. Kernels load their input and store their output
//! through these functions. The lane count is `S::f32s::LEN`, which is 4, 8 or 16.

use fearless_simd::{f32x4, prelude::*};

/// The lane count of the widest instruction set, AVX-512.
const MAX_LANE_COUNT: usize = 16;

/// Loads one row for each lane, and returns the x, y, z and w columns. `get_row` selects the row within an item.
///
/// `items` must have at least one element for each lane.
#[inline(always)]
pub(crate) fn gather_columns<S: Simd, T>(simd: S, items: &[T], get_row: impl Fn(&T) -> &[f32; 4]) -> [S::f32s; 4] {
    let lane_count = S::f32s::LEN;
    let items = &items[..lane_count];

    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    if let fearless_simd::Level::Avx2(avx2) = simd.level() {
        // Vector `i` holds row `i` in its low half and row `i + 4` in its high half.
        let mut row_pairs = [fearless_simd::f32x8::splat(avx2, 0.0); 4];
        for (index, row_pair) in row_pairs.iter_mut().enumerate() {
            let low = f32x4::from_slice(avx2, get_row(&items[index]));
            let high = f32x4::from_slice(avx2, get_row(&items[index + 4]));
            *row_pair = low.combine(high);
        }
        return cast_vectors(simd, transpose_halves(avx2, row_pairs));
    }

    let mut rows = [[0.0; 4]; MAX_LANE_COUNT];
    for (row, item) in rows.iter_mut().zip(items) {
        *row = *get_row(item);
    }
    let floats = rows.as_flattened();
    if lane_count == 4 {
        return cast_vectors(simd, f32x4::load_four_interleaved(simd, &floats[..16]));
    }

    // The first round of deinterleaving separates x and z from y and w, and the second round separates each pair.
    let xyzw0 = S::f32s::from_slice(simd, &floats[..lane_count]);
    let xyzw1 = S::f32s::from_slice(simd, &floats[lane_count..2 * lane_count]);
    let xyzw2 = S::f32s::from_slice(simd, &floats[2 * lane_count..3 * lane_count]);
    let xyzw3 = S::f32s::from_slice(simd, &floats[3 * lane_count..4 * lane_count]);
    let (xz0, yw0) = xyzw0.deinterleave(xyzw1);
    let (xz1, yw1) = xyzw2.deinterleave(xyzw3);
    let (x, z) = xz0.deinterleave(xz1);
    let (y, w) = yw0.deinterleave(yw1);
    [x, y, z, w]
}

/// Loads one element of `rows` for each lane, and returns the x, y, z and w columns.
#[inline(always)]
pub(crate) fn load_columns<S: Simd>(simd: S, rows: &[[f32; 4]]) -> [S::f32s; 4] {
    gather_columns(simd, rows, |row| row)
}

/// Stores each lane of `columns` in one element of `rows`. This is the inverse of [`load_columns`].
#[inline(always)]
pub(crate) fn store_columns<S: Simd>(simd: S, columns: [S::f32s; 4], rows: &mut [[f32; 4]]) {
    let lane_count = S::f32s::LEN;
    let rows = &mut rows[..lane_count];

    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    if let fearless_simd::Level::Avx2(avx2) = simd.level() {
        let row_pairs = transpose_halves(avx2, cast_vectors(avx2, columns));
        for (index, row_pair) in row_pairs.into_iter().enumerate() {
            let (low, high) = row_pair.split();
            low.store_slice(&mut rows[index]);
            high.store_slice(&mut rows[index + 4]);
        }
        return;
    }

    let floats = rows.as_flattened_mut();
    if lane_count == 4 {
        f32x4::store_four_interleaved(cast_vectors(simd, columns), floats);
        return;
    }

    let [x, y, z, w] = columns;
    let (xz0, xz1) = x.interleave(z);
    let (yw0, yw1) = y.interleave(w);
    let (xyzw0, xyzw1) = xz0.interleave(yw0);
    let (xyzw2, xyzw3) = xz1.interleave(yw1);
    xyzw0.store_slice(&mut floats[..lane_count]);
    xyzw1.store_slice(&mut floats[lane_count..2 * lane_count]);
    xyzw2.store_slice(&mut floats[2 * lane_count..3 * lane_count]);
    xyzw3.store_slice(&mut floats[3 * lane_count..]);
}

/// Converts between two vector types with the same lane count, such as `S::f32s` and `f32x8<Avx2>` when `S` is `Avx2`.
///
/// Generic code cannot prove that the two types are the same. The conversion compiles to no instructions.
#[inline(always)]
fn cast_vectors<TargetSimd, SourceSimd, Source, Target>(simd: TargetSimd, vectors: [Source; 4]) -> [Target; 4]
where
    TargetSimd: Simd,
    SourceSimd: Simd,
    Source: SimdBase<SourceSimd, Element = f32>,
    Target: SimdBase<TargetSimd, Element = f32>,
{
    [
        Target::from_slice(simd, vectors[0].as_slice()),
        Target::from_slice(simd, vectors[1].as_slice()),
        Target::from_slice(simd, vectors[2].as_slice()),
        Target::from_slice(simd, vectors[3].as_slice()),
    ]
}

#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
fearless_simd::kernel!(
    /// Transposes two 4x4 matrices: one in the low 128-bit halves of `rows`, and one in the high halves.
    ///
    /// The generic path shuffles across the halves, which is several times slower on AVX2.
    #[inline(always)]
    fn transpose_halves(
        avx2: Avx2,
        rows: [fearless_simd::f32x8<fearless_simd::Avx2>; 4],
    ) -> [fearless_simd::f32x8<fearless_simd::Avx2>; 4] {
        #[cfg(target_arch = "x86")]
        use std::arch::x86::*;
        #[cfg(target_arch = "x86_64")]
        use std::arch::x86_64::*;

        /// The shuffle that selects elements 0 and 1 of both operands.
        const LOW_PAIRS: i32 = 0b01_00_01_00;
        /// The shuffle that selects elements 2 and 3 of both operands.
        const HIGH_PAIRS: i32 = 0b11_10_11_10;

        let rows: [__m256; 4] = [rows[0].into(), rows[1].into(), rows[2].into(), rows[3].into()];
        let xxyy01 = _mm256_unpacklo_ps(rows[0], rows[1]);
        let zzww01 = _mm256_unpackhi_ps(rows[0], rows[1]);
        let xxyy23 = _mm256_unpacklo_ps(rows[2], rows[3]);
        let zzww23 = _mm256_unpackhi_ps(rows[2], rows[3]);
        [
            _mm256_shuffle_ps::<LOW_PAIRS>(xxyy01, xxyy23).simd_into(avx2),
            _mm256_shuffle_ps::<HIGH_PAIRS>(xxyy01, xxyy23).simd_into(avx2),
            _mm256_shuffle_ps::<LOW_PAIRS>(zzww01, zzww23).simd_into(avx2),
            _mm256_shuffle_ps::<HIGH_PAIRS>(zzww01, zzww23).simd_into(avx2),
        ]
    }
);
