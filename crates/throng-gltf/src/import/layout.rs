//! Converts the node tree of a model to the object hierarchy of a prefab.
//!
//! Static nodes keep their hierarchy. Animated nodes are joints of a skeleton object, so a node at or below a joint
//! gets an object only if it has a mesh, a light or a camera, and that object is attached to the joint.

use super::instance_colors::tint_objects;
use crate::prefab::{AttachablePart, ObjectTemplate, Prefab, PrefabSkeleton, ROOT_OBJECT_INDEX};
use crate::prefab_components::{CameraTemplate, DriverTemplate, LightTemplate};
use crate::tree::{Node, NodeLight};
use std::sync::Arc;
use throng::glam::Affine3;
use throng::{AnimationBinding, DriverTarget, Object};

/// A position in the prefab's hierarchy: a transform relative to a parent object, or to a joint of that object.
#[derive(Clone, Copy)]
struct Attachment {
    /// The object index of the parent.
    parent_index: usize,
    joint_index: Option<usize>,
    transform: Affine3,
}

impl Attachment {
    /// Attaches directly to the object at `parent_index`, with the identity transform.
    fn on_object(parent_index: usize) -> Self {
        Self { parent_index, joint_index: None, transform: Affine3::IDENTITY }
    }
}

/// The state that a node passes to its children.
#[derive(Clone, Copy)]
struct ParentState {
    /// The coordinate frame of the node.
    attachment: Attachment,
    /// The node's object, if `attachment` refers directly to it.
    object_index: Option<usize>,
    /// False if the node, or an ancestor below the skeleton's parent, is hidden. An object that is attached to the
    /// skeleton is not a child of those ancestors' objects, so it cannot inherit their visibility in the scene.
    is_visible: bool,
    /// The index in [`Prefab::attachable_parts`] of the part that the node belongs to.
    part_index: Option<usize>,
}

/// Builds a [`Prefab`] from the nodes of a model, which must be added in order.
pub(super) struct PrefabBuilder {
    prefab: Prefab,
    /// One entry for each node that has been added.
    node_states: Vec<ParentState>,
    /// The node index of the most recent skeleton.
    skeleton_node_index: usize,
    /// The attachable part of the most recent node with objects, which its primitive groups join.
    last_part_index: Option<usize>,
}

impl PrefabBuilder {
    pub fn new(empty_prefab: Prefab) -> Self {
        Self { prefab: empty_prefab, node_states: Vec::new(), skeleton_node_index: 0, last_part_index: None }
    }

    pub fn into_prefab(self) -> Prefab {
        self.prefab
    }

    pub fn next_object_index(&self) -> usize {
        self.prefab.object_count()
    }

    /// Registers the next node as a skeleton. `skeleton.object_index` must be [`Self::next_object_index`].
    pub fn begin_skeleton(&mut self, skeleton: PrefabSkeleton) {
        self.skeleton_node_index = self.node_states.len();
        Arc::make_mut(&mut self.prefab.skeletons).push(skeleton);
    }

    /// Adds the next node. `mesh_objects` is the non-empty list of objects that draw its renderable once.
    /// `group_object` has no shape, and represents the node if it has GPU instances.
    pub fn add_node(&mut self, node: &Node, mesh_objects: &[Arc<Object>], group_object: Object) {
        let parent_node_index = node.parent_index(self.node_states.len());
        let parent = self.get_parent_state(parent_node_index);
        let mut state = self.inherit_state(node, parent_node_index, parent);

        let has_light_or_camera = node.light.is_some() || node.camera.is_some();
        if state.attachment.joint_index.is_some() && !node.renderable.has_parts() && !has_light_or_camera {
            self.prefab.node_object_indices.push(ROOT_OBJECT_INDEX as u32);
            self.node_states.push(state);
            return;
        }

        // glTF ignores the transform of a skinned node for its mesh, but applies it to the node's children.
        let is_skinned = node.binding.skin.is_some();
        let attachment =
            if is_skinned { Attachment::on_object(self.skeleton_object_index()) } else { state.attachment };
        let inherits_visibility = parent.object_index == Some(attachment.parent_index);
        let is_visible = if inherits_visibility { node.can_be_visible() } else { state.is_visible };

        let first_object_index = self.next_object_index();
        self.prefab.node_object_indices.push(first_object_index as u32);
        self.push_node_objects(node, mesh_objects, group_object, attachment, is_visible);

        let starts_part = is_skinned || attachment.joint_index.is_some();
        let part_index = match (node.is_primitive_group, starts_part) {
            (true, _) => self.last_part_index,
            (false, true) => self.register_attachable_part(node),
            (false, false) => state.part_index,
        };
        self.last_part_index = part_index;
        if let Some(part_index) = part_index {
            let object_indices = first_object_index..self.next_object_index();
            self.prefab.attachable_parts[part_index].object_indices.extend(object_indices);
        }
        if let Some(name) = &node.name {
            Arc::make_mut(&mut self.prefab.name_index).entry(name.clone()).or_default().push(first_object_index);
        }

        // The light and camera of a skinned node need its transform, so they get an object of their own.
        let mut frame_object_index = first_object_index;
        if is_skinned && has_light_or_camera {
            frame_object_index = self.next_object_index();
            self.push_object(Arc::default(), state.attachment, state.is_visible, AnimationBinding::default());
        }
        self.push_light_and_camera(node, frame_object_index);
        self.push_drivers(node, first_object_index, inherits_visibility);

        if !is_skinned {
            state.attachment = Attachment::on_object(first_object_index);
            state.object_index = Some(first_object_index);
            state.part_index = part_index;
        }
        self.node_states.push(state);
    }

    fn push_light_and_camera(&mut self, node: &Node, object_index: usize) {
        let components = &mut self.prefab.components;
        if let Some(&NodeLight::Positional(light)) = node.light.as_deref() {
            components.lights.push(LightTemplate { object_index, light });
        }
        if let Some(camera) = node.camera.as_deref() {
            Arc::make_mut(&mut components.cameras).push(CameraTemplate { object_index, camera: camera.clone() });
        }
    }

    /// Appends the drivers for the objects of `node`, which are all from `first_object_index` on.
    /// `inherits_visibility` is true if they are children of the parent node's object.
    fn push_drivers(&mut self, node: &Node, first_object_index: usize, inherits_visibility: bool) {
        let binding = &node.binding;
        let visibility_joint_index =
            binding.visibility_joint_index.filter(|_| binding.has_animated_visibility || !inherits_visibility);
        if visibility_joint_index.is_none() && binding.color.is_none() {
            return;
        }

        let skeleton_object_index = self.skeleton_object_index();
        for object_index in first_object_index..self.next_object_index() {
            let template = &self.prefab.templates[object_index - 1];
            let create_driver =
                |joint_index, target| DriverTemplate { object_index, skeleton_object_index, joint_index, target };
            let drivers = &mut self.prefab.components.drivers;
            if let Some(joint_index) = visibility_joint_index
                && template.is_visible
                && template.parent_index < first_object_index
            {
                drivers.push(create_driver(joint_index, DriverTarget::Visibility));
            }
            if let Some(color) = binding.color
                && template.object.properties.is_some()
            {
                drivers.push(create_driver(color.joint_index, DriverTarget::BaseColor));
            }
        }
    }

    /// Returns the state of the node at `parent_node_index`, or that of the prefab's root for `None`.
    fn get_parent_state(&self, parent_node_index: Option<usize>) -> ParentState {
        match parent_node_index {
            Some(node_index) => self.node_states[node_index],
            None => ParentState {
                attachment: Attachment::on_object(ROOT_OBJECT_INDEX),
                object_index: Some(ROOT_OBJECT_INDEX),
                is_visible: true,
                part_index: None,
            },
        }
    }

    /// Derives the state that `node` passes to its children if they are not parented to an object of its own.
    fn inherit_state(&self, node: &Node, parent_node_index: Option<usize>, parent: ParentState) -> ParentState {
        // The skeleton inherits the visibility of its own ancestors in the scene, so they are ignored here.
        let is_parent_before_skeleton = parent_node_index.is_none_or(|index| index < self.skeleton_node_index);
        let is_visible = node.can_be_visible() && (parent.is_visible || is_parent_before_skeleton);

        let joint_index = node.binding.joint_index;
        if joint_index.is_some() {
            let attachment = Attachment { joint_index, ..Attachment::on_object(self.skeleton_object_index()) };
            return ParentState { attachment, object_index: None, is_visible, part_index: None };
        }

        let transform = match parent.object_index {
            Some(_) => node.transform,
            None => parent.attachment.transform * node.transform,
        };
        let attachment = Attachment { transform, ..parent.attachment };
        ParentState { attachment, object_index: None, is_visible, part_index: parent.part_index }
    }

    /// Returns the object index of the most recent skeleton.
    fn skeleton_object_index(&self) -> usize {
        self.prefab.skeletons.last().map_or(ROOT_OBJECT_INDEX, |skeleton| skeleton.object_index)
    }

    /// Starts an attachable part for `node` and returns its index, unless the node is unnamed or its name is in use.
    fn register_attachable_part(&mut self, node: &Node) -> Option<usize> {
        let parts = &mut self.prefab.attachable_parts;
        let name = node.name.as_ref().filter(|&name| !parts.contains_key(name))?;
        let part = AttachablePart { skeleton_index: self.prefab.skeletons.len() - 1, object_indices: Vec::new() };
        let (part_index, _) = parts.insert_full(name.clone(), part);
        Some(part_index)
    }

    /// Appends `mesh_objects`, or for a node with GPU instances, `group_object` and one copy of `mesh_objects` for
    /// each instance.
    fn push_node_objects(
        &mut self,
        node: &Node,
        mesh_objects: &[Arc<Object>],
        group_object: Object,
        attachment: Attachment,
        is_visible: bool,
    ) {
        let Some(instances) = &node.instances else {
            self.push_mesh_objects(node, mesh_objects, attachment, is_visible);
            return;
        };

        let group_index = self.next_object_index();
        self.push_object(Arc::new(group_object), attachment, is_visible, AnimationBinding::default());

        // Only direct children of a skeleton can be skinned by it or read its morph weights. Such instances become
        // siblings of the group, and all others become its children.
        let requires_skeleton_parent = node.binding.skin.is_some() || node.binding.has_animated_weights;
        let instance_parent = if requires_skeleton_parent { attachment } else { Attachment::on_object(group_index) };
        let is_instance_visible = is_visible || !requires_skeleton_parent;
        for (instance_index, &transform) in instances.transforms.iter().enumerate() {
            let tinted_objects = instances.colors.get(instance_index).map(|&tint| tint_objects(mesh_objects, tint));
            self.push_mesh_objects(
                node,
                tinted_objects.as_deref().unwrap_or(mesh_objects),
                Attachment { transform, ..instance_parent },
                is_instance_visible,
            );
        }
    }

    /// Appends the first of `mesh_objects` with the node's animation binding, and the others as its children.
    fn push_mesh_objects(
        &mut self,
        node: &Node,
        mesh_objects: &[Arc<Object>],
        attachment: Attachment,
        is_visible: bool,
    ) {
        let binding = &node.binding;
        let skeleton = self.prefab.skeletons.last().filter(|_| binding.animations.is_some());
        let object_binding = AnimationBinding {
            rig: skeleton.map(|skeleton| skeleton.rig_id),
            skin: binding.skin.as_ref().map(|skin_binding| skin_binding.skin.clone()),
            morph_weights: binding.morph_weights.as_deref().unwrap_or_default().to_vec(),
            morph_weights_joint: binding.joint_index.filter(|_| binding.has_animated_weights),
            ..AnimationBinding::default()
        };

        let child_attachment = Attachment::on_object(self.next_object_index());
        self.push_object(mesh_objects[0].clone(), attachment, is_visible, object_binding);
        for child in &mesh_objects[1..] {
            self.push_object(child.clone(), child_attachment, true, AnimationBinding::default());
        }
    }

    fn push_object(
        &mut self,
        mut object: Arc<Object>,
        attachment: Attachment,
        is_visible: bool,
        binding: AnimationBinding,
    ) {
        let Attachment { parent_index, joint_index, transform } = attachment;
        let binding = AnimationBinding { attachment_joint: joint_index, ..binding };
        if binding != AnimationBinding::default() {
            Arc::make_mut(&mut object).animation_binding = Some(Box::new(binding));
        }
        self.prefab.templates.push(ObjectTemplate { parent_index, transform, is_visible, object });
    }
}
