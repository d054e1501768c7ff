//! An offscreen sRGB render target with depth and stencil, which can be read back to the CPU.

use crate::error::{DeviceLimit, Error};
use glow::HasContext;
use throng::{Camera, Color};

/// The size of an RGBA8 pixel.
const PIXEL_BYTES: usize = 4;

/// A renderbuffer of a framebuffer.
#[derive(Clone, Copy)]
struct Attachment {
    attachment_point: u32,
    internal_format: u32,
}

const COLOR: Attachment = Attachment { attachment_point: glow::COLOR_ATTACHMENT0, internal_format: glow::SRGB8_ALPHA8 };
const DEPTH_STENCIL: Attachment =
    Attachment { attachment_point: glow::DEPTH_STENCIL_ATTACHMENT, internal_format: glow::DEPTH32F_STENCIL8 };

/// A pair of framebuffers. Their GL objects are not deleted individually, but are destroyed with the context.
///
/// Every method requires that `gl` is the context that the target was created in, and that it is current.
pub(super) struct RenderTarget {
    /// The width and the height, in pixels.
    pub size: [u32; 2],
    pub sample_count: u32,
    /// The framebuffer that is drawn into. It is multisampled if `sample_count` is greater than 1.
    draw_framebuffer: glow::Framebuffer,
    /// The single-sampled framebuffer that the image is resolved into for readback.
    resolve_framebuffer: glow::Framebuffer,
}

impl RenderTarget {
    /// Checks `size` and `sample_count` against the device's limits, and creates the framebuffers.
    pub fn new(gl: &glow::Context, size: [u32; 2], sample_count: u32) -> Result<Self, Error> {
        // SAFETY: The context is current.
        let query_limit = |parameter| u64::from(unsafe { gl.get_parameter_i32(parameter) } as u32);
        let [width, height] = size;
        DeviceLimit::RenderTargetSize
            .check_value(width.max(height).into(), query_limit(glow::MAX_RENDERBUFFER_SIZE))?;
        DeviceLimit::SampleCount.check_value(sample_count.into(), query_limit(glow::MAX_SAMPLES).max(1))?;

        Ok(Self {
            size,
            sample_count,
            draw_framebuffer: create_framebuffer(gl, size, sample_count, &[COLOR, DEPTH_STENCIL])?,
            resolve_framebuffer: create_framebuffer(gl, size, 1, &[COLOR])?,
        })
    }

    /// Binds the target with a full viewport. Clears color to `background`, depth to the far plane of `camera`, and
    /// stencil to the context's clear value.
    pub fn bind_and_clear(&self, gl: &glow::Context, background: Color, camera: &Camera) {
        let [width, height] = self.size.map(u32::cast_signed);
        let far_depth = if camera.is_reversed_z() { 0.0 } else { 1.0 };

        // SAFETY: The context is current.
        unsafe {
            gl.bind_framebuffer(glow::FRAMEBUFFER, Some(self.draw_framebuffer));
            gl.viewport(0, 0, width, height);
            gl.clear_color(background.r, background.g, background.b, background.a);
            gl.clear_depth_f32(far_depth);
            gl.clear(glow::COLOR_BUFFER_BIT | glow::DEPTH_BUFFER_BIT | glow::STENCIL_BUFFER_BIT);
        }
    }

    /// Resolves the image, and returns it as sRGB-encoded RGBA8 pixels with the top row first.
    pub fn read_pixels(&self, gl: &glow::Context) -> Vec<u8> {
        let [width, height] = self.size.map(u32::cast_signed);
        let row_bytes = width as usize * PIXEL_BYTES;
        let mut pixels = vec![0; row_bytes * height as usize];

        // SAFETY: The context is current. The pack parameters have their initial values, so the image fits `pixels`.
        unsafe {
            gl.bind_framebuffer(glow::READ_FRAMEBUFFER, Some(self.draw_framebuffer));
            gl.bind_framebuffer(glow::DRAW_FRAMEBUFFER, Some(self.resolve_framebuffer));
            gl.blit_framebuffer(0, 0, width, height, 0, 0, width, height, glow::COLOR_BUFFER_BIT, glow::NEAREST);

            gl.bind_framebuffer(glow::READ_FRAMEBUFFER, Some(self.resolve_framebuffer));
            let destination = glow::PixelPackData::Slice(Some(&mut pixels));
            gl.read_pixels(0, 0, width, height, glow::RGBA, glow::UNSIGNED_BYTE, destination);
        }

        // GL returns the bottom row first.
        let rows_from_top: Vec<&[u8]> = pixels.rchunks(row_bytes).collect();
        rows_from_top.concat()
    }
}

/// Creates a framebuffer with a new renderbuffer for each of `attachments`, and checks that it is complete.
fn create_framebuffer(
    gl: &glow::Context,
    [width, height]: [u32; 2],
    sample_count: u32,
    attachments: &[Attachment],
) -> Result<glow::Framebuffer, Error> {
    // GL disables multisampling for a sample count of 0, but may enable it for a count of 1.
    let gl_sample_count = if sample_count > 1 { sample_count as i32 } else { 0 };

    // SAFETY: The context is current.
    unsafe {
        let framebuffer = gl.create_framebuffer().map_err(Error::ObjectCreationFailed)?;
        gl.bind_framebuffer(glow::FRAMEBUFFER, Some(framebuffer));

        for &Attachment { attachment_point, internal_format } in attachments {
            let renderbuffer = gl.create_renderbuffer().map_err(Error::ObjectCreationFailed)?;
            gl.bind_renderbuffer(glow::RENDERBUFFER, Some(renderbuffer));
            gl.renderbuffer_storage_multisample(
                glow::RENDERBUFFER,
                gl_sample_count,
                internal_format,
                width as i32,
                height as i32,
            );
            gl.framebuffer_renderbuffer(glow::FRAMEBUFFER, attachment_point, glow::RENDERBUFFER, Some(renderbuffer));
        }

        match gl.check_framebuffer_status(glow::FRAMEBUFFER) {
            glow::FRAMEBUFFER_COMPLETE => Ok(framebuffer),
            status => Err(Error::IncompleteFramebuffer { width, height, status }),
        }
    }
}
