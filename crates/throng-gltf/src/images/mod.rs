//! Decodes PNG, JPEG, WebP and KTX2 images, and builds textures from them.

#[cfg(feature = "ktx2")]
mod basis;
mod decode;
mod descriptor;
mod texture;

pub(crate) use decode::{decode_image, read_image_descriptor};
pub(crate) use descriptor::{Image, ImageDescriptor};
pub(crate) use texture::build_texture;
