//! A 32-wide bounding volume hierarchy whose leaves are the static clusters.
//!
//! Like a B-tree, it keeps all leaves at the same depth: it splits full nodes, and grows at the root.

use super::bounds::SphereSetBounds;
use super::cluster::ClusterKind;
use super::cluster_list::ClusterList;
use super::partition::partition_on_longest_axis;
use super::slot::ChildSlot;
use crate::cpu::{push_to_column, set_bit_indices};
use fearless_simd::prelude::*;
use glam::{Vec3, vec3};

/// The maximum number of children of a node.
pub(crate) const NODE_LANES: usize = 32;

/// In the insertion cost of a child, the weight of its growth relative to the distance from its midpoint.
const GROWTH_COST_WEIGHT: f32 = 32.0;

/// The sequence 0, 1, 2, ..., from which SIMD code loads lane indices.
const LANE_INDICES: [u32; NODE_LANES] = {
    let mut indices = [0; NODE_LANES];
    let mut lane = 0;
    while lane < NODE_LANES {
        indices[lane] = lane as u32;
        lane += 1;
    }
    indices
};

/// One point for each child of a node, indexed by axis and then by lane.
pub(crate) type NodePoints = [[f32; NODE_LANES]; 3];

/// Loads the x, y and z coordinates of one SIMD vector of `points`, starting at `first_lane`.
#[inline(always)]
pub(crate) fn load_points<S: Simd>(simd: S, points: &NodePoints, first_lane: usize) -> [S::f32s; 3] {
    let lanes = first_lane..first_lane + S::f32s::LEN;
    [
        S::f32s::from_slice(simd, &points[0][lanes.clone()]),
        S::f32s::from_slice(simd, &points[1][lanes.clone()]),
        S::f32s::from_slice(simd, &points[2][lanes]),
    ]
}

/// An inner node: the [`SphereSetBounds`] of up to 32 children, in structure-of-arrays layout.
#[repr(C, align(64))]
pub(crate) struct BvhNode {
    /// The minimum world-space sphere center under each child.
    pub min_centers: NodePoints,
    /// The maximum world-space sphere center under each child.
    pub max_centers: NodePoints,
    pub max_radii: [f32; NODE_LANES],
    pub layer_masks: [u32; NODE_LANES],
    /// Cluster indices if `height` is 0, and node indices otherwise.
    pub children: [u32; NODE_LANES],
    /// The lanes that hold a child. The others have empty bounds.
    pub live_mask: u32,
    /// The number of node levels between this node and the clusters.
    pub height: u32,
    /// The slot of this node in its parent, or `None` for the root.
    parent: Option<ChildSlot>,
}

impl BvhNode {
    fn new(height: u32) -> Self {
        Self {
            min_centers: [[SphereSetBounds::EMPTY_MAGNITUDE; NODE_LANES]; 3],
            max_centers: [[-SphereSetBounds::EMPTY_MAGNITUDE; NODE_LANES]; 3],
            max_radii: [-SphereSetBounds::EMPTY_MAGNITUDE; NODE_LANES],
            layer_masks: [0; NODE_LANES],
            children: [0; NODE_LANES],
            live_mask: 0,
            height,
            parent: None,
        }
    }

    /// Whether the children are clusters, as opposed to nodes.
    #[inline(always)]
    pub fn has_cluster_children(&self) -> bool {
        self.height == 0
    }

    #[inline(always)]
    pub fn min_center(&self, lane: usize) -> Vec3 {
        vec3(self.min_centers[0][lane], self.min_centers[1][lane], self.min_centers[2][lane])
    }

    #[inline(always)]
    pub fn max_center(&self, lane: usize) -> Vec3 {
        vec3(self.max_centers[0][lane], self.max_centers[1][lane], self.max_centers[2][lane])
    }

    #[inline(always)]
    fn child_bounds(&self, lane: usize) -> SphereSetBounds {
        SphereSetBounds::new(self.min_center(lane), self.max_center(lane), self.max_radii[lane], self.layer_masks[lane])
    }

    #[inline(always)]
    fn set_child_bounds(&mut self, lane: usize, bounds: &SphereSetBounds) {
        for axis in 0..3 {
            self.min_centers[axis][lane] = bounds.min_center()[axis];
            self.max_centers[axis][lane] = bounds.max_center()[axis];
        }
        self.max_radii[lane] = bounds.max_radius();
        self.layer_masks[lane] = bounds.layer_mask;
    }

    /// Returns the lane of the child with the lowest cost for inserting `sphere`.
    ///
    /// The cost is dominated by how much the child's box of centers must grow. Among children that already contain
    /// the center of `sphere`, the one with the nearest midpoint has the lowest cost.
    #[inline(always)]
    fn find_insertion_lane<S: Simd>(&self, simd: S, sphere: &[f32; 4]) -> usize {
        const LANE_BITS_MASK: u32 = NODE_LANES as u32 - 1;
        let width = S::f32s::LEN;
        let mut min_key = S::u32s::splat(simd, u32::MAX);
        for first_lane in (0..NODE_LANES).step_by(width).take_while(|first_lane| self.live_mask >> first_lane != 0) {
            let mut cost = S::f32s::splat(simd, 0.0);
            for ((min, max), &center) in self.min_centers.iter().zip(&self.max_centers).zip(sphere) {
                let below_min = S::f32s::from_slice(simd, &min[first_lane..first_lane + width]) - center;
                let above_max =
                    S::f32s::splat(simd, center) - S::f32s::from_slice(simd, &max[first_lane..first_lane + width]);
                let growth = below_min.max(above_max).max(0.0);
                cost = cost + growth * GROWTH_COST_WEIGHT + (below_min - above_max).abs();
            }
            // Non-negative floats have the same order as their bit patterns, so the low bits can hold the lane.
            let lanes = S::u32s::from_slice(simd, &LANE_INDICES[first_lane..first_lane + width]);
            min_key = min_key.min((cost.to_bits() & !LANE_BITS_MASK) | lanes);
        }
        (min_key.reduce_min() & LANE_BITS_MASK) as usize
    }
}

/// A node or cluster that is to be linked into a parent node.
#[derive(Clone, Copy)]
pub(super) struct Child {
    /// A cluster index if the parent's height is 0, and a node index otherwise.
    pub index: u32,
    pub bounds: SphereSetBounds,
}

/// The nodes of the hierarchy. The clusters are stored separately, in a [`ClusterList`].
#[derive(Default)]
pub(crate) struct Bvh {
    pub nodes: Vec<BvhNode>,
    /// The index of the root node, or `None` if there are no static clusters.
    pub root: Option<u32>,
    free_nodes: Vec<u32>,
}

impl Bvh {
    /// Descends greedily to the cluster that `sphere` should be inserted into. Returns `None` if the BVH is empty.
    #[inline(always)]
    pub(super) fn find_insertion_cluster<S: Simd>(&self, simd: S, sphere: &[f32; 4]) -> Option<usize> {
        let mut node = &self.nodes[self.root? as usize];
        loop {
            let child_index = node.children[node.find_insertion_lane(simd, sphere)] as usize;
            if node.has_cluster_children() {
                return Some(child_index);
            }
            node = &self.nodes[child_index];
        }
    }

    /// Allocates a node with no parent and no children, and returns its index.
    pub(super) fn add_node(&mut self, height: u32) -> u32 {
        if let Some(node_index) = self.free_nodes.pop() {
            self.nodes[node_index as usize] = BvhNode::new(height);
            return node_index;
        }
        push_to_column(&mut self.nodes, BvhNode::new(height));
        self.nodes.len() as u32 - 1
    }

    /// Computes the union of the bounds of a node's children.
    pub(super) fn compute_node_bounds(&self, node_index: u32) -> SphereSetBounds {
        let node = &self.nodes[node_index as usize];
        let mut bounds = SphereSetBounds::EMPTY;
        for lane in set_bit_indices(node.live_mask.into()) {
            bounds = bounds.union(node.child_bounds(lane));
        }
        bounds
    }

    /// Stores `child` in the first free lane of a node that is not full. The node's ancestors are not refitted.
    pub(super) fn link_child(&mut self, node_index: u32, child: &Child, clusters: &mut ClusterList) {
        let node = &mut self.nodes[node_index as usize];
        let lane = node.live_mask.trailing_ones();
        node.live_mask |= 1 << lane;
        node.children[lane as usize] = child.index;
        node.set_child_bounds(lane as usize, &child.bounds);

        let slot = ChildSlot { node_index, lane };
        if node.has_cluster_children() {
            clusters[child.index as usize].kind = ClusterKind::Static(slot);
        } else {
            self.nodes[child.index as usize].parent = Some(slot);
        }
    }

    /// Adds `child` to the node that contains `sibling`, and refits the ancestors. A full node is split in two.
    pub(super) fn add_sibling(&mut self, sibling: ChildSlot, child: &Child, clusters: &mut ClusterList) {
        let node_index = sibling.node_index;
        if self.nodes[node_index as usize].live_mask != u32::MAX {
            self.link_child(node_index, child, clusters);
            self.refit_ancestors(node_index);
            return;
        }

        let new_node_index = self.split_node(node_index, child, clusters);
        if self.root == Some(node_index) {
            let root_index = self.add_node(self.nodes[node_index as usize].height + 1);
            self.root = Some(root_index);
            self.link_child(root_index, &Child { index: node_index, bounds: SphereSetBounds::EMPTY }, clusters);
        }
        self.refit_ancestors(node_index);

        let node_slot = self.nodes[node_index as usize].parent.expect("a node that was split has a parent");
        let new_node = Child { index: new_node_index, bounds: self.compute_node_bounds(new_node_index) };
        self.add_sibling(node_slot, &new_node, clusters);
    }

    /// Divides the children of a full node and `extra_child` between that node and a new one. Returns the index of
    /// the new node, which has no parent yet.
    fn split_node(&mut self, node_index: u32, extra_child: &Child, clusters: &mut ClusterList) -> u32 {
        let node = &mut self.nodes[node_index as usize];
        let mut children = [*extra_child; NODE_LANES + 1];
        for (lane, child) in children[..NODE_LANES].iter_mut().enumerate() {
            *child = Child { index: node.children[lane], bounds: node.child_bounds(lane) };
        }
        partition_on_longest_axis(&mut children, NODE_LANES / 2, |child| child.bounds.midpoint());

        let height = node.height;
        *node = BvhNode { parent: node.parent, ..BvhNode::new(height) };
        let new_node_index = self.add_node(height);
        let (lower_half, upper_half) = children.split_at(NODE_LANES / 2);
        for child in lower_half {
            self.link_child(node_index, child, clusters);
        }
        for child in upper_half {
            self.link_child(new_node_index, child, clusters);
        }
        new_node_index
    }

    /// Expands the bounds of the child in `slot` and of its ancestors to contain `bounds`.
    #[inline]
    pub(super) fn expand_child_bounds(&mut self, slot: ChildSlot, bounds: &SphereSetBounds) {
        let mut next_slot = Some(slot);
        while let Some(ChildSlot { node_index, lane }) = next_slot {
            let node = &mut self.nodes[node_index as usize];
            let old_bounds = node.child_bounds(lane as usize);
            if old_bounds.contains(bounds) {
                break;
            }
            node.set_child_bounds(lane as usize, &old_bounds.union(*bounds));
            next_slot = node.parent;
        }
    }

    /// Replaces the bounds of the child in `slot`, and refits its ancestors if they differ.
    pub(super) fn update_child_bounds(&mut self, slot: ChildSlot, bounds: &SphereSetBounds) {
        let node = &mut self.nodes[slot.node_index as usize];
        if node.child_bounds(slot.lane as usize) != *bounds {
            node.set_child_bounds(slot.lane as usize, bounds);
            self.refit_ancestors(slot.node_index);
        }
    }

    /// Recomputes the bounds that the parent stores for `node_index`, and propagates any change to the root.
    fn refit_ancestors(&mut self, node_index: u32) {
        if let Some(node_slot) = self.nodes[node_index as usize].parent {
            self.update_child_bounds(node_slot, &self.compute_node_bounds(node_index));
        }
    }

    /// Removes the child in `slot`, and frees every ancestor that becomes empty.
    pub(super) fn unlink_child(&mut self, slot: ChildSlot) {
        let node = &mut self.nodes[slot.node_index as usize];
        node.live_mask &= !(1 << slot.lane);
        if node.live_mask != 0 {
            self.update_child_bounds(slot, &SphereSetBounds::EMPTY);
            return;
        }

        self.free_nodes.push(slot.node_index);
        match node.parent {
            Some(node_slot) => self.unlink_child(node_slot),
            None => self.root = None,
        }
    }
}
