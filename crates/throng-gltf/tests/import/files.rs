//! Tests URI resolution, file access and text encodings.

use crate::builder::{GltfBuilder, assert_message_contains, encode_png, parse_model};
use crate::fixture::Fixture;
use serde_json::json;
use std::{fs, path::Path};
use throng::glam::{Vec3, vec3};
use throng_gltf::{Model, Options};

fn import_bounds(model: &Model) -> Option<[Vec3; 2]> {
    Fixture::new(model, &Options::default()).prefab.bounds()
}

const TRIANGLE_BOUNDS: Option<[Vec3; 2]> = Some([Vec3::ZERO, vec3(1.0, 1.0, 0.0)]);

#[test]
fn escaped_unescaped_and_absolute_uris_resolve() {
    let directory = tempfile::tempdir().unwrap();
    let gltf = GltfBuilder::triangle();
    let path = directory.path().join("MODEL.GLTF");
    let buffer = directory.path().join("my data/❤ 100%.bin");
    fs::create_dir(buffer.parent().unwrap()).unwrap();
    fs::write(&buffer, &gltf.buffer).unwrap();
    let absolute_uri = format!("file://{}", buffer.display());
    for uri in ["my data/❤ 100%.bin", "my%20data/%E2%9D%A4%20100%25.bin", ".\\my data\\❤ 100%.bin", &absolute_uri] {
        fs::write(&path, ["\u{feff}".as_bytes(), &gltf.to_json_bytes(Some(uri)), b"\r\n"].concat()).unwrap();
        assert_eq!(import_bounds(&Model::open(&path).unwrap()), TRIANGLE_BOUNDS, "{uri}");
    }
    assert_eq!(import_bounds(&parse_model(&gltf.to_embedded_gltf()).unwrap()), TRIANGLE_BOUNDS);

    fs::write(&path, gltf.to_json_bytes(Some("my data"))).unwrap();
    assert_message_contains(Model::open(&path).unwrap_err(), &["MODEL.GLTF", "my data", "not a regular file"]);

    fs::write(&buffer, &gltf.buffer[..8]).unwrap();
    fs::write(&path, gltf.to_json_bytes(Some(&absolute_uri))).unwrap();
    assert_message_contains(Model::open(&path).unwrap_err(), &["the truncated buffers[0] has only 8 bytes"]);
    assert_message_contains(
        Model::open(directory.path().join("absent.glb")).unwrap_err(),
        &["absent.glb", "cannot read"],
    );
}

#[test]
fn resolver_receives_only_local_paths() {
    let gltf = GltfBuilder::triangle();
    let parse_with_uri = |uri| {
        Model::from_bytes("pack/model.gltf", &gltf.to_json_bytes(Some(uri)), |path| {
            assert_eq!(path, Path::new("pack/a b.bin"));
            Ok(gltf.buffer.clone())
        })
    };
    assert_eq!(import_bounds(&parse_with_uri("a%20b.bin").unwrap()), TRIANGLE_BOUNDS);

    for uri in ["https://example.invalid/a.bin", "\\\\example.invalid\\a.bin", "file://example.invalid/a.bin"] {
        assert_message_contains(parse_with_uri(uri).unwrap_err(), &["example.invalid", "only local files"]);
    }
}

#[test]
fn missing_or_corrupt_texture_is_warning() {
    for bytes in [None, Some(encode_png(8, [9; 4])[..40].to_vec())] {
        let mut gltf = GltfBuilder::new();
        let material = gltf.add_textured_material(1, [0; 4]);
        gltf.add_mesh_node("one", &[(1.0, material)]);
        gltf.json["images"][0] = json!({"uri": "wood.png"});
        let resolve = |_: &Path| bytes.clone().ok_or(std::io::ErrorKind::NotFound.into());
        let model = Model::from_bytes("crate.glb", &gltf.to_glb(), resolve).unwrap();
        assert_eq!(model.warnings().len(), 1);
        assert_message_contains(&model.warnings()[0], &["crate.glb", "wood.png"]);
        assert_eq!(Fixture::new(&model, &Options::default()).material("one").base_color_map, None);
    }
}

#[cfg(feature = "scene-file")]
#[test]
fn utf16_is_decoded_and_invalid_utf8_reports_line() {
    const SCENE: &str = "version = 1\r\nmodels.a.file = 'é.glb'\r\nobjects = [{ model = 'a' }]";
    let gltf = GltfBuilder::triangle();
    let files = [("a.gltf", String::from_utf8(gltf.to_embedded_gltf()).unwrap()), ("a.toml", SCENE.into())];
    let parse_file = |name: &str, bytes: &[u8]| Model::from_bytes(name, bytes, |_| Ok(gltf.to_glb()));
    for (name, text) in files {
        for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
            let bytes = Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(to_bytes));
            assert_eq!(import_bounds(&parse_file(name, &bytes).unwrap()), TRIANGLE_BOUNDS);
        }
    }
    let utf_16 = Vec::from_iter("\u{feff}version = 1".encode_utf16().flat_map(u16::to_le_bytes));
    assert_eq!(throng_gltf::SceneFile::new("a.toml", utf_16).unwrap().text(), "version = 1");
    assert_message_contains(parse_file("a.toml", b"version = 1\r\n# caf\xe9").unwrap_err(), &["line 2", "UTF-8"]);
}

#[cfg(unix)]
#[test]
fn pipes_and_devices_are_rejected() {
    let directory = tempfile::tempdir().unwrap();
    assert!(std::process::Command::new("mkfifo").arg(directory.path().join("pipe")).status().unwrap().success());

    for uri in ["pipe", "/dev/null"] {
        fs::write(directory.path().join("a.gltf"), GltfBuilder::triangle().to_json_bytes(Some(uri))).unwrap();
        assert_message_contains(
            Model::open(directory.path().join("a.gltf")).unwrap_err(),
            &[uri, "not a regular file"],
        );
    }
}
