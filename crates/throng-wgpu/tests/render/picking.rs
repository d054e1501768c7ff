//! Tests that GPU picking agrees with the rendered image.

use crate::harness::*;

#[test]
fn picks_match_image_for_opaque_masked_blended_and_displaced_objects() {
    for_each_tier([11, 6], |fixture| {
        fixture.reset_with_page_size(32);
        let grid = fixture.spawn_colored_grid();
        // Two rows remain, and the white quad below covers the second.
        fixture.scene.remove(&grid[22..])?;
        let mut objects_by_color: Vec<_> = (0..11).map(indexed_color).zip(grid).collect();

        let half_transparent = Texture::new(2, 1, ColorSpace::Srgb, [[255; 4], [255, 255, 255, 0]].concat());
        let texture = fixture.scene.add_texture(half_transparent)?;
        let map = Map { sampler: Sampler { mag: Filter::Nearest, ..Default::default() }, ..texture.into() };
        let shift_shader = fixture.add_shader(SHIFT_SHADER, 5.0);
        let create_blended = |color| Material::unlit(color).blend(Blend::Alpha).double_sided();
        for (material, rect, z) in [
            (Material::unlit(WHITE), [0, 1, 11, 3], 1.0),
            (Material { alpha_cutoff: Some(0.5), ..Material::unlit(RED).textured(map) }, [0, 2, 4, 3], 2.0),
            (create_blended(GREEN).textured(map), [3, 2, 4, 3], 4.0),
            (create_blended(BLUE), [4, 3, 2, 3], 3.0),
            (Material::unlit(indexed_color(99)).shader(shift_shader).value("shift", -4.0), [12, 3, 2, 2], 2.0),
        ] {
            let color = material.base_color;
            objects_by_color.push((color, fixture.spawn_quad(material, rect, z)));
        }
        fixture.assert_picks_match_image(&objects_by_color);

        // The result is the same without batching and with reversed Z.
        fixture.view.batching = Batching::Off;
        fixture.view.camera.projection = Camera::orthographic(6.0, 11.0 / 6.0, 100.0, 1.0).projection;
        fixture.assert_picks_match_image(&objects_by_color);
        Ok(())
    });
}

#[test]
fn picks_follow_lod_fade_dither_pattern() {
    for_each_tier([9, 9], |fixture| {
        fixture.set_perspective_camera(Vec3::Z * 2.0, Vec3::ZERO);
        let behind_origin = Affine3::from_translation(Vec3::NEG_Z);
        let background = fixture.spawn_mesh(Mesh::quad(Vec2::splat(9.0)), Material::unlit(BLUE), behind_origin);
        let mesh = fixture.scene.add_mesh(Mesh::quad(Vec2::splat(3.0)))?;
        let material = fixture.add_unlit_material(RED);
        let fading_object = fixture.scene.spawn(Object::of(Shape::lods([(Shape::new(mesh, material), 0.5)])?))?;
        fixture.view.lod.fade_frames = 2;
        assert_eq!(fixture.render().count_pixels(RED), 81);

        // The bias puts the object below the threshold of its only LOD level, so it starts to fade out.
        fixture.view.lod.bias = 0.01;
        fixture.assert_picks_match_image(&[(RED, fading_object), (BLUE, background)]);
        Ok(())
    });
}

#[test]
fn picks_are_accurate_in_large_perspective_view() {
    for_each_tier([1023, 767], |fixture| {
        fixture.set_perspective_camera(vec3(3.0, 2.0, 9.0), Vec3::ZERO);
        let ground_mesh = Mesh::cuboid(vec3(900.0, 1.0, 900.0));
        let ground = fixture.spawn_mesh(ground_mesh, Material::unlit(BLUE), Affine3::from_translation(Vec3::NEG_Y));
        let cube = fixture.spawn_mesh(Mesh::cube(2.0), Material::unlit(RED), Affine3::IDENTITY);
        let image = fixture.render();

        // Rasterizers snap vertices to a subpixel grid, so the two pixels at the cube's edge may pick either object.
        let edge_x = (0..1023).find(|&x| image.has_color(x, 400, RED)).unwrap();
        assert_eq!(fixture.pick(edge_x - 2, 400), Some(ground));
        assert_eq!(fixture.pick(edge_x + 1, 400), Some(cube));
        assert_eq!(fixture.pick(1022, 766), Some(ground));
        assert_eq!(fixture.pick(0, 0), None);
        Ok(())
    });
}

#[test]
fn pick_ignores_object_that_reused_a_slot_after_the_frame() {
    for_each_tier([1, 1], |fixture| {
        let removed_object = fixture.spawn_quad(Material::unlit(RED), [0, 0, 1, 1], 0.0);
        fixture.render().assert_pixel(0, 0, RED);

        fixture.scene.remove(removed_object)?;
        let new_object = fixture.spawn_quad(Material::unlit(GREEN), [0, 0, 1, 1], 0.0);
        assert_eq!(fixture.pick(0, 0), None);

        fixture.render().assert_pixel(0, 0, GREEN);
        assert_eq!(fixture.pick(0, 0), Some(new_object));
        Ok(())
    });
}
