//! Evaluates integer constant expressions, for `#if` conditions and array sizes.

use crate::options::Define;
use crate::text::lexer::{Token, Tokens, is_identifier};
use rustc_hash::FxHashMap;

/// The maximum number of tokens that an expression may expand to. This also bounds the recursion depth.
const MAX_EXPANDED_TOKENS: usize = 512;

/// The binary operators, grouped by precedence from lowest to highest.
const OPERATORS_BY_PRECEDENCE: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

/// The macros and global integer constants that are defined at the parser's current position.
pub struct Constants<'a> {
    /// Maps each macro name to the tokens of its body.
    pub macros: FxHashMap<&'a str, Vec<&'a str>>,
    pub integers: FxHashMap<&'a str, i64>,
}

impl<'a> Constants<'a> {
    /// Starts with the predefined macros and `defines`. `version_number` is the value of `__VERSION__`.
    pub fn new(defines: &'a [Define], version_number: &'a str) -> Self {
        let predefined = [("GL_ES", "1"), ("GL_FRAGMENT_PRECISION_HIGH", "1"), ("__VERSION__", version_number)];
        let user_defined = defines.iter().map(|define| (define.name.as_str(), define.value.as_str()));

        let mut macros = FxHashMap::default();
        for (name, value) in predefined.into_iter().chain(user_defined) {
            macros.insert(name, Tokens::new(value).code.iter().map(|token| token.text).collect());
        }
        Self { macros, integers: FxHashMap::default() }
    }

    /// Evaluates an `#if` condition, in which an undefined name is 0. Returns `None` if it cannot be evaluated.
    pub fn evaluate_condition(&self, tokens: &[Token<'a>]) -> Option<bool> {
        self.evaluate_expression(tokens, Some(0)).map(|value| value != 0)
    }

    /// Evaluates an expression that may refer to integer constants. Returns `None` if it cannot be evaluated.
    pub fn evaluate_integer(&self, tokens: &[Token<'a>]) -> Option<i64> {
        self.evaluate_expression(tokens, None)
    }

    fn evaluate_expression(&self, tokens: &[Token<'a>], identifier_value: Option<i64>) -> Option<i64> {
        let mut evaluator = Evaluator {
            constants: self,
            token_stack: tokens.iter().rev().map(|token| token.text).collect(),
            token_budget: MAX_EXPANDED_TOKENS,
            identifier_value,
        };
        let value = evaluator.evaluate_binary(0)?;
        evaluator.token_stack.is_empty().then_some(value)
    }
}

/// A precedence-climbing evaluator. Its methods return `None` on a syntax error, an overflow or an unknown name.
struct Evaluator<'a, 'c> {
    constants: &'c Constants<'a>,
    /// The unread tokens, with the next token last.
    token_stack: Vec<&'a str>,
    /// The number of tokens that may still be read. It terminates recursive macros.
    token_budget: usize,
    /// The value of every identifier that is not a macro, or `None` to use [`Constants::integers`].
    identifier_value: Option<i64>,
}

impl<'a> Evaluator<'a, '_> {
    /// Returns the next token after macro expansion.
    fn read_token(&mut self) -> Option<&'a str> {
        loop {
            self.token_budget = self.token_budget.checked_sub(1)?;
            let token = self.token_stack.pop()?;
            match self.constants.macros.get(token) {
                Some(body) if body.len() <= self.token_budget => self.token_stack.extend(body.iter().rev()),
                Some(_) => return None,
                None => return Some(token),
            }
        }
    }

    /// Returns the precedence of the next token, or `None` if it is not a binary operator.
    fn peek_precedence(&self) -> Option<usize> {
        let token = self.token_stack.last()?;
        OPERATORS_BY_PRECEDENCE.iter().position(|operators| operators.contains(token))
    }

    fn consume_closing_parenthesis(&mut self) -> Option<()> {
        (self.token_stack.pop()? == ")").then_some(())
    }

    /// Evaluates operands joined by operators whose precedence is at least `min_precedence`.
    fn evaluate_binary(&mut self, min_precedence: usize) -> Option<i64> {
        let mut left = self.evaluate_unary()?;
        while let Some(precedence) = self.peek_precedence()
            && precedence >= min_precedence
        {
            let operator = self.read_token()?;
            let right = self.evaluate_binary(precedence + 1)?;
            left = apply_binary_operator(operator, left, right)?;
        }
        Some(left)
    }

    fn evaluate_unary(&mut self) -> Option<i64> {
        match self.read_token()? {
            "!" => Some(i64::from(self.evaluate_unary()? == 0)),
            "~" => Some(!self.evaluate_unary()?),
            "-" => self.evaluate_unary()?.checked_neg(),
            "+" => self.evaluate_unary(),
            "(" => {
                let value = self.evaluate_binary(0)?;
                self.consume_closing_parenthesis()?;
                Some(value)
            }
            "defined" => {
                // The operand is read without macro expansion.
                let mut name = self.token_stack.pop()?;
                if name == "(" {
                    name = self.token_stack.pop()?;
                    self.consume_closing_parenthesis()?;
                }
                Some(i64::from(self.constants.macros.contains_key(name)))
            }
            name if is_identifier(name) => self.identifier_value.or_else(|| self.constants.integers.get(name).copied()),
            literal => parse_integer_literal(literal),
        }
    }
}

fn apply_binary_operator(operator: &str, left: i64, right: i64) -> Option<i64> {
    Some(match operator {
        "||" => i64::from(left != 0 || right != 0),
        "&&" => i64::from(left != 0 && right != 0),
        "|" => left | right,
        "^" => left ^ right,
        "&" => left & right,
        "==" => i64::from(left == right),
        "!=" => i64::from(left != right),
        "<" => i64::from(left < right),
        ">" => i64::from(left > right),
        "<=" => i64::from(left <= right),
        ">=" => i64::from(left >= right),
        "<<" => left.checked_shl(right.try_into().ok()?)?,
        ">>" => left.checked_shr(right.try_into().ok()?)?,
        "+" => left.checked_add(right)?,
        "-" => left.checked_sub(right)?,
        "*" => left.checked_mul(right)?,
        "/" => left.checked_div(right)?,
        _ => left.checked_rem(right)?,
    })
}

/// Parses a decimal, octal or hexadecimal literal with an optional `u` suffix.
pub fn parse_integer_literal(text: &str) -> Option<i64> {
    let digits = text.trim_end_matches(['u', 'U']);
    if let Some(hexadecimal_digits) = digits.strip_prefix("0x").or(digits.strip_prefix("0X")) {
        return i64::from_str_radix(hexadecimal_digits, 16).ok();
    }
    let radix = if digits.starts_with('0') { 8 } else { 10 };
    i64::from_str_radix(digits, radix).ok()
}
