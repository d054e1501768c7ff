//! Sampler state: texture filtering and addressing.

/// The interpolation between texels, or between mip levels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Filter {
    /// Uses the nearest texel or level.
    Nearest,
    /// Interpolates linearly between the nearest texels or levels.
    #[default]
    Linear,
}

/// The address mode for texture coordinates outside `0..=1`.
#[doc(alias = "AddressMode")]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Wrap {
    /// Repeats the texture.
    #[default]
    Repeat,
    /// Repeats the texture, and mirrors every second repetition.
    Mirror,
    /// Clamps the coordinate to the edge of the texture.
    Clamp,
}

/// The state with which a texture is sampled. The default is trilinear filtering with repeating coordinates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sampler {
    /// The magnification filter, which applies where a texel is larger than a pixel.
    pub mag: Filter,
    /// The minification filter, which applies where a texel is smaller than a pixel.
    pub min: Filter,
    /// The filter between mip levels. `None` samples level 0 only.
    pub mip: Option<Filter>,
    /// The address modes for the u and v coordinates.
    pub wrap: [Wrap; 2],
    /// The maximum anisotropy, from 1 (disabled, the default) to 16. It applies only if all three filters are linear
    /// and the device supports anisotropic filtering.
    pub anisotropy: u8,
}

impl Default for Sampler {
    fn default() -> Self {
        Self {
            mag: Filter::Linear,
            min: Filter::Linear,
            mip: Some(Filter::Linear),
            wrap: [Wrap::Repeat; 2],
            anisotropy: 1,
        }
    }
}
