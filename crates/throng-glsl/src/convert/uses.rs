//! Rewrites each use of a per-object matrix or a batched uniform to read the current object's value.

use super::plan::ConversionPlan;
use super::rewrite::Rewriter;
use crate::generated::{MatrixExpression, is_parenthesized};
use crate::record::{ConversionRecord, MatrixUniform};
use crate::stage::Stage;
use crate::syntax::outline::UniformUse;
use crate::syntax::shader::Shader;
use crate::text::lexer::Tokens;
use crate::text::marker::MarkerKind;

/// Rewrites `NAME` to `NAME[ID]`. GLSL ES 3.00 has no arrays of arrays, so a uniform that is already an array is
/// flattened, and `NAME[INDEX]` becomes `NAME[ID * STRIDE + INDEX]`.
pub fn index_batched_uniforms(plan: &ConversionPlan<'_>, shader: &Shader<'_>, rewriter: &mut Rewriter<'_>) {
    let tokens = &shader.tokens;
    let batch_id = shader.stage.batch_id_name();
    for uniform in &plan.batched_uniforms {
        let Some(declaration) = shader.declarations(uniform.name).first() else { continue };
        let stride = declaration.size_range.clone().map(|size_range| {
            let size = tokens.join_texts(size_range.clone());
            if shader.is_primary_expression(size_range) { size } else { format!("({size})") }
        });

        for &UniformUse { token_index, .. } in shader.uses(uniform.name) {
            if let Some(stride) = &stride
                && let Some(close_index) = tokens.find_closing_bracket(token_index + 1)
            {
                let index_range = token_index + 2..close_index;
                rewriter.append_to_token(token_index + 1, &format!("{batch_id} * {stride} + "));
                // In a macro body, a single token may be a parameter that expands to any expression.
                if tokens.code[token_index].in_directive || !shader.is_primary_expression(index_range.clone()) {
                    rewriter.parenthesize_expression(index_range);
                }
            } else {
                rewriter.append_to_token(token_index, &format!("[{batch_id}]"));
            }
        }
    }
}

/// Replaces each use of a per-object matrix with its [`MatrixExpression`]. Where reverting would attribute the
/// expression to a different matrix, a `name` marker is added.
pub fn replace_matrices(
    plan: &ConversionPlan<'_>,
    shader: &Shader<'_>,
    record: &ConversionRecord,
    rewriter: &mut Rewriter<'_>,
) {
    let tokens = &shader.tokens;
    for (matrix, expression) in plan.matrix_expressions(shader) {
        let contexts = find_ambiguous_contexts(matrix, &expression, record, shader.stage);
        let context_patterns: Vec<_> = contexts.iter().map(|context| Tokens::new(context).code).collect();

        for &usage in shader.uses(&matrix.name) {
            let is_ambiguous = context_patterns
                .iter()
                .any(|pattern| tokens.matches_pattern(usage.token_index.wrapping_sub(pattern.len()), pattern));
            let marker =
                if is_ambiguous { MarkerKind::OriginalName.format_comment(&matrix.name) } else { String::new() };

            let mut text = format!("{}{}{marker}{}", expression.prefix, expression.array_name, expression.suffix);
            if expression.has_top_level_operator && needs_parentheses(tokens, usage) {
                text = format!("({text})");
            }
            rewriter.replace_token(usage.token_index, text);
        }
    }
}

/// Returns the token sequences that, directly before `expression`, would make reverting select another matrix.
///
/// Reverting selects the matching expression with the longest prefix, and the first in the record among equals. For
/// example, `kzCameraMatrix *` before the expression of `kzWorldMatrix` gives the expression of `kzCameraWorldMatrix`.
/// An empty sequence means that every use is ambiguous.
fn find_ambiguous_contexts(
    matrix: &MatrixUniform,
    expression: &MatrixExpression,
    record: &ConversionRecord,
    stage: Stage,
) -> Vec<String> {
    let split_tokens = |text: &str| Vec::from_iter(Tokens::new(text).code.iter().map(|token| token.text.to_owned()));
    let prefix_tokens = split_tokens(&expression.prefix);
    let matrix_index = record.matrices.iter().position(|other| other == matrix).unwrap_or_default();

    let mut contexts = Vec::new();
    for (other_index, other_matrix) in record.matrices.iter().enumerate() {
        if let Some(other) = MatrixExpression::new(other_matrix, stage)
            && other.array_name == expression.array_name
            && let Some(context) = split_tokens(&other.prefix).strip_suffix(prefix_tokens.as_slice())
            && (!context.is_empty() || other_index < matrix_index)
        {
            contexts.push(context.join(" "));
        }
    }
    contexts
}

/// Returns whether a matrix product needs parentheses at `usage`, either to preserve the order of evaluation or
/// because reverting removes one enclosing pair, which must not be the author's.
fn needs_parentheses(tokens: &Tokens<'_>, usage: UniformUse) -> bool {
    let index = usage.token_index;
    let is_leftmost_operand = matches!(tokens.text_before(index, 1), "=" | "return" | "(" | ",")
        && matches!(tokens.text(index + 1), "*" | ";" | ")" | ",");
    usage.in_macro
        || is_parenthesized(tokens, index..index + 1)
        || !is_leftmost_operand
        || tokens.code[index - 1].in_directive
}
