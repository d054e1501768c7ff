//! Tests the fitting of shadow cascades and the selection of a view's lights.

use crate::fixture::{Fixture, VIEW_CENTER};
use throng::backend::Cascade;
use throng::glam::{DVec3, Mat4, Quat, Vec3, camera::rh::proj::directx, dvec3, vec3};
use throng::*;

const SHADOWS: Shadows = Shadows { cascades: 4, size: 256, distance: 80.0 };

fn create_shadow_fixture(sun_direction: Vec3) -> Fixture {
    let mut fixture = Fixture::new();
    let mut environment = Environment::default();
    environment.sun.direction = sun_direction;
    fixture.scene.set_environment(environment).unwrap();
    fixture.view.shadows = Some(SHADOWS);
    fixture
}

/// The camera of one frame, and the cascades that were fitted to it.
struct ShadowFrame {
    camera: Camera,
    cascades: Vec<Cascade>,
}

/// Plans 20 frames with random camera poses for each combination of a projection and a sun direction. Returns the
/// frames of each combination.
fn plan_random_camera_sequences() -> Vec<Vec<ShadowFrame>> {
    let projections = [
        directx::perspective_infinite(1.0, 1.8, 0.1),
        directx::perspective_infinite_reverse(2.2, 0.6, 0.5),
        directx::perspective(0.2, 1.0, 500.0, 1.0),
        directx::orthographic(-5.0, 40.0, -10.0, 20.0, -10.0, 100.0),
        Mat4::from_translation(vec3(0.9, -0.4, 0.0)) * directx::perspective(1.0, 1.0, 0.1, 200.0),
    ];
    let environments = [(Vec3::NEG_Y, 0.0), (vec3(3.0, -1.0, 2.0), 0.0), (vec3(-0.4, -0.7, 0.5), 400_000.0)];
    let mut rng = fastrand::Rng::with_seed(2);
    let mut generate_vector = || DVec3::from_array(std::array::from_fn(|_| 6.0 * rng.f64() - 3.0));

    let mut sequences = Vec::new();
    for projection in projections {
        for (sun_direction, camera_offset_x) in environments {
            let mut fixture = create_shadow_fixture(sun_direction);
            let frames = sequences.push_mut(Vec::new());
            for _ in 0..20 {
                let rotation = Quat::from_scaled_axis(generate_vector().as_vec3());
                let position = generate_vector() + DVec3::X * camera_offset_x;
                let camera = Camera { position, rotation, projection };
                fixture.view.camera = camera;

                let plan = fixture.plan_frame();
                let cascades: Vec<_> = plan.reader().views()[0].cascades().map(|(cascade, _)| *cascade).collect();
                assert_eq!(cascades.len(), SHADOWS.cascades as usize);
                assert!(cascades[0].camera.forward().abs_diff_eq(sun_direction.normalize(), 1e-5));
                frames.push(ShadowFrame { camera, cascades });
            }
        }
    }
    sequences
}

#[test]
fn cascades_keep_their_size_and_snap_to_texels() {
    for frames in plan_random_camera_sequences() {
        for frame in &frames {
            for (cascade, first_cascade) in frame.cascades.iter().zip(&frames[0].cascades) {
                assert_eq!(cascade.camera.projection, first_cascade.camera.projection);
                assert_eq!(cascade.camera.rotation, first_cascade.camera.rotation);

                let world_offset = cascade.camera.position - first_cascade.camera.position;
                let clip_offset = cascade.camera.clip_from_relative().as_dmat4().transform_vector3(world_offset);
                let texel_offset = clip_offset.truncate() * f64::from(SHADOWS.size) / 2.0;
                assert!(
                    texel_offset.abs_diff_eq(texel_offset.round(), 1e-2),
                    "the cascade moved {texel_offset} texels"
                );
            }
        }
    }
}

#[test]
fn each_cascade_contains_its_frustum_slice() {
    // A border of 4 texels on each side of the shadow map is left for filtering.
    let max_clip_coordinate = 1.0 - 8.0 / SHADOWS.size as f32;

    for ShadowFrame { camera, cascades } in plan_random_camera_sequences().iter().flatten() {
        let unproject = |x, y, z| camera.projection.as_dmat4().inverse().project_point3(dvec3(x, y, z));
        let near_clip_depth = if camera.is_reversed_z() { 1.0 } else { 0.0 };
        let mut start_depth = -unproject(0.0, 0.0, near_clip_depth).z;

        for cascade in cascades {
            let end_depth = f64::from(cascade.end_depth);
            assert!(end_depth > start_depth);

            // A slice is convex, so it is inside the cascade if its eight corners are.
            for (x, y) in [(-1.0, -1.0), (1.0, -1.0), (-1.0, 1.0), (1.0, 1.0)] {
                let edge_origin = unproject(x, y, 0.4);
                let edge_direction = unproject(x, y, 0.6) - edge_origin;
                for depth in [start_depth, end_depth] {
                    let view_corner = edge_origin + edge_direction * (-depth - edge_origin.z) / edge_direction.z;
                    let relative_corner = camera.rotation * view_corner.as_vec3();
                    let clip = cascade.clip_from_viewer(camera).project_point3(relative_corner);
                    assert!(clip.x.abs() < max_clip_coordinate && clip.y.abs() < max_clip_coordinate, "{clip}");
                    assert!((0.0..1.0).contains(&clip.z), "{clip}");
                }
            }
            start_depth = end_depth;
        }
        assert!((start_depth - f64::from(SHADOWS.distance)).abs() < 1e-3);
    }
}

#[test]
fn caster_far_outside_frustum_is_drawn_in_cascade() {
    let mut fixture = create_shadow_fixture(Vec3::NEG_Y);
    let caster_position = VIEW_CENTER.with_y(5000.0);
    let caster = fixture.spawn_cube(caster_position);
    // Neither a cube that casts no shadows nor one below the view belongs in a cascade.
    fixture.scene.spawn(Object { cast_shadows: false, ..fixture.describe_cube(caster_position) }).unwrap();
    fixture.spawn_cube(VIEW_CENTER.with_y(-5000.0));
    assert_eq!(fixture.collect_visible_objects(), []);

    let plan = fixture.scene.plan([&fixture.view]).unwrap();
    let (cascade, draws) = plan.reader().views()[0].cascades().find(|(cascade, _)| cascade.end_depth > 10.0).unwrap();
    let instances = draws.iter().flat_map(|draw| plan.instances(&fixture.view, draw).unwrap());
    assert_eq!(Vec::from_iter(instances.map(|instance| instance.object)), [caster]);

    let caster_top = caster_position + Vec3::Y / 2.0;
    assert!(cascade.clip_from_viewer(&fixture.view.camera).project_point3(caster_top).z >= 0.0);
}

#[test]
fn view_selects_brightest_lights_in_range_and_counts_dropped_ones() {
    #[track_caller]
    fn assert_selected_lights(fixture: &mut Fixture, expected_intensities: &[u32], expected_dropped_count: usize) {
        fixture.execute_frame();
        let plan = fixture.plan_frame();
        let lights = plan.reader().views()[0].lights();
        let mut intensities: Vec<_> = lights.iter().map(|light| light.intensity as u32).collect();
        intensities.sort_unstable();
        assert_eq!(intensities, expected_intensities);
        assert_eq!(plan.stats().lights_dropped, expected_dropped_count);
    }

    let mut fixture = Fixture::new();
    let mut add_light = |position, intensity, range| {
        fixture.scene.add_light(Light::point(position, Color::WHITE, intensity, range)).unwrap();
    };
    // Of the two lights behind the camera, only the second has a range that intersects the frustum.
    add_light(-VIEW_CENTER, 1000.0, 5.0);
    add_light(-VIEW_CENTER, 50.0, 11.0);
    add_light(VIEW_CENTER, 0.0, 5.0);
    add_light(100.0 * VIEW_CENTER, 500.0, 5.0);
    for intensity in [3.0, 9.0, 1.0, 7.0, 5.0, 10.0, 2.0, 8.0, 4.0, 6.0] {
        add_light(VIEW_CENTER, intensity, 5.0);
    }
    assert_selected_lights(&mut fixture, &[4, 5, 6, 7, 8, 9, 10, 50], 4);

    fixture.view.camera.rotation = Quat::from_rotation_y(std::f32::consts::PI);
    assert_selected_lights(&mut fixture, &[50, 1000], 0);
}

#[test]
fn projection_jitter_does_not_move_cascades() {
    let perspective = directx::perspective_infinite(1.0, 1.8, 0.1);
    let orthographic = directx::orthographic(-9.0, 9.0, -5.0, 5.0, 0.0, 90.0);
    for projection in [perspective, orthographic] {
        let mut fixture = create_shadow_fixture(vec3(-0.4, -0.7, 0.5));
        let mut fit_cascades = |jitter: Vec3| {
            let projection = Mat4::from_translation(jitter) * projection;
            fixture.view.camera = Camera::new(projection).look_at(vec3(300.0, 4.0, 70.0), Vec3::ZERO);
            fixture.plan_frame().reader().views()[0].cascades().map(|(cascade, _)| *cascade).collect::<Vec<_>>()
        };
        let expected = fit_cascades(Vec3::ZERO);
        for jitter in [vec3(0.0004, -0.0007, 0.0), vec3(-0.015, 0.01, 0.0)] {
            assert_eq!(fit_cascades(jitter), expected);
        }
    }
}
