//! The camera of the `street` demo, which moves along an avenue toward the towers.

use super::grid::{self, CURB_HEIGHT, GRID_SPACING, ROAD_WIDTH};
use throng::glam::{Vec3, camera::rh::proj::directx, vec3};
use throng::{Camera, Shadows, View};

/// The grid-space X coordinate of the path, which is between the trees and the shops.
const PATH_X: f32 = -5.0 * GRID_SPACING + ROAD_WIDTH / 2.0 + 2.3;
const START_Z: f32 = 405.0;
/// The distance after which the camera returns to the start, in meters.
const PATH_LENGTH: f32 = 1200.0;
/// The camera's speed, in meters per second.
const SPEED: f32 = 1.5;
/// The camera's height above the sidewalk, in meters.
const EYE_HEIGHT: f32 = 1.65;

/// Returns the camera's position and its look-at target at the time `seconds`.
pub fn compute_eye_and_target(seconds: f32) -> [Vec3; 2] {
    let z = START_Z - (SPEED * seconds).rem_euclid(PATH_LENGTH);
    let path_point = |z: f32| grid::world_from_local(PATH_X, z).translation + Vec3::Y * (CURB_HEIGHT + EYE_HEIGHT);
    [path_point(z), path_point(z - 30.0) + vec3(-7.0 - 6.0 * (0.3 * seconds).sin(), 4.0, 0.0)]
}

/// Creates the view at time 0, with occlusion culling enabled.
pub fn create_view(aspect: f32) -> View {
    let [eye, target] = compute_eye_and_target(0.0);
    let projection = directx::perspective_infinite_reverse(55f32.to_radians(), aspect, 0.2);
    let mut view = View::new(Camera::new(projection).look_at(eye, target));
    view.culling = throng::Culling::All;
    view.shadows = Some(Shadows { cascades: 4, size: 2048, distance: 400.0 });
    view
}
