//! Runs naga on a custom material's source, and converts byte spans to the line and column of an error.

use crate::error::{CompileError, CompileErrorKind};
use naga::front::wgsl::ParseError;
use naga::valid::{Capabilities, ModuleInfo, ValidationError, ValidationFlags, Validator};
use naga::{Module, Span, WithSpan};
use std::error::Error;

/// A module that passed validation, with the validator's analysis of it.
pub(super) struct ValidatedModule {
    pub module: Module,
    pub info: ModuleInfo,
}

/// The user's file. Every module that is parsed starts with `source`, so a span in the module is also a span in the
/// file.
pub(super) struct SourceFile<'a> {
    pub name: &'a str,
    pub source: &'a str,
}

impl SourceFile<'_> {
    /// Returns true if `span` starts in the user's source, and not in the code that Throng appended.
    pub fn contains_span(&self, span: Span) -> bool {
        span.to_range().is_some_and(|range| range.start < self.source.len())
    }

    /// Returns an error at the first of `spans` that lies in the user's source, or at the source's end if none does.
    pub fn error_at(&self, spans: impl IntoIterator<Item = Span>, kind: CompileErrorKind) -> CompileError {
        let preceding_text = spans
            .into_iter()
            .find_map(|span| self.source.get(..span.to_range()?.start))
            .unwrap_or(self.source.trim_end());
        let line_start = preceding_text.rfind('\n').map_or(0, |newline_offset| newline_offset + 1);

        CompileError {
            file: self.name.into(),
            line: preceding_text.matches('\n').count() + 1,
            column: preceding_text[line_start..].chars().count() + 1,
            kind,
        }
    }

    /// Returns an error at line 1, column 1, for a rule that applies to the whole file.
    pub fn error_at_start(&self, kind: CompileErrorKind) -> CompileError {
        CompileError { file: self.name.into(), line: 1, column: 1, kind }
    }

    /// Parses the source alone, and reports only syntax errors. In a complete module, an unclosed brace or comment
    /// would be reported somewhere in Throng's code. Other errors are expected here, because `Surface` is undeclared.
    pub fn check_syntax(&self) -> Result<(), CompileError> {
        if let Err(error) = naga::front::wgsl::parse_str(self.source)
            && (error.message().starts_with("expected") || error.message().starts_with("unterminated"))
        {
            return Err(self.convert_parse_error(&error));
        }
        Ok(())
    }

    /// Parses and validates `wgsl`, which must start with the user's source.
    pub fn validate_module(&self, wgsl: &str) -> Result<ValidatedModule, CompileError> {
        let module = naga::front::wgsl::parse_str(wgsl).map_err(|error| self.convert_parse_error(&error))?;

        // With no optional capabilities, a module that passes also runs on the least capable devices.
        let mut validator = Validator::new(ValidationFlags::all(), Capabilities::empty());
        let info = validator.validate(&module).map_err(|error| self.convert_validation_error(&error))?;
        Ok(ValidatedModule { module, info })
    }

    fn convert_parse_error(&self, error: &ParseError) -> CompileError {
        let spans = error.labels().map(|(span, _)| span);
        self.error_at(spans, CompileErrorKind::InvalidWgsl { message: error.message().into() })
    }

    /// Joins the error's chain of causes into one message, and reports it at the innermost span.
    fn convert_validation_error(&self, error: &WithSpan<ValidationError>) -> CompileError {
        let mut message = error.as_inner().to_string();
        let mut next_cause = error.as_inner().source();
        while let Some(cause) = next_cause {
            message.push_str(&format!(": {cause}"));
            next_cause = cause.source();
        }

        // naga lists spans from the outermost to the innermost.
        let spans: Vec<Span> = error.spans().map(|(span, _)| *span).collect();
        self.error_at(spans.into_iter().rev(), CompileErrorKind::InvalidWgsl { message })
    }
}
