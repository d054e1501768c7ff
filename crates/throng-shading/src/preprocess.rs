//! Evaluates the conditional compilation attributes of WESL, which turns a shader file into WGSL.
//!
//! It works on lines and parses no WGSL, so it supports only this subset of WESL:
//!
//! - `@if(condition)`, `@elif(condition)` or `@else` starts a line.
//! - The rest of that line is either one whole declaration, struct member or statement, or it is `{`. Such a block ends
//!   at the next `}` that is alone on a line with the same indentation. Its braces are removed, so it is not a scope.
//! - A condition is one or more terms joined by `&&`, and a term is `FLAG` or `!FLAG`.

use crate::flags::ShaderFlags;

/// A conditional block whose closing brace has not been reached.
struct OpenBlock {
    /// The indentation of the line that opened the block, in bytes.
    indentation: usize,
    /// True if the block's condition holds.
    is_enabled: bool,
    /// True if this branch or an earlier branch of the same `@if` chain holds.
    has_matched: bool,
}

/// A line that starts with a conditional compilation attribute.
struct ConditionalLine<'a> {
    /// True for `@if`, and false for `@elif` and `@else`.
    starts_chain: bool,
    /// The value of the condition, which is true for `@else`.
    condition_holds: bool,
    /// The text after the attribute.
    code: &'a str,
}

/// Appends to `output` the code of `source` that is enabled under `flags`. Comment lines and indentation are dropped.
///
/// # Panics
///
/// Panics if a condition names an unknown flag, even in disabled code. Only this crate's own files are preprocessed.
pub(crate) fn preprocess(source: &str, flags: ShaderFlags, output: &mut String) {
    let mut open_blocks: Vec<OpenBlock> = Vec::new();
    // True if a branch of the latest `@if` chain at the current nesting level holds.
    let mut has_matched = false;

    for line in source.lines() {
        let mut code = line.trim_start();
        let indentation = line.len() - code.len();
        if code.is_empty() || code.starts_with("//") {
            continue;
        }

        if let Some(block) = open_blocks.pop_if(|block| code == "}" && block.indentation == indentation) {
            has_matched = block.has_matched;
            continue;
        }

        let mut is_enabled = true;
        if let Some(conditional) = parse_conditional_line(code, flags) {
            if conditional.starts_chain {
                has_matched = false;
            }
            is_enabled = conditional.condition_holds && !has_matched;
            has_matched |= is_enabled;
            code = conditional.code;

            if code == "{" {
                open_blocks.push(OpenBlock { indentation, is_enabled, has_matched });
                continue;
            }
        }

        if is_enabled && open_blocks.iter().all(|block| block.is_enabled) {
            output.push_str(code);
            output.push('\n');
        }
    }
    assert!(open_blocks.is_empty(), "a conditional block has no closing brace at its own indentation");
}

/// Parses and evaluates the attribute at the start of `line`. Returns `None` if the line is unconditional.
fn parse_conditional_line(line: &str, flags: ShaderFlags) -> Option<ConditionalLine<'_>> {
    if let Some(code) = line.strip_prefix("@else ") {
        return Some(ConditionalLine { starts_chain: false, condition_holds: true, code });
    }

    let after_keyword = line.strip_prefix("@if(").or_else(|| line.strip_prefix("@elif("))?;
    let (condition, code) = after_keyword.split_once(") ").expect("code follows a condition on the same line");
    Some(ConditionalLine {
        starts_chain: line.starts_with("@if("),
        condition_holds: evaluate_condition(condition, flags),
        code,
    })
}

/// Returns true if every term of `condition` holds. It does not short-circuit, so that every flag name is checked.
fn evaluate_condition(condition: &str, flags: ShaderFlags) -> bool {
    let mut holds = true;
    for term in condition.split(" && ") {
        let is_negated = term.starts_with('!');
        let name = term.trim_start_matches('!');
        let Some(flag) = ShaderFlags::from_name(name) else {
            panic!("a shader file names the flag `{name}`, which `ShaderFlags` does not have");
        };
        holds &= flags.contains(flag) != is_negated;
    }
    holds
}
