//! Deserializes integers that are written as `1.0` or `1e3`, which glTF allows and serde rejects.

use super::list::List;
use serde::{Deserialize, Deserializer, de::Error};
use serde_json::Number;
use std::collections::BTreeMap;

/// An unsigned integer, or a container of unsigned integers.
pub(super) trait LenientInteger: Sized {
    /// The same type with every integer replaced by a JSON number.
    type Raw: for<'de> Deserialize<'de>;

    /// Converts every number in `raw`. The error is the first one that is negative, fractional or too large.
    fn from_raw(raw: Self::Raw) -> Result<Self, Number>;
}

/// The entry point for `#[serde(with = "lenient_integer")]`.
pub(super) fn deserialize<'de, D: Deserializer<'de>, T: LenientInteger>(deserializer: D) -> Result<T, D::Error> {
    T::from_raw(T::Raw::deserialize(deserializer)?)
        .map_err(|number| D::Error::custom(format_args!("{number} is not a valid index, count or code")))
}

macro_rules! impl_lenient_integer {
    ($($ty:ty),*) => {$(
        impl LenientInteger for $ty {
            type Raw = Number;

            fn from_raw(number: Number) -> Result<Self, Number> {
                let integral_float = number.as_f64().filter(|value| value.fract() == 0.0 && *value >= 0.0);
                let integer = number.as_u64().or(integral_float.map(|value| value as u64));
                integer.and_then(|integer| integer.try_into().ok()).ok_or(number)
            }
        }
    )*};
}
impl_lenient_integer!(u32, u64, usize);

impl<T: LenientInteger> LenientInteger for Option<T> {
    type Raw = Option<T::Raw>;

    fn from_raw(raw: Self::Raw) -> Result<Self, Number> {
        raw.map(T::from_raw).transpose()
    }
}

impl<T: LenientInteger> LenientInteger for List<T> {
    type Raw = List<T::Raw>;

    fn from_raw(raw: Self::Raw) -> Result<Self, Number> {
        raw.0.into_iter().map(T::from_raw).collect::<Result<_, _>>().map(List)
    }
}

impl<T: LenientInteger> LenientInteger for BTreeMap<String, T> {
    type Raw = BTreeMap<String, T::Raw>;

    fn from_raw(raw: Self::Raw) -> Result<Self, Number> {
        raw.into_iter().map(|(key, value)| Ok((key, T::from_raw(value)?))).collect()
    }
}
