//! Tests the effect of clips, custom shaders and lights on rendered images.

use crate::model::{GREEN, RED, create_directory_with_cube};
use crate::test_directory::{TestDirectory, count_different_pixels, count_pixels};
use serde_json::json;

const FRONT_VIEW_OPTIONS: &str = "--size 64x64 --samples 1 --eye=0,0,8 --target=0,0,0";

/// Creates the red cube with the clip `slide`, which moves it from the origin to X = 2 in one second.
fn create_animated_cube() -> TestDirectory {
    let directory = create_directory_with_cube();
    let mut gltf = directory.read_json("model.gltf");
    let mut push = |array_name: &str, entry| gltf[array_name].as_array_mut().unwrap().push(entry);
    push("buffers", json!({ "uri": "keys.bin", "byteLength": 32 }));
    push("bufferViews", json!({ "buffer": 1, "byteLength": 32 }));
    push("accessors", json!({ "bufferView": 1, "componentType": 5126, "count": 2, "type": "SCALAR" }));
    push("accessors", json!({ "bufferView": 1, "byteOffset": 8, "componentType": 5126, "count": 2, "type": "VEC3" }));
    let channel = json!({ "sampler": 0, "target": { "node": 0, "path": "translation" } });
    gltf["animations"] = json!([{ "name": "slide", "channels": [channel], "samplers": [{ "input": 1, "output": 2 }] }]);
    directory.write("keys.bin", [0f32, 1.0, 0.0, 0.0, 0.0, 2.0, 0.0, 0.0].map(f32::to_le_bytes).as_flattened());
    directory.write("model.gltf", gltf.to_string());
    directory
}

fn write_scene(directory: &TestDirectory, text: &str) {
    directory.write("a.throng.toml", format!("version = 1\nmodels.cube.file = 'model.gltf'\n{text}"));
}

#[test]
fn clip_option_poses_model_and_holds_last_pose() {
    let directory = create_animated_cube();
    let render = |arguments: &str| directory.render_image(&format!("render {arguments} --unlit {FRONT_VIEW_OPTIONS}"));
    for (x, clip_options) in [(1, "--clip slide --time 0.5"), (2, "--clip 0 --time 1"), (2, "--clip 0 --time 7.3")] {
        write_scene(&directory, &format!("objects = [{{ model = 'cube', position = [{x}, 0, 0] }}]"));
        let posed_image = render(&format!("model.gltf {clip_options}"));
        assert_eq!(count_different_pixels(&posed_image, &render("a.throng.toml")), 0, "{clip_options}");
    }

    write_scene(&directory, "objects = [{ model = 'cube', clip = { name = 'slide', time = 0.25 } }]");
    let looped_image = render("a.throng.toml --time 1.25");
    assert_eq!(count_different_pixels(&looped_image, &render("model.gltf --clip 0 --time 0.5")), 0);

    directory.run_expecting_failure("render model.gltf -o out.png --clip walk", 1, "the clips are 0 \"slide\"");
}

#[test]
fn camera_frames_posed_model_and_copies_differ_in_phase() {
    let directory = create_animated_cube();
    let render = |arguments: &str| {
        directory.render_image(&format!("render model.gltf --unlit --size 64x64 --samples 1 {arguments}"))
    };
    assert!(count_different_pixels(&render(""), &render("--clip 0 --time 1")) < 4);
    assert!(count_different_pixels(&render("--copies 4"), &render("--copies 4 --clip 0 --stats stats.json")) > 50);

    let stats = directory.read_json("stats.json");
    assert_eq!(stats["skeletons_posed"], 4, "{stats}");
    assert_eq!(stats["skin_matrices"], 4, "{stats}");
    assert_eq!(stats["draw_calls"], 1, "{stats}");
}

#[test]
fn scene_file_shader_and_lights_are_rendered() {
    let directory = create_directory_with_cube();
    let surface =
        "fn surface(input: Surface, p: Properties) -> Surface { var s = input; s.base_color = p.paint; return s; }";
    directory.write("paint.wgsl", format!("struct Properties {{ paint: vec4f }}\n{surface}"));
    let material = "materials.paint = { shading = 'unlit', shader = 'paint.wgsl', values.paint = '#00ff00' }";
    write_scene(&directory, &format!("{material}\nobjects = [{{ model = 'cube', material = 'paint' }}]"));
    let render = || directory.render_image(&format!("render a.throng.toml {FRONT_VIEW_OPTIONS}"));
    assert!(count_pixels(&render(), GREEN) > 100);

    directory.write("paint.wgsl", "\nfn surface(");
    let stderr = directory.run("render a.throng.toml -o out.png").stderr;
    assert!(stderr.contains("a.throng.toml:3"), "{stderr}");
    assert!(stderr.contains("paint.wgsl:2"), "{stderr}");

    let dark_scene = "objects = [{ model = 'cube' }]\nshadows.size = 64
        environment = { sun.intensity = 0, sky = { above = '#000000', below = '#000000' } }";
    for (light, is_lit) in
        [("", true), (", spot.direction = [0, 0, -1]", true), (", spot.direction = [0, 0, 1]", false)]
    {
        write_scene(&directory, &format!("{dark_scene}\nlights = [{{ position = [0, 0, 3], intensity = 20{light} }}]"));
        assert_eq!(render().get_pixel(32, 32)[0] > 100, is_lit, "{light}");
    }
}

#[test]
fn foxes_workload_accepts_model_or_scene_file() {
    let directory = create_animated_cube();
    write_scene(&directory, "objects = [{ model = 'cube', scale = 100 }]");
    for file in ["model.gltf", "a.throng.toml"] {
        let stdout = directory
            .run_expecting_success(&format!("bench foxes --model {file} --clip slide --frames 1 --json -o last.png"))
            .stdout;
        let measurements: serde_json::Value = serde_json::from_str(&stdout).unwrap();
        assert_eq!(measurements["skeletons_posed"], 1000, "{measurements}");
        assert_eq!(measurements["visible_objects"], 1000, "{measurements}");
    }
    assert!(count_pixels(&directory.read_image("last.png"), RED) > 500);
    assert_eq!(directory.run("bench foxes").exit_code, Some(2));
}
