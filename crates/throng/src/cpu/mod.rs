//! CPU utilities that all stages use: SIMD dispatch, prefetching, worker threads, bit sets and allocation.

mod bit_set;
mod column;
mod prefetch;
mod range_allocator;
mod simd;
mod transpose;
mod workers;

pub(crate) use bit_set::{BitSet, set_bit_indices};
pub(crate) use column::{push_to_column, reserve_column};
pub(crate) use prefetch::{prefetch, prefetch_byte_range};
pub(crate) use range_allocator::RangeAllocator;
pub use simd::SimdLevel;
pub(crate) use transpose::{gather_columns, load_columns, store_columns};
pub(crate) use workers::Workers;
