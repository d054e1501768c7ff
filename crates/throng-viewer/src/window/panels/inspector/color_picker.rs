//! An HSV color picker. It replaces egui's picker, which has a button whose icon is missing from the built-in fonts.

use eframe::egui::ecolor::HsvaGamma;
use eframe::egui::{Button, Color32, Mesh, Popup, PopupCloseBehavior, Role, Sense, Ui, Vec2, WidgetInfo, vec2};

const PICKER_WIDTH: f32 = 200.0;
const SATURATION_VALUE_HEIGHT: f32 = 160.0;
const SLIDER_HEIGHT: f32 = 14.0;

/// Shows a swatch that opens the picker for the property `name`. Returns whether `color` has changed.
pub fn show_color_button(ui: &mut Ui, name: &str, color: &mut HsvaGamma) -> bool {
    let previous = *color;
    let opaque = HsvaGamma { a: 1.0, ..previous };
    let swatch = Button::new("").fill(opaque).min_size(vec2(44.0, 20.0));
    let response = ui.add(swatch).accessible_name(format!("Pick {name}"));

    Popup::menu(&response).close_behavior(PopupCloseBehavior::CloseOnClickOutside).show(|ui| {
        ui.spacing_mut().item_spacing.y = 8.0;

        let shade_gradient = |uv: Vec2| HsvaGamma { s: uv.x, v: 1.0 - uv.y, ..opaque };
        let marker = vec2(previous.s, 1.0 - previous.v);
        if let Some(uv) = show_gradient(ui, "Saturation and value", SATURATION_VALUE_HEIGHT, marker, shade_gradient) {
            *color = HsvaGamma { a: previous.a, ..shade_gradient(uv) };
        }

        let hue_gradient = |uv: Vec2| HsvaGamma { h: uv.x, s: 1.0, v: 1.0, a: 1.0 };
        if let Some(uv) = show_gradient(ui, "Hue", SLIDER_HEIGHT, vec2(previous.h, 0.5), hue_gradient) {
            color.h = uv.x;
        }

        let alpha_gradient = |uv: Vec2| HsvaGamma { a: uv.x, ..opaque };
        if let Some(uv) = show_gradient(ui, "Alpha", SLIDER_HEIGHT, vec2(previous.a, 0.5), alpha_gradient) {
            color.a = uv.x;
        }
    });
    *color != previous
}

/// Shows a draggable rectangle that is filled with `gradient`, with a marker at `marker_uv`. Returns the pointer's
/// position while it is pressed. All positions range from (0, 0) at the top left to (1, 1) at the bottom right.
fn show_gradient(
    ui: &mut Ui,
    name: &str,
    height: f32,
    marker_uv: Vec2,
    gradient: impl Fn(Vec2) -> HsvaGamma,
) -> Option<Vec2> {
    /// A multiple of 6, so that the corners of the piecewise linear hue gradient coincide with vertices.
    const CELLS_PER_SIDE: u32 = 12;
    const VERTICES_PER_ROW: u32 = CELLS_PER_SIDE + 1;

    let (rect, response) = ui.allocate_exact_size(vec2(PICKER_WIDTH, height), Sense::DRAG);
    response.widget_info(|| WidgetInfo::labeled(Role::Slider, true, name));

    let mut mesh = Mesh::default();
    for row in 0..=CELLS_PER_SIDE {
        for column in 0..=CELLS_PER_SIDE {
            let uv = vec2(column as f32, row as f32) / CELLS_PER_SIDE as f32;
            mesh.colored_vertex(rect.lerp_inside(uv), gradient(uv).into());
            if row > 0 && column > 0 {
                let bottom_right = row * VERTICES_PER_ROW + column;
                let top_right = bottom_right - VERTICES_PER_ROW;
                mesh.add_triangle(bottom_right, bottom_right - 1, top_right);
                mesh.add_triangle(bottom_right - 1, top_right, top_right - 1);
            }
        }
    }
    ui.painter().add(mesh);

    let marker_position = rect.lerp_inside(marker_uv);
    ui.painter().circle_stroke(marker_position, 6.0, (1.5, Color32::BLACK));
    ui.painter().circle_stroke(marker_position, 4.5, (1.5, Color32::WHITE));

    let pointer_position = rect.clamp(response.interact_pointer_pos()?);
    Some((pointer_position - rect.min) / rect.size())
}
