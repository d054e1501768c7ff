//! Lays out the viewport and the panels of an open scene.

use super::panels::dock::Dock;
use super::panels::inspector::show_inspector;
use super::panels::messages::Notifications;
use super::panels::outline::{Outline, OutlineAction};
use super::panels::shader_window::ShaderWindow;
use super::panels::timeline::show_timeline;
use super::panels::toolbar::show_toolbar;
use super::scene::Session;
use super::theme;
use super::viewport::Viewport;
use super::widgets::{allocate_clipped_child, panel_size_range};
use crate::common::stats::format_count;
use eframe::egui::{CentralPanel, Frame, Panel, Rect, ScrollArea, Ui, vec2};
use throng_wgpu::Renderer;

/// The state of the viewport and the panels, which outlives any one session.
pub struct Workspace {
    pub viewport: Viewport,
    pub outline: Outline,
    pub dock: Dock,
    pub shader_window: ShaderWindow,
}

impl Workspace {
    pub fn new(viewport: Viewport) -> Self {
        Self { viewport, outline: Outline::default(), dock: Dock::default(), shader_window: ShaderWindow::default() }
    }

    /// Discards the state of the previous session. `renderer` has been warmed up for the scene of `session`.
    pub fn reset_for_session(&mut self, session: &Session, renderer: Renderer) {
        self.viewport.reset(renderer);
        self.shader_window.reset();
        self.dock.reset();
        self.outline = Outline::new(&session.loaded_scene.tree);
    }

    /// Fills `ui` with the panels and the viewport, and returns the viewport's rectangle.
    pub fn show(&mut self, ui: &mut Ui, session: &mut Session, notifications: &mut Notifications) -> Rect {
        let total_width = ui.available_width();
        let frame = Frame::new().fill(theme::PANEL_BACKGROUND).inner_margin(vec2(8.0, 6.0));

        Panel::top("toolbar").frame(frame).show(ui, |ui| {
            let max_tier = self.viewport.renderer.gpu.tier;
            ui.horizontal_wrapped(|ui| show_toolbar(ui, &mut self.viewport.settings, max_tier));
        });

        let outline_panel = Panel::left("outline").frame(frame).default_size(230.0);
        outline_panel.size_range(panel_size_range(170.0, 0.25 * total_width)).show(ui, |ui| {
            self.show_outline(ui, session);
        });

        let inspector_panel = Panel::right("inspector").frame(frame).default_size(350.0);
        inspector_panel.size_range(panel_size_range(310.0, 0.38 * total_width)).show(ui, |ui| {
            ui.horizontal(|ui| ui.strong("Inspector"));
            ScrollArea::vertical().auto_shrink(false).show(&mut allocate_clipped_child(ui), |ui| {
                notifications.report_error(show_inspector(ui, session));
            });
        });

        if let Some(item_index) = self.dock.show(ui, frame, session) {
            session.select_item(Some(item_index));
        }
        Panel::bottom("timeline").frame(frame).show(ui, |ui| {
            ui.horizontal(|ui| notifications.report_error(show_timeline(ui, session)));
        });

        let viewport_panel = CentralPanel::no_frame().show(ui, |ui| {
            if let Some(profile) = self.viewport.show(ui, session) {
                self.dock.frame_history.push(ui.input(|input| input.time), profile);
            }
        });
        notifications.report_error(self.dock.update_report(ui, session));

        match self.shader_window.show(ui.ctx(), session) {
            Ok(Some(message)) => notifications.report_success(ui.ctx(), message.into()),
            Ok(None) => {}
            Err(error) => notifications.report_error(Err(error)),
        }
        viewport_panel.response.rect
    }

    fn show_outline(&mut self, ui: &mut Ui, session: &mut Session) {
        let tree = &session.loaded_scene.tree;
        ui.horizontal(|ui| {
            ui.strong("Outline");
            ui.weak(format_count(tree.items.len()));
        });

        match self.outline.show(ui, tree, session.selected_item_index()) {
            Some(OutlineAction::Select(item_index)) => session.select_item(Some(item_index)),
            Some(OutlineAction::SelectAndFrame(item_index)) => {
                session.select_item(Some(item_index));
                self.viewport.frame_selection();
            }
            None => {}
        }
    }
}
