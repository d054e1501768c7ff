//! Tests the objects, models, materials and error reporting of scene files.

use crate::builder::{FLOAT, GltfBuilder, assert_message_contains, encode_png};
use crate::fixture::Fixture;
use serde_json::json;
use std::{fs, io, path::Path};
use throng::glam::{DVec3, Vec3, vec3};
use throng::*;
use throng_gltf::{Model, Options};

/// Returns the first code block of the scene file reference.
pub fn manual_example() -> &'static str {
    include_str!("../../../../docs/scene-file.md").split("```").nth(1).unwrap().strip_prefix("toml").unwrap()
}

/// Returns the name and content of each file that [`manual_example`] refers to.
fn build_example_files() -> [(&'static str, Vec<u8>); 4] {
    let mut tree = GltfBuilder::new();
    let [brown, green] = [0.2, 0.4].map(|shade| tree.add_color_material([shade; 4]));
    tree.add_mesh_node("Trunk", &[(1.0, brown)]);
    tree.add_mesh_node("Leaves", &[(1.0, green)]);
    tree.json["nodes"][1]["extras"] = json!({"throng.order": 5, "throng.tags": "green", "throng.cast_shadows": true});
    let rock = GltfBuilder::triangle().to_glb();
    [
        ("tree.glb", tree.to_glb()),
        ("rock.glb", rock.clone()),
        ("rock_far.glb", rock),
        ("moss.png", encode_png(2, [9; 4])),
    ]
}

pub fn parse_scene_file(text: &str) -> Result<Model, throng_gltf::Error> {
    let files = build_example_files();
    let find_file =
        |path: &Path| files.iter().find(|(name, _)| path == Path::new(name)).map(|(_, bytes)| bytes.clone());
    Model::from_bytes("park.throng.toml", text.as_bytes(), |path| find_file(path).ok_or(io::ErrorKind::NotFound.into()))
}

fn spawn_scene_file(text: &str) -> Fixture {
    Fixture::new(&parse_scene_file(text).unwrap(), &Options::default())
}

#[test]
fn manual_example_places_and_configures_objects() {
    let fixture = spawn_scene_file(manual_example());
    let trunk = fixture.object("Trunk");
    let leaves = fixture.object("Leaves");
    let rock = fixture.object("boulder");
    assert_eq!(trunk.tags, 0b1);
    assert_eq!(trunk.layers, 0b11);
    assert_eq!(trunk.order, 0);
    assert!(trunk.cast_shadows);
    assert_eq!(leaves.tags, 0b11);
    assert_eq!(leaves.order, 5);
    assert!(!leaves.cast_shadows);
    assert_eq!(rock.tags, 0b1);
    assert_eq!(rock.layers, 0b11);
    assert_eq!(fixture.property_value("Leaves", "sway"), Some(Value::Float(0.4)));
    assert_eq!(fixture.property_value("Leaves", "base_color"), Some(Value::Color(Color::srgb(0xffcc88))));
    assert_eq!(fixture.property_value("Trunk", "sway"), Some(Value::Float(0.0)));
    assert!(fixture.world_transform("Trunk").transform_point3(Vec3::X).abs_diff_eq(vec3(4.0, 0.0, -2.0), 1e-5));
    assert!(fixture.world_transform("boulder").translation.abs_diff_eq(vec3(4.0, 0.0, -2.0), 1e-5));

    let group = fixture.scene.object(*fixture.instance.objects().last().unwrap()).unwrap().shape;
    assert_eq!(group.lod_levels().map(|(_, height)| height).collect::<Vec<_>>(), [0.1, 0.0]);

    let parts: Vec<Part> = group.parts().collect();
    assert_eq!([parts[0].mesh, parts[1].mesh], [fixture.parts("Trunk")[0].mesh; 2]);

    let moss = fixture.scene.material(parts[1].material).unwrap();
    assert_eq!(moss.roughness, 0.9);
    assert_eq!(fixture.texture(moss.base_color_map.unwrap()).pixels, vec![9; 16]);
}

#[test]
fn load_accepts_bom_crlf_and_uppercase_name() {
    let directory = tempfile::tempdir().unwrap();
    for (name, bytes) in build_example_files() {
        fs::write(directory.path().join(name), bytes).unwrap();
    }
    let path = directory.path().join("PARK.THRONG.TOML");
    fs::write(&path, format!("\u{feff}{}", manual_example().replace('\n', "\r\n"))).unwrap();
    let mut scene = Scene::new(Limits::default());
    let loaded = throng_gltf::load(&path, &mut scene, &Options::default()).unwrap();
    assert_eq!(loaded.warnings, vec![]);
    assert_eq!(loaded.prefab.bounds(), spawn_scene_file(manual_example()).prefab.bounds());

    let camera = loaded.camera.unwrap();
    let forward = (camera.target - camera.eye).normalize().as_vec3();
    assert!(camera.to_camera(1.5).position == camera.eye && camera.to_camera(1.5).forward().abs_diff_eq(forward, 1e-5));
    assert_eq!(camera.eye, DVec3::new(0.0, 3.0, 12.0));
    assert_eq!(camera.target, DVec3::Y);
    assert_eq!(camera.fov, 50f32.to_radians());
    assert_eq!(scene.environment().fog, Some(Fog { color: Color::srgb(0xc8d8e8), start: 20.0, density: 0.01 }));

    let passes = loaded.passes.over(&[]);
    let glow = passes[1].material.unwrap();
    assert_eq!(passes, [Pass::default(), Pass { surfaces: Surfaces::Opaque, ..Pass::tagged(1).material(glow) }]);

    let expected = Material::unlit(Color::srgb(0xff8800).with_alpha(96.0 / 255.0)).blend(Blend::Additive);
    assert_eq!(*scene.material(glow).unwrap(), expected);

    let library = loaded.library;
    assert_eq!(library.tag("green"), Some(2));
    assert_eq!(library.layer("minimap"), Some(2));
    assert_eq!(library.layer("x"), None);
    assert!(scene.property::<f32>(library.property_set("plant").unwrap(), "sway").is_ok());
}

#[test]
fn objects_in_override_material_pass_are_not_folded() {
    let text = "version = 1\nmaterials.ink = {}\nmodels.a.file = 'tree.glb'\nobjects = [{model = 'a'}]\n";
    assert!(spawn_scene_file(text).property_value("Leaves", "base_color").is_some());

    let fixture = spawn_scene_file(&format!("{text}passes = [{{include = 'green', material = 'ink'}}]"));
    assert_eq!(fixture.property_value("Leaves", "base_color"), None);
}

#[test]
fn rotation_order_is_x_then_y_then_z() {
    let fixture = spawn_scene_file("version = 1\nobjects = [{ name = 'a', rotation = [90, 90, 0] }]");
    assert!(fixture.world_transform("a").transform_point3(Vec3::Y).abs_diff_eq(Vec3::X, 1e-6));
}

#[test]
fn hidden_placement_hides_model_until_enabled() {
    let mut fixture = spawn_scene_file(
        "version = 1\nmodels.a.file = 'tree.glb'\nobjects = [{name = 'a', model = 'a', visible = false}]",
    );
    assert_eq!(fixture.plan_stats().visible_objects, 0);

    fixture.scene.set_visible(fixture.object_id("a"), true).unwrap();
    assert_eq!(fixture.plan_stats().visible_objects, 2);
}

#[test]
fn invalid_keys_and_values_report_line() {
    let cases = [
        ("version = 1", "version = 2\nnovelty = 1", "version 2 (this program reads version 1) is not supported"),
        ("position = [4, 0, 0]", "positon = [4, 0, 0]", "unknown key \"positon\"; the nearest is \"position\""),
        ("position = [4, 0, 0]", "position = [4, 0]", "objects[0].position: expected an array of 3 numbers"),
        ("position = [4, 0, 0]", "position = [4, nan, 0]", "expected a finite number, found NaN"),
        ("position = [4, 0, 0]", "position =\u{a0}[4, 0, 0]", "in \"position =\\u{a0}[4"),
        ("[camera]", "[kamera]", "the nearest is \"camera\""),
        ("fov = 50", "fov = 180", "degrees between 0 and 180"),
        ("model = \"tree\"", "model = \"three\"", "unknown model \"three\"; the nearest is \"tree\""),
        ("parent = \"oak\"", "parent = \"boulder\"", "unknown earlier object"),
        ("name = \"boulder\"", "name = \"oak\"", "duplicate object name \"oak\""),
        ("tags = [\"selected\"]\nlayers = [\"default\"", "tags = [\"Selectd\"]\nlayers = [\"default\"", "\"selected\""),
        ("properties = \"plant\"", "properties = \"plants\"", "the nearest is \"plant\""),
        ("material = \"moss\"", "material = \"mos\"", "the nearest is \"moss\""),
        ("values.sway = 0.4", "values.swey = 0.4", "unknown property \"swey\"; the nearest is \"sway\""),
        ("values.sway = 0.4", "values.sway = \"0,4\"", "expected a finite number, found the string \"0,4\""),
        ("\"#ffcc88\"", "\"ffcc88\"", "expected a color"),
        ("type = \"float\"", "type = \"flaot\"", "the nearest is \"float\""),
        ("type = \"color\"", "type = \"int\"", "the type of this built-in property"),
        ("nodes.Leaves]", "nodes.leafs]", "the nearest is \"Leaves\""),
        ("file = \"tree.glb\"", "file = \"bush.glb\"", "cannot read \"bush.glb\""),
        ("file = \"tree.glb\"", "file = \"park.throng.toml\"", "expected a glTF file"),
        ("height = 0.1", "height = 0", "LOD level 1"),
    ];
    for (valid, invalid, fragments) in cases {
        let line = 1 + manual_example()[..manual_example().find(valid).expect(valid)].matches('\n').count();
        let error = parse_scene_file(&manual_example().replacen(valid, invalid, 1)).expect_err(invalid);
        assert_message_contains(error, &[&format!("park.throng.toml:{line}: "), fragments]);
    }
    assert_message_contains(parse_scene_file("").unwrap_err(), &["version = 1"]);

    let layers: Vec<String> = (0..32).map(|layer| layer.to_string()).collect();
    assert_message_contains(
        parse_scene_file(&format!("version = 1\nlayers = {layers:?}")).unwrap_err(),
        &[":2: ", "too many layers: 33"],
    );
    assert!(parse_scene_file(&format!("version = 1\ntags = {}", "[".repeat(100_000))).is_err());
}

#[test]
fn invalid_element_of_property_value_reports_its_line() {
    let error = parse_scene_file("version = 1\n[[objects]]\nvalues.emissive = [1, 1, 'x']").unwrap_err();
    assert_message_contains(error, &["park.throng.toml:3: objects[0].values.emissive[2]"]);
}

#[test]
fn names_match_after_unicode_normalization() {
    for (stored, referenced) in [("Cafe\u{301}", "Café"), ("Café", "Cafe\u{301}")] {
        let mut gltf = GltfBuilder::new();
        gltf.add_mesh_node(stored, &[(1.0, None)]);
        let input = gltf.add_accessor(&[0f32], FLOAT, "SCALAR");
        let output = gltf.add_accessor(&[[2f32; 3]], FLOAT, "VEC3");
        let channel = json!({"sampler": 0, "target": {"node": 0, "path": "scale"}});
        let samplers = json!([{"input": input, "output": output}]);
        gltf.add_entry("animations", json!({"name": stored, "samplers": samplers, "channels": [channel]}));
        let text = format!(
            "version = 1\nmodels.a = {{ file = 'a.glb', nodes.'{referenced}'.order = 3 }}\n[[objects]]\nmodel = 'a'\nclip = '{referenced}'"
        );
        let model = Model::from_bytes("a.toml", text.as_bytes(), |_| Ok(gltf.to_glb())).unwrap();
        assert_eq!(Fixture::new(&model, &Options::default()).object(stored).order, 3);
    }
}

#[test]
fn escaped_backslash_in_path_reports_hint() {
    assert_message_contains(
        parse_scene_file(&manual_example().replace("\"tree.glb", "\"park\\tree.glb")).unwrap_err(),
        &["park\\tree.glb", "write `/`"],
    );
}

#[test]
fn file_exceeding_parser_memory_budget_is_rejected() {
    let error = parse_scene_file(&format!("version = 1\ntags = [{}]", "1,".repeat(11_000_000))).unwrap_err();
    assert_message_contains(error, &["park.throng.toml", "too many decoded bytes"]);
}
