//! Compiles the two stages of a shader and links them into a program.

use super::reflection::Reflection;
use crate::context::{GlContext, GlObject};
use crate::error::Error;
use crate::shader::ShaderCode;
use glow::HasContext;
use std::rc::Rc;
use throng_glsl::{Define, Pair, Source};

/// A linked GL program and its active inputs.
pub(crate) struct Program {
    pub object: GlObject<glow::Program>,
    /// Identifies the program in cache keys. Unlike a GL handle, an id is never reused within a context.
    pub id: u32,
    pub reflection: Reflection,
}

impl Program {
    /// Compiles and links `pair`, which is a variant of `code`. `defines` is the complete list of macros.
    pub fn link(
        gl: &Rc<GlContext>,
        code: &ShaderCode,
        pair: &Pair,
        defines: &[Define],
        id: u32,
    ) -> Result<Self, Error> {
        profiling::scope!("link");
        let vertex_shader = compile_stage(gl, glow::VERTEX_SHADER, &pair.vertex, code, defines)?;
        let fragment_shader = compile_stage(gl, glow::FRAGMENT_SHADER, &pair.fragment, code, defines)?;

        // SAFETY: The context is current.
        let object = unsafe {
            let object = GlObject::new(gl, gl.create_program(), glow::Context::delete_program)?;
            gl.attach_shader(object.handle, vertex_shader.handle);
            gl.attach_shader(object.handle, fragment_shader.handle);
            gl.link_program(object.handle);
            if !gl.get_program_link_status(object.handle) {
                let log = gl.get_program_info_log(object.handle).trim().into();
                return Err(Error::CompilationFailed { shader_name: pair.vertex.name.clone(), log });
            }
            object
        };

        let batching = throng_glsl::inspect(pair, &code.includes, defines).unwrap_or_default();
        let reflection = Reflection::from_program(&object, &code.options, batching.as_ref());
        Ok(Self { object, id, reflection })
    }
}

/// Expands the includes of `source` and compiles it. `stage` is `GL_VERTEX_SHADER` or `GL_FRAGMENT_SHADER`.
fn compile_stage(
    gl: &Rc<GlContext>,
    stage: u32,
    source: &Source,
    code: &ShaderCode,
    defines: &[Define],
) -> Result<GlObject<glow::Shader>, Error> {
    let expanded_text = throng_glsl::expand(source, &code.includes, defines)?;

    // SAFETY: The context is current.
    unsafe {
        let shader = GlObject::new(gl, gl.create_shader(stage), glow::Context::delete_shader)?;
        gl.shader_source(shader.handle, &expanded_text);
        gl.compile_shader(shader.handle);
        if !gl.get_shader_compile_status(shader.handle) {
            let log = gl.get_shader_info_log(shader.handle).trim().into();
            return Err(Error::CompilationFailed { shader_name: source.name.clone(), log });
        }
        Ok(shader)
    }
}
