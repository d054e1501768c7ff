//! `throng report`, which explains the draw count of the frame that `throng render` would draw.

mod json;
mod names;
mod table;

use crate::image_renderer::report_gles_draws;
use crate::prepared_scene::{PreparedScene, SceneArguments};
use crate::terminal::run_with_spinner;
use anyhow::{Context, Result};
use clap::Args;
use names::ObjectNames;
use std::io::{self, Write};
use throng_viewer::common::outputs::write_outputs;
use throng_viewer::common::stats::create_stats_output;

#[derive(Args)]
pub struct Arguments {
    /// Print one JSON object instead of the table
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    scene: SceneArguments,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let PreparedScene { file_name, mut renderer, mut view, background, instances, stats_path } =
        PreparedScene::load(&arguments.scene, None)?;
    renderer.prepare_view(&mut view, background);

    let planned = run_with_spinner("Counting draws", || {
        let plan = renderer.scene.plan([&view])?;
        anyhow::Ok((plan.report(&view)?, plan))
    });
    let (report, plan) = planned.with_context(|| file_name.clone())?;
    let mut stats = plan.stats();

    // The OpenGL ES backend can split draws further, which is known only after it has executed the plan.
    if renderer.canvas.gles_renderer().is_some() {
        renderer.canvas.draw_view(plan, &view).with_context(|| file_name.clone())?;
        report_gles_draws(&mut renderer.canvas, &mut stats);
        if stats.draw_calls != report.draws {
            eprintln!("note: OpenGL ES made {} draws of the plan's {}", stats.draw_calls, report.draws);
        }
    }
    if let Some(stats_path) = stats_path {
        write_outputs(&[create_stats_output(&stats_path, stats)])?;
    }

    let names = ObjectNames::new(&renderer.scene, &instances);
    let mut stdout = io::stdout().lock();
    if arguments.json {
        writeln!(stdout, "{:#}", json::report_to_json(&file_name, &report, &names))?;
    } else {
        table::write_report(&mut stdout, &file_name, &report, &names)?;
    }
    Ok(())
}
