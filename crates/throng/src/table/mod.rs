//! Tables: arrays of texels that a backend mirrors on the GPU, with dirty tracking for incremental uploads.

mod heap;
mod id;
mod storage;
mod texel;
mod upload;

pub(crate) use heap::TableHeap;
pub use id::{PageId, TableId};
pub(crate) use storage::Table;
pub use texel::Texel;
pub(crate) use texel::WORDS_PER_TEXEL;
pub use upload::{TableUpload, UploadMethod};
