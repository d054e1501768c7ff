//! Tests the node hierarchy, scene selection, GPU instancing and settings in `extras`.

use crate::builder::{BYTE, FLOAT, GltfBuilder, assert_message_contains};
use serde_json::json;
use throng::glam::{Affine3, Vec3, vec3};
use throng::{Color, Value};

#[test]
fn transforms_propagate_to_descendants() {
    let mut gltf = GltfBuilder::triangle();
    gltf.json["nodes"][0]["matrix"] = json!([2, 0, 0, 0, 0, 2, 0, 0, 0, 0, 2, 0, 1, 0, 0, 1]);
    gltf.add_entry(
        "nodes",
        json!({"children": [0], "translation": [0, 0, 5], "rotation": [0, 0, 0.707, 0.707], "scale": [3, 1, 1]}),
    );
    let mut fixture = gltf.spawn();
    assert!(fixture.world_transform("one").transform_point3(Vec3::X).abs_diff_eq(vec3(0.0, 9.0, 5.0), 1e-5));

    let [min, max] = fixture.prefab.bounds().unwrap();
    assert!(min.abs_diff_eq(vec3(-2.0, 3.0, 5.0), 1e-5) && max.abs_diff_eq(vec3(0.0, 9.0, 5.0), 1e-5));

    let second = fixture.prefab.spawn(&mut fixture.scene, Affine3::from_translation(Vec3::X)).unwrap();
    assert_eq!(fixture.plan_stats().visible_objects, 2);

    fixture.scene.remove(second.root).unwrap();
    assert_eq!(fixture.plan_stats().visible_objects, 1);
    assert_eq!(fixture.instance.find("two"), None);
}

#[test]
fn default_scene_or_first_scene_is_imported() {
    let mut gltf = GltfBuilder::triangle();
    gltf.add_mesh_node("two", &[(1.0, None), (2.0, None)]);
    gltf.json["scenes"] = json!([{"nodes": [0]}, {"nodes": [1]}]);
    assert_eq!(gltf.spawn().plan_stats().triangles, 1);

    gltf.json["scene"] = json!(1);
    let stats = gltf.spawn().plan_stats();
    assert_eq!(stats.visible_objects, 1);
    assert_eq!(stats.triangles, 2);
}

#[test]
fn gpu_instances_are_relative_to_node() {
    let mut gltf = GltfBuilder::triangle();
    let translations = gltf.add_accessor(&[[0f32; 3], [10.0, 0.0, 0.0]], FLOAT, "VEC3");
    let rotations = gltf.add_accessor(&[[0i8, 0, 0, 127], [0, 0, 127, 0]], BYTE, "VEC4");
    gltf.json["accessors"][rotations]["normalized"] = json!(true);
    let attributes = json!({"TRANSLATION": translations, "ROTATION": rotations});
    gltf.json["nodes"][0]["extensions"] = json!({"EXT_mesh_gpu_instancing": {"attributes": attributes}});
    gltf.json["nodes"][0]["scale"] = json!([2, 2, 2]);
    let mut fixture = gltf.spawn();
    assert_eq!(fixture.prefab.bounds(), Some([vec3(0.0, -2.0, 0.0), vec3(20.0, 2.0, 0.0)]));

    let last = *fixture.instance.objects().last().unwrap();
    assert_eq!(fixture.scene.world_transform(last).unwrap().transform_point3(Vec3::X), vec3(18.0, 0.0, 0.0));

    let stats = fixture.plan_stats();
    assert_eq!(stats.visible_objects, 2);
    assert_eq!(stats.draw_calls, 1);
}

#[test]
fn deep_hierarchy_does_not_overflow_stack() {
    const DEPTH: usize = 50_000;
    let mut gltf = GltfBuilder::triangle();
    for child in 0..DEPTH {
        gltf.add_entry("nodes", json!({"children": [child], "translation": [1, 0, 0]}));
    }
    let mut fixture = gltf.spawn();
    assert_eq!(fixture.world_transform("one").translation.x, DEPTH as f32);

    fixture.scene.remove(fixture.instance.root).unwrap();
}

#[test]
fn extras_settings_are_inherited() {
    let mut gltf = GltfBuilder::triangle();
    gltf.json["nodes"][0]["extras"] = json!({"throng": {"tags": ["b", "c"], "order": 3.0, "merging": "off"}, "throng.values.base_color": [1, 0, 0, 1], "throng.values.emissive": "#00ff00", "author": null});
    let extras = json!({"throng.tags": "a, b", "throng.order": 1, "throng.cast_shadows": 0, "throng.layers": "map"});
    gltf.add_entry("nodes", json!({"children": [0], "extras": extras}));
    let fixture = gltf.spawn();
    let object = fixture.object("one");
    assert_eq!(object.tags, 0b111);
    assert_eq!(object.layers, 0b10);
    assert_eq!(object.order, 3);
    assert!(!object.cast_shadows);
    assert!(object.receive_shadows);
    assert_eq!(object.merging, throng::Merging::Off);
    assert_eq!(fixture.property_value("one", "emissive"), Some(Value::Vec3(Vec3::Y)));
    assert_eq!(fixture.property_value("one", "base_color"), Some(Value::Color(Color::linear(1.0, 0.0, 0.0))));
}

#[test]
fn invalid_extras_report_cause() {
    let parse_with_extras = |extras| {
        let mut gltf = GltfBuilder::triangle();
        gltf.json["nodes"][0]["extras"] = extras;
        gltf.to_model()
    };
    assert_message_contains(
        parse_with_extras(json!({"throng.ordr": 1})).unwrap_err(),
        &["test.glb", "\"one\"", "\"ordr\"", "\"order\""],
    );
    assert_message_contains(
        parse_with_extras(json!({"throng.order": "first"})).unwrap_err(),
        &["throng.order", "expected a signed 32-bit integer"],
    );
    assert_message_contains(
        parse_with_extras(json!({"throng": {"order": 1}, "throng.order": 2})).unwrap_err(),
        &["duplicate extras key"],
    );

    let tags: Vec<String> = (0..65).map(|tag| tag.to_string()).collect();
    assert_message_contains(parse_with_extras(json!({"throng.tags": tags})).unwrap_err(), &["too many tags: 65", "64"]);
    assert_message_contains(
        &parse_with_extras(json!({"throng.properties": "plant"})).unwrap().warnings()[0],
        &["\"plant\""],
    );
    assert!(parse_with_extras(json!("made for throng")).unwrap().warnings().is_empty());
}
