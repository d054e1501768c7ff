//! The node tree that glTF files and scene files are both read into.

use crate::animation::NodeBinding;
use crate::camera::ModelCamera;
use crate::error::ErrorKind;
use crate::geometry::Geometry;
use crate::limits::{MAX_OBJECTS, check_limit};
use crate::material::MaterialDescriptor;
use crate::settings::{Proxy, Settings};
use crate::shared::Shared;
use std::sync::Arc;
use throng::glam::Affine3;
use throng::{Color, Light, Shape, Sun};

/// A mesh paired with its material.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Part {
    pub geometry: Shared<Geometry>,
    pub material: Shared<MaterialDescriptor>,
    /// The materials that replace `material` when their variant is selected.
    pub variants: Arc<[MaterialVariant]>,
}

impl Part {
    /// Returns the material that the variant called `variant_name` assigns, or else the part's own.
    pub fn select_material(&self, variant_name: Option<&str>) -> &Shared<MaterialDescriptor> {
        let variant = self.variants.iter().find(|variant| Some(&*variant.name) == variant_name);
        variant.map_or(&self.material, |variant| &variant.material)
    }
}

/// The material of a part in one variant of `KHR_materials_variants`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct MaterialVariant {
    pub name: Arc<str>,
    pub material: Shared<MaterialDescriptor>,
}

/// The instances of `EXT_mesh_gpu_instancing`.
#[derive(Debug)]
pub(crate) struct GpuInstances {
    /// The transform of each instance, relative to the node.
    pub transforms: Vec<Affine3>,
    /// The factor for the base color of each instance. It is empty if the instances have no colors.
    pub colors: Vec<Color>,
}

/// One level of detail.
#[derive(Clone, Debug)]
pub(crate) struct LodLevel {
    pub parts: Vec<Part>,
    /// The minimum projected height at which the level is drawn, as a fraction of the view's height.
    pub min_screen_height: f32,
}

/// The meshes that a node draws. A node without a mesh has no levels, and an ordinary mesh has one level whose
/// `min_screen_height` is 0.
#[derive(Clone, Debug, Default)]
pub(crate) struct Renderable {
    /// The levels of detail, most detailed first.
    pub levels: Arc<[LodLevel]>,
}

impl Renderable {
    pub fn from_parts(parts: Vec<Part>) -> Self {
        Self { levels: Arc::new([LodLevel { parts, min_screen_height: 0.0 }]) }
    }

    /// Makes a LOD group. The level count and heights are validated by the rules of [`Shape::lods`].
    pub fn from_lod_levels(levels: Vec<LodLevel>) -> Result<Self, ErrorKind> {
        Shape::lods(levels.iter().map(|level| (Shape::default(), level.min_screen_height)))?;
        Ok(Self { levels: levels.into() })
    }

    /// Returns the parts of all levels.
    pub fn parts(&self) -> impl Iterator<Item = &Part> {
        self.levels.iter().flat_map(|level| &level.parts)
    }

    pub fn has_parts(&self) -> bool {
        self.parts().next().is_some()
    }

    pub fn is_lod_group(&self) -> bool {
        self.levels.first().is_some_and(|level| level.min_screen_height > 0.0)
    }

    /// Returns the largest morph target count of any part.
    pub fn morph_target_count(&self) -> usize {
        self.parts().map(|part| part.geometry.mesh.targets.len()).max().unwrap_or(0)
    }

    /// Returns whether the parts can become separate objects. They cannot if they share a LOD selection, morph
    /// weights or a skin.
    pub fn can_split(&self) -> bool {
        let is_skinned = self.parts().any(|part| !part.geometry.joint_bounds.is_empty());
        !self.is_lod_group() && self.morph_target_count() == 0 && !is_skinned
    }

    pub fn has_single_material(&self) -> bool {
        let mut parts = self.parts();
        parts.next().is_none_or(|first| parts.all(|part| part.material == first.material))
    }

    /// Returns a copy in which `edit_part` has been applied to every part of every level.
    pub fn try_map_parts<E>(&self, mut edit_part: impl FnMut(&mut Part) -> Result<(), E>) -> Result<Self, E> {
        let mut levels = self.levels.to_vec();
        for part in levels.iter_mut().flat_map(|level| &mut level.parts) {
            edit_part(part)?;
        }
        Ok(Self { levels: levels.into() })
    }
}

/// A light in the local space of its node.
#[derive(Clone, Copy, Debug)]
pub(crate) enum NodeLight {
    /// A point or spot light.
    Positional(Light),
    Directional(Sun),
}

/// A node of a tree that is stored as a flat list, with parents before their children.
#[derive(Clone, Debug, Default)]
pub(crate) struct Node {
    pub name: Option<Arc<str>>,
    /// True if the node is an entry of a scene file's `[[objects]]`.
    pub is_placement: bool,
    /// The node's index minus its parent's index, or 0 for a root. A relative offset stays valid when the tree is
    /// copied into another list.
    pub parent_offset: usize,
    /// The transform relative to the parent.
    pub transform: Affine3,
    pub renderable: Renderable,
    /// `renderable` is drawn once for each of these instances.
    pub instances: Option<Arc<GpuInstances>>,
    pub binding: NodeBinding,
    pub light: Option<Box<NodeLight>>,
    pub camera: Option<Box<ModelCamera>>,
    /// True if `KHR_node_visibility` hides the node while no clip plays. A `visible` setting overrides it.
    pub is_hidden: bool,
    /// True if the importer has created the node for some of its parent's primitives.
    pub is_primitive_group: bool,
    /// The node's tables of settings. Later tables override earlier ones.
    pub settings: Vec<Arc<Settings>>,
}

impl Node {
    /// Returns the parent's index, where `node_index` is this node's index. Returns `None` for a root, and for a
    /// node whose parent precedes the start of the list.
    pub fn parent_index(&self, node_index: usize) -> Option<usize> {
        if self.parent_offset == 0 { None } else { node_index.checked_sub(self.parent_offset) }
    }

    /// Returns whether the node is visible while no clip plays, regardless of its ancestors.
    pub fn is_locally_visible(&self) -> bool {
        self.find_visible_setting().unwrap_or(!self.is_hidden)
    }

    /// Returns whether the node is visible or a clip can show it, regardless of its ancestors.
    pub fn can_be_visible(&self) -> bool {
        self.find_visible_setting().unwrap_or(!self.is_hidden || self.binding.has_animated_visibility)
    }

    fn find_visible_setting(&self) -> Option<bool> {
        self.settings.iter().rev().find_map(|settings| settings.visible)
    }

    /// Returns the node's purpose if it is an occluder proxy, a cell or a portal.
    pub fn proxy(&self) -> Option<&Proxy> {
        self.settings.iter().rev().find_map(|settings| settings.occlusion.proxy.as_ref())
    }

    /// Returns the transforms at which `renderable` is drawn, relative to the node.
    pub fn instance_transforms(&self) -> &[Affine3] {
        self.instances.as_ref().map_or(&[Affine3::IDENTITY], |instances| &instances.transforms)
    }

    /// Returns the color of each GPU instance, or an empty slice if they have none.
    pub fn instance_colors(&self) -> &[Color] {
        self.instances.as_ref().map_or(&[], |instances| &instances.colors)
    }
}

/// The running total that is checked against [`MAX_OBJECTS`].
#[derive(Default)]
pub(crate) struct ObjectCounter {
    object_count: u64,
}

impl ObjectCounter {
    /// Counts one object for each part of each instance of `node`, and at least one.
    pub fn add_node(&mut self, node: &Node) -> Result<(), ErrorKind> {
        let part_count: usize = node.renderable.levels.iter().map(|level| level.parts.len()).sum();
        let instance_count = node.instance_transforms().len();
        self.object_count += instance_count.max(1) as u64 * part_count.max(1) as u64;
        check_limit("objects", self.object_count, MAX_OBJECTS)
    }
}

/// Concatenates transforms down the tree, and returns one for each node. `get_root_transform` supplies the
/// transform of each root, and so defines the space of the results.
pub(crate) fn compute_world_transforms(nodes: &[Node], get_root_transform: impl Fn(&Node) -> Affine3) -> Vec<Affine3> {
    let mut transforms: Vec<Affine3> = Vec::with_capacity(nodes.len());
    for (node_index, node) in nodes.iter().enumerate() {
        let transform = match node.parent_index(node_index) {
            Some(parent_index) => transforms[parent_index] * node.transform,
            None => get_root_transform(node),
        };
        transforms.push(transform);
    }
    transforms
}
