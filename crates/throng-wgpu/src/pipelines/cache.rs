//! Assigns materials to classes, and builds each class's pipelines on first use.

use super::key::PipelineKey;
use super::material_class::MaterialClass;
use super::shader_versions::{Refusal, ShaderUpdate, ShaderVersions};
use crate::device::DeviceContext;
use crate::error::{Error, PlanResource};
use rustc_hash::{FxHashMap, FxHashSet};
use slotmap::SlotMap;
use throng::backend::PlanReader;
use throng::{MaterialId, ShaderId};
use throng_shading::MaterialKey;

slotmap::new_key_type! {
    /// Identifies a material class: all materials with one [`MaterialKey`], which share their pipelines.
    pub(crate) struct MaterialClassId;
}

/// Every material class, with its pipelines.
#[derive(Default)]
pub(crate) struct PipelineCache {
    classes: SlotMap<MaterialClassId, MaterialClass>,
    class_ids: FxHashMap<MaterialKey, MaterialClassId>,
    shader_versions: ShaderVersions,
    revision: u64,
    build_count: usize,
}

impl PipelineCache {
    /// A counter that increases when a shader's source changes. Pipelines that were returned at an earlier revision
    /// must not be used.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// The total number of pipelines that have been built.
    pub fn build_count(&self) -> usize {
        self.build_count
    }

    pub fn take_refusals(&mut self) -> Vec<Refusal> {
        self.shader_versions.take_refusals()
    }

    /// The layout of the bind groups of the materials in the class.
    pub fn material_layout(&self, class_id: MaterialClassId) -> &wgpu::BindGroupLayout {
        &self.classes[class_id].bind_group_layout
    }

    /// Returns the class of a material of `plan`, and creates the class if it is new. If the material has a custom
    /// shader, the scene's current version of that shader becomes active.
    pub fn resolve_material_class(
        &mut self,
        context: &DeviceContext,
        plan: &PlanReader,
        material_id: MaterialId,
    ) -> Result<MaterialClassId, Error> {
        let Some(material) = plan.material(material_id) else {
            return Err(Error::MissingResource(PlanResource::Material));
        };
        if let Some(shader_id) = material.shader
            && let Some(shader) = plan.material_shader(material_id)
            && self.shader_versions.update_shader(shader_id, shader)? == ShaderUpdate::SourceReplaced
        {
            self.invalidate_shader_pipelines(shader_id);
        }

        let key = MaterialKey::new(material, plan).map_err(throng::Error::from)?;
        if let Some(&class_id) = self.class_ids.get(&key) {
            return Ok(class_id);
        }
        let class_id = self.classes.insert(MaterialClass::new(context, key.clone()));
        self.class_ids.insert(key, class_id);
        Ok(class_id)
    }

    /// Returns the pipeline of a class for `key`, and builds it if it is not cached.
    ///
    /// If the device rejects a custom shader that has a previous version, that version is restored and the pipeline is
    /// built from it. The [`revision`](Self::revision) then increases.
    pub fn get_or_build_pipeline(
        &mut self,
        context: &DeviceContext,
        class_id: MaterialClassId,
        key: &PipelineKey,
    ) -> Result<wgpu::RenderPipeline, Error> {
        let Some(class) = self.classes.get_mut(class_id) else {
            return Err(Error::MissingResource(PlanResource::Material));
        };
        if let Some(pipeline) = class.pipelines.get(key) {
            return Ok(pipeline.clone());
        }

        let shader_id = class.key.shader;
        let version = shader_id.and_then(|id| self.shader_versions.active_version(id));
        let custom_shader = version.map(|version| &version.reflection);

        // A driver can reject a shader that naga accepted. wgpu reports that as an internal error.
        let build = || class.build_pipeline(context, key, custom_shader);
        match context.error_scopes.capture_errors(wgpu::ErrorFilter::Internal, build) {
            Ok(build_result) => {
                let pipeline = build_result?;
                class.pipelines.insert(key.clone(), pipeline.clone());
                self.build_count += 1;
                if let Some(shader_id) = shader_id {
                    self.shader_versions.mark_accepted(shader_id);
                }
                Ok(pipeline)
            }
            Err(device_error) => {
                // The module that the failed build cached may be invalid.
                class.shader_modules.clear();
                let shader_name = version.map(|version| version.shader.name.clone());
                let error = Error::PipelineCreation { shader_name, message: device_error.to_string() };
                let Some(shader_id) = shader_id else { return Err(error) };

                self.shader_versions.restore_fallback(shader_id, error)?;
                self.invalidate_shader_pipelines(shader_id);
                self.get_or_build_pipeline(context, class_id, key)
            }
        }
    }

    /// Removes the classes that have a custom shader and are not in `used_class_ids`, and the shaders that only they
    /// used. Built-in classes stay cached, because their number is bounded.
    pub fn evict_unused_custom_classes(&mut self, used_class_ids: impl Iterator<Item = MaterialClassId>) {
        if self.classes.values().all(|class| class.key.shader.is_none()) {
            return;
        }

        let used_class_ids: FxHashSet<MaterialClassId> = used_class_ids.collect();
        self.classes.retain(|class_id, class| class.key.shader.is_none() || used_class_ids.contains(&class_id));
        self.class_ids.retain(|_, class_id| self.classes.contains_key(*class_id));

        let used_shader_ids: FxHashSet<ShaderId> = self.classes.values().filter_map(|class| class.key.shader).collect();
        self.shader_versions.retain_shaders(|shader_id| used_shader_ids.contains(&shader_id));
    }

    /// Discards every shader module and pipeline that was built from the shader, whose active source has changed.
    fn invalidate_shader_pipelines(&mut self, shader_id: ShaderId) {
        for class in self.classes.values_mut() {
            if class.key.shader == Some(shader_id) {
                class.shader_modules.clear();
                class.pipelines.clear();
            }
        }
        self.revision += 1;
    }
}
