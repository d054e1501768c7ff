//! Converts `nodes` to the crate's node tree, and inserts the skeleton into it.

use super::joint_map::JointMap;
use super::lod_groups::LodGroups;
use super::reader::Reader;
use super::transform::compute_local_matrix;
use crate::animation::{AnimationSet, NodeBinding};
use crate::error::{Error, ErrorKind, WithLocation};
use crate::settings::{EXTRAS_PREFIX, parse_extras};
use crate::tree::{Node, ObjectCounter};
use serde_json::{Map, Value};
use std::sync::Arc;

/// Converted nodes in depth-first pre-order.
#[derive(Default)]
pub(super) struct NodeTree {
    pub nodes: Vec<Node>,
    /// For each of `nodes`, its index in the file's `nodes`.
    pub source_indices: Vec<usize>,
}

impl Reader<'_> {
    /// Converts the trees at `root_indices`, without the lower LOD levels that are among their descendants. The
    /// traversal is iterative, so the depth of a tree is not limited by the call stack.
    pub fn read_trees(
        &self,
        root_indices: &[usize],
        lod_groups: &LodGroups,
        joint_map: &JointMap,
    ) -> Result<NodeTree, Error> {
        let mut tree = NodeTree::default();
        let mut counter = ObjectCounter::default();
        // Each entry is a node's index in the file and its parent's index in `tree`.
        let mut stack: Vec<(usize, Option<usize>)> = root_indices.iter().rev().map(|&index| (index, None)).collect();

        while let Some((source_index, parent_index)) = stack.pop() {
            let node_index = tree.nodes.len();
            let mut node = self.read_node(source_index, joint_map)?;
            node.parent_offset = parent_index.map_or(0, |parent_index| node_index - parent_index);
            let mut primitive_groups = self.split_by_animated_color(source_index, &mut node, joint_map)?;
            for (group_index, group_node) in primitive_groups.iter_mut().enumerate() {
                group_node.parent_offset = group_index + 1;
            }

            for node in std::iter::once(node).chain(primitive_groups) {
                counter.add_node(&node).with_location(&self.document.location)?;
                tree.nodes.push(node);
                tree.source_indices.push(source_index);
            }

            for &child_index in self.root.nodes[source_index].children.iter().rev() {
                if !lod_groups.is_sibling_level(child_index) {
                    stack.push((child_index, Some(node_index)));
                }
            }
        }
        Ok(tree)
    }

    /// Returns the nodes of `tree` with a skeleton node directly after the skeleton's parent, unless the rig is empty.
    pub fn insert_skeleton(&self, tree: NodeTree, mut joint_map: JointMap) -> Result<Vec<Node>, Error> {
        let mut nodes = tree.nodes;
        let clips = self.read_clips(&mut joint_map)?;
        if joint_map.rig.joints.is_empty() {
            return Ok(nodes);
        }

        let parent_index = tree.source_indices.iter().position(|&index| Some(index) == joint_map.skeleton_parent_index);
        let skeleton_index = parent_index.map_or(0, |parent_index| parent_index + 1);
        // The insertion lengthens every parent link that crosses `skeleton_index`.
        for (distance, node) in nodes[skeleton_index..].iter_mut().enumerate() {
            if node.parent_offset > distance {
                node.parent_offset += 1;
            }
        }

        let animations = AnimationSet { clips, rig: joint_map.rig };
        let binding = NodeBinding { animations: Some(animations.into()), ..NodeBinding::default() };
        let parent_offset = parent_index.map_or(0, |parent_index| skeleton_index - parent_index);
        nodes.insert(skeleton_index, Node { parent_offset, binding, ..Node::default() });
        Ok(nodes)
    }

    /// Parses the `extras` of a node if they are an object whose text contains `keyword`. Otherwise returns an empty
    /// map without parsing, so that unrelated application data cannot cause an error.
    pub fn read_extras(&self, node_index: usize, keyword: &str) -> Result<Map<String, Value>, Error> {
        let text = self.root.nodes[node_index].extras.as_ref().map_or("", |extras| extras.get());
        if !text.starts_with('{') || !text.contains(keyword) {
            return Ok(Map::new());
        }

        let location = self.locate_node(node_index);
        self.source.budget.reserve::<Value>(text.len()).with_location(&location)?;
        serde_json::from_str(text).map_err(|error| location.to_error(ErrorKind::malformed("extras", error)))
    }

    fn read_node(&self, node_index: usize, joint_map: &JointMap) -> Result<Node, Error> {
        let json = &self.root.nodes[node_index];
        let to_node_error = |kind| self.locate_node(node_index).to_error(kind);
        let name = json.name.as_deref();
        self.source.budget.reserve_bytes(size_of::<Node>() + name.map_or(0, str::len)).map_err(to_node_error)?;

        let transform = compute_local_matrix(json);
        if !transform.is_finite() {
            return Err(to_node_error(ErrorKind::not_finite("the transform")));
        }
        let mut node = Node { name: name.map(Arc::from), transform, ..Node::default() };

        if let Some(mesh_index) = json.mesh {
            let mesh = self.root.meshes.try_get("meshes", mesh_index).map_err(to_node_error)?;
            node.renderable = self.read_mesh(mesh_index, mesh)?;
            if let Some(instancing) = json.extensions.as_ref().and_then(|extensions| extensions.instancing.as_ref()) {
                node.instances = self.read_instances(instancing).map_err(to_node_error)?;
            }
        }
        node.binding = self.read_node_binding(node_index, &node.renderable, joint_map).map_err(to_node_error)?;
        node.light = self.read_light(json).map_err(to_node_error)?.map(Box::new);
        node.camera = self.read_camera(json).map(Box::new);
        node.is_hidden = !json.is_visible();

        let extras = self.read_extras(node_index, EXTRAS_PREFIX)?;
        if !extras.is_empty() {
            node.settings.push(Arc::new(parse_extras(&extras, &self.locate_node(node_index))?));
        }
        Ok(node)
    }
}
