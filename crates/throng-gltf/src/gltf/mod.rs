//! Reads a glTF file into a node tree. Only the data that the default scene uses is decoded, and each item only once.

// The container and the JSON schema.
mod container;
mod extensions;
mod json;
mod lenient_integer;
mod list;
mod material_json;
mod scene_json;

// Buffers and accessors.
mod accessor;
mod document;
#[cfg(feature = "draco")]
mod draco;
#[cfg(feature = "meshopt")]
mod meshopt;
mod reader;

// Assets.
mod baking;
mod cameras;
mod images;
mod instancing;
mod lights;
mod material;
mod mesh;
mod specular_glossiness;
mod transmission;
mod variants;

// The node tree, its LOD groups and its rig.
mod binding;
mod channel_target;
mod clips;
mod driver_joints;
mod hierarchy;
mod joint_map;
mod lod;
mod lod_groups;
mod nodes;
mod transform;
mod weight_curves;

pub(crate) use container::split_container;

use crate::error::{Error, WithLocation};
use crate::source::Source;
use crate::tree::Node;
use document::Document;
use driver_joints::DrivenItems;
use hierarchy::Hierarchy;
use joint_map::JointMap;
use lod_groups::LodGroups;
use reader::Reader;
use std::path::Path;

/// Parses the `.gltf` or `.glb` file `path` from `bytes`, and returns the nodes of its default scene.
pub(crate) fn read_gltf(path: &Path, bytes: &[u8], source: &Source<'_>) -> Result<Vec<Node>, Error> {
    let document = Document::parse(path, bytes, source)?;
    let mut reader = Reader::new(&document);
    reader.declare_variants();

    let mut hierarchy = Hierarchy::new(&document.root).with_location(&document.location)?;
    reader.prefetch_images(&hierarchy.scene_roots)?;

    let lod_groups = LodGroups::new(&reader, &hierarchy)?;
    hierarchy.scene_roots.retain(|&root_index| !lod_groups.is_sibling_level(root_index));
    let driven_items = DrivenItems::new(&reader)?;
    // A driven node can be anywhere in the tree, and its skeleton must precede it.
    let is_skeleton_root = !driven_items.is_empty();
    let mut joint_map = JointMap::new(&reader, &hierarchy, &lod_groups, is_skeleton_root)?;
    driven_items.add_joints(&reader, &hierarchy, &mut joint_map)?;

    let mut tree = reader.read_trees(&hierarchy.scene_roots, &lod_groups, &joint_map)?;
    reader.build_lod_groups(&mut tree, &lod_groups, &joint_map)?;
    reader.insert_skeleton(tree, joint_map)
}
