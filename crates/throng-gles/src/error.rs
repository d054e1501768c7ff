//! The backend's error type, and the typed details that its variants contain.

use std::fmt;
use throng::backend::{IndexStreamId, PageId, PoolId};
use throng::{Compression, MaterialId, MeshId, PropertyType, TextureId};

/// An error of the OpenGL ES backend.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A call to the core crate failed.
    #[error(transparent)]
    Scene(#[from] throng::Error),
    /// A shader could not be preprocessed or converted.
    #[error(transparent)]
    Glsl(#[from] throng_glsl::Error),
    /// The context is desktop OpenGL, or is older than OpenGL ES 3.0.
    #[error("the context's `GL_VERSION` is {version:?}; expected OpenGL ES 3.0 or later")]
    UnsupportedVersion {
        /// The context's `GL_VERSION` string.
        version: String,
    },
    /// The driver failed to compile a shader or to link a program.
    #[error("{shader_name}: the driver failed to compile or link the shader: {log}")]
    CompilationFailed {
        /// The name of the stage that failed to compile, or of the vertex stage if linking failed.
        shader_name: String,
        /// The driver's info log.
        log: String,
    },
    /// None of a program's attributes is known to be the vertex position.
    #[error(
        "{shader_name}: no attribute is named `kzPosition`; map one of these attributes to the position: {}",
        attribute_names.join(", ")
    )]
    MissingPositionAttribute {
        /// The name of the vertex stage.
        shader_name: String,
        /// The program's active attributes.
        attribute_names: Vec<String>,
    },
    /// A program reads no per-object matrix, and has a matrix uniform with no value, which probably needs a role.
    #[error(
        "{shader_name}: no uniform has a per-object matrix role, and the matrix `{uniform_name}` has no value; \
         assign it a role"
    )]
    MissingObjectMatrix {
        /// The name of the vertex stage.
        shader_name: String,
        /// The first uniform that has four columns and no value.
        uniform_name: String,
    },
    /// The type of a uniform, sampler or attribute does not match the value that it would receive.
    #[error("{shader_name}: `{input_name}` is declared as {declared_type}, but its value is {provided}")]
    TypeMismatch {
        /// The name of the vertex stage.
        shader_name: String,
        /// The name of the uniform, sampler or attribute.
        input_name: String,
        /// The GLSL type of the input. For a sampler, it gives the GL type constant.
        declared_type: String,
        /// The value that the input would receive.
        provided: ProvidedValue,
    },
    /// A material samples a host texture that was not passed to
    /// [`Renderer::set_host_texture`](crate::Renderer::set_host_texture).
    #[error("{material:?} samples the host texture {texture:?}, which was not passed to `set_host_texture`")]
    MissingHostTexture {
        /// The material that was being drawn.
        material: MaterialId,
        /// The handle from [`Scene::add_host_texture`](throng::Scene::add_host_texture).
        texture: TextureId,
    },
    /// A draw refers to a resource that the plan does not contain. This indicates a bug in Throng.
    #[error("a draw refers to {0:?}, which is not in the plan")]
    MissingResource(ResourceId),
    /// The view was not in the plan that was uploaded.
    #[error("the view is not in the uploaded plan; pass it to `Scene::plan`")]
    ViewNotUploaded,
    /// A pass index is not less than the number of passes in the view.
    #[error("pass index {pass_index} is out of range; the view's pass count is {pass_count}")]
    PassOutOfRange {
        /// The index that the call received.
        pass_index: usize,
        /// The number of passes that the view had when it was planned.
        pass_count: usize,
    },
    /// A resource is larger than the device allows.
    #[error("{limit} is {value}; expected at most {max_value}, which is the device's limit")]
    LimitExceeded {
        /// The quantity that is too large.
        limit: DeviceLimit,
        /// The requested value.
        value: u64,
        /// The largest value that the device supports.
        max_value: u64,
    },
    /// A texture has a compressed format that the device does not support.
    #[error("the device does not support {0:?} textures; create the scene with `Renderer::limits`")]
    UnsupportedCompression(Compression),
    /// The driver could not allocate a buffer or a texture. The next upload retries the allocation.
    #[error("the GPU is out of memory")]
    OutOfMemory,
    /// A `glCreate*` or `glGen*` call returned no object. The string is `glow`'s message.
    #[error("failed to create a GL object: {0}")]
    ObjectCreationFailed(String),
    /// A GL call set an error flag. Only the `headless` module returns this.
    #[error("`glGetError` returned {code:#06x}; expected `GL_NO_ERROR`")]
    GlErrorFlag {
        /// The result of `glGetError`.
        code: u32,
    },
    /// The driver cannot render to an offscreen target. Only the `headless` module returns this.
    #[error("the status of a {width}x{height} framebuffer is {status:#06x}; expected `GL_FRAMEBUFFER_COMPLETE`")]
    IncompleteFramebuffer {
        /// The requested width, in pixels.
        width: u32,
        /// The requested height, in pixels.
        height: u32,
        /// The result of `glCheckFramebufferStatus`.
        status: u32,
    },
    /// No EGL context could be created. Only the `headless` module returns this.
    #[error("failed to create an OpenGL ES context: {0}")]
    ContextCreationFailed(ContextError),
}

/// The value that a shader input would receive, in [`Error::TypeMismatch`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ProvidedValue {
    /// A value that the backend supplies: a vertex attribute, a matrix, or another built-in uniform.
    BuiltIn {
        /// The GLSL types that can receive the value.
        expected_type: &'static str,
    },
    /// A property of the object, or an entry of [`Material::values`](throng::Material::values).
    Property(PropertyType),
    /// The components that were passed to [`Renderer::set_uniform`](crate::Renderer::set_uniform).
    HostUniform {
        /// The length of the slice, which must be a multiple of the component count of the uniform's type.
        component_count: usize,
    },
    /// A texture with one layer, which requires a `sampler2D`.
    Texture2d,
    /// A texture with several layers, which requires a `sampler2DArray`.
    Texture2dArray,
}

impl fmt::Display for ProvidedValue {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BuiltIn { expected_type } => formatter.write_str(expected_type),
            Self::Property(property_type) => write!(formatter, "{property_type}"),
            Self::HostUniform { component_count } => write!(formatter, "a list of {component_count} components"),
            Self::Texture2d => formatter.write_str("a 2D texture, which requires a sampler2D"),
            Self::Texture2dArray => formatter.write_str("an array texture, which requires a sampler2DArray"),
        }
    }
}

/// The resource in [`Error::MissingResource`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ResourceId {
    /// A material.
    Material(MaterialId),
    /// A mesh.
    Mesh(MeshId),
    /// A page of per-object data.
    Page(PageId),
    /// A pool of vertices and indices.
    Pool(PoolId),
    /// The index buffer of a merged draw.
    IndexStream(IndexStreamId),
}

/// The quantity in [`Error::LimitExceeded`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeviceLimit {
    /// The size of a buffer, in bytes.
    BufferSize,
    /// The larger of a texture's width and height, in texels.
    TextureSize,
    /// The number of layers in an array texture.
    TextureLayerCount,
    /// The larger of a render target's width and height, in pixels.
    RenderTargetSize,
    /// The number of samples per pixel in a render target.
    SampleCount,
}

impl DeviceLimit {
    /// Returns [`Error::LimitExceeded`] if `value` is greater than `max_value`.
    pub(crate) fn check_value(self, value: u64, max_value: u64) -> Result<(), Error> {
        if value > max_value {
            return Err(Error::LimitExceeded { limit: self, value, max_value });
        }
        Ok(())
    }
}

impl fmt::Display for DeviceLimit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::BufferSize => "a buffer's size in bytes",
            Self::TextureSize => "a texture's width or height",
            Self::TextureLayerCount => "a texture's layer count",
            Self::RenderTargetSize => "the render target's width or height",
            Self::SampleCount => "the sample count",
        })
    }
}

/// The cause in [`Error::ContextCreationFailed`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ContextError {
    /// The system's EGL library is missing, or is older than EGL 1.5. The string is the dynamic loader's message.
    #[error("the EGL 1.5 library could not be loaded: {0}")]
    LibraryUnavailable(String),
    /// The calling thread already has a current EGL context.
    #[error("the thread already has a current EGL context")]
    AlreadyCurrent,
    /// EGL has neither a surfaceless display nor a default display.
    #[error("EGL has no display")]
    NoDisplay,
    /// The display has no configuration for OpenGL ES 3.
    #[error("EGL has no configuration that supports OpenGL ES 3")]
    NoConfig,
    /// An EGL call failed.
    #[error("`{function_name}` failed: {message}")]
    EglCallFailed {
        /// The EGL function that failed.
        function_name: &'static str,
        /// The description of EGL's error code.
        message: String,
    },
}

impl From<ContextError> for Error {
    fn from(cause: ContextError) -> Self {
        Self::ContextCreationFailed(cause)
    }
}
