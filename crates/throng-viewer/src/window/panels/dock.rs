//! The tabbed panel below the viewport.

use super::batch_report::BatchReportTab;
use super::frame_history::FrameHistory;
use super::performance::show_performance;
use crate::window::scene::Session;
use crate::window::theme;
use crate::window::widgets::{allocate_clipped_child, panel_size_range};
use anyhow::Result;
use eframe::egui::{Frame, Label, Panel, RichText, ScrollArea, Ui};
use std::fmt::Display;

#[derive(Clone, Copy, Default, PartialEq)]
enum Tab {
    #[default]
    Performance,
    BatchReport,
    Warnings,
}

/// The state of the panel and of its tabs.
#[derive(Default)]
pub struct Dock {
    pub frame_history: FrameHistory,
    batch_report: BatchReportTab,
    active_tab: Tab,
    /// Whether only the tab bar is shown.
    is_collapsed: bool,
}

impl Dock {
    /// Discards the data of the previous session.
    pub fn reset(&mut self) {
        self.frame_history = FrameHistory::default();
        self.batch_report = BatchReportTab::default();
    }

    /// Recomputes the batch report if it is visible and outdated. Call this after the viewport has updated the view.
    pub fn update_report(&mut self, ui: &Ui, session: &mut Session) -> Result<()> {
        if self.active_tab == Tab::BatchReport && !self.is_collapsed {
            self.batch_report.update(ui, session)?;
        }
        Ok(())
    }

    /// Shows the panel, and returns the index of an item that the user has clicked in the batch report.
    pub fn show(&mut self, ui: &mut Ui, frame: Frame, session: &Session) -> Option<u32> {
        let warnings = session.loaded_scene.imported_file().map_or(&[][..], |file| &file.loaded.warnings);
        let is_collapsed = self.is_collapsed;
        // The collapsed panel has a different id, so that egui remembers the height of the expanded one.
        let panel = if is_collapsed {
            Panel::bottom("tabs")
        } else {
            let size_range = panel_size_range(160.0, 0.5 * ui.available_height());
            Panel::bottom("dock").resizable(true).default_size(190.0).size_range(size_range)
        };

        let mut clicked_item_index = None;
        panel.frame(frame).show(ui, |ui| {
            ui.horizontal(|ui| self.show_tab_bar(ui, warnings.len()));
            if is_collapsed {
                return;
            }

            let ui = &mut allocate_clipped_child(ui);
            match self.active_tab {
                Tab::Performance => show_performance(ui, &self.frame_history),
                Tab::BatchReport => clicked_item_index = self.batch_report.show(ui, &session.loaded_scene.tree),
                Tab::Warnings => show_warnings(ui, warnings),
            }
        });
        clicked_item_index
    }

    /// A click on the open tab collapses the panel, and a click on any other tab opens that tab.
    fn show_tab_bar(&mut self, ui: &mut Ui, warning_count: usize) {
        let warnings_label = match warning_count {
            0 => RichText::new("Warnings"),
            _ => RichText::new(format!("Warnings: {warning_count}")).color(theme::WARNING),
        };
        for (tab, label) in [
            (Tab::Performance, RichText::new("Performance")),
            (Tab::BatchReport, RichText::new("Batch report")),
            (Tab::Warnings, warnings_label),
        ] {
            let is_open = self.active_tab == tab && !self.is_collapsed;
            if ui.selectable_label(is_open, label).clicked() {
                self.active_tab = tab;
                self.is_collapsed = is_open;
            }
        }
    }
}

fn show_warnings(ui: &mut Ui, warnings: &[impl Display]) {
    if warnings.is_empty() {
        ui.weak("The import produced no warnings.");
        return;
    }
    ScrollArea::both().auto_shrink(false).show_rows(ui, 16.0, warnings.len(), |ui, visible_rows| {
        for warning in &warnings[visible_rows] {
            ui.add(Label::new(warning.to_string()).extend());
        }
    });
}
