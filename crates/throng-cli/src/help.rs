//! The examples in `--help`, and `throng completions`.

use anyhow::Result;
use clap::{Args, Command};
use clap_complete::Shell;
use std::io::{self, Write};

/// Pairs of the arguments that follow `throng` and their description.
const EXAMPLES: &[(&str, &str)] = &[
    ("demo", "The plaza, in a window"),
    ("demo plaza --avatars 1000", "A larger crowd"),
    ("demo city -o city.png --time 20", "One image, with no display"),
    ("view level.throng.toml", "Open a scene file for editing"),
    ("view knight.glb mage.glb", "Models side by side"),
    ("render model.glb -o model.png", "An image that frames the model"),
    ("render model.glb -o near.png --eye=4,2,-6", "From a given camera position"),
    ("render knight.glb -o army.png --copies 1000 --clip Walk", "A crowd, each at its own phase"),
    ("report level.glb", "Why is this not one draw?"),
    ("report level.throng.toml --culling off", "Including objects outside the view"),
    ("report level.glb --shadows off --json", "Only the color passes, for a script"),
    ("bench static-100k", "The frame time of one workload"),
    ("bench", "Every workload, as a table"),
    ("bench churn --tier low --json", "As on OpenGL ES 3.0, for a script"),
    ("shader convert part.vert part.frag", "Batch a pair, 25 objects to a draw"),
    ("shader convert part.vert part.frag --ubo --vars tint", "In a uniform buffer, with a tint per object"),
    ("shader vars part.vert part.frag", "The uniforms that can vary by object"),
    ("shader update part.vert part.frag --count 50", "Larger batches"),
    ("shader revert part.vert part.frag", "Restore the original pair"),
    ("shader check part.vert part.frag", "Compare batched and unbatched images"),
    ("completions fish > ~/.config/fish/completions/throng.fish", "Tab completion"),
    ("completions bash > ~/.local/share/bash-completion/completions/throng", "The same for bash"),
    ("completions zsh > ~/.zfunc/_throng", "For zsh, with that directory in fpath"),
];

/// The arguments of `throng completions`.
#[derive(Args)]
pub struct CompletionArguments {
    /// The shell to write a script for
    shell: Shell,
}

pub fn print_completions(arguments: &CompletionArguments, mut command: Command) -> Result<()> {
    // The script is buffered, because the generator panics on a write error such as a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut command, "throng", &mut script);
    Ok(io::stdout().write_all(&script)?)
}

/// Adds examples to the help of `command` and, recursively, of its subcommands. `path` is the sequence of subcommand
/// names that selects `command`.
///
/// A command with subcommands shows the first example of each. Any other command shows all its examples.
pub fn add_examples(command: Command, path: &[&str]) -> Command {
    let mut examples = Vec::new();
    if command.has_subcommands() {
        for subcommand in command.get_subcommands() {
            examples.extend(format_examples(&[path, &[subcommand.get_name()]].concat()).next());
        }
    } else {
        examples.extend(format_examples(path));
    }

    let heading_style = command.get_styles().get_header();
    let mut text = format!("{heading_style}Examples:{heading_style:#}{}", examples.concat());
    if let Some(existing_text) = command.get_after_help() {
        text += &format!("\n\n{existing_text}");
    }

    command.after_help(text).mut_subcommands(|subcommand| {
        let name = subcommand.get_name().to_owned();
        add_examples(subcommand, &[path, &[&name]].concat())
    })
}

/// Formats each example whose arguments start with `path`.
fn format_examples(path: &[&str]) -> impl Iterator<Item = String> {
    EXAMPLES
        .iter()
        .filter(|(arguments, _)| arguments.split(' ').take(path.len()).eq(path.iter().copied()))
        .map(|(arguments, description)| format!("\n  # {description}\n  throng {arguments}"))
}
