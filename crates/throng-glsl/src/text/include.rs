//! Expands `#include` directives, and maps offsets in the expanded text back to files and lines.

use super::lexer::{Directive, Tokens, find_line_number, find_line_starts};
use super::marker::{MarkerKind, compute_digest};
use crate::error::{Error, ErrorKind, InputLimit, SyntaxError};
use crate::source::{BYTE_ORDER_MARK, Includes, Pair, Source, encode_text};
use crate::stage::Stage;
use rustc_hash::FxHashSet;
use std::ops::Range;

/// The expansion of one `#include` directive.
pub struct InlinedFile {
    pub name: String,
    /// The span in the expanded text, including the start and end markers.
    pub span: Range<usize>,
    /// The text of the directive that the expansion replaced.
    pub directive_text: String,
    /// True if the file has `#pragma once` and was included earlier, so that this expansion is empty.
    pub is_repeated: bool,
}

/// A source map entry. It covers the expanded text from `start` to the start of the next segment.
struct Segment {
    start: usize,
    file_name: String,
    /// The 1-based line of the file at which the segment starts.
    first_line: usize,
    is_included: bool,
}

/// The text of one stage in which each `#include` is replaced by the file's text, enclosed in markers.
#[derive(Default)]
pub struct ExpandedSource {
    pub text: String,
    /// The expansions, with each nested file before the file that includes it.
    pub inlined_files: Vec<InlinedFile>,
    /// The source map, sorted by offset. The first segment belongs to the stage's root file.
    segments: Vec<Segment>,
}

impl ExpandedSource {
    pub fn new(source: &Source, includes: &dyn Includes) -> Result<Self, Error> {
        let mut expander = IncludeExpander {
            output: Self::default(),
            includes,
            include_stack: Vec::new(),
            pragma_once_files: FxHashSet::default(),
        };
        expander.append_file(&source.name, &source.decode_text()?)?;
        Ok(expander.output)
    }

    /// Expands both stages of `pair`.
    pub fn from_pair(pair: &Pair, includes: &dyn Includes) -> Result<[Self; 2], Error> {
        Stage::try_map_both(|stage| Self::new(pair.source(stage), includes))
    }

    /// Decodes `source` and leaves its `#include` directives unexpanded.
    pub fn without_includes(source: &Source) -> Result<Self, Error> {
        let segment = Segment { start: 0, file_name: source.name.clone(), first_line: 1, is_included: false };
        Ok(Self { text: source.decode_text()?, inlined_files: Vec::new(), segments: vec![segment] })
    }

    fn find_segment(&self, offset: usize) -> &Segment {
        &self.segments[self.segments.partition_point(|segment| segment.start <= offset) - 1]
    }

    /// Returns whether the text at `offset` comes from an included file.
    pub fn is_included(&self, offset: usize) -> bool {
        self.find_segment(offset).is_included
    }

    /// Returns the 1-based line number of `offset` in the file that the text comes from.
    pub fn find_line_number(&self, offset: usize) -> usize {
        let segment = self.find_segment(offset);
        segment.first_line - 1 + find_line_number(&self.text[segment.start..], offset - segment.start)
    }

    pub fn root_file_name(&self) -> &str {
        &self.segments[0].file_name
    }

    /// Returns an error at the file and line that `offset` maps to.
    pub fn offset_error(&self, offset: usize, kind: ErrorKind) -> Error {
        Error { file: self.find_segment(offset).file_name.clone(), line: Some(self.find_line_number(offset)), kind }
    }

    /// Returns an error that applies to the whole stage.
    pub fn file_error(&self, kind: ErrorKind) -> Error {
        Error { file: self.root_file_name().into(), line: None, kind }
    }
}

/// Builds an [`ExpandedSource`] recursively. It expands the directives of every `#if` branch.
struct IncludeExpander<'a> {
    output: ExpandedSource,
    includes: &'a dyn Includes,
    /// The names of the files that are being expanded, outermost first.
    include_stack: Vec<String>,
    pragma_once_files: FxHashSet<String>,
}

impl IncludeExpander<'_> {
    /// Appends `text` to the output, with its `#include` directives expanded.
    fn append_file(&mut self, file_name: &str, text: &str) -> Result<(), Error> {
        let tokens = Tokens::new(text);
        let create_error =
            |offset, kind| Error { file: file_name.into(), line: Some(find_line_number(text, offset)), kind };
        if let Some((offset, syntax_error)) = tokens.find_lexical_error() {
            return Err(create_error(offset, ErrorKind::Syntax(syntax_error)));
        }
        if tokens.directives.iter().any(|directive| tokens.is_pragma_once(directive)) {
            self.pragma_once_files.insert(file_name.into());
        }

        self.include_stack.push(file_name.into());
        let line_ending = tokens.line_ending();
        let mut cursor = 0;
        let mut line = 1;
        for directive in tokens.directives_named("include") {
            let span = tokens.span(directive.token_range.clone());
            self.append_segment(file_name, line, &text[cursor..span.start]);
            line += find_line_starts(&text[cursor..span.end]).count();
            cursor = span.end;

            let included =
                self.resolve_include(file_name, &tokens, directive).map_err(|kind| create_error(span.start, kind))?;
            self.inline_file(&included, &text[span], line_ending)?;
        }
        self.append_segment(file_name, line, &text[cursor..]);
        self.include_stack.pop();
        Ok(())
    }

    fn append_segment(&mut self, file_name: &str, first_line: usize, text: &str) {
        self.output.segments.push(Segment {
            start: self.output.text.len(),
            file_name: file_name.into(),
            first_line,
            is_included: self.include_stack.len() > 1,
        });
        self.output.text += text;
    }

    /// Loads the file that `directive` names, and checks for cycles and exceeded limits.
    fn resolve_include(
        &self,
        includer: &str,
        tokens: &Tokens<'_>,
        directive: &Directive<'_>,
    ) -> Result<Source, ErrorKind> {
        let path = parse_include_path(tokens, directive).ok_or(ErrorKind::Syntax(SyntaxError::MalformedInclude))?;
        let source = match self.includes.resolve(includer, &path) {
            Ok(source) => source,
            Err(error) => return Err(ErrorKind::IncludeFailed { path, reason: error.to_string() }),
        };
        if self.include_stack.contains(&source.name) && !self.pragma_once_files.contains(&source.name) {
            return Err(ErrorKind::IncludeCycle(source.name));
        }

        let depth = self.include_stack.len();
        InputLimit::IncludeDepth.check_value(depth)?;
        InputLimit::IncludeCount.check_value(self.output.inlined_files.len() + depth)?;
        InputLimit::ExpandedSize.check_value(self.output.text.len() + source.bytes.len())?;
        Ok(source)
    }

    /// Appends the text of `source` between a start marker and an end marker.
    fn inline_file(&mut self, source: &Source, directive_text: &str, line_ending: &str) -> Result<(), Error> {
        let is_repeated = self.pragma_once_files.contains(&source.name);
        let text = if is_repeated { String::new() } else { source.decode_text()? };
        let text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&text);

        let start = self.output.text.len();
        let marker_body = format!("{} {directive_text}", compute_digest(text));
        self.output.text += &MarkerKind::InlineStart.format_comment(&marker_body);
        self.output.text += line_ending;
        self.append_file(&source.name, text)?;
        if !text.ends_with(['\r', '\n']) {
            self.output.text += line_ending;
        }
        self.output.text += &MarkerKind::InlineEnd.format_comment("inlined");

        self.output.inlined_files.push(InlinedFile {
            name: source.name.clone(),
            span: start..self.output.text.len(),
            directive_text: directive_text.into(),
            is_repeated,
        });
        Ok(())
    }
}

/// Returns the path in `#include "PATH"` or `#include <PATH>`, interpreted as UTF-8.
fn parse_include_path(tokens: &Tokens<'_>, directive: &Directive<'_>) -> Option<String> {
    // The directive is stored in a marker comment, which `*/` would terminate.
    if tokens.source_text[tokens.span(directive.token_range.clone())].contains("*/") {
        return None;
    }
    let argument: String = tokens.texts(directive.argument_range()).collect();
    let strip_delimiters = |open, close| argument.strip_prefix(open)?.strip_suffix(close);
    let path = strip_delimiters('"', '"').or_else(|| strip_delimiters('<', '>'))?;
    Some(String::from_utf8_lossy(&encode_text(path)).into_owned())
}
