//! Moves the viewport's orbit camera in response to the mouse and the keyboard.

use crate::window::scene::Session;
use eframe::egui::{Key, PointerButton, Response, Ui};
use throng::Camera;
use throng::glam::{DVec2, DVec3, Vec3, Vec4};
use throng_demos::OrbitCamera;

/// The movement keys, and their directions in view space.
const MOVEMENT_KEYS: [(Key, DVec3); 6] = [
    (Key::W, DVec3::NEG_Z),
    (Key::S, DVec3::Z),
    (Key::A, DVec3::NEG_X),
    (Key::D, DVec3::X),
    (Key::Q, DVec3::NEG_Y),
    (Key::E, DVec3::Y),
];

// Movement speeds are in multiples of the orbit distance per second.
const MOVEMENT_SPEED: f64 = 0.75;
const FAST_MOVEMENT_SPEED: f64 = 3.0;

const SCROLL_POINTS_PER_ZOOM_STEP: f32 = 50.0;
/// Converts the natural logarithm of a pinch gesture's scale factor to zoom steps.
const PINCH_ZOOM_SENSITIVITY: f32 = 6.0;

/// Applies this frame's input to `orbit`, and returns whether it has moved. `response` is that of the viewport.
pub fn apply_navigation_input(
    orbit: &mut OrbitCamera,
    ui: &Ui,
    response: &Response,
    camera: &Camera,
    delta_seconds: f32,
) -> bool {
    let is_shift_down = ui.input(|input| input.modifiers.shift);

    let drag_delta = DVec2::new(response.drag_delta().x.into(), response.drag_delta().y.into());
    if response.dragged_by(PointerButton::Secondary) {
        orbit.rotate_in_place(drag_delta);
    } else if response.dragged_by(PointerButton::Middle) || is_shift_down {
        // This scale keeps the point at the pivot under the pointer.
        let pan_scale = 2.0 / f64::from(camera.projection.y_axis.y * response.rect.height());
        orbit.translate_local(DVec3::new(-drag_delta.x, drag_delta.y, 0.0) * pan_scale);
    } else {
        orbit.rotate_around_pivot(drag_delta);
    }

    let zoom_steps = if response.hovered() { read_zoom_steps(ui) } else { 0.0 };
    orbit.zoom(zoom_steps.into());

    let direction = read_movement_direction(ui);
    let speed = if is_shift_down { FAST_MOVEMENT_SPEED } else { MOVEMENT_SPEED };
    orbit.translate_local(direction * f64::from(delta_seconds) * speed);
    if direction != DVec3::ZERO {
        // A held key generates no input events that would cause a repaint.
        ui.request_repaint();
    }

    drag_delta != DVec2::ZERO || zoom_steps != 0.0 || direction != DVec3::ZERO
}

fn read_zoom_steps(ui: &Ui) -> f32 {
    ui.input(|input| {
        input.smooth_scroll_delta.y / SCROLL_POINTS_PER_ZOOM_STEP + input.zoom_delta().ln() * PINCH_ZOOM_SENSITIVITY
    })
}

/// Returns the sum of the directions of the held movement keys. The keys are ignored while a text field or a modal
/// dialog has the keyboard, and as part of a shortcut.
fn read_movement_direction(ui: &Ui) -> DVec3 {
    let has_modal = ui.memory(|memory| memory.top_modal_layer().is_some());
    if has_modal || ui.egui_wants_keyboard_input() || ui.input(|input| input.modifiers.command) {
        return DVec3::ZERO;
    }
    ui.input(|input| MOVEMENT_KEYS.iter().filter(|(key, _)| input.key_down(*key)).map(|(_, direction)| direction).sum())
}

/// Moves `orbit` so that the selected object and its descendants fill the viewport. Returns false, and does nothing,
/// if none of them has a bounding sphere.
pub fn orbit_to_selection(orbit: &mut OrbitCamera, camera: &Camera, session: &Session) -> bool {
    const MARGIN_FACTOR: f32 = 1.1;

    let Some(selection) = &session.selection else { return false };
    let objects = session.loaded_scene.collect_subtree(selection.object_id);
    let spheres: Vec<Vec4> = objects.iter().filter_map(|&id| session.loaded_scene.scene.sphere(id).ok()?).collect();
    if spheres.is_empty() {
        return false;
    }

    // A sphere's center is in `xyz`, and its radius is in `w`.
    let min = spheres.iter().map(|sphere| sphere.truncate() - sphere.w).fold(Vec3::INFINITY, Vec3::min);
    let max = spheres.iter().map(|sphere| sphere.truncate() + sphere.w).fold(Vec3::NEG_INFINITY, Vec3::max);
    let center = min.midpoint(max);
    let radius = spheres.iter().map(|sphere| sphere.truncate().distance(center) + sphere.w).fold(0.0, f32::max);

    // A sphere fills the narrower field of view at distance radius / sin(fov / 2).
    let half_fov_cotangent = camera.projection.x_axis.x.max(camera.projection.y_axis.y);
    let distance = MARGIN_FACTOR * radius * half_fov_cotangent.hypot(1.0);
    orbit.set_pivot(center.into(), distance.into());
    true
}
