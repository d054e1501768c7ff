//! End-to-end tests, which operate the viewer's widgets and check the pixels and files that it produces.

mod fixture;
mod harness;

use eframe::egui::{self, Key, Role, vec2};
use egui_kittest::kittest::Queryable;
use fixture::{Fixture, SCENE, SCENE_FILE};
use harness::{BACKGROUND, ViewerHarness};
use std::collections::HashSet;
use std::fs;
use std::path::Path;

const WHITE: [u8; 3] = [255; 3];
const RED: [u8; 3] = [255, 0, 0];
const GREEN: [u8; 3] = [0, 255, 0];

#[test]
fn edits_are_saved_and_restored_on_reopen() {
    let fixture = Fixture::new(SCENE);
    let mut viewer = ViewerHarness::open(fixture.path(SCENE_FILE));
    assert_eq!(viewer.sample_colors([-1.0, 0.0, 1.0]), [WHITE, BACKGROUND, WHITE]);

    viewer.select_object_at(-1.0);
    viewer.enter_text("base_color as text", "#00ff00");
    viewer.enter_text("base_color as text", "ff0000");
    assert_eq!(viewer.sample_colors([-1.0, 1.0]), [RED, WHITE]);

    viewer.press_with_ctrl(Key::Z);
    assert_eq!(viewer.sample_colors([-1.0]), [GREEN]);

    viewer.press_with_ctrl(Key::Y);
    viewer.enter_text("New tag", "fragile");
    viewer.select_option("Merging", "Never merge");
    assert_eq!(fixture.read(SCENE_FILE), SCENE);

    viewer.press_with_ctrl(Key::S);
    let edited_entry = "[-1, 0, 0]\nvalues.base_color = \"#ff0000\"\ntags = [\"fragile\"]\nmerging = \"off\"";
    assert_eq!(
        fixture.read(SCENE_FILE),
        SCENE.replace("[-1, 0, 0]", edited_entry).replace("# shared", "# shared\ntags = [\"fragile\"]")
    );
    assert!(viewer.try_close());
    drop(viewer);

    let mut viewer = ViewerHarness::open(fixture.path(SCENE_FILE));
    assert_eq!(viewer.sample_colors([-1.0, 1.0]), [RED, WHITE]);

    viewer.enter_text("Search", "LEF");
    assert_eq!(viewer.window.get_by_label("base_color as text").value().unwrap(), "#ff0000");

    viewer.click("Reset base_color");
    assert_eq!(viewer.sample_colors([-1.0]), [WHITE]);
}

#[test]
fn drag_is_one_undo_step() {
    let fixture = Fixture::new(SCENE);
    let mut viewer = ViewerHarness::open(fixture.path(SCENE_FILE));
    viewer.select_object_at(1.0);
    let x_field = viewer.window.get_all_by_role_and_label(Role::SpinButton, "Position").next().unwrap().rect().center();
    viewer.drag_pointer(x_field, x_field + vec2(60.0, 0.0));
    assert_eq!(viewer.sample_colors([1.0, 2.0]), [BACKGROUND, WHITE]);

    viewer.press_with_ctrl(Key::Z);
    assert_eq!(viewer.sample_colors([1.0, 2.0]), [WHITE, BACKGROUND]);

    viewer.click("Pick base_color");
    let gradient = viewer.window.get_by_label("Saturation and value").rect();
    viewer.drag_pointer(gradient.center(), gradient.right_top() + vec2(9.0, -9.0));
    assert_eq!(viewer.sample_colors([1.0]), [RED]);

    viewer.click("Pick base_color");
    viewer.press_with_ctrl(Key::Z);
    assert_eq!(viewer.sample_colors([1.0]), [WHITE]);
    assert!(viewer.try_close());
}

#[test]
fn model_is_saved_as_scene_file_and_data_loss_needs_confirmation() {
    let fixture = Fixture::new(SCENE);
    let original_model = fixture.read("crate.gltf");
    let mut viewer = ViewerHarness::open(fixture.path("crate.gltf"));
    viewer.click("Pause");
    viewer.select_object_at(0.0);
    viewer.enter_text("base_color as text", "#ff0000");
    assert!(!viewer.try_close());

    viewer.click("Cancel");

    fixture.write("crate.throng.toml", "# someone else's");
    viewer.drop_file(fixture.path(SCENE_FILE));
    viewer.wait_for_label("Save your edits?");
    viewer.click("Save");
    viewer.wait_for_label("The file exists already");
    assert_eq!(fixture.read("crate.throng.toml"), "# someone else's");

    viewer.click("Replace it");
    viewer.wait_for_label("right");
    assert!(fixture.read("crate.throng.toml").contains("[models.crate.nodes.Box]\nvalues.base_color = \"#ff0000\"\n"));
    assert_eq!(fixture.read("crate.gltf"), original_model);
    assert_eq!(fixture.directory().read_dir().unwrap().count(), 4);

    viewer.press_with_ctrl(Key::O);
    viewer.click("crate.throng.toml");
    viewer.click("Open the file");
    viewer.wait_until(|viewer| !viewer.has_label("right") && !viewer.has_label("Opening"));
    assert_eq!(viewer.sample_colors([0.0]), [RED]);
}

#[test]
fn changed_files_reload_and_load_errors_keep_last_image() {
    let scene = format!("{SCENE}material = 'paint'\n[materials.paint]\nshader = 'paint.wgsl'\n");
    let fixture = Fixture::new(&scene);
    let write_shader = |color: &str| {
        let text =
            format!("fn surface(input: Surface) -> Surface {{ var s = input; s.base_color = {color}; return s; }}");
        fixture.write("paint.wgsl", text);
    };
    write_shader("vec4f(1, 0, 0, 1)");
    let mut viewer = ViewerHarness::open(fixture.path(SCENE_FILE));
    write_shader("crimson");
    viewer.wait_for_label("paint.wgsl:1:");
    assert_eq!(viewer.sample_colors([1.0]), [RED]);

    write_shader("vec4f(0.0, 1, 0, 1)");
    viewer.wait_until(|viewer| !viewer.has_label("paint.wgsl:1:"));
    assert_eq!(viewer.sample_colors([1.0]), [GREEN]);

    fixture.write("crate.gltf", fixture.read("crate.gltf").replace("\"Box\"", "\"Box\",\"scale\":[3,1,1]"));
    viewer.wait_until(|viewer| viewer.sample_colors([2.0]) == [GREEN]);
    fixture.write(SCENE_FILE, scene.replace("left", "west"));
    viewer.wait_for_label("west");

    viewer.click("west");
    viewer.enter_text("base_color as text", "#ff0000");
    fixture.write(SCENE_FILE, scene.replace("left", "sunset"));
    viewer.wait_for_label("you have unsaved edits");
    viewer.press_with_ctrl(Key::S);
    viewer.click("Cancel");
    assert!(fixture.read(SCENE_FILE).contains("sunset"));
    assert_eq!(viewer.sample_colors([-2.0]), [RED]);

    viewer.click("Load the file");
    assert!(viewer.has_label("sunset"));
    assert_eq!(viewer.sample_colors([-2.0]), [WHITE]);
}

#[test]
fn toolbar_controls_color_mode_batching_and_culling() {
    let fixture = Fixture::new(&format!("{SCENE}[[objects]]\nmodel = 'crate'\nposition = [0, 12, 0]\n"));
    let mut viewer = ViewerHarness::open(fixture.path(SCENE_FILE));
    viewer.select_option("Color", "By draw");
    let [left, right] = viewer.sample_colors([-1.0, 1.0]);
    assert_eq!(left, right);
    assert_ne!(left, WHITE);
    viewer.assert_frame_counts(2, 1);

    viewer.select_option("Batching", "Off");
    assert_eq!(HashSet::from(viewer.sample_colors([-1.0, 0.0, 1.0])).len(), 3);
    viewer.assert_frame_counts(2, 2);

    viewer.click("Batch report");
    assert!(viewer.has_label("batching mode"));
    assert!(viewer.has_label("costs 1 draw"));

    viewer.select_option("Color", "Shaded");
    viewer.select_option("Tier", "Low");
    viewer.select_option("Culling", "Off");
    assert_eq!(viewer.sample_colors([-1.0, 1.0]), [WHITE; 2]);
    viewer.assert_frame_counts(3, 3);

    viewer.select_option("Culling", "Frustum");
    viewer.click("Freeze culling");
    viewer.window.hover_at(viewer.project_x(0.0));
    viewer.window.event(egui::Event::Zoom(0.2));
    viewer.wait_until_idle();
    assert_eq!(viewer.sample_colors([1.0]), [BACKGROUND]);
    viewer.assert_frame_counts(2, 2);

    viewer.click("Freeze culling");
    viewer.assert_frame_counts(3, 3);
}

#[test]
fn timeline_seeks_clips_and_hidden_parts_survive_reload() {
    let fixture = Fixture::new(SCENE);
    let mut viewer = ViewerHarness::open(fixture.path(SCENE_FILE));
    viewer.select_object_at(-1.0);
    viewer.select_option("Clip", "Lift");
    let slider = viewer.window.get_by_role_and_label(Role::Slider, "Time").rect();
    viewer.drag_pointer(slider.center(), slider.center());
    assert_eq!(viewer.sample_colors([-1.0, 1.0]), [BACKGROUND, WHITE]);

    viewer.select_option("Clip", "Rest pose");
    assert_eq!(viewer.sample_colors([-1.0]), [WHITE]);

    viewer.window.get_by_role_and_label(Role::CheckBox, "Box").click();
    // This edit reloads the scene, which must keep the part hidden.
    viewer.enter_text("New layer", "map");
    assert_eq!(viewer.sample_colors([-1.0, 1.0]), [BACKGROUND, WHITE]);
}

#[test]
fn shader_window_converts_updates_and_reverts() {
    let glsl_material = "material = 'dial'\nproperties = 'dial'\n[property_sets.dial]\nTint = { type = 'color', default = '#ff0000' }\n\
        [materials.dial.glsl]\nvertex = 'dial.vert'\nfragment = 'dial.frag'\nuniforms.Gain = 1\n";
    let fixture = Fixture::new(&format!("{SCENE}{glsl_material}"));
    let vertex = "attribute vec4 kzPosition;\nuniform mat4 kzProjectionCameraWorldMatrix;\n\
        void main() { gl_Position = kzProjectionCameraWorldMatrix * kzPosition; }\n";
    let fragment = "uniform lowp vec4 Tint;\nuniform lowp float Gain;\nvoid main() { gl_FragColor = Tint * Gain; }\n";
    fixture.write("dial.vert", vertex);
    fixture.write("dial.frag", fragment);

    let mut viewer = ViewerHarness::open(fixture.path(SCENE_FILE));
    viewer.press_with_ctrl(Key::G);
    viewer.wait_for_label("without batching");
    assert!(viewer.has_label("+in int BatchId;"));
    assert_eq!(fixture.read("dial.frag"), fragment);

    viewer.click("Convert the files");
    assert!(fixture.read("dial.frag").contains("Tint["));
    assert!(!fixture.read("dial.frag").contains("Gain["));

    viewer.click("Gain");
    viewer.click("Update the files");
    assert!(fixture.read("dial.frag").contains("Gain["));

    viewer.click("Revert");
    viewer.click("Revert the files");
    assert_eq!([fixture.read("dial.vert"), fixture.read("dial.frag")], [vertex, fragment]);

    fixture.write("dial.frag", fragment.replace("* Gain", "* Loss"));
    viewer.wait_for_label("`Loss'");
    assert!(viewer.has_label("without batching"));
}

#[test]
fn edits_survive_deleted_invalid_and_read_only_files() {
    let fixture = Fixture::new(SCENE);
    let path = fixture.path("crate.throng.toml");
    fixture.write("crate.throng.toml", SCENE);
    let mut viewer = ViewerHarness::open(fixture.path("crate.gltf"));
    viewer.click("Open them");
    viewer.wait_for_label("right");

    fs::remove_file(&path).unwrap();
    viewer.wait_for_label("deleted from disk");
    assert!(!viewer.try_close());

    viewer.click("Cancel");
    viewer.press_with_ctrl(Key::S);
    assert_eq!(fixture.read("crate.throng.toml"), SCENE);
    assert!(!viewer.has_label("deleted from disk"));

    viewer.select_object_at(-1.0);
    fixture.write("crate.throng.toml", format!("{SCENE}scale = [1,"));
    viewer.wait_for_label("The last valid image");
    viewer.enter_text("base_color as text", "#ff0000");
    viewer.wait_for_label("has changed on disk");

    let mut permissions = path.metadata().unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&path, permissions).unwrap();
    viewer.press_with_ctrl(Key::S);
    let message = viewer.window.get_by_label_contains("a copy is in").value().unwrap();
    let copy_path = Path::new(message.split_once("a copy is in ").unwrap().1.split_once(", since").unwrap().0);
    assert!(fs::read_to_string(copy_path).unwrap().contains("#ff0000") && message.contains("read-only"), "{message}");
    fs::remove_file(copy_path).unwrap();
}
