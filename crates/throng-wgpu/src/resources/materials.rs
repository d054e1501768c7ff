//! Creates and updates the uniform buffer and the bind group of each material.

use super::textures::TextureStore;
use crate::device::DeviceContext;
use crate::error::{Error, PlanResource};
use crate::pipelines::{MaterialClassId, PipelineCache};
use slotmap::SecondaryMap;
use throng::backend::PendingUploads;
use throng::{Material, MaterialId, Sampler, TextureId};
use throng_shading::{bindings, pack_material_uniform};
use wgpu::{BindGroupEntry, BindingResource};

/// The resources that a material binds for one of its maps.
#[derive(Clone, Copy, PartialEq)]
struct MapBinding {
    texture: TextureId,
    sampler: Sampler,
}

/// The GPU resources of one material.
pub(crate) struct GpuMaterial {
    pub class_id: MaterialClassId,
    /// The stencil reference value, or `None` if the material does not use the stencil test.
    pub stencil_reference: Option<u8>,
    /// The bind group, or `None` while one of the material's host textures has not been set.
    pub bind_group: Option<wgpu::BindGroup>,
    uniform_buffer: wgpu::Buffer,
    /// The index of the upload that created `uniform_buffer`.
    creation_index: u64,
    maps: [Option<MapBinding>; Material::MAP_COUNT],
}

impl GpuMaterial {
    /// Replaces the bind group by one that refers to the current views in `textures`.
    fn rebuild_bind_group(
        &mut self,
        context: &DeviceContext,
        textures: &mut TextureStore,
        pipelines: &PipelineCache,
    ) -> Result<(), Error> {
        self.bind_group = context.error_scopes.try_allocate(|| self.create_bind_group(context, textures, pipelines))?;
        Ok(())
    }

    /// Creates the bind group, or returns `None` if one of the material's host textures has not been set.
    fn create_bind_group(
        &self,
        context: &DeviceContext,
        textures: &mut TextureStore,
        pipelines: &PipelineCache,
    ) -> Option<wgpu::BindGroup> {
        let samplers = self.maps.map(|map| map.map(|map| textures.get_or_create_sampler(context, map.sampler)));

        let mut entries = Vec::new();
        for (map_index, (map, sampler)) in self.maps.iter().zip(&samplers).enumerate() {
            let (Some(map), Some(sampler)) = (map, sampler) else { continue };
            entries.push(BindGroupEntry {
                binding: bindings::material::texture_binding(map_index),
                resource: BindingResource::TextureView(textures.find_view(map.texture)?),
            });
            entries.push(BindGroupEntry {
                binding: bindings::material::sampler_binding(map_index),
                resource: BindingResource::Sampler(sampler),
            });
        }
        entries.push(BindGroupEntry {
            binding: bindings::material::UNIFORM,
            resource: self.uniform_buffer.as_entire_binding(),
        });
        Some(context.create_bind_group(pipelines.material_layout(self.class_id), &entries))
    }
}

/// The new contents of a material's uniform buffer.
struct UniformWrite {
    buffer: wgpu::Buffer,
    bytes: Vec<u8>,
}

/// The GPU resources of the scene's materials.
#[derive(Default)]
pub(crate) struct MaterialStore {
    materials: SecondaryMap<MaterialId, GpuMaterial>,
}

impl MaterialStore {
    /// Releases the materials that the scene has removed, and uploads new and changed materials. The plan's textures
    /// must already be in `textures`.
    pub fn upload_changes(
        &mut self,
        context: &DeviceContext,
        queue: &wgpu::Queue,
        uploads: &PendingUploads,
        textures: &mut TextureStore,
        pipelines: &mut PipelineCache,
    ) -> Result<(), Error> {
        let mut may_have_unused_classes = false;
        if uploads.has_removals() {
            self.materials.retain(|id, _| uploads.material(id).is_some());
            may_have_unused_classes = true;
        }

        // All buffers are allocated before any is written, so that staging buffers do not fragment the allocator.
        let mut uniform_writes = Vec::new();
        for id in uploads.changed_materials() {
            let Some(material) = uploads.material(id) else { continue };
            let class_id = pipelines.resolve_material_class(context, uploads, id)?;
            let bytes = pack_material_uniform(material, uploads).map_err(throng::Error::from)?;
            let maps =
                material.maps().map(|map| map.map(|map| MapBinding { texture: map.texture, sampler: map.sampler }));
            let stencil_reference = material.state.stencil.map(|stencil| stencil.reference);

            let previous = self.materials.remove(id);
            may_have_unused_classes |= previous.as_ref().is_some_and(|previous| previous.class_id != class_id);

            // If only uniform values have changed, the buffer and the bind group are reused.
            let is_reusable = |previous: &GpuMaterial| {
                previous.class_id == class_id
                    && previous.maps == maps
                    && !context.submissions.is_in_use(previous.creation_index)
            };
            let gpu_material = match previous.filter(is_reusable) {
                Some(previous) => GpuMaterial { stencil_reference, ..previous },
                None => {
                    let uniform_buffer =
                        context.create_buffer("throng material", bytes.len() as u64, wgpu::BufferUsages::UNIFORM)?;
                    let mut created = GpuMaterial {
                        class_id,
                        stencil_reference,
                        bind_group: None,
                        uniform_buffer,
                        creation_index: context.submissions.upload_index(),
                        maps,
                    };
                    created.rebuild_bind_group(context, textures, pipelines)?;
                    created
                }
            };
            uniform_writes.push(UniformWrite { buffer: gpu_material.uniform_buffer.clone(), bytes });
            self.materials.insert(id, gpu_material);
        }

        for write in &uniform_writes {
            queue.write_buffer(&write.buffer, 0, &write.bytes);
        }
        if may_have_unused_classes {
            pipelines.evict_unused_custom_classes(self.materials.values().map(|material| material.class_id));
        }
        Ok(())
    }

    /// Rebuilds the bind group of every material that uses `texture_id`, whose view has changed.
    pub fn rebind_texture(
        &mut self,
        context: &DeviceContext,
        texture_id: TextureId,
        textures: &mut TextureStore,
        pipelines: &PipelineCache,
    ) -> Result<(), Error> {
        for material in self.materials.values_mut() {
            if material.maps.iter().flatten().any(|map| map.texture == texture_id) {
                material.rebuild_bind_group(context, textures, pipelines)?;
            }
        }
        Ok(())
    }

    #[inline]
    pub fn find_material(&self, id: MaterialId) -> Result<&GpuMaterial, Error> {
        match self.materials.get(id) {
            Some(material) => Ok(material),
            None => Err(Error::MissingResource(PlanResource::Material)),
        }
    }
}
