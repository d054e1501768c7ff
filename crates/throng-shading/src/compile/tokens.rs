//! Splits WGSL into tokens, as far as is needed to find keywords and braces.

/// A word or a single punctuation character.
#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub text: &'a str,
    /// The position of the token in the source, in bytes.
    pub offset: usize,
}

impl Token<'_> {
    /// The position after the token, in bytes.
    pub fn end(self) -> usize {
        self.offset + self.text.len()
    }
}

/// Returns the tokens of `source`, without whitespace and comments.
pub(super) fn tokenize(source: &str) -> Vec<Token<'_>> {
    // Outside comments, a non-ASCII character that is not whitespace can only be part of an identifier.
    let is_blank = |character: char| character.is_whitespace() || matches!(character, '\u{200e}' | '\u{200f}');
    let ends_word = |character: char| is_blank(character) || (character.is_ascii_punctuation() && character != '_');
    let is_line_break = |character: char| matches!(character, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}');

    let mut tokens = Vec::new();
    let mut offset = 0;
    while let Some(first_character) = source[offset..].chars().next() {
        let rest = &source[offset..];
        if is_blank(first_character) {
            offset += first_character.len_utf8();
        } else if rest.starts_with("//") {
            offset += rest.find(is_line_break).unwrap_or(rest.len());
        } else if rest.starts_with("/*") {
            offset += measure_block_comment(rest.as_bytes());
        } else {
            let length = rest.find(ends_word).unwrap_or(rest.len()).max(1);
            tokens.push(Token { text: &rest[..length], offset });
            offset += length;
        }
    }
    tokens
}

/// Returns the length of the block comment at the start of `text`. Such comments can be nested.
fn measure_block_comment(text: &[u8]) -> usize {
    let mut depth = 0;
    let mut length = 0;
    while length < text.len() {
        match text[length..] {
            [b'/', b'*', ..] => depth += 1,
            [b'*', b'/', ..] => depth -= 1,
            _ => {
                length += 1;
                continue;
            }
        }
        length += 2;
        if depth == 0 {
            break;
        }
    }
    length
}
