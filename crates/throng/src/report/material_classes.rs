//! Classifies materials by the aspects in which they differ, and finds those that are equal in all other aspects.

use super::reason::{Reason, ReasonSet};
use crate::assets::{Blend, Material, MaterialId, MaterialStore, RenderState};
use rustc_hash::FxHashMap;
use slotmap::SecondaryMap;
use std::cmp::Reverse;
use std::collections::HashMap;

/// The groups of material fields that the report compares, each named by the reason that it is reported under.
const ASPECTS: [Reason; 5] =
    [Reason::Material, Reason::Texture, Reason::BlendMode, Reason::RenderState, Reason::Shader];

/// A key that is unique to one material, until some of its aspects are masked.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct MaterialKey {
    /// For each of [`ASPECTS`], an id that two materials share if they are equal in that aspect.
    aspect_ids: [usize; ASPECTS.len()],
    /// Distinguishes materials that are equal in every aspect.
    duplicate_index: usize,
}

impl MaterialKey {
    /// Returns the key with the aspects in `ignored` set to 0. [`Reason::Material`] also covers exact duplicates.
    fn mask_aspects(mut self, ignored: ReasonSet) -> Self {
        for (aspect_id, aspect) in self.aspect_ids.iter_mut().zip(ASPECTS) {
            if ignored.contains(aspect) {
                *aspect_id = 0;
            }
        }
        if ignored.contains(Reason::Material) {
            self.duplicate_index = 0;
        }
        self
    }
}

struct ClassifiedMaterial {
    id: MaterialId,
    key: MaterialKey,
}

/// The materials that objects use, in order of preference as the representative of a class.
pub(super) struct MaterialClasses(Vec<ClassifiedMaterial>);

impl MaterialClasses {
    /// `visible_part_counts` has an entry for each material in use: the number of visible parts that have it.
    pub fn new(store: &MaterialStore, visible_part_counts: &SecondaryMap<MaterialId, usize>) -> Self {
        let mut material_ids: Vec<MaterialId> = visible_part_counts.keys().collect();
        // Visible materials come first, and among them the opaque ones, so that no change makes a surface depth-sorted.
        material_ids.sort_by_key(|&id| {
            let state = store.stored[id].material.state;
            let part_count = visible_part_counts[id];
            let is_depth_sorted = state.is_transparent() && !state.decal;
            (part_count == 0, is_depth_sorted, state.is_transparent(), Reverse(part_count))
        });

        let mut ids_by_description = HashMap::new();
        let mut duplicate_counts = FxHashMap::default();
        let mut materials = Vec::new();
        for id in material_ids {
            let aspect_ids = describe_aspects(&store.stored[id].material).map(|description| {
                let next_id = ids_by_description.len();
                *ids_by_description.entry(description).or_insert(next_id)
            });
            let duplicate_count = duplicate_counts.entry(aspect_ids).or_insert(0);
            let key = MaterialKey { aspect_ids, duplicate_index: *duplicate_count };
            *duplicate_count += 1;
            materials.push(ClassifiedMaterial { id, key });
        }
        Self(materials)
    }

    /// The aspects in which at least two materials differ.
    pub fn differing_aspects(&self) -> ReasonSet {
        let is_differing = |aspect| {
            let other_aspects = ReasonSet::ALL.without(aspect);
            has_distinct_values(self.0.iter().map(|material| material.key.mask_aspects(other_aspects)))
        };
        ASPECTS.into_iter().filter(|&aspect| is_differing(aspect)).collect()
    }

    /// Maps each material to the most preferred one that differs from it only in the `ignored` aspects.
    pub fn find_representatives(&self, ignored: ReasonSet) -> SecondaryMap<MaterialId, MaterialId> {
        let mut first_by_key = FxHashMap::default();
        let mut representatives = SecondaryMap::new();
        for material in &self.0 {
            let representative = *first_by_key.entry(material.key.mask_aspects(ignored)).or_insert(material.id);
            representatives.insert(material.id, representative);
        }
        representatives
    }
}

/// Returns true if at least two of `values` are unequal.
pub(super) fn has_distinct_values<T: PartialEq>(mut values: impl Iterator<Item = T>) -> bool {
    values.next().is_some_and(|first| values.any(|value| value != first))
}

/// Formats the fields of each of [`ASPECTS`]. Unlike floats, the text can be hashed.
fn describe_aspects(material: &Material) -> [String; ASPECTS.len()] {
    let Material { shading, state, base_color, metallic, roughness, emissive, alpha_cutoff, fog, .. } = material;
    let Material { normal_scale, occlusion_strength, shader, values, .. } = material;
    let factors = (base_color, metallic, roughness, emissive, normal_scale, occlusion_strength, values);
    [
        format!("{factors:?}"),
        format!("{:?}", material.maps()),
        format!("{:?}", (state.blend, alpha_cutoff)),
        format!("{:?}", RenderState { blend: Blend::Opaque, ..*state }),
        format!("{:?}", (shading, shader, fog)),
    ]
}
