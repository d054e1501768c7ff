//! Compiles custom materials, with this crate's error type.

use crate::error::Error;
use throng::Shader;

/// Validates a custom material's WGSL without a device, and returns a shader for
/// [`Scene::add_shader`](throng::Scene::add_shader) or `Scene::replace_shader`. Errors report `name` as the file name.
///
/// ```
/// let shader = throng_wgpu::compile("glow.wgsl", "
///     struct Properties { glow: vec3f }
///
///     fn surface(input: Surface, properties: Properties) -> Surface {
///         var output = input;
///         output.emissive += properties.glow;
///         return output;
///     }
/// ")?;
/// assert_eq!(shader.inputs, [("glow".to_string(), throng::PropertyType::Vec3)]);
/// # Ok::<(), throng_wgpu::Error>(())
/// ```
///
/// # Errors
///
/// Returns [`Error::Shader`], with the line and column, if `source` is not valid WGSL or violates one of the rules in
/// [`CompileErrorKind`](crate::CompileErrorKind).
pub fn compile(name: &str, source: &str) -> Result<Shader, Error> {
    throng_shading::compile(name, source).map_err(Error::Shader)
}
