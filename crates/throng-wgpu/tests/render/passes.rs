//! Tests the object sources and override materials of passes, and the host's draw filter.

use crate::harness::*;

#[test]
fn passes_select_objects_by_tag_surface_type_and_list() {
    for_each_tier([4, 1], |fixture| {
        // The tag mask of each quad equals its column. The last quad is transparent.
        let objects = fixture.spawn_colored_grid();
        for (tag_mask, &object) in (0..).zip(&objects) {
            fixture.scene.set_tags(object, tag_mask)?;
        }
        let transparent = fixture.scene.add_material(Material::unlit(WHITE).blend(Blend::Alpha))?;
        fixture.scene.set_material(objects[3], 0, transparent)?;
        let background = fixture.spawn_quad(Material::unlit(BLUE), [0, 0, 4, 1], -1.0);
        fixture.scene.set_tags(background, 4)?;

        let colors = [0, 1, 2, 3].map(indexed_color);
        let red_material = fixture.add_unlit_material(RED);
        let list = NodeList::new([objects[0], objects[3]]);
        let tag_pass = |filter| Pass { source: Source::Tags(filter), ..Pass::default() };
        let surface_pass = |surfaces| Pass { surfaces, ..Pass::default() };
        let opaque_list_override = Pass { surfaces: Surfaces::Opaque, ..Pass::listed(&list).material(red_material) };

        for (passes, expected) in [
            (vec![Pass::default()], colors),
            (vec![Pass::tagged(1)], [BLACK, colors[1], BLACK, colors[3]]),
            (vec![tag_pass(TagFilter { include: 3, exclude: 1 })], [BLACK, BLACK, colors[2], BLACK]),
            (vec![tag_pass(TagFilter { include: 0, exclude: 2 })], [colors[0], colors[1], BLUE, BLUE]),
            (vec![surface_pass(Surfaces::Opaque)], [colors[0], colors[1], colors[2], BLUE]),
            (vec![surface_pass(Surfaces::Transparent)], [BLACK, BLACK, BLACK, colors[3]]),
            // An object's `base_color` property does not tint an override material.
            (vec![Pass::default(), Pass::tagged(2).material(red_material)], [colors[0], colors[1], RED, RED]),
            (vec![Pass::tagged(1), Pass::listed(&list), opaque_list_override], [RED, colors[1], BLACK, colors[3]]),
            (vec![Pass { depth_only: true, ..Pass::tagged(2) }, Pass::tagged(4)], [BLUE, BLUE, BLACK, BLUE]),
            (vec![], [BLACK; 4]),
        ] {
            fixture.view.passes = passes;
            fixture.render().assert_pixels(expected);
        }
        Ok(())
    });
}

#[test]
fn override_shader_reads_object_properties_and_reports_missing_ones() {
    for_each_tier([4, 1], |fixture| {
        let shift_set = fixture.scene.add_property_set(PropertySet::new("shifted").with("shift", 2.0))?;
        let object = fixture.spawn_quad(Material::unlit(BLUE), [0, 0, 1, 1], 0.0);
        let shader = fixture.add_shader(SHIFT_SHADER, 2.0);
        let override_material = fixture.scene.add_material(Material::unlit(RED).shader(shader))?;
        fixture.view.passes.push(Pass::default().material(override_material));
        assert_matches!(
            fixture.try_render().err(),
            Some(GpuError::Scene(Error::Property(PropertyError::Missing { .. })))
        );

        fixture.scene.set_property_set(object, Some(shift_set))?;
        fixture.render().assert_pixels([BLUE, BLACK, RED, BLACK]);
        Ok(())
    });
}

#[test]
fn retain_draws_affects_only_one_frame() {
    for_each_tier([2, 1], |fixture| {
        fixture.spawn_quad(Material::unlit(RED), [0, 0, 1, 1], 0.0);
        let retained_object = fixture.spawn_quad(Material::unlit(GREEN), [1, 0, 1, 1], 0.0);
        fixture.scene.set_order(retained_object, 1)?;
        fixture.view.culling = Culling::Frustum;
        fixture.render().assert_pixels([RED, GREEN]);

        let mut plan = fixture.scene.plan([&fixture.view])?;
        plan.retain_draws(&fixture.view, 0, |draw| draw.order == 1)?;
        fixture.canvas.draw(plan, &fixture.view)?;
        fixture.read_image().assert_pixels([BLACK, GREEN]);
        assert_eq!(fixture.pick(0, 0), None);
        assert_eq!(fixture.pick(1, 0), Some(retained_object));

        fixture.render().assert_pixels([RED, GREEN]);
        Ok(())
    });
}
