//! Converts a GLSL ES vertex and fragment shader for dynamic batching, in Kanzi's conventions, and back.
//!
//! The crate does no I/O: it reads included files through an [`Includes`] that the caller supplies.
//!
//! ```
//! use throng_glsl::{NoIncludes, Options, Pair, Source, convert, inspect, revert};
//!
//! let vertex = "attribute vec4 kzPosition;
//! uniform mat4 kzProjectionCameraWorldMatrix;
//! void main() { gl_Position = kzProjectionCameraWorldMatrix * kzPosition; }";
//! let fragment = "uniform lowp vec4 Tint;
//! void main() { gl_FragColor = Tint; }";
//! let pair = Pair { vertex: Source::new("a.vert", vertex), fragment: Source::new("a.frag", fragment) };
//!
//! let options = Options { vars: vec!["Tint".into()], ..Options::default() };
//! let batched = convert(&pair, &NoIncludes, &options)?.pair;
//! assert_eq!(inspect(&batched, &NoIncludes, &[])?.map(|batching| batching.count), Some(25));
//! assert_eq!(revert(&batched)?, pair);
//! # Ok::<(), throng_glsl::Error>(())
//! ```

mod convert;
mod dialect;
mod error;
mod expand;
mod generated;
mod inspect;
pub mod kanzi;
pub mod limits;
mod options;
mod record;
mod revert;
mod role;
mod source;
mod stage;
mod syntax;
mod text;
mod variable;
mod version;
mod warning;

pub use convert::{Conversion, convert, update};
pub use error::{Error, ErrorKind, GeneratedCode, InputLimit, SyntaxError, UnbatchableReason};
pub use expand::expand;
pub use inspect::{BatchArray, Batching, Uniform, UniformStatus, inspect, vars};
pub use options::{Define, Form, Options};
pub use record::Rename;
pub use revert::revert;
pub use role::{ParseRoleError, Role};
pub use source::{Includes, NoIncludes, Pair, Source};
pub use stage::Stage;
pub use version::{Essl, ParseEsslError};
pub use warning::Warning;
