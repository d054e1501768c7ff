//! The address of an object's per-instance data.

use crate::table::PageId;

/// The page and the row that hold an object's data on the GPU. Slots sort by page, and then by row.
///
/// ```text
///  31        20 19               0
/// [    page    |       row        ]
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct GpuSlot(u32);

impl GpuSlot {
    pub const ROW_BITS: u32 = 20;
    const ROW_MASK: u32 = (1 << Self::ROW_BITS) - 1;

    pub const MAX_PAGES: u32 = 1 << (u32::BITS - Self::ROW_BITS);

    /// The maximum number of rows in a page. The highest row index is never used, so that a run of consecutive slots
    /// cannot continue into the next page.
    pub const MAX_ROWS_PER_PAGE: usize = Self::ROW_MASK as usize;

    /// A value that differs from every object's slot, because it has the unused row index.
    pub const NONE: Self = Self(u32::MAX);

    #[inline(always)]
    pub fn new(page: PageId, row_index: u32) -> Self {
        Self((page.0 << Self::ROW_BITS) | row_index)
    }

    #[inline(always)]
    pub fn page(self) -> PageId {
        PageId(self.0 >> Self::ROW_BITS)
    }

    /// The index of the row within the page.
    #[inline(always)]
    pub fn row(self) -> usize {
        (self.0 & Self::ROW_MASK) as usize
    }

    /// Returns the slot `row_count` rows after this one. It does not check that the page has such a row.
    #[inline(always)]
    pub fn offset_by(self, row_count: usize) -> Self {
        Self(self.0.wrapping_add(row_count as u32))
    }
}
