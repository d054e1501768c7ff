//! Creates the depth and multisample textures of a render pass, and begins that pass.

use crate::device::{ClearedPass, begin_cleared_pass, describe_texture};
use crate::target::Target;
use throng::{Camera, Color};
use wgpu::{TextureUsages, TextureView};

/// The depth texture and the multisampled color texture that a pass needs in addition to its output texture.
pub struct Attachments {
    /// The texture that is rendered to and then resolved, or `None` without multisampling.
    multisampled_color: Option<TextureView>,
    depth: Option<TextureView>,
    /// True if shaders apply the sRGB transfer function, so that the clear color needs it too.
    encode_srgb: bool,
}

impl Attachments {
    /// Creates textures of `size` pixels for `target`, which a [`Renderer`](crate::Renderer) must have accepted.
    pub fn new(device: &wgpu::Device, target: Target, size: [u32; 2]) -> Self {
        let create_attachment = |format| {
            let descriptor = wgpu::TextureDescriptor {
                sample_count: target.samples,
                ..describe_texture(size, format, TextureUsages::RENDER_ATTACHMENT)
            };
            device.create_texture(&descriptor).create_view(&Default::default())
        };

        Self {
            multisampled_color: if target.samples > 1 { target.color.map(create_attachment) } else { None },
            depth: target.depth.map(create_attachment),
            encode_srgb: target.encode_srgb,
        }
    }

    /// Begins a render pass whose result is stored in `output`. It clears the color to `background`, and the depth to
    /// the far plane of `camera`.
    pub fn begin_pass<'a>(
        &self,
        encoder: &'a mut wgpu::CommandEncoder,
        output: &TextureView,
        background: Color,
        camera: &Camera,
    ) -> wgpu::RenderPass<'a> {
        let mut channels = background.rgb().to_array();
        if self.encode_srgb {
            channels = channels.map(encode_srgb_channel);
        }
        let [r, g, b] = channels.map(f64::from);

        let pass = ClearedPass {
            color: self.multisampled_color.as_ref().unwrap_or(output),
            resolve_target: if self.multisampled_color.is_some() { Some(output) } else { None },
            depth: self.depth.as_ref(),
            clear_color: wgpu::Color { r, g, b, a: background.a.into() },
            is_reversed_z: camera.is_reversed_z(),
        };
        begin_cleared_pass(encoder, pass)
    }
}

/// Applies the sRGB transfer function to one linear color channel.
fn encode_srgb_channel(linear: f32) -> f32 {
    if linear <= 0.0031308 { linear * 12.92 } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}
