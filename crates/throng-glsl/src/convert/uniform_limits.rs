//! Compares a batch's uniform storage with the limits that OpenGL ES 3.0 guarantees.

use super::plan::ConversionPlan;
use crate::limits::{GUARANTEED_BLOCK_VECTORS, GUARANTEED_FRAGMENT_VECTORS, GUARANTEED_VERTEX_VECTORS};
use crate::options::Form;
use crate::stage::Stage;
use crate::syntax::outline::Declaration;
use crate::syntax::shader::Shader;
use crate::warning::Warning;
use rustc_hash::FxHashSet;
use std::slice;

const VECTORS_PER_MATRIX: u64 = 4;

/// The number of uniform vectors that one stage or the uniform block needs, as a linear function of the batch size.
struct UniformUsage {
    /// The stage, or `None` for the uniform block.
    stage: Option<Stage>,
    fixed_vector_count: u64,
    vectors_per_object: u64,
    limit: u64,
}

impl UniformUsage {
    fn max_batch_size(&self) -> u64 {
        match self.limit.checked_sub(self.fixed_vector_count) {
            Some(available_count) => available_count.checked_div(self.vectors_per_object).unwrap_or(u64::MAX),
            None => 0,
        }
    }
}

/// Returns a warning for each stage, and for the block, whose limit the planned batch size exceeds.
pub fn check_uniform_limits(plan: &ConversionPlan<'_>) -> Vec<Warning> {
    let [vertex_shader, fragment_shader] = plan.shaders;
    let usages = [
        measure_stage_usage(plan, vertex_shader, GUARANTEED_VERTEX_VECTORS),
        measure_stage_usage(plan, fragment_shader, GUARANTEED_FRAGMENT_VECTORS),
        measure_block_usage(plan),
    ];
    let max_count = usages.iter().map(UniformUsage::max_batch_size).min().unwrap_or_default();

    let mut warnings = Vec::new();
    for UniformUsage { stage, fixed_vector_count, vectors_per_object, limit } in usages {
        let vector_count =
            vectors_per_object.saturating_mul(plan.options.count.into()).saturating_add(fixed_vector_count);
        if vector_count > limit {
            warnings.push(Warning::UniformLimitExceeded { stage, vector_count, limit, max_count });
        }
    }
    warnings
}

/// Returns the size of `declaration` in vectors. It is clamped to `u32::MAX` so that sums cannot overflow.
fn count_vectors(declaration: &Declaration<'_>) -> u64 {
    declaration.element_size.vector_count.saturating_mul(declaration.element_count).min(u32::MAX.into())
}

/// Returns the size of the uniform `name` in vectors, or 0 if it is in a block or no compiled code reads it.
fn count_active_vectors(shader: &Shader<'_>, name: &str) -> u64 {
    let is_read = shader.uses(name).iter().any(|usage| shader.outline.is_token_active[usage.token_index]);
    match shader.find_active_declaration(name) {
        Some(declaration) if is_read && declaration.block_name.is_none() => count_vectors(declaration),
        _ => 0,
    }
}

/// Measures the uniforms outside blocks that `shader` has after its conversion.
fn measure_stage_usage(plan: &ConversionPlan<'_>, shader: &Shader<'_>, limit: u64) -> UniformUsage {
    let camera_roles = plan.collect_camera_roles(slice::from_ref(shader));
    let mut rewritten_names: FxHashSet<_> = plan.batched_uniforms.iter().map(|uniform| uniform.name).collect();
    rewritten_names.extend(plan.matrix_expressions(shader).map(|(matrix, _)| matrix.name.as_str()));
    rewritten_names.extend(camera_roles.iter().map(|role| role.uniform_name()));

    let mut fixed_vector_count = VECTORS_PER_MATRIX * camera_roles.len() as u64;
    for name in shader.outline.uniforms.keys().filter(|name| !rewritten_names.contains(*name)) {
        fixed_vector_count += count_active_vectors(shader, name);
    }

    let mut vectors_per_object = 0;
    if plan.options.form == Form::Uniforms {
        vectors_per_object += VECTORS_PER_MATRIX * plan.collect_matrix_arrays(slice::from_ref(shader)).len() as u64;
    }
    for uniform in plan.batched_uniforms.iter().filter(|&&uniform| !plan.is_in_block(uniform)) {
        vectors_per_object += count_active_vectors(shader, uniform.name);
    }
    UniformUsage { stage: Some(shader.stage), fixed_vector_count, vectors_per_object, limit }
}

fn measure_block_usage(plan: &ConversionPlan<'_>) -> UniformUsage {
    let mut vectors_per_object = plan.block_members().map(|uniform| count_vectors(uniform.first_declaration)).sum();
    if plan.options.form == Form::Ubo {
        vectors_per_object += VECTORS_PER_MATRIX * plan.collect_matrix_arrays(plan.shaders).len() as u64;
    }
    UniformUsage { stage: None, fixed_vector_count: 0, vectors_per_object, limit: GUARANTEED_BLOCK_VECTORS }
}
