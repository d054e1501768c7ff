//! Finds LOD groups: nodes with `MSFT_lod`, and siblings named `NAME_LOD0`, `NAME_LOD1` and so on.

use super::hierarchy::Hierarchy;
use super::json;
use super::reader::Reader;
use crate::error::{Error, HierarchyError};
use crate::text::strip_prefix_ignoring_case;
use std::collections::{BTreeMap, HashMap, HashSet};

/// The LOD groups of a file. All indices are indices in `nodes`.
#[derive(Default)]
pub(super) struct LodGroups {
    /// Maps the node of each group's first level to the nodes of its lower levels, most detailed first.
    pub lower_levels: HashMap<usize, Vec<usize>>,
    /// The lower levels that are siblings of their first level. They must not also be drawn as ordinary nodes.
    sibling_levels: HashSet<usize>,
}

impl LodGroups {
    pub fn new(reader: &Reader<'_>, hierarchy: &Hierarchy) -> Result<Self, Error> {
        let mut groups = Self::default();
        groups.add_extension_groups(reader, hierarchy)?;

        let nodes = &reader.root.nodes;
        for parent in nodes.iter() {
            groups.add_named_groups(nodes, &parent.children);
        }
        groups.add_named_groups(nodes, &hierarchy.scene_roots);
        Ok(groups)
    }

    pub fn is_sibling_level(&self, node_index: usize) -> bool {
        self.sibling_levels.contains(&node_index)
    }

    /// Validates and adds the groups that `MSFT_lod` declares.
    fn add_extension_groups(&mut self, reader: &Reader<'_>, hierarchy: &Hierarchy) -> Result<(), Error> {
        let nodes = &reader.root.nodes;
        let parents = &hierarchy.parents;
        let scene_roots: HashSet<usize> = hierarchy.scene_roots.iter().copied().collect();

        for (first_index, first_node) in nodes.iter().enumerate() {
            let Some(level_indices) = first_node.lod_ids() else { continue };
            // A parentless node outside the scene is not a sibling of the scene's roots.
            let can_have_siblings = parents[first_index].is_some() || scene_roots.contains(&first_index);

            for &node_index in level_indices {
                let level = nodes
                    .try_get("nodes", node_index)
                    .map_err(|kind| reader.locate_node(first_index).to_error(kind))?;
                if level.lod_ids().is_some_and(|ids| !ids.is_empty()) {
                    return Err(reader.locate_node(first_index).to_error(HierarchyError::NestedLod { node_index }));
                }
                if can_have_siblings && parents[node_index] == parents[first_index] {
                    self.sibling_levels.insert(node_index);
                }
            }
            self.lower_levels.insert(first_index, level_indices.to_vec());
        }
        Ok(())
    }

    /// Adds the groups that the names of the nodes at `sibling_indices` form. Nodes that `MSFT_lod` uses are skipped.
    fn add_named_groups(&mut self, nodes: &[json::Node], sibling_indices: &[usize]) {
        let mut candidates: HashMap<GroupName<'_>, BTreeMap<u32, Vec<usize>>> = HashMap::new();
        for &node_index in sibling_indices {
            let node = &nodes[node_index];
            if node.lod_ids().is_none()
                && !self.is_sibling_level(node_index)
                && let Some((group_name, level)) = node.name.as_deref().and_then(parse_lod_name)
            {
                candidates.entry(group_name).or_default().entry(level).or_default().push(node_index);
            }
        }

        for nodes_by_level in candidates.values() {
            let Some(first_indices) = nodes_by_level.get(&0) else { continue };
            // Node names need not be unique: the second `_LOD0` is grouped with the second `_LOD1`.
            for level_indices in nodes_by_level.values().skip(1) {
                for (&first_index, &level_index) in first_indices.iter().zip(level_indices) {
                    self.sibling_levels.insert(level_index);
                    self.lower_levels.entry(first_index).or_default().push(level_index);
                }
            }
        }
    }
}

/// The parts of a node name that are equal for all levels of a group.
#[derive(PartialEq, Eq, Hash)]
struct GroupName<'a> {
    stem: &'a str,
    /// The suffix that Blender appends to a duplicated object, or an empty string.
    duplicate_suffix: &'a str,
}

/// Splits a name such as `Tree_LOD2.001` into its group (`Tree`, `001`) and its level (2). `LOD` may be in any case.
fn parse_lod_name(name: &str) -> Option<(GroupName<'_>, u32)> {
    let (stem, suffix) = name.rsplit_once('_')?;
    let suffix = strip_prefix_ignoring_case(suffix, "lod")?;
    let (level, duplicate_suffix) = suffix.split_once('.').unwrap_or((suffix, ""));
    Some((GroupName { stem, duplicate_suffix }, level.parse().ok()?))
}
