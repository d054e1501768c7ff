//! Tests the duration and the root motion of imported clips.

use crate::builder::{FLOAT, GltfBuilder};
use crate::fixture::Fixture;
use serde_json::{Value, json};
use std::f32::consts::FRAC_1_SQRT_2;
use throng::Play;
use throng::glam::{Vec3, vec3};

/// Appends a channel to the first animation, and creates that animation if it is absent.
pub fn add_channel<const N: usize>(
    gltf: &mut GltfBuilder,
    target: Value,
    interpolation: &str,
    times: &[f32],
    values: &[[f32; N]],
) {
    let input = gltf.add_accessor(times, FLOAT, "SCALAR");
    let view = gltf.add_buffer_view(values.as_flattened());
    let element_type = ["SCALAR", "VEC2", "VEC3", "VEC4"][N - 1];
    let accessor = json!({"bufferView": view, "componentType": FLOAT, "type": element_type, "count": values.len()});
    let output = gltf.add_entry("accessors", accessor);
    if gltf.json["animations"].is_null() {
        gltf.add_entry("animations", json!({"name": "clip", "channels": [], "samplers": []}));
    }

    let samplers = gltf.json["animations"][0]["samplers"].as_array_mut().unwrap();
    samplers.push(json!({"input": input, "output": output, "interpolation": interpolation}));
    let channel = json!({"sampler": samplers.len() - 1, "target": target});
    gltf.json["animations"][0]["channels"].as_array_mut().unwrap().push(channel);
}

/// Adds a linear channel that moves a node from `start` to `end` in `duration` seconds.
pub fn add_translation(gltf: &mut GltfBuilder, node_index: usize, duration: f32, start: Vec3, end: Vec3) {
    let target = json!({"node": node_index, "path": "translation"});
    add_channel(gltf, target, "LINEAR", &[0.0, duration], &[start.to_array(), end.to_array()]);
}

#[track_caller]
pub fn assert_near(actual: Vec3, expected: Vec3) {
    assert!(actual.abs_diff_eq(expected, 1e-3), "{actual} is not {expected}");
}

fn get_duration(fixture: &Fixture) -> f32 {
    fixture.scene.clip_duration(fixture.prefab.clip(0).unwrap()).unwrap()
}

#[test]
fn channel_on_empty_node_extends_clip_and_other_tracks_hold_their_last_value() {
    let spline = [[9.0; 3], [0.0; 3], [0.0; 3], [0.0; 3], [2.0, 0.0, 0.0], [9.0; 3]];
    let keys = [[0.0; 3], [2.0, 0.0, 0.0]];
    for (interpolation, values) in [("LINEAR", &keys[..]), ("STEP", &keys[..]), ("CUBICSPLINE", &spline[..])] {
        let mut gltf = GltfBuilder::triangle();
        let empty = gltf.add_entry("nodes", json!({}));
        add_channel(&mut gltf, json!({"node": 0, "path": "translation"}), interpolation, &[0.0, 1.0], values);
        add_translation(&mut gltf, empty, 7.0, Vec3::ZERO, Vec3::Y);

        let mut fixture = gltf.spawn();
        assert_eq!(get_duration(&fixture), 7.0);
        fixture.instance.play(&mut fixture.scene, 0, |play| play).unwrap();
        fixture.scene.advance(3.25).unwrap();
        assert_near(fixture.world_transform("one").translation, vec3(2.0, 0.0, 0.0));
    }
}

#[test]
fn clip_that_animates_nothing_drawn_has_its_duration() {
    let mut gltf = GltfBuilder::triangle();
    let empty = gltf.add_entry("nodes", json!({}));
    add_translation(&mut gltf, empty, 4.0, Vec3::ZERO, Vec3::Y);
    assert_eq!(get_duration(&gltf.spawn()), 4.0);
}

#[test]
fn root_motion_accumulates_under_rotated_centimeter_armature() {
    let mut gltf = GltfBuilder::new();
    let mesh = gltf.add_mesh(&[(1.0, None)]);
    let rotation = [FRAC_1_SQRT_2, 0.0, 0.0, FRAC_1_SQRT_2];
    gltf.json["nodes"] = json!([
        {"name": "armature", "rotation": rotation, "scale": [0.01, 0.01, 0.01], "children": [1]},
        {"name": "root", "children": [2]},
        {"name": "hips", "translation": [0, 0, -100], "mesh": mesh, "children": [3]},
        {"name": "foot", "mesh": mesh},
    ]);
    add_translation(&mut gltf, 1, 1.0, Vec3::ZERO, Vec3::ZERO);
    add_translation(&mut gltf, 2, 1.0, vec3(0.0, 0.0, -100.0), vec3(0.0, 150.0, -100.0));
    add_translation(&mut gltf, 3, 1.0, Vec3::ZERO, vec3(300.0, 0.0, 0.0));

    let mut fixture = gltf.spawn();
    let clip = fixture.prefab.add_root_motion_clip("clip", &mut fixture.scene, fixture.prefab.rig().unwrap()).unwrap();
    fixture.scene.play(fixture.instance.skeleton().unwrap(), Play::new(clip)).unwrap();
    for _ in 0..10 {
        fixture.scene.advance(0.25).unwrap();
    }
    assert_near(fixture.world_transform("hips").translation, vec3(0.0, 1.0, 3.75));
}
