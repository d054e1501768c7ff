//! Selects a program for each material, and resolves where each input of that program gets its value.

mod built_in_shader;
mod cache;
mod host_inputs;
mod material_binding;
mod material_inputs;
mod resolver;
mod view_uniforms;

pub(crate) use cache::BindingCache;
pub(crate) use host_inputs::{HostInputs, Scope};
pub(crate) use material_binding::{BindingKey, DrawFeatures, MaterialBinding, UniformSource, VECTORS_PER_JOINT};
pub(crate) use resolver::BindingContext;
pub(crate) use view_uniforms::{ViewUniforms, WorldOrigin};
