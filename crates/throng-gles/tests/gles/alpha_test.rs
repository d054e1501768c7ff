//! The built-in shader's alpha test at the cutoff, and under minification.

use crate::fixture::{Fixture, QUAD_PIXEL_COUNT};
use throng::glam::{Affine2, Vec2, Vec3, vec3};
use throng::*;
use throng_gles::Form;

#[test]
fn fence_keeps_coverage_and_color_at_every_distance() {
    const SIZE: u32 = 128;
    let is_wire = |index: u32| index.is_multiple_of(8) || (index / SIZE).is_multiple_of(8);
    let layer: Vec<u8> = (0..SIZE * SIZE).flat_map(|index| [255 * u8::from(is_wire(index)); 4]).collect();

    for layers in [1, 2] {
        let mut fixture = Fixture::new(Form::Ubo);
        let texture = Texture { layers, ..Texture::new(SIZE, SIZE, ColorSpace::Srgb, layer.repeat(layers as usize)) };
        let texture = fixture.scene.add_texture(texture).unwrap();
        for (tile_count, cutoff) in [(0.5, 0.9), (1.0, 0.1), (3.0, 0.5), (200.0, 0.9)] {
            let map = Map { transform: Affine2::from_scale(Vec2::splat(tile_count)), ..texture.into() };
            let material = Material { alpha_cutoff: Some(cutoff), ..Material::unlit(Color::WHITE).textured(map) };
            let material = fixture.add_material(material, None);
            let quad = fixture.spawn_quad(material);
            let coverage = fixture.render().count_pixels([255; 3]) as f32 / QUAD_PIXEL_COUNT as f32;
            assert!((coverage - 15.0 / 64.0).abs() < 0.05, "{tile_count} tiles, cutoff {cutoff}: {coverage}");
            fixture.scene.remove(quad).unwrap();
        }
    }
}

#[test]
fn alpha_at_cutoff_is_opaque() {
    let mut fixture = Fixture::new(Form::Ubo);
    fixture.view.camera = Camera::perspective(0.5, 1.0).look_at(vec3(0.7, 0.9, 1.3), Vec3::ZERO);
    for (alpha, cutoff, is_visible) in [(1.0, 1.0, true), (0.5, 0.5, true), (0.1, 0.1, true), (0.4999, 0.5, false)] {
        let material = Material { alpha_cutoff: Some(cutoff), ..Material::unlit(Color::WHITE) };
        let material = fixture.add_material(material, None);
        let mut mesh = Mesh::quad(Vec2::splat(9.0));
        mesh.vertices.colors = vec![Color::WHITE.with_alpha(alpha); 4];
        let quad = fixture.spawn_mesh(mesh, material, Vec3::ZERO);
        let image = fixture.render();
        let expected_count = if is_visible { image.pixels.len() } else { 0 };
        assert_eq!(image.count_covered_pixels(), expected_count, "alpha {alpha}, cutoff {cutoff}");
        fixture.scene.remove(quad).unwrap();
    }
}
