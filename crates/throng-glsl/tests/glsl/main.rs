//! Integration tests of the crate's public API.

mod convert;
mod errors;
mod generator;
mod includes;
mod inspect;
mod properties;
mod revert;
mod storage_format;
mod support;
mod upgrade;
