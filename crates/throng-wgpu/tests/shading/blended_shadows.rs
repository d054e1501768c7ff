//! The shadows of blended materials.

use crate::fixture::*;
use throng::glam::{Vec3, vec3};
use throng::*;

/// Checks that a quad with each material blocks the expected fraction of the sunlight, at every pixel of a wall.
fn check_shadows(fixture: &mut Fixture, cases: Vec<(Material, f32)>) -> TestResult {
    fixture.scene.set_environment(Environment {
        sun: Sun { direction: vec3(-0.2, -0.1, -1.0), color: Color::WHITE, intensity: 2.0 },
        sky: Sky { above: Color::BLACK, below: Color::BLACK },
        tone_mapping: ToneMapping::None,
        ..Environment::default()
    })?;
    fixture.view.shadows = Some(Shadows { cascades: 1, size: 128, distance: 3.0 });
    let wall = fixture.create_quad(2.0, Material { roughness: 1.0, ..Material::lit(Color::WHITE) })?;
    fixture.scene.spawn(wall)?;
    let sunlit_green = compute_mean_green(&fixture.render()?);

    for (material, expected) in cases {
        let label = format!("{:?}, {:?}", material.base_color, material.state);
        // The caster is behind the camera.
        let caster = fixture.create_quad(6.0, material)?.at(Vec3::Z * 3.0);
        for pixel in fixture.render_with(caster)? {
            assert_near(1.0 - pixel.y / sunlit_green, expected, 0.03, &label);
        }
    }
    Ok(())
}

fn create_glass(alpha: f32) -> Material {
    Material::lit(Color::WHITE.with_alpha(alpha)).blend(Blend::Alpha)
}

#[test]
fn shadow_is_uniform_and_follows_alpha() {
    run_on_each_tier(|fixture| {
        let mut cases = Vec::from([0.0, 0.25, 0.5, 0.75, 1.0].map(|alpha| (create_glass(alpha), alpha)));
        cases.push((create_glass(0.5).double_sided(), 0.5));
        cases.push((create_glass(0.5).blend(Blend::Premultiplied), 0.5));
        for alpha in [0, 128, 255] {
            let texture = fixture.scene.add_texture(Texture::new(1, 1, ColorSpace::Srgb, vec![9, 9, 9, alpha]))?;
            cases.push((create_glass(1.0).textured(texture), f32::from(alpha) / 255.0));
        }
        check_shadows(fixture, cases)
    });
}

#[test]
fn glows_stains_decals_and_overlays_cast_no_shadow() {
    run_on_each_tier(|fixture| {
        let blended = create_glass(1.0).state;
        let states = [
            RenderState { blend: Blend::Additive, ..blended },
            RenderState { blend: Blend::Multiply, ..blended },
            RenderState { decal: true, ..blended },
            RenderState { depth_test: Compare::Always, ..blended },
            RenderState { color_write: false, ..blended },
        ];
        check_shadows(fixture, states.map(|state| (Material { state, ..create_glass(1.0) }, 0.0)).into())
    });
}
