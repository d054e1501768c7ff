//! `throng shader convert`, `update` and `revert`, which rewrite a shader pair.

use super::input::{InputArguments, PairArguments};
use anyhow::{Context, Result};
use clap::{Args, value_parser};
use std::io::{self, Write};
use throng_glsl::{Conversion, Essl, Form, Options, Pair, limits};
use throng_viewer::common::shader_files::{ShaderFiles, write_diff};

/// The arguments of `convert` and `update`.
#[derive(Args)]
pub struct ConvertArguments {
    #[command(flatten)]
    input: InputArguments,
    /// The uniforms that get a value per object
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    vars: Option<Vec<String>>,
    /// The maximum number of objects in a batch [default: 25]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=i64::from(limits::MAX_BATCH_SIZE)))]
    count: Option<u32>,
    /// Store the arrays in DynamicBatchUBO
    #[arg(long, conflicts_with = "uniforms")]
    ubo: bool,
    /// Store the arrays in plain uniforms [default]
    #[arg(long)]
    uniforms: bool,
    /// The minimum GLSL ES version of the result [default: 300]
    #[arg(long, value_name = "300|310", value_parser = parse_essl_version)]
    essl: Option<Essl>,
    #[command(flatten)]
    output: OutputArguments,
}

/// The arguments of `revert`.
#[derive(Args)]
pub struct RevertArguments {
    #[command(flatten)]
    pair: PairArguments,
    #[command(flatten)]
    output: OutputArguments,
}

/// Selects whether a change is written or only printed.
#[derive(Args)]
struct OutputArguments {
    /// Print a diff instead of writing the files
    #[arg(long)]
    dry_run: bool,
}

fn parse_essl_version(text: &str) -> Result<Essl> {
    text.parse().ok().filter(|version| matches!(version, Essl::V300 | Essl::V310)).context("expected 300 or 310")
}

impl ConvertArguments {
    /// Overrides `base_options` with the options that are present on the command line.
    fn merge_options(&self, base_options: Options) -> Options {
        let mut options = self.input.apply_to_options(base_options);
        if let Some(names) = &self.vars {
            options.vars = names.iter().map(|name| name.trim().to_string()).filter(|name| !name.is_empty()).collect();
        }
        if self.ubo {
            options.form = Form::Ubo;
        } else if self.uniforms {
            options.form = Form::Uniforms;
        }
        options.count = self.count.unwrap_or(options.count);
        options.essl = self.essl.unwrap_or(options.essl);
        options
    }

    fn write_conversion(&self, old_pair: &Pair, conversion: &Conversion, changed_status: &str) -> Result<()> {
        for note in &conversion.warnings {
            eprintln!("note: {note}");
        }
        self.output.write_change(&self.input.pair.files(), old_pair, &conversion.pair, changed_status)
    }
}

impl OutputArguments {
    /// Prints the diff for a dry run. Otherwise writes the files, and prints `changed_status` or `unchanged` for each.
    fn write_change(&self, files: &ShaderFiles, old_pair: &Pair, new_pair: &Pair, changed_status: &str) -> Result<()> {
        let mut stdout = io::stdout().lock();
        if self.dry_run {
            return Ok(write_diff(old_pair, new_pair, &mut stdout)?);
        }

        files.write(old_pair, new_pair)?;
        for (old_source, new_source) in old_pair.sources().into_iter().zip(new_pair.sources()) {
            let status = if old_source == new_source { "unchanged" } else { changed_status };
            writeln!(stdout, "{}: {status}", old_source.name)?;
        }
        Ok(())
    }
}

pub fn run_convert(arguments: &ConvertArguments) -> Result<()> {
    let pair = arguments.input.pair.files().read()?;
    let options = arguments.merge_options(Options::default());
    let conversion = throng_glsl::convert(&pair, &arguments.input.includes(), &options)?;
    arguments.write_conversion(&pair, &conversion, "converted")
}

pub fn run_update(arguments: &ConvertArguments) -> Result<()> {
    let pair = arguments.input.pair.files().read()?;
    let includes = arguments.input.includes();
    let batching = throng_glsl::inspect(&pair, &includes, &arguments.input.defines)?;
    let current_options = batching.and_then(|batching| batching.options).unwrap_or_default();
    let conversion = throng_glsl::update(&pair, &includes, &arguments.merge_options(current_options))?;
    arguments.write_conversion(&pair, &conversion, "updated")
}

pub fn run_revert(arguments: &RevertArguments) -> Result<()> {
    let files = arguments.pair.files();
    let pair = files.read()?;
    arguments.output.write_change(&files, &pair, &throng_glsl::revert(&pair)?, "reverted")
}
