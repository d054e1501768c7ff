//! The toolbar, which edits the viewport's settings.

use crate::window::viewport::{ColorMode, ViewportSettings};
use crate::window::widgets::show_combo_box;
use eframe::egui::{Button, DragValue, TextWrapMode, Ui};
use throng::{Batching, Culling};
use throng_wgpu::Tier;

const BATCHING_OPTIONS: [(Batching, &str); 4] = [
    (Batching::Auto, "Auto"),
    (Batching::Instancing, "Instancing"),
    (Batching::Merging, "Merging"),
    (Batching::Off, "Off"),
];
const CULLING_OPTIONS: [(Culling, &str); 3] =
    [(Culling::All, "All"), (Culling::Frustum, "Frustum"), (Culling::Off, "Off")];

/// `max_tier` is the highest tier that the device supports.
pub fn show_toolbar(ui: &mut Ui, settings: &mut ViewportSettings, max_tier: Tier) {
    show_debug_displays(ui, settings);
    ui.separator();
    show_renderer_modes(ui, settings, max_tier);
    ui.separator();

    ui.checkbox(&mut settings.is_throttling_enabled, "Throttling")
        .on_hover_text("Animates avatars that are small on screen at a lower rate.");
    let tolerance_field =
        DragValue::new(&mut settings.throttle_tolerance).range(0.1..=100.0).speed(0.05).max_decimals(1).suffix(" px");
    ui.add_enabled(settings.is_throttling_enabled, tolerance_field)
        .accessible_name("Tolerance")
        .on_hover_text("The maximum screen-space error of a vertex");
    ui.checkbox(&mut settings.has_shadows, "Shadows");
}

fn show_debug_displays(ui: &mut Ui, settings: &mut ViewportSettings) {
    let tooltip = "Colors objects by draw call, LOD level or animation rate.";
    show_labeled_combo_box(ui, "Color", tooltip, &mut settings.color_mode, &ColorMode::OPTIONS);

    show_toggle(ui, "Bounds", "The bounding spheres that culling tests", &mut settings.show_bounds);
    show_toggle(ui, "Portals", "Cells, and the portals between them", &mut settings.show_portals);
    let tooltip = "The occluders, as the CPU has rasterized them";
    show_toggle(ui, "Occlusion buffer", tooltip, &mut settings.show_occlusion_buffer);
    let tooltip = "Keeps culling with the current camera while you move";
    show_toggle(ui, "Freeze culling", tooltip, &mut settings.is_culling_frozen);
}

fn show_renderer_modes(ui: &mut Ui, settings: &mut ViewportSettings, max_tier: Tier) {
    let tier_options: &[(Tier, &str)] =
        if max_tier == Tier::Full { &[(Tier::Low, "Low"), (Tier::Full, "Full")] } else { &[(Tier::Low, "Low")] };
    let tooltip = "Low uses data textures, as on phones; Full uses storage buffers.";
    show_labeled_combo_box(ui, "Tier", tooltip, &mut settings.tier, tier_options);

    let tooltip = "How objects are combined into draws. It never changes the image.";
    show_labeled_combo_box(ui, "Batching", tooltip, &mut settings.batching, &BATCHING_OPTIONS);

    let tooltip = "All adds occlusion and portal culling to frustum culling.";
    show_labeled_combo_box(ui, "Culling", tooltip, &mut settings.culling, &CULLING_OPTIONS);
}

fn show_toggle(ui: &mut Ui, label: &str, tooltip: &str, is_enabled: &mut bool) {
    let button = Button::new(label).selected(*is_enabled).wrap_mode(TextWrapMode::Extend);
    if ui.add(button).on_hover_text(tooltip).clicked() {
        *is_enabled = !*is_enabled;
    }
}

fn show_labeled_combo_box<T: Copy + PartialEq>(
    ui: &mut Ui,
    label: &str,
    tooltip: &str,
    value: &mut T,
    options: &[(T, &str)],
) {
    const MIN_WIDTH: f32 = 160.0;

    // egui does not wrap a combo box to the next row automatically.
    if ui.available_size_before_wrap().x < MIN_WIDTH {
        ui.end_row();
    }
    ui.weak(label).on_hover_text(tooltip);
    show_combo_box(ui, label, value, options);
}
