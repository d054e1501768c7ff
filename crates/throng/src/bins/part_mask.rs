//! A set of the parts of a shape, small enough for a bin key.

/// The index of the bit that all parts from this index on share.
const LAST_BIT_INDEX: usize = 63;

/// One bit for each part of a shape, in the order of [`Shape::parts`](crate::Shape::parts).
///
/// The parts from index 63 on share the sign bit, which is set only if all of them are in the set. An arithmetic shift
/// repeats that bit, so the mask behaves as if it had one bit for each of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct PartMask(i64);

impl PartMask {
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn contains(self, part_index: usize) -> bool {
        self.skip_parts(part_index).0 & 1 != 0
    }

    /// Returns the mask of the parts that follow the first `part_count`.
    pub(super) fn skip_parts(self, part_count: usize) -> Self {
        Self(self.0 >> part_count.min(LAST_BIT_INDEX))
    }
}

impl FromIterator<bool> for PartMask {
    /// Creates a mask from one flag for each part, which is true if the part is in the set.
    fn from_iter<T: IntoIterator<Item = bool>>(flags: T) -> Self {
        let mut included_bits = 0;
        let mut excluded_bits = 0;
        for (part_index, is_included) in flags.into_iter().enumerate() {
            let bit = 1i64 << part_index.min(LAST_BIT_INDEX);
            if is_included {
                included_bits |= bit;
            } else {
                excluded_bits |= bit;
            }
        }
        Self(included_bits & !excluded_bits)
    }
}
