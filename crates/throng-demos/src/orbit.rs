//! An orbit camera controller for interactive viewers.

use std::f64::consts::FRAC_PI_2;
use throng::Camera;
use throng::glam::{DQuat, DVec2, DVec3, EulerRot};

/// The rotation about the pivot for each logical pixel of a drag, in radians.
const RADIANS_PER_PIXEL: f64 = 0.005;
/// The speed of a rotation in place, relative to that of a rotation about the pivot.
const IN_PLACE_SPEED_FACTOR: f64 = 0.6;
/// The factor that one notch of the mouse wheel applies to the distance.
const ZOOM_FACTOR_PER_NOTCH: f64 = 0.85;
const MIN_DISTANCE: f64 = 1e-9;
const MAX_DISTANCE: f64 = 1e9;

/// The position and orientation of a camera that looks at a pivot point, with +Y up.
#[derive(Clone, Copy)]
pub struct OrbitCamera {
    pivot: DVec3,
    /// The distance from the camera to the pivot, in world units.
    pub distance: f64,
    /// The rotation about the Y axis, in radians.
    yaw: f64,
    /// The rotation about the camera's X axis, in radians from -pi/2 to pi/2.
    pitch: f64,
}

impl OrbitCamera {
    /// Creates a controller with the position and direction of `camera`, which must look at `pivot`.
    pub fn new(camera: &Camera, pivot: DVec3) -> Self {
        let (yaw, pitch, _) = camera.rotation.as_dquat().normalize().to_euler(EulerRot::YXZ);
        Self { pivot, distance: pivot.distance(camera.position), yaw, pitch }
    }

    /// Rotates the camera about the pivot. `drag` is the pointer's movement in logical pixels.
    pub fn rotate_around_pivot(&mut self, drag: DVec2) {
        self.yaw -= drag.x * RADIANS_PER_PIXEL;
        self.pitch = (self.pitch - drag.y * RADIANS_PER_PIXEL).clamp(-FRAC_PI_2, FRAC_PI_2);
    }

    /// Rotates the camera without moving it, which moves the pivot. `drag` is in logical pixels.
    pub fn rotate_in_place(&mut self, drag: DVec2) {
        let eye = self.eye_position();
        self.rotate_around_pivot(drag * IN_PLACE_SPEED_FACTOR);
        self.pivot += eye - self.eye_position();
    }

    /// Moves the camera toward the pivot by `notches` of the mouse wheel, or away from it if `notches` is negative.
    pub fn zoom(&mut self, notches: f64) {
        self.set_pivot(self.pivot, self.distance * ZOOM_FACTOR_PER_NOTCH.powf(notches));
    }

    /// Sets the pivot and the distance to it, and keeps the view direction. `distance` is clamped to 1e-9..=1e9.
    pub fn set_pivot(&mut self, pivot: DVec3, distance: f64) {
        self.pivot = pivot;
        self.distance = distance.clamp(MIN_DISTANCE, MAX_DISTANCE);
    }

    /// Moves the camera and the pivot by `offset`, which is in camera space and in multiples of `distance`.
    pub fn translate_local(&mut self, offset: DVec3) {
        self.pivot += self.rotation() * offset * self.distance;
    }

    /// Writes the position and the rotation to `camera`.
    pub fn apply_to_camera(&self, camera: &mut Camera) {
        camera.position = self.eye_position();
        camera.rotation = self.rotation().as_quat();
    }

    fn eye_position(&self) -> DVec3 {
        self.pivot + self.rotation() * DVec3::Z * self.distance
    }

    fn rotation(&self) -> DQuat {
        DQuat::from_euler(EulerRot::YXZ, self.yaw, self.pitch, 0.0)
    }
}

/// Returns a pivot on the view axis of `camera`. For a camera above the plane y = 0 that looks down, it is the
/// intersection with that plane. The height is taken as at least 1, and the distance is at most 10 times the height.
pub fn find_ground_target(camera: &Camera) -> DVec3 {
    let forward = camera.forward().as_dvec3();
    camera.position + forward * camera.position.y.abs().max(1.0) / (-forward.y).max(0.1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use throng::glam::dvec3;

    #[test]
    fn orbit_camera_keeps_pivot_when_orbiting_and_position_when_rotating_in_place() {
        let eye = dvec3(30.0, 20.0, -40.0);
        let ground = dvec3(5.0, 0.0, 5.0);
        let mut camera = Camera::perspective(1.0, 1.0).look_at(eye, ground);
        let mut orbit = OrbitCamera::new(&camera, find_ground_target(&camera));
        orbit.apply_to_camera(&mut camera);
        assert!(camera.position.distance(eye) < 1e-3);

        orbit.rotate_around_pivot(DVec2::new(300.0, 50.0));
        orbit.zoom(2.0);
        orbit.apply_to_camera(&mut camera);
        let actual_pivot = camera.position + camera.forward().as_dvec3() * eye.distance(ground) * 0.85 * 0.85;
        assert!(actual_pivot.distance(ground) < 1e-3 && camera.position.distance(eye) > 30.0);

        let previous_camera = camera;
        orbit.rotate_in_place(DVec2::new(200.0, 0.0));
        orbit.apply_to_camera(&mut camera);
        assert!(
            camera.position.distance(previous_camera.position) < 1e-9
                && camera.forward().dot(previous_camera.forward()) < 0.95
        );
    }
}
