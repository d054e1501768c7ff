//! Validation of numeric parameters, with errors that report the value and the expected range.

use std::fmt;
use std::ops::{Bound, RangeBounds};

/// A numeric argument or field that is outside its valid range.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[error("`{parameter}` is {}; expected {expected}", Components(.value))]
pub struct InvalidParameter {
    /// The name of the argument, or the path of the field, such as `View::shadows.size`.
    pub parameter: &'static str,
    /// The rejected value: one number for a scalar, and one for each component of a vector, color or matrix.
    pub value: Box<[f64]>,
    /// The condition that the value does not meet.
    pub expected: Constraint,
}

impl InvalidParameter {
    #[cold]
    pub(crate) fn new<T: Copy + Into<f64>>(parameter: &'static str, components: &[T], expected: Constraint) -> Self {
        let value = components.iter().map(|&component| component.into()).collect();
        Self { parameter, value, expected }
    }
}

/// A condition that the value of a parameter must meet.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Constraint {
    /// Every component is within the bounds. NaN is outside every range.
    Range {
        /// The lower bound.
        min: Bound<f64>,
        /// The upper bound.
        max: Bound<f64>,
    },
    /// No component is NaN or infinite.
    Finite,
    /// The vector or quaternion has a finite, nonzero length.
    Normalizable,
    /// The matrix is finite and has a nonzero determinant.
    Invertible,
}

impl fmt::Display for Constraint {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Range { min, max } => write_range(formatter, min.map(Number), max.map(Number)),
            Self::Finite => formatter.write_str("a finite value"),
            Self::Normalizable => formatter.write_str("a finite, nonzero length"),
            Self::Invertible => formatter.write_str("a finite, invertible matrix"),
        }
    }
}

/// Writes a closed range in Rust's syntax, and any other range in words.
fn write_range(formatter: &mut fmt::Formatter, min: Bound<Number>, max: Bound<Number>) -> fmt::Result {
    if let (Bound::Included(min), Bound::Included(max)) = (min, max) {
        return write!(formatter, "{min}..={max}");
    }
    let is_infinity_excluded = matches!(max, Bound::Excluded(Number(f64::INFINITY)));
    formatter.write_str(if is_infinity_excluded { "a finite value" } else { "a value" })?;
    match min {
        Bound::Included(min) => write!(formatter, " >= {min}")?,
        Bound::Excluded(min) => write!(formatter, " > {min}")?,
        Bound::Unbounded => {}
    }
    let conjunction = if matches!(min, Bound::Unbounded) { "" } else { " and" };
    match max {
        Bound::Included(max) => write!(formatter, "{conjunction} <= {max}"),
        Bound::Excluded(max) if !is_infinity_excluded => write!(formatter, "{conjunction} < {max}"),
        _ => Ok(()),
    }
}

/// Displays a number as it was most likely written, whether it came from an integer, an `f32` or an `f64`.
#[derive(Clone, Copy)]
struct Number(f64);

impl fmt::Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self(value) = *self;
        if value.fract() == 0.0 && value.abs() <= f64::from(u32::MAX) {
            write!(formatter, "{value}")
        } else if f64::from(value as f32) == value {
            // `Debug` uses an exponent for very large and very small values.
            write!(formatter, "{:?}", value as f32)
        } else {
            write!(formatter, "{value:?}")
        }
    }
}

/// Displays a scalar as a number, and several components as a list in parentheses.
struct Components<'a>(&'a [f64]);

impl fmt::Display for Components<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if let [scalar] = *self.0 {
            return Number(scalar).fmt(formatter);
        }
        let numbers: Vec<String> = self.0.iter().map(|&component| Number(component).to_string()).collect();
        write!(formatter, "({})", numbers.join(", "))
    }
}

/// Checks that the scalar `value` is within `range`.
#[inline]
pub(crate) fn check_range<T: Copy + PartialOrd + Into<f64>>(
    parameter: &'static str,
    value: T,
    range: impl RangeBounds<T>,
) -> Result<(), InvalidParameter> {
    check_components(parameter, &[value], range)
}

/// Checks that `value` is greater than zero. Infinity is valid.
#[inline]
pub(crate) fn check_positive(parameter: &'static str, value: f32) -> Result<(), InvalidParameter> {
    check_range(parameter, value, (Bound::Excluded(0.0), Bound::Unbounded))
}

/// Checks that every one of `components` is within `range`.
#[inline]
pub(crate) fn check_components<T: Copy + PartialOrd + Into<f64>>(
    parameter: &'static str,
    components: &[T],
    range: impl RangeBounds<T>,
) -> Result<(), InvalidParameter> {
    if components.iter().all(|component| range.contains(component)) {
        return Ok(());
    }
    let min = range.start_bound().map(|&bound| bound.into());
    let max = range.end_bound().map(|&bound| bound.into());
    Err(InvalidParameter::new(parameter, components, Constraint::Range { min, max }))
}

/// Checks that none of `components` is NaN or infinite.
#[inline]
pub(crate) fn check_finite<T: Copy + Into<f64>>(
    parameter: &'static str,
    components: &[T],
) -> Result<(), InvalidParameter> {
    if components.iter().all(|&component| component.into().is_finite()) {
        return Ok(());
    }
    Err(InvalidParameter::new(parameter, components, Constraint::Finite))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn message_has_parameter_value_and_range() {
        let cases = [
            (check_range("size", 32u32, 64..=2048), "`size` is 32; expected 64..=2048"),
            (check_range("weight", 1.1f32, 0.0..1.0), "`weight` is 1.1; expected a value >= 0 and < 1"),
            (check_range("fade", -0.5f32, 0.0..f32::INFINITY), "`fade` is -0.5; expected a finite value >= 0"),
            (check_positive("bias", f32::NAN), "`bias` is NaN; expected a value > 0"),
            (check_components("min", &[0.0, 2e18f32], -1e18..=1e18), "`min` is (0, 2e18); expected -1e18..=1e18"),
            (check_finite("time", &[f64::INFINITY]), "`time` is inf; expected a finite value"),
        ];
        for (result, expected) in cases {
            assert_eq!(result.unwrap_err().to_string(), expected);
        }
    }
}
