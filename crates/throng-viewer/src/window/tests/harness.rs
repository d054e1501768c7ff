//! Drives the viewer through its widgets without a display, and reads back the pixels that it renders.

use crate::common::options::{RenderOptions, ViewOptions};
use crate::request::{Request, SceneSource};
use crate::window::app::Viewer;
use crate::window::create_wgpu_setup;
use crate::window::scene::Session;
use eframe::egui::{self, Event, Key, Modifiers, Pos2, Role, Ui, ViewportCommand, ViewportEvent, ViewportId, vec2};
use eframe::egui_wgpu::RendererOptions;
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use egui_kittest::wgpu::{WgpuTestRenderer, create_render_state};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use throng::Color;
use throng::glam::DVec3;

pub const BACKGROUND: [u8; 3] = [1, 2, 3];
/// The camera is this far from the origin along +Z, and looks at the origin.
const CAMERA_DISTANCE: f32 = 8.0;
const HALF_FOV_DEGREES: f32 = 20.0;
/// It only prevents a failing test from hanging.
const TIMEOUT: Duration = Duration::from_secs(60);

/// wgpu reports a long wait for the GL context as a deadlock, so the tests run one at a time.
static DEVICE_LOCK: Mutex<()> = Mutex::new(());

/// A file that is dropped on the window.
#[derive(Debug)]
struct DroppedPath(PathBuf);

impl egui::DroppedFile for DroppedPath {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        Err("the viewer reads files by their paths".into())
    }
}

/// A viewer in a simulated window.
pub struct ViewerHarness {
    /// The viewer is created in the first frame.
    pub window: Harness<'static, Option<Viewer>>,
    _device_guard: MutexGuard<'static, ()>,
}

impl ViewerHarness {
    /// Opens `path` with unlit shading, and waits until the viewport appears.
    pub fn open(path: PathBuf) -> Self {
        let device_guard = DEVICE_LOCK.lock().unwrap_or_else(PoisonError::into_inner);
        let request = Request {
            sources: SceneSource::from_paths(vec![path]),
            view_options: ViewOptions {
                eye: Some(DVec3::Z * f64::from(CAMERA_DISTANCE)),
                target: Some(DVec3::ZERO),
                unlit: true,
                ..ViewOptions::default()
            },
            render_options: RenderOptions {
                sample_count: Some(1),
                background: Some(Color::srgb(0x010203)),
                ..RenderOptions::default()
            },
            ..Request::default()
        };

        let render_state = create_render_state(create_wgpu_setup(), RendererOptions::PREDICTABLE);
        let builder = Harness::builder()
            .with_size([1100.0, 800.0])
            .with_step_dt(0.1)
            .renderer(WgpuTestRenderer::from_render_state(render_state.clone()))
            .with_render_cursor(false);
        let run_frame = move |ui: &mut Ui, viewer: &mut Option<Viewer>| {
            let viewer = viewer.get_or_insert_with(|| Viewer::new(ui.ctx(), &render_state, request.clone()).unwrap());
            viewer.intercept_close_request(ui.ctx());
            viewer.show(ui);
        };

        let mut harness = Self { window: builder.build_ui_state(run_frame, None), _device_guard: device_guard };
        harness.wait_for_label("Viewport");
        harness
    }

    fn viewer(&self) -> &Viewer {
        self.window.state().as_ref().unwrap()
    }

    fn selected_item_index(&self) -> Option<u32> {
        self.viewer().session.as_ref().unwrap().selected_item_index()
    }

    #[track_caller]
    pub fn assert_frame_counts(&self, visible_object_count: usize, draw_count: usize) {
        let stats = self.viewer().workspace.dock.frame_history.latest().unwrap().stats;
        assert_eq!([stats.visible_objects, stats.draw_calls], [visible_object_count, draw_count]);
    }

    /// Runs frames until `condition` holds and no reload is pending.
    #[track_caller]
    pub fn wait_until(&mut self, condition: impl Fn(&mut Self) -> bool) {
        let start_time = Instant::now();
        self.window.run_steps(3);
        while !condition(self) || self.viewer().session.as_ref().is_some_and(Session::is_reload_pending) {
            assert!(start_time.elapsed() < TIMEOUT, "the condition was not met within {TIMEOUT:?}");
            std::thread::sleep(Duration::from_millis(30));
            self.window.step();
        }
        self.window.run_steps(2);
    }

    #[track_caller]
    pub fn wait_until_idle(&mut self) {
        self.wait_until(|_| true);
    }

    /// Whether the label of any widget contains `text`.
    pub fn has_label(&self, text: &str) -> bool {
        self.window.query_all_by_label_contains(text).next().is_some()
    }

    #[track_caller]
    pub fn wait_for_label(&mut self, text: &str) {
        self.wait_until(|harness| harness.has_label(text));
    }

    /// Clicks the last widget that has `label`.
    #[track_caller]
    pub fn click(&mut self, label: &str) {
        self.window.get_all_by_label(label).last().unwrap().click();
        self.wait_until_idle();
    }

    #[track_caller]
    pub fn select_option(&mut self, combo_box_label: &str, option_label: &str) {
        self.window.get_by_role_and_label(Role::ComboBox, combo_box_label).click();
        self.window.run_steps(3);
        self.click(option_label);
    }

    /// Replaces the contents of a text field, and presses Enter.
    #[track_caller]
    pub fn enter_text(&mut self, field_label: &str, text: &str) {
        self.click(field_label);
        self.press_with_ctrl(Key::A);
        self.window.event(Event::Text(text.into()));
        self.window.key_press(Key::Enter);
        self.wait_until_idle();
    }

    pub fn press_with_ctrl(&mut self, key: Key) {
        self.window.key_press_modifiers(Modifiers::COMMAND, key);
        self.wait_until_idle();
    }

    pub fn drag_pointer(&mut self, start: Pos2, end: Pos2) {
        self.window.hover_at(start);
        self.window.drag_at(start);
        for step in 1..=3 {
            self.window.hover_at(start.lerp(end, step as f32 / 3.0));
        }
        self.window.drop_at(end);
        self.wait_until_idle();
    }

    pub fn drop_file(&mut self, path: PathBuf) {
        self.window.input_mut().dropped_files.push(Arc::new(DroppedPath(path)));
    }

    /// Returns the window position at which the initial camera shows the world position (`x`, 0, 0).
    pub fn project_x(&self, x: f32) -> Pos2 {
        let rect = self.window.get_by_label("Viewport").rect();
        rect.center() + vec2(x / CAMERA_DISTANCE / HALF_FOV_DEGREES.to_radians().tan() * rect.height() / 2.0, 0.0)
    }

    /// Clicks the object at (`x`, 0, 0), and waits until the selection changes.
    pub fn select_object_at(&mut self, x: f32) {
        let position = self.project_x(x);
        let previous_index = self.selected_item_index();
        self.drag_pointer(position, position);
        self.wait_until(|harness| harness.selected_item_index() != previous_index);
    }

    /// Renders the window, and returns the color at (x, 0, 0) for each of `x_values`.
    pub fn sample_colors<const N: usize>(&mut self, x_values: [f32; N]) -> [[u8; 3]; N] {
        let image = self.window.render().unwrap();
        x_values.map(|x| {
            let position = self.project_x(x);
            let [r, g, b, _] = image.get_pixel(position.x as u32, position.y as u32).0;
            [r, g, b]
        })
    }

    /// Clicks the window's close button, and returns whether the viewer lets the window close.
    pub fn try_close(&mut self) -> bool {
        self.window.input_mut().viewports.entry(ViewportId::ROOT).or_default().events.push(ViewportEvent::Close);
        self.window.step();
        let commands = &self.window.output().viewport_output[&ViewportId::ROOT].commands;
        let is_canceled = commands.contains(&ViewportCommand::CancelClose);
        self.window.run_steps(3);
        !is_canceled
    }
}
