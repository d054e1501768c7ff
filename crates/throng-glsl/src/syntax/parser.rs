//! A single-pass parser that builds a stage's [`Outline`]. It recognizes brackets and declarations, but not
//! expressions: an identifier is a declarator if it follows a token that can end a type.
//!
//! Each branch of an `#if` starts from the state before the `#if`, so branches may open or close brackets. The text
//! after `#endif` continues from the branch that the defines select.

use super::constant::Constants;
use super::macros::{Macro, Macros};
use super::outline::{Declaration, Outline, UniformStatement, UniformUse};
use super::parser_state::{Conditional, ParserState, Scope, ScopeKind, StatementState};
use super::scope::Shadowing;
use super::types::{self, PRECISION_QUALIFIERS, UniformSize};
use crate::error::{ErrorKind, InputLimit, SyntaxError, UnbatchableReason};
use crate::text::lexer::{Directive, TokenKind, Tokens};
use rustc_hash::{FxHashMap, FxHashSet};
use std::mem;

/// The size that is assumed for a type that is neither built in nor a known struct.
const UNKNOWN_TYPE_SIZE: UniformSize = UniformSize { vector_count: 1, is_opaque: false };

/// An error whose token has not been mapped to a file and line yet.
pub struct ParseError {
    pub token_index: usize,
    pub kind: ErrorKind,
}

impl ParseError {
    pub fn from_syntax(token_index: usize, error: SyntaxError) -> Self {
        Self { token_index, kind: ErrorKind::Syntax(error) }
    }
}

/// Parses `tokens`. `constants` holds the macros that are defined before the first line.
pub fn parse_outline<'a>(
    tokens: &Tokens<'a>,
    macros: &Macros<'a>,
    constants: Constants<'a>,
) -> Result<Outline<'a>, ParseError> {
    let mut parser = Parser {
        tokens,
        macros,
        constants,
        outline: Outline::default(),
        state: ParserState::default(),
        conditionals: Vec::new(),
        is_active: true,
        struct_sizes: FxHashMap::default(),
        candidate_uniforms: collect_candidate_uniforms(tokens),
        pending_block_members: Vec::new(),
    };
    parser.parse_all_tokens()?;

    if let Some(conditional) = parser.conditionals.last() {
        return Err(ParseError::from_syntax(conditional.start_index, SyntaxError::MissingEndif));
    }
    if parser.state.depth() > 0 {
        return Err(ParseError::from_syntax(parser.state.scope.open_index, SyntaxError::UnclosedBracket));
    }
    Ok(parser.outline)
}

/// Returns every token from a `uniform` keyword to the next `;`, as a conservative estimate of the uniform names.
fn collect_candidate_uniforms<'a>(tokens: &Tokens<'a>) -> FxHashSet<&'a str> {
    let mut candidates = FxHashSet::default();
    let mut in_uniform_statement = false;
    for token in &tokens.code {
        match token.text {
            "uniform" => in_uniform_statement = true,
            ";" => in_uniform_statement = false,
            _ => {}
        }
        if in_uniform_statement {
            candidates.insert(token.text);
        }
    }
    candidates
}

/// The parser's input, output and working state.
struct Parser<'a, 'p> {
    tokens: &'p Tokens<'a>,
    macros: &'p Macros<'a>,
    constants: Constants<'a>,
    outline: Outline<'a>,
    state: ParserState<'a>,
    /// The open conditionals, outermost first.
    conditionals: Vec<Conditional<'a>>,
    /// True if the current token is compiled under the application's defines.
    is_active: bool,
    struct_sizes: FxHashMap<&'a str, UniformSize>,
    /// The names that may be uniforms. Only locals with these names are tracked.
    candidate_uniforms: FxHashSet<&'a str>,
    /// The members of the current uniform block. They are global only if the block has no instance name.
    pending_block_members: Vec<Declaration<'a>>,
}

impl<'a> Parser<'a, '_> {
    fn parse_all_tokens(&mut self) -> Result<(), ParseError> {
        let mut directives = self.tokens.directives.iter().peekable();
        let mut index = 0;
        while index < self.tokens.code.len() {
            let was_active = self.is_active;
            if let Some(directive) = directives.next_if(|directive| directive.token_range.start == index) {
                self.parse_directive(directive)?;
                index = directive.token_range.end;
            } else {
                self.parse_token(index)?;
                index += 1;
            }
            self.outline.is_token_active.resize(index, was_active);

            let last_index = index - 1;
            let depth = self.state.depth().max(self.conditionals.len()).max(self.state.locals.names().len());
            InputLimit::NestingDepth.check_value(depth).map_err(|kind| ParseError { token_index: last_index, kind })?;

            let is_between_statements = self.state.scope.statement.start_index.is_none();
            if is_between_statements && self.state.depth() == 0 && self.conditionals.is_empty() {
                self.outline.insertion_points.push(last_index);
            }
        }
        Ok(())
    }

    fn parse_directive(&mut self, directive: &Directive<'a>) -> Result<(), ParseError> {
        if let Some(statement_index) = self.state.scope.statement.uniform_statement_index {
            self.outline.uniform_statements[statement_index].contains_directive = true;
        }
        match directive.name {
            "if" | "ifdef" | "ifndef" => self.begin_conditional(directive),
            "elif" | "else" | "endif" => self.end_conditional_branch(directive)?,
            "define" if self.is_active => {
                if let Some(definition) = Macro::parse(self.tokens, directive) {
                    self.constants.macros.insert(definition.name, self.tokens.texts(definition.body_range).collect());
                }
            }
            "undef" if self.is_active => {
                self.constants.macros.remove(self.first_argument(directive));
            }
            _ => {}
        }
        Ok(())
    }

    fn first_argument(&self, directive: &Directive<'a>) -> &'a str {
        self.tokens.texts(directive.argument_range()).next().unwrap_or("")
    }

    /// Evaluates the condition of a branch. `#else` and a condition that cannot be evaluated are true.
    fn evaluate_condition(&self, directive: &Directive<'a>) -> bool {
        match directive.name {
            "if" | "elif" => {
                self.constants.evaluate_condition(&self.tokens.code[directive.argument_range()]).unwrap_or(true)
            }
            "ifdef" => self.constants.macros.contains_key(self.first_argument(directive)),
            "ifndef" => !self.constants.macros.contains_key(self.first_argument(directive)),
            _ => true,
        }
    }

    fn begin_conditional(&mut self, directive: &Directive<'a>) {
        let is_branch_selected = self.evaluate_condition(directive);
        self.conditionals.push(Conditional {
            start_index: directive.token_range.start,
            initial_state: self.state.clone(),
            selected_state: None,
            merged_locals: None,
            is_branch_selected,
            has_else: false,
            is_parent_active: self.is_active,
        });
        self.is_active &= is_branch_selected;
    }

    /// Handles `#elif`, `#else` and `#endif`.
    fn end_conditional_branch(&mut self, directive: &Directive<'a>) -> Result<(), ParseError> {
        let Some(mut conditional) = self.conditionals.pop() else {
            return Err(ParseError::from_syntax(directive.token_range.start, SyntaxError::MissingIf));
        };
        conditional.end_branch(&mut self.state);

        if directive.name == "endif" {
            self.is_active = conditional.is_parent_active;
            self.state = conditional.into_final_state();
        } else {
            conditional.has_else |= directive.name == "else";
            conditional.is_branch_selected = conditional.selected_state.is_none() && self.evaluate_condition(directive);
            self.is_active = conditional.is_parent_active && conditional.is_branch_selected;
            self.conditionals.push(conditional);
        }
        Ok(())
    }

    fn parse_token(&mut self, index: usize) -> Result<(), ParseError> {
        let token = self.tokens.code[index];
        let statement = &mut self.state.scope.statement;
        statement.start_index.get_or_insert(index);
        let follows_type = mem::take(&mut statement.expects_declarator);

        match token.text {
            _ if token.kind == TokenKind::Identifier => {
                if self.state.previous_text == "." {
                    // A field selection neither declares nor refers to a variable.
                } else if follows_type && self.can_be_declarator(index) {
                    self.declare_name(index);
                } else {
                    self.parse_specifier(index);
                    self.record_reference(index);
                }
            }
            "(" | "[" | "{" => {
                if token.text == "[" && follows_type && statement.declarator_index.is_none() {
                    statement.is_array_type = true;
                }
                self.open_scope(index);
            }
            ")" | "]" | "}" => self.close_scope(index)?,
            "," => {
                statement.expects_declarator = statement.declarator_index.is_some();
                self.end_declarator();
            }
            ";" => self.end_statement(index),
            _ => {}
        }
        self.state.previous_text = token.text;
        Ok(())
    }

    /// Returns false if the identifier at `index` must be a qualifier, a type or a keyword.
    fn can_be_declarator(&self, index: usize) -> bool {
        let text = self.tokens.text(index);
        let next_text = self.tokens.text(index + 1);
        let precedes_identifier = self.tokens.has_kind(index + 1, TokenKind::Identifier)
            && !self.macros.expression_prefixes.contains(next_text);
        let is_type = text == "struct"
            || types::is_built_in_type(text)
            || (next_text == "[" && self.struct_sizes.contains_key(text));
        !precedes_identifier && !is_type && !types::is_expression_keyword(text)
    }

    /// Updates the current statement for an identifier that may be a qualifier or a type name.
    fn parse_specifier(&mut self, index: usize) {
        let text = self.tokens.text(index);
        let is_global = self.state.scope.kind == ScopeKind::Global;
        let statement = &mut self.state.scope.statement;
        match text {
            "uniform" if is_global => {
                statement.uniform_statement_index = Some(self.outline.uniform_statements.len());
                let token_range = statement.start_index.unwrap_or(index)..index;
                self.outline.uniform_statements.push(UniformStatement { token_range, ..UniformStatement::default() });
            }
            "in" | "out" | "attribute" if is_global => {
                statement.is_input = text != "out";
                if self.is_active && text != "attribute" {
                    self.outline.in_out_qualifier_indices.insert(index);
                }
            }
            "struct" => statement.is_struct = true,
            _ if PRECISION_QUALIFIERS.contains(&text) => statement.precision = Some(text),
            _ if statement.declarator_index.is_none() => statement.type_name = text,
            _ => {}
        }
        statement.expects_declarator =
            !types::is_expression_keyword(text) && !self.macros.expression_prefixes.contains(text);
    }

    /// Records an identifier that is not a declarator. If it refers to a uniform, adds the use and any hazard.
    fn record_reference(&mut self, index: usize) {
        let name = self.tokens.text(index);
        if self.macros.contains(name) {
            for shadowed_name in self.state.locals.names() {
                let macro_uses = self.outline.macro_uses_while_shadowed.entry(shadowed_name).or_default();
                macro_uses.entry(name).or_insert(index);
            }
        }
        if self.is_active && !self.outline.declared_names.contains_key(name) {
            self.outline.undeclared_names.entry(name).or_insert(index);
        }

        let Some(symbol) = self.outline.uniforms.get_mut(name) else { return };
        let shadowing = self.state.locals.classify_name(name);
        if shadowing == Shadowing::Always {
            return;
        }
        let callee = if let ScopeKind::List { callee } = self.state.scope.kind { callee } else { "" };
        symbol.uses.push(UniformUse { token_index: index, in_macro: self.macros.contains(callee) });

        let is_whole_argument =
            matches!(self.state.previous_text, "(" | ",") && matches!(self.tokens.text(index + 1), "," | ")");
        if shadowing == Shadowing::Conditional {
            self.outline.add_hazard(name, index, UnbatchableReason::ConditionallyShadowed);
        } else if is_whole_argument && self.macros.with_name_parameters.contains(callee) {
            self.outline.add_hazard(name, index, UnbatchableReason::MacroGenerated);
        } else if !self.state.is_in_function() {
            self.outline.add_hazard(name, index, UnbatchableReason::UsedOutsideFunction);
        }
    }

    /// Records the declarator at `name_index` in the current scope.
    fn declare_name(&mut self, name_index: usize) {
        let name = self.tokens.text(name_index);
        let Scope { kind, statement, .. } = &mut self.state.scope;
        let is_local = matches!(kind, ScopeKind::Statements | ScopeKind::List { .. });
        *self.outline.declared_names.entry(name).or_default() |= is_local;

        // A name before `{` is the name of a struct or a block.
        if self.tokens.text(name_index + 1) == "{" {
            statement.type_name = name;
            return;
        }
        statement.declarator_index = Some(name_index);

        match *kind {
            ScopeKind::Statements | ScopeKind::List { .. } => {
                statement.pending_local = self.candidate_uniforms.get(name).copied();
            }
            ScopeKind::Struct { name: struct_name } => self.add_struct_field(struct_name, name_index),
            ScopeKind::UniformBlock { name: block_name } => {
                let parent = self.state.outer_scopes.last();
                let statement_index = parent.and_then(|scope| scope.statement.uniform_statement_index);
                let member = self.parse_declaration(name_index, statement_index.unwrap_or_default(), Some(block_name));
                self.pending_block_members.push(member);
            }
            ScopeKind::Global if let Some(statement_index) = statement.uniform_statement_index => {
                // If this is a block's instance name, the block's members are not global.
                self.pending_block_members.clear();
                let block_name = statement.block_name;
                self.add_uniform(self.parse_declaration(name_index, statement_index, block_name));
            }
            ScopeKind::Global => self.add_global(name_index),
        }
    }

    /// Adds the size of the field at `name_index` to the size of its struct.
    fn add_struct_field(&mut self, struct_name: &'a str, name_index: usize) {
        let field = self.parse_declaration(name_index, 0, None);
        let field_vector_count = field.element_size.vector_count.saturating_mul(field.element_count);
        let struct_size = self.struct_sizes.entry(struct_name).or_default();
        struct_size.vector_count = struct_size.vector_count.saturating_add(field_vector_count);
        struct_size.is_opaque |= field.element_size.is_opaque;
    }

    /// Records a global that is not a uniform, and its value if it is an `int` with a constant initializer.
    fn add_global(&mut self, name_index: usize) {
        let name = self.tokens.text(name_index);
        let statement = &self.state.scope.statement;
        self.outline.globals.entry(name).or_insert(name_index);
        if statement.is_input {
            self.outline.input_names.insert(name);
        }

        match self.tokens.text(name_index + 1) {
            "(" => self.outline.function_name_indices.push(name_index),
            "=" if self.is_active && statement.type_name == "int" => {
                let rest = &self.tokens.code[name_index + 2..];
                let initializer_length = rest.iter().take_while(|token| !matches!(token.text, ";" | "," | "=")).count();
                if let Some(value) = self.constants.evaluate_integer(&rest[..initializer_length]) {
                    self.constants.integers.insert(name, value);
                }
            }
            _ => {}
        }
    }

    /// Combines the declarator at `name_index` with the type and the qualifiers of the current statement.
    fn parse_declaration(
        &self,
        name_index: usize,
        statement_index: usize,
        block_name: Option<&'a str>,
    ) -> Declaration<'a> {
        let StatementState { type_name, is_array_type, precision, .. } = self.state.scope.statement;

        let size_range = self.tokens.find_subscript_end(name_index).map(|close_index| name_index + 2..close_index);
        let has_invalid_size = match &size_range {
            Some(size_range) => size_range.is_empty() || self.tokens.text(size_range.end + 1) == "[",
            None => self.tokens.text(name_index + 1) == "[",
        };
        let size_value = size_range.clone().and_then(|range| self.constants.evaluate_integer(&self.tokens.code[range]));

        // If the type is a macro, the last token of its body is the type and any others are qualifiers.
        let expanded_type = self.constants.macros.get(type_name).and_then(|body| body.last()).unwrap_or(&type_name);
        let element_size =
            types::find_built_in_size(expanded_type).or_else(|| self.struct_sizes.get(expanded_type).copied());

        Declaration {
            name_index,
            type_name: types::canonicalize_type(type_name),
            precision,
            size_range,
            element_count: size_value.and_then(|value| value.try_into().ok()).unwrap_or(1),
            element_size: element_size.unwrap_or(UNKNOWN_TYPE_SIZE),
            statement_index,
            block_name,
            is_conditional: !self.conditionals.is_empty(),
            has_unsupported_array_syntax: is_array_type || has_invalid_size,
        }
    }

    fn add_uniform(&mut self, declaration: Declaration<'a>) {
        let name = self.tokens.text(declaration.name_index);
        self.candidate_uniforms.insert(name);
        self.outline.uniform_statements[declaration.statement_index].name_indices.push(declaration.name_index);
        self.outline.uniforms.entry(name).or_default().declarations.push(declaration);
    }

    /// Enters the scope of the opening bracket at `open_index`.
    fn open_scope(&mut self, open_index: usize) {
        let ParserState { scope, outer_scopes, previous_text, .. } = &mut self.state;
        let statement = &scope.statement;
        let has_declarator = statement.declarator_index.is_some();

        let kind = if self.tokens.text(open_index) != "{" {
            ScopeKind::List { callee: previous_text }
        } else if statement.is_struct && !has_declarator {
            self.struct_sizes.insert(statement.type_name, UniformSize::default());
            ScopeKind::Struct { name: statement.type_name }
        } else if statement.uniform_statement_index.is_some() {
            ScopeKind::UniformBlock { name: statement.type_name }
        } else if scope.kind == ScopeKind::Global && !has_declarator && *previous_text != ")" {
            ScopeKind::Struct { name: "" }
        } else {
            if statement.declarator_index.is_some_and(|name_index| self.tokens.text(name_index) == "main") {
                self.outline.main_brace_indices.push(open_index);
            }
            ScopeKind::Statements
        };
        outer_scopes.push(mem::replace(scope, Scope { kind, open_index, statement: StatementState::default() }));
    }

    /// Leaves the innermost scope at the closing bracket at `close_index`.
    fn close_scope(&mut self, close_index: usize) -> Result<(), ParseError> {
        self.end_declarator();
        let open_bracket = self.tokens.text(self.state.scope.open_index);
        let close_bracket = self.tokens.text(close_index);
        let is_matched = matches!((open_bracket, close_bracket), ("(", ")") | ("[", "]") | ("{", "}"));
        let Some(parent) = self.state.outer_scopes.pop_if(|_| is_matched) else {
            if self.is_active {
                return Err(ParseError::from_syntax(close_index, SyntaxError::UnmatchedBracket));
            }
            // An inactive branch may close a bracket that only another inactive branch opened.
            return Ok(());
        };

        let closed_scope = mem::replace(&mut self.state.scope, parent);
        let statement = &mut self.state.scope.statement;
        match closed_scope.kind {
            ScopeKind::List { callee } => {
                // The brackets can end a type, as in `float[2] name` or `uniform TYPE_MACRO(argument) name`.
                let is_macro_type = statement.uniform_statement_index.is_some() && self.macros.contains(callee);
                statement.expects_declarator =
                    statement.declarator_index.is_none() && (close_bracket == "]" || is_macro_type);
                self.state.locals.close_list(self.state.depth());
            }
            ScopeKind::Struct { .. } => statement.expects_declarator = true,
            ScopeKind::UniformBlock { name } => {
                statement.expects_declarator = true;
                statement.block_name = Some(name);
            }
            ScopeKind::Statements | ScopeKind::Global => self.end_statement(close_index),
        }
        Ok(())
    }

    /// Brings the pending local into scope, now that its initializer has ended.
    fn end_declarator(&mut self) {
        if let Some(name) = self.state.scope.statement.pending_local.take() {
            self.state.locals.declare_local(name, self.state.depth());
        }
    }

    /// Ends the current statement at the `;` or `}` at `last_index`.
    fn end_statement(&mut self, last_index: usize) {
        self.end_declarator();
        let statement = mem::take(&mut self.state.scope.statement);
        if let Some(statement_index) = statement.uniform_statement_index {
            self.outline.uniform_statements[statement_index].token_range.end = last_index + 1;
            for member in mem::take(&mut self.pending_block_members) {
                self.add_uniform(member);
            }
        }
        self.state.locals.end_statement(self.state.depth(), self.tokens.text(last_index + 1));
    }
}
