//! Sorts transparent instances back to front, and decals from oldest to newest.

use super::inputs::DrawInputs;
use super::instance_id::InstanceId;
use super::item::{DrawItem, InstanceOrder};
use super::runs::InstanceRuns;
use crate::batch::{GpuSlot, InstanceStorage};
use crate::cull::Camera;
use glam::{Affine3, Vec3};
use std::ops::Range;

/// The smallest instance count at which three radix passes are faster than a comparison sort.
const MIN_RADIX_SORT_COUNT: usize = 600;
const RADIX_BITS: u32 = 11;
const RADIX: usize = 1 << RADIX_BITS;
const SIGN_BIT: u32 = 1 << 31;

/// Converts positions to integer keys that sort from far to near along a camera's view direction.
#[derive(Clone, Copy)]
pub(crate) struct DepthKeyEncoder {
    forward: Vec3,
    /// The camera position is `position_high + position_low`, which keeps its precision far from the origin.
    position_high: Vec3,
    position_low: Vec3,
}

impl DepthKeyEncoder {
    #[inline]
    pub fn new(camera: &Camera) -> Self {
        let [position_high, position_low] = camera.split_position();
        Self { forward: camera.forward(), position_high, position_low }
    }

    /// Returns the key of one instance of a sorted item. Instances with equal keys are drawn in spawn order.
    #[inline]
    pub fn encode_instance(&self, item: &DrawItem, instance_id: u32, inputs: DrawInputs) -> u32 {
        let page = &inputs.instances.pages[item.draw.page];
        let row = InstanceId(instance_id).row();
        if item.instance_order == InstanceOrder::OldestFirst {
            return u32::try_from(page.spawn_indices[row]).unwrap_or(u32::MAX);
        }
        let center = item.sort_center.unwrap_or_else(|| {
            inputs.drawn_bounds().estimate_mesh_center(GpuSlot::new(item.draw.page, row as u32), item.part.mesh)
        });
        self.encode(&page.transforms()[row], center)
    }

    /// Returns the key of the object-space point `center` of an object with the world transform `transform`.
    #[inline]
    fn encode(&self, transform: &Affine3, center: Vec3) -> u32 {
        let offset = transform.translation - self.position_high - self.position_low + transform.matrix3 * center;
        // Adding zero converts -0 to +0, so that both get the same key.
        let bits = (offset.dot(self.forward) + 0.0).to_bits();
        // The bits of a float increase with its magnitude. Inverting the magnitude of a positive depth puts the
        // farthest first, and the sign bit puts negative depths last.
        if bits & SIGN_BIT == 0 { !bits ^ SIGN_BIT } else { bits }
    }
}

/// One transparent part or decal of one object.
#[derive(Clone, Copy, Default)]
pub(super) struct SortedInstance {
    depth_key: u32,
    /// An index into the pass's transparent items.
    pub item_index: u32,
    pub instance_id: u32,
}

impl SortedInstance {
    /// Orders instances at equal depth: by spawn order, and within one object by the order of the items.
    fn tie_break_key(&self, items: &[DrawItem], storage: &InstanceStorage) -> (u64, u32) {
        let page = &storage.pages[items[self.item_index as usize].draw.page];
        (page.spawn_indices[InstanceId(self.instance_id).row()], self.item_index)
    }
}

/// Returns true if `instances` are still in draw order for the current transforms, poses and `camera`.
pub(super) fn is_back_to_front(
    instances: &[SortedInstance],
    items: &[DrawItem],
    camera: &Camera,
    inputs: DrawInputs,
) -> bool {
    let encoder = DepthKeyEncoder::new(camera);
    instances.is_sorted_by_key(|instance| {
        let item = &items[instance.item_index as usize];
        let depth_key = encoder.encode_instance(item, instance.instance_id, inputs);
        (item.draw.order, depth_key, instance.tie_break_key(items, inputs.instances))
    })
}

/// The buffers for depth sorting, which are reused between frames.
#[derive(Default)]
pub(crate) struct DepthSorter {
    instances: Vec<SortedInstance>,
    scratch: Vec<SortedInstance>,
}

impl DepthSorter {
    /// Returns the visible instances of `items[item_range]` in draw order. The items must have the same
    /// [`InstanceOrder`].
    pub(super) fn sort_instances(
        &mut self,
        items: &[DrawItem],
        item_range: Range<usize>,
        runs: &InstanceRuns,
        camera: &Camera,
        inputs: DrawInputs,
    ) -> &[SortedInstance] {
        profiling::scope!("sort transparent");
        let encoder = DepthKeyEncoder::new(camera);
        self.instances.clear();
        for item_index in item_range {
            let item = &items[item_index];
            self.instances.extend(runs.run_ids(item.bucket).iter().map(|&instance_id| SortedInstance {
                depth_key: encoder.encode_instance(item, instance_id, inputs),
                item_index: item_index as u32,
                instance_id,
            }));
        }

        if self.instances.len() < MIN_RADIX_SORT_COUNT {
            self.instances.sort_unstable_by_key(|instance| instance.depth_key);
        } else {
            self.radix_sort();
        }
        for tied_instances in self.instances.chunk_by_mut(|first, second| first.depth_key == second.depth_key) {
            if tied_instances.len() > 1 {
                tied_instances.sort_unstable_by_key(|instance| instance.tie_break_key(items, inputs.instances));
            }
        }
        &self.instances
    }

    /// Sorts the instances by `depth_key`, with one counting sort for each digit, least significant first.
    fn radix_sort(&mut self) {
        self.scratch.resize(self.instances.len(), SortedInstance::default());
        for shift in (0..u32::BITS).step_by(RADIX_BITS as usize) {
            let digit = |instance: &SortedInstance| (instance.depth_key >> shift) as usize % RADIX;

            let mut offsets = [0u32; RADIX];
            for instance in &self.instances {
                offsets[digit(instance)] += 1;
            }
            // An exclusive prefix sum converts each digit's count to its first output index.
            let mut total = 0;
            for offset in &mut offsets {
                let count = *offset;
                *offset = total;
                total += count;
            }
            for instance in &self.instances {
                let offset = &mut offsets[digit(instance)];
                self.scratch[*offset as usize] = *instance;
                *offset += 1;
            }
            std::mem::swap(&mut self.instances, &mut self.scratch);
        }
    }
}
