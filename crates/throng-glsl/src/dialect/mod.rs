//! The differences between GLSL ES 1.00, 3.00 and 3.10, which both converting and reverting depend on.

pub mod inference;
pub mod keywords;
