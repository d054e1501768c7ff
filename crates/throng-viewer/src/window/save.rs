//! The state machine of a save, which can span several frames and dialogs.

use super::dialogs::{Answer, show_confirmation};
use super::scene::{ConflictPolicy, SaveOutcome, Session};
use anyhow::Result;
use eframe::egui::Context;

/// What an unfinished save is waiting for.
#[derive(Clone, Copy, PartialEq)]
pub enum SaveState {
    /// The user is asked whether to save or discard the edits.
    ConfirmingSave,
    /// The last edit must load successfully before it is written.
    WaitingForReload,
    /// The user is asked whether to replace a file that another program has written.
    ConfirmingOverwrite,
}

/// The result of one frame of a save.
pub enum SaveProgress {
    Pending(SaveState),
    Saved,
    Discarded,
    Canceled,
}

/// Returns the path that `session` is saved to, for messages.
pub fn format_save_path(session: &Session) -> String {
    session.document.as_ref().map(|document| document.file.path().display().to_string()).unwrap_or_default()
}

/// Runs one frame of a save that is in `state`: shows its dialog, or writes the file.
pub fn advance_save(context: &Context, session: &mut Session, state: SaveState) -> Result<SaveProgress> {
    let answer = match state {
        SaveState::WaitingForReload if session.is_reload_pending() => None,
        SaveState::WaitingForReload => return write_document(session, ConflictPolicy::Abort),
        SaveState::ConfirmingSave => {
            let text = format!("They would be saved to {}.", format_save_path(session));
            show_confirmation(context, "Save your edits?", &text, &[Answer::Save, Answer::Discard, Answer::Cancel])
        }
        SaveState::ConfirmingOverwrite => {
            let has_backing_file = session.document.as_ref().is_some_and(|document| document.has_backing_file());
            let title = if has_backing_file { "The file has changed on disk" } else { "The file exists already" };
            let text = format!("Saving replaces the current contents of {}.", format_save_path(session));
            show_confirmation(context, title, &text, &[Answer::Cancel, Answer::Replace])
        }
    };

    Ok(match answer {
        None => SaveProgress::Pending(state),
        Some(Answer::Save) => SaveProgress::Pending(SaveState::WaitingForReload),
        Some(Answer::Replace) => write_document(session, ConflictPolicy::Overwrite)?,
        Some(Answer::Discard) => SaveProgress::Discarded,
        Some(Answer::Cancel) => SaveProgress::Canceled,
    })
}

fn write_document(session: &mut Session, conflict_policy: ConflictPolicy) -> Result<SaveProgress> {
    Ok(match session.save_document(conflict_policy)? {
        SaveOutcome::Saved => SaveProgress::Saved,
        SaveOutcome::Conflict => SaveProgress::Pending(SaveState::ConfirmingOverwrite),
    })
}
