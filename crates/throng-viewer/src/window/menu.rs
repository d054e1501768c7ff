//! The viewer's commands, with their menu items and keyboard shortcuts.

use super::scene::{Direction, Session};
use super::theme;
use eframe::egui::{
    Align, Button, Context, Id, Key, KeyboardShortcut, Label, Layout, MenuBar, Modifiers, RichText, Ui,
};
use throng_demos::{DEMOS, DemoEntry};

/// An action that the user invokes with a menu item, a button or a shortcut.
#[derive(Clone, Copy)]
pub enum Command {
    BrowseFiles,
    OpenDemo(DemoEntry),
    /// Opens the source with this index among those that were opened together.
    OpenListedSource(usize),
    Save,
    Quit,
    Undo,
    Redo,
    ClearSelection,
    TogglePlayback,
    FrameSelection,
    ResetCamera,
    ToggleShaderWindow,
    ToggleHelp,
}

impl Command {
    fn is_enabled(self, session: Option<&Session>) -> bool {
        let Some(session) = session else {
            return matches!(self, Self::BrowseFiles | Self::Quit | Self::ToggleHelp);
        };
        match self {
            Self::Save => session.document.is_some(),
            Self::Undo => session.can_step_history(Direction::Undo),
            Self::Redo => session.can_step_history(Direction::Redo),
            Self::ClearSelection | Self::FrameSelection => session.selection.is_some(),
            _ => true,
        }
    }
}

/// A command's entry in a menu.
pub struct MenuItem {
    command: Command,
    pub label: &'static str,
    pub shortcut: KeyboardShortcut,
}

impl MenuItem {
    const fn new(command: Command, label: &'static str, modifiers: Modifiers, key: Key) -> Self {
        Self { command, label, shortcut: KeyboardShortcut::new(modifiers, key) }
    }
}

/// A drop-down menu of the menu bar.
pub struct Menu {
    title: &'static str,
    pub items: &'static [MenuItem],
}

/// The only menu whose shortcuts also work while a text field or a popup has the keyboard.
const FILE_MENU_TITLE: &str = "File";
const ALTERNATIVE_REDO_SHORTCUT: KeyboardShortcut = KeyboardShortcut::new(Modifiers::COMMAND, Key::Y);

pub const MENUS: [Menu; 5] = [
    Menu {
        title: FILE_MENU_TITLE,
        items: &[
            MenuItem::new(Command::BrowseFiles, "Open…", Modifiers::COMMAND, Key::O),
            MenuItem::new(Command::Save, "Save", Modifiers::COMMAND, Key::S),
            MenuItem::new(Command::Quit, "Quit", Modifiers::COMMAND, Key::Q),
        ],
    },
    Menu {
        title: "Edit",
        items: &[
            MenuItem::new(Command::Undo, "Undo", Modifiers::COMMAND, Key::Z),
            MenuItem::new(Command::Redo, "Redo", Modifiers::COMMAND.plus(Modifiers::SHIFT), Key::Z),
            MenuItem::new(Command::ClearSelection, "Select nothing", Modifiers::NONE, Key::Escape),
        ],
    },
    Menu {
        title: "View",
        items: &[
            MenuItem::new(Command::TogglePlayback, "Play or pause", Modifiers::NONE, Key::Space),
            MenuItem::new(Command::FrameSelection, "Frame the selection", Modifiers::NONE, Key::F),
            MenuItem::new(Command::ResetCamera, "The scene's own camera", Modifiers::NONE, Key::Home),
        ],
    },
    Menu {
        title: "Tools",
        items: &[MenuItem::new(Command::ToggleShaderWindow, "Shaders…", Modifiers::COMMAND, Key::G)],
    },
    Menu { title: "Help", items: &[MenuItem::new(Command::ToggleHelp, "Mouse and keys", Modifiers::NONE, Key::F1)] },
];

/// Consumes the shortcut that was pressed in this frame, if any, and returns its command.
pub fn consume_shortcut(context: &Context) -> Option<Command> {
    // Esc removes the focus from a text field before this function runs, so the previous frame's state counts too.
    let is_typing = context.egui_wants_keyboard_input();
    let was_typing =
        context.data_mut(|data| std::mem::replace(data.get_temp_mut_or_default(Id::unique("typing")), is_typing));
    let is_keyboard_captured = is_typing || was_typing || context.any_popup_open();

    let command = context.input_mut(|input| {
        if !is_keyboard_captured && input.consume_shortcut(&ALTERNATIVE_REDO_SHORTCUT) {
            return Some(Command::Redo);
        }
        let active_menus = MENUS.iter().filter(|menu| !is_keyboard_captured || menu.title == FILE_MENU_TITLE);
        // The order is reversed so that Redo is tested before Undo, whose shortcut also matches Ctrl+Shift+Z.
        let mut items = active_menus.flat_map(|menu| menu.items).rev();
        items.find(|item| input.consume_shortcut(&item.shortcut)).map(|item| item.command)
    })?;

    // Ending text input commits a partly typed value, so that a save includes it.
    context.memory_mut(|memory| memory.stop_text_input());
    Some(command)
}

/// Shows the menu bar, and returns the command that was clicked. `source_names` lists the sources that were opened
/// together.
pub fn show_menu_bar(ui: &mut Ui, session: Option<&Session>, source_names: &[String]) -> Option<Command> {
    let mut command = None;
    MenuBar::new().ui(ui, |ui| {
        ui.spacing_mut().button_padding.x = 7.0;
        for menu in &MENUS {
            ui.menu_button(menu.title, |ui| show_menu_items(ui, menu, session, &mut command));
        }

        let Some(session) = session else { return };
        ui.separator();
        show_source_list(ui, &session.source.display_name(), source_names, &mut command);
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if session.has_unsaved_changes()
                && ui.button(RichText::new("Save your edits").color(theme::HIGHLIGHT)).clicked()
            {
                command = Some(Command::Save);
            }
        });
    });
    command
}

fn show_menu_items(ui: &mut Ui, menu: &Menu, session: Option<&Session>, command: &mut Option<Command>) {
    for item in menu.items {
        let button = Button::new(item.label).shortcut_text(ui.format_shortcut(&item.shortcut));
        if ui.add_enabled(item.command.is_enabled(session), button).clicked() {
            *command = Some(item.command);
        }

        if matches!(item.command, Command::BrowseFiles) {
            ui.menu_button("Demos", |ui| {
                for &entry in DEMOS {
                    if ui.button(entry.name).on_hover_text(entry.description).clicked() {
                        *command = Some(Command::OpenDemo(entry));
                    }
                }
            });
        }
    }
}

/// Shows the name of the open source. If several sources were opened together, the name opens a menu of them.
fn show_source_list(ui: &mut Ui, current_name: &str, source_names: &[String], command: &mut Option<Command>) {
    if source_names.len() <= 1 {
        ui.add(Label::new(RichText::new(current_name).strong()).truncate());
        return;
    }

    ui.menu_button(RichText::new(format!("{current_name}  ({} files)", source_names.len())).strong(), |ui| {
        for (source_index, name) in source_names.iter().enumerate() {
            if ui.selectable_label(name == current_name, name).clicked() {
                *command = Some(Command::OpenListedSource(source_index));
            }
        }
    });
}
