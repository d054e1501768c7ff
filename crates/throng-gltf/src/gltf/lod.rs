//! Merges the subtrees of each LOD group into the renderable of the group's first node.

use super::joint_map::JointMap;
use super::lod_groups::LodGroups;
use super::nodes::NodeTree;
use super::reader::Reader;
use crate::animation::SkinBinding;
use crate::error::{Error, ErrorKind, WithLocation};
use crate::flatten::flatten_nodes;
use crate::geometry::Geometry;
use crate::limits::{MemoryBudget, check_limit};
use crate::tree::{LodLevel, Node, Part, Renderable};
use std::{collections::HashMap, sync::Arc};
use throng::glam::Affine3;
use throng::{Influences, Rig, Shape, Skin};

/// The `extras` key that holds the minimum screen height of each level.
const SCREEN_COVERAGE_KEY: &str = "MSFT_screencoverage";

/// The default minimum screen height of the first level. It is halved for each further level.
const DEFAULT_FIRST_HEIGHT: f32 = 0.25;

impl Reader<'_> {
    /// Replaces the renderable of each group's first node in `tree` with all levels of the group.
    pub fn build_lod_groups(
        &self,
        tree: &mut NodeTree,
        lod_groups: &LodGroups,
        joint_map: &JointMap,
    ) -> Result<(), Error> {
        // Descendants are processed first, so that a nested group contributes only its first level to the outer one.
        for (node_index, &source_index) in tree.source_indices.iter().enumerate().rev() {
            let Some(level_indices) = lod_groups.lower_levels.get(&source_index) else { continue };
            check_limit("LOD levels", level_indices.len() as u64 + 1, Shape::MAX_LEVELS as u64)
                .map_err(|kind| self.locate_node(source_index).to_error(kind))?;

            // Each GPU instance is a separate LOD group. Instancing does not apply to a node's children, so the
            // levels of an instanced group consist of single nodes.
            let is_instanced = tree.nodes[node_index].instances.is_some();
            let subtree_length = if is_instanced { 1 } else { count_subtree_nodes(&tree.nodes[node_index..]) };
            let first_subtree = &mut tree.nodes[node_index..][..subtree_length];

            let mut level_trees = vec![first_subtree.to_vec()];
            for &level_index in level_indices {
                level_trees.push(self.read_trees(&[level_index], lod_groups, joint_map)?.nodes);
            }
            if is_instanced {
                for level_tree in &mut level_trees {
                    level_tree.truncate(1);
                    level_tree[0].instances = None;
                }
            }

            if can_merge_levels(&level_trees) {
                self.merge_levels(source_index, level_trees, first_subtree)?;
            } else {
                let message =
                    "only the first LOD level is drawn, because the meshes of a level move or morph independently";
                self.source.add_warning(self.locate_node(source_index), message);
            }
        }
        Ok(())
    }

    /// Flattens each of `level_trees` into one level of the root of `first_subtree`, and removes the meshes of that
    /// root's descendants. `source_index` is the root's index in the file.
    fn merge_levels(
        &self,
        source_index: usize,
        mut level_trees: Vec<Vec<Node>>,
        first_subtree: &mut [Node],
    ) -> Result<(), Error> {
        let location = self.locate_node(source_index);
        let budget = &self.source.budget;
        let skin = concatenate_skins(&mut level_trees, budget).with_location(&location)?;

        // Each level keeps its own placement, expressed in the local space of the group's node.
        let group_transform = first_subtree[0].transform;
        let can_invert = group_transform.matrix3.determinant().is_normal();
        let is_instanced = first_subtree[0].instances.is_some();
        let to_group_space = |level_root: &Node| {
            if level_root.transform != group_transform && can_invert && !is_instanced {
                group_transform.inverse() * level_root.transform
            } else {
                Affine3::IDENTITY
            }
        };

        let heights = self.read_screen_heights(source_index, level_trees.len())?;
        let mut levels = Vec::with_capacity(level_trees.len());
        for (level_tree, min_screen_height) in level_trees.iter().zip(heights) {
            let parts = flatten_nodes(level_tree, to_group_space, budget).with_location(&location)?;
            levels.push(LodLevel { parts, min_screen_height });
        }

        for descendant in &mut first_subtree[1..] {
            descendant.renderable = Renderable::default();
            descendant.instances = None;
            descendant.binding.skin = None;
            descendant.binding.morph_weights = None;
        }

        let group_node = &mut first_subtree[0];
        group_node.binding.is_character |= skin.is_some();
        group_node.binding.skin = skin;
        group_node.renderable = Renderable::from_lod_levels(levels).with_location(&location)?;
        Ok(())
    }

    /// Returns the minimum screen height of each level of the group whose first node is at `source_index`.
    fn read_screen_heights(&self, source_index: usize, level_count: usize) -> Result<Vec<f32>, Error> {
        if let Some(coverage) = self.read_extras(source_index, SCREEN_COVERAGE_KEY)?.remove(SCREEN_COVERAGE_KEY) {
            let mut heights: Vec<f32> = serde_json::from_value(coverage).unwrap_or_default();
            // The last value, below which nothing is drawn, is optional.
            heights.push(0.0);
            heights.truncate(level_count);

            let is_descending = heights.is_sorted_by(|previous, next| previous > next);
            if heights.len() == level_count && is_descending && heights[level_count - 1] >= 0.0 {
                return Ok(heights);
            }
            let message = format!(
                "{SCREEN_COVERAGE_KEY} is not {level_count} descending numbers, so the default heights are used"
            );
            self.source.add_warning(self.locate_node(source_index), message);
        }

        // By default, the last level is drawn at any distance.
        let halving_heights = std::iter::successors(Some(DEFAULT_FIRST_HEIGHT), |height| Some(height / 2.0));
        Ok(halving_heights.take(level_count - 1).chain([0.0]).collect())
    }
}

/// Returns the size of the subtree of `nodes[0]`, including that node. `nodes` must be in depth-first pre-order.
fn count_subtree_nodes(nodes: &[Node]) -> usize {
    (1..nodes.len()).find(|&node_index| nodes[node_index].parent_index(node_index).is_none()).unwrap_or(nodes.len())
}

/// Returns whether one object can represent `level_trees`. No descendant of the first level may be morphed. Either
/// all meshes must be skinned, or none may be and no descendant of the first level may be a joint.
fn can_merge_levels(level_trees: &[Vec<Node>]) -> bool {
    let descendants = level_trees[0][1..].iter().map(|node| &node.binding);
    let has_morphed_descendant = descendants.clone().any(|binding| {
        let rest_weights = binding.morph_weights.as_deref().unwrap_or_default();
        binding.has_animated_weights || rest_weights.iter().any(|&weight| weight != 0.0)
    });
    let has_joint_descendant = descendants.clone().any(|binding| binding.joint_index.is_some());

    let mesh_nodes = level_trees.iter().flatten().filter(|node| node.renderable.has_parts());
    let is_fully_skinned = mesh_nodes.clone().all(|node| node.binding.skin.is_some());
    let is_rigid = !has_joint_descendant && mesh_nodes.clone().all(|node| node.binding.skin.is_none());
    !has_morphed_descendant && (is_rigid || is_fully_skinned)
}

/// Concatenates the distinct skins of `level_trees` into one, and offsets the joint indices of their meshes to match.
/// Returns `None` if no node is skinned.
fn concatenate_skins(
    level_trees: &mut [Vec<Node>],
    budget: &MemoryBudget,
) -> Result<Option<Arc<SkinBinding>>, ErrorKind> {
    let mut offsets_by_skin = HashMap::new();
    let mut joints = Vec::new();
    let mut rest_skin_matrices = Vec::new();

    for node in level_trees.iter_mut().flatten() {
        let Some(binding) = &node.binding.skin else { continue };
        let joint_offset = *offsets_by_skin.entry(Arc::as_ptr(binding)).or_insert_with(|| {
            let joint_offset = joints.len();
            joints.extend_from_slice(binding.skin.joints());
            rest_skin_matrices.extend_from_slice(&binding.rest_skin_matrices);
            joint_offset
        });
        check_limit("joints in the skins of a LOD group", joints.len() as u64, Rig::MAX_JOINTS as u64)?;

        if joint_offset > 0 {
            node.renderable =
                node.renderable.try_map_parts(|part| offset_joint_indices(part, joint_offset as u16, budget))?;
        }
    }

    if joints.is_empty() {
        return Ok(None);
    }
    budget.reserve_bytes(joints.iter().map(|(name, _)| name.len() + 2 * size_of::<Affine3>()).sum())?;
    Ok(Some(Arc::new(SkinBinding { skin: Skin::new(joints)?, rest_skin_matrices })))
}

/// Replaces the geometry of `part` with a copy whose joint indices are increased by `joint_offset`.
fn offset_joint_indices(part: &mut Part, joint_offset: u16, budget: &MemoryBudget) -> Result<(), ErrorKind> {
    budget.reserve_bytes(part.geometry.byte_count)?;
    let mut mesh = part.geometry.mesh.clone();
    for influences in &mut mesh.vertices.influences {
        *influences =
            Influences::new(influences.iter().map(|(joint_index, weight)| (joint_index + joint_offset, weight)));
    }
    part.geometry = Geometry::new(mesh)?;
    Ok(())
}
