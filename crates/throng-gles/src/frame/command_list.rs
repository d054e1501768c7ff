//! The recorded commands of one pass, and their replay as GL calls.

use super::pipeline_state::PipelineState;
use crate::context::WORD_BYTES;
use crate::program::{Program, UniformStorage};
use crate::resources::{IndexFormat, TextureUnitBinding, VertexArray};
use glow::HasContext;
use std::ops::Range;
use std::rc::Rc;
use throng::Topology;
use throng_glsl::kanzi::BATCH_BLOCK_BINDING;

/// One state change or draw call. Large operands are stored in the [`CommandList`], so that a command is small.
#[derive(Clone, Copy)]
pub(super) enum Command {
    /// Makes an entry of [`CommandList::programs`] the current program.
    UseProgram { program_index: u32 },
    /// Binds an entry of [`CommandList::vertex_arrays`], and sets its constant attributes if they differ from those of
    /// the previous entry.
    BindVertexArray { vertex_array_index: u32, has_new_constants: bool },
    /// Applies an entry of [`CommandList::pipeline_states`].
    SetPipelineState { state_index: u32 },
    /// Binds a texture and a sampler object to a texture unit.
    BindTexture { unit: u32, binding: TextureUnitBinding },
    /// Binds a whole buffer to a uniform block binding.
    BindUniformBuffer { binding_index: u32, buffer: glow::Buffer },
    /// Binds the current program's `DynamicBatchUBO` to the range of the frame's uniform buffer at `word_offset`.
    BindBatchBlock { word_offset: u32 },
    /// Sets a uniform of the current program to the range `start..end` of [`CommandList::uniform_words`].
    SetUniform { uniform_index: u32, start: u32, end: u32 },
    /// Sets a uniform of the current program to the components of `GL_VIEWPORT` from `first_component` on.
    SetViewportUniform { uniform_index: u32, first_component: u32 },
    /// Draws a range of the bound index buffer. `mode` is a GL primitive type, such as `GL_TRIANGLES`.
    DrawElements { mode: u32, first_index: u32, index_count: u32 },
}

/// The commands of one pass. The list keeps its programs and vertex arrays alive, and can be replayed many times.
#[derive(Default)]
pub(crate) struct CommandList {
    pub(super) commands: Vec<Command>,
    /// The tightly packed values of the [`Command::SetUniform`] commands.
    pub(super) uniform_words: Vec<u32>,
    /// The number of texture units that the commands bind, starting at unit 0.
    pub(super) texture_unit_count: u32,
    programs: Vec<Rc<Program>>,
    vertex_arrays: Vec<Rc<VertexArray>>,
    pipeline_states: Vec<PipelineState>,
    draw_count: usize,
}

impl CommandList {
    /// The number of draw calls in one replay.
    pub fn draw_count(&self) -> usize {
        self.draw_count
    }

    /// Removes all commands, and keeps the allocations for the next recording.
    pub(super) fn clear(&mut self) {
        self.commands.clear();
        self.uniform_words.clear();
        self.texture_unit_count = 0;
        self.programs.clear();
        self.vertex_arrays.clear();
        self.pipeline_states.clear();
        self.draw_count = 0;
    }

    /// Returns true if the last `UseProgram` command in the list selects `program`. This does not query the GL state.
    #[inline]
    pub(super) fn is_program_current(&self, program: &Rc<Program>) -> bool {
        self.programs.last().is_some_and(|current| Rc::ptr_eq(current, program))
    }

    /// Appends a command that makes `program` current.
    #[inline]
    pub(super) fn use_program(&mut self, program: &Rc<Program>) {
        self.commands.push(Command::UseProgram { program_index: self.programs.len() as u32 });
        self.programs.push(program.clone());
    }

    /// Appends a command that applies `state`, unless that is already the state at the end of the list.
    #[inline]
    pub(super) fn set_pipeline_state(&mut self, state: PipelineState) {
        if self.pipeline_states.last() != Some(&state) {
            self.commands.push(Command::SetPipelineState { state_index: self.pipeline_states.len() as u32 });
            self.pipeline_states.push(state);
        }
    }

    /// Appends a command that binds `vertex_array`.
    #[inline]
    pub(super) fn bind_vertex_array(&mut self, vertex_array: &Rc<VertexArray>) {
        let vertex_array_index = self.vertex_arrays.len() as u32;
        let has_new_constants = self
            .vertex_arrays
            .last()
            .is_none_or(|previous| previous.constant_attributes != vertex_array.constant_attributes);
        self.commands.push(Command::BindVertexArray { vertex_array_index, has_new_constants });
        self.vertex_arrays.push(vertex_array.clone());
    }

    /// Appends a command that sets a uniform of the current program to `word_range` of `uniform_words`. `uniform_index`
    /// is an index into the program's `reflection.uniforms`, not a GL uniform location.
    #[inline(always)]
    pub(super) fn set_uniform(&mut self, uniform_index: usize, word_range: Range<usize>) {
        self.commands.push(Command::SetUniform {
            uniform_index: uniform_index as u32,
            start: word_range.start as u32,
            end: word_range.end as u32,
        });
    }

    /// Appends a draw call for `index_range` of the bound index buffer.
    #[inline(always)]
    pub(super) fn draw_elements(&mut self, topology: Topology, index_range: Range<u32>) {
        let mode = match topology {
            Topology::Triangles => glow::TRIANGLES,
            Topology::Lines => glow::LINES,
            Topology::Points => glow::POINTS,
        };
        let index_count = index_range.len() as u32;
        self.commands.push(Command::DrawElements { mode, first_index: index_range.start, index_count });
        self.draw_count += 1;
    }

    /// Executes the commands as GL calls. Afterward, this calls `PipelineState::restore_defaults`, unbinds the program,
    /// the vertex array and the sampler objects that were used, and activates texture unit 0. Textures and uniform
    /// buffers stay bound; `docs/gles.md` lists the full state. An empty list makes no GL call.
    ///
    /// # Safety
    ///
    /// The context must be current. `batch_block_buffer` must hold the batch blocks that were staged while this list
    /// was recorded, and the vertex and index buffers must not have changed since that upload.
    pub unsafe fn replay(&self, gl: &glow::Context, batch_block_buffer: Option<glow::Buffer>) {
        profiling::scope!("replay");
        let Some(mut current_program) = self.programs.first() else { return };
        let mut current_state = None;
        let mut index_format = IndexFormat::Uint16;

        // SAFETY: The caller guarantees that the context is current. The core keeps every index within its pool.
        unsafe {
            for command in &self.commands {
                match *command {
                    Command::DrawElements { mode, first_index, index_count } => {
                        let byte_offset = first_index as usize * index_format.size_bytes();
                        gl.draw_elements(mode, index_count as i32, index_format.gl_type(), byte_offset as i32);
                    }
                    Command::SetUniform { uniform_index, start, end } => {
                        let words = &self.uniform_words[start as usize..end as usize];
                        set_program_uniform(gl, current_program, uniform_index, words);
                    }
                    Command::BindBatchBlock { word_offset } => {
                        let offset = (word_offset as usize * WORD_BYTES) as i32;
                        let size = (current_program.reflection.batch_block_words * WORD_BYTES) as i32;
                        gl.bind_buffer_range(
                            glow::UNIFORM_BUFFER,
                            BATCH_BLOCK_BINDING,
                            batch_block_buffer,
                            offset,
                            size,
                        );
                    }
                    Command::BindVertexArray { vertex_array_index, has_new_constants } => {
                        let vertex_array = &self.vertex_arrays[vertex_array_index as usize];
                        index_format = vertex_array.index_format;
                        gl.bind_vertex_array(Some(vertex_array.object.handle));
                        if has_new_constants {
                            vertex_array.set_constant_attributes(gl);
                        }
                    }
                    Command::UseProgram { program_index } => {
                        current_program = &self.programs[program_index as usize];
                        gl.use_program(Some(current_program.object.handle));
                    }
                    Command::SetPipelineState { state_index } => {
                        let state = &self.pipeline_states[state_index as usize];
                        state.apply_changes(gl, current_state);
                        current_state = Some(state);
                    }
                    Command::BindTexture { unit, binding } => {
                        gl.active_texture(glow::TEXTURE0 + unit);
                        gl.bind_texture(binding.target, binding.texture);
                        gl.bind_sampler(unit, binding.sampler);
                    }
                    Command::BindUniformBuffer { binding_index, buffer } => {
                        gl.bind_buffer_base(glow::UNIFORM_BUFFER, binding_index, Some(buffer));
                    }
                    Command::SetViewportUniform { uniform_index, first_component } => {
                        let mut viewport = [0; 4];
                        gl.get_parameter_i32_slice(glow::VIEWPORT, &mut viewport);
                        let words = viewport.map(|component| (component as f32).to_bits());
                        set_program_uniform(gl, current_program, uniform_index, &words[first_component as usize..]);
                    }
                }
            }

            PipelineState::restore_defaults(gl);
            for unit in 0..self.texture_unit_count {
                gl.bind_sampler(unit, None);
            }
            gl.active_texture(glow::TEXTURE0);
            gl.bind_vertex_array(None);
            gl.use_program(None);
        }
    }
}

/// Sets `program.reflection.uniforms[uniform_index]` with a `glUniform*` call. `words` holds the bits of its tightly
/// packed components. Does nothing if the uniform is not in the default uniform block.
///
/// # Safety
///
/// The context must be current, and `program` must be in use.
#[inline]
unsafe fn set_program_uniform(gl: &glow::Context, program: &Program, uniform_index: u32, words: &[u32]) {
    let uniform = &program.reflection.uniforms[uniform_index as usize];
    if let UniformStorage::DefaultBlock(location) = &uniform.storage {
        // SAFETY: The caller guarantees that the context is current and that the program is in use.
        unsafe { uniform.glsl_type.set_uniform(gl, location, words) };
    }
}
