//! The renderer's settings.

use throng_glsl::Form;

/// The settings that determine how a [`Renderer`](crate::Renderer) builds its programs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    /// Where the per-object arrays are stored when the renderer converts a shader for batching. The default is
    /// [`Form::Uniforms`]. A shader that already batches the scene's objects keeps its form.
    pub form: Form,
    /// True if the built-in shader must encode its output as sRGB, because the framebuffer does not. The default is
    /// false.
    pub encode_srgb: bool,
}
