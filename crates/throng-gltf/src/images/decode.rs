//! Reads image headers and decodes pixels. The format is detected from the content, not from the file name.

use super::descriptor::{Image, ImageDescriptor};
use crate::decoder::catch_decoder_panic;
use crate::error::ErrorKind;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader};
use std::{borrow::Cow, io::Cursor};
use throng::glam::UVec2;

const KTX2_MAGIC: &[u8] = b"\xABKTX 20";

/// Parses and validates the header of `file` without decoding pixels.
pub(crate) fn read_image_descriptor(file: &[u8]) -> Result<ImageDescriptor, ErrorKind> {
    catch_decoder_panic("image", || {
        if file.starts_with(KTX2_MAGIC) {
            return cfg_select! {
                feature = "ktx2" => super::basis::read_descriptor(file),
                _ => Err(ErrorKind::MissingFeature { requirement: "KTX2".into(), feature: "ktx2" }),
            };
        }
        let (width, height) = create_decoder(file)?.dimensions();
        ImageDescriptor::new(width, height)
    })
}

/// Decodes `file` to RGBA8, or copies it if it is KTX2. `descriptor` must come from [`read_image_descriptor`].
pub(crate) fn decode_image(file: &[u8], descriptor: ImageDescriptor, name: &str) -> Result<Image, ErrorKind> {
    let bytes = catch_decoder_panic("image", || {
        if descriptor.basis.is_some() {
            return Ok(file.to_vec());
        }
        let image = DynamicImage::from_decoder(create_decoder(file)?).map_err(convert_error)?;
        Ok(image.into_rgba8().into_raw())
    })?;
    Ok(Image { descriptor, bytes, name: name.into() })
}

impl Image {
    /// Wraps RGBA8 `pixels` that were computed instead of decoded.
    pub fn from_rgba(size: UVec2, pixels: Vec<u8>) -> Result<Self, ErrorKind> {
        Ok(Self { descriptor: ImageDescriptor::new(size.x, size.y)?, bytes: pixels, name: String::new() })
    }

    /// Returns mip level 0 as RGBA8, which requires transcoding for a KTX2 image.
    pub fn to_rgba(&self) -> Result<Cow<'_, [u8]>, ErrorKind> {
        #[cfg(feature = "ktx2")]
        if self.descriptor.basis.is_some() {
            return super::basis::transcode_to_rgba(self).map(Cow::Owned);
        }
        Ok(Cow::Borrowed(&self.bytes))
    }
}

fn create_decoder(file: &[u8]) -> Result<impl ImageDecoder, ErrorKind> {
    match image::guess_format(file) {
        Ok(ImageFormat::WebP) if cfg!(not(feature = "webp")) => {
            Err(ErrorKind::MissingFeature { requirement: "WebP".into(), feature: "webp" })
        }
        Ok(format @ (ImageFormat::Png | ImageFormat::Jpeg | ImageFormat::WebP)) => {
            ImageReader::with_format(Cursor::new(file), format).into_decoder().map_err(convert_error)
        }
        _ => Err(ErrorKind::malformed("image", "the file is not a PNG, JPEG, WebP or KTX2 image")),
    }
}

fn convert_error(error: ImageError) -> ErrorKind {
    ErrorKind::malformed("image", error)
}
