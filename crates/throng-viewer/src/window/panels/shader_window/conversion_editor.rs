//! Edits the conversion options of one GLSL material, shows the resulting diff, and writes it to the shader files.

use crate::common::glsl_material::parse_shader_options;
use crate::common::shader_files::{IncludeDirectories, ShaderFiles, write_diff};
use crate::common::uniform_groups::{UniformGroup, describe_status};
use crate::window::theme;
use crate::window::widgets::{show_alert, show_combo_box, show_labeled_row, show_note, show_section};
use anyhow::{Result, bail};
use eframe::egui::{Button, Checkbox, DragValue, Frame, Label, RichText, ScrollArea, TextStyle, Ui};
use std::collections::HashSet;
use throng_glsl::{Conversion, Essl, Form, Options, Pair, Uniform, UniformStatus, limits};
use throng_gltf::Glsl;

/// What the editor does to the shader files.
#[derive(Clone, Copy, PartialEq)]
enum Operation {
    Convert,
    Update,
    Revert,
}

/// The result of an operation, before it is written.
struct ProposedChange {
    pair: Pair,
    /// The converter's warnings.
    warnings: Vec<String>,
    diff_lines: Vec<String>,
}

impl ProposedChange {
    fn compute(old_pair: &Pair, operation: Option<Operation>, options: &Options) -> Result<Self> {
        let includes = IncludeDirectories::default();
        let into_parts = |conversion: Conversion| (conversion.pair, conversion.warnings);
        let (pair, warnings) = match operation {
            Some(Operation::Convert) => into_parts(throng_glsl::convert(old_pair, &includes, options)?),
            Some(Operation::Update) => into_parts(throng_glsl::update(old_pair, &includes, options)?),
            Some(Operation::Revert) => (throng_glsl::revert(old_pair)?, Vec::new()),
            None => bail!("These shaders were adapted for batching by hand, so they are left unchanged."),
        };

        let mut diff = Vec::new();
        write_diff(old_pair, &pair, &mut diff)?;
        let diff_lines = String::from_utf8_lossy(&diff).lines().map(String::from).collect();
        Ok(Self { pair, warnings: warnings.iter().map(ToString::to_string).collect(), diff_lines })
    }
}

/// A material's shader pair as it is on disk, and the change that the user is preparing.
pub struct ConversionEditor {
    pub options: Options,
    files: ShaderFiles,
    pair: Pair,
    uniforms: Vec<Uniform>,
    /// `None` for a pair that was adapted for batching by hand.
    operation: Option<Operation>,
    change: Result<ProposedChange>,
}

impl ConversionEditor {
    /// Reads the material's files. A converted pair starts with the options of its conversion. For an unconverted
    /// pair, the batchable uniforms in `property_names` are initially selected.
    pub fn new(glsl: &Glsl, property_names: &HashSet<String>) -> Result<Self> {
        let shader_options = parse_shader_options(glsl)?;
        let files = ShaderFiles { vertex_path: glsl.vertex.clone(), fragment_path: glsl.fragment.clone() };
        let pair = files.read()?;
        let includes = IncludeDirectories::default();

        let batching = throng_glsl::inspect(&pair, &includes, &shader_options.defines)?;
        let operation = match &batching {
            None => Some(Operation::Convert),
            Some(batching) if batching.options.is_some() => Some(Operation::Update),
            Some(_) => None,
        };
        let mut options = batching.and_then(|batching| batching.options).unwrap_or_default();
        options.roles.extend(shader_options.roles);
        options.defines = shader_options.defines;

        let uniforms = throng_glsl::vars(&pair, &includes, &options)?;
        if operation == Some(Operation::Convert) {
            options.vars = uniforms
                .iter()
                .filter(|uniform| uniform.status == UniformStatus::Batchable && property_names.contains(&uniform.name))
                .map(|uniform| uniform.name.clone())
                .collect();
        }

        let change = ProposedChange::compute(&pair, operation, &options);
        Ok(Self { options, files, pair, uniforms, operation, change })
    }

    /// Shows the options, and recomputes the proposed change if the user edits them.
    pub fn show_options(&mut self, ui: &mut Ui, property_names: &HashSet<String>) {
        let previous_options = self.options.clone();
        let previous_operation = self.operation;

        if let Some(operation @ (Operation::Update | Operation::Revert)) = &mut self.operation {
            show_labeled_row(ui, "Action", |ui| {
                ui.radio_value(operation, Operation::Update, "Update");
                ui.radio_value(operation, Operation::Revert, "Revert");
            });
        }
        ui.add_enabled_ui(matches!(self.operation, Some(Operation::Convert | Operation::Update)), |ui| {
            show_output_options(ui, &mut self.options);
            for group in UniformGroup::ALL {
                self.show_uniform_group(ui, group, property_names);
            }
        });

        if self.options != previous_options || self.operation != previous_operation {
            self.change = ProposedChange::compute(&self.pair, self.operation, &self.options);
        }
    }

    /// Lists the uniforms of `group`, with a checkbox that selects whether each has a value per object.
    fn show_uniform_group(&mut self, ui: &mut Ui, group: UniformGroup, property_names: &HashSet<String>) {
        let uniforms: Vec<&Uniform> =
            self.uniforms.iter().filter(|uniform| UniformGroup::classify(uniform, property_names) == group).collect();
        let is_selectable = matches!(group, UniformGroup::SetPerObject | UniformGroup::OtherVariables);
        if uniforms.is_empty() && !is_selectable {
            return;
        }

        let batched_names = &mut self.options.vars;
        show_section(ui, group.heading(), |ui| {
            for uniform in &uniforms {
                let mut is_batched = batched_names.contains(&uniform.name) || group == UniformGroup::Matrices;
                ui.horizontal(|ui| {
                    if ui.add_enabled(is_selectable, Checkbox::new(&mut is_batched, &uniform.name)).changed() {
                        batched_names.retain(|name| *name != uniform.name);
                        if is_batched {
                            batched_names.push(uniform.name.clone());
                        }
                    }

                    let status = describe_status(uniform);
                    let details =
                        if status.is_empty() { uniform.ty.clone() } else { format!("{}, {status}", uniform.ty) };
                    ui.add(Label::new(RichText::new(details).small().weak()).truncate());
                });
            }
            if uniforms.is_empty() {
                show_note(ui, "None");
            }
        });
    }

    /// Shows the proposed change, with a button that writes it. Returns a success message after a write.
    pub fn show_change(&self, ui: &mut Ui) -> Result<Option<&'static str>> {
        let change = match &self.change {
            Ok(change) => change,
            Err(error) => {
                show_alert(ui, theme::WARNING, &format!("{error:#}"));
                return Ok(None);
            }
        };
        let (button_label, success_message) = match self.operation {
            Some(Operation::Convert) => ("Convert the files", "Converted the shaders"),
            Some(Operation::Update) => ("Update the files", "Updated the shaders"),
            Some(Operation::Revert) | None => ("Revert the files", "Reverted the shaders"),
        };

        let has_changes = !change.diff_lines.is_empty();
        let button_row = ui.horizontal(|ui| {
            let button = ui.add_enabled(has_changes, Button::new(button_label).selected(has_changes));
            ui.weak(if has_changes { "It will make these changes:" } else { "The files already match the options." });
            button
        });
        for note in &change.warnings {
            show_note(ui, note);
        }
        show_diff(ui, &change.diff_lines);

        if !button_row.inner.clicked() {
            return Ok(None);
        }
        self.files.write(&self.pair, &change.pair)?;
        Ok(Some(success_message))
    }
}

/// Shows the uniform storage, the batch size and the GLSL ES version of the converted shaders.
fn show_output_options(ui: &mut Ui, options: &mut Options) {
    show_labeled_row(ui, "Arrays in", |ui| {
        show_combo_box(ui, "Form", &mut options.form, &[(Form::Uniforms, "Uniforms"), (Form::Ubo, "A UBO")]);
    });
    show_labeled_row(ui, "Batch count", |ui| {
        ui.add(DragValue::new(&mut options.count).range(1..=limits::MAX_BATCH_SIZE).speed(0.2));
    });
    show_labeled_row(ui, "GLSL ES", |ui| {
        show_combo_box(ui, "Version", &mut options.essl, &[(Essl::V300, "3.00"), (Essl::V310, "3.10")]);
    });
}

/// Shows the lines of a unified diff, with file headers, additions and deletions in different colors.
fn show_diff(ui: &mut Ui, lines: &[String]) {
    Frame::new().fill(theme::DARK_BACKGROUND).corner_radius(4).inner_margin(6).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        let row_height = ui.text_style_height(&TextStyle::Monospace);
        ScrollArea::both().auto_shrink(false).show_rows(ui, row_height, lines.len(), |ui, visible_rows| {
            for line in &lines[visible_rows] {
                let color = match line.as_bytes() {
                    [b'+', b'+', b'+', ..] | [b'-', b'-', b'-', ..] => theme::ACCENT,
                    [b'+', ..] => theme::SUCCESS,
                    [b'-', ..] => theme::ERROR,
                    _ => ui.visuals().weak_text_color(),
                };
                ui.add(Label::new(RichText::new(line).monospace().color(color)).extend());
            }
        });
    });
}
