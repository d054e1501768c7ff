//! Dynamic batching: merges different meshes into one draw.
//!
//! Each merged part of an object is a *merged instance*. Its vertices are copied once into the vertex buffer of a
//! *batch*, with an id attribute by which shaders find the object's transform and properties. The vertices stay in mesh
//! space, so moving the object rewrites nothing. Each pass has its own *index stream* for a batch, which selects the
//! instances that the pass draws, and their order and winding.

mod batch;
mod capabilities;
mod instance;
mod layouts;
mod merger;
mod policy;
mod stream;
mod stream_upload;

pub(crate) use batch::{BatchKey, GeometrySize, count_batches};
pub use capabilities::{BatchingCapabilities, MergedVertexId};
pub(crate) use instance::MergedInstanceId;
pub(crate) use layouts::UnionLayouts;
pub(crate) use merger::{MergeInputs, Merger};
pub use policy::Unmerged;
pub(crate) use policy::{MIN_OPAQUE_GROUP_SIZE, MIN_TRANSPARENT_GROUP_SIZE, MergeCandidate};
pub(crate) use stream::IndexStream;
pub use stream_upload::{IndexStreamId, IndexStreamUpload};
