//! The colors, fonts and spacing of the user interface.

use eframe::egui::{Color32, Context, CornerRadius, FontId, Stroke, Style, TextStyle, Theme, Visuals, vec2};

pub const ACCENT: Color32 = Color32::from_rgb(0x5c, 0xa8, 0xff);
pub const HIGHLIGHT: Color32 = Color32::from_rgb(0xff, 0x9a, 0x1f);
pub const SUCCESS: Color32 = Color32::from_rgb(0x6f, 0xd0, 0x8c);
pub const WARNING: Color32 = Color32::from_rgb(0xf2, 0xc1, 0x4e);
pub const ERROR: Color32 = Color32::from_rgb(0xff, 0x7b, 0x72);
pub const PANEL_BACKGROUND: Color32 = Color32::from_rgb(0x24, 0x26, 0x2b);
/// The background of the menu bar, the status bar, text fields and plots.
pub const DARK_BACKGROUND: Color32 = Color32::from_rgb(0x19, 0x1a, 0x1e);
/// The translucent background of text that is drawn over the viewport.
pub const OVERLAY_BACKGROUND: Color32 = Color32::from_rgba_premultiplied(0x14, 0x15, 0x18, 0xe0);

/// Categorical colors that remain distinguishable with the common forms of color blindness.
pub const PALETTE: [Color32; 8] = [
    Color32::from_rgb(0x56, 0xb4, 0xe9),
    Color32::from_rgb(0x2f, 0xb8, 0x8a),
    Color32::from_rgb(0xf0, 0xe4, 0x42),
    Color32::from_rgb(0xe6, 0x9f, 0x00),
    Color32::from_rgb(0xe0, 0x5a, 0x3c),
    Color32::from_rgb(0xd9, 0x85, 0xb8),
    Color32::from_rgb(0x8f, 0x7c, 0xf0),
    Color32::from_rgb(0xa8, 0xb0, 0xbc),
];

pub fn apply_theme(context: &Context) {
    context.set_theme(Theme::Dark);
    context.style_mut_of(Theme::Dark, |style| {
        set_fonts_and_spacing(style);
        set_colors(&mut style.visuals);
        style.interaction.selectable_labels = false;

        // Each animation frame and each cursor blink repaints the whole window, which is slow without a GPU.
        style.animation_time = 0.0;
        style.visuals.text_cursor.blink = false;
    });
}

fn set_fonts_and_spacing(style: &mut Style) {
    style.text_styles.extend([
        (TextStyle::Body, FontId::proportional(13.5)),
        (TextStyle::Button, FontId::proportional(13.5)),
        (TextStyle::Small, FontId::proportional(11.5)),
        (TextStyle::Heading, FontId::proportional(17.0)),
        (TextStyle::Monospace, FontId::monospace(12.0)),
    ]);
    style.spacing.item_spacing = vec2(6.0, 4.0);
    style.spacing.button_padding = vec2(7.0, 2.0);
    style.spacing.interact_size.y = 20.0;
}

fn set_colors(visuals: &mut Visuals) {
    visuals.panel_fill = PANEL_BACKGROUND;
    visuals.window_fill = PANEL_BACKGROUND;
    visuals.extreme_bg_color = DARK_BACKGROUND;
    visuals.warn_fg_color = WARNING;
    visuals.error_fg_color = ERROR;
    visuals.hyperlink_color = ACCENT;
    visuals.weak_text_color = Some(Color32::from_rgb(0x98, 0x9e, 0xaa));
    visuals.selection.bg_fill = Color32::from_rgb(0x2b, 0x5a, 0x94);
    visuals.selection.stroke = Stroke::new(1.0, Color32::WHITE);
    visuals.slider_trailing_fill = true;
    visuals.indent_has_left_vline = false;

    let widgets = &mut visuals.widgets;
    for (widget, fill) in [
        (&mut widgets.inactive, Color32::from_rgb(0x38, 0x3b, 0x43)),
        (&mut widgets.hovered, Color32::from_rgb(0x48, 0x4b, 0x53)),
        (&mut widgets.open, Color32::from_rgb(0x42, 0x45, 0x4d)),
    ] {
        widget.bg_fill = fill;
        widget.weak_bg_fill = fill;
        widget.corner_radius = CornerRadius::same(3);
    }
    widgets.noninteractive.fg_stroke.color = Color32::from_rgb(0xd4, 0xd7, 0xde);
    widgets.noninteractive.bg_stroke.color = Color32::from_rgb(0x39, 0x3c, 0x44);
    widgets.inactive.fg_stroke.color = Color32::from_rgb(0xe2, 0xe5, 0xea);
}
