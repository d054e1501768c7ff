//! The backend's entry point: [`Renderer`] uploads a plan, and [`Frame`] draws it.

use crate::binding::{BindingCache, HostInputs, Scope};
use crate::buffer::Buffer;
use crate::context::GlContext;
use crate::diagnostics::Note;
use crate::error::Error;
use crate::frame::{CommandList, FrameStaging, Recorder};
use crate::program::{Interface, SourceVariant};
use crate::resources::{GeometryCache, SamplerCache, TextureCache};
use crate::settings::Settings;
use crate::shader::Shader;
use rustc_hash::FxHashSet;
use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;
use throng::backend::{CommitToken, DrawListId, PendingUploads, PlanReader, UploadKind, ViewId};
use throng::{Limits, MaterialId, Plan, TextureId, View};
use throng_glsl::kanzi;

/// The number of uniform buffers for batch blocks (`DynamicBatchUBO`). Frames use them in rotation, because some
/// drivers stall on a write to a buffer that the GPU is still reading.
const BATCH_BLOCK_BUFFER_COUNT: usize = 3;

/// The command lists of one view.
#[derive(Default)]
struct RecordedView {
    view_id: ViewId,
    /// One list for each pass, in pass order.
    pass_lists: Vec<CommandList>,
}

/// Draws one scene in one OpenGL ES context, and owns the GL objects for that scene.
pub struct Renderer {
    gl: Rc<GlContext>,
    host_inputs: HostInputs,
    bindings: BindingCache,
    geometry: GeometryCache,
    textures: TextureCache,
    samplers: SamplerCache,
    staging: FrameStaging,
    /// The ring of uniform buffers for batch blocks. The last one belongs to `recorded_views`.
    batch_block_buffers: VecDeque<Buffer>,
    /// The views of the last upload. The list is empty if that upload failed.
    recorded_views: Vec<RecordedView>,
    /// Identifies the last plan whose uploads were executed completely.
    commit_token: CommitToken,
    /// The limits of the last plan. The batching capabilities, which bindings depend on, change only with them.
    scene_limits: Option<Limits>,
    /// True if a binding or a uniform value has changed since `recorded_views` was recorded.
    is_recording_dirty: bool,
    /// True if a shader may have been dropped, so that the next upload should delete its programs.
    may_have_unused_programs: bool,
}

impl Renderer {
    /// Creates a renderer for an OpenGL ES context of version 3.0 or later.
    ///
    /// # Errors
    ///
    /// Returns [`Error::UnsupportedVersion`] if the context is desktop OpenGL, or is older than OpenGL ES 3.0.
    ///
    /// # Safety
    ///
    /// The context must be current during this call, and whenever the renderer or one of its frames is used or dropped.
    pub unsafe fn new(context: Arc<glow::Context>) -> Result<Self, Error> {
        Ok(Self {
            // SAFETY: The caller guarantees that the context is current whenever the renderer is used or dropped.
            gl: unsafe { GlContext::new(context) }?,
            host_inputs: HostInputs::default(),
            bindings: BindingCache::new()?,
            geometry: GeometryCache::default(),
            textures: TextureCache::default(),
            samplers: SamplerCache::default(),
            staging: FrameStaging::default(),
            batch_block_buffers: VecDeque::new(),
            recorded_views: Vec::new(),
            commit_token: CommitToken::default(),
            scene_limits: None,
            is_recording_dirty: true,
            may_have_unused_programs: false,
        })
    }

    /// Switches to a new context after a context loss, without any call on the old context.
    ///
    /// The settings, shaders and uniform values are preserved, and the next upload recreates the scene's resources.
    /// The host must set its own textures and buffers again.
    ///
    /// # Errors
    ///
    /// Returns [`Error::UnsupportedVersion`] if the context is desktop OpenGL, or is older than OpenGL ES 3.0.
    ///
    /// # Safety
    ///
    /// The requirements of [`new`](Self::new) apply to the new context.
    #[doc(alias = "restore_context")]
    pub unsafe fn restore(&mut self, context: Arc<glow::Context>) -> Result<(), Error> {
        self.gl.mark_lost();

        // SAFETY: The caller guarantees that the new context is current whenever the renderer is used or dropped.
        let mut restored = unsafe { Self::new(context) }?;
        restored.bindings.settings = self.bindings.settings;
        restored.host_inputs.shaders = std::mem::take(&mut self.host_inputs.shaders);
        restored.host_inputs.uniform_values = std::mem::take(&mut self.host_inputs.uniform_values);
        *self = restored;
        Ok(())
    }

    /// Drops the renderer without any GL call. Use this if its context has been lost or destroyed.
    #[doc(alias = "abandon_context")]
    pub fn abandon(self) {
        self.gl.mark_lost();
    }

    /// The limits to create a scene with. They have Kanzi's default Batch Uniform Count of 25 as the batch size.
    pub fn limits(&self) -> Limits {
        Limits {
            max_texture_size: self.gl.max_texture_size,
            max_texture_layers: self.gl.max_texture_layers,
            compressions: self.gl.compressions,
            batch_size: Some(kanzi::DEFAULT_COUNT),
            ..Limits::default()
        }
    }

    /// Replaces the settings. They take effect in the next upload.
    pub fn set_settings(&mut self, settings: Settings) {
        self.bindings.settings = settings;
        self.invalidate_bindings(Scope::Global);
    }

    /// Sets the shader that `material` is drawn with. `None` selects the built-in shader, which is the default.
    pub fn set_shader(&mut self, material: MaterialId, shader: Option<&Shader>) {
        let previous_shader = match shader {
            Some(shader) => self.host_inputs.shaders.insert(material, shader.clone()),
            None => self.host_inputs.shaders.remove(&material),
        };
        self.may_have_unused_programs |= previous_shader.is_some();
        self.invalidate_bindings(Scope::Material(material));
    }

    /// Sets the value of the uniform `name` for `material`, or for all materials if `material` is `None`.
    ///
    /// `components` lists the scalars of all array elements, with matrices in column-major order. A member of a struct
    /// is set by its full name, such as `Lights[1].color`.
    pub fn set_uniform<T: Copy + Into<f64>>(
        &mut self,
        material: impl Into<Option<MaterialId>>,
        name: &str,
        components: &[T],
    ) {
        let scope = Scope::from(material.into());
        let value = components.iter().map(|&component| component.into()).collect();
        let previous_value = self.host_inputs.uniform_values.insert(scope, name, value);
        self.is_recording_dirty = true;

        // A binding depends on the existence and the length of a value, but not on its components.
        if previous_value.is_none_or(|previous| previous.len() != components.len()) {
            self.invalidate_bindings(scope);
        }
    }

    /// Sets the texture of the sampler `sampler_name` for `material`, or for all materials if `material` is `None`.
    /// The texture is sampled with its own parameters, without a sampler object.
    ///
    /// # Safety
    ///
    /// The target of `texture` must match the type of the sampler, and `texture` must exist while it is drawn with.
    pub unsafe fn set_texture(
        &mut self,
        material: impl Into<Option<MaterialId>>,
        sampler_name: &str,
        texture: glow::Texture,
    ) {
        let scope = Scope::from(material.into());
        if self.host_inputs.sampler_textures.insert(scope, sampler_name, texture) != Some(texture) {
            self.invalidate_bindings(scope);
        }
    }

    /// Sets the buffer of the uniform block `block_name` for `material`, or for all materials if `material` is `None`.
    /// This does not apply to `DynamicBatchUBO`, which the renderer fills.
    ///
    /// # Safety
    ///
    /// `buffer` must be at least as large as the block, and must exist while it is drawn with.
    #[doc(alias = "set_uniform_buffer")]
    pub unsafe fn set_block(
        &mut self,
        material: impl Into<Option<MaterialId>>,
        block_name: &str,
        buffer: glow::Buffer,
    ) {
        let scope = Scope::from(material.into());
        if self.host_inputs.block_buffers.insert(scope, block_name, buffer) != Some(buffer) {
            self.invalidate_bindings(scope);
        }
    }

    /// Sets the GL texture for a handle from [`Scene::add_host_texture`](throng::Scene::add_host_texture).
    ///
    /// # Safety
    ///
    /// The requirements of [`set_texture`](Self::set_texture) apply.
    pub unsafe fn set_host_texture(&mut self, texture_id: TextureId, texture: glow::Texture) {
        if self.host_inputs.external_textures.insert(texture_id, texture) != Some(texture) {
            self.invalidate_bindings(Scope::Global);
        }
    }

    /// Links `shader`, and returns the inputs that it needs to draw one object.
    ///
    /// # Errors
    ///
    /// - [`Error::CompilationFailed`] if the driver rejects the shader.
    /// - [`Error::Glsl`] if its unbatched variant cannot be preprocessed.
    /// - [`Error::ObjectCreationFailed`] if the driver cannot create a shader or program object.
    #[doc(alias = "reflect_shader")]
    pub fn interface(&mut self, shader: &Shader) -> Result<Interface, Error> {
        // The shader may never be assigned to a material.
        self.may_have_unused_programs = true;

        // The original is linked too, so that errors in its batching code are reported.
        let programs = &mut self.bindings.programs;
        programs.get_or_link(&self.gl, shader, SourceVariant::Original, &[])?;
        let unbatched_program = programs.get_or_link(&self.gl, shader, SourceVariant::Unbatched, &[])?;
        Ok(Interface::from_reflection(&unbatched_program.reflection))
    }

    /// Links every program that the plan's views may need for the scene's current objects, visible or not, so that no
    /// later frame waits for the shader compiler. The plan is not committed, and can still be uploaded.
    ///
    /// # Errors
    ///
    /// Returns the errors of [`upload`](Self::upload), and [`Error::Scene`] if the core cannot list a view's draws.
    #[doc(alias = "precompile")]
    pub fn warm_up(&mut self, plan: &mut Plan) -> Result<(), Error> {
        self.apply_uploads(&plan.prepare_uploads(&self.commit_token))?;

        for view_index in 0..plan.reader().views().len() {
            let variants = plan.collect_pipeline_variants(view_index)?;
            let view = &plan.reader().views()[view_index];
            let mut recorder = self.create_recorder(plan.reader());
            for variant in variants {
                // This backend draws no shadow cascades.
                if let DrawListId::Pass(pass_index) = variant.list
                    && let Some((pass, _)) = view.passes().nth(pass_index)
                {
                    recorder.precompile_draw(pass, &variant.draw)?;
                }
            }
        }
        Ok(())
    }

    /// Executes the uploads of `plan`, records the passes of its views, and commits it.
    ///
    /// # Errors
    ///
    /// After an error, nothing can be drawn until an upload succeeds. The scene's changes remain pending.
    ///
    /// - [`Error::OutOfMemory`], [`Error::LimitExceeded`], [`Error::UnsupportedCompression`] or
    ///   [`Error::ObjectCreationFailed`] if a GL object cannot be created.
    /// - [`Error::CompilationFailed`] or [`Error::Glsl`] if the shader of a visible material is invalid.
    /// - [`Error::MissingPositionAttribute`], [`Error::MissingObjectMatrix`], [`Error::TypeMismatch`] or
    ///   [`Error::MissingHostTexture`] if an input of such a shader cannot be bound.
    /// - [`Error::MissingResource`] if the plan is inconsistent.
    pub fn upload(&mut self, plan: Plan) -> Result<Frame<'_>, Error> {
        profiling::scope!("upload");
        let upload = plan.begin_upload(&self.commit_token);
        if let Err(error) = self.apply_uploads(&upload).and_then(|()| self.record_views(&upload)) {
            self.recorded_views.clear();
            return Err(error);
        }
        self.commit_token = upload.commit();
        Ok(Frame { renderer: self })
    }

    /// The diagnostics of the last upload: the slow paths that each material used, and the inputs that had no value.
    #[doc(alias = "diagnostics")]
    pub fn notes(&self) -> Vec<Note> {
        self.staging.diagnostics.to_notes()
    }

    /// The number of GL draw calls in all passes of the last upload. It is greater than the plan's draw count if
    /// objects were drawn one at a time.
    #[doc(alias = "draw_call_count")]
    pub fn draw_calls(&self) -> usize {
        self.recorded_views.iter().flat_map(|view| &view.pass_lists).map(CommandList::draw_count).sum()
    }

    /// The total size of the renderer's vertex buffers, index buffers and `DynamicBatchUBO` buffers, in bytes.
    pub fn buffer_bytes(&self) -> usize {
        self.geometry.buffer_bytes() + self.batch_block_buffers.iter().map(Buffer::size_bytes).sum::<usize>()
    }

    /// The number of programs that the renderer has tried to link in this context. If it increases during an upload,
    /// that frame waited for the shader compiler; [`warm_up`](Self::warm_up) prevents that.
    pub fn linked_program_count(&self) -> usize {
        self.bindings.programs.link_count() as usize
    }

    /// Discards the cached bindings of the materials in `scope`, so that the next upload resolves their inputs again.
    fn invalidate_bindings(&mut self, scope: Scope) {
        self.bindings.invalidate_materials(|material| scope == Scope::Global || scope == Scope::Material(material));
        self.is_recording_dirty = true;
    }

    /// Updates the GL buffers and textures, and discards the cached state that the scene's changes invalidate.
    fn apply_uploads(&mut self, uploads: &PendingUploads) -> Result<(), Error> {
        if uploads.kind() == UploadKind::Full {
            self.release_scene_resources();
        }
        self.invalidate_changed_bindings(uploads);

        if uploads.has_removals() {
            let previous_shader_count = self.host_inputs.shaders.len();
            self.host_inputs.evict_removed(uploads);
            self.may_have_unused_programs |= self.host_inputs.shaders.len() < previous_shader_count;
        }
        if self.may_have_unused_programs {
            self.may_have_unused_programs = false;
            self.bindings.programs.evict_unused();
            self.geometry.clear_vertex_arrays();
        }

        self.textures.apply_uploads(&self.gl, uploads)?;
        self.geometry.apply_uploads(&self.gl, uploads)
    }

    /// Deletes the scene's buffers, textures and samplers. The commit token is reset too, so that the previous scene
    /// gets a full upload even if the current upload fails.
    fn release_scene_resources(&mut self) {
        self.commit_token = CommitToken::default();
        self.geometry = GeometryCache::default();
        self.textures = TextureCache::default();
        self.samplers = SamplerCache::default();
    }

    /// Discards the bindings of edited materials. All bindings are discarded if they may refer to a deleted resource,
    /// or if the scene's limits have changed.
    fn invalidate_changed_bindings(&mut self, uploads: &PendingUploads) {
        let limits = Some(uploads.limits());
        if uploads.kind() == UploadKind::Full || uploads.has_removals() || limits != self.scene_limits {
            self.scene_limits = limits;
            self.invalidate_bindings(Scope::Global);
        } else if uploads.changed_materials().next().is_some() {
            let changed_materials: FxHashSet<_> = uploads.changed_materials().collect();
            self.bindings.invalidate_materials(|material| changed_materials.contains(&material));
            self.is_recording_dirty = true;
        }
    }

    /// Records the command lists of all views, and uploads the data that recording stages. If neither the plan nor
    /// the host's inputs have changed, the previous lists are kept.
    fn record_views(&mut self, uploads: &PendingUploads) -> Result<(), Error> {
        let views = uploads.views();
        let recorded_ids = self.recorded_views.iter().map(|recorded| &recorded.view_id);
        let has_same_views = recorded_ids.eq(views.iter().map(|view| view.view_id()));
        if !self.is_recording_dirty && has_same_views && !uploads.plan().changed() {
            return Ok(());
        }
        self.is_recording_dirty = false;
        self.staging.clear();

        // The lists are moved out of `self` while the recorder borrows it.
        let mut recorded_views = std::mem::take(&mut self.recorded_views);
        recorded_views.resize_with(views.len(), RecordedView::default);
        let mut recorder = self.create_recorder(uploads);
        for (view, recorded) in views.iter().zip(&mut recorded_views) {
            recorded.view_id.clone_from(view.view_id());
            recorder.record_view(view, &mut recorded.pass_lists)?;
        }
        self.recorded_views = recorded_views;

        self.geometry.upload_deformed(&self.staging.deformed_geometry)?;
        self.upload_batch_blocks()
    }

    /// Writes the staged batch blocks into the least recently used buffer of the ring, which becomes its last.
    fn upload_batch_blocks(&mut self) -> Result<(), Error> {
        if self.staging.batch_block_words.is_empty() {
            return Ok(());
        }

        let mut buffer = if self.batch_block_buffers.len() == BATCH_BLOCK_BUFFER_COUNT
            && let Some(oldest_buffer) = self.batch_block_buffers.pop_front()
        {
            oldest_buffer
        } else {
            Buffer::new(&self.gl, 0, glow::DYNAMIC_DRAW)?
        };
        buffer.replace_contents(&self.staging.batch_block_words)?;
        self.batch_block_buffers.push_back(buffer);
        Ok(())
    }

    fn create_recorder<'a>(&'a mut self, plan: &'a PlanReader<'a>) -> Recorder<'a> {
        let Self { gl, host_inputs, bindings, geometry, textures, samplers, staging, .. } = self;
        Recorder { gl, plan, host_inputs, bindings, geometry, textures, samplers, staging }
    }
}

/// An uploaded plan. It draws into the framebuffer and the viewport that the host has set, and `docs/gles.md` lists
/// the GL state after drawing.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    renderer: &'a Renderer,
}

impl Frame<'_> {
    /// Draws all passes of `view`, in order.
    ///
    /// # Errors
    ///
    /// Returns [`Error::ViewNotUploaded`] if `view` was not in the plan.
    pub fn draw(&self, view: &View) -> Result<(), Error> {
        for list in self.find_pass_lists(view)? {
            self.replay_list(list);
        }
        Ok(())
    }

    /// Draws one pass of `view`. The host can draw, or change the framebuffer, between passes.
    ///
    /// # Errors
    ///
    /// - [`Error::ViewNotUploaded`] if `view` was not in the plan.
    /// - [`Error::PassOutOfRange`] if `pass_index` is not less than the view's pass count.
    pub fn draw_pass(&self, view: &View, pass_index: usize) -> Result<(), Error> {
        let pass_lists = self.find_pass_lists(view)?;
        let pass_count = pass_lists.len();
        let list = pass_lists.get(pass_index).ok_or(Error::PassOutOfRange { pass_index, pass_count })?;
        self.replay_list(list);
        Ok(())
    }

    /// Returns the command list of each pass of `view`.
    fn find_pass_lists(&self, view: &View) -> Result<&[CommandList], Error> {
        let view_id = view.id();
        match self.renderer.recorded_views.iter().find(|recorded| recorded.view_id == view_id) {
            Some(recorded) => Ok(&recorded.pass_lists),
            None => Err(Error::ViewNotUploaded),
        }
    }

    /// Executes a list that [`find_pass_lists`](Self::find_pass_lists) returned.
    fn replay_list(&self, list: &CommandList) {
        let batch_block_buffer = self.renderer.batch_block_buffers.back().map(Buffer::handle);
        // SAFETY: The context is current. The frame borrows the renderer, so no buffer has changed since the upload.
        unsafe { list.replay(&self.renderer.gl, batch_block_buffer) };
    }
}
