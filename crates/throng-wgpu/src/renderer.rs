//! The renderer: the public entry point, which sequences uploads, warm-up and error recovery.

use crate::commands::RenderContext;
use crate::device::DeviceContext;
use crate::error::Error;
use crate::frame::Frame;
use crate::pick::{Pick, PickRequest};
use crate::pipelines::{PassKey, PipelineCache, PipelineKey, Refusal};
use crate::resources::{
    SceneResources, TextureStore, max_texture_layer_count, select_deform_layout, supported_compressions,
};
use crate::target::Target;
use crate::tier::Tier;
use crate::tint::Tint;
use crate::views::ViewStore;
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;
use throng::backend::{CommitToken, DrawListId, PendingUploads, PlanReader, SceneId, UploadKind};
use throng::{Camera, Limits, Plan, TextureId, View};

/// The pipelines that a warm-up builds.
#[derive(Clone, Copy, PartialEq, Eq)]
enum WarmUpKind {
    /// The pipelines of the views' passes and shadow cascades.
    Drawing,
    /// The pipelines with which a pick repeats the views' passes.
    Picking,
}

/// Holds the GPU copy of one scene on one device, and executes that scene's plans.
///
/// After the device is lost, create a new renderer. Its first upload transfers the whole scene.
pub struct Renderer {
    adapter: wgpu::Adapter,
    context: DeviceContext,
    resources: SceneResources,
    pipelines: PipelineCache,
    views: ViewStore,
    /// The scene whose ids are the keys of `resources` and `pipelines`.
    scene_id: SceneId,
    /// The host textures that were set since the latest plan. They belong to the scene of the next plan, so they are
    /// kept if that plan is of another scene.
    pending_host_textures: FxHashMap<TextureId, wgpu::TextureView>,
    /// The token of the latest plan that this renderer committed. The default token requests a full upload.
    commit_token: CommitToken,
    /// The number of objects that the scene had spawned at the latest successful upload.
    spawn_count: u64,
}

impl Renderer {
    /// Creates a renderer on the highest tier that `device` supports, for render passes that match `target`.
    ///
    /// # Errors
    ///
    /// Returns the errors of [`with_tier`](Self::with_tier).
    pub fn new(adapter: &wgpu::Adapter, device: &wgpu::Device, target: Target) -> Result<Self, Error> {
        Self::with_tier(adapter, device, target, Tier::detect(adapter, &device.limits()))
    }

    /// Creates a renderer on `tier`, for render passes that match `target`.
    ///
    /// # Errors
    ///
    /// - [`Error::UnsupportedDevice`] if `device` does not support `tier`.
    /// - [`Error::Target`] if `device` cannot render to `target`.
    /// - [`Error::OutOfMemory`] or [`Error::Validation`] if `device` is out of memory or is lost.
    pub fn with_tier(
        adapter: &wgpu::Adapter,
        device: &wgpu::Device,
        target: Target,
        tier: Tier,
    ) -> Result<Self, Error> {
        tier.check_support(adapter, &device.limits())?;
        target.validate(adapter, device)?;

        let context = DeviceContext::new(device, tier)?;
        let views = ViewStore::new(&context, target)?;
        Ok(Self {
            adapter: adapter.clone(),
            context,
            resources: SceneResources::default(),
            pipelines: PipelineCache::default(),
            views,
            scene_id: SceneId::default(),
            pending_host_textures: FxHashMap::default(),
            commit_token: CommitToken::default(),
            spawn_count: 0,
        })
    }

    /// The tier that the renderer uses.
    pub fn tier(&self) -> Tier {
        self.context.tier
    }

    /// The limits to pass to [`Scene::new`](throng::Scene::new). The page size does not exceed the default, which
    /// suits both tiers on every device.
    pub fn limits(&self) -> Limits {
        let device_limits = &self.context.limits;
        Limits {
            page_texels: self.context.max_table_texels().min(Limits::default().page_texels.into()) as u32,
            max_texture_size: device_limits.max_texture_dimension_2d,
            max_texture_layers: max_texture_layer_count(device_limits),
            compressions: supported_compressions(&self.context.device),
            max_buffer_bytes: device_limits.max_buffer_size,
            batch_size: None,
            depth_bits: Some(self.views.default_target().depth_bits()),
        }
    }

    /// Sets the target of `view`, which takes effect at the next upload. If `target` has fewer depth bits than the
    /// renderer's own target, the view must use `Culling::Frustum`.
    ///
    /// # Errors
    ///
    /// Returns [`Error::Target`] if the device cannot render to `target`.
    pub fn set_target(&mut self, view: &View, target: Target) -> Result<(), Error> {
        target.validate(&self.adapter, &self.context.device)?;
        self.views.get_or_create_state(&view.id()).set_target(target);
        Ok(())
    }

    /// Renders the draws of `view` from the debug camera `observer`, which shows what the view has culled. `None`
    /// restores the view's own camera. The change takes effect at the next upload.
    ///
    /// Levels of detail, shadows, fog and specular highlights are still computed for the view's own camera.
    #[doc(alias = "set_debug_camera")]
    pub fn set_observer(&mut self, view: &View, observer: Option<Camera>) {
        self.views.get_or_create_state(&view.id()).set_debug_camera(observer);
    }

    /// Sets the texture that materials sample for `id`, a handle from
    /// [`Scene::add_host_texture`](throng::Scene::add_host_texture). It can be replaced at any time.
    ///
    /// # Errors
    ///
    /// - [`Error::HostTexture`] unless `view` is a 2D view of a filterable texture that has one layer, one sample and
    ///   the `TEXTURE_BINDING` usage.
    /// - [`Error::OutOfMemory`] or [`Error::Validation`] if the device is out of memory or is lost.
    pub fn set_host_texture(&mut self, id: TextureId, view: &wgpu::TextureView) -> Result<(), Error> {
        let resources = &mut self.resources;
        resources.textures.set_host_texture(&self.context, id, view)?;
        self.pending_host_textures.insert(id, view.clone());
        resources.materials.rebind_texture(&self.context, id, &mut resources.textures, &self.pipelines)
    }

    /// Builds every pipeline that the plan's views can need for the objects that are now in the scene, including
    /// objects that are hidden or culled, and their mirrored and cross-fading variants. To include a material that no
    /// object uses yet, spawn a hidden object with it.
    ///
    /// # Errors
    ///
    /// - [`Error::Shader`], [`Error::MissingProperty`] or [`Error::PipelineCreation`] if a pipeline cannot be built.
    /// - [`Error::Target`] if a material uses the stencil test and a view's target has no stencil.
    /// - [`Error::Scene`] if the plan cannot list its draws.
    /// - [`Error::Validation`] if the device is lost.
    #[doc(alias = "precompile_pipelines")]
    pub fn warm_up(&mut self, plan: &mut Plan) -> Result<(), Error> {
        self.with_error_scope(|renderer| {
            renderer.resources.tables.warm_up(&renderer.context);
            renderer.build_pipelines(plan, WarmUpKind::Drawing)
        })
    }

    /// Builds every pipeline that [`pick`](Self::pick) can need for the plan's views.
    ///
    /// # Errors
    ///
    /// Returns the errors of [`warm_up`](Self::warm_up).
    pub fn warm_up_picking(&mut self, plan: &mut Plan) -> Result<(), Error> {
        self.with_error_scope(|renderer| renderer.build_pipelines(plan, WarmUpKind::Picking))
    }

    /// Returns the replacement shaders that have failed since the previous call.
    ///
    /// The device first compiles a shader when an upload, a warm-up or a pick needs a pipeline for it. If the device
    /// rejects the shader, that call continues with the previous version.
    #[doc(alias = "take_shader_errors")]
    pub fn take_refusals(&mut self) -> Vec<Refusal> {
        self.pipelines.take_refusals()
    }

    /// Injects allocation failures, to test how a host handles [`Error::OutOfMemory`]. After `count` further
    /// allocations of GPU memory, every allocation fails. Pass `usize::MAX` to restore normal behavior.
    #[doc(alias = "fail_allocations_after")]
    pub fn ration_allocations(&mut self, count: usize) {
        self.context.error_scopes.fail_allocations_after(count);
    }

    /// The total number of render pipelines that have been built for materials. If it increases during a frame, that
    /// frame waited for the shader compiler.
    #[doc(alias = "pipeline_build_count")]
    pub fn pipelines_built(&self) -> usize {
        self.pipelines.build_count()
    }

    /// Executes the uploads of `plan`, records its shadow passes into `encoder`, and returns the frame to draw.
    ///
    /// Submit `encoder` no later than the passes that draw the frame. The encoders of different uploads can be the
    /// same, and can be submitted in any order or dropped. An upload is fastest if all earlier frames have been
    /// submitted. Otherwise it allocates new copies of its views and of the resources that it changes.
    ///
    /// # Errors
    ///
    /// After any error, the plan's changes remain pending, and the scene's next plan contains them.
    ///
    /// - [`Error::OutOfMemory`] if an allocation fails, or [`Error::Validation`] if the device is lost. The renderer
    ///   then releases its copy of the scene, and the next upload is a full one.
    /// - [`Error::StagingBuffer`] if the device is lost, or the queue cannot stage a view's data.
    /// - [`Error::LimitExceeded`] or [`Error::UnsupportedDevice`] if the scene's limits exceed the device's.
    /// - [`Error::Target`] if a view's target lacks the depth precision or the stencil that the view needs.
    /// - [`Error::HostTextureMissing`] if a visible material's host texture has not been set.
    /// - [`Error::Shader`], [`Error::MissingProperty`] or [`Error::PipelineCreation`] if a pipeline cannot be built.
    pub fn upload(
        &mut self,
        queue: &wgpu::Queue,
        encoder: &mut wgpu::CommandEncoder,
        plan: Plan,
    ) -> Result<Frame<'_>, Error> {
        profiling::scope!("upload");
        self.context.submissions.begin_upload(encoder);
        self.views.begin_upload();

        let upload = plan.begin_upload(&self.commit_token);
        if let Err(error) = self.with_error_scope(|renderer| renderer.execute_uploads(queue, encoder, &upload)) {
            self.recover_from_failed_upload(queue, &error);
            return Err(error);
        }

        self.spawn_count = upload.spawn_count();
        self.commit_token = upload.commit();
        Ok(Frame { views: &self.views, resources: &self.resources, submissions: &self.context.submissions })
    }

    /// Starts a query for the object under `pixel` in `view`, as of the latest upload. `size` is the view's width and
    /// height in pixels, and `pixel` is relative to its top left. Submit that upload's encoder before this call.
    ///
    /// # Errors
    ///
    /// - [`Error::ViewNotUploaded`] if the latest upload did not contain `view`.
    /// - [`Error::UploadNotSubmitted`] if the encoder of the latest upload has not been submitted.
    /// - [`Error::PixelOutOfRange`] if `pixel` is not within `size`.
    /// - [`Error::PipelineCreation`] if the device rejects a pick pipeline.
    /// - [`Error::OutOfMemory`] or [`Error::Validation`] if the device is out of memory or is lost.
    pub fn pick(&mut self, queue: &wgpu::Queue, view: &View, pixel: [u32; 2], size: [u32; 2]) -> Result<Pick, Error> {
        let request =
            PickRequest { pixel, view_size: size, scene_id: self.scene_id.clone(), spawn_count: self.spawn_count };
        self.with_error_scope(|renderer| {
            let state = renderer.views.find_uploaded_state(view)?;
            if !renderer.context.submissions.latest_upload().is_submitted() {
                return Err(Error::UploadNotSubmitted);
            }
            let mut context = RenderContext {
                device: &renderer.context,
                resources: &renderer.resources,
                pipelines: &mut renderer.pipelines,
            };
            Pick::submit(request, state, queue, &mut context, renderer.views.placeholder_maps())
        })
    }

    /// Records draws of `view`, or pieces of them, into `pass` with one flat color each, as of the latest upload.
    /// `tints` must be sorted by pass and draw.
    ///
    /// It sets the same state as [`Frame::draw`] and also the blend constant. Its pipelines are built on first use.
    ///
    /// # Errors
    ///
    /// - [`Error::ViewNotUploaded`] if the latest upload did not contain `view`.
    /// - [`Error::UploadNotSubmitted`] if the encoder of the latest upload was dropped.
    /// - [`Error::Tint`] if `tints` is not sorted, or a tint is not within a draw of `view`.
    /// - [`Error::PipelineCreation`] if the device rejects a tint pipeline.
    #[doc(alias = "draw_debug_colors")]
    pub fn draw_tinted(&mut self, view: &View, tints: &[Tint], pass: &mut wgpu::RenderPass) -> Result<(), Error> {
        let state = self.views.find_uploaded_state(view)?;
        self.context.submissions.track_pass(pass)?;
        let mut context =
            RenderContext { device: &self.context, resources: &self.resources, pipelines: &mut self.pipelines };
        state.record_tints(tints, &mut context, pass)
    }

    /// Runs `operation` in a validation error scope. A captured error takes precedence over the operation's result.
    ///
    /// Resources that a lost device creates are invalid, and wgpu panics if one is used outside an error scope.
    fn with_error_scope<T>(&mut self, operation: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        let scope = self.context.error_scopes.push(wgpu::ErrorFilter::Validation);
        let result = operation(self);
        match scope.pop() {
            Some(error) => Err(Error::Validation { message: error.to_string() }),
            None => result,
        }
    }

    /// Uploads the scene's changes and then the views. Materials bind textures, and views use all other resources,
    /// which determines the order.
    fn execute_uploads(
        &mut self,
        queue: &wgpu::Queue,
        encoder: &mut wgpu::CommandEncoder,
        uploads: &PendingUploads,
    ) -> Result<(), Error> {
        self.bind_scene(uploads)?;
        if uploads.kind() == UploadKind::Full {
            self.release_scene_resources();
        }

        let context = &self.context;
        let resources = &mut self.resources;
        for texture_id in resources.textures.upload_changes(context, queue, uploads)? {
            resources.materials.rebind_texture(context, texture_id, &mut resources.textures, &self.pipelines)?;
        }
        resources.geometry.upload_changes(context, queue, uploads)?;
        resources.materials.upload_changes(context, queue, uploads, &mut resources.textures, &mut self.pipelines)?;
        resources.tables.upload_changes(context, queue, encoder, uploads)?;

        let mut render_context = RenderContext { device: context, resources, pipelines: &mut self.pipelines };
        let has_written_buffer = self.views.upload_views(uploads, queue, encoder, &mut render_context)?;

        // The write of a view's buffer fails on a lost device, so only an upload without one needs a separate test.
        if !has_written_buffer {
            context.check_device(queue)?;
        }
        Ok(())
    }

    /// Restores a state from which the next upload can succeed, after an upload failed with `error`.
    fn recover_from_failed_upload(&mut self, queue: &wgpu::Queue, error: &Error) {
        if matches!(error, Error::OutOfMemory | Error::Validation { .. }) {
            // Everything is released, because the next upload could fail again before it reaches the assets that the
            // host has removed in order to free memory.
            self.release_scene_resources();
            self.views.release();

            // Pending queue writes keep their buffers and textures alive until the next submission.
            queue.submit([]);
        }

        // No view of a failed upload can be drawn, including those that were completed.
        self.views.invalidate_all();
    }

    /// Makes the scene of `plan` the renderer's scene. If it is another scene than before, everything that is stored by
    /// id is released, because two scenes can use equal ids.
    fn bind_scene(&mut self, plan: &PlanReader) -> Result<(), Error> {
        let scene_id = plan.scene_id();
        if self.scene_id != scene_id {
            self.scene_id = scene_id;
            self.release_scene_resources();
            self.pipelines.evict_unused_custom_classes(std::iter::empty());

            self.resources.textures = TextureStore::default();
            for (&id, view) in &self.pending_host_textures {
                self.resources.textures.set_host_texture(&self.context, id, view)?;
            }
        }
        self.pending_host_textures.clear();
        Ok(())
    }

    /// Releases the GPU copy of the scene, and makes the next upload a full one.
    fn release_scene_resources(&mut self) {
        self.commit_token = CommitToken::default();
        self.resources.release();
        self.views.invalidate_all();
    }

    /// Builds the pipelines of `kind` for every view of `plan`.
    fn build_pipelines(&mut self, plan: &mut Plan, kind: WarmUpKind) -> Result<(), Error> {
        self.bind_scene(plan.reader())?;

        // A change of a shader's active version discards the pipelines that were built for it, so the loop then
        // repeats.
        loop {
            let initial_revision = self.pipelines.revision();
            for view_index in 0..plan.reader().views().len() {
                self.build_view_pipelines(plan, view_index, kind)?;
            }
            if self.pipelines.revision() == initial_revision {
                return Ok(());
            }
        }
    }

    /// Builds the pipelines of `kind` for every draw that the view at `view_index` in `plan` can produce.
    fn build_view_pipelines(&mut self, plan: &mut Plan, view_index: usize, kind: WarmUpKind) -> Result<(), Error> {
        let variants = plan.collect_pipeline_variants(view_index)?;
        let plan = plan.reader();
        let view = &plan.views()[view_index];
        let deform_layout = select_deform_layout(&self.context, plan);
        let state = self.views.get_or_create_state(view.view_id());
        let pass_keys: Vec<PassKey> =
            view.passes().map(|(pass, _)| state.compute_pass_key(view, pass, deform_layout)).collect();

        let mut class_ids = FxHashMap::default();
        for variant in variants {
            let pass_key = match (variant.list, kind) {
                (DrawListId::Pass(pass_index), WarmUpKind::Drawing) => pass_keys[pass_index],
                (DrawListId::Pass(pass_index), WarmUpKind::Picking) => pass_keys[pass_index].to_pick(),
                (DrawListId::Cascade(_), WarmUpKind::Drawing) => PassKey::for_shadow_map(deform_layout),
                (DrawListId::Cascade(_), WarmUpKind::Picking) => continue,
            };

            let material_id = variant.draw.material;
            let class_id = match class_ids.entry(material_id) {
                Entry::Occupied(entry) => *entry.get(),
                Entry::Vacant(entry) => {
                    *entry.insert(self.pipelines.resolve_material_class(&self.context, plan, material_id)?)
                }
            };
            let key = PipelineKey::from_draw(&variant.draw, pass_key, plan)?;
            self.pipelines.get_or_build_pipeline(&self.context, class_id, &key)?;
        }
        Ok(())
    }
}
