//! The source code of a vertex and a fragment shader, independent of any GL context.

use crate::attribute::Attribute;
use crate::error::Error;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::io;
use std::sync::Arc;
use throng_glsl::{Define, Includes, NoIncludes, Pair, Role, Source};

/// The options for interpreting a shader. The default is correct for a shader that uses Kanzi's names.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ShaderOptions {
    /// The preprocessor macros that the application defines.
    pub defines: Vec<Define>,
    /// The semantics of matrix uniforms that do not have Kanzi's names. If a name occurs twice, the last entry applies.
    pub roles: Vec<(String, Role)>,
    /// The semantics of attributes that do not have Kanzi's names. If a name occurs twice, the last entry applies.
    pub attributes: Vec<(String, Attribute)>,
    /// True if the shader's world space has its origin at the camera, which preserves precision far from the scene's
    /// origin. Positions that the host sets as uniforms must then be relative to the camera too.
    pub camera_relative: bool,
}

/// A vertex and a fragment shader in GLSL ES, with or without support for batching.
///
/// Clones are reference-counted, and a renderer links their programs only once.
#[derive(Clone, Debug)]
pub struct Shader {
    pub(crate) code: Arc<ShaderCode>,
}

/// The contents of a [`Shader`].
#[derive(Debug)]
pub(crate) struct ShaderCode {
    /// The two stages as the host provided them.
    pub original_pair: Pair,
    /// True if `original_pair` already supports batching, whether it was converted or batched manually.
    pub is_batched: bool,
    /// The two stages without batching. It is `None` if `original_pair` is batched and cannot be reverted, which is
    /// the case if it was batched manually.
    pub unbatched_pair: Option<Pair>,
    /// The names of the uniforms that `unbatched_pair` declares.
    pub uniform_names: Vec<String>,
    pub includes: IncludeCache,
    pub options: ShaderOptions,
}

/// A copy of every file that a shader includes, so that its variants can be linked later without I/O. The key is the
/// name of the including file and the path in its `#include` directive.
#[derive(Debug, Default)]
pub(crate) struct IncludeCache(FxHashMap<(String, String), Source>);

impl Includes for IncludeCache {
    fn resolve(&self, including_file: &str, path: &str) -> io::Result<Source> {
        let source = self.0.get(&(including_file.into(), path.into()));
        source.cloned().ok_or_else(|| io::ErrorKind::NotFound.into())
    }
}

impl Shader {
    /// Creates a shader from its two stages, and reads every file that they include through `includes`. The driver
    /// compiles the shader later, when a renderer first uses it.
    ///
    /// # Errors
    ///
    /// Returns [`Error::Glsl`] if a stage cannot be preprocessed, for example because an included file is missing.
    pub fn new(pair: Pair, includes: &dyn Includes, mut options: ShaderOptions) -> Result<Self, Error> {
        let include_cache = RefCell::new(IncludeCache::default());
        let caching_includes = |including_file: &str, path: &str| {
            let source = includes.resolve(including_file, path)?;
            include_cache.borrow_mut().0.insert((including_file.into(), path.into()), source.clone());
            Ok(source)
        };
        for source in pair.sources() {
            throng_glsl::expand(source, &caching_includes, &options.defines)?;
        }

        // The driver may accept code that the converter cannot parse. Such a shader is drawn unbatched.
        let batching = throng_glsl::inspect(&pair, &caching_includes, &options.defines).unwrap_or_default();
        let is_batched = batching.is_some();
        let mut unbatched_pair = None;
        if !is_batched {
            unbatched_pair = Some(pair.clone());
        } else if let Some(conversion_options) = batching.and_then(|batching| batching.options) {
            // The roles that the conversion recorded come first, so that the host's roles override them.
            options.roles.splice(0..0, conversion_options.roles);
            unbatched_pair = throng_glsl::revert(&pair).ok();
        }

        let mut uniform_names = Vec::new();
        if let Some(unbatched) = &unbatched_pair {
            let parse_options = throng_glsl::Options { defines: options.defines.clone(), ..Default::default() };
            match throng_glsl::vars(unbatched, &caching_includes, &parse_options) {
                Ok(uniforms) => uniform_names.extend(uniforms.into_iter().map(|uniform| uniform.name)),
                // A reverted pair that cannot be parsed cannot be converted again, so only the original is usable.
                Err(_) if is_batched => unbatched_pair = None,
                Err(_) => {}
            }
        }

        let code = ShaderCode {
            original_pair: pair,
            is_batched,
            unbatched_pair,
            uniform_names,
            includes: include_cache.into_inner(),
            options,
        };
        Ok(Self { code: Arc::new(code) })
    }

    /// Creates a shader that uses Kanzi's names and includes no files. Error messages call its stages `{name}.vert`
    /// and `{name}.frag`.
    ///
    /// # Errors
    ///
    /// Returns [`Error::Glsl`] if a stage cannot be preprocessed, for example because it includes a file.
    pub fn from_text(name: &str, vertex: &str, fragment: &str) -> Result<Self, Error> {
        Self::new(create_pair(name, vertex, fragment), &NoIncludes, ShaderOptions::default())
    }

    /// The name of the vertex stage.
    pub fn name(&self) -> &str {
        &self.code.original_pair.vertex.name
    }

    /// Creates the shader for materials that have no GLSL ES shader.
    pub(crate) fn create_built_in() -> Result<Self, Error> {
        let vertex = include_str!("shaders/built_in.vert");
        let fragment = include_str!("shaders/built_in.frag");
        let options = ShaderOptions { camera_relative: true, ..ShaderOptions::default() };
        Self::new(create_pair("built-in", vertex, fragment), &NoIncludes, options)
    }
}

/// Creates a pair whose stages are named `{name}.vert` and `{name}.frag`.
fn create_pair(name: &str, vertex: &str, fragment: &str) -> Pair {
    Pair {
        vertex: Source::new(format!("{name}.vert"), vertex),
        fragment: Source::new(format!("{name}.frag"), fragment),
    }
}
