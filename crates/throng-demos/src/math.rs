//! Small math functions that the scene generators share. Angles are in radians, and +Y is up.

use throng::Color;
use throng::glam::{Affine3, Quat, Vec3, vec3};

/// Converts the sRGB color `0xRRGGBB` to linear RGB.
pub fn linear_rgb(srgb: u32) -> Vec3 {
    Color::srgb(srgb).rgb()
}

/// Returns the Hermite interpolation from 0 at `value == start` to 1 at `value == end`. `start` may exceed `end`.
pub fn smoothstep(start: f32, end: f32, value: f32) -> f32 {
    let fraction = ((value - start) / (end - start)).clamp(0.0, 1.0);
    fraction * fraction * (3.0 - 2.0 * fraction)
}

/// Returns +Z rotated by `yaw` about the Y axis.
pub fn direction_from_yaw(yaw: f32) -> Vec3 {
    vec3(yaw.sin(), 0.0, yaw.cos())
}

/// Returns the transform that scales uniformly, rotates by `yaw` about the Y axis, and translates to `position`.
pub fn upright_transform(position: Vec3, yaw: f32, scale: f32) -> Affine3 {
    Affine3::from_scale_rotation_translation(Vec3::splat(scale), Quat::from_rotation_y(yaw), position)
}
