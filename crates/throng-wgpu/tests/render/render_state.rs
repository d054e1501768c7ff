//! Tests blending, depth and stencil state, face culling, render order and multisampling.

use crate::harness::*;

fn create_unlit_with_state(color: Color, state: RenderState) -> Material {
    Material { state, ..Material::unlit(color) }
}

#[test]
fn blend_modes_match_their_equations() {
    for_each_tier([5, 1], |fixture| {
        let destination = vec3(0.2, 0.4, 0.6);
        let source = vec3(0.5, 0.25, 0.1);
        let alpha = 0.4;
        let cases = [
            (Blend::Opaque, source),
            (Blend::Alpha, source * alpha + destination * (1.0 - alpha)),
            (Blend::Premultiplied, source + destination * (1.0 - alpha)),
            (Blend::Additive, source * alpha + destination),
            (Blend::Multiply, destination * Vec3::ONE.lerp(source, alpha)),
        ];

        fixture.spawn_quad(Material::unlit(destination.into()), [0, 0, 5, 1], 0.0);
        for (x, (blend, _)) in (0..).zip(cases) {
            fixture.spawn_quad(Material::unlit(source.extend(alpha).into()).blend(blend), [x, 0, 1, 1], 1.0);
        }

        let image = fixture.render();
        image.assert_pixels(cases.map(|(_, expected)| expected));
        assert!(image.bytes.chunks(4).all(|pixel| pixel[3] == 255), "blending must keep an opaque target opaque");
        Ok(())
    });
}

#[test]
fn depth_tests_are_equivalent_with_standard_and_reversed_z() {
    use Compare::*;

    for_each_tier([8, 3], |fixture| {
        fixture.spawn_quad(Material::unlit(BLUE), [0, 0, 8, 3], 0.0);

        // Rows 0, 1 and 2 are nearer than, coplanar with and farther than the blue quad. The comparisons are ordered so
        // that the one in column x passes in row y if bit y of x is set.
        for (x, depth_test) in (0..).zip([Never, Less, Equal, LessEqual, Greater, NotEqual, GreaterEqual, Always]) {
            for (y, z) in (0..).zip([1.0, 0.0, -1.0]) {
                let material = create_unlit_with_state(RED, RenderState { depth_test, ..Default::default() });
                let object = fixture.spawn_quad(material, [x, y, 1, 1], z);
                fixture.scene.set_order(object, 1)?;
            }
        }

        for (near, far) in [(1.0, 100.0), (100.0, 1.0)] {
            fixture.view.camera.projection = Camera::orthographic(3.0, 8.0 / 3.0, near, far).projection;
            let image = fixture.render();
            image.assert_pixels(image.coordinates().map(|(x, y)| if x & (1 << y) != 0 { RED } else { BLUE }));
        }
        Ok(())
    });
}

#[test]
fn depth_and_stencil_writes_mask_later_draws() {
    for_each_tier([6, 1], |fixture| {
        let opaque = RenderState::default();
        let no_depth_write = RenderState { depth_write: Some(false), ..opaque };
        let depth_only = RenderState { color_write: false, ..opaque };
        let blended_with_depth_write = RenderState { blend: Blend::Alpha, depth_write: Some(true), ..opaque };
        let write_stencil = |reference, pass| RenderState {
            stencil: Some(Stencil { test: Compare::Always, reference, pass, ..Default::default() }),
            color_write: false,
            ..no_depth_write
        };
        let require_stencil = |reference| RenderState {
            stencil: Some(Stencil { test: Compare::Equal, reference, pass: StencilOp::Keep, ..Default::default() }),
            ..opaque
        };

        // The quads are drawn in this order. The stencil value becomes 5 in column 3, and 6 in column 4.
        let quads = [
            (WHITE, no_depth_write, [0, 0, 1, 1], 2.0),
            (WHITE, depth_only, [1, 0, 1, 1], 2.0),
            (WHITE, blended_with_depth_write, [2, 0, 1, 1], 2.0),
            (WHITE, write_stencil(5, StencilOp::Replace), [3, 0, 2, 1], 2.0),
            (WHITE, write_stencil(0, StencilOp::IncrementClamp), [4, 0, 1, 1], 2.0),
            (BLUE, opaque, [0, 0, 6, 1], 0.0),
            (RED, require_stencil(5), [0, 0, 6, 1], 1.0),
            (GREEN, require_stencil(6), [0, 0, 6, 1], 1.0),
        ];
        for (order, (color, state, rect, z)) in (0..).zip(quads) {
            let object = fixture.spawn_quad(create_unlit_with_state(color, state), rect, z);
            fixture.scene.set_order(object, order)?;
        }

        fixture.render().assert_pixels([BLUE, BLACK, WHITE, RED, GREEN, BLUE]);
        Ok(())
    });
}

#[test]
fn cull_mode_discards_the_selected_faces() {
    for_each_tier([3, 2], |fixture| {
        // The first row faces the camera, and the second faces away.
        for (x, cull) in (0..).zip([Cull::Back, Cull::Front, Cull::None]) {
            let material = create_unlit_with_state(RED, RenderState { cull, ..Default::default() });
            fixture.spawn_quad(material.clone(), [x, 0, 1, 1], 0.0);
            let back_facing = rect_transform([x, 1, 1, 1], 0.0) * Affine3::from_rotation_y(std::f32::consts::PI);
            fixture.spawn_mesh(Mesh::quad(Vec2::ONE), material, back_facing);
        }

        fixture.render().assert_pixels([RED, BLACK, RED, BLACK, RED, RED]);
        Ok(())
    });
}

#[test]
fn coplanar_objects_sort_by_render_order_then_spawn_order() {
    for_each_tier([4, 1], |fixture| {
        // Each column has the blend mode and render order of a red quad, and of a green quad that is spawned after it.
        let columns = [
            [(Blend::Opaque, 1), (Blend::Opaque, 0)],
            [(Blend::Alpha, 0), (Blend::Opaque, 1)],
            [(Blend::Alpha, 1), (Blend::Alpha, 0)],
            [(Blend::Alpha, 0), (Blend::Alpha, 0)],
        ];
        for (x, column) in (0..).zip(columns) {
            for ((blend, order), color) in column.into_iter().zip([RED, GREEN]) {
                let object = fixture.spawn_quad(Material::unlit(color).blend(blend), [x, 0, 1, 1], 0.0);
                fixture.scene.set_order(object, order)?;
            }
        }

        fixture.render().assert_pixels([RED, GREEN, RED, GREEN]);
        Ok(())
    });
}

#[test]
fn double_sided_transparent_object_draws_back_faces_first() {
    for_each_tier([2, 1], |fixture| {
        let mut cube = Mesh::cube(1.0);
        cube.vertices.colors =
            cube.vertices.normals.iter().map(|normal| if normal.z > 0.0 { RED } else { BLUE }).collect();
        let material = Material::unlit(WHITE.with_alpha(0.5)).blend(Blend::Alpha).double_sided();
        let mirror_z = Affine3::from_scale(vec3(1.0, 1.0, -1.0));
        fixture.spawn_mesh(cube.clone(), material.clone(), rect_transform([0, 0, 1, 1], 0.0));
        fixture.spawn_mesh(cube, material, rect_transform([1, 0, 1, 1], 0.0) * mirror_z);

        fixture.render().assert_pixels([vec3(0.5, 0.0, 0.25), vec3(0.25, 0.0, 0.5)]);
        Ok(())
    });
}

#[test]
fn multisampling_resolves_half_covered_pixel_to_half_intensity() {
    for_each_tier([3, 1], |fixture| {
        fixture.canvas = Canvas::new(&fixture.gpu, fixture.size, 4)?;
        // The quad's right edge passes through the center of pixel 1.
        let transform = Affine3::from_translation(Vec3::X * -0.5) * rect_transform([0, 0, 2, 1], 0.0);
        let object = fixture.spawn_mesh(Mesh::quad(Vec2::ONE), Material::unlit(WHITE), transform);
        let image = fixture.render();

        // Some drivers resolve the sRGB-encoded samples instead of the linear ones.
        let is_linear_average = image.has_color(1, 0, Vec3::splat(0.5));
        let is_srgb_average = image.has_color(1, 0, Color::srgb(0x808080));
        assert!(is_linear_average || is_srgb_average, "pixel (1, 0) is {:?}; expected 50% gray", image.pixel(1, 0));
        image.assert_pixel(0, 0, WHITE);
        image.assert_pixel(2, 0, BLACK);
        assert_eq!(fixture.pick(0, 0), Some(object));
        Ok(())
    });
}
