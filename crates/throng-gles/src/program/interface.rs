//! The public description of a program's inputs.

use super::glsl_type::GlslType;
use super::reflection::Reflection;

/// The active inputs of a shader, as the driver reports them after linking.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[doc(alias = "ProgramReflection")]
#[non_exhaustive]
pub struct Interface {
    /// The vertex attributes.
    pub attributes: Vec<Declared>,
    /// The uniforms, except for samplers and the members of [`blocks`](Self::blocks).
    pub uniforms: Vec<Declared>,
    /// The samplers, in the order of their texture units.
    pub samplers: Vec<DeclaredSampler>,
    /// The names of the uniform blocks other than `DynamicBatchUBO`.
    pub blocks: Vec<String>,
}

/// An active attribute or uniform in an [`Interface`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(alias = "ActiveVariable")]
#[non_exhaustive]
pub struct Declared {
    /// The name in the shader before any conversion, by which the host sets the value.
    pub name: String,
    /// The GLSL type of one element. Boolean types are reported as the corresponding `int` types.
    pub ty: String,
    /// The number of scalar components in one element.
    pub component_count: usize,
    /// The number of array elements for one object. It is 1 if the variable is not an array.
    pub element_count: usize,
}

/// An active sampler in an [`Interface`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeclaredSampler {
    /// The name to pass to [`Renderer::set_texture`](crate::Renderer::set_texture).
    pub name: String,
    /// The GL type constant, such as [`glow::SAMPLER_2D`].
    pub gl_type: u32,
}

impl Declared {
    fn new(name: &str, glsl_type: GlslType, element_count: usize) -> Self {
        Self {
            name: name.into(),
            ty: glsl_type.to_string(),
            component_count: glsl_type.component_count(),
            element_count,
        }
    }
}

impl Interface {
    /// Copies the names and types from `reflection`, without the locations and memory layouts.
    pub(crate) fn from_reflection(reflection: &Reflection) -> Self {
        let mut interface = Self::default();
        for attribute in &reflection.attributes {
            interface.attributes.push(Declared::new(&attribute.name, attribute.glsl_type, 1));
        }
        for uniform in &reflection.uniforms {
            interface.uniforms.push(Declared::new(&uniform.name, uniform.glsl_type, uniform.elements_per_object));
        }
        for sampler in &reflection.samplers {
            interface.samplers.push(DeclaredSampler { name: sampler.name.clone(), gl_type: sampler.gl_type });
        }
        for block in &reflection.host_blocks {
            interface.blocks.push(block.name.clone());
        }
        interface
    }
}
