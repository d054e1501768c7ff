//! Reflection: reports how a pair is batched and which of its uniforms can be batched.

use crate::error::{Error, UnbatchableReason};
use crate::kanzi::{BATCH_BLOCK, BATCH_ID, BATCH_MATRIX_ARRAYS, BATCH_NAMES, BATCH_NORMAL_MATRIX, BATCH_WORLD_MATRIX};
use crate::options::{Define, Form, Options};
use crate::record::{ConversionRecord, Rename};
use crate::role::Role;
use crate::source::{Includes, Pair};
use crate::stage::Stage;
use crate::syntax::constant::parse_integer_literal;
use crate::syntax::shader::Shader;
use crate::text::include::ExpandedSource;
use crate::variable::UniformVariable;
use crate::version::Essl;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashSet;

/// The batching interface of a pair that was converted by this crate or adapted manually.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Batching {
    /// [`Form::Ubo`] if any array is in `DynamicBatchUBO`, and [`Form::Uniforms`] otherwise.
    pub form: Form,
    /// The maximum number of objects in a batch, which is the minimum [`BatchArray::count`] of `arrays`.
    #[doc(alias = "batch_size")]
    pub count: u32,
    /// The per-object arrays that are compiled under the defines, including the matrix arrays.
    pub arrays: Vec<BatchArray>,
    /// The options with which [`update`](crate::update) reproduces the pair, or `None` if it was adapted manually.
    pub options: Option<Options>,
    /// The uniforms and attributes that the conversion renamed.
    pub renames: Vec<Rename>,
}

/// A uniform array that holds a value for each object of a batch.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BatchArray {
    /// The name in the linked program.
    pub name: String,
    /// The GLSL type of one element.
    pub ty: String,
    /// The capacity of the array, in objects.
    pub count: u32,
    /// The number of elements per object. It is 1 unless the original uniform was an array.
    pub stride: u32,
    /// True if the array is a member of `DynamicBatchUBO`.
    pub in_block: bool,
}

/// A uniform that at least one stage of a pair declares.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Uniform {
    /// The name in the original shader.
    pub name: String,
    /// The GLSL type, followed by the bracketed size for an array.
    pub ty: String,
    /// The stages that declare the uniform.
    pub stages: Vec<Stage>,
    /// Whether the uniform is batched or can be batched.
    pub status: UniformStatus,
}

/// How batching applies to a uniform.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UniformStatus {
    /// The uniform can be listed in [`Options::vars`].
    Batchable,
    /// The uniform already has a value for each object.
    Batched,
    /// The uniform is a per-object matrix, which a conversion always rewrites, or a batch's array of such matrices.
    Matrix(Role),
    /// The uniform cannot be listed in [`Options::vars`].
    Unbatchable(UnbatchableReason),
}

/// Returns the batching interface of `pair` under `defines`, or `None` if the pair is not batched.
///
/// # Errors
///
/// Returns a [source error](crate::ErrorKind) if a stage cannot be read or parsed: `NotText`, `LimitExceeded`,
/// `Syntax`, `IncludeFailed`, `IncludeCycle` or `UnsupportedVersion`.
pub fn inspect(pair: &Pair, includes: &dyn Includes, defines: &[Define]) -> Result<Option<Batching>, Error> {
    let sources = ExpandedSource::from_pair(pair, includes)?;
    Ok(detect_batching(&Shader::parse_pair(&sources, defines)?, defines))
}

/// Lists the uniforms of every `#if` branch in declaration order. Only `options.roles` and `options.defines` are used.
///
/// # Errors
///
/// Returns the same [source errors](crate::ErrorKind) as [`inspect`].
#[doc(alias = "list_uniforms")]
pub fn vars(pair: &Pair, includes: &dyn Includes, options: &Options) -> Result<Vec<Uniform>, Error> {
    let sources = ExpandedSource::from_pair(pair, includes)?;
    let shaders = Shader::parse_pair(&sources, &options.defines)?;

    let mut batched_names = FxHashSet::default();
    let mut renames = Vec::new();
    let mut merged_options = Options::default();
    if let Some(batching) = detect_batching(&shaders, &options.defines) {
        let recorded_options = batching.options.unwrap_or_default();
        batched_names.extend(batching.arrays.into_iter().map(|array| array.name));
        batched_names.extend(recorded_options.vars);
        renames = batching.renames;
        merged_options.roles = recorded_options.roles;
    }
    merged_options.roles.extend_from_slice(&options.roles);

    let mut uniforms = Vec::new();
    for variable in UniformVariable::collect_all(&shaders) {
        let rename = renames.iter().find(|rename| rename.new_name == variable.name);
        let original_name = rename.map_or(variable.name, |rename| &rename.old_name);
        let status = match original_name {
            BATCH_WORLD_MATRIX => UniformStatus::Matrix(Role::World),
            BATCH_NORMAL_MATRIX => UniformStatus::Matrix(Role::Normal),
            _ if batched_names.contains(original_name) || batched_names.contains(variable.name) => {
                UniformStatus::Batched
            }
            _ => classify_unbatched_uniform(variable, merged_options.find_role(original_name)),
        };
        let ty = match variable.format_array_size() {
            Some(array_size) => format!("{}[{array_size}]", variable.type_name()),
            None => variable.type_name().into(),
        };
        let declaring_shaders = shaders.iter().filter(|shader| shader.has_uniform(variable.name));
        let stages = declaring_shaders.map(|shader| shader.stage).collect();
        uniforms.push(Uniform { name: original_name.into(), ty, stages, status });
    }
    Ok(uniforms)
}

fn classify_unbatched_uniform(variable: UniformVariable<'_>, role: Option<Role>) -> UniformStatus {
    let result = match role {
        Some(role) if role.is_per_object() => variable.check_replaceable_matrix().map(|()| UniformStatus::Matrix(role)),
        Some(_) => return UniformStatus::Unbatchable(UnbatchableReason::PerFrame),
        None => variable.check_batchable().map(|()| UniformStatus::Batchable),
    };
    result.unwrap_or_else(|rejection| UniformStatus::Unbatchable(rejection.reason))
}

/// Returns whether the vertex shader declares the batch ID and at least one of the matrix arrays.
pub(crate) fn is_batched(shaders: &[Shader<'_>; 2]) -> bool {
    let vertex_shader = &shaders[Stage::Vertex as usize];
    let has_matrix_array = BATCH_MATRIX_ARRAYS.iter().any(|name| vertex_shader.has_uniform(name));
    has_matrix_array && vertex_shader.outline.globals.contains_key(BATCH_ID)
}

/// Returns `None` if the pair is not batched, or if none of its arrays is compiled under `defines`.
fn detect_batching(shaders: &[Shader<'_>; 2], defines: &[Define]) -> Option<Batching> {
    if !is_batched(shaders) {
        return None;
    }

    // An array that both stages declare has the smaller of the two capacities.
    let mut arrays_by_name: IndexMap<String, BatchArray> = IndexMap::new();
    for array in shaders.iter().flat_map(find_batch_arrays) {
        let count = array.count;
        let merged = arrays_by_name.entry(array.name.clone()).or_insert(array);
        merged.count = merged.count.min(count);
    }
    let arrays: Vec<_> = arrays_by_name.into_values().collect();
    let count = arrays.iter().map(|array| array.count).min()?;
    let form = if arrays.iter().any(|array| array.in_block) { Form::Ubo } else { Form::Uniforms };

    let records: Vec<_> = shaders.iter().filter_map(|shader| ConversionRecord::from_tokens(&shader.tokens)).collect();
    let mut renames = IndexSet::new();
    for rename in records.iter().flat_map(|record| &record.renames) {
        if shaders.iter().any(|shader| shader.is_interface_variable(&rename.new_name)) {
            renames.insert(rename.clone());
        }
    }
    let options = if records.is_empty() {
        None
    } else {
        Some(Options { form, count, defines: defines.to_vec(), ..recover_options(shaders, &records) })
    };
    Some(Batching { form, count, arrays, options, renames: renames.into_iter().collect() })
}

/// Recovers `essl`, `vars` and `roles`. A uniform that was deleted after the conversion is omitted.
fn recover_options(shaders: &[Shader<'_>; 2], records: &[ConversionRecord]) -> Options {
    let is_declared = |name: &str| {
        records.iter().any(|record| UniformVariable::find_by_name(shaders, record.converted_name(name)).is_some())
    };
    let mut batched_uniforms = IndexSet::new();
    let mut roles = IndexSet::new();
    for record in records {
        batched_uniforms.extend(record.batched_uniforms.iter().filter(|name| is_declared(name)).cloned());
        for matrix in &record.matrices {
            if matrix.name != matrix.role.uniform_name() && is_declared(&matrix.name) {
                roles.insert((matrix.name.clone(), matrix.role));
            }
        }
    }
    Options {
        essl: shaders[Stage::Vertex as usize].essl.max(Essl::V300),
        vars: batched_uniforms.into_iter().collect(),
        roles: roles.into_iter().collect(),
        ..Options::default()
    }
}

/// Returns the name of the stage's batch ID, and of each variable that is assigned a copy of it.
fn collect_batch_id_names<'a>(shader: &Shader<'a>) -> FxHashSet<&'a str> {
    let tokens = &shader.tokens;
    let batch_id = shader.stage.batch_id_name();
    let mut names = FxHashSet::from_iter([batch_id]);
    for index in tokens.indices() {
        if tokens.text(index) == batch_id && tokens.text_before(index, 1) == "=" && tokens.text(index + 1) == ";" {
            names.insert(tokens.text_before(index, 2));
        }
    }
    names
}

/// Returns the compiled uniform arrays of `shader` that are in the batch block, are indexed by the batch ID, are
/// listed in the conversion record, or have one of Kanzi's batch names.
fn find_batch_arrays(shader: &Shader<'_>) -> Vec<BatchArray> {
    let tokens = &shader.tokens;
    let batch_id_names = collect_batch_id_names(shader);
    let record = ConversionRecord::from_tokens(tokens).unwrap_or_default();
    let recorded_names: FxHashSet<_> = record.batched_uniforms.iter().map(|name| record.converted_name(name)).collect();

    let describe_array = |name: &str| {
        let declaration = shader.find_active_declaration(name)?;
        let size_start = declaration.size_range.as_ref()?.start;
        let in_block = declaration.block_name == Some(BATCH_BLOCK);
        let mut use_indices = shader.uses(name).iter().map(|usage| usage.token_index);
        let indexed_use =
            use_indices.find(|&index| tokens.text(index + 1) == "[" && batch_id_names.contains(tokens.text(index + 2)));
        if !(in_block || indexed_use.is_some() || recorded_names.contains(name) || BATCH_NAMES.contains(&name)) {
            return None;
        }

        // A strided array is declared as `NAME[COUNT * STRIDE]` and used as `NAME[ID * STRIDE + INDEX]`.
        let element_count = u32::try_from(declaration.element_count).ok()?;
        let has_stride =
            tokens.text(size_start + 1) == "*" && indexed_use.is_none_or(|index| tokens.text(index + 3) == "*");
        let mut count = element_count;
        if has_stride && let Some(literal) = parse_integer_literal(tokens.text(size_start)) {
            count = literal.try_into().unwrap_or(element_count);
        }
        let stride = element_count.checked_div(count)?.max(1);
        Some(BatchArray { name: name.into(), ty: declaration.type_name.into(), count, stride, in_block })
    };
    shader.outline.uniforms.keys().copied().filter_map(describe_array).collect()
}
