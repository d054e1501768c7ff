//! Runs one import: adds the assets of a model through a [`Library`], and creates the objects that use them.

use super::fold::{FoldTable, FoldedMaterial, collect_map_layers};
use super::instance_colors::{include_base_color, insert_base_color_value};
use super::layout::PrefabBuilder;
use super::library::Library;
use super::options::Options;
use super::passes::{PassTemplate, Passes};
use super::shaders::{CompiledShaders, compile_shaders};
use crate::declarations::{BitNames, ResolvedSettings};
use crate::error::{Error, ErrorKind, WithLocation};
use crate::material::MaterialDescriptor;
use crate::model::Model;
use crate::prefab::{Prefab, PrefabSkeleton};
use crate::render_settings::PassDescriptor;
use crate::shared::{Digest, Shared};
use crate::tree::{Node, Part, Renderable};
use std::collections::{HashMap, HashSet};
use std::{mem, ops::Range, sync::Arc};
use throng::{Cell, LightId, MaterialId, Object, Pass, Portal, PortalId, Scene, Shape, Source, TagFilter};

/// Calls `run_steps` with an importer for `model`. If it fails, restores `library` and `scene` to their earlier state.
pub(crate) fn import_atomically<T>(
    library: &mut Library,
    model: &Model,
    scene: &mut Scene,
    options: &Options,
    run_steps: impl FnOnce(&mut Importer<'_>) -> Result<T, ErrorKind>,
) -> Result<T, Error> {
    library.bind_scene(scene).with_location(&model.location)?;
    let shaders = compile_shaders(model, options)?;
    let previous_counts = library.asset_counts();
    let previous_tags = library.tags.clone();
    let previous_layers = library.layers.clone();

    let result =
        Importer::new(library, model, scene, options, shaders).and_then(|mut importer| run_steps(&mut importer));
    if result.is_err() {
        library.tags = previous_tags;
        library.layers = previous_layers;
        library.truncate_assets(previous_counts, scene).with_location(&model.location)?;
    }
    result.with_location(&model.location)
}

/// Translates tag or layer masks from the bit assignment of a model to that of a library.
struct MaskRemap {
    /// For each bit of the model, the library's mask for the same name.
    library_masks: Vec<u64>,
}

impl MaskRemap {
    /// Declares all of `model_names` in `library_names`.
    fn new(model_names: &BitNames, library_names: &mut BitNames) -> Result<Self, ErrorKind> {
        let library_masks = model_names.names().map(|name| library_names.declare_name(name));
        Ok(Self { library_masks: library_masks.collect::<Result<_, _>>()? })
    }

    fn remap_mask(&self, model_mask: u64) -> u64 {
        let mut mask = 0;
        for (bit_index, library_mask) in self.library_masks.iter().enumerate() {
            if model_mask & (1 << bit_index) != 0 {
                mask |= library_mask;
            }
        }
        mask
    }
}

/// Identifies a material of the model. The same original can be used folded by some parts and unfolded by others.
#[derive(PartialEq, Eq, Hash)]
struct MaterialUse {
    original_digest: Digest,
    is_folded: bool,
}

/// The state of one import of a model into a scene.
pub(crate) struct Importer<'a> {
    library: &'a mut Library,
    model: &'a Model,
    scene: &'a mut Scene,
    options: &'a Options,
    shaders: CompiledShaders,
    tag_remap: MaskRemap,
    layer_remap: MaskRemap,
    /// The unlit variant of each material, by the digest of the original. It is used only with [`Options::unlit`].
    unlit_materials: HashMap<Digest, Shared<MaterialDescriptor>>,
    material_ids: HashMap<MaterialUse, MaterialId>,
    /// For each node, the object indices of its objects. [`Self::build_prefab`] fills it.
    node_object_ranges: Vec<Range<usize>>,
}

impl<'a> Importer<'a> {
    /// Adds the tags, layers and property sets that `model` declares to `library`.
    fn new(
        library: &'a mut Library,
        model: &'a Model,
        scene: &'a mut Scene,
        options: &'a Options,
        shaders: CompiledShaders,
    ) -> Result<Self, ErrorKind> {
        if let Some(variant_name) = &options.variant
            && !model.variant_names().any(|name| name == variant_name)
        {
            return Err(ErrorKind::unknown_name("variant", variant_name, model.variant_names()));
        }

        let tag_remap = MaskRemap::new(&model.declarations.tags, &mut library.tags)?;
        let layer_remap = MaskRemap::new(&model.declarations.layers, &mut library.layers)?;
        for set in model.declarations.property_sets.values() {
            library.get_or_add_property_set(set, scene)?;
        }

        Ok(Self {
            library,
            model,
            scene,
            options,
            shaders,
            tag_remap,
            layer_remap,
            unlit_materials: HashMap::new(),
            material_ids: HashMap::new(),
            node_object_ranges: Vec::new(),
        })
    }

    /// Adds the assets of all nodes to the scene, and returns the prefab.
    pub fn build_prefab(&mut self) -> Result<Prefab, ErrorKind> {
        let model = self.model;
        let mut renderables = Vec::with_capacity(model.nodes.len());
        for (node, settings) in model.nodes.iter().zip(&model.node_settings) {
            renderables.push(self.resolve_materials(&node.renderable, settings));
        }

        let can_fold = self.find_foldable_nodes();
        let foldable = renderables.iter().zip(&can_fold).filter(|(_, can_fold)| **can_fold);
        let fold_table =
            FoldTable::new(foldable.map(|(renderable, _)| renderable), self.scene.limits().max_texture_layers);
        let empty_fold_table = FoldTable::default();
        let get_folds = |node_index: usize| if can_fold[node_index] { &fold_table } else { &empty_fold_table };

        let mut tinted_materials = HashSet::new();
        for (node_index, settings) in model.node_settings.iter().enumerate() {
            if !model.nodes[node_index].instance_colors().is_empty() {
                for object in self.create_mesh_objects(&renderables[node_index], settings, get_folds(node_index))? {
                    tinted_materials.extend(object.shape.parts().map(|part| part.material));
                }
            }
        }

        let mut builder = PrefabBuilder::new(Prefab::new(model.location.clone(), model.bounds()));
        for (node_index, node) in model.nodes.iter().enumerate() {
            let settings = &model.node_settings[node_index];
            let mut mesh_objects =
                self.create_mesh_objects(&renderables[node_index], settings, get_folds(node_index))?;
            self.add_tint_property(node, settings, &mut mesh_objects, &tinted_materials)?;
            if node.binding.is_character && !self.options.character_shadows && !settings.has_explicit_cast_shadows {
                for object in &mut mesh_objects {
                    Arc::make_mut(object).cast_shadows = false;
                }
            }

            let first_object_index = builder.next_object_index();
            if let Some(animations) = &node.binding.animations {
                let (rig_id, clip_ids) = self.library.get_or_add_animations(animations, self.scene)?;
                builder.begin_skeleton(PrefabSkeleton {
                    object_index: first_object_index,
                    animations: animations.clone(),
                    rig_id,
                    clip_ids,
                    initial_playback: node.binding.initial_playback,
                });
            }
            builder.add_node(node, &mesh_objects, self.create_empty_object(settings));
            self.node_object_ranges.push(first_object_index..builder.next_object_index());
        }
        Ok(builder.into_prefab())
    }

    /// Returns the model's passes, or one default pass if it has none. [`Self::build_prefab`] must be called first.
    pub fn build_passes(&mut self) -> Result<Passes, ErrorKind> {
        let mut templates = Vec::new();
        let mut node_lists = Vec::new();
        // Passes that name the same list get the same index, so that they share its culling result.
        let mut list_indices = HashMap::new();

        for descriptor in &self.model.render_settings.passes {
            let node_list_index = descriptor.node_list.as_ref().map(|names| {
                *list_indices.entry(Arc::as_ptr(names)).or_insert_with(|| {
                    node_lists.push(self.collect_pass_objects(descriptor));
                    node_lists.len() - 1
                })
            });
            templates.push(PassTemplate { pass: self.create_pass(descriptor)?, node_list_index });
        }

        if templates.is_empty() {
            templates.push(PassTemplate { pass: Pass::default(), node_list_index: None });
        }
        Ok(Passes { templates, node_lists })
    }

    pub fn add_lights(&mut self) -> Result<Vec<LightId>, ErrorKind> {
        let mut light_ids = Vec::new();
        for &light in &self.model.render_settings.lights {
            light_ids.push(self.library.add_light(light, self.scene)?);
        }
        Ok(light_ids)
    }

    /// Adds the model's cells and portals to the scene, and returns the name and id of each named portal.
    pub fn add_cells_and_portals(&mut self) -> Result<Vec<(Arc<str>, PortalId)>, ErrorKind> {
        let mut cell_ids = Vec::new();
        for &cell in &self.model.cell_graph.cells {
            let tags = self.tag_remap.remap_mask(cell.tags);
            let layers = self.layer_remap.remap_mask(cell.layers.into()) as u32;
            cell_ids.push(self.library.add_cell(Cell { tags, layers, ..cell }, self.scene)?);
        }

        let mut named_portals = Vec::new();
        for descriptor in &self.model.cell_graph.portals {
            let from_cell = cell_ids[descriptor.from_cell_index];
            let to_cell = descriptor.to_cell_index.map(|cell_index| cell_ids[cell_index]);
            let portal = Portal { open: descriptor.is_open, ..Portal::new(descriptor.corners, from_cell, to_cell) };
            let portal_id = self.library.add_portal(portal, self.scene)?;
            if let Some(name) = &descriptor.name {
                named_portals.push((name.clone(), portal_id));
            }
        }
        Ok(named_portals)
    }

    /// Replaces the scene's environment if the model specifies one.
    pub fn apply_environment(&mut self) -> Result<(), ErrorKind> {
        if let Some(environment) = self.model.render_settings.environment {
            self.scene.set_environment(environment)?;
        }
        Ok(())
    }

    /// Returns, for each node, whether its materials may be folded.
    fn find_foldable_nodes(&self) -> Vec<bool> {
        // An object has one property set, and folding needs it for the material factors.
        let Model { nodes, node_settings, render_settings, .. } = self.model;
        let mut can_fold: Vec<bool> =
            node_settings.iter().map(|settings| self.options.fold && settings.property_set.is_none()).collect();

        // The per-object factors of a folded object would also multiply the override material of a pass.
        for pass in render_settings.passes.iter().filter(|pass| pass.material.is_some()) {
            for (can_fold, is_selected) in can_fold.iter_mut().zip(pass.select_nodes(nodes, node_settings)) {
                *can_fold &= !is_selected;
            }
        }
        can_fold
    }

    /// Returns the object indices of all nodes that `pass` draws.
    fn collect_pass_objects(&self, pass: &PassDescriptor) -> Vec<usize> {
        let selection = pass.select_nodes(&self.model.nodes, &self.model.node_settings);
        let mut object_indices = Vec::new();
        for (object_range, is_selected) in self.node_object_ranges.iter().zip(selection) {
            if is_selected {
                object_indices.extend(object_range.clone());
            }
        }
        object_indices
    }

    /// Converts everything in `descriptor` except its node list.
    fn create_pass(&mut self, descriptor: &PassDescriptor) -> Result<Pass, ErrorKind> {
        let include = self.tag_remap.remap_mask(descriptor.tag_filter.include);
        let exclude = self.tag_remap.remap_mask(descriptor.tag_filter.exclude);
        let source = if include == 0 && exclude == 0 {
            Source::Everything
        } else {
            Source::Tags(TagFilter { include, exclude })
        };

        let mut material = None;
        if let Some(pass_material) = &descriptor.material {
            let material_descriptor = self.apply_unlit_option(&pass_material.descriptor);
            material = Some(self.get_or_add_material(&material_descriptor, None)?);
        }

        Ok(Pass { source, surfaces: descriptor.surfaces, material, depth_only: descriptor.depth_only, batching: None })
    }

    /// Returns `material`, or with [`Options::unlit`] its unlit variant without anisotropic filtering.
    fn apply_unlit_option(&mut self, material: &Shared<MaterialDescriptor>) -> Shared<MaterialDescriptor> {
        if !self.options.unlit {
            return material.clone();
        }
        let unlit_material = self.unlit_materials.entry(material.digest()).or_insert_with(|| {
            let mut unlit_material = material.to_unlit();
            for map in unlit_material.maps.iter_mut().flatten() {
                map.sampler.anisotropy = 1;
            }
            unlit_material.into()
        });
        unlit_material.clone()
    }

    /// Returns `renderable` with the material override, the variant and [`Options::unlit`] applied. A part of colored
    /// glass becomes two parts.
    fn resolve_materials(&mut self, renderable: &Renderable, settings: &ResolvedSettings) -> Renderable {
        let is_resolved = |part: &Part| part.variants.is_empty() && part.material.color_filter.is_none();
        if !self.options.unlit && settings.material_override.is_none() && renderable.parts().all(is_resolved) {
            return renderable.clone();
        }

        let variant_name = settings.variant_name.as_deref().or(self.options.variant.as_deref());
        let mut levels = renderable.levels.to_vec();
        for level in &mut levels {
            for part in mem::take(&mut level.parts) {
                let surface = settings.material_override.as_ref().unwrap_or_else(|| part.select_material(variant_name));
                for material in surface.color_filter.iter().chain([surface]) {
                    let material = self.apply_unlit_option(material);
                    level.parts.push(Part { geometry: part.geometry.clone(), material, variants: Arc::default() });
                }
            }
        }
        Renderable { levels: levels.into() }
    }

    /// Gives a `base_color` property to each of `objects` that has one of `tinted_materials`, which are those that GPU
    /// instances draw with their own colors. Objects without instance colors get it too, so that they keep sharing the
    /// draw, unless their `settings` choose a property set.
    fn add_tint_property(
        &mut self,
        node: &Node,
        settings: &ResolvedSettings,
        objects: &mut [Arc<Object>],
        tinted_materials: &HashSet<MaterialId>,
    ) -> Result<(), ErrorKind> {
        if tinted_materials.is_empty() || (node.instance_colors().is_empty() && settings.property_set.is_some()) {
            return Ok(());
        }
        for object in objects {
            if object.shape.parts().any(|part| tinted_materials.contains(&part.material)) {
                let object = Arc::make_mut(object);
                let set = include_base_color(object.properties.map(|id| self.scene.property_set(id)).transpose()?);
                object.properties = Some(self.library.get_or_add_property_set(&set, self.scene)?);
                insert_base_color_value(object, &set);
            }
        }
        Ok(())
    }

    /// Creates an object that has `settings`, but no shape and no properties.
    fn create_empty_object(&self, settings: &ResolvedSettings) -> Object {
        let Object { tags, layers, order, cast_shadows, receive_shadows, merging, .. } = settings.object;
        let tags = self.tag_remap.remap_mask(tags);
        let layers = self.layer_remap.remap_mask(layers.into()) as u32;
        Object { tags, layers, order, cast_shadows, receive_shadows, merging, ..Object::default() }
    }

    /// Creates the objects that draw `renderable`; there is always at least one.
    ///
    /// Property values are per object, so each run of parts with the same folded material becomes a separate object.
    /// The objects keep the order of the parts, which determines the draw order of transparent parts at equal depth.
    fn create_mesh_objects(
        &mut self,
        renderable: &Renderable,
        settings: &ResolvedSettings,
        folds: &FoldTable,
    ) -> Result<Vec<Arc<Object>>, ErrorKind> {
        let Some(first_part) = renderable.parts().next() else {
            return Ok(vec![Arc::new(self.create_empty_object(settings))]);
        };

        if renderable.is_lod_group() {
            // A LOD group cannot be split, so it is folded only if all its parts get the same property values.
            let can_fold = renderable.has_single_material()
                && renderable.parts().all(|part| folds.find_replacement(part).is_some());
            let folded = if can_fold { folds.find_replacement(first_part) } else { None };

            let mut levels = Vec::with_capacity(renderable.levels.len());
            for level in renderable.levels.iter() {
                levels.push((self.create_shape(&level.parts, folded)?, level.min_screen_height));
            }
            return Ok(vec![self.create_object(Shape::lods(levels)?, settings, folded)?]);
        }

        let to_run_key = |part: &Part| folds.find_replacement(part).map(|_| part.material.digest());
        let mut objects = Vec::new();
        for run in renderable.levels[0].parts.chunk_by(|left, right| to_run_key(left) == to_run_key(right)) {
            let folded = folds.find_replacement(&run[0]);
            let shape = self.create_shape(run, folded)?;
            objects.push(self.create_object(shape, settings, folded)?);
        }
        Ok(objects)
    }

    /// Creates an object with `shape`. Its properties come from `folded` if that is present, or else from `settings`.
    fn create_object(
        &mut self,
        shape: Shape,
        settings: &ResolvedSettings,
        folded: Option<&FoldedMaterial>,
    ) -> Result<Arc<Object>, ErrorKind> {
        let (property_set, values) = match folded {
            Some(folded) => (Some(&folded.merged.property_set), &folded.values),
            None => (settings.property_set.as_ref(), &settings.object.values),
        };
        let properties = property_set.map(|set| self.library.get_or_add_property_set(set, self.scene)).transpose()?;
        Ok(Arc::new(Object { shape, properties, values: values.clone(), ..self.create_empty_object(settings) }))
    }

    fn create_shape(&mut self, parts: &[Part], folded: Option<&FoldedMaterial>) -> Result<Shape, ErrorKind> {
        let mut part_ids = Vec::with_capacity(parts.len());
        for part in parts {
            let mesh_id = self.library.get_or_add_mesh(&part.geometry, self.scene)?;
            let material_id = self.get_or_add_material(&part.material, folded)?;
            part_ids.push((mesh_id, material_id));
        }
        Ok(Shape::from_parts(part_ids))
    }

    /// Returns the scene's id for `original`, or for the merged material that replaces it if `folded` is present.
    fn get_or_add_material(
        &mut self,
        original: &Shared<MaterialDescriptor>,
        folded: Option<&FoldedMaterial>,
    ) -> Result<MaterialId, ErrorKind> {
        let key = MaterialUse { original_digest: original.digest(), is_folded: folded.is_some() };
        if let Some(&material_id) = self.material_ids.get(&key) {
            return Ok(material_id);
        }

        let material_id = match folded {
            Some(FoldedMaterial { merged, .. }) => {
                self.library.get_or_add_material(&merged.descriptor, &merged.map_layers, None, self.scene)?
            }
            None => {
                let shader = original.shader.as_ref().map(|descriptor| &self.shaders[&descriptor.digest()]);
                self.library.get_or_add_material(original, &collect_map_layers(&[original]), shader, self.scene)?
            }
        };
        self.material_ids.insert(key, material_id);
        Ok(material_id)
    }
}
