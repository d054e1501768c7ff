//! Shader files, their lossless decoding to text, and the interface that resolves `#include` directives.

use crate::error::{Error, ErrorKind, InputLimit};
use crate::stage::Stage;
use std::io;

/// One shader file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Source {
    /// The name that appears in error messages and is passed to [`Includes::resolve`].
    pub name: String,
    /// The contents of the file. GLSL itself is ASCII, so comments may use any ASCII-compatible encoding.
    pub bytes: Vec<u8>,
}

/// The UTF-8 byte-order mark, as [`Source::decode_text`] decodes it.
pub(crate) const BYTE_ORDER_MARK: &str = "\u{ef}\u{bb}\u{bf}";

impl Source {
    /// Creates a source from a file name and the file's contents.
    pub fn new(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self { name: name.into(), bytes: bytes.into() }
    }

    /// Decodes the bytes as Latin-1, so that [`encode_text`] reproduces them whatever their actual encoding is.
    pub(crate) fn decode_text(&self) -> Result<String, Error> {
        InputLimit::FileSize.check_value(self.bytes.len()).map_err(|kind| self.file_error(kind))?;
        if self.bytes.contains(&0) {
            return Err(self.file_error(ErrorKind::NotText));
        }
        Ok(self.bytes.iter().copied().map(char::from).collect())
    }

    /// Returns a source with the same name and with `text`, which is in decoded form, as its contents.
    pub(crate) fn with_text(&self, text: &str) -> Self {
        Self::new(&self.name, encode_text(text))
    }

    /// Returns an error that applies to the whole file.
    pub(crate) fn file_error(&self, kind: ErrorKind) -> Error {
        Error { file: self.name.clone(), line: None, kind }
    }
}

/// Encodes `text` as Latin-1, which is the inverse of [`Source::decode_text`].
pub(crate) fn encode_text(text: &str) -> Vec<u8> {
    text.chars().map(|character| character as u8).collect()
}

/// The vertex and fragment shaders of one program.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "ProgramSource")]
pub struct Pair {
    /// The vertex shader.
    pub vertex: Source,
    /// The fragment shader.
    pub fragment: Source,
}

impl Pair {
    /// Returns both sources, in the order of [`Stage::BOTH`].
    pub fn sources(&self) -> [&Source; 2] {
        [&self.vertex, &self.fragment]
    }

    pub(crate) fn source(&self, stage: Stage) -> &Source {
        self.sources()[stage as usize]
    }

    /// Creates a pair by calling `create_source` for each stage.
    pub(crate) fn try_from_fn(create_source: impl FnMut(Stage) -> Result<Source, Error>) -> Result<Self, Error> {
        let [vertex, fragment] = Stage::try_map_both(create_source)?;
        Ok(Self { vertex, fragment })
    }
}

/// Resolves `#include` directives. It is implemented for closures with the signature of [`resolve`](Self::resolve).
pub trait Includes {
    /// Returns the file that the source named `includer` includes as `path`. A file must get the same
    /// [`Source::name`] through every path, because names identify files for `#pragma once` and cycle detection.
    ///
    /// # Errors
    ///
    /// Returns an I/O error if the file cannot be found or read. It is reported as [`ErrorKind::IncludeFailed`].
    fn resolve(&self, includer: &str, path: &str) -> io::Result<Source>;
}

impl<F: Fn(&str, &str) -> io::Result<Source>> Includes for F {
    fn resolve(&self, includer: &str, path: &str) -> io::Result<Source> {
        self(includer, path)
    }
}

/// A resolver that fails for every path, for shaders without `#include` directives.
#[derive(Clone, Copy, Debug)]
pub struct NoIncludes;

impl Includes for NoIncludes {
    fn resolve(&self, _includer: &str, _path: &str) -> io::Result<Source> {
        Err(io::ErrorKind::NotFound.into())
    }
}
