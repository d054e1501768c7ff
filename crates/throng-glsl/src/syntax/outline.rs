//! The parser's output: the declarations of one stage and the uses of its uniforms.

use super::types::UniformSize;
use crate::error::UnbatchableReason;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::ops::Range;

/// One declaration of a uniform.
#[derive(Clone, Debug)]
pub struct Declaration<'a> {
    /// The token index of the declared name.
    pub name_index: usize,
    pub type_name: &'a str,
    pub precision: Option<&'a str>,
    /// The indices of the tokens between the square brackets, or `None` if the name has no array size.
    pub size_range: Option<Range<usize>>,
    /// The value of the array size, or 1 if there is none or it cannot be evaluated.
    pub element_count: u64,
    pub element_size: UniformSize,
    /// The index into [`Outline::uniform_statements`].
    pub statement_index: usize,
    /// The name of the uniform block that the declaration belongs to.
    pub block_name: Option<&'a str>,
    /// True if the declaration is inside an `#if`.
    pub is_conditional: bool,
    /// True for an array that is not declared as `NAME[SIZE]` with one dimension.
    pub has_unsupported_array_syntax: bool,
}

impl Declaration<'_> {
    /// Returns the token indices of the name and, for an array, of its bracketed size.
    pub fn declarator_range(&self) -> Range<usize> {
        let last_index = self.size_range.as_ref().map_or(self.name_index, |size_range| size_range.end);
        self.name_index..last_index + 1
    }
}

/// A global statement that has the `uniform` qualifier.
#[derive(Default)]
pub struct UniformStatement {
    /// The token indices of the statement, including the semicolon.
    pub token_range: Range<usize>,
    /// The token index of each name that the statement declares.
    pub name_indices: Vec<usize>,
    /// True if a preprocessor directive is inside the statement.
    pub contains_directive: bool,
}

/// An identifier that refers to a uniform.
#[derive(Clone, Copy)]
pub struct UniformUse {
    pub token_index: usize,
    /// True if the use is in a macro's body or arguments, so that the surrounding tokens are unknown.
    pub in_macro: bool,
}

/// All declarations and uses of one uniform name.
#[derive(Default)]
pub struct Symbol<'a> {
    pub declarations: Vec<Declaration<'a>>,
    pub uses: Vec<UniformUse>,
}

/// A construct that makes it unsafe to rewrite a uniform.
#[derive(Clone, Copy)]
pub struct Hazard {
    pub token_index: usize,
    pub reason: UnbatchableReason,
}

/// The symbol tables of one stage. A token is *active* if it is compiled under the application's defines.
#[derive(Default)]
pub struct Outline<'a> {
    /// The uniforms, in order of first declaration.
    pub uniforms: IndexMap<&'a str, Symbol<'a>, FxBuildHasher>,
    pub uniform_statements: Vec<UniformStatement>,
    /// Maps every declared name to whether any of its declarations is local.
    pub declared_names: FxHashMap<&'a str, bool>,
    /// Maps each global that is not a uniform to the token index of its first declaration.
    pub globals: FxHashMap<&'a str, usize>,
    /// Maps each identifier that occurs before any declaration of it to the index of its first active token.
    pub undeclared_names: FxHashMap<&'a str, usize>,
    /// The first hazard of each name.
    pub hazards: FxHashMap<&'a str, Hazard>,
    /// Maps each shadowed uniform to the macros that are used while it is shadowed, with the first such token index.
    pub macro_uses_while_shadowed: FxHashMap<&'a str, IndexMap<&'a str, usize, FxBuildHasher>>,
    /// The token index of the name in each function definition or prototype.
    pub function_name_indices: Vec<usize>,
    /// The token index of the opening brace of each definition of `main`.
    pub main_brace_indices: Vec<usize>,
    /// The sorted indices of the tokens after which a new declaration would be global and outside every `#if`.
    pub insertion_points: Vec<usize>,
    /// For each token index, whether the token is active.
    pub is_token_active: Vec<bool>,
    /// The token indices of the active global `in` and `out` qualifiers, which GLSL ES 1.00 does not have.
    pub in_out_qualifier_indices: FxHashSet<usize>,
    /// The globals that are declared with `in` or `attribute`.
    pub input_names: FxHashSet<&'a str>,
}

impl<'a> Outline<'a> {
    /// Records a hazard for `name`, unless it already has one.
    pub fn add_hazard(&mut self, name: &'a str, token_index: usize, reason: UnbatchableReason) {
        self.hazards.entry(name).or_insert(Hazard { token_index, reason });
    }

    /// Returns whether any local variable or parameter is called `name`.
    pub fn has_local(&self, name: &str) -> bool {
        self.declared_names.get(name) == Some(&true)
    }
}
