//! The versions of the OpenGL ES Shading Language (ESSL).

use std::fmt;
use std::str::FromStr;

/// A version of GLSL ES. The discriminant is the number in the `#version` directive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Essl {
    /// GLSL ES 1.00, for OpenGL ES 2.0.
    V100 = 100,
    /// GLSL ES 3.00.
    V300 = 300,
    /// GLSL ES 3.10.
    V310 = 310,
    /// GLSL ES 3.20.
    V320 = 320,
}

impl fmt::Display for Essl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (*self as u32).fmt(formatter)
    }
}

/// The error from parsing a string that is not the number of an [`Essl`] version.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{text}` is not a GLSL ES version number; expected 100, 300, 310 or 320")]
#[non_exhaustive]
pub struct ParseEsslError {
    /// The string that was parsed.
    pub text: String,
}

/// Accepts the version number without the `es` suffix, such as `300`.
impl FromStr for Essl {
    type Err = ParseEsslError;

    fn from_str(text: &str) -> Result<Self, ParseEsslError> {
        match text {
            "100" => Ok(Self::V100),
            "300" => Ok(Self::V300),
            "310" => Ok(Self::V310),
            "320" => Ok(Self::V320),
            _ => Err(ParseEsslError { text: text.into() }),
        }
    }
}
