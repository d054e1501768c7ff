//! The record of one merged copy of a mesh.

use crate::assets::Part;
use crate::batch::GpuSlot;
use std::ops::Range;

slotmap::new_key_type! {
    /// Identifies a [`MergedInstance`].
    pub(crate) struct MergedInstanceId;
}

/// One part of one object, whose vertices have been copied into a batch. All passes and views share the copy.
pub(crate) struct MergedInstance {
    /// The mesh, with the object's own material.
    pub part: Part,
    /// The object's instance id, flag bits included.
    pub instance_id: u32,
    pub batch_index: u32,
    /// The index of the instance among those of its batch.
    pub slot: u32,
    /// The range of the copy in the batch's vertex buffer.
    pub vertices: Range<u32>,
    pub(super) index_count: usize,
    /// The GPU slot of the object.
    pub(super) object_slot: GpuSlot,
    /// The next element in the linked list of the object's merged instances.
    pub(super) next: Option<MergedInstanceId>,
}
