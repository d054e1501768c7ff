//! Code that the viewer shares with the `throng` command: scene setup, offscreen rendering and shader file editing.

pub mod atomic_file;
pub mod camera;
pub mod canvas;
pub mod copies;
pub mod demo_scene;
mod file_identity;
#[cfg(unix)]
mod file_metadata;
pub mod glsl_material;
pub mod import;
pub mod model_camera;
pub mod options;
pub mod outputs;
pub mod shader_files;
pub mod stats;
mod surface_distance;
pub mod uniform_groups;
