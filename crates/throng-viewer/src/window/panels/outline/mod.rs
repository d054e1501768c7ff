//! The outline: a searchable tree view of the scene's objects.
//!
//! It stays responsive for any scene size. Only the visible rows are laid out, long lists of siblings are grouped
//! into ranges, and a search is spread over several frames.

mod row_widget;
mod rows;
mod search;

use crate::common::stats::format_count;
use crate::window::scene::SceneTree;
use crate::window::widgets::{is_submitted, show_note};
use eframe::egui::style::ScrollAnimation;
use eframe::egui::{Align, Key, Modifiers, Rect, Response, ScrollArea, TextEdit, Ui, vec2};
use row_widget::{Expansion, ROW_HEIGHT, RowResponse, show_row};
use rows::{ExpandedNodes, Node, Row};
use search::{MAX_RESULT_COUNT, Search};
use std::ops::Range;
use std::time::Instant;

/// What the user has requested for the item with the given index.
pub enum OutlineAction {
    Select(u32),
    SelectAndFrame(u32),
}

/// The state of the outline for one session.
#[derive(Default)]
pub struct Outline {
    expanded_nodes: ExpandedNodes,
    /// The rows of the tree view, or `None` if they must be rebuilt.
    cached_rows: Option<Vec<Row>>,
    /// The contents of the search field.
    query: String,
    search: Search,
    /// The selected item that the tree view was last scrolled to.
    revealed_index: Option<u32>,
}

impl Outline {
    pub fn new(tree: &SceneTree) -> Self {
        Self { expanded_nodes: ExpandedNodes::new(tree), ..Self::default() }
    }

    /// Discards the rows and the search results. Call this after the scene has been reloaded.
    pub fn invalidate_rows(&mut self) {
        self.cached_rows = None;
        self.search = Search::default();
    }

    /// Shows the search field, and below it the search results if there is a query, or else the tree view.
    pub fn show(&mut self, ui: &mut Ui, tree: &SceneTree, selected_index: Option<u32>) -> Option<OutlineAction> {
        let search_field = self.show_search_field(ui);
        let is_searching = !self.search.lowercase_query.is_empty();
        let mut scroll_target = None;
        if is_searching {
            self.continue_search(ui, tree);
        } else {
            scroll_target = self.reveal_new_selection(tree, selected_index);
        }

        let mut action = None;
        if is_submitted(ui, &search_field) {
            action = self.search.results.first().and_then(|row| row.node.item_index()).map(OutlineAction::Select);
        }

        let tree_rows = self.cached_rows.get_or_insert_with(|| self.expanded_nodes.build_rows(tree));
        let rows = if is_searching { &self.search.results } else { &*tree_rows };
        let mut toggled_node = None;
        ui.spacing_mut().item_spacing.y = 0.0;
        let scroll_area = ScrollArea::vertical().id_salt(is_searching).auto_shrink(false);
        scroll_area.show_rows(ui, ROW_HEIGHT, rows.len(), |ui, visible_rows| {
            if let Some(item_index) = scroll_target {
                scroll_to_item(ui, rows, &visible_rows, item_index);
            }

            for row in &rows[visible_rows] {
                let item_index = row.node.item_index();
                let expansion = if is_searching || item_index.is_some_and(|_| tree.children(item_index).is_empty()) {
                    Expansion::Leaf
                } else if self.expanded_nodes.contains(&row.node) {
                    Expansion::Expanded
                } else {
                    Expansion::Collapsed
                };

                let RowResponse { response, is_on_arrow } = show_row(ui, tree, row, expansion, selected_index);
                if let Some(item_index) = item_index
                    && !is_on_arrow
                {
                    if response.double_clicked() {
                        action = Some(OutlineAction::SelectAndFrame(item_index));
                    } else if response.clicked() {
                        action = Some(OutlineAction::Select(item_index));
                    }
                } else if response.clicked() {
                    toggled_node = Some(row.node.clone());
                }
            }
        });

        if let Some(node) = toggled_node {
            self.expanded_nodes.toggle(node);
            self.cached_rows = None;
        }
        action
    }

    /// Shows the search field, and restarts the search if the query has changed.
    fn show_search_field(&mut self, ui: &mut Ui) -> Response {
        let text_edit = TextEdit::singleline(&mut self.query).hint_text("Search (Ctrl+F)").desired_width(f32::INFINITY);
        let response = ui.add(text_edit.margin(vec2(6.0, 3.0))).accessible_name("Search");
        if ui.input_mut(|input| input.consume_key(Modifiers::COMMAND, Key::F)) {
            response.request_focus();
        }

        let lowercase_query = self.query.trim().to_lowercase();
        if lowercase_query != self.search.lowercase_query {
            self.search = Search::new(lowercase_query);
            self.revealed_index = None;
        }
        response
    }

    /// Searches for up to half a frame time, and shows the number of matches.
    fn continue_search(&mut self, ui: &mut Ui, tree: &SceneTree) {
        const MAX_BUDGET_SECONDS: f32 = 0.05;

        let budget_seconds = ui.input(|input| input.stable_dt / 2.0).min(MAX_BUDGET_SECONDS);
        let start_time = Instant::now();
        self.search.run_step(tree);
        while !self.search.is_complete(tree) && start_time.elapsed().as_secs_f32() < budget_seconds {
            self.search.run_step(tree);
        }

        let match_count = format_count(self.search.match_count);
        if !self.search.is_complete(tree) {
            show_note(ui, format!("{match_count} found so far"));
            ui.request_repaint();
        } else if self.search.match_count > MAX_RESULT_COUNT {
            show_note(ui, format!("{match_count} found; the first {} are listed", format_count(MAX_RESULT_COUNT)));
        } else {
            show_note(ui, format!("{match_count} found"));
        }
    }

    /// If the selected item differs from the last revealed one, expands the path to it and returns its index.
    fn reveal_new_selection(&mut self, tree: &SceneTree, selected_index: Option<u32>) -> Option<u32> {
        let previous_index = std::mem::replace(&mut self.revealed_index, selected_index);
        let item_index = selected_index.filter(|_| previous_index != selected_index)?;
        self.expanded_nodes.reveal_item(tree, item_index);
        self.cached_rows = None;
        Some(item_index)
    }
}

/// Centers the row of an item in the scroll area, unless the row is already fully visible.
fn scroll_to_item(ui: &Ui, rows: &[Row], visible_rows: &Range<usize>, item_index: u32) {
    let Some(row_index) = rows.iter().position(|row| row.node == Node::Item(item_index)) else { return };
    // The first row and the last two rows that egui lays out can be clipped.
    let fully_visible_rows = visible_rows.start + 1..visible_rows.end.saturating_sub(2);
    if !fully_visible_rows.contains(&row_index) {
        let row_top = ui.cursor().min + vec2(0.0, (row_index as f32 - visible_rows.start as f32) * ROW_HEIGHT);
        let row_rect = Rect::from_min_size(row_top, vec2(1.0, ROW_HEIGHT));
        ui.scroll_to_rect_animation(row_rect, Some(Align::Center), ScrollAnimation::none());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::window::scene::ItemDescriptor;
    use throng::{Limits, Object, Scene};

    /// Creates a tree whose roots are named `Group 1` to `Group 120001`.
    fn create_flat_tree() -> SceneTree {
        let mut scene = Scene::new(Limits::default());
        let objects = scene.spawn_many((0..120_001).map(|_| Object::default())).unwrap();
        let descriptors = objects.into_iter().map(|object| ItemDescriptor { object, name: None, node_index: None });
        SceneTree::new(&scene, descriptors.collect()).unwrap()
    }

    #[test]
    fn long_sibling_list_is_grouped_into_ranges() {
        let tree = create_flat_tree();
        let mut expanded_nodes = ExpandedNodes::new(&tree);
        assert_eq!(expanded_nodes.build_rows(&tree).len(), 121);

        expanded_nodes.reveal_item(&tree, 77_777);
        let rows = expanded_nodes.build_rows(&tree);
        assert_eq!(rows.len(), 1121);
        assert!(rows.contains(&Row { node: Node::Item(77_777), depth: 1 }));
    }

    #[test]
    fn reselected_item_is_revealed_again() {
        let tree = create_flat_tree();
        let mut outline = Outline::new(&tree);
        let selections = [Some(500), Some(500), None, Some(500)];
        let scroll_targets = selections.map(|selected_index| outline.reveal_new_selection(&tree, selected_index));
        assert_eq!(scroll_targets, [Some(500), None, None, Some(500)]);
    }

    #[test]
    fn search_accumulates_matches_over_several_steps() {
        let tree = create_flat_tree();
        let mut search = Search::new("12000 group".into());
        // The first step finds 12000, the second finds nothing, and the third finds 112000, 120000 and 120001.
        for expected_count in [1, 1, 4] {
            search.run_step(&tree);
            assert_eq!(search.match_count, expected_count);
        }
    }
}
