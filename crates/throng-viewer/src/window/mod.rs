//! The viewer's window.
//!
//! Each module imports only from those before it in this list:
//!
//! 1. `job`, `theme` and `widgets` are utilities.
//! 2. `scene` holds the open file or demo, and applies edits and reloads to it.
//! 3. `viewport` renders the scene, and controls the camera.
//! 4. `menu`, `dialogs` and `panels` are the rest of the user interface.
//! 5. `workspace` lays out the panels, and `save` and `app` execute commands.

mod app;
mod dialogs;
mod job;
mod menu;
mod panels;
mod save;
mod scene;
#[cfg(test)]
mod tests;
mod theme;
mod viewport;
mod widgets;
mod workspace;

use crate::request::{Outcome, Request};
use anyhow::{Result, anyhow};
use app::Viewer;
use eframe::egui::{Context, Ui, ViewportBuilder};
use eframe::egui_wgpu::{WgpuSetup, WgpuSetupCreateNew};
use std::sync::Arc;
use throng_wgpu::Tier;
use throng_wgpu::offscreen::Gpu;

// Window sizes are in logical pixels.
const DEFAULT_WINDOW_SIZE: [u32; 2] = [1440, 900];
const MIN_WINDOW_SIZE: [f32; 2] = [480.0, 320.0];
const MAX_WINDOW_DIMENSION: u32 = 8192;

/// Adapts the viewer to eframe.
struct EframeApp<'a> {
    viewer: Viewer,
    /// Receives the viewer's result on exit, because eframe does not return the app to its caller.
    exit_result: &'a mut Result<()>,
}

impl eframe::App for EframeApp<'_> {
    fn logic(&mut self, context: &Context, _frame: &mut eframe::Frame) {
        self.viewer.intercept_close_request(context);
    }

    fn ui(&mut self, ui: &mut Ui, _frame: &mut eframe::Frame) {
        self.viewer.show(ui);
    }

    fn on_exit(&mut self) {
        *self.exit_result = self.viewer.shut_down();
    }
}

/// Selects the same adapter as the offscreen commands, and requests its highest tier so that the user can switch
/// between tiers at run time.
fn create_wgpu_setup() -> WgpuSetup {
    let mut setup = WgpuSetupCreateNew::without_display_handle();
    setup.device_descriptor =
        Arc::new(|adapter| Gpu::describe_device(adapter, Tier::detect(adapter, &adapter.limits())));

    if let Ok(name) = std::env::var("WGPU_ADAPTER_NAME") {
        setup.native_adapter_selector = Some(Arc::new(move |adapters, _surface| {
            let pattern = name.to_lowercase();
            let adapter = adapters.iter().find(|adapter| adapter.get_info().name.to_lowercase().contains(&pattern));
            adapter.cloned().ok_or_else(|| format!("no adapter matches WGPU_ADAPTER_NAME={name:?}"))
        }));
    }
    setup.into()
}

/// Opens the window, and runs its event loop until it closes.
pub fn run(request: Request) -> Result<Outcome> {
    let size = request.render_options.size.unwrap_or(DEFAULT_WINDOW_SIZE);
    let size = size.map(|dimension| dimension.min(MAX_WINDOW_DIMENSION) as f32);
    let viewport = ViewportBuilder::default().with_inner_size(size).with_min_inner_size(MIN_WINDOW_SIZE);
    // Dithering would change the pixels of the rendered image.
    let mut options = eframe::NativeOptions { viewport, dithering: false, ..Default::default() };
    options.wgpu_options.wgpu_setup = create_wgpu_setup();

    let mut exit_result = Ok(());
    let event_loop_result = eframe::run_native(
        "Throng",
        options,
        Box::new(|creation_context| {
            let render_state = creation_context.wgpu_render_state.as_ref().ok_or("the window has no wgpu device")?;
            let viewer = Viewer::new(&creation_context.egui_ctx, render_state, request)?;
            Ok(Box::new(EframeApp { viewer, exit_result: &mut exit_result }))
        }),
    );

    match event_loop_result {
        Ok(()) => exit_result.map(|()| Outcome::Closed),
        Err(eframe::Error::WinitEventLoop(_)) => {
            Ok(Outcome::NoWindow { reason: "there is no display to open a window on" })
        }
        Err(eframe::Error::AppCreation(error)) => Err(anyhow!(error)),
        Err(error) => Err(anyhow!("cannot open a window: {error}")),
    }
}
