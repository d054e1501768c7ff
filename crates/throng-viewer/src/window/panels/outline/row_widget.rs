//! Paints one row of the outline: its expand arrow, its icon and its label.

use super::rows::{Node, Row};
use crate::common::stats::format_count;
use crate::window::scene::{ItemKind, SceneTree};
use crate::window::theme::PALETTE;
use eframe::egui::{
    Align2, Color32, Painter, Pos2, Response, Role, Sense, Shape, Stroke, TextStyle, Ui, WidgetInfo, vec2,
};

pub const ROW_HEIGHT: f32 = 20.0;
const INDENT_WIDTH: f32 = 12.0;
const ARROW_HALF_WIDTH: f32 = 8.0;

// The polygons' vertices are offsets from their centers, in egui points.
const EXPANDED_ARROW: &[[f32; 2]] = &[[-4.0, -2.5], [4.0, -2.5], [0.0, 3.5]];
const COLLAPSED_ARROW: &[[f32; 2]] = &[[-2.5, -4.0], [3.5, 0.0], [-2.5, 4.0]];
const MESH_ICON: &[[f32; 2]] = &[[0.0, -5.0], [4.5, -2.5], [4.5, 2.5], [0.0, 5.0], [-4.5, 2.5], [-4.5, -2.5]];
const LOD_GROUP_ICON: &[[f32; 2]] = &[[0.0, -5.0], [5.0, 4.0], [-5.0, 4.0]];
const SKELETON_ICON: &[[f32; 2]] = &[[0.0, -6.0], [3.5, -2.0], [0.0, 6.0], [-3.5, -2.0]];

/// Which arrow a row has.
#[derive(Clone, Copy, PartialEq)]
pub enum Expansion {
    Leaf,
    Collapsed,
    Expanded,
}

/// The user's interaction with a row.
pub struct RowResponse {
    pub response: Response,
    /// Whether the pointer is on the row's arrow, or to the left of it.
    pub is_on_arrow: bool,
}

pub fn show_row(
    ui: &mut Ui,
    tree: &SceneTree,
    row: &Row,
    expansion: Expansion,
    selected_index: Option<u32>,
) -> RowResponse {
    let is_selected = selected_index.is_some() && row.node.item_index() == selected_index;
    let label = format_label(tree, &row.node);
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::CLICK);
    response.widget_info(|| WidgetInfo::selected(Role::TreeItem, true, is_selected, &label));

    let painter = ui.painter_at(rect);
    let visuals = ui.visuals();
    if is_selected {
        painter.rect_filled(rect, 3.0, visuals.selection.bg_fill);
    } else if response.hovered() {
        painter.rect_filled(rect, 3.0, visuals.widgets.inactive.bg_fill);
    }

    let indent = (INDENT_WIDTH * row.depth as f32).min(rect.width() / 2.0);
    let arrow_center = rect.left_center() + vec2(ARROW_HALF_WIDTH + indent, 0.0);
    match expansion {
        Expansion::Expanded => paint_polygon(&painter, arrow_center, EXPANDED_ARROW, visuals.weak_text_color()),
        Expansion::Collapsed => paint_polygon(&painter, arrow_center, COLLAPSED_ARROW, visuals.weak_text_color()),
        Expansion::Leaf => {}
    }

    let icon_center = arrow_center + vec2(14.0, 0.0);
    let font = TextStyle::Body.resolve(ui.style());
    if let Some(item_index) = row.node.item_index() {
        paint_icon(&painter, icon_center, tree.item(item_index).kind);
        let color = if is_selected { Color32::WHITE } else { visuals.text_color() };
        painter.text(icon_center + vec2(10.0, 0.0), Align2::LEFT_CENTER, label, font, color);
    } else {
        painter.text(icon_center - vec2(5.0, 0.0), Align2::LEFT_CENTER, label, font, visuals.weak_text_color());
    }

    let is_on_arrow = expansion != Expansion::Leaf
        && response.interact_pointer_pos().is_some_and(|position| position.x < arrow_center.x + ARROW_HALF_WIDTH);
    RowResponse { response, is_on_arrow }
}

/// A range is labeled with the 1-based numbers of its first and last siblings.
fn format_label(tree: &SceneTree, node: &Node) -> String {
    match node {
        Node::Item(item_index) => tree.item(*item_index).to_string(),
        Node::SiblingRange { offsets, first_child_offset } => {
            let first_number = offsets.start - first_child_offset + 1;
            let last_number = offsets.end - first_child_offset;
            format!("{} to {}", format_count(first_number), format_count(last_number))
        }
    }
}

fn paint_icon(painter: &Painter, center: Pos2, kind: ItemKind) {
    match kind {
        ItemKind::Group => _ = painter.circle_stroke(center, 4.0, (1.2, PALETTE[7])),
        ItemKind::Mesh => paint_polygon(painter, center, MESH_ICON, PALETTE[0]),
        ItemKind::LodGroup => paint_polygon(painter, center, LOD_GROUP_ICON, PALETTE[1]),
        ItemKind::Skeleton => paint_polygon(painter, center, SKELETON_ICON, PALETTE[3]),
    }
}

fn paint_polygon(painter: &Painter, center: Pos2, vertex_offsets: &[[f32; 2]], color: Color32) {
    let vertices = vertex_offsets.iter().map(|&[x, y]| center + vec2(x, y)).collect();
    painter.add(Shape::convex_polygon(vertices, color, Stroke::NONE));
}
