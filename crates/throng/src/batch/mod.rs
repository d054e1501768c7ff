//! Per-instance data in the layout that the GPU reads: transforms, property values and deformation offsets.
//!
//! This is the third of a scene's three layers, after culling instances and bins. Objects are grouped by property set,
//! because the set determines the row layout. Each set has one or more pages, and each object is one row of a page.

mod gpu_slot;
mod handles;
mod page;
mod storage;

pub(crate) use gpu_slot::GpuSlot;
pub use handles::{ObjectId, Property, PropertySetId};
pub use page::PageInfo;
pub(crate) use storage::InstanceStorage;
