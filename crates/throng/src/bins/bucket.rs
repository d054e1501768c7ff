//! The identifiers of bins, and of the buckets into which each bin is subdivided.

/// The index of a bin. The index of a destroyed bin is reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BinId(pub(super) u32);

impl BinId {
    #[inline(always)]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A bin, with the two flags that can differ between its objects and that require a different pipeline.
///
/// Visible objects are sorted by bucket, so each bucket has one contiguous run of instance ids.
///
/// ```text
///  31               2      1         0
/// [       bin        | fading | mirrored ]
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Bucket(u32);

impl Bucket {
    const MIRRORED_BIT: u32 = 1 << 0;
    const FADING_BIT: u32 = 1 << 1;
    const BIN_SHIFT: u32 = 2;

    /// The number of buckets in a bin, which is one for each combination of the flags.
    pub const PER_BIN: usize = 1 << Self::BIN_SHIFT;

    #[inline(always)]
    pub fn new(bin: BinId, is_fading: bool, is_mirrored: bool) -> Self {
        let fading_bit = if is_fading { Self::FADING_BIT } else { 0 };
        let mirrored_bit = if is_mirrored { Self::MIRRORED_BIT } else { 0 };
        Self((bin.0 << Self::BIN_SHIFT) | fading_bit | mirrored_bit)
    }

    /// An index into arrays that have [`PER_BIN`](Self::PER_BIN) consecutive elements for each bin.
    #[inline(always)]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    #[inline(always)]
    pub fn bin(self) -> BinId {
        BinId(self.0 >> Self::BIN_SHIFT)
    }

    /// Returns true if the objects are in a cross-fade between two LOD levels.
    pub fn is_fading(self) -> bool {
        self.0 & Self::FADING_BIT != 0
    }

    /// Returns true if the objects' transforms have a negative determinant, which flips the triangle winding.
    #[inline(always)]
    pub fn is_mirrored(self) -> bool {
        self.0 & Self::MIRRORED_BIT != 0
    }
}
