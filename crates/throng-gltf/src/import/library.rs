//! The cache of assets that imported models have added to one scene.

use super::fold::MapLayers;
use super::shaders::CompiledShader;
use crate::animation::AnimationSet;
use crate::declarations::BitNames;
use crate::error::ErrorKind;
use crate::geometry::Geometry;
use crate::images::{Image, build_texture};
use crate::material::{Glsl, MaterialDescriptor};
use crate::shared::{Digest, Shared, compute_digest};
use indexmap::{IndexMap, map::Entry};
use std::{collections::HashSet, hash::Hash, sync::Arc};
use throng::backend::SceneId;
use throng::{
    Cell, CellId, ClipId, ColorSpace, Light, LightId, Map, Material, MaterialId, MeshId, Occluder, Portal, PortalId,
    PropertySet, PropertySetId, ResourceKind, RigId, Scene, Shader, ShaderId, TextureId,
};

type SceneResult<T> = Result<T, throng::Error>;

/// The color space of each map, in the order of [`Material::maps`]. Only base color and emissive are sRGB-encoded.
const MAP_COLOR_SPACES: [ColorSpace; Material::MAP_COUNT] =
    [ColorSpace::Srgb, ColorSpace::Linear, ColorSpace::Linear, ColorSpace::Linear, ColorSpace::Srgb];

#[derive(Debug, PartialEq, Eq, Hash)]
struct TextureKey {
    layer_digests: Vec<Digest>,
    color_space: ColorSpace,
    has_mipmaps: bool,
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct MaterialKey {
    descriptor_digest: Digest,
    /// A merged material's descriptor has only the images of layer 0, so the textures are part of the key.
    textures: [Option<TextureId>; Material::MAP_COUNT],
}

/// The number of assets of each type in a [`Library`]. Assets are stored in insertion order, so truncating to earlier
/// counts rolls back an import.
#[derive(Clone, Copy, Default)]
pub(super) struct AssetCounts {
    meshes: usize,
    textures: usize,
    materials: usize,
    property_sets: usize,
    shaders: usize,
    rigs: usize,
    lights: usize,
    cells: usize,
    portals: usize,
}

/// The assets that models have added to one scene.
///
/// Models that are added through the same library share identical meshes, textures, materials, shaders, rigs and
/// property sets, and use the same bit for each tag and layer name.
///
/// While a library has assets, it can be used only with the scene that they are in.
#[derive(Debug)]
#[doc(alias = "AssetCache")]
pub struct Library {
    /// The scene that all handles in the library belong to.
    scene_id: SceneId,
    meshes: IndexMap<Digest, MeshId>,
    textures: IndexMap<TextureKey, TextureId>,
    materials: IndexMap<MaterialKey, MaterialId>,
    property_sets: IndexMap<Shared<PropertySet>, PropertySetId>,
    shaders: IndexMap<Digest, ShaderId>,
    glsl: IndexMap<MaterialId, Shared<Glsl>>,
    rigs: IndexMap<Digest, RigId>,
    /// The clips of each rig, in the order of `rigs`. The scene removes a rig's clips together with the rig.
    clips: IndexMap<RigId, Arc<[ClipId]>>,
    lights: Vec<LightId>,
    cells: Vec<CellId>,
    portals: Vec<PortalId>,
    pub(super) tags: BitNames,
    pub(super) layers: BitNames,
}

impl Default for Library {
    fn default() -> Self {
        Self {
            scene_id: SceneId::default(),
            meshes: IndexMap::new(),
            textures: IndexMap::new(),
            materials: IndexMap::new(),
            property_sets: IndexMap::new(),
            shaders: IndexMap::new(),
            glsl: IndexMap::new(),
            rigs: IndexMap::new(),
            clips: IndexMap::new(),
            lights: Vec::new(),
            cells: Vec::new(),
            portals: Vec::new(),
            tags: BitNames::for_tags(),
            layers: BitNames::for_layers(),
        }
    }
}

impl Library {
    /// Returns the single-bit mask in [`throng::Object::tags`] for the tag called `name`.
    #[doc(alias = "tag_mask")]
    pub fn tag(&self, name: &str) -> Option<u64> {
        self.tags.find_mask(name)
    }

    /// Returns the single-bit mask in [`throng::Object::layers`] for the layer called `name`.
    #[doc(alias = "layer_mask")]
    pub fn layer(&self, name: &str) -> Option<u32> {
        self.layers.find_mask(name).map(|mask| mask as u32)
    }

    /// Returns the first property set called `name`. Sets that the importer generates are all called `built-in`.
    pub fn property_set(&self, name: &str) -> Option<PropertySetId> {
        self.property_sets.iter().find(|(set, _)| set.name == name).map(|(_, &id)| id)
    }

    /// Returns each material that has a `glsl` table in its scene file, together with that table.
    pub fn glsl(&self) -> impl Iterator<Item = (MaterialId, &Glsl)> {
        self.glsl.iter().map(|(&id, glsl)| (id, &**glsl))
    }

    /// Removes all assets of the library from `scene`. Remove the objects that use them first. An asset that the host
    /// has already removed is skipped.
    ///
    /// # Errors
    ///
    /// The library and the scene are left unchanged after an error.
    ///
    /// - [`throng::Error::InUse`] if an object, or a material or portal of the host, uses one of the assets.
    /// - [`throng::Error::InvalidHandle`] if the assets are in another scene.
    pub fn clear(&mut self, scene: &mut Scene) -> Result<(), throng::Error> {
        self.bind_scene(scene)?;
        self.check_object_references(scene)?;
        self.check_material_references(scene)?;
        self.check_portal_references(scene)?;
        self.truncate_assets(AssetCounts::default(), scene)
    }

    /// Makes `scene` the library's scene. Fails if the library has a handle of another scene.
    pub(super) fn bind_scene(&mut self, scene: &Scene) -> SceneResult<()> {
        // Textures and shaders are held only together with materials, and portals only together with cells.
        let handle_counts = [
            (ResourceKind::Mesh, self.meshes.len()),
            (ResourceKind::Material, self.materials.len()),
            (ResourceKind::PropertySet, self.property_sets.len()),
            (ResourceKind::Rig, self.rigs.len()),
            (ResourceKind::Light, self.lights.len()),
            (ResourceKind::Cell, self.cells.len()),
        ];
        if self.scene_id != scene.id()
            && let Some((kind, _)) = handle_counts.into_iter().find(|&(_, count)| count > 0)
        {
            return Err(throng::Error::InvalidHandle(kind));
        }
        self.scene_id = scene.id();
        Ok(())
    }

    /// Fails if an object uses one of the library's materials, meshes, rigs or property sets.
    fn check_object_references(&self, scene: &Scene) -> SceneResult<()> {
        if self.materials.values().any(|&id| scene.is_material_in_use(id)) {
            return Err(throng::Error::InUse { kind: ResourceKind::Material, user: ResourceKind::Object });
        }
        if self.meshes.values().any(|&id| scene.is_mesh_in_use(id)) {
            return Err(throng::Error::InUse { kind: ResourceKind::Mesh, user: ResourceKind::Object });
        }
        if self.rigs.values().any(|&id| scene.is_rig_in_use(id)) {
            return Err(throng::Error::InUse { kind: ResourceKind::Rig, user: ResourceKind::Skeleton });
        }
        if self.property_sets.values().any(|&id| scene.is_property_set_in_use(id)) {
            return Err(throng::Error::InUse { kind: ResourceKind::PropertySet, user: ResourceKind::Object });
        }
        Ok(())
    }

    /// Fails if a material that is not in the library uses one of the library's textures or shaders.
    fn check_material_references(&self, scene: &Scene) -> SceneResult<()> {
        let material_ids: HashSet<MaterialId> = self.materials.values().copied().collect();
        let texture_ids: HashSet<TextureId> = self.textures.values().copied().collect();
        let shader_ids: HashSet<ShaderId> = self.shaders.values().copied().collect();

        for (_, material) in scene.materials().filter(|(id, _)| !material_ids.contains(id)) {
            if material.maps().iter().flatten().any(|map| texture_ids.contains(&map.texture)) {
                return Err(throng::Error::InUse { kind: ResourceKind::Texture, user: ResourceKind::Material });
            }
            if material.shader.is_some_and(|id| shader_ids.contains(&id)) {
                return Err(throng::Error::InUse { kind: ResourceKind::Shader, user: ResourceKind::Material });
            }
        }
        Ok(())
    }

    /// Fails if a portal that is not in the library connects to one of the library's cells.
    fn check_portal_references(&self, scene: &Scene) -> SceneResult<()> {
        let portal_ids: HashSet<PortalId> = self.portals.iter().copied().collect();
        let cell_ids: HashSet<CellId> = self.cells.iter().copied().collect();

        for (_, portal) in scene.portals().filter(|(id, _)| !portal_ids.contains(id)) {
            if cell_ids.contains(&portal.from) || portal.to.is_some_and(|id| cell_ids.contains(&id)) {
                return Err(throng::Error::InUse { kind: ResourceKind::Cell, user: ResourceKind::Portal });
            }
        }
        Ok(())
    }

    pub(super) fn asset_counts(&self) -> AssetCounts {
        AssetCounts {
            meshes: self.meshes.len(),
            textures: self.textures.len(),
            materials: self.materials.len(),
            property_sets: self.property_sets.len(),
            shaders: self.shaders.len(),
            rigs: self.rigs.len(),
            lights: self.lights.len(),
            cells: self.cells.len(),
            portals: self.portals.len(),
        }
    }

    /// Removes all assets beyond `counts` from the library and from `scene`. Assets are removed before the assets
    /// that they depend on.
    pub(super) fn truncate_assets(&mut self, counts: AssetCounts, scene: &mut Scene) -> SceneResult<()> {
        truncate_ids(&mut self.materials, counts.materials, |id| scene.remove_material(id))?;
        self.glsl.retain(|&id, _| scene.material(id).is_ok());
        truncate_ids(&mut self.textures, counts.textures, |id| scene.remove_texture(id))?;
        truncate_ids(&mut self.meshes, counts.meshes, |id| scene.remove_mesh(id))?;
        truncate_ids(&mut self.shaders, counts.shaders, |id| scene.remove_shader(id))?;
        truncate_ids(&mut self.rigs, counts.rigs, |id| scene.remove_rig(id))?;
        self.clips.truncate(counts.rigs);

        // Errors are ignored here, because the host may already have removed a light, portal or cell.
        for id in self.lights.drain(counts.lights..).rev() {
            _ = scene.remove_light(id);
        }
        for id in self.portals.drain(counts.portals..).rev() {
            _ = scene.remove_portal(id);
        }
        for id in self.cells.drain(counts.cells..).rev() {
            _ = scene.remove_cell(id);
        }

        truncate_ids(&mut self.property_sets, counts.property_sets, |id| scene.remove_property_set(id))
    }

    pub(super) fn add_light(&mut self, light: Light, scene: &mut Scene) -> SceneResult<LightId> {
        Ok(*self.lights.push_mut(scene.add_light(light)?))
    }

    pub(super) fn add_cell(&mut self, cell: Cell, scene: &mut Scene) -> SceneResult<CellId> {
        Ok(*self.cells.push_mut(scene.add_cell(cell)?))
    }

    pub(super) fn add_portal(&mut self, portal: Portal, scene: &mut Scene) -> SceneResult<PortalId> {
        Ok(*self.portals.push_mut(scene.add_portal(portal)?))
    }

    pub(super) fn get_or_add_mesh(&mut self, geometry: &Shared<Geometry>, scene: &mut Scene) -> SceneResult<MeshId> {
        get_or_try_insert(&mut self.meshes, geometry.digest(), || {
            let id = scene.add_mesh(geometry.mesh.clone())?;
            if geometry.occluder != Occluder::Auto
                && let Err(error) = scene.set_occluder(id, &geometry.occluder)
            {
                scene.remove_mesh(id)?;
                return Err(error);
            }
            Ok(id)
        })
    }

    /// Returns the ids of the rig and of each clip of `animations`.
    pub(super) fn get_or_add_animations(
        &mut self,
        animations: &Shared<AnimationSet>,
        scene: &mut Scene,
    ) -> SceneResult<(RigId, Arc<[ClipId]>)> {
        let rig_id = get_or_try_insert(&mut self.rigs, animations.digest(), || scene.add_rig(animations.rig.clone()))?;
        let clip_ids = get_or_try_insert(&mut self.clips, rig_id, || {
            animations.clips.iter().map(|clip| scene.add_clip(rig_id, clip)).collect::<SceneResult<_>>()
        })?;
        Ok((rig_id, clip_ids))
    }

    pub(super) fn get_or_add_property_set(
        &mut self,
        set: &Shared<PropertySet>,
        scene: &mut Scene,
    ) -> SceneResult<PropertySetId> {
        get_or_try_insert(&mut self.property_sets, set.clone(), || scene.add_property_set(PropertySet::clone(set)))
    }

    /// Returns the id of the material for `descriptor`, whose textures are built from `map_layers`.
    pub(super) fn get_or_add_material(
        &mut self,
        descriptor: &Shared<MaterialDescriptor>,
        map_layers: &MapLayers,
        compiled_shader: Option<&CompiledShader>,
        scene: &mut Scene,
    ) -> Result<MaterialId, ErrorKind> {
        let mut maps = [None; Material::MAP_COUNT];
        for (map_index, map) in descriptor.maps.iter().enumerate() {
            let Some(map) = map else { continue };
            let layers = &map_layers[map_index];
            let key = TextureKey {
                layer_digests: layers.iter().map(Shared::digest).collect(),
                color_space: MAP_COLOR_SPACES[map_index],
                has_mipmaps: map.image.descriptor.needs_mipmaps(map.sampler),
            };
            let texture = self.get_or_add_texture(key, layers, scene)?;
            maps[map_index] = Some(Map { texture, sampler: map.sampler, uv_set: map.uv_set, transform: map.transform });
        }
        let shader = compiled_shader.map(|compiled| self.get_or_add_shader(&compiled.shader, scene)).transpose()?;

        let textures = maps.map(|map| map.map(|map| map.texture));
        let key = MaterialKey { descriptor_digest: descriptor.digest(), textures };
        get_or_try_insert(&mut self.materials, key, || {
            let [base_color_map, metallic_roughness_map, normal_map, occlusion_map, emissive_map] = maps;
            let values = compiled_shader.map(|compiled| compiled.values.clone()).unwrap_or_default();
            let id = scene.add_material(Material {
                base_color_map,
                metallic_roughness_map,
                normal_map,
                occlusion_map,
                emissive_map,
                shader,
                values,
                ..descriptor.parameters.clone()
            })?;
            if let Some(glsl) = &descriptor.glsl {
                self.glsl.insert(id, glsl.clone());
            }
            Ok(id)
        })
    }

    fn get_or_add_texture(
        &mut self,
        key: TextureKey,
        layers: &[Shared<Image>],
        scene: &mut Scene,
    ) -> Result<TextureId, ErrorKind> {
        let TextureKey { color_space, has_mipmaps, .. } = key;
        get_or_try_insert(&mut self.textures, key, || {
            let texture = build_texture(layers, color_space, has_mipmaps, &scene.limits())?;
            Ok(scene.add_texture(texture)?)
        })
    }

    fn get_or_add_shader(&mut self, shader: &Shader, scene: &mut Scene) -> SceneResult<ShaderId> {
        let digest = compute_digest((&shader.source, shader.bounds_margin.to_bits()));
        get_or_try_insert(&mut self.shaders, digest, || scene.add_shader(shader.clone()))
    }
}

/// Returns the value for `key`, and inserts the result of `create_value` first if the key is absent.
fn get_or_try_insert<K: Hash + Eq, V: Clone, E>(
    map: &mut IndexMap<K, V>,
    key: K,
    create_value: impl FnOnce() -> Result<V, E>,
) -> Result<V, E> {
    Ok(match map.entry(key) {
        Entry::Occupied(entry) => entry.get().clone(),
        Entry::Vacant(entry) => entry.insert(create_value()?).clone(),
    })
}

/// Shortens `ids` to `length`, calling `remove_from_scene` for each id from the newest to the oldest. An id that is
/// no longer in the scene is not an error.
fn truncate_ids<K, Id: Copy, T>(
    ids: &mut IndexMap<K, Id>,
    length: usize,
    mut remove_from_scene: impl FnMut(Id) -> SceneResult<T>,
) -> SceneResult<()> {
    while ids.len() > length {
        match remove_from_scene(ids[ids.len() - 1]) {
            Ok(_) | Err(throng::Error::InvalidHandle(_)) => ids.pop(),
            Err(error) => return Err(error),
        };
    }
    Ok(())
}
