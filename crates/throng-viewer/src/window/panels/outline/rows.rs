//! Flattens the expanded part of the scene tree into the outline's rows.

use crate::window::scene::SceneTree;
use std::collections::HashSet;
use std::ops::Range;

/// The maximum number of nodes directly under one node. More siblings are grouped into ranges, recursively.
const MAX_BRANCHING_FACTOR: u32 = 1000;

/// A node of the displayed tree.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Node {
    /// The item with this index.
    Item(u32),
    /// A group of consecutive siblings.
    SiblingRange {
        /// The offsets of the siblings in `SceneTree::child_indices`.
        offsets: Range<u32>,
        /// The offset of the parent's first child, relative to which the range is numbered.
        first_child_offset: u32,
    },
}

impl Node {
    pub fn item_index(&self) -> Option<u32> {
        match *self {
            Self::Item(item_index) => Some(item_index),
            Self::SiblingRange { .. } => None,
        }
    }
}

/// A line of the outline.
#[derive(PartialEq)]
pub struct Row {
    pub node: Node,
    /// The indentation level, which is 0 for a root.
    pub depth: u32,
}

/// Returns the nodes directly under `parent`, or the top-level nodes if it is `None`.
fn list_child_nodes(tree: &SceneTree, parent: Option<&Node>) -> Vec<Node> {
    if let Some(Node::SiblingRange { offsets, first_child_offset }) = parent {
        return group_siblings(tree, offsets.clone(), *first_child_offset);
    }
    let offsets = tree.child_range(parent.and_then(Node::item_index));
    group_siblings(tree, offsets.clone(), offsets.start)
}

/// Returns a node for each sibling in `offsets` if there are few enough. Otherwise groups them into ranges whose size
/// is the smallest sufficient power of `MAX_BRANCHING_FACTOR`.
fn group_siblings(tree: &SceneTree, offsets: Range<u32>, first_child_offset: u32) -> Vec<Node> {
    let sibling_count = offsets.len() as u32;
    if sibling_count <= MAX_BRANCHING_FACTOR {
        return offsets.map(|offset| Node::Item(tree.child_indices[offset as usize])).collect();
    }

    let group_size = MAX_BRANCHING_FACTOR.pow((sibling_count - 1).ilog(MAX_BRANCHING_FACTOR));
    let end = offsets.end;
    offsets
        .step_by(group_size as usize)
        .map(|start| Node::SiblingRange { offsets: start..end.min(start + group_size), first_child_offset })
        .collect()
}

/// The set of nodes whose children are shown.
#[derive(Default)]
pub struct ExpandedNodes(HashSet<Node>);

impl ExpandedNodes {
    /// Expands the chain of items at the top of the tree that have no siblings.
    pub fn new(tree: &SceneTree) -> Self {
        const MAX_INITIAL_DEPTH: usize = 8;

        let mut nodes = HashSet::new();
        let mut parent_index = None;
        while nodes.len() < MAX_INITIAL_DEPTH
            && let &[only_child_index] = tree.children(parent_index)
        {
            nodes.insert(Node::Item(only_child_index));
            parent_index = Some(only_child_index);
        }
        Self(nodes)
    }

    pub fn contains(&self, node: &Node) -> bool {
        self.0.contains(node)
    }

    pub fn toggle(&mut self, node: Node) {
        if !self.0.remove(&node) {
            self.0.insert(node);
        }
    }

    /// Expands all ancestors of an item and all sibling ranges on the path to it, so that the item has a row.
    pub fn reveal_item(&mut self, tree: &SceneTree, item_index: u32) {
        for index in tree.path_to_root(item_index) {
            let parent_index = tree.item(index).parent_index;
            let sibling_rank = tree.children(parent_index).partition_point(|&sibling_index| sibling_index < index);
            let offset = tree.child_range(parent_index).start + sibling_rank as u32;
            let find_enclosing_range = |parent: Option<&Node>| {
                let mut children = list_child_nodes(tree, parent).into_iter();
                children.find(|node| matches!(node, Node::SiblingRange { offsets, .. } if offsets.contains(&offset)))
            };

            let parent = parent_index.map(Node::Item);
            let mut enclosing_range = find_enclosing_range(parent.as_ref());
            while let Some(range) = enclosing_range {
                enclosing_range = find_enclosing_range(Some(&range));
                self.0.insert(range);
            }
            self.0.extend(parent);
        }
    }

    /// Lists the top-level nodes and the children of expanded nodes, in depth-first order.
    pub fn build_rows(&self, tree: &SceneTree) -> Vec<Row> {
        // Children are pushed in reverse, so that they are popped in order.
        let push_children = |stack: &mut Vec<Row>, parent: Option<&Node>, depth: u32| {
            stack.extend(list_child_nodes(tree, parent).into_iter().rev().map(|node| Row { node, depth }));
        };

        let mut rows = Vec::new();
        let mut stack = Vec::new();
        push_children(&mut stack, None, 0);
        while let Some(row) = stack.pop() {
            if self.contains(&row.node) {
                push_children(&mut stack, Some(&row.node), row.depth + 1);
            }
            rows.push(row);
        }
        rows
    }
}
