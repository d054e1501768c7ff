//! An incremental search of the items' display names.

use super::rows::{Node, Row};
use crate::window::scene::SceneTree;
use std::fmt::Write;

const ITEMS_PER_STEP: usize = 50_000;
/// Further matches are counted, but not listed.
pub const MAX_RESULT_COUNT: usize = 10_000;

/// The progress and the results of one query. A name matches if it contains every word of the query, ignoring case.
#[derive(Default)]
pub struct Search {
    pub lowercase_query: String,
    pub results: Vec<Row>,
    pub match_count: usize,
    searched_item_count: usize,
}

impl Search {
    pub fn new(lowercase_query: String) -> Self {
        Self { lowercase_query, ..Self::default() }
    }

    pub fn is_complete(&self, tree: &SceneTree) -> bool {
        self.searched_item_count >= tree.items.len()
    }

    /// Searches the next `ITEMS_PER_STEP` items.
    pub fn run_step(&mut self, tree: &SceneTree) {
        let mut name = String::new();
        for (item_index, item) in tree.items.iter().enumerate().skip(self.searched_item_count).take(ITEMS_PER_STEP) {
            name.clear();
            _ = write!(name, "{item}");
            // The ASCII case avoids an allocation for each item.
            if name.is_ascii() {
                name.make_ascii_lowercase();
            } else {
                name = name.to_lowercase();
            }

            if self.lowercase_query.split_whitespace().all(|word| name.contains(word)) {
                if self.results.len() < MAX_RESULT_COUNT {
                    self.results.push(Row { node: Node::Item(item_index as u32), depth: 0 });
                }
                self.match_count += 1;
            }
            self.searched_item_count = item_index + 1;
        }
    }
}
