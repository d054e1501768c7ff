//! Finds the state of each view, and decides which views an upload must update.

use super::shadow_maps::ShadowMaps;
use super::view_state::ViewState;
use crate::commands::RenderContext;
use crate::device::{DeviceContext, TableLayout};
use crate::error::Error;
use crate::target::Target;
use throng::View;
use throng::backend::{PlanReader, ViewId};

/// The renderer-wide state from which command lists are translated. A change to it invalidates every view.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct TranslationInputs {
    pipeline_revision: u64,
    deform_layout: TableLayout,
}

/// The state of every view that the renderer has received and that the host has not dropped.
pub(crate) struct ViewStore {
    states: Vec<ViewState>,
    /// The target of a view for which the host has not set one.
    default_target: Target,
    placeholder_maps: ShadowMaps,
    /// The inputs from which every view that is up to date was translated.
    translation_inputs: TranslationInputs,
    /// The index of the latest upload that was started. The first upload has index 1.
    upload_index: u64,
}

impl ViewStore {
    pub fn new(context: &DeviceContext, default_target: Target) -> Result<Self, Error> {
        Ok(Self {
            states: Vec::new(),
            default_target,
            placeholder_maps: ShadowMaps::new_placeholder(context)?,
            translation_inputs: TranslationInputs::default(),
            upload_index: 0,
        })
    }

    pub fn default_target(&self) -> Target {
        self.default_target
    }

    /// The shadow maps that are bound where no real ones are read.
    pub fn placeholder_maps(&self) -> &ShadowMaps {
        &self.placeholder_maps
    }

    /// Returns the state of `view_id`, and creates it if the view is new.
    pub fn get_or_create_state(&mut self, view_id: &ViewId) -> &mut ViewState {
        let state_index = self.find_or_add_state(view_id, 0);
        &mut self.states[state_index]
    }

    /// Returns the state of `view`, if the latest upload contained it and it is still up to date.
    pub fn find_uploaded_state(&self, view: &View) -> Result<&ViewState, Error> {
        let view_id = view.id();
        match self.states.iter().find(|state| state.view_id == view_id) {
            Some(state) if state.upload_index == self.upload_index && state.is_up_to_date => Ok(state),
            _ => Err(Error::ViewNotUploaded),
        }
    }

    /// Starts an upload: removes the views that the host has dropped, and makes the others unavailable for drawing
    /// until `upload_views` reaches them.
    pub fn begin_upload(&mut self) {
        self.upload_index += 1;
        self.states.retain(|state| state.view_id.is_alive());
    }

    /// Updates each view of `plan` that has changed. Returns true if it wrote the buffer of any view.
    pub fn upload_views(
        &mut self,
        plan: &PlanReader,
        queue: &wgpu::Queue,
        encoder: &mut wgpu::CommandEncoder,
        context: &mut RenderContext,
    ) -> Result<bool, Error> {
        let mut has_written_buffer = false;

        // If the device rejects a shader during translation, the shader's previous version is restored. The commands
        // that were already translated may use the rejected version, so the loop then repeats.
        loop {
            let inputs = TranslationInputs {
                pipeline_revision: context.pipelines.revision(),
                deform_layout: context.resources.tables.deform_layout(),
            };
            if self.translation_inputs != inputs {
                self.translation_inputs = inputs;
                self.invalidate_all();
            }

            for (view_index, view) in plan.views().iter().enumerate() {
                let state_index = self.find_or_add_state(view.view_id(), view_index);
                let state = &mut self.states[state_index];
                state.target().check_depth_precision(plan.required_depth_bits(view))?;
                state.begin_upload(context.device.submissions.latest_upload());
                if plan.is_view_dirty(view) || !state.is_up_to_date || state.has_host_texture_shadows {
                    has_written_buffer |=
                        state.update_from_view(plan, view, queue, encoder, context, &self.placeholder_maps)?;
                }
                state.upload_index = self.upload_index;
            }

            if context.pipelines.revision() == inputs.pipeline_revision {
                return Ok(has_written_buffer);
            }
        }
    }

    /// Makes the next upload of each view write its buffer and translate its draws again.
    pub fn invalidate_all(&mut self) {
        for state in &mut self.states {
            state.is_up_to_date = false;
        }
    }

    /// Releases the GPU memory of every view. Their targets and debug cameras are kept.
    pub fn release(&mut self) {
        for state in &mut self.states {
            state.release();
        }
    }

    /// Returns the index of the state of `view_id`, and adds a state if the view is new. The search starts at
    /// `expected_index` and wraps around, because hosts usually pass their views in the same order every frame.
    fn find_or_add_state(&mut self, view_id: &ViewId, expected_index: usize) -> usize {
        let state_count = self.states.len();
        let start_index = expected_index.min(state_count);
        for state_index in (start_index..state_count).chain(0..start_index) {
            if self.states[state_index].view_id == *view_id {
                return state_index;
            }
        }

        self.states.push(ViewState::new(view_id.clone(), self.default_target));
        state_count
    }
}
