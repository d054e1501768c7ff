//! Resource limits for one model, or for one scene file together with its models. Each limit is checked before the
//! memory is allocated.

use crate::error::ErrorKind;
use std::cell::Cell;

/// The maximum size of a model, buffer or image file, in bytes.
pub const MAX_FILE_BYTES: u64 = 2 << 30;
/// The maximum size of a scene file, in bytes.
pub const MAX_SCENE_FILE_BYTES: u64 = 64 << 20;
/// The maximum total size of the decoded buffers, vertices, indices, pixels and nodes, in bytes.
pub const MAX_DECODED_BYTES: u64 = 4 << 30;
/// The maximum length of a list in a glTF file, such as `nodes` or `accessors`.
pub const MAX_LIST_ENTRIES: u64 = 1 << 21;
/// The maximum element count of one accessor.
pub const MAX_ACCESSOR_ELEMENTS: u64 = 1 << 27;
/// The maximum total element count of the accessors without a buffer view, which the file size does not bound.
pub const MAX_UNSTORED_ELEMENTS: u64 = 1 << 26;
/// The maximum width and height of an image, in pixels.
pub const MAX_IMAGE_SIZE: u64 = 16384;
/// The maximum Zstandard window size of a KTX2 mip level in bytes, unless the level itself is larger. No compression
/// level of `zstd` uses a larger window.
pub const MAX_ZSTANDARD_WINDOW_BYTES: u64 = 128 << 20;
/// The maximum object count, where every instance of every primitive counts as one object.
pub const MAX_OBJECTS: u64 = 1 << 23;
/// The maximum pass count of a scene file.
pub const MAX_PASSES: u64 = 256;

/// Fails if `actual` exceeds `max`. `quantity` is the plural noun that the error message uses.
pub(crate) fn check_limit(quantity: &'static str, actual: u64, max: u64) -> Result<(), ErrorKind> {
    if actual > max {
        return Err(ErrorKind::LimitExceeded { quantity, actual, max });
    }
    Ok(())
}

/// Fails if the system cannot allocate `byte_count` bytes. An ordinary allocation aborts the process on failure, so
/// large sizes are probed with a fallible allocation first.
pub(crate) fn check_available_memory(byte_count: u64) -> Result<(), ErrorKind> {
    const MIN_PROBED_BYTES: u64 = 16 << 20;

    let mut probe = Vec::<u8>::new();
    if byte_count >= MIN_PROBED_BYTES {
        let capacity = byte_count.try_into().unwrap_or(usize::MAX);
        probe.try_reserve_exact(capacity).map_err(|_| ErrorKind::OutOfMemory { byte_count })?;
    }
    // The optimizer would otherwise remove the unused allocation.
    std::hint::black_box(&probe);
    Ok(())
}

/// The running total that is checked against [`MAX_DECODED_BYTES`].
#[derive(Default)]
pub(crate) struct MemoryBudget {
    reserved_bytes: Cell<u64>,
}

impl MemoryBudget {
    /// Accounts for `count` values of `T`, and checks that the system can allocate them.
    pub fn reserve<T>(&self, count: usize) -> Result<(), ErrorKind> {
        let byte_count = (count as u64).saturating_mul(size_of::<T>() as u64);
        self.reserved_bytes.update(|total| total.saturating_add(byte_count));
        check_limit("decoded bytes", self.reserved_bytes.get(), MAX_DECODED_BYTES)?;
        check_available_memory(byte_count)
    }

    pub fn reserve_bytes(&self, byte_count: usize) -> Result<(), ErrorKind> {
        self.reserve::<u8>(byte_count)
    }

    #[cfg(feature = "draco")]
    pub fn remaining_bytes(&self) -> u64 {
        MAX_DECODED_BYTES.saturating_sub(self.reserved_bytes.get())
    }
}
