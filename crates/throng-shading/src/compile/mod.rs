//! Validates a custom material's WGSL and extracts its reflection data, without a device.

mod es3;
mod portability;
mod reflection;
mod reserved;
mod source_file;
mod tokens;

use crate::custom_shader::{CustomFunction, CustomShader};
use crate::error::{CompileError, CompileErrorKind};
use crate::material_key::{MapKey, MaterialKey};
use crate::permutation::{FragmentOutput, ShaderPermutation, TableStorage};
use source_file::SourceFile;
use std::sync::Arc;
use throng::backend::{Field, PageInfo, RowLayout, VertexLayout};
use throng::{Material, Shader, UvSet};

/// The maximum length of a custom material's source. It is far above that of any real material.
const MAX_SOURCE_BYTES: usize = 1 << 20;

const BYTE_ORDER_MARK: char = '\u{feff}';

/// Validates a custom material's WGSL, and returns a shader for [`Scene::add_shader`](throng::Scene::add_shader) or
/// `Scene::replace_shader`. Errors report `name` as the file name.
///
/// # Errors
///
/// Returns a [`CompileError`] if `source` is not valid WGSL, or violates one of the rules in [`CompileErrorKind`].
pub fn compile(name: &str, source: &str) -> Result<Shader, CompileError> {
    let source = source.trim_start_matches(BYTE_ORDER_MARK);
    let shader = reflect(name, source)?;
    let inputs = shader.properties.into_iter().map(|property| (property.name, property.value_type)).collect();
    Ok(Shader { name: shader.name, source: source.into(), inputs, bounds_margin: 0.0 })
}

/// Validates a custom material's WGSL, and returns what a [`ShaderPermutation`] needs in order to call it. A backend
/// passes the `name` and `source` of a scene's [`Shader`], which need not have come from [`compile`].
///
/// # Errors
///
/// Returns a [`CompileError`] if `source` is not valid WGSL, or violates one of the rules in [`CompileErrorKind`].
pub fn reflect(name: &str, source: &str) -> Result<CustomShader, CompileError> {
    let file = SourceFile { name, source };
    if source.len() > MAX_SOURCE_BYTES {
        let kind = CompileErrorKind::SourceTooLarge { byte_count: source.len(), max_byte_count: MAX_SOURCE_BYTES };
        return Err(file.error_at_start(kind));
    }
    file.check_syntax()?;
    reserved::check_names(&file)?;

    // The source refers to Throng's declarations, so it is validated inside a complete module. That module does not
    // call the source yet, because the signatures are unknown.
    let mut shader = CustomShader { name: name.into(), source: source.into(), ..CustomShader::default() };
    let validated = file.validate_module(&generate_validation_module(&shader))?;
    reserved::check_declarations(&file, &validated.module)?;
    es3::check_features(&file, &validated)?;

    shader.properties = reflection::reflect_properties(&file, &validated.module)?;
    shader.surface = reflection::reflect_signature(&file, &validated.module, CustomFunction::Surface)?;
    shader.displace = reflection::reflect_signature(&file, &validated.module, CustomFunction::Displace)?;
    if shader.surface.is_none() && shader.displace.is_none() {
        return Err(file.error_at_start(CompileErrorKind::MissingFunction));
    }
    shader.can_discard = reflection::can_surface_discard(&validated);
    reflection::check_displace_stage(&file, &validated)?;

    // Some errors appear only once an entry point calls the functions.
    file.validate_module(&generate_validation_module(&shader))?;

    // The source is rewritten last, so that the columns of the errors above are those of the user's file.
    shader.source = portability::rewrite_source(&file)?;
    let rewritten_file = SourceFile { name, source: &shader.source };
    rewritten_file.validate_module(&generate_validation_module(&shader))?;
    Ok(shader)
}

/// Returns the WGSL of a representative permutation of `shader`: one with lighting, shadows and every map.
fn generate_validation_module(shader: &CustomShader) -> String {
    let map = MapKey { uv_set: UvSet::Uv0, is_array: false };
    let material = MaterialKey { maps: [Some(map); Material::MAP_COUNT], ..MaterialKey::default() };

    // The module is never executed, so the properties can overlap in a row that is as long as the largest type.
    let mut fields = Vec::new();
    for property in &shader.properties {
        fields.push(Field { name: property.name.clone(), ty: property.value_type, offset: 0 });
    }
    let page = PageInfo { layout: Arc::new(RowLayout { fields, stride: 16 }), ..PageInfo::default() };

    let permutation = ShaderPermutation {
        table_storage: TableStorage::DataTextures,
        material: &material,
        custom_shader: Some(shader),
        vertex_layout: VertexLayout { has_normals: true, ..VertexLayout::default() },
        page: &page,
        output: FragmentOutput::Color { shadows: true, encode_srgb: false },
        is_fading: false,
        is_override_material: false,
        has_layered_tables: false,
    };
    permutation.generate_wgsl().expect("the page has every property of the shader")
}
