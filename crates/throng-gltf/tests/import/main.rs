//! Integration tests that generate files, import them and inspect the resulting scene.

mod accessors;
mod animation;
mod animation_pointer;
mod builder;
mod cameras;
mod clips;
#[cfg(feature = "draco")]
mod draco;
#[cfg(feature = "scene-file")]
mod edit_preservation;
#[cfg(feature = "scene-file")]
mod editing;
mod extensions;
mod files;
mod fixture;
mod folding;
mod fuzz;
mod images;
mod instance_colors;
mod library;
mod lights;
mod lods;
mod material_models;
mod materials;
#[cfg(feature = "meshopt")]
mod meshopt;
mod nodes;
#[cfg(feature = "scene-file")]
mod occlusion;
#[cfg(feature = "scene-file")]
mod render_settings;
#[cfg(feature = "scene-file")]
mod scene_file;
mod tangent_space;
mod validation;
mod variants;
