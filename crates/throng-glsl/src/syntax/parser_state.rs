//! The part of the parser's state that is saved at an `#if` and restored for each of its branches.

use super::scope::ShadowingLocals;

/// The kind of content between a pair of brackets.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum ScopeKind<'a> {
    /// The top level, outside all brackets.
    #[default]
    Global,
    /// A function body or a compound statement.
    Statements,
    /// Arguments, parameters, a subscript or a loop header. `callee` is the token before the opening bracket.
    List { callee: &'a str },
    /// The fields of a struct. `name` is empty for an interface block that is not a uniform block.
    Struct { name: &'a str },
    /// The members of a uniform block.
    UniformBlock { name: &'a str },
}

/// What has been parsed of the current statement of one scope.
#[derive(Clone, Copy, Default)]
pub struct StatementState<'a> {
    /// The index of the first token, or `None` between statements.
    pub start_index: Option<usize>,
    /// The index into `Outline::uniform_statements`, if the statement has the `uniform` qualifier.
    pub uniform_statement_index: Option<usize>,
    pub is_struct: bool,
    /// True if the statement has the `in` or `attribute` qualifier.
    pub is_input: bool,
    /// True if the previous token may have completed a type, so that an identifier after it is a declarator.
    pub expects_declarator: bool,
    pub type_name: &'a str,
    /// True if the array size is part of the type, as in `float[2] name`.
    pub is_array_type: bool,
    pub precision: Option<&'a str>,
    /// The token index of the last declared name. Once it is set, each comma starts another declarator.
    pub declarator_index: Option<usize>,
    /// A declared local that is not in scope yet, because its scope begins after its initializer.
    pub pending_local: Option<&'a str>,
    /// The name of the uniform block whose closing brace was parsed in this statement.
    pub block_name: Option<&'a str>,
}

/// The top level, or one open bracket.
#[derive(Clone, Copy, Default)]
pub struct Scope<'a> {
    pub kind: ScopeKind<'a>,
    /// The token index of the opening bracket.
    pub open_index: usize,
    pub statement: StatementState<'a>,
}

/// The parser's syntactic context.
#[derive(Clone, Default)]
pub struct ParserState<'a> {
    /// The innermost scope.
    pub scope: Scope<'a>,
    /// The enclosing scopes, outermost first.
    pub outer_scopes: Vec<Scope<'a>>,
    /// The text of the previous token outside a directive.
    pub previous_text: &'a str,
    pub locals: ShadowingLocals<'a>,
}

impl ParserState<'_> {
    /// Returns the number of open brackets.
    pub fn depth(&self) -> usize {
        self.outer_scopes.len()
    }

    pub fn is_in_function(&self) -> bool {
        self.outer_scopes.iter().chain([&self.scope]).any(|scope| scope.kind == ScopeKind::Statements)
    }
}

/// An `#if`, `#ifdef` or `#ifndef` whose `#endif` has not been reached.
pub struct Conditional<'a> {
    /// The token index of the opening directive's `#`.
    pub start_index: usize,
    /// The state before the opening directive, from which every branch starts.
    pub initial_state: ParserState<'a>,
    /// The state at the end of the branch that the defines select, once that branch has ended.
    pub selected_state: Option<ParserState<'a>>,
    /// The locals at the ends of all completed branches, merged.
    pub merged_locals: Option<ShadowingLocals<'a>>,
    /// True if the defines select the current branch.
    pub is_branch_selected: bool,
    pub has_else: bool,
    /// True if the code around the conditional is compiled.
    pub is_parent_active: bool,
}

impl<'a> Conditional<'a> {
    /// Saves the result of the branch that ended with `state`, and resets `state` for the next branch.
    pub fn end_branch(&mut self, state: &mut ParserState<'a>) {
        let final_state = std::mem::replace(state, self.initial_state.clone());
        match &mut self.merged_locals {
            Some(merged_locals) => merged_locals.merge_branch(&final_state.locals, usize::MAX),
            None => self.merged_locals = Some(final_state.locals.clone()),
        }
        if self.is_branch_selected {
            self.selected_state = Some(final_state);
        }
    }

    /// Returns the state after `#endif`: that of the selected branch, with the locals of all branches merged in.
    pub fn into_final_state(self) -> ParserState<'a> {
        // Without an `#else`, skipping every branch is also a possible path.
        let skipped_locals = if self.has_else { None } else { Some(self.initial_state.locals.clone()) };
        let mut state = self.selected_state.unwrap_or(self.initial_state);
        let depth = state.depth();
        for locals in self.merged_locals.iter().chain(&skipped_locals) {
            state.locals.merge_branch(locals, depth);
        }
        state
    }
}
