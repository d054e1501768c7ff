//! `throng shader vars`, which lists the uniforms of a shader pair.

use super::input::InputArguments;
use crate::model_loading::import_model;
use anyhow::Result;
use std::collections::HashSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use throng::glam::Affine3;
use throng::{Limits, Scene};
use throng_glsl::{Options, Stage};
use throng_gltf::Model;
use throng_viewer::common::import::base_import_options;
use throng_viewer::common::uniform_groups::{UniformGroup, collect_property_names, describe_status};

const MAX_COLUMN_WIDTH: usize = 48;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    input: InputArguments,
    /// A scene file; the uniforms that its objects set are listed separately
    #[arg(long, value_name = "FILE")]
    scene: Option<PathBuf>,
}

pub fn run(Arguments { input, scene: scene_path }: &Arguments) -> Result<()> {
    let pair = input.pair.files().read()?;
    let uniforms = throng_glsl::vars(&pair, &input.includes(), &input.apply_to_options(Options::default()))?;
    let property_names = match scene_path {
        Some(path) => load_property_names(path)?,
        None => HashSet::new(),
    };

    let name_width = uniforms.iter().map(|uniform| uniform.name.len()).max().unwrap_or(0).min(MAX_COLUMN_WIDTH);
    let type_width = uniforms.iter().map(|uniform| uniform.ty.len()).max().unwrap_or(0).min(MAX_COLUMN_WIDTH);
    let mut stdout = io::stdout().lock();
    for group in UniformGroup::ALL {
        let members: Vec<_> =
            uniforms.iter().filter(|uniform| UniformGroup::classify(uniform, &property_names) == group).collect();
        if members.is_empty() {
            continue;
        }

        // Without a scene, all batchable uniforms are in one group.
        let is_only_variable_group = scene_path.is_none() && group == UniformGroup::OtherVariables;
        writeln!(stdout, "{}:", if is_only_variable_group { "Variables" } else { group.heading() })?;
        for uniform in members {
            let stages = if uniform.stages[..] == Stage::BOTH { "both".into() } else { uniform.stages[0].to_string() };
            let status = describe_status(uniform);
            let line = format!("  {:name_width$}  {:type_width$}  {stages:8}  {status}", uniform.name, uniform.ty);
            writeln!(stdout, "{}", line.trim_end())?;
        }
    }
    Ok(())
}

/// Returns the names of the properties that the objects of a scene file have.
fn load_property_names(scene_path: &Path) -> Result<HashSet<String>> {
    let mut scene = Scene::new(Limits::default());
    let loaded = import_model(Model::open(scene_path)?, &mut scene, &base_import_options())?;
    loaded.prefab.spawn(&mut scene, Affine3::IDENTITY)?;
    Ok(collect_property_names(&scene)?)
}
