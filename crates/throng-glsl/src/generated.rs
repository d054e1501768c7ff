//! The code that a conversion generates. Reverting recognizes it with the same definitions.
//!
//! This text is a released storage format: a change would make shaders converted earlier impossible to revert.

use crate::kanzi::{BATCH_ID, BATCH_ID_VARYING, BATCH_NORMAL_MATRIX, BATCH_WORLD_MATRIX};
use crate::record::MatrixUniform;
use crate::role::Role;
use crate::stage::Stage;
use crate::syntax::types::is_expression_keyword;
use crate::text::lexer::{TokenKind, Tokens};
use crate::text::marker::compute_digest;
use std::ops::Range;

pub fn format_id_attribute() -> String {
    format!("in int {BATCH_ID};")
}

pub fn format_id_varying(stage: Stage) -> String {
    let qualifier = if stage == Stage::Vertex { "out" } else { "in" };
    format!("flat {qualifier} highp int {BATCH_ID_VARYING};")
}

pub fn format_id_assignment() -> String {
    format!("{BATCH_ID_VARYING} = {BATCH_ID};")
}

pub fn format_camera_uniform(name: &str) -> String {
    format!("uniform highp mat4 {name};")
}

/// Formats the declaration of a matrix array as a member of the uniform block.
pub fn format_matrix_array_member(name: &str, batch_size: u32) -> String {
    format!("highp mat4 {name}[{batch_size}];")
}

/// Formats the declaration of a matrix array as a plain uniform.
pub fn format_matrix_array_uniform(name: &str, batch_size: u32) -> String {
    format!("uniform {}", format_matrix_array_member(name, batch_size))
}

/// Formats the declaration of the output that replaces `gl_FragColor` or, with an `array_size`, `gl_FragData`.
pub fn format_fragment_output(name: &str, array_size: Option<i64>) -> String {
    match array_size {
        Some(array_size) => format!("out highp vec4 {name}[{array_size}];"),
        None => format!("out highp vec4 {name};"),
    }
}

/// Returns the digest of the uniform block in `block_range`. It omits the token after each `[` and `=`, because users
/// may edit the batch size and the binding.
pub fn compute_block_digest(tokens: &Tokens<'_>, block_range: Range<usize>) -> String {
    let fixed_indices = block_range.filter(|&index| !matches!(tokens.text_before(index, 1), "[" | "="));
    compute_digest(&fixed_indices.map(|index| tokens.text(index)).collect::<String>())
}

/// The expression that replaces a per-object matrix uniform: `prefix`, then `array_name`, then `suffix`.
pub struct MatrixExpression {
    pub prefix: String,
    pub array_name: &'static str,
    pub suffix: String,
    /// The camera matrices that the expression multiplies by.
    pub camera_roles: &'static [Role],
    /// True if the expression has a `*` outside every constructor, so that it may need parentheses.
    pub has_top_level_operator: bool,
}

impl MatrixExpression {
    /// Returns `None` if `matrix` does not have a per-object role.
    pub fn new(matrix: &MatrixUniform, stage: Stage) -> Option<Self> {
        let camera_roles: &[Role] = match matrix.role {
            Role::World | Role::Normal => &[],
            Role::CameraWorld | Role::CameraNormal => &[Role::Camera],
            Role::ProjectionCameraWorld => &[Role::Projection, Role::Camera],
            Role::Camera | Role::Projection | Role::ProjectionCamera => return None,
        };
        let is_normal_matrix = matches!(matrix.role, Role::Normal | Role::CameraNormal);
        let array_name = if is_normal_matrix { BATCH_NORMAL_MATRIX } else { BATCH_WORLD_MATRIX };

        let prefix = if matrix.role == Role::CameraNormal {
            // The view matrix is assumed to be rigid, so its upper-left 3x3 block is also its normal matrix.
            let rotation = format!("mat3({})", Role::Camera.uniform_name());
            if matrix.is_mat3 { format!("{rotation} * mat3(") } else { format!("mat4({rotation}) * ") }
        } else {
            let factors: String = camera_roles.iter().map(|role| format!("{} * ", role.uniform_name())).collect();
            if matrix.is_mat3 { format!("mat3({factors}") } else { factors }
        };
        let constructor_end = if matrix.is_mat3 { ")" } else { "" };
        let suffix = format!("[{}]{constructor_end}", stage.batch_id_name());
        let has_top_level_operator = matrix.role == Role::CameraNormal || (!matrix.is_mat3 && !camera_roles.is_empty());

        Some(Self { prefix, array_name, suffix, camera_roles, has_top_level_operator })
    }
}

/// Returns whether the tokens in `token_range` are directly enclosed in parentheses that group an expression, as
/// opposed to the parentheses of a call.
pub fn is_parenthesized(tokens: &Tokens<'_>, token_range: Range<usize>) -> bool {
    tokens.text_before(token_range.start, 1) == "("
        && tokens.text(token_range.end) == ")"
        && !is_call_parenthesis(tokens, token_range.start - 1)
}

/// Returns whether the `(` at `open_index` starts the arguments of a call outside a directive.
fn is_call_parenthesis(tokens: &Tokens<'_>, open_index: usize) -> bool {
    let Some(callee) = tokens.code[..open_index].last() else { return false };
    let is_callable = callee.kind == TokenKind::Identifier && !is_expression_keyword(callee.text);
    is_callable && !callee.in_directive && !tokens.code[open_index].in_directive
}
