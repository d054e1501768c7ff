//! The prelude of the rendering tests: Throng's API, the fixture, image assertions and shared test data.

mod fixture;
mod rendered_image;

pub use fixture::{Fixture, for_each_tier, for_each_tier_lit, rect_transform};
pub use rendered_image::Image;
pub use std::assert_matches;
pub use throng::glam::*;
pub use throng::*;
pub use throng_wgpu::offscreen::{Attachments, Canvas, Gpu};
pub use throng_wgpu::{Error as GpuError, Target, wgpu};

/// The result of a test, or of a helper whose errors fail the test.
pub type TestResult<T = ()> = Result<T, Box<dyn std::error::Error>>;

pub const BLACK: Color = Color::BLACK;
pub const WHITE: Color = Color::WHITE;
pub const RED: Color = Color::linear(1.0, 0.0, 0.0);
pub const GREEN: Color = Color::linear(0.0, 1.0, 0.0);
pub const BLUE: Color = Color::linear(0.0, 0.0, 1.0);

/// The scale that mirrors the X axis.
pub const MIRROR_X: Vec3 = vec3(-1.0, 1.0, 1.0);

/// A custom material that translates each vertex along +X by the `shift` property, in meters.
pub const SHIFT_SHADER: &str = "
struct Properties { shift: f32 }
fn displace(v: Vertex, p: Properties) -> vec3f { return vec3f(p.shift, 0.0, 0.0); }";

/// Hashes `index` to a color. The color is never black, and the colors of consecutive indices differ by far more than
/// the tolerance of image comparisons.
pub fn indexed_color(index: u32) -> Color {
    const FIBONACCI_HASH_MULTIPLIER: u32 = 0x9e3779b1;
    const MIN_BLUE: u32 = 0x10;

    let rgb = index.wrapping_mul(FIBONACCI_HASH_MULTIPLIER) >> 8;
    Color::srgb(rgb | MIN_BLUE)
}

/// Converts `0xRRGGBB` colors to opaque RGBA8 texels.
pub fn encode_texels(colors: &[u32]) -> Vec<u8> {
    colors.iter().flat_map(|rgb| (rgb << 8 | 0xff).to_be_bytes()).collect()
}

/// Creates a property set with a per-object `base_color`.
pub fn create_tint_set(default_color: Color) -> PropertySet {
    PropertySet::new("tint").with("base_color", default_color)
}

/// Returns a point whose coordinates are uniformly distributed in `-1.0..1.0`.
pub fn random_point(rng: &mut fastrand::Rng) -> Vec3 {
    vec3(rng.f32(), rng.f32(), rng.f32()) * 2.0 - 1.0
}
