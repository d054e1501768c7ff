//! Selects the point and spot lights that shade a view.

use super::camera::Camera;
use super::frustum::Frustum;
use crate::assets::Light;

/// Replaces `selected` with the lights whose range intersects the frustum of `camera`.
///
/// If there are more than `Light::MAX_PER_VIEW`, it keeps those that are brightest at the camera's position. Returns
/// the number of lights that this limit dropped.
pub(crate) fn select_lights<'a>(
    lights: impl Iterator<Item = &'a Light>,
    camera: &Camera,
    selected: &mut Vec<Light>,
) -> usize {
    let frustum = Frustum::new(camera);
    selected.clear();
    for light in lights {
        if peak_intensity(light) > 0.0 && frustum.intersects_sphere(light.position, light.range) {
            selected.push(*light);
        }
    }

    let dropped_count = selected.len().saturating_sub(Light::MAX_PER_VIEW);
    if dropped_count > 0 {
        let camera_position = camera.position.as_vec3();
        let priority = |light: &Light| peak_intensity(light) / (1.0 + light.position.distance_squared(camera_position));
        selected.select_nth_unstable_by(Light::MAX_PER_VIEW, |a, b| priority(b).total_cmp(&priority(a)));
        selected.truncate(Light::MAX_PER_VIEW);
    }
    dropped_count
}

/// The intensity of the light's brightest color channel.
fn peak_intensity(light: &Light) -> f32 {
    light.intensity * light.color.rgb().max_element()
}
