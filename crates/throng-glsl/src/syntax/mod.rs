//! The syntactic layer: what a stage declares and where it uses its uniforms, in all `#if` branches at once.

pub mod constant;
mod macro_uses;
pub mod macros;
pub mod outline;
mod parser;
mod parser_state;
mod scope;
pub mod shader;
pub mod types;
