//! The panels and windows around the viewport.

mod batch_report;
pub mod dock;
pub mod file_browser;
mod frame_history;
pub mod inspector;
pub mod messages;
pub mod outline;
mod performance;
pub mod shader_window;
pub mod status_bar;
pub mod timeline;
pub mod toolbar;
