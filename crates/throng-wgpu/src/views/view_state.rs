//! Uploads one view, translates its draws, and renders its shadow maps.
//!
//! All per-frame data of a view is in one buffer, so that it takes one write:
//!
//! ```text
//! | camera's uniform block | one uniform block for each cascade | instance ids |
//! ```

use super::shadow_maps::{ShadowMapSize, ShadowMaps};
use crate::commands::{CommandList, RenderContext, ViewBinding};
use crate::device::{BufferRing, DeviceContext, TableLayout, UploadStatus, stage_write};
use crate::error::Error;
use crate::pipelines::{PassKey, PassKind};
use crate::resources::{SceneResources, TextureStore};
use crate::target::Target;
use crate::tint::{Tint, validate_tint_list};
use bytemuck::{Zeroable, bytes_of};
use std::sync::Arc;
use throng::backend::{PlanReader, ViewId, ViewPlan};
use throng::glam::Mat4;
use throng::{Camera, Pass};
use throng_shading::ViewUniform;
use wgpu::BufferUsages;

/// The largest `min_uniform_buffer_offset_alignment` that WebGPU allows, so it suits every device.
const UNIFORM_ALIGNMENT: u64 = 256;

/// The number of bytes from the start of one uniform block to the start of the next.
const UNIFORM_BLOCK_STRIDE: u64 = (size_of::<ViewUniform>() as u64).next_multiple_of(UNIFORM_ALIGNMENT);

/// The index of the uniform block with which the view's passes are drawn.
const CAMERA_BLOCK_INDEX: usize = 0;

/// The index of the uniform block of cascade 0. The other cascades follow it.
const FIRST_CASCADE_BLOCK_INDEX: usize = 1;

/// The GPU resources and the cached commands of one view.
pub(crate) struct ViewState {
    pub(super) view_id: ViewId,
    target: Target,
    /// The camera from which the view's draws are rendered for debugging, if it is not the view's own.
    debug_camera: Option<Camera>,
    /// True if the fields below match the view as it was in the latest committed plan that contained it.
    pub(super) is_up_to_date: bool,
    /// True if the shape of a shadow can depend on a host texture. The plan does not report changes to those, so every
    /// upload renders the shadow maps.
    pub(super) has_host_texture_shadows: bool,
    /// The index of the latest upload that contained the view.
    pub(super) upload_index: u64,
    /// The latest upload that used `frame_buffers` and `shadow_maps`. No earlier upload that used them is pending.
    last_upload: Option<Arc<UploadStatus>>,
    /// The contents of the camera's uniform block.
    uniform: ViewUniform,
    /// The result of `compute_color_pass_key` when the command lists were translated, or `None` before that.
    translated_key: Option<PassKey>,
    pass_commands: Vec<CommandList>,
    cascade_commands: Vec<CommandList>,
    /// The per-frame buffers. Each has one bind group for each of its uniform blocks.
    frame_buffers: BufferRing<Vec<wgpu::BindGroup>>,
    shadow_maps: Option<ShadowMaps>,
}

impl ViewState {
    pub(super) fn new(view_id: ViewId, target: Target) -> Self {
        Self {
            view_id,
            target,
            debug_camera: None,
            is_up_to_date: false,
            has_host_texture_shadows: false,
            upload_index: 0,
            last_upload: None,
            uniform: ViewUniform::zeroed(),
            translated_key: None,
            pass_commands: Vec::new(),
            cascade_commands: Vec::new(),
            frame_buffers: BufferRing::default(),
            shadow_maps: None,
        }
    }

    pub fn target(&self) -> Target {
        self.target
    }

    /// Sets the target. If it differs, the view cannot be drawn until its next upload.
    pub fn set_target(&mut self, target: Target) {
        if self.target != target {
            self.target = target;
            self.is_up_to_date = false;
        }
    }

    /// Sets the debug camera. If it differs, the view cannot be drawn until its next upload.
    pub fn set_debug_camera(&mut self, camera: Option<Camera>) {
        if self.debug_camera != camera {
            self.debug_camera = camera;
            self.is_up_to_date = false;
        }
    }

    /// The contents of the camera's uniform block in the latest upload.
    pub fn uniform(&self) -> &ViewUniform {
        &self.uniform
    }

    /// The command list of each of the view's passes, in order.
    pub fn pass_commands(&self) -> &[CommandList] {
        &self.pass_commands
    }

    /// Returns true if the commands were translated for a camera whose far plane is at depth 0.
    pub fn is_reversed_z(&self) -> bool {
        self.translated_key.is_some_and(|key| key.is_reversed_z)
    }

    /// Releases the view's buffers and shadow maps. The next upload recreates them.
    pub(super) fn release(&mut self) {
        self.is_up_to_date = false;
        self.frame_buffers = BufferRing::default();
        self.shadow_maps = None;
    }

    /// Makes the view's buffers and shadow maps safe for `upload` to reuse and to overwrite.
    pub(super) fn begin_upload(&mut self, upload: &Arc<UploadStatus>) {
        let Some(previous_upload) = self.last_upload.replace(upload.clone()) else { return };
        if Arc::ptr_eq(&previous_upload, upload) {
            return;
        }

        if previous_upload.is_pending() {
            self.release();
        } else if !previous_upload.is_submitted() {
            // The shadow passes were dropped with their encoder.
            self.is_up_to_date = false;
        }
    }

    /// Returns the key of `pass`, which is one of the passes of `view`.
    pub fn compute_pass_key(&self, view: &ViewPlan, pass: &Pass, deform_layout: TableLayout) -> PassKey {
        let mut key = self.compute_color_pass_key(view, deform_layout);
        key.has_override_material = pass.material.is_some();
        if pass.depth_only {
            key.kind = PassKind::DepthOnly;
        }
        key
    }

    /// Returns the key of a pass of `view` that writes color and has no override material.
    fn compute_color_pass_key(&self, view: &ViewPlan, deform_layout: TableLayout) -> PassKey {
        let camera = self.debug_camera.as_ref().unwrap_or(view.camera());
        PassKey {
            target: self.target,
            kind: PassKind::Color { has_shadows: view.shadows().is_some() },
            is_reversed_z: camera.is_reversed_z(),
            is_camera_mirrored: camera.is_mirrored(),
            has_override_material: false,
            deform_layout,
        }
    }

    /// Uploads `view`, translates its draws, and records its shadow passes into `encoder`. The upload and the
    /// translation are each skipped if their inputs are unchanged. After an error, the view is not up to date.
    ///
    /// Returns true if it wrote the view's buffer.
    pub(super) fn update_from_view(
        &mut self,
        plan: &PlanReader,
        view: &ViewPlan,
        queue: &wgpu::Queue,
        encoder: &mut wgpu::CommandEncoder,
        context: &mut RenderContext,
        placeholder_maps: &ShadowMaps,
    ) -> Result<bool, Error> {
        profiling::scope!("upload view");
        let draws_changed = !self.is_up_to_date || view.has_dirty_draws();
        self.is_up_to_date = false;
        self.resize_shadow_maps(context.device, view)?;

        let mut uniform = ViewUniform::new(plan, view);
        if let Some(debug_camera) = &self.debug_camera {
            uniform.clip_from_relative = compute_debug_clip_transform(view.camera(), debug_camera);
        }
        let should_write_buffer = draws_changed
            || self.frame_buffers.current_slot().is_none()
            || bytes_of(&uniform) != bytes_of(&self.uniform);
        if should_write_buffer {
            self.uniform = uniform;
            self.write_frame_buffer(context.device, queue, view, placeholder_maps)?;
        }

        let color_pass_key = self.compute_color_pass_key(view, context.resources.tables.deform_layout());
        if draws_changed || self.translated_key != Some(color_pass_key) {
            self.translated_key = Some(color_pass_key);
            self.translate_draws(plan, view, context)?;
        }

        self.has_host_texture_shadows = has_host_texture_shadows(plan, view, &context.resources.textures);
        self.record_shadow_passes(context.resources, encoder)?;
        self.is_up_to_date = true;
        Ok(should_write_buffer)
    }

    /// Recreates or releases the shadow maps if the view's resolution or cascade count has changed.
    fn resize_shadow_maps(&mut self, context: &DeviceContext, view: &ViewPlan) -> Result<(), Error> {
        let size =
            view.shadows().map(|shadows| ShadowMapSize { resolution: shadows.size, cascade_count: shadows.cascades });
        if self.shadow_maps.as_ref().map(ShadowMaps::size) == size {
            return Ok(());
        }

        self.shadow_maps = match size {
            Some(size) => Some(ShadowMaps::new(context, size)?),
            None => None,
        };
        // The bind groups of the frame buffers refer to the old maps.
        self.frame_buffers = BufferRing::default();
        Ok(())
    }

    /// The number of uniform blocks at the start of a frame buffer.
    fn uniform_block_count(&self) -> usize {
        let cascade_count = self.shadow_maps.as_ref().map_or(0, |maps| maps.size().cascade_count);
        FIRST_CASCADE_BLOCK_INDEX + cascade_count as usize
    }

    /// Writes the uniform blocks and the instance ids to the next buffer of the ring.
    fn write_frame_buffer(
        &mut self,
        context: &DeviceContext,
        queue: &wgpu::Queue,
        view: &ViewPlan,
        placeholder_maps: &ShadowMaps,
    ) -> Result<(), Error> {
        let block_count = self.uniform_block_count();
        let instance_ids_offset = compute_block_offset(block_count);
        let byte_count = instance_ids_offset + view.instance_id_slices().map(size_of_val).sum::<usize>() as u64;

        // A cascade's pass renders to the shadow maps, so its bind group must not contain them.
        let camera_maps = self.shadow_maps.as_ref().unwrap_or(placeholder_maps);
        let create_bind_groups = |buffer: &wgpu::Buffer| {
            let mut bind_groups = Vec::with_capacity(block_count);
            for block_index in 0..block_count {
                let maps = if block_index == CAMERA_BLOCK_INDEX { camera_maps } else { placeholder_maps };
                bind_groups.push(maps.create_view_bind_group(context, buffer, compute_block_offset(block_index)));
            }
            bind_groups
        };

        // wgpu cannot bind an empty slice, so the buffer has capacity for one more instance id than the view has.
        let min_capacity = byte_count + size_of::<u32>() as u64;
        let usage = BufferUsages::UNIFORM | BufferUsages::VERTEX;
        let slot = self.frame_buffers.acquire_next_slot(context, min_capacity, usage, create_bind_groups)?;

        let mut staging = stage_write(queue, &slot.buffer, byte_count)?;
        let mut write_bytes = |byte_offset: u64, bytes: &[u8]| {
            let start = byte_offset as usize;
            staging.slice(start..start + bytes.len()).copy_from_slice(bytes);
        };

        write_bytes(compute_block_offset(CAMERA_BLOCK_INDEX), bytes_of(&self.uniform));
        for block_index in FIRST_CASCADE_BLOCK_INDEX..block_count {
            // A cascade's block differs from the camera's only in its projection.
            let mut cascade_uniform = self.uniform;
            cascade_uniform.clip_from_relative =
                self.uniform.cascade_clip_from_relative[block_index - FIRST_CASCADE_BLOCK_INDEX];
            write_bytes(compute_block_offset(block_index), bytes_of(&cascade_uniform));
        }

        let mut byte_offset = instance_ids_offset;
        for instance_ids in view.instance_id_slices() {
            write_bytes(byte_offset, bytemuck::cast_slice(instance_ids));
            byte_offset += size_of_val(instance_ids) as u64;
        }
        Ok(())
    }

    /// Translates the draws of every pass and every cascade of `view`, and reuses the lists' allocations.
    fn translate_draws(
        &mut self,
        plan: &PlanReader,
        view: &ViewPlan,
        context: &mut RenderContext,
    ) -> Result<(), Error> {
        let deform_layout = context.resources.tables.deform_layout();

        self.pass_commands.resize_with(view.passes().count(), CommandList::default);
        for (pass_index, (pass, draws)) in view.passes().enumerate() {
            let pass_key = self.compute_pass_key(view, pass, deform_layout);
            self.pass_commands[pass_index].translate_draws(draws, pass_key, plan, context)?;
        }

        let shadow_key = PassKey::for_shadow_map(deform_layout);
        self.cascade_commands.resize_with(view.cascades().count(), CommandList::default);
        for (commands, (_, draws)) in self.cascade_commands.iter_mut().zip(view.cascades()) {
            commands.translate_draws(draws, shadow_key, plan, context)?;
        }
        Ok(())
    }

    /// Records one render pass for each shadow cascade.
    fn record_shadow_passes(
        &self,
        resources: &SceneResources,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Result<(), Error> {
        let Some(shadow_maps) = &self.shadow_maps else { return Ok(()) };
        for (cascade_index, commands) in self.cascade_commands.iter().enumerate() {
            let binding = self.find_block_binding(FIRST_CASCADE_BLOCK_INDEX + cascade_index)?;
            commands.record(resources, binding, &mut shadow_maps.begin_cascade_pass(encoder, cascade_index))?;
        }
        Ok(())
    }

    /// Returns the binding with which the view's passes are drawn.
    pub fn find_camera_binding(&self) -> Result<ViewBinding<'_>, Error> {
        self.find_block_binding(CAMERA_BLOCK_INDEX)
    }

    /// Returns the bind group of one uniform block of the current frame buffer, with that buffer's instance ids.
    fn find_block_binding(&self, block_index: usize) -> Result<ViewBinding<'_>, Error> {
        let Some(slot) = self.frame_buffers.current_slot() else { return Err(Error::ViewNotUploaded) };
        Ok(ViewBinding {
            bind_group: &slot.bind_groups[block_index],
            instance_ids: slot.buffer.slice(compute_block_offset(self.uniform_block_count())..),
        })
    }

    /// Records `tints` into `pass`. Nothing is recorded unless every tint is valid.
    pub fn record_tints(
        &self,
        tints: &[Tint],
        context: &mut RenderContext,
        pass: &mut wgpu::RenderPass,
    ) -> Result<(), Error> {
        validate_tint_list(tints, self.pass_commands.len())?;
        let mut tint_lists = Vec::new();
        for (pass_index, commands) in self.pass_commands.iter().enumerate() {
            tint_lists.push(commands.to_tint_list(pass_index, tints, context)?);
        }

        let binding = self.find_camera_binding()?;
        for commands in &tint_lists {
            commands.record(context.resources, binding, pass)?;
        }
        Ok(())
    }
}

/// Returns true if a shadow caster of `view` has a host texture that its alpha or its custom shader can read.
fn has_host_texture_shadows(plan: &PlanReader, view: &ViewPlan, textures: &TextureStore) -> bool {
    if !textures.has_host_textures() {
        return false;
    }
    let draws = view.cascades().flat_map(|(_, draws)| draws);
    draws.filter_map(|draw| plan.material(draw.material)).any(|material| {
        let can_read_maps =
            material.alpha_cutoff.is_some() || material.state.is_transparent() || material.shader.is_some();
        can_read_maps && material.maps().iter().flatten().any(|map| textures.is_host_texture(map.texture))
    })
}

/// Returns the byte offset of a uniform block in a frame buffer.
fn compute_block_offset(block_index: usize) -> u64 {
    block_index as u64 * UNIFORM_BLOCK_STRIDE
}

/// Returns the transform from positions relative to `view_camera` to the clip space of `debug_camera`.
fn compute_debug_clip_transform(view_camera: &Camera, debug_camera: &Camera) -> Mat4 {
    let camera_offset = (view_camera.position - debug_camera.position).as_vec3();
    debug_camera.clip_from_relative() * Mat4::from_translation(camera_offset)
}
