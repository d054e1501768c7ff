//! The batch report, which explains why a view needs more than one draw.
//!
//! A `VisibleSnapshot` records the visible objects of a view. A `Scenario` is the scene's bins as they would be if some
//! reasons were removed, and a `DrawCountEstimate` counts the draws of a scenario with the planner's own draw items,
//! draw keys and batch limits. The cost of a reason is the difference between two estimates.

mod attribution;
mod budget;
mod estimate;
mod material_classes;
mod memory;
mod reason;
mod scenario;
mod snapshot;

pub use memory::Memory;
pub use reason::Reason;

use crate::batch::ObjectId;
use crate::error::Error;
use crate::plan::{Plan, PlanReader, Stats, View};
use attribution::find_affected_objects;
use estimate::DrawCountEstimate;
use reason::ReasonSet;
use snapshot::VisibleSnapshot;
use std::cmp::Reverse;

/// The draw counts of a view, and the reasons that split its draws. All draw counts include every pass and shadow map.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// The number of objects in the scene.
    pub objects: usize,
    /// The number of objects that pass the view's culling.
    pub visible_objects: usize,
    /// The number of draws that the view would have with [`Batching::Off`](crate::Batching::Off).
    pub unbatched_draws: usize,
    /// The number of draws in the plan.
    pub draws: usize,
    /// The part of `draws` that renders shadow maps.
    pub shadow_draws: usize,
    /// The number of draws that would remain if every reason were removed.
    pub fewest_draws: usize,
    /// The number of skeletons in the scene, visible or not.
    pub skeletons: usize,
    /// The number of skin matrices in the palettes of those skeletons.
    pub skin_matrices: usize,
    /// The GPU memory of the whole scene.
    pub memory: Memory,
    /// The reasons that cost at least one draw, most expensive first.
    pub costs: Vec<Cost>,
}

/// The draws that one reason costs, and the objects that cause it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Cost {
    /// The reason. [`Reason::advice`] describes the change that removes it.
    pub reason: Reason,
    /// The number of draws that this change saves if it is the only one.
    pub draws: usize,
    /// The number of draws that this change saves after all other changes. Objects that differ in two ways count only
    /// here, because one change alone does not batch them.
    #[doc(alias = "marginal_draws_saved")]
    pub draws_at_last: usize,
    /// True if the counts may be inexact, because they depend on the order of merging or on earlier frames.
    pub estimated: bool,
    /// All objects that must change. The list starts with one object from each of their draws.
    pub objects: Vec<ObjectId>,
    /// One object from each draw that needs no change, and that `objects` would join.
    #[doc(alias = "batch_targets")]
    pub joined: Vec<ObjectId>,
}

impl Plan<'_> {
    /// Explains the draw count of `view`. It can take as long as dozens of uncached plans, so call it on request and
    /// not in every frame.
    ///
    /// ```
    /// # use throng::{glam::vec3, *};
    /// let mut scene = Scene::new(Limits::default());
    /// let cube = scene.add_mesh(Mesh::cube(1.0))?;
    /// for color in [Color::WHITE, Color::BLACK] {
    ///     let material = scene.add_material(Material::lit(color))?;
    ///     scene.spawn(Object::new(cube, material).at(vec3(0.0, 0.0, -5.0)))?;
    /// }
    /// let view = View::new(Camera::perspective(1.0, 1.0));
    /// let report = scene.plan([&view])?.report(&view)?;
    /// assert_eq!((report.draws, report.costs[0].reason, report.costs[0].draws), (2, Reason::Material, 1));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::ViewNotPlanned`] if `view` is not in this plan.
    pub fn report(&self, view: &View) -> Result<Report, Error> {
        let PlanReader { scene, merger, .. } = &self.reader;
        let view_plan = self.reader.find_view(view)?;
        let mut stats = Stats::default();
        stats.add_view(view_plan, merger);

        let snapshot = VisibleSnapshot::new(scene, view_plan, merger.budget_bytes)?;
        let baselines = Baselines {
            planned_draw_count: stats.draw_calls,
            no_changes: DrawCountEstimate::new(&snapshot, ReasonSet::NONE)?,
            all_changes: DrawCountEstimate::new(&snapshot, ReasonSet::ALL)?,
        };

        let mut costs = Vec::new();
        for reason in baselines.collect_candidate_reasons(&snapshot).iter() {
            if let Some(cost) = baselines.compute_cost(reason, &snapshot)? {
                costs.push(cost);
            }
        }
        costs.sort_by_key(|cost| Reverse((cost.draws, cost.draws_at_last)));

        let skeletons = &scene.animation.skeletons;
        Ok(Report {
            objects: scene.spatial.object_count(),
            visible_objects: stats.visible_objects,
            unbatched_draws: baselines.no_changes.unbatched_draw_count,
            draws: stats.draw_calls,
            shadow_draws: view_plan.cascades().map(|(_, draws)| draws.len()).sum(),
            fewest_draws: baselines.all_changes.draw_count.min(stats.draw_calls),
            skeletons: skeletons.len(),
            skin_matrices: skeletons.values().map(|skeleton| skeleton.palette.used_entry_count()).sum(),
            memory: Memory::measure(scene, merger),
            costs,
        })
    }
}

/// The draw counts that the cost of each reason is measured against.
struct Baselines {
    /// The actual draw count, which can differ from that of `no_changes` because it depends on earlier frames.
    planned_draw_count: usize,
    no_changes: DrawCountEstimate,
    all_changes: DrawCountEstimate,
}

impl Baselines {
    /// The reasons that may cost a draw. Skipping the others saves two estimates each.
    fn collect_candidate_reasons(&self, snapshot: &VisibleSnapshot) -> ReasonSet {
        // Other changes can join bins into one with many copies, or leave a merge group too small.
        let indirect_reasons = ReasonSet::NONE.with(Reason::ManyCopies).with(Reason::FewMeshes);
        snapshot
            .differences
            .union(indirect_reasons)
            .union(self.no_changes.unmerged_reasons)
            .union(self.all_changes.unmerged_reasons)
    }

    /// Returns the cost of `reason`, or `None` if removing it saves no draw, either first or last.
    fn compute_cost(&self, reason: Reason, snapshot: &VisibleSnapshot) -> Result<Option<Cost>, Error> {
        let only_this_change = DrawCountEstimate::new(snapshot, ReasonSet::NONE.with(reason))?;
        let all_other_changes = DrawCountEstimate::new(snapshot, ReasonSet::ALL.without(reason))?;

        // The estimate cannot know which instances the budget rejected, so the actual count is more accurate.
        let is_budget_cost = reason == Reason::Capacity && self.no_changes.is_over_budget;
        let current_draw_count = if is_budget_cost { self.planned_draw_count } else { self.no_changes.draw_count };
        let saved_first = current_draw_count.saturating_sub(only_this_change.draw_count);
        let saved_last = all_other_changes.draw_count.saturating_sub(self.all_changes.draw_count);

        let affected = if saved_first > 0 {
            find_affected_objects(snapshot, reason, &self.no_changes, &only_this_change)
        } else if saved_last > 0 {
            find_affected_objects(snapshot, reason, &all_other_changes, &self.all_changes)
        } else {
            return Ok(None);
        };
        Ok(Some(Cost {
            reason,
            draws: saved_first,
            draws_at_last: saved_last,
            estimated: only_this_change.is_over_budget || current_draw_count != self.planned_draw_count,
            objects: affected.changed_objects,
            joined: affected.batch_targets,
        }))
    }
}
