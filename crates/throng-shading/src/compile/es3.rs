//! Rejects valid WGSL that naga translates to GLSL which OpenGL ES 3.0 does not support. naga reports no error for
//! these constructs, so otherwise only the driver would.

use super::source_file::{SourceFile, ValidatedModule};
use crate::error::{CompileError, CompileErrorKind, Es3Restriction};
use naga::valid::FunctionInfo;
use naga::{Expression, MathFunction, Module, ScalarKind, TypeInner};

/// Returns an error for the first unsupported expression in the module's functions, or else for its first unsupported
/// type.
pub(super) fn check_features(file: &SourceFile, validated: &ValidatedModule) -> Result<(), CompileError> {
    let module = &validated.module;

    for (function_handle, function) in module.functions.iter() {
        for (expression_handle, expression) in function.expressions.iter() {
            if let Some(restriction) = find_restriction(expression, module, &validated.info[function_handle]) {
                let span = function.expressions.get_span(expression_handle);
                return Err(file.error_at([span], CompileErrorKind::UnsupportedOnEs3(restriction)));
            }
        }
    }

    for (type_handle, declared_type) in module.types.iter() {
        if let TypeInner::Array { base, .. } = declared_type.inner
            && matches!(module.types[base].inner, TypeInner::Array { .. })
        {
            let span = module.types.get_span(type_handle);
            return Err(file.error_at([span], CompileErrorKind::UnsupportedOnEs3(Es3Restriction::NestedArray)));
        }
    }
    Ok(())
}

/// Returns the restriction that `expression` violates, if any. `function_info` describes the function that contains it.
fn find_restriction(expression: &Expression, module: &Module, function_info: &FunctionInfo) -> Option<Es3Restriction> {
    match *expression {
        Expression::Math { fun, .. } => find_math_restriction(fun),
        Expression::Select { condition, accept, .. } => {
            // A component-wise `select` becomes `mix`, which GLSL ES 3.00 has only for floats.
            let condition_type = function_info[condition].ty.inner_with(&module.types);
            let value_type = function_info[accept].ty.inner_with(&module.types);
            if matches!(condition_type, TypeInner::Vector { .. }) && value_type.scalar_kind() != Some(ScalarKind::Float)
            {
                Some(Es3Restriction::NonFloatVectorSelect)
            } else {
                None
            }
        }
        _ => None,
    }
}

/// Returns the restriction that a call of the built-in `function` violates, if any.
fn find_math_restriction(function: MathFunction) -> Option<Es3Restriction> {
    match function {
        MathFunction::CountOneBits
        | MathFunction::CountTrailingZeros
        | MathFunction::FirstLeadingBit
        | MathFunction::FirstTrailingBit
        | MathFunction::ReverseBits
        | MathFunction::ExtractBits
        | MathFunction::InsertBits => Some(Es3Restriction::BitFunction),
        MathFunction::Pack4x8snorm
        | MathFunction::Pack4x8unorm
        | MathFunction::Unpack4xI8
        | MathFunction::Unpack4xU8
        | MathFunction::Dot4I8Packed
        | MathFunction::Dot4U8Packed => Some(Es3Restriction::PackingFunction),
        MathFunction::Ldexp => Some(Es3Restriction::Ldexp),
        _ => None,
    }
}
