//! The shader window, which provides `throng shader` for the GLSL materials of the open scene, with a preview.

mod conversion_editor;
mod preview;

use crate::window::job::Job;
use crate::window::scene::{ImportedFile, Session};
use crate::window::theme;
use crate::window::widgets::{show_alert, show_labeled_row, show_note, show_section};
use anyhow::{Context as _, Result};
use conversion_editor::ConversionEditor;
use eframe::egui::{
    Button, CentralPanel, ComboBox, Context, Frame, Panel, ScrollArea, TextureHandle, Ui, Window, vec2,
};
use preview::{PreviewImage, start_preview_job};
use throng_glsl::Options;
use throng_gltf::Glsl;

/// The state of the shader window.
#[derive(Default)]
pub struct ShaderWindow {
    is_open: bool,
    /// The index of the selected material among the scene's GLSL materials.
    material_index: usize,
    /// The scene revision that `editor` and the preview belong to.
    scene_revision: Option<u64>,
    /// The editor of the selected material, or the error from reading its files. `None` makes the next frame read them.
    editor: Option<Result<ConversionEditor>>,
    preview_job: Option<Job<PreviewImage>>,
    preview_texture: Option<TextureHandle>,
    preview_captions: Vec<String>,
    /// The error of the latest preview job. While it is set, `preview_texture` is outdated.
    preview_error: Option<String>,
    needs_preview: bool,
}

impl ShaderWindow {
    pub fn toggle(&mut self) {
        self.is_open = !self.is_open;
    }

    /// Discards the state of the previous session.
    pub fn reset(&mut self) {
        *self = Self { is_open: self.is_open, ..Self::default() };
    }

    /// Shows the window if it is open. Returns a success message if shader files were written in this frame.
    pub fn show(&mut self, context: &Context, session: &Session) -> Result<Option<&'static str>> {
        let max_size = context.content_rect().size() - vec2(40.0, 120.0);
        let mut is_open = self.is_open;
        let mut result = Ok(None);
        Window::new("Shaders")
            .open(&mut is_open)
            .collapsible(false)
            .default_pos([120.0, 80.0])
            .default_size(vec2(980.0, 690.0).min(max_size))
            .show(context, |ui| result = self.show_contents(ui, session));
        self.is_open = is_open;
        result
    }

    fn show_contents(&mut self, ui: &mut Ui, session: &Session) -> Result<Option<&'static str>> {
        let imported_file = session.loaded_scene.imported_file();
        let Some(file) = imported_file.filter(|file| file.loaded.library.glsl().next().is_some()) else {
            ui.label("This window converts GLSL ES shaders for dynamic batching. This scene has no GLSL material.");
            ui.weak("A scene file declares one like this:");
            ui.monospace("[materials.dial.glsl]\nvertex = \"dial.vert\"\nfragment = \"dial.frag\"");
            return Ok(None);
        };

        let materials: Vec<&Glsl> = file.loaded.library.glsl().map(|(_, glsl)| glsl).collect();
        self.material_index = self.material_index.min(materials.len() - 1);
        if self.scene_revision != Some(session.scene_revision) {
            self.scene_revision = Some(session.scene_revision);
            self.editor = None;
            self.needs_preview = true;
        }
        if self.editor.is_none() {
            self.editor = Some(ConversionEditor::new(materials[self.material_index], &file.property_names));
        }
        self.update_preview(ui, session);

        let previous_material_index = self.material_index;
        let frame = Frame::new().inner_margin(6);
        Panel::left("settings").exact_size(330.0).resizable(false).frame(frame).show(ui, |ui| {
            ScrollArea::vertical().auto_shrink(false).show(ui, |ui| self.show_side_panel(ui, file, &materials));
        });
        let result = CentralPanel::no_frame().frame(frame).show(ui, |ui| self.show_main_panel(ui)).inner;

        // The files are read again after any attempt to write them.
        if self.material_index != previous_material_index || !matches!(result, Ok(None)) {
            self.editor = None;
        }
        result
    }

    /// Takes the result of a completed preview job, and starts a new job if one is needed.
    fn update_preview(&mut self, ui: &Ui, session: &Session) {
        match Job::take_result(&mut self.preview_job) {
            Some(Ok(PreviewImage { image, captions })) => {
                self.preview_texture = Some(ui.load_texture("preview", image, Default::default()));
                self.preview_captions = captions;
                self.preview_error = None;
            }
            Some(Err(error)) => self.preview_error = Some(format!("{error:#}")),
            None => {}
        }

        if self.needs_preview && self.preview_job.is_none() {
            self.needs_preview = false;
            let options = match &self.editor {
                Some(Ok(editor)) => &editor.options,
                _ => &Options::default(),
            };
            self.preview_job = start_preview_job(ui.ctx(), session, options.form, options.count);
        }
    }

    /// Shows the material list, the conversion options and the preview.
    fn show_side_panel(&mut self, ui: &mut Ui, file: &ImportedFile, materials: &[&Glsl]) {
        // A material's location in the scene file is the key `materials.NAME.glsl`.
        let material_name =
            |index: usize| materials[index].location.item.trim_start_matches("materials.").trim_end_matches(".glsl");
        show_labeled_row(ui, "Material", |ui| {
            let combo_box = ComboBox::from_id_salt("material").truncate();
            combo_box.show_index(ui, &mut self.material_index, materials.len(), material_name);
        });

        if let Some(Ok(editor)) = &mut self.editor {
            editor.show_options(ui, &file.property_names);
        }
        show_section(ui, "Preview on OpenGL ES", |ui| self.show_preview(ui));
    }

    fn show_preview(&mut self, ui: &mut Ui) {
        if let Some(texture) = &self.preview_texture {
            let width = ui.available_width();
            ui.image((texture.id(), vec2(width, width / texture.aspect_ratio())));
        }
        for caption in &self.preview_captions {
            show_note(ui, caption);
        }

        let is_rendering = self.preview_job.is_some();
        let button = Button::new(if is_rendering { "Drawing…" } else { "Draw from the viewport's camera" });
        if ui.add_enabled(!is_rendering, button).clicked() {
            self.needs_preview = true;
        }
    }

    /// Shows errors and the proposed change. Returns a success message if the change was written.
    fn show_main_panel(&self, ui: &mut Ui) -> Result<Option<&'static str>> {
        match &self.editor {
            Some(Ok(editor)) => {
                if let Some(error) = &self.preview_error {
                    show_alert(ui, theme::ERROR, error.trim_end());
                }
                editor.show_change(ui).context("cannot write the shaders")
            }
            Some(Err(error)) => {
                show_alert(ui, theme::ERROR, &format!("{error:#}"));
                Ok(None)
            }
            None => Ok(None),
        }
    }
}
