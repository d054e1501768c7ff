//! A scene-wide table that is divided into variable-length allocations.

use super::storage::Table;
use super::texel::{Texel, WORDS_PER_TEXEL};
use crate::cpu::RangeAllocator;
use crate::error::{CapacityKind, Error};
use std::ops::Range;

/// The maximum size of a heap, which is 1 GiB. A backend stores a table that exceeds its largest buffer or texture in
/// the layers of an array texture.
const MAX_TEXEL_COUNT: u32 = 1 << 26;

/// The number of units at the start of a heap that are never allocated, so that address 0 can mean "none".
const RESERVED_UNIT_COUNT: u32 = 1;

/// A table from which ranges of units are allocated. Each row of the table is one unit.
pub(crate) struct TableHeap {
    /// The contents. The table grows to cover the highest allocation, and never shrinks.
    pub table: Table,
    allocator: RangeAllocator,
    /// The maximum length of the table in units, including the reserved unit.
    max_unit_count: u32,
}

impl TableHeap {
    /// Creates an empty heap whose allocations are multiples of `texels_per_unit` texels.
    pub fn new(texels_per_unit: usize) -> Self {
        let mut allocator = RangeAllocator::default();
        allocator.allocate(RESERVED_UNIT_COUNT);
        Self {
            table: Table::new(WORDS_PER_TEXEL * texels_per_unit, texels_per_unit),
            allocator,
            max_unit_count: MAX_TEXEL_COUNT / texels_per_unit as u32,
        }
    }

    /// Allocates `unit_count` consecutive units, which are zero and dirty. For 0 units it returns `0..0`.
    ///
    /// # Errors
    ///
    /// [`Error::CapacityExceeded`] with the kind `capacity` if no free range is long enough.
    pub fn allocate(&mut self, unit_count: usize, capacity: CapacityKind) -> Result<Range<u32>, Error> {
        if unit_count == 0 {
            return Ok(0..0);
        }
        let length = u32::try_from(unit_count).unwrap_or(u32::MAX);
        let Some(units) = self.allocator.allocate_within(length, self.max_unit_count) else {
            let limit = (self.max_unit_count - RESERVED_UNIT_COUNT) as usize;
            return Err(Error::CapacityExceeded { capacity, limit });
        };

        self.table.ensure_row_count(units.end as usize);
        self.table.units_mut(units.start as usize..units.end as usize).fill(Texel::default());
        Ok(units)
    }

    /// Frees a range that [`allocate`](Self::allocate) returned.
    pub fn free(&mut self, units: Range<u32>) {
        if !units.is_empty() {
            self.allocator.free(units);
        }
    }
}
