//! Caches linked programs, so that each variant of a shader is linked once.

use super::link::Program;
use crate::context::GlContext;
use crate::error::Error;
use crate::shader::{Shader, ShaderCode};
use rustc_hash::FxHashMap;
use std::rc::Rc;
use std::sync::{Arc, Weak};
use throng_glsl::{Define, Form, Options};

/// Selects the source text of a shader to link.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum SourceVariant {
    /// The text that the host provided.
    Original,
    /// The text without batching, or the original text if its batching cannot be reverted.
    Unbatched,
    /// The unbatched text, converted at run time so that the uniforms in `batched_uniforms` are per-object arrays.
    Converted { form: Form, batch_size: u32, batched_uniforms: Vec<String> },
}

/// Identifies one program of a shader.
#[derive(PartialEq, Eq, Hash)]
struct ProgramKey {
    variant: SourceVariant,
    /// The macros that are defined in addition to those in the shader's options.
    extra_defines: Vec<Define>,
}

/// The programs of one shader.
struct ShaderPrograms {
    /// Keeps the shader's allocation reserved, so that no other shader can have the address that is the cache key.
    code: Weak<ShaderCode>,
    /// Failures are cached too, so that an invalid shader is not recompiled in every frame.
    link_results: FxHashMap<ProgramKey, Result<Rc<Program>, Error>>,
}

/// All programs of one context.
#[derive(Default)]
pub(crate) struct ProgramCache {
    programs_by_shader: FxHashMap<*const ShaderCode, ShaderPrograms>,
    /// The number of cache misses. Each program's id is the value of this counter after its miss.
    link_count: u32,
}

impl ProgramCache {
    /// The number of programs that the cache has tried to link, including those that failed.
    pub fn link_count(&self) -> u32 {
        self.link_count
    }

    /// Returns the program for a variant of `shader`, and links it if it is not cached.
    pub fn get_or_link(
        &mut self,
        gl: &Rc<GlContext>,
        shader: &Shader,
        mut variant: SourceVariant,
        extra_defines: &[Define],
    ) -> Result<Rc<Program>, Error> {
        // Two variants with the same text use the same program.
        let code = &*shader.code;
        let is_original_only = code.unbatched_pair.as_ref().is_none_or(|pair| *pair == code.original_pair);
        if variant == SourceVariant::Unbatched && is_original_only {
            variant = SourceVariant::Original;
        }

        let programs = self.programs_by_shader.entry(code).or_insert_with(|| ShaderPrograms {
            code: Arc::downgrade(&shader.code),
            link_results: FxHashMap::default(),
        });
        let key = ProgramKey { variant, extra_defines: extra_defines.to_vec() };
        let link_result = programs.link_results.entry(key).or_insert_with_key(|key| {
            self.link_count += 1;
            link_variant(gl, code, key, self.link_count).map(Rc::new)
        });
        link_result.clone()
    }

    /// Removes the programs of every shader whose last clone has been dropped.
    pub fn evict_unused(&mut self) {
        self.programs_by_shader.retain(|_, programs| programs.code.strong_count() > 0);
    }
}

/// Selects or generates the source text that `key` describes, and links it.
fn link_variant(gl: &Rc<GlContext>, code: &ShaderCode, key: &ProgramKey, program_id: u32) -> Result<Program, Error> {
    let defines = [code.options.defines.as_slice(), &key.extra_defines].concat();
    let unbatched_pair = code.unbatched_pair.as_ref().unwrap_or(&code.original_pair);

    let pair = match &key.variant {
        SourceVariant::Original => &code.original_pair,
        SourceVariant::Unbatched => unbatched_pair,
        SourceVariant::Converted { form, batch_size, batched_uniforms } => {
            let options = Options {
                form: *form,
                count: *batch_size,
                vars: batched_uniforms.clone(),
                roles: code.options.roles.clone(),
                defines: defines.clone(),
                ..Options::default()
            };
            &throng_glsl::convert(unbatched_pair, &code.includes, &options)?.pair
        }
    };
    Program::link(gl, code, pair, &defines, program_id)
}
