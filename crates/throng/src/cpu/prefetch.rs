//! Software prefetching. This is the only module of the crate with `unsafe` code.
//!
//! A frame starts with cold caches, and visits clusters in an order that the hardware prefetcher cannot predict.

use std::ops::Range;

const CACHE_LINE_BYTES: usize = 64;

/// Hints that `value` will be read soon.
#[inline(always)]
pub(crate) fn prefetch<T>(value: &T) {
    prefetch_byte_range(value, 0..size_of::<T>());
}

/// Hints that the bytes at `byte_offsets` from the address of `base` will be read soon.
///
/// The range may extend past the end of `base`. This serves containers that expose an element but not a slice.
#[inline(always)]
pub(crate) fn prefetch_byte_range<T>(base: &T, byte_offsets: Range<usize>) {
    for offset in byte_offsets.step_by(CACHE_LINE_BYTES) {
        prefetch_cache_line(std::ptr::from_ref(base).cast::<i8>().wrapping_add(offset));
    }
}

/// Prefetches the cache line that contains `address` into all cache levels. Only x86-64 and AArch64 are implemented.
#[inline(always)]
#[allow(unsafe_code, unused_unsafe)]
fn prefetch_cache_line(address: *const i8) {
    cfg_select! {
        target_arch = "x86_64" => {
            // SAFETY: A prefetch is a hint that reads nothing and cannot fault, and x86-64 always has SSE.
            unsafe {
                std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address);
            }
        }
        target_arch = "aarch64" => {
            // SAFETY: A prefetch is a hint that reads nothing and cannot fault.
            unsafe {
                std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
            }
        }
        _ => {
            let _ = address;
        }
    }
}
