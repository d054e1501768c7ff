//! Tests scenes of the kinds that have caused bugs in other batching renderers.

use crate::harness::*;
use throng::glam::camera::rh::proj::directx;

/// Applies `transform` to the positions and normals of `mesh`.
fn bake_transform(mut mesh: Mesh, transform: Affine3) -> Mesh {
    for position in &mut mesh.vertices.positions {
        *position = transform.transform_point3(*position);
    }

    let normal_matrix = transform.matrix3.inverse().transpose();
    for normal in &mut mesh.vertices.normals {
        *normal = (normal_matrix * *normal).normalize();
    }
    mesh
}

#[test]
fn mirrored_instances_and_projections_keep_front_faces() {
    for_each_tier([48, 32], |fixture| {
        fixture.set_perspective_camera(vec3(2.0, 3.0, 5.0), Vec3::ZERO);
        let cube = fixture.scene.add_mesh(Mesh::cube(1.5))?;
        let material = fixture.add_lit_material(RED);
        let objects =
            fixture.scene.spawn_many([-2.0, 0.0, 2.0].map(|x| Object::new(cube, material).at(Vec3::X * x)))?;
        let expected = fixture.render();

        for scale in [MIRROR_X, vec3(-1.0, -1.0, 1.0), Vec3::NEG_ONE, Vec3::ONE] {
            fixture.scene.set_transform(objects[1], Affine3::from_scale(scale))?;
            fixture.render().assert_matches(&expected, 2);
        }

        // Reversing each row of pixels undoes the mirrored projection.
        fixture.view.camera.projection.x_axis.x *= -1.0;
        let mut image = fixture.render();
        let (pixels, _) = image.bytes.as_chunks_mut::<4>();
        for row in pixels.chunks_mut(fixture.size[0] as usize) {
            row.reverse();
        }
        image.assert_matches(&expected, 4);
        Ok(())
    });
}

#[test]
fn normals_are_correct_under_non_uniform_scale_and_shear() {
    for_each_tier([48, 48], |fixture| {
        fixture.set_perspective_camera(vec3(1.0, 2.0, 7.0), Vec3::ZERO);
        let mut render_mesh = |mesh: Mesh, transform: Affine3| -> TestResult<Image> {
            let object = fixture.spawn_mesh(mesh, Material::lit(WHITE), transform);
            let image = fixture.render();
            fixture.scene.remove(object)?;
            Ok(image)
        };

        // The sphere is finely tessellated, because the two paths may normalize before or after interpolation.
        let sphere = Mesh::sphere(1.0, 96);
        let non_uniform_scale = Mat3::from_diagonal(vec3(1.0, 3.0, 1.0));
        let shear = Mat3::from_cols(Vec3::X * 2.0, vec3(1.5, 2.0, 0.0), Vec3::Z);
        for transform in [non_uniform_scale, shear].map(Affine3::from_mat3) {
            let expected = render_mesh(bake_transform(sphere.clone(), transform), Affine3::IDENTITY)?;
            render_mesh(sphere.clone(), transform)?.assert_matches(&expected, 2);
        }
        Ok(())
    });
}

#[test]
fn image_is_invariant_under_large_translation_of_scene_and_camera() {
    for_each_tier([48, 48], |fixture| {
        fixture.set_perspective_camera(vec3(1.01, 0.83, 1.52), Vec3::ZERO);
        let cube = fixture.spawn_mesh(Mesh::cube(0.9), Material::lit(GREEN), Affine3::IDENTITY);
        let expected = fixture.render();
        let original_eye = fixture.view.camera.position;

        for offset in [Vec3::X * 100.0, vec3(6e5, -3e5, 8e6)] {
            fixture.scene.set_transform(cube, Affine3::from_translation(offset))?;
            fixture.view.camera.position = original_eye + offset.as_dvec3();
            fixture.render().assert_matches(&expected, 0);
        }
        Ok(())
    });
}

#[test]
fn transparent_meshes_with_baked_offsets_sort_back_to_front_from_both_sides() {
    for_each_tier([8, 8], |fixture| {
        let create_material = |color: Color| Material::unlit(color.with_alpha(0.5)).blend(Blend::Alpha).double_sided();
        let red_material = fixture.scene.add_material(create_material(RED))?;
        let blue_material = fixture.scene.add_material(create_material(BLUE))?;
        for (z, material) in [(0.0, blue_material), (2.0, red_material), (-1.0, red_material), (-2.0, blue_material)] {
            let mesh = bake_transform(Mesh::quad(Vec2::splat(4.0)), Affine3::from_translation(Vec3::Z * z));
            let mesh = fixture.scene.add_mesh(mesh)?;
            fixture.scene.spawn(Object::new(mesh, material))?;
        }

        // From front to back, the quads contribute 1/2, 1/4, 1/8 and 1/16 of their colors.
        for (camera_z, expected) in [(6.0, vec3(0.625, 0.0, 0.3125)), (-6.0, vec3(0.3125, 0.0, 0.625))] {
            fixture.set_perspective_camera(Vec3::Z * camera_z, Vec3::ZERO);
            fixture.render().assert_pixel(4, 4, expected);
        }
        Ok(())
    });
}

#[test]
fn transparent_objects_with_shared_material_keep_their_meshes() {
    for_each_tier([32, 8], |fixture| {
        let material = fixture.scene.add_material(Material::unlit(RED).blend(Blend::Alpha))?;
        for (index, side_length) in [2.0, 6.0, 4.0, 8.0].into_iter().enumerate() {
            let mesh = fixture.scene.add_mesh(Mesh::quad(Vec2::splat(side_length)))?;
            let position = vec3(4.0 + 8.0 * index as f32, -4.0, index as f32);
            fixture.scene.spawn(Object::new(mesh, material).at(position))?;
        }

        assert_eq!(fixture.render().count_pixels(RED), 4 + 36 + 16 + 64);
        Ok(())
    });
}

#[test]
fn replaced_mesh_is_complete_in_next_frame() {
    for_each_tier([32, 32], |fixture| {
        let mesh = fixture.scene.add_mesh(Mesh::cube(2.0))?;
        let material = fixture.add_unlit_material(RED);
        fixture.scene.spawn(Object::new(mesh, material).at(vec3(16.0, -16.0, 0.0)))?;
        fixture.spawn_quad(Material::unlit(BLUE), [0, 0, 2, 2], 0.0);
        assert_eq!(fixture.render().count_pixels(RED), 4);

        // The second sphere has too many vertices for 16-bit indices.
        for (radius, segment_count) in [(8.0, 128), (14.0, 400)] {
            fixture.scene.replace_mesh(mesh, Mesh::sphere(radius, segment_count))?;
            let image = fixture.render();
            let disc_pixel_count =
                image.coordinates().filter(|&(x, y)| (uvec2(x, y).as_vec2() - 15.5).length() < radius).count();
            assert_eq!(image.count_pixels(RED), disc_pixel_count);
            assert_eq!(image.count_pixels(BLUE), 4);
        }
        Ok(())
    });
}

#[test]
fn reused_slots_keep_no_stale_instance_data() {
    for_each_tier([4, 4], |fixture| {
        let tint_set = fixture.scene.add_property_set(create_tint_set(GREEN))?;
        let material = fixture.add_unlit_material(WHITE);

        for iteration in 0..1000 {
            let object_count = 1 + iteration * 7 % 16;
            let overrides_color = iteration % 3 == 0;
            let objects = fixture.scene.spawn_many((0..object_count).map(|index| {
                let transform = rect_transform([index % 4, index / 4, 1, 1], 0.0);
                let object = Object::new(fixture.unit_quad, material).transform(transform).properties(tint_set);
                if overrides_color { object.value("base_color", RED) } else { object }
            }))?;

            // Most iterations reuse the slots without a frame in between.
            if iteration % 20 < 2 {
                let color = if overrides_color { RED } else { GREEN };
                fixture.render().assert_pixels((0..16).map(|index| if index < object_count { color } else { BLACK }));
                assert!(fixture.stats.instance_bytes <= 16 * 64);
            }
            fixture.scene.remove(objects)?;
        }

        assert_eq!(fixture.render().count_pixels(BLACK), 16);
        Ok(())
    });
}

#[test]
fn all_projection_types_preserve_visibility_and_depth_order() {
    for_each_tier([32, 32], |fixture| {
        let cubes = [(vec3(-2.0, 0.0, -10.0), RED), (vec3(2.0, 1.0, -12.0), GREEN), (vec3(0.0, -3.0, -14.0), BLUE)];
        for (position, color) in cubes {
            fixture.spawn_mesh(Mesh::cube(2.0), Material::unlit(color), Affine3::from_translation(position));
        }

        // The background is drawn last, so only the depth test keeps it behind the cubes.
        let background_transform = Affine3::from_translation(Vec3::Z * -35.0);
        let background = fixture.spawn_mesh(Mesh::cube(30.0), Material::unlit(WHITE), background_transform);
        fixture.scene.set_order(background, 1)?;

        for projection in [
            directx::perspective(1.0, 1.0, 0.1, 100.0),
            directx::perspective(1.0, 1.0, 100.0, 0.1),
            directx::perspective_infinite(1.0, 1.0, 0.1),
            directx::perspective_infinite_reverse(1.0, 1.0, 0.1),
            directx::orthographic(-6.0, 6.0, -6.0, 6.0, 0.0, 100.0),
            directx::orthographic(-6.0, 6.0, -6.0, 6.0, 100.0, 0.0),
            directx::frustum(-0.3, 0.9, -0.7, 0.2, 1.0, 100.0),
        ] {
            fixture.view.camera = Camera::new(projection);
            let image = fixture.render();
            for (position, color) in cubes {
                let [x, y] = fixture.project_to_pixel(position);
                image.assert_pixel(x, y, color);
            }
            assert!(image.count_pixels(WHITE) > 300);
        }
        Ok(())
    });
}

#[test]
fn draw_with_nonzero_first_instance_reads_correct_data() {
    for_each_tier([8, 4], |fixture| {
        let shapes =
            [0, 1, 2].map(|index| Shape::new(fixture.unit_quad, fixture.add_unlit_material(indexed_color(index))));
        fixture.spawn_pixel_grid(|object, index| Object { shape: shapes[index as usize % 3].clone(), ..object });

        fixture.render().assert_pixels((0..32).map(|index| indexed_color(index % 3)));
        assert_eq!(fixture.stats.draw_calls, 3);
        Ok(())
    });
}
