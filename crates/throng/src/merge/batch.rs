//! One vertex buffer of merged meshes, and the rules that decide which meshes can share it.

use super::capabilities::BatchingCapabilities;
use super::instance::{MergedInstance, MergedInstanceId};
use super::stream::max_stream_length;
use crate::assets::{Limits, MaterialId, Pool, Topology, VertexLayout};
use crate::cpu::{BitSet, RangeAllocator};
use crate::table::PageId;
use std::ops::Range;

/// The initial capacity of a batch's vertex buffer. The capacity doubles as the batch grows.
const MIN_VERTEX_CAPACITY: u32 = 1024;
/// The maximum number of vertices in one batch.
pub(super) const MAX_BATCH_VERTICES: u32 = 1 << 20;
/// The largest vertex capacity that 16-bit indices can address, because index `0xffff` restarts a primitive.
const MAX_16_BIT_CAPACITY: u32 = 0xffff;
/// The maximum size of one buffer, whatever the device allows.
const MAX_BUFFER_BYTES: u64 = 1 << 31;

/// The state that all instances of a batch share.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct BatchKey {
    /// The parts' own material, also in passes that override it.
    pub material: MaterialId,
    page: PageId,
    topology: Topology,
    /// Lines and points use a different shader when they have no normals, so they cannot join those that have.
    is_line_or_point_without_normals: bool,
}

impl BatchKey {
    pub fn new(material: MaterialId, page: PageId, mesh_layout: VertexLayout) -> Self {
        let topology = mesh_layout.topology;
        let is_line_or_point_without_normals = topology != Topology::Triangles && !mesh_layout.has_normals;
        Self { material, page, topology, is_line_or_point_without_normals }
    }
}

/// Returns the minimum number of batches with `key` that hold `instance_count` instances with `vertex_count` vertices
/// in total. The merger and the batch report both split batches by this rule.
pub(crate) fn count_batches(key: BatchKey, instance_count: usize, vertex_count: usize, limits: &Limits) -> usize {
    let capabilities = BatchingCapabilities::for_material(key.material, limits);
    let max_instance_count = capabilities.max_batch_length.map_or(usize::MAX, |length| length as usize);
    instance_count.div_ceil(max_instance_count).max(vertex_count.div_ceil(MAX_BATCH_VERTICES as usize))
}

/// The size of one merged instance, or of all instances of a batch.
#[derive(Clone, Copy)]
pub(crate) struct GeometrySize {
    pub layout: VertexLayout,
    pub vertex_count: u32,
    pub index_count: usize,
}

impl GeometrySize {
    /// The size that counts against the merge budget: the vertices, and one copy of the indices at 32 bits each.
    pub fn byte_count(self) -> usize {
        self.vertex_count as usize * self.layout.stride() + self.index_count * size_of::<u32>()
    }

    /// The size of `self` and `other` together, in the union of their layouts.
    pub(super) fn combined_with(self, other: Self) -> Self {
        Self {
            layout: self.layout.union(other.layout),
            vertex_count: self.vertex_count + other.vertex_count,
            index_count: self.index_count + other.index_count,
        }
    }

    /// Returns true if one batch with `key` can hold `instance_count` instances of this total size. The buffer limit
    /// applies to the rounded-up vertex capacity, and to an index stream with the maximum amount of gaps.
    pub(super) fn fits_in_batch(self, key: BatchKey, instance_count: usize, limits: &Limits) -> bool {
        let pool = Pool { layout: self.layout, vertex_capacity: vertex_capacity(self.vertex_count), index_capacity: 0 };
        let stream_bytes = (max_stream_length(self.index_count) * size_of::<u32>()) as u64;
        count_batches(key, instance_count, self.vertex_count as usize, limits) <= 1
            && pool.vertex_bytes().max(stream_bytes) <= limits.max_buffer_bytes.min(MAX_BUFFER_BYTES)
    }
}

/// Rounds `vertex_count` up to a buffer capacity: a power of two, or the largest capacity with 16-bit indices.
fn vertex_capacity(vertex_count: u32) -> u32 {
    let capacity = vertex_count.next_power_of_two().max(MIN_VERTEX_CAPACITY);
    if vertex_count <= MAX_16_BIT_CAPACITY { capacity.min(MAX_16_BIT_CAPACITY) } else { capacity }
}

/// The location of a new instance in its batch.
pub(super) struct BatchAllocation {
    pub slot: u32,
    pub vertices: Range<u32>,
}

/// One vertex buffer of merged instances.
pub(super) struct Batch {
    pub key: BatchKey,
    /// The layout and capacity of the vertex buffer. The backend creates a new buffer whenever this changes.
    pub pool: Pool,
    /// The total size of the instances.
    pub size: GeometrySize,
    /// The page row of the object in each slot. A free slot has row 0.
    pub slot_rows: Vec<u32>,
    /// The instance in each slot.
    slots: Vec<Option<MergedInstanceId>>,
    free_slots: Vec<u32>,
    vertex_allocator: RangeAllocator,
    /// The slots whose vertices have not been committed.
    dirty_slots: BitSet,
}

impl Batch {
    pub fn new(key: BatchKey, layout: VertexLayout) -> Self {
        Self {
            key,
            pool: Pool { layout, vertex_capacity: 0, index_capacity: 0 },
            size: GeometrySize { layout, vertex_count: 0, index_count: 0 },
            slot_rows: Vec::new(),
            slots: Vec::new(),
            free_slots: Vec::new(),
            vertex_allocator: RangeAllocator::default(),
            dirty_slots: BitSet::default(),
        }
    }

    /// Returns true if one more instance of `instance_size` fits.
    pub fn can_add(&self, instance_size: GeometrySize, limits: &Limits) -> bool {
        // The buffer never shrinks, and its free ranges count as used.
        let buffer_end = self.vertex_allocator.end_after_allocating(instance_size.vertex_count);
        let vertex_count = buffer_end.max(self.pool.vertex_capacity);
        let new_size = GeometrySize { vertex_count, ..self.size.combined_with(instance_size) };
        let instance_count = self.slots.len() - self.free_slots.len();
        new_size.fits_in_batch(self.key, instance_count + 1, limits)
    }

    /// Allocates a slot and vertices for an instance of the object in page row `row`, and grows the pool to fit.
    pub fn add_instance(&mut self, id: MergedInstanceId, row: u32, instance_size: GeometrySize) -> BatchAllocation {
        let old_pool = self.pool;
        let vertices = self.vertex_allocator.allocate(instance_size.vertex_count);
        self.size = self.size.combined_with(instance_size);
        self.pool.layout = self.size.layout;
        self.pool.vertex_capacity = old_pool.vertex_capacity.max(vertex_capacity(self.vertex_allocator.end));

        let slot = self.allocate_slot();
        self.slots[slot] = Some(id);
        self.slot_rows[slot] = row;

        if self.pool == old_pool {
            self.dirty_slots.insert(slot);
        } else {
            self.mark_all_dirty();
        }
        BatchAllocation { slot: slot as u32, vertices }
    }

    fn allocate_slot(&mut self) -> usize {
        if let Some(slot) = self.free_slots.pop() {
            return slot as usize;
        }
        self.slots.push(None);
        self.slot_rows.push(0);
        self.dirty_slots.ensure_capacity(self.slots.len());
        self.slots.len() - 1
    }

    pub fn remove_instance(&mut self, instance: &MergedInstance) {
        self.slots[instance.slot as usize] = None;
        self.slot_rows[instance.slot as usize] = 0;
        self.free_slots.push(instance.slot);

        self.size.vertex_count -= instance.vertices.len() as u32;
        self.size.index_count -= instance.index_count;
        self.vertex_allocator.free(instance.vertices.clone());
    }

    /// The instances whose vertices have not been committed.
    pub fn dirty_instances(&self) -> impl Iterator<Item = MergedInstanceId> {
        self.dirty_slots.iter().filter_map(|slot| self.slots[slot])
    }

    pub fn mark_all_dirty(&mut self) {
        self.dirty_slots.insert_range(0..self.slots.len());
    }

    pub fn clear_dirty(&mut self) {
        self.dirty_slots.clear();
    }
}
