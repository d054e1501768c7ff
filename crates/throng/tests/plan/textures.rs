//! Tests mipmap generation, partial updates, and the fitting of textures to a device's limits.

use crate::fixture::{Fixture, assert_error_contains};
use crate::mock_backend::{BYTES_PER_PIXEL, MockBackend, Subresource};
use std::assert_matches;
use throng::*;

/// The sRGB encoding of a linear value of 0.5.
const SRGB_HALF: u8 = 188;
const LINEAR_HALF: u8 = 128;

/// Executes a frame, and returns the backend's images of `texture`: all mip levels of layer 0, then of layer 1, etc.
pub fn read_back_mips(fixture: &mut Fixture, texture: TextureId) -> Vec<Vec<u8>> {
    fixture.execute_frame();
    let info = fixture.plan_frame().reader().texture_info(texture).unwrap();

    let mut images = Vec::new();
    for layer_index in 0..info.layer_count {
        for mip_level in 0..info.mip_count {
            images.push(fixture.backend.images[&Subresource { texture, mip_level, layer_index }].clone());
        }
    }
    images
}

/// Adds `texture` to a new scene, and returns its images in the order of [`read_back_mips`].
fn generate_mips(texture: Texture) -> Vec<Vec<u8>> {
    let mut fixture = Fixture::new();
    let id = fixture.scene.add_texture(texture).unwrap();
    read_back_mips(&mut fixture, id)
}

/// Creates a fixture with an empty scene, for a device whose only compressed formats are ETC2.
fn create_limited_fixture(max_texture_size: u32) -> Fixture {
    let compressions = Compressions { etc2: true, ..Compressions::default() };
    let mut fixture = Fixture::new();
    fixture.scene = Scene::new(Limits { max_texture_size, compressions, ..Limits::default() });
    fixture
}

/// Creates an ETC2 texture with two layers. Every byte of an image is `2 * mip_level + layer_index`.
fn create_etc2_texture(width: u32, height: u32) -> Texture {
    const LAYER_COUNT: u8 = 2;
    let compression = Compression::Etc2Rgb;
    let empty_texture = Texture::new(width, height, ColorSpace::Srgb, Vec::new());

    let mut pixels = Vec::new();
    for (mip_level, [mip_width, mip_height]) in (0..).zip(empty_texture.mip_sizes()) {
        let image_size = compression.image_bytes(mip_width, mip_height) as usize;
        for layer_index in 0..LAYER_COUNT {
            pixels.extend(std::iter::repeat_n(LAYER_COUNT * mip_level + layer_index, image_size));
        }
    }
    Texture { layers: LAYER_COUNT.into(), compression: Some(compression), pixels, ..empty_texture }
}

#[test]
fn mips_average_color_in_linear_space_and_alpha_unconverted() {
    for (color_space, gray) in [(ColorSpace::Srgb, SRGB_HALF), (ColorSpace::Linear, LINEAR_HALF)] {
        let texture = Texture::new(2, 1, color_space, [[0; 4], [255; 4]].concat());
        assert_eq!(generate_mips(texture.clone())[1], [gray, gray, gray, LINEAR_HALF]);
        assert_eq!(generate_mips(Texture { mipmaps: false, ..texture }).len(), 1);
    }
}

#[test]
fn uniform_color_is_exact_in_every_mip() {
    // The mip levels are 7x5, 3x2 and 1x1.
    const PIXEL_COUNTS: [usize; 3] = [35, 6, 1];
    for color_space in [ColorSpace::Srgb, ColorSpace::Linear] {
        // Every byte of a layer is that layer's index.
        let pixels = (0..=255).flat_map(|value| [value; BYTES_PER_PIXEL * PIXEL_COUNTS[0]]).collect();
        let images = generate_mips(Texture { layers: 256, ..Texture::new(7, 5, color_space, pixels) });
        for (layer_images, value) in images.chunks(PIXEL_COUNTS.len()).zip(0..=255) {
            assert_eq!(layer_images, PIXEL_COUNTS.map(|pixel_count| vec![value; BYTES_PER_PIXEL * pixel_count]));
        }
    }
}

#[test]
fn mips_of_odd_sizes_weight_all_pixels_equally() {
    const IMPULSE: u8 = 210;
    for (width, height) in [(3, 1), (1, 7), (5, 3), (6, 5)] {
        let pixel_count = (width * height) as usize;
        for pixel_index in 0..pixel_count {
            let mut pixels = vec![0; BYTES_PER_PIXEL * pixel_count];
            pixels[BYTES_PER_PIXEL * pixel_index..][..BYTES_PER_PIXEL].fill(IMPULSE);

            let last_mip = generate_mips(Texture::new(width, height, ColorSpace::Linear, pixels)).pop().unwrap();
            let mean = usize::from(last_mip[0]);
            let expected_mean = usize::from(IMPULSE) / pixel_count;
            assert!(mean.abs_diff(expected_mean) <= 1, "{width}x{height}, pixel {pixel_index}: the mean is {mean}");
        }
    }
}

/// Fills a random region of `texture` with random bytes, and returns the region and its new pixels.
fn randomize_region(rng: &mut fastrand::Rng, texture: &mut Texture) -> (Region, Vec<u8>) {
    let x = rng.u32(..texture.width);
    let y = rng.u32(..texture.height);
    let layer = rng.u32(..texture.layers);
    let width = rng.u32(..=texture.width - x);
    let height = rng.u32(..=texture.height - y);

    let mut region_pixels = Vec::new();
    for row_index in y..y + height {
        let first_pixel = ((layer * texture.height + row_index) * texture.width + x) as usize;
        let row = &mut texture.pixels[BYTES_PER_PIXEL * first_pixel..][..BYTES_PER_PIXEL * width as usize];
        rng.fill(row);
        region_pixels.extend_from_slice(row);
    }
    (Region { x, y, width, height, layer }, region_pixels)
}

#[test]
fn partial_updates_match_full_mip_generation() {
    let mut rng = fastrand::Rng::with_seed(3);
    for _ in 0..60 {
        let width = rng.u32(1..40);
        let height = rng.u32(1..40);
        let layers = rng.u32(1..4);
        let pixels = (0..BYTES_PER_PIXEL as u32 * width * height * layers).map(|_| rng.u8(..)).collect();
        let mut texture = Texture { layers, ..Texture::new(width, height, ColorSpace::Srgb, pixels) };
        let mut fixture = Fixture::new();
        let id = fixture.scene.add_texture(texture.clone()).unwrap();

        for _ in 0..8 {
            if rng.bool() {
                fixture.execute_frame();
            }
            let (region, region_pixels) = randomize_region(&mut rng, &mut texture);
            fixture.scene.update_texture(id, region, &region_pixels).unwrap();
        }

        let expected = generate_mips(texture);
        assert_eq!(read_back_mips(&mut fixture, id), expected);

        // A new backend receives a full upload.
        fixture.backend = MockBackend::default();
        assert_eq!(read_back_mips(&mut fixture, id), expected);
    }
}

#[test]
fn single_pixel_update_uploads_one_pixel_per_mip() {
    const MIP_COUNT: usize = 7;
    let mut fixture = Fixture::new();
    let texture = Texture::new(64, 64, ColorSpace::Srgb, vec![0; BYTES_PER_PIXEL * 64 * 64]);
    let id = fixture.scene.add_texture(texture).unwrap();
    fixture.execute_frame();

    fixture.scene.update_texture(id, Region { x: 31, y: 32, width: 1, height: 1, layer: 0 }, &[255; 4]).unwrap();
    assert_eq!(fixture.plan_frame().stats().upload_bytes, BYTES_PER_PIXEL * MIP_COUNT);
}

#[test]
fn oversized_dimension_is_halved_until_it_fits() {
    for ([width, height], [expected_width, expected_height]) in
        [([16, 16], [4, 4]), ([16, 3], [4, 3]), ([6, 9], [3, 4])]
    {
        let mut fixture = create_limited_fixture(4);
        // Black and white columns alternate, so every downsampled pixel is gray.
        let pixels = (0..width * height).flat_map(|index| [255 * (index % 2) as u8; BYTES_PER_PIXEL]).collect();
        let texture = Texture { mipmaps: false, ..Texture::new(width, height, ColorSpace::Srgb, pixels) };
        let id = fixture.scene.add_texture(texture).unwrap();

        let gray_pixel = [SRGB_HALF, SRGB_HALF, SRGB_HALF, LINEAR_HALF];
        assert_eq!(read_back_mips(&mut fixture, id), [gray_pixel.repeat(expected_width * expected_height)]);

        let result = fixture.scene.update_texture(id, Region { width: 1, height: 1, ..Region::default() }, &[0; 4]);
        assert_matches!(result, Err(Error::Texture(TextureError::NotUpdatable)));
    }
}

#[test]
fn oversized_compressed_texture_starts_at_first_mip_that_fits() {
    let mut fixture = create_limited_fixture(8);
    let id = fixture.scene.add_texture(create_etc2_texture(16, 8)).unwrap();

    // Level 0 is dropped. Level 1 has two blocks of 8 bytes, and the others have one.
    let mut expected = Vec::new();
    for layer_index in 0..2 {
        for (mip_level, image_size) in [(1, 16), (2, 8), (3, 8), (4, 8)] {
            expected.push(vec![2 * mip_level + layer_index; image_size]);
        }
    }
    assert_eq!(read_back_mips(&mut fixture, id), expected);
}

#[test]
fn unsupported_compressed_texture_is_rejected() {
    let valid_texture = create_etc2_texture(8, 8);
    let cases = [
        (
            Texture { compression: Some(Compression::Bc7), ..valid_texture.clone() },
            "the device does not support `Compression::Bc7`",
        ),
        (Texture { mipmaps: false, ..valid_texture }, "`pixels` has 112 bytes; expected 64"),
        (Texture { mipmaps: false, ..create_etc2_texture(16, 16) }, "is 16x16; expected a mip level of at most 8x8"),
        (create_etc2_texture(6, 4), "whole blocks"),
        (create_etc2_texture(12, 8), "whole blocks"),
    ];
    for (texture, expected_message) in cases {
        assert_error_contains(create_limited_fixture(8).scene.add_texture(texture), expected_message);
    }
}
