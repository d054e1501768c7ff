//! The demos in a browser. `page/` has the controls, and this crate renders into its canvas.
#![cfg(target_arch = "wasm32")]

mod surface;

use surface::CanvasSurface;
use throng::glam::{DVec2, DVec3};
use throng::{Batching, Camera, Culling, Scene, Stats, View};
use throng_demos::{DEMOS, Demo, OrbitCamera, find_ground_target};
use wasm_bindgen::prelude::*;
use web_sys::HtmlCanvasElement;

#[wasm_bindgen(start)]
fn install_console_logging() -> Result<(), JsError> {
    console_error_panic_hook::set_once();
    console_log::init_with_level(log::Level::Warn).map_err(|error| JsError::new(&error.to_string()))
}

/// An entry of the page's demo menu.
#[wasm_bindgen(getter_with_clone)]
pub struct DemoInfo {
    /// The name that [`Player::load_demo`] takes.
    pub name: String,
    /// One sentence that describes the demo.
    pub description: String,
}

/// Lists every demo. The first is the default.
#[wasm_bindgen]
pub fn list_demos() -> Vec<DemoInfo> {
    DEMOS.iter().map(|entry| DemoInfo { name: entry.name.into(), description: entry.description.into() }).collect()
}

/// The fields of [`Stats`] that the page displays.
#[wasm_bindgen]
pub struct FrameStats {
    /// The number of objects in the scene.
    pub objects: usize,
    /// The number of objects that pass culling.
    pub visible_objects: usize,
    /// The number of draw calls, including those of shadow maps.
    pub draw_calls: usize,
    /// The number of triangles in those draws. It is a float, because a `u64` would become a `BigInt`.
    pub triangles: f64,
    /// The number of skeletons that were evaluated.
    pub skeletons_posed: usize,
    /// The number of skin matrices that were computed.
    pub skin_matrices: usize,
    /// The number of bytes that were uploaded.
    pub upload_bytes: usize,
}

impl From<Stats> for FrameStats {
    fn from(stats: Stats) -> Self {
        Self {
            objects: stats.objects,
            visible_objects: stats.visible_objects,
            draw_calls: stats.draw_calls,
            triangles: stats.triangles as f64,
            skeletons_posed: stats.skeletons_posed,
            skin_matrices: stats.skin_matrices,
            upload_bytes: stats.upload_bytes,
        }
    }
}

/// A demo with its scene and camera state.
struct RunningDemo {
    scene: Scene,
    demo: Box<dyn Demo>,
    view: View,
    /// The aspect ratio for which the demo created the view's camera.
    aspect_ratio: f32,
    /// The user's orbit camera. It replaces the demo's camera after the first input.
    orbit: Option<OrbitCamera>,
}

/// Runs demos in a canvas.
#[wasm_bindgen]
pub struct Player {
    surface: CanvasSurface,
    running: Option<RunningDemo>,
    /// Whether objects share draws.
    pub is_batching_enabled: bool,
}

#[wasm_bindgen]
impl Player {
    /// Opens WebGPU if `allow_webgpu` is true and the browser supports it, and otherwise WebGL2.
    ///
    /// # Errors
    ///
    /// Fails if the browser provides no suitable adapter, device or surface.
    pub async fn open(canvas: HtmlCanvasElement, allow_webgpu: bool) -> Result<Player, JsError> {
        Ok(Self { surface: CanvasSurface::open(canvas, allow_webgpu).await?, running: None, is_batching_enabled: true })
    }

    /// Returns `WebGPU` or `WebGL2`.
    pub fn api_name(&self) -> String {
        self.surface.api_name().into()
    }

    /// Builds the demo `name`. If `is_time_frozen` is true, LODs switch without a cross-fade, as in a still image.
    /// Otherwise all pipelines are compiled in advance.
    ///
    /// # Errors
    ///
    /// Fails if there is no demo `name`, or if building its scene or pipelines fails.
    pub fn load_demo(&mut self, name: &str, is_time_frozen: bool) -> Result<(), JsError> {
        let entry = DEMOS.iter().find(|entry| entry.name == name);
        let entry = entry.ok_or_else(|| JsError::new(&format!("there is no demo named {name:?}")))?;
        // WebAssembly memory never shrinks, so the previous scene is dropped before the next one is built.
        self.running = None;
        let mut scene = Scene::new(self.surface.renderer.limits());
        let demo = (entry.build)(&mut scene)?;
        let aspect_ratio = 1.0;
        let mut view = demo.create_view(aspect_ratio);
        view.culling = Culling::All;
        if is_time_frozen {
            view.lod.fade_frames = 0;
        } else {
            self.surface.renderer.warm_up(&mut scene.plan([&view])?)?;
        }
        self.running = Some(RunningDemo { scene, demo, view, aspect_ratio, orbit: None });
        Ok(())
    }

    /// Renders the demo at time `seconds`, with a size in device pixels. Returns `None` if no demo is loaded.
    ///
    /// # Errors
    ///
    /// Fails if the surface or the device is lost, or if the device is out of memory.
    pub fn render_frame(&mut self, seconds: f32, width: u32, height: u32) -> Result<Option<FrameStats>, JsError> {
        let Some(RunningDemo { scene, demo, view, aspect_ratio, orbit }) = &mut self.running else { return Ok(None) };
        let canvas_aspect_ratio = width.max(1) as f32 / height.max(1) as f32;
        if *aspect_ratio != canvas_aspect_ratio {
            *aspect_ratio = canvas_aspect_ratio;
            view.camera = demo.create_view(canvas_aspect_ratio).camera;
        }
        view.set_pixel_height(height);
        demo.update(scene, view, seconds)?;
        if let Some(orbit) = orbit {
            orbit.apply_to_camera(&mut view.camera);
        }
        view.batching = if self.is_batching_enabled { Batching::Auto } else { Batching::Off };

        let plan = scene.plan([&*view])?;
        let stats = plan.stats();
        self.surface.render(plan, view, demo.background_color(), [width, height])?;
        Ok(Some(stats.into()))
    }

    /// Orbits the camera for a drag of `delta_x` and `delta_y` CSS pixels, and zooms in by `zoom_steps` wheel steps.
    pub fn move_camera(&mut self, delta_x: f64, delta_y: f64, zoom_steps: f64) {
        if let Some(RunningDemo { scene, view, orbit, .. }) = &mut self.running {
            let orbit = orbit.get_or_insert_with(|| OrbitCamera::new(&view.camera, find_pivot(scene, &view.camera)));
            orbit.rotate_around_pivot(DVec2::new(delta_x, delta_y));
            orbit.zoom(zoom_steps);
        }
    }

    /// Returns to the demo's camera.
    pub fn reset_camera(&mut self) {
        if let Some(running) = &mut self.running {
            running.orbit = None;
            running.view.camera = running.demo.create_view(running.aspect_ratio).camera;
        }
    }
}

/// Returns the point to orbit. For a camera outside the scene's bounds, it is on the view axis at the distance of the
/// scene's center. Otherwise it is the ground in front of the camera.
fn find_pivot(scene: &Scene, camera: &Camera) -> DVec3 {
    let eye = camera.position;
    match scene.bounds().map(|corners| corners.map(DVec3::from)) {
        Some([min, max]) if eye.clamp(min, max) != eye => {
            eye + camera.forward().as_dvec3() * eye.distance(min.midpoint(max))
        }
        _ => find_ground_target(camera),
    }
}
