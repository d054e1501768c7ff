//! The errors of custom material compilation and of shader generation.

use crate::custom_shader::CustomFunction;
use throng::PropertyType;

/// An error in the source of a custom material. It is displayed as `file:line:column: description`.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{file}:{line}:{column}: {kind}")]
#[non_exhaustive]
pub struct CompileError {
    /// The name that was passed to [`compile`](crate::compile).
    pub file: String,
    /// The line number, starting at 1.
    pub line: usize,
    /// The column number in characters, starting at 1.
    pub column: usize,
    /// The rule that the source violates.
    pub kind: CompileErrorKind,
}

/// The rule that the source of a custom material violates.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum CompileErrorKind {
    /// The source is too long.
    #[error("the shader has {byte_count} bytes; expected at most {max_byte_count}")]
    SourceTooLarge {
        /// The length of the source.
        byte_count: usize,
        /// The maximum length.
        max_byte_count: usize,
    },
    /// The source is not valid WGSL.
    #[error("{message}")]
    InvalidWgsl {
        /// The diagnostic from naga's parser or validator.
        message: String,
    },
    /// The source declares a global name that Throng's own shader code declares or calls.
    #[error("the name `{name}` is reserved, because Throng's shaders use it; choose another name")]
    ReservedName {
        /// The conflicting name.
        name: String,
    },
    /// The source declares a resource binding or a pipeline-overridable constant.
    #[error("a material cannot declare bindings or overrides; use `Properties` and the `sample_*` functions")]
    BindingOrOverride,
    /// The source declares an entry point.
    #[error("`{name}` is an entry point; expected a `surface` or a `displace` function")]
    EntryPoint {
        /// The name of the entry point.
        name: String,
    },
    /// The source uses a WGSL feature that cannot be translated to GLSL ES 3.00.
    #[error("{0} is not available on OpenGL ES 3.0, which every material must support")]
    UnsupportedOnEs3(Es3Restriction),
    /// The type named `Properties` is not a struct.
    #[error("`Properties` must be a struct")]
    PropertiesNotStruct,
    /// A member of `Properties` has a type that no property can have.
    #[error("property `{name}` has an unsupported type; expected f32, i32, vec2f, vec3f, vec4f or mat4x4f")]
    UnsupportedPropertyType {
        /// The name of the member.
        name: String,
    },
    /// A member of `Properties` has the name of a built-in property, but another type.
    #[error("built-in property `{name}` is declared as {actual}; expected {expected}")]
    BuiltInPropertyType {
        /// The name of the member.
        name: String,
        /// The type of the built-in property.
        expected: PropertyType,
        /// The type of the member.
        actual: PropertyType,
    },
    /// `surface` or `displace` has the wrong parameter types or return type.
    #[error(
        "`{}` must take a `{}`, and optionally `Properties`, and return `{}`",
        .0.name(), .0.input_type(), .0.return_type()
    )]
    InvalidSignature(CustomFunction),
    /// The source has neither of the functions that Throng calls.
    #[error("the shader has neither a `surface` nor a `displace` function")]
    MissingFunction,
    /// `displace`, or a function that it calls, uses an operation that only the fragment stage has.
    #[error("`displace` runs on vertices, so it cannot sample maps, compute derivatives or `discard`")]
    FragmentOperationInDisplace,
    /// The source makes non-uniform derivatives an error, which only a browser's shader compiler can check.
    #[error("the severity of `derivative_uniformity` is `error`; expected `off`, `info` or `warning`")]
    UniformityError,
}

/// A WGSL feature that GLSL ES 3.00 lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Es3Restriction {
    /// A bit-counting or bit-field function, such as `countOneBits` or `extractBits`.
    #[error("this bit function")]
    BitFunction,
    /// A function on four packed 8-bit values, such as `pack4x8unorm`.
    #[error("this packing function")]
    PackingFunction,
    /// The function `ldexp`.
    #[error("`ldexp`")]
    Ldexp,
    /// A component-wise `select` between vectors of integers or booleans.
    #[error("a `select` of integers or booleans by a vector")]
    NonFloatVectorSelect,
    /// An array whose elements are arrays.
    #[error("an array of arrays")]
    NestedArray,
}

/// A custom shader reads a property for which a draw has no value.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("shader {shader:?} reads property {property:?}; expected it in the object's property set or in the material")]
#[non_exhaustive]
pub struct MissingPropertyError {
    /// The name of the shader.
    pub shader: String,
    /// The name of the member of the shader's `Properties` struct.
    pub property: String,
}
