//! The scene's method for the time that shaders read.

use super::Scene;
use crate::assets::ShaderTime;
use crate::error::{Error, check_finite};

impl Scene {
    /// Sets the time that custom shaders read, as an `f64` or an `f32`. It is independent of the animation clock of
    /// [`advance`](Self::advance).
    ///
    /// Shaders compute with 32-bit floats, so they receive the time modulo 14,200 seconds, which has a resolution of
    /// one millisecond or better. `sin(a * time)` is continuous at the end of that period if `a` is a multiple of 0.05,
    /// and `fract(b * time)` if `b` is a multiple of 0.005. The subtracted part is in the shader input `time_offset`.
    ///
    /// # Errors
    ///
    /// Returns [`Error::InvalidParameter`] if `seconds` is not finite.
    #[doc(alias = "set_shader_time")]
    pub fn set_time(&mut self, seconds: impl Into<f64>) -> Result<(), Error> {
        let seconds = seconds.into();
        check_finite("seconds", &[seconds as f32])?;
        let time = ShaderTime::new(seconds);
        let previous = std::mem::replace(&mut self.data.assets.time, time);
        if previous != time {
            self.data.revisions.invalidate_shading();
        }
        Ok(())
    }
}
