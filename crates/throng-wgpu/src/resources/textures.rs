//! Uploads the scene's textures, holds the host's textures, and caches samplers.

use crate::device::{DeviceContext, create_host_texture_layout, describe_array_texture, describe_texture};
use crate::error::{DeviceLimit, DeviceRequirement, Error, HostTextureError};
use rustc_hash::FxHashMap;
use throng::backend::{PendingUploads, TextureInfo, TextureUpload};
use throng::{ColorSpace, Compression, Compressions, Filter, Sampler, TextureId, Wrap};
use wgpu::{AstcBlock, AstcChannel, Features, TextureFormat, TextureUsages, TextureView};

/// The device features for the compressed formats that Throng supports. Request those of them that the adapter has, so
/// that compressed textures stay compressed in GPU memory.
pub const COMPRESSION_FEATURES: Features = Features::TEXTURE_COMPRESSION_ETC2
    .union(Features::TEXTURE_COMPRESSION_ASTC)
    .union(Features::TEXTURE_COMPRESSION_BC);

/// On OpenGL, wgpu 30 creates a square texture with a multiple of this many layers as a cube map.
const CUBE_FACE_COUNT: u32 = 6;

const MAX_ANISOTROPY: u8 = 16;

/// The maximum level of detail of a sampler that uses every mip level. It is WebGPU's default.
const UNCLAMPED_MAX_LOD: f32 = 32.0;

/// The maximum level of detail of a sampler that uses only mip level 0. The Vulkan specification recommends it, because
/// a maximum of 0 would always select the magnification filter.
const BASE_LEVEL_MAX_LOD: f32 = 0.25;

/// The GPU copy of a texture whose pixels the scene holds.
struct SceneTexture {
    view: TextureView,
    /// The index of the upload that created the texture.
    creation_index: u64,
}

impl SceneTexture {
    fn new(context: &DeviceContext, info: TextureInfo) -> Result<Self, Error> {
        let view = context.create_texture(&describe_scene_texture(info))?;
        Ok(Self { view, creation_index: context.submissions.upload_index() })
    }

    /// Returns a new texture to which the uploads of this one can be applied. The pixels are copied immediately, so
    /// that the copy precedes those uploads.
    fn duplicate(&self, context: &DeviceContext, queue: &wgpu::Queue, info: TextureInfo) -> Result<Self, Error> {
        let copy = Self::new(context, info)?;

        // OpenGL cannot copy a compressed texture. It cannot be edited either, so its uploads cover all of it.
        if info.compression.is_some() {
            return Ok(copy);
        }

        let source = self.view.texture();
        let mut encoder = context.device.create_command_encoder(&Default::default());
        for mip_level in 0..info.mip_count {
            encoder.copy_texture_to_texture(
                wgpu::TexelCopyTextureInfo { mip_level, ..source.as_image_copy() },
                wgpu::TexelCopyTextureInfo { mip_level, ..copy.view.texture().as_image_copy() },
                source.size().mip_level_size(mip_level, source.dimension()),
            );
        }
        queue.submit([encoder.finish()]);
        Ok(copy)
    }
}

/// The textures and samplers that materials bind.
#[derive(Default)]
pub(crate) struct TextureStore {
    /// The textures whose pixels the scene holds.
    scene_textures: FxHashMap<TextureId, SceneTexture>,
    /// The textures from `Renderer::set_host_texture`.
    host_textures: FxHashMap<TextureId, TextureView>,
    samplers: FxHashMap<Sampler, wgpu::Sampler>,
}

impl TextureStore {
    /// Releases the scene's textures and the samplers. Host textures are kept, because no upload restores them.
    pub fn release(&mut self) {
        self.scene_textures.clear();
        self.samplers.clear();
    }

    /// Validates `view`, and stores it as the host texture `id`.
    pub fn set_host_texture(
        &mut self,
        context: &DeviceContext,
        id: TextureId,
        view: &TextureView,
    ) -> Result<(), Error> {
        validate_host_texture(context, view)?;
        self.host_textures.insert(id, view.clone());
        Ok(())
    }

    /// Releases the textures that the scene has removed, and uploads new and changed textures.
    ///
    /// A changed texture that a pending encoder may use is replaced. The result lists those textures, whose materials
    /// need new bind groups.
    pub fn upload_changes(
        &mut self,
        context: &DeviceContext,
        queue: &wgpu::Queue,
        uploads: &PendingUploads,
    ) -> Result<Vec<TextureId>, Error> {
        if uploads.has_removals() {
            self.scene_textures.retain(|&id, _| uploads.has_texture(id));
            self.host_textures.retain(|&id, _| uploads.has_texture(id));
        }

        // The checks come first, so that none fails after a texture has been replaced.
        for upload in uploads.texture_uploads() {
            check_device_support(context, upload.info)?;
        }

        // All textures are allocated before any is written. Otherwise each staging buffer would leave a free range
        // between two textures, and the allocator searches all of its free ranges on every later write.
        let mut replaced_ids = Vec::new();
        for upload in uploads.texture_uploads() {
            let new_texture = match self.scene_textures.get(&upload.texture) {
                Some(texture) if context.submissions.is_in_use(texture.creation_index) => {
                    replaced_ids.push(upload.texture);
                    texture.duplicate(context, queue, upload.info)?
                }
                Some(_) => continue,
                None => SceneTexture::new(context, upload.info)?,
            };
            self.scene_textures.insert(upload.texture, new_texture);
        }
        for upload in uploads.texture_uploads() {
            write_region(queue, self.scene_textures[&upload.texture].view.texture(), &upload);
        }
        Ok(replaced_ids)
    }

    /// Returns the view of a scene texture or a host texture, or `None` for a host texture that has not been set.
    pub fn find_view(&self, id: TextureId) -> Option<&TextureView> {
        self.scene_textures.get(&id).map(|texture| &texture.view).or_else(|| self.host_textures.get(&id))
    }

    pub fn has_host_textures(&self) -> bool {
        !self.host_textures.is_empty()
    }

    pub fn is_host_texture(&self, id: TextureId) -> bool {
        self.host_textures.contains_key(&id)
    }

    pub fn get_or_create_sampler(&mut self, context: &DeviceContext, sampler: Sampler) -> wgpu::Sampler {
        self.samplers
            .entry(sampler)
            .or_insert_with(|| context.device.create_sampler(&describe_sampler(sampler)))
            .clone()
    }
}

/// The compressed formats whose features are enabled on `device`.
pub(crate) fn supported_compressions(device: &wgpu::Device) -> Compressions {
    let is_supported = |compression| device.features().contains(select_format(Some(compression)).required_features());
    Compressions {
        etc2: is_supported(Compression::Etc2Rgba),
        astc: is_supported(Compression::Astc4x4),
        bc7: is_supported(Compression::Bc7),
    }
}

/// The maximum layer count of a scene's texture, which leaves capacity for the layer that [`pad_layer_count`] can add.
pub(crate) fn max_texture_layer_count(limits: &wgpu::Limits) -> u32 {
    let max_count = limits.max_texture_array_layers;
    if max_count.is_multiple_of(CUBE_FACE_COUNT) { max_count - 1 } else { max_count }
}

/// Returns the number of layers to allocate for a texture. One unused layer is added if the texture would otherwise be
/// created as a cube map.
fn pad_layer_count(info: TextureInfo) -> u32 {
    let has_cube_map_size = info.layer_count.is_multiple_of(CUBE_FACE_COUNT) && info.width == info.height;
    if has_cube_map_size { info.layer_count + 1 } else { info.layer_count }
}

/// Returns an error if the device does not support the size or the compression of a texture.
fn check_device_support(context: &DeviceContext, info: TextureInfo) -> Result<(), Error> {
    DeviceLimit::TextureSize.check(info.width.max(info.height), context.limits.max_texture_dimension_2d)?;
    DeviceLimit::TextureLayerCount.check(pad_layer_count(info), context.limits.max_texture_array_layers)?;
    if let Some(compression) = info.compression
        && !supported_compressions(&context.device).supports(compression)
    {
        return Err(DeviceRequirement::Compression(compression).into());
    }
    Ok(())
}

/// Returns an error if `view` cannot be bound as a material's 2D map.
fn validate_host_texture(context: &DeviceContext, view: &TextureView) -> Result<(), HostTextureError> {
    let texture = view.texture();
    if texture.dimension() != wgpu::TextureDimension::D2 {
        return Err(HostTextureError::Dimension(texture.dimension()));
    }
    if texture.depth_or_array_layers() != 1 {
        return Err(HostTextureError::LayerCount(texture.depth_or_array_layers()));
    }
    if texture.sample_count() != 1 {
        return Err(HostTextureError::SampleCount(texture.sample_count()));
    }
    if !texture.usage().contains(TextureUsages::TEXTURE_BINDING) {
        return Err(HostTextureError::Usage(texture.usage()));
    }
    let sample_type = texture.format().sample_type(None, Some(context.device.features()));
    if sample_type != Some(wgpu::TextureSampleType::Float { filterable: true }) {
        return Err(HostTextureError::Format(texture.format()));
    }

    // wgpu does not expose a view's own dimension, so the view is tested by binding it.
    let layout = create_host_texture_layout(&context.device);
    let entry = wgpu::BindGroupEntry { binding: 0, resource: wgpu::BindingResource::TextureView(view) };
    match context
        .error_scopes
        .capture_errors(wgpu::ErrorFilter::Internal, || context.create_bind_group(&layout, &[entry]))
    {
        Ok(_) => Ok(()),
        Err(error) => Err(HostTextureError::View { message: error.to_string() }),
    }
}

/// Writes the pixels of `upload` to its region of one layer and one mip level of `texture`.
fn write_region(queue: &wgpu::Queue, texture: &wgpu::Texture, upload: &TextureUpload) {
    let region = upload.region;
    let origin = wgpu::Origin3d { x: region.x, y: region.y, z: region.layer };
    let size = wgpu::Extent3d { width: region.width, height: region.height, depth_or_array_layers: 1 };
    queue.write_texture(
        wgpu::TexelCopyTextureInfo { mip_level: upload.mip_level, origin, ..texture.as_image_copy() },
        upload.pixels,
        wgpu::TexelCopyBufferLayout { bytes_per_row: Some(upload.bytes_per_row), ..Default::default() },
        // A copy to a compressed texture covers whole blocks, even in a mip level that is smaller than a block.
        size.physical_size(texture.format()),
    );
}

/// Returns the linear format for `compression`, which is `None` for uncompressed RGBA.
fn select_format(compression: Option<Compression>) -> TextureFormat {
    match compression {
        None => TextureFormat::Rgba8Unorm,
        Some(Compression::Etc2Rgb) => TextureFormat::Etc2Rgb8Unorm,
        Some(Compression::Etc2Rgba) => TextureFormat::Etc2Rgba8Unorm,
        Some(Compression::Astc4x4) => TextureFormat::Astc { block: AstcBlock::B4x4, channel: AstcChannel::Unorm },
        Some(Compression::Bc7) => TextureFormat::Bc7RgbaUnorm,
    }
}

fn describe_scene_texture(info: TextureInfo) -> wgpu::TextureDescriptor<'static> {
    let mut format = select_format(info.compression);
    if info.color_space == ColorSpace::Srgb {
        format = format.add_srgb_suffix();
    }

    let size = [info.width, info.height];
    let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST | TextureUsages::COPY_SRC;
    let descriptor = if info.layer_count > 1 {
        describe_array_texture(size, pad_layer_count(info), format, usage)
    } else {
        describe_texture(size, format, usage)
    };
    wgpu::TextureDescriptor { mip_level_count: info.mip_count, ..descriptor }
}

fn describe_sampler(sampler: Sampler) -> wgpu::SamplerDescriptor<'static> {
    let convert_filter = |filter| match filter {
        Filter::Linear => wgpu::FilterMode::Linear,
        Filter::Nearest => wgpu::FilterMode::Nearest,
    };
    let [address_mode_u, address_mode_v] = sampler.wrap.map(|wrap| match wrap {
        Wrap::Repeat => wgpu::AddressMode::Repeat,
        Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
        Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
    });

    // WebGPU allows anisotropic filtering only if all three filters are linear.
    let blends_mip_levels = sampler.mip == Some(Filter::Linear);
    let is_trilinear = blends_mip_levels && sampler.mag == Filter::Linear && sampler.min == Filter::Linear;

    wgpu::SamplerDescriptor {
        label: Some("throng"),
        address_mode_u,
        address_mode_v,
        mag_filter: convert_filter(sampler.mag),
        min_filter: convert_filter(sampler.min),
        mipmap_filter: if blends_mip_levels { wgpu::MipmapFilterMode::Linear } else { wgpu::MipmapFilterMode::Nearest },
        lod_max_clamp: if sampler.mip.is_some() { UNCLAMPED_MAX_LOD } else { BASE_LEVEL_MAX_LOD },
        anisotropy_clamp: if is_trilinear { sampler.anisotropy.clamp(1, MAX_ANISOTROPY).into() } else { 1 },
        ..Default::default()
    }
}
