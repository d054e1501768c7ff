//! Suballocation of meshes in shared vertex and index buffers, so that consecutive draws rarely bind a new buffer.

use super::limits::Limits;
use super::vertex_layout::VertexLayout;
use crate::cpu::RangeAllocator;
use std::ops::Range;

/// The maximum vertex count for 16-bit indices, and the vertex capacity of a shared pool. The highest index is then
/// 0xfffe, because WebGL2 always treats 0xffff as a primitive restart.
const MAX_16_BIT_VERTEX_COUNT: u32 = 0xffff;

/// The index capacity of a shared pool. A closed triangle mesh has about 6 indices for each vertex.
const SHARED_INDEX_CAPACITY: u32 = 6 << 16;

/// Index counts are multiples of this value, so that a range of 16-bit indices starts and ends on a 4-byte boundary.
const INDEX_COUNT_ALIGNMENT: u32 = 2;

/// Identifies a [`Pool`]. The id of a removed pool may be reused.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PoolId(u32);

impl PoolId {
    /// The bit that is set in the ids of pools that hold merged copies of meshes.
    const MERGED_BIT: u32 = 1 << 31;

    /// The id of the pool that belongs to the merged batch with index `batch_index`.
    #[inline]
    pub(crate) fn from_batch_index(batch_index: u32) -> Self {
        Self(batch_index | Self::MERGED_BIT)
    }

    /// The index of the merged batch that owns the pool, or `None` for a pool of unmerged meshes.
    #[inline]
    pub(crate) fn batch_index(self) -> Option<u32> {
        self.0.checked_sub(Self::MERGED_BIT)
    }
}

/// The description of a vertex buffer and an index buffer that hold one or more meshes.
///
/// Indices are relative to the start of the vertex buffer, because OpenGL ES 3.0 has no base vertex parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pool {
    /// The vertex layout of every mesh in the pool.
    pub layout: VertexLayout,
    /// The capacity of the vertex buffer, in vertices.
    pub vertex_capacity: u32,
    /// The capacity of the index buffer, in indices. It is even, so that 16-bit indices end on a 4-byte boundary.
    pub index_capacity: u32,
}

impl Pool {
    /// Returns the smallest pool that holds one mesh. Its buffers are never empty, and its capacities saturate at
    /// `u32::MAX`.
    pub(super) fn smallest_for(layout: VertexLayout, vertex_count: usize, index_count: usize) -> Self {
        let aligned_index_count = index_count.max(1).next_multiple_of(INDEX_COUNT_ALIGNMENT as usize);
        Self {
            layout,
            vertex_capacity: u32::try_from(vertex_count.max(1)).unwrap_or(u32::MAX),
            index_capacity: u32::try_from(aligned_index_count).unwrap_or(u32::MAX),
        }
    }

    /// Returns the largest pool with 16-bit indices that `limits` allows. All small meshes are stored in such pools.
    fn shared(layout: VertexLayout, limits: &Limits) -> Self {
        let max_vertex_count = limits.max_buffer_bytes / layout.stride() as u64;
        let max_index_count = limits.max_buffer_bytes / size_of::<u16>() as u64;
        let index_count = max_index_count.min(SHARED_INDEX_CAPACITY.into()) as u32;
        Self {
            layout,
            vertex_capacity: max_vertex_count.min(MAX_16_BIT_VERTEX_COUNT.into()) as u32,
            index_capacity: index_count - index_count % INDEX_COUNT_ALIGNMENT,
        }
    }

    /// Returns true if the indices are `u32`, and false if they are `u16`.
    pub fn has_32_bit_indices(&self) -> bool {
        self.vertex_capacity > MAX_16_BIT_VERTEX_COUNT
    }

    /// The size of the vertex buffer, in bytes.
    pub fn vertex_bytes(&self) -> u64 {
        u64::from(self.vertex_capacity) * self.layout.stride() as u64
    }

    /// The size of the index buffer, in bytes.
    pub fn index_bytes(&self) -> u64 {
        u64::from(self.index_capacity) * self.bytes_per_index() as u64
    }

    pub(super) fn bytes_per_index(&self) -> usize {
        if self.has_32_bit_indices() { size_of::<u32>() } else { size_of::<u16>() }
    }
}

/// The location of a mesh's vertices and indices in a pool.
#[derive(Clone, Debug)]
pub(crate) struct MeshAllocation {
    pub pool: PoolId,
    /// The range in the vertex buffer, in vertices.
    pub vertices: Range<u32>,
    /// The range in the index buffer, in indices. It is padded to an even, nonzero length.
    pub indices: Range<u32>,
}

/// A pool, with the allocators of its two buffers.
struct PoolState {
    pool: Pool,
    vertex_allocator: RangeAllocator,
    index_allocator: RangeAllocator,
}

impl PoolState {
    fn new(pool: Pool) -> Self {
        Self { pool, vertex_allocator: RangeAllocator::default(), index_allocator: RangeAllocator::default() }
    }

    /// Allocates the capacities of `requirements` in this pool, whose id is `id`. If either buffer lacks the space, it
    /// allocates nothing and returns `None`.
    fn allocate(&mut self, id: PoolId, requirements: &Pool) -> Option<MeshAllocation> {
        let vertices =
            self.vertex_allocator.allocate_within(requirements.vertex_capacity, self.pool.vertex_capacity)?;
        match self.index_allocator.allocate_within(requirements.index_capacity, self.pool.index_capacity) {
            Some(indices) => Some(MeshAllocation { pool: id, vertices, indices }),
            None => {
                self.vertex_allocator.free(vertices);
                None
            }
        }
    }
}

/// The pools of a scene's unmerged meshes. A pool is created on demand, and removed when its last mesh is freed.
#[derive(Default)]
pub(crate) struct PoolAllocator {
    /// The pools, indexed by [`PoolId`]. A removed pool leaves `None`.
    slots: Vec<Option<PoolState>>,
}

impl PoolAllocator {
    /// Returns the pool `id`, or `None` if it was removed or belongs to a merged batch.
    pub fn get(&self, id: PoolId) -> Option<Pool> {
        let state = self.slots.get(id.0 as usize)?.as_ref()?;
        Some(state.pool)
    }

    /// Allocates space for one mesh. `requirements` is the result of [`Pool::smallest_for`].
    ///
    /// A mesh that exceeds the capacity of a shared pool gets a dedicated pool of exactly its size.
    pub(super) fn allocate(&mut self, requirements: Pool, limits: &Limits) -> MeshAllocation {
        let shared_pool = Pool::shared(requirements.layout, limits);
        let fits_shared_pool = requirements.vertex_capacity <= shared_pool.vertex_capacity
            && requirements.index_capacity <= shared_pool.index_capacity;
        if !fits_shared_pool {
            return self.allocate_in_new_pool(requirements, &requirements);
        }

        // The search starts at the highest id, which is usually the newest pool and has the most free space.
        for (slot_index, slot) in self.slots.iter_mut().enumerate().rev() {
            if let Some(state) = slot
                && state.pool.layout == requirements.layout
                && let Some(allocation) = state.allocate(PoolId(slot_index as u32), &requirements)
            {
                return allocation;
            }
        }
        self.allocate_in_new_pool(shared_pool, &requirements)
    }

    /// Frees `allocation`, and removes its pool if that is now empty.
    pub(super) fn free(&mut self, allocation: &MeshAllocation) {
        let slot = &mut self.slots[allocation.pool.0 as usize];
        let Some(state) = slot else { return };
        state.vertex_allocator.free(allocation.vertices.clone());
        state.index_allocator.free(allocation.indices.clone());
        if state.vertex_allocator.is_empty() {
            *slot = None;
        }
    }

    /// Adds `pool` with the lowest unused id, and allocates `requirements` in it.
    fn allocate_in_new_pool(&mut self, pool: Pool, requirements: &Pool) -> MeshAllocation {
        let slot_index = self.slots.iter().position(Option::is_none).unwrap_or(self.slots.len());
        if slot_index == self.slots.len() {
            self.slots.push(None);
        }
        let state = self.slots[slot_index].insert(PoolState::new(pool));
        state.allocate(PoolId(slot_index as u32), requirements).expect("a new pool is at least as large as its mesh")
    }
}
