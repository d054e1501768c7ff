//! Range checks for transforms, and the extended-precision addition that keeps distant translations accurate.

use crate::assets::MAX_MAGNITUDE;
use crate::error::{Error, InvalidParameter, check_components};
use glam::{Affine3, Vec3A};

const COMPONENTS_PER_TRANSFORM: usize = size_of::<Affine3>() / size_of::<f32>();

/// Returns whether no component of `transforms` is NaN or has a magnitude above [`MAX_MAGNITUDE`].
#[inline(always)]
pub(super) fn are_transforms_in_range(transforms: &[Affine3]) -> bool {
    // Without the sign bit, floats have the same order as their bit patterns, and NaN is above all numbers. An integer
    // maximum without an early exit is vectorized.
    let components: &[i32] = bytemuck::cast_slice(transforms);
    let max_magnitude_bits = components.iter().fold(0, |max_bits, &bits| (bits & i32::MAX).max(max_bits));
    max_magnitude_bits <= MAX_MAGNITUDE.to_bits() as i32
}

/// Checks the range of the transform of a call that takes only one.
#[inline(always)]
pub(super) fn check_transform(transform: &Affine3) -> Result<(), Error> {
    let transforms = std::slice::from_ref(transform);
    if are_transforms_in_range(transforms) { Ok(()) } else { Err(create_transform_error(transforms)) }
}

/// Checks the same range as [`check_transform`], and reports `matrix` as the value of `parameter`.
#[inline]
pub(super) fn check_matrix(parameter: &'static str, matrix: &Affine3) -> Result<(), InvalidParameter> {
    let matrices = std::slice::from_ref(matrix);
    if are_transforms_in_range(matrices) {
        return Ok(());
    }
    check_components(parameter, bytemuck::cast_slice(matrices), -MAX_MAGNITUDE..=MAX_MAGNITUDE)
}

/// Returns the error for the first component of `transforms` that is out of range. There must be one.
#[cold]
pub(super) fn create_transform_error(transforms: &[Affine3]) -> Error {
    let components: &[f32] = bytemuck::cast_slice(transforms);
    let component_index = components.iter().take_while(|component| component.abs() <= MAX_MAGNITUDE).count();
    Error::InvalidTransform { index: component_index / COMPONENTS_PER_TRANSFORM, value: components[component_index] }
}

/// A translation with extended precision, whose exact value is `high + low`.
pub(super) struct SplitTranslation {
    /// The value rounded to `f32`.
    pub high: Vec3A,
    /// The rounding error of `high`.
    pub low: Vec3A,
}

/// Returns `position + offset` with its rounding error. Near the origin the error is negligible, and is set to zero.
#[inline]
pub(super) fn add_compensated(position: Vec3A, offset: Vec3A) -> SplitTranslation {
    /// The distance from the origin, in meters, at which consecutive `f32` values are a quarter of a millimeter apart.
    const MIN_COMPENSATED_DISTANCE: f32 = 2048.0;

    let high = position + offset;
    if high.abs().cmplt(Vec3A::splat(MIN_COMPENSATED_DISTANCE)).all() || !high.is_finite() {
        return SplitTranslation { high, low: Vec3A::ZERO };
    }
    let low = position.as_dvec3() - high.as_dvec3() + offset.as_dvec3();
    SplitTranslation { high, low: low.as_vec3a() }
}
