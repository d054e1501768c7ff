//! Maps objects to the node names of the file that they were spawned from.

use std::collections::{HashMap, HashSet};
use throng::{ObjectId, Scene};
use throng_gltf::Instance;

/// The number of objects on the path to the root that are searched for a name.
const MAX_SEARCH_DEPTH: usize = 64;

/// The name of a node.
struct NodeName<'a> {
    text: &'a str,
    /// Whether no other node of the file has this name.
    is_unique: bool,
}

/// The names of the objects in all copies of one file.
pub struct ObjectNames<'a> {
    scene: &'a Scene,
    /// The index of each object within its copy.
    object_indices: HashMap<ObjectId, usize>,
    /// The names, by the indices in `object_indices`.
    node_names: HashMap<usize, NodeName<'a>>,
}

impl<'a> ObjectNames<'a> {
    /// All `instances` must be copies of the same prefab.
    pub fn new(scene: &'a Scene, instances: &'a [Instance]) -> Self {
        let object_indices: HashMap<ObjectId, usize> =
            instances.iter().flat_map(|instance| instance.objects().iter().copied().zip(0..)).collect();

        let mut node_names = HashMap::new();
        if let Some(instance) = instances.first() {
            for text in instance.names().filter(|name| !name.is_empty()) {
                let is_unique = instance.find_all(text).nth(1).is_none();
                for id in instance.find_all(text) {
                    node_names.insert(object_indices[&id], NodeName { text, is_unique });
                }
            }
        }
        Self { scene, object_indices, node_names }
    }

    /// Returns the names of the first `max_object_count` of `objects`, without duplicates.
    pub fn collect_distinct_names(&self, objects: &[ObjectId], max_object_count: usize) -> Vec<String> {
        let mut distinct_names = HashSet::new();
        let names = objects.iter().take(max_object_count).map(|&id| self.format_name(id));
        names.filter(|name| distinct_names.insert(name.clone())).collect()
    }

    /// Returns the name of the object's node, or else of its nearest named ancestor, or else `#INDEX`. An ambiguous
    /// name is prefixed with the nearest unique name above it, as in `house/door`.
    fn format_name(&self, id: ObjectId) -> String {
        let path_to_root = std::iter::once(id).chain(self.scene.ancestors(id).into_iter().flatten());
        let mut names =
            path_to_root.take(MAX_SEARCH_DEPTH).filter_map(|id| self.node_names.get(self.object_indices.get(&id)?));

        let Some(name) = names.next() else { return format!("#{}", self.object_indices[&id]) };
        if !name.is_unique
            && let Some(ancestor_name) = names.find(|ancestor_name| ancestor_name.is_unique)
        {
            return format!("{}/{}", ancestor_name.text, name.text);
        }
        name.text.into()
    }
}
