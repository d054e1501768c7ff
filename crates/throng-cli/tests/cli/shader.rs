//! Tests `throng shader convert`, `update`, `revert` and `vars`.

use crate::model::create_directory_with_cube;
use crate::test_directory::TestDirectory;
use std::fs;

const VERTEX: &str = "attribute vec4 p;\r\nuniform mat4 mvp;\r\nvoid main() {\r\n  gl_Position = mvp * p;\r\n}\r\n";
const FRAGMENT: &[u8] = b"precision mediump float; // gr\xc3\xbcn
uniform vec4 Tint, Glow;
uniform sampler2D Map;
void main() {
  gl_FragColor = Tint + Glow * texture2D(Map, vec2(0));
}";
const CONVERT: &str = "shader convert a.vert a.frag --role mvp=projection-camera-world";

fn create_shader_directory() -> TestDirectory {
    let directory = create_directory_with_cube();
    directory.write("a.vert", VERTEX);
    directory.write("a.frag", FRAGMENT);
    directory
}

fn read_pair(directory: &TestDirectory) -> [Vec<u8>; 2] {
    ["a.vert", "a.frag"].map(|name| fs::read(directory.path(name)).unwrap())
}

/// Asserts that both shaders have their original contents, and that no temporary file remains.
#[track_caller]
fn assert_pair_unchanged(directory: &TestDirectory) {
    assert_eq!(read_pair(directory), [VERTEX.as_bytes(), FRAGMENT]);

    for entry in fs::read_dir(directory.path("")).unwrap() {
        let file_name = entry.unwrap().file_name();
        assert!(!file_name.to_string_lossy().starts_with('.'), "{file_name:?}");
    }
}

#[test]
fn convert_is_idempotent_and_revert_restores_original() {
    let directory = create_shader_directory();
    assert_eq!(directory.run_expecting_success(CONVERT).stdout, "a.vert: converted\na.frag: converted\n");
    assert_eq!(directory.run_expecting_success(CONVERT).stdout, "a.vert: unchanged\na.frag: unchanged\n");
    directory.run_expecting_success("shader revert a.vert a.frag");
    assert_pair_unchanged(&directory);
}

#[test]
fn update_keeps_omitted_options() {
    let updated = create_shader_directory();
    updated.run_expecting_success(&format!("{CONVERT} --vars Tint --ubo --essl 310"));
    let steps = [
        ("--count 9", "--vars Tint --ubo --essl 310 --count 9"),
        ("--uniforms --vars Glow,Tint", "--vars Tint,Glow --essl 310 --count 9"),
        ("--vars= --essl 300", "--count 9"),
    ];
    for (update_options, equivalent_options) in steps {
        updated.run_expecting_success(&format!("shader update a.vert a.frag {update_options}"));
        let reference = create_shader_directory();
        reference.run_expecting_success(&format!("{CONVERT} {equivalent_options}"));
        assert_eq!(read_pair(&updated), read_pair(&reference), "{update_options}");
    }
}

#[test]
fn dry_run_prints_diff_and_notes() {
    let directory = create_shader_directory();
    let output = directory.run_expecting_success(&format!("{CONVERT} --vars Tint --count 100 --dry-run"));
    for line in ["--- a.vert\n+++ a.vert\n", "-attribute vec4 p;\r\n", "+uniform vec4 Tint[100], Glow;\n"] {
        assert!(output.stdout.contains(line), "{}", output.stdout);
    }
    assert!(output.stderr.contains("the largest count that fits is 62"), "{}", output.stderr);
    assert_pair_unchanged(&directory);
}

#[test]
fn failed_conversion_leaves_both_files_unchanged() {
    let directory = create_shader_directory();
    let cases = [
        (format!("{CONVERT} --vars Map"), 1, "a.frag:3: `Map` cannot be batched"),
        ("shader convert a.vert a.frag".into(), 1, "Candidates: mvp."),
        ("shader convert a.vert a.vert".into(), 1, "two files"),
        ("shader convert a.vert absent.frag".into(), 1, "absent.frag: "),
        ("shader update a.vert a.frag".into(), 1, "not converted"),
        (format!("{CONVERT} --role mvp=hat"), 2, "`hat` is not a role"),
        (format!("{CONVERT} --count 0"), 2, "--count"),
    ];
    for (arguments, expected_code, expected_message) in cases {
        directory.run_expecting_failure(&arguments, expected_code, expected_message);
        assert_pair_unchanged(&directory);
    }
    let mut permissions = fs::metadata(directory.path("a.frag")).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(directory.path("a.frag"), permissions).unwrap();
    assert_eq!(directory.run(CONVERT).stderr, "error: a.frag: the file is read-only\n");
    assert_pair_unchanged(&directory);
}

#[cfg(unix)]
#[test]
fn convert_preserves_symlinks_and_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let directory = create_shader_directory();
    fs::rename(directory.path("a.vert"), directory.path("real.vert")).unwrap();
    symlink("real.vert", directory.path("a.vert")).unwrap();
    fs::set_permissions(directory.path("real.vert"), fs::Permissions::from_mode(0o664)).unwrap();
    directory.run_expecting_success(CONVERT);
    assert!(directory.path("a.vert").is_symlink());
    assert!(fs::read(directory.path("real.vert")).unwrap().starts_with(b"#version 300 es\r\n"));
    assert_eq!(fs::metadata(directory.path("real.vert")).unwrap().permissions().mode() & 0o777, 0o664);
}

#[test]
fn included_files_are_resolved_and_never_written() {
    let directory = create_shader_directory();
    fs::create_dir(directory.path("shared")).unwrap();
    directory.write("shared/all.glsl", "#include \"vertex.glsl\"");
    directory.write("shared/vertex.glsl", VERTEX);
    directory.write("a.vert", "#include \"all.glsl\"\n");
    assert!(directory.run(CONVERT).stderr.starts_with("error: a.vert:1: cannot read the included file"));
    assert!(
        directory.run_expecting_success(&format!("{CONVERT} -I shared")).stderr.contains("vertex.glsl needs changes")
    );
    assert_eq!(fs::read(directory.path("shared/vertex.glsl")).unwrap(), VERTEX.as_bytes());
    fs::remove_dir_all(directory.path("shared")).unwrap();
    directory.run_expecting_success("shader revert a.vert a.frag");
    assert_eq!(read_pair(&directory)[0], b"#include \"all.glsl\"\n");
}

#[test]
fn vars_lists_scene_properties_separately() {
    let directory = create_shader_directory();
    let property_sets = "[property_sets.lamp]\nGlow = { type = 'color', default = '#ffffff' }\n\
                [property_sets.unused]\nTint = { type = 'color', default = '#ffffff' }\n";
    directory.write(
        "s.throng.toml",
        format!(
            "version = 1\nmodels.a.file = 'model.gltf'\nobjects = [{{ model = 'a', properties = 'lamp' }}]\n{property_sets}"
        ),
    );
    directory.run_expecting_success(&format!("{CONVERT} --vars Glow"));
    let listing = directory.run_expecting_success("shader vars a.vert a.frag --scene s.throng.toml").stdout;
    let listing = listing.split_whitespace().collect::<Vec<_>>().join(" ");
    let expected_lines = [
        "Set per object in the scene: Glow vec4[25] fragment batched Other variables: Tint vec4 fragment Per",
        "matrices: mvp mat4 vertex projection-camera-world",
        "Map sampler2D fragment it is or contains a sampler or an image, which GLSL ES cannot index per vertex",
    ];
    for expected in expected_lines {
        assert!(listing.contains(expected), "{listing}");
    }
}
