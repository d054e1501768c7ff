//! Material folding: merges materials that differ only in their factors or in same-sized images, so that their
//! objects can share a draw. The differing factors become per-object properties, and the differing images become
//! the layers of an array texture.

use crate::declarations::build_built_in_set;
use crate::images::Image;
use crate::material::{FACTOR_COUNT, MaterialDescriptor};
use crate::shared::Shared;
use crate::tree::{Part, Renderable};
use indexmap::{IndexMap, IndexSet};
use std::collections::{HashMap, HashSet};
use std::{array, borrow::Cow, hash::Hash, rc::Rc};
use throng::{BUILT_IN_PROPERTIES, Material, PropertySet, Value};

/// The maximum RGBA size of one array texture, which keeps each upload within the limits of low-end devices.
const MAX_ARRAY_TEXTURE_BYTES: usize = 256 << 20;

/// The maximum total size of all array textures, as a multiple of the total size of the distinct images.
const MAX_MEMORY_GROWTH: u64 = 2;

/// For each of a material's maps, the images that become its texture's layers. An absent map has no images.
pub(super) type MapLayers = [Vec<Shared<Image>>; Material::MAP_COUNT];

/// Materials that have the same images in all maps, and so use the same array layer.
type LayerGroup<'a> = IndexSet<&'a Shared<MaterialDescriptor>>;

/// The material that replaces several original materials.
pub(super) struct MergedMaterial {
    /// The factors that differ between the originals are 1 in this material.
    pub descriptor: Shared<MaterialDescriptor>,
    pub map_layers: MapLayers,
    /// The built-in properties that differ between the originals.
    pub property_set: Shared<PropertySet>,
}

/// The replacement for one original material.
pub(super) struct FoldedMaterial {
    pub merged: Rc<MergedMaterial>,
    /// The per-object property values that reproduce the original material.
    pub values: Vec<(Cow<'static, str>, Value)>,
}

/// Records which parts are folded and what replaces their materials. The default value folds nothing.
#[derive(Default)]
pub(super) struct FoldTable {
    foldable_parts: HashSet<Part>,
    replacements: HashMap<Shared<MaterialDescriptor>, FoldedMaterial>,
}

impl FoldTable {
    /// Decides how to fold the materials of `renderables`. No array texture gets more than `max_layer_count` layers.
    pub fn new<'a>(renderables: impl Iterator<Item = &'a Renderable>, max_layer_count: u32) -> Self {
        let parts = select_foldable_parts(renderables);

        let mut compatible_sets: IndexMap<_, IndexMap<_, LayerGroup<'_>>> = IndexMap::new();
        for Part { material, .. } in &parts {
            let groups_by_images = compatible_sets.entry(to_compatibility_key(material)).or_default();
            groups_by_images.entry(get_map_images(material)).or_default().insert(material);
        }

        // An image that is combined with several others in different materials is repeated in the array textures.
        let distinct_images: HashSet<_> =
            parts.iter().flat_map(|part| get_map_images(&part.material)).flatten().collect();
        let mut remaining_bytes = MAX_MEMORY_GROWTH * sum_image_bytes(distinct_images);

        let mut table = Self::default();
        for groups_by_images in compatible_sets.into_values() {
            let images = groups_by_images.keys().flatten().flatten();
            let max_image_bytes = images.map(|image| image.descriptor.rgba_byte_count()).max().unwrap_or(1);
            let layers_per_array = (MAX_ARRAY_TEXTURE_BYTES / max_image_bytes).min(max_layer_count as usize).max(1);

            let all_groups: Vec<LayerGroup<'_>> = groups_by_images.into_values().collect();
            for groups in all_groups.chunks(layers_per_array) {
                let array_bytes = compute_array_texture_bytes(groups);
                if array_bytes <= remaining_bytes {
                    remaining_bytes -= array_bytes;
                    table.merge_groups(groups);
                } else {
                    // Without array textures, only materials with identical images can be merged.
                    for single_group in groups.chunks(1) {
                        table.merge_groups(single_group);
                    }
                }
            }
        }

        table.foldable_parts = parts.into_iter().cloned().collect();
        table
    }

    /// Returns the replacement for the material of `part`, or `None` if the part is not folded.
    pub fn find_replacement(&self, part: &Part) -> Option<&FoldedMaterial> {
        self.replacements.get(&part.material).filter(|_| self.foldable_parts.contains(part))
    }

    /// Merges all materials of `groups` into one, with one array layer for each group. A lone material is unchanged.
    fn merge_groups(&mut self, groups: &[LayerGroup<'_>]) {
        let originals = groups.iter().flatten();
        if originals.clone().count() < 2 {
            return;
        }

        let mut descriptor = MaterialDescriptor::clone(groups[0][0]);
        let first_factors = descriptor.factors();
        // This is indexed like `BUILT_IN_PROPERTIES`: the factors, followed by the array layer.
        let mut is_per_object = [false; FACTOR_COUNT + 1];
        is_per_object[FACTOR_COUNT] = groups.len() > 1;
        for (factor_index, first_factor) in first_factors.iter().enumerate() {
            if originals.clone().any(|original| original.factors()[factor_index] != *first_factor) {
                is_per_object[factor_index] = true;
                descriptor.reset_factor(factor_index);
            }
        }

        let merged = Rc::new(MergedMaterial {
            descriptor: descriptor.into(),
            map_layers: collect_group_layers(groups),
            property_set: build_built_in_set(|property_index| is_per_object[property_index]),
        });

        for (layer_index, group) in groups.iter().enumerate() {
            for &original in group {
                let all_values = original.factors().into_iter().chain([Value::Int(layer_index as i32)]);
                let mut values = Vec::new();
                for (property_index, value) in all_values.enumerate() {
                    if is_per_object[property_index] {
                        let (name, _) = BUILT_IN_PROPERTIES[property_index];
                        values.push((name.into(), value));
                    }
                }
                self.replacements.insert(original.clone(), FoldedMaterial { merged: merged.clone(), values });
            }
        }
    }
}

/// Returns, for each map, the image of each of `materials` as one layer. A map in which all materials have the same
/// image gets a single layer.
pub(super) fn collect_map_layers(materials: &[&MaterialDescriptor]) -> MapLayers {
    array::from_fn(|map_index| {
        let maps = materials.iter().filter_map(|material| material.maps[map_index].as_ref());
        let mut layers: Vec<Shared<Image>> = maps.map(|map| map.image.clone()).collect();
        if layers.iter().all(|image| *image == layers[0]) {
            layers.truncate(1);
        }
        layers
    })
}

/// Returns the layers for a material that merges `groups`, with one layer for each group.
fn collect_group_layers(groups: &[LayerGroup<'_>]) -> MapLayers {
    let representatives: Vec<&MaterialDescriptor> = groups.iter().map(|group| &**group[0]).collect();
    collect_map_layers(&representatives)
}

/// Returns the total RGBA size of the distinct multi-layer textures that merging `groups` would create.
fn compute_array_texture_bytes(groups: &[LayerGroup<'_>]) -> u64 {
    let map_layers = collect_group_layers(groups);
    let distinct_arrays: HashSet<_> = map_layers.iter().filter(|layers| layers.len() > 1).collect();
    sum_image_bytes(distinct_arrays.into_iter().flatten())
}

fn sum_image_bytes<'a>(images: impl IntoIterator<Item = &'a Shared<Image>>) -> u64 {
    images.into_iter().map(|image| image.descriptor.rgba_byte_count() as u64).sum()
}

fn get_map_images(material: &MaterialDescriptor) -> [Option<&Shared<Image>>; Material::MAP_COUNT] {
    material.maps.each_ref().map(|map| map.as_ref().map(|map| &map.image))
}

/// Returns a key that is equal for materials that can be merged: those with the same render state, samplers, and
/// image sizes and encodings.
fn to_compatibility_key(material: &MaterialDescriptor) -> impl Hash + Eq + use<> {
    let maps = material.maps.each_ref().map(|map| map.as_ref().map(|map| (map.image.descriptor, map.sampling_key())));
    (material.state_key(), maps)
}

/// The cost of giving a part its own property values, which are stored per object. Variants are in ascending order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum FoldCost {
    /// All parts of the object have the same material.
    Free,
    /// The part must be split into a separate object.
    RequiresSplit,
    /// The part shares a LOD group, a skin or morph weights with parts that have other materials.
    Impossible,
}

/// Returns the distinct parts of `renderables` that should be folded.
///
/// A part is folded in all its uses or in none, so that folding never adds a draw. An object is split only for a part
/// whose mesh is also drawn with another compatible material, because only then can instancing save a draw.
fn select_foldable_parts<'a>(renderables: impl Iterator<Item = &'a Renderable>) -> Vec<&'a Part> {
    let mut max_costs: IndexMap<&Part, FoldCost> = IndexMap::new();
    for renderable in renderables {
        let cost = if renderable.has_single_material() {
            FoldCost::Free
        } else if renderable.can_split() {
            FoldCost::RequiresSplit
        } else {
            FoldCost::Impossible
        };
        for part in renderable.parts() {
            let max_cost = max_costs.entry(part).or_insert(cost);
            *max_cost = cost.max(*max_cost);
        }
    }
    max_costs.retain(|_, cost| *cost != FoldCost::Impossible);

    // Parts with equal keys can share an instanced draw after folding.
    let to_draw_key = |part: &Part| (part.geometry.digest(), to_compatibility_key(&part.material));
    let mut material_counts: HashMap<_, usize> = HashMap::new();
    for part in max_costs.keys() {
        *material_counts.entry(to_draw_key(part)).or_default() += 1;
    }

    max_costs.retain(|part, cost| *cost == FoldCost::Free || material_counts[&to_draw_key(part)] > 1);
    max_costs.into_keys().collect()
}
