//! Translates the draws of a plan into command lists, and omits commands that would not change the GL state.
//!
//! The draws of a pass are split into runs, in which all draws use one [`MaterialBinding`]. A run first sets the
//! program, the textures and the per-material uniforms. Each draw call then sets its per-object uniforms, its pipeline
//! state and its vertex array. A merged draw is one draw call if the program can hold the whole batch. Everything
//! else is one draw call per object, because the host's shaders do not support instancing.

use super::command_list::{Command, CommandList};
use super::cpu_deform;
use super::pipeline_state::PipelineState;
use super::staging::{BatchKey, FaceState, FrameStaging, UniformKey};
use super::uniform_writer::{DrawObjects, UniformWriter};
use crate::binding::{
    BindingCache, BindingContext, BindingKey, DrawFeatures, HostInputs, MaterialBinding, UniformSource, ViewUniforms,
    WorldOrigin,
};
use crate::context::GlContext;
use crate::diagnostics::Reason;
use crate::error::{Error, ResourceId};
use crate::program::UniformStorage;
use crate::resources::{GeometryCache, GeometrySource, SamplerCache, TextureCache};
use std::ops::Range;
use std::rc::Rc;
use throng::backend::{InstanceFaces, InstanceId, MeshInfo, PlanReader, PoolId, VertexLayout, ViewPlan};
use throng::{Camera, Cull, Draw, MeshId, Pass, Topology};

/// Records the views of one plan.
pub(crate) struct Recorder<'a> {
    pub gl: &'a Rc<GlContext>,
    pub plan: &'a PlanReader<'a>,
    pub host_inputs: &'a HostInputs,
    pub bindings: &'a mut BindingCache,
    pub geometry: &'a mut GeometryCache,
    pub textures: &'a mut TextureCache,
    pub samplers: &'a mut SamplerCache,
    pub staging: &'a mut FrameStaging,
}

/// The inputs that are common to all runs of a view.
struct ViewInputs<'a> {
    camera: &'a Camera,
    /// The uniforms for shaders with [`WorldOrigin::Scene`].
    scene_space_uniforms: ViewUniforms,
    /// The uniforms for shaders with [`WorldOrigin::Camera`].
    camera_relative_uniforms: ViewUniforms,
}

/// The inputs that are common to all draws of a run.
struct RunInputs<'a> {
    binding_key: BindingKey,
    binding: &'a MaterialBinding,
    uniform_writer: UniformWriter<'a>,
    /// The pipeline state for an object that is not mirrored and uses the material's cull mode.
    base_state: PipelineState,
}

/// One part of one object, which is drawn from the unmerged copy of its mesh.
struct UnbatchedObject {
    instance_id: InstanceId,
    mesh: MeshId,
    pool: PoolId,
    layout: VertexLayout,
    /// The mesh's range in the index buffer of `pool`.
    index_range: Range<u32>,
    is_mirrored: bool,
}

/// The parameters of one GL draw call.
struct DrawCall {
    geometry_source: GeometrySource,
    topology: Topology,
    index_range: Range<u32>,
    face_state: FaceState,
}

impl<'a> Recorder<'a> {
    /// Replaces `pass_lists` with one command list for each pass of `view`. Existing lists are reused.
    pub fn record_view(&mut self, view: &ViewPlan, pass_lists: &mut Vec<CommandList>) -> Result<(), Error> {
        profiling::scope!("record");
        let view_inputs = ViewInputs {
            camera: view.camera(),
            scene_space_uniforms: ViewUniforms::new(self.plan, view, WorldOrigin::Scene),
            camera_relative_uniforms: ViewUniforms::new(self.plan, view, WorldOrigin::Camera),
        };

        self.staging.instance_ids.clear();
        for instance_ids in view.instance_id_slices() {
            self.staging.instance_ids.extend_from_slice(instance_ids);
        }

        pass_lists.resize_with(view.passes().count(), CommandList::default);
        for ((pass, draws), list) in view.passes().zip(pass_lists) {
            list.clear();
            self.staging.state_cache.clear();
            for run_draws in draws.chunk_by(is_same_run) {
                self.record_run(&view_inputs, pass, run_draws, list)?;
            }
        }
        Ok(())
    }

    /// Links the program that `draw` needs in `pass`, and caches its binding, without recording anything.
    pub fn precompile_draw(&mut self, pass: &Pass, draw: &Draw) -> Result<(), Error> {
        self.get_or_create_binding(self.create_binding_key(pass, draw))?;
        Ok(())
    }

    fn create_binding_key(&self, pass: &Pass, draw: &Draw) -> BindingKey {
        BindingKey {
            material: draw.material,
            page: draw.page,
            features: DrawFeatures {
                is_skinned: is_skinned(draw),
                is_fading: draw.fading,
                has_fog: self.plan.environment().fog.is_some(),
            },
            is_override: pass.material.is_some(),
            is_merged: draw.layout.is_merged,
        }
    }

    fn get_or_create_binding(&mut self, key: BindingKey) -> Result<Rc<MaterialBinding>, Error> {
        let context = BindingContext {
            gl: self.gl,
            plan: self.plan,
            host_inputs: self.host_inputs,
            textures: self.textures,
            samplers: self.samplers,
        };
        self.bindings.get_or_create(key, context)
    }

    /// Appends the commands for `draws` to `list`, and counts their diagnostics. `draws` is a run: a nonempty sequence
    /// of consecutive draws that use the same `MaterialBinding`.
    fn record_run(
        &mut self,
        view: &ViewInputs,
        pass: &Pass,
        draws: &[Draw],
        list: &mut CommandList,
    ) -> Result<(), Error> {
        let binding_key = self.create_binding_key(pass, &draws[0]);
        let binding = self.get_or_create_binding(binding_key)?;

        let view_uniforms = match binding.world_origin {
            WorldOrigin::Scene => &view.scene_space_uniforms,
            WorldOrigin::Camera => &view.camera_relative_uniforms,
        };
        let mut render_state = binding.render_state;
        render_state.color_write &= !pass.depth_only;
        let run = RunInputs {
            binding_key,
            binding: &binding,
            uniform_writer: UniformWriter {
                view: view_uniforms,
                page: self.plan.page_reader(binding_key.page),
                host_inputs: self.host_inputs,
            },
            base_state: PipelineState {
                render_state,
                is_reversed_z: view.camera.is_reversed_z(),
                is_front_clockwise: view.camera.is_mirrored(),
            },
        };

        let previous_draw_count = list.draw_count();
        self.record_material_resources(&binding, list);
        self.record_per_material_uniforms(&run, list);
        let split_object_count = self.record_draws(&run, draws, list)?;
        let run_draw_count = list.draw_count() - previous_draw_count;

        let diagnostics = &mut self.staging.diagnostics;
        for reason in &binding.diagnostics {
            diagnostics.count_draws(binding.material, reason, run_draw_count);
        }
        if split_object_count > 0
            && let Some(reason) = &binding.capacity_diagnostic
        {
            diagnostics.count_draws(binding.material, reason, split_object_count);
        }
        if let Some(reason) = draws[0].unmerged {
            diagnostics.count_unmerged_draws(binding.material, reason, run_draw_count);
        }
        Ok(())
    }

    /// Binds the program, the textures and the host's uniform buffers of `binding`.
    fn record_material_resources(&mut self, binding: &MaterialBinding, list: &mut CommandList) {
        let state_cache = &mut self.staging.state_cache;
        state_cache.face_state = None;
        if !list.is_program_current(&binding.program) {
            list.use_program(&binding.program);
            state_cache.geometry_source = None;
        }

        for (unit, &texture) in binding.textures.iter().enumerate() {
            match state_cache.textures.get_mut(unit) {
                Some(bound_texture) if *bound_texture == texture => continue,
                Some(bound_texture) => *bound_texture = texture,
                None => state_cache.textures.push(texture),
            }
            list.commands.push(Command::BindTexture { unit: unit as u32, binding: texture });
        }
        list.texture_unit_count = state_cache.textures.len() as u32;

        for block in &binding.blocks {
            list.commands.push(Command::BindUniformBuffer { binding_index: block.binding_index, buffer: block.buffer });
        }
    }

    /// Sets the uniforms that are constant within the run, except for those that already have the right value.
    fn record_per_material_uniforms(&mut self, run: &RunInputs, list: &mut CommandList) {
        let program = &*run.binding.program;
        let cached_values = &mut self.staging.state_cache.uniform_values;

        // A uniform that is per-object in this binding may be per-material in another binding of the same program.
        // The run overwrites it, so its cached value becomes invalid.
        for uniform_binding in &run.binding.per_object_uniforms {
            cached_values.remove(&UniformKey { program_id: program.id, uniform_index: uniform_binding.uniform_index });
        }

        for uniform_binding in &run.binding.per_material_uniforms {
            let uniform_index = uniform_binding.uniform_index;
            let key = UniformKey { program_id: program.id, uniform_index };
            if let UniformSource::Viewport { first_component } = uniform_binding.source {
                cached_values.remove(&key);
                list.commands.push(Command::SetViewportUniform {
                    uniform_index: uniform_index as u32,
                    first_component: first_component as u32,
                });
                continue;
            }

            // Compute the value for slot 0, and copy it to the other slots if the batch id indexes the uniform.
            let uniform = &program.reflection.uniforms[uniform_index];
            let words = &mut list.uniform_words;
            let start = words.len();
            let first_slot_end = start + uniform.words_per_object();
            words.resize(first_slot_end, 0);
            let output = &mut words[start..];
            run.uniform_writer.write_uniform(uniform, &uniform_binding.source, DrawObjects::PLACEHOLDER, output);
            for _ in 1..uniform.slot_count.unwrap_or(1) {
                words.extend_from_within(start..first_slot_end);
            }

            let cached_range = cached_values.entry(key).or_default();
            if words[cached_range.clone()] == words[start..] {
                words.truncate(start);
            } else {
                *cached_range = start..words.len();
                list.set_uniform(uniform_index, cached_range.clone());
            }
        }
    }

    /// Records the draw calls of a run. Returns the number of merged objects that were drawn one at a time, because
    /// their batch exceeds the capacity of the program.
    fn record_draws(&mut self, run: &RunInputs, draws: &[Draw], list: &mut CommandList) -> Result<usize, Error> {
        let mut split_object_count = 0;
        // This is the pool of the batch whose values are currently in the per-object uniforms.
        let mut current_batch = None;

        for draw in draws {
            let Some(index_stream) = draw.index_stream else {
                self.record_unmerged_draw(run, draw, list)?;
                continue;
            };

            let pool = draw.pool;
            let Some(slot_rows) = self.plan.merged_rows(pool) else {
                return Err(Error::MissingResource(ResourceId::Pool(pool)));
            };
            if slot_rows.len() > run.binding.max_batch_size {
                split_object_count += self.record_split_draw(run, draw, list)?;
                current_batch = None;
                continue;
            }

            if current_batch != Some(pool) {
                self.record_batch_uniforms(run, pool, slot_rows, list);
                current_batch = Some(pool);
            }
            // The index stream already reverses the winding of mirrored objects.
            let draw_call = DrawCall {
                geometry_source: GeometrySource::Merged { pool, index_stream },
                topology: draw.layout.topology,
                index_range: draw.indices.clone(),
                face_state: FaceState { is_mirrored: false, cull_mode: run.base_state.render_state.cull },
            };
            self.record_draw_call(run, draw_call, list)?;
        }
        Ok(split_object_count)
    }

    /// Records one draw call for each instance of an unmerged draw.
    #[inline]
    fn record_unmerged_draw(&mut self, run: &RunInputs, draw: &Draw, list: &mut CommandList) -> Result<(), Error> {
        for instance_index in draw.instances.clone() {
            let object = UnbatchedObject {
                instance_id: InstanceId(self.staging.instance_ids[instance_index as usize]),
                mesh: draw.mesh,
                pool: draw.pool,
                layout: draw.layout,
                index_range: draw.indices.clone(),
                is_mirrored: draw.mirrored,
            };
            self.record_unbatched_object(run, &object, list)?;
        }
        Ok(())
    }

    /// Records one draw call for each object of a merged draw, and returns the number of objects.
    fn record_split_draw(&mut self, run: &RunInputs, draw: &Draw, list: &mut CommandList) -> Result<usize, Error> {
        let mut object_count = 0;
        for instance in self.plan.merged_instances(draw) {
            let mesh_info = self.find_mesh(instance.mesh)?;
            let object = UnbatchedObject {
                instance_id: InstanceId(instance.id),
                mesh: instance.mesh,
                pool: mesh_info.pool,
                layout: mesh_info.layout,
                index_range: mesh_info.index_range,
                is_mirrored: instance.mirrored,
            };
            self.record_unbatched_object(run, &object, list)?;
            object_count += 1;
        }
        Ok(object_count)
    }

    /// Records the uniforms and the draw call of one object, and deforms its mesh on the CPU if the program cannot.
    #[inline]
    fn record_unbatched_object(
        &mut self,
        run: &RunInputs,
        object: &UnbatchedObject,
        list: &mut CommandList,
    ) -> Result<(), Error> {
        // A program that cannot dither switches between the two levels of detail halfway through the fade.
        let instance_id = object.instance_id;
        if run.binding_key.features.is_fading && !run.binding.supports_lod_fade && !is_dominant_lod(instance_id) {
            return Ok(());
        }

        let cull_mode = match instance_id.faces() {
            InstanceFaces::Material => run.base_state.render_state.cull,
            InstanceFaces::BackOnly => Cull::Front,
            InstanceFaces::FrontOnly => Cull::Back,
        };
        let mut draw_call = DrawCall {
            geometry_source: GeometrySource::Unmerged { pool: object.pool },
            topology: object.layout.topology,
            index_range: object.index_range.clone(),
            face_state: FaceState { is_mirrored: object.is_mirrored, cull_mode },
        };

        // If the CPU skins the mesh, the joint count stays 0, so that the shader's palette is the identity.
        let mut joint_count = 0;
        if object.layout.is_deformable() {
            let mesh_info = self.find_mesh(object.mesh)?;
            let pose = run.uniform_writer.page.pose(instance_id.row());
            if let Some(reason) = cpu_deform::find_fallback_reason(&pose, &mesh_info, run.binding.max_joint_count) {
                let FrameStaging { deform_scratch, deformed_geometry, diagnostics, .. } = &mut *self.staging;
                cpu_deform::deform_vertices(&pose, &mesh_info, deform_scratch);
                draw_call.geometry_source = GeometrySource::CpuDeformed;
                draw_call.index_range = deformed_geometry.append_mesh(deform_scratch, &mesh_info.mesh.indices);
                diagnostics.count_draws(run.binding.material, &Reason::CpuDeformed(reason), 1);
            } else {
                joint_count = mesh_info.joint_count;
            }
        }

        self.record_per_object_uniforms(run, DrawObjects { instance_ids: &[instance_id.0], joint_count }, list);
        self.record_draw_call(run, draw_call, list)
    }

    /// Sets the per-object uniforms for the merged batch in `pool`. `slot_rows` has the page row of each batch slot.
    /// If the batch is transparent and occurred earlier in the pass, the earlier commands are copied.
    fn record_batch_uniforms(&mut self, run: &RunInputs, pool: PoolId, slot_rows: &[u32], list: &mut CommandList) {
        let key = BatchKey { binding_key: run.binding_key, pool };
        let is_transparent = run.base_state.render_state.is_transparent();
        if is_transparent && let Some(command_range) = self.staging.state_cache.batch_commands.get(&key) {
            list.commands.extend_from_within(command_range.clone());
            return;
        }

        let first_command = list.commands.len();
        self.record_per_object_uniforms(run, DrawObjects { instance_ids: slot_rows, joint_count: 0 }, list);
        if is_transparent {
            self.staging.state_cache.batch_commands.insert(key, first_command..list.commands.len());
        }
    }

    /// Sets the per-object uniforms for `objects`. If the program has a batch block (`DynamicBatchUBO`), this stages
    /// and binds a new copy of the block. Uniforms in the default block are stored in `list`.
    #[inline(always)]
    fn record_per_object_uniforms(&mut self, run: &RunInputs, objects: DrawObjects, list: &mut CommandList) {
        let reflection = &run.binding.program.reflection;
        let block_words = &mut self.staging.batch_block_words;

        let mut block_start = 0;
        if reflection.batch_block_words > 0 {
            block_start = block_words.len().next_multiple_of(self.gl.block_alignment_words);
            block_words.resize(block_start + reflection.batch_block_words, 0);
            list.commands.push(Command::BindBatchBlock { word_offset: block_start as u32 });
        }

        for uniform_binding in &run.binding.per_object_uniforms {
            let uniform = &reflection.uniforms[uniform_binding.uniform_index];
            let output = match uniform.storage {
                UniformStorage::BatchBlock { word_offset } => &mut block_words[block_start + word_offset..],
                UniformStorage::DefaultBlock(_) => {
                    let start = list.uniform_words.len();
                    let end = start + objects.instance_ids.len() * uniform.words_per_object();
                    list.uniform_words.resize(end, 0);
                    list.set_uniform(uniform_binding.uniform_index, start..end);
                    &mut list.uniform_words[start..]
                }
            };
            run.uniform_writer.write_uniform(uniform, &uniform_binding.source, objects, output);
        }
    }

    /// Records `draw_call`, preceded by its pipeline state and its vertex array if they have changed.
    #[inline(always)]
    fn record_draw_call(&mut self, run: &RunInputs, draw_call: DrawCall, list: &mut CommandList) -> Result<(), Error> {
        let DrawCall { geometry_source, topology, index_range, face_state } = draw_call;
        let state_cache = &mut self.staging.state_cache;

        if state_cache.face_state != Some(face_state) {
            state_cache.face_state = Some(face_state);
            let mut state = run.base_state;
            state.is_front_clockwise ^= face_state.is_mirrored;
            state.render_state.cull = face_state.cull_mode;
            list.set_pipeline_state(state);
        }
        if state_cache.geometry_source != Some(geometry_source) {
            state_cache.geometry_source = Some(geometry_source);
            let vertex_array =
                self.geometry.get_or_create_vertex_array(self.gl, geometry_source, &run.binding.program)?;
            list.bind_vertex_array(vertex_array);
        }

        list.draw_elements(topology, index_range);
        Ok(())
    }

    fn find_mesh(&self, mesh: MeshId) -> Result<MeshInfo<'a>, Error> {
        self.plan.mesh(mesh).ok_or(Error::MissingResource(ResourceId::Mesh(mesh)))
    }
}

/// Returns true if two draws of a pass have the same binding and the same reason for not being merged.
#[inline]
fn is_same_run(first: &Draw, second: &Draw) -> bool {
    first.material == second.material
        && first.page == second.page
        && first.fading == second.fading
        && is_skinned(first) == is_skinned(second)
        && first.unmerged == second.unmerged
}

/// Returns true if the vertex layout of `draw` has joint indices and weights.
#[inline]
fn is_skinned(draw: &Draw) -> bool {
    draw.layout.joint_set_count > 0
}

/// Returns true for the level of detail that covers more pixels in a cross-fade. That is the level that fades out
/// during the first half of the fade, and the level that fades in during the second half.
#[inline]
fn is_dominant_lod(instance_id: InstanceId) -> bool {
    let is_first_half = instance_id.fade() < InstanceId::FADE_STEPS / 2;
    is_first_half == instance_id.is_fading_out()
}
