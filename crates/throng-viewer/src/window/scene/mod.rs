//! The open file or demo: its text, the scene that is built from it, and how edits and file changes update both.

mod document;
mod history;
mod imported_file;
mod loaded_scene;
mod part_selector;
mod player;
mod selection;
mod session;
mod tree;
mod watcher;

pub use document::{ConflictPolicy, SaveOutcome};
pub use history::Direction;
pub use imported_file::{ImportedFile, NEAR_PLANE_FRACTION};
pub use loaded_scene::{Content, LoadedScene};
pub use part_selector::{PartSelector, PartSlot};
pub use player::{find_playing_clip, list_clips, seek_clips, skeleton_range};
pub use selection::{PlacementTransform, Selection};
pub use session::{Gesture, OpenedSource, Session};
#[cfg(test)]
pub use tree::ItemDescriptor;
pub use tree::{ItemKind, SceneTree};
