//! The parameters of a conversion.

use crate::error::ErrorKind;
use crate::kanzi::DEFAULT_COUNT;
use crate::role::Role;
use crate::text::lexer::is_identifier;
use crate::version::Essl;
use std::str::FromStr;

/// The kind of uniform storage that holds a batched shader's per-object arrays.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[doc(alias = "UniformStorage")]
pub enum Form {
    /// The arrays are plain uniforms.
    #[default]
    Uniforms,
    /// The arrays are members of the uniform block `DynamicBatchUBO`.
    Ubo,
}

/// A preprocessor macro that the application defines for a shader. It always fits on one line of source.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Define {
    pub(crate) name: String,
    pub(crate) value: String,
}

impl Define {
    /// Creates the equivalent of `#define name value`.
    ///
    /// # Errors
    ///
    /// Returns [`ErrorKind::InvalidDefine`] if `name` is not an identifier, or if `value` contains a backslash, `/*`
    /// or a character that is not printable ASCII. Such a value could extend past the end of its line.
    pub fn new(name: &str, value: &str) -> Result<Self, ErrorKind> {
        let is_printable = value.bytes().all(|byte| matches!(byte, b' '..=b'~'));
        if !is_identifier(name) || !is_printable || value.contains('\\') || value.contains("/*") {
            return Err(ErrorKind::InvalidDefine(format!("{name}={value}")));
        }
        Ok(Self { name: name.into(), value: value.into() })
    }
}

/// Accepts `NAME=VALUE`, or `NAME` for the value 1.
impl FromStr for Define {
    type Err = ErrorKind;

    fn from_str(text: &str) -> Result<Self, ErrorKind> {
        let (name, value) = text.split_once('=').unwrap_or((text, "1"));
        Self::new(name, value)
    }
}

/// The options for converting a pair.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    /// The storage for the per-object arrays. The default is [`Form::Uniforms`].
    pub form: Form,
    /// The maximum number of objects in a batch, which Kanzi calls Batch Uniform Count. The range is 1 to
    /// [`MAX_BATCH_SIZE`](crate::limits::MAX_BATCH_SIZE), and the default is 25.
    #[doc(alias = "batch_size")]
    pub count: u32,
    /// The minimum version of the result. The result is at least 3.00, and never older than either original stage.
    pub essl: Essl,
    /// The names of the uniforms that get a separate value for each object.
    #[doc(alias = "batched_uniforms")]
    pub vars: Vec<String>,
    /// The roles of matrix uniforms that do not have Kanzi's names. If a name occurs twice, the last entry applies.
    pub roles: Vec<(String, Role)>,
    /// The application's macros. They select the `#if` branches that count toward the uniform storage limits. Every
    /// branch is converted regardless of them.
    pub defines: Vec<Define>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            form: Form::Uniforms,
            count: DEFAULT_COUNT,
            essl: Essl::V300,
            vars: Vec::new(),
            roles: Vec::new(),
            defines: Vec::new(),
        }
    }
}

impl Options {
    /// Returns the role that `roles` assigns to `uniform_name`, or else its role in Kanzi's conventions.
    pub(crate) fn find_role(&self, uniform_name: &str) -> Option<Role> {
        match self.roles.iter().rfind(|(name, _)| name == uniform_name) {
            Some(&(_, role)) => Some(role),
            None => Role::from_uniform_name(uniform_name),
        }
    }
}
