//! Measures the heap memory that a value owns, by counting the bytes that dropping it frees. Allocation has no
//! overhead, and deallocation adds to one thread-local counter.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    /// The total size of this thread's deallocations. It wraps on overflow.
    static FREED_BYTES: Cell<usize> = const { Cell::new(0) };
}

/// The system allocator, with deallocations counted in `FREED_BYTES`.
struct CountingAllocator;

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

// SAFETY: Every call is forwarded to `System` unchanged, and the counter neither allocates nor has a destructor.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: The caller upholds the contract of `GlobalAlloc`, which is all that `System` requires.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: The caller upholds the contract of `GlobalAlloc`, which is all that `System` requires.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: The caller upholds the contract of `GlobalAlloc`, which is all that `System` requires.
        unsafe { System.realloc(pointer, layout, size) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        FREED_BYTES.set(FREED_BYTES.get().wrapping_add(layout.size()));
        // SAFETY: The caller upholds the contract of `GlobalAlloc`, which is all that `System` requires.
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// Drops `value`, and returns the size of its heap allocations in bytes, including unused capacity.
pub fn measure_heap_bytes<T>(value: T) -> usize {
    let freed_bytes_before = FREED_BYTES.get();
    drop(std::hint::black_box(value));
    FREED_BYTES.get().wrapping_sub(freed_bytes_before)
}

#[test]
fn measures_nested_allocations_and_unused_capacity() {
    let nested = Box::new([Vec::<u32>::with_capacity(1000), vec![7; 10]]);
    assert_eq!(measure_heap_bytes(nested), 4040 + 2 * size_of::<Vec<u32>>());
}
