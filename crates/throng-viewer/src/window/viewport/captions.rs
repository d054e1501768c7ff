//! The legends and captions in the top left corner of the viewport, which explain the active debug displays.

use super::coloring::{ColorMode, LegendEntry};
use super::settings::ViewportSettings;
use crate::window::scene::Session;
use crate::window::theme;
use crate::window::widgets::show_legend_entry;
use eframe::egui::{Align, Frame, Layout, Rect, TextureHandle, Ui, UiBuilder, vec2};
use throng::Culling;

const OCCLUSION_IMAGE_WIDTH: f32 = 256.0;
const PORTAL_LEGEND: [LegendEntry; 3] =
    [(theme::ACCENT, "Cell"), (theme::SUCCESS, "Open portal"), (theme::ERROR, "Closed portal")];

pub fn show_captions(
    ui: &mut Ui,
    viewport_rect: Rect,
    settings: &ViewportSettings,
    session: &Session,
    occlusion_texture: Option<&TextureHandle>,
) {
    let builder = UiBuilder::new().max_rect(viewport_rect.shrink(8.0)).layout(Layout::top_down(Align::Min));
    let ui = &mut ui.new_child(builder);
    ui.set_clip_rect(viewport_rect);

    let imported_file = session.loaded_scene.imported_file();
    match settings.color_mode {
        ColorMode::Shaded if imported_file.is_some_and(|file| file.loaded.library.glsl().next().is_some()) => {
            show_caption(ui, "GLSL materials use built-in shading here. Tools > Shaders draws them.");
        }
        ColorMode::Shaded => {}
        ColorMode::ByDraw => show_caption(ui, "Each draw call has its own color."),
        color_mode => show_legend(ui, color_mode.legend()),
    }

    if settings.is_culling_frozen {
        show_legend(ui, &[(theme::WARNING, "The culling camera is frozen. Move away to see what passes culling.")]);
    }

    if settings.show_bounds {
        if session.selection.is_some() {
            show_caption(ui, "The bounding spheres of the selection");
        } else {
            show_caption(ui, "The largest bounding spheres in view. Select an object to see its spheres.");
        }
    }

    if settings.show_portals {
        if session.loaded_scene.scene.cells().next().is_some() {
            show_legend(ui, &PORTAL_LEGEND);
        } else {
            show_caption(ui, "This scene has no cells or portals.");
        }
    }

    if settings.show_occlusion_buffer {
        match occlusion_texture {
            Some(texture) => show_card(ui, |ui| {
                ui.small("Occlusion buffer: lighter is nearer");
                let size = vec2(OCCLUSION_IMAGE_WIDTH, OCCLUSION_IMAGE_WIDTH / viewport_rect.aspect_ratio());
                ui.image((texture.id(), size));
                ui.add_space(4.0);
            }),
            None if settings.culling == Culling::All => {
                show_caption(ui, "No occluders: in this view they would cull too little to save time.");
            }
            None => show_caption(ui, "Occluders are drawn only while Culling is All."),
        }
    }
}

fn show_card(ui: &mut Ui, add_contents: impl FnOnce(&mut Ui)) {
    Frame::new().fill(theme::OVERLAY_BACKGROUND).corner_radius(4).inner_margin(vec2(8.0, 3.0)).show(ui, add_contents);
}

fn show_caption(ui: &mut Ui, text: &str) {
    show_card(ui, |ui| {
        ui.small(text);
    });
}

fn show_legend(ui: &mut Ui, entries: &[LegendEntry]) {
    show_card(ui, |ui| {
        ui.horizontal(|ui| {
            for &(color, label) in entries {
                show_legend_entry(ui, color, label);
            }
        });
    });
}
