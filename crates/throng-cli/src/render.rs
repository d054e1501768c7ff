//! `throng render`, which renders a model or a scene file to a PNG file.

use crate::prepared_scene::{PreparedScene, SceneArguments};
use crate::value_parsers::output_path_parser;
use anyhow::{Context, Result};
use clap::Args;
use std::path::PathBuf;

#[derive(Args)]
pub struct Arguments {
    /// The image to write
    #[arg(short, long, value_name = "OUT.png", value_parser = output_path_parser("png"))]
    output: PathBuf,
    #[command(flatten)]
    scene: SceneArguments,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let PreparedScene { file_name, mut renderer, view, background, stats_path, .. } =
        PreparedScene::load(&arguments.scene, Some(&arguments.output))?;
    let stats = renderer.render_frame(view, background).context(file_name)?;
    renderer.write_outputs(&arguments.output, stats, stats_path.as_deref())
}
