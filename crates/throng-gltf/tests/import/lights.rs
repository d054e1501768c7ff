//! Tests that the lights of glTF nodes follow their instances, and the sun and exposure that loading selects.

use crate::builder::{GltfBuilder, assert_message_contains};
use crate::clips::{add_channel, add_translation, assert_near};
use crate::fixture::create_view;
use serde_json::{Value, json};
use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_2};
use throng::glam::{Affine3, Vec3, vec3};
use throng::{Environment, Light, Limits, Scene};
use throng_gltf::{Loaded, Model, Options};

/// A quarter turn about X, which points a light straight down.
const DOWNWARD_ROTATION: [f32; 4] = [-FRAC_1_SQRT_2, 0.0, 0.0, FRAC_1_SQRT_2];

/// Adds `node` with `light`, and returns the node's index.
pub fn add_light_node(gltf: &mut GltfBuilder, light: Value, mut node: Value) -> usize {
    let lights = &mut gltf.json["extensions"]["KHR_lights_punctual"]["lights"];
    if lights.is_null() {
        *lights = json!([]);
    }
    let lights = lights.as_array_mut().unwrap();
    node["extensions"]["KHR_lights_punctual"] = json!({"light": lights.len()});
    lights.push(light);
    gltf.add_entry("nodes", node)
}

pub fn load_model(model: &Model) -> (Scene, Loaded) {
    let mut scene = Scene::new(Limits::default());
    let loaded = model.load(&mut scene, &Options::default()).unwrap();
    (scene, loaded)
}

/// Plans a frame, and returns the lights of its view sorted by X.
pub fn plan_lights(scene: &mut Scene) -> Vec<Light> {
    let mut lights = scene.plan([&create_view()]).unwrap().reader().views()[0].lights().to_vec();
    lights.sort_by(|left, right| left.position.x.total_cmp(&right.position.x));
    lights
}

/// Creates a 10 m triangle that faces +Z, with a light `distance` meters in front of it.
fn create_lit_triangle(light: Value, distance: f32) -> GltfBuilder {
    let mut gltf = GltfBuilder::new();
    let material = gltf.add_entry("materials", json!({"emissiveFactor": [0.5, 0, 0]}));
    gltf.add_mesh_node("wall", &[(10.0, Some(material))]);
    add_light_node(&mut gltf, light, json!({"translation": [3, 3, distance]}));
    gltf
}

#[test]
fn each_instance_has_lights_that_move_hide_and_are_removed_with_it() {
    let mut gltf = GltfBuilder::triangle();
    add_light_node(&mut gltf, json!({"type": "spot", "range": 5}), json!({"translation": [0, 0, 2]}));
    let (mut scene, loaded) = load_model(&gltf.to_model().unwrap());
    let first = loaded.prefab.spawn(&mut scene, Affine3::IDENTITY).unwrap();
    let second = loaded.prefab.spawn(&mut scene, Affine3::IDENTITY).unwrap();
    assert_eq!(plan_lights(&mut scene).len(), 2);

    scene
        .set_transform(second.root, Affine3::from_rotation_y(FRAC_PI_2) * Affine3::from_scale(Vec3::splat(3.0)))
        .unwrap();
    let moved = plan_lights(&mut scene)[1];
    assert_near(moved.position, vec3(6.0, 0.0, 0.0));
    assert_near(moved.spot.unwrap().direction, Vec3::NEG_X);
    assert_eq!(moved.range, 5.0);

    let light_id = second.lights()[0];
    scene.replace_light(light_id, Light { intensity: 4.0, ..scene.light(light_id).unwrap() }).unwrap();
    assert_eq!(plan_lights(&mut scene)[1], Light { intensity: 4.0, ..moved });

    scene.set_visible(first.root, false).unwrap();
    assert_eq!(plan_lights(&mut scene).len(), 1);
    scene.remove(second.root).unwrap();
    assert!(scene.light(light_id).is_err());
    assert_eq!(plan_lights(&mut scene), []);
    scene.set_visible(first.root, true).unwrap();
    assert_eq!(plan_lights(&mut scene).len(), 1);
}

#[test]
fn light_follows_joint_of_skeleton_that_is_never_posed() {
    let mut gltf = GltfBuilder::triangle();
    let arm = gltf.add_entry("nodes", json!({"children": [2]}));
    add_light_node(&mut gltf, json!({"type": "point"}), json!({"name": "lamp", "translation": [0, 1, 0]}));
    add_translation(&mut gltf, arm, 4.0, Vec3::ZERO, vec3(8.0, 0.0, 0.0));
    let (mut scene, loaded) = load_model(&gltf.to_model().unwrap());
    let instance = loaded.prefab.spawn(&mut scene, Affine3::from_translation(Vec3::Z)).unwrap();
    instance.play(&mut scene, 0, |play| play).unwrap();

    for expected_x in [2.0, 4.0] {
        scene.advance(1.0).unwrap();
        assert_near(plan_lights(&mut scene)[0].position, vec3(expected_x, 1.0, 1.0));
    }
    loaded.prefab.put_on("lamp", &mut scene, instance.skeleton().unwrap()).unwrap();
    assert_eq!(plan_lights(&mut scene).len(), 2);
}

#[test]
fn prefab_from_add_to_has_lights_only_on_request() {
    let mut fixture = create_lit_triangle(json!({"type": "point"}), 1.0).spawn();
    assert_eq!(plan_lights(&mut fixture.scene), []);
    fixture.prefab.set_lights_enabled(true);
    fixture.prefab.spawn(&mut fixture.scene, Affine3::IDENTITY).unwrap();
    assert_eq!(plan_lights(&mut fixture.scene).len(), 1);
}

#[test]
fn brightest_directional_light_is_sun_and_follows_its_node() {
    let mut gltf = GltfBuilder::triangle();
    add_light_node(&mut gltf, json!({"type": "directional"}), json!({"name": "fill"}));
    let key = add_light_node(
        &mut gltf,
        json!({"type": "directional", "intensity": 3}),
        json!({"rotation": DOWNWARD_ROTATION}),
    );
    let rotations = [DOWNWARD_ROTATION, [0.0, 0.0, 0.0, 1.0]];
    add_channel(&mut gltf, json!({"node": key, "path": "rotation"}), "LINEAR", &[0.0, 1.0], &rotations);

    let (mut scene, loaded) = load_model(&gltf.to_model().unwrap());
    assert_message_contains(&loaded.warnings[0], &["directional", "fill"]);
    assert_eq!(scene.environment().sun.intensity, 3.0);
    assert_near(scene.environment().sun.direction, Vec3::NEG_Y);

    let instance = loaded.prefab.spawn(&mut scene, Affine3::IDENTITY).unwrap();
    instance.play(&mut scene, 0, throng::Play::once).unwrap();
    scene.advance(2.0).unwrap();
    plan_lights(&mut scene);
    assert_near(scene.environment().sun.direction, Vec3::NEG_Z);

    scene.set_environment(Environment::default()).unwrap();
    loaded.prefab.spawn(&mut scene, Affine3::IDENTITY).unwrap();
    plan_lights(&mut scene);
    assert_eq!(scene.environment(), Environment::default());
}

#[test]
fn exposure_suits_photometric_lights_and_preserves_sky_and_emission() {
    for (light, peak_illuminance) in [
        (json!({"type": "point", "intensity": 64_000}), 1000.0),
        (json!({"type": "spot", "intensity": 6_400_000, "spot": {"innerConeAngle": 0.1, "outerConeAngle": 0.11}}), 1e5),
        (json!({"type": "directional", "intensity": 683}), 683.0),
    ] {
        let (mut scene, loaded) = load_model(&create_lit_triangle(light, 8.0).to_model().unwrap());
        let Environment { exposure, sky, .. } = scene.environment();
        assert!((1.5..2.5).contains(&(exposure * peak_illuminance)), "{exposure} for {peak_illuminance}");
        assert_near(sky.above.rgb() * exposure, Environment::default().sky.above.rgb());

        let wall = loaded.prefab.spawn(&mut scene, Affine3::IDENTITY).unwrap().find("wall").unwrap();
        let material = scene.object(wall).unwrap().shape.parts().next().unwrap().material;
        assert_near(scene.material(material).unwrap().emissive * exposure, vec3(0.5, 0.0, 0.0));
    }
}

#[test]
fn exposure_is_kept_for_local_highlight_and_when_host_has_set_one() {
    let torch = create_lit_triangle(json!({"type": "point", "intensity": 5}), 0.05);
    assert_eq!(load_model(&torch.to_model().unwrap()).0.environment(), Environment::default());

    let spot = create_lit_triangle(json!({"type": "spot", "intensity": 100, "spot": {"outerConeAngle": 0.3}}), 3.0);
    assert_eq!(load_model(&spot.to_model().unwrap()).0.environment(), Environment::default());

    let mut scene = Scene::new(Limits::default());
    let environment = Environment { exposure: 0.25, ..Environment::default() };
    scene.set_environment(environment).unwrap();
    let model = create_lit_triangle(json!({"type": "point", "intensity": 64_000}), 8.0).to_model().unwrap();
    model.load(&mut scene, &Options::default()).unwrap();
    assert_eq!(scene.environment(), environment);
}

#[test]
#[cfg(feature = "scene-file")]
fn scene_file_gets_exposure_only_without_its_own() {
    let glb = create_lit_triangle(json!({"type": "point", "intensity": 64_000}), 8.0).to_glb();
    let load_exposure = |environment: &str| {
        let text = format!("version = 1\nmodels.a.file = 'a.glb'\nobjects = [{{ model = 'a' }}]\n{environment}");
        let model = Model::from_bytes("a.throng.toml", text.as_bytes(), |_| Ok(glb.clone())).unwrap();
        load_model(&model).0.environment().exposure
    };
    assert!(load_exposure("") < 0.01);
    assert_eq!(load_exposure("environment.exposure = 1"), 1.0);
}
