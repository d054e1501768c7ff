//! Selects a camera of a glTF file, for `--camera`.
//!
//! Such a camera is never the default. Exporters include whichever camera the authoring scene had, and it often misses
//! the model.

use super::options::ViewOptions;
use anyhow::{Result, bail};
use throng::{Camera, Scene};
use throng_gltf::{Instance, Prefab, Projection};

/// Returns the camera that `options` selects, with an aspect ratio of 1, in the current pose of `instance`. An
/// orthographic camera gets reversed-Z depth, which fitting the near plane gives to a perspective one.
///
/// # Errors
///
/// Fails with a list of the cameras if none has that index or name.
pub fn select_model_camera(
    options: &ViewOptions,
    prefab: &Prefab,
    instance: &Instance,
    scene: &Scene,
) -> Result<Option<Camera>> {
    let Some(key) = options.camera.as_deref() else { return Ok(None) };
    let found = match key.parse() {
        Ok(camera_index) => prefab.cameras().enumerate().nth(camera_index),
        Err(_) => prefab.cameras().enumerate().find(|(_, camera)| camera.name.as_deref() == Some(key)),
    };
    let Some((camera_index, model_camera)) = found else {
        bail!("there is no camera {key:?}; {}", describe_cameras(prefab));
    };

    let mut camera = instance.camera(scene, camera_index, 1.0)?;
    if let Projection::Orthographic { height, near, far } = model_camera.projection {
        camera.projection = Camera::orthographic(height, 1.0, far, near).projection;
    }
    Ok(Some(camera))
}

fn describe_cameras(prefab: &Prefab) -> String {
    let mut entries = Vec::new();
    for (camera_index, camera) in prefab.cameras().enumerate() {
        entries.push(format!("{camera_index} {:?}", camera.name.as_deref().unwrap_or_default()));
    }
    if entries.is_empty() {
        return "the file has no glTF cameras".into();
    }
    format!("the cameras are {}", entries.join(", "))
}
