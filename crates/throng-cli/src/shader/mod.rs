//! `throng shader`, which converts GLSL ES shaders for dynamic batching, in place.

mod check;
mod convert;
mod input;
mod test_scene;
mod vars;

use anyhow::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List a pair's uniforms, and which of them can have a value per object
    Vars(vars::Arguments),
    /// Convert a pair for dynamic batching
    Convert(convert::ConvertArguments),
    /// Change the variables, count or form of a converted pair; omitted options keep their values
    Update(convert::ConvertArguments),
    /// Restore the original pair, keeping the edits made since the conversion
    Revert(convert::RevertArguments),
    /// Render a converted pair batched and its original unbatched, in OpenGL ES, and compare the images
    Check(check::Arguments),
}

pub fn run(command: &Command) -> Result<()> {
    match command {
        Command::Vars(arguments) => vars::run(arguments),
        Command::Convert(arguments) => convert::run_convert(arguments),
        Command::Update(arguments) => convert::run_update(arguments),
        Command::Revert(arguments) => convert::run_revert(arguments),
        Command::Check(arguments) => check::run(arguments),
    }
}
