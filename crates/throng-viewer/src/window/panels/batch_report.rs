//! The Batch report tab, which lists the reasons why the visible objects need more than one draw call.

use crate::common::stats::{format_byte_count, format_count};
use crate::window::scene::{LoadedScene, SceneTree, Session};
use crate::window::theme;
use anyhow::Result;
use eframe::egui::{Align, Grid, Layout, ProgressBar, RichText, ScrollArea, Ui, vec2};
use std::collections::HashSet;
use throng::{Batching, Cost, Culling, ObjectId, Report};

/// The maximum number of object links in one list.
const MAX_LINK_COUNT: usize = 8;
/// The number of objects that are searched for distinct names. Many objects can have the same name.
const MAX_SEARCHED_OBJECTS: usize = 100 * MAX_LINK_COUNT;
/// The number of ancestors that are searched for a name to qualify an object's name with.
const MAX_SEARCHED_ANCESTORS: usize = 64;
/// For a scene with more objects the report is too slow to recompute automatically.
const MAX_AUTO_UPDATE_OBJECTS: usize = 20_000;

/// The inputs whose change makes a report outdated. Camera movement does not.
#[derive(Clone, Copy, PartialEq)]
struct ReportInputs {
    scene_revision: u64,
    batching: Batching,
    culling: Culling,
    has_shadows: bool,
}

/// The most recently computed report.
#[derive(Default)]
pub struct BatchReportTab {
    report: Option<Report>,
    /// The inputs of `report`. `None` forces a new report.
    inputs: Option<ReportInputs>,
    is_outdated: bool,
}

impl BatchReportTab {
    /// Computes a report of the current view if one was requested, or if the report is outdated and the scene is small.
    pub fn update(&mut self, ui: &Ui, session: &mut Session) -> Result<()> {
        let LoadedScene { scene, view, .. } = &mut session.loaded_scene;
        let current_inputs = ReportInputs {
            scene_revision: session.scene_revision,
            batching: view.batching,
            culling: view.culling,
            has_shadows: view.shadows.is_some(),
        };
        self.is_outdated = self.inputs.is_some_and(|inputs| inputs != current_inputs);

        if self.inputs.is_none() || (self.is_outdated && scene.objects().len() <= MAX_AUTO_UPDATE_OBJECTS) {
            self.inputs = Some(current_inputs);
            self.is_outdated = false;
            self.report = Some(scene.plan([&*view])?.report(view)?);
            ui.request_repaint();
        }
        Ok(())
    }

    /// Shows the report, and returns the index of the item whose link was clicked.
    pub fn show(&mut self, ui: &mut Ui, tree: &SceneTree) -> Option<u32> {
        let report = self.report.as_ref()?;
        let summary_size = vec2(220.0, ui.available_height());
        let mut clicked_item_index = None;
        ui.horizontal_top(|ui| {
            ui.allocate_ui_with_layout(summary_size, Layout::top_down(Align::Min), |ui| {
                show_totals(ui, report);
                ui.horizontal(|ui| {
                    if ui.button("Count again").on_hover_text("Recomputes the report for the current view.").clicked() {
                        self.inputs = None;
                    }
                    if self.is_outdated {
                        ui.colored_label(theme::WARNING, "Out of date");
                    }
                });
            });
            ui.separator();
            ui.vertical(|ui| show_costs(ui, tree, report, &mut clicked_item_index));
        });
        clicked_item_index
    }
}

fn show_totals(ui: &mut Ui, report: &Report) {
    Grid::new("totals").min_row_height(16.0).spacing([12.0, 2.0]).show(ui, |ui| {
        for (label, value) in [
            ("Draws without batching", format_count(report.unbatched_draws)),
            ("Draws with batching", format_count(report.draws)),
            ("   of them in shadow maps", format_count(report.shadow_draws)),
            ("With every change", format_count(report.fewest_draws)),
            ("Skin matrices", format_count(report.skin_matrices)),
            ("Memory", format_byte_count(report.memory.total())),
        ] {
            ui.weak(label);
            ui.strong(value);
            ui.end_row();
        }
    });
}

/// Lists each reason for additional draws, with its cause, its remedy and the affected objects.
fn show_costs(ui: &mut Ui, tree: &SceneTree, report: &Report, clicked_item_index: &mut Option<u32>) {
    ui.spacing_mut().item_spacing.y = 2.0;
    ui.spacing_mut().interact_size.y = 16.0;
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        for cost in &report.costs {
            ui.horizontal(|ui| show_cost_heading(ui, cost, report.draws));
            ui.label(RichText::new(cost.reason.cause()).weak());
            ui.label(cost.reason.advice());
            show_object_links(ui, tree, "Change", &cost.objects, clicked_item_index);
            show_object_links(ui, tree, "to join", &cost.joined, clicked_item_index);
            ui.separator();
        }
        if report.costs.is_empty() {
            ui.label("No change to materials or settings would save a draw.");
        }
    });
}

fn show_cost_heading(ui: &mut Ui, cost: &Cost, total_draw_count: usize) {
    let fraction = cost.draws as f32 / total_draw_count.max(1) as f32;
    let bar = ProgressBar::new(fraction).corner_radius(2).fill(theme::WARNING);
    ui.add(bar.desired_width(70.0).desired_height(8.0)).accessible_name("Fraction of the draws");
    ui.strong(cost.reason.name());

    let qualifier = if cost.estimated { "about " } else { "" };
    let noun = if cost.draws == 1 { "draw" } else { "draws" };
    ui.label(format!("costs {qualifier}{} {noun}", format_count(cost.draws)));
    if cost.draws != cost.draws_at_last {
        ui.weak(format!("({} once the other changes are made)", format_count(cost.draws_at_last)));
    }
}

/// Shows links to the first few `objects` that have distinct names.
fn show_object_links(
    ui: &mut Ui,
    tree: &SceneTree,
    label: &str,
    objects: &[ObjectId],
    clicked_item_index: &mut Option<u32>,
) {
    let mut distinct_names = HashSet::new();
    let links: Vec<(u32, String)> = objects
        .iter()
        .take(MAX_SEARCHED_OBJECTS)
        .filter_map(|&id| tree.find_item_index(id))
        .map(|item_index| (item_index, format_qualified_name(tree, item_index)))
        .filter(|(_, name)| distinct_names.insert(name.clone()))
        .take(MAX_LINK_COUNT)
        .collect();
    if links.is_empty() {
        return;
    }

    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 12.0;
        ui.weak(label);
        for (item_index, name) in &links {
            // No-break spaces keep each name on one line.
            if ui.link(name.replace(' ', "\u{a0}")).clicked() {
                *clicked_item_index = Some(*item_index);
            }
        }
        if objects.len() > links.len() {
            ui.weak(format!("and {} more", format_count(objects.len() - links.len())));
        }
    });
}

/// Returns an item's name. If the tree has several roots, it is prefixed with that of the outermost named ancestor.
fn format_qualified_name(tree: &SceneTree, item_index: u32) -> String {
    let item = tree.item(item_index);
    let ancestor_indices = tree.path_to_root(item_index).skip(1).take(MAX_SEARCHED_ANCESTORS);
    match ancestor_indices.filter_map(|index| tree.item(index).name.as_ref()).last() {
        Some(ancestor_name) if tree.children(None).len() > 1 => format!("{ancestor_name}/{item}"),
        _ => item.to_string(),
    }
}
