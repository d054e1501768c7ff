//! Reads a custom material's `Properties` struct and its `surface` and `displace` functions from a naga module.

use super::source_file::{SourceFile, ValidatedModule};
use crate::custom_shader::{CustomFunction, PropertyMember, Signature};
use crate::error::{CompileError, CompileErrorKind};
use naga::valid::ShaderStages;
use naga::{Function, Handle, Module, Scalar, StructMember, Type, TypeInner, VectorSize};
use throng::{BUILT_IN_PROPERTIES, PropertyType};

/// The name of the struct in which a custom material declares the properties that it reads.
const PROPERTIES_STRUCT: &str = "Properties";

/// Returns the members of `Properties` in declaration order, or no members if the source does not declare it.
pub(super) fn reflect_properties(file: &SourceFile, module: &Module) -> Result<Vec<PropertyMember>, CompileError> {
    let declaration = module.types.iter().find(|(_, declared)| declared.name.as_deref() == Some(PROPERTIES_STRUCT));
    let Some((handle, properties_type)) = declaration else {
        return Ok(Vec::new());
    };

    let span = module.types.get_span(handle);
    let TypeInner::Struct { members, .. } = &properties_type.inner else {
        return Err(file.error_at([span], CompileErrorKind::PropertiesNotStruct));
    };
    members.iter().map(|member| reflect_member(module, member).map_err(|kind| file.error_at([span], kind))).collect()
}

/// Converts a member of `Properties` to a property. A member that names a built-in property must have its type.
fn reflect_member(module: &Module, member: &StructMember) -> Result<PropertyMember, CompileErrorKind> {
    let name = member.name.clone().unwrap_or_default();
    let value_type = match module.types[member.ty].inner {
        TypeInner::Scalar(Scalar::F32) => PropertyType::Float,
        TypeInner::Scalar(Scalar::I32) => PropertyType::Int,
        TypeInner::Vector { size: VectorSize::Bi, scalar: Scalar::F32 } => PropertyType::Vec2,
        TypeInner::Vector { size: VectorSize::Tri, scalar: Scalar::F32 } => PropertyType::Vec3,
        TypeInner::Vector { size: VectorSize::Quad, scalar: Scalar::F32 } => PropertyType::Vec4,
        TypeInner::Matrix { columns: VectorSize::Quad, rows: VectorSize::Quad, scalar: Scalar::F32 } => {
            PropertyType::Mat4
        }
        _ => return Err(CompileErrorKind::UnsupportedPropertyType { name }),
    };

    for (built_in_name, built_in_type) in BUILT_IN_PROPERTIES {
        if built_in_name == name && !built_in_type.is_compatible_with(value_type) {
            return Err(CompileErrorKind::BuiltInPropertyType { name, expected: built_in_type, actual: value_type });
        }
    }
    Ok(PropertyMember { name, value_type })
}

/// Returns the signature with which the source defines `custom_function`, or `None` if it does not define it.
pub(super) fn reflect_signature(
    file: &SourceFile,
    module: &Module,
    custom_function: CustomFunction,
) -> Result<Option<Signature>, CompileError> {
    let Some(handle) = find_function(module, custom_function) else {
        return Ok(None);
    };
    let function = &module.functions[handle];
    let parameter_types: Vec<&str> = function.arguments.iter().map(|argument| type_name(module, argument.ty)).collect();
    let return_type = function.result.as_ref().map(|result| type_name(module, result.ty));

    if return_type == Some(custom_function.return_type()) {
        if parameter_types == [custom_function.input_type()] {
            return Ok(Some(Signature::InputOnly));
        }
        if parameter_types == [custom_function.input_type(), PROPERTIES_STRUCT] {
            return Ok(Some(Signature::WithProperties));
        }
    }
    Err(file.error_at([module.functions.get_span(handle)], CompileErrorKind::InvalidSignature(custom_function)))
}

/// Returns true if `surface`, or a function that it calls, contains `discard`.
pub(super) fn can_surface_discard(validated: &ValidatedModule) -> bool {
    find_function(&validated.module, CustomFunction::Surface).is_some_and(|handle| validated.info[handle].may_kill)
}

/// Rejects a `displace` function that cannot run in the vertex stage.
pub(super) fn check_displace_stage(file: &SourceFile, validated: &ValidatedModule) -> Result<(), CompileError> {
    if let Some(handle) = find_function(&validated.module, CustomFunction::Displace)
        && !validated.info[handle].available_stages.contains(ShaderStages::VERTEX)
    {
        let span = validated.module.functions.get_span(handle);
        return Err(file.error_at([span], CompileErrorKind::FragmentOperationInDisplace));
    }
    Ok(())
}

fn find_function(module: &Module, custom_function: CustomFunction) -> Option<Handle<Function>> {
    module.functions.fetch_if(|function| function.name.as_deref() == Some(custom_function.name()))
}

/// The name of a struct or of `vec3f`, which are the types that valid signatures use. Other types can have an empty
/// name.
fn type_name(module: &Module, handle: Handle<Type>) -> &str {
    let declared_type = &module.types[handle];
    match declared_type.inner {
        TypeInner::Vector { size: VectorSize::Tri, scalar: Scalar::F32 } => "vec3f",
        _ => declared_type.name.as_deref().unwrap_or_default(),
    }
}
