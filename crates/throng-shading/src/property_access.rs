//! Generates the WGSL that loads property values from an object's row or from the material's uniform block.
//!
//! The generated code refers to properties by offset, so a property's name never has to be a valid identifier.

use crate::custom_shader::{CustomFunction, CustomShader, Signature};
use crate::error::MissingPropertyError;
use throng::backend::{Field, RowLayout};
use throng::{BUILT_IN_PROPERTIES, PropertyType};

const WORDS_PER_TEXEL: u32 = 4;

/// Where a property's value is stored.
#[derive(Clone, Copy)]
enum ValueSource {
    /// The object's row in its page's property table. The generated code needs a variable named `row`.
    Object,
    /// The `values` array in the material's uniform block.
    Material,
}

/// Appends a function `tg_load_<name>(row)` for each built-in property. If `layout` is `None` or lacks the property,
/// the function returns the value that has no effect: 1 for a factor, and 0 for the array layer.
pub(crate) fn write_built_in_property_loaders(wgsl: &mut String, layout: Option<&RowLayout>) {
    for (name, value_type) in BUILT_IN_PROPERTIES {
        let type_name = wgsl_type_name(value_type);
        let value = match layout.and_then(|layout| layout.field(name)) {
            Some(field) => format_field_load(field, ValueSource::Object),
            None if value_type == PropertyType::Int => format!("{type_name}(0)"),
            None => format!("{type_name}(1)"),
        };
        wgsl.push_str(&format!("fn tg_load_{name}(row: u32) -> {type_name} {{ return {value}; }}\n"));
    }
}

/// Appends `tg_call_surface(input, row)` and `tg_call_displace(input, row)` for the functions that `shader` defines.
/// Each calls the user's function, and fills `Properties` for it.
pub(crate) fn write_custom_function_calls(
    wgsl: &mut String,
    shader: &CustomShader,
    object_layout: &RowLayout,
    material_layout: &RowLayout,
) -> Result<(), MissingPropertyError> {
    let properties = format_properties_constructor(shader, object_layout, material_layout)?;

    for (function, signature) in
        [(CustomFunction::Surface, shader.surface), (CustomFunction::Displace, shader.displace)]
    {
        let arguments = match signature {
            None => continue,
            Some(Signature::InputOnly) => "input".to_string(),
            Some(Signature::WithProperties) => format!("input, {properties}"),
        };
        let name = function.name();
        let input_type = function.input_type();
        let return_type = function.return_type();
        wgsl.push_str(&format!(
            "fn tg_call_{name}(input: {input_type}, row: u32) -> {return_type} {{ return {name}({arguments}); }}\n"
        ));
    }
    Ok(())
}

/// Returns an expression that constructs the shader's `Properties`. An object's value takes precedence over the
/// material's.
fn format_properties_constructor(
    shader: &CustomShader,
    object_layout: &RowLayout,
    material_layout: &RowLayout,
) -> Result<String, MissingPropertyError> {
    let mut members = Vec::new();
    for property in &shader.properties {
        if let Some(field) = object_layout.field(&property.name) {
            members.push(format_field_load(field, ValueSource::Object));
        } else if let Some(field) = material_layout.field(&property.name) {
            members.push(format_field_load(field, ValueSource::Material));
        } else {
            return Err(MissingPropertyError { shader: shader.name.clone(), property: property.name.clone() });
        }
    }
    Ok(format!("Properties({})", members.join(", ")))
}

/// Returns an expression that loads `field`. A matrix fills four texels, and any other field lies within one.
fn format_field_load(field: &Field, source: ValueSource) -> String {
    let first_texel = field.offset / WORDS_PER_TEXEL;
    if field.ty == PropertyType::Mat4 {
        let columns = [0, 1, 2, 3]
            .map(|column_index| format!("bitcast<vec4f>({})", format_texel_load(first_texel + column_index, source)));
        return format!("mat4x4f({})", columns.join(", "));
    }

    let first_component = (field.offset % WORDS_PER_TEXEL) as usize;
    let swizzle = &"xyzw"[first_component..first_component + field.ty.word_count()];
    format!("bitcast<{}>({}.{swizzle})", wgsl_type_name(field.ty), format_texel_load(first_texel, source))
}

/// Returns an expression of type `vec4u` that loads the texel at `texel_index` of a row of property values.
fn format_texel_load(texel_index: u32, source: ValueSource) -> String {
    match source {
        ValueSource::Object => format!("tg_load_property_row(row, {texel_index}u)"),
        ValueSource::Material => format!("tg_material.values[{texel_index}]"),
    }
}

fn wgsl_type_name(value_type: PropertyType) -> &'static str {
    match value_type {
        PropertyType::Float => "f32",
        PropertyType::Int => "i32",
        PropertyType::Vec2 => "vec2f",
        PropertyType::Vec3 => "vec3f",
        PropertyType::Vec4 | PropertyType::Color => "vec4f",
        PropertyType::Mat4 => "mat4x4f",
    }
}
