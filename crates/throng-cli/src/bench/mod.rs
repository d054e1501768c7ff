//! `throng bench`, which measures the frame time and the memory of standard workloads.

mod cpu_clock;
mod frame_loop;
mod heap;
mod measurements;
mod peak_memory;

use crate::arguments::RenderArguments;
use crate::image_renderer::{create_png_output, report_gles_draws};
use crate::model_loading::{import_model, read_model};
use crate::terminal::show_status_line;
use crate::value_parsers::output_path_parser;
use anyhow::{Context, Result};
use clap::builder::{PossibleValue, PossibleValuesParser};
use clap::{Args, value_parser};
use frame_loop::{FrameLoop, PhaseLimits};
use measurements::{Measurements, compute_percentile_ms, to_milliseconds};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use throng::{Batching, Scene};
use throng_demos::Demo;
use throng_demos::dashboard::Dashboard;
use throng_demos::workloads::{WORKLOADS, Workload, spawn_foxes};
use throng_gles::Form;
use throng_gltf::Options;
use throng_viewer::common::camera::aspect_ratio;
use throng_viewer::common::canvas::Canvas;
use throng_viewer::common::demo_scene::make_materials_unlit;
use throng_viewer::common::import::{base_import_options, parse_clip_key};
use throng_viewer::common::options::{RenderOptions, ShadowMode};
use throng_viewer::common::outputs::{check_outputs_against_file, write_outputs};

const DEFAULT_IMAGE_SIZE: [u32; 2] = [256, 144];
const DEFAULT_SAMPLE_COUNT: u32 = 1;
const WARM_UP_PHASE: PhaseLimits =
    PhaseLimits { min_frame_count: 4, max_frame_count: 30, timeout: Duration::from_secs(3) };
const TIMED_PHASE: PhaseLimits =
    PhaseLimits { min_frame_count: 5, max_frame_count: 300, timeout: Duration::from_secs(15) };

/// The only workload that loads a file instead of generating its scene.
const FOXES: &str = "foxes";
const DASHBOARD_PART_COUNT: f64 = 2_000.0;

/// A workload that always runs on the OpenGL ES backend.
struct DashboardWorkload {
    name: &'static str,
    help: &'static str,
    /// `None` disables batching.
    batching_form: Option<Form>,
}

const DASHBOARD_WORKLOADS: &[DashboardWorkload] = &[
    DashboardWorkload {
        name: "dashboard-off",
        help: "The dashboard with 2,000 distinct moving meshes on OpenGL ES, without batching",
        batching_form: None,
    },
    DashboardWorkload {
        name: "dashboard-uniforms",
        help: "The same, batched through uniform arrays",
        batching_form: Some(Form::Uniforms),
    },
    DashboardWorkload {
        name: "dashboard-ubo",
        help: "The same, batched through a uniform buffer",
        batching_form: Some(Form::Ubo),
    },
];

#[derive(Args)]
pub struct Arguments {
    /// The workloads to run [default: all; foxes only with --model]
    #[arg(value_name = "WORKLOAD", value_parser = workload_parser(), requires_if(FOXES, "model"))]
    workloads: Vec<String>,
    /// For foxes: a .gltf or .glb model, or a .throng.toml scene file
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// For foxes: the clip to play
    #[arg(long, value_name = "INDEX_OR_NAME", default_value = "2")]
    clip: String,
    /// Print one JSON object per line instead of the table
    #[arg(long)]
    json: bool,
    /// The number of frames to time [default: 300, or as many as fit in 15 seconds]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=1_000_000))]
    frames: Option<u32>,
    /// Multiply a workload's object and edit counts. The demos and foxes have a fixed size
    #[arg(long, value_name = "FACTOR", default_value_t = 1.0, value_parser = parse_scale)]
    scale: f64,
    /// Draw this many views, rotated evenly about the vertical axis
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u16).range(1..=1024))]
    views: u16,
    /// Write the last workload's last frame
    #[arg(short, long, value_name = "LAST_FRAME.png", value_parser = output_path_parser("png"))]
    output: Option<PathBuf>,
    #[command(flatten)]
    render: RenderArguments,
}

fn parse_scale(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|factor| (1e-6..=10.0).contains(factor)).ok_or("expected 0.000001 to 10")
}

/// Accepts the names of the workloads, and lists them in the help.
fn workload_parser() -> PossibleValuesParser {
    let mut values: Vec<_> =
        WORKLOADS.iter().map(|entry| PossibleValue::new(entry.name).help(entry.description)).collect();
    values.extend(DASHBOARD_WORKLOADS.iter().map(|dashboard| PossibleValue::new(dashboard.name).help(dashboard.help)));
    values.push(PossibleValue::new(FOXES).help("1,000 animated copies of --model, at a hundredth of its size"));
    PossibleValuesParser::new(values)
}

fn find_dashboard_workload(name: &str) -> Option<&'static DashboardWorkload> {
    DASHBOARD_WORKLOADS.iter().find(|dashboard| dashboard.name == name)
}

pub fn run(arguments: &Arguments) -> Result<()> {
    if cfg!(debug_assertions) {
        eprintln!("warning: this is a development build; only the times of a release build are meaningful");
    }

    // The model is an input even if no selected workload loads it.
    if let (Some(image_path), Some(model_path)) = (&arguments.output, &arguments.model) {
        check_outputs_against_file(&[image_path], model_path)?;
    }

    let workload_names = select_workloads(arguments);
    let mut stdout = io::stdout();
    for (index, name) in workload_names.iter().enumerate() {
        let is_last = index + 1 == workload_names.len();
        let image_path = arguments.output.as_deref().filter(|_| is_last);
        let measurements = measure_workload(name, arguments, image_path).with_context(|| name.to_string())?;

        if arguments.json {
            writeln!(stdout, "{}", serde_json::to_string(&measurements)?)?;
            continue;
        }
        if index == 0 {
            let Measurements { adapter, tier, threads, .. } = &measurements;
            writeln!(stdout, "{adapter}, tier {tier}, threads {threads}\n{}", Measurements::TABLE_HEADER)?;
        }
        writeln!(stdout, "{measurements}")?;
    }
    Ok(())
}

/// Returns the workloads on the command line, or all that can run if it names none.
fn select_workloads(arguments: &Arguments) -> Vec<&str> {
    if !arguments.workloads.is_empty() {
        return arguments.workloads.iter().map(String::as_str).collect();
    }

    let mut names: Vec<&str> = WORKLOADS.iter().map(|entry| entry.name).collect();
    if arguments.model.is_some() {
        names.push(FOXES);
    }
    names.extend(DASHBOARD_WORKLOADS.iter().map(|dashboard| dashboard.name));
    names
}

/// Runs the workload `name`, and writes its last timed frame to `image_path` if that is set.
fn measure_workload(name: &str, arguments: &Arguments, image_path: Option<&Path>) -> Result<Measurements> {
    peak_memory::reset_peak_rss();
    let options = arguments.render.to_options();
    let size = options.size.unwrap_or(DEFAULT_IMAGE_SIZE);
    let canvas = create_canvas(name, &options, size)?;
    let device_info = canvas.device_info();

    // Loading the model of `foxes` shows its own progress.
    let status_line = (name != FOXES).then(|| show_status_line(format!("{name}: building")));
    let setup_start = Instant::now();
    let mut frame_loop = create_frame_loop(name, arguments, canvas, size, device_info.is_software)?;
    let setup_time = setup_start.elapsed();
    let first_frame = frame_loop.run_frame(&frame_loop.create_cpu_clock())?;
    drop(status_line);

    frame_loop.run_phase(&format!("{name}: warming up"), &WARM_UP_PHASE)?;
    let timed_phase = match arguments.frames {
        Some(frame_count) => PhaseLimits { min_frame_count: frame_count, max_frame_count: frame_count, ..TIMED_PHASE },
        None => TIMED_PHASE,
    };
    let frames = frame_loop.run_phase(&format!("{name}: timing"), &timed_phase)?;
    let peak_rss_mb = peak_memory::read_peak_rss_mib();
    if let Some(image_path) = image_path {
        write_outputs(&[create_png_output(image_path, &frame_loop.canvas, size)?])?;
    }

    // Computing the statistics iterates over all draws, so it uses an extra frame that is not timed.
    frame_loop.update_scene()?;
    let mut stats = frame_loop.scene.plan(&frame_loop.views)?.stats();
    report_gles_draws(&mut frame_loop.canvas, &mut stats);

    Ok(Measurements {
        workload: name.into(),
        cpu_ms: compute_percentile_ms(frames.iter().map(|frame| frame.cpu), 50),
        cpu_p99_ms: compute_percentile_ms(frames.iter().map(|frame| frame.cpu), 99),
        wall_ms: compute_percentile_ms(frames.iter().map(|frame| frame.wall_clock), 50),
        edit_ms: compute_percentile_ms(frames.iter().map(|frame| frame.edit), 50),
        plan_ms: compute_percentile_ms(frames.iter().map(|frame| frame.plan), 50),
        setup_ms: to_milliseconds(setup_time),
        first_frame_ms: to_milliseconds(first_frame.cpu),
        draw_calls: stats.draw_calls,
        visible_objects: stats.visible_objects,
        objects: stats.objects,
        skin_matrices: stats.skin_matrices,
        skeletons_posed: stats.skeletons_posed,
        upload_bytes: stats.upload_bytes,
        peak_rss_mb,
        heap_bytes_per_object: heap::measure_heap_bytes(frame_loop.scene).div_ceil(stats.objects.max(1)),
        frames: frames.len(),
        threads: options.thread_count,
        tier: device_info.tier,
        adapter: device_info.name,
    })
}

/// Opens the backend that the workload requires, or else the one that `options` selects.
fn create_canvas(workload_name: &str, options: &RenderOptions, size: [u32; 2]) -> Result<Canvas> {
    let sample_count = options.sample_count.unwrap_or(DEFAULT_SAMPLE_COUNT);
    let required_form =
        find_dashboard_workload(workload_name).map(|dashboard| dashboard.batching_form.unwrap_or_default());
    match required_form.or(options.gles_form) {
        Some(form) => Canvas::new_gles(form, size, sample_count),
        None => Canvas::new_wgpu(cpu_clock::open_benchmark_gpu(options.tier)?, size, sample_count),
    }
}

/// Builds the scene and the views of a workload, for a canvas of `size` pixels.
fn create_frame_loop(
    workload_name: &str,
    arguments: &Arguments,
    mut canvas: Canvas,
    size: [u32; 2],
    is_software_driver: bool,
) -> Result<FrameLoop> {
    let options = arguments.render.to_options();
    let mut scene = options.create_scene(canvas.limits())?;
    let demo = build_workload(workload_name, arguments, &mut scene)?;

    let mut view = demo.create_view(aspect_ratio(size));
    options.apply_to_view(&mut view);
    if options.shadows != ShadowMode::On {
        view.shadows = None;
        make_materials_unlit(&mut scene)?;
    }
    if find_dashboard_workload(workload_name).is_some_and(|dashboard| dashboard.batching_form.is_none()) {
        view.batching = Batching::Off;
    }
    canvas.prepare_view(&mut view, options.background.unwrap_or(demo.background_color()));

    let views = vec![view; arguments.views.into()];
    Ok(FrameLoop { canvas, scene, demo, views, frame_index: 0, is_software_driver })
}

/// Adds the objects of the workload `name` to `scene`.
fn build_workload(name: &str, arguments: &Arguments, scene: &mut Scene) -> Result<Box<dyn Demo>> {
    if let Some(workload) = Workload::find_by_name(name) {
        return Ok(workload.build(scene, arguments.scale)?);
    }
    if find_dashboard_workload(name).is_some() {
        let part_count = (DASHBOARD_PART_COUNT * arguments.scale) as usize;
        return Ok(Box::new(Dashboard::with_part_count(scene, part_count)?));
    }

    let model_path = arguments.model.as_ref().context("this workload requires --model")?;
    let model = read_model(model_path, &[arguments.output.as_deref()])?;
    let prefab = import_model(model, scene, &Options { fold: false, ..base_import_options() })?.prefab;
    let clip = parse_clip_key(&arguments.clip);
    Ok(spawn_foxes(|transform, time| prefab.spawn(scene, transform)?.play(scene, clip, |playback| playback.at(time)))?)
}
