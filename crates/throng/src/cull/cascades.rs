//! Fits the sun's cascaded shadow maps to a camera.
//!
//! The cascades are stabilized, so that shadow edges do not shimmer. Each covers the bounding sphere of one depth
//! slice of the view frustum, whose size does not change when the camera rotates, and is snapped to whole texels.
//! Sub-pixel jitter of the projection, as in temporal antialiasing, does not affect them.

use super::camera::{Camera, NDC_CORNERS};
use super::visible_clusters::VisibleClusters;
use crate::cpu::set_bit_indices;
use crate::spatial::{Cluster, SpatialIndex};
use glam::{DMat4, DVec3, Mat4, Vec3};

/// Under perspective, the ratio between the end distances of consecutive cascades, measured from the near plane.
const SPLIT_RATIO: f64 = 0.3;
/// The padding on each side of a slice's sphere, in texels. It allows for snapping, filtering and the normal offset.
const BORDER_TEXELS: f64 = 5.0;
/// The step in which a cascade moves, in texels. It is the period of the dither pattern of blended shadow casters.
const SNAP_TEXELS: f64 = 2.0;
/// The step to which the offset of an off-center projection is rounded, in normalized device coordinates. It removes a
/// jitter of half a pixel from a view that is more than 32 pixels wide and high.
const PROJECTION_OFFSET_STEP: f64 = 1.0 / 16.0;
/// The minimum depth range of all cascades together, in meters. It applies if `distance` is before the near plane.
const MIN_DEPTH_RANGE: f64 = 1e-3;

/// The settings of the sun's cascaded shadow maps in one view.
#[derive(Clone, Copy, Debug, PartialEq)]
#[doc(alias = "CascadedShadowMaps")]
pub struct Shadows {
    /// The number of cascades, from 1 to [`MAX_CASCADES`](Self::MAX_CASCADES). Default: 3.
    #[doc(alias = "cascade_count")]
    pub cascades: u32,
    /// The width and height of each cascade, in texels, from 64 to
    /// [`Limits::max_texture_size`](crate::Limits::max_texture_size). Default: 1024.
    #[doc(alias = "resolution")]
    pub size: u32,
    /// The distance from the camera at which shadows have completely faded out, in meters. Default: 100.
    pub distance: f32,
}

impl Default for Shadows {
    fn default() -> Self {
        Self { cascades: 3, size: 1024, distance: 100.0 }
    }
}

/// One shadow map of a view, which is culled and drawn with its own camera.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Cascade {
    /// An orthographic camera that looks in the direction in which the sunlight travels.
    pub camera: Camera,
    /// The maximum view-space depth of the surfaces that sample this cascade, in meters.
    pub end_depth: f32,
    /// The world-space width of one texel, in meters.
    pub texel_size: f32,
    /// Half the width of the area that the shadow map covers, in meters.
    radius: f32,
}

/// A frustum in view space that contains a camera's frustum at any jitter, and can be cut at any depth.
struct ViewSpaceFrustum {
    view_from_clip: DMat4,
    /// The sign of z in front of the camera: -1 for a right-handed projection, and 1 for a left-handed one.
    forward_sign: f64,
    /// The depth of the near plane, in meters.
    near_depth: f64,
}

impl ViewSpaceFrustum {
    fn new(camera: &Camera) -> Self {
        let view_from_clip = remove_jitter(camera).inverse();
        let view_space_forward = camera.rotation.normalize().conjugate() * camera.forward();
        let forward_sign = f64::from(view_space_forward.z.signum());
        let ndc_near_center = if camera.is_reversed_z() { DVec3::Z } else { DVec3::ZERO };
        let near_depth = view_from_clip.project_point3(ndc_near_center).z * forward_sign;
        Self { view_from_clip, forward_sign, near_depth }
    }

    /// The view-space corners of the frustum's cross-section at `depth` meters.
    fn corners_at_depth(&self, depth: f64) -> [DVec3; 4] {
        NDC_CORNERS.map(|corner| {
            // The margin covers the offset that `remove_jitter` rounded away.
            let corner = corner * (1.0 + PROJECTION_OFFSET_STEP / 2.0);
            // Two points define the frustum's edge. Depths 0 and 1 are avoided, because either may be at infinity.
            let start = self.view_from_clip.project_point3(corner.extend(0.25));
            let end = self.view_from_clip.project_point3(corner.extend(0.75));
            let start_depth = start.z * self.forward_sign;
            let end_depth = end.z * self.forward_sign;
            start.lerp(end, (depth - start_depth) / (end_depth - start_depth))
        })
    }

    /// Computes a view-space sphere that encloses the slice between `start_depth` and `end_depth`.
    fn enclose_slice(&self, start_depth: f64, end_depth: f64) -> Sphere {
        let near_corners = self.corners_at_depth(start_depth);
        let far_corners = self.corners_at_depth(end_depth);
        let near_center = near_corners.iter().sum::<DVec3>() / 4.0;
        let far_center = far_corners.iter().sum::<DVec3>() / 4.0;

        // The center is the point on the slice's axis that is equidistant from the near corners and the far corners.
        let squared_radius_difference =
            far_corners[0].distance_squared(far_center) - near_corners[0].distance_squared(near_center);
        let axis_fraction = 0.5 + squared_radius_difference / (2.0 * near_center.distance_squared(far_center));
        let center = near_center.lerp(far_center, axis_fraction.clamp(0.0, 1.0));

        let mut radius = 0.0f64;
        for corner in near_corners.iter().chain(&far_corners) {
            radius = radius.max(corner.distance(center));
        }
        Sphere { center, radius }
    }
}

/// Returns the projection of `camera`, with its offset in x and y rounded to [`PROJECTION_OFFSET_STEP`].
///
/// Jitter would otherwise change the size of a cascade, and with it the position of every texel.
fn remove_jitter(camera: &Camera) -> DMat4 {
    let mut projection = camera.projection.as_dmat4();
    // An offset adds a multiple of clip-space w to x and y, so it is in the column that produces w.
    let column = if camera.is_orthographic() { &mut projection.w_axis } else { &mut projection.z_axis };
    let step = PROJECTION_OFFSET_STEP * column.w;
    if step != 0.0 {
        column.x = (column.x / step).round() * step;
        column.y = (column.y / step).round() * step;
    }
    projection
}

struct Sphere {
    center: DVec3,
    radius: f64,
}

impl Shadows {
    /// The maximum number of cascades in a view.
    pub const MAX_CASCADES: u32 = 4;

    /// Fits one cascade to its slice of the frustum of `camera`. The sunlight travels along `sun_direction`.
    pub(crate) fn fit_cascade(&self, cascade_index: u32, camera: &Camera, sun_direction: Vec3) -> Cascade {
        let frustum = ViewSpaceFrustum::new(camera);
        let start_depth = self.split_depth(cascade_index, camera, frustum.near_depth);
        let end_depth = self.split_depth(cascade_index + 1, camera, frustum.near_depth);
        let slice_sphere = frustum.enclose_slice(start_depth, end_depth);

        let resolution = f64::from(self.size);
        let radius = (slice_sphere.radius * resolution / (resolution - 2.0 * BORDER_TEXELS)) as f32;
        let texel_size = 2.0 * f64::from(radius) / resolution;

        // Snap the sphere's center to the texel grid in light space.
        let mut light_camera =
            Camera::orthographic(2.0 * radius, 1.0, -radius, radius).look_at(Vec3::ZERO, sun_direction.normalize());
        let world_from_light = light_camera.rotation.as_dquat().normalize();
        let world_center = camera.position + camera.rotation.as_dquat().normalize() * slice_sphere.center;
        let step_size = SNAP_TEXELS * texel_size;
        let center_in_steps = world_from_light.conjugate() * world_center / step_size;
        light_camera.position = world_from_light * (center_in_steps.round() * step_size);

        Cascade { camera: light_camera, end_depth: end_depth as f32, texel_size: texel_size as f32, radius }
    }

    /// The view-space depth at which the cascade `split_index` starts and the previous one ends, in meters.
    ///
    /// The splits are uniform under an orthographic projection, and a geometric series under perspective.
    fn split_depth(&self, split_index: u32, camera: &Camera, near_depth: f64) -> f64 {
        let fraction = if camera.is_orthographic() || split_index == 0 {
            f64::from(split_index) / f64::from(self.cascades)
        } else {
            SPLIT_RATIO.powi((self.cascades - split_index) as i32)
        };
        near_depth + (f64::from(self.distance) - near_depth).max(MIN_DEPTH_RANGE) * fraction
    }
}

impl Cascade {
    /// Moves the near plane toward the sun until it clips none of `casters`.
    ///
    /// The distance is rounded up to `radius` times a power of two, so that the stored depths rarely change.
    pub(crate) fn extend_to_casters(&mut self, casters: &VisibleClusters, spatial: &SpatialIndex) {
        let toward_sun = -self.camera.forward();
        let origin = self.camera.position.as_vec3();
        let mut max_distance = self.radius;
        for entry in &casters.clusters {
            let cluster = &spatial.clusters[entry.cluster_index as usize];
            max_distance = max_distance.max(max_distance_along(toward_sun, origin, cluster, entry.lane_mask));
        }

        let near_distance = (max_distance / self.radius).log2().ceil().exp2() * self.radius;
        self.camera.projection = Camera::orthographic(2.0 * self.radius, 1.0, -near_distance, self.radius).projection;
    }

    /// The matrix from world-space positions relative to `viewer` to this cascade's clip space.
    pub fn clip_from_viewer(&self, viewer: &Camera) -> Mat4 {
        self.camera.clip_from_relative() * Mat4::from_translation((viewer.position - self.camera.position).as_vec3())
    }
}

/// Returns an upper bound on how far the objects of `cluster` in `lane_mask` extend from `origin` along `direction`.
fn max_distance_along(direction: Vec3, origin: Vec3, cluster: &Cluster, lane_mask: u64) -> f32 {
    let sphere_distance = |center: Vec3, radius: f32| (center - origin).dot(direction) + radius;
    if cluster.has_bounds() {
        let bounds = &cluster.bounds;
        let farthest_center = Vec3::select(direction.cmpgt(Vec3::ZERO), bounds.max_center(), bounds.min_center());
        return sphere_distance(farthest_center, bounds.max_radius());
    }

    let mut max_distance = 0.0f32;
    for lane in set_bit_indices(lane_mask) {
        let sphere = &cluster.spheres[lane];
        max_distance = max_distance.max(sphere_distance(Vec3::from_slice(sphere), sphere[3]));
    }
    max_distance
}
