//! Tests that outputs never overwrite inputs, and that they are replaced atomically.

use crate::model::create_directory_with_cube;
use crate::test_directory::TestDirectory;
use serde_json::json;
use std::fs::{self, File};
use std::io::{Read, Seek};
use std::os::unix::fs::symlink;
use std::process::Command;

const UNUSED_FILES: [&str; 6] = ["spare 1.png", "spare_buffer", "schema.json", "vertex", "outer", "inner"];

/// Creates `hall.throng.toml` and `model.gltf`, which name all of `UNUSED_FILES` and `absent.png` without using them.
fn create_directory_with_unused_files() -> TestDirectory {
    let directory = create_directory_with_cube();
    let mut gltf = directory.read_json("model.gltf");
    gltf["images"] = json!([{ "uri": "spare%201.png" }, { "uri": "absent.png" }]);
    gltf["buffers"].as_array_mut().unwrap().push(json!({ "uri": "spare_buffer", "byteLength": 1 }));
    gltf["extensions"] = json!({ "EXT_structural_metadata": { "schemaUri": "schema.json" } });
    directory.write("model.gltf", gltf.to_string());

    let scene = "version = 1\nmodels.cube.file = 'model.gltf'\n\
        materials.paint.glsl = { vertex = 'vertex', fragment = 'absent.frag' }\n";
    directory.write("hall.throng.toml", scene);
    for name in UNUSED_FILES {
        directory.write(name, "");
    }
    directory.write("vertex", "#include \"absent\"\n#ifdef UNDEFINED\n#include \"outer\"\n#endif\n");
    directory.write("outer", "#include \"inner\"\n");
    directory
}

#[test]
fn link_to_file_that_is_named_but_not_read_is_rejected() {
    let directory = create_directory_with_unused_files();
    for (index, name) in UNUSED_FILES.into_iter().chain(["model.gltf", "hall.throng.toml"]).enumerate() {
        let expected_bytes = fs::read(directory.path(name)).unwrap();
        fs::hard_link(directory.path(name), directory.path(&format!("hard{index}"))).unwrap();
        symlink(name, directory.path(&format!("symbolic{index}"))).unwrap();
        for arguments in [
            format!("render hall.throng.toml -o hard{index}"),
            format!("report hall.throng.toml --stats symbolic{index}"),
            format!("view hall.throng.toml --stats hard{index}"),
            format!("bench unique --model hall.throng.toml -o symbolic{index}"),
        ] {
            directory.run_expecting_failure(&arguments, 1, "is one of its input files");
        }
        assert_eq!(fs::read(directory.path(name)).unwrap(), expected_bytes, "{name}");
    }
    directory.run_expecting_failure("render model.gltf -o ./absent.png", 1, "is one of its input files");
}

#[test]
fn image_and_statistics_cannot_share_file() {
    let directory = create_directory_with_cube();
    symlink("out.png", directory.path("link.json")).unwrap();
    for arguments in ["-o out --stats ./out", "-o out.png --stats link.json"] {
        directory.run_expecting_failure(&format!("render model.gltf --size 8x8 {arguments}"), 1, "are the same file");
    }
    assert!(!directory.path("out").exists() && !directory.path("out.png").exists());
}

#[test]
fn output_is_replaced_only_after_all_outputs_are_written() {
    let directory = create_directory_with_cube();
    directory.write("old.png", "old");
    symlink("old.png", directory.path("out.png")).unwrap();
    let arguments = "render model.gltf --size 8x8 -o out.png";
    directory.run_expecting_failure(&format!("{arguments} --stats absent/a.json"), 1, "cannot write absent/a.json");
    assert_eq!(fs::read(directory.path("old.png")).unwrap(), b"old");
    assert_eq!(fs::read_dir(directory.path("")).unwrap().count(), 4);

    // A reader of the old file is unaffected only if that file is replaced instead of being truncated.
    let old_file = File::open(directory.path("old.png")).unwrap();
    directory.run_expecting_success(arguments);
    assert_eq!(std::io::read_to_string(old_file).unwrap(), "old");
    assert!(directory.path("out.png").is_symlink());
    assert_eq!(directory.read_image("old.png").dimensions(), (8, 8));
}

#[test]
fn stdout_receives_only_image_as_pipe_and_as_file() {
    let directory = create_directory_with_cube();
    directory.run_expecting_success("render model.gltf --size 8x8 -o out.png");
    let expected_bytes = fs::read(directory.path("out.png")).unwrap();

    let mut command = Command::new(env!("CARGO_BIN_EXE_throng"));
    command.args("render model.gltf --size 8x8 -o /dev/stdout --stats /dev/null".split(' '));
    command.current_dir(directory.path(""));
    assert_eq!(command.output().unwrap().stdout, expected_bytes);

    let mut file = tempfile::tempfile().unwrap();
    assert!(command.stdout(file.try_clone().unwrap()).output().unwrap().status.success());
    let mut actual_bytes = Vec::new();
    file.rewind().unwrap();
    file.read_to_end(&mut actual_bytes).unwrap();
    assert_eq!(actual_bytes, expected_bytes);
}
