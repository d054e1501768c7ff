//! The device limits that a scene is laid out for.

use super::Compressions;

/// The limits of a device. A scene that is laid out for them runs on any device that meets them.
///
/// The defaults are guaranteed by OpenGL ES 3.0 and WebGL2.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The maximum number of 16-byte texels in one storage buffer or data texture. Objects that do not fit in one page
    /// of this size are split across several. Default: 2048 × 2048.
    pub page_texels: u32,
    /// The maximum width and height of a texture, in pixels. A larger texture is scaled down. Default: 2048.
    pub max_texture_size: u32,
    /// The maximum number of layers in an array texture. Default: 256.
    pub max_texture_layers: u32,
    /// The compressed texture formats that the device can sample. Default: none.
    pub compressions: Compressions,
    /// The maximum size of one vertex or index buffer, in bytes. Default: 256 MiB.
    pub max_buffer_bytes: u64,
    /// For a backend that uses uniform arrays instead of instancing, the length of those arrays, which is the maximum
    /// number of objects in a merged draw. Kanzi calls it Batch Uniform Count. The planner derives its
    /// [`BatchingCapabilities`](crate::backend::BatchingCapabilities) from it. Default: `None`, for a backend that
    /// supports instancing.
    pub batch_size: Option<u32>,
    /// The number of bits in the render target's depth buffer, or 0 if it has none. `None` means that the backend
    /// cannot guarantee that opaque surfaces occlude, because the host owns the framebuffer or the shaders.
    /// Default: `None`.
    pub depth_bits: Option<u8>,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            page_texels: 2048 * 2048,
            max_texture_size: 2048,
            max_texture_layers: 256,
            compressions: Compressions::default(),
            max_buffer_bytes: 256 << 20,
            batch_size: None,
            depth_bits: None,
        }
    }
}
