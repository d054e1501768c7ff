//! Owns the merged instances, batches and index streams of a scene, and keeps them within the memory budget.

use super::batch::{Batch, BatchAllocation, BatchKey, GeometrySize};
use super::capabilities::{BatchingCapabilities, MergedVertexId};
use super::instance::{MergedInstance, MergedInstanceId};
use super::layouts::UnionLayouts;
use super::stream::{IndexStream, Span};
use super::stream_upload::{IndexStreamId, IndexStreamUpload};
use crate::assets::{Assets, Limits, MeshId, MeshUpload, Part, Pool, PoolId, Shape, VertexLayout};
use crate::batch::GpuSlot;
use crate::bins::{Bins, Merging};
use crate::cpu::prefetch;
use crate::revision::Revision;
use rustc_hash::{FxHashMap, FxHashSet};
use slotmap::SlotMap;
use std::collections::BTreeSet;
use std::ops::Range;

const DEFAULT_BUDGET_BYTES: usize = 32 << 20;
/// The minimum number of plans between two searches for instances that no pass draws.
const EVICTION_INTERVAL_PLANS: u32 = 64;

/// The scene data that merging reads.
#[derive(Clone, Copy)]
pub(crate) struct MergeInputs<'a> {
    pub assets: &'a Assets,
    pub bins: &'a Bins,
    pub limits: &'a Limits,
}

/// The merged geometry of a scene. An instance is created when a pass first draws it, and all views share it.
pub(crate) struct Merger {
    pub instances: SlotMap<MergedInstanceId, MergedInstance>,
    pub streams: SlotMap<IndexStreamId, IndexStream>,
    /// The meshes that were edited since the last plan. The next plan frees their copies.
    pub edited_meshes: FxHashSet<MeshId>,
    /// The maximum for `used_bytes`.
    pub budget_bytes: usize,
    /// The sum of [`GeometrySize::byte_count`] over all batches.
    pub used_bytes: usize,
    /// The head of each object's linked list of instances.
    first_instances: FxHashMap<GpuSlot, MergedInstanceId>,
    /// An element is `None` if its index is in `free_batch_indices`.
    batches: Vec<Option<Batch>>,
    free_batch_indices: Vec<u32>,
    /// For each key, the batches that have not rejected an instance since they last lost one.
    open_batches: FxHashMap<BatchKey, BTreeSet<u32>>,
    /// A cache of the union of the layouts of all meshes that could join a batch, for each key.
    union_layouts: UnionLayouts,
    /// The revision of the bins that `union_layouts` was computed from.
    union_layouts_revision: Option<Revision>,
    /// True if the budget has rejected an instance since the last eviction.
    is_over_budget: bool,
    plans_until_eviction: u32,
    revision: Revision,
    /// True if a batch or a stream has been removed since the last commit.
    has_removals: bool,
}

impl Merger {
    pub fn new() -> Self {
        Self {
            instances: SlotMap::default(),
            streams: SlotMap::default(),
            edited_meshes: FxHashSet::default(),
            budget_bytes: DEFAULT_BUDGET_BYTES,
            used_bytes: 0,
            first_instances: FxHashMap::default(),
            batches: Vec::new(),
            free_batch_indices: Vec::new(),
            open_batches: FxHashMap::default(),
            union_layouts: UnionLayouts::default(),
            union_layouts_revision: None,
            is_over_budget: false,
            plans_until_eviction: 0,
            revision: Revision::default(),
            has_removals: false,
        }
    }

    /// Increases whenever an instance is freed, or an existing batch changes its pool.
    #[inline]
    pub fn revision(&self) -> Revision {
        self.revision
    }

    /// Records a change after which the merged draws of all views must be checked again.
    fn invalidate_draws(&mut self) {
        self.revision.increment();
    }

    fn batch(&self, batch_index: u32) -> &Batch {
        self.batches[batch_index as usize].as_ref().expect("a batch outlives its instances and streams")
    }

    /// The layout and capacity of a batch's vertex buffer.
    pub fn batch_pool(&self, batch_index: u32) -> Pool {
        self.batch(batch_index).pool
    }

    fn find_batch(&self, pool_id: PoolId) -> Option<&Batch> {
        self.batches.get(pool_id.batch_index()? as usize)?.as_ref()
    }

    /// The layout and capacity of a pool, or `None` if no batch has that pool.
    pub fn pool(&self, pool_id: PoolId) -> Option<Pool> {
        self.find_batch(pool_id).map(|batch| batch.pool)
    }

    /// The page row of the object in each slot of a batch, or `None` if no batch has that pool.
    pub fn slot_rows(&self, pool_id: PoolId) -> Option<&[u32]> {
        self.find_batch(pool_id).map(|batch| &batch.slot_rows[..])
    }

    /// The visible spans in `index_range` of a draw's stream. The iterator is empty if there is no such stream.
    pub fn visible_spans(
        &self,
        stream_id: Option<IndexStreamId>,
        index_range: Range<u32>,
    ) -> impl Iterator<Item = &Span> {
        let stream = stream_id.and_then(|id| self.streams.get(id));
        stream.map(|stream| stream.visible_spans(index_range)).into_iter().flatten()
    }
}

/// Adding instances.
impl Merger {
    /// Returns the merged instance for one part of an object, and creates it if needed. Returns `None` if a new
    /// instance would exceed the budget or the device's maximum buffer size.
    #[inline]
    pub fn find_or_add_instance(
        &mut self,
        object_slot: GpuSlot,
        instance_id: u32,
        part: Part,
        inputs: MergeInputs,
    ) -> Option<MergedInstanceId> {
        let mut next = self.first_instances.get(&object_slot).copied();
        while let Some(id) = next {
            let instance = &self.instances[id];
            if instance.part == part && instance.instance_id == instance_id {
                return Some(id);
            }
            next = instance.next;
        }
        self.add_instance(object_slot, instance_id, part, inputs)
    }

    /// Starts to load the first instance of an object into the CPU cache.
    #[inline]
    pub fn prefetch_object(&self, object_slot: GpuSlot) {
        if let Some(&id) = self.first_instances.get(&object_slot)
            && let Some(instance) = self.instances.get(id)
        {
            prefetch(instance);
        }
    }

    #[cold]
    fn add_instance(
        &mut self,
        object_slot: GpuSlot,
        instance_id: u32,
        part: Part,
        inputs: MergeInputs,
    ) -> Option<MergedInstanceId> {
        let stored = &inputs.assets.meshes.stored[part.mesh];
        let key = BatchKey::new(part.material, object_slot.page(), stored.layout);
        let size = GeometrySize {
            layout: self.resolve_layout(key, stored.layout, inputs),
            vertex_count: stored.mesh.vertices.positions.len() as u32,
            index_count: stored.mesh.indices.len(),
        };
        if !size.fits_in_batch(key, 1, inputs.limits) {
            return None;
        }

        let existing_batch_index = self.find_open_batch(key, size, inputs.limits);
        if !self.try_reserve_budget(existing_batch_index, size) {
            return None;
        }
        let batch_index = existing_batch_index.unwrap_or_else(|| self.open_new_batch(key));
        let batch = self.batches[batch_index as usize].get_or_insert_with(|| Batch::new(key, size.layout));

        let old_pool = batch.pool;
        let id = self.instances.insert_with_key(|id| {
            let BatchAllocation { slot, vertices } = batch.add_instance(id, object_slot.row() as u32, size);
            let next = self.first_instances.insert(object_slot, id);
            let index_count = size.index_count;
            MergedInstance { part, instance_id, batch_index, slot, vertices, index_count, object_slot, next }
        });
        let new_pool = batch.pool;

        if new_pool.has_32_bit_indices() != old_pool.has_32_bit_indices() {
            for stream in self.streams.values_mut().filter(|stream| stream.batch_index == batch_index) {
                stream.widen_to_32_bit();
            }
        }
        if existing_batch_index.is_some() && new_pool != old_pool {
            self.invalidate_draws();
        }
        Some(id)
    }

    /// Returns the first open batch with `key` that can take an instance of `size`, and closes those before it.
    fn find_open_batch(&mut self, key: BatchKey, size: GeometrySize, limits: &Limits) -> Option<u32> {
        loop {
            let batch_index = *self.open_batches.get(&key)?.first()?;
            if self.batch(batch_index).can_add(size, limits) {
                return Some(batch_index);
            }
            self.close_batch(key, batch_index);
        }
    }

    /// Charges the budget for adding an instance of `size` to an existing batch, or to a new one if `batch_index` is
    /// `None`. Returns false if the budget would be exceeded.
    fn try_reserve_budget(&mut self, batch_index: Option<u32>, size: GeometrySize) -> bool {
        let added_bytes = match batch_index {
            Some(batch_index) => {
                // An instance that adds attributes to the layout also enlarges the vertices that are already there.
                let batch_size = self.batch(batch_index).size;
                batch_size.combined_with(size).byte_count() - batch_size.byte_count()
            }
            None => size.byte_count(),
        };
        if self.used_bytes + added_bytes > self.budget_bytes {
            self.is_over_budget = true;
            return false;
        }
        self.used_bytes += added_bytes;
        true
    }

    /// Allocates a batch index and lists it as open. The caller stores the batch.
    fn open_new_batch(&mut self, key: BatchKey) -> u32 {
        let batch_index = self.free_batch_indices.pop().unwrap_or_else(|| {
            self.batches.push(None);
            self.batches.len() as u32 - 1
        });
        self.open_batches.entry(key).or_default().insert(batch_index);
        batch_index
    }

    fn close_batch(&mut self, key: BatchKey, batch_index: u32) {
        if let Some(batch_indices) = self.open_batches.get_mut(&key) {
            batch_indices.remove(&batch_index);
            if batch_indices.is_empty() {
                self.open_batches.remove(&key);
            }
        }
    }
}

/// Choosing vertex layouts.
impl Merger {
    /// Returns the layout of a new merged copy of a mesh. It has the attributes of all meshes in the scene with the
    /// same `key`, so that a batch is seldom repacked and its pipeline is known in advance.
    fn resolve_layout(&mut self, key: BatchKey, mesh_layout: VertexLayout, inputs: MergeInputs) -> VertexLayout {
        // An outdated union is good enough while it has every attribute of the mesh.
        if self.union_layouts.get(key).is_none_or(|union| union.union(mesh_layout) != union) {
            self.update_union_layouts(inputs);
        }
        self.union_layouts.get(key).unwrap_or(mesh_layout).union(mesh_layout)
    }

    /// Returns a function that lists every layout in which a mesh could be drawn merged: those of the existing batches
    /// with its key, which keep their layout until an instance joins them, and the layout of a new copy.
    pub fn create_layout_enumerator(
        &mut self,
        inputs: MergeInputs,
    ) -> impl FnMut(BatchKey, VertexLayout) -> Vec<VertexLayout> {
        self.update_union_layouts(inputs);
        let mut batch_layouts: FxHashMap<BatchKey, BTreeSet<VertexLayout>> = FxHashMap::default();
        for batch in self.batches.iter().flatten() {
            batch_layouts.entry(batch.key).or_default().insert(batch.pool.layout);
        }
        move |key, mesh_layout| {
            let new_layout = self.resolve_layout(key, mesh_layout, inputs);
            let existing_layouts = batch_layouts.get(&key).into_iter().flatten().copied();
            existing_layouts.filter(|&layout| layout != new_layout).chain([new_layout]).collect()
        }
    }

    /// Recomputes `union_layouts` if the bins have changed.
    fn update_union_layouts(&mut self, MergeInputs { assets, bins, limits }: MergeInputs) {
        if self.union_layouts_revision == Some(bins.revision()) {
            return;
        }
        self.union_layouts_revision = Some(bins.revision());
        self.union_layouts.clear();

        for (bin, bin_key) in bins.iter_live().filter(|(_, bin_key)| bin_key.merging != Merging::Off) {
            for part in bins.parts(bin) {
                let layout = assets.meshes.stored[part.mesh].layout;
                let capabilities = BatchingCapabilities::for_material(part.material, limits);
                if capabilities.can_merge_deformed || !layout.is_deformable() {
                    self.union_layouts.include(BatchKey::new(part.material, bin_key.page, layout), layout);
                }
            }
        }
        // A batch keeps the attributes of meshes that have been removed.
        for batch in self.batches.iter().flatten() {
            self.union_layouts.include(batch.key, batch.pool.layout);
        }
    }
}

/// Freeing instances.
impl Merger {
    /// Frees the instances of an object. If `retained` has the object's new shape and instance id, the instances that
    /// are still valid for those are kept.
    #[inline]
    pub fn release_object(&mut self, object_slot: GpuSlot, retained: Option<(&Shape, u32)>) {
        if self.first_instances.is_empty() {
            return;
        }
        self.retain_object_instances(object_slot, |instance| {
            retained.is_some_and(|(shape, instance_id)| {
                instance.instance_id == instance_id && shape.parts().any(|part| part == instance.part)
            })
        });
    }

    /// Frees every instance. Instances are created again when they are drawn.
    pub fn clear(&mut self) {
        self.retain_instances(|_| false);
        self.union_layouts = UnionLayouts::default();
        self.union_layouts_revision = None;
    }

    /// Frees the copies of edited meshes, evicts unused instances if the budget is exhausted, and removes the streams
    /// whose draw list or batch no longer exists.
    pub fn begin_plan(&mut self) {
        if !self.edited_meshes.is_empty() {
            let mut edited_meshes = std::mem::take(&mut self.edited_meshes);
            self.retain_instances(|instance| !edited_meshes.contains(&instance.part.mesh));
            edited_meshes.clear();
            self.edited_meshes = edited_meshes;
        }

        self.plans_until_eviction = self.plans_until_eviction.saturating_sub(1);
        if self.plans_until_eviction == 0 && self.is_over_budget {
            self.is_over_budget = false;
            self.plans_until_eviction = EVICTION_INTERVAL_PLANS;
            self.evict_unused_instances();
        }

        let old_stream_count = self.streams.len();
        self.streams.retain(|_, stream| stream.has_owner() && self.batches[stream.batch_index as usize].is_some());
        self.has_removals |= self.streams.len() < old_stream_count;
    }

    /// Frees the instances that no pass drew in its latest build.
    fn evict_unused_instances(&mut self) {
        let mut drawn_slots = FxHashSet::default();
        for stream in self.streams.values().filter(|stream| stream.has_owner() && !stream.is_idle) {
            for span in stream.visible_spans(0..u32::MAX) {
                if let Some(instance) = self.instances.get(span.instance) {
                    drawn_slots.insert((instance.batch_index, instance.slot));
                }
            }
        }
        self.retain_instances(|instance| drawn_slots.contains(&(instance.batch_index, instance.slot)));
    }

    /// Frees all instances for which `predicate` returns false.
    fn retain_instances(&mut self, predicate: impl Fn(&MergedInstance) -> bool) {
        let rejected_instances = self.instances.values().filter(|instance| !predicate(instance));
        let object_slots: Vec<GpuSlot> = rejected_instances.map(|instance| instance.object_slot).collect();
        for object_slot in object_slots {
            self.retain_object_instances(object_slot, &predicate);
        }
    }

    /// Rebuilds an object's linked list from the instances for which `predicate` returns true, and frees the others.
    fn retain_object_instances(&mut self, object_slot: GpuSlot, predicate: impl Fn(&MergedInstance) -> bool) {
        let mut next = self.first_instances.remove(&object_slot);
        while let Some(id) = next {
            next = self.instances[id].next;
            if predicate(&self.instances[id]) {
                self.instances[id].next = self.first_instances.insert(object_slot, id);
            } else if let Some(instance) = self.instances.remove(id) {
                self.remove_from_batch(&instance);
            }
        }
    }

    /// Frees the slot and the vertices of `instance`, and removes its batch if that is then empty.
    fn remove_from_batch(&mut self, instance: &MergedInstance) {
        let batch_index = instance.batch_index;
        let Some(batch) = &mut self.batches[batch_index as usize] else { return };
        self.used_bytes -= batch.size.byte_count();
        batch.remove_instance(instance);
        self.used_bytes += batch.size.byte_count();

        let key = batch.key;
        if batch.size.vertex_count == 0 {
            // `begin_plan` removes the batch's streams before its index can be reused.
            self.batches[batch_index as usize] = None;
            self.close_batch(key, batch_index);
            self.free_batch_indices.push(batch_index);
            self.has_removals = true;
        } else {
            self.open_batches.entry(key).or_default().insert(batch_index);
        }
        self.invalidate_draws();
    }
}

/// Uploads.
impl Merger {
    /// Returns true if a batch or a stream has been removed since the last commit.
    pub fn has_removals(&self) -> bool {
        self.has_removals
    }

    /// One upload for each instance whose vertices are dirty.
    pub fn vertex_uploads<'a>(
        &'a self,
        assets: &'a Assets,
        limits: &'a Limits,
    ) -> impl Iterator<Item = MeshUpload<'a>> {
        self.batches.iter().flatten().flat_map(move |batch| {
            let capabilities = BatchingCapabilities::for_material(batch.key.material, limits);
            batch.dirty_instances().map(move |id| {
                let instance = &self.instances[id];
                let vertex_id = match capabilities.merged_vertex_id {
                    MergedVertexId::InstanceId => instance.instance_id,
                    MergedVertexId::BatchSlot => instance.slot,
                };
                let pool_id = PoolId::from_batch_index(instance.batch_index);
                let stored = &assets.meshes.stored[instance.part.mesh];
                MeshUpload::for_merged_copy(pool_id, batch.pool, stored, instance.vertices.start, vertex_id)
            })
        })
    }

    /// One upload for each stream that has dirty indices.
    pub fn index_uploads(&self) -> impl Iterator<Item = IndexStreamUpload<'_>> {
        self.streams.iter().filter_map(|(id, stream)| stream.pending_upload(id))
    }

    pub fn mark_all_dirty(&mut self) {
        for batch in self.batches.iter_mut().flatten() {
            batch.mark_all_dirty();
        }
        for stream in self.streams.values_mut() {
            stream.mark_all_dirty();
        }
    }

    pub fn clear_dirty(&mut self) {
        for batch in self.batches.iter_mut().flatten() {
            batch.clear_dirty();
        }
        for stream in self.streams.values_mut() {
            stream.clear_dirty();
        }
        self.has_removals = false;
    }
}
