//! The modal dialog for choosing files to open.

use crate::window::dialogs::create_modal;
use crate::window::theme;
use crate::window::widgets::{is_submitted, show_note};
use eframe::egui::text::{CCursor, CCursorRange};
use eframe::egui::{Align, Atom, Button, Context, Frame, Layout, RichText, ScrollArea, TextEdit, Ui, vec2};
use std::path::{Path, PathBuf};

const SUPPORTED_EXTENSIONS: [&str; 3] = ["gltf", "glb", "toml"];
const ROW_HEIGHT: f32 = 20.0;

/// How the user has closed the dialog.
pub enum BrowserAction {
    Open(Vec<PathBuf>),
    Cancel,
}

/// A subdirectory or a file in the current directory.
#[derive(Clone)]
struct DirectoryEntry {
    path: PathBuf,
    is_file: bool,
}

/// The state of the open dialog.
pub struct FileBrowser {
    directory: PathBuf,
    /// The subdirectories, followed by the supported files, each in alphabetical order.
    entries: Vec<DirectoryEntry>,
    /// The contents of the path field.
    path_text: String,
    selected_files: Vec<PathBuf>,
    error: Option<String>,
    is_first_frame: bool,
}

impl FileBrowser {
    pub fn new(directory: &Path) -> Self {
        let mut browser = Self {
            directory: directory.into(),
            entries: Vec::new(),
            path_text: String::new(),
            selected_files: Vec::new(),
            error: None,
            is_first_frame: true,
        };
        // Appending "." makes an empty path refer to the working directory.
        browser.change_directory(&std::path::absolute(directory.join(".")).unwrap_or_default());
        browser
    }

    /// Shows the dialog. Returns an action in the frame when the user closes it.
    pub fn show(&mut self, context: &Context) -> Option<BrowserAction> {
        let size = (context.content_rect().size() - vec2(60.0, 180.0)).min(vec2(600.0, 360.0));
        let modal = create_modal(context, "browser").show(context, |ui| {
            ui.set_width(size.x);
            ui.heading("Open");
            let path_action = ui.horizontal(|ui| self.show_path_bar(ui)).inner;

            let list_frame = Frame::new().fill(theme::DARK_BACKGROUND).corner_radius(4).inner_margin(4);
            let list_action = list_frame.show(ui, |ui| self.show_entries(ui, size.y)).inner;
            if let Some(error) = &self.error {
                ui.colored_label(theme::ERROR, error);
            }

            let button_action = ui.horizontal(|ui| self.show_buttons(ui)).inner;
            button_action.or(list_action).or(path_action)
        });

        if modal.should_close() && modal.inner.is_none() {
            return Some(BrowserAction::Cancel);
        }
        modal.inner
    }

    fn show_path_bar(&mut self, ui: &mut Ui) -> Option<BrowserAction> {
        if let Some(parent) = self.directory.parent().map(Path::to_path_buf)
            && ui.button("Up").clicked()
        {
            self.change_directory(&parent);
        }

        let text_edit = TextEdit::singleline(&mut self.path_text).desired_width(f32::INFINITY).margin(vec2(6.0, 3.0));
        let mut output = text_edit.show(ui);
        let response = output.response.response.clone().accessible_name("Path");
        if response.changed() {
            self.selected_files.clear();
        }
        let was_submitted = is_submitted(ui, &response);
        let action = if was_submitted { self.open_typed_path() } else { None };

        // With the whole text selected, typing replaces it with a path that is relative to the current directory.
        if std::mem::take(&mut self.is_first_frame) || was_submitted {
            response.request_focus();
            let whole_text = CCursorRange::two(CCursor::new(0), CCursor::new(self.path_text.chars().count()));
            output.state.cursor.set_char_range(Some(whole_text));
            output.state.store(ui.ctx(), response.id);
        }
        action
    }

    fn show_entries(&mut self, ui: &mut Ui, height: f32) -> Option<BrowserAction> {
        let scroll_area = ScrollArea::vertical()
            .id_salt(&self.directory)
            .auto_shrink(false)
            .min_scrolled_height(height)
            .max_height(height);

        let mut clicked_entry = None;
        let mut is_double_click = false;
        scroll_area.show_rows(ui, ROW_HEIGHT, self.entries.len(), |ui, visible_rows| {
            for entry in &self.entries[visible_rows] {
                let name = entry.path.file_name().unwrap_or_default().to_string_lossy();
                let text =
                    if entry.is_file { RichText::new(name) } else { RichText::new(name + "/").color(theme::ACCENT) };
                let is_selected = self.selected_files.contains(&entry.path);
                let button = Button::selectable(is_selected, (text, Atom::grow())).truncate();
                let response = ui.add(button.min_size(vec2(ui.available_width(), ROW_HEIGHT)));
                if response.clicked() {
                    clicked_entry = Some(entry.clone());
                    is_double_click = response.double_clicked();
                }
            }
            if self.entries.is_empty() {
                ui.weak("This directory has no models or scene files.");
            }
        });

        let DirectoryEntry { path, is_file } = clicked_entry?;
        if !is_file {
            // The first click of a double click has already changed the directory.
            if !is_double_click {
                self.change_directory(&path);
            }
        } else if is_double_click && self.selected_files == [path.as_path()] {
            return Some(BrowserAction::Open(vec![path]));
        } else {
            self.select_file(ui, path);
        }
        None
    }

    fn show_buttons(&mut self, ui: &mut Ui) -> Option<BrowserAction> {
        show_note(ui, "Ctrl+click selects several models, to show side by side.");
        let mut action = None;
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if ui.add(Button::new("Open").selected(true)).accessible_name("Open the file").clicked() {
                action = if self.selected_files.is_empty() {
                    self.open_typed_path()
                } else {
                    Some(BrowserAction::Open(self.selected_files.clone()))
                };
            }
            if ui.button("Cancel").clicked() {
                action = Some(BrowserAction::Cancel);
            }
        });
        action
    }

    /// Makes `path` the only selected file. With Ctrl held, toggles it within the selection instead.
    fn select_file(&mut self, ui: &Ui, path: PathBuf) {
        self.path_text = path.display().to_string();
        if !ui.input(|input| input.modifiers.command) {
            self.selected_files = vec![path];
        } else if self.selected_files.contains(&path) {
            self.selected_files.retain(|selected| *selected != path);
        } else {
            self.selected_files.push(path);
        }
    }

    /// Lists `directory`. If it cannot be read, sets `error` and keeps the current directory.
    fn change_directory(&mut self, directory: &Path) {
        match list_directory(directory) {
            Ok(entries) => {
                self.entries = entries;
                self.directory = directory.into();
                // Joining an empty path appends a separator.
                self.path_text = directory.join("").display().to_string();
                self.error = None;
                self.selected_files.clear();
            }
            Err(error) => self.error = Some(format!("{}: {error}", directory.display())),
        }
    }

    /// Opens the file or changes to the directory that the path field names. A leading `~` is the home directory.
    fn open_typed_path(&mut self) -> Option<BrowserAction> {
        // File managers add quotes when they copy a path.
        let typed_path = Path::new(self.path_text.trim().trim_matches(['"', '\'']));
        let path = match (typed_path.strip_prefix("~"), std::env::home_dir()) {
            (Ok(relative_path), Some(home_directory)) => home_directory.join(relative_path),
            _ => self.directory.join(typed_path),
        };

        match path.metadata() {
            Ok(metadata) if metadata.is_dir() => self.change_directory(&path),
            Ok(_) => return Some(BrowserAction::Open(vec![path])),
            Err(error) => self.error = Some(format!("{}: {error}", path.display())),
        }
        None
    }
}

/// Returns the subdirectories and the supported files of `directory`, except for hidden ones.
fn list_directory(directory: &Path) -> std::io::Result<Vec<DirectoryEntry>> {
    let mut entries = Vec::new();
    for entry in directory.read_dir()?.flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(b".") {
            continue;
        }
        let path = entry.path();
        let is_file = !path.is_dir();
        let extension = path.extension().unwrap_or_default();
        if !is_file || SUPPORTED_EXTENSIONS.iter().any(|supported| extension.eq_ignore_ascii_case(supported)) {
            entries.push(DirectoryEntry { path, is_file });
        }
    }
    entries.sort_by_cached_key(|entry| (entry.is_file, entry.path.to_string_lossy().to_lowercase()));
    Ok(entries)
}
