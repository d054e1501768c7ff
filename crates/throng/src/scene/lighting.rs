//! The scene's methods for the inputs that all shaders share: the environment and the lights.

use super::Scene;
use crate::assets::{Environment, Light, LightId};
use crate::error::Error;

impl Scene {
    /// The current sun, sky and fog settings.
    pub fn environment(&self) -> Environment {
        self.data.assets.environment
    }

    /// Sets the sun, sky and fog. A new sun direction detaches the sun from its [parent](Self::set_sun_parent).
    ///
    /// # Errors
    ///
    /// Returns [`Error::InvalidParameter`] if a field of `environment` is out of range.
    pub fn set_environment(&mut self, environment: Environment) -> Result<(), Error> {
        environment.validate()?;
        let previous = std::mem::replace(&mut self.data.assets.environment, environment);
        if previous != environment {
            self.data.revisions.invalidate_shading();
        }
        // The frusta of the shadow cascades depend on the sun's direction.
        if previous.sun.direction != environment.sun.direction {
            self.light_parents.sun = None;
            self.data.revisions.invalidate_visibility();
        }
        Ok(())
    }

    /// Adds a point light or a spot light.
    ///
    /// # Errors
    ///
    /// Returns [`Error::InvalidParameter`] if a field of `light` is out of range.
    pub fn add_light(&mut self, light: Light) -> Result<LightId, Error> {
        light.validate()?;
        self.data.revisions.invalidate_shading();
        Ok(self.data.assets.lights.insert(light))
    }

    /// Replaces the position and all other settings of a light. It keeps its [parent](Self::set_light_parent).
    ///
    /// # Errors
    ///
    /// - [`Error::InvalidParameter`] if a field of `light` is out of range.
    /// - [`Error::InvalidHandle`] if the light is not in the scene.
    pub fn replace_light(&mut self, id: LightId, light: Light) -> Result<(), Error> {
        light.validate()?;
        self.light(id)?;
        match self.light_parents.lights.get_mut(&id) {
            Some(child) => child.local_light = light,
            None => self.data.assets.lights[id] = light,
        }
        self.data.revisions.invalidate_shading();
        Ok(())
    }

    /// Removes a light.
    ///
    /// # Errors
    ///
    /// Returns [`Error::InvalidHandle`] if the light is not in the scene.
    pub fn remove_light(&mut self, id: LightId) -> Result<(), Error> {
        self.light(id)?;
        self.data.assets.lights.remove(id);
        self.light_parents.lights.remove(&id);
        self.data.revisions.invalidate_shading();
        Ok(())
    }
}
