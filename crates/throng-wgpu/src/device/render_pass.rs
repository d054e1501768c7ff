//! Begins the render passes that this crate owns and that start from cleared attachments.

use wgpu::{LoadOp, Operations, StoreOp, TextureView};

/// The attachments and the clear values of a pass.
pub(crate) struct ClearedPass<'a> {
    pub color: &'a TextureView,
    /// The texture into which a multisampled `color` is resolved. The samples are then discarded.
    pub resolve_target: Option<&'a TextureView>,
    /// The depth or depth-stencil attachment. Its contents are discarded at the end of the pass.
    pub depth: Option<&'a TextureView>,
    pub clear_color: wgpu::Color,
    /// True if the far plane is at depth 0 and not at depth 1. Depth is cleared to the far plane.
    pub is_reversed_z: bool,
}

/// Begins a render pass that clears every attachment of `pass`. The stencil is cleared to 0.
pub(crate) fn begin_cleared_pass<'a>(encoder: &'a mut wgpu::CommandEncoder, pass: ClearedPass) -> wgpu::RenderPass<'a> {
    let color_store = if pass.resolve_target.is_some() { StoreOp::Discard } else { StoreOp::Store };
    let color_attachment = wgpu::RenderPassColorAttachment {
        view: pass.color,
        depth_slice: None,
        resolve_target: pass.resolve_target,
        ops: Operations { load: LoadOp::Clear(pass.clear_color), store: color_store },
    };

    let far_depth = if pass.is_reversed_z { 0.0 } else { 1.0 };
    let depth_stencil_attachment = pass.depth.map(|view| {
        let has_stencil = view.texture().format().has_stencil_aspect();
        wgpu::RenderPassDepthStencilAttachment {
            view,
            depth_ops: Some(Operations { load: LoadOp::Clear(far_depth), store: StoreOp::Discard }),
            stencil_ops: has_stencil.then_some(Operations { load: LoadOp::Clear(0), store: StoreOp::Discard }),
        }
    });

    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        label: Some("throng"),
        color_attachments: &[Some(color_attachment)],
        depth_stencil_attachment,
        ..Default::default()
    })
}
