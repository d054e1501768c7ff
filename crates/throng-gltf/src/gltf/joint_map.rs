//! Builds the single rig of a glTF file from the joints of its skins, its animated nodes, and the nodes between them.

use super::channel_target::ChannelTarget;
use super::hierarchy::Hierarchy;
use super::json;
use super::lod_groups::LodGroups;
use super::reader::Reader;
use super::transform::compute_rest_transform;
use crate::animation::ColorBinding;
use crate::error::{Error, ErrorKind};
use crate::limits::check_limit;
use std::collections::{BTreeSet, HashMap, HashSet};
use throng::glam::Affine3;
use throng::{Joint, MorphTarget, Rig, Transform};

/// The results of the rig analysis for one node. A node's subtree includes the node itself.
#[derive(Clone, Copy, Default)]
pub(super) struct NodeInfo {
    is_in_scene: bool,
    /// True if the node is in the subtree of a LOD group's first level.
    is_in_first_lod: bool,
    /// True if the node is in the subtree of a LOD group's lower level.
    is_in_lower_lod: bool,

    /// True if the node is a joint of a skin that is in use.
    is_skin_joint: bool,
    has_animated_transform: bool,
    pub has_animated_weights: bool,
    pub has_animated_visibility: bool,
    /// The joint that holds the visibility of the node, or else that of its nearest ancestor that has one.
    pub visibility_joint_index: Option<usize>,

    /// True if the node's transform affects rendering: its subtree has a rigid mesh, skin joint, light or camera.
    affects_rendering: bool,
    /// True if the node must be a joint: it is a skin joint, or has an animation that affects rendering.
    pub is_required_joint: bool,
    has_required_descendant: bool,
    /// The number of descendants that depend on the skeleton: required joints and skinned meshes.
    dependent_descendant_count: usize,
    is_skeleton_ancestor: bool,

    /// True if the node is in the subtree of a required joint.
    pub can_move: bool,
    /// True if the node is in the subtree of a skin joint.
    pub follows_skin_joint: bool,
    pub joint_index: Option<usize>,
    /// The node's joint, or else that of its nearest ancestor that has one.
    nearest_joint_index: Option<usize>,
}

impl NodeInfo {
    /// Returns whether the node is part of the imported tree, as opposed to unused or merged into a lower LOD level.
    fn is_imported(&self) -> bool {
        self.is_in_scene && !self.is_in_lower_lod
    }

    pub fn is_in_lod_group(&self) -> bool {
        self.is_in_first_lod || self.is_in_lower_lod
    }
}

/// The rig of a file, and the relation of each node to it.
pub(super) struct JointMap {
    /// One entry for each of the file's `nodes`.
    pub node_infos: Vec<NodeInfo>,
    /// The deepest node that is a proper ancestor of all required joints and skinned meshes. The skeleton becomes its
    /// child, or a root if there is no such node.
    pub skeleton_parent_index: Option<usize>,
    pub rig: Rig,
    /// For each joint, the rest-pose transform from joint space to skeleton space.
    pub rest_matrices: Vec<Affine3>,
    /// The joint of each material whose base color is animated, by material index.
    pub color_bindings: HashMap<usize, ColorBinding>,
    /// The names of the joints that represent nodes.
    node_joint_names: HashSet<String>,
}

impl JointMap {
    /// Builds the joints of the file's nodes. With `is_skeleton_root`, the skeleton gets no parent.
    pub fn new(
        reader: &Reader<'_>,
        hierarchy: &Hierarchy,
        lod_groups: &LodGroups,
        is_skeleton_root: bool,
    ) -> Result<Self, Error> {
        let preorder = hierarchy.compute_preorder(reader.root);
        let mut map = Self {
            node_infos: vec![NodeInfo::default(); preorder.len()],
            skeleton_parent_index: None,
            rig: Rig::default(),
            rest_matrices: Vec::new(),
            color_bindings: HashMap::new(),
            node_joint_names: HashSet::new(),
        };

        map.mark_scene_and_lod_nodes(&preorder, hierarchy, lod_groups);
        map.mark_skin_joints(reader)?;
        map.mark_animated_nodes(reader)?;
        let dependent_count = map.mark_required_joints(reader.root, &preorder, hierarchy);
        if dependent_count > 0 && !is_skeleton_root {
            map.select_skeleton_parent(dependent_count, &preorder, hierarchy);
        }
        map.create_joints(reader, &preorder, hierarchy)?;
        map.assign_joint_names(reader.root);
        map.node_joint_names = map.rig.joints.iter().map(|joint| joint.name.clone()).collect();
        Ok(map)
    }

    /// Returns the index of the joint that holds the animated property `target`, if there is one.
    pub fn find_target_joint(&self, target: ChannelTarget<'_>) -> Option<usize> {
        match target {
            ChannelTarget::Node { node_index, .. } | ChannelTarget::MorphWeight { node_index, .. } => {
                self.node_infos[node_index].joint_index
            }
            ChannelTarget::Visibility { node_index } => self.node_infos[node_index].visibility_joint_index,
            ChannelTarget::BaseColor { material_index } => Some(self.color_bindings[&material_index].joint_index),
            ChannelTarget::UnsupportedPointer(_) | ChannelTarget::None => None,
        }
    }

    /// Appends a joint that represents no node, and returns its index. `#` is appended to a `name` that a node has.
    pub fn push_auxiliary_joint(
        &mut self,
        mut name: String,
        parent_index: Option<usize>,
        rest: Transform,
    ) -> Result<usize, ErrorKind> {
        while self.node_joint_names.contains(&name) {
            name.push('#');
        }
        self.append_joint(Joint::new(name, parent_index, rest))
    }

    fn append_joint(&mut self, joint: Joint) -> Result<usize, ErrorKind> {
        let joint_index = self.rig.joints.len();
        check_limit("joints and animated nodes", joint_index as u64 + 1, Rig::MAX_JOINTS as u64)?;

        let parent_matrix = joint.parent.map_or(Affine3::IDENTITY, |index| self.rest_matrices[index]);
        self.rest_matrices.push(parent_matrix * Affine3::from(joint.rest));
        self.rig.joints.push(joint);
        Ok(joint_index)
    }

    /// Sets `is_in_scene`, `is_in_first_lod` and `is_in_lower_lod`, and propagates them to descendants.
    fn mark_scene_and_lod_nodes(&mut self, preorder: &[usize], hierarchy: &Hierarchy, lod_groups: &LodGroups) {
        let infos = &mut self.node_infos;
        for &root_index in &hierarchy.scene_roots {
            infos[root_index].is_in_scene = true;
        }
        for (&first_index, level_indices) in &lod_groups.lower_levels {
            infos[first_index].is_in_first_lod = true;
            for &level_index in level_indices {
                infos[level_index].is_in_lower_lod = true;
            }
        }

        for &node_index in preorder {
            let Some(parent_index) = hierarchy.parents[node_index] else { continue };
            let parent = infos[parent_index];
            let info = &mut infos[node_index];
            info.is_in_scene |= parent.is_in_scene;
            info.is_in_first_lod |= parent.is_in_first_lod;
            info.is_in_lower_lod |= parent.is_in_lower_lod;
        }
    }

    /// Validates the skins that rendered nodes use, and marks their joints.
    fn mark_skin_joints(&mut self, reader: &Reader<'_>) -> Result<(), Error> {
        let json::Root { nodes, skins, .. } = reader.root;
        let mut used_skins = BTreeSet::new();
        for (node_index, (node, info)) in nodes.iter().zip(&self.node_infos).enumerate() {
            if node.mesh.is_some()
                && (info.is_in_scene || info.is_in_lower_lod)
                && let Some(skin_index) = node.skin
            {
                skins.try_get("skins", skin_index).map_err(|kind| reader.locate_node(node_index).to_error(kind))?;
                used_skins.insert(skin_index);
            }
        }

        for skin_index in used_skins {
            for &node_index in skins[skin_index].joints.iter() {
                nodes
                    .try_get("nodes", node_index)
                    .map_err(|kind| reader.locate_item("skins", skin_index).to_error(kind))?;
                self.node_infos[node_index].is_skin_joint = true;
            }
        }
        Ok(())
    }

    /// Validates and marks the target node of every animation channel.
    fn mark_animated_nodes(&mut self, reader: &Reader<'_>) -> Result<(), Error> {
        let root = reader.root;
        for (animation_index, animation) in root.animations.iter().enumerate() {
            for channel in animation.channels.iter() {
                let (node_index, path) = match ChannelTarget::from_channel(channel) {
                    ChannelTarget::Node { node_index, path } => (node_index, path),
                    ChannelTarget::MorphWeight { node_index, .. } => (node_index, json::TargetPath::Weights),
                    _ => continue,
                };
                let node = root
                    .nodes
                    .try_get("nodes", node_index)
                    .map_err(|kind| reader.locate_item("animations", animation_index).to_error(kind))?;

                let info = &mut self.node_infos[node_index];
                match path {
                    json::TargetPath::Weights => info.has_animated_weights = root.count_morph_targets(node) > 0,
                    _ => info.has_animated_transform = true,
                }
            }
        }
        Ok(())
    }

    /// Decides from the leaves up which nodes must be joints. Returns the number of nodes that depend on the skeleton.
    fn mark_required_joints(&mut self, root: &json::Root, preorder: &[usize], hierarchy: &Hierarchy) -> usize {
        // A file without meshes provides clips for other rigs, so all its animated nodes are kept.
        let is_clip_library = root.nodes.iter().all(|node| node.mesh.is_none());
        let mut dependent_count = 0;

        for &node_index in preorder.iter().rev() {
            let node = &root.nodes[node_index];
            let info = &mut self.node_infos[node_index];
            let has_mesh = node.mesh.is_some() && info.is_imported();
            let is_skinned = has_mesh && root.find_skin_index(node).is_some();
            let is_rigid_geometry = (has_mesh || info.is_in_first_lod) && !is_skinned;
            let has_light_or_camera = (node.light_index().is_some() || node.camera.is_some()) && info.is_imported();

            info.affects_rendering |= info.is_skin_joint || is_clip_library || is_rigid_geometry || has_light_or_camera;
            let has_visible_animation =
                info.has_animated_weights || (info.has_animated_transform && info.affects_rendering);
            info.is_required_joint = info.is_skin_joint || (info.is_imported() && has_visible_animation);

            let info = *info;
            let mut subtree_dependent_count = info.dependent_descendant_count;
            if info.is_required_joint || is_skinned {
                dependent_count += 1;
                subtree_dependent_count += 1;
            }

            if let Some(parent_index) = hierarchy.parents[node_index] {
                let parent = &mut self.node_infos[parent_index];
                parent.affects_rendering |= info.affects_rendering;
                parent.has_required_descendant |= info.is_required_joint || info.has_required_descendant;
                parent.dependent_descendant_count += subtree_dependent_count;
            }
        }
        dependent_count
    }

    /// Selects the deepest imported node outside LOD groups that has all `dependent_count` nodes as descendants.
    fn select_skeleton_parent(&mut self, dependent_count: usize, preorder: &[usize], hierarchy: &Hierarchy) {
        self.skeleton_parent_index = preorder.iter().copied().rfind(|&node_index| {
            let info = &self.node_infos[node_index];
            info.dependent_descendant_count == dependent_count && info.is_imported() && !info.is_in_first_lod
        });
        for node_index in std::iter::successors(self.skeleton_parent_index, |&node_index| hierarchy.parents[node_index])
        {
            self.node_infos[node_index].is_skeleton_ancestor = true;
        }
    }

    /// Creates an unnamed joint for each required node, and for each node with a non-identity transform between the
    /// skeleton and a required node.
    fn create_joints(&mut self, reader: &Reader<'_>, preorder: &[usize], hierarchy: &Hierarchy) -> Result<(), Error> {
        for &node_index in preorder {
            let node = &reader.root.nodes[node_index];
            let parent = hierarchy.parents[node_index].map_or_else(NodeInfo::default, |index| self.node_infos[index]);
            let mut info = self.node_infos[node_index];
            info.can_move = info.is_required_joint || parent.can_move;
            info.follows_skin_joint = info.is_skin_joint || parent.follows_skin_joint;

            let is_intermediate = info.has_required_descendant && !info.is_skeleton_ancestor;
            if info.is_required_joint || (is_intermediate && compute_rest_transform(node) != Transform::IDENTITY) {
                let joint_index = self.push_joint(reader, node, &info, parent.nearest_joint_index);
                info.joint_index = Some(joint_index.map_err(|kind| reader.locate_node(node_index).to_error(kind))?);
            }
            info.nearest_joint_index = info.joint_index.or(parent.nearest_joint_index);
            self.node_infos[node_index] = info;
        }
        Ok(())
    }

    /// Appends the joint for `node` as a child of the joint at `parent_index`, and returns its index.
    fn push_joint(
        &mut self,
        reader: &Reader<'_>,
        node: &json::Node,
        info: &NodeInfo,
        parent_index: Option<usize>,
    ) -> Result<usize, ErrorKind> {
        let rest = compute_rest_transform(node);
        let weights = if info.has_animated_weights { reader.read_morph_weights(node)? } else { Vec::new() };
        self.append_joint(Joint { name: String::new(), parent: parent_index, rest, weights })
    }

    /// Gives each joint a unique name. A node name goes to the first skin joint that has it, or else to the first
    /// other joint. The remaining joints are called `NAME#NODE_INDEX`, with more `#` appended if that is in use.
    fn assign_joint_names(&mut self, root: &json::Root) {
        let mut node_indices: Vec<usize> = (0..self.node_infos.len()).collect();
        node_indices.sort_by_key(|&node_index| !self.node_infos[node_index].is_skin_joint);

        let mut used_names = HashSet::new();
        let mut generated_names = Vec::new();
        for node_index in node_indices {
            let Some(joint_index) = self.node_infos[node_index].joint_index else { continue };
            let name = root.nodes[node_index].name.as_deref().unwrap_or_default();
            if !name.is_empty() && used_names.insert(name) {
                self.rig.joints[joint_index].name = name.into();
            } else {
                generated_names.push((joint_index, format!("{name}#{node_index}")));
            }
        }

        for (joint_index, mut name) in generated_names {
            while used_names.contains(name.as_str()) {
                name.push('#');
            }
            self.rig.joints[joint_index].name = name;
        }
    }
}

impl Reader<'_> {
    /// Returns one rest weight for each morph target of `node`: the node's weights, or else its mesh's, or else zeros.
    pub fn read_morph_weights(&self, node: &json::Node) -> Result<Vec<f32>, ErrorKind> {
        let target_count = self.root.count_morph_targets(node);
        let Some(mesh_index) = node.mesh.filter(|_| target_count > 0) else { return Ok(Vec::new()) };
        check_limit("morph targets", target_count as u64, MorphTarget::MAX as u64)?;
        self.source.budget.reserve::<f32>(target_count)?;

        let weights = if node.weights.is_empty() { &self.root.meshes[mesh_index].weights } else { &node.weights };
        if weights.is_empty() {
            return Ok(vec![0.0; target_count]);
        }
        if weights.len() != target_count {
            return Err(ErrorKind::count_mismatch("the morph weight count", weights.len(), target_count));
        }
        if !weights.iter().all(|weight| weight.is_finite()) {
            return Err(ErrorKind::not_finite("a morph weight"));
        }
        Ok(weights.to_vec())
    }
}
