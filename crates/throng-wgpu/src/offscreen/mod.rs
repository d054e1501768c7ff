//! A minimal host for tools and tests. It opens a device without a window, and renders to an offscreen image.

mod attachments;
mod canvas;
mod gpu;

pub use attachments::Attachments;
pub use canvas::Canvas;
pub use gpu::Gpu;
