//! A lossless GLSL lexer: every byte of a source belongs to exactly one token.
//!
//! Throughout the crate, an *offset* or a *span* is in bytes of decoded text, a *token index* refers to
//! [`Tokens::code`], and a *raw index* refers to [`Tokens::raw`].

use crate::error::SyntaxError;
use crate::limits::MAX_NESTING_DEPTH;
use crate::source::BYTE_ORDER_MARK;
use std::ops::Range;

/// The lexical class of a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// Whitespace within a line, or a byte-order mark.
    Space,
    Newline,
    /// A backslash and the line break that follows it.
    LineContinuation,
    Comment,
    /// An identifier or a keyword.
    Identifier,
    Number,
    /// An operator, punctuation, a quoted path or an invalid character.
    Other,
}

/// Returns the offset of the first byte, starting from `start`, that does not satisfy `predicate`.
fn skip_while(bytes: &[u8], start: usize, predicate: impl Fn(u8) -> bool) -> usize {
    start + bytes[start..].iter().take_while(|&&byte| predicate(byte)).count()
}

/// Returns the end of the line break (CR, LF or CRLF) that begins at `start`.
fn skip_line_break(bytes: &[u8], start: usize) -> usize {
    if bytes[start..].starts_with(b"\r\n") { start + 2 } else { start + 1 }
}

/// Returns the length of the `//` comment at the start of `bytes`. A trailing backslash continues it on the next line.
fn measure_line_comment(bytes: &[u8]) -> usize {
    let find_line_end = |start| skip_while(bytes, start, |byte| !matches!(byte, b'\r' | b'\n'));
    let mut end = find_line_end("//".len());
    while end < bytes.len() && bytes[end - 1] == b'\\' {
        end = find_line_end(skip_line_break(bytes, end));
    }
    end
}

/// Returns whether `byte` is a space, a tab, a vertical tab or a form feed.
fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | 0x0b | 0x0c)
}

/// Returns the kind and the byte length of the first token of `text`, or `None` if `text` is empty.
fn scan_token(text: &str) -> Option<(TokenKind, usize)> {
    let bytes = text.as_bytes();
    Some(match bytes {
        [first, ..] if is_space(*first) => (TokenKind::Space, skip_while(bytes, 1, is_space)),
        [b'\r' | b'\n', ..] => (TokenKind::Newline, skip_line_break(bytes, 0)),
        [b'\\', b'\r' | b'\n', ..] => (TokenKind::LineContinuation, skip_line_break(bytes, 1)),
        [b'/', b'/', ..] => (TokenKind::Comment, measure_line_comment(bytes)),
        [b'/', b'*', ..] => {
            // An unclosed comment extends to the end of the text.
            let body_length = text["/*".len()..].find("*/");
            (TokenKind::Comment, body_length.map_or(text.len(), |length| length + "/**/".len()))
        }
        [b'A'..=b'Z' | b'a'..=b'z' | b'_', ..] => {
            (TokenKind::Identifier, skip_while(bytes, 1, |byte| byte.is_ascii_alphanumeric() || byte == b'_'))
        }
        // The sign of an exponent starts a new token. That is harmless, because only integers are evaluated.
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
            (TokenKind::Number, skip_while(bytes, 1, |byte| byte.is_ascii_alphanumeric() || byte == b'.'))
        }
        [b'"', ..] => {
            let end = skip_while(bytes, 1, |byte| !matches!(byte, b'"' | b'\r' | b'\n'));
            let is_closed = bytes.get(end) == Some(&b'"');
            (TokenKind::Other, if is_closed { end + 1 } else { 1 })
        }
        [b'<', b'<', b'=', ..] | [b'>', b'>', b'=', ..] => (TokenKind::Other, 3),
        [first, second, ..] if first == second && b"#&|^+-<>".contains(first) => (TokenKind::Other, 2),
        [first, b'=', ..] if b"+-*/%<>=!&|^".contains(first) => (TokenKind::Other, 2),
        _ if text.starts_with(BYTE_ORDER_MARK) => (TokenKind::Space, BYTE_ORDER_MARK.len()),
        _ => (TokenKind::Other, text.chars().next()?.len_utf8()),
    })
}

/// A token and its position in the source.
#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    /// The offset of the first byte.
    pub start: usize,
    /// The index of this token in [`Tokens::raw`].
    pub raw_index: usize,
    /// True if the token is part of a preprocessor directive.
    pub in_directive: bool,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn span(&self) -> Range<usize> {
        self.start..self.end()
    }
}

/// A preprocessor directive.
#[derive(Clone, Debug)]
pub struct Directive<'a> {
    /// The token after the `#`, or an empty string for the null directive.
    pub name: &'a str,
    /// The token indices from the `#` to the end of the line.
    pub token_range: Range<usize>,
}

impl Directive<'_> {
    /// Returns the indices of the tokens after the directive's name.
    pub fn argument_range(&self) -> Range<usize> {
        (self.token_range.start + 2).min(self.token_range.end)..self.token_range.end
    }
}

/// A tokenized source.
pub struct Tokens<'a> {
    pub source_text: &'a str,
    /// All tokens, including whitespace and comments.
    pub raw: Vec<Token<'a>>,
    /// The tokens other than whitespace, line continuations and comments.
    pub code: Vec<Token<'a>>,
    pub directives: Vec<Directive<'a>>,
}

impl<'a> Tokens<'a> {
    pub fn new(source_text: &'a str) -> Self {
        let mut tokens = Self { source_text, raw: Vec::new(), code: Vec::new(), directives: Vec::new() };
        let mut is_line_empty = true;
        let mut in_directive = false;
        let mut start = 0;

        while let Some((kind, length)) = scan_token(&source_text[start..]) {
            let text = &source_text[start..start + length];
            let mut token = Token { kind, text, start, raw_index: tokens.raw.len(), in_directive };
            match kind {
                TokenKind::Newline => {
                    is_line_empty = true;
                    in_directive = false;
                }
                TokenKind::Space | TokenKind::LineContinuation | TokenKind::Comment => {}
                TokenKind::Identifier | TokenKind::Number | TokenKind::Other => {
                    let index = tokens.code.len();
                    if is_line_empty && text == "#" {
                        in_directive = true;
                        token.in_directive = true;
                        tokens.directives.push(Directive { name: "", token_range: index..index });
                    }
                    if in_directive && let Some(directive) = tokens.directives.last_mut() {
                        directive.token_range.end = index + 1;
                        if index == directive.token_range.start + 1 {
                            directive.name = text;
                        }
                    }
                    is_line_empty = false;
                    tokens.code.push(token);
                }
            }
            tokens.raw.push(token);
            start += length;
        }
        tokens
    }

    /// Returns the range of all token indices.
    pub fn indices(&self) -> Range<usize> {
        0..self.code.len()
    }

    /// Returns the text of the token at `index`, or an empty string if `index` is out of range.
    pub fn text(&self, index: usize) -> &'a str {
        self.code.get(index).map_or("", |token| token.text)
    }

    /// Returns the text of the token `distance` tokens before `index`, or an empty string if there is none.
    pub fn text_before(&self, index: usize, distance: usize) -> &'a str {
        self.text(index.wrapping_sub(distance))
    }

    pub fn texts(&self, token_range: Range<usize>) -> impl Iterator<Item = &'a str> {
        self.code[token_range].iter().map(|token| token.text)
    }

    /// Returns the texts of the tokens in `token_range`, separated by single spaces.
    pub fn join_texts(&self, token_range: Range<usize>) -> String {
        self.texts(token_range).collect::<Vec<_>>().join(" ")
    }

    /// Returns whether a token exists at `index` and is of `kind`.
    pub fn has_kind(&self, index: usize, kind: TokenKind) -> bool {
        self.code.get(index).is_some_and(|token| token.kind == kind)
    }

    /// Returns the index of the first token whose text satisfies `predicate`.
    pub fn find_token(&self, predicate: impl Fn(&str) -> bool) -> Option<usize> {
        self.code.iter().position(|token| predicate(token.text))
    }

    /// Returns the index of the first token that is equal to `text`.
    pub fn find_text(&self, text: &str) -> Option<usize> {
        self.find_token(|token_text| token_text == text)
    }

    /// Returns the span from the first to the last token of `token_range`, which must not be empty.
    pub fn span(&self, token_range: Range<usize>) -> Range<usize> {
        self.code[token_range.start].start..self.code[token_range.end - 1].end()
    }

    /// Returns whether the tokens that start at `index` are equal to `pattern`. All numbers compare equal, because
    /// users may edit the batch size in generated code.
    pub fn matches_pattern(&self, index: usize, pattern: &[Token<'_>]) -> bool {
        let Some(candidate) = self.code.get(index..).and_then(|rest| rest.get(..pattern.len())) else {
            return false;
        };
        candidate.iter().zip(pattern).all(|(actual, expected)| {
            actual.text == expected.text || (actual.kind == TokenKind::Number && expected.kind == TokenKind::Number)
        })
    }

    /// Returns the index of the `)` or `]` that closes the bracket at `open_index`. Returns `None` if a `;`, the start
    /// or end of a directive, or the nesting limit is reached first.
    pub fn find_closing_bracket(&self, open_index: usize) -> Option<usize> {
        let mut depth = 0;
        for (index, token) in self.code.iter().enumerate().skip(open_index) {
            match token.text {
                "(" | "[" if depth < MAX_NESTING_DEPTH => depth += 1,
                ")" | "]" if depth <= 1 => return Some(index),
                ")" | "]" => depth -= 1,
                "(" | "[" | "#" | ";" => break,
                _ if token.in_directive != self.code[open_index].in_directive => break,
                _ => {}
            }
        }
        None
    }

    /// Returns the index of the `]` that ends the subscript after the token at `name_index`, if it has a subscript.
    pub fn find_subscript_end(&self, name_index: usize) -> Option<usize> {
        if self.text(name_index + 1) == "[" { self.find_closing_bracket(name_index + 1) } else { None }
    }

    /// Returns the offset of the end of the line, or `None` if the line has code at or after `raw_index`.
    pub fn find_line_end(&self, raw_index: usize) -> Option<usize> {
        for token in &self.raw[raw_index..] {
            match token.kind {
                TokenKind::Space | TokenKind::Comment | TokenKind::LineContinuation => {}
                TokenKind::Newline => return Some(token.start),
                _ => return None,
            }
        }
        Some(self.source_text.len())
    }

    /// Returns the line ending of the first line, or LF if the source has no line break.
    pub fn line_ending(&self) -> &'a str {
        self.raw.iter().find(|token| token.kind == TokenKind::Newline).map_or("\n", |token| token.text)
    }

    /// Returns the offset after the byte-order mark, or 0 if there is none.
    pub fn content_start(&self) -> usize {
        if self.source_text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 }
    }

    /// Returns the directives called `name`, in source order.
    pub fn directives_named(&self, name: &str) -> impl Iterator<Item = &Directive<'a>> {
        self.directives.iter().filter(move |directive| directive.name == name)
    }

    /// Returns the first directive called `name`.
    pub fn find_directive(&self, name: &str) -> Option<&Directive<'a>> {
        self.directives_named(name).next()
    }

    pub fn is_pragma_once(&self, directive: &Directive<'_>) -> bool {
        directive.name == "pragma" && self.texts(directive.argument_range()).eq(["once"])
    }

    /// Returns the offset and the kind of the first construct that this lexer cannot tokenize as a compiler would.
    pub fn find_lexical_error(&self) -> Option<(usize, SyntaxError)> {
        let is_alphanumeric = |raw_index: usize| {
            self.raw.get(raw_index).is_some_and(|token| matches!(token.kind, TokenKind::Identifier | TokenKind::Number))
        };
        self.raw.iter().find_map(|token| match token.kind {
            TokenKind::Comment if token.text.strip_prefix("/*").is_some_and(|rest| !rest.ends_with("*/")) => {
                Some((token.start, SyntaxError::UnclosedComment))
            }
            TokenKind::LineContinuation
                if is_alphanumeric(token.raw_index.wrapping_sub(1)) && is_alphanumeric(token.raw_index + 1) =>
            {
                Some((token.start, SyntaxError::SplitToken))
            }
            _ => None,
        })
    }
}

/// Returns whether `text` is exactly one identifier.
pub fn is_identifier(text: &str) -> bool {
    scan_token(text) == Some((TokenKind::Identifier, text.len()))
}

/// Returns the offset after each line break (CR, LF or CRLF) in `text`.
pub fn find_line_starts(text: &str) -> impl Iterator<Item = usize> {
    let break_offsets = text.match_indices(['\r', '\n']).map(|(offset, _)| offset);
    break_offsets.filter(|&offset| !text[offset..].starts_with("\r\n")).map(|offset| offset + 1)
}

/// Returns the 1-based number of the line that contains `offset`.
pub fn find_line_number(text: &str, offset: usize) -> usize {
    1 + find_line_starts(text).take_while(|&line_start| line_start <= offset).count()
}
