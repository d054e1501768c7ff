//! The tree of parent and child objects, with dirty tracking for transform propagation.
//!
//! Only objects that have had a parent, a child or an animation binding have a node.

use super::animation_binding::AnimationState;
use super::blob::Blob;
use super::transform_math::add_compensated;
use crate::animate::SkeletonId;
use crate::batch::ObjectId;
use crate::cpu::{prefetch_byte_range, push_to_column};
use glam::{Affine3, Affine3A, Vec3, Vec3A};
use std::num::NonZeroU32;
use std::ops::{Index, IndexMut, Range};

/// The number of nodes by which propagation prefetches ahead. It mostly visits nodes in memory order.
const PREFETCH_DISTANCE: usize = 8;
/// The prefetched bytes, relative to the node that is being visited.
const PREFETCH_BYTES: Range<usize> =
    PREFETCH_DISTANCE * size_of::<HierarchyNode>()..(PREFETCH_DISTANCE + 1) * size_of::<HierarchyNode>();

/// The handle of a node. It stores the index plus 1, so that `Option<NodeId>` takes four bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct NodeId(NonZeroU32);

impl NodeId {
    fn from_index(index: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index as u32))
    }

    fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

/// One object's position in the tree, with its state relative to its parent.
#[derive(Default)]
pub(super) struct HierarchyNode {
    pub object: ObjectId,
    /// The transform relative to the parent, or to the parent's joint if the node is attached to one.
    pub local_transform: Affine3,
    /// The rounding error that root motion has accumulated in the translation of `local_transform`.
    pub local_translation_low: Vec3,
    /// True if the application has hidden this object itself, regardless of its ancestors.
    pub is_hidden: bool,

    parent: Option<NodeId>,
    first_child: Option<NodeId>,
    next_sibling: Option<NodeId>,
    /// For a first child, this is the last child, so that appending takes constant time.
    previous_sibling: Option<NodeId>,

    /// True if the world transforms of the node's subtree are outdated.
    transform_dirty: bool,
    /// True if the node was edited in a way that can change the bounds of a skeleton above it.
    skeleton_bounds_dirty: bool,
    /// True if the node is in `Hierarchy::dirty_nodes`. It persists when the node is freed and reused, so that the list
    /// has no duplicates.
    is_in_dirty_list: bool,
    /// The index of the last propagation in which the search for dirty ancestors passed this node.
    last_search_index: u64,

    pub animation: Option<Box<AnimationState>>,
    // The next four fields summarize `animation`, so that propagation does not have to follow the pointer.
    /// The skeleton that the object represents.
    pub skeleton: Option<SkeletonId>,
    /// The index, in the parent's palette, of the joint that the object is attached to.
    pub attachment_entry: Option<u32>,
    /// True if the parent is a skeleton that skins, moves or morphs the object.
    pub depends_on_parent_pose: bool,
    pub is_blob: bool,
    /// True if the node or one of its ancestors was attached to a joint at the last propagation.
    pub is_attached: bool,
}

impl HierarchyNode {
    pub fn has_parent(&self) -> bool {
        self.parent.is_some()
    }

    pub fn first_child(&self) -> Option<NodeId> {
        self.first_child
    }

    pub fn next_sibling(&self) -> Option<NodeId> {
        self.next_sibling
    }

    /// The animation state of a node that is known to have one.
    pub fn animation_state(&self) -> &AnimationState {
        self.animation.as_deref().expect("the node has an animation binding")
    }

    /// The animation state of a node that is known to have one.
    pub fn animation_state_mut(&mut self) -> &mut AnimationState {
        self.animation.as_deref_mut().expect("the node has an animation binding")
    }

    /// The node's settings if it is a blob shadow.
    pub fn blob(&self) -> Option<&Blob> {
        self.animation.as_ref()?.binding.blob.as_ref()
    }

    #[inline]
    pub fn set_local_transform(&mut self, transform: Affine3) {
        self.local_transform = transform;
        self.local_translation_low = Vec3::ZERO;
    }

    /// Moves the node by `displacement`, which is in its own space. Small steps accumulate even far from the origin.
    #[inline]
    pub fn apply_root_motion(&mut self, displacement: Vec3) {
        let offset = self.local_transform.matrix3 * displacement + self.local_translation_low;
        let translation = add_compensated(self.local_transform.translation.into(), offset.into());
        self.local_transform.translation = translation.high.into();
        self.local_translation_low = translation.low.into();
    }
}

/// The world-space state that a node passes to its children. The default is that of a root node's missing parent.
#[derive(Clone, Copy, Default)]
pub(super) struct ParentState {
    pub world_transform: Affine3A,
    /// The rounding error of the translation of `world_transform`.
    pub translation_low: Vec3A,
    /// True if the node or one of its ancestors is hidden.
    pub is_hidden: bool,
    /// True if the node or one of its ancestors is attached to a joint.
    pub is_attached: bool,
    /// If the node is a skeleton, the index of its first entry in the palette table.
    pub palette_offset: u32,
}

/// Siblings that propagation has yet to visit.
struct PendingSiblings {
    first: NodeId,
    parent_state: ParentState,
}

/// The nodes of a scene.
#[derive(Default)]
pub(super) struct Hierarchy {
    nodes: Vec<HierarchyNode>,
    free_nodes: Vec<NodeId>,
    /// The nodes that were invalidated since the last propagation. It can include nodes that were freed since.
    dirty_nodes: Vec<NodeId>,
    /// The index of the latest propagation, starting at 1.
    propagation_index: u64,
    /// Scratch storage for propagation.
    stack: Vec<PendingSiblings>,
}

impl Index<NodeId> for Hierarchy {
    type Output = HierarchyNode;

    fn index(&self, id: NodeId) -> &HierarchyNode {
        &self.nodes[id.index()]
    }
}

impl IndexMut<NodeId> for Hierarchy {
    fn index_mut(&mut self, id: NodeId) -> &mut HierarchyNode {
        &mut self.nodes[id.index()]
    }
}

impl Hierarchy {
    /// Adds a node that has no parent and no children.
    pub fn add_node(&mut self, object: ObjectId, local_transform: Affine3, is_hidden: bool) -> NodeId {
        let node = HierarchyNode { object, local_transform, is_hidden, ..HierarchyNode::default() };
        if let Some(id) = self.free_nodes.pop() {
            self[id] = HierarchyNode { is_in_dirty_list: self[id].is_in_dirty_list, ..node };
            return id;
        }
        let id = NodeId::from_index(self.nodes.len());
        push_to_column(&mut self.nodes, node);
        id
    }

    /// Invalidates the world transforms of a node's subtree and the bounds of the skeletons that move it, and returns
    /// the node for editing.
    #[inline]
    pub fn edit_node(&mut self, id: NodeId) -> &mut HierarchyNode {
        self.invalidate_transform(id);
        let node = &mut self[id];
        node.skeleton_bounds_dirty = true;
        node
    }

    /// Invalidates the world transforms of a node's subtree, but not the bounds of any skeleton.
    #[inline]
    pub fn invalidate_transform(&mut self, id: NodeId) {
        let node = &mut self.nodes[id.index()];
        node.transform_dirty = true;
        if !node.is_in_dirty_list {
            node.is_in_dirty_list = true;
            self.dirty_nodes.push(id);
        }
    }

    pub fn parent_object(&self, id: NodeId) -> Option<ObjectId> {
        self[id].parent.map(|parent| self[parent].object)
    }

    /// The ancestors of a node, from its parent to the root.
    pub fn ancestors(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(self[id].parent, |&id| self[id].parent)
    }

    /// The node itself, followed by its ancestors.
    pub fn path_to_root(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::once(id).chain(self.ancestors(id))
    }

    pub fn children(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(self[id].first_child, |&id| self[id].next_sibling)
    }

    /// The nodes that have an animation binding.
    pub fn animated_nodes(&self) -> impl Iterator<Item = NodeId> {
        (0..self.nodes.len()).map(NodeId::from_index).filter(|&id| self[id].animation.is_some())
    }

    /// The nodes that were edited since the last propagation and that depend on a skeleton's pose, directly or as part
    /// of an attachment.
    pub fn edited_pose_dependents(&self) -> impl Iterator<Item = NodeId> {
        let is_attached = |id: NodeId| self[id].is_attached || self[id].attachment_entry.is_some();
        self.dirty_nodes.iter().copied().filter(move |&id| {
            let node = &self[id];
            let is_edited = node.transform_dirty && node.skeleton_bounds_dirty;
            is_edited && (node.depends_on_parent_pose || node.parent.is_some_and(is_attached))
        })
    }

    pub fn is_descendant_of(&self, id: NodeId, ancestor: NodeId) -> bool {
        // The first test avoids a walk to the root in the common case of a leaf.
        self[ancestor].first_child.is_some() && self.ancestors(id).any(|candidate| candidate == ancestor)
    }

    /// Computes a node's world transform from the transforms that `transform_to_parent` returns, so that edits since
    /// the last propagation count. `cache` stores the results by node index, so that computing all takes linear time.
    pub fn compute_world_transform(
        &self,
        id: NodeId,
        cache: &mut Vec<Option<Affine3>>,
        mut transform_to_parent: impl FnMut(NodeId) -> Affine3,
    ) -> Affine3 {
        cache.resize(self.nodes.len(), None);

        let mut uncached_path = Vec::new();
        let mut world_transform = Affine3::IDENTITY;
        for node in self.path_to_root(id) {
            if let Some(cached_transform) = cache[node.index()] {
                world_transform = cached_transform;
                break;
            }
            uncached_path.push(node);
        }

        for node in uncached_path.into_iter().rev() {
            world_transform *= transform_to_parent(node);
            cache[node.index()] = Some(world_transform);
        }
        world_transform
    }

    /// Makes a node the last child of `parent`, or a root. Appending keeps siblings in their order of creation, which
    /// is usually their order in memory.
    pub fn set_parent(&mut self, id: NodeId, parent: Option<NodeId>) {
        self.unlink_from_parent(id);
        self.edit_node(id).parent = parent;
        let Some(parent) = parent else { return };

        let first_child = *self[parent].first_child.get_or_insert(id);
        if let Some(last_child) = self[first_child].previous_sibling.replace(id) {
            self[last_child].next_sibling = Some(id);
            self[id].previous_sibling = Some(last_child);
        }
    }

    /// Removes a node from its parent's list of children.
    fn unlink_from_parent(&mut self, id: NodeId) {
        let node = &mut self[id];
        let parent = node.parent.take();
        let next = node.next_sibling.take();
        let previous = node.previous_sibling.take();
        let (Some(parent), Some(previous)) = (parent, previous) else { return };

        if self[parent].first_child == Some(id) {
            self[parent].first_child = next;
        } else {
            self[previous].next_sibling = next;
        }
        // If the node was the last child, the first child's `previous_sibling` referred to it.
        if let Some(successor) = next.or(self[parent].first_child) {
            self[successor].previous_sibling = Some(previous);
        }
    }

    /// Frees `root` and its descendants, children before parents. It calls `on_remove` with each node before that.
    pub fn remove_subtree(&mut self, root: NodeId, mut on_remove: impl FnMut(&mut HierarchyNode)) {
        self.unlink_from_parent(root);
        let mut current = Some(root);
        while let Some(id) = current {
            if let Some(child) = self[id].first_child {
                current = Some(child);
                continue;
            }
            current = self[id].parent;
            on_remove(&mut self[id]);
            self.unlink_from_parent(id);
            self[id].transform_dirty = false;
            self.free_nodes.push(id);
        }
    }

    /// Visits every node that is dirty or has a dirty ancestor once, parents before children, and clears the dirty flags.
    ///
    /// `update_node` receives a node with its parent's state, and returns the node's state. `read_state` returns the
    /// state of a node that is already up to date. Both receive `context`.
    pub fn propagate_dirty_nodes<T>(
        &mut self,
        context: &mut T,
        read_state: impl Fn(&T, &HierarchyNode) -> ParentState,
        update_node: impl Fn(&mut T, &HierarchyNode, &ParentState) -> ParentState,
    ) {
        self.propagation_index += 1;
        for list_index in 0..self.dirty_nodes.len() {
            let dirty_node = self.dirty_nodes[list_index];
            self[dirty_node].is_in_dirty_list = false;
            // The node can have been freed, or updated together with an ancestor.
            if !self[dirty_node].transform_dirty {
                continue;
            }

            let root = self.find_highest_dirty_node(dirty_node);
            let parent_state = self[root].parent.map(|parent| read_state(context, &self[parent])).unwrap_or_default();
            self.update_subtree(root, parent_state, |node, parent_state| update_node(context, node, parent_state));
        }
        self.dirty_nodes.clear();
    }

    /// Returns the dirty node that is nearest to the root, among the dirty node `id` and its ancestors.
    ///
    /// The caller updates that node's subtree. An ancestor that an earlier search has passed therefore has no dirty
    /// node above it, so the search stops there, and one propagation passes each node at most once.
    fn find_highest_dirty_node(&mut self, id: NodeId) -> NodeId {
        let propagation_index = self.propagation_index;
        let mut highest = id;
        let mut next_ancestor = self[id].parent;
        while let Some(ancestor) = next_ancestor
            && self[ancestor].last_search_index != propagation_index
        {
            let node = &mut self[ancestor];
            node.last_search_index = propagation_index;
            if node.transform_dirty {
                highest = ancestor;
            }
            next_ancestor = node.parent;
        }
        highest
    }

    /// Calls `update_node` for `root` and its descendants, one list of siblings at a time.
    #[inline(always)]
    fn update_subtree(
        &mut self,
        root: NodeId,
        parent_state: ParentState,
        mut update_node: impl FnMut(&HierarchyNode, &ParentState) -> ParentState,
    ) {
        self.stack.push(PendingSiblings { first: root, parent_state });
        while let Some(PendingSiblings { first, parent_state }) = self.stack.pop() {
            let mut current = Some(first);
            while let Some(id) = current {
                let node = &mut self[id];
                prefetch_byte_range(node, PREFETCH_BYTES);
                let state = update_node(node, &parent_state);
                node.transform_dirty = false;
                node.skeleton_bounds_dirty = false;
                node.is_attached = state.is_attached;

                // The siblings of `root` are not part of its subtree.
                current = if id == root { None } else { node.next_sibling };
                if let Some(first_child) = node.first_child {
                    self.stack.push(PendingSiblings { first: first_child, parent_state: state });
                }
            }
        }
    }
}
