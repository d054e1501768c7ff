//! Throng's interactive viewer and scene file editor: the window of `throng view` and `throng demo`.
//!
//! [`run`] opens the window for a [`Request`]. The window needs the cargo feature `window`, which is on by default.
//!
//! [`common`] holds the code that the viewer shares with the `throng` command, so that a scene looks the same in the
//! window and in a rendered image. It is always built, and does not depend on a windowing library.

pub mod common;
mod request;
#[cfg(feature = "window")]
mod window;

pub use request::{Outcome, Request, SceneSource};

/// Opens the viewer, and blocks until the user closes it. Returns immediately if no window is available.
///
/// # Errors
///
/// Fails if the window or its device cannot be created, if the first of `request.sources` cannot be loaded, or if
/// the statistics file cannot be written on exit.
pub fn run(request: Request) -> anyhow::Result<Outcome> {
    if request.render_options.gles_form.is_some() {
        return Ok(Outcome::NoWindow { reason: "--gles has no window" });
    }

    cfg_select! {
        feature = "window" => window::run(request),
        _ => Ok(Outcome::NoWindow {
            reason: "this program has no window, since it was built without the cargo feature `viewer`",
        }),
    }
}
