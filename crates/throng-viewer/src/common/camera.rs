//! Fits a perspective camera, its near plane and its shadow cascades to a scene of any scale.

use super::options::ViewOptions;
use super::surface_distance::nearest_surface_distance;
use throng::glam::camera::rh::proj::directx;
use throng::glam::{BVec3, DVec2, DVec3, Vec3, dvec3};
use throng::{Camera, Error, Scene, Shadows};
use throng_gltf::CameraSettings;

const DEFAULT_FOV_DEGREES: f32 = 40.0;

/// The camera has no view direction, because its position equals its target.
#[derive(Debug, thiserror::Error)]
#[error("the camera position equals its target, {target}: change --eye or --target")]
#[non_exhaustive]
pub struct EyeAtTargetError {
    /// The position of both the camera and its target, in world space.
    pub target: DVec3,
}

/// A camera and the point that it looks at.
#[derive(Clone, Copy)]
pub struct TargetedCamera {
    /// The camera, which is perspective unless it is an orthographic camera of a glTF file.
    pub camera: Camera,
    /// The point that `camera` looks at, in world space.
    pub target: DVec3,
}

/// The axis-aligned bounding box of a scene, in world space.
#[derive(Clone, Copy)]
pub struct SceneBounds {
    min: DVec3,
    max: DVec3,
}

impl SceneBounds {
    /// Computes the bounds of `scene`. A scene with nothing to draw gets a zero-sized box at the origin.
    pub fn from_scene(scene: &Scene) -> Self {
        let [min, max] = scene.bounds().unwrap_or([Vec3::ZERO; 2]);
        Self { min: min.into(), max: max.into() }
    }

    /// Creates the initial camera for an image whose width divided by its height is `aspect_ratio`.
    ///
    /// The eye, the target and the field of view each come from `options` if set there, or else from the scene
    /// file's camera, `file_camera`. Without either, the camera frames the bounds.
    ///
    /// # Errors
    ///
    /// Returns [`EyeAtTargetError`] if the resulting eye and target are equal.
    pub fn create_initial_camera(
        self,
        options: &ViewOptions,
        file_camera: Option<CameraSettings>,
        aspect_ratio: f32,
    ) -> Result<TargetedCamera, EyeAtTargetError> {
        let fov = options.fov.or(file_camera.map(|settings| settings.fov));
        let target = options.target.or(file_camera.map(|settings| settings.target));
        let eye = options.eye.or(file_camera.map(|settings| settings.eye));

        let mut camera = Camera::perspective(fov.unwrap_or(DEFAULT_FOV_DEGREES.to_radians()), aspect_ratio);
        let target = target.unwrap_or(self.min.midpoint(self.max));
        let eye = eye.unwrap_or_else(|| self.compute_framing_eye(&camera, target));
        aim_camera(&mut camera, eye, target)?;
        Ok(TargetedCamera { camera, target })
    }

    /// Returns a glTF camera with `aspect_ratio`, and with a target on its axis at the depth of the bounds' center.
    pub fn add_target(self, mut camera: Camera, aspect_ratio: f32) -> TargetedCamera {
        /// The smallest distance to the target, relative to the diagonal of the bounds.
        const MIN_DISTANCE_FRACTION: f64 = 0.05;

        set_aspect_ratio(&mut camera, aspect_ratio);
        let forward = camera.forward().as_dvec3();
        let depth = (self.min.midpoint(self.max) - camera.position).dot(forward);
        let distance = depth.max(MIN_DISTANCE_FRACTION * self.min.distance(self.max));
        TargetedCamera { camera, target: camera.position + forward * if distance > 0.0 { distance } else { 1.0 } }
    }

    /// Moves the near plane of `camera` as far out as possible without clipping `scene`, and removes the far plane.
    /// An orthographic camera is unchanged.
    ///
    /// Reversed-Z depth is precise with any near plane if clip-space depth ranges from 0 to 1. In OpenGL it ranges
    /// from -1 to 1, and the depth error grows with the squared distance divided by the near plane's distance.
    ///
    /// # Errors
    ///
    /// Forwards the errors of the scene's object, mesh and pose queries.
    pub fn fit_near_plane(self, camera: &mut Camera, scene: &Scene) -> Result<(), Error> {
        /// Leaves a margin for vertex shaders that displace vertices.
        const SAFETY_FACTOR: f64 = 0.75;

        // The corners of the near plane are its farthest points from the camera.
        let corner_at_unit_depth = projection_scale(camera).recip().extend(1.0);
        let surface_distance = nearest_surface_distance(scene, [self.min, self.max], camera.position)?;
        set_near_plane(camera, SAFETY_FACTOR * surface_distance / corner_at_unit_depth.length());
        Ok(())
    }

    /// Returns shadow settings that cover the bounds. The near plane of `camera` must already be set.
    pub fn fit_shadows(self, camera: &Camera, scene: &Scene) -> Shadows {
        /// Shadows fade out before `Shadows::distance`, so that distance must lie beyond the scene.
        const DISTANCE_FACTOR: f32 = 1.25;
        /// The approximate ratio between the depth ranges of consecutive cascades.
        const CASCADE_RATIO: f32 = 4.0;
        const MAX_MAP_SIZE: u32 = 2048;
        const MAX_DISTANCE: f32 = 1e11;

        let near = camera.projection.w_axis.z;
        let forward = camera.forward().as_dvec3();
        let far = self.corners().map(|corner| (corner - camera.position).dot(forward) as f32).fold(near, f32::max);
        // Without perspective, a shadow texel has the same size on screen at any depth.
        let cascade_count = if camera.is_orthographic() { 1 } else { (far / near).log(CASCADE_RATIO) as u32 };
        Shadows {
            cascades: cascade_count.clamp(1, Shadows::MAX_CASCADES),
            size: scene.limits().max_texture_size.min(MAX_MAP_SIZE),
            distance: (DISTANCE_FACTOR * far).min(MAX_DISTANCE),
        }
    }

    fn corners(self) -> impl Iterator<Item = DVec3> {
        (0..8).map(move |corner_index| box_corner(self.min, self.max, corner_index))
    }

    /// Returns the position from which `camera` sees the whole box while it looks at `target`. The position is in
    /// front of, to the right of and above `target`.
    fn compute_framing_eye(self, camera: &Camera, target: DVec3) -> DVec3 {
        /// The fraction of the image's width or height that the box fills.
        const FILL_FRACTION: f64 = 0.92;

        let direction_to_eye = dvec3(0.55, 0.4, 0.75).normalize();
        let world_to_view = camera.look_at(direction_to_eye, DVec3::ZERO).rotation.as_dquat().conjugate();
        let scale = projection_scale(camera);

        let mut distance = 0.0_f64;
        for corner in self.corners() {
            let offset = world_to_view * (corner - target);
            let projected_extent = (offset.x * scale.x).abs().max((offset.y * scale.y).abs());
            distance = distance.max(offset.z + projected_extent / FILL_FRACTION);
        }
        target + direction_to_eye * if distance > 0.0 { distance } else { 1.0 }
    }
}

/// Returns a corner of a box. Bits 0, 1 and 2 of `corner_index` select `max` over `min` on the X, Y and Z axes.
pub(crate) fn box_corner(min: DVec3, max: DVec3, corner_index: u8) -> DVec3 {
    let use_max = BVec3::new(corner_index & 1 != 0, corner_index & 2 != 0, corner_index & 4 != 0);
    DVec3::select(use_max, max, min)
}

/// The cotangents of half the horizontal and half the vertical field of view.
fn projection_scale(camera: &Camera) -> DVec2 {
    DVec2::new(camera.projection.x_axis.x.into(), camera.projection.y_axis.y.into())
}

/// The width of an image divided by its height.
pub fn aspect_ratio([width, height]: [u32; 2]) -> f32 {
    width as f32 / height as f32
}

/// Sets the aspect ratio of a camera, and keeps the vertical extent of its view.
pub fn set_aspect_ratio(camera: &mut Camera, aspect_ratio: f32) {
    camera.projection.x_axis.x = camera.projection.y_axis.y / aspect_ratio;
}

/// Gives a perspective camera a near plane at distance `near`, reversed-Z depth and an infinite far plane. An
/// orthographic camera is unchanged.
pub(crate) fn set_near_plane(camera: &mut Camera, near: f64) {
    if camera.is_orthographic() {
        return;
    }
    let projection = directx::perspective_infinite_reverse(1.0, 1.0, (near as f32).max(f32::MIN_POSITIVE));
    camera.projection.z_axis = projection.z_axis;
    camera.projection.w_axis = projection.w_axis;
}

/// Moves `camera` to `eye`, and rotates it to look at `target`.
pub(crate) fn aim_camera(camera: &mut Camera, eye: DVec3, target: DVec3) -> Result<(), EyeAtTargetError> {
    if eye == target {
        return Err(EyeAtTargetError { target });
    }
    *camera = camera.look_at(eye, target);
    Ok(())
}
