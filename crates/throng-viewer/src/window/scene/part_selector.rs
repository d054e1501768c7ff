//! Swaps the parts of avatars. This changes only the scene, because a scene file cannot store the choice of parts.

use super::loaded_scene::{Content, LoadedScene};
use anyhow::{Context, Result};
use std::collections::{BTreeMap, HashMap};
use throng::{Object, ObjectId};

/// A set of parts that replace each other, such as all heads.
pub struct PartSlot {
    pub name: String,
    pub part_names: Vec<String>,
}

/// The available avatar parts, and the user's choices among them.
pub struct PartSelector {
    /// The slots with several parts come first.
    pub slots: Vec<PartSlot>,
    /// The objects that the selector has spawned, by skeleton index and part name.
    spawned_objects: HashMap<(usize, String), Vec<ObjectId>>,
    /// The chosen part, by skeleton index and slot name. `None` leaves the slot empty.
    chosen_parts: BTreeMap<(usize, String), Option<String>>,
}

impl PartSelector {
    pub fn new(loaded_scene: &LoadedScene) -> Self {
        let mut slots: Vec<PartSlot> = Vec::new();
        let mut slot_indices: HashMap<String, usize> = HashMap::new();
        let mut add_part = |slot_name: &str, part_name: &str| {
            let slot_index = *slot_indices.entry(slot_name.into()).or_insert(slots.len());
            if slot_index == slots.len() {
                slots.push(PartSlot { name: slot_name.into(), part_names: Vec::new() });
            }
            slots[slot_index].part_names.push(part_name.into());
        };

        match &loaded_scene.content {
            Content::Demo { avatar_parts, .. } => {
                for part in avatar_parts {
                    add_part(part.slot, part.name);
                }
            }
            Content::File(imported) => {
                // The slot is the suffix after the last underscore, so `Knight_Head` replaces `Mage_Head`.
                for part_name in imported.loaded.prefab.part_names() {
                    add_part(part_name.rsplit('_').next().unwrap_or(part_name), part_name);
                }
            }
        }

        slots.sort_by_key(|slot| slot.part_names.len() == 1);
        Self { slots, spawned_objects: HashMap::new(), chosen_parts: BTreeMap::new() }
    }

    /// Creates the selector of the reloaded `new_scene`, and applies the choices that are still valid in it.
    pub fn recreate_for_scene(&self, new_scene: &mut LoadedScene) -> Self {
        let mut selector = Self::new(new_scene);
        for ((skeleton_index, slot_name), part_name) in &self.chosen_parts {
            if *skeleton_index < new_scene.skeletons.len() {
                // This fails if the slot or the part no longer exists, which drops the choice.
                _ = selector.equip_part(new_scene, *skeleton_index, slot_name, part_name.as_deref());
            }
        }
        selector
    }

    pub fn is_equipped(&self, loaded_scene: &LoadedScene, skeleton_index: usize, part_name: &str) -> bool {
        let objects = self.find_part_objects(loaded_scene, skeleton_index, part_name);
        objects.iter().any(|&id| loaded_scene.scene.object(id).is_ok_and(|object| object.visible))
    }

    /// Shows `part_name` on a skeleton, spawning it if necessary, and hides the other parts of its slot. If
    /// `part_name` is `None`, hides all parts of the slot.
    pub fn equip_part(
        &mut self,
        loaded_scene: &mut LoadedScene,
        skeleton_index: usize,
        slot_name: &str,
        part_name: Option<&str>,
    ) -> Result<()> {
        let slot = self.slots.iter().find(|slot| slot.name == slot_name);
        let slot = slot.with_context(|| format!("there is no part slot named {slot_name:?}"))?;
        let mut slot_objects = Vec::new();
        for name in &slot.part_names {
            slot_objects.extend(self.find_part_objects(loaded_scene, skeleton_index, name));
        }

        let mut part_objects = Vec::new();
        if let Some(part_name) = part_name {
            part_objects = self.find_part_objects(loaded_scene, skeleton_index, part_name);
            if part_objects.is_empty() {
                part_objects = spawn_part(loaded_scene, skeleton_index, part_name, slot_objects.first().copied())?;
                self.spawned_objects.insert((skeleton_index, part_name.into()), part_objects.clone());
            }
        }

        loaded_scene.scene.set_visible(slot_objects, false)?;
        loaded_scene.scene.set_visible(part_objects, true)?;
        self.chosen_parts.insert((skeleton_index, slot_name.into()), part_name.map(String::from));
        Ok(())
    }

    /// Returns the objects of a part on a skeleton, including hidden ones.
    fn find_part_objects(&self, loaded_scene: &LoadedScene, skeleton_index: usize, part_name: &str) -> Vec<ObjectId> {
        let tree = &loaded_scene.tree;
        let mut objects = Vec::new();
        if let Some(skeleton_item_index) = tree.find_item_index(loaded_scene.skeletons[skeleton_index]) {
            for &child_index in tree.children(Some(skeleton_item_index)) {
                let child = tree.item(child_index);
                if child.name.as_deref() == Some(part_name) {
                    objects.push(child.object);
                }
            }
        }

        if let Some(spawned) = self.spawned_objects.get(&(skeleton_index, part_name.into())) {
            objects.extend(spawned);
        }
        objects
    }
}

/// Spawns a part on a skeleton, and returns its objects. In a demo the part gets the property values, and therefore
/// the color, of `replaced_object`.
fn spawn_part(
    loaded_scene: &mut LoadedScene,
    skeleton_index: usize,
    part_name: &str,
    replaced_object: Option<ObjectId>,
) -> Result<Vec<ObjectId>> {
    let scene = &mut loaded_scene.scene;
    let skeleton = loaded_scene.skeletons[skeleton_index];
    match &loaded_scene.content {
        Content::File(imported) => Ok(imported.loaded.prefab.put_on(part_name, scene, skeleton)?),
        Content::Demo { avatar_parts, .. } => {
            let part = avatar_parts.iter().find(|part| part.name == part_name);
            let part = part.with_context(|| format!("there is no part named {part_name:?}"))?;
            let mut object = Object { parent: Some(skeleton), ..part.object.clone() };
            if let Some(replaced_object) = replaced_object {
                object.values = scene.object(replaced_object)?.values;
            }
            Ok(vec![scene.spawn(object)?])
        }
    }
}
