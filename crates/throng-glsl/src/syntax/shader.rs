//! A parsed shader stage, and queries on it.

use super::constant::Constants;
use super::macro_uses::record_macro_uses;
use super::macros::Macros;
use super::outline::{Declaration, Outline, UniformUse};
use super::parser::{ParseError, parse_outline};
use crate::error::{Error, ErrorKind, SyntaxError};
use crate::options::Define;
use crate::stage::Stage;
use crate::text::include::ExpandedSource;
use crate::text::lexer::{TokenKind, Tokens};
use crate::version::Essl;
use std::ops::Range;

/// One stage with its tokens and symbol tables.
pub struct Shader<'a> {
    pub stage: Stage,
    pub source: &'a ExpandedSource,
    pub tokens: Tokens<'a>,
    pub macros: Macros<'a>,
    pub outline: Outline<'a>,
    /// The version in the `#version` directive, or the inferred version if there is no directive.
    pub essl: Essl,
}

impl<'a> Shader<'a> {
    pub fn parse(stage: Stage, source: &'a ExpandedSource, defines: &'a [Define]) -> Result<Self, Error> {
        let tokens = Tokens::new(&source.text);
        let locate_error = |error: ParseError| source.offset_error(tokens.code[error.token_index].start, error.kind);
        let declared_version = parse_version(&tokens).map_err(locate_error)?;

        let version_number = match tokens.find_directive("version") {
            Some(directive) => tokens.text(directive.argument_range().start),
            None => "100",
        };
        let macros = Macros::new(&tokens);
        let constants = Constants::new(defines, version_number);
        let mut outline = parse_outline(&tokens, &macros, constants).map_err(locate_error)?;
        record_macro_uses(&tokens, &macros, &mut outline);

        // Some engines prepend the `#version` directive themselves, so its absence does not imply 1.00.
        let inferred_version = if outline.in_out_qualifier_indices.is_empty() { Essl::V100 } else { Essl::V300 };
        Ok(Self { stage, source, tokens, macros, outline, essl: declared_version.unwrap_or(inferred_version) })
    }

    pub fn parse_pair(sources: &'a [ExpandedSource; 2], defines: &'a [Define]) -> Result<[Self; 2], Error> {
        Stage::try_map_both(|stage| Self::parse(stage, &sources[stage as usize], defines))
    }

    /// Returns an error at the file and line of the token at `token_index`.
    pub fn token_error(&self, token_index: usize, kind: ErrorKind) -> Error {
        self.source.offset_error(self.tokens.code[token_index].start, kind)
    }

    /// Returns the declarations of the uniform `name` in all `#if` branches.
    pub fn declarations(&self, name: &str) -> &[Declaration<'a>] {
        self.outline.uniforms.get(name).map_or(&[], |symbol| &symbol.declarations)
    }

    /// Returns the uses of the uniform `name` in all `#if` branches and macro bodies.
    pub fn uses(&self, name: &str) -> &[UniformUse] {
        self.outline.uniforms.get(name).map_or(&[], |symbol| &symbol.uses)
    }

    pub fn has_uniform(&self, name: &str) -> bool {
        self.outline.uniforms.contains_key(name)
    }

    /// Returns the first declaration of the uniform `name` that is compiled under the application's defines.
    pub fn find_active_declaration(&self, name: &str) -> Option<&Declaration<'a>> {
        self.declarations(name).iter().find(|declaration| self.outline.is_token_active[declaration.name_index])
    }

    /// Returns the index of the first compiled token that is one of `texts`.
    pub fn find_active_token(&self, texts: &[&str]) -> Option<usize> {
        let mut tokens = self.tokens.code.iter().zip(&self.outline.is_token_active);
        tokens.position(|(token, &is_active)| is_active && texts.contains(&token.text))
    }

    /// Returns whether the application refers to `name`, that is, whether it is a uniform or a vertex attribute.
    pub fn is_interface_variable(&self, name: &str) -> bool {
        self.has_uniform(name) || (self.stage == Stage::Vertex && self.outline.input_names.contains(name))
    }

    /// Returns whether the token at `token_index` comes from an included file.
    pub fn is_included(&self, token_index: usize) -> bool {
        self.source.is_included(self.tokens.code[token_index].start)
    }

    /// Returns whether `token_range` is a single operand that needs no parentheses, even after macro expansion.
    pub fn is_primary_expression(&self, token_range: Range<usize>) -> bool {
        token_range.len() == 1
            && !self.tokens.has_kind(token_range.start, TokenKind::Other)
            && !self.macros.with_multiple_tokens.contains(self.tokens.text(token_range.start))
    }

    /// Returns the size expression of `declaration` with normalized spacing, or `None` if it has none.
    pub fn format_array_size(&self, declaration: &Declaration<'_>) -> Option<String> {
        Some(self.tokens.join_texts(declaration.size_range.clone()?))
    }
}

/// Returns the version in the `#version` directive, or `None` if there is no such directive.
fn parse_version(tokens: &Tokens<'_>) -> Result<Option<Essl>, ParseError> {
    let mut directives = tokens.directives_named("version");
    let Some(directive) = directives.next() else { return Ok(None) };
    if let Some(duplicate) = directives.next() {
        return Err(ParseError::from_syntax(duplicate.token_range.start, SyntaxError::DuplicateVersion));
    }

    let arguments: Vec<_> = tokens.texts(directive.argument_range()).collect();
    match arguments[..] {
        ["100"] => Ok(Some(Essl::V100)),
        [number, "es"]
            if let Ok(essl) = number.parse()
                && essl != Essl::V100 =>
        {
            Ok(Some(essl))
        }
        _ => Err(ParseError {
            token_index: directive.token_range.start,
            kind: ErrorKind::UnsupportedVersion(arguments.join(" ")),
        }),
    }
}
