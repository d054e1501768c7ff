//! Compiles the shaders of a scene file's materials, and checks that every object provides their inputs.

use super::options::Options;
use crate::declarations::ResolvedSettings;
use crate::error::{Error, ErrorKind, Location};
use crate::material::ShaderDescriptor;
use crate::model::Model;
use crate::settings::{UntypedValue, parse_property_value};
use crate::shared::Digest;
use crate::tree::Node;
use std::collections::HashMap;
use throng::{Color, PropertyType, Shader, Value};

/// A compiled shader, with the values that one material provides for its inputs.
pub(super) struct CompiledShader {
    pub shader: Shader,
    pub values: Vec<(String, Value)>,
}

/// Compiled shaders, by the digest of their [`ShaderDescriptor`].
pub(super) type CompiledShaders = HashMap<Digest, CompiledShader>;

/// Compiles the shader of every material that `model` declares. Each shader file is compiled once.
pub(super) fn compile_shaders(model: &Model, options: &Options) -> Result<CompiledShaders, Error> {
    let mut compiled_shaders = CompiledShaders::new();
    let mut shaders_by_file: HashMap<&str, Shader> = HashMap::new();

    for descriptor in model.declarations.materials.values().filter_map(|material| material.shader.as_ref()) {
        let file_name = descriptor.file_name.as_str();
        if !shaders_by_file.contains_key(file_name) {
            shaders_by_file.insert(file_name, compile_shader(descriptor, options)?);
        }
        let shader = shaders_by_file[file_name].clone().bounds_margin(descriptor.bounds_margin);

        let mut values = Vec::with_capacity(descriptor.values.len());
        for entry in &descriptor.values {
            values.push((entry.name.text.clone(), parse_input_value(&shader, entry)?));
        }
        compiled_shaders.insert(descriptor.digest(), CompiledShader { shader, values });
    }

    // The scene would also reject objects with missing inputs, but it cannot report the line of the scene file.
    check_material_overrides(model, &compiled_shaders)?;
    check_pass_materials(model, &compiled_shaders)?;
    Ok(compiled_shaders)
}

fn compile_shader(descriptor: &ShaderDescriptor, options: &Options) -> Result<Shader, Error> {
    let location = &descriptor.location;
    let compile = options.compile.ok_or_else(|| location.to_error(ErrorKind::MissingShaderCompiler))?;
    compile(&descriptor.file_name, &descriptor.source)
        .map_err(|error| location.to_error(ErrorKind::ShaderCompilation { diagnostics: error.to_string() }))
}

/// Parses `entry` as the type of the input of `shader` that has the same name.
fn parse_input_value(shader: &Shader, entry: &UntypedValue) -> Result<Value, Error> {
    let Some(&(_, input_type)) = shader.inputs.iter().find(|(name, _)| *name == entry.name.text) else {
        return Err(entry.name.to_unknown_error("shader input", shader.inputs.iter().map(|(name, _)| name.as_str())));
    };

    // WGSL has no color type, so a `vec4f` input also accepts a hex color.
    let field = entry.to_field();
    if input_type == PropertyType::Vec4 && field.is_string() {
        return Ok(field.parse::<Color>()?.into());
    }
    parse_property_value(&field, input_type)
}

/// Checks the shader inputs of every node whose `material` setting selects a material with a shader.
fn check_material_overrides(model: &Model, shaders: &CompiledShaders) -> Result<(), Error> {
    for (node, settings) in model.nodes.iter().zip(&model.node_settings) {
        if node.renderable.has_parts()
            && let Some(material) = &settings.material_override
            && let Some(descriptor) = &material.shader
        {
            let location = settings.selection_location.as_deref().unwrap_or(&descriptor.location);
            check_node_inputs(&shaders[&descriptor.digest()], node, settings, location)?;
        }
    }
    Ok(())
}

/// Checks the shader inputs of every node that is drawn by a pass whose material has a shader.
fn check_pass_materials(model: &Model, shaders: &CompiledShaders) -> Result<(), Error> {
    for pass in &model.render_settings.passes {
        let Some(material) = &pass.material else { continue };
        let Some(descriptor) = &material.descriptor.shader else { continue };
        // A depth-only pass draws nothing with a material that does not write depth.
        if pass.depth_only && !material.descriptor.parameters.state.writes_depth() {
            continue;
        }

        let is_selected = pass.select_nodes(&model.nodes, &model.node_settings);
        for (node_index, node) in model.nodes.iter().enumerate() {
            let settings = &model.node_settings[node_index];
            let is_drawn = is_selected[node_index]
                && node.renderable.parts().any(|part| {
                    let part_material = settings.material_override.as_ref().unwrap_or(&part.material);
                    pass.surfaces.includes(&part_material.parameters.state)
                });
            if is_drawn {
                check_node_inputs(&shaders[&descriptor.digest()], node, settings, &material.location)?;
            }
        }
    }
    Ok(())
}

/// Checks that the node's property set or the material provides each input of the shader with the right type. An
/// error is reported at `location`, with the node's name appended.
fn check_node_inputs(
    compiled: &CompiledShader,
    node: &Node,
    settings: &ResolvedSettings,
    location: &Location,
) -> Result<(), Error> {
    let set_properties = settings.property_set.as_ref().map_or(&[][..], |set| &set.properties);
    let find_provided_type = |input_name: &str| {
        let mut provided_values = set_properties.iter().chain(&compiled.values);
        provided_values.find(|(name, _)| name == input_name).map(|(_, value)| value.ty())
    };

    compiled.shader.check_inputs(find_provided_type).map_err(|error| match &node.name {
        Some(name) => location.with_item(format_args!("{}, for {name:?}", location.item)).to_error(error),
        None => location.to_error(error),
    })
}
