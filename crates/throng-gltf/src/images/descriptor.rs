//! A decoded image, and the size and encoding that its header declares.

use crate::error::ErrorKind;
use crate::limits::{MAX_IMAGE_SIZE, check_limit};
use throng::Sampler;
use throng::glam::UVec2;

/// An image that is not in a scene yet.
#[derive(Debug)]
pub(crate) struct Image {
    pub descriptor: ImageDescriptor,
    /// RGBA8 pixels, or a whole KTX2 file. KTX2 is transcoded later, when the formats of the device are known.
    pub(super) bytes: Vec<u8>,
    /// The name that a transcoding error uses for the image.
    #[cfg_attr(not(feature = "ktx2"), expect(dead_code))]
    pub(super) name: String,
}

/// The size and encoding of an image. Images with equal descriptors can be layers of one array texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ImageDescriptor {
    pub(super) width: u32,
    pub(super) height: u32,
    /// The Basis Universal encoding of a KTX2 file, or `None` for an image that is decoded to RGBA8.
    pub(super) basis: Option<BasisEncoding>,
}

/// The properties of a Basis Universal image that select its transcoding target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct BasisEncoding {
    /// True for ETC1S, and false for UASTC.
    pub is_etc1s: bool,
    pub has_alpha: bool,
    /// True if the file has every mip level down to 1x1.
    pub has_full_mip_chain: bool,
}

impl ImageDescriptor {
    /// Describes an RGBA8 image. Fails unless `width` and `height` are in `1..=MAX_IMAGE_SIZE`.
    pub(super) fn new(width: u32, height: u32) -> Result<Self, ErrorKind> {
        check_limit("pixels along an image's side", width.max(height).into(), MAX_IMAGE_SIZE)?;
        if width.min(height) == 0 {
            return Err(ErrorKind::invalid_value("the image size", format_args!("{width}x{height}"), "at least 1x1"));
        }
        Ok(Self { width, height, basis: None })
    }

    /// Returns the width and height in pixels.
    pub fn size(self) -> UVec2 {
        UVec2::new(self.width, self.height)
    }

    /// Returns the size of mip level 0 as RGBA8, which is the fallback format for every image.
    pub fn rgba_byte_count(self) -> usize {
        4 * self.width as usize * self.height as usize
    }

    /// Returns whether the texture for this image gets mipmaps. Generating the levels that a KTX2 file lacks forces
    /// it to RGBA8, so that is done only if `sampler` reads them.
    pub fn needs_mipmaps(self, sampler: Sampler) -> bool {
        sampler.mip.is_some() || self.basis.is_none_or(|basis| basis.has_full_mip_chain)
    }
}
