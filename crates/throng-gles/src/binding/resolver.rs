//! Resolves the source of each attribute, uniform, sampler and uniform block of a program, and checks their types.

use super::host_inputs::{HostInputs, Scope};
use super::material_binding::{
    BindingKey, BlockBinding, MaterialBinding, UniformBinding, UniformSource, VECTORS_PER_JOINT,
};
use super::material_inputs::{find_default_value, find_texture_map};
use super::view_uniforms::{ViewVector, WorldOrigin};
use crate::attribute::Attribute;
use crate::buffer::Buffer;
use crate::context::GlContext;
use crate::diagnostics::Reason;
use crate::error::{Error, ProvidedValue};
use crate::program::{ActiveSampler, ActiveUniform, GlslType, Program, ScalarType, UniformStorage};
use crate::resources::{SamplerCache, TextureCache, TextureUnitBinding};
use crate::shader::Shader;
use std::rc::Rc;
use throng::backend::{Field, PlanReader, RowLayout};
use throng::{BUILT_IN_PROPERTIES, Material, PropertyType, TextureId};
use throng_glsl::{Role, kanzi};

/// The index of the width in `GL_VIEWPORT`, whose components are x, y, width and height.
const VIEWPORT_WIDTH_INDEX: usize = 2;

/// The renderer's state that a binding is created from.
pub(crate) struct BindingContext<'a> {
    pub gl: &'a Rc<GlContext>,
    pub plan: &'a PlanReader<'a>,
    pub host_inputs: &'a HostInputs,
    pub textures: &'a mut TextureCache,
    pub samplers: &'a mut SamplerCache,
}

/// Creates the [`MaterialBinding`] for one [`BindingKey`] and any program of the material's shader.
pub(super) struct BindingResolver<'a, 'context> {
    pub key: BindingKey,
    pub material: &'a Material,
    /// The properties of the objects in the key's page.
    pub property_layout: &'a RowLayout,
    pub shader: &'a Shader,
    /// True if `shader` is from the host, and false if it is the built-in shader.
    pub is_host_shader: bool,
    /// The number of slots in a full batch, which Kanzi calls Batch Uniform Count.
    pub batch_size: u32,
    pub context: BindingContext<'context>,
    pub zero_buffer: &'a mut Option<Buffer>,
}

/// The source that a uniform's name selects, with the result of the type check.
struct SourceMatch {
    source: UniformSource,
    /// True if the uniform's declared type can receive the source's value.
    is_type_compatible: bool,
    /// Describes the source's value, for the error if the types are incompatible.
    provided: ProvidedValue,
}

impl SourceMatch {
    /// Creates a match for a value that the backend computes. `expected_type` names the compatible GLSL types.
    fn from_built_in(source: UniformSource, is_type_compatible: bool, expected_type: &'static str) -> Self {
        Self { source, is_type_compatible, provided: ProvidedValue::BuiltIn { expected_type } }
    }

    /// Creates a match for a matrix. A uniform that is smaller than a `mat4` receives the upper-left part.
    fn from_matrix(role: Role, glsl_type: GlslType) -> Self {
        let is_type_compatible = glsl_type.column_count >= 3 && glsl_type.row_count >= 3;
        Self::from_built_in(UniformSource::Matrix(role), is_type_compatible, "mat3 or mat4")
    }

    /// Creates a match for a value of `property_type`. The sizes must be equal, except that a `vec3` accepts a color.
    fn from_property(source: UniformSource, property_type: PropertyType, glsl_type: GlslType) -> Self {
        let is_integer = glsl_type.scalar_type != ScalarType::Float;
        let has_same_scalar_type = is_integer == (property_type == PropertyType::Int);
        let has_same_dimensions = glsl_type.component_count() == property_type.word_count()
            && glsl_type.is_matrix() == (property_type == PropertyType::Mat4);
        let is_color_as_vec3 = property_type == PropertyType::Color && is_float_vector_of_size(glsl_type, 3);

        let is_type_compatible = has_same_scalar_type && (has_same_dimensions || is_color_as_vec3);
        Self { source, is_type_compatible, provided: ProvidedValue::Property(property_type) }
    }
}

impl BindingResolver<'_, '_> {
    /// Resolves every input of `program`. An input with no source gets a default value and a [`Reason::Unset`].
    pub fn bind_program(&mut self, program: &Rc<Program>) -> Result<MaterialBinding, Error> {
        let is_camera_relative = self.shader.code.options.camera_relative;
        let mut binding = MaterialBinding {
            material: self.key.material,
            program: program.clone(),
            render_state: self.material.state,
            world_origin: if is_camera_relative { WorldOrigin::Camera } else { WorldOrigin::Scene },
            per_material_uniforms: Vec::new(),
            per_object_uniforms: Vec::new(),
            textures: Vec::new(),
            blocks: Vec::new(),
            max_batch_size: usize::MAX,
            capacity_diagnostic: None,
            diagnostics: Vec::new(),
            max_joint_count: 0,
            supports_lod_fade: false,
        };
        if self.material.shader.is_some() && !self.is_host_shader {
            binding.diagnostics.push(Reason::Wgsl);
        }

        self.check_attributes(program, &mut binding)?;
        self.bind_uniforms(program, &mut binding)?;
        self.bind_samplers(program, &mut binding)?;
        self.bind_blocks(program, &mut binding)?;
        Ok(binding)
    }

    /// Returns the objects' property called `name`. As in the wgpu backend, built-in properties such as `base_color`
    /// do not apply to the override material of a pass.
    pub fn find_property(&self, name: &str) -> Option<&Field> {
        if self.key.is_override && BUILT_IN_PROPERTIES.iter().any(|(built_in_name, _)| *built_in_name == name) {
            return None;
        }
        self.property_layout.field(name)
    }

    /// Checks that the program has a position attribute, and that each attribute's type can receive its mesh data.
    fn check_attributes(&self, program: &Program, binding: &mut MaterialBinding) -> Result<(), Error> {
        let attributes = &program.reflection.attributes;
        if !attributes.iter().any(|attribute| attribute.semantic == Some(Attribute::Position)) {
            return Err(Error::MissingPositionAttribute {
                shader_name: self.shader.name().into(),
                attribute_names: attributes.iter().map(|attribute| attribute.name.clone()).collect(),
            });
        }

        for attribute in attributes {
            let Some(semantic) = attribute.semantic else {
                binding.diagnostics.push(Reason::Unset(attribute.name.as_str().into()));
                continue;
            };

            // GL converts integer vertex data to floats, but not float data to integers.
            let glsl_type = attribute.glsl_type;
            let is_type_compatible = glsl_type.is_float_vector() || (semantic.is_integer() && !glsl_type.is_matrix());
            if !is_type_compatible {
                let provided = ProvidedValue::BuiltIn { expected_type: "a float vector" };
                return Err(self.create_mismatch_error(&attribute.name, glsl_type.to_string(), provided));
            }
        }
        Ok(())
    }

    /// Resolves the source of each uniform. A uniform with no source is zero.
    fn bind_uniforms(&self, program: &Program, binding: &mut MaterialBinding) -> Result<(), Error> {
        let mut has_object_matrix = false;
        let mut first_unset_matrix = None;

        for (uniform_index, uniform) in program.reflection.uniforms.iter().enumerate() {
            let source = match self.resolve_uniform(uniform)? {
                Some(source) => source,
                None => {
                    binding.diagnostics.push(Reason::Unset(uniform.name.as_str().into()));
                    if uniform.glsl_type.column_count == 4 {
                        first_unset_matrix.get_or_insert(uniform);
                    }
                    UniformSource::Constant(Vec::new())
                }
            };
            has_object_matrix |= matches!(source, UniformSource::Matrix(role) if role.is_per_object());
            self.add_uniform(binding, uniform, UniformBinding { uniform_index, source });
        }

        // A full-screen shader needs no object matrix. But if such a shader has a matrix with no value, that is
        // probably its object matrix under an unknown name, and leaving it zero would make the object invisible.
        if !has_object_matrix && let Some(uniform) = first_unset_matrix {
            let shader_name = self.shader.name().into();
            return Err(Error::MissingObjectMatrix { shader_name, uniform_name: uniform.name.clone() });
        }
        Ok(())
    }

    /// Adds a uniform to the per-object or the per-material list, and updates the binding's capabilities from it.
    fn add_uniform(&self, binding: &mut MaterialBinding, uniform: &ActiveUniform, uniform_binding: UniformBinding) {
        match uniform_binding.source {
            UniformSource::LodFade => binding.supports_lod_fade = true,
            UniformSource::SkinPalette => binding.max_joint_count = uniform.elements_per_object / VECTORS_PER_JOINT,
            _ => {}
        }

        let varies_per_object = match uniform_binding.source {
            UniformSource::Matrix(role) => role.is_per_object(),
            UniformSource::Property { .. } => true,
            // The planner does not merge objects that fade or deform.
            UniformSource::LodFade | UniformSource::SkinPalette => !self.key.is_merged,
            _ => false,
        };
        if let Some(slot_count) = uniform.slot_count {
            self.limit_batch_size(binding, uniform, slot_count);
        } else if varies_per_object {
            self.limit_batch_size(binding, uniform, 1);
        }

        if varies_per_object || matches!(uniform.storage, UniformStorage::BatchBlock { .. }) {
            binding.per_object_uniforms.push(uniform_binding);
        } else {
            binding.per_material_uniforms.push(uniform_binding);
        }
    }

    /// Lowers the binding's batch size to `capacity`, which is the number of objects that `uniform` holds values for.
    /// If that is less than a full batch, the binding's capacity diagnostic names `uniform`.
    fn limit_batch_size(&self, binding: &mut MaterialBinding, uniform: &ActiveUniform, capacity: usize) {
        if capacity >= binding.max_batch_size {
            return;
        }
        binding.max_batch_size = capacity;

        if capacity < self.batch_size as usize {
            let name = uniform.name.as_str().into();
            binding.capacity_diagnostic = Some(match uniform.slot_count {
                Some(_) => Reason::Count { array_name: name, capacity: capacity as u32, batch_size: self.batch_size },
                None => Reason::NotIndexed(name),
            });
        }
    }

    /// Returns the first of these sources that has a value for `uniform`: a reserved built-in, an object property, the
    /// host's value for the material, an entry of `Material::values`, the host's global value, an overridable built-in,
    /// and the material's default. Returns `None` if there is no source, and `Error::TypeMismatch` if the first source
    /// has an incompatible type.
    fn resolve_uniform(&self, uniform: &ActiveUniform) -> Result<Option<UniformSource>, Error> {
        let first_match = self
            .match_reserved_name(uniform)
            .or_else(|| self.match_object_property(uniform))
            .or_else(|| self.match_host_value(uniform, Scope::Material(self.key.material)))
            .or_else(|| self.match_material_value(uniform))
            .or_else(|| self.match_host_value(uniform, Scope::Global))
            .or_else(|| match_view_value(uniform));

        match first_match {
            Some(SourceMatch { source, is_type_compatible: true, .. }) => Ok(Some(source)),
            Some(SourceMatch { provided, .. }) => {
                let declared_type = match uniform.elements_per_object {
                    1 => uniform.glsl_type.to_string(),
                    element_count => format!("{}[{element_count}]", uniform.glsl_type),
                };
                Err(self.create_mismatch_error(&uniform.name, declared_type, provided))
            }
            None => Ok(self.encode_default_value(uniform).map(UniformSource::Constant)),
        }
    }

    /// Matches the built-in uniforms that no other source can override: matrices, skinning, lights and the LOD fade.
    fn match_reserved_name(&self, uniform: &ActiveUniform) -> Option<SourceMatch> {
        let glsl_type = uniform.glsl_type;
        let role = match self.shader.code.options.roles.iter().rfind(|(name, _)| *name == uniform.name) {
            Some(&(_, role)) => Some(role),
            None => Role::from_uniform_name(&uniform.name),
        };
        if let Some(role) = role {
            return Some(SourceMatch::from_matrix(role, glsl_type));
        }

        let is_vec4 = is_float_vector_of_size(glsl_type, 4);
        let is_int = glsl_type.scalar_type == ScalarType::Int;
        Some(match uniform.name.as_str() {
            kanzi::BATCH_WORLD_MATRIX => SourceMatch::from_matrix(Role::World, glsl_type),
            kanzi::BATCH_NORMAL_MATRIX => SourceMatch::from_matrix(Role::Normal, glsl_type),
            kanzi::MATRIX_PALETTE => SourceMatch::from_built_in(UniformSource::SkinPalette, is_vec4, "vec4[]"),
            "throngLights" => SourceMatch::from_built_in(UniformSource::Lights, is_vec4, "vec4[]"),
            "throngFade" => SourceMatch::from_built_in(UniformSource::LodFade, is_int, "ivec2"),
            _ => return None,
        })
    }

    /// Returns the object property that has the name of `uniform` as a source, or `None` if `find_property` finds none.
    fn match_object_property(&self, uniform: &ActiveUniform) -> Option<SourceMatch> {
        let field = self.find_property(&uniform.name)?;
        let source = UniformSource::Property { word_offset: field.offset as usize };
        Some(SourceMatch::from_property(source, field.ty, uniform.glsl_type))
    }

    /// Returns the value that the host has set in `scope` for the name of `uniform` as a source, or `None` if it is
    /// unset.
    fn match_host_value(&self, uniform: &ActiveUniform, scope: Scope) -> Option<SourceMatch> {
        let component_count = self.context.host_inputs.uniform_values.get(scope, &uniform.name)?.len();

        // Any whole number of elements is accepted, because the driver may have removed unused ones from an array.
        let has_whole_elements = component_count.is_multiple_of(uniform.glsl_type.component_count());
        let is_color_as_vec3 = component_count == 4 && is_float_vector_of_size(uniform.glsl_type, 3);
        Some(SourceMatch {
            source: UniformSource::Host(scope),
            is_type_compatible: has_whole_elements || is_color_as_vec3,
            provided: ProvidedValue::HostUniform { component_count },
        })
    }

    /// Returns the entry of [`Material::values`] that has the name of `uniform` as a constant source, or `None` if
    /// there is no such entry.
    fn match_material_value(&self, uniform: &ActiveUniform) -> Option<SourceMatch> {
        let (_, value) = self.material.values.iter().find(|(name, _)| *name == uniform.name)?;
        let source = UniformSource::Constant(value.words().into());
        Some(SourceMatch::from_property(source, value.ty(), uniform.glsl_type))
    }

    /// Returns the material's default for `uniform`, truncated and converted to the uniform's type.
    fn encode_default_value(&self, uniform: &ActiveUniform) -> Option<Vec<u32>> {
        let mut components = find_default_value(self.material, &uniform.name, self.context.plan)?;
        components.truncate(uniform.glsl_type.component_count());
        let scalar_type = uniform.glsl_type.scalar_type;
        Some(components.into_iter().map(|component| scalar_type.encode_word(component.into())).collect())
    }

    /// Resolves the texture of each sampler. A `sampler2D` with no texture reads white, and any other is unbound.
    fn bind_samplers(&mut self, program: &Program, binding: &mut MaterialBinding) -> Result<(), Error> {
        for sampler in &program.reflection.samplers {
            if let Some(unit_binding) = self.resolve_sampler(sampler)? {
                binding.textures.push(unit_binding);
                continue;
            }

            binding.diagnostics.push(Reason::Unset(sampler.name.as_str().into()));
            let texture = match sampler.gl_type {
                glow::SAMPLER_2D => Some(self.context.textures.get_or_create_white(self.context.gl)?),
                _ => None,
            };
            binding.textures.push(TextureUnitBinding { target: sampler.texture_target, texture, sampler: None });
        }
        Ok(())
    }

    /// Returns the first of these that exists for `sampler`: the host's texture for the material, the material's map,
    /// and the host's global texture.
    fn resolve_sampler(&mut self, sampler: &ActiveSampler) -> Result<Option<TextureUnitBinding>, Error> {
        let target = sampler.texture_target;
        let host_textures = &self.context.host_inputs.sampler_textures;
        let find_host_texture = |scope| {
            let texture = *host_textures.get(scope, &sampler.name)?;
            Some(TextureUnitBinding { target, texture: Some(texture), sampler: None })
        };

        if let Some(unit_binding) = find_host_texture(Scope::Material(self.key.material)) {
            return Ok(Some(unit_binding));
        }
        if let Some(map) = find_texture_map(self.material, &sampler.name) {
            let texture = self.resolve_map_texture(sampler, map.texture)?;
            let sampler_object = self.context.samplers.get_or_create(self.context.gl, map.sampler)?;
            return Ok(Some(TextureUnitBinding { target, texture, sampler: Some(sampler_object) }));
        }
        Ok(find_host_texture(Scope::Global))
    }

    /// Returns the GL texture of a material's map. If the scene owns the texture, it must match the type of `sampler`.
    fn resolve_map_texture(&self, sampler: &ActiveSampler, texture: TextureId) -> Result<Option<glow::Texture>, Error> {
        let Some(info) = self.context.plan.texture_info(texture) else {
            return match self.context.host_inputs.external_textures.get(&texture) {
                Some(&handle) => Ok(Some(handle)),
                None => Err(Error::MissingHostTexture { material: self.key.material, texture }),
            };
        };

        let (expected_gl_type, provided) = if info.layer_count > 1 {
            (glow::SAMPLER_2D_ARRAY, ProvidedValue::Texture2dArray)
        } else {
            (glow::SAMPLER_2D, ProvidedValue::Texture2d)
        };
        if sampler.gl_type != expected_gl_type {
            let declared_type = format!("sampler type {:#06x}", sampler.gl_type);
            return Err(self.create_mismatch_error(&sampler.name, declared_type, provided));
        }
        Ok(self.context.textures.handle(texture))
    }

    /// Resolves the buffer of each uniform block other than the batch block. A block with no buffer reads zeros.
    fn bind_blocks(&mut self, program: &Program, binding: &mut MaterialBinding) -> Result<(), Error> {
        let host_buffers = &self.context.host_inputs.block_buffers;
        for block in &program.reflection.host_blocks {
            let host_buffer = host_buffers
                .get(Scope::Material(self.key.material), &block.name)
                .or_else(|| host_buffers.get(Scope::Global, &block.name));
            let buffer = match host_buffer {
                Some(&buffer) => buffer,
                None => {
                    binding.diagnostics.push(Reason::Unset(block.name.as_str().into()));
                    self.get_or_create_zero_buffer()?
                }
            };
            binding.blocks.push(BlockBinding { binding_index: block.binding_index, buffer });
        }
        Ok(())
    }

    /// Returns a buffer of zeros that has the maximum size of a uniform block.
    fn get_or_create_zero_buffer(&mut self) -> Result<glow::Buffer, Error> {
        if let Some(buffer) = self.zero_buffer {
            return Ok(buffer.handle());
        }

        let size_bytes = self.context.gl.max_block_bytes as usize;
        let buffer = Buffer::new(self.context.gl, size_bytes, glow::STATIC_DRAW)?;
        buffer.write_bytes(0, &vec![0; size_bytes]);
        Ok(self.zero_buffer.insert(buffer).handle())
    }

    fn create_mismatch_error(&self, input_name: &str, declared_type: String, provided: ProvidedValue) -> Error {
        let shader_name = self.shader.name().into();
        Error::TypeMismatch { shader_name, input_name: input_name.into(), declared_type, provided }
    }
}

/// Returns the source of a built-in uniform that objects, materials and the host can override: a `ViewVector`, the
/// previous frame's matrix, `kzViewport` or `kzWindowSize`. The last two match only in the default uniform block.
/// Returns `None` for any other uniform.
fn match_view_value(uniform: &ActiveUniform) -> Option<SourceMatch> {
    let glsl_type = uniform.glsl_type;
    if let Some(vector) = ViewVector::from_uniform_name(&uniform.name) {
        let source = UniformSource::ViewVector(vector);
        return Some(SourceMatch::from_built_in(source, glsl_type.is_float_vector(), "a float scalar or vector"));
    }

    // The viewport is not known until replay, which is after the batch blocks have been uploaded.
    let can_set_at_replay = matches!(uniform.storage, UniformStorage::DefaultBlock(_));
    match uniform.name.as_str() {
        // The backend keeps no history, so the matrix of the previous frame defaults to the current one.
        kanzi::PREVIOUS_MATRIX => Some(SourceMatch::from_matrix(Role::ProjectionCameraWorld, glsl_type)),
        "kzViewport" if can_set_at_replay => {
            let source = UniformSource::Viewport { first_component: 0 };
            Some(SourceMatch::from_built_in(source, is_float_vector_of_size(glsl_type, 4), "vec4"))
        }
        "kzWindowSize" if can_set_at_replay => {
            let source = UniformSource::Viewport { first_component: VIEWPORT_WIDTH_INDEX };
            Some(SourceMatch::from_built_in(source, is_float_vector_of_size(glsl_type, 2), "vec2"))
        }
        _ => None,
    }
}

fn is_float_vector_of_size(glsl_type: GlslType, component_count: usize) -> bool {
    glsl_type.is_float_vector() && glsl_type.row_count == component_count
}
