//! A scene's materials and custom shaders, with reference counts and dirty tracking.

use super::material::{Map, Material, MaterialId};
use super::properties::RowLayout;
use super::shader::{Shader, ShaderId};
use super::texture::TextureId;
use super::texture_store::TextureStore;
use crate::cpu::Workers;
use crate::error::{Error, PropertyError, ResourceKind};
use crate::handle_map::{HandleMap, get_slot_index};
use crate::revision::Revision;
use rustc_hash::{FxBuildHasher, FxHashSet};
use std::hash::BuildHasher;

/// A validated material in a scene.
pub(crate) struct StoredMaterial {
    pub material: Material,
    /// A copy of `material` whose maps name the variants of its textures, if it samples any.
    with_variants: Option<Box<Material>>,
    /// The key by which draws are ordered to reduce pipeline changes. See [`compute_pipeline_sort_key`].
    pub pipeline_sort_key: u32,
    /// The number of draw instances that use the material.
    pub ref_count: u32,
    /// Increases whenever the material changes in a way that affects the draws which use it.
    draw_state_revision: Revision,
}

impl StoredMaterial {
    /// The material with the textures that a backend must bind.
    pub fn resolved(&self) -> &Material {
        self.with_variants.as_deref().unwrap_or(&self.material)
    }
}

/// The materials of a scene, and the shaders that they use. Each map of a material holds a reference to its texture.
#[derive(Default)]
pub(crate) struct MaterialStore {
    pub stored: HandleMap<MaterialId, StoredMaterial>,
    pub shaders: HandleMap<ShaderId, Shader>,
    /// The materials that were added or changed since the last committed plan.
    pub dirty: FxHashSet<MaterialId>,
}

impl MaterialStore {
    pub fn get(&self, id: MaterialId) -> Result<&StoredMaterial, Error> {
        self.stored.get(id).ok_or(Error::InvalidHandle(ResourceKind::Material))
    }

    pub fn shader(&self, id: ShaderId) -> Result<&Shader, Error> {
        self.shaders.get(id).ok_or(Error::InvalidHandle(ResourceKind::Shader))
    }

    /// Returns the revision of the draw state of a pass's `override_material`, or `None` if the pass has no override
    /// or it was removed. Caches store this value, because no bin records a pass's use of the material.
    pub fn override_revision(&self, override_material: Option<MaterialId>) -> Option<Revision> {
        Some(self.stored.get(override_material?)?.draw_state_revision)
    }

    /// Records a change to the draw state or the shader of material `id`, which must exist.
    pub fn invalidate_draw_state(&mut self, id: MaterialId) {
        self.stored[id].draw_state_revision.increment();
    }

    /// Returns the custom shader of `material`, or `None` if it has none or the handle is invalid.
    pub fn material_shader(&self, material: &Material) -> Option<&Shader> {
        self.shaders.get(material.shader?)
    }

    /// Returns the maximum distance by which the shader of `material` displaces a vertex, in meters.
    pub fn bounds_margin(&self, material: &Material) -> f32 {
        self.material_shader(material).map_or(0.0, |shader| shader.bounds_margin)
    }

    /// Checks the fields of `material`, and that its shader and its textures exist.
    pub fn validate(&self, material: &Material, textures: &TextureStore) -> Result<(), Error> {
        material.validate()?;
        if let Some(shader) = material.shader {
            self.shader(shader)?;
        }
        for map in material.maps().iter().flatten() {
            textures.get(map.texture)?;
        }
        Ok(())
    }

    /// Stores `material`, which must have passed [`validate`](Self::validate).
    pub fn add(&mut self, material: Material, textures: &mut TextureStore, workers: &Workers) -> MaterialId {
        let with_variants = acquire_textures(&material, textures, workers);
        let pipeline_sort_key = compute_pipeline_sort_key(&material);
        let id = self.stored.insert(StoredMaterial {
            material,
            with_variants,
            pipeline_sort_key,
            ref_count: 0,
            draw_state_revision: Revision::default(),
        });
        self.dirty.insert(id);
        id
    }

    /// Replaces the material `id`, which must exist, with one that has passed [`validate`](Self::validate).
    pub fn replace(&mut self, id: MaterialId, material: Material, textures: &mut TextureStore, workers: &Workers) {
        let stored = &mut self.stored[id];
        release_textures(stored.resolved(), textures);
        stored.with_variants = acquire_textures(&material, textures, workers);
        stored.pipeline_sort_key = compute_pipeline_sort_key(&material);
        stored.material = material;
        self.dirty.insert(id);
    }

    /// Selects the variants again for the materials that use `texture`. The cost is linear in the number of materials.
    pub fn reacquire_texture(&mut self, texture: TextureId, textures: &mut TextureStore, workers: &Workers) {
        for (id, stored) in self.stored.iter_mut() {
            if stored.material.maps().iter().flatten().any(|map| map.texture == texture) {
                release_textures(stored.resolved(), textures);
                stored.with_variants = acquire_textures(&stored.material, textures, workers);
                self.dirty.insert(id);
            }
        }
    }

    /// Removes a material that no object uses.
    pub fn remove(&mut self, id: MaterialId, textures: &mut TextureStore) -> Result<(), Error> {
        let stored = self.get(id)?;
        if stored.ref_count > 0 {
            return Err(Error::InUse { kind: ResourceKind::Material, user: ResourceKind::Object });
        }
        release_textures(stored.resolved(), textures);
        self.stored.remove(id);
        self.dirty.remove(&id);
        Ok(())
    }

    /// Iterates over the materials that use `shader`. The cost is linear in the number of materials.
    pub fn ids_with_shader(&self, shader: ShaderId) -> impl Iterator<Item = MaterialId> {
        self.stored.iter().filter(move |(_, stored)| stored.material.shader == Some(shader)).map(|(id, _)| id)
    }

    /// Checks that every input of `shader` has a value of its type. The value is the object's property with that name
    /// if `object_layout` has one, and otherwise comes from `material`.
    pub fn check_shader_inputs(
        shader: Option<&Shader>,
        material: &Material,
        object_layout: &RowLayout,
    ) -> Result<(), PropertyError> {
        let Some(shader) = shader else { return Ok(()) };
        shader.check_inputs(|input_name| {
            if let Some(field) = object_layout.field(input_name) {
                return Some(field.ty);
            }
            material.value_types().find(|&(name, _)| name == input_name).map(|(_, value_type)| value_type)
        })
    }
}

/// Adds a reference to the texture that each map of `material` samples. If one of those is a variant, returns a copy of
/// `material` whose maps name them.
fn acquire_textures(material: &Material, textures: &mut TextureStore, workers: &Workers) -> Option<Box<Material>> {
    let mut with_variants: Option<Box<Material>> = None;
    for (map_index, (slot, filter)) in material.maps().into_iter().zip(material.select_mip_filters()).enumerate() {
        let Some(map) = slot else { continue };
        let texture = textures.acquire(map.texture, filter, workers);
        if texture != map.texture {
            let copy = with_variants.get_or_insert_with(|| Box::new(material.clone()));
            *copy.maps_mut()[map_index] = Some(Map { texture, ..map });
        }
    }
    with_variants
}

/// Removes a reference from the texture of each map of `resolved_material`.
fn release_textures(resolved_material: &Material, textures: &mut TextureStore) {
    for map in resolved_material.maps().iter().flatten() {
        textures.release(map.texture);
    }
}

/// Returns a sort key that is equal for materials that are likely to use the same pipeline.
///
/// ```text
///     31         30       29                           0
/// [ decal | alpha tested | hash of the pipeline state   ]
/// ```
///
/// Decals sort last. Alpha-tested materials sort before them and after all others, because a shader that discards
/// fragments disables early depth testing on tile-based GPUs.
fn compute_pipeline_sort_key(material: &Material) -> u32 {
    const DECAL_BIT: u32 = 1 << 31;
    const ALPHA_TESTED_BIT: u32 = 1 << 30;
    const FLAG_BIT_COUNT: u32 = 2;

    let uv_sets = material.maps().map(|slot| slot.map(|map| map.uv_set));
    let hash = FxBuildHasher.hash_one((material.shading, material.state, material.shader.map(get_slot_index), uv_sets));

    let mut key = (hash as u32) >> FLAG_BIT_COUNT;
    if material.alpha_cutoff.is_some() {
        key |= ALPHA_TESTED_BIT;
    }
    if material.state.decal {
        key |= DECAL_BIT;
    }
    key
}
