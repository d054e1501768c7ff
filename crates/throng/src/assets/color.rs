//! Linear RGBA colors, and decoding from sRGB.

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec4};

/// A linear RGB color with straight (not premultiplied) alpha. The color channels may exceed 1.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Color {
    /// The red channel.
    pub r: f32,
    /// The green channel.
    pub g: f32,
    /// The blue channel.
    pub b: f32,
    /// The alpha channel, from 0 (transparent) to 1 (opaque).
    pub a: f32,
}

impl Color {
    /// Opaque white.
    pub const WHITE: Self = Self::linear(1.0, 1.0, 1.0);
    /// Opaque black.
    pub const BLACK: Self = Self::linear(0.0, 0.0, 0.0);

    /// Creates an opaque color from linear channels.
    pub const fn linear(r: f32, g: f32, b: f32) -> Self {
        Self { r, g, b, a: 1.0 }
    }

    /// Creates an opaque color from the sRGB-encoded value `0xRRGGBB`. The highest byte of `hex` is ignored.
    pub fn srgb(hex: u32) -> Self {
        let [_, r, g, b] = hex.to_be_bytes().map(|byte| decode_srgb(f32::from(byte) / 255.0));
        Self::linear(r, g, b)
    }

    /// Returns this color with its alpha channel set to `alpha`.
    pub const fn with_alpha(self, alpha: f32) -> Self {
        Self { a: alpha, ..self }
    }

    /// Returns the red, green and blue channels.
    pub const fn rgb(self) -> Vec3 {
        Vec3::new(self.r, self.g, self.b)
    }
}

impl From<Color> for Vec4 {
    fn from(color: Color) -> Self {
        color.rgb().extend(color.a)
    }
}

impl From<Vec4> for Color {
    fn from(rgba: Vec4) -> Self {
        Self { r: rgba.x, g: rgba.y, b: rgba.z, a: rgba.w }
    }
}

impl From<Vec3> for Color {
    fn from(rgb: Vec3) -> Self {
        Self::linear(rgb.x, rgb.y, rgb.z)
    }
}

/// Converts an sRGB-encoded channel in `0..=1` to linear, with the transfer function of IEC 61966-2-1.
pub(super) fn decode_srgb(encoded: f32) -> f32 {
    if encoded <= 0.04045 { encoded / 12.92 } else { ((encoded + 0.055) / 1.055).powf(2.4) }
}
