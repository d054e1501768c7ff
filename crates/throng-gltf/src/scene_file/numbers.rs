//! Parsers for numbers and vectors that have a restricted range.

use crate::error::{Error, ErrorKind};
use crate::settings::{Field, FromField};
use std::{fmt::Display, ops::RangeInclusive};
use throng::glam::Vec3;

pub(super) fn parse_non_negative(field: &Field<'_>) -> Result<f32, Error> {
    match field.parse::<f32>() {
        Ok(number) if number >= 0.0 => Ok(number),
        _ => Err(field.to_mismatch_error("a number of 0 or more")),
    }
}

pub(super) fn parse_in_range<'a, T: FromField<'a> + PartialOrd + Display>(
    field: &Field<'a>,
    range: RangeInclusive<T>,
) -> Result<T, Error> {
    let number = field.parse()?;
    if !range.contains(&number) {
        return Err(field.to_mismatch_error(&format!("{} to {}", range.start(), range.end())));
    }
    Ok(number)
}

/// Parses a vector that can be normalized, and returns it without normalizing it.
pub(super) fn parse_direction(field: &Field<'_>) -> Result<Vec3, Error> {
    let direction: Vec3 = field.parse()?;
    if direction.try_normalize().is_none() {
        let expected = "a vector with a nonzero, finite length".into();
        return Err(field.location.to_error(ErrorKind::InvalidSetting { expected, actual: direction.to_string() }));
    }
    Ok(direction)
}
