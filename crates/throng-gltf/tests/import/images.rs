//! Tests the image formats that extensions add: WebP and KTX2.

use crate::builder::GltfBuilder;
use crate::fixture::Fixture;
#[cfg(any(feature = "ktx2", feature = "webp"))]
use crate::{builder::assert_message_contains, fuzz::fuzz_model};
use serde_json::json;
use std::assert_matches;
use throng_gltf::ErrorKind;

const FALLBACK_COLOR: [u8; 4] = [1, 2, 3, 255];

/// Builds a triangle whose texture has the image `file` under `extension`, and a fallback PNG.
fn build_sample(extension: &str, file: &[u8]) -> GltfBuilder {
    let mut gltf = GltfBuilder::new();
    let material = gltf.add_textured_material(1, FALLBACK_COLOR);
    gltf.add_mesh_node("one", &[(1.0, material)]);
    let view = gltf.add_buffer_view(file);
    let image = gltf.add_entry("images", json!({"bufferView": view, "name": "bark"}));
    gltf.json["textures"][0]["extensions"] = json!({extension: {"source": image}});
    gltf
}

fn read_first_pixel(fixture: &Fixture) -> [u8; 4] {
    fixture.texture(fixture.material("one").base_color_map.unwrap()).pixels.as_chunks().0[0]
}

#[cfg(any(feature = "ktx2", feature = "webp"))]
#[track_caller]
fn assert_falls_back(gltf: &GltfBuilder, fragments: &str) {
    let model = gltf.to_model().unwrap();
    assert_message_contains(&model.warnings()[0], &["images[1]", "bark", fragments]);
    assert_eq!(read_first_pixel(&Fixture::new(&model, &Default::default())), FALLBACK_COLOR);
}

#[test]
fn disabled_extension_uses_fallback_unless_required() {
    let features = [
        ("KHR_texture_basisu", cfg!(feature = "ktx2")),
        ("EXT_texture_webp", cfg!(feature = "webp")),
        ("KHR_draco_mesh_compression", cfg!(feature = "draco")),
        ("EXT_meshopt_compression", cfg!(feature = "meshopt")),
        ("KHR_meshopt_compression", cfg!(feature = "meshopt")),
        ("EXT_texture_avif", false),
    ];
    for (extension, is_enabled) in features {
        let mut gltf = build_sample(extension, b"no image");
        assert_eq!(read_first_pixel(&gltf.spawn()), FALLBACK_COLOR);
        gltf.json["extensionsRequired"] = json!([extension]);
        assert_eq!(
            gltf.to_model().err().map(|error| error.to_string().contains(extension)),
            (!is_enabled).then_some(true)
        );
    }
}

#[test]
fn all_image_sizes_are_checked_before_decoding() {
    let mut jpeg = std::io::Cursor::new(Vec::new());
    image::RgbImage::new(8, 8).write_to(&mut jpeg, image::ImageFormat::Jpeg).unwrap();
    let mut jpeg = jpeg.into_inner();
    let mut gltf = GltfBuilder::new();

    // The height and width are 5 bytes after the start-of-frame marker.
    let frame_offset = jpeg.windows(2).position(|marker| marker == [0xff, 0xc0]).unwrap();
    for image in 0..5 {
        jpeg[frame_offset + 5..][..4].copy_from_slice(&[0x3f, 0xff - image as u8, 0x3f, 0xff]);
        let material = gltf.add_textured_material(1, FALLBACK_COLOR);
        gltf.add_mesh_node("one", &[(1.0, material)]);
        gltf.json["images"][image]["bufferView"] = gltf.add_buffer_view(&jpeg).into();
    }
    // A machine with little memory fails the allocation probe before the limit is reached.
    let kind = *gltf.to_model().unwrap_err().kind;
    assert_matches!(kind, ErrorKind::LimitExceeded { quantity: "decoded bytes", .. } | ErrorKind::OutOfMemory { .. });
}

#[cfg(feature = "webp")]
#[test]
fn webp_is_preferred_over_fallback() {
    let mut file = std::io::Cursor::new(Vec::new());
    let image = image::RgbaImage::from_fn(9, 5, |x, y| [200, 20 * x as u8, 50 * y as u8, 128].into());
    image.write_to(&mut file, image::ImageFormat::WebP).unwrap();
    let file = file.into_inner();
    let build_textured_model = |file: &[u8]| build_sample("EXT_texture_webp", file);
    let fixture = build_textured_model(&file).spawn();
    assert_eq!(fixture.texture(fixture.material("one").base_color_map.unwrap()).pixels, image.into_raw());
    assert_falls_back(&build_textured_model(&file[..file.len() / 2]), "invalid image data");

    fuzz_model(&build_textured_model(&file));
}

#[cfg(feature = "ktx2")]
mod ktx2 {
    use super::*;
    use throng::Compression::{self, *};
    use throng::{Compressions, Limits, Scene};

    const ETC1S: &[u8] = include_bytes!("data/etc1s.ktx2");
    const ETC1S_ALPHA: &[u8] = include_bytes!("data/etc1s-alpha.ktx2");
    const UASTC_ALPHA: &[u8] = include_bytes!("data/uastc-alpha.ktx2");
    const UASTC_SINGLE_MIP: &[u8] = include_bytes!("data/uastc-flat.ktx2");
    const MOBILE_FORMATS: Compressions = Compressions { etc2: true, astc: true, bc7: false };

    fn build_textured_model(file: &[u8]) -> GltfBuilder {
        build_sample("KHR_texture_basisu", file)
    }

    /// Imports `gltf` for a device with the given limits, and returns the format, width and mip count of its texture.
    fn import_texture_info(
        gltf: &GltfBuilder,
        compressions: Compressions,
        max_texture_size: u32,
    ) -> (Option<Compression>, u32, u32) {
        let mut scene = Scene::new(Limits { compressions, max_texture_size, ..Limits::default() });
        gltf.to_model().unwrap().add_to(&mut scene, &Default::default()).unwrap();
        let mut plan = scene.plan([&crate::fixture::create_view()]).unwrap();
        let info = plan.inspect_uploads().texture_uploads().next().unwrap().info;
        (info.compression, info.width, info.mip_count)
    }

    #[test]
    fn transcodes_to_best_supported_block_format() {
        let cases = [
            (Compressions::default(), [None; 3]),
            (Compressions { astc: false, ..MOBILE_FORMATS }, [Etc2Rgb, Etc2Rgba, Etc2Rgba].map(Some)),
            (MOBILE_FORMATS, [Etc2Rgb, Etc2Rgba, Astc4x4].map(Some)),
            (Compressions { bc7: true, ..MOBILE_FORMATS }, [Some(Bc7); 3]),
        ];
        for (device, formats) in cases {
            let actual = [ETC1S, ETC1S_ALPHA, UASTC_ALPHA]
                .map(|file| import_texture_info(&build_textured_model(file), device, 2048));
            assert_eq!(actual, formats.map(|format| (format, 32, 6)));
        }
        let pixel = read_first_pixel(&build_textured_model(UASTC_ALPHA).spawn());
        assert!(
            pixel.iter().zip([200, 40, 40, 255]).all(|(actual, expected)| actual.abs_diff(expected) <= 2),
            "{pixel:?}"
        );
    }

    #[test]
    fn uastc_with_non_color_data_is_never_etc2() {
        let import_normal_map = |file, compressions| {
            let mut gltf = build_textured_model(file);
            gltf.json["materials"][0] = json!({"normalTexture": {"index": 0}});
            import_texture_info(&gltf, compressions, 2048).0
        };
        let etc2_only = Compressions { astc: false, ..MOBILE_FORMATS };
        assert_eq!(import_normal_map(UASTC_ALPHA, etc2_only), None);
        assert_eq!(import_normal_map(UASTC_ALPHA, MOBILE_FORMATS), Some(Astc4x4));
        assert_eq!(import_normal_map(ETC1S, etc2_only), Some(Etc2Rgb));
    }

    #[test]
    fn falls_back_to_rgba_without_valid_blocks_or_mips() {
        assert_eq!(import_texture_info(&build_textured_model(ETC1S), MOBILE_FORMATS, 8), (Some(Etc2Rgb), 8, 4));
        assert_eq!(import_texture_info(&build_textured_model(ETC1S), MOBILE_FORMATS, 4), (None, 4, 3));
        let mut single_mip = build_textured_model(UASTC_SINGLE_MIP);
        assert_eq!(import_texture_info(&single_mip, MOBILE_FORMATS, 2048), (None, 32, 6));
        single_mip.json["textures"][0]["sampler"] = single_mip.add_entry("samplers", json!({"minFilter": 9729})).into();
        assert_eq!(import_texture_info(&single_mip, MOBILE_FORMATS, 2048), (Some(Astc4x4), 32, 1));
        assert_eq!(import_texture_info(&single_mip, MOBILE_FORMATS, 16), (None, 16, 1));
    }

    #[test]
    fn invalid_ktx2_data_reports_cause() {
        // The header has `pixelWidth` at byte 20 and `faceCount` at 36. The entry for level 0 has its offset at byte 80,
        // its length at 88 and its uncompressed length at 96.
        let patch_sample = |offset: usize, bytes: &[u8]| {
            let mut file = UASTC_SINGLE_MIP.to_vec();
            file[offset..][..bytes.len()].copy_from_slice(bytes);
            build_textured_model(&file)
        };
        assert_falls_back(&build_textured_model(&ETC1S[..ETC1S.len() - 1]), "invalid KTX2 data");
        assert_falls_back(&patch_sample(36, &[6]), "cube map");
        assert_falls_back(&patch_sample(100, &[1]), "; expected 512");
        assert_message_contains(patch_sample(22, &[1]).to_model().unwrap_err(), &["65568", "16384"]);
        let level_offset = usize::from(u16::from_le_bytes([UASTC_SINGLE_MIP[80], UASTC_SINGLE_MIP[81]]));
        assert_message_contains(
            patch_sample(level_offset + 4, &[0, 0xf0]).to_model().unwrap_err(),
            &["Zstandard window"],
        );
        let truncated = patch_sample(88, &[12]).to_model().unwrap();
        let error = truncated.add_to(&mut Scene::new(Limits::default()), &Default::default()).unwrap_err();
        assert_message_contains(error, &["test.glb", "bark", "level 0"]);
    }

    #[test]
    fn fuzzed_ktx2_data_loads_or_fails_cleanly() {
        for file in [ETC1S_ALPHA, UASTC_ALPHA] {
            fuzz_model(&build_textured_model(file));
        }
    }
}
