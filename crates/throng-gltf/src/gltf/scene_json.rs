//! The JSON schema of cameras, `KHR_node_visibility` and `KHR_animation_pointer`.

use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Camera {
    pub name: Option<String>,
    pub r#type: String,
    pub perspective: CameraParameters,
    pub orthographic: CameraParameters,
}

/// The union of the properties of both camera types.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct CameraParameters {
    pub aspect_ratio: Option<f32>,
    pub yfov: f32,
    pub xmag: f32,
    pub ymag: f32,
    pub znear: f32,
    pub zfar: Option<f32>,
}

#[derive(Deserialize)]
pub(super) struct NodeVisibility {
    pub visible: Option<bool>,
}

#[derive(Deserialize)]
pub(super) struct TargetExtensions {
    #[serde(rename = "KHR_animation_pointer")]
    pub pointer: Option<AnimationPointer>,
}

#[derive(Deserialize)]
pub(super) struct AnimationPointer {
    pub pointer: String,
}
