//! Marker comments, which record what reverting cannot infer. Each has the form `/* throng TAG: BODY */`.
//!
//! The tags, the bodies and the digest are a released storage format.

use super::lexer::{Token, Tokens};
use twox_hash::XxHash3_128;

/// The kind of a marker, which its tag identifies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MarkerKind {
    /// The body is the file's [`ConversionRecord`](crate::record::ConversionRecord).
    Record,
    /// The body is code that the conversion removed.
    RemovedCode,
    /// The body is the original text of the preceding identifier.
    OriginalName,
    /// An inlined file follows. The body is the file's digest, a space and the original `#include` directive.
    InlineStart,
    /// The innermost inlined file ends here.
    InlineEnd,
}

impl MarkerKind {
    const ALL: [Self; 5] = [Self::Record, Self::RemovedCode, Self::OriginalName, Self::InlineStart, Self::InlineEnd];

    const fn tag(self) -> &'static str {
        match self {
            Self::Record => "batched",
            Self::RemovedCode => "was",
            Self::OriginalName => "name",
            Self::InlineStart => "inlined",
            Self::InlineEnd => "end",
        }
    }

    pub fn format_comment(self, body: &str) -> String {
        format!("/* throng {}: {body} */", self.tag())
    }

    pub fn is_inline_delimiter(self) -> bool {
        matches!(self, Self::InlineStart | Self::InlineEnd)
    }
}

/// A parsed marker comment.
#[derive(Clone, Copy)]
pub struct Marker<'a> {
    pub kind: MarkerKind,
    pub body: &'a str,
    pub comment: Token<'a>,
}

impl<'a> Marker<'a> {
    /// Returns `None` if `token` is not a marker comment.
    pub fn parse(token: &Token<'a>) -> Option<Self> {
        let (tag, body) = token.text.strip_prefix("/* throng ")?.strip_suffix(" */")?.split_once(": ")?;
        let kind = MarkerKind::ALL.into_iter().find(|kind| kind.tag() == tag)?;
        Some(Self { kind, body, comment: *token })
    }

    /// Returns all markers in source order.
    pub fn find_all(tokens: &Tokens<'a>) -> impl Iterator<Item = Self> {
        tokens.raw.iter().filter_map(Self::parse)
    }
}

/// Returns a hash of `text` as eight hexadecimal digits, which is used to detect edits. It ignores whitespace, because
/// editors and version control change that automatically.
pub fn compute_digest(text: &str) -> String {
    let bytes: Vec<u8> = text.bytes().filter(|byte| !byte.is_ascii_whitespace()).collect();
    format!("{:08x}", XxHash3_128::oneshot(&bytes) as u32)
}
