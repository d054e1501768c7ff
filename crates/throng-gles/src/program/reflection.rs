//! Queries the driver for the active attributes, uniforms, samplers and uniform blocks of a linked program.
//!
//! The "batch block" is the uniform block `DynamicBatchUBO`, which holds the per-object arrays in the UBO form of
//! batching. The backend fills it; the host provides the buffers of all other blocks.

use super::glsl_type::{GlslType, find_texture_target};
use crate::attribute::Attribute;
use crate::context::{GlContext, GlObject, WORD_BYTES};
use crate::shader::ShaderOptions;
use glow::HasContext;
use throng_glsl::kanzi::{BATCH_BLOCK, BATCH_BLOCK_BINDING};
use throng_glsl::{BatchArray, Batching};

/// The active inputs of a program. All names are those of the shader before any conversion.
#[derive(Default)]
pub(crate) struct Reflection {
    pub attributes: Vec<ActiveAttribute>,
    /// The uniforms of the default block and of the batch block, except for samplers.
    pub uniforms: Vec<ActiveUniform>,
    /// The samplers, indexed by texture unit. An array of samplers has one entry for each element.
    pub samplers: Vec<ActiveSampler>,
    /// The uniform blocks other than the batch block.
    pub host_blocks: Vec<ActiveBlock>,
    /// The size of the batch block, or 0 if the program has none.
    pub batch_block_words: usize,
}

/// A vertex attribute that a program reads.
pub(crate) struct ActiveAttribute {
    pub name: String,
    pub location: u32,
    pub glsl_type: GlslType,
    /// The mesh data that the attribute receives, or `None` if its name is not recognized.
    pub semantic: Option<Attribute>,
}

/// A scalar, vector or matrix uniform that a program reads, or an array of them.
pub(crate) struct ActiveUniform {
    pub name: String,
    /// The type of one element.
    pub glsl_type: GlslType,
    pub storage: UniformStorage,
    pub strides: UniformStrides,
    /// The number of array elements for one object. It is 1 unless the unbatched shader declares an array.
    pub elements_per_object: usize,
    /// The number of objects that the array holds, or `None` if the shader does not index it with the batch id.
    pub slot_count: Option<usize>,
}

impl ActiveUniform {
    /// The number of words in one object's value, without padding.
    #[inline(always)]
    pub fn words_per_object(&self) -> usize {
        self.elements_per_object * self.glsl_type.component_count()
    }

    /// The distance in words between the values of two consecutive objects.
    #[inline(always)]
    pub fn slot_stride(&self) -> usize {
        self.elements_per_object * self.strides.element
    }
}

/// Where a program stores a uniform.
pub(crate) enum UniformStorage {
    /// The uniform is in the default uniform block, and is set with `glUniform*`.
    DefaultBlock(glow::UniformLocation),
    /// The uniform is a member of the batch block.
    BatchBlock { word_offset: usize },
}

/// The memory layout of a uniform's value, as distances in words. A value for the default block is tightly packed and
/// column-major. The layout in the batch block is the one that the driver reports.
#[derive(Clone, Copy)]
pub(crate) struct UniformStrides {
    /// The distance between consecutive array elements.
    pub element: usize,
    /// The distance between consecutive columns of a matrix.
    pub column: usize,
    /// The distance between consecutive components of a column or a vector.
    pub row: usize,
}

/// A sampler that a program reads.
pub(crate) struct ActiveSampler {
    pub name: String,
    /// The GL type constant, such as `GL_SAMPLER_2D`.
    pub gl_type: u32,
    /// The texture target that the sampler reads, such as `GL_TEXTURE_2D`.
    pub texture_target: u32,
}

/// A uniform block whose buffer the host provides.
pub(crate) struct ActiveBlock {
    pub name: String,
    pub binding_index: u32,
}

impl Reflection {
    /// Reflects a linked program, and assigns a texture unit to each sampler and a binding index to each block.
    /// `batching` describes the source that was linked, if that is batched. No program is in use afterward.
    pub fn from_program(
        program: &GlObject<glow::Program>,
        options: &ShaderOptions,
        batching: Option<&Batching>,
    ) -> Self {
        let gl = program.context();
        // SAFETY: The context is current.
        let batch_block_index = unsafe { gl.get_uniform_block_index(program.handle, BATCH_BLOCK) };
        let reflector = Reflector { gl, program: program.handle, batching, batch_block_index };

        let mut reflection = Self { attributes: reflector.reflect_attributes(options), ..Self::default() };
        reflector.reflect_blocks(&mut reflection);
        reflector.reflect_uniforms(&mut reflection);
        reflection
    }
}

/// The inputs that all steps of reflection use.
struct Reflector<'a> {
    gl: &'a GlContext,
    program: glow::Program,
    batching: Option<&'a Batching>,
    /// The uniform block index of the batch block, if the program has one.
    batch_block_index: Option<u32>,
}

impl Reflector<'_> {
    /// Lists the active attributes. A semantic in `options` takes precedence over Kanzi's name.
    fn reflect_attributes(&self, options: &ShaderOptions) -> Vec<ActiveAttribute> {
        let Self { gl, program, .. } = *self;
        let mut attributes = Vec::new();

        // SAFETY: The context is current.
        unsafe {
            for attribute_index in 0..gl.get_active_attributes(program) {
                let Some(active) = gl.get_active_attribute(program, attribute_index) else { continue };
                // Built-in inputs, such as `gl_InstanceID`, have no location.
                let Some(location) = gl.get_attrib_location(program, &active.name) else { continue };
                let Some(glsl_type) = GlslType::from_gl_type(active.atype) else { continue };

                let name = self.restore_original_name(&active.name);
                let semantic = match options.attributes.iter().rfind(|(mapped_name, _)| *mapped_name == name) {
                    Some(&(_, semantic)) => Some(semantic),
                    None => Attribute::from_kanzi_name(&name),
                };
                attributes.push(ActiveAttribute { name, location, glsl_type, semantic });
            }
        }
        attributes
    }

    /// Assigns `BATCH_BLOCK_BINDING` to the batch block, and the other binding indices from 0 up to the host's blocks.
    fn reflect_blocks(&self, reflection: &mut Reflection) {
        let Self { gl, program, .. } = *self;

        // SAFETY: The context is current.
        unsafe {
            let block_count = gl.get_program_parameter_i32(program, glow::ACTIVE_UNIFORM_BLOCKS) as u32;
            for block_index in 0..block_count {
                if Some(block_index) == self.batch_block_index {
                    let size_bytes =
                        gl.get_active_uniform_block_parameter_i32(program, block_index, glow::UNIFORM_BLOCK_DATA_SIZE);
                    reflection.batch_block_words = (size_bytes as usize).div_ceil(WORD_BYTES);
                    gl.uniform_block_binding(program, block_index, BATCH_BLOCK_BINDING);
                    continue;
                }

                let mut binding_index = reflection.host_blocks.len() as u32;
                if binding_index >= BATCH_BLOCK_BINDING {
                    binding_index += 1;
                }
                let name = gl.get_active_uniform_block_name(program, block_index);
                reflection.host_blocks.push(ActiveBlock { name, binding_index });
                gl.uniform_block_binding(program, block_index, binding_index);
            }
        }
    }

    /// Lists the active uniforms and samplers.
    fn reflect_uniforms(&self, reflection: &mut Reflection) {
        let Self { gl, program, .. } = *self;

        // SAFETY: The context is current. The program is in use while `reflect_sampler` runs.
        unsafe {
            gl.use_program(Some(program));
            for uniform_index in 0..gl.get_active_uniforms(program) {
                let Some(active) = gl.get_active_uniform(program, uniform_index) else { continue };
                if let Some(texture_target) = find_texture_target(active.utype) {
                    self.reflect_sampler(&active, texture_target, &mut reflection.samplers);
                } else if let Some(uniform) = self.reflect_uniform(uniform_index, &active) {
                    reflection.uniforms.push(uniform);
                }
            }
            gl.use_program(None);
        }
    }

    /// Appends a sampler, or each element of a sampler array, to `samplers`, and assigns it the next texture unit.
    ///
    /// # Safety
    ///
    /// The program must be in use.
    unsafe fn reflect_sampler(
        &self,
        active: &glow::ActiveUniform,
        texture_target: u32,
        samplers: &mut Vec<ActiveSampler>,
    ) {
        let element_count = active.size as usize;
        let texture_units: Vec<i32> = (samplers.len() as i32..).take(element_count).collect();
        // SAFETY: The context is current, and the caller guarantees that the program is in use.
        unsafe {
            let location = self.gl.get_uniform_location(self.program, &active.name);
            self.gl.uniform_1_i32_slice(location.as_ref(), &texture_units);
        }

        let linked_name = strip_driver_affixes(&active.name);
        let base_name = self.restore_original_name(linked_name);
        let is_array = linked_name != active.name;
        for element_index in 0..element_count {
            let name = if is_array { format!("{base_name}[{element_index}]") } else { base_name.clone() };
            samplers.push(ActiveSampler { name, gl_type: active.utype, texture_target });
        }
    }

    /// Describes a uniform that the backend sets. Returns `None` for an opaque type or a member of a host's block.
    fn reflect_uniform(&self, uniform_index: u32, active: &glow::ActiveUniform) -> Option<ActiveUniform> {
        let glsl_type = GlslType::from_gl_type(active.utype)?;
        let (storage, strides) = self.query_layout(uniform_index, &active.name, glsl_type)?;

        // The driver may report a smaller size than was declared, if the last elements are unused.
        let active_element_count = active.size as usize;
        let linked_name = strip_driver_affixes(&active.name);
        let batch_array = self.find_batch_array(linked_name);
        let elements_per_object = batch_array
            .map_or(active_element_count, |array| array.stride as usize)
            .clamp(1, active_element_count.max(1));

        Some(ActiveUniform {
            name: self.restore_original_name(linked_name),
            glsl_type,
            storage,
            strides,
            elements_per_object,
            slot_count: batch_array.map(|_| active_element_count / elements_per_object),
        })
    }

    /// Returns the storage and the strides of a uniform, or `None` if it is a member of a host's block.
    fn query_layout(
        &self,
        uniform_index: u32,
        active_name: &str,
        glsl_type: GlslType,
    ) -> Option<(UniformStorage, UniformStrides)> {
        let Self { gl, program, .. } = *self;

        // SAFETY: The context is current.
        if let Some(location) = unsafe { gl.get_uniform_location(program, active_name) } {
            let strides = UniformStrides { element: glsl_type.component_count(), column: glsl_type.row_count, row: 1 };
            return Some((UniformStorage::DefaultBlock(location), strides));
        }

        // SAFETY: The context is current.
        let query = |parameter| unsafe { gl.get_active_uniforms_parameter(program, &[uniform_index], parameter)[0] };
        let query_words = |parameter| query(parameter).max(0) as usize / WORD_BYTES;
        if self.batch_block_index? as i32 != query(glow::UNIFORM_BLOCK_INDEX) {
            return None;
        }

        let array_stride = query_words(glow::UNIFORM_ARRAY_STRIDE);
        let matrix_stride = query_words(glow::UNIFORM_MATRIX_STRIDE);
        let is_row_major = glsl_type.is_matrix() && query(glow::UNIFORM_IS_ROW_MAJOR) != 0;
        let strides = if is_row_major {
            UniformStrides { element: array_stride, column: 1, row: matrix_stride }
        } else {
            UniformStrides { element: array_stride, column: matrix_stride, row: 1 }
        };
        Some((UniformStorage::BatchBlock { word_offset: query_words(glow::UNIFORM_OFFSET) }, strides))
    }

    /// Returns the array named `linked_name`, if the shader indexes it with the batch id.
    fn find_batch_array(&self, linked_name: &str) -> Option<&BatchArray> {
        self.batching?.arrays.iter().find(|array| array.name == linked_name)
    }

    /// Maps a name in the linked program to the name in the unconverted shader. The conversion renames identifiers
    /// that a newer GLSL ES version reserves, and replaces a per-object struct with an array of structs.
    fn restore_original_name(&self, linked_name: &str) -> String {
        if let Some(member_name) = self.strip_slot_index(linked_name) {
            return member_name;
        }
        if let Some(batching) = self.batching
            && let Some(rename) = batching.renames.iter().find(|rename| rename.new_name == linked_name)
        {
            return rename.old_name.clone();
        }
        linked_name.into()
    }

    /// Removes the batch slot from the name of a member of a per-object struct: `Light[7].color` becomes
    /// `Light.color`, or `Light[1].color` if each object has two elements. Returns `None` for any other name.
    fn strip_slot_index(&self, linked_name: &str) -> Option<String> {
        let (array_name, remainder) = linked_name.split_once('[')?;
        let (index_text, member_suffix) = remainder.split_once(']')?;
        let array = self.find_batch_array(array_name)?;

        if array.stride > 1 {
            let element_index = index_text.parse::<u32>().ok()? % array.stride;
            Some(format!("{array_name}[{element_index}]{member_suffix}"))
        } else {
            Some(format!("{array_name}{member_suffix}"))
        }
    }
}

/// Removes the `[0]` that the driver appends to the name of an array, and the `DynamicBatchUBO.` that it prepends to
/// the members of the batch block if that has an instance name.
fn strip_driver_affixes(active_name: &str) -> &str {
    let name = active_name.strip_suffix("[0]").unwrap_or(active_name);
    name.strip_prefix(BATCH_BLOCK).and_then(|remainder| remainder.strip_prefix('.')).unwrap_or(name)
}
