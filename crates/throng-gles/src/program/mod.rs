//! Compiles and links shaders, reflects the inputs of the resulting programs, and caches them.

mod cache;
mod glsl_type;
mod interface;
mod link;
mod reflection;

pub use interface::{Declared, DeclaredSampler, Interface};

pub(crate) use cache::{ProgramCache, SourceVariant};
pub(crate) use glsl_type::{GlslType, ScalarType};
pub(crate) use link::Program;
pub(crate) use reflection::{ActiveAttribute, ActiveSampler, ActiveUniform, UniformStorage};
