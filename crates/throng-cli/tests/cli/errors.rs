//! Tests the exit codes and messages for bad input and wrong usage.

use crate::model::create_directory_with_cube;
use crate::test_directory::TestDirectory;

/// Asserts that the command fails with an empty stdout and with all `expected_texts` in stderr, which it returns.
#[track_caller]
fn assert_rejected(directory: &TestDirectory, arguments: &str, expected_code: i32, expected_texts: &[&str]) -> String {
    let output = directory.run(arguments);
    assert_eq!(output.exit_code, Some(expected_code), "{arguments}: {}", output.stderr);
    assert_eq!(output.stdout, "", "{arguments}");
    assert!(expected_texts.iter().all(|text| output.stderr.contains(text)), "{arguments}: {}", output.stderr);
    output.stderr
}

#[test]
fn bad_input_exits_with_1_and_one_message_and_keeps_existing_image() {
    let directory = create_directory_with_cube();
    let model = std::fs::read_to_string(directory.path("model.gltf")).unwrap();
    directory.write("truncated.gltf", &model[..model.len() / 2]);
    directory.write("no-buffer.gltf", model.replace("cube.bin", "missing.bin"));
    directory.write("empty.glb", "");
    directory.write("typo.throng.toml", "version = 1\n[camra]\n");
    directory.write("out.png", "old");
    for (arguments, expected_texts) in [
        ("absent.glb -o out.png", &["absent.glb", "cannot read"][..]),
        ("truncated.gltf -o out.png", &["truncated.gltf"]),
        ("no-buffer.gltf -o out.png", &["no-buffer.gltf", "missing.bin"]),
        ("empty.glb -o out.png", &["empty.glb"]),
        ("typo.throng.toml -o out.png", &["typo.throng.toml:2", "camra"]),
        ("model.gltf -o out.png --size 8x8 --copies 4000000000", &["model.gltf", "limit"]),
        ("model.gltf -o out.png --size 100000x100000", &["100000x100000"]),
        ("model.gltf -o missing/out.png --size 8x8", &["cannot write missing/out.png"]),
    ] {
        let stderr = assert_rejected(&directory, &format!("render {arguments}"), 1, expected_texts);
        assert_eq!(stderr.lines().count(), 1, "{stderr}");
    }
    assert_eq!(std::fs::read(directory.path("out.png")).unwrap(), b"old");
}

#[test]
fn wrong_usage_exits_with_2_and_names_option() {
    let directory = create_directory_with_cube();
    for option in [
        "--size=64",
        "--size=0x64",
        "--samples=3",
        "--background=+12345",
        "--background=fff",
        "--eye=1,2",
        "--eye=1,2,nan",
        "--target=1e300,0,0",
        "--eye=0,0,0",
        "--fov=180",
        "--fov=nan",
        "--copies=0",
        "--threads=0",
        "--tier=high",
        "--batching=static",
        "--stats=model.gltf",
    ] {
        let name = option.split('=').next().unwrap();
        assert_rejected(&directory, &format!("render model.gltf -o out.png {option}"), 2, &[name]);
    }
    assert_rejected(&directory, "render model.gltf -o model.gltf", 2, &[".png"]);
    assert_rejected(&directory, "render model.gltf", 2, &["--output"]);
    assert_rejected(&directory, "bench static", 2, &["static-100k"]);
    assert_rejected(&directory, "bench unique --frames 0", 2, &["--frames"]);
    assert_rejected(&directory, "demo town", 2, &["city"]);
    assert_rejected(&directory, "", 2, &["Usage"]);
    assert!(!directory.path("out.png").exists());
}

#[test]
fn output_path_that_is_an_input_texture_is_rejected() {
    let directory = create_directory_with_cube();
    image::RgbImage::new(1, 1).save(directory.path("model.png")).unwrap();
    let scene = "version = 1\nmodels.cube.file = 'model.gltf'\nmaterials.paint.base_color_map = 'model.png'\n\
        [[objects]]\nmodel = 'cube'\nmaterial = 'paint'\n";
    directory.write("model.throng.toml", scene);
    directory.run_expecting_failure("render model.throng.toml --size 8x8 -o ./model.png", 1, "one of its input files");
    assert_eq!(directory.read_image("model.png").dimensions(), (1, 1));
    directory.run_expecting_success("render model.gltf --size 8x8 -o model.png");
    assert_eq!(directory.read_image("model.png").dimensions(), (8, 8));
}
