//! Tests the cameras of glTF files.

use crate::builder::{GltfBuilder, assert_message_contains};
use crate::clips::{add_translation, assert_near};
use serde_json::json;
use std::f32::consts::FRAC_1_SQRT_2;
use throng::Camera;
use throng::glam::{Vec3, vec3};
use throng_gltf::Projection;

#[test]
fn cameras_have_their_projection_and_follow_their_nodes_without_scale() {
    let mut gltf = GltfBuilder::triangle();
    gltf.json["cameras"] = json!([
        {"type": "perspective", "perspective": {"yfov": 0.5, "znear": 0.1, "aspectRatio": 1.5}},
        {"type": "orthographic", "name": "map", "orthographic": {"xmag": 6, "ymag": 3, "znear": 0, "zfar": 9}},
    ]);
    let rotation = [0.0, FRAC_1_SQRT_2, 0.0, FRAC_1_SQRT_2];
    let dolly = gltf.add_entry("nodes", json!({"rotation": rotation, "scale": [2, 3, 4], "children": [2]}));
    gltf.add_entry("nodes", json!({"name": "main", "camera": 0}));
    gltf.add_entry("nodes", json!({"camera": 1}));
    add_translation(&mut gltf, dolly, 2.0, Vec3::ZERO, vec3(8.0, 0.0, 0.0));

    let mut fixture = gltf.spawn();
    let cameras: Vec<_> =
        fixture.prefab.cameras().map(|camera| (camera.name.as_deref(), camera.aspect_ratio)).collect();
    assert_eq!(cameras, [(Some("main"), Some(1.5)), (Some("map"), Some(2.0))]);
    let projection = fixture.prefab.cameras().next().unwrap().projection;
    assert_eq!(projection, Projection::Perspective { vertical_fov: 0.5, near: 0.1, far: None });

    fixture.instance.play(&mut fixture.scene, 0, |play| play).unwrap();
    fixture.scene.advance(0.5).unwrap();
    let perspective = fixture.instance.camera(&fixture.scene, 0, 2.0).unwrap();
    assert_eq!(perspective.projection, Camera::perspective(0.5, 2.0).projection);
    assert_near(perspective.position.as_vec3(), vec3(2.0, 0.0, 0.0));
    assert_near(perspective.forward(), Vec3::NEG_X);

    let orthographic = fixture.instance.camera(&fixture.scene, 1, 1.0).unwrap();
    assert_eq!(orthographic.projection, Camera::orthographic(6.0, 1.0, 0.0, 9.0).projection);
    assert_message_contains(fixture.instance.camera(&fixture.scene, 2, 1.0).unwrap_err(), &["cameras", "2"]);
}

#[test]
fn invalid_camera_is_skipped_with_warning() {
    let mut gltf = GltfBuilder::triangle();
    gltf.json["cameras"] = json!([{"type": "perspective", "perspective": {"yfov": 45, "znear": 0.1}}]);
    gltf.add_entry("nodes", json!({"camera": 0}));
    assert_message_contains(&gltf.to_model().unwrap().warnings()[0], &["cameras[0]", "yfov", "45"]);
    assert_eq!(gltf.spawn().prefab.cameras().len(), 0);
}
