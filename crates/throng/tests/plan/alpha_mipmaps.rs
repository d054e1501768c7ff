//! Mip levels of textures whose alpha is opacity.

use crate::fixture::Fixture;
use crate::textures::read_back_mips;
use throng::*;

const GREEN: [u8; 3] = [20, 200, 40];

fn create_texture(width: u32, height: u32, mut compute_pixel: impl FnMut(u32, u32) -> [u8; 4]) -> Texture {
    let pixels = (0..width * height).flat_map(|index| compute_pixel(index % width, index / width)).collect();
    Texture::new(width, height, ColorSpace::Srgb, pixels)
}

/// Returns green wires, which cover 23% of a transparent black background.
fn create_fence(size: u32) -> Texture {
    let [red, green, blue] = GREEN;
    create_texture(size, size, |x, y| if x % 8 == 0 || y % 8 == 0 { [red, green, blue, 255] } else { [0; 4] })
}

fn create_masked_material(texture: TextureId) -> Material {
    Material { alpha_cutoff: Some(0.5), ..Material::default() }.textured(texture)
}

/// Executes a frame, and returns the levels of each layer of the base color map that a backend binds for `material`.
fn read_levels(fixture: &mut Fixture, material: MaterialId) -> Vec<Vec<u8>> {
    let texture = fixture.plan_frame().reader().material(material).unwrap().base_color_map.unwrap().texture;
    read_back_mips(fixture, texture)
}

fn generate_levels(texture: Texture, limits: Limits, create_material: impl Fn(TextureId) -> Material) -> Vec<Vec<u8>> {
    let mut fixture = Fixture::new();
    fixture.scene = Scene::new(limits);
    let texture = fixture.scene.add_texture(texture).unwrap();
    let material = fixture.scene.add_material(create_material(texture)).unwrap();
    read_levels(&mut fixture, material)
}

fn measure_coverage(level: &[u8], cutoff: u8) -> f32 {
    level.chunks(4).filter(|pixel| pixel[3] >= cutoff).count() as f32 / (level.len() / 4) as f32
}

#[test]
fn masked_levels_keep_coverage_for_every_cutoff() {
    let mut rng = fastrand::Rng::with_seed(5);
    let noise = create_texture(301, 187, |_, _| [0, 0, 0, rng.u8(..).min(rng.u8(..))]);
    for texture in [create_fence(256), noise] {
        for max_texture_size in [4096, 80] {
            let limits = Limits { max_texture_size, ..Limits::default() };
            let levels = generate_levels(texture.clone(), limits, create_masked_material);
            for level in levels.iter().filter(|level| level.len() >= 4 * 32 * 32) {
                for cutoff in [20, 128, 220] {
                    let expected = measure_coverage(&texture.pixels, cutoff);
                    let actual = measure_coverage(level, cutoff);
                    assert!((actual - expected).abs() < 0.03, "cutoff {cutoff}: {actual}; expected {expected}");
                }
            }
        }
    }
}

#[test]
fn transparent_pixels_do_not_darken_levels() {
    for blend in [Blend::Opaque, Blend::Alpha] {
        let create_material = |texture| create_masked_material(texture).blend(blend);
        let levels = generate_levels(create_fence(64), Limits::default(), create_material);
        // From level 2 on, every pixel covers a wire or is next to one that does.
        assert!(levels[2..].concat().chunks(4).all(|pixel| pixel[..3] == GREEN));
    }
}

#[test]
fn materials_that_share_texture_get_their_own_levels() {
    let constructors: [fn(TextureId) -> Material; 4] = [
        create_masked_material,
        |texture| Material::default().textured(texture),
        |texture| Material::default().textured(texture).blend(Blend::Alpha),
        |texture| Material::default().textured(texture).blend(Blend::Premultiplied),
    ];
    let mut fixture = Fixture::new();
    let texture = fixture.scene.add_texture(create_fence(16)).unwrap();
    let materials = constructors.map(|create_material| fixture.scene.add_material(create_material(texture)).unwrap());
    let levels = materials.map(|material| read_levels(&mut fixture, material));
    assert_eq!(levels, constructors.map(|create| generate_levels(create_fence(16), Limits::default(), create)));

    let [_, opaque, blended, premultiplied] = levels.map(|mut levels| levels.pop().unwrap());
    assert_eq!(blended, [20, 200, 40, 60]);
    assert_eq!(opaque, premultiplied);
    assert!(opaque[1] < 110, "the mean includes the black pixels");

    for material in materials {
        assert_eq!(fixture.scene.material(material).unwrap().base_color_map.unwrap().texture, texture);
        assert!(matches!(fixture.scene.remove_texture(texture), Err(Error::InUse { .. })));
        fixture.scene.remove_material(material).unwrap();
    }
    fixture.scene.remove_texture(texture).unwrap();
    assert_eq!(fixture.plan_frame().stats().upload_bytes, 0);
}

#[test]
fn updated_levels_equal_those_of_new_texture() {
    let constructors: [fn(TextureId) -> Material; 2] =
        [create_masked_material, |texture| Material::default().textured(texture).blend(Blend::Alpha)];
    let mut rng = fastrand::Rng::with_seed(8);
    for _ in 0..40 {
        let width = rng.u32(1..70);
        let height = rng.u32(1..70);
        let is_opaque = rng.bool();
        let mut texture = create_texture(width, 2 * height, |_, _| [rng.u8(..), 9, 9, 255 * u8::from(is_opaque)]);
        texture.height = height;
        texture.layers = 2;

        let mut fixture = Fixture::new();
        let id = fixture.scene.add_texture(texture.clone()).unwrap();
        let materials = constructors.map(|create_material| fixture.scene.add_material(create_material(id)).unwrap());
        for _ in 0..6 {
            if rng.bool() {
                fixture.execute_frame();
            }
            let x = rng.u32(..width);
            let y = rng.u32(..height);
            let region = Region { x, y, width: rng.u32(1..=(width - x).min(9)), height: 1, layer: rng.u32(..2) };
            let offset = 4 * ((region.layer * height + y) * width + x) as usize;
            let pixels = &mut texture.pixels[offset..][..4 * region.width as usize];
            rng.fill(pixels);
            fixture.scene.update_texture(id, region, pixels).unwrap();
        }

        for (material, create_material) in materials.into_iter().zip(constructors) {
            let expected = generate_levels(texture.clone(), Limits::default(), create_material);
            assert!(read_levels(&mut fixture, material) == expected, "{width}x{height}, opaque at first: {is_opaque}");
        }
    }
}

#[test]
fn large_shapes_are_filtered_until_their_texture_is_updated() {
    let mut fixture = Fixture::new();
    let disc = create_texture(256, 256, |x, y| if x * x + y * y < 200 * 200 { [255; 4] } else { [0; 4] });
    let textures = [disc, create_fence(256)].map(|texture| fixture.scene.add_texture(texture).unwrap());
    let materials = textures.map(|texture| fixture.scene.add_material(create_masked_material(texture)).unwrap());
    let get_filtered_levels = |fixture: &mut Fixture| {
        let plan = fixture.plan_frame();
        let reader = plan.reader();
        materials.map(|material| reader.max_filtered_alpha_level(reader.material(material).unwrap()))
    };
    // Level 3 has 32x32 pixels.
    assert_eq!(get_filtered_levels(&mut fixture), [3, 0]);

    let region = throng::Region { x: 0, y: 0, width: 256, height: 256, layer: 0 };
    fixture.scene.update_texture(textures[0], region, &create_fence(256).pixels).unwrap();
    assert_eq!(get_filtered_levels(&mut fixture), [0, 0]);
    assert!(read_levels(&mut fixture, materials[0]) == read_levels(&mut fixture, materials[1]));
}
