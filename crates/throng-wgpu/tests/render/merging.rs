//! Compares merged batches with the same view rendered with neither batching nor culling.

use crate::harness::*;

// The bits of an attribute mask, which selects the vertex attributes of a test sphere.
const NORMALS: u32 = 1 << 0;
const TANGENTS: u32 = 1 << 1;
const COLORS: u32 = 1 << 2;
const UV0: u32 = 1 << 3;
/// Scales `uv0` beyond the range of the compact vertex format.
const LARGE_UV0: u32 = 1 << 4;
const UV1: u32 = 1 << 5;
const ALL_ATTRIBUTE_MASKS: std::ops::Range<u32> = 0..1 << 6;

/// Creates a sphere that has positions and the attributes in `attribute_mask`.
fn create_sphere(attribute_mask: u32) -> Mesh {
    let mut mesh = Mesh::sphere(0.5, 6);
    let source = std::mem::take(&mut mesh.vertices);
    let positions = source.positions;
    let vertices = &mut mesh.vertices;

    if attribute_mask & NORMALS != 0 {
        vertices.normals = positions.iter().map(|position| position.normalize()).collect();
    }
    if attribute_mask & TANGENTS != 0 {
        vertices.tangents =
            positions.iter().map(|position| position.any_orthogonal_vector().normalize().extend(-1.0)).collect();
    }
    if attribute_mask & COLORS != 0 {
        vertices.colors = positions.iter().map(|position| (position.abs() + 0.4).into()).collect();
    }
    if attribute_mask & UV0 != 0 {
        // Projected UVs would give some triangles no area in UV space, where derived tangents depend on rounding.
        let scale = if attribute_mask & LARGE_UV0 != 0 { 3.0 } else { 1.0 };
        vertices.uv0 = source.uv0.iter().map(|uv| uv * scale).collect();
    }
    if attribute_mask & UV1 != 0 {
        vertices.uv1 = positions.iter().map(|position| position.yx() * 0.9 + 0.5).collect();
    }

    vertices.positions = positions;
    mesh
}

/// Spawns a sphere for each of `attribute_masks`. A mask is also the sphere's index in a grid of eight columns, and
/// determines its depth, mirroring, property values and shadow flags.
fn spawn_spheres(
    fixture: &mut Fixture,
    material: Material,
    attribute_masks: impl IntoIterator<Item = u32>,
) -> TestResult<Vec<ObjectId>> {
    let material = fixture.scene.add_material(material)?;
    let property_set = fixture.scene.add_property_set(create_tint_set(WHITE).with("shift", 0.0))?;

    let mut objects = Vec::new();
    for index in attribute_masks {
        let mesh = fixture.scene.add_mesh(create_sphere(index))?;
        let position =
            vec3((index % 8) as f32 * 0.8 - 2.8, (index / 8) as f32 * 0.8 - 2.8, (index * 7 % 5) as f32 * 0.2);
        let scale = vec3(if index.is_multiple_of(3) { -1.0 } else { 1.0 }, 0.9, 1.2);
        let casts_shadows = index % 5 != 1;
        let receives_shadows = index % 7 != 2;
        let object = Object::new(mesh, material)
            .transform(Affine3::from_scale(scale))
            .at(position)
            .properties(property_set)
            .value("base_color", indexed_color(index))
            .value("shift", (index % 4) as f32 * 0.1)
            .shadows(casts_shadows, receives_shadows);
        objects.push(fixture.scene.spawn(object)?);
    }
    Ok(objects)
}

/// Runs `test` on each tier, with a sun and a camera that faces the grid of [`spawn_spheres`].
fn for_each_tier_facing_grid(test: impl Fn(&mut Fixture) -> TestResult) {
    for_each_tier_lit([128, 128], vec3(0.3, 0.2, 7.5), test);
}

#[test]
fn all_attribute_combinations_merge_into_one_draw() {
    for_each_tier_facing_grid(|fixture| {
        let texels = [[200, 128, 230, 255], [128, 60, 230, 255], [70, 160, 230, 255], [128, 128, 255, 255]];
        let texture = fixture.scene.add_texture(Texture::new(2, 2, ColorSpace::Linear, texels.concat()))?;
        let uv1_map = Map { uv_set: UvSet::Uv1, ..texture.into() };
        let material = Material { normal_map: Some(texture.into()), ..Material::lit(WHITE).textured(uv1_map) };
        spawn_spheres(fixture, material, ALL_ATTRIBUTE_MASKS)?;

        fixture.assert_merged_matches_reference(1);
        Ok(())
    });
}

#[test]
fn merged_objects_keep_individual_shadow_flags() {
    for_each_tier_facing_grid(|fixture| {
        let spheres = spawn_spheres(fixture, Material::lit(WHITE), ALL_ATTRIBUTE_MASKS)?;
        fixture.spawn_mesh(Mesh::quad(Vec2::splat(7.0)), Material::lit(WHITE), Affine3::from_translation(Vec3::NEG_Z));
        fixture.view.shadows = Some(Shadows { cascades: 1, size: 256, distance: 15.0 });
        let original_image = fixture.assert_merged_matches_reference(4);

        fixture.scene.set_shadows(&spheres[..32], true, false)?;
        let edited_image = fixture.assert_merged_matches_reference(4);
        assert!(edited_image.bytes != original_image.bytes, "the new shadow flags did not change the image");
        Ok(())
    });
}

#[test]
fn merged_transparent_objects_blend_in_depth_order_from_both_sides() {
    for_each_tier_facing_grid(|fixture| {
        let transparent = Material::unlit(WHITE.with_alpha(0.6)).blend(Blend::Alpha);
        spawn_spheres(fixture, transparent.clone(), ALL_ATTRIBUTE_MASKS)?;

        let double_sided = fixture.scene.add_material(transparent.double_sided())?;
        for index in 0..6 {
            let mut quad = Mesh::quad(vec2(2.0, 1.0 + index as f32));
            quad.vertices.colors = vec![indexed_color(index); 4];
            let mesh = fixture.scene.add_mesh(quad)?;
            let scale = if matches!(index, 2 | 3) { MIRROR_X } else { Vec3::ONE };
            let orientation = Affine3::from_rotation_y(3.0 * index as f32) * Affine3::from_scale(scale);
            let position = vec3(0.3 * index as f32, 0.0, 2.0 + (index * 5 % 6) as f32 * 0.1);
            fixture.scene.spawn(Object::new(mesh, double_sided).transform(orientation).at(position))?;
        }
        fixture.assert_merged_matches_reference(2);

        fixture.set_perspective_camera(vec3(0.1, 0.1, -7.0), Vec3::ZERO);
        fixture.assert_merged_matches_reference(2);
        Ok(())
    });
}

#[test]
fn custom_material_reads_per_object_properties_in_merged_batch() {
    const SOURCE: &str = "
        struct Properties { shift: f32 }
        fn displace(v: Vertex, p: Properties) -> vec3f { return (v.normal + vec3f(v.uv0, 0.0)) * p.shift * 0.3; }
        fn surface(input: Surface, p: Properties) -> Surface {
            var output = input;
            output.base_color = vec4f(input.local_position.xy + 0.5, p.shift * 3.0, 1.0) * input.color;
            return output;
        }";

    for_each_tier_facing_grid(|fixture| {
        let shader = fixture.add_shader(SOURCE, 1.0);
        let material = Material::lit(WHITE).shader(shader).value("shift", 0.0);
        let spheres = spawn_spheres(fixture, material, ALL_ATTRIBUTE_MASKS)?;
        fixture.assert_merged_matches_reference(1);

        fixture.scene.set_value(spheres[27], "shift", 0.9)?;
        fixture.assert_merged_matches_reference(1);
        Ok(())
    });
}

#[test]
fn merged_lines_and_points_leave_no_pixels_when_hidden() {
    for_each_tier_facing_grid(|fixture| {
        let material = fixture.add_lit_material(WHITE);
        let mut objects = Vec::new();
        for index in 0..16 {
            let topology = if index < 8 { Topology::Lines } else { Topology::Points };
            let mesh = fixture.scene.add_mesh(Mesh { topology, ..create_sphere(index) })?;
            let scale = if index.is_multiple_of(3) { MIRROR_X } else { Vec3::ONE };
            let position = vec3((index % 4) as f32 - 1.5, (index / 4) as f32 - 1.5, 0.0) * 1.5;
            let object = Object::new(mesh, material).transform(Affine3::from_scale(scale)).at(position);
            objects.push(fixture.scene.spawn(object)?);
        }
        // Each topology needs two draws, because meshes with and without normals are shaded differently.
        fixture.assert_merged_matches_reference(4);

        fixture.scene.set_visible([objects[0], objects[1], objects[8], objects[9]], false)?;
        fixture.assert_merged_matches_reference(4);
        Ok(())
    });
}

#[test]
fn picking_identifies_each_object_of_merged_batch() {
    for_each_tier([6, 3], |fixture| {
        fixture.view.batching = Batching::Merging;
        let objects = fixture.spawn_colored_grid();
        fixture.render();
        fixture.scene.remove(&objects[12..])?;

        let objects_by_color: Vec<_> = (0..12).map(indexed_color).zip(objects).collect();
        fixture.assert_picks_match_image(&objects_by_color);
        assert!(fixture.stats.merged_bytes > 0);
        assert_eq!(fixture.stats.draw_calls, 1);
        Ok(())
    });
}

/// Creates a mesh of `vertex_count` vertices, whose last four form a unit quad. The others are not referenced.
fn create_padded_quad(vertex_count: usize, color: Color) -> Mesh {
    let quad = Mesh::quad(Vec2::ONE);
    let padding_count = vertex_count - 4;
    let positions = [vec![Vec3::ZERO; padding_count], quad.vertices.positions].concat();
    let indices = quad.indices.iter().map(|index| index + padding_count as u32).collect();
    Mesh::new(Vertices { positions, colors: vec![color; vertex_count], ..Vertices::default() }, indices)
}

#[test]
fn merged_batch_grows_past_16_bit_indices_and_uploads_to_new_device() {
    for_each_tier([8, 4], |fixture| {
        fixture.view.batching = Batching::Merging;
        let material = fixture.add_unlit_material(WHITE);
        let mut objects = Vec::new();

        // The first three meshes have 65,535 vertices in total.
        for (x, vertex_count) in (0..).zip([200, 65_000, 335, 4, 70_000, 4]) {
            let mesh = fixture.scene.add_mesh(create_padded_quad(vertex_count, indexed_color(x)))?;
            let object = Object::new(mesh, material).transform(rect_transform([x, 0, 1, 4], 0.0));
            objects.push(fixture.scene.spawn(object)?);
            fixture.render().assert_pixels((0..=x).map(indexed_color).chain([BLACK]));
            assert_eq!(fixture.stats.draw_calls, 1);
        }

        fixture.scene.remove(objects[0])?;
        fixture.scene.set_visible(objects[3], false)?;
        let expected = [BLACK, indexed_color(1), indexed_color(2), BLACK, indexed_color(4), indexed_color(5)];
        fixture.render().assert_pixels(expected);

        fixture.recreate_device();
        fixture.render().assert_pixels(expected);
        Ok(())
    });
}

#[test]
fn warm_up_builds_pipelines_for_future_merged_batches() {
    for_each_tier_facing_grid(|fixture| {
        fixture.view.shadows = Some(Shadows { cascades: 1, size: 64, distance: 15.0 });
        let attribute_masks = [0, COLORS, UV0, COLORS | UV0, LARGE_UV0, COLORS | LARGE_UV0].map(|mask| mask | NORMALS);
        let spheres = spawn_spheres(fixture, Material::lit(WHITE), attribute_masks)?;
        fixture.scene.set_visible(&spheres, false)?;
        fixture.warm_up()?;
        let warm_pipeline_count = fixture.pipeline_build_count();

        for sphere in spheres {
            fixture.scene.set_visible(sphere, true)?;
            fixture.render();
        }
        assert_eq!(fixture.stats.draw_calls, 2);
        assert_eq!(fixture.pipeline_build_count(), warm_pipeline_count);
        Ok(())
    });
}

#[test]
fn warm_up_builds_pipelines_before_and_after_batch_layout_widens() {
    for_each_tier_facing_grid(|fixture| {
        fixture.view.batching = Batching::Merging;
        let spheres = spawn_spheres(fixture, Material::lit(WHITE), [NORMALS, NORMALS | UV0])?;
        let narrow_layout_image = fixture.render();

        // This hidden object adds two attributes to the batch's vertex layout once it becomes visible.
        let mut object = fixture.scene.object(spheres[0])?.at(Vec3::ZERO);
        let material = object.shape.parts().next().unwrap().material;
        object.shape = Shape::new(fixture.scene.add_mesh(create_sphere(COLORS | UV1))?, material);
        object.visible = false;
        let wide_object = fixture.scene.spawn(object)?;

        // The second renderer is warmed up after a plan has already processed the wider mesh.
        for _ in 0..2 {
            fixture.recreate_renderer();
            fixture.warm_up()?;
        }
        fixture.canvas.renderer.warm_up_picking(&mut fixture.scene.plan([&fixture.view])?)?;
        let warm_pipeline_count = fixture.pipeline_build_count();
        fixture.render().assert_matches(&narrow_layout_image, 0);

        for is_visible in [false, true] {
            fixture.scene.set_visible(wide_object, is_visible)?;
            let plan = fixture.scene.plan([&fixture.view])?;
            let [draw] = plan.draws(&fixture.view, 0)? else { panic!("expected exactly one draw") };
            assert!(draw.layout.is_merged);
            assert_eq!(draw.layout.has_colors, is_visible);
            fixture.canvas.draw(plan, &fixture.view)?;

            let [x, y] = fixture.project_to_pixel(Vec3::ZERO);
            assert_eq!(fixture.pick(x, y), is_visible.then_some(wide_object));
            assert_eq!(fixture.pipeline_build_count(), warm_pipeline_count);
        }
        Ok(())
    });
}
