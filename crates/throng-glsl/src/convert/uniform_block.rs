//! Generates the `DynamicBatchUBO` block, whose text is the same in both stages.

use super::insertion::detect_indentation;
use super::plan::ConversionPlan;
use crate::error::{Error, ErrorKind};
use crate::generated;
use crate::kanzi::{BATCH_BLOCK, BATCH_BLOCK_BINDING};
use crate::syntax::constant::parse_integer_literal;
use crate::syntax::shader::Shader;
use crate::variable::UniformVariable;
use crate::version::Essl;
use rustc_hash::FxHashSet;

/// Returns the lines of the block. Fails if a member's name conflicts with a global or a macro in `shader`.
pub fn format_batch_block(plan: &ConversionPlan<'_>, shader: &Shader<'_>) -> Result<Vec<String>, Error> {
    let vertex_shader = plan.vertex_shader();
    let indentation = detect_indentation(vertex_shader, vertex_shader.outline.main_brace_indices[0]);

    let mut lines = vec![format!("layout({}) uniform {BATCH_BLOCK}", format_layout_qualifiers(plan)), "{".into()];
    for name in plan.collect_matrix_arrays(plan.shaders).iter().rev() {
        lines.push(format!("{indentation}{}", generated::format_matrix_array_member(name, plan.options.count)));
    }
    for uniform in plan.block_members() {
        // A member is global even in a stage that did not declare the uniform.
        let has_conflict = shader.outline.globals.contains_key(uniform.name) || shader.macros.contains(uniform.name);
        if has_conflict && let Some(token_index) = shader.tokens.find_text(uniform.name) {
            return Err(shader.token_error(token_index, ErrorKind::NameConflict(uniform.name.into())));
        }
        lines.push(format!("{indentation}{}", format_member(plan, uniform)));
    }
    lines.push("};".into());
    Ok(lines)
}

/// Formats the member for `uniform`. Its precision is `highp` unless all declarations specify the same precision.
fn format_member(plan: &ConversionPlan<'_>, uniform: UniformVariable<'_>) -> String {
    let name = plan.new_names.get(uniform.name).map_or(uniform.name, String::as_str);
    let stride = uniform.format_array_size().map(|size| format!(" * {size}")).unwrap_or_default();
    let member = format!("{} {name}[{}{stride}];", uniform.type_name(), plan.options.count);

    // `bool` and `bvecN` cannot have a precision qualifier.
    if uniform.type_name().starts_with('b') {
        return member;
    }
    let first_precision = uniform.first_declaration.precision;
    let is_consistent = uniform.declarations().all(|(_, declaration)| declaration.precision == first_precision);
    let precision = first_precision.filter(|_| is_consistent).unwrap_or("highp");
    format!("{precision} {member}")
}

fn format_layout_qualifiers(plan: &ConversionPlan<'_>) -> String {
    let mut qualifiers = String::from("std140");
    // The shader may have changed the default matrix layout.
    if plan.shaders.iter().any(|shader| shader.tokens.find_text("row_major").is_some()) {
        qualifiers += ", column_major";
    }
    if plan.essl >= Essl::V310 {
        qualifiers += &format!(", binding = {}", find_free_binding(plan.shaders));
    }
    qualifiers
}

/// Returns the first binding, starting from Kanzi's, that no uniform block of `shaders` has.
fn find_free_binding(shaders: &[Shader<'_>; 2]) -> i64 {
    let mut used_bindings = FxHashSet::default();
    for Shader { tokens, outline, macros, .. } in shaders {
        for statement in &outline.uniform_statements {
            let is_block = tokens.texts(statement.token_range.clone()).any(|text| text == "{");
            if !is_block {
                continue;
            }
            for index in statement.token_range.clone().filter(|&index| tokens.text_before(index, 2) == "binding") {
                // The value is a literal, or a macro with any number of definitions.
                let value = tokens.text(index);
                used_bindings.extend(parse_integer_literal(value));
                for definition in macros.definitions.iter().filter(|definition| definition.name == value) {
                    used_bindings.extend(parse_integer_literal(tokens.text(definition.body_range.start)));
                }
            }
        }
    }

    let mut binding = i64::from(BATCH_BLOCK_BINDING);
    while used_bindings.contains(&binding) {
        binding += 1;
    }
    binding
}
