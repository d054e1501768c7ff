//! Detects file changes by polling, which works on every file system and with editors that save by renaming.

use eframe::egui::Context;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

const POLL_INTERVAL: Duration = Duration::from_millis(200);

/// The metadata that is compared to detect a change.
#[derive(Clone, Copy, PartialEq)]
struct FileVersion {
    modification_time: Option<SystemTime>,
    byte_count: u64,
}

/// Returns `None` if the file does not exist or is inaccessible.
fn read_version(path: &Path) -> Option<FileVersion> {
    let metadata = path.metadata().ok()?;
    Some(FileVersion { modification_time: metadata.modified().ok(), byte_count: metadata.len() })
}

/// The known versions of one file.
struct WatchedFile {
    /// The version when the file was added, or when a change was last reported.
    reported_version: Option<FileVersion>,
    /// The version at the previous poll.
    polled_version: Option<FileVersion>,
}

/// The state that the polling thread shares with all clones of a watcher.
#[derive(Default)]
struct SharedState {
    files: Mutex<BTreeMap<PathBuf, WatchedFile>>,
    has_changes: AtomicBool,
}

impl SharedState {
    fn lock_files(&self) -> MutexGuard<'_, BTreeMap<PathBuf, WatchedFile>> {
        self.files.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Checks every file once, and returns whether any has changed.
    fn poll_files(&self) -> bool {
        let mut has_changes = false;
        for (path, file) in self.lock_files().iter_mut() {
            let version = read_version(path);
            // A change is reported only after two polls agree, since the file may still be being written.
            if version == file.polled_version && version != file.reported_version {
                file.reported_version = version;
                has_changes = true;
            }
            file.polled_version = version;
        }
        self.has_changes.fetch_or(has_changes, Ordering::Relaxed);
        has_changes
    }
}

/// A handle to a set of watched files. The polling thread exits after the last clone is dropped.
#[derive(Clone)]
pub struct FileWatcher(Arc<SharedState>);

impl FileWatcher {
    /// Starts the polling thread, which repaints the window of `context` after each change.
    pub fn new(context: &Context) -> Self {
        let state = Arc::<SharedState>::default();
        let weak_state = Arc::downgrade(&state);
        let context = context.clone();
        std::thread::spawn(move || {
            while let Some(has_changes) = weak_state.upgrade().map(|state| state.poll_files()) {
                if has_changes {
                    context.request_repaint();
                }
                std::thread::sleep(POLL_INTERVAL);
            }
        });
        Self(state)
    }

    /// Starts watching `path`. Call this before reading the file, so that no change is missed.
    pub fn add_file(&self, path: &Path) {
        let mut files = self.0.lock_files();
        let version = read_version(path);
        files.insert(path.into(), WatchedFile { reported_version: version, polled_version: version });
    }

    pub fn has_file_with_extension(&self, extension: &str) -> bool {
        let files = self.0.lock_files();
        files.keys().filter_map(|path| path.extension()).any(|actual| actual.eq_ignore_ascii_case(extension))
    }

    /// Returns whether a file has changed since the previous call.
    pub fn take_change_flag(&self) -> bool {
        self.0.has_changes.swap(false, Ordering::Relaxed)
    }
}
