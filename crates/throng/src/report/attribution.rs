//! Finds the objects that cause the difference between two draw count estimates.

use super::estimate::DrawCountEstimate;
use super::reason::Reason;
use super::scenario::REMOVED_BY_MERGING_ON;
use super::snapshot::VisibleSnapshot;
use crate::batch::ObjectId;
use rustc_hash::FxHashSet;

/// The objects that a cost refers to. No object is listed twice.
pub(super) struct AffectedObjects {
    /// The objects that must change. The list starts with one object from each of their draw classes.
    pub changed_objects: Vec<ObjectId>,
    /// One object from each draw class that needs no change, and that the changed objects would join.
    pub batch_targets: Vec<ObjectId>,
}

/// How a group that both estimates draw differs between them.
#[derive(Clone, Copy)]
struct GroupTransition {
    group_index: usize,
    old_class_index: usize,
    new_class_index: usize,
    /// True if the settings of the group's objects differ.
    is_changed: bool,
}

/// The origin of the groups in one class of the new estimate.
#[derive(Clone, Copy, Default)]
struct ClassOrigin {
    /// The total number of draws of the old classes that the groups come from.
    old_draw_count: usize,
    has_changed_group: bool,
}

/// Finds the objects that removing `reason` changes. `before` and `after` differ only in that reason.
pub(super) fn find_affected_objects(
    snapshot: &VisibleSnapshot,
    reason: Reason,
    before: &DrawCountEstimate,
    after: &DrawCountEstimate,
) -> AffectedObjects {
    let transitions = collect_transitions(reason, before, after);

    let mut origins = vec![ClassOrigin::default(); after.classes.len()];
    let mut counted_class_pairs = FxHashSet::default();
    for transition in &transitions {
        let origin = &mut origins[transition.new_class_index];
        if counted_class_pairs.insert((transition.old_class_index, transition.new_class_index)) {
            origin.old_draw_count += before.classes[transition.old_class_index].draw_count;
        }
        origin.has_changed_group |= transition.is_changed;
    }

    let saves_draws = |class_index: usize| origins[class_index].old_draw_count > after.classes[class_index].draw_count;
    // A change can save draws only in other classes: by no longer splitting them, or by completing their merge group.
    let is_saving_indirect = !(0..origins.len()).any(|index| saves_draws(index) && origins[index].has_changed_group);
    // Some reasons, such as a full batch, change no object's settings. Then every class that saves draws is listed.
    let has_changed_groups = origins.iter().any(|origin| origin.has_changed_group);

    let mut changed_groups = Vec::new();
    let mut target_groups = Vec::new();
    for transition in transitions {
        let is_saving = saves_draws(transition.new_class_index);
        let must_change =
            if has_changed_groups { transition.is_changed && (is_saving || is_saving_indirect) } else { is_saving };
        if must_change {
            changed_groups.push(transition);
        } else if is_saving {
            target_groups.push(transition);
        }
    }

    let mut changed_objects = collect_first_object_per_class(snapshot, &changed_groups);
    changed_objects.extend(changed_groups.iter().flat_map(|transition| snapshot.group_objects(transition.group_index)));
    let mut batch_targets = collect_first_object_per_class(snapshot, &target_groups);

    let mut listed_objects = FxHashSet::default();
    changed_objects.retain(|&object| listed_objects.insert(object));
    batch_targets.retain(|&object| listed_objects.insert(object));
    AffectedObjects { changed_objects, batch_targets }
}

/// Compares the assignments of the groups that both estimates draw.
fn collect_transitions(reason: Reason, before: &DrawCountEstimate, after: &DrawCountEstimate) -> Vec<GroupTransition> {
    // Removing any reason can alter which bins the other reasons turn merging on for. So the merging setting counts as
    // a change only if it is how `reason` itself is removed.
    let compares_merging = reason == Reason::MergingSetting || REMOVED_BY_MERGING_ON.contains(&reason);
    let mut transitions = Vec::new();
    for (group_index, assignments) in before.assignments.iter().zip(&after.assignments).enumerate() {
        if let (Some(old), Some(new)) = assignments {
            transitions.push(GroupTransition {
                group_index,
                old_class_index: old.class_index,
                new_class_index: new.class_index,
                is_changed: old.settings != new.settings || (compares_merging && old.merging != new.merging),
            });
        }
    }
    transitions
}

/// Returns one object from each old class among `transitions`.
fn collect_first_object_per_class(snapshot: &VisibleSnapshot, transitions: &[GroupTransition]) -> Vec<ObjectId> {
    let mut visited_classes = FxHashSet::default();
    transitions
        .iter()
        .filter(|transition| visited_classes.insert(transition.old_class_index))
        .filter_map(|transition| snapshot.group_objects(transition.group_index).next())
        .collect()
}
