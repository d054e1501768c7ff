//! The confirmation and progress dialogs, the help window and the welcome screen.

use super::job::Progress;
use super::menu::{Command, MENUS};
use eframe::egui::{
    Align, Align2, Button, Context, Frame, Grid, Id, Label, Layout, Modal, ProgressBar, RichText, Ui, Window, vec2,
};
use throng_demos::DEMOS;

/// The controls that have no menu item, as pairs of an effect and its input.
const NAVIGATION_CONTROLS: [(&str, &str); 7] = [
    ("Select; again for a part", "Click"),
    ("Orbit", "Drag"),
    ("Look around", "Right drag"),
    ("Pan", "Middle drag, or Shift and drag"),
    ("Zoom", "Wheel"),
    ("Fly; down and up", "W A S D; Q E. Shift is faster"),
    ("Search the outline", "Ctrl+F"),
];

/// The user's response to a confirmation dialog.
#[derive(Clone, Copy)]
pub enum Answer {
    Save,
    Discard,
    Replace,
    Cancel,
}

impl Answer {
    fn label(self) -> &'static str {
        match self {
            Self::Save => "Save",
            Self::Discard => "Discard",
            Self::Replace => "Replace it",
            Self::Cancel => "Cancel",
        }
    }
}

pub fn create_modal(context: &Context, name: &str) -> Modal {
    Modal::new(Id::unique(name)).frame(Frame::popup(&context.global_style()).inner_margin(14))
}

/// Shows a modal dialog with a button for each of `answers`, and returns the answer in the frame when one is chosen.
/// Dismissing the dialog counts as [`Answer::Cancel`].
///
/// The first answer must not lose data. Its button has the same position in every dialog, so a double click can
/// activate it in two consecutive dialogs.
pub fn show_confirmation(context: &Context, title: &str, text: &str, answers: &[Answer]) -> Option<Answer> {
    const WIDTH: f32 = 400.0;
    const BUTTON_HEIGHT: f32 = 24.0;

    let mut chosen_answer = None;
    let modal = create_modal(context, title).show(context, |ui| {
        ui.set_width(WIDTH);
        ui.heading(title);
        ui.label(text);
        ui.add_space(10.0);
        ui.allocate_ui_with_layout(vec2(WIDTH, BUTTON_HEIGHT), Layout::right_to_left(Align::Center), |ui| {
            for (index, &answer) in answers.iter().enumerate() {
                let button = Button::new(answer.label()).selected(index == 0).min_size(vec2(70.0, BUTTON_HEIGHT));
                if ui.add(button).clicked() {
                    chosen_answer = Some(answer);
                }
            }
        });
    });

    if modal.should_close() && chosen_answer.is_none() {
        return Some(Answer::Cancel);
    }
    chosen_answer
}

/// Shows the progress of opening a source. Returns whether the user has clicked Cancel.
pub fn show_progress(context: &Context, progress: &Progress) -> bool {
    const REFRESH_SECONDS: f32 = 0.25;

    let state = progress.state();
    context.request_repaint_after_secs(REFRESH_SECONDS);
    let modal = create_modal(context, "progress").show(context, |ui| {
        ui.set_width(360.0);
        ui.heading("Opening");
        ui.add(Label::new(state.message).truncate());
        ui.add(ProgressBar::new(state.fraction).desired_height(8.0));
        ui.button(Answer::Cancel.label()).clicked()
    });
    modal.inner
}

/// Shows the list of mouse and keyboard controls while `is_open` is true.
pub fn show_help(context: &Context, is_open: &mut bool) {
    let show_row = |ui: &mut Ui, effect: &str, input: &str| {
        ui.label(effect);
        ui.weak(input);
        ui.end_row();
    };

    let window = Window::new("Mouse and keys").open(is_open).collapsible(false).resizable(false);
    window.pivot(Align2::CENTER_CENTER).default_pos(context.content_rect().center()).show(context, |ui| {
        Grid::new("keys").spacing([24.0, 2.0]).show(ui, |ui| {
            for (effect, input) in NAVIGATION_CONTROLS {
                show_row(ui, effect, input);
            }
            for item in MENUS.iter().flat_map(|menu| menu.items) {
                show_row(ui, item.label, &context.format_shortcut(&item.shortcut));
            }
        });
    });
}

/// Shows the contents of a window that has no scene, and returns the command that was clicked.
pub fn show_welcome_screen(ui: &mut Ui) -> Option<Command> {
    let mut command = None;
    ui.vertical_centered(|ui| {
        ui.add_space((ui.available_height() / 2.0 - 200.0).max(0.0));
        ui.label(RichText::new("Throng").size(36.0).strong());
        ui.weak("Drop a .gltf or .glb model, or a .throng.toml scene file, on this window.");
        ui.add_space(12.0);
        if ui.add(Button::new("Open a file…").selected(true).min_size(vec2(160.0, 30.0))).clicked() {
            command = Some(Command::BrowseFiles);
        }

        ui.add_space(24.0);
        ui.weak("Or open a demo");
        for &entry in DEMOS {
            let button =
                Button::new(RichText::new(entry.name).strong()).right_text(RichText::new(entry.description).weak());
            if ui.add_sized(vec2(ui.available_width().min(600.0), 28.0), button.truncate()).clicked() {
                command = Some(Command::OpenDemo(entry));
            }
        }
    });
    command
}
