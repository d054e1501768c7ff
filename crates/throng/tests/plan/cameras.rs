//! Tests the properties that a camera derives from its projection matrix.

use throng::Camera;
use throng::glam::Vec3;
use throng::glam::camera::{lh, rh};

#[test]
fn orthographic_projection_determines_handedness_and_depth_direction() {
    let cases = [
        (lh::proj::directx::orthographic(-1.0, 1.0, -1.0, 1.0, 0.0, 9.0), Vec3::Z, false),
        (lh::proj::directx::orthographic(-1.0, 1.0, -1.0, 1.0, 9.0, 1.0), Vec3::Z, true),
        (rh::proj::directx::orthographic(-1.0, 1.0, -1.0, 1.0, 9.0, 0.0), Vec3::NEG_Z, true),
        (rh::proj::directx::orthographic(-1.0, 1.0, -1.0, 1.0, -90.0, 9.0), Vec3::NEG_Z, false),
    ];
    for (projection, expected_forward, is_reversed_z) in cases {
        let camera = Camera::new(projection);
        assert_eq!(camera.forward(), expected_forward);
        assert_eq!(camera.is_reversed_z(), is_reversed_z);
    }
}
