//! Edits the text of a scene file in place, preserving its comments and formatting.

mod command;
mod document;
mod format;
mod list;
mod splice;
mod syntax;
mod values;

pub use command::{Edit, SettingsPath};
pub use document::{PlacementTransform, SceneFile};
