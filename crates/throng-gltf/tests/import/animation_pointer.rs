//! Tests `KHR_animation_pointer` and `KHR_node_visibility`.

use crate::builder::{FLOAT, GltfBuilder, TRIANGLE, assert_message_contains};
use crate::clips::{add_channel, add_translation, assert_near};
use crate::fixture::plan_stats;
use crate::lights::{add_light_node, load_model, plan_lights};
use serde_json::{Value, json};
use throng::glam::{Affine3, Vec3, Vec4, vec3, vec4};
use throng::{ObjectId, Scene};

fn create_pointer(pointer: &str) -> Value {
    json!({"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": pointer}}})
}

fn create_visibility_pointer(node_index: usize) -> Value {
    create_pointer(&format!("/nodes/{node_index}/extensions/KHR_node_visibility/visible"))
}

/// Returns the color that the only part of an object is drawn with.
fn get_drawn_color(scene: &Scene, id: ObjectId) -> Vec4 {
    let material = scene.object(id).unwrap().shape.parts().next().unwrap().material;
    let factor =
        if let Ok(throng::Value::Color(color)) = scene.value(id, "base_color") { color.into() } else { Vec4::ONE };
    Vec4::from(scene.material(material).unwrap().base_color) * factor
}

#[test]
fn hidden_node_hides_descendant_meshes_and_lights() {
    let mut gltf = GltfBuilder::triangle();
    gltf.json["extensionsRequired"] = json!(["KHR_node_visibility"]);
    let hidden = json!({"KHR_node_visibility": {"visible": false}});
    gltf.add_entry("nodes", json!({"name": "group", "extensions": hidden, "children": [2, 3]}));
    gltf.add_entry("nodes", json!({"mesh": 0, "extensions": {"KHR_node_visibility": {"visible": true}}}));
    add_light_node(&mut gltf, json!({"type": "point"}), json!({"translation": [0, 0, 5]}));

    let (mut scene, loaded) = load_model(&gltf.to_model().unwrap());
    let instance = loaded.prefab.spawn(&mut scene, Affine3::IDENTITY).unwrap();
    assert_eq!((plan_stats(&mut scene).triangles, plan_lights(&mut scene).len()), (1, 0));
    scene.set_visible(instance.find("group").unwrap(), true).unwrap();
    assert_eq!((plan_stats(&mut scene).triangles, plan_lights(&mut scene).len()), (2, 1));
}

#[test]
fn animated_visibility_combines_with_ancestors_for_static_and_moving_nodes() {
    for is_child_moving in [false, true] {
        let mut gltf = GltfBuilder::new();
        let mesh = gltf.add_mesh(&[(1.0, None)]);
        let hidden = json!({"KHR_node_visibility": {"visible": false}});
        gltf.json["nodes"] = json!([{"extensions": hidden, "children": [1]}, {"mesh": mesh, "children": [2]}]);
        add_light_node(&mut gltf, json!({"type": "point"}), json!({"translation": [0, 0, 5]}));
        add_channel(&mut gltf, create_visibility_pointer(0), "STEP", &[0.0, 2.0, 4.0], &[[255.0], [0.0], [0.0]]);
        add_channel(&mut gltf, create_visibility_pointer(1), "STEP", &[0.0, 1.0, 3.0], &[[1.0], [0.0], [1.0]]);
        if is_child_moving {
            add_translation(&mut gltf, 1, 4.0, Vec3::ZERO, Vec3::X);
        }

        let (mut scene, loaded) = load_model(&gltf.to_model().unwrap());
        let instance = loaded.prefab.spawn(&mut scene, Affine3::IDENTITY).unwrap();
        assert_eq!(plan_stats(&mut scene).triangles, 0);
        instance.play(&mut scene, 0, |play| throng::Play { time: 0.5, ..play }).unwrap();
        for expected_count in [1, 0, 0, 0, 1] {
            assert_eq!(plan_stats(&mut scene).triangles as usize, expected_count);
            assert_eq!(plan_lights(&mut scene).len(), expected_count);
            scene.advance(1.0).unwrap();
        }
    }
}

#[test]
fn base_color_is_animated_for_each_instance_and_only_its_material() {
    let red = vec4(1.0, 0.0, 0.0, 1.0);
    let mut gltf = GltfBuilder::new();
    let animated = gltf.add_color_material(red.to_array());
    let constant = gltf.add_color_material(red.to_array());
    gltf.add_mesh_node("sign", &[(1.0, animated), (2.0, constant)]);
    let pointer = create_pointer("/materials/0/pbrMetallicRoughness/baseColorFactor");
    add_channel(&mut gltf, pointer, "LINEAR", &[0.0, 2.0], &[red.to_array(), [0.0, 1.0, 0.0, 0.0]]);

    let mut fixture = gltf.spawn();
    let resting = fixture.prefab.spawn(&mut fixture.scene, Affine3::IDENTITY).unwrap();
    fixture.instance.play(&mut fixture.scene, 0, |play| play).unwrap();
    fixture.scene.advance(0.5).unwrap();
    assert_eq!(fixture.plan_stats().triangles, 4);

    let scene = &fixture.scene;
    assert_eq!(get_drawn_color(scene, fixture.object_id("sign")), vec4(0.75, 0.25, 0.0, 0.75));
    assert_eq!(get_drawn_color(scene, *fixture.instance.objects().last().unwrap()), red);
    assert_eq!(get_drawn_color(scene, resting.find("sign").unwrap()), red);

    fixture.scene.remove(fixture.instance.root).unwrap();
    assert_eq!(fixture.plan_stats().triangles, 2);
}

#[test]
fn pointers_animate_transforms_and_morph_weights() {
    let mut base = GltfBuilder::triangle();
    let targets = [Vec3::X, Vec3::Y, Vec3::Z]
        .map(|axis| json!({"POSITION": base.add_accessor(&TRIANGLE.map(|_| axis.to_array()), FLOAT, "VEC3")}));
    base.json["meshes"][0]["primitives"][0]["targets"] = json!(targets);
    base.json["nodes"][0]["weights"] = json!([0, 0, 0.5]);

    let mut translated = base.clone();
    add_channel(&mut translated, create_pointer("/nodes/0/translation"), "LINEAR", &[0.0, 3.0], &[[0.0; 3], [6.0; 3]]);
    let mut all_weights = base.clone();
    add_channel(&mut all_weights, create_pointer("/nodes/0/weights"), "STEP", &[1.0], &[[1.0], [0.25], [0.0]]);
    let mut single_weights = base.clone();
    add_channel(
        &mut single_weights,
        create_pointer("/nodes/0/weights/0"),
        "STEP",
        &[0.0, 1.0, 2.0],
        &[[0.0], [1.0], [0.0]],
    );
    add_channel(&mut single_weights, create_pointer("/nodes/0/weights/1"), "LINEAR", &[0.0, 6.0], &[[0.0], [1.0]]);

    for (gltf, expected_min) in
        [(translated, vec3(3.0, 3.0, 3.5)), (all_weights, vec3(1.0, 0.25, 0.0)), (single_weights, vec3(1.0, 0.25, 0.5))]
    {
        let mut fixture = gltf.spawn();
        fixture.instance.play(&mut fixture.scene, 0, |play| play).unwrap();
        fixture.scene.advance(1.5).unwrap();
        assert_near(fixture.scene.bounds().unwrap()[0], expected_min);
    }
}

#[test]
fn unsupported_pointer_is_named_in_warning_and_invalid_index_is_error() {
    let mut gltf = GltfBuilder::triangle();
    gltf.json["extensionsRequired"] = json!(["KHR_animation_pointer"]);
    add_channel(&mut gltf, create_pointer("/materials/0/alphaCutoff"), "LINEAR", &[1.0], &[[0.5]]);
    assert_message_contains(&gltf.to_model().unwrap().warnings()[0], &["animations[0]", "/materials/0/alphaCutoff"]);

    add_channel(&mut gltf, create_visibility_pointer(9), "STEP", &[1.0], &[[0.0]]);
    assert_message_contains(gltf.to_model().unwrap_err(), &["animations[0]", "nodes", "9"]);
}
