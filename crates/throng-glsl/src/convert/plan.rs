//! Decides what a conversion batches, and validates both stages before either is rewritten.

use super::upgrade::{NewNames, choose_new_names};
use crate::error::{Error, ErrorKind, UnbatchableReason};
use crate::generated::MatrixExpression;
use crate::kanzi::{self, BATCH_MATRIX_ARRAYS};
use crate::options::{Form, Options};
use crate::record::MatrixUniform;
use crate::role::Role;
use crate::stage::Stage;
use crate::syntax::shader::Shader;
use crate::syntax::types;
use crate::text::lexer::TokenKind;
use crate::text::marker::Marker;
use crate::variable::{UniformVariable, check_hazards};
use crate::version::Essl;
use crate::warning::Warning;
use rustc_hash::FxHashSet;

/// The decisions that both stages of a conversion share.
pub struct ConversionPlan<'a> {
    pub shaders: &'a [Shader<'a>; 2],
    pub options: &'a Options,
    /// The version of both converted stages.
    pub essl: Essl,
    /// The uniforms that become arrays, in declaration order regardless of their order in [`Options::vars`].
    pub batched_uniforms: Vec<UniformVariable<'a>>,
    /// The matrices that have a role. One with Kanzi's name is included only if it is per-object and is used.
    pub matrices: Vec<MatrixUniform>,
    pub new_names: NewNames<'a>,
    pub warnings: Vec<Warning>,
}

impl<'a> ConversionPlan<'a> {
    pub fn new(shaders: &'a [Shader<'a>; 2], options: &'a Options) -> Result<Self, Error> {
        let mut essl = options.essl.max(Essl::V300);
        for shader in shaders {
            check_stage(shader)?;
            essl = essl.max(shader.essl);
        }
        let mut plan = Self {
            shaders,
            options,
            essl,
            batched_uniforms: Vec::new(),
            matrices: Vec::new(),
            new_names: choose_new_names(shaders, essl),
            warnings: Vec::new(),
        };

        plan.check_undeclared_names()?;
        let matrices_without_role = plan.classify_uniforms()?;
        let vertex_shader = plan.vertex_shader();
        if plan.matrix_expressions(vertex_shader).next().is_none() {
            let kind = match vertex_shader.tokens.find_token(types::is_matrix_type) {
                Some(_) => ErrorKind::NoPerObjectMatrix { candidates: matrices_without_role },
                None => ErrorKind::BlitShader,
            };
            return Err(vertex_shader.source.file_error(kind));
        }
        plan.check_camera_matrix_names()?;
        plan.add_warnings(matrices_without_role);
        Ok(plan)
    }

    pub fn vertex_shader(&self) -> &'a Shader<'a> {
        &self.shaders[Stage::Vertex as usize]
    }

    /// Checks that the options name only declared uniforms, and that no macro declares a uniform that must be
    /// rewritten.
    fn check_undeclared_names(&self) -> Result<(), Error> {
        let is_undeclared = |name: &&str| UniformVariable::find_by_name(self.shaders, name).is_none();
        let role_names = self.options.roles.iter().map(|(name, _)| name);
        let unknown_names: Vec<_> =
            self.options.vars.iter().chain(role_names).map(String::as_str).filter(is_undeclared).collect();
        let per_object_names = Role::ALL.iter().filter(|role| role.is_per_object()).map(|role| role.uniform_name());
        let kanzi_names = per_object_names.chain([kanzi::PREVIOUS_MATRIX]).filter(is_undeclared);

        for name in unknown_names.iter().copied().chain(kanzi_names) {
            for shader in self.shaders {
                check_hazards(shader, name).map_err(|rejection| rejection.to_error(name))?;
            }
        }
        if let Some(&name) = unknown_names.first() {
            let declared =
                UniformVariable::collect_all(self.shaders).iter().map(|uniform| uniform.name.into()).collect();
            let kind = ErrorKind::UnknownUniform { name: name.into(), declared };
            return Err(self.vertex_shader().source.file_error(kind));
        }
        Ok(())
    }

    /// Fills `matrices` and `batched_uniforms`. Returns the names of the remaining matrices that are used.
    fn classify_uniforms(&mut self) -> Result<Vec<String>, Error> {
        let selected_names: FxHashSet<_> = self.options.vars.iter().map(String::as_str).collect();
        let mut matrices_without_role = Vec::new();
        for uniform in UniformVariable::collect_all(self.shaders) {
            let name = uniform.name;
            let is_selected = selected_names.contains(name);
            match self.options.find_role(name) {
                Some(role) if is_selected && !role.is_per_object() => {
                    return Err(uniform.create_rejection(UnbatchableReason::PerFrame).to_error(name));
                }
                Some(role) => self.add_matrix(uniform, role)?,
                None if is_selected || name == kanzi::PREVIOUS_MATRIX => {
                    uniform.check_batchable().map_err(|rejection| rejection.to_error(name))?;
                    self.batched_uniforms.push(uniform);
                }
                None if types::is_matrix_type(uniform.type_name()) && uniform.is_used() => {
                    matrices_without_role.push(name.into());
                }
                None => {}
            }
        }
        Ok(matrices_without_role)
    }

    fn add_matrix(&mut self, uniform: UniformVariable<'a>, role: Role) -> Result<(), Error> {
        let name = uniform.name;
        if role.is_per_object() {
            uniform.check_replaceable_matrix().map_err(|rejection| rejection.to_error(name))?;
        }
        if name != role.uniform_name() || (role.is_per_object() && uniform.is_used()) {
            self.matrices.push(MatrixUniform { name: name.into(), role, is_mat3: uniform.type_name() == "mat3" });
        }
        Ok(())
    }

    /// Checks that the name of each camera matrix in the matrix expressions has no other meaning in either stage.
    fn check_camera_matrix_names(&self) -> Result<(), Error> {
        for role in self.collect_camera_roles(self.shaders) {
            let name = role.uniform_name();
            let has_other_role = self.options.find_role(name) != Some(role);
            for shader in self.shaders {
                let is_other_uniform = shader.declarations(name).iter().any(|declaration| {
                    has_other_role || declaration.type_name != "mat4" || declaration.size_range.is_some()
                });
                let has_conflict = is_other_uniform
                    || shader.macros.contains(name)
                    || shader.outline.globals.contains_key(name)
                    || shader.outline.has_local(name)
                    || check_hazards(shader, name).is_err();
                if has_conflict && let Some(token_index) = shader.tokens.find_text(name) {
                    return Err(shader.token_error(token_index, ErrorKind::NameConflict(name.into())));
                }
            }
        }
        Ok(())
    }

    fn add_warnings(&mut self, matrices_without_role: Vec<String>) {
        if !matrices_without_role.is_empty() {
            self.warnings.push(Warning::MatricesWithoutRole(matrices_without_role));
        }
        if self.vertex_shader().find_active_token(&["gl_InstanceID"]).is_some() {
            self.warnings.push(Warning::ReadsInstanceId);
        }
        for &uniform in &self.batched_uniforms {
            if self.options.form == Form::Ubo && !self.is_in_block(uniform) {
                self.warnings.push(Warning::OutsideBlock(uniform.name.into()));
            }
        }
    }

    /// Returns each per-object matrix that `shader` uses, with the expression that replaces it.
    pub fn matrix_expressions(&self, shader: &Shader<'_>) -> impl Iterator<Item = (&MatrixUniform, MatrixExpression)> {
        let used_matrices = self.matrices.iter().filter(|matrix| !shader.uses(&matrix.name).is_empty());
        used_matrices.filter_map(|matrix| Some((matrix, MatrixExpression::new(matrix, shader.stage)?)))
    }

    fn has_matrix_expression(&self, shaders: &[Shader<'_>], predicate: impl Fn(&MatrixExpression) -> bool) -> bool {
        shaders.iter().any(|shader| self.matrix_expressions(shader).any(|(_, expression)| predicate(&expression)))
    }

    /// Returns the camera matrices that the matrix expressions of `shaders` use.
    pub fn collect_camera_roles(&self, shaders: &[Shader<'_>]) -> Vec<Role> {
        let mut roles = vec![Role::Camera, Role::Projection];
        roles.retain(|role| self.has_matrix_expression(shaders, |expression| expression.camera_roles.contains(role)));
        roles
    }

    /// Returns the names of the matrix arrays that the matrix expressions of `shaders` use.
    pub fn collect_matrix_arrays(&self, shaders: &[Shader<'_>]) -> Vec<&'static str> {
        let mut names = BATCH_MATRIX_ARRAYS.to_vec();
        names.retain(|&name| self.has_matrix_expression(shaders, |expression| expression.array_name == name));
        names
    }

    /// Returns whether the batched `uniform` moves into the uniform block. The block must be identical in both stages
    /// and under any defines, so its members need a built-in type and a literal size.
    pub fn is_in_block(&self, uniform: UniformVariable<'_>) -> bool {
        let tokens = &uniform.declaring_shader.tokens;
        let size_range = uniform.first_declaration.size_range.as_ref();
        self.options.form == Form::Ubo
            && types::is_built_in_type(uniform.type_name())
            && size_range.is_none_or(|range| range.len() == 1 && tokens.has_kind(range.start, TokenKind::Number))
    }

    /// Returns the batched uniforms that move into the uniform block.
    pub fn block_members(&self) -> impl Iterator<Item = UniformVariable<'a>> {
        self.batched_uniforms.iter().copied().filter(|&uniform| self.is_in_block(uniform))
    }
}

/// Checks that `shader` is a complete, unbatched shader of its stage whose output batching would not change.
fn check_stage(shader: &Shader<'_>) -> Result<(), Error> {
    let Shader { tokens, source, stage, .. } = shader;
    if shader.outline.main_brace_indices.is_empty() {
        return Err(source.file_error(ErrorKind::MissingMain));
    }

    let other_stage_outputs: &[_] = match stage {
        Stage::Vertex => &["gl_FragColor", "gl_FragData"],
        Stage::Fragment => &["gl_Position"],
    };
    let lacks_position = *stage == Stage::Vertex && tokens.find_text("gl_Position").is_none();
    let has_other_stage_output =
        shader.find_active_token(other_stage_outputs).is_some_and(|index| !tokens.code[index].in_directive);
    if lacks_position || has_other_stage_output {
        return Err(source.file_error(ErrorKind::WrongStage(*stage)));
    }

    if kanzi::is_blit_material(source.root_file_name()) {
        return Err(source.file_error(ErrorKind::BlitShader));
    }
    if let Some(index) = tokens.find_token(|text| kanzi::BATCH_NAMES.contains(&text)) {
        return Err(shader.token_error(index, ErrorKind::NameConflict(tokens.text(index).into())));
    }
    if let Some(index) = shader.find_active_token(&["gl_VertexID", "gl_PrimitiveID"]) {
        return Err(shader.token_error(index, ErrorKind::BatchDependentBuiltIn(tokens.text(index).into())));
    }
    if let Some(marker) = Marker::find_all(tokens).find(|marker| !marker.kind.is_inline_delimiter()) {
        return Err(source.offset_error(marker.comment.start, ErrorKind::InvalidMarker));
    }
    Ok(())
}
