//! Keeps GL texture objects in sync with a scene's textures.

use crate::context::{GlContext, GlObject};
use crate::error::{DeviceLimit, Error};
use glow::{CompressedPixelUnpackData, HasContext, PixelUnpackData};
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;
use std::rc::Rc;
use throng::backend::{PendingUploads, TextureInfo};
use throng::{ColorSpace, Compression, Region, TextureId};

/// The size of an uncompressed RGBA8 texel.
const TEXEL_BYTES: u32 = 4;

/// The initial value of `GL_UNPACK_ALIGNMENT`, in bytes.
const DEFAULT_UNPACK_ALIGNMENT: i32 = 4;

/// The objects that are bound to one texture unit.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct TextureUnitBinding {
    /// The texture target, such as `GL_TEXTURE_2D`.
    pub target: u32,
    pub texture: Option<glow::Texture>,
    /// The sampler object. If it is `None`, the texture's own sampling parameters apply.
    pub sampler: Option<glow::Sampler>,
}

/// The textures of one scene, except for those that the host owns.
#[derive(Default)]
pub(crate) struct TextureCache {
    textures: FxHashMap<TextureId, GpuTexture>,
    /// The fallback for a `sampler2D` that has no texture.
    white_texture: Option<GpuTexture>,
}

impl TextureCache {
    /// Deletes the textures that the scene has removed, and executes the texture uploads.
    pub fn apply_uploads(&mut self, gl: &Rc<GlContext>, uploads: &PendingUploads) -> Result<(), Error> {
        if uploads.has_removals() {
            self.textures.retain(|&texture_id, _| uploads.has_texture(texture_id));
        }

        for upload in uploads.texture_uploads() {
            let texture = match self.textures.entry(upload.texture) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => entry.insert(GpuTexture::new(gl, upload.info)?),
            };
            texture.write_region(upload.mip_level, upload.region, upload.pixels, upload.bytes_per_row);
        }
        Ok(())
    }

    /// The GL texture for `texture_id`, or `None` if it has not been uploaded.
    pub fn handle(&self, texture_id: TextureId) -> Option<glow::Texture> {
        self.textures.get(&texture_id).map(|texture| texture.object.handle)
    }

    /// Returns a 1x1 opaque white texture, and creates it on the first call.
    pub fn get_or_create_white(&mut self, gl: &Rc<GlContext>) -> Result<glow::Texture, Error> {
        if let Some(texture) = &self.white_texture {
            return Ok(texture.object.handle);
        }

        let info = TextureInfo {
            width: 1,
            height: 1,
            layer_count: 1,
            mip_count: 1,
            color_space: ColorSpace::Linear,
            compression: None,
        };
        let texture = GpuTexture::new(gl, info)?;
        let region = Region { width: 1, height: 1, ..Region::default() };
        texture.write_region(0, region, &[u8::MAX; TEXEL_BYTES as usize], TEXEL_BYTES);
        Ok(self.white_texture.insert(texture).object.handle)
    }
}

/// A 2D texture or a 2D array texture with immutable storage. Its methods bind it to texture unit 0.
struct GpuTexture {
    object: GlObject<glow::Texture>,
    /// `GL_TEXTURE_2D_ARRAY` if the texture has several layers, and `GL_TEXTURE_2D` otherwise.
    target: u32,
    internal_format: u32,
    is_compressed: bool,
}

impl GpuTexture {
    /// Checks `info` against the device's limits, and allocates all layers and mip levels.
    fn new(gl: &Rc<GlContext>, info: TextureInfo) -> Result<Self, Error> {
        DeviceLimit::TextureSize.check_value(info.width.max(info.height).into(), gl.max_texture_size.into())?;
        DeviceLimit::TextureLayerCount.check_value(info.layer_count.into(), gl.max_texture_layers.into())?;
        if let Some(compression) = info.compression
            && !gl.compressions.supports(compression)
        {
            return Err(Error::UnsupportedCompression(compression));
        }

        let target = if info.layer_count > 1 { glow::TEXTURE_2D_ARRAY } else { glow::TEXTURE_2D };
        let internal_format = select_internal_format(info);
        let width = info.width as i32;
        let height = info.height as i32;
        let mip_count = info.mip_count as i32;

        // SAFETY: The context is current.
        let object = unsafe {
            let object = GlObject::new(gl, gl.create_texture(), glow::Context::delete_texture)?;
            gl.active_texture(glow::TEXTURE0);
            gl.bind_texture(target, Some(object.handle));
            if target == glow::TEXTURE_2D {
                gl.tex_storage_2d(target, mip_count, internal_format, width, height);
            } else {
                gl.tex_storage_3d(target, mip_count, internal_format, width, height, info.layer_count as i32);
            }
            object
        };
        gl.check_allocation()?;
        Ok(Self { object, target, internal_format, is_compressed: info.compression.is_some() })
    }

    /// Copies `pixels` into a region of one layer and mip level. `pixels` must cover the region, with rows that start
    /// `bytes_per_row` apart. Compressed blocks must be tightly packed.
    fn write_region(&self, mip_level: u32, region: Region, pixels: &[u8], bytes_per_row: u32) {
        let gl = self.object.context();
        let target = self.target;
        let level = mip_level as i32;
        let x = region.x as i32;
        let y = region.y as i32;
        let layer = region.layer as i32;
        let width = region.width as i32;
        let height = region.height as i32;
        let depth = 1;

        // SAFETY: The context is current. The host's unpack state is reset first, so GL reads only within `pixels`.
        unsafe {
            reset_unpack_state(gl);
            gl.active_texture(glow::TEXTURE0);
            gl.bind_texture(target, Some(self.object.handle));

            if self.is_compressed {
                let format = self.internal_format;
                let blocks = CompressedPixelUnpackData::Slice(pixels);
                if target == glow::TEXTURE_2D {
                    gl.compressed_tex_sub_image_2d(target, level, x, y, width, height, format, blocks);
                } else {
                    gl.compressed_tex_sub_image_3d(target, level, x, y, layer, width, height, depth, format, blocks);
                }
            } else {
                let format = glow::RGBA;
                let data_type = glow::UNSIGNED_BYTE;
                let texels = PixelUnpackData::Slice(Some(pixels));
                gl.pixel_store_i32(glow::UNPACK_ROW_LENGTH, (bytes_per_row / TEXEL_BYTES) as i32);
                if target == glow::TEXTURE_2D {
                    gl.tex_sub_image_2d(target, level, x, y, width, height, format, data_type, texels);
                } else {
                    gl.tex_sub_image_3d(target, level, x, y, layer, width, height, depth, format, data_type, texels);
                }
                gl.pixel_store_i32(glow::UNPACK_ROW_LENGTH, 0);
            }
        }
    }
}

/// Unbinds the pixel unpack buffer, and resets the unpack parameters other than the row length to their initial values.
fn reset_unpack_state(gl: &GlContext) {
    // SAFETY: The context is current.
    unsafe {
        gl.bind_buffer(glow::PIXEL_UNPACK_BUFFER, None);
        gl.pixel_store_i32(glow::UNPACK_SKIP_PIXELS, 0);
        gl.pixel_store_i32(glow::UNPACK_SKIP_ROWS, 0);
        gl.pixel_store_i32(glow::UNPACK_SKIP_IMAGES, 0);
        gl.pixel_store_i32(glow::UNPACK_IMAGE_HEIGHT, 0);
        gl.pixel_store_i32(glow::UNPACK_ALIGNMENT, DEFAULT_UNPACK_ALIGNMENT);
    }
}

/// Returns the GL internal format for the compression and the color space in `info`.
fn select_internal_format(info: TextureInfo) -> u32 {
    let (linear_format, srgb_format) = match info.compression {
        None => (glow::RGBA8, glow::SRGB8_ALPHA8),
        Some(Compression::Etc2Rgb) => (glow::COMPRESSED_RGB8_ETC2, glow::COMPRESSED_SRGB8_ETC2),
        Some(Compression::Etc2Rgba) => (glow::COMPRESSED_RGBA8_ETC2_EAC, glow::COMPRESSED_SRGB8_ALPHA8_ETC2_EAC),
        Some(Compression::Astc4x4) => (glow::COMPRESSED_RGBA_ASTC_4x4_KHR, glow::COMPRESSED_SRGB8_ALPHA8_ASTC_4x4_KHR),
        Some(Compression::Bc7) => (glow::COMPRESSED_RGBA_BPTC_UNORM, glow::COMPRESSED_SRGB_ALPHA_BPTC_UNORM),
    };
    if info.color_space == ColorSpace::Srgb { srgb_format } else { linear_format }
}
