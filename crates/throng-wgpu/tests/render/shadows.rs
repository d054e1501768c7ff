//! Tests the sun's shadow maps. The scenes have no sky light, so a shadowed pixel is black.

use crate::harness::*;

/// Enables shadows from a sun in `sun_direction`, and spawns a white ground whose top is at `y = 0`.
fn set_up_ground(fixture: &mut Fixture, sun_direction: Vec3) -> ObjectId {
    fixture.set_sun_only(sun_direction, 3.0);
    fixture.view.shadows = Some(Shadows { cascades: 3, size: 256, distance: 40.0 });
    let mesh = Mesh::cuboid(vec3(200.0, 1.0, 200.0));
    fixture.spawn_mesh(mesh, Material::lit(WHITE), Affine3::from_translation(Vec3::Y * -0.5))
}

/// Renders a frame and returns whether each of the world-space `points` is in shadow.
fn sample_shadows<const N: usize>(fixture: &mut Fixture, points: [Vec3; N]) -> [bool; N] {
    let image = fixture.render();
    points.map(|point| {
        let [x, y] = fixture.project_to_pixel(point);
        image.has_color(x, y, BLACK)
    })
}

#[test]
fn casters_outside_frustum_shadow_each_cascade_and_respect_shadow_flags() {
    for_each_tier([64, 64], |fixture| {
        let sun_direction = vec3(1.0, -2.0, 0.5);
        let ground = set_up_ground(fixture, sun_direction);
        fixture.set_perspective_camera(Vec3::Y * 2.0, vec3(0.0, 0.0, -4.0));

        let shadow_centers = [vec3(0.0, 0.0, -2.0), vec3(0.0, 0.0, -6.0), vec3(0.0, 0.0, -20.0)];
        let mut casters = Vec::new();
        for (center, radius) in shadow_centers.into_iter().zip([0.4, 1.0, 5.0]) {
            let transform = Affine3::from_translation(center - sun_direction * 100.0);
            casters.push(fixture.spawn_mesh(Mesh::sphere(radius, 16), Material::lit(RED), transform));
        }
        assert_eq!(sample_shadows(fixture, shadow_centers), [true; 3]);
        assert_eq!(fixture.stats.visible_objects, 1);
        let lit_points = [vec3(0.0, 0.0, -3.5), vec3(2.5, 0.0, -6.0), vec3(0.0, 0.0, -10.0)];
        assert_eq!(sample_shadows(fixture, lit_points), [false; 3]);

        // The middle sphere stops casting shadows.
        fixture.scene.set_shadows(casters[1], false, true)?;
        assert_eq!(sample_shadows(fixture, shadow_centers), [true, false, true]);

        // The ground stops receiving shadows.
        fixture.scene.set_shadows(ground, true, false)?;
        assert_eq!(sample_shadows(fixture, shadow_centers), [false; 3]);
        Ok(())
    });
}

#[test]
fn shadow_pass_applies_displacement_alpha_test_and_discard() {
    const DISCARD_SHADER: &str =
        "fn surface(input: Surface) -> Surface { if input.uv0.x > 0.5 { discard; } return input; }";

    for_each_tier([64, 64], |fixture| {
        set_up_ground(fixture, Vec3::NEG_Y);
        fixture.set_perspective_camera(Vec3::Y * 10.0, Vec3::ZERO);

        let displaced = Material::lit(RED).shader(fixture.add_shader(SHIFT_SHADER, 60.0)).value("shift", 50.0);
        let discarding = Material::lit(RED).shader(fixture.add_shader(DISCARD_SHADER, 0.0));
        let texture = fixture.scene.add_texture(Texture::new(2, 1, ColorSpace::Srgb, [[255; 4], [0; 4]].concat()))?;
        let alpha_tested = Material { alpha_cutoff: Some(0.5), ..Material::lit(RED).textured(texture) };

        // Each horizontal quad ends up covering x from -4 to 0, at its own z.
        for (material, width, position) in [
            (displaced, 4.0, vec3(-52.0, 15.0, -3.0)),
            (alpha_tested, 8.0, vec3(0.0, 15.0, 0.0)),
            (discarding, 8.0, vec3(0.0, 15.0, 3.0)),
        ] {
            let transform = Affine3::from_translation(position) * Affine3::from_rotation_x(std::f32::consts::FRAC_PI_2);
            fixture.spawn_mesh(Mesh::quad(vec2(width, 2.0)), material, transform);
        }

        let points_at_x = |x: f32| [-3.0, 0.0, 3.0].map(|z| vec3(x, 0.0, z));
        assert_eq!(sample_shadows(fixture, points_at_x(-2.0)), [true; 3]);
        assert_eq!(sample_shadows(fixture, points_at_x(2.0)), [false; 3]);
        Ok(())
    });
}

#[test]
fn shadow_maps_are_redrawn_after_unsubmitted_encoder() {
    for_each_tier([16, 16], |fixture| {
        set_up_ground(fixture, Vec3::NEG_Y);
        fixture.set_perspective_camera(Vec3::Y * 10.0, Vec3::ZERO);
        let points = [Vec3::X * -3.0, Vec3::X * 3.0];
        let [above_left, above_right] = points.map(|point| Affine3::from_translation(point.with_y(20.0)));
        let caster = fixture.spawn_mesh(Mesh::cube(3.0), Material::lit(RED), above_left);
        assert_eq!(sample_shadows(fixture, points), [true, false]);

        let move_caster_and_record = |fixture: &mut Fixture, transform: Affine3| -> TestResult<wgpu::CommandEncoder> {
            fixture.scene.set_transform(caster, transform)?;
            let mut encoder = fixture.create_encoder();
            fixture.canvas.renderer.upload(&fixture.gpu.queue, &mut encoder, fixture.scene.plan([&fixture.view])?)?;
            Ok(encoder)
        };

        drop(move_caster_and_record(fixture, above_right)?);
        assert_eq!(sample_shadows(fixture, points), [false, true]);

        drop(move_caster_and_record(fixture, above_left)?.finish());
        assert_eq!(sample_shadows(fixture, points), [true, false]);
        Ok(())
    });
}

#[test]
fn convex_objects_have_no_shadow_acne() {
    for_each_tier([64, 64], |fixture| {
        let ground = set_up_ground(fixture, Vec3::NEG_Y);
        let sphere_transform = Affine3::from_translation(Vec3::Y * 1.5);
        let sphere = fixture.spawn_mesh(Mesh::sphere(1.5, 48), Material::lit(WHITE), sphere_transform);
        fixture.set_perspective_camera(vec3(0.3, 2.0, 5.0), Vec3::Y);

        for sun_direction in [Vec3::NEG_Y, vec3(1.0, -1.0, -0.3), vec3(-1.0, -0.1, -0.7)] {
            fixture.set_sun_only(sun_direction, 3.0);
            for (visible_object, hidden_object) in [(ground, sphere), (sphere, ground)] {
                fixture.scene.set_visible(visible_object, true)?;
                fixture.scene.set_visible(hidden_object, false)?;
                let image_with_shadows = fixture.render();

                let shadows = fixture.view.shadows.take();
                image_with_shadows.assert_matches(&fixture.render(), 0);
                fixture.view.shadows = shadows;
            }
        }
        Ok(())
    });
}

#[test]
fn shadow_edges_are_stable_under_camera_translation() {
    const IMAGE_SIZE: u32 = 48;
    const MAX_PIXEL_OFFSET: u32 = 8;
    const CROP_WIDTH: u32 = IMAGE_SIZE - MAX_PIXEL_OFFSET;
    const METERS_PER_PIXEL: f32 = 0.5;

    for_each_tier([IMAGE_SIZE; 2], |fixture| {
        set_up_ground(fixture, vec3(0.4, -1.0, 0.3));
        // The shadow map is coarse, so that a shift by a fraction of a texel would change the image.
        fixture.view.shadows = Some(Shadows { cascades: 1, size: 64, distance: 40.0 });
        let caster_transform = Affine3::from_translation(vec3(-12.0, 30.0, -9.0));
        fixture.spawn_mesh(Mesh::sphere(6.0, 16), Material::lit(WHITE), caster_transform);
        let camera = Camera::orthographic(IMAGE_SIZE as f32 * METERS_PER_PIXEL, 1.0, 0.1, 50.0);

        // The camera moves by whole pixels, which are not whole texels. The crop shows the same ground at any offset.
        let mut render_cropped = |pixel_offset: u32| {
            let eye = vec3(METERS_PER_PIXEL * pixel_offset as f32, 10.0, 0.0);
            fixture.view.camera = camera.look_at(eye, eye.with_y(0.0));
            let image = fixture.render();

            let first_column = (MAX_PIXEL_OFFSET - pixel_offset) as usize;
            let mut bytes = Vec::new();
            for row in image.bytes.chunks(4 * IMAGE_SIZE as usize) {
                bytes.extend_from_slice(&row[4 * first_column..][..4 * CROP_WIDTH as usize]);
            }
            Image { size: [CROP_WIDTH, IMAGE_SIZE], bytes }
        };

        let expected = render_cropped(0);
        assert!(expected.count_pixels(BLACK) > 200);
        for pixel_offset in [1, 2, 5, MAX_PIXEL_OFFSET] {
            render_cropped(pixel_offset).assert_matches(&expected, 0);
        }
        Ok(())
    });
}
