//! `throng view`, which opens files in the viewer.

use crate::arguments::{RenderArguments, SpawnArguments, ViewArguments};
use anyhow::{Context, Result, bail};
use clap::Args;
use std::path::PathBuf;
use throng_viewer::common::outputs::check_outputs_against_file;
use throng_viewer::{Outcome, Request, SceneSource};

const CLIP_HELP: &str = "The clip to play [default: a model's first, or those that a scene file plays]";
const TIME_HELP: &str = "The time to start from";

#[derive(Args)]
#[command(mut_arg("clip", |clip| clip.help(CLIP_HELP)), mut_arg("time", |time| time.help(TIME_HELP)))]
pub struct Arguments {
    /// Models (.gltf, .glb), which are shown side by side, and scene files (.throng.toml), shown one at a time
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    spawn: SpawnArguments,
    #[command(flatten)]
    view: ViewArguments,
    #[command(flatten)]
    render: RenderArguments,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let view_options = arguments.view.to_options();

    // A missing file, or one that `--stats` would overwrite, is reported before any window opens.
    for path in &arguments.files {
        path.metadata().with_context(|| format!("{}: cannot read the file", path.display()))?;
        check_outputs_against_file(view_options.stats_path.as_deref().as_slice(), path)?;
    }

    let request = Request {
        sources: SceneSource::from_paths(arguments.files.clone()),
        spawn_options: arguments.spawn.to_options(),
        view_options,
        render_options: arguments.render.to_options(),
    };
    match throng_viewer::run(request)? {
        Outcome::Closed => Ok(()),
        Outcome::NoWindow { reason } => bail!("{reason}; `throng render` renders a file to an image"),
    }
}
