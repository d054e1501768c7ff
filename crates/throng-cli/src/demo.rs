//! `throng demo`, which shows a generated scene in the viewer, or renders it to a PNG file.

use crate::arguments::{RenderArguments, ViewArguments};
use crate::image_renderer::ImageRenderer;
use crate::value_parsers::{output_path_parser, parse_seconds};
use anyhow::Result;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, value_parser};
use std::path::{Path, PathBuf};
use throng_demos::{DEMOS, DemoEntry};
use throng_viewer::common::camera::{SceneBounds, aspect_ratio};
use throng_viewer::common::demo_scene::DemoScene;
use throng_viewer::common::options::SpawnOptions;
use throng_viewer::{Outcome, Request, SceneSource};

#[derive(Args)]
pub struct Arguments {
    #[arg(value_name = "NAME", default_value = DEMOS[0].name, value_parser = demo_parser())]
    demo: DemoEntry,
    /// Write an image instead of opening a window [default without a display: throng-NAME.png]
    #[arg(short, long, value_name = "OUT.png", value_parser = output_path_parser("png"))]
    output: Option<PathBuf>,
    /// The time to render, or to start from
    #[arg(long, value_name = "SECONDS", default_value_t = 0.0, value_parser = parse_seconds)]
    time: f32,
    /// The number of avatars in the plaza, up to 100,000 [default: 32]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(..=100_000))]
    avatars: Option<u32>,
    #[command(flatten)]
    view: ViewArguments,
    #[command(flatten)]
    render: RenderArguments,
}

/// Accepts the names of the demos, and lists them in the help.
fn demo_parser() -> impl TypedValueParser<Value = DemoEntry> {
    PossibleValuesParser::new(DEMOS.iter().map(|entry| PossibleValue::new(entry.name).help(entry.description)))
        .map(|name| *DEMOS.iter().find(|entry| entry.name == name).expect("only listed names are accepted"))
}

pub fn run(arguments: &Arguments) -> Result<()> {
    if let Some(image_path) = &arguments.output {
        return render_demo(arguments, image_path);
    }

    let request = Request {
        sources: vec![SceneSource::Demo { entry: arguments.demo, avatar_count: arguments.avatars }],
        spawn_options: SpawnOptions { time: arguments.time, ..SpawnOptions::default() },
        view_options: arguments.view.to_options(),
        render_options: arguments.render.to_options(),
    };
    match throng_viewer::run(request)? {
        Outcome::Closed => Ok(()),
        Outcome::NoWindow { reason } => {
            let file_name = format!("throng-{}.png", arguments.demo.name);
            eprintln!("note: {reason}, so the image is written to {file_name}");
            render_demo(arguments, Path::new(&file_name))
        }
    }
}

fn render_demo(arguments: &Arguments, image_path: &Path) -> Result<()> {
    let view_options = arguments.view.to_options();
    let render_options = arguments.render.to_options();
    let mut renderer = ImageRenderer::new(&render_options)?;
    let scene = &mut renderer.scene;

    let mut demo_scene = DemoScene::new(arguments.demo, arguments.avatars, &view_options, &render_options, scene)?;
    demo_scene.update(scene, arguments.time, aspect_ratio(renderer.size))?;
    SceneBounds::from_scene(scene).fit_near_plane(&mut demo_scene.view.camera, scene)?;

    let stats = renderer.render_frame(demo_scene.view, demo_scene.background)?;
    renderer.write_outputs(image_path, stats, view_options.stats_path.as_deref())
}
