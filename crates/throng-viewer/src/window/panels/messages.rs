//! Error messages and prompts, which are shown over the bottom of the viewport.

use crate::window::scene::Session;
use crate::window::theme;
use crate::window::widgets::{show_alert, show_alert_with_footer, show_note};
use anyhow::Result;
use eframe::egui::{Align2, Area, Context, Id, Order, Rect, Ui};
use std::path::PathBuf;

/// A confirmation that the status bar shows for a few seconds.
pub struct SuccessMessage {
    pub text: String,
    /// When the action completed, in seconds of egui's clock.
    pub time: f64,
}

/// The results of the user's most recent actions.
#[derive(Default)]
pub struct Notifications {
    pub error: Option<String>,
    pub success: Option<SuccessMessage>,
}

impl Notifications {
    /// Displays the error of `result`, if it has one.
    pub fn report_error(&mut self, result: Result<()>) {
        if let Err(error) = result {
            self.error = Some(format!("{error:#}"));
        }
    }

    pub fn report_success(&mut self, context: &Context, text: String) {
        self.success = Some(SuccessMessage { text, time: context.input(|input| input.time) });
    }
}

/// Shows all current messages. Returns the path of a scene file if the user has chosen to open it.
pub fn show_messages(
    context: &Context,
    viewport_rect: Rect,
    session: Option<&mut Session>,
    render_error: Option<&str>,
    notifications: &mut Notifications,
) -> Option<PathBuf> {
    const MARGIN: f32 = 8.0;

    let load_error = session.as_ref().and_then(|session| session.load_error.as_deref());
    let scene_error = load_error.or(render_error).map(String::from);
    let session_with_prompt = session.filter(|session| {
        session.has_disk_conflict || session.is_file_deleted || session.existing_scene_file.is_some()
    });
    let is_file_hovering = context.input(|input| !input.raw.hovered_files.is_empty());
    if scene_error.is_none() && session_with_prompt.is_none() && notifications.error.is_none() && !is_file_hovering {
        return None;
    }

    let mut path_to_open = None;
    let area = Area::new(Id::unique("messages")).pivot(Align2::LEFT_BOTTOM).order(Order::Foreground);
    area.fixed_pos(viewport_rect.shrink(MARGIN).left_bottom()).show(context, |ui| {
        ui.set_width((viewport_rect.width() - 2.0 * MARGIN).max(200.0));
        if is_file_hovering {
            show_alert(ui, theme::ACCENT, "Drop the file to open it.");
        }
        if let Some(error) = scene_error {
            show_alert_with_footer(ui, theme::ERROR, &error, |ui| {
                show_note(ui, "The last valid image is shown until this is fixed.");
            });
        }
        if let Some(session) = session_with_prompt {
            show_disk_state_prompt(ui, session);
            path_to_open = show_existing_scene_file_prompt(ui, session);
        }
        if let Some(error) = notifications.error.clone() {
            show_alert_with_footer(ui, theme::ERROR, &error, |ui| {
                if ui.button("Dismiss").clicked() {
                    notifications.error = None;
                }
            });
        }
    });
    path_to_open
}

/// Warns if the scene file has been deleted, or if it has changed on disk while there are unsaved edits.
fn show_disk_state_prompt(ui: &mut Ui, session: &mut Session) {
    if session.is_file_deleted {
        show_alert(ui, theme::WARNING, "The scene file has been deleted from disk. Saving writes it again.");
    } else if session.has_disk_conflict {
        let text = "The scene file has changed on disk, and you have unsaved edits.";
        show_alert_with_footer(ui, theme::WARNING, text, |ui| {
            ui.horizontal(|ui| {
                if ui.button("Load the file").clicked() {
                    session.reload_from_disk();
                }
                if ui.button("Keep my edits").clicked() {
                    session.has_disk_conflict = false;
                }
            });
        });
    }
}

/// Offers to open the scene file that was previously saved for the open model. Returns its path if the user accepts.
fn show_existing_scene_file_prompt(ui: &mut Ui, session: &mut Session) -> Option<PathBuf> {
    let file_name = session.existing_scene_file.as_ref()?.file_name().unwrap_or_default();
    let text = format!("This is the unedited model. Its saved edits are in {}.", file_name.display());

    let mut path_to_open = None;
    show_alert_with_footer(ui, theme::ACCENT, &text, |ui| {
        ui.horizontal(|ui| {
            if ui.button("Open them").clicked() {
                path_to_open = session.existing_scene_file.take();
            } else if ui.button("Dismiss").clicked() {
                session.existing_scene_file = None;
            }
        });
    });
    path_to_open
}
