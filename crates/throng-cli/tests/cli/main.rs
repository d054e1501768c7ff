//! End-to-end tests, which run the `throng` binary on generated files.

mod bench;
mod compressed_textures;
mod demo;
mod errors;
mod gles;
mod help;
mod model;
#[cfg(unix)]
mod outputs;
mod render;
mod report;
mod scene_features;
mod shader;
mod test_directory;
