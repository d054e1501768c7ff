//! The limits on input size, and the uniform storage that every OpenGL ES 3.0 device provides.

/// The maximum size of one stage in bytes, including all files that it includes.
pub const MAX_SOURCE_BYTES: usize = 8 << 20;
/// The maximum number of `#include` directives that are resolved for one stage.
pub const MAX_INCLUDE_COUNT: usize = 1024;
/// The maximum nesting depth of brackets, of `#if` directives and of `#include` directives. It also limits the number
/// of local variables that shadow uniforms at the same time.
pub const MAX_NESTING_DEPTH: usize = 128;
/// The maximum number of objects in a batch.
pub const MAX_BATCH_SIZE: u32 = 65_536;

/// The minimum `MAX_VERTEX_UNIFORM_VECTORS` in ES 3.0.
pub(crate) const GUARANTEED_VERTEX_VECTORS: u64 = 256;
/// The minimum `MAX_FRAGMENT_UNIFORM_VECTORS` in ES 3.0.
pub(crate) const GUARANTEED_FRAGMENT_VECTORS: u64 = 224;
/// The minimum `MAX_UNIFORM_BLOCK_SIZE` in ES 3.0, in vectors of 16 bytes.
pub(crate) const GUARANTEED_BLOCK_VECTORS: u64 = 1024;
