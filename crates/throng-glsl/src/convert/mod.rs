//! Converts a pair for dynamic batching, and updates a converted pair.
//!
//! A conversion parses both stages, builds a [`ConversionPlan`], collects each stage's changes in a [`Rewriter`], and
//! verifies that the result reverts to the original.

mod declarations;
mod insertion;
mod plan;
mod rewrite;
mod uniform_block;
mod uniform_limits;
mod upgrade;
mod uses;

use crate::error::{Error, ErrorKind};
use crate::inspect::is_batched;
use crate::limits::MAX_BATCH_SIZE;
use crate::options::Options;
use crate::record::ConversionRecord;
use crate::revert::{is_converted, revert_stage};
use crate::source::{Includes, Pair, Source};
use crate::stage::Stage;
use crate::syntax::shader::Shader;
use crate::text::include::ExpandedSource;
use crate::warning::Warning;
use declarations::DeclarationWriter;
use plan::ConversionPlan;
use rewrite::{Rewriter, RewrittenStage};

/// The result of [`convert`] or [`update`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Conversion {
    /// The batched shaders, with the same names as the input.
    pub pair: Pair,
    /// The conditions that the shaders' author may need to act on.
    pub warnings: Vec<Warning>,
}

/// Converts `pair` for dynamic batching. A pair that is already batched, by this crate or manually, is returned
/// unchanged with a warning.
///
/// Before it is returned, the result is [reverted](crate::revert) and compared with the original bytes.
///
/// # Errors
///
/// - A [source error](ErrorKind) if a stage cannot be read or parsed.
/// - [`ErrorKind::InvalidCount`] if `options.count` is out of range, and [`ErrorKind::UnknownUniform`] if
///   `options.vars` or `options.roles` names an undeclared uniform.
/// - [`ErrorKind::MissingMain`], [`ErrorKind::WrongStage`], [`ErrorKind::BlitShader`] or
///   [`ErrorKind::NoPerObjectMatrix`] if the pair is not a program that draws objects.
/// - [`ErrorKind::Unbatchable`] if a selected uniform or a per-object matrix cannot be rewritten.
/// - [`ErrorKind::BatchDependentBuiltIn`] or [`ErrorKind::CannotUpgrade`] if converting would change the output.
/// - [`ErrorKind::NameConflict`], [`ErrorKind::NoInsertionPoint`], [`ErrorKind::PragmaOnceInlined`] or
///   [`ErrorKind::InvalidMarker`] if the generated code cannot be added.
/// - [`ErrorKind::Irreversible`] if the result does not revert to the original.
/// - If only one stage is converted, an error from [`update`], or [`ErrorKind::ConvertedWithOtherOptions`] if that
///   stage would change.
pub fn convert(pair: &Pair, includes: &dyn Includes, options: &Options) -> Result<Conversion, Error> {
    let converted_stage = match Stage::try_map_both(|stage| is_converted(pair.source(stage)))? {
        [false, false] => return convert_original(pair, includes, options),
        [true, true] => return Ok(Conversion { pair: pair.clone(), warnings: vec![Warning::AlreadyConverted] }),
        [true, false] => Stage::Vertex,
        [false, true] => Stage::Fragment,
    };

    // The converted file is shared with another pair, so it must not change.
    let shared_source = pair.source(converted_stage);
    let conversion = update(pair, includes, options)?;
    if conversion.pair.source(converted_stage) != shared_source {
        return Err(shared_source.file_error(ErrorKind::ConvertedWithOtherOptions));
    }
    Ok(conversion)
}

/// Reverts `pair` and converts it again with `options`, keeping the edits that were made after its conversion.
/// [`inspect`](crate::inspect) returns the options that it currently has.
///
/// # Errors
///
/// Returns [`ErrorKind::NotConverted`] if neither stage was converted by this crate, and otherwise any error of
/// [`revert`](crate::revert) or [`convert`]. Line numbers refer to the files in `pair`.
pub fn update(pair: &Pair, includes: &dyn Includes, options: &Options) -> Result<Conversion, Error> {
    let reverted_stages = Stage::try_map_both(|stage| revert_stage(stage, pair.source(stage)))?;
    if reverted_stages.iter().all(Option::is_none) {
        return Err(pair.vertex.file_error(ErrorKind::NotConverted));
    }
    let [vertex, fragment] = Stage::BOTH.map(|stage| match &reverted_stages[stage as usize] {
        Some(reverted) => reverted.source.clone(),
        None => pair.source(stage).clone(),
    });

    convert_original(&Pair { vertex, fragment }, includes, options).map_err(|mut error| {
        if let Some(reverted) = reverted_stages.iter().flatten().find(|reverted| reverted.source.name == error.file) {
            error.line = error.line.map(|line| reverted.map_to_converted_line(line));
        }
        error
    })
}

/// Converts a pair in which neither stage has a conversion record.
fn convert_original(pair: &Pair, includes: &dyn Includes, options: &Options) -> Result<Conversion, Error> {
    if !(1..=MAX_BATCH_SIZE).contains(&options.count) {
        return Err(pair.vertex.file_error(ErrorKind::InvalidCount(options.count)));
    }
    let sources = ExpandedSource::from_pair(pair, includes)?;
    let shaders = Shader::parse_pair(&sources, &options.defines)?;
    if is_batched(&shaders) {
        return Ok(Conversion { pair: pair.clone(), warnings: vec![Warning::ManuallyBatched] });
    }

    let plan = ConversionPlan::new(&shaders, options)?;
    let mut warnings = plan.warnings.clone();
    warnings.extend(uniform_limits::check_uniform_limits(&plan));
    for (&old_name, new_name) in &plan.new_names {
        if shaders.iter().any(|shader| shader.is_interface_variable(old_name)) {
            warnings.push(Warning::Renamed { old_name: old_name.into(), new_name: new_name.clone() });
        }
    }

    let converted_pair = Pair::try_from_fn(|stage| {
        let rewritten = convert_stage(&plan, &shaders[stage as usize])?;
        for file_name in rewritten.inlined_file_names {
            let warning = Warning::IncludeInlined(file_name.into());
            if !warnings.contains(&warning) {
                warnings.push(warning);
            }
        }
        let converted = pair.source(stage).with_text(&rewritten.text);
        verify_round_trip(stage, pair.source(stage), &converted)?;
        Ok(converted)
    })?;
    Ok(Conversion { pair: converted_pair, warnings })
}

fn convert_stage<'a>(plan: &'a ConversionPlan<'a>, shader: &'a Shader<'a>) -> Result<RewrittenStage<'a>, Error> {
    let batched_names = plan.batched_uniforms.iter().map(|uniform| uniform.name);
    let mut record = ConversionRecord {
        batched_uniforms: batched_names.filter(|name| shader.has_uniform(name)).map(String::from).collect(),
        matrices: plan.matrices.iter().filter(|matrix| shader.has_uniform(&matrix.name)).cloned().collect(),
        ..ConversionRecord::default()
    };
    let mut rewriter = Rewriter::new(shader);

    upgrade::upgrade_stage(shader, plan.essl, &plan.new_names, &mut rewriter, &mut record)?;
    let output_declaration = upgrade::format_output_declaration(shader, &record)?;
    uses::index_batched_uniforms(plan, shader, &mut rewriter);
    uses::replace_matrices(plan, shader, &record, &mut rewriter);

    let insertion_point = insertion::find_insertion_point(plan, shader, &rewriter)?;
    let mut writer = DeclarationWriter { plan, shader, rewriter: &mut rewriter, record: &mut record, insertion_point };
    let declarations = writer.write_declarations()?;

    let mut lines = vec![record.format_comment()];
    lines.extend(declarations);
    lines.extend(output_declaration);
    insertion::insert_lines(shader, insertion_point, &lines, &mut rewriter);
    if shader.stage == Stage::Vertex {
        insertion::insert_id_assignments(shader, &mut rewriter);
    }
    rewriter.apply_changes()
}

/// Checks that `converted` reverts to exactly `original`. Files are converted in place, so an irreversible conversion
/// would lose data. The error has the first line that differs, if reverting succeeds at all.
fn verify_round_trip(stage: Stage, original: &Source, converted: &Source) -> Result<(), Error> {
    let mut error = original.file_error(ErrorKind::Irreversible);
    if let Ok(Some(reverted)) = revert_stage(stage, converted) {
        if reverted.source == *original {
            return Ok(());
        }
        let byte_pairs = original.bytes.iter().zip(&reverted.source.bytes);
        let common_prefix = byte_pairs.take_while(|(expected, actual)| expected == actual);
        error.line = Some(1 + common_prefix.filter(|&(&byte, _)| byte == b'\n').count());
    }
    Err(error)
}
