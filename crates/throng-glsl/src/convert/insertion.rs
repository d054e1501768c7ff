//! Chooses the position and the formatting of generated lines.

use super::plan::ConversionPlan;
use super::rewrite::Rewriter;
use crate::error::{Error, ErrorKind};
use crate::generated;
use crate::syntax::shader::Shader;
use crate::text::lexer::{TokenKind, Tokens};
use crate::text::marker::{Marker, MarkerKind};

const DEFAULT_INDENTATION: &str = "    ";

/// Returns the index of the token that the generated declarations follow, or `None` for the start of the file.
///
/// This is the last global position outside every `#if` that precedes the root file's first function and follows the
/// `#version` and `#extension` directives. A function in an included file is considered only if it needs the
/// declarations, because inserting into an included file forces that file to be inlined.
pub fn find_insertion_point(
    plan: &ConversionPlan<'_>,
    shader: &Shader<'_>,
    rewriter: &Rewriter<'_>,
) -> Result<Option<usize>, Error> {
    let Shader { tokens, outline, macros, .. } = shader;
    let camera_names: Vec<_> = plan.collect_camera_roles(plan.shaders).iter().map(|role| role.uniform_name()).collect();
    let needs_declarations = |index: usize| rewriter.is_patched(index) || camera_names.contains(&tokens.text(index));

    // The declarations must precede the token at `upper_bound`.
    let first_function = outline.function_name_indices.first().copied().unwrap_or_default();
    let first_root_function = outline.function_name_indices.iter().copied().find(|&index| !shader.is_included(index));
    let first_included_use =
        (first_function..tokens.code.len()).find(|&index| shader.is_included(index) && needs_declarations(index));
    let first_main = outline.main_brace_indices.first().copied();
    let is_used_by_macro =
        macros.definitions.iter().any(|definition| definition.body_range.clone().any(needs_declarations));
    let first_macro_use = is_used_by_macro.then_some(first_function);
    let bounds = [first_root_function, first_included_use, first_macro_use, first_main];
    let upper_bound = bounds.into_iter().flatten().min().unwrap_or(first_function);

    // The declarations must follow the token at `lower_bound`. `None` compares less than any index.
    let preamble = tokens.directives.iter().filter(|directive| matches!(directive.name, "extension" | "version"));
    let lower_bound =
        preamble.map(|directive| directive.token_range.end - 1).filter(|&index| index < upper_bound).max();

    // The position after the last token of an included file also belongs to the root file.
    let is_in_root_file = |&index: &usize| {
        !shader.is_included(index) || (index + 1 < tokens.code.len() && !shader.is_included(index + 1))
    };
    let candidates =
        &outline.insertion_points[..outline.insertion_points.partition_point(|&index| index < upper_bound)];
    let last_root_candidate = candidates.iter().copied().rfind(is_in_root_file);
    if last_root_candidate >= lower_bound && first_included_use != Some(upper_bound) {
        return Ok(last_root_candidate);
    }
    let last_candidate = candidates.last().copied();
    if last_candidate < lower_bound {
        return Err(shader.token_error(upper_bound, ErrorKind::NoInsertionPoint));
    }
    Ok(last_candidate)
}

/// Inserts `lines` after the token at `insertion_point`, preceded by a blank line. If more code follows that token on
/// its line, the lines are joined with spaces instead.
pub fn insert_lines(
    shader: &Shader<'_>,
    insertion_point: Option<usize>,
    lines: &[String],
    rewriter: &mut Rewriter<'_>,
) {
    let tokens = &shader.tokens;
    let line_ending = tokens.line_ending();
    let text = lines.join(line_ending);
    let Some(token_index) = insertion_point else {
        rewriter.insert_text(tokens.content_start(), format!("{line_ending}{text}{line_ending}"));
        return;
    };

    match tokens.find_line_end(skip_inline_end_markers(tokens, token_index)) {
        Some(offset) => rewriter.insert_text(offset, format!("{line_ending}{line_ending}{text}")),
        None => {
            let single_line = lines.iter().flat_map(|line| [" ", line.trim_start()]).collect();
            rewriter.insert_text(tokens.code[token_index].end(), single_line);
        }
    }
}

/// Returns the raw index after the token at `token_index` and after the end markers of the included files that end
/// there. Inserting from that position on does not force those files to be inlined.
fn skip_inline_end_markers(tokens: &Tokens<'_>, token_index: usize) -> usize {
    let gap_start = tokens.code[token_index].raw_index + 1;
    let gap_end = tokens.code.get(token_index + 1).map_or(tokens.raw.len(), |next| next.raw_index);
    let markers = tokens.raw[gap_start..gap_end].iter().filter_map(Marker::parse);
    let last_end_marker = markers.take_while(|marker| marker.kind == MarkerKind::InlineEnd).last();
    last_end_marker.map_or(gap_start, |marker| marker.comment.raw_index + 1)
}

/// Inserts the assignment of the batch ID varying as the first statement of each `main`, before any `return`.
pub fn insert_id_assignments(shader: &Shader<'_>, rewriter: &mut Rewriter<'_>) {
    let tokens = &shader.tokens;
    let assignment = generated::format_id_assignment();
    for &brace_index in &shader.outline.main_brace_indices {
        let brace = tokens.code[brace_index];
        match tokens.find_line_end(brace.raw_index + 1) {
            Some(offset) => {
                let indentation = detect_indentation(shader, brace_index);
                rewriter.insert_text(offset, format!("{}{indentation}{assignment}", tokens.line_ending()));
            }
            None => rewriter.insert_text(brace.end(), format!(" {assignment}")),
        }
    }
}

/// Returns the indentation of the first statement after the brace at `brace_index`, or the default indentation if that
/// statement does not start a line.
pub fn detect_indentation<'a>(shader: &Shader<'a>, brace_index: usize) -> &'a str {
    let tokens = &shader.tokens;
    let first_token = tokens.code[brace_index + 1..].iter().find(|token| !token.in_directive);
    match first_token.map(|token| &tokens.raw[..token.raw_index]) {
        Some([.., newline, space]) if newline.kind == TokenKind::Newline && space.kind == TokenKind::Space => {
            space.text
        }
        Some([.., newline]) if newline.kind == TokenKind::Newline => "",
        _ => DEFAULT_INDENTATION,
    }
}
