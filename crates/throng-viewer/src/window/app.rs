//! The viewer's top-level state: opens and closes sessions, and executes commands.

use super::dialogs::{show_help, show_progress, show_welcome_screen};
use super::job::Job;
use super::menu::{Command, consume_shortcut, show_menu_bar};
use super::panels::file_browser::{BrowserAction, FileBrowser};
use super::panels::messages::{Notifications, show_messages};
use super::panels::status_bar::show_status_bar;
use super::save::{SaveProgress, SaveState, advance_save, format_save_path};
use super::scene::{Direction, OpenedSource, Session};
use super::theme;
use super::viewport::Viewport;
use super::workspace::Workspace;
use crate::common::options::{SpawnOptions, ViewOptions};
use crate::common::outputs::{check_outputs_against_file, write_outputs};
use crate::common::stats::create_stats_output;
use crate::request::{Request, SceneSource};
use anyhow::Result;
use eframe::egui::{CentralPanel, Context, Frame, Panel, Ui, ViewportCommand, vec2};
use eframe::egui_wgpu::RenderState;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use throng_wgpu::Renderer;

/// The repaint interval while a reload is pending, which keeps its progress current.
const RELOAD_REFRESH_SECONDS: f32 = 0.1;

/// A source, and the options to open it with.
#[derive(Clone)]
struct SourceRequest {
    source: SceneSource,
    request: Arc<Request>,
}

/// An action that ends the current session, and therefore needs confirmation if there are unsaved edits.
enum PendingAction {
    Quit,
    Open(SourceRequest),
}

/// A save that is in progress.
struct PendingSave {
    state: SaveState,
    /// The action to perform after the edits have been saved or discarded.
    next_action: Option<PendingAction>,
}

/// A new session, and a renderer that already has the pipelines for its scene.
struct PreparedSession {
    session: Session,
    renderer: Renderer,
}

/// The whole state of the window.
pub struct Viewer {
    pub session: Option<Session>,
    pub workspace: Workspace,
    /// The request that the viewer was started with.
    initial_request: Arc<Request>,
    /// The sources that were last opened together, which the menu bar lists.
    listed_sources: Vec<SourceRequest>,
    /// All models and scene files that have been listed, which `--stats` must not overwrite.
    opened_paths: BTreeSet<PathBuf>,
    open_job: Option<Job<PreparedSession>>,
    /// Whether `open_job` is loading the first source of `initial_request`. If that fails, the viewer exits.
    is_opening_initial_source: bool,
    pending_save: Option<PendingSave>,
    /// The result to exit with. Once it is set, the window may close.
    exit_result: Option<Result<()>>,
    notifications: Notifications,
    window_title: String,
    /// The name of the adapter and its graphics API.
    device_name: String,
    file_browser: Option<FileBrowser>,
    is_help_open: bool,
}

impl Viewer {
    /// Creates the viewer, and starts opening the first source of `request`.
    pub fn new(context: &Context, render_state: &RenderState, request: Request) -> Result<Self> {
        theme::apply_theme(context);
        let request = Arc::new(request);
        let adapter_info = render_state.adapter.get_info();
        let mut viewer = Self {
            session: None,
            workspace: Workspace::new(Viewport::new(render_state, &request.render_options)?),
            initial_request: request.clone(),
            listed_sources: Vec::new(),
            opened_paths: BTreeSet::new(),
            open_job: None,
            is_opening_initial_source: !request.sources.is_empty(),
            pending_save: None,
            exit_result: None,
            notifications: Notifications::default(),
            window_title: String::new(),
            device_name: format!("{} on {}", adapter_info.name, adapter_info.backend),
            file_browser: None,
            is_help_open: false,
        };
        viewer.open_sources(context, request.sources.clone(), &request);
        Ok(viewer)
    }

    /// Returns the error that closed the window, if any. Otherwise writes the last frame's statistics if requested.
    pub fn shut_down(&mut self) -> Result<()> {
        self.exit_result.take().unwrap_or(Ok(()))?;
        if let Some(path) = &self.initial_request.view_options.stats_path
            && let Some(profile) = self.workspace.dock.frame_history.latest()
        {
            for input_path in &self.opened_paths {
                check_outputs_against_file(&[path], input_path)?;
            }
            write_outputs(&[create_stats_output(path, profile.stats)])?;
        }
        Ok(())
    }

    /// Cancels a request to close the window if there are unsaved edits, and asks whether to save them.
    pub fn intercept_close_request(&mut self, context: &Context) {
        let is_close_requested = context.input(|input| input.viewport().close_requested());
        if is_close_requested && self.exit_result.is_none() && self.has_unsaved_changes() {
            context.send_viewport_cmd(ViewportCommand::CancelClose);
            context.send_viewport_cmd(ViewportCommand::Minimized(false));
            self.request_action(context, PendingAction::Quit);
        }
    }

    /// Runs one frame of the user interface.
    pub fn show(&mut self, ui: &mut Ui) {
        let context = &ui.ctx().clone();
        let result = self.poll_open_job(context).and_then(|()| self.update_session(context));
        self.notifications.report_error(result);

        let has_modal = self.pending_save.is_some() || self.file_browser.is_some() || self.open_job.is_some();
        let shortcut_command = if has_modal { None } else { consume_shortcut(context) };
        self.open_dropped_files(context);

        let menu_command = self.show_bars(ui);
        let welcome_command = self.show_central_area(ui);
        self.show_dialogs(context);

        if let Some(command) = welcome_command.or(menu_command).or(shortcut_command) {
            self.notifications.error = None;
            let result = self.execute_command(context, command);
            self.notifications.report_error(result);
            context.request_repaint();
        }
        let result = self.update_pending_save(context);
        self.notifications.report_error(result);

        if self.session.as_ref().is_some_and(Session::is_reload_pending) {
            context.request_repaint_after_secs(RELOAD_REFRESH_SECONDS);
        }
        self.update_window_title(context);
    }

    /// Shows the menu bar and the status bar, and returns the menu command that was clicked.
    fn show_bars(&mut self, ui: &mut Ui) -> Option<Command> {
        let frame = Frame::new().fill(theme::DARK_BACKGROUND).inner_margin(vec2(8.0, 3.0));
        let session = self.session.as_ref();

        let source_names: Vec<String> = self.listed_sources.iter().map(|listed| listed.source.display_name()).collect();
        let menu_panel = Panel::top("menu").frame(frame).show_separator_line(false);
        let command = menu_panel.show(ui, |ui| show_menu_bar(ui, session, &source_names)).inner;

        Panel::bottom("status").frame(frame).show_separator_line(false).show(ui, |ui| {
            let frame_history = &self.workspace.dock.frame_history;
            show_status_bar(ui, frame_history, session, self.notifications.success.as_ref(), &self.device_name);
        });
        command
    }

    /// Shows the workspace or the welcome screen, with the messages on top. Returns the command that was clicked on
    /// the welcome screen.
    fn show_central_area(&mut self, ui: &mut Ui) -> Option<Command> {
        let mut command = None;
        let viewport_rect = if let Some(session) = &mut self.session {
            self.workspace.show(ui, session, &mut self.notifications)
        } else {
            let panel = CentralPanel::default_margins().show(ui, |ui| {
                if self.open_job.is_none() {
                    command = show_welcome_screen(ui);
                }
            });
            panel.response.rect
        };

        let render_error = self.workspace.viewport.render_error.as_deref();
        let session = self.session.as_mut();
        if let Some(path) = show_messages(ui.ctx(), viewport_rect, session, render_error, &mut self.notifications) {
            self.open_files(ui.ctx(), vec![path]);
        }
        command
    }

    /// Shows the file browser, the progress dialog and the help window, if they are open.
    fn show_dialogs(&mut self, context: &Context) {
        if let Some(action) = self.file_browser.as_mut().and_then(|browser| browser.show(context)) {
            self.file_browser = None;
            if let BrowserAction::Open(paths) = action {
                self.open_files(context, paths);
            }
        }

        let is_open_canceled = self.open_job.as_ref().is_some_and(|job| show_progress(context, &job.progress));
        if is_open_canceled {
            self.open_job = None;
            self.is_opening_initial_source = false;
        }
        show_help(context, &mut self.is_help_open);
    }

    fn update_window_title(&mut self, context: &Context) {
        let title = match &self.session {
            Some(session) if session.has_unsaved_changes() => format!("*{} - Throng", session.source.display_name()),
            Some(session) => format!("{} - Throng", session.source.display_name()),
            None => "Throng".into(),
        };
        if title != self.window_title {
            context.send_viewport_cmd(ViewportCommand::Title(title.clone()));
            self.window_title = title;
        }
    }

    fn execute_command(&mut self, context: &Context, command: Command) -> Result<()> {
        match (command, &mut self.session) {
            (Command::BrowseFiles, session) => {
                let document = session.as_ref().and_then(|session| session.document.as_ref());
                let directory = document.and_then(|document| document.file.path().parent());
                self.file_browser = Some(FileBrowser::new(directory.unwrap_or(Path::new("."))));
            }
            (Command::OpenDemo(entry), _) => {
                let source = SceneSource::Demo { entry, avatar_count: None };
                let request = self.create_interactive_request();
                self.request_action(context, PendingAction::Open(SourceRequest { source, request }));
            }
            (Command::OpenListedSource(index), _) => {
                self.request_action(context, PendingAction::Open(self.listed_sources[index].clone()));
            }
            (Command::Quit, _) => self.request_action(context, PendingAction::Quit),
            (Command::ToggleHelp, _) => self.is_help_open = !self.is_help_open,

            // The remaining commands need a session.
            (_, None) => {}
            (Command::Save, Some(_)) => {
                self.pending_save = Some(PendingSave { state: SaveState::WaitingForReload, next_action: None });
            }
            (Command::Undo, Some(session)) => session.step_history(Direction::Undo)?,
            (Command::Redo, Some(session)) => session.step_history(Direction::Redo)?,
            (Command::ClearSelection, Some(session)) => session.select_item(None),
            (Command::TogglePlayback, Some(session)) => session.player.is_playing = !session.player.is_playing,
            (Command::FrameSelection, Some(_)) => self.workspace.viewport.frame_selection(),
            (Command::ResetCamera, Some(_)) => self.workspace.viewport.reset_camera(),
            (Command::ToggleShaderWindow, Some(_)) => self.workspace.shader_window.toggle(),
        }
        Ok(())
    }

    fn has_unsaved_changes(&self) -> bool {
        self.session.as_ref().is_some_and(Session::has_unsaved_changes)
    }

    /// Returns the options for a source that the user opens from within the window. The initial request's camera
    /// position, clip, start time and copy count apply only to that request's own sources.
    fn create_interactive_request(&self) -> Arc<Request> {
        Arc::new(Request {
            sources: Vec::new(),
            spawn_options: SpawnOptions::default(),
            view_options: ViewOptions {
                camera: None,
                eye: None,
                target: None,
                ..self.initial_request.view_options.clone()
            },
            render_options: self.initial_request.render_options.clone(),
        })
    }

    fn open_dropped_files(&mut self, context: &Context) {
        let paths: Vec<PathBuf> =
            context.input(|input| input.raw.dropped_files.iter().map(|file| file.path().into()).collect());
        if !paths.is_empty() && self.pending_save.is_none() {
            self.file_browser = None;
            self.is_opening_initial_source = false;
            self.open_files(context, paths);
        }
    }

    fn open_files(&mut self, context: &Context, paths: Vec<PathBuf>) {
        self.open_sources(context, SceneSource::from_paths(paths), &self.create_interactive_request());
    }

    /// Lists `sources` in the menu bar, and opens the first one.
    fn open_sources(&mut self, context: &Context, sources: Vec<SceneSource>, request: &Arc<Request>) {
        self.opened_paths.extend(sources.iter().flat_map(SceneSource::paths).cloned());
        self.listed_sources =
            sources.into_iter().map(|source| SourceRequest { source, request: request.clone() }).collect();
        if let Some(first) = self.listed_sources.first() {
            self.request_action(context, PendingAction::Open(first.clone()));
        }
    }

    /// Performs `action`, after asking whether to save if there are unsaved edits.
    fn request_action(&mut self, context: &Context, action: PendingAction) {
        if self.has_unsaved_changes() {
            self.pending_save = Some(PendingSave { state: SaveState::ConfirmingSave, next_action: Some(action) });
        } else {
            self.perform_action(context, action);
        }
    }

    fn perform_action(&mut self, context: &Context, action: PendingAction) {
        match action {
            PendingAction::Quit => self.close_window(context, Ok(())),
            PendingAction::Open(source_request) => self.start_open_job(context, source_request),
        }
    }

    fn close_window(&mut self, context: &Context, exit_result: Result<()>) {
        self.exit_result = Some(exit_result);
        context.send_viewport_cmd(ViewportCommand::Close);
    }

    /// Loads a source and builds its pipelines on a background thread. The current session stays open meanwhile.
    fn start_open_job(&mut self, context: &Context, SourceRequest { source, request }: SourceRequest) {
        let viewport = &self.workspace.viewport;
        let gpu = viewport.renderer.gpu.clone();
        let target = viewport.renderer.target;
        let tier = viewport.settings.tier;
        let job_context = context.clone();

        self.open_job = Some(Job::spawn(context, move |progress| {
            let mut renderer = Renderer::with_tier(&gpu.adapter, &gpu.device, target, tier)?;
            let mut opened = OpenedSource::open(&source, &request, renderer.limits(), &job_context, progress)?;

            progress.set("Building pipelines", 0.85);
            let loaded_scene = &mut opened.loaded_scene;
            renderer.warm_up(&mut loaded_scene.scene.plan([&loaded_scene.view])?)?;
            Ok(PreparedSession { session: Session::new(source, request, opened), renderer })
        }));
    }

    /// Switches to the new session if `open_job` has completed.
    fn poll_open_job(&mut self, context: &Context) -> Result<()> {
        match Job::take_result(&mut self.open_job) {
            Some(Ok(PreparedSession { session, renderer })) => {
                self.workspace.reset_for_session(&session, renderer);
                self.session = Some(session);
                self.is_opening_initial_source = false;
                self.notifications.error = None;
            }
            Some(Err(error)) if self.is_opening_initial_source => self.close_window(context, Err(error)),
            Some(Err(error)) => return Err(error),
            None => {}
        }
        Ok(())
    }

    /// Lets the session process edits and reloads. A failure cancels the pending save.
    fn update_session(&mut self, context: &Context) -> Result<()> {
        let Some(session) = &mut self.session else { return Ok(()) };
        let previous_revision = session.scene_revision;
        if let Err(error) = session.update(context) {
            self.pending_save = None;
            return Err(error);
        }

        if session.scene_revision != previous_revision {
            self.workspace.outline.invalidate_rows();
        }
        Ok(())
    }

    /// Runs one frame of the pending save, and performs its next action when it completes. A failure cancels both.
    fn update_pending_save(&mut self, context: &Context) -> Result<()> {
        let (Some(save), Some(session)) = (self.pending_save.take(), &mut self.session) else { return Ok(()) };
        let progress = advance_save(context, session, save.state)?;
        if !matches!(progress, SaveProgress::Pending(state) if state == save.state) {
            context.request_repaint();
        }

        match progress {
            SaveProgress::Pending(state) => {
                self.pending_save = Some(PendingSave { state, ..save });
                return Ok(());
            }
            SaveProgress::Canceled => return Ok(()),
            SaveProgress::Saved => {
                self.notifications.report_success(context, format!("Saved {}", format_save_path(session)));
            }
            SaveProgress::Discarded => self.notifications.success = None,
        }
        if let Some(action) = save.next_action {
            self.perform_action(context, action);
        }
        Ok(())
    }
}
