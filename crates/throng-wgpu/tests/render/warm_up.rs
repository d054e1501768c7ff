//! Tests that `Renderer::warm_up` builds every pipeline that later frames need.

use crate::harness::*;
use crate::lod::spawn_lod_quad;

#[test]
fn warm_up_covers_hidden_mirrored_fading_override_and_picking_pipelines() {
    for_each_tier([16, 16], |fixture| {
        fixture.set_perspective_camera(Vec3::Z * 3.0, Vec3::ZERO);
        fixture.view.shadows = Some(Shadows { cascades: 1, size: 64, distance: 10.0 });
        let override_material = fixture.add_unlit_material(BLUE);
        fixture.view.passes.push(Pass::tagged(1).material(override_material));
        spawn_lod_quad(fixture, Blend::Opaque)?;
        let cube = fixture.spawn_mesh(Mesh::cube(0.5), Material::unlit(WHITE).blend(Blend::Alpha), Affine3::IDENTITY);
        fixture.scene.set_tags(cube, 1)?;
        fixture.scene.set_visible(cube, false)?;

        fixture.warm_up()?;
        fixture.canvas.renderer.warm_up_picking(&mut fixture.scene.plan([&fixture.view])?)?;
        let warm_pipeline_count = fixture.pipeline_build_count();
        fixture.render().assert_pixel(8, 8, RED);

        // The cube becomes visible and mirrored, and the quad starts to fade to its second LOD level.
        fixture.scene.set_visible(cube, true)?;
        fixture.scene.set_transform(cube, Affine3::from_scale(Vec3::NEG_ONE))?;
        fixture.view.lod.bias = 0.01;
        let image = fixture.render();
        for color in [RED, GREEN, BLUE] {
            assert!(image.count_pixels(color) > 0, "no pixel has color {color:?}");
        }
        assert_eq!(fixture.pick(8, 8), Some(cube));
        assert_eq!(fixture.pipeline_build_count(), warm_pipeline_count);
        Ok(())
    });
}

#[test]
fn warm_up_covers_material_added_after_first_frame() {
    for_each_tier([2, 1], |fixture| {
        fixture.spawn_quad(Material::unlit(RED), [0, 0, 1, 1], 0.0);
        fixture.render();
        let initial_pipeline_count = fixture.pipeline_build_count();

        let shader = fixture.add_shader(SHIFT_SHADER, 1.0);
        let material = Material::unlit(GREEN).blend(Blend::Additive).shader(shader).value("shift", 1.0);
        let new_object = fixture.spawn_quad(material, [0, 0, 1, 1], 1.0);
        fixture.scene.set_visible(new_object, false)?;
        fixture.warm_up()?;
        let warm_pipeline_count = fixture.pipeline_build_count();
        assert!(warm_pipeline_count > initial_pipeline_count);

        fixture.render().assert_pixels([RED, BLACK]);
        fixture.scene.set_visible(new_object, true)?;
        fixture.render().assert_pixels([RED, GREEN]);
        assert_eq!(fixture.pipeline_build_count(), warm_pipeline_count);
        Ok(())
    });
}
