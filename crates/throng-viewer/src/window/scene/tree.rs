//! A snapshot of a scene's object hierarchy with display names, which is built once on the loading thread.

use std::collections::HashMap;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use throng::{Error, ObjectId, Scene};

/// The category of an object, which determines its icon and its default name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ItemKind {
    Group,
    Mesh,
    LodGroup,
    Skeleton,
}

impl ItemKind {
    const COUNT: usize = 4;

    fn classify(scene: &Scene, object: ObjectId) -> Result<Self, Error> {
        let shape = scene.shape(object)?;
        // `Scene::playing` fails for every object that is not a skeleton.
        Ok(if scene.playing(object, 0).is_ok() {
            Self::Skeleton
        } else if shape.lod_levels().next().is_some() {
            Self::LodGroup
        } else if shape.parts().next().is_some() {
            Self::Mesh
        } else {
            Self::Group
        })
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Group => "Group",
            Self::Mesh => "Mesh",
            Self::LodGroup => "LOD group",
            Self::Skeleton => "Skeleton",
        }
    }
}

/// An object to add to a tree.
pub struct ItemDescriptor {
    pub object: ObjectId,
    pub name: Option<Arc<str>>,
    /// The index of the model node that the object was spawned from.
    pub node_index: Option<u32>,
}

/// One object of the tree. It displays as its name, or else as its kind and a number.
pub struct Item {
    pub object: ObjectId,
    pub name: Option<Arc<str>>,
    /// The index of the model node that the object was spawned from.
    pub node_index: Option<u32>,
    pub parent_index: Option<u32>,
    pub kind: ItemKind,
    /// Numbers the unnamed items of each kind, starting at 1.
    ordinal: u32,
}

impl fmt::Display for Item {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name {
            Some(name) => formatter.write_str(name),
            None => write!(formatter, "{} {}", self.kind.name(), self.ordinal),
        }
    }
}

/// The objects of a scene as a tree. An item is identified by its index in `items`.
pub struct SceneTree {
    pub items: Vec<Item>,
    /// All item indices, grouped by parent: first the roots, then the children of item 0, of item 1, and so on. Each
    /// group is in ascending order.
    pub child_indices: Vec<u32>,
    /// The offset of each group in `child_indices`, followed by the end of the last group.
    group_offsets: Vec<u32>,
    item_indices_by_object: HashMap<ObjectId, u32>,
}

/// Returns the index of the group that holds the children of `parent_index`, or the roots if it is `None`.
fn sibling_group_index(parent_index: Option<u32>) -> usize {
    parent_index.map_or(0, |index| index as usize + 1)
}

impl SceneTree {
    /// Builds a tree with one item for each descriptor, in the same order. An object whose parent has no descriptor
    /// becomes a root.
    pub fn new(scene: &Scene, descriptors: Vec<ItemDescriptor>) -> Result<Self, Error> {
        let item_indices_by_object: HashMap<ObjectId, u32> =
            descriptors.iter().map(|descriptor| descriptor.object).zip(0..).collect();

        let mut items = Vec::with_capacity(descriptors.len());
        let mut unnamed_counts = [0; ItemKind::COUNT];
        for ItemDescriptor { object, name, node_index } in descriptors {
            let kind = ItemKind::classify(scene, object)?;
            let name = name.filter(|name| !name.trim().is_empty());
            if name.is_none() {
                unnamed_counts[kind as usize] += 1;
            }
            let parent = scene.ancestors(object)?.next();
            let parent_index = parent.and_then(|parent| item_indices_by_object.get(&parent).copied());
            items.push(Item { object, name, node_index, parent_index, kind, ordinal: unnamed_counts[kind as usize] });
        }

        let mut child_indices: Vec<u32> = (0..items.len() as u32).collect();
        child_indices.sort_by_key(|&item_index| sibling_group_index(items[item_index as usize].parent_index));

        // The offsets are the prefix sums of the group sizes.
        let mut group_offsets = vec![0; items.len() + 2];
        for item in &items {
            group_offsets[sibling_group_index(item.parent_index) + 1] += 1;
        }
        for group_index in 1..group_offsets.len() {
            group_offsets[group_index] += group_offsets[group_index - 1];
        }
        Ok(Self { items, child_indices, group_offsets, item_indices_by_object })
    }

    pub fn item(&self, item_index: u32) -> &Item {
        &self.items[item_index as usize]
    }

    /// The range of `child_indices` that holds the children of `parent_index`, or the roots if it is `None`.
    pub fn child_range(&self, parent_index: Option<u32>) -> Range<u32> {
        let group_index = sibling_group_index(parent_index);
        match self.group_offsets.get(group_index) {
            Some(&start) => start..self.group_offsets[group_index + 1],
            None => 0..0,
        }
    }

    /// The item indices of the children of `parent_index`, or of the roots if it is `None`.
    pub fn children(&self, parent_index: Option<u32>) -> &[u32] {
        let range = self.child_range(parent_index);
        &self.child_indices[range.start as usize..range.end as usize]
    }

    /// Yields `item_index`, followed by the indices of its ancestors up to the root.
    pub fn path_to_root(&self, item_index: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(item_index), |&index| self.item(index).parent_index)
    }

    pub fn find_item_index(&self, object: ObjectId) -> Option<u32> {
        self.item_indices_by_object.get(&object).copied()
    }
}
