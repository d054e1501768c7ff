//! Tests that compressed textures in a glTF file reach the rendered image.

use crate::test_directory::TestDirectory;
use serde_json::json;
use throng::glam::{Affine3, Vec3};
use throng::{Camera, Compressions, Limits, Plan, Scene, View};
use throng_gltf::Options;
use throng_wgpu::offscreen::{Canvas, Gpu};

/// The colors of a sample image, row by row from the top left.
const QUADRANT_COLORS: [[u8; 3]; 4] = [[200, 40, 40], [40, 160, 40], [40, 40, 200], [128; 3]];
/// The importer packs the first two images into the layers of one array texture.
const IMAGES: [&str; 4] = ["etc1s", "etc1s-turned", "etc1s-alpha", "uastc-alpha"];
const SIZE: [u32; 2] = [64, 16];

/// Creates `row.gltf`, which has a unit square for each image, side by side around the origin.
fn create_textured_row() -> TestDirectory {
    let directory = TestDirectory::new();
    for name in IMAGES {
        let sample = format!("{}/../throng-gltf/tests/import/data/{name}.ktx2", env!("CARGO_MANIFEST_DIR"));
        std::fs::copy(sample, directory.path(name)).unwrap();
    }

    // Each vertex has a position and a texture coordinate.
    let vertices = [[0.0, 1.0], [1.0, 1.0], [0.0, 0.0], [1.0, 0.0]].map(|[u, v]: [f32; 2]| [u, 0.5 - v, 0.0, u, v]);
    directory
        .write("square.bin", Vec::from_iter(vertices.as_flattened().iter().flat_map(|number| number.to_le_bytes())));
    let for_each_image = |entry: fn(i32) -> serde_json::Value| [0, 1, 2, 3].map(entry);
    let accessor = |offset, element_type| json!({"bufferView": 0, "byteOffset": offset, "componentType": 5126, "count": 4, "type": element_type});
    let gltf = json!({
        "asset": {"version": "2.0"},
        "extensionsRequired": ["KHR_texture_basisu"],
        "buffers": [{"uri": "square.bin", "byteLength": 80}],
        "bufferViews": [{"buffer": 0, "byteLength": 80, "byteStride": 20}],
        "accessors": [accessor(0, "VEC3"), accessor(12, "VEC2")],
        "images": IMAGES.map(|name| json!({"uri": name})),
        "textures": for_each_image(|index| json!({"extensions": {"KHR_texture_basisu": {"source": index}}})),
        "materials": for_each_image(|index| json!({
            "pbrMetallicRoughness": {"baseColorTexture": {"index": index}}, "alphaMode": "MASK"
        })),
        "meshes": for_each_image(|index| json!({
            "primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "mode": 5, "material": index}]
        })),
        "nodes": for_each_image(|index| json!({"mesh": index, "translation": [index - 2, 0, 0]})),
    });
    directory.write("row.gltf", gltf.to_string());
    directory
}

/// Renders the row uncompressed and in each format of the device, both close up and minified to the last mip level.
fn check_each_format(limits: Limits, mut draw: impl FnMut(Plan, &View) -> Vec<u8>) {
    let directory = create_textured_row();
    let none = Compressions::default();
    let all = limits.compressions;
    assert_ne!(all, none, "the device has no compression");

    let formats = [none, Compressions { etc2: all.etc2, ..none }, Compressions { astc: all.astc, ..none }, all];
    let mut minified_sums = Vec::new();
    for compressions in formats {
        let mut scene = Scene::new(Limits { compressions, ..limits });
        let loaded =
            throng_gltf::load(directory.path("row.gltf"), &mut scene, &Options { unlit: true, ..Options::default() });
        loaded.unwrap().prefab.spawn(&mut scene, Affine3::IDENTITY).unwrap();
        let view = |height| View::new(Camera::orthographic(height, 4.0, 1.0, 3.0).look_at(2.0 * Vec3::Z, Vec3::ZERO));
        let close_view = view(1.0);
        let mut plan = scene.plan([&close_view]).unwrap();
        assert!(
            plan.inspect_uploads()
                .texture_uploads()
                .all(|upload| upload.info.compression.is_some() == (compressions != none))
        );
        assert!(plan.inspect_uploads().texture_uploads().any(|upload| upload.info.layer_count == 2));
        let pixels = draw(plan, &close_view);
        for sample_index in 0..16 {
            let image_index = sample_index / 4;
            let quadrant = sample_index % 4;
            let x = 16 * image_index + 4 + 8 * (quadrant % 2);
            let y = 4 + 8 * (quadrant / 2);
            let is_transparent = image_index >= 2 && quadrant == 3;
            // The colors of the second image are shifted by one quadrant.
            let color_index = if image_index == 1 { (quadrant + 1) % 4 } else { quadrant };
            let expected = if is_transparent { [0; 3] } else { QUADRANT_COLORS[color_index] };
            let actual = &pixels[4 * (y * SIZE[0] as usize + x)..][..3];
            // The tolerance is large because an ETC1S block has at most two base colors.
            let is_close = actual.iter().zip(expected).all(|(a, b)| a.abs_diff(b) <= 24);
            assert!(is_close, "{compressions:?}: quadrant {quadrant} of {} is {actual:?}", IMAGES[image_index]);
        }
        // Each square is one pixel, which shows the last mip level.
        let distant_view = view(16.0);
        let pixels = draw(scene.plan([&distant_view]).unwrap(), &distant_view);
        let sum = |channel| pixels.iter().skip(channel).step_by(4).map(|&byte| u32::from(byte)).sum::<u32>();
        minified_sums.push([0, 1, 2].map(sum));
    }
    let matches_uncompressed =
        |sums: &[u32; 3]| sums.iter().zip(minified_sums[0]).all(|(&a, b)| b > 200 && a.abs_diff(b) < b / 8);
    assert!(minified_sums.iter().all(matches_uncompressed), "{minified_sums:?}");
}

/// This is a single test, because wgpu's GL backend and `throng-gles` would share an EGL display if run in parallel.
#[test]
fn every_compression_format_renders_on_both_backends() {
    let mut canvas = throng_gles::headless::Canvas::new(SIZE, 1).unwrap();
    check_each_format(canvas.renderer().limits(), |plan, view| {
        canvas.draw(plan, view).and_then(|()| canvas.read()).unwrap()
    });
    drop(canvas);
    for tier in [None, Some(throng_wgpu::Tier::Low)] {
        let mut canvas = Canvas::new(&Gpu::new(tier).unwrap(), SIZE, 1).unwrap();
        check_each_format(canvas.renderer.limits(), |plan, view| {
            canvas.draw(plan, view).and_then(|()| canvas.read()).unwrap()
        });
    }
}

#[test]
fn render_command_uploads_textures_compressed() {
    let directory = create_textured_row();
    for backend_options in ["", "--gles ubo"] {
        let output = directory.run_expecting_success(&format!(
            "render row.gltf -o out.png --size 64x16 --unlit --stats stats.json {backend_options}"
        ));
        let uploaded_byte_count = directory.read_json("stats.json")["upload_bytes"].as_u64().unwrap();
        let uncompressed_byte_count = 4 * 4 * 32 * 16;
        assert!(output.stderr.is_empty(), "{uploaded_byte_count} bytes: {}", output.stderr);
        assert!(uploaded_byte_count < uncompressed_byte_count, "{uploaded_byte_count} bytes: {}", output.stderr);
    }
}
