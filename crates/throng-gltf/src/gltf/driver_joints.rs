//! Adds a joint for each animated visibility and base color. The objects read them through [`throng::Driver`]s.

use super::channel_target::ChannelTarget;
use super::hierarchy::Hierarchy;
use super::joint_map::JointMap;
use super::json;
use super::reader::Reader;
use crate::animation::ColorBinding;
use crate::error::{Error, WithLocation};
use crate::tree::{Node, Part, Renderable};
use indexmap::IndexMap;
use std::collections::{BTreeSet, HashMap};
use throng::Transform;
use throng::glam::{Affine3, Quat, Vec3, Vec4};

/// The validated indices of the nodes whose visibility, and the materials whose base color, a channel animates.
#[derive(Default)]
pub(super) struct DrivenItems {
    node_indices: BTreeSet<usize>,
    material_indices: BTreeSet<usize>,
}

impl DrivenItems {
    pub fn new(reader: &Reader<'_>) -> Result<Self, Error> {
        let root = reader.root;
        let mut items = Self::default();
        for (animation_index, animation) in root.animations.iter().enumerate() {
            let to_error = |kind| reader.locate_item("animations", animation_index).to_error(kind);
            for channel in animation.channels.iter() {
                match ChannelTarget::from_channel(channel) {
                    ChannelTarget::Visibility { node_index } => {
                        root.nodes.try_get("nodes", node_index).map_err(to_error)?;
                        items.node_indices.insert(node_index);
                    }
                    ChannelTarget::BaseColor { material_index } => {
                        root.materials.try_get("materials", material_index).map_err(to_error)?;
                        items.material_indices.insert(material_index);
                    }
                    _ => {}
                }
            }
        }
        Ok(items)
    }

    pub fn is_empty(&self) -> bool {
        self.node_indices.is_empty() && self.material_indices.is_empty()
    }

    /// Appends the joints to the rig of `joint_map`.
    pub fn add_joints(
        &self,
        reader: &Reader<'_>,
        hierarchy: &Hierarchy,
        joint_map: &mut JointMap,
    ) -> Result<(), Error> {
        if self.is_empty() {
            return Ok(());
        }

        let location = &reader.document.location;
        for node_index in hierarchy.compute_preorder(reader.root) {
            // The joints form the same hierarchy as their nodes, so a hidden ancestor scales its descendants to 0.
            let parent_index = hierarchy.parents[node_index];
            let mut joint_index = parent_index.and_then(|index| joint_map.node_infos[index].visibility_joint_index);
            if self.node_indices.contains(&node_index) {
                let scale = if reader.root.nodes[node_index].is_visible() { Vec3::ONE } else { Vec3::ZERO };
                let rest = Transform { scale, ..Transform::IDENTITY };
                let name = format!("/nodes/{node_index}/visible");
                joint_index = Some(joint_map.push_auxiliary_joint(name, joint_index, rest).with_location(location)?);
                joint_map.node_infos[node_index].has_animated_visibility = true;
            }
            joint_map.node_infos[node_index].visibility_joint_index = joint_index;
        }

        for &material_index in &self.material_indices {
            let factor = reader.root.materials[material_index].pbr_metallic_roughness.base_color_factor;
            let rest_color = factor.map_or(Vec4::ONE, Vec4::from);
            let rest = Transform {
                translation: rest_color.truncate(),
                rotation: Quat::IDENTITY,
                scale: Vec3::splat(rest_color.w),
            };
            let name = format!("/materials/{material_index}/baseColorFactor");
            let joint_index = joint_map.push_auxiliary_joint(name, None, rest).with_location(location)?;
            joint_map.color_bindings.insert(material_index, ColorBinding { joint_index, rest_color });
        }
        Ok(())
    }
}

impl Reader<'_> {
    /// Binds `node`, which was read from the node at `node_index`, to the animated base color of its material.
    ///
    /// An object has one base color. If the primitives need several, `node` keeps those that share the first one's,
    /// and each other group is returned as a child node.
    pub fn split_by_animated_color(
        &self,
        node_index: usize,
        node: &mut Node,
        joint_map: &JointMap,
    ) -> Result<Vec<Node>, Error> {
        let groups = self.group_parts_by_color(node_index, &joint_map.color_bindings)?;
        if groups.is_empty() {
            return Ok(Vec::new());
        }

        let location = self.locate_node(node_index);
        let has_variants = node.renderable.parts().any(|part| !part.variants.is_empty());
        if joint_map.node_infos[node_index].is_in_lod_group() || has_variants || !node.instance_colors().is_empty() {
            let message = "baseColorFactor is not animated on a node with LOD levels, variants or instance colors";
            self.source.add_warning(location, message);
            return Ok(Vec::new());
        }

        self.source.budget.reserve::<Node>(groups.len()).with_location(&location)?;
        let mut children = Vec::new();
        for (group_index, (material_index, parts)) in groups.into_iter().enumerate() {
            self.source.budget.reserve::<Part>(parts.len()).with_location(&location)?;
            let group_node = if group_index == 0 { &mut *node } else { children.push_mut(create_group_node(node)) };
            group_node.renderable = Renderable::from_parts(parts);
            group_node.binding.color = material_index.map(|index| joint_map.color_bindings[&index]);
        }
        Ok(children)
    }

    /// Groups the parts of a node's mesh by the index of their material, or by `None` if its base color is not
    /// animated. Returns no groups if none is.
    fn group_parts_by_color(
        &self,
        node_index: usize,
        color_bindings: &HashMap<usize, ColorBinding>,
    ) -> Result<IndexMap<Option<usize>, Vec<Part>>, Error> {
        let mut groups = IndexMap::<_, Vec<Part>>::new();
        let mesh_index = self.root.nodes[node_index].mesh.filter(|_| !color_bindings.is_empty());
        let primitives: &[json::Primitive] = mesh_index.map_or(&[], |index| &self.root.meshes[index].primitives);
        let find_key =
            |primitive: &json::Primitive| primitive.material.filter(|index| color_bindings.contains_key(index));
        if primitives.iter().all(|primitive| find_key(primitive).is_none()) {
            return Ok(groups);
        }

        let location = self.locate_node(node_index);
        for primitive in primitives {
            if let Some(part) = self.read_primitive(primitive, &location)? {
                groups.entry(find_key(primitive)).or_default().push(part);
            }
        }
        Ok(groups)
    }
}

/// Creates a child of `node` that is deformed and instanced like it, and inherits its visibility and settings.
fn create_group_node(node: &Node) -> Node {
    let mut child = node.clone();
    child.name = None;
    child.transform = Affine3::IDENTITY;
    child.is_hidden = false;
    child.is_primitive_group = true;
    child.light = None;
    child.camera = None;
    child.settings.clear();
    child.binding.has_animated_visibility = false;
    child
}
