//! A two-level bit set, and iteration over the set bits of a mask.

use std::ops::Range;

const BITS_PER_WORD: usize = u64::BITS as usize;

/// The number of indices that one word of [`BitSet::summary`] covers.
const INDICES_PER_SUMMARY_WORD: usize = BITS_PER_WORD * BITS_PER_WORD;

/// Iterates over the indices of the set bits of `mask`, in ascending order.
#[inline(always)]
pub(crate) fn set_bit_indices(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        if mask == 0 {
            return None;
        }
        // The remainder never changes the value. It lets the compiler omit bounds checks on arrays of 64 elements.
        let bit_index = mask.trailing_zeros() as usize % BITS_PER_WORD;
        // Clear the lowest set bit.
        mask &= mask - 1;
        Some(bit_index)
    })
}

/// A set of indices, optimized for a few elements in a large range.
///
/// Iteration and clearing use a summary level to skip zero words, so they read one word for 4,096 absent indices.
/// The set does not grow on insertion: call [`ensure_capacity`](Self::ensure_capacity) first.
#[derive(Default)]
pub(crate) struct BitSet {
    /// Bit `i % 64` of word `i / 64` is set if the set contains index `i`.
    words: Vec<u64>,
    /// Bit `w % 64` of word `w / 64` is set if `words[w]` is nonzero.
    summary: Vec<u64>,
}

impl BitSet {
    /// Grows the set so that it can hold every index in `0..capacity`.
    #[inline]
    pub fn ensure_capacity(&mut self, capacity: usize) {
        if capacity > self.words.len() * BITS_PER_WORD {
            let summary_word_count = capacity.div_ceil(INDICES_PER_SUMMARY_WORD);
            self.summary.resize(summary_word_count, 0);
            self.words.resize(summary_word_count * BITS_PER_WORD, 0);
        }
    }

    #[inline(always)]
    pub fn insert(&mut self, index: usize) {
        self.insert_mask(index / BITS_PER_WORD, 1 << (index % BITS_PER_WORD));
    }

    /// Sets the bits of `mask`, which must be nonzero, in word `word_index`.
    #[inline(always)]
    fn insert_mask(&mut self, word_index: usize, mask: u64) {
        self.words[word_index] |= mask;
        self.summary[word_index / BITS_PER_WORD] |= 1 << (word_index % BITS_PER_WORD);
    }

    /// Inserts every index in `range`, one word at a time.
    #[inline]
    pub fn insert_range(&mut self, range: Range<usize>) {
        let mut index = range.start;
        while index < range.end {
            let first_bit = index % BITS_PER_WORD;
            let bit_count = (range.end - index).min(BITS_PER_WORD - first_bit);
            let mask = (u64::MAX >> (BITS_PER_WORD - bit_count)) << first_bit;
            self.insert_mask(index / BITS_PER_WORD, mask);
            index += bit_count;
        }
    }

    #[inline]
    pub fn contains(&self, index: usize) -> bool {
        (self.words[index / BITS_PER_WORD] >> (index % BITS_PER_WORD)) & 1 != 0
    }

    pub fn remove(&mut self, index: usize) {
        let word_index = index / BITS_PER_WORD;
        self.words[word_index] &= !(1 << (index % BITS_PER_WORD));
        if self.words[word_index] == 0 {
            self.summary[word_index / BITS_PER_WORD] &= !(1 << (word_index % BITS_PER_WORD));
        }
    }

    /// Returns the membership mask of the 64 indices that start at `64 * word_index`.
    #[inline]
    pub fn word(&self, word_index: usize) -> u64 {
        self.words[word_index]
    }

    /// Iterates over `(word_index, mask)` for every nonzero word, in ascending order.
    #[inline]
    pub fn nonzero_words(&self) -> impl Iterator<Item = (usize, u64)> + '_ {
        let summary_words = self.summary.iter().enumerate();
        let word_indices = summary_words.flat_map(|(summary_index, &mask)| indices_in_word(summary_index, mask));
        word_indices.map(|word_index| (word_index, self.words[word_index]))
    }

    /// Iterates over the indices in the set, in ascending order.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = usize> + '_ {
        self.nonzero_words().flat_map(|(word_index, mask)| indices_in_word(word_index, mask))
    }

    /// Removes all indices, and keeps the capacity.
    pub fn clear(&mut self) {
        for (summary_index, summary_word) in self.summary.iter_mut().enumerate() {
            for word_index in indices_in_word(summary_index, *summary_word) {
                self.words[word_index] = 0;
            }
            *summary_word = 0;
        }
    }
}

/// Iterates over the indices that the set bits of `mask` represent, if `mask` is word `word_index` of a bit array.
#[inline(always)]
fn indices_in_word(word_index: usize, mask: u64) -> impl Iterator<Item = usize> {
    set_bit_indices(mask).map(move |bit_index| word_index * BITS_PER_WORD + bit_index)
}
