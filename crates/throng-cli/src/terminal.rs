//! Progress indicators and safe text output for the terminal. Progress is drawn on stderr, and only if that is a
//! terminal.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::fmt::Display;
use std::time::Duration;

const SPINNER_INTERVAL: Duration = Duration::from_millis(100);

/// Escapes all control characters except newlines and tabs, so that text from a file cannot inject terminal commands.
pub fn escape_control_characters(text: impl Display) -> String {
    let mut escaped = String::new();
    for character in text.to_string().replace("\r\n", "\n").chars() {
        if character.is_control() && !matches!(character, '\n' | '\t') {
            escaped.extend(character.escape_debug());
        } else {
            escaped.push(character);
        }
    }
    escaped
}

/// Shows a spinner and the elapsed time while `task` runs. `task` must not print anything.
pub fn run_with_spinner<T>(message: impl Display, task: impl FnOnce() -> T) -> T {
    let spinner = apply_style(ProgressBar::new_spinner(), "{spinner} {elapsed:>3} {wide_msg}", message);
    if !spinner.is_hidden() {
        spinner.enable_steady_tick(SPINNER_INTERVAL);
    }
    task()
}

/// Shows `message` until the result is dropped. Unlike a spinner it has no thread, so it does not affect benchmarks.
pub fn show_status_line(message: impl Display) -> ProgressBar {
    let status_line = apply_style(ProgressBar::no_length(), "{wide_msg}", message);
    status_line.tick();
    status_line
}

/// Creates a progress bar that is cleared when it is dropped. It has no thread, and redraws only when it advances.
pub fn create_progress_bar(message: impl Display, step_count: u32) -> ProgressBar {
    apply_style(ProgressBar::new(step_count.into()), "{msg} {wide_bar} {pos}/{len}", message)
}

fn apply_style(bar: ProgressBar, template: &str, message: impl Display) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the templates are valid");
    bar.with_style(style).with_message(escape_control_characters(message)).with_finish(ProgressFinish::AndClear)
}
