//! Converts between 8-bit pixels and linear values.

use super::level::Pixel;
use crate::assets::color::decode_srgb;
use crate::assets::texture::ColorSpace;
use glam::Vec4;
use std::sync::LazyLock;

/// Lookup tables that convert between 8-bit pixels and linear values.
///
/// A decoded pixel has its color channels in `0..=1`. Its alpha is always linear, so it stays in `0..=255`.
pub(super) struct PixelCodec {
    /// The linear value of each byte.
    decode_table: [f32; 256],
    /// Element `i` is the byte that encodes the linear value `i / ENCODE_STEP_COUNT`.
    encode_table: Vec<u8>,
}

impl PixelCodec {
    /// The resolution of `encode_table`. The darkest sRGB bytes are about 5 steps apart.
    const ENCODE_STEP_COUNT: usize = 1 << 14;

    pub fn for_color_space(color_space: ColorSpace) -> &'static Self {
        static SRGB: LazyLock<PixelCodec> = LazyLock::new(|| PixelCodec::new(decode_srgb));
        static LINEAR: LazyLock<PixelCodec> = LazyLock::new(|| PixelCodec::new(|value| value));
        match color_space {
            ColorSpace::Srgb => &SRGB,
            ColorSpace::Linear => &LINEAR,
        }
    }

    /// Builds the tables for the transfer function `to_linear`, which must increase monotonically over `0..=1`.
    fn new(to_linear: fn(f32) -> f32) -> Self {
        // Threshold `b` is the linear value, in steps, at which rounding switches from byte `b` to byte `b + 1`.
        let thresholds: Vec<f32> =
            (0..255).map(|byte| to_linear((byte as f32 + 0.5) / 255.0) * Self::ENCODE_STEP_COUNT as f32).collect();
        let encode_step = |step: usize| thresholds.partition_point(|&threshold| threshold <= step as f32) as u8;
        Self {
            decode_table: std::array::from_fn(|byte| to_linear(byte as f32 / 255.0)),
            encode_table: (0..=Self::ENCODE_STEP_COUNT).map(encode_step).collect(),
        }
    }

    #[inline]
    pub fn decode(&self, [r, g, b, a]: Pixel) -> Vec4 {
        let decode_channel = |byte: u8| self.decode_table[usize::from(byte)];
        Vec4::new(decode_channel(r), decode_channel(g), decode_channel(b), f32::from(a))
    }

    #[inline]
    pub fn encode(&self, linear: Vec4) -> Pixel {
        let encode_channel = |channel: f32| {
            let step = (channel * Self::ENCODE_STEP_COUNT as f32 + 0.5) as usize;
            self.encode_table[step.min(Self::ENCODE_STEP_COUNT)]
        };
        [encode_channel(linear.x), encode_channel(linear.y), encode_channel(linear.z), (linear.w + 0.5) as u8]
    }
}
