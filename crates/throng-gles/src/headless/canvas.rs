//! Combines a headless context, a renderer and an offscreen render target.

use super::egl_context::Context;
use super::render_target::RenderTarget;
use crate::error::Error;
use crate::renderer::Renderer;
use glow::HasContext;
use throng::{Color, Plan, View};

/// A renderer with its own context and an offscreen render target.
#[doc(alias = "OffscreenRenderer")]
pub struct Canvas {
    renderer: Renderer,
    /// The clear color. The default is black.
    pub background: Color,
    target: RenderTarget,
    /// This field is last, so that the context is still current while the renderer is dropped.
    context: Context,
}

impl Canvas {
    /// Creates a context and an sRGB render target with depth and stencil. `size` is the width and the height in
    /// pixels, and a `sample_count` greater than 1 enables multisampling.
    ///
    /// # Errors
    ///
    /// - [`Error::ContextCreationFailed`] or [`Error::UnsupportedVersion`] if no OpenGL ES 3 context can be created.
    /// - [`Error::LimitExceeded`] if `size` or `sample_count` exceeds the device's limit.
    /// - [`Error::ObjectCreationFailed`] or [`Error::IncompleteFramebuffer`] if the driver cannot create the target.
    pub fn new(size: [u32; 2], sample_count: u32) -> Result<Self, Error> {
        let context = Context::new()?;
        // SAFETY: The canvas owns the context, which is current until after the renderer is dropped.
        let renderer = unsafe { Renderer::new(context.gl.clone()) }?;
        let target = RenderTarget::new(&context.gl, size, sample_count)?;
        Ok(Self { renderer, background: Color::BLACK, target, context })
    }

    /// The renderer. Create scenes with its [`limits`](Renderer::limits).
    pub fn renderer(&mut self) -> &mut Renderer {
        &mut self.renderer
    }

    /// The context, for the caller's own GL calls.
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// Simulates a context loss: destroys the context, and [restores](Renderer::restore) the renderer in a new one.
    ///
    /// # Errors
    ///
    /// Returns the errors of [`new`](Self::new).
    pub fn lose_context(self) -> Result<Self, Error> {
        let Self { mut renderer, background, target: lost_target, context: lost_context } = self;
        drop(lost_context);

        let context = match Context::new() {
            Ok(context) => context,
            Err(error) => {
                renderer.abandon();
                return Err(error);
            }
        };
        // SAFETY: The canvas owns the new context, which is current until after the renderer is dropped.
        unsafe { renderer.restore(context.gl.clone()) }?;
        let target = RenderTarget::new(&context.gl, lost_target.size, lost_target.sample_count)?;
        Ok(Self { renderer, background, target, context })
    }

    /// Uploads `plan`, clears the target, and draws `view` into it.
    ///
    /// # Errors
    ///
    /// Returns the errors of [`Renderer::upload`], and [`Error::ViewNotUploaded`] if `view` is not in `plan`.
    pub fn draw(&mut self, plan: Plan, view: &View) -> Result<(), Error> {
        self.draw_views(plan, std::slice::from_ref(view))
    }

    /// Uploads `plan` and draws each of `views`. The target is cleared before each view, so it ends with the last one.
    ///
    /// # Errors
    ///
    /// Returns the errors of [`Renderer::upload`], and [`Error::ViewNotUploaded`] if a view is not in `plan`.
    pub fn draw_views(&mut self, plan: Plan, views: &[View]) -> Result<(), Error> {
        let frame = self.renderer.upload(plan)?;
        for view in views {
            self.target.bind_and_clear(&self.context.gl, self.background, &view.camera);
            frame.draw(view)?;
        }
        Ok(())
    }

    /// Blocks until the GPU has executed all commands.
    ///
    /// # Errors
    ///
    /// Returns [`Error::GlErrorFlag`] if an earlier GL call has failed.
    pub fn wait_until_idle(&self) -> Result<(), Error> {
        // SAFETY: The context is current.
        let code = unsafe {
            self.context.gl.finish();
            self.context.gl.get_error()
        };
        if code == glow::NO_ERROR { Ok(()) } else { Err(Error::GlErrorFlag { code }) }
    }

    /// Reads the rendered image back, as sRGB-encoded RGBA8 pixels with the top row first.
    ///
    /// # Errors
    ///
    /// Returns [`Error::GlErrorFlag`] if the readback or an earlier GL call has failed.
    #[doc(alias = "read_pixels")]
    pub fn read(&self) -> Result<Vec<u8>, Error> {
        let pixels = self.target.read_pixels(&self.context.gl);
        self.wait_until_idle()?;
        Ok(pixels)
    }
}
