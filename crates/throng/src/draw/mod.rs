//! Draw generation: turns a set of visible objects into instance ids, and into the draws that read them.
//!
//! `InstanceRuns` sorts the ids of the visible objects by bucket. For each pass, a `DrawList` caches one sorted
//! `DrawItem` for each part of each bucket, and combines the items with the runs to build `Draw`s.
//!
//! A *part* is one mesh and material of an object. A *bucket* is the objects of one bin (see `bins`) that have the same
//! fading and mirrored flags. A *run* is the contiguous instance ids of one bucket.

mod command;
mod depth_sort;
mod filter;
mod inputs;
mod instance_id;
mod item;
mod item_list;
mod list;
mod merged_draws;
mod runs;
mod variants;

pub use command::Draw;
pub(crate) use command::InstancingKey;
pub(crate) use depth_sort::{DepthKeyEncoder, DepthSorter};
pub(crate) use filter::PassFilter;
pub(crate) use inputs::DrawInputs;
pub use instance_id::{InstanceFaces, InstanceId, instance_bits};
pub(crate) use item::{DrawItem, InstanceOrder, ItemSource, MergedDrawState};
pub(crate) use item_list::DrawItemList;
pub(crate) use list::DrawList;
pub(crate) use runs::InstanceRuns;
pub(crate) use variants::collect_draw_variants;
