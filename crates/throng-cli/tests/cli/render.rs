//! Tests `throng render`.

use crate::model::{BLUE, GREEN, RED, create_box_node, create_directory_with_cube, create_directory_with_model};
use crate::test_directory::{count_different_pixels, count_pixels};
use image::RgbImage;

const RENDER_UNLIT: &str = "render model.gltf --unlit --samples 1 --size 64x64 --background 000000";
const BLACK: [u8; 3] = [0; 3];

fn has_black_border(image: &RgbImage) -> bool {
    let right = image.width() - 1;
    let bottom = image.height() - 1;
    image.enumerate_pixels().all(|(x, y, pixel)| pixel.0 == BLACK || (x % right != 0 && y % bottom != 0))
}

#[test]
fn camera_options_produce_exact_image() {
    let directory = create_directory_with_model(&[create_box_node(RED, [0.5, 0.5, -0.5], [1.0; 3])]);
    let options = "--unlit --samples 1 --size 96x64 --background #336699 --eye 0,0,2 --target -0,0,0 --fov 90";
    let expected = RgbImage::from_fn(96, 64, |x, y| {
        image::Rgb(if (48..64).contains(&x) && (16..32).contains(&y) { RED } else { [0x33, 0x66, 0x99] })
    });
    assert_eq!(count_different_pixels(&directory.render_image(&format!("render model.gltf {options}")), &expected), 0);
}

#[test]
fn default_camera_framing_is_independent_of_scale_and_position() {
    let render = |scale: f32, x: f32| {
        let nodes = [
            create_box_node(RED, [x, 0.0, 0.0], [scale; 3]),
            create_box_node(GREEN, [x + scale, 0.0, 0.0], [scale / 2.0; 3]),
        ];
        create_directory_with_model(&nodes).render_image(RENDER_UNLIT)
    };
    let baseline = render(1.0, 0.0);
    assert!(has_black_border(&baseline));
    assert!(count_pixels(&baseline, RED) > 600);
    assert!(count_pixels(&baseline, GREEN) > 150);

    for (scale, x) in [(1e-9, 0.0), (1e9, 0.0), (1.0, 262_144.0)] {
        assert!(count_different_pixels(&render(scale, x), &baseline) <= 4, "scale {scale} at {x}");
    }
}

#[test]
fn tall_and_wide_images_contain_all_copies() {
    let directory = create_directory_with_cube();
    for size in ["40x160", "160x40"] {
        let options = format!("--unlit --background 000000 --size {size} --copies 7 --stats stats.json");
        let image = directory.render_image(&format!("render model.gltf {options}"));
        assert!(has_black_border(&image), "{size}");
        assert!(count_pixels(&image, RED) > 200, "{size}");
        assert_eq!(directory.read_json("stats.json")["triangles"], 7 * 12);
    }
}

#[test]
fn camera_inside_scene_clips_neither_near_nor_far_objects() {
    let tiny_box = create_box_node(RED, [1e-4, 0.0, -4e-4], [1e-4; 3]);
    let directory = create_directory_with_model(&[tiny_box, create_box_node(BLUE, [0.0; 3], [2e3; 3])]);
    let image = directory.render_image(&format!("{RENDER_UNLIT} --eye=0,0,0 --target=0,0,-1 --fov 90"));
    assert!(count_pixels(&image, RED) > 60);
    assert_eq!(count_pixels(&image, RED) + count_pixels(&image, BLUE), 64 * 64);
}

#[test]
fn depth_test_resolves_one_millimeter_at_100_meters() {
    let large_box = |color, z| create_box_node(color, [0.0, 0.0, z], [400.0, 400.0, 1.0]);
    let box_behind_camera = create_box_node(BLUE, [0.0, 0.0, 200.0], [1.0; 3]);
    for (front, back) in [(RED, GREEN), (GREEN, RED)] {
        let directory =
            create_directory_with_model(&[large_box(front, 0.001), large_box(back, 0.0), box_behind_camera.clone()]);
        assert_eq!(
            count_pixels(&directory.render_image(&format!("{RENDER_UNLIT} --eye=10,5,100 --target=0,0,0")), front),
            64 * 64
        );
    }
}

#[test]
fn batching_culling_tier_and_threads_do_not_change_image() {
    let row: Vec<_> = [0.0, 2.0, 4.0, 100.0].map(|x| create_box_node(RED, [x, 0.0, 0.0], [1.0; 3])).into();
    let directory = create_directory_with_model(&row);
    let render = |options: &str| {
        let image =
            directory.render_image(&format!("{RENDER_UNLIT} --eye=2,3,9 --target=2,0,0 --stats stats.json {options}"));
        let stats = directory.read_json("stats.json");
        assert!(stats["upload_bytes"].as_u64() > Some(0));
        assert!(stats["objects"].as_u64() >= Some(4));
        (image, ["visible_objects", "draw_calls", "triangles"].map(|key| stats[key].as_u64().unwrap()))
    };
    let (baseline, counts) = render("");
    assert!(count_pixels(&baseline, RED) > 200);
    assert_eq!(counts, [3, 1, 36]);

    for (options, expected_counts) in [
        ("--batching instancing --culling frustum --tier low --threads 2", [3, 1, 36]),
        ("--batching off", [3, 3, 36]),
        ("--batching off --culling off", [4, 4, 48]),
    ] {
        let (image, actual_counts) = render(options);
        assert_eq!(count_different_pixels(&image, &baseline), 0, "{options}");
        assert_eq!(actual_counts, expected_counts, "{options}");
    }
}

#[test]
fn multisampling_is_enabled_by_default() {
    let directory = create_directory_with_cube();
    let count_blended_pixels = |image: RgbImage| 64 * 64 - count_pixels(&image, RED) - count_pixels(&image, BLACK);
    assert_eq!(count_blended_pixels(directory.render_image(RENDER_UNLIT)), 0);
    assert!(count_blended_pixels(directory.render_image(&RENDER_UNLIT.replace("--samples 1", ""))) > 40);
}

#[test]
fn shadows_fit_any_scale_and_can_be_disabled() {
    let shadowed_pixel_counts = [1e-3, 1.0, 1e4].map(|scale: f32| {
        let ground = create_box_node(GREEN, [0.0; 3], [8.0, 0.1, 8.0].map(|side| side * scale));
        let directory = create_directory_with_model(&[
            ground,
            create_box_node(RED, [2.0 * scale, 2.0 * scale, 2.0 * scale], [scale; 3]),
        ]);
        let [on, off] = ["", "--shadows off"]
            .map(|shadow_option| directory.render_image(&format!("render model.gltf --size 128x128 {shadow_option}")));
        assert!(on.pixels().zip(off.pixels()).all(|(on, off)| on.0[1] <= off.0[1].saturating_add(1)));
        count_different_pixels(&on, &off)
    });
    assert!(
        shadowed_pixel_counts
            .iter()
            .all(|&pixels| (40..400).contains(&pixels) && pixels.abs_diff(shadowed_pixel_counts[1]) < 20),
        "{shadowed_pixel_counts:?}"
    );
}

#[test]
fn options_override_scene_file_camera() {
    let directory = create_directory_with_model(&[
        create_box_node(RED, [0.0; 3], [1.0; 3]),
        create_box_node(GREEN, [0.0, 0.0, -4.0], [1.0; 3]),
    ]);
    let scene = "version = 1\nmodels.a.file = 'model.gltf'\nobjects = [{ model = 'a' }]\n\
                 camera = { eye = [0, 0, 2.5], target = [0, 0, -2], fov = 90 }";
    directory.write("scene.throng.toml", scene);
    let command = RENDER_UNLIT.replace("model.gltf", "scene.throng.toml");
    assert_eq!(count_pixels(&directory.render_image(&command), RED), 16 * 16);
    assert_eq!(count_pixels(&directory.render_image(&format!("{command} --eye=0,0,-5.5")), GREEN), 32 * 32);
}

#[test]
fn empty_model_renders_background_with_warning() {
    let directory = create_directory_with_model(&[serde_json::json!({})]);
    let output = directory.run_expecting_success("render model.gltf --size 8x8 --background 0000ff -o out.png");
    assert!(output.stderr.contains("model.gltf: there is nothing to draw"));
    assert_eq!(count_pixels(&directory.read_image("out.png"), BLUE), 64);
}
