//! The `throng` command. It exits with 0 on success, 1 on bad input and 2 on wrong usage.

mod arguments;
mod bench;
mod demo;
mod help;
mod image_renderer;
mod model_loading;
mod prepared_scene;
mod render;
mod report;
mod shader;
mod terminal;
mod value_parsers;
mod view;

use clap::error::ErrorKind;
use clap::{CommandFactory, FromArgMatches, Parser};
use std::io;
use std::process::ExitCode;
use throng_viewer::common::camera::EyeAtTargetError;

/// Throng renders a scene of up to millions of objects in a few draw calls.
#[derive(Parser)]
#[command(name = "throng", version, after_help = "WGPU_BACKEND=vulkan|metal|dx12|gl selects the graphics API.")]
enum Command {
    /// Show a generated scene in a window, or render it to a PNG
    Demo(demo::Arguments),
    /// Open glTF models or a scene file in a window, and edit their objects
    View(view::Arguments),
    /// Render a glTF model or a scene file to a PNG
    Render(render::Arguments),
    /// Count a file's draws without and with batching, and list what prevents further batching
    Report(report::Arguments),
    /// Measure the time and memory that a frame takes
    Bench(bench::Arguments),
    /// Convert a GLSL ES shader pair for dynamic batching, or revert the conversion
    #[command(subcommand)]
    Shader(shader::Command),
    /// Print a shell completion script
    Completions(help::CompletionArguments),
}

/// Sets the environment variables that work around two problems in Mesa, unless the user has set them.
///
/// # Safety
///
/// No other thread may be running.
#[allow(unsafe_code)]
unsafe fn apply_mesa_workarounds() {
    let is_set = |name| std::env::var_os(name).is_some();

    // Mesa probes for Wayland when a device opens, and prints spurious errors if this variable is unset, as it often
    // is in a container.
    if cfg!(target_os = "linux") && !is_set("XDG_RUNTIME_DIR") {
        // SAFETY: The caller guarantees that no other thread reads the environment.
        unsafe { std::env::set_var("XDG_RUNTIME_DIR", "/nonexistent") };
    }

    // Mesa 22.3's no-op driver, which is used to time GL calls, crashes in buffer uploads when it is threaded.
    if is_set("GALLIUM_NOOP") && !is_set("GALLIUM_THREAD") {
        // SAFETY: The caller guarantees that no other thread reads the environment.
        unsafe { std::env::set_var("GALLIUM_THREAD", "0") };
    }
}

fn main() -> ExitCode {
    #[allow(unsafe_code)]
    // SAFETY: This is the first statement of the program, so no other thread exists.
    unsafe {
        apply_mesa_workarounds();
    }
    throng_gltf::silence_decoder_panics();

    let matches = help::add_examples(Command::command(), &[]).get_matches();
    let result = match Command::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()) {
        Command::Demo(arguments) => demo::run(&arguments),
        Command::View(arguments) => view::run(&arguments),
        Command::Render(arguments) => render::run(&arguments),
        Command::Report(arguments) => report::run(&arguments),
        Command::Bench(arguments) => bench::run(&arguments),
        Command::Shader(command) => shader::run(&command),
        Command::Completions(arguments) => help::print_completions(&arguments, Command::command()),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => report_error(&error),
    }
}

/// Prints `error` to stderr, and returns the exit code for it.
fn report_error(error: &anyhow::Error) -> ExitCode {
    // This is a usage error that can be detected only after the scene has been loaded.
    if let Some(camera_error) = error.downcast_ref::<EyeAtTargetError>() {
        clap::Error::raw(ErrorKind::ArgumentConflict, format!("{camera_error}\n")).exit();
    }
    // A reader such as `head` closes the pipe when it needs no more output, which is not a failure.
    if error.downcast_ref::<io::Error>().is_some_and(|io_error| io_error.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    eprintln!("error: {}", terminal::escape_control_characters(format_args!("{error:#}")));
    ExitCode::FAILURE
}
