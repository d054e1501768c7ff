//! Tests `throng report`.

use crate::model::{RED, create_box_node, create_directory_with_model};
use crate::test_directory::TestDirectory;
use serde_json::{Value, json};

const VIEW_OPTIONS: &str = "--size 32x32 --culling frustum";

fn create_named_box(name: &str, x: f32, width: f32) -> Value {
    let mut node = create_box_node(RED, [x, 0.0, 0.0], [width, 1.0, 1.0]);
    node["name"] = name.into();
    node
}

fn run_json_report(directory: &TestDirectory, arguments: &str) -> Value {
    let output = directory.run_expecting_success(&format!("report {arguments} {VIEW_OPTIONS} --json"));
    assert_eq!(output.stderr, "");
    serde_json::from_str(&output.stdout).unwrap()
}

#[test]
fn report_matches_rendered_draws_and_predicts_savings() {
    let directory =
        create_directory_with_model(&[create_named_box("crate", 0.0, 1.0), create_named_box("lid", 2.0, 1.0)]);
    let write_scene = |setting: &str| {
        let object = |name, z| format!("[[objects]]\nname = '{name}'\nmodel = 'pair'\nposition = [0, 0, {z}]\n");
        let objects = [object("a", 0), object("b", 2), object("odd", 4)].concat();
        directory
            .write("level.throng.toml", format!("version = 1\n[models.pair]\nfile = 'model.gltf'\n{objects}{setting}"));
    };
    let count_rendered_draws = |options: &str| {
        directory.render_image(&format!("render level.throng.toml {VIEW_OPTIONS} --stats stats.json {options}"));
        directory.read_json("stats.json")["draw_calls"].as_u64().unwrap()
    };

    write_scene("order = 3");
    let report = run_json_report(&directory, "level.throng.toml");
    let initial_draw_count = count_rendered_draws("");
    assert_eq!(report["draws"], initial_draw_count);
    assert_eq!(report["unbatched_draws"], count_rendered_draws("--batching off"));

    let reason = &report["reasons"][0];
    let mut names = Vec::from_iter(reason["objects"].as_array().unwrap().iter().map(|name| name.as_str().unwrap()));
    names.sort();
    assert_eq!(reason["reason"], "order");
    assert_eq!(names, ["odd/crate", "odd/lid"]);

    write_scene("");
    assert_eq!(reason["draws"], initial_draw_count - count_rendered_draws(""));
    assert_ne!(reason["draws"], 0);

    let table = directory.run_expecting_success(&format!("report level.throng.toml {VIEW_OPTIONS}")).stdout;
    assert!(table.contains("No change"), "{table}");
}

#[test]
fn control_characters_in_names_are_escaped() {
    let name = "\u{1b}[2J\u{9b}1m\n\"Tür\"\u{202e}";
    let directory = create_directory_with_model(&[
        create_named_box("plain", 0.0, 1.0),
        create_named_box(name, 2.0, -1.0),
        create_box_node(RED, [4.0, 0.0, 0.0], [1.0; 3]),
    ]);
    let report = run_json_report(&directory, "model.gltf --shadows off --copies 3");
    let reason = &report["reasons"][0];
    assert_eq!(reason["reason"], "winding");
    assert_eq!(reason["draws"], 1);
    assert_eq!(reason["object_count"], 3);
    assert_eq!(reason["objects"], json!([name]));

    let table = directory.run_expecting_success(&format!("report model.gltf {VIEW_OPTIONS}")).stdout;
    assert!(table.contains(r#"  Objects  "\u{1b}[2J\u{9b}1m\n\"Tür\"\u{202e}""#), "{table}");

    directory.write("bad.throng.toml", "version = 1\n[[objects]]\nmodel = \"\\u001b[2J\"");
    let output = directory.run_expecting_failure("report bad.throng.toml", 1, "[2J");
    assert!(!output.stderr.contains('\u{1b}'));
}
