//! Tests the core through its public API, with a mock backend in place of a device.

mod alpha_mipmaps;
mod animation;
mod cameras;
mod change_tracking;
mod custom_culling;
mod errors;
mod fixture;
mod hierarchy;
mod lighting;
mod lods;
mod merging;
mod meshes;
mod mock_backend;
mod occlusion;
mod portals;
mod properties;
mod random;
mod regressions;
mod report;
mod shader_time;
mod textures;
