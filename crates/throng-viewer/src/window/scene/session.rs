//! The state of one open file or demo.
//!
//! For a file, the document's text is authoritative. An edit changes the text, and the scene is then reloaded from
//! it, so the viewport shows what saving and reopening would produce. A demo has no text, and is edited in place.

use super::document::{ConflictPolicy, Document, SaveOutcome, UndoStep};
use super::history::{Direction, History};
use super::loaded_scene::LoadedScene;
use super::part_selector::PartSelector;
use super::player::{Player, find_playing_clip, list_clips, skeleton_range};
use super::selection::{Selection, replace_object_settings};
use super::watcher::FileWatcher;
use crate::common::import::parse_clip_key;
use crate::request::{Request, SceneSource};
use crate::window::job::{Job, Progress};
use anyhow::{Context as _, Result, bail};
use eframe::egui::Context;
use std::path::PathBuf;
use std::sync::Arc;
use throng::{Limits, Object, ObjectId};
use throng_gltf::{Edit, SettingsPath};

const MAX_DEMO_UNDO_STEPS: usize = 1000;

/// The result of opening a source on a background thread, from which a [`Session`] is created.
pub struct OpenedSource {
    pub loaded_scene: LoadedScene,
    document: Option<Document>,
    watcher: FileWatcher,
    player: Player,
}

impl OpenedSource {
    pub fn open(
        source: &SceneSource,
        request: &Request,
        limits: Limits,
        context: &Context,
        progress: &Progress,
    ) -> Result<Self> {
        let watcher = FileWatcher::new(context);
        let start_time = request.spawn_options.time;
        let mut player = Player::new(start_time);
        let document = match source {
            SceneSource::Demo { entry, avatar_count } => {
                let loaded_scene = LoadedScene::from_demo(*entry, *avatar_count, request, limits, progress)?;
                return Ok(Self { loaded_scene, document: None, watcher, player });
            }
            SceneSource::SceneFile(path) => {
                watcher.add_file(path);
                Document::open(path)?
            }
            SceneSource::Models(paths) => Document::from_models(paths, progress)?,
        };

        let mut loaded_scene = LoadedScene::from_file(&document.file, request, limits, &watcher, progress)?;
        if let Some(clip) = &request.spawn_options.clip {
            let label = find_clip_label(&loaded_scene, clip)?;
            player.select_clip(&mut loaded_scene, None, label)?;
        } else if !document.has_backing_file() {
            play_first_clips(&mut player, &mut loaded_scene)?;
        }
        loaded_scene.scene.advance(start_time)?;
        loaded_scene.scene.set_time(start_time)?;

        // The clock starts paused unless a clip or a WGSL material can change the image over time.
        player.is_playing = watcher.has_file_with_extension("wgsl")
            || skeleton_range(&loaded_scene, None).any(|index| find_playing_clip(&loaded_scene, index).is_some());
        Ok(Self { loaded_scene, document: Some(document), watcher, player })
    }
}

/// Returns the label of the clip that `--clip` selects. `clip_argument` is a label, or else an index or a name.
fn find_clip_label(loaded_scene: &LoadedScene, clip_argument: &str) -> Result<Option<String>> {
    let Some(imported) = loaded_scene.imported_file() else { return Ok(None) };
    let all_clips = || (0..imported.skeletons_per_copy).flat_map(|index| list_clips(loaded_scene, index));
    let clip_id = match all_clips().find(|clip| clip.label == clip_argument) {
        Some(clip) => clip.id,
        None => imported.loaded.prefab.clip(parse_clip_key(clip_argument))?,
    };
    Ok(all_clips().find(|clip| clip.id == clip_id).map(|clip| clip.label))
}

/// Plays the first clip of each model. Where models share a clip label, the earlier model's choice takes priority.
fn play_first_clips(player: &mut Player, loaded_scene: &mut LoadedScene) -> Result<()> {
    for skeleton_index in (0..loaded_scene.skeletons_per_copy()).rev() {
        let first_clip = list_clips(loaded_scene, skeleton_index).next();
        if let Some(clip) = first_clip {
            player.select_clip(loaded_scene, None, Some(clip.label))?;
        }
    }
    Ok(())
}

/// The state of the input that caused an edit.
#[derive(Clone, Copy, PartialEq)]
pub enum Gesture {
    /// A pointer button is down. All edits until its release form one undo step.
    Dragging,
    Finished,
}

/// Edits that have not yet been written to the document's text.
struct PendingEdits {
    settings_path: SettingsPath,
    edits: Vec<Edit>,
}

/// The settings of a demo's object, as a step of the undo history.
struct ObjectSnapshot {
    id: ObjectId,
    settings: Object,
}

/// An open file or demo, with its selection, playback state and pending changes.
pub struct Session {
    pub source: SceneSource,
    pub request: Arc<Request>,
    pub loaded_scene: LoadedScene,
    /// Incremented each time `loaded_scene` is replaced.
    pub scene_revision: u64,
    /// `None` for a demo.
    pub document: Option<Document>,
    pub player: Player,
    pub part_selector: PartSelector,
    pub selection: Option<Selection>,
    /// The error of the latest reload. While it is set, `loaded_scene` is the last scene that loaded successfully.
    pub load_error: Option<String>,
    /// Whether the scene file changed on disk while the document had unsaved edits.
    pub has_disk_conflict: bool,
    /// Whether the scene file has been deleted from disk.
    pub is_file_deleted: bool,
    /// A previously saved scene file for the models that are open without it.
    pub existing_scene_file: Option<PathBuf>,
    pub reload_job: Option<Job<LoadedScene>>,
    /// Whether the text or a watched file has changed since the latest reload started.
    needs_reload: bool,
    /// Whether the latest change was an edit to a valid document, which is undone if the reload fails.
    undo_on_load_error: bool,
    /// Whether the whole text has been replaced since `loaded_scene` was built, so that the addresses of its items may
    /// refer to the wrong entries.
    has_stale_addresses: bool,
    /// The edits of the current drag. The scene previews them, and they are written to the text on release.
    pending_edits: Option<PendingEdits>,
    /// Whether the current drag already has a step in the undo history.
    has_drag_undo_step: bool,
    /// The undo history of a demo. That of a file is part of `document`.
    demo_history: History<ObjectSnapshot>,
    watcher: FileWatcher,
}

impl Session {
    pub fn new(source: SceneSource, request: Arc<Request>, opened: OpenedSource) -> Self {
        let OpenedSource { loaded_scene, document, watcher, player } = opened;
        let generated_document = document.as_ref().filter(|document| !document.has_backing_file());
        let save_path = generated_document.map(|document| document.file.path().to_path_buf());
        Self {
            source,
            request,
            part_selector: PartSelector::new(&loaded_scene),
            loaded_scene,
            scene_revision: 0,
            document,
            player,
            selection: None,
            load_error: None,
            has_disk_conflict: false,
            is_file_deleted: false,
            existing_scene_file: save_path.filter(|path| path.exists()),
            reload_job: None,
            needs_reload: false,
            undo_on_load_error: false,
            has_stale_addresses: false,
            pending_edits: None,
            has_drag_undo_step: false,
            demo_history: History::default(),
            watcher,
        }
    }

    /// Whether closing the session would lose data.
    pub fn has_unsaved_changes(&self) -> bool {
        let is_document_dirty = self.document.as_ref().is_some_and(|document| document.is_dirty);
        is_document_dirty || self.pending_edits.is_some() || self.is_file_deleted
    }

    /// Whether there are edits or file changes that `loaded_scene` has not yet been rebuilt from.
    pub fn is_reload_pending(&self) -> bool {
        self.needs_reload || self.reload_job.is_some() || self.pending_edits.is_some()
    }

    pub fn selected_item_index(&self) -> Option<u32> {
        self.selection.as_ref().map(|selection| selection.item_index)
    }

    /// Selects an item and reads its settings. `None` clears the selection.
    pub fn select_item(&mut self, item_index: Option<u32>) {
        let file = self.document.as_ref().map(|document| &*document.file);
        self.selection = item_index.and_then(|index| Selection::new(&self.loaded_scene, file, index).ok());
    }

    /// Applies `edits`, which the Inspector has already made to `selection`, to the document or to the demo's scene.
    pub fn apply_edits(&mut self, edits: Vec<Edit>, gesture: Gesture) -> Result<()> {
        let (Some(selection), Some(last_edit)) = (&self.selection, edits.last()) else { return Ok(()) };

        if self.document.is_none() {
            let id = selection.object_id;
            let settings = replace_object_settings(&mut self.loaded_scene.scene, id, &selection.object)?;
            if self.next_undo_step(gesture) == UndoStep::New {
                self.demo_history.record_state(ObjectSnapshot { id, settings }, MAX_DEMO_UNDO_STEPS);
            }
            return Ok(());
        }

        if self.has_stale_addresses {
            // Selecting the item again discards the Inspector's changes.
            self.select_item(self.selected_item_index());
            bail!("the edit was not applied, because the scene has not yet been reloaded from its file");
        }

        let settings_path = selection.settings_path.clone().context("a scene file cannot refer to this object")?;
        let is_previewed = gesture == Gesture::Dragging
            && self.reload_job.is_none()
            && selection.try_preview_edit(&mut self.loaded_scene, last_edit);
        self.pending_edits = Some(PendingEdits { settings_path, edits });
        if !is_previewed {
            self.commit_pending_edits(gesture)?;
        }
        Ok(())
    }

    /// Returns how an edit that is made now enters the undo history, and notes whether its drag continues.
    fn next_undo_step(&mut self, gesture: Gesture) -> UndoStep {
        let undo_step = if self.has_drag_undo_step { UndoStep::ExtendPrevious } else { UndoStep::New };
        self.has_drag_undo_step = gesture == Gesture::Dragging;
        undo_step
    }

    /// Writes `pending_edits` to the document's text, and schedules a reload.
    fn commit_pending_edits(&mut self, gesture: Gesture) -> Result<()> {
        let Some(PendingEdits { settings_path, edits }) = self.pending_edits.take() else { return Ok(()) };
        self.needs_reload = true;
        self.undo_on_load_error = self.load_error.is_none();

        let undo_step = self.next_undo_step(gesture);
        if let Some(document) = &mut self.document {
            document.apply_edits(&settings_path, &edits, undo_step)?;
        }
        Ok(())
    }

    pub fn can_step_history(&self, direction: Direction) -> bool {
        match &self.document {
            Some(document) => document.can_step_history(direction),
            None => self.demo_history.can_step(direction),
        }
    }

    /// Undoes or redoes one step.
    pub fn step_history(&mut self, direction: Direction) -> Result<()> {
        self.commit_pending_edits(Gesture::Finished)?;
        if let Some(document) = &mut self.document {
            let result = document.step_history(direction);
            self.mark_text_replaced();
            return result;
        }

        self.demo_history.step(direction, |snapshot| {
            let settings = replace_object_settings(&mut self.loaded_scene.scene, snapshot.id, &snapshot.settings)?;
            anyhow::Ok(ObjectSnapshot { id: snapshot.id, settings })
        })?;
        self.select_item(self.selected_item_index());
        Ok(())
    }

    /// Schedules a reload after the document's whole text has been replaced.
    fn mark_text_replaced(&mut self) {
        self.needs_reload = true;
        self.undo_on_load_error = false;
        self.has_stale_addresses = true;
    }

    pub fn save_document(&mut self, conflict_policy: ConflictPolicy) -> Result<SaveOutcome> {
        let document = self.document.as_mut().context("a demo is generated, and has no file to save")?;
        let outcome = document.save(conflict_policy)?;
        if outcome == SaveOutcome::Saved {
            let path = document.file.path();
            self.source = SceneSource::SceneFile(path.into());
            self.has_disk_conflict = false;
            self.is_file_deleted = false;
            self.existing_scene_file = None;
            self.watcher.add_file(path);
        }
        Ok(outcome)
    }

    /// Replaces the document's text with that on disk. A failure is stored in `load_error`.
    pub fn reload_from_disk(&mut self) {
        self.has_disk_conflict = false;
        if let Some(document) = &mut self.document
            && let Err(error) = document.reload_from_disk()
        {
            self.load_error = Some(format!("{error:#}"));
            self.needs_reload = false;
            self.reload_job = None;
        } else {
            self.mark_text_replaced();
        }
    }

    /// Commits a finished drag, reacts to file changes, and completes and starts reloads. Call this once per frame.
    pub fn update(&mut self, context: &Context) -> Result<()> {
        if !context.input(|input| input.pointer.any_down()) {
            self.commit_pending_edits(Gesture::Finished)?;
            self.has_drag_undo_step = false;
        }
        if self.watcher.take_change_flag() {
            self.handle_file_change();
        }

        let result = match Job::take_result(&mut self.reload_job) {
            Some(Ok(new_scene)) => self.replace_scene(new_scene),
            Some(Err(error)) => self.handle_load_error(error),
            None => Ok(()),
        };
        if self.needs_reload && self.reload_job.is_none() {
            self.start_reload(context);
        }
        result
    }

    fn handle_file_change(&mut self) {
        self.needs_reload = true;
        self.undo_on_load_error = false;
        self.is_file_deleted = self.document.as_ref().is_some_and(Document::is_deleted);

        if self.has_scene_file_changed() {
            if self.has_unsaved_changes() {
                self.has_disk_conflict = true;
            } else {
                self.reload_from_disk();
            }
        }
    }

    fn has_scene_file_changed(&self) -> bool {
        self.document.as_ref().is_some_and(|document| document.has_backing_file() && document.has_changed_on_disk())
    }

    /// Starts building a new scene from the document's current text.
    fn start_reload(&mut self, context: &Context) {
        let Some(document) = &self.document else { return };
        let file = document.file.clone();
        let request = self.request.clone();
        let watcher = self.watcher.clone();
        let limits = self.loaded_scene.scene.limits();

        self.needs_reload = false;
        self.reload_job = Some(Job::spawn(context, move |progress| {
            let mut new_scene = LoadedScene::from_file(&file, &request, limits, &watcher, progress)?;
            // The first plan sorts every object into a cluster, which is too slow for the UI thread.
            drop(new_scene.scene.plan([&new_scene.view])?);
            Ok(new_scene)
        }));
    }

    fn handle_load_error(&mut self, error: anyhow::Error) -> Result<()> {
        if self.needs_reload {
            // The error is obsolete, because the input has changed again.
            return Ok(());
        }
        if self.undo_on_load_error {
            self.step_history(Direction::Undo)?;
            return Err(error.context("the edit was undone"));
        }
        self.load_error = Some(format!("{error:#}"));
        Ok(())
    }

    /// Switches to a reloaded scene, and transfers the playback state, the avatar parts and the selection to it.
    fn replace_scene(&mut self, mut new_scene: LoadedScene) -> Result<()> {
        self.player.restore_playback(&self.loaded_scene, &mut new_scene)?;
        self.part_selector = self.part_selector.recreate_for_scene(&mut new_scene);
        let selected_index = self.selected_item_index().and_then(|index| self.find_matching_item(index, &new_scene));

        // If the file on disk failed to load, the new scene was built from other text, which conflicts with it.
        if self.load_error.is_some() && self.has_scene_file_changed() {
            self.has_disk_conflict = true;
        }
        self.loaded_scene = new_scene;
        self.load_error = None;
        self.scene_revision += 1;
        if !self.needs_reload {
            self.has_stale_addresses = false;
        }

        // Edits made during the reload are not in the new scene, so the Inspector keeps showing their values.
        let previous_selection = self.selection.take();
        self.select_item(selected_index);
        if self.is_reload_pending()
            && let Some(previous) = previous_selection
            && let Some(selection) = &mut self.selection
            && selection.settings_path == previous.settings_path
        {
            selection.object = Object { shape: selection.object.shape.clone(), ..previous.object };
            selection.transform = previous.transform;
        }
        Ok(())
    }

    /// Returns the index in `new_scene` of an item of the current scene: the same index if the name there matches,
    /// or else that of the first item with the same name.
    fn find_matching_item(&self, item_index: u32, new_scene: &LoadedScene) -> Option<u32> {
        let name = &self.loaded_scene.tree.item(item_index).name;
        let new_items = &new_scene.tree.items;
        if new_items.get(item_index as usize).is_some_and(|item| item.name == *name) {
            return Some(item_index);
        }
        if name.is_none() {
            return None;
        }
        new_items.iter().position(|item| item.name == *name).map(|index| index as u32)
    }
}
