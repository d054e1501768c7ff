//! The time in the form in which shaders read it.

/// The period of [`ShaderTime::wrapped`], in seconds.
///
/// It is a multiple of 200, and exceeds 2,260 times 2π by only 0.0012, so both scrolling and sine waves with round
/// rates are continuous where the time wraps. It is below 2^14, so an `f32` has a resolution of 2^-10 seconds or better.
const PERIOD_SECONDS: f64 = 14_200.0;

/// A time in seconds, as the sum of two `f32` values.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct ShaderTime {
    /// The remainder of the time divided by the period. It has the sign of the time.
    pub wrapped: f32,
    /// The rest of the time, which is a whole number of periods.
    pub offset: f32,
}

impl ShaderTime {
    pub fn new(seconds: f64) -> Self {
        let wrapped = seconds % PERIOD_SECONDS;
        Self { wrapped: wrapped as f32, offset: (seconds - wrapped) as f32 }
    }
}
