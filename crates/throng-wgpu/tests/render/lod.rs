//! Tests LOD hysteresis and cross-fades.

use crate::harness::*;

/// Spawns a 2 m square at the origin with two LOD levels. With the fixture's perspective camera, it is red within about
/// 10 m and green beyond.
pub fn spawn_lod_quad(fixture: &mut Fixture, blend: Blend) -> TestResult<ObjectId> {
    let mesh = fixture.scene.add_mesh(Mesh::quad(Vec2::splat(2.0)))?;
    let near_level = Shape::new(mesh, fixture.scene.add_material(Material::unlit(RED).blend(blend))?);
    let far_level = Shape::new(mesh, fixture.scene.add_material(Material::unlit(GREEN).blend(blend))?);

    // The threshold is the fraction of the screen's height that the bounding sphere covers at 10 m.
    let threshold = 2f32.sqrt() / (10.0 * 0.5f32.tan());
    let shape = Shape::lods([(near_level, threshold), (far_level, 0.0)])?;
    Ok(fixture.scene.spawn(Object::of(shape))?)
}

#[test]
fn hysteresis_prevents_switching_near_threshold() {
    for_each_tier([16, 16], |fixture| {
        spawn_lod_quad(fixture, Blend::Opaque)?;
        fixture.view.lod.fade_frames = 0;

        for (distance, expected) in [(9.9, RED), (10.1, RED), (9.9, RED), (12.0, GREEN), (9.9, GREEN), (10.1, GREEN)] {
            fixture.set_perspective_camera(Vec3::Z * distance, Vec3::ZERO);
            fixture.render().assert_pixel(8, 8, expected);
        }
        Ok(())
    });
}

#[test]
fn cross_fade_covers_each_pixel_exactly_once() {
    const PIXEL_COUNT: usize = 16 * 16;

    for_each_tier([16, 16], |fixture| {
        // With additive blending, a pixel that both levels cover is yellow.
        spawn_lod_quad(fixture, Blend::Additive)?;
        fixture.set_perspective_camera(Vec3::Z * 1.5, Vec3::ZERO);
        fixture.view.lod.fade_frames = 7;
        assert_eq!(fixture.render().count_pixels(RED), PIXEL_COUNT);

        fixture.view.lod.bias = 0.01;
        for frame_number in 1..=8 {
            let image = fixture.render();
            let expected_green_count = PIXEL_COUNT * frame_number / 8;
            assert_eq!(image.count_pixels(GREEN), expected_green_count);
            assert_eq!(image.count_pixels(RED), PIXEL_COUNT - expected_green_count);
        }
        Ok(())
    });
}
