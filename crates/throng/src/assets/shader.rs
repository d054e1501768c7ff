//! Custom material shaders, as the core stores them.

use super::MAX_MAGNITUDE;
use crate::error::{Error, PropertyError, check_range};
use crate::formats::PropertyType;

slotmap::new_key_type! {
    /// A generational handle of a custom shader.
    pub struct ShaderId;
}

/// The source code and the inputs of a custom material shader.
///
/// The core does not parse the code. Create a shader with a backend's compiler, such as `throng_wgpu::compile`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Shader {
    /// The file name that error messages use.
    pub name: String,
    /// The source code, in the backend's shading language.
    pub source: String,
    /// The name and the type of each value that the shader reads from the object's properties or from its material.
    pub inputs: Vec<(String, PropertyType)>,
    /// The maximum distance by which the shader displaces a vertex, in meters, in `0..=1e18`. It is added to the radius
    /// of the objects' bounding spheres.
    pub bounds_margin: f32,
}

impl Shader {
    /// Returns this shader with its `bounds_margin` field set.
    #[doc(alias = "with_bounds_margin")]
    pub fn bounds_margin(self, bounds_margin: f32) -> Self {
        Self { bounds_margin, ..self }
    }

    /// Checks that every input has a value of a compatible type. `find_value_type` returns the type of the value with
    /// the specified name, or `None` if there is no such value.
    ///
    /// # Errors
    ///
    /// - [`PropertyError::Missing`] if an input has no value.
    /// - [`PropertyError::ShaderType`] if the value of an input has an incompatible type.
    pub fn check_inputs(&self, find_value_type: impl Fn(&str) -> Option<PropertyType>) -> Result<(), PropertyError> {
        for (name, expected) in &self.inputs {
            let Some(actual) = find_value_type(name) else {
                return Err(PropertyError::Missing { shader: self.name.clone(), name: name.clone() });
            };
            if !actual.is_compatible_with(*expected) {
                let shader = self.name.clone();
                return Err(PropertyError::ShaderType { shader, name: name.clone(), expected: *expected, actual });
            }
        }
        Ok(())
    }

    /// Returns [`Error::InvalidParameter`] if `bounds_margin` is out of range.
    pub(crate) fn validate(&self) -> Result<(), Error> {
        check_range("Shader::bounds_margin", self.bounds_margin, 0.0..=MAX_MAGNITUDE)?;
        Ok(())
    }
}
