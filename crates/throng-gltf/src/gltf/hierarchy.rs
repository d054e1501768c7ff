//! Validates that the nodes of a glTF file form trees, and finds the roots of the scene to import.

use super::json;
use crate::error::{ErrorKind, HierarchyError};
use std::iter;

/// The validated structure of a file's nodes. All indices are indices in `nodes`.
pub(super) struct Hierarchy {
    /// The parent of each node.
    pub parents: Vec<Option<usize>>,
    /// The roots of the default scene, or else of the first scene, or of all trees if the file has no scene.
    pub scene_roots: Vec<usize>,
}

impl Hierarchy {
    pub fn new(root: &json::Root) -> Result<Self, ErrorKind> {
        let parents = find_parents(root)?;
        check_for_cycles(&parents)?;
        let scene_roots = find_scene_roots(root, &parents)?;
        Ok(Self { parents, scene_roots })
    }

    /// Returns all nodes of the file, including those outside the scene, in depth-first pre-order.
    pub fn compute_preorder(&self, root: &json::Root) -> Vec<usize> {
        let mut order = Vec::new();
        let mut stack = find_parentless_nodes(&self.parents);
        stack.reverse();
        while let Some(node_index) = stack.pop() {
            order.push(node_index);
            stack.extend(root.nodes[node_index].children.iter().rev());
        }
        order
    }
}

fn find_parents(root: &json::Root) -> Result<Vec<Option<usize>>, ErrorKind> {
    let mut parents = vec![None; root.nodes.len()];
    for (parent_index, parent) in root.nodes.iter().enumerate() {
        for &node_index in parent.children.iter() {
            root.nodes.try_get("nodes", node_index)?;
            if let Some(first_parent_index) = parents[node_index].replace(parent_index) {
                return Err(HierarchyError::MultipleParents {
                    node_index,
                    parent_indices: [first_parent_index, parent_index],
                }
                .into());
            }
        }
    }
    Ok(parents)
}

/// Follows the parent links from each node, in linear total time. A traversal stops at a node that an earlier one
/// visited, and has found a cycle if it reaches a node that it visited itself.
fn check_for_cycles(parents: &[Option<usize>]) -> Result<(), HierarchyError> {
    let mut visited_from = vec![None; parents.len()];
    for start_index in 0..parents.len() {
        for node_index in iter::successors(Some(start_index), |&node_index| parents[node_index]) {
            match visited_from[node_index] {
                Some(index) if index == start_index => return Err(HierarchyError::Cycle { node_index }),
                Some(_) => break,
                None => visited_from[node_index] = Some(start_index),
            }
        }
    }
    Ok(())
}

fn find_parentless_nodes(parents: &[Option<usize>]) -> Vec<usize> {
    (0..parents.len()).filter(|&node_index| parents[node_index].is_none()).collect()
}

fn find_scene_roots(root: &json::Root, parents: &[Option<usize>]) -> Result<Vec<usize>, ErrorKind> {
    if root.scene.is_none() && root.scenes.is_empty() {
        return Ok(find_parentless_nodes(parents));
    }

    let scene = root.scenes.try_get("scenes", root.scene.unwrap_or(0))?;
    let mut is_listed = vec![false; parents.len()];
    for &node_index in scene.nodes.iter() {
        root.nodes.try_get("nodes", node_index)?;
        if parents[node_index].is_some() {
            return Err(HierarchyError::RootHasParent { node_index }.into());
        }
        if is_listed[node_index] {
            return Err(HierarchyError::DuplicateRoot { node_index }.into());
        }
        is_listed[node_index] = true;
    }
    Ok(scene.nodes.to_vec())
}
