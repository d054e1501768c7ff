//! The lexical layer: tokens, `#include` expansion, marker comments and text edits.

pub mod edit;
pub mod include;
pub mod lexer;
pub mod marker;
