//! Tests the settings for occluders, cells and portals.

use crate::builder::{GltfBuilder, assert_message_contains};
use serde_json::json;
use throng::glam::{Affine3, Vec3, vec3};
use throng::*;
use throng_gltf::{Loaded, Model, Options};

fn load_and_spawn(model: &Model) -> (Scene, Loaded) {
    let mut scene = Scene::new(Limits::default());
    let loaded = model.load(&mut scene, &Options::default()).unwrap();
    loaded.prefab.spawn(&mut scene, Affine3::IDENTITY).unwrap();
    (scene, loaded)
}

/// Returns the number of objects that pass culling for a camera at (0, 1, 3) that faces -Z.
fn count_visible_objects(scene: &mut Scene) -> usize {
    let mut view = View::new(Camera::perspective(1.0, 1.0).look_at(vec3(0.0, 1.0, 3.0), Vec3::Y));
    view.culling = throng::Culling::All;
    scene.plan([&view]).unwrap().stats().visible_objects
}

fn parse_scene_file(text: &str, gltf: &GltfBuilder) -> Result<Model, throng_gltf::Error> {
    Model::from_bytes("house.throng.toml", text.as_bytes(), |_| Ok(gltf.to_glb()))
}

#[test]
fn manual_example_creates_cells_and_closed_portal() {
    let manual = include_str!("../../../../docs/culling.md");
    let text = manual.split("```").find_map(|block| block.strip_prefix("toml")).unwrap();
    let mut gltf = GltfBuilder::triangle();
    gltf.json["nodes"][0]["translation"] = json!([0, 0, -4]);
    let (mut scene, mut loaded) = load_and_spawn(&parse_scene_file(text, &gltf).unwrap());
    let cells: Vec<_> = scene.cells().map(|(_, cell)| (cell.min, cell.max)).collect();
    assert_eq!(cells, [(vec3(-4.0, 0.0, 0.0), vec3(4.0, 3.0, 6.0)), (vec3(-4.0, 0.0, -6.0), vec3(4.0, 3.0, 0.0))]);
    assert_eq!(count_visible_objects(&mut scene), 0);

    scene.set_portal_open(loaded.portal("door").unwrap(), true).unwrap();
    assert_eq!(count_visible_objects(&mut scene), 1);

    scene.remove(scene.objects().collect::<Vec<_>>()).unwrap();
    loaded.library.clear(&mut scene).unwrap();
    assert_eq!(scene.cells().count() + scene.portals().count(), 0);
}

#[test]
fn cells_are_scoped_per_placement_and_not_rendered() {
    let mut gltf = GltfBuilder::new();
    let [cell_node, portal_node] =
        [("room", 4.0), ("window", 1.0)].map(|(name, size)| gltf.add_mesh_node(name, &[(size, None)]));
    gltf.json["nodes"][cell_node]["extras"] = json!({"throng.cell": "room"});
    gltf.json["nodes"][portal_node]["extras"] = json!({"throng.portal": "room"});
    let format_placement = |x| format!("[[objects]]\nmodel = 'hut'\nposition = [{x}, 0, 0]\n");
    let text = format!("version = 1\nmodels.hut.file = 'hut.glb'\n{}{}", format_placement(0), format_placement(10));
    let (scene, loaded) = load_and_spawn(&parse_scene_file(&text, &gltf).unwrap());
    assert_eq!(loaded.prefab.bounds(), None);
    assert_eq!(scene.portals().count(), 2);

    for ((id, cell), (_, portal)) in scene.cells().zip(scene.portals()) {
        assert_eq!(portal.from, id);
        assert_eq!(portal.to, None);
        assert_eq!(cell.max - cell.min, vec3(4.0, 4.0, 0.0));
        assert_eq!(portal.corners, [Vec3::ZERO, Vec3::X, Vec3::X + Vec3::Y, Vec3::Y].map(|corner| cell.min + corner));
    }
    assert_message_contains(
        parse_scene_file(&format!("{text}[[objects]]\nportal = 'room'"), &gltf).unwrap_err(),
        &["duplicate cell name", "room"],
    );
}

#[test]
fn extras_select_occluder_mode_and_proxy() {
    for (mode, proxy_size, expected_count) in
        [("auto", None, 1), ("never", None, 2), ("never", Some(9.0), 1), ("marked", Some(0.5), 2)]
    {
        let mut gltf = GltfBuilder::new();
        let [front, back] =
            [("occluder", 10.0), ("occludee", 0.5)].map(|(name, size)| gltf.add_mesh_node(name, &[(size, None)]));
        gltf.json["nodes"][front]["translation"] = json!([-2, -2, 0]);
        gltf.json["nodes"][front]["extras"] = json!({"throng.occluder": mode});
        gltf.json["nodes"][back]["translation"] = json!([0, 1, -3]);
        if let Some(size) = proxy_size {
            let proxy_node = gltf.add_mesh_node("proxy", &[(size, None)]);
            gltf.json["nodes"][proxy_node]["extras"] = json!({"throng.occluder": "stand_in"});
            gltf.json["nodes"][front]["children"] = json!([proxy_node]);
        }
        assert_eq!(
            count_visible_objects(&mut load_and_spawn(&gltf.to_model().unwrap()).0),
            expected_count,
            "{mode}, {proxy_size:?}"
        );
    }
}

#[test]
fn invalid_occlusion_settings_report_cause() {
    for (settings, fragments) in [
        ("portal = 'hal'", ["unknown cell", "\"hall\""]),
        ("portal = 'hall, hall, hall'", ["portal", "two cells"]),
        ("open = false", ["\"open\" requires", "portal"]),
        ("cell = 'a'\nportal = 'hall'", ["\"cell\" and \"portal\"", "mutually exclusive"]),
        ("occluder = 'stand_in'", ["stand_in", "parent"]),
        ("occluder = 'mark'", ["unknown value", "marked"]),
    ] {
        let text = format!("version = 1\n[[objects]]\ncell = 'hall'\n[[objects]]\n{settings}");
        assert_message_contains(parse_scene_file(&text, &GltfBuilder::new()).unwrap_err(), &fragments);
    }
}
