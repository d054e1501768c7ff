//! Creates and caches render pipelines.
//!
//! A pipeline depends on a material's [`MaterialKey`](throng_shading::MaterialKey) and on a draw's [`PipelineKey`].
//! Materials with equal keys form a material class, and each class caches its pipelines by `PipelineKey`.

mod cache;
mod convert;
mod key;
mod material_class;
mod shader_versions;

pub(crate) use cache::{MaterialClassId, PipelineCache};
pub(crate) use key::{PICK_FORMAT, PassKey, PassKind, PipelineKey, SHADOW_MAP_FORMAT};
pub use shader_versions::Refusal;
