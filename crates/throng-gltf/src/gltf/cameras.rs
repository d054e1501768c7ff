//! Reads `cameras`.

use super::json;
use super::reader::Reader;
use super::scene_json::{self, CameraParameters};
use crate::camera::{ModelCamera, Projection};
use crate::error::ErrorKind;
use std::f32::consts::PI;
use std::sync::Arc;

impl Reader<'_> {
    /// Returns the camera of `node`. An invalid camera gives a warning and `None`, because the model can be drawn
    /// without it.
    pub fn read_camera(&self, node: &json::Node) -> Option<ModelCamera> {
        let camera_index = node.camera?;
        let result = self.root.cameras.try_get("cameras", camera_index).and_then(|json| convert_camera(node, json));
        let warn_skipped = |kind: &ErrorKind| {
            let message = format!("the camera is skipped: {kind}");
            self.source.add_warning(self.locate_item("cameras", camera_index), message);
        };
        result.inspect_err(warn_skipped).ok()
    }
}

fn convert_camera(node: &json::Node, json: &scene_json::Camera) -> Result<ModelCamera, ErrorKind> {
    let (projection, aspect_ratio) = match json.r#type.as_str() {
        "perspective" => (convert_perspective(json.perspective)?, json.perspective.aspect_ratio),
        "orthographic" => {
            let parameters = json.orthographic;
            (convert_orthographic(parameters)?, Some((parameters.xmag / parameters.ymag).abs()))
        }
        other => return Err(ErrorKind::invalid_value("type", format!("{other:?}"), "perspective or orthographic")),
    };
    Ok(ModelCamera {
        name: node.name.as_deref().or(json.name.as_deref()).map(Arc::from),
        projection,
        aspect_ratio: aspect_ratio.filter(|&ratio| ratio.is_normal() && ratio > 0.0),
    })
}

fn convert_perspective(CameraParameters { yfov, znear, zfar, .. }: CameraParameters) -> Result<Projection, ErrorKind> {
    if !yfov.is_normal() || !(0.0..PI).contains(&yfov) {
        return Err(ErrorKind::invalid_value("yfov", yfov, "radians between 0 and π, exclusive"));
    }
    if !znear.is_normal() || znear < 0.0 {
        return Err(ErrorKind::invalid_value("znear", znear, "a distance greater than 0"));
    }
    let far = zfar.map(|zfar| check_far_distance(zfar, znear)).transpose()?;
    Ok(Projection::Perspective { vertical_fov: yfov, near: znear, far })
}

fn convert_orthographic(CameraParameters { ymag, znear, zfar, .. }: CameraParameters) -> Result<Projection, ErrorKind> {
    let height = 2.0 * ymag.abs();
    if !height.is_normal() {
        return Err(ErrorKind::invalid_value("ymag", ymag, "a finite number other than 0"));
    }
    if znear < 0.0 {
        return Err(ErrorKind::invalid_value("znear", znear, "a distance of at least 0"));
    }
    let zfar = zfar.ok_or_else(|| ErrorKind::MissingKey { key: "zfar".into() })?;
    Ok(Projection::Orthographic { height, near: znear, far: check_far_distance(zfar, znear)? })
}

fn check_far_distance(zfar: f32, znear: f32) -> Result<f32, ErrorKind> {
    if !zfar.is_finite() || zfar <= znear {
        return Err(ErrorKind::invalid_value("zfar", zfar, format!("a finite distance greater than znear, {znear}")));
    }
    Ok(zfar)
}
