//! The alpha test at the cutoff, and under minification.

use crate::fixture::*;
use throng::glam::{Affine2, Vec2, Vec3, vec3};
use throng::*;

const TEXTURE_SIZE: u32 = 256;
/// The fraction of the texels of [`create_fence_pixels`] that are on a wire.
const FENCE_COVERAGE: f32 = 15.0 / 64.0;

/// Returns white wires with `wire_alpha` on a transparent black background.
fn create_fence_pixels(wire_alpha: u8) -> Vec<u8> {
    let is_wire = |index: u32| index.is_multiple_of(8) || (index / TEXTURE_SIZE).is_multiple_of(8);
    (0..TEXTURE_SIZE.pow(2))
        .flat_map(|index| if is_wire(index) { [255, 255, 255, wire_alpha] } else { [0; 4] })
        .collect()
}

fn create_texture(pixels: Vec<u8>) -> Texture {
    Texture::new(TEXTURE_SIZE, TEXTURE_SIZE, ColorSpace::Srgb, pixels)
}

fn create_tiled_material(texture: TextureId, tile_count: f32) -> Material {
    let transform = Affine2::from_scale(Vec2::splat(tile_count));
    let sampler = Sampler { anisotropy: 4, wrap: [Wrap::Repeat, Wrap::Mirror], ..Sampler::default() };
    Material::unlit(Color::WHITE).textured(Map { transform, sampler, ..texture.into() })
}

#[test]
fn fence_has_same_brightness_at_every_distance() {
    run_on_each_tier(|fixture| {
        let texture = fixture.scene.add_texture(create_texture(create_fence_pixels(255)))?;
        for tile_count in [0.5, 0.7, 1.0, 3.0, 16.0, 500.0] {
            let opaque = create_tiled_material(texture, tile_count);
            let masked = [0.1, 0.5, 0.9].map(|cutoff| Material { alpha_cutoff: Some(cutoff), ..opaque.clone() });
            for material in masked.into_iter().chain([opaque.clone().blend(Blend::Alpha), opaque]) {
                let label = format!("{tile_count} tiles, {:?}, {:?}", material.state.blend, material.alpha_cutoff);
                let quad = fixture.create_quad(1.0, material)?;
                assert_near(compute_mean_green(&fixture.render_with(quad)?), FENCE_COVERAGE, 0.04, &label);
            }
        }
        Ok(())
    });
}

#[test]
fn coverage_follows_layer_and_cutoff_of_each_object() {
    run_on_each_tier(|fixture| {
        let pixels = [create_fence_pixels(255), create_fence_pixels(100)].concat();
        let texture = fixture.scene.add_texture(Texture { layers: 2, ..create_texture(pixels) })?;
        let material = Material { alpha_cutoff: Some(1.0), ..create_tiled_material(texture, 5.0) };
        for (layer, cutoff, expected) in [(0, 0.8, FENCE_COVERAGE), (1, 0.3, FENCE_COVERAGE), (1, 0.5, 0.0)] {
            let name = format!("layer {layer}, cutoff {cutoff}");
            let set = PropertySet::new(name.as_str()).with("layer", layer).with("alpha_cutoff", cutoff);
            let set = fixture.scene.add_property_set(set)?;
            let quad = fixture.create_quad(1.0, material.clone())?.properties(set);
            assert_near(compute_mean_green(&fixture.render_with(quad)?), expected, 0.04, &name);
        }
        Ok(())
    });
}

#[test]
fn alpha_at_cutoff_is_opaque() {
    run_on_each_tier(|fixture| {
        fixture.view.camera = Camera::perspective(0.5, 1.0).look_at(vec3(0.7, 0.9, 1.3), Vec3::ZERO);
        for (alpha, cutoff, expected) in [(1.0, 1.0, 1.0), (0.5, 0.5, 1.0), (0.1, 0.1, 1.0), (0.4999, 0.5, 0.0)] {
            let material = Material { alpha_cutoff: Some(cutoff), ..Material::unlit(Color::WHITE) };
            let color = Color::WHITE.with_alpha(alpha);
            let name = format!("alpha {alpha}");

            let set = fixture.scene.add_property_set(PropertySet::new(name.as_str()).with("base_color", color))?;
            let with_property = fixture.create_quad(9.0, material.clone())?.properties(set);
            let mut mesh = Mesh::quad(Vec2::splat(9.0));
            mesh.vertices.colors = vec![color; 4];
            let with_vertex_colors = Object::new(fixture.scene.add_mesh(mesh)?, fixture.scene.add_material(material)?);

            for object in [with_property, with_vertex_colors] {
                let id = fixture.scene.spawn(object)?;
                assert_near(compute_mean_green(&fixture.render()?), expected, 1e-5, &name);
                for x in 0..8 {
                    let picked = fixture.canvas.pick(&fixture.scene, &fixture.view, [x, 30])?;
                    assert_eq!(picked, (expected > 0.0).then_some(id));
                }
                fixture.scene.remove(id)?;
            }
        }
        Ok(())
    });
}
