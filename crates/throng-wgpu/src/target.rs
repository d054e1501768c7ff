//! Describes the attachments of the host's render pass, and validates them against the device.

use crate::error::TargetError;
use wgpu::{DownlevelFlags, Features, TextureFormat, TextureFormatFeatureFlags, TextureSampleType, TextureUsages};

/// The attachment formats and the sample count of the host's render pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "RenderTargetFormat")]
pub struct Target {
    /// The format of the single color attachment, or `None` for a depth-only pass.
    pub color: Option<TextureFormat>,
    /// The format of the depth or depth-stencil attachment, or `None` if the pass has none.
    pub depth: Option<TextureFormat>,
    /// The number of MSAA samples in each pixel. The default is 1.
    #[doc(alias = "sample_count")]
    pub samples: u32,
    /// True if shaders apply the sRGB transfer function to their output. The default is true for 8-bit and 10-bit
    /// formats that are not `Srgb`. Blending then operates on encoded values, so prefer an `Srgb` format.
    pub encode_srgb: bool,
}

impl Target {
    /// Returns a target with these attachment formats and no multisampling.
    pub fn new(color: impl Into<Option<TextureFormat>>, depth: impl Into<Option<TextureFormat>>) -> Self {
        use TextureFormat::{Bgra8Unorm, Rgb10a2Unorm, Rgba8Unorm};
        let color = color.into();
        let encode_srgb = matches!(color, Some(Rgba8Unorm | Bgra8Unorm | Rgb10a2Unorm));
        Self { color, depth: depth.into(), samples: 1, encode_srgb }
    }

    /// Returns this target with `samples` MSAA samples in each pixel.
    #[doc(alias = "with_sample_count")]
    pub fn samples(self, samples: u32) -> Self {
        Self { samples, ..self }
    }

    /// The depth precision, as [`throng::Limits::depth_bits`] defines it. A 32-bit float counts as 24 bits, which is
    /// its precision near the far plane.
    pub(crate) fn depth_bits(&self) -> u8 {
        match self.depth {
            None => 0,
            Some(TextureFormat::Depth16Unorm) => 16,
            Some(_) => 24,
        }
    }

    /// Returns true if the depth attachment has a stencil aspect.
    pub(crate) fn has_stencil(&self) -> bool {
        self.depth.is_some_and(|format| format.has_stencil_aspect())
    }

    /// Returns an error if the target has fewer depth bits than `required_bits`, which a view's occlusion culling
    /// assumes.
    pub(crate) fn check_depth_precision(&self, required_bits: u8) -> Result<(), TargetError> {
        let depth_bits = self.depth_bits();
        if depth_bits < required_bits {
            return Err(TargetError::DepthPrecision { depth_bits, required_bits });
        }
        Ok(())
    }

    /// Returns an error if `device` cannot create pipelines for this target.
    pub(crate) fn validate(&self, adapter: &wgpu::Adapter, device: &wgpu::Device) -> Result<(), TargetError> {
        if self.color.is_none() && self.depth.is_none() {
            return Err(TargetError::NoAttachment);
        }
        if let Some(format) = self.depth
            && !format.has_depth_aspect()
        {
            return Err(TargetError::NotDepthFormat(format));
        }

        for format in [self.color, self.depth].into_iter().flatten() {
            let features = query_format_features(adapter, device, format);
            let is_renderable = features.allowed_usages.contains(TextureUsages::RENDER_ATTACHMENT)
                && device.features().contains(format.required_features());
            if !is_renderable {
                return Err(TargetError::NotRenderable(format));
            }

            if !features.flags.sample_count_supported(self.samples) {
                let supported_counts = features.flags.supported_sample_counts();
                return Err(TargetError::SampleCount { format, sample_count: self.samples, supported_counts });
            }

            let is_blendable = matches!(format.sample_type(None, None), Some(TextureSampleType::Float { .. }))
                && features.flags.contains(TextureFormatFeatureFlags::BLENDABLE);
            if self.color == Some(format) && !is_blendable {
                return Err(TargetError::NotBlendable(format));
            }
        }
        Ok(())
    }
}

/// Returns the features of `format` that wgpu validates against: those that WebGPU guarantees, unless the adapter is
/// not WebGPU-compliant or the device has enabled adapter-specific features.
fn query_format_features(
    adapter: &wgpu::Adapter,
    device: &wgpu::Device,
    format: TextureFormat,
) -> wgpu::TextureFormatFeatures {
    let is_compliant =
        adapter.get_downlevel_capabilities().flags.contains(DownlevelFlags::WEBGPU_TEXTURE_FORMAT_SUPPORT);
    if is_compliant && !device.features().contains(Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES) {
        format.guaranteed_format_features(device.features())
    } else {
        adapter.get_texture_format_features(format)
    }
}
