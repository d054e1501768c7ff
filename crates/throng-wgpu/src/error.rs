//! The errors that this crate returns.

use std::fmt;
use std::ops::Range;
use throng::Compression;
use throng_shading::{CompileError, MissingPropertyError};
use wgpu::{TextureDimension, TextureFormat, TextureUsages};

/// The reason why a call failed. A failed upload loses no changes: they are in the scene's next plan too.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The scene or its plan returned an error.
    #[error(transparent)]
    Scene(#[from] throng::Error),
    /// The source of a custom material is invalid.
    #[error(transparent)]
    Shader(#[from] CompileError),
    /// A custom shader reads a property that a drawn object lacks. A pass's override material can cause this.
    #[error(transparent)]
    MissingProperty(#[from] MissingPropertyError),
    /// The device lacks a feature that the tier or the scene requires.
    #[error(transparent)]
    UnsupportedDevice(#[from] DeviceRequirement),
    /// The render target is invalid, or does not suit the view or its materials.
    #[error(transparent)]
    Target(#[from] TargetError),
    /// A resource exceeds a limit of the device, usually because the scene was created with another device's limits.
    #[error("{limit} is {value}; expected at most {max}, the limit of this device")]
    LimitExceeded {
        /// The quantity that is too large.
        limit: DeviceLimit,
        /// The value that the resource needs.
        value: u64,
        /// The largest value that the device supports.
        max: u64,
    },
    /// A visible material uses a host texture for which the renderer has no texture view.
    #[error("a visible material uses a host texture that was not passed to `Renderer::set_host_texture`")]
    HostTextureMissing,
    /// A texture view that was passed to [`set_host_texture`](crate::Renderer::set_host_texture) cannot be sampled.
    #[error(transparent)]
    HostTexture(#[from] HostTextureError),
    /// The latest upload failed or did not include the view, or the view's target or observer has changed since.
    #[error("the view has no current upload; pass it to `Scene::plan`, and that plan to `Renderer::upload`")]
    ViewNotUploaded,
    /// The call needs the commands of the latest upload, whose encoder has not been submitted. A pick needs them
    /// immediately. A draw needs them eventually, so it fails only if that encoder was dropped.
    #[error("the encoder of the latest `Renderer::upload` has not been submitted; expected it to be submitted first")]
    UploadNotSubmitted,
    /// A pass index is not less than the number of passes in the view.
    #[error("pass index {pass_index} is out of range; the view's pass count is {pass_count}")]
    PassOutOfRange {
        /// The index that the call received.
        pass_index: usize,
        /// The number of passes that the view had when it was uploaded.
        pass_count: usize,
    },
    /// The pixel of a pick is outside the view.
    #[error("`pixel` is {pixel:?}; expected each coordinate to be less than that of `size`, {size:?}")]
    PixelOutOfRange {
        /// The x and y coordinates that the call received.
        pixel: [u32; 2],
        /// The width and height of the view, in pixels.
        size: [u32; 2],
    },
    /// [`Pick::poll`](crate::Pick::poll) received a scene other than the one that was drawn.
    #[error("the pick was started for another scene")]
    PickSceneMismatch,
    /// A tint that was passed to [`draw_tinted`](crate::Renderer::draw_tinted) is invalid.
    #[error(transparent)]
    Tint(#[from] TintError),
    /// A draw refers to a resource that the plan or the renderer does not have. This indicates a bug in Throng.
    #[error("a draw refers to a resource that does not exist: {0:?}")]
    MissingResource(PlanResource),
    /// wgpu found no graphics adapter.
    #[error("no graphics adapter is available: {message}")]
    NoAdapter {
        /// wgpu's description of the failure.
        message: String,
    },
    /// The device could not allocate a buffer, a texture or a sampler.
    #[error("the GPU is out of memory")]
    OutOfMemory,
    /// wgpu reported a validation error. This usually means that the device is lost.
    #[error("the device is lost, or rejected a call: {message}")]
    Validation {
        /// wgpu's description of the failure.
        message: String,
    },
    /// The device rejected a shader or a pipeline, and there is no earlier version of the shader to use.
    #[error(
        "{}: the device could not create a pipeline: {message}",
        shader_name.as_deref().unwrap_or("built-in shader")
    )]
    PipelineCreation {
        /// The name of the custom shader, or `None` for a built-in material.
        shader_name: Option<String>,
        /// wgpu's description of the failure.
        message: String,
    },
    /// The queue could not provide a staging buffer, because the device is out of memory or is lost.
    #[error("could not create a staging buffer of {byte_count} bytes: the device is out of memory, or is lost")]
    StagingBuffer {
        /// The size of the write.
        byte_count: u64,
    },
    /// A wgpu call returned an error.
    #[error("could not {operation}: {message}")]
    DeviceOperation {
        /// The operation that failed.
        operation: DeviceOperation,
        /// wgpu's description of the failure.
        message: String,
    },
}

/// A requirement that the device does not meet.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DeviceRequirement {
    /// [`Tier::Full`](crate::Tier::Full) was requested on a device that supports only the low tier.
    #[error("`Tier::Full` needs compute shaders and storage buffers in every stage; this device supports `Tier::Low`")]
    FullTier,
    /// The device's maximum texture size is less than the width of a data texture.
    #[error("the device's `max_texture_dimension_2d` is {actual}; expected at least {min}")]
    TextureSize {
        /// The device's limit.
        actual: u32,
        /// The width of a data texture.
        min: u32,
    },
    /// The scene has a texture with a compression format that is not enabled on the device.
    #[error("the scene has a {0:?} texture, but that compression is not enabled on the device")]
    Compression(Compression),
}

/// The reason why a render target cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TargetError {
    /// The target has neither a color nor a depth attachment.
    #[error("`Target::color` and `Target::depth` are both `None`; expected at least one attachment")]
    NoAttachment,
    /// The depth attachment's format has no depth aspect.
    #[error("`Target::depth` is {0:?}; expected a depth format")]
    NotDepthFormat(TextureFormat),
    /// The color attachment's format is not a float or normalized format that supports blending.
    #[error("`Target::color` is {0:?}; expected a color format that supports blending")]
    NotBlendable(TextureFormat),
    /// The device does not support the format as a render attachment.
    #[error("the target has the format {0:?}; expected one that the device supports as a render attachment")]
    NotRenderable(TextureFormat),
    /// The device does not support the sample count for one of the formats.
    #[error("`Target::samples` is {sample_count}; expected one of {supported_counts:?} for {format:?} on this device")]
    SampleCount {
        /// The attachment's format.
        format: TextureFormat,
        /// The target's sample count.
        sample_count: u32,
        /// The sample counts that the device supports for `format`.
        supported_counts: Vec<u32>,
    },
    /// The view's occlusion culling assumes more depth precision than the target has.
    #[error(
        "the target has {depth_bits} depth bits; expected at least {required_bits} for the view's occlusion culling, \
         or else `Culling::Frustum`"
    )]
    DepthPrecision {
        /// The precision of the target's depth attachment, or 0 if it has none.
        depth_bits: u8,
        /// The precision that the view's culling assumes.
        required_bits: u8,
    },
    /// A material uses the stencil test, and the target has no stencil aspect. The field is the target's depth format.
    #[error(
        "`Target::depth` is {0:?}; expected a format with a stencil aspect, because a material uses the stencil test"
    )]
    NoStencil(Option<TextureFormat>),
    /// An offscreen image is empty, or is too large for the device to render or to read back.
    #[error(
        "`size` is {}x{} pixels; expected 1..={max_dimension} in each dimension, and at most {max_byte_count} bytes",
        size[0], size[1]
    )]
    ImageSize {
        /// The requested width and height, in pixels.
        size: [u32; 2],
        /// The device's maximum texture size.
        max_dimension: u32,
        /// The device's maximum buffer size.
        max_byte_count: u64,
    },
}

/// The reason why a texture view cannot be a material's map.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum HostTextureError {
    /// The texture is not two-dimensional.
    #[error("the host texture's dimension is {0:?}; expected D2")]
    Dimension(TextureDimension),
    /// The texture has more than one array layer.
    #[error("the host texture has {0} layers; expected 1")]
    LayerCount(u32),
    /// The texture is multisampled.
    #[error("the host texture's sample count is {0}; expected 1")]
    SampleCount(u32),
    /// The texture cannot be bound to a shader.
    #[error("the host texture's usage is {0:?}; expected it to include TEXTURE_BINDING")]
    Usage(TextureUsages),
    /// The texture's format does not support linear filtering.
    #[error("the host texture's format is {0:?}; expected a filterable float or normalized format")]
    Format(TextureFormat),
    /// The device rejected the view in a bind group, for example because it is an array view.
    #[error("the host texture's view cannot be bound as a 2D texture: {message}")]
    View {
        /// wgpu's description of the failure.
        message: String,
    },
}

/// The reason why a list of tints is invalid. `tint_index` is the index of the first invalid tint in the list.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TintError {
    /// A tint refers to an earlier draw than the tint before it.
    #[error(
        "`tints[{tint_index}]` is for draw {draw_index} of pass {pass_index}, which precedes the previous tint's draw; \
         `tints` must be sorted by pass and draw"
    )]
    Unsorted {
        /// The index of the tint.
        tint_index: usize,
        /// The tint's pass index.
        pass_index: usize,
        /// The tint's draw index.
        draw_index: usize,
    },
    /// A tint's pass index is not less than the number of passes in the view.
    #[error("`tints[{tint_index}].pass_index` is {pass_index}; the view's pass count is {pass_count}")]
    PassOutOfRange {
        /// The index of the tint.
        tint_index: usize,
        /// The tint's pass index.
        pass_index: usize,
        /// The number of passes in the view.
        pass_count: usize,
    },
    /// A tint's draw index is not less than the number of draws in its pass.
    #[error("`tints[{tint_index}].draw_index` is {draw_index}; the pass's draw count is {draw_count}")]
    DrawOutOfRange {
        /// The index of the tint.
        tint_index: usize,
        /// The tint's draw index.
        draw_index: usize,
        /// The number of draws in the pass.
        draw_count: usize,
    },
    /// A tint's index range is not within that of its draw.
    #[error("`tints[{tint_index}].indices` is {actual:?}; expected a range within the draw's indices, {draw_range:?}")]
    IndicesOutOfRange {
        /// The index of the tint.
        tint_index: usize,
        /// The tint's index range.
        actual: Range<u32>,
        /// The draw's index range.
        draw_range: Range<u32>,
    },
    /// A tint's instance range is not within that of its draw.
    #[error(
        "`tints[{tint_index}].instances` is {actual:?}; expected a range within the draw's instances, {draw_range:?}"
    )]
    InstancesOutOfRange {
        /// The index of the tint.
        tint_index: usize,
        /// The tint's instance range.
        actual: Range<u32>,
        /// The draw's instance range.
        draw_range: Range<u32>,
    },
}

/// A quantity that a device limit bounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DeviceLimit {
    /// The larger of a texture's width and height, in texels.
    TextureSize,
    /// The number of layers in an array texture.
    TextureLayerCount,
    /// The width and height of a shadow map, in texels.
    ShadowMapSize,
    /// The number of texels in a table of per-object data, skin matrices or morph deltas.
    TableTexelCount,
    /// The size of a pool's vertex buffer or index buffer, in bytes.
    MeshBufferBytes,
    /// The size of the index buffer of a merged batch, in bytes.
    IndexStreamBytes,
    /// The size of a buffer that is written every frame, in bytes.
    FrameBufferBytes,
}

impl DeviceLimit {
    /// Returns [`Error::LimitExceeded`] if `value` is greater than `max`.
    pub(crate) fn check(self, value: impl Into<u64>, max: impl Into<u64>) -> Result<(), Error> {
        let value = value.into();
        let max = max.into();
        if value > max {
            return Err(Error::LimitExceeded { limit: self, value, max });
        }
        Ok(())
    }
}

impl fmt::Display for DeviceLimit {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::TextureSize => "a texture's width or height",
            Self::TextureLayerCount => "a texture's layer count",
            Self::ShadowMapSize => "`View::shadows.size`",
            Self::TableTexelCount => "a table's texel count",
            Self::MeshBufferBytes => "the byte size of a mesh buffer",
            Self::IndexStreamBytes => "the byte size of a merged batch's index buffer",
            Self::FrameBufferBytes => "the byte size of a per-frame buffer",
        })
    }
}

/// A kind of resource that a plan's draws refer to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PlanResource {
    /// A material.
    Material,
    /// A page of per-object data.
    Page,
    /// The vertex buffer of a pool of meshes.
    Pool,
    /// The index buffer of a pool or of a merged batch.
    IndexBuffer,
}

/// A wgpu operation that can return an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DeviceOperation {
    /// `Adapter::request_device`.
    RequestDevice,
    /// `Device::poll`.
    Poll,
    /// Mapping a buffer in order to read it.
    MapBuffer,
}

impl DeviceOperation {
    /// Returns the [`Error::DeviceOperation`] for a failure of this operation that `cause` describes.
    pub(crate) fn to_error(self, cause: impl fmt::Display) -> Error {
        Error::DeviceOperation { operation: self, message: cause.to_string() }
    }
}

impl fmt::Display for DeviceOperation {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::RequestDevice => "open the device",
            Self::Poll => "wait for the device",
            Self::MapBuffer => "map a buffer for reading",
        })
    }
}
