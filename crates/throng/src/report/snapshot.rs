//! Records the visible objects of a view in a form that is the same in every scenario.

use super::material_classes::{MaterialClasses, has_distinct_values};
use super::reason::{Reason, ReasonSet};
use crate::assets::Part;
use crate::batch::ObjectId;
use crate::bins::{BinKey, Bucket};
use crate::cull::Camera;
use crate::draw::{DepthKeyEncoder, DrawItemList, InstanceId, InstanceOrder, InstanceRuns, PassFilter};
use crate::error::Error;
use crate::plan::{SceneData, ViewPlan};
use crate::table::PageId;
use rustc_hash::FxHashMap;
use slotmap::SecondaryMap;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

/// Identifies one part of the objects in one bucket.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct BucketPart {
    bucket_index: usize,
    part: Part,
}

impl BucketPart {
    pub fn new(bucket: Bucket, part: Part) -> Self {
        Self { bucket_index: bucket.index(), part }
    }
}

/// One part of the visible objects of one bucket, in one draw list. No scenario separates these instances.
pub(super) struct InstanceGroup<'a> {
    pub bucket: Bucket,
    /// The key of the bucket's bin.
    pub key: &'a BinKey,
    pub part: Part,
    pub instance_ids: &'a [u32],
}

/// One transparent part or decal of one object. The derived ordering is the draw order within a render order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct TransparentInstance {
    instance_order: InstanceOrder,
    depth_key: u32,
    spawn_index: u64,
    /// An index into [`VisibleSnapshot::groups`].
    pub group_index: u32,
    pub instance_id: u32,
}

/// The visible instances of one pass or shadow cascade.
pub(super) struct ListSnapshot {
    pub filter: PassFilter,
    /// The list's range in [`VisibleSnapshot::groups`]. It includes the groups that `filter` excludes.
    pub group_range: Range<usize>,
    /// The decals and the transparent instances in draw order, regardless of render order.
    pub transparent_instances: Vec<TransparentInstance>,
}

impl ListSnapshot {
    /// Appends a group for each part of each bucket in `runs` to `groups`, and sorts the transparent instances.
    fn new<'a>(
        filter: PassFilter,
        runs: &'a InstanceRuns,
        camera: &Camera,
        scene: &'a SceneData,
        groups: &mut Vec<InstanceGroup<'a>>,
    ) -> Result<Self, Error> {
        let mut items = DrawItemList::default();
        items.insert_buckets(&runs.buckets, filter, scene.draw_inputs())?;
        let transparent_items = items.transparent.items.iter();
        let sorted_items: FxHashMap<_, _> =
            transparent_items.map(|item| (BucketPart::new(item.bucket, item.part), item)).collect();

        let encoder = DepthKeyEncoder::new(camera);
        let first_group_index = groups.len();
        let mut transparent_instances = Vec::new();
        for &bucket in &runs.buckets {
            let key = &scene.bins.keys[bucket.bin().index()];
            let page = &scene.instances.pages[key.page];
            let instance_ids = runs.run_ids(bucket);
            for part in scene.bins.parts(bucket.bin()) {
                if let Some(&item) = sorted_items.get(&BucketPart::new(bucket, part)) {
                    for &instance_id in instance_ids {
                        let row = InstanceId(instance_id).row();
                        transparent_instances.push(TransparentInstance {
                            instance_order: item.instance_order,
                            depth_key: encoder.encode_instance(item, instance_id, scene.draw_inputs()),
                            spawn_index: page.spawn_indices[row],
                            group_index: groups.len() as u32,
                            instance_id,
                        });
                    }
                }
                groups.push(InstanceGroup { bucket, key, part, instance_ids });
            }
        }
        transparent_instances.sort_unstable();
        Ok(Self { filter, group_range: first_group_index..groups.len(), transparent_instances })
    }
}

/// The visible instances of all passes and shadow cascades of one view.
pub(super) struct VisibleSnapshot<'a> {
    pub scene: &'a SceneData,
    pub merge_budget_bytes: usize,
    pub lists: Vec<ListSnapshot>,
    /// The groups of all lists, list after list.
    pub groups: Vec<InstanceGroup<'a>>,
    pub material_classes: MaterialClasses,
    /// The render order that the most visible instances have. All objects get it when [`Reason::Order`] is removed.
    pub most_frequent_order: i32,
    /// The page that holds the most visible instances. Pages that are joined with it take its id.
    pub most_frequent_page: PageId,
    /// The reasons that could apply, because objects or materials differ in the corresponding way.
    pub differences: ReasonSet,
}

impl<'a> VisibleSnapshot<'a> {
    pub fn new(scene: &'a SceneData, view: &'a ViewPlan, merge_budget_bytes: usize) -> Result<Self, Error> {
        let mut lists = Vec::new();
        let mut groups = Vec::new();
        for (filter, runs) in view.iter_draw_list_inputs() {
            lists.push(ListSnapshot::new(filter, runs, view.camera(), scene, &mut groups)?);
        }

        let live_parts = scene.bins.iter_live().flat_map(|(bin, _)| scene.bins.parts(bin));
        let mut visible_part_counts: SecondaryMap<_, _> = live_parts.map(|part| (part.material, 0)).collect();
        for group in &groups {
            visible_part_counts[group.part.material] += group.instance_ids.len();
        }
        let material_classes = MaterialClasses::new(&scene.assets.materials, &visible_part_counts);

        Ok(Self {
            scene,
            merge_budget_bytes,
            most_frequent_order: find_most_frequent(&groups, |key| key.render_order),
            most_frequent_page: find_most_frequent(&groups, |key| key.page),
            differences: material_classes.differing_aspects().union(find_object_differences(&lists, &groups, scene)),
            lists,
            groups,
            material_classes,
        })
    }

    /// The objects of the group with index `group_index`.
    pub fn group_objects(&self, group_index: usize) -> impl Iterator<Item = ObjectId> {
        let group = &self.groups[group_index];
        let page = &self.scene.instances.pages[group.key.page];
        group.instance_ids.iter().map(|&instance_id| page.object_ids[InstanceId(instance_id).row()])
    }
}

/// Returns the reasons, other than material aspects, that could split the draws of the visible objects.
fn find_object_differences(lists: &[ListSnapshot], groups: &[InstanceGroup], scene: &SceneData) -> ReasonSet {
    let property_sets = groups.iter().map(|group| scene.instances.pages[group.key.page].set);
    let render_orders = groups.iter().map(|group| group.key.render_order);
    let has_mirroring = |group: &InstanceGroup| {
        group.bucket.is_mirrored() || group.key.deformed_bounds.is_some_and(|bounds| !bounds.mirrored_parts.is_empty())
    };
    let conditions = [
        (Reason::PropertySet, has_distinct_values(property_sets)),
        (Reason::Order, has_distinct_values(render_orders)),
        (Reason::Winding, groups.iter().any(has_mirroring)),
        (Reason::TransparentOrder, lists.iter().any(|list| !list.transparent_instances.is_empty())),
        (Reason::LodFade, groups.iter().any(|group| group.bucket.is_fading())),
        // Only an estimate can tell whether a limit is reached.
        (Reason::Capacity, true),
    ];
    conditions.into_iter().filter(|&(_, is_present)| is_present).map(|(reason, _)| reason).collect()
}

/// Returns the value of a bin key's field that the most instances have. Of equally frequent values, it returns the smallest.
fn find_most_frequent<T: Ord + Default>(groups: &[InstanceGroup], read_field: impl Fn(&BinKey) -> T) -> T {
    let mut instance_counts = BTreeMap::<T, usize>::new();
    for group in groups {
        *instance_counts.entry(read_field(group.key)).or_default() += group.instance_ids.len();
    }
    let most_frequent = instance_counts.into_iter().min_by_key(|&(_, instance_count)| Reverse(instance_count));
    most_frequent.map(|(value, _)| value).unwrap_or_default()
}
