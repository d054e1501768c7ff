//! Computes the values of the built-in uniforms that depend on the view: matrices, camera, lights and environment.

use throng::backend::{PlanReader, ViewPlan};
use throng::glam::{Affine3, Mat4, Vec3, Vec4, vec4};
use throng::{Camera, Environment, Light, ToneMapping};
use throng_glsl::Role;

/// Remaps clip-space depth from the core's range of 0 to 1 to GL's range of -1 to 1, as `z' = 2z - w`.
const GL_DEPTH_REMAP: Mat4 = Mat4::from_cols(Vec4::X, Vec4::Y, vec4(0.0, 0.0, 2.0, 0.0), vec4(0.0, 0.0, -1.0, 1.0));

/// The origin of a shader's world space.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum WorldOrigin {
    /// The shader's world space is the scene's.
    Scene,
    /// The shader's world space is translated so that the camera is at the origin.
    Camera,
}

/// A built-in vector or scalar uniform that has the same value for all draws of a view.
#[derive(Clone, Copy)]
pub(crate) enum ViewVector {
    /// The camera's position in the shader's world space.
    CameraPosition,
    /// The camera's position with `w = 1`, or for an orthographic camera the direction toward it with `w = 0`.
    ViewPosition,
    /// The distances to the near and the far plane.
    NearFarDistances,
    /// The scene's wrapped time in seconds.
    Time,
    /// The value of `Scene::set_time` minus the wrapped time.
    TimeOffset,
    /// The sun's color times its intensity, with the exposure in `w`.
    SunColorAndExposure,
    /// The unit vector toward the sun, with 1 in `w` if tone mapping is enabled and 0 otherwise.
    SunDirectionAndToneMapping,
    /// The number of point and spot lights in the view.
    LightCount,
    /// The ambient light from the upper hemisphere.
    SkyColorAbove,
    /// The ambient light from the lower hemisphere.
    SkyColorBelow,
    /// The fog's color, or zero if there is no fog.
    FogColor,
    /// The fog's start distance and its density, or zero if there is no fog.
    FogStartAndDensity,
}

impl ViewVector {
    /// Returns the value that a uniform called `name` receives, or `None` if the name is not recognized.
    pub fn from_uniform_name(name: &str) -> Option<Self> {
        Some(match name {
            "kzCameraPosition" => Self::CameraPosition,
            "kzViewPosition" => Self::ViewPosition,
            "kzCameraNearFarPlane" => Self::NearFarDistances,
            "kzTime" => Self::Time,
            "throngTimeOffset" => Self::TimeOffset,
            "throngSun" => Self::SunColorAndExposure,
            "throngToSun" => Self::SunDirectionAndToneMapping,
            "throngLightCount" => Self::LightCount,
            "throngSkyAbove" => Self::SkyColorAbove,
            "throngSkyBelow" => Self::SkyColorBelow,
            "throngFogColor" => Self::FogColor,
            "throngFog" => Self::FogStartAndDensity,
            _ => return None,
        })
    }
}

/// The data from which the built-in uniforms of one view are computed, for shaders with one [`WorldOrigin`].
///
/// A "split" position is the sum of a high and a low `f32` part. Subtracting the parts one after the other from an
/// object's translation preserves precision far from the scene's origin.
pub(crate) struct ViewUniforms {
    /// The origin of the shader's world space, in scene space.
    split_world_origin: [Vec3; 2],
    /// The camera's position in scene space.
    split_camera_position: [Vec3; 2],
    /// The camera's position in the shader's world space.
    camera_position: Vec3,
    /// The view matrix without its translation, which transforms camera-relative world space to view space.
    view_rotation: Mat4,
    /// Transforms view space to GL's clip space.
    projection: Mat4,
    /// The product of `projection` and `view_rotation`.
    clip_from_camera_relative: Mat4,
    camera: Camera,
    environment: Environment,
    time: f32,
    time_offset: f32,
    /// The lights as [`Light::vectors`] packs them, with camera-relative positions. Unused entries are zero.
    light_vectors: [[Vec4; 3]; Light::MAX_PER_VIEW],
    light_count: usize,
}

impl ViewUniforms {
    /// Computes the camera matrices and packs the lights of `view`, and copies the environment and the time from
    /// `plan`. `world_origin` selects the origin of the shader's world space: the scene's origin or the camera's
    /// position.
    pub fn new(plan: &PlanReader, view: &ViewPlan, world_origin: WorldOrigin) -> Self {
        let camera = view.camera();
        let split_camera_position = camera.split_position();
        let (split_world_origin, camera_position) = match world_origin {
            WorldOrigin::Scene => ([Vec3::ZERO; 2], split_camera_position[0]),
            WorldOrigin::Camera => (split_camera_position, Vec3::ZERO),
        };
        let view_rotation = Mat4::from_quat(camera.rotation.normalize().conjugate());
        let projection = GL_DEPTH_REMAP * camera.projection;

        let mut light_vectors = [[Vec4::ZERO; 3]; Light::MAX_PER_VIEW];
        for (vectors, light) in light_vectors.iter_mut().zip(view.lights()) {
            *vectors = light.vectors(split_camera_position);
        }

        Self {
            split_world_origin,
            split_camera_position,
            camera_position,
            view_rotation,
            projection,
            clip_from_camera_relative: projection * view_rotation,
            camera: *camera,
            environment: *plan.environment(),
            time: plan.time(),
            time_offset: plan.time_offset(),
            light_vectors,
            light_count: view.lights().len(),
        }
    }

    /// Returns the value of the `throngLights` uniform as `f32` bits: three `vec4` for each of `Light::MAX_PER_VIEW`
    /// lights. Unused entries are zero.
    pub fn light_words(&self) -> &[u32] {
        bytemuck::cast_slice(&self.light_vectors)
    }

    /// Returns the value of a built-in vector. A uniform with fewer than four components uses the first ones.
    pub fn compute_vector(&self, vector: ViewVector) -> Vec4 {
        let Environment { sun, sky, fog, exposure, tone_mapping, .. } = &self.environment;
        match vector {
            ViewVector::ViewPosition if self.camera.is_orthographic() => (-self.camera.forward()).extend(0.0),
            ViewVector::ViewPosition | ViewVector::CameraPosition => self.camera_position.extend(1.0),
            ViewVector::NearFarDistances => self.compute_near_far_distances(),
            ViewVector::Time => Vec4::splat(self.time),
            ViewVector::TimeOffset => Vec4::splat(self.time_offset),
            ViewVector::SunColorAndExposure => (sun.color.rgb() * sun.intensity).extend(*exposure),
            ViewVector::SunDirectionAndToneMapping => {
                let tone_mapping_flag = if *tone_mapping == ToneMapping::None { 0.0 } else { 1.0 };
                (-sun.direction.normalize()).extend(tone_mapping_flag)
            }
            ViewVector::LightCount => Vec4::splat(self.light_count as f32),
            ViewVector::SkyColorAbove => sky.above.into(),
            ViewVector::SkyColorBelow => sky.below.into(),
            ViewVector::FogColor => fog.map_or(Vec4::ZERO, |fog| fog.color.into()),
            ViewVector::FogStartAndDensity => fog.map_or(Vec4::ZERO, |fog| vec4(fog.start, fog.density, 0.0, 0.0)),
        }
    }

    /// Unprojects the depths 0 and 1, and returns the smaller distance in `x` and the larger in `y`, which is correct
    /// for reversed Z too. An infinite far plane is reported as `f32::MAX`.
    fn compute_near_far_distances(&self) -> Vec4 {
        let view_from_clip = self.camera.projection.inverse();
        let unproject_depth = |depth: f32| view_from_clip.project_point3(Vec3::Z * depth).z.abs().min(f32::MAX);
        let distance_at_zero = unproject_depth(0.0);
        let distance_at_one = unproject_depth(1.0);
        vec4(distance_at_zero.min(distance_at_one), distance_at_zero.max(distance_at_one), 0.0, 0.0)
    }

    /// Returns the matrix from an object's space to the shader's world space. `transform` is in scene space.
    #[inline(always)]
    pub fn compute_world_matrix(&self, transform: &Affine3) -> Mat4 {
        rebase_transform(transform, self.split_world_origin)
    }

    /// Returns the matrix that has `role`. `transform` is the object's, and is ignored unless `role` is per-object.
    #[inline]
    pub fn compute_matrix(&self, role: Role, transform: &Affine3) -> Mat4 {
        let camera_relative_transform = || rebase_transform(transform, self.split_camera_position);
        match role {
            Role::World => self.compute_world_matrix(transform),
            Role::CameraWorld => self.view_rotation * camera_relative_transform(),
            Role::ProjectionCameraWorld => self.clip_from_camera_relative * camera_relative_transform(),
            Role::Normal => compute_normal_matrix(transform),
            Role::CameraNormal => self.view_rotation * compute_normal_matrix(transform),
            Role::Camera => self.view_rotation * Mat4::from_translation(-self.camera_position),
            Role::Projection => self.projection,
            Role::ProjectionCamera => self.clip_from_camera_relative * Mat4::from_translation(-self.camera_position),
        }
    }
}

/// Returns `transform` as a matrix, with the origin `origin_high + origin_low` subtracted from its translation. The two
/// terms are subtracted separately, because their sum would be rounded to `f32`.
#[inline(always)]
fn rebase_transform(transform: &Affine3, [origin_high, origin_low]: [Vec3; 2]) -> Mat4 {
    let basis = &transform.matrix3;
    let translation = transform.translation - origin_high - origin_low;
    Mat4::from_cols(
        basis.x_axis.extend(0.0),
        basis.y_axis.extend(0.0),
        basis.z_axis.extend(0.0),
        translation.extend(1.0),
    )
}

/// Returns the inverse transpose of the linear part of `transform`, or the linear part itself if it is singular.
#[inline]
fn compute_normal_matrix(transform: &Affine3) -> Mat4 {
    let inverse_transpose = transform.matrix3.inverse().transpose();
    Mat4::from_mat3(if inverse_transpose.is_finite() { inverse_transpose } else { transform.matrix3 })
}
