//! The element type of every table.

/// The number of 32-bit words in a [`Texel`].
pub(crate) const WORDS_PER_TEXEL: usize = 4;

/// Four 32-bit words: one element of a storage buffer, or one texel of an `Rgba32Uint` data texture.
pub type Texel = [u32; 4];
