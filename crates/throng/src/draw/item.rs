//! The cached draw state of one part of one bucket, and the keys that sort and group such items.

use super::command::Draw;
use super::filter::PassFilter;
use super::inputs::DrawInputs;
use super::instance_id::instance_bits::{BACK_ONLY, FRONT_ONLY};
use crate::assets::{Cull, MaterialId, MaterialStore, Part, RenderState, Topology};
use crate::bins::{BinKey, Bucket};
use crate::error::Error;
use crate::merge::{BatchKey, BatchingCapabilities, MergeCandidate, Unmerged};
use crate::pass::Batching;
use crate::table::PageId;
use glam::Vec3;

/// A bucket and the state of its bin. The batch report passes hypothetical bins, so the key is not looked up.
#[derive(Clone, Copy)]
pub(crate) struct ItemSource<'a> {
    pub bucket: Bucket,
    pub key: &'a BinKey,
    /// The number of objects that can be in the bin, visible or not.
    pub instance_count: u32,
}

/// The order in which the instances of an item are drawn. Within a render order, the variants follow each other.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum InstanceOrder {
    /// Any order, for opaque surfaces.
    Unordered,
    /// The order in which the objects were spawned, for decals.
    OldestFirst,
    /// Decreasing depth, for transparent surfaces.
    BackToFront,
}

impl InstanceOrder {
    fn for_state(state: &RenderState, filter: PassFilter) -> Self {
        if filter.is_shadow_map() {
            // A shadow map dithers blended surfaces, and keeps the nearest depth.
            Self::Unordered
        } else if state.decal {
            // The nearest depth is the same in any order.
            if filter.is_depth_only() { Self::Unordered } else { Self::OldestFirst }
        } else if state.is_transparent() {
            Self::BackToFront
        } else {
            Self::Unordered
        }
    }
}

/// The state that instances of one batch must have in common to share a merged draw.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct MergedDrawState {
    material: MaterialId,
    order: i32,
    pub(super) is_sorted: bool,
}

/// Identifies a set of items that could be merged into one draw. The size of the set decides whether they are.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct MergeGroup {
    order: i32,
    page: PageId,
    material: MaterialId,
}

/// The range of an item's instances in the span cache that one build of its list wrote.
#[derive(Clone, Copy, Default)]
pub(super) struct CachedSpanRange {
    pub build_number: u32,
    pub start: u32,
    pub end: u32,
}

/// One part of a bucket that has, or recently had, visible objects.
#[derive(Clone)]
pub(crate) struct DrawItem {
    pub bucket: Bucket,
    /// The unmerged draw, with an empty instance range. The item is merged if `draw.unmerged` is `None`.
    pub draw: Draw,
    /// The mesh, with the objects' own material.
    pub part: Part,
    /// The point in object space whose depth orders transparent instances, or `None` if it depends on each object's pose.
    pub sort_center: Option<Vec3>,
    pub instance_order: InstanceOrder,
    /// True if the item may be merged once its merge group is large enough.
    pub(super) is_mergeable: bool,
    /// True if a mergeable item is merged regardless of the size of its merge group.
    pub(super) ignores_group_size: bool,
    /// True if the back faces of each instance must be drawn before its front faces.
    is_two_sided: bool,
    /// For a sorted item, the part's index in its shape. Otherwise the material's pipeline sort key.
    sort_rank: u32,
    /// The cached locations of the item's instances in index streams, if it is opaque and merged.
    pub(super) cached_spans: CachedSpanRange,
}

impl DrawItem {
    /// Creates the item for the part at `part_index` in the shape of `source`. Returns `None` if `filter` excludes the
    /// part or its mesh is empty. Fails if the override material was removed, or reads a property that the bin lacks.
    pub(super) fn new(
        source: ItemSource,
        part: Part,
        part_index: u32,
        filter: PassFilter,
        inputs: DrawInputs,
    ) -> Result<Option<Self>, Error> {
        let ItemSource { bucket, key, instance_count } = source;
        let materials = &inputs.assets.materials;
        let material_id = filter.override_material.unwrap_or(part.material);
        let stored_material = materials.get(material_id)?;
        let material = &stored_material.material;
        let state = material.state;
        let mesh = &inputs.assets.meshes.stored[part.mesh];

        let part_state = &materials.stored[part.material].material.state;
        if !filter.includes_part(part_state, &state) || mesh.aabb.is_none() {
            return Ok(None);
        }
        // An object's own materials were checked when they were assigned to it.
        if filter.override_material.is_some() {
            let row_layout = &inputs.instances.pages[key.page].info.layout;
            MaterialStore::check_shader_inputs(materials.material_shader(material), material, row_layout)?;
        }

        let instance_order = InstanceOrder::for_state(&state, filter);
        let is_two_sided = instance_order == InstanceOrder::BackToFront
            && state.cull == Cull::None
            && mesh.layout.topology == Topology::Triangles;
        let candidate = MergeCandidate {
            mesh,
            state,
            setting: key.merging,
            capabilities: BatchingCapabilities::for_material(part.material, inputs.limits),
            instance_count,
            is_fading: bucket.is_fading(),
            is_two_sided,
            is_displaced: materials.bounds_margin(material) > 0.0,
            is_forced_by_pass: filter.batching == Batching::Merging,
        };
        let unmerged = if filter.can_merge() { candidate.unmerged_reason() } else { Some(Unmerged::Mode) };

        let is_mirrored_by_pose =
            key.deformed_bounds.is_some_and(|bounds| bounds.mirrored_parts.contains(part_index as usize));
        let draw = Draw {
            mesh: part.mesh,
            material: material_id,
            order: key.render_order,
            page: key.page,
            pool: mesh.allocation.pool,
            layout: mesh.layout,
            index_stream: None,
            indices: mesh.index_range(),
            instances: 0..0,
            mirrored: bucket.is_mirrored() != is_mirrored_by_pose,
            fading: bucket.is_fading(),
            unmerged,
        };
        let is_deformed = key.deformed_bounds.is_some() && mesh.layout.is_deformable();
        let sort_center = if is_deformed { None } else { Some(mesh.center()) };
        Ok(Some(Self {
            bucket,
            draw,
            part,
            sort_center,
            instance_order,
            is_mergeable: unmerged.is_none(),
            ignores_group_size: candidate.ignores_counts(),
            is_two_sided,
            sort_rank: if instance_order == InstanceOrder::Unordered {
                stored_material.pipeline_sort_key
            } else {
                part_index
            },
            cached_spans: CachedSpanRange::default(),
        }))
    }

    #[inline]
    pub fn is_merged(&self) -> bool {
        self.draw.unmerged.is_none()
    }

    /// Returns whether the order of the item's instances, among those of other items, affects the image.
    #[inline]
    pub fn is_sorted(&self) -> bool {
        self.instance_order != InstanceOrder::Unordered
    }

    /// Returns whether the instances of this item and of `other` are sorted together.
    pub(super) fn is_sorted_with(&self, other: &Self) -> bool {
        self.draw.order == other.draw.order && self.instance_order == other.instance_order
    }

    /// The face bits of each instance that one object needs when it is drawn unmerged.
    #[inline]
    pub fn face_bits(&self) -> &'static [u32] {
        if self.is_two_sided { &[BACK_ONLY, FRONT_ONLY] } else { &[0] }
    }

    /// The key of the batches that the item's instances are copied into.
    pub fn batch_key(&self) -> BatchKey {
        BatchKey::new(self.part.material, self.draw.page, self.draw.layout)
    }

    #[inline]
    pub fn merged_draw_state(&self) -> MergedDrawState {
        MergedDrawState { material: self.draw.material, order: self.draw.order, is_sorted: self.is_sorted() }
    }

    pub(super) fn merge_group(&self) -> MergeGroup {
        MergeGroup { order: self.draw.order, page: self.draw.page, material: self.part.material }
    }

    /// Sorts opaque items by render order, and then by GPU state from the most to the least expensive to change.
    pub(super) fn opaque_sort_key(&self) -> impl Ord + use<> {
        let Draw { order, page, material, pool, layout, mirrored, fading, ref indices, .. } = self.draw;
        // A merged draw has the layout of its batch and is never mirrored, so neither may separate merged items.
        let unmerged_state = if self.is_merged() { None } else { Some((layout, mirrored)) };
        (order, self.sort_rank, fading, page, unmerged_state, material, pool, indices.start, self.bucket)
    }

    /// Sorts decals and transparent items. It breaks ties between parts of one object at equal depth, which affects the image, so
    /// it must not depend on merging.
    pub(super) fn transparent_sort_key(&self) -> impl Ord + use<> {
        (self.draw.order, self.instance_order, self.sort_rank, self.bucket)
    }
}
