//! Tests `--help` and `throng completions`.

use crate::test_directory::TestDirectory;

/// Checks the examples of the subcommand `path` and of its subcommands. Returns the number of commands checked.
fn check_examples(directory: &TestDirectory, path: &str) -> usize {
    let help = directory.run_expecting_success(&format!("{path} --help")).stdout;
    let examples = Vec::from_iter(help.lines().filter_map(|line| line.strip_prefix("  throng ")));
    assert!(!examples.is_empty(), "{help}");
    assert!(examples.iter().all(|line| line.starts_with(path.trim())), "{help}");

    for example in examples {
        // The arguments before `--help` are parsed, but the command does not run.
        directory.run_expecting_success(&format!("{} --help", example.split('>').next().unwrap()));
    }
    let commands = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names = commands.map_while(|line| line.split_whitespace().next()).filter(|name| *name != "help");
    1 + names.map(|name| check_examples(directory, &format!("{path} {name}"))).sum::<usize>()
}

#[test]
fn every_command_has_examples_that_parse() {
    let directory = TestDirectory::new();
    assert!(check_examples(&directory, "") >= 12);
    assert_eq!(directory.run("render --no-such-option --help").exit_code, Some(2));
}

#[test]
fn bash_completion_lists_commands_and_values() {
    let directory = TestDirectory::new();
    directory.write("throng.bash", directory.run_expecting_success("completions bash").stdout);
    let complete = |words: &str| {
        let script = r#"source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
            _throng throng "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"; echo "${COMPREPLY[*]}""#;
        let mut bash = std::process::Command::new("bash");
        let output =
            bash.args(["-c", script]).arg(directory.path("throng.bash")).args(words.split(' ')).output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    };
    assert_eq!(complete("throng rep"), "report\n");
    assert_eq!(complete("throng render --batching m"), "merging\n");
}
