//! The camera of a view, and the properties that culling derives from its projection matrix.

use crate::error::{Constraint, Error, InvalidParameter, check_components, check_finite};
use glam::{DMat4, DVec2, DVec3, Mat3, Mat4, Quat, Vec3, camera::rh::proj::directx, dvec2};

/// The distance to the near plane of [`Camera::perspective`], in meters.
const DEFAULT_NEAR_DISTANCE: f32 = 0.1;

/// The corners of the viewport in normalized device coordinates.
pub(crate) const NDC_CORNERS: [DVec2; 4] = [dvec2(-1.0, -1.0), dvec2(1.0, -1.0), dvec2(-1.0, 1.0), dvec2(1.0, 1.0)];

/// A position, an orientation and a projection. With the identity rotation, it looks along -Z with +Y up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// The world-space position, in meters. Double precision prevents jitter far from the origin.
    pub position: DVec3,
    /// The rotation from view space to world space. It is normalized before use.
    pub rotation: Quat,
    /// The matrix from view space to clip space, with depth from 0 to 1, as in wgpu.
    ///
    /// Infinite, reversed-Z, orthographic, off-center and mirroring projections are supported, and so are left-handed
    /// ones, which look along +Z. A left-handed orthographic matrix is also a right-handed one with reversed Z, so it
    /// is treated as left-handed only if neither its near distance nor its far distance is negative.
    pub projection: Mat4,
}

impl Camera {
    /// Creates a camera at the origin with the identity rotation.
    pub fn new(projection: Mat4) -> Self {
        Self { position: DVec3::ZERO, rotation: Quat::IDENTITY, projection }
    }

    /// Creates a perspective camera with its near plane at 0.1 m and no far plane. Clear the depth buffer to 1.
    ///
    /// `vertical_fov` is in radians, and `aspect_ratio` is the width divided by the height.
    pub fn perspective(vertical_fov: f32, aspect_ratio: f32) -> Self {
        Self::new(directx::perspective_infinite(vertical_fov, aspect_ratio, DEFAULT_NEAR_DISTANCE))
    }

    /// Creates an orthographic camera whose view volume is `height` meters high, and extends from `near` to `far`
    /// meters in front of it. `aspect_ratio` is the width divided by the height.
    pub fn orthographic(height: f32, aspect_ratio: f32, near: f32, far: f32) -> Self {
        let half_width = height * aspect_ratio / 2.0;
        let half_height = height / 2.0;
        Self::new(directx::orthographic(-half_width, half_width, -half_height, half_height, near, far))
    }

    /// Returns the camera moved to `eye`, with its -Z axis pointing at `target`.
    ///
    /// The up direction is +Y, or -Z if the camera looks straight down.
    pub fn look_at(self, eye: impl Into<DVec3>, target: impl Into<DVec3>) -> Self {
        let position = eye.into();
        let back = (position - target.into()).normalize_or(DVec3::Z).as_vec3();
        let right = Vec3::Y.cross(back).normalize_or(Vec3::X);
        let up = back.cross(right);
        let rotation = Quat::from_mat3(&Mat3::from_cols(right, up, back)).normalize();
        Self { position, rotation, ..self }
    }

    /// The matrix from camera-relative positions to clip space. A camera-relative position is a world-space position
    /// minus [`position`](Self::position).
    #[doc(alias = "view_projection")]
    pub fn clip_from_relative(&self) -> Mat4 {
        self.projection * Mat4::from_quat(self.rotation.normalize().conjugate())
    }

    /// [`clip_from_relative`](Self::clip_from_relative), computed in double precision.
    pub(crate) fn precise_clip_from_relative(&self) -> DMat4 {
        self.projection.as_dmat4() * DMat4::from_quat(self.rotation.as_dquat().normalize().conjugate())
    }

    /// Splits [`position`](Self::position) into `[high, low]`: its value rounded to `f32`, and the remainder.
    ///
    /// `point - high - low` is then a precise camera-relative position, even far from the origin.
    pub fn split_position(&self) -> [Vec3; 2] {
        let high = self.position.as_vec3();
        let low = (self.position - high.as_dvec3()).as_vec3();
        [high, low]
    }

    /// The world-space unit vector along which the camera looks.
    pub fn forward(&self) -> Vec3 {
        self.rotation.normalize() * Vec3::Z * self.forward_sign()
    }

    /// Whether the projection is parallel, so that clip-space `w` does not depend on the position.
    pub fn is_orthographic(&self) -> bool {
        self.projection.row(3).truncate() == Vec3::ZERO
    }

    /// Whether nearer surfaces have greater depth values. If so, the depth buffer must be cleared to 0 instead of 1.
    pub fn is_reversed_z(&self) -> bool {
        let Mat4 { z_axis, w_axis, .. } = self.projection;
        // This has the sign of the derivative of depth with respect to view-space z.
        let depth_slope = z_axis.z * w_axis.w - w_axis.z * z_axis.w;
        depth_slope * self.forward_sign() < 0.0
    }

    /// Whether the projection mirrors the image, so that front faces have clockwise winding.
    pub fn is_mirrored(&self) -> bool {
        let Mat4 { x_axis, y_axis, .. } = self.projection;
        let xy_determinant = x_axis.x * y_axis.y - x_axis.y * y_axis.x;
        xy_determinant * self.forward_sign() > 0.0
    }

    /// The height of 1 m in normalized device coordinates. Under perspective, it is measured at a depth of 1 m.
    pub(crate) fn vertical_scale(&self) -> f32 {
        self.projection.row(1).truncate().truncate().length()
    }

    /// The sign of view-space z in front of the camera: -1 for a right-handed projection, and 1 for a left-handed one.
    fn forward_sign(&self) -> f32 {
        let Mat4 { z_axis, w_axis, .. } = self.projection;
        let is_left_handed = if self.is_orthographic() {
            // The view volume must be entirely at non-negative z.
            let z_at_depth_0 = -w_axis.z / z_axis.z;
            let z_at_depth_1 = (w_axis.w - w_axis.z) / z_axis.z;
            z_at_depth_0 >= 0.0 && z_at_depth_1 >= 0.0
        } else {
            z_axis.w > 0.0
        };
        if is_left_handed { 1.0 } else { -1.0 }
    }

    /// Checks that the position is finite as an `f32`, the rotation can be normalized, and the projection is
    /// invertible.
    pub(crate) fn validate(&self) -> Result<(), Error> {
        if !self.position.as_vec3().is_finite() {
            let components = self.position.to_array();
            check_finite("View::camera.position", &components)?;
            check_components("View::camera.position", &components, f64::from(f32::MIN)..=f64::from(f32::MAX))?;
        }
        if !self.rotation.length().is_normal() {
            let components = self.rotation.to_array();
            return Err(InvalidParameter::new("View::camera.rotation", &components, Constraint::Normalizable).into());
        }
        if !self.projection.is_finite() || self.projection.as_dmat4().determinant() == 0.0 {
            let components = self.projection.to_cols_array();
            return Err(InvalidParameter::new("View::camera.projection", &components, Constraint::Invertible).into());
        }
        Ok(())
    }
}
