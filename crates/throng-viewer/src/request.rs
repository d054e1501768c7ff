//! The input and the output of a viewer run.

use crate::common::options::{RenderOptions, SpawnOptions, ViewOptions};
use std::path::{Path, PathBuf};
use throng_demos::DemoEntry;
use throng_gltf::SceneFile;

/// The demo or the files that one scene is built from. The viewer shows one source at a time.
#[derive(Clone)]
pub enum SceneSource {
    /// A generated scene.
    Demo {
        /// The demo to build.
        entry: DemoEntry,
        /// The number of avatars in the plaza demo. `None` selects the demo's default.
        avatar_count: Option<u32>,
    },
    /// A `.throng.toml` scene file.
    SceneFile(PathBuf),
    /// One or more glTF files, which are placed in a row.
    Models(Vec<PathBuf>),
}

impl SceneSource {
    /// Returns a source for each scene file in `paths`, followed by a single source for all the models.
    pub fn from_paths(paths: Vec<PathBuf>) -> Vec<Self> {
        let mut sources = Vec::new();
        let mut model_paths = Vec::new();
        for path in paths {
            if SceneFile::is_scene_file_path(&path) {
                sources.push(Self::SceneFile(path));
            } else {
                model_paths.push(path);
            }
        }

        if !model_paths.is_empty() {
            sources.push(Self::Models(model_paths));
        }
        sources
    }

    /// Returns the files that are opened, without the files that they refer to.
    pub fn paths(&self) -> &[PathBuf] {
        match self {
            Self::Demo { .. } => &[],
            Self::SceneFile(path) => std::slice::from_ref(path),
            Self::Models(paths) => paths,
        }
    }

    /// A short name for menus and the window title.
    pub fn display_name(&self) -> String {
        const MAX_LISTED_MODELS: usize = 3;
        let file_name = |path: &Path| path.file_name().unwrap_or_default().display().to_string();
        match self {
            Self::Demo { entry, .. } => format!("{} demo", entry.name),
            Self::SceneFile(path) => file_name(path),
            Self::Models(paths) if paths.len() > MAX_LISTED_MODELS => {
                format!("{} and {} more", file_name(&paths[0]), paths.len() - 1)
            }
            Self::Models(paths) => paths.iter().map(|path| file_name(path)).collect::<Vec<_>>().join(", "),
        }
    }
}

/// What the viewer opens, and its initial settings.
#[derive(Clone, Default)]
pub struct Request {
    /// The first source is opened at startup, and the menu bar lists all of them. If there are none, the viewer
    /// starts on its welcome screen.
    pub sources: Vec<SceneSource>,
    /// The clip, start time and copy count of `sources`.
    pub spawn_options: SpawnOptions,
    /// The initial camera.
    pub view_options: ViewOptions,
    /// The initial renderer settings.
    pub render_options: RenderOptions,
}

/// How a successful call of [`run`](crate::run) ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The user closed the window.
    Closed,
    /// No window was opened.
    NoWindow {
        /// The cause, as a clause for a message.
        reason: &'static str,
    },
}
