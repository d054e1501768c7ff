//! Tests blob shadows on a white, unlit ground plane.

use crate::harness::*;

/// Spawns a ground plane through the origin, and points the camera at it from above.
fn set_up_ground(fixture: &mut Fixture, normal: Vec3) -> ObjectId {
    fixture.set_perspective_camera(vec3(0.0, 8.0, 1.0), Vec3::ZERO);
    let transform = Affine3::from_quat(Quat::from_rotation_arc(Vec3::Z, normal));
    fixture.spawn_mesh(Mesh::quad(Vec2::splat(60.0)), Material::unlit(WHITE), transform)
}

/// Renders a frame and asserts the linear brightness at each world-space point of `samples`. Unshadowed ground is 1.
#[track_caller]
fn assert_brightness(fixture: &mut Fixture, samples: &[(Vec3, f32)]) {
    const TOLERANCE: f32 = 0.04;

    let image = fixture.render();
    for &(point, expected) in samples {
        let [x, y] = fixture.project_to_pixel(point);
        let [_, _, blue] = image.pixel(x, y);
        let actual = Color::srgb(blue.into()).rgb().z;
        assert!(
            (actual - expected).abs() < TOLERANCE,
            "the brightness at {point} is {actual}; expected {expected}; see {}",
            image.save("actual")
        );
    }
}

#[test]
fn blobs_use_one_draw_fade_with_height_and_are_not_pickable() {
    for_each_tier([160, 160], |fixture| {
        let ground = set_up_ground(fixture, Vec3::Y);
        let blob = Blob { ground: Some((Vec3::ZERO, Vec3::Y)), ..Blob::new(1.0) };
        let centers = [-3.0, -1.0, 1.0, 3.0].map(|x| Vec3::X * x);
        for (center, height) in centers.into_iter().zip([0.0, 1.5, 2.5, 3.5]) {
            let caster = fixture.scene.spawn(Object::default().at(center.with_y(height)))?;
            fixture.scene.spawn(Object::blob(blob).parent(caster))?;
        }

        let samples =
            [(centers[0], 0.4), (centers[1], 0.7), (centers[2], 0.9), (centers[3], 1.0), (Vec3::Z * 2.0, 1.0)];
        assert_brightness(fixture, &samples);
        assert_eq!(fixture.stats.draw_calls, 2);

        let [x, y] = fixture.project_to_pixel(centers[0]);
        assert_eq!(fixture.pick(x, y), Some(ground));
        Ok(())
    });
}

#[test]
fn blob_aligns_with_sloped_ground() {
    for_each_tier([160, 160], |fixture| {
        let normal = vec3(0.6, 0.8, 0.0);
        set_up_ground(fixture, normal);
        let blob = fixture.scene.spawn(Object::blob(Blob { clearance: 2.0, ..Blob::new(2.0) }).at(Vec3::Y * 2.0))?;
        fixture.scene.set_ground(blob, Vec3::ZERO, normal)?;

        let downhill = vec3(0.8, -0.6, 0.0);
        let half_radius_brightness = 1.0 - 0.6 * 0.75 * 0.75;
        let samples = [
            (Vec3::ZERO, 0.4),
            (downhill, half_radius_brightness),
            (-downhill, half_radius_brightness),
            (downhill * 2.2, 1.0),
        ];
        assert_brightness(fixture, &samples);
        Ok(())
    });
}

#[test]
fn blob_follows_joint_outside_the_frustum() {
    for_each_tier([96, 96], |fixture| {
        set_up_ground(fixture, Vec3::Y);
        let hips_position = Vec3::Y * 30.0;
        let rig =
            fixture.scene.add_rig(Rig { joints: vec![Joint::new("hips", None, Transform::at(hips_position))] })?;
        let keys = Keys::Translations(vec![hips_position - Vec3::X * 2.0, hips_position + Vec3::X * 2.0]);
        let tracks = vec![Track::linear("hips", vec![0.0, 1.0], keys)];
        let clip = fixture.scene.add_clip(rig, &Clip { tracks, ..Clip::default() })?;

        let skeleton = fixture.scene.spawn(Object::skeleton(rig))?;
        fixture.scene.play(skeleton, Play::new(clip).once())?;
        fixture.scene.spawn(Object::blob(Blob { clearance: 30.0, ..Blob::new(1.5) }).attached(skeleton, 0))?;

        for hips_x in [-2.0, 2.0] {
            assert_brightness(fixture, &[(Vec3::X * hips_x, 0.4), (Vec3::X * -hips_x, 1.0)]);
            fixture.scene.advance(1.0)?;
        }
        Ok(())
    });
}
