//! Loads the GLSL materials of a scene file into the OpenGL ES renderer.

use super::canvas::Canvas;
use super::shader_files::{IncludeDirectories, read_pair};
use anyhow::{Context, Result};
use throng_gles::{Attribute, Shader, ShaderOptions};
use throng_glsl::{Define, Pair};
use throng_gltf::{Glsl, Library};

/// A shader, and the inputs that it was created from.
struct CachedShader {
    pair: Pair,
    options: ShaderOptions,
    shader: Shader,
}

/// Assigns the shaders and uniform values of the GLSL materials in `library` to the renderer of `canvas`. For a wgpu
/// canvas it prints a warning for each such material instead.
///
/// # Errors
///
/// Fails if a shader file cannot be read or parsed, or if [`parse_shader_options`] fails.
pub fn load_glsl_materials(library: &Library, canvas: &mut Canvas) -> Result<()> {
    let mut cache: Vec<CachedShader> = Vec::new();
    for (material, glsl) in library.glsl() {
        let Some(renderer) = canvas.gles_renderer() else {
            eprintln!("warning: {}: only --gles draws GLSL, so the material uses built-in shading", glsl.location);
            continue;
        };

        let shader = get_or_create_shader(&mut cache, glsl).with_context(|| glsl.location.to_string())?;
        renderer.set_shader(material, Some(&shader));
        for (name, components) in &glsl.uniforms {
            renderer.set_uniform(material, name, components);
        }
    }
    Ok(())
}

/// Materials with the same sources and options get the same shader, so that they share GL programs.
fn get_or_create_shader(cache: &mut Vec<CachedShader>, glsl: &Glsl) -> Result<Shader> {
    let pair = read_pair(&glsl.vertex, &glsl.fragment)?;
    let options = parse_shader_options(glsl)?;
    if let Some(cached) = cache.iter().find(|cached| cached.pair == pair && cached.options == options) {
        return Ok(cached.shader.clone());
    }

    let shader = Shader::new(pair.clone(), &IncludeDirectories::default(), options.clone())?;
    cache.push(CachedShader { pair, options, shader: shader.clone() });
    Ok(shader)
}

/// Parses the macros, matrix roles and attribute semantics that a scene file declares for a GLSL material.
///
/// # Errors
///
/// Fails if a macro is malformed, or if a role or an attribute semantic is unknown.
pub fn parse_shader_options(glsl: &Glsl) -> Result<ShaderOptions> {
    let mut options = ShaderOptions::default();
    for (name, value) in &glsl.defines {
        options.defines.push(Define::new(name, value)?);
    }
    for (name, role) in &glsl.roles {
        options.roles.push((name.clone(), role.parse()?));
    }
    for (name, kanzi_name) in &glsl.attributes {
        options.attributes.push((name.clone(), parse_kanzi_attribute(kanzi_name)?));
    }
    Ok(options)
}

/// Returns the vertex attribute that Kanzi calls `kanzi_name`, such as `kzPosition`.
///
/// # Errors
///
/// Fails if the name is unknown. The message lists the valid names.
pub fn parse_kanzi_attribute(kanzi_name: &str) -> Result<Attribute> {
    Attribute::from_kanzi_name(kanzi_name).with_context(|| {
        format!("`{kanzi_name}` is not one of {}", Attribute::KANZI_NAMES.map(|(name, _)| name).join(", "))
    })
}
