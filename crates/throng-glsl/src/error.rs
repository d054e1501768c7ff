//! The errors from parsing, converting and reverting shaders.

use crate::limits;
use crate::role::Role;
use crate::stage::Stage;
use crate::version::Essl;
use std::fmt;

/// An error with its source location. It displays as `file:line: message`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct Error {
    /// The name of a stage's source, or of a file that it includes.
    pub file: String,
    /// The 1-based line number, or `None` if the error applies to the whole file.
    pub line: Option<usize>,
    /// The condition that caused the error.
    pub kind: ErrorKind,
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(formatter, "{}:{line}: {}", self.file, self.kind),
            None => write!(formatter, "{}: {}", self.file, self.kind),
        }
    }
}

/// The condition that caused an [`Error`].
///
/// The variants from `NotText` to `UnsupportedVersion` are the *source errors*, which any function that reads a shader
/// can return.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The file contains a NUL byte.
    #[error("the file contains a NUL byte, so it is UTF-16 or not text; save it as UTF-8")]
    NotText,
    /// The input exceeds one of the [`limits`].
    #[error("{limit} is {actual}; expected at most {}", .limit.max_value())]
    LimitExceeded {
        /// The quantity that is too large.
        limit: InputLimit,
        /// The value that the quantity had reached when reading stopped.
        actual: usize,
    },
    /// The source is malformed.
    #[error("{0}")]
    Syntax(SyntaxError),
    /// [`Includes::resolve`](crate::Includes::resolve) failed.
    #[error("cannot read the included file {path:?}: {reason}")]
    IncludeFailed {
        /// The path in the `#include` directive.
        path: String,
        /// The message of the I/O error.
        reason: String,
    },
    /// The named file includes itself, directly or indirectly.
    #[error("{0} includes itself")]
    IncludeCycle(String),
    /// The `#version` directive has these arguments, which are not a version of GLSL ES.
    #[error("version `{0}` is not GLSL ES; expected 100, 300 es, 310 es or 320 es")]
    UnsupportedVersion(String),
    /// The named file has `#pragma once`, is included more than once, and needs changes.
    #[error("{0} must be inlined, which would disable its `#pragma once`; guard it with `#ifndef` instead")]
    PragmaOnceInlined(String),
    /// This `NAME=VALUE` string is not a valid [`Define`](crate::Define).
    #[error("{0:?} cannot be defined; expected an identifier as the name and one line of ASCII as the value")]
    InvalidDefine(String),
    /// [`Options::count`](crate::Options::count) has this value, which is out of range.
    #[error("`count` is {0}; expected 1..={max}", max = limits::MAX_BATCH_SIZE)]
    InvalidCount(u32),
    /// The stage does not define `main`.
    #[error("the shader has no `main` function")]
    MissingMain,
    /// The source that was passed for this stage belongs to the other stage.
    #[error("this is not a {0} shader; pass the vertex shader first, then the fragment shader")]
    WrongStage(Stage),
    /// The vertex shader has no matrix, or the pair is one of Kanzi's blit materials.
    #[error("this is a full-screen blit shader: it draws no objects, so there is nothing to batch")]
    BlitShader,
    /// The vertex shader uses no matrix that has a per-object role.
    #[error(
        "no per-object matrix was recognized; assign each its role, as in `--role NAME=world`. Candidates: {}. \
         Roles: {}",
        format_names(.candidates), Role::format_all_names()
    )]
    NoPerObjectMatrix {
        /// The matrix uniforms that are used and have no role.
        candidates: Vec<String>,
    },
    /// The options name a uniform that neither stage declares.
    #[error("neither shader declares a uniform `{name}`. They declare: {}", format_names(.declared))]
    UnknownUniform {
        /// The name in the options.
        name: String,
        /// The uniforms that the pair declares.
        declared: Vec<String>,
    },
    /// A uniform that the conversion must rewrite cannot be rewritten.
    #[error("`{name}` cannot be batched: {reason}")]
    Unbatchable {
        /// The name of the uniform.
        name: String,
        /// The property of the uniform that prevents rewriting it.
        reason: UnbatchableReason,
    },
    /// The shader already uses this name, which generated code needs.
    #[error("the conversion needs the name `{0}`, which the shader already uses; rename that identifier")]
    NameConflict(String),
    /// The shader reads this built-in variable, whose value changes when meshes are merged.
    #[error("`{0}` counts across the whole batch once meshes are merged, which would change the shader's output")]
    BatchDependentBuiltIn(String),
    /// Upgrading from GLSL ES 1.00 would change the meaning of this identifier.
    #[error("`{0}` has a different meaning in GLSL ES 3.00; upgrade the shader to `#version 300 es` manually first")]
    CannotUpgrade(String),
    /// The shader has no valid position for the generated declarations.
    #[error("declarations cannot be inserted before this line, outside every `#if` and after every `#extension`")]
    NoInsertionPoint,
    /// [`update`](crate::update) was called on a pair in which neither stage is converted.
    #[error("the pair has no `throng batched` comment, so it was not converted by this tool")]
    NotConverted,
    /// One stage is already converted, and converting the pair would change it.
    #[error("this file was converted with other options, for another pair; use the same options, or `update`")]
    ConvertedWithOtherOptions,
    /// A marker comment is malformed, duplicated or unmatched, or occurs in an unconverted file.
    #[error("this `throng` comment is malformed, or its matching comment is missing")]
    InvalidMarker,
    /// An edit added this code, which requires batching.
    #[error("this edit cannot be kept: `{0}` has no meaning here without batching")]
    EditRequiresBatching(String),
    /// An edit added a keyword, function or operator that the original's version lacks.
    #[error("this edit cannot be kept: `{token}` is not in the original's GLSL ES {essl}")]
    EditRequiresNewerVersion {
        /// The keyword, function name or operator.
        token: String,
        /// The version of the original shader.
        essl: Essl,
    },
    /// An edit changed code that reverting removes.
    #[error("this edit cannot be kept: the conversion generated {0}, and reverting removes it")]
    GeneratedCodeEdited(GeneratedCode),
    /// An edit deleted the declaration of this uniform, which the original shader uses.
    #[error("this edit cannot be kept: the original needs the declaration of `{0}`, which was deleted")]
    DeclarationDeleted(String),
    /// An edit changed the inlined copy of an included file.
    #[error(
        "this edit cannot be kept: the inlined copy of an included file was changed. Undo the change, or keep the \
         copy by deleting the two `throng` comments around it"
    )]
    InlinedFileEdited,
    /// Reverting the result did not reproduce the original bytes.
    #[error("reverting the conversion does not reproduce the original, so the conversion was discarded")]
    Irreversible,
}

/// Formats `names` as a comma-separated list, or as `none` if there are no names.
pub(crate) fn format_names(names: &[String]) -> String {
    if names.is_empty() { "none".into() } else { names.join(", ") }
}

/// A quantity of the input that has a maximum in [`limits`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InputLimit {
    /// The size of one file.
    #[error("the file size in bytes")]
    FileSize,
    /// The size of a stage with its included files.
    #[error("the size in bytes with the included files")]
    ExpandedSize,
    /// The number of `#include` directives resolved for a stage.
    #[error("the number of included files")]
    IncludeCount,
    /// The nesting depth of `#include` directives.
    #[error("the `#include` depth")]
    IncludeDepth,
    /// The nesting depth of brackets or `#if` directives, or the number of locals that shadow uniforms.
    #[error("the nesting depth")]
    NestingDepth,
}

impl InputLimit {
    /// Returns the largest accepted value of the quantity.
    pub const fn max_value(self) -> usize {
        match self {
            Self::FileSize | Self::ExpandedSize => limits::MAX_SOURCE_BYTES,
            Self::IncludeCount => limits::MAX_INCLUDE_COUNT,
            Self::IncludeDepth | Self::NestingDepth => limits::MAX_NESTING_DEPTH,
        }
    }

    /// Returns [`ErrorKind::LimitExceeded`] if `actual` is greater than the maximum.
    pub(crate) fn check_value(self, actual: usize) -> Result<(), ErrorKind> {
        if actual > self.max_value() { Err(ErrorKind::LimitExceeded { limit: self, actual }) } else { Ok(()) }
    }
}

/// A malformed construct in shader source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SyntaxError {
    /// A `/*` has no `*/`.
    #[error("this comment is never closed")]
    UnclosedComment,
    /// A line continuation is inside an identifier or a number.
    #[error("a backslash splits a token over two lines; join them")]
    SplitToken,
    /// A `//` comment in GLSL ES 1.00 ends in a backslash, which becomes a line continuation in 3.00.
    #[error("this comment ends in a backslash byte, which in 3.00 continues it on the next line; append a period")]
    CommentEndsInBackslash,
    /// An `#include` has no quoted path, or contains `*/`.
    #[error("this directive is malformed; expected `#include \"FILE\"`")]
    MalformedInclude,
    /// The stage has more than one `#version` directive.
    #[error("this is a second `#version`")]
    DuplicateVersion,
    /// An `#if`, `#ifdef` or `#ifndef` is not terminated.
    #[error("this `#if` has no `#endif`")]
    MissingEndif,
    /// An `#elif`, `#else` or `#endif` is outside every conditional.
    #[error("this directive has no `#if`")]
    MissingIf,
    /// An opening bracket has no closing bracket.
    #[error("this bracket is never closed")]
    UnclosedBracket,
    /// A closing bracket has no matching opening bracket.
    #[error("this bracket has no matching opening bracket")]
    UnmatchedBracket,
}

/// A piece of generated code that must not be edited.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum GeneratedCode {
    /// The `DynamicBatchUBO` block.
    #[error("this block")]
    BatchBlock,
    /// The `#version` directive of an upgraded shader.
    #[error("the `#version` line")]
    VersionDirective,
    /// A generated statement or expression into which a comment was inserted.
    #[error("the code around this comment")]
    AroundComment,
}

/// The reason why a uniform cannot have a separate value for each object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum UnbatchableReason {
    /// The type is opaque, or is a struct with an opaque field.
    #[error("it is or contains a sampler or an image, which GLSL ES cannot index per vertex")]
    OpaqueType,
    /// The uniform is a member of a uniform block.
    #[error("it belongs to a uniform block, whose layout the application relies on")]
    InBlock,
    /// The uniform has the same value for all objects in a view.
    #[error("it belongs to the camera or the frame, not to an object")]
    PerFrame,
    /// The uniform holds skinning matrices or morph weights.
    #[error("skinned and morphed meshes are not batched")]
    Deformation,
    /// Two stages or two `#if` branches declare the uniform differently.
    #[error("its declarations differ in type or size")]
    InconsistentDeclarations,
    /// The declaring statement contains a directive, or is not terminated.
    #[error("a preprocessor directive splits its declaration")]
    SplitDeclaration,
    /// The array is unsized, is multidimensional, or has its size on the type.
    #[error("it must be declared as `NAME[SIZE]`, with one dimension")]
    UnsupportedArraySyntax,
    /// The array is used without an index.
    #[error("it is an array that is used without an index")]
    WholeArrayUse,
    /// The array size refers to a name that is also a local variable.
    #[error("a local variable has a name that its size expression uses")]
    SizeShadowed,
    /// A global that is not a uniform has the same name.
    #[error("the name is also declared as something other than a uniform")]
    Redeclared,
    /// A use may refer either to the uniform or to a local variable.
    #[error("whether a local variable shadows it here depends on an `#if` or an `else`")]
    ConditionallyShadowed,
    /// A macro body refers to the uniform in some expansions and to a local variable in others.
    #[error("a macro that refers to it is used where a local variable shadows it")]
    ShadowedInMacro,
    /// The preprocessor produces the uniform's name or declaration.
    #[error("a macro declares, defines or token-pastes its name")]
    MacroGenerated,
    /// The uniform is used at global scope.
    #[error("it is used outside a function, where there is no batch ID")]
    UsedOutsideFunction,
    /// The uniform has a per-object role but is not a `mat4` or a `mat3`.
    #[error("a matrix with a role must be a single mat4 or mat3")]
    NotMatrix,
}
