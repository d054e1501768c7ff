//! Tests the commands that use the OpenGL ES backend.

use crate::model::{GREEN, RED, create_box_node, write_model};
use crate::test_directory::{TestDirectory, count_different_pixels, count_pixels};
use serde_json::Value;

const VERTEX: &str = "attribute vec3 a_position; attribute vec3 a_normal; uniform mat4 u_mvp; varying float vShade;
void main() { vShade = SHADE; gl_Position = u_mvp * vec4(a_position, 1.0); }\n";
const FRAGMENT: &str = "precision mediump float; uniform vec3 Tint; varying float vShade;
void main() { gl_FragColor = vec4(Tint * vShade, 1.0); }\n";

fn create_directory_with_shaders(fragment: &str) -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write("a.vert", VERTEX);
    directory.write("a.frag", fragment);
    directory
}

#[test]
fn dashboard_image_matches_across_forms_and_backends() {
    let directory = TestDirectory::new();
    let render = |options: &str| {
        let image = directory
            .render_image(&format!("demo dashboard --size 384x160 --samples 1 --time 3 --stats s.json {options}"));
        (image, directory.read_json("s.json")["draw_calls"].as_u64().unwrap())
    };
    let (unbatched_image, unbatched_draw_count) = render("--gles uniforms --batching off");
    assert!(unbatched_draw_count > 800);
    assert!(count_different_pixels(&unbatched_image, &image::RgbImage::new(384, 160)) > 5000);

    for form in ["uniforms", "ubo"] {
        let (batched_image, batched_draw_count) = render(&format!("--gles {form}"));
        assert_eq!(count_different_pixels(&batched_image, &unbatched_image), 0, "{form}: {batched_draw_count} draws");
        assert!(batched_draw_count < unbatched_draw_count / 5, "{form}: {batched_draw_count} draws");
    }

    let (wgpu_image, _) = render("");
    assert!(count_different_pixels(&wgpu_image, &unbatched_image) < 384 * 160 / 100);
}

#[test]
fn dashboard_workloads_count_gl_draw_calls() {
    let stdout = TestDirectory::new()
        .run_expecting_success("bench dashboard-off dashboard-uniforms dashboard-ubo --json --frames 2")
        .stdout;
    let parse_draw_count = |line| serde_json::from_str::<Value>(line).unwrap()["draw_calls"].as_u64().unwrap();
    let [off, uniforms, ubo] = stdout.lines().map(parse_draw_count).collect::<Vec<_>>()[..] else { panic!("{stdout}") };
    assert!(off > 1900, "{stdout}");
    assert_eq!(uniforms, ubo, "{stdout}");
    assert!(ubo < 200, "{stdout}");
}

#[test]
fn scene_file_glsl_materials_render_only_with_gles() {
    let directory = create_directory_with_shaders(FRAGMENT);
    write_model(&directory, &[create_box_node(GREEN, [0.0; 3], [1.0; 3])]);
    let scene = r##"version = 1
        [materials.dial.glsl]
        vertex = "a.vert"
        fragment = "a.frag"
        defines.SHADE = "1.0"
        roles.u_mvp = "mvp"
        attributes.a_position = "kzPosition"
        uniforms.Tint = "#ff0000"
        [models.m]
        file = "model.gltf"
        [[objects]]
        model = "m"
        material = "dial"
    "##;
    directory.write("a.throng.toml", scene);
    let render_command = "render a.throng.toml --size 64x64 --samples 1";
    assert!(count_pixels(&directory.render_image(&format!("{render_command} --gles ubo")), RED) > 200);

    let output = directory.run_expecting_success(&format!("{render_command} -o out.png"));
    assert!(output.stderr.contains("only --gles draws GLSL"), "{}", output.stderr);

    directory.write("a.throng.toml", scene.replace("a.frag", "missing.frag"));
    let output = directory.run_expecting_failure(&format!("{render_command} --gles ubo -o out.png"), 1, "missing.frag");
    assert!(output.stderr.contains("materials.dial"), "{}", output.stderr);
}

#[test]
fn shader_check_accepts_conversions_and_rejects_wrong_or_empty_images() {
    let check_command = "shader check a.vert a.frag -D SHADE=abs(a_normal.z)";
    for form in ["--uniforms", "--ubo"] {
        let directory = create_directory_with_shaders(FRAGMENT);
        directory.run_expecting_success(&format!("shader convert a.vert a.frag --role u_mvp=mvp --vars Tint {form}"));
        assert!(directory.run_expecting_success(check_command).stdout.contains("53 objects in 3 draws"));
    }

    // This pair is wrong: its fragment shader gets the tint of another object.
    let hand_adapted_vertex = "#version 300 es\nin vec4 kzPosition; in int BatchId; flat out highp int vBatchID;
        uniform mat4 kzProjectionCameraMatrix; uniform mat4 BatchWorldMatrix[25];
        void main() { vBatchID = BatchId / 2;
        gl_Position = kzProjectionCameraMatrix * BatchWorldMatrix[BatchId] * kzPosition; }";
    let directory = create_directory_with_shaders(
        "#version 300 es\nuniform lowp vec4 Tint[25]; flat in highp int vBatchID; out lowp vec4 color;
        void main() { color = Tint[vBatchID]; }",
    );
    directory.write("a.vert", hand_adapted_vertex);
    directory.run_expecting_failure(check_command, 1, "the batched image differs");

    let directory = create_directory_with_shaders("void main() { discard; }");
    directory.run_expecting_failure(&format!("{check_command} --role u_mvp=mvp"), 1, "draws nothing");
}
