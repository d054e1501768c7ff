//! Adds the assets of a model to a scene, and builds the prefab that refers to them.

mod fold;
mod importer;
mod instance_colors;
mod layout;
mod library;
mod options;
mod passes;
mod shaders;

pub(crate) use importer::import_atomically;
pub use library::Library;
pub use options::{Compile, Options};
pub use passes::Passes;
