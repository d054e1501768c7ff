//! Bins: groups of objects that differ only in their transforms and property values, and so can use the same draws.
//!
//! This is the second of a scene's three layers, between culling instances and per-instance data. An object is in one
//! bin regardless of its number of parts. Culling therefore handles one id for it, and the draws of all its parts read
//! the same run of instance ids.

mod bounds;
mod bucket;
mod draw_instances;
mod key;
mod part_mask;
mod store;

pub(crate) use bounds::BinBounds;
pub(crate) use bucket::{BinId, Bucket};
pub use key::Merging;
pub(crate) use key::{BinKey, DeformedBounds};
pub(crate) use part_mask::PartMask;
pub(crate) use store::{Bins, LodLevel, MAX_MERGED_COPIES, MAX_MERGED_DEFORMED_COPIES};
