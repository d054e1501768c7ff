//! Turns the declarations of batched uniforms into arrays, and generates the declarations that batching adds.

use super::plan::ConversionPlan;
use super::rewrite::Rewriter;
use super::uniform_block::format_batch_block;
use crate::error::Error;
use crate::generated;
use crate::options::Form;
use crate::record::ConversionRecord;
use crate::stage::Stage;
use crate::syntax::outline::Declaration;
use crate::syntax::shader::Shader;
use crate::text::lexer::Tokens;
use crate::variable::UniformVariable;
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;
use std::slice;

/// The inputs and outputs for rewriting the declarations of one stage.
pub struct DeclarationWriter<'a, 'w> {
    pub plan: &'a ConversionPlan<'a>,
    pub shader: &'a Shader<'a>,
    pub rewriter: &'w mut Rewriter<'a>,
    pub record: &'w mut ConversionRecord,
    /// The index of the token that the generated lines will follow, or `None` for the start of the file.
    pub insertion_point: Option<usize>,
}

impl<'a> DeclarationWriter<'a, '_> {
    /// Rewrites the existing declarations, and returns the lines of the new ones.
    pub fn write_declarations(&mut self) -> Result<Vec<String>, Error> {
        let mut removed_declarations = Vec::new();
        for &uniform in &self.plan.batched_uniforms {
            let declarations = self.shader.declarations(uniform.name);
            if self.plan.is_in_block(uniform) {
                removed_declarations.extend(declarations);
            } else {
                for declaration in declarations {
                    self.convert_to_array(declaration);
                }
            }
        }

        let mut lines = Vec::new();
        if self.shader.stage == Stage::Vertex {
            lines.push(generated::format_id_attribute());
        }
        lines.extend(self.declare_camera_matrices(&mut removed_declarations)?);
        lines.extend(self.declare_batch_arrays()?);
        lines.push(generated::format_id_varying(self.shader.stage));

        self.comment_out_declarations(&removed_declarations);
        Ok(lines)
    }

    /// Rewrites `NAME` to `NAME[COUNT]`, and `NAME[SIZE]` to `NAME[COUNT * SIZE]`.
    fn convert_to_array(&mut self, declaration: &Declaration<'_>) {
        let batch_size = self.plan.options.count;
        match declaration.size_range.clone() {
            Some(size_range) => {
                self.rewriter.append_to_token(size_range.start - 1, &format!("{batch_size} * "));
                if !self.shader.is_primary_expression(size_range.clone()) {
                    self.rewriter.parenthesize_expression(size_range);
                }
            }
            None => self.rewriter.append_to_token(declaration.name_index, &format!("[{batch_size}]")),
        }

        // At an explicit location the array would overlap the following locations, so the linker must assign one.
        let tokens = &self.shader.tokens;
        let statement_start = self.shader.outline.uniform_statements[declaration.statement_index].token_range.start;
        let qualifier_indices =
            (statement_start..declaration.name_index).take_while(|&index| tokens.text(index) != declaration.type_name);
        for index in qualifier_indices {
            if tokens.text(index) == "layout"
                && let Some(close_index) = tokens.find_closing_bracket(index + 1)
            {
                self.rewriter.comment_out_tokens(index..close_index + 1);
            }
        }
    }

    /// Returns declarations for the camera matrices whose existing declarations are missing or unusable, and adds the
    /// unusable ones to `removed_declarations`. Both stages must agree on a uniform's precision, so a matrix that only
    /// the other stage needs may also be redeclared.
    fn declare_camera_matrices(
        &mut self,
        removed_declarations: &mut Vec<&'a Declaration<'a>>,
    ) -> Result<Vec<String>, Error> {
        let is_default_highp = has_default_highp(self.shader);
        let stage_roles = self.plan.collect_camera_roles(slice::from_ref(self.shader));

        let mut lines = Vec::new();
        for role in self.plan.collect_camera_roles(self.plan.shaders) {
            let name = role.uniform_name();
            let is_needed = stage_roles.contains(&role);
            let declarations = self.shader.declarations(name);
            let is_usable = declarations.iter().all(|declaration| {
                let is_visible = !declaration.is_conditional && Some(declaration.name_index) < self.insertion_point;
                let is_highp = declaration.precision.map_or(is_default_highp, |precision| precision == "highp");
                (is_visible || !is_needed) && (is_highp || declaration.block_name.is_some())
            });

            if declarations.is_empty() && is_needed {
                self.record.added_camera_matrices.push(name.into());
            } else if !is_usable && let Some(uniform) = UniformVariable::find_by_name(self.plan.shaders, name) {
                uniform.check_declarations().map_err(|rejection| rejection.to_error(name))?;
                self.record.moved_camera_matrices.push(name.into());
                removed_declarations.extend(declarations);
            } else {
                continue;
            }
            lines.push(generated::format_camera_uniform(name));
        }
        Ok(lines)
    }

    /// Returns the declarations of the matrix arrays, or in the UBO form the block, if this stage needs them.
    fn declare_batch_arrays(&mut self) -> Result<Vec<String>, Error> {
        let array_names = self.plan.collect_matrix_arrays(slice::from_ref(self.shader));
        if self.plan.options.form == Form::Uniforms {
            let batch_size = self.plan.options.count;
            return Ok(array_names
                .iter()
                .map(|name| generated::format_matrix_array_uniform(name, batch_size))
                .collect());
        }

        let declares_member = self.plan.block_members().any(|uniform| self.shader.has_uniform(uniform.name));
        if array_names.is_empty() && !declares_member {
            return Ok(Vec::new());
        }
        let lines = format_batch_block(self.plan, self.shader)?;
        let block_text = lines.join("\n");
        let block_tokens = Tokens::new(&block_text);
        self.record.block_digest = Some(generated::compute_block_digest(&block_tokens, block_tokens.indices()));
        Ok(lines)
    }

    /// Comments out each statement that loses all of its declarators. In other statements, comments out each removed
    /// declarator with one comma.
    fn comment_out_declarations(&mut self, declarations: &[&Declaration<'_>]) {
        let removed_indices: FxHashSet<_> = declarations.iter().map(|declaration| declaration.name_index).collect();
        let statement_indices: BTreeSet<_> =
            declarations.iter().map(|declaration| declaration.statement_index).collect();

        for statement_index in statement_indices {
            let statement = &self.shader.outline.uniform_statements[statement_index];
            let Some(last_kept) = statement.name_indices.iter().rposition(|index| !removed_indices.contains(index))
            else {
                self.rewriter.comment_out_tokens(statement.token_range.clone());
                continue;
            };
            // A declarator before the last kept one is removed with the comma after it.
            for &[name_index, next_name_index] in statement.name_indices[..=last_kept].array_windows() {
                if removed_indices.contains(&name_index) {
                    self.rewriter.comment_out_tokens(name_index..next_name_index);
                }
            }
            // The remaining declarators are removed from the comma before them up to the semicolon.
            if let Some(name_index) = statement.name_indices.get(last_kept + 1) {
                self.rewriter.comment_out_tokens(name_index - 1..statement.token_range.end - 1);
            }
        }
    }
}

/// Returns whether a declaration without a precision qualifier is certain to be `highp` in `shader`.
fn has_default_highp(shader: &Shader<'_>) -> bool {
    let lowers_default_precision = shader
        .tokens
        .code
        .array_windows()
        .any(|[keyword, qualifier]| keyword.text == "precision" && matches!(qualifier.text, "lowp" | "mediump"));
    shader.stage == Stage::Vertex && !lowers_default_precision
}
