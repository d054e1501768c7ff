//! Checks, across both stages, whether a uniform can be rewritten.

use crate::error::{Error, ErrorKind, UnbatchableReason};
use crate::kanzi;
use crate::syntax::outline::Declaration;
use crate::syntax::shader::Shader;
use indexmap::IndexSet;

/// A uniform that at least one stage declares.
#[derive(Clone, Copy)]
pub struct UniformVariable<'a> {
    pub name: &'a str,
    shaders: &'a [Shader<'a>; 2],
    /// The stage that contains `first_declaration`.
    pub declaring_shader: &'a Shader<'a>,
    pub first_declaration: &'a Declaration<'a>,
}

/// The reason why a uniform cannot be rewritten, with the token that causes it.
pub struct Rejection<'a> {
    shader: &'a Shader<'a>,
    token_index: usize,
    pub reason: UnbatchableReason,
}

impl Rejection<'_> {
    pub fn to_error(&self, uniform_name: &str) -> Error {
        let kind = ErrorKind::Unbatchable { name: uniform_name.into(), reason: self.reason };
        self.shader.token_error(self.token_index, kind)
    }
}

impl<'a> UniformVariable<'a> {
    /// Returns all uniforms in declaration order, starting with the vertex shader.
    pub fn collect_all(shaders: &'a [Shader<'a>; 2]) -> Vec<Self> {
        let names: IndexSet<_> = shaders.iter().flat_map(|shader| shader.outline.uniforms.keys().copied()).collect();
        names.into_iter().filter_map(|name| Self::find_by_name(shaders, name)).collect()
    }

    pub fn find_by_name(shaders: &'a [Shader<'a>; 2], name: &str) -> Option<Self> {
        shaders.iter().find_map(|shader| {
            let (name, symbol) = shader.outline.uniforms.get_key_value(name)?;
            Some(Self { name, shaders, declaring_shader: shader, first_declaration: symbol.declarations.first()? })
        })
    }

    /// Returns the declarations in both stages, each with its stage.
    pub fn declarations(self) -> impl Iterator<Item = (&'a Shader<'a>, &'a Declaration<'a>)> {
        self.shaders
            .iter()
            .flat_map(move |shader| shader.declarations(self.name).iter().map(move |declaration| (shader, declaration)))
    }

    pub fn type_name(self) -> &'a str {
        self.first_declaration.type_name
    }

    pub fn is_array(self) -> bool {
        self.first_declaration.size_range.is_some()
    }

    pub fn is_used(self) -> bool {
        self.shaders.iter().any(|shader| !shader.uses(self.name).is_empty())
    }

    /// Returns the size expression of the first declaration, or `None` if the uniform is not an array.
    pub fn format_array_size(self) -> Option<String> {
        self.declaring_shader.format_array_size(self.first_declaration)
    }

    /// Returns a rejection that is located at the first declaration.
    pub fn create_rejection(self, reason: UnbatchableReason) -> Rejection<'a> {
        Rejection { shader: self.declaring_shader, token_index: self.first_declaration.name_index, reason }
    }

    /// Checks that the uniform can become an array with one value for each object.
    pub fn check_batchable(self) -> Result<(), Rejection<'a>> {
        if kanzi::FRAME_UNIFORMS.contains(&self.name) {
            return Err(self.create_rejection(UnbatchableReason::PerFrame));
        }
        if matches!(self.name, kanzi::MATRIX_PALETTE | kanzi::MORPH_WEIGHTS) {
            return Err(self.create_rejection(UnbatchableReason::Deformation));
        }
        self.check_declarations()?;
        self.check_uses()
    }

    /// Checks that every use of the uniform can be replaced by a matrix expression.
    pub fn check_replaceable_matrix(self) -> Result<(), Rejection<'a>> {
        self.check_declarations()?;
        if !matches!(self.type_name(), "mat4" | "mat3") || self.is_array() {
            return Err(self.create_rejection(UnbatchableReason::NotMatrix));
        }
        self.check_uses()
    }

    /// Checks that all declarations agree, and that each can be edited or removed.
    pub fn check_declarations(self) -> Result<(), Rejection<'a>> {
        let array_size = self.format_array_size();
        for (shader, declaration) in self.declarations() {
            let statement = &shader.outline.uniform_statements[declaration.statement_index];
            let declarator_range = declaration.declarator_range();

            let reason = if declaration.element_size.is_opaque {
                UnbatchableReason::OpaqueType
            } else if declaration.block_name.is_some() {
                UnbatchableReason::InBlock
            } else if statement.contains_directive || statement.token_range.end <= declarator_range.end {
                UnbatchableReason::SplitDeclaration
            } else if declaration.has_unsupported_array_syntax {
                UnbatchableReason::UnsupportedArraySyntax
            } else if declaration.type_name != self.type_name() || shader.format_array_size(declaration) != array_size {
                UnbatchableReason::InconsistentDeclarations
            } else if shader.tokens.texts(declarator_range).skip(1).any(|text| shader.outline.has_local(text)) {
                // The size expression is copied to each use as the stride, where a local could shadow part of it.
                UnbatchableReason::SizeShadowed
            } else {
                continue;
            };
            return Err(Rejection { shader, token_index: declaration.name_index, reason });
        }
        Ok(())
    }

    /// Checks that every use is known to refer to the uniform, and that an array is only used by element.
    fn check_uses(self) -> Result<(), Rejection<'a>> {
        for shader in self.shaders {
            check_hazards(shader, self.name)?;
            if !shader.has_uniform(self.name) {
                continue;
            }
            let Shader { outline, tokens, macros, .. } = shader;

            if let Some(&token_index) = outline.globals.get(self.name) {
                return Err(Rejection { shader, token_index, reason: UnbatchableReason::Redeclared });
            }
            if let Some(macro_uses) = outline.macro_uses_while_shadowed.get(self.name) {
                let dependents = macros.collect_dependents(vec![self.name]);
                if let Some((_, &token_index)) = macro_uses.iter().find(|(name, _)| dependents.contains(*name)) {
                    return Err(Rejection { shader, token_index, reason: UnbatchableReason::ShadowedInMacro });
                }
            }
            if self.is_array() {
                for token_index in shader.uses(self.name).iter().map(|usage| usage.token_index) {
                    let has_index = tokens.find_subscript_end(token_index).is_some_and(|end| end > token_index + 2);
                    if !has_index {
                        return Err(Rejection { shader, token_index, reason: UnbatchableReason::WholeArrayUse });
                    }
                }
            }
        }
        Ok(())
    }
}

/// Checks that `name` has no hazard in `shader`, and does not occur there before a declaration. An undeclared name
/// is assumed to be declared by a macro.
pub fn check_hazards<'a>(shader: &'a Shader<'a>, name: &str) -> Result<(), Rejection<'a>> {
    if let Some(hazard) = shader.outline.hazards.get(name) {
        return Err(Rejection { shader, token_index: hazard.token_index, reason: hazard.reason });
    }
    if let Some(&token_index) = shader.outline.undeclared_names.get(name) {
        return Err(Rejection { shader, token_index, reason: UnbatchableReason::MacroGenerated });
    }
    Ok(())
}
