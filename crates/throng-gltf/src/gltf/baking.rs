//! Computes a texture map from other maps, for material models that the built-in shader does not evaluate.

use super::reader::Reader;
use crate::error::ErrorKind;
use crate::images::Image;
use crate::material::ImageMap;
use crate::shared::{Shared, compute_digest};
use std::{array, borrow::Cow, hash::Hash, sync::LazyLock};
use throng::glam::{Affine2, UVec2, Vec2, Vec4};
use throng::{Color, ColorSpace, Wrap};

/// The linear value of each sRGB code.
static LINEAR_FROM_SRGB: LazyLock<[f32; 256]> = LazyLock::new(|| array::from_fn(|code| Color::srgb(code as u32).b));

/// The sRGB code of evenly spaced linear values. There are enough of them for every code to survive a round trip.
static SRGB_FROM_LINEAR: LazyLock<Vec<u8>> = LazyLock::new(|| {
    const MAX_INDEX: u16 = 8191;
    let thresholds: Vec<f32> = LINEAR_FROM_SRGB.array_windows().map(|[lower, upper]| lower.midpoint(*upper)).collect();
    let encode_value = |value: f32| thresholds.partition_point(|&threshold| threshold < value) as u8;
    (0..=MAX_INDEX).map(|index| encode_value(f32::from(index) / f32::from(MAX_INDEX))).collect()
});

/// A material input: a factor that an optional map multiplies.
#[derive(Clone, Copy)]
pub(super) struct Input<'a> {
    pub factor: Vec4,
    pub map: Option<&'a ImageMap>,
    pub color_space: ColorSpace,
}

/// The result of [`Reader::bake_inputs`]. The factor is 1 if there is a map.
pub(super) struct Baked {
    pub factor: Vec4,
    pub map: Option<ImageMap>,
}

impl Reader<'_> {
    /// Evaluates `compute_texel` on the linear values of `inputs`: once if they have no maps, and otherwise for each
    /// texel of a new map in `color_space`. `function_key` must identify `compute_texel` and the values it captures.
    ///
    /// The new map has the sampling of the input that repeats least, and the resolution of the largest. An input that
    /// uses another UV set cannot be aligned with it, and contributes its mean value.
    pub fn bake_inputs<const N: usize>(
        &self,
        function_key: impl Hash,
        inputs: [Input<'_>; N],
        color_space: ColorSpace,
        compute_texel: impl Fn([Vec4; N]) -> Vec4,
    ) -> Result<Baked, ErrorKind> {
        let maps = inputs.iter().filter_map(|input| input.map);
        let get_repeat_count = |map: &ImageMap| map.transform.matrix2.determinant().abs();
        let Some(layout) =
            maps.clone().min_by(|left, right| get_repeat_count(left).total_cmp(&get_repeat_count(right)))
        else {
            return Ok(Baked { factor: compute_texel(inputs.map(|input| input.factor)), map: None });
        };
        let size = maps.fold(UVec2::ONE, |size, map| size.max(map.image.descriptor.size()));

        let input_keys = inputs.map(|input| {
            (input.factor.to_array().map(f32::to_bits), input.map.map(|map| (&map.image, map.sampling_key())))
        });
        let digest = compute_digest((function_key, input_keys.as_slice()));
        let image = self.cache.baked_images.get_or_compute::<ErrorKind>(digest, || {
            let byte_count = 4 * size.x as usize * size.y as usize;
            self.source.budget.reserve_bytes(byte_count)?;
            let samplers: Vec<_> =
                inputs.iter().map(|input| InputSampler::new(input, layout, size)).collect::<Result<_, _>>()?;

            let mut pixels = Vec::with_capacity(byte_count);
            for y in 0..size.y {
                for x in 0..size.x {
                    let values = array::from_fn(|input_index| samplers[input_index].sample(UVec2::new(x, y)));
                    pixels.extend(encode_texel(compute_texel(values), color_space));
                }
            }
            Ok(Shared::new(digest, Image::from_rgba(size, pixels)?))
        })?;
        Ok(Baked { factor: Vec4::ONE, map: Some(ImageMap { image, ..layout.clone() }) })
    }
}

/// Evaluates an [`Input`] at the texels of the map that is being baked.
struct InputSampler<'a> {
    factor: Vec4,
    map: Option<MapSampler<'a>>,
}

impl<'a> InputSampler<'a> {
    /// The map that is being baked has `baked_size` texels and the sampling of `layout`.
    fn new(input: &Input<'a>, layout: &ImageMap, baked_size: UVec2) -> Result<Self, ErrorKind> {
        let Some(map) = input.map else { return Ok(Self { factor: input.factor, map: None }) };
        let size = map.image.descriptor.size();
        let has_same_transform = map.transform == layout.transform;
        let uv_transform =
            if has_same_transform { Affine2::IDENTITY } else { map.transform * layout.transform.inverse() };

        // Texel coordinates are integers at texel centers.
        let center_offset = Vec2::splat(0.5);
        let texel_transform = Affine2::from_translation(-center_offset)
            * Affine2::from_scale(size.as_vec2())
            * uv_transform
            * Affine2::from_scale(baked_size.as_vec2().recip())
            * Affine2::from_translation(center_offset);
        let sampler = MapSampler {
            pixels: map.image.to_rgba()?,
            size,
            color_space: input.color_space,
            wrap: map.sampler.wrap,
            texel_transform: (!has_same_transform || size != baked_size).then_some(texel_transform),
        };

        if map.uv_set != layout.uv_set || !texel_transform.is_finite() {
            return Ok(Self { factor: input.factor * sampler.compute_mean(), map: None });
        }
        Ok(Self { factor: input.factor, map: Some(sampler) })
    }

    fn sample(&self, baked_texel: UVec2) -> Vec4 {
        self.map.as_ref().map_or(self.factor, |map| self.factor * map.sample(baked_texel))
    }
}

/// Samples the image of a map with bilinear filtering.
struct MapSampler<'a> {
    pixels: Cow<'a, [u8]>,
    size: UVec2,
    color_space: ColorSpace,
    wrap: [Wrap; 2],
    /// The transform from texels of the baked map to texels of this one, or `None` for the identity.
    texel_transform: Option<Affine2>,
}

impl MapSampler<'_> {
    fn sample(&self, baked_texel: UVec2) -> Vec4 {
        let Some(transform) = self.texel_transform else { return self.load_texel(baked_texel.x, baked_texel.y) };
        let position = transform.transform_point2(baked_texel.as_vec2());
        let corner = position.floor();
        let weights = position - corner;

        let [left, right] = [corner.x, corner.x + 1.0].map(|x| wrap_coordinate(x as i64, self.size.x, self.wrap[0]));
        let [top, bottom] = [corner.y, corner.y + 1.0].map(|y| wrap_coordinate(y as i64, self.size.y, self.wrap[1]));
        let sample_row = |y| self.load_texel(left, y).lerp(self.load_texel(right, y), weights.x);
        sample_row(top).lerp(sample_row(bottom), weights.y)
    }

    fn load_texel(&self, x: u32, y: u32) -> Vec4 {
        let (texels, _) = self.pixels.as_chunks::<4>();
        decode_texel(texels[(y * self.size.x + x) as usize], self.color_space)
    }

    fn compute_mean(&self) -> Vec4 {
        let compute_row_mean = |y| (0..self.size.x).map(|x| self.load_texel(x, y)).sum::<Vec4>() / self.size.x as f32;
        (0..self.size.y).map(compute_row_mean).sum::<Vec4>() / self.size.y as f32
    }
}

/// Maps a texel coordinate into `0..size`.
fn wrap_coordinate(coordinate: i64, size: u32, wrap: Wrap) -> u32 {
    let size = i64::from(size);
    let wrapped = match wrap {
        Wrap::Clamp => coordinate.clamp(0, size - 1),
        Wrap::Repeat => coordinate.rem_euclid(size),
        Wrap::Mirror => {
            let phase = coordinate.rem_euclid(2 * size);
            phase.min(2 * size - 1 - phase)
        }
    };
    wrapped as u32
}

fn decode_texel(texel: [u8; 4], color_space: ColorSpace) -> Vec4 {
    let mut value = Vec4::from(texel.map(f32::from)) / 255.0;
    if color_space == ColorSpace::Srgb {
        for channel_index in 0..3 {
            value[channel_index] = LINEAR_FROM_SRGB[usize::from(texel[channel_index])];
        }
    }
    value
}

fn encode_texel(value: Vec4, color_space: ColorSpace) -> [u8; 4] {
    let mut texel = value.to_array().map(|channel| (channel * 255.0 + 0.5) as u8);
    if color_space == ColorSpace::Srgb {
        let max_index = SRGB_FROM_LINEAR.len() - 1;
        for channel_index in 0..3 {
            let index = (value[channel_index] * max_index as f32 + 0.5) as usize;
            texel[channel_index] = SRGB_FROM_LINEAR[index.min(max_index)];
        }
    }
    texel
}
