//! The size and height of blob shadows.

use crate::fixture::*;
use std::f32::consts::{FRAC_PI_2, SQRT_2};
use throng::{glam::*, *};

#[test]
fn a_blob_has_its_radius_in_meters_on_a_rig_of_any_scale() {
    for scale in [0.01, 1.0, 100.0] {
        let mut scene = create_scene();
        let rig = add_single_joint_rig(&mut scene, Vec3::NEG_Z / scale, 0);
        let rotation = Quat::from_rotation_x(FRAC_PI_2);
        let armature = Affine3::from_scale_rotation_translation(Vec3::splat(scale), rotation, Vec3::X);
        let skeleton = scene.spawn(Object::skeleton(rig).transform(armature)).unwrap();
        let blob = scene.spawn(Object::blob(Blob { clearance: 1.0, ..Blob::new(0.5) }).attached(skeleton, 0)).unwrap();

        // The sphere encloses the corners of the disc's quad.
        let view = create_view(5.0);
        let sphere = plan_sphere(&mut scene, &view, blob);
        assert!((sphere.w / SQRT_2 - 0.5).abs() < 1e-3, "scale {scale}: {sphere}");
        assert!((0.055..0.07).contains(&sphere.y), "the disc must be above a floor at 5 cm: {sphere}");

        scene.set_ground(blob, Vec3::Y * 0.2, Vec3::Y).unwrap();
        assert_near(plan_sphere(&mut scene, &view, blob).truncate(), vec3(1.0, 0.21, 0.0));

        scene.set_transform(blob, Affine3::from_scale(Vec3::splat(2.0))).unwrap();
        assert!((plan_sphere(&mut scene, &view, blob).w / SQRT_2 - 1.0).abs() < 1e-3);
    }
}
