//! The text of the scene file that is being edited, its undo history, and its relation to the file on disk.

use super::history::{Direction, History};
use crate::common::atomic_file::stage_replacement;
use crate::common::outputs::{check_outputs_against_paths, list_referenced_files};
use crate::window::job::Progress;
use anyhow::{Context, Result};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use throng::glam::Vec3;
use throng_gltf::{Edit, Model, SceneFile, SettingsPath, read_file};

/// The approximate memory budget of the undo history, in which each step is a copy of the whole text.
const MAX_UNDO_BYTES: usize = 256 << 20;
/// The margin on each side of a model in a row of models, as a fraction of the model's largest dimension.
const MODEL_MARGIN_FRACTION: f32 = 0.1;

/// What a save does if another program has written the file.
#[derive(Clone, Copy, PartialEq)]
pub enum ConflictPolicy {
    Abort,
    Overwrite,
}

/// The result of a save that caused no I/O error.
#[derive(PartialEq)]
pub enum SaveOutcome {
    Saved,
    /// Another program has written the file, so it was left unchanged.
    Conflict,
}

/// How an edit is recorded in the undo history.
#[derive(Clone, Copy, PartialEq)]
pub enum UndoStep {
    New,
    /// The edit is undone together with the previous one.
    ExtendPrevious,
}

/// A scene file that is open for editing.
pub struct Document {
    /// The current text, including unsaved edits.
    pub file: Arc<SceneFile>,
    /// Whether the text differs from that of `saved_file`.
    pub is_dirty: bool,
    history: History<String>,
    /// The text as it was last read or saved.
    saved_file: Arc<SceneFile>,
    /// The file's bytes when it was last read or saved. `None` if the document was generated for glTF files and has
    /// never been saved.
    disk_bytes: Option<Vec<u8>>,
}

impl Document {
    pub fn open(path: &Path) -> Result<Self> {
        let bytes = read_file(path).with_context(|| format!("{}: cannot read the file", path.display()))?;
        Ok(Self::new(SceneFile::new(path, &bytes)?, Some(bytes)))
    }

    /// Generates an unsaved scene file that places the models in a row along +X. Its path is that of the first
    /// model, with the extension `.throng.toml`.
    pub fn from_models(model_paths: &[PathBuf], progress: &Progress) -> Result<Self> {
        let scene_path = model_paths.first().context("there is no file to open")?.with_extension("throng.toml");
        let scene_directory = std::path::absolute(&scene_path)?.with_file_name("");

        let mut placements = Vec::new();
        let mut row_end_x: Option<f32> = None;
        for model_path in model_paths {
            let mut position = Vec3::ZERO;
            if model_paths.len() > 1 {
                progress.set(format!("Measuring {}", model_path.display()), 0.05);
                let [min, max] = Model::open(model_path)?.bounds().unwrap_or_default();
                let margin = MODEL_MARGIN_FRACTION * (max - min).max_element();
                let exact_x = row_end_x.map_or(0.0, |end_x| end_x + margin - min.x);
                // Rounding to three significant digits keeps the scene file readable.
                position.x = format!("{exact_x:.2e}").parse()?;
                row_end_x = Some(position.x + max.x + margin);
            }
            placements.push((format_model_path(model_path, &scene_directory)?, position));
        }
        Ok(Self::new(SceneFile::from_models(scene_path, &placements)?, None))
    }

    fn new(file: SceneFile, disk_bytes: Option<Vec<u8>>) -> Self {
        let file = Arc::new(file);
        Self { saved_file: file.clone(), file, history: History::default(), disk_bytes, is_dirty: false }
    }

    /// Whether the document was read from disk, or has been saved.
    pub fn has_backing_file(&self) -> bool {
        self.disk_bytes.is_some()
    }

    /// Applies `edits` to the settings at `settings_path`. If one of them fails, none is applied.
    pub fn apply_edits(&mut self, settings_path: &SettingsPath, edits: &[Edit], undo_step: UndoStep) -> Result<()> {
        let mut edited_file = SceneFile::clone(&self.file);
        for edit in edits {
            edited_file.edit(settings_path, edit)?;
        }

        let previous_file = self.replace_file(Arc::new(edited_file));
        if undo_step == UndoStep::New && previous_file.text() != self.file.text() {
            self.record_undo_step(&previous_file);
        }
        Ok(())
    }

    pub fn can_step_history(&self, direction: Direction) -> bool {
        self.history.can_step(direction)
    }

    /// Undoes or redoes one step.
    pub fn step_history(&mut self, direction: Direction) -> Result<()> {
        // The history is moved out, because the callback borrows the rest of `self`.
        let mut history = std::mem::take(&mut self.history);
        let result = history.step(direction, |text| {
            let restored_file = SceneFile::new(self.file.path(), text)?;
            Ok(self.replace_file(Arc::new(restored_file)).text().into())
        });
        self.history = history;
        result
    }

    /// Whether another program has written the file since the document was read or saved. An unreadable file counts
    /// as changed, and a missing one does not.
    pub fn has_changed_on_disk(&self) -> bool {
        match read_file(self.file.path()) {
            Ok(bytes) => Some(bytes) != self.disk_bytes,
            Err(error) => error.kind() != ErrorKind::NotFound,
        }
    }

    /// Whether the backing file has been deleted, in which case the document may be the only copy of its text.
    pub fn is_deleted(&self) -> bool {
        self.has_backing_file() && !self.file.path().exists()
    }

    /// Replaces the text with that on disk, as a step that can be undone.
    pub fn reload_from_disk(&mut self) -> Result<()> {
        let disk_document = Self::open(self.file.path())?;
        self.saved_file = disk_document.saved_file;
        self.disk_bytes = disk_document.disk_bytes;

        let previous_file = self.replace_file(self.saved_file.clone());
        self.record_undo_step(&previous_file);
        Ok(())
    }

    /// Replaces the file on disk atomically. If that fails, writes a recovery copy, which the error names.
    pub fn save(&mut self, conflict_policy: ConflictPolicy) -> Result<SaveOutcome> {
        let path = self.file.path();
        let bytes = self.encode_text();
        let recover_and_describe = || match self.write_recovery_copy() {
            Ok(copy_path) => format!("a copy is in {}, since {} cannot be saved", copy_path.display(), path.display()),
            Err(_) => format!("cannot save {}", path.display()),
        };

        // The path that was generated for a model can be a link to one of the model's files.
        if !self.has_backing_file() && path.exists() {
            let input_paths = list_referenced_files(path, &bytes);
            check_outputs_against_paths(&[path], &input_paths).with_context(recover_and_describe)?;
        }

        // The conflict check follows the slow write, to keep the time between the check and the rename short.
        let replacement = stage_replacement(path, &bytes).with_context(recover_and_describe)?;
        if conflict_policy == ConflictPolicy::Abort && self.has_changed_on_disk() {
            return Ok(SaveOutcome::Conflict);
        }
        replacement.commit().with_context(recover_and_describe)?;

        self.saved_file = self.file.clone();
        self.disk_bytes = Some(bytes);
        self.is_dirty = false;
        Ok(SaveOutcome::Saved)
    }

    /// Encodes the text as UTF-16 if the file on disk has that byte-order mark, and otherwise as UTF-8.
    fn encode_text(&self) -> Vec<u8> {
        const BYTE_ORDER_MARK: u16 = 0xfeff;

        let text = self.file.text();
        let to_bytes = match self.disk_bytes.as_deref() {
            Some([0xff, 0xfe, ..]) => u16::to_le_bytes,
            Some([0xfe, 0xff, ..]) => u16::to_be_bytes,
            _ => return text.into(),
        };
        let code_units = text.trim_start_matches('\u{feff}').encode_utf16();
        std::iter::once(BYTE_ORDER_MARK).chain(code_units).flat_map(to_bytes).collect()
    }

    fn record_undo_step(&mut self, previous_file: &SceneFile) {
        let text = previous_file.text();
        let max_step_count = (MAX_UNDO_BYTES / text.len().max(1)).max(1);
        self.history.record_state(text.into(), max_step_count);
    }

    /// Makes `file` the current text, and returns the previous one.
    fn replace_file(&mut self, file: Arc<SceneFile>) -> Arc<SceneFile> {
        self.is_dirty = file.text() != self.saved_file.text();
        std::mem::replace(&mut self.file, file)
    }

    /// Writes the text to a new file in the system's temporary directory, and returns its path.
    fn write_recovery_copy(&self) -> Result<PathBuf> {
        let mut copy = tempfile::Builder::new().prefix("unsaved-").suffix(".throng.toml").tempfile()?;
        copy.write_all(self.file.text().as_bytes())?;
        let (_, copy_path) = copy.keep()?;
        Ok(copy_path)
    }
}

/// Returns the path of an existing model as it is written in a scene file: relative to `scene_directory` if the
/// model is inside that directory, and absolute otherwise.
fn format_model_path(model_path: &Path, scene_directory: &Path) -> Result<String> {
    let name = model_path.display();
    model_path.metadata().with_context(|| format!("{name}: cannot read the file"))?;

    let absolute_path = std::path::absolute(model_path)?;
    let path = absolute_path.strip_prefix(scene_directory).unwrap_or(&absolute_path);
    let text = path.to_str().with_context(|| format!("{name}: a path in a scene file must be valid UTF-8"))?;
    Ok(text.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn utf16_file_keeps_its_encoding() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("hall.throng.toml");
        for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
            let encode_scene = |order: i32| {
                let text = format!("\u{feff}version = 1\r\n[[objects]] # caf\u{e9}\r\norder = {order}\r\n");
                Vec::from_iter(text.encode_utf16().flat_map(to_bytes))
            };
            std::fs::write(&path, encode_scene(1)).unwrap();

            let mut document = Document::open(&path).unwrap();
            let settings_path = SettingsPath { placement_index: 0, node_name: None };
            document.apply_edits(&settings_path, &[Edit::Order(2)], UndoStep::New).unwrap();
            assert!(document.save(ConflictPolicy::Abort).unwrap() == SaveOutcome::Saved);
            assert_eq!(std::fs::read(&path).unwrap(), encode_scene(2));
            assert!(!document.has_changed_on_disk());
        }
    }
}
