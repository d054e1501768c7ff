//! Parses and classifies `#define` directives. Macros are not expanded: a uniform is rewritten in the macro's body.

use super::types::is_expression_keyword;
use crate::text::lexer::{Directive, TokenKind, Tokens};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

/// One `#define` directive.
pub struct Macro<'a> {
    pub name: &'a str,
    /// The token index of the name.
    pub name_index: usize,
    /// The tokens of the parameter list, including its punctuation.
    parameter_tokens: FxHashSet<&'a str>,
    /// The token indices of the replacement list.
    pub body_range: Range<usize>,
}

impl<'a> Macro<'a> {
    /// Returns `None` if the directive has no macro name.
    pub fn parse(tokens: &Tokens<'a>, directive: &Directive<'_>) -> Option<Self> {
        let Range { start: name_index, end } = directive.argument_range();
        let (name, rest) = tokens.code[name_index..end].split_first()?;

        let mut body_start = name_index + 1;
        let is_function_like = rest.first().is_some_and(|next| next.text == "(" && next.start == name.end());
        if is_function_like {
            body_start = tokens.find_closing_bracket(name_index + 1).map_or(end, |close_index| close_index + 1);
        }
        let parameter_tokens = tokens.texts(name_index + 1..body_start).collect();
        Some(Self { name: name.text, name_index, parameter_tokens, body_range: body_start..end })
    }

    /// Returns the indices of the identifiers in the body that are neither parameters nor field selections.
    pub fn find_free_identifiers(&self, tokens: &Tokens<'_>) -> impl Iterator<Item = usize> {
        self.body_range.clone().filter(|&index| {
            tokens.has_kind(index, TokenKind::Identifier)
                && !self.parameter_tokens.contains(tokens.text(index))
                && tokens.text_before(index, 1) != "."
        })
    }

    /// Returns whether the body token at `index` follows a possible type name, as a declarator does.
    pub fn is_declarator(&self, tokens: &Tokens<'_>, index: usize) -> bool {
        index > self.body_range.start && can_be_type_name(tokens, index - 1)
    }

    /// Returns whether the body ends in a token that cannot end a type, such as an operator or `return`.
    fn is_expression_prefix(&self, tokens: &Tokens<'_>) -> bool {
        let last_index = self.body_range.clone().next_back();
        last_index.is_some_and(|index| !can_be_type_name(tokens, index) && tokens.text(index) != "]")
    }

    /// Returns whether the body declares a parameter, pastes it with `##`, or selects a field with it.
    fn has_name_parameter(&self, tokens: &Tokens<'_>) -> bool {
        self.body_range.clone().any(|index| {
            let is_parameter =
                tokens.has_kind(index, TokenKind::Identifier) && self.parameter_tokens.contains(tokens.text(index));
            is_parameter
                && (self.is_declarator(tokens, index)
                    || matches!(tokens.text_before(index, 1), "." | "##")
                    || tokens.text(index + 1) == "##")
        })
    }
}

fn can_be_type_name(tokens: &Tokens<'_>, index: usize) -> bool {
    tokens.has_kind(index, TokenKind::Identifier) && !is_expression_keyword(tokens.text(index))
}

/// The macros of one stage, from all `#if` branches.
#[derive(Default)]
pub struct Macros<'a> {
    pub definitions: Vec<Macro<'a>>,
    names: FxHashSet<&'a str>,
    /// The macros that end in an operator or a keyword, so that the next identifier is not a declarator.
    pub expression_prefixes: FxHashSet<&'a str>,
    /// The macros that expand to more than one token, and so need parentheses as an operand.
    pub with_multiple_tokens: FxHashSet<&'a str>,
    /// The macros that use an argument as a name instead of a value, directly or through another macro.
    pub with_name_parameters: FxHashSet<&'a str>,
    /// Maps each identifier to the macros in whose bodies it occurs free.
    dependents: FxHashMap<&'a str, Vec<&'a str>>,
}

impl<'a> Macros<'a> {
    pub fn new(tokens: &Tokens<'a>) -> Self {
        let mut macros = Self::default();
        let mut with_name_parameters = Vec::new();
        let mut with_multiple_tokens = Vec::new();

        for definition in tokens.directives_named("define").filter_map(|directive| Macro::parse(tokens, directive)) {
            macros.names.insert(definition.name);
            for index in definition.find_free_identifiers(tokens) {
                macros.dependents.entry(tokens.text(index)).or_default().push(definition.name);
            }
            if definition.is_expression_prefix(tokens) {
                macros.expression_prefixes.insert(definition.name);
            }
            if definition.has_name_parameter(tokens) {
                with_name_parameters.push(definition.name);
            }
            if definition.body_range.len() > 1 {
                with_multiple_tokens.push(definition.name);
            }
            macros.definitions.push(definition);
        }

        macros.with_name_parameters = macros.collect_dependents(with_name_parameters);
        macros.with_multiple_tokens = macros.collect_dependents(with_multiple_tokens);
        macros
    }

    pub fn contains(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    /// Returns `names` together with every macro whose expansion contains one of them, directly or transitively.
    pub fn collect_dependents(&self, mut names: Vec<&'a str>) -> FxHashSet<&'a str> {
        let mut visited = FxHashSet::default();
        while let Some(name) = names.pop() {
            if visited.insert(name)
                && let Some(dependents) = self.dependents.get(name)
            {
                names.extend(dependents);
            }
        }
        visited
    }
}
