//! Renders frames on a real device and compares their pixels with computed values or with another rendering path.

mod harness;
mod skinned_model;

mod assets;
mod blob_shadows;
mod culling;
mod custom_materials;
mod debug_views;
mod device;
mod frames;
mod lighting;
mod limits;
mod lod;
mod merging;
mod passes;
mod picking;
mod regressions;
mod render_state;
mod shader_errors;
mod shadows;
mod skinning;
mod warm_up;
