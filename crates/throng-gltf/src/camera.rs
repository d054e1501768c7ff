//! The cameras of glTF files.

use std::sync::Arc;
use throng::Camera;
use throng::glam::camera::rh::proj::directx;
use throng::glam::{Affine3, Mat3, Quat, Vec3};

/// The projection of a glTF camera. Distances are in meters, and do not scale with the camera's node.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Projection {
    /// A perspective projection.
    Perspective {
        /// The vertical field of view, in radians, between 0 and π.
        vertical_fov: f32,
        /// The distance to the near plane. It is greater than 0.
        near: f32,
        /// The distance to the far plane, or `None` for an infinite projection.
        far: Option<f32>,
    },
    /// An orthographic projection.
    Orthographic {
        /// The height of the view volume.
        height: f32,
        /// The distance to the near plane. It is at least 0.
        near: f32,
        /// The distance to the far plane.
        far: f32,
    },
}

/// A node of a glTF file that has a camera. [`Instance::camera`](crate::Instance::camera) positions it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ModelCamera {
    /// The name of the node, or else that of its camera.
    pub name: Option<Arc<str>>,
    /// The projection, without an aspect ratio.
    pub projection: Projection,
    /// The width divided by the height of the image that the camera was authored for, if the file gives it.
    pub aspect_ratio: Option<f32>,
}

impl ModelCamera {
    /// Returns the camera for a node at `world_transform`, and a viewport whose width divided by its height is
    /// `aspect_ratio`. The vertical extent of the view is the file's.
    pub(crate) fn to_camera(&self, world_transform: Affine3, aspect_ratio: f32) -> Camera {
        let camera = match self.projection {
            Projection::Perspective { vertical_fov, near, far: Some(far) } => {
                Camera::new(directx::perspective(vertical_fov, aspect_ratio, near, far))
            }
            Projection::Perspective { vertical_fov, near, far: None } => {
                Camera::new(directx::perspective_infinite(vertical_fov, aspect_ratio, near))
            }
            Projection::Orthographic { height, near, far } => Camera::orthographic(height, aspect_ratio, near, far),
        };

        // glTF ignores the scale of a camera. Orthonormalizing also removes any shear and mirroring.
        let back = world_transform.matrix3.z_axis.normalize_or(Vec3::Z);
        let right = world_transform.matrix3.y_axis.cross(back).normalize_or(back.any_orthonormal_vector());
        let rotation = Quat::from_mat3(&Mat3::from_cols(right, back.cross(right), back)).normalize();
        Camera { position: world_transform.translation.into(), rotation, ..camera }
    }
}
