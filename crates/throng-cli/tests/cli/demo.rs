//! Tests `throng demo`, and `throng view` without a display.

use crate::test_directory::{TestDirectory, count_different_pixels, count_pixels};

const SMALL_IMAGE_OPTIONS: &str = "--size 96x54 --samples 1 --shadows off";

#[cfg(target_os = "linux")]
#[test]
fn demo_without_display_writes_image_and_prints_path() {
    let directory = TestDirectory::new();
    let output = directory.run_expecting_success(&format!("demo {SMALL_IMAGE_OPTIONS} --stats stats.json"));
    assert!(output.stdout.starts_with("throng-plaza.png: "));
    assert!(output.stderr.contains("no display"));

    let colors: std::collections::HashSet<_> = directory.read_image("throng-plaza.png").pixels().copied().collect();
    assert!(colors.len() > 200);
    assert!(directory.read_json("stats.json")["objects"].as_u64() >= Some(32 * 26));
}

#[cfg(target_os = "linux")]
#[test]
fn view_reports_missing_file_before_missing_display() {
    let directory = crate::model::create_directory_with_cube();
    for (file, expected_message) in
        [("model.gltf", "`throng render`"), ("absent.glb", "absent.glb: cannot read the file")]
    {
        directory.run_expecting_failure(&format!("view {file}"), 1, expected_message);
    }
}

#[test]
fn avatars_option_changes_plaza_image() {
    let directory = TestDirectory::new();
    let render = |avatar_count: u32| {
        directory.render_image(&format!("demo plaza {SMALL_IMAGE_OPTIONS} --avatars {avatar_count}"))
    };
    assert!(count_different_pixels(&render(0), &render(20)) > 200);
}

#[test]
fn time_lighting_and_camera_options_change_image() {
    let directory = TestDirectory::new();
    let render = |options: &str| directory.render_image(&format!("demo city {SMALL_IMAGE_OPTIONS} {options}"));
    let baseline = render("");
    for options in ["--time 20", "--unlit", "--fov 15"] {
        assert!(count_different_pixels(&render(options), &baseline) > 1000, "{options}");
    }
    let sky_image = render("--eye=0,1e6,0 --target=0,2e6,0 --background ff00ff");
    assert_eq!(count_pixels(&sky_image, [255, 0, 255]), 96 * 54);
}
