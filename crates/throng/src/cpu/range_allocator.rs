//! A best-fit allocator for ranges of elements in a buffer.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// An unallocated range below [`RangeAllocator::end`]. The field order makes it sort by length, and then by start.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct FreeRange {
    length: u32,
    start: u32,
}

/// Allocates ranges of a buffer, in time logarithmic in the number of free ranges.
///
/// The allocator stores only offsets. Use [`allocate`](Self::allocate) for a buffer that can grow, and
/// [`allocate_within`](Self::allocate_within) for a buffer with a fixed capacity. Adjacent free ranges are coalesced.
#[derive(Default)]
pub(crate) struct RangeAllocator {
    /// The end of the highest allocated range, or 0 if nothing is allocated.
    pub end: u32,
    /// Maps the start of each free range to its length. No free range is adjacent to another one or to `end`.
    free_by_start: BTreeMap<u32, u32>,
    /// The same free ranges, ordered for the best-fit search.
    free_by_length: BTreeSet<FreeRange>,
}

impl RangeAllocator {
    /// Returns true if no range is allocated.
    pub fn is_empty(&self) -> bool {
        self.end == 0
    }

    /// Returns the value that `end` would have after `allocate(length)`.
    pub fn end_after_allocating(&self, length: u32) -> u32 {
        match self.find_best_fit(length) {
            Some(_) => self.end,
            None => self.end + length,
        }
    }

    /// Allocates `length` elements in the shortest free range that is long enough, or at `end` if there is none.
    pub fn allocate(&mut self, length: u32) -> Range<u32> {
        match self.find_best_fit(length) {
            Some(free_range) => self.allocate_from(free_range, length),
            None => self.allocate_at_end(length),
        }
    }

    /// Allocates `length` elements in a buffer of `capacity` elements, or returns `None` if no gap is long enough.
    ///
    /// The tail `end..capacity` is one more candidate for the best fit. `capacity` must be at least `end`.
    pub fn allocate_within(&mut self, length: u32, capacity: u32) -> Option<Range<u32>> {
        let tail_length = capacity - self.end;
        let fits_in_tail = length <= tail_length;
        match self.find_best_fit(length) {
            Some(free_range) if !fits_in_tail || free_range.length <= tail_length => {
                Some(self.allocate_from(free_range, length))
            }
            _ if fits_in_tail => Some(self.allocate_at_end(length)),
            _ => None,
        }
    }

    /// Frees `range`, which must be allocated, and coalesces it with the free ranges on both sides.
    pub fn free(&mut self, range: Range<u32>) {
        let mut coalesced = range.clone();
        if let Some((&previous_start, &previous_length)) = self.free_by_start.range(..range.start).next_back()
            && previous_start + previous_length == range.start
        {
            self.remove_free_range(previous_start);
            coalesced.start = previous_start;
        }
        if let Some(next_length) = self.remove_free_range(range.end) {
            coalesced.end += next_length;
        }

        if coalesced.end == self.end {
            self.end = coalesced.start;
        } else {
            self.insert_free_range(coalesced);
        }
    }

    /// Returns the shortest free range with at least `length` elements. Of equal lengths, the lowest start is chosen.
    fn find_best_fit(&self, length: u32) -> Option<FreeRange> {
        self.free_by_length.range(FreeRange { length, start: 0 }..).next().copied()
    }

    /// Allocates the first `length` elements of `free_range`, and leaves the remainder free.
    fn allocate_from(&mut self, free_range: FreeRange, length: u32) -> Range<u32> {
        let start = free_range.start;
        self.remove_free_range(start);
        self.insert_free_range(start + length..start + free_range.length);
        start..start + length
    }

    fn allocate_at_end(&mut self, length: u32) -> Range<u32> {
        let start = self.end;
        self.end += length;
        start..self.end
    }

    /// Records `range` as free, unless it is empty.
    fn insert_free_range(&mut self, range: Range<u32>) {
        if !range.is_empty() {
            let length = range.end - range.start;
            self.free_by_start.insert(range.start, length);
            self.free_by_length.insert(FreeRange { length, start: range.start });
        }
    }

    /// Removes the free range that begins at `start`, if there is one, and returns its length.
    fn remove_free_range(&mut self, start: u32) -> Option<u32> {
        let length = self.free_by_start.remove(&start)?;
        self.free_by_length.remove(&FreeRange { length, start });
        Some(length)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn random_allocations_do_not_overlap_and_coalesce_when_freed() {
        let mut allocator = RangeAllocator::default();
        let mut rng = fastrand::Rng::with_seed(1);
        let mut allocated: Vec<Range<u32>> = Vec::new();
        for _ in 0..5000 {
            if rng.usize(..200) < allocated.len() {
                let index = rng.usize(..allocated.len());
                allocator.free(allocated.swap_remove(index));
                continue;
            }
            let length = rng.u32(1..20);
            let expected_end = allocator.end_after_allocating(length);
            let range = allocator.allocate(length);
            assert_eq!(range.len(), length as usize);
            assert_eq!(allocator.end, expected_end);
            assert!(allocator.end < 2000);
            assert!(allocated.iter().all(|other| other.end <= range.start || range.end <= other.start));
            allocated.push(range);
        }

        for range in allocated {
            allocator.free(range);
        }
        assert!(allocator.is_empty());
        assert!(allocator.free_by_start.is_empty());
        assert!(allocator.free_by_length.is_empty());
    }

    #[test]
    fn allocate_within_selects_shortest_gap_including_tail() {
        const CAPACITY: u32 = 16;
        let mut allocator = RangeAllocator::default();
        assert_eq!(allocator.allocate_within(8, CAPACITY), Some(0..8));
        assert_eq!(allocator.allocate_within(4, CAPACITY), Some(8..12));
        allocator.free(0..8);

        // The gaps are 0..8 and the tail 12..16.
        assert_eq!(allocator.allocate_within(9, CAPACITY), None);
        assert_eq!(allocator.allocate_within(2, CAPACITY), Some(12..14));
        assert_eq!(allocator.allocate_within(6, CAPACITY), Some(0..6));

        // The gaps 6..8 and 14..16 have equal lengths, so the lower one is used first.
        assert_eq!(allocator.allocate_within(2, CAPACITY), Some(6..8));
        assert_eq!(allocator.allocate_within(2, CAPACITY), Some(14..16));
        assert_eq!(allocator.allocate_within(1, CAPACITY), None);
    }
}
