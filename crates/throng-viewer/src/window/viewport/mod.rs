//! The viewport: the widget that displays the scene, and handles camera navigation and selection by clicking.

mod captions;
mod coloring;
mod navigation;
mod occlusion_image;
mod overlays;
mod profile;
mod render_targets;
mod renderer;
mod settings;

pub use coloring::ColorMode;
pub use profile::{FrameProfile, FrameStage};
pub use settings::ViewportSettings;

use super::scene::{Content, LoadedScene, NEAR_PLANE_FRACTION, Session};
use crate::common::camera::{TargetedCamera, aspect_ratio, set_aspect_ratio, set_near_plane};
use crate::common::options::RenderOptions;
use anyhow::Result;
use captions::show_captions;
use eframe::egui::{Response, Role, Sense, TextureHandle, TextureOptions, Ui, WidgetInfo};
use eframe::egui_wgpu::RenderState;
use navigation::{apply_navigation_input, orbit_to_selection};
use overlays::{AvatarBounds, OverlayPainter};
use profile::FrameTimer;
use renderer::{DisplayOptions, ViewportRenderer};
use std::task::Poll;
use throng::{Camera, Throttle};
use throng_demos::{OrbitCamera, find_ground_target};
use throng_wgpu::Renderer;

/// Limits the time step after a stall, so that animation and camera movement do not jump.
const MAX_DELTA_SECONDS: f32 = 0.25;
/// The present shader interprets a selection mask that is 1 pixel wide as absent.
const MIN_IMAGE_DIMENSION: u32 = 2;

/// The camera that is used for culling while culling is frozen.
#[derive(Clone, Copy)]
struct FrozenCamera {
    camera: Camera,
    /// The distance to the camera's target, which sets the size of the frustum overlay.
    target_distance: f64,
}

/// The result of updating the viewport for one frame.
struct FrameOutput {
    /// The camera that the image is seen from.
    camera: Camera,
    /// `None` if the previous image was reused.
    profile: Option<FrameProfile>,
}

/// The viewport's renderer, camera and settings.
pub struct Viewport {
    pub renderer: ViewportRenderer,
    pub settings: ViewportSettings,
    /// The error that prevented the last frame from being rendered.
    pub render_error: Option<String>,
    /// The camera that the user controls. While it is `None`, the viewport follows the scene's camera.
    orbit: Option<OrbitCamera>,
    frozen_camera: Option<FrozenCamera>,
    /// The session's scene revision in the previous frame.
    scene_revision: u64,
    occlusion_texture: Option<TextureHandle>,
    /// Whether the next frame moves the camera to show the whole selection.
    is_framing_requested: bool,
}

impl Viewport {
    pub fn new(render_state: &RenderState, options: &RenderOptions) -> Result<Self> {
        let renderer = ViewportRenderer::new(render_state, options)?;
        Ok(Self {
            settings: ViewportSettings::new(options, renderer.backend.tier()),
            renderer,
            render_error: None,
            orbit: None,
            frozen_camera: None,
            scene_revision: 0,
            occlusion_texture: None,
            is_framing_requested: false,
        })
    }

    /// Discards the state of the previous session, and renders with `backend` from now on.
    pub fn reset(&mut self, backend: Renderer) {
        self.renderer.backend = backend;
        self.renderer.clear_scene_state();
        self.orbit = None;
        self.frozen_camera = None;
        self.settings.is_culling_frozen = false;
        self.render_error = None;
        self.scene_revision = 0;
    }

    /// Returns to the scene's camera.
    pub fn reset_camera(&mut self) {
        self.orbit = None;
    }

    /// Moves the camera in the next frame so that the selection fills the viewport.
    pub fn frame_selection(&mut self) {
        self.is_framing_requested = true;
    }

    /// Fills `ui` with the viewport. Returns the frame's profile if a new image was rendered.
    pub fn show(&mut self, ui: &mut Ui, session: &mut Session) -> Option<FrameProfile> {
        let (rect, response) = ui.allocate_exact_size(ui.available_size(), Sense::CLICK | Sense::DRAG);
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, "Viewport"));
        if self.scene_revision != session.scene_revision {
            self.scene_revision = session.scene_revision;
            self.renderer.clear_scene_state();
        }

        let result = self.update_frame(ui, &response, session);
        self.render_error = result.as_ref().err().map(|error| format!("{error:#}"));

        // After an error this presents the last image that was rendered.
        let painter = ui.painter_at(rect);
        if let Some(render_targets) = &self.renderer.render_targets {
            painter.add(render_targets.create_present_shape(rect));
        }

        let output = result.ok()?;
        self.draw_overlays(&OverlayPainter::new(&painter, rect, output.camera), session);
        show_captions(ui, rect, &self.settings, session, self.occlusion_texture.as_ref());
        output.profile
    }

    /// Advances the clock, moves the camera, renders the scene and handles clicks.
    fn update_frame(&mut self, ui: &Ui, response: &Response, session: &mut Session) -> Result<FrameOutput> {
        let max_dimension = self.renderer.backend.limits().max_texture_size;
        let exact_size: [f32; 2] = (response.rect.size() * ui.pixels_per_point()).into();
        let size = exact_size.map(|dimension| (dimension.round() as u32).clamp(MIN_IMAGE_DIMENSION, max_dimension));
        let delta_seconds = ui.input(|input| input.stable_dt.min(MAX_DELTA_SECONDS));

        let mut timer = FrameTimer::start();
        session.player.advance_clock(&mut session.loaded_scene, delta_seconds, aspect_ratio(size))?;
        timer.record_interval(FrameStage::Edit);

        let camera = self.update_camera(ui, response, session, aspect_ratio(size), delta_seconds)?;
        self.update_view(session, camera, size);

        let options = DisplayOptions {
            size,
            tier: self.settings.tier,
            debug_camera: self.frozen_camera.map(|_| camera),
            color_mode: self.settings.color_mode,
            selected_object: session.selection.as_ref().map(|selection| selection.object_id),
            collect_drawn_objects: self.settings.show_bounds,
            capture_occlusion_buffer: self.settings.show_occlusion_buffer,
        };
        let profile = self.renderer.render_frame(session, options, timer)?;
        if profile.is_some() {
            let image = self.renderer.occlusion_image.take();
            self.occlusion_texture = image.map(|image| ui.load_texture("occlusion", image, TextureOptions::NEAREST));
        }

        // Any rendered frame requests another, because an LOD fade continues without further input.
        if profile.is_some() || session.player.is_playing {
            ui.request_repaint();
        }
        self.update_picking(ui, response, session)?;
        Ok(FrameOutput { camera, profile })
    }

    /// Applies the user's navigation, updates `frozen_camera`, and returns the camera to render from.
    fn update_camera(
        &mut self,
        ui: &Ui,
        response: &Response,
        session: &Session,
        aspect_ratio: f32,
        delta_seconds: f32,
    ) -> Result<Camera> {
        let TargetedCamera { mut camera, target } = match &session.loaded_scene.content {
            Content::Demo { demo_scene, .. } => {
                TargetedCamera { camera: demo_scene.view.camera, target: find_ground_target(&demo_scene.view.camera) }
            }
            Content::File(file) => file.create_initial_camera(&session.request.view_options, aspect_ratio)?,
        };
        let is_file = session.loaded_scene.imported_file().is_some();

        let mut orbit = self.orbit.unwrap_or_else(|| OrbitCamera::new(&camera, target));
        let has_framed =
            std::mem::take(&mut self.is_framing_requested) && orbit_to_selection(&mut orbit, &camera, session);
        let has_moved = apply_navigation_input(&mut orbit, ui, response, &camera, delta_seconds);
        // A file's initial camera depends on the scene's bounds, so it would jump when an edit changes them.
        let must_hold_position = is_file && session.is_reload_pending();

        if self.orbit.is_some() || has_framed || has_moved || must_hold_position {
            self.orbit = Some(orbit);
            orbit.apply_to_camera(&mut camera);
            if is_file {
                set_near_plane(&mut camera, NEAR_PLANE_FRACTION * orbit.distance);
            }
        }
        set_aspect_ratio(&mut camera, aspect_ratio);

        if !self.settings.is_culling_frozen {
            self.frozen_camera = None;
        } else if self.frozen_camera.is_none() {
            self.frozen_camera = Some(FrozenCamera { camera, target_distance: orbit.distance });
        }
        Ok(camera)
    }

    /// Copies the culling camera and the toolbar's settings to the session's view.
    fn update_view(&self, session: &mut Session, camera: Camera, size @ [_, height]: [u32; 2]) {
        let settings = &self.settings;
        let view_options = &session.request.view_options;
        let LoadedScene { view, scene, content, .. } = &mut session.loaded_scene;

        view.camera = self.frozen_camera.map_or(camera, |frozen| frozen.camera);
        view.batching = settings.batching;
        view.culling = settings.culling;
        view.throttle =
            settings.is_throttling_enabled.then_some(Throttle { pixels: settings.throttle_tolerance, height });
        view.shadows = match content {
            _ if !settings.has_shadows || view_options.unlit => None,
            Content::Demo { demo_scene, .. } => demo_scene.demo.create_view(aspect_ratio(size)).shadows,
            Content::File(file) => file.select_shadows(view_options, &view.camera, scene),
        };
    }

    /// Starts a pick query on a click, and changes the selection when the query completes.
    fn update_picking(&mut self, ui: &Ui, response: &Response, session: &mut Session) -> Result<()> {
        if response.clicked()
            && let Some(pointer_position) = response.interact_pointer_pos()
        {
            let pixel = (pointer_position - response.rect.min) * ui.pixels_per_point();
            self.renderer.start_pick(&session.loaded_scene, [pixel.x as u32, pixel.y as u32])?;
        }
        if self.renderer.has_pending_pick() {
            ui.request_repaint();
        }

        if let Poll::Ready(result) = self.renderer.poll_pick(&session.loaded_scene) {
            let selected_index = session.selected_item_index();
            let item_index = result?.and_then(|object| session.loaded_scene.resolve_click(object, selected_index));
            session.select_item(item_index);
        }
        Ok(())
    }

    fn draw_overlays(&self, painter: &OverlayPainter, session: &Session) {
        let scene = &session.loaded_scene.scene;
        let avatar_bounds =
            if session.selection.is_some() { AvatarBounds::AllParts } else { AvatarBounds::LargestPartOnly };
        painter.draw_bounding_spheres(scene, &self.renderer.drawn_objects, avatar_bounds);

        if self.settings.show_portals {
            painter.draw_cells_and_portals(scene);
        }
        if let Some(frozen) = &self.frozen_camera {
            painter.draw_frustum(&frozen.camera, frozen.target_distance);
        }
    }
}
