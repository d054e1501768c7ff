//! Selects the variant of a material's shader that can draw its objects, and caches the resulting bindings.

use super::built_in_shader;
use super::material_binding::{BindingKey, MaterialBinding};
use super::resolver::{BindingContext, BindingResolver};
use crate::buffer::Buffer;
use crate::diagnostics::Reason;
use crate::error::{Error, ResourceId};
use crate::program::{ProgramCache, SourceVariant};
use crate::settings::Settings;
use crate::shader::Shader;
use rustc_hash::FxHashMap;
use std::rc::Rc;
use throng::MaterialId;
use throng::backend::{MergedVertexId, PlanReader};
use throng_glsl::{Define, Form};

/// The material bindings of one context, and the programs that they use.
pub(crate) struct BindingCache {
    pub programs: ProgramCache,
    /// The caller must invalidate all bindings after changing the settings.
    pub settings: Settings,
    built_in_shader: Shader,
    bindings: FxHashMap<BindingKey, Rc<MaterialBinding>>,
    /// The buffer of zeros for uniform blocks that have no buffer from the host. It is created on first use.
    zero_buffer: Option<Buffer>,
}

impl BindingCache {
    pub fn new() -> Result<Self, Error> {
        Ok(Self {
            programs: ProgramCache::default(),
            settings: Settings::default(),
            built_in_shader: Shader::create_built_in()?,
            bindings: FxHashMap::default(),
            zero_buffer: None,
        })
    }

    /// Removes the bindings of each material for which `is_invalid` returns true. Their programs stay cached.
    pub fn invalidate_materials(&mut self, is_invalid: impl Fn(MaterialId) -> bool) {
        self.bindings.retain(|key, _| !is_invalid(key.material));
    }

    /// Returns the binding for `key`. If it is not cached, this creates it, which may link programs.
    pub fn get_or_create(&mut self, key: BindingKey, context: BindingContext) -> Result<Rc<MaterialBinding>, Error> {
        if let Some(binding) = self.bindings.get(&key) {
            return Ok(binding.clone());
        }
        let binding = Rc::new(self.create_binding(key, context)?);
        self.bindings.insert(key, binding.clone());
        Ok(binding)
    }

    /// Binds the material to the host's shader for it, or to the built-in shader if the host has set none.
    fn create_binding(&mut self, key: BindingKey, context: BindingContext) -> Result<MaterialBinding, Error> {
        let BindingContext { plan, host_inputs, .. } = context;
        let material = plan.material(key.material).ok_or(Error::MissingResource(ResourceId::Material(key.material)))?;
        let page = plan.page(key.page).ok_or(Error::MissingResource(ResourceId::Page(key.page)))?;
        let batch_size = find_batch_size(plan, key.material);

        let host_shader = host_inputs.shaders.get(&key.material);
        let extra_defines = match host_shader {
            Some(_) => Vec::new(),
            None => built_in_shader::select_defines(material, key.features, self.settings, plan),
        };
        let mut selector = VariantSelector {
            programs: &mut self.programs,
            extra_defines,
            resolver: BindingResolver {
                key,
                material,
                property_layout: &page.layout,
                shader: host_shader.unwrap_or(&self.built_in_shader),
                is_host_shader: host_shader.is_some(),
                batch_size: batch_size.unwrap_or(1),
                context,
                zero_buffer: &mut self.zero_buffer,
            },
        };

        match batch_size {
            Some(batch_size) if key.is_merged => selector.bind_batched(batch_size, self.settings.form),
            Some(_) => selector.bind_variant(SourceVariant::Unbatched),
            None => Ok(selector.bind_variant(SourceVariant::Unbatched)?.without_batching(Reason::NoBatchSize)),
        }
    }
}

/// Returns the maximum number of slots in the material's merged batches. Returns `None` if the scene's merged vertices
/// do not store batch slots, in which case they cannot index uniform arrays.
fn find_batch_size(plan: &PlanReader, material: MaterialId) -> Option<u32> {
    let capabilities = plan.batching_capabilities(material);
    if capabilities.merged_vertex_id == MergedVertexId::BatchSlot { capabilities.max_batch_length } else { None }
}

/// Links and binds variants of one material's shader.
struct VariantSelector<'a, 'context> {
    programs: &'a mut ProgramCache,
    /// The macros that specialize the built-in shader. The list is empty for a host's shader.
    extra_defines: Vec<Define>,
    resolver: BindingResolver<'a, 'context>,
}

impl VariantSelector<'_, '_> {
    /// Links `variant` unless it is cached, and resolves the inputs of the program.
    fn bind_variant(&mut self, variant: SourceVariant) -> Result<MaterialBinding, Error> {
        let gl = self.resolver.context.gl;
        let program = self.programs.get_or_link(gl, self.resolver.shader, variant, &self.extra_defines)?;
        self.resolver.bind_program(&program)
    }

    /// Returns a binding for merged draws, with the first of these variants that works:
    ///
    /// 1. The original, if it already supports batching and either holds a full batch or cannot be converted again.
    /// 2. A conversion to `preferred_form`.
    /// 3. A conversion to the UBO form, since a uniform block usually holds more than the default block does.
    /// 4. The unbatched variant, which draws the objects one at a time.
    fn bind_batched(&mut self, batch_size: u32, preferred_form: Form) -> Result<MaterialBinding, Error> {
        let code = &*self.resolver.shader.code;
        if code.is_batched {
            let original = self.bind_variant(SourceVariant::Original);
            let holds_full_batch = original.as_ref().is_ok_and(|binding| binding.capacity_diagnostic.is_none());
            if holds_full_batch || code.unbatched_pair.is_none() {
                return original;
            }
        }

        let conversion_error = match self.bind_converted_with_fallback(batch_size, preferred_form) {
            Ok(mut binding) => {
                if self.resolver.is_host_shader {
                    binding.diagnostics.push(Reason::Adapted);
                }
                return Ok(binding);
            }
            Err(error) => error,
        };

        // If the conversion links with a batch size of 1, the cause of the failure is the size of the arrays.
        let reason = match conversion_error {
            Error::CompilationFailed { log, .. } if self.bind_converted(1, preferred_form).is_ok() => {
                Reason::Device { batch_size, log: log.into() }
            }
            error => Reason::NotAdaptable(error.to_string().into()),
        };
        Ok(self.bind_variant(SourceVariant::Unbatched)?.without_batching(reason))
    }

    /// Binds a conversion to `form`. If the driver rejects the uniform array form, this retries with the UBO form.
    fn bind_converted_with_fallback(&mut self, batch_size: u32, form: Form) -> Result<MaterialBinding, Error> {
        match self.bind_converted(batch_size, form) {
            Err(Error::CompilationFailed { .. }) if form == Form::Uniforms => {
                let mut binding = self.bind_converted(batch_size, Form::Ubo)?;
                binding.diagnostics.push(Reason::MovedToUbo);
                Ok(binding)
            }
            result => result,
        }
    }

    /// Binds a conversion in which each uniform that the objects have a property for is a per-object array.
    fn bind_converted(&mut self, batch_size: u32, form: Form) -> Result<MaterialBinding, Error> {
        let mut batched_uniforms = self.resolver.shader.code.uniform_names.clone();
        batched_uniforms.retain(|name| self.resolver.find_property(name).is_some());
        self.bind_variant(SourceVariant::Converted { form, batch_size, batched_uniforms })
    }
}
