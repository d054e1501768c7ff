//! Text decoding, and the normalization and comparison of names.

use crate::error::ErrorKind;
use std::borrow::Cow;
use unicode_normalization::{UnicodeNormalization, is_nfc};

/// Decodes a text file as UTF-8, or as UTF-16 if it starts with that byte-order mark. The mark is removed.
pub(crate) fn decode_text(bytes: &[u8]) -> Result<Cow<'_, str>, ErrorKind> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed {
        let valid_line_count = text.lines().take_while(|line| !line.contains(char::REPLACEMENT_CHARACTER)).count();
        return Err(ErrorKind::InvalidEncoding { line: valid_line_count + 1 });
    }
    Ok(text)
}

/// Converts `name` to Unicode NFC for comparison, because macOS stores accents as separate combining characters.
pub(crate) fn normalize_name(name: &str) -> Cow<'_, str> {
    if is_nfc(name) { Cow::Borrowed(name) } else { Cow::Owned(name.nfc().collect()) }
}

/// Returns the rest of `text` if it starts with `prefix`, ignoring ASCII case.
pub(crate) fn strip_prefix_ignoring_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then_some(rest)
}
