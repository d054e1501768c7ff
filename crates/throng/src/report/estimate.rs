//! Counts the draws of a scenario, without copying a vertex or moving an object.
//!
//! Instances are classified by the keys that draw generation uses, and batches are split by the merger's rule.

use super::budget::SimulatedBudget;
use super::reason::{Reason, ReasonSet};
use super::scenario::Scenario;
use super::snapshot::{BucketPart, InstanceGroup, ListSnapshot, VisibleSnapshot};
use crate::assets::MaterialId;
use crate::bins::Merging;
use crate::draw::{DrawItem, DrawItemList, InstancingKey, MergedDrawState};
use crate::error::Error;
use crate::merge::{BatchKey, count_batches};
use crate::table::PageId;
use rustc_hash::FxHashMap;

/// The state that instances in one list must have in common to share a draw.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum DrawKey {
    Instanced(InstancingKey),
    Merged(BatchKey, MergedDrawState),
}

/// The instances in one list that have the same [`DrawKey`].
pub(super) struct DrawClass {
    pub draw_count: usize,
    key: DrawKey,
    instance_count: usize,
    /// The total number of vertices in the instances.
    vertex_count: usize,
}

impl DrawClass {
    /// Adds `instance_count` instances of a mesh, and returns the number of batches that the class then fills. An
    /// instanced class counts as one batch.
    fn add_instances(&mut self, instance_count: usize, mesh_vertex_count: usize, scenario: &Scenario) -> usize {
        self.instance_count += instance_count;
        self.vertex_count += instance_count * mesh_vertex_count;
        match self.key {
            DrawKey::Merged(batch_key, _) if !scenario.is_removed(Reason::Capacity) => {
                count_batches(batch_key, self.instance_count, self.vertex_count, &scenario.snapshot.scene.limits)
            }
            _ => 1,
        }
    }
}

/// The settings, other than merging, that a scenario can change for an object.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct ObjectSettings {
    material: MaterialId,
    page: PageId,
    order: i32,
    is_mirrored: bool,
    is_fading: bool,
}

/// How one of the snapshot's groups is drawn in a scenario.
#[derive(Clone, Copy)]
pub(super) struct GroupAssignment {
    /// An index into [`DrawCountEstimate::classes`].
    pub class_index: usize,
    pub settings: ObjectSettings,
    pub merging: Merging,
}

/// A group whose draws depend on how its instances interleave in depth with those of other groups.
#[derive(Clone, Copy)]
struct SortedGroup {
    class_index: usize,
    order: i32,
    mesh_vertex_count: usize,
}

/// The predicted draws of all passes and shadow cascades of a view, in one scenario.
pub(super) struct DrawCountEstimate {
    pub draw_count: usize,
    /// The number of draws if each instance had its own.
    pub unbatched_draw_count: usize,
    /// The classes of all lists.
    pub classes: Vec<DrawClass>,
    /// One element for each of the snapshot's groups. It is `None` if the group's list does not draw it.
    pub assignments: Vec<Option<GroupAssignment>>,
    /// The reasons why any item was unmerged, including those that the scenario then removed.
    pub unmerged_reasons: ReasonSet,
    /// True if the merge budget rejected a group. The estimate is then inexact, because the merger rejects instances in
    /// the order in which they became visible.
    pub is_over_budget: bool,
}

impl DrawCountEstimate {
    /// Estimates the draws of `snapshot` if the `removed_reasons` no longer applied.
    pub fn new(snapshot: &VisibleSnapshot, removed_reasons: ReasonSet) -> Result<Self, Error> {
        let scenario = Scenario::new(snapshot, removed_reasons)?;
        let mut budget = SimulatedBudget::new(&scenario);
        let mut estimate = Self {
            draw_count: 0,
            unbatched_draw_count: 0,
            classes: Vec::new(),
            assignments: vec![None; snapshot.groups.len()],
            unmerged_reasons: scenario.unmerged_reasons,
            is_over_budget: false,
        };
        for (list, items) in snapshot.lists.iter().zip(&scenario.item_lists) {
            let sorted_groups = estimate.classify_groups(list, items, &scenario, &mut budget);
            estimate.count_sorted_draws(list, &sorted_groups, &scenario);
        }
        estimate.draw_count = estimate.classes.iter().map(|class| class.draw_count).sum();
        Ok(estimate)
    }

    /// Assigns each group of `list` to a class, and counts the draws of the groups that are not depth-sorted. Returns
    /// one element for each group of the list, which is `Some` if its draws remain to be counted.
    fn classify_groups(
        &mut self,
        list: &ListSnapshot,
        items: &DrawItemList,
        scenario: &Scenario,
        budget: &mut SimulatedBudget,
    ) -> Vec<Option<SortedGroup>> {
        let snapshot = scenario.snapshot;
        let can_batch = scenario.map_filter(list.filter).can_batch();
        let depends_on_depth = can_batch && !scenario.is_removed(Reason::TransparentOrder);
        let items_by_part: FxHashMap<_, _> =
            items.iter().map(|item| (BucketPart::new(item.bucket, item.part), item)).collect();
        let mut class_indices = FxHashMap::default();
        let mut sorted_groups = vec![None; list.group_range.len()];

        for group_index in list.group_range.clone() {
            let group = &snapshot.groups[group_index];
            let instance_count = group.instance_ids.iter().filter(|&&id| scenario.is_instance_drawn(id)).count();
            let mapped_part = BucketPart::new(scenario.map_bucket(group.bucket), scenario.map_part(group.part));
            let Some(&item) = items_by_part.get(&mapped_part).filter(|_| instance_count > 0) else { continue };
            let mesh_vertex_count = snapshot.scene.assets.meshes.stored[item.part.mesh].mesh.vertices.positions.len();

            let bucket_part = BucketPart::new(group.bucket, group.part);
            let key = if !item.is_merged() {
                DrawKey::Instanced(item.draw.instancing_key())
            } else if budget.try_reserve_copies(bucket_part, instance_count, item, mesh_vertex_count) {
                DrawKey::Merged(item.batch_key(), item.merged_draw_state())
            } else {
                self.is_over_budget = true;
                DrawKey::Instanced(item.draw.instancing_key())
            };
            let class_index = *class_indices.entry(key).or_insert_with(|| {
                self.classes.push(DrawClass { draw_count: 0, key, instance_count: 0, vertex_count: 0 });
                self.classes.len() - 1
            });
            self.assignments[group_index] = Some(create_assignment(class_index, group, item, scenario));

            let unbatched_draw_count = instance_count * item.face_bits().len();
            self.unbatched_draw_count += unbatched_draw_count;

            let class = &mut self.classes[class_index];
            if item.is_sorted() && depends_on_depth {
                let sorted_group = SortedGroup { class_index, order: item.draw.order, mesh_vertex_count };
                sorted_groups[group_index - list.group_range.start] = Some(sorted_group);
            } else if can_batch {
                class.draw_count = class.add_instances(instance_count, mesh_vertex_count, scenario);
            } else {
                class.draw_count += unbatched_draw_count;
            }
        }
        sorted_groups
    }

    /// Counts the draws of the depth-sorted groups of `list`. Within one render order, an instance starts a new draw if
    /// its class or its batch differs from that of the previous instance.
    fn count_sorted_draws(&mut self, list: &ListSnapshot, sorted_groups: &[Option<SortedGroup>], scenario: &Scenario) {
        let mut last_batch_by_order = FxHashMap::default();
        for instance in &list.transparent_instances {
            if scenario.is_instance_drawn(instance.instance_id)
                && let Some(group) = sorted_groups[instance.group_index as usize - list.group_range.start]
            {
                let class = &mut self.classes[group.class_index];
                let batch_number = class.add_instances(1, group.mesh_vertex_count, scenario);
                let batch = (group.class_index, batch_number);
                if last_batch_by_order.insert(group.order, batch) != Some(batch) {
                    class.draw_count += 1;
                }
            }
        }
    }
}

/// Records the class of `group`, and the settings of the `item` that draws it in `scenario`.
fn create_assignment(
    class_index: usize,
    group: &InstanceGroup,
    item: &DrawItem,
    scenario: &Scenario,
) -> GroupAssignment {
    let settings = ObjectSettings {
        material: item.part.material,
        page: item.draw.page,
        order: item.draw.order,
        is_mirrored: item.draw.mirrored,
        is_fading: item.draw.fading,
    };
    GroupAssignment { class_index, settings, merging: scenario.map_bin(group.bucket).key.merging }
}
