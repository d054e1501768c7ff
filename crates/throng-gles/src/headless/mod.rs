//! A minimal host for tools and tests. It creates an EGL context with no display, and renders to an offscreen target.

mod canvas;
mod egl_context;
mod render_target;

pub use canvas::Canvas;
pub use egl_context::Context;
