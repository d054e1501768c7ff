//! Utilities on top of wgpu that hold no scene data: resource creation, error scopes and buffer management.

mod buffer_ring;
mod buffer_writer;
mod context;
mod descriptors;
mod error_scopes;
mod layouts;
mod render_pass;
mod submission;

pub(crate) use buffer_ring::BufferRing;
pub(crate) use buffer_writer::{BufferWriter, stage_write};
pub(crate) use context::DeviceContext;
pub(crate) use descriptors::{MIN_ARRAY_LAYER_COUNT, describe_array_texture, describe_texture};
#[cfg(feature = "offscreen")]
pub(crate) use error_scopes::ErrorScopes;
pub(crate) use layouts::{
    TableLayout, create_bind_group_layout, create_host_texture_layout, create_material_layout, describe_buffer_entry,
};
pub(crate) use render_pass::{ClearedPass, begin_cleared_pass};
pub(crate) use submission::{SubmissionTracker, UploadStatus};
