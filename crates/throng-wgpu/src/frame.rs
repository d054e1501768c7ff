//! Records an uploaded plan into the host's render passes.

use crate::device::SubmissionTracker;
use crate::error::Error;
use crate::resources::SceneResources;
use crate::views::ViewStore;
use throng::View;

/// An uploaded plan, whose views can be drawn into the host's render passes.
///
/// Drawing sets the pipeline, bind groups 0 to 3, vertex buffers 0 and 1, the index buffer and the stencil reference.
/// It does not change the viewport or the scissor rectangle.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    pub(crate) views: &'a ViewStore,
    pub(crate) resources: &'a SceneResources,
    pub(crate) submissions: &'a SubmissionTracker,
}

impl Frame<'_> {
    /// Records all passes of `view`, in order, into `pass`. The attachments of `pass` must match the view's
    /// [`Target`](crate::Target).
    ///
    /// # Errors
    ///
    /// - [`Error::ViewNotUploaded`] if `view` was not in the uploaded plan.
    /// - [`Error::UploadNotSubmitted`] if the upload's encoder was dropped.
    pub fn draw(&self, view: &View, pass: &mut wgpu::RenderPass) -> Result<(), Error> {
        let state = self.views.find_uploaded_state(view)?;
        let binding = state.find_camera_binding()?;
        self.submissions.track_pass(pass)?;
        for commands in state.pass_commands() {
            commands.record(self.resources, binding, pass)?;
        }
        Ok(())
    }

    /// Records only the pass at `pass_index` in [`View::passes`], so that the host can draw between passes.
    ///
    /// # Errors
    ///
    /// - [`Error::ViewNotUploaded`] if `view` was not in the uploaded plan.
    /// - [`Error::PassOutOfRange`] if `pass_index` is not less than the view's pass count.
    /// - [`Error::UploadNotSubmitted`] if the upload's encoder was dropped.
    pub fn draw_pass(&self, view: &View, pass_index: usize, pass: &mut wgpu::RenderPass) -> Result<(), Error> {
        let state = self.views.find_uploaded_state(view)?;
        let Some(commands) = state.pass_commands().get(pass_index) else {
            return Err(Error::PassOutOfRange { pass_index, pass_count: state.pass_commands().len() });
        };
        self.submissions.track_pass(pass)?;
        commands.record(self.resources, state.find_camera_binding()?, pass)
    }
}
