//! Transform propagation: computes the world transform and inherited visibility of each object in a dirty subtree.

use super::blob_shadows::BLOB_COLOR_PROPERTY;
use super::hierarchy::{HierarchyNode, ParentState};
use super::transform_math::add_compensated;
use super::{ObjectSlots, Scene};
use crate::animate::WorldState;
use crate::assets::Value;
use crate::plan::SceneData;
use glam::{Affine3, Affine3A, Vec3, Vec3A};

impl Scene {
    /// Updates the world transforms of all dirty subtrees.
    pub(super) fn propagate_transforms(&mut self) {
        profiling::scope!("propagate transforms");
        let slots = &self.slots;
        self.hierarchy.propagate_dirty_nodes(
            &mut self.data,
            |data, node| read_world_state(data, slots[node.object], node),
            |data, node, parent| update_world_state(data, slots[node.object], node, parent),
        );
    }
}

/// Writes an object's world transform to its page, and marks its bounding sphere as outdated.
#[inline(always)]
pub(super) fn write_world_transform(data: &mut SceneData, slots: ObjectSlots, transform: &Affine3) {
    data.instances.pages[slots.gpu.page()].set_transforms(slots.gpu.row(), std::slice::from_ref(transform));
    data.spatial.mark_moved(slots.spatial.cluster_index(), slots.spatial.lane_mask());
}

/// Returns the state that an up-to-date node passes to its children.
#[inline]
fn read_world_state(data: &SceneData, slots: ObjectSlots, node: &HierarchyNode) -> ParentState {
    ParentState {
        world_transform: (*data.instances.transform(slots.gpu)).into(),
        translation_low: data.instances.pages[slots.gpu.page()].translation_low(slots.gpu.row()).into(),
        is_hidden: data.spatial.is_hidden(slots.spatial),
        is_attached: node.is_attached,
        palette_offset: node.skeleton.map_or(0, |skeleton_id| data.animation.palette_offset(skeleton_id)),
    }
}

/// Computes a node's world-space state from its parent's, writes it to the subsystems, and returns it.
#[inline(always)]
fn update_world_state(
    data: &mut SceneData,
    slots: ObjectSlots,
    node: &HierarchyNode,
    parent: &ParentState,
) -> ParentState {
    let mut local = Affine3A::from(node.local_transform);
    if let Some(entry_index) = node.attachment_entry {
        local = Affine3A::from(data.animation.palette_matrix(parent.palette_offset + entry_index)) * local;
    }

    // The translation is summed with extended precision, so that children do not jitter far from the origin.
    let parent_basis = parent.world_transform.matrix3;
    let offset = parent_basis * local.translation + parent.translation_low;
    let mut translation = add_compensated(parent.world_transform.translation, offset);
    if node.local_translation_low != Vec3::ZERO {
        let remainder = translation.low + parent_basis * Vec3A::from(node.local_translation_low);
        translation = add_compensated(translation.high, remainder);
    }
    let mut world_transform = Affine3A { matrix3: parent_basis * local.matrix3, translation: translation.high };
    if node.is_blob {
        world_transform = update_blob_shadow(data, slots, node, world_transform.into(), parent).into();
    }

    let page = &mut data.instances.pages[slots.gpu.page()];
    let has_new_shader_variant = page.set_translation_low(slots.gpu.row(), translation.low.into());
    if has_new_shader_variant {
        data.bins.invalidate_matching(|key| key.page == slots.gpu.page());
    }
    write_world_transform(data, slots, &world_transform.into());

    let is_hidden = parent.is_hidden | node.is_hidden;
    let is_attached = parent.is_attached | node.attachment_entry.is_some();
    data.spatial.set_hidden(slots.spatial, is_hidden);

    let mut palette_offset = 0;
    if let Some(skeleton_id) = node.skeleton {
        let world_state = WorldState { transform: world_transform.into(), is_hidden, is_attached };
        data.animation.set_world_state(skeleton_id, &world_state);
        palette_offset = data.animation.palette_offset(skeleton_id);
    }
    ParentState { world_transform, translation_low: translation.low, is_hidden, is_attached, palette_offset }
}

/// Projects a blob shadow whose object is at `world_transform`, writes its opacity, and returns its disc's transform.
fn update_blob_shadow(
    data: &mut SceneData,
    slots: ObjectSlots,
    node: &HierarchyNode,
    world_transform: Affine3,
    parent: &ParentState,
) -> Affine3 {
    let Some(blob) = node.blob() else { return world_transform };
    let parent_position =
        if node.has_parent() { parent.world_transform.translation.into() } else { world_transform.translation };
    let disc = blob.project_to_ground(&world_transform, &node.local_transform, parent_position);

    // The application can have given the object a property set without this property.
    let page = &mut data.instances.pages[slots.gpu.page()];
    if let Some(field) = page.info.layout.field(BLOB_COLOR_PROPERTY) {
        page.properties.write_words(slots.gpu.row(), field.offset as usize, Value::from(disc.color).words());
    }
    disc.world_transform
}
