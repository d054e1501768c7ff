//! The pending changes to an index stream, as a backend reads them.

use std::ops::Range;

slotmap::new_key_type! {
    /// Identifies an index stream: the index buffer with which one pass draws one merged batch.
    pub struct IndexStreamId;
}

/// The indices that a backend must write into the buffer of an index stream.
pub struct IndexStreamUpload<'a> {
    /// The stream to update.
    pub id: IndexStreamId,
    /// True if the buffer has 32-bit indices, and false if it has 16-bit indices.
    pub is_32_bit: bool,
    /// All indices of the stream. A backend whose buffer is too short, or has the other index size, must create a new
    /// buffer from these.
    pub indices: &'a [u32],
    /// The ranges may extend past the end of `indices`, if the stream shrank after they were recorded.
    pub(super) dirty_ranges: &'a [Range<u32>],
}

impl IndexStreamUpload<'_> {
    /// The ranges of [`indices`](Self::indices) that have changed. None of them is empty.
    pub fn ranges(&self) -> impl Iterator<Item = Range<usize>> + '_ {
        let index_count = self.indices.len();
        self.dirty_ranges
            .iter()
            .map(move |range| range.start as usize..index_count.min(range.end as usize))
            .filter(|range| !range.is_empty())
    }

    /// Replaces the contents of `output` with the indices in `range`, in the buffer's index size, and returns their
    /// byte offset in the buffer. The range is extended so that the offset and the length are multiples of 4 bytes.
    pub fn encode_range(&self, range: Range<usize>, output: &mut Vec<u8>) -> u64 {
        output.clear();
        if self.is_32_bit {
            output.extend_from_slice(bytemuck::cast_slice(&self.indices[range.clone()]));
            return range.start as u64 * size_of::<u32>() as u64;
        }

        let start = range.start - range.start % 2;
        let end = range.end.next_multiple_of(2).min(self.indices.len());
        let indices = &self.indices[start..end];
        output.resize(indices.len().next_multiple_of(2) * size_of::<u16>(), 0);
        for (bytes, &index) in output.as_chunks_mut().0.iter_mut().zip(indices) {
            *bytes = (index as u16).to_le_bytes();
        }
        start as u64 * size_of::<u16>() as u64
    }

    /// The size of the changed indices, without alignment padding.
    pub(crate) fn byte_count(&self) -> usize {
        let index_size = if self.is_32_bit { size_of::<u32>() } else { size_of::<u16>() };
        self.ranges().map(|range| range.len() * index_size).sum()
    }
}
