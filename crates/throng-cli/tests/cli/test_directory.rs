//! A temporary directory in which tests run the command, and helpers that inspect its images.

use image::RgbImage;
use serde_json::Value;
use std::path::PathBuf;
use std::process::Command;

/// A working directory that is deleted when it is dropped.
pub struct TestDirectory(tempfile::TempDir);

/// The result of one run of the command.
pub struct CommandOutput {
    pub exit_code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl TestDirectory {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, file_name: &str) -> PathBuf {
        self.0.path().join(file_name)
    }

    pub fn write(&self, file_name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.path(file_name), bytes).unwrap();
    }

    /// Runs `throng` without a display or a login session, as in a container. `arguments` is split at whitespace.
    pub fn run(&self, arguments: &str) -> CommandOutput {
        let mut command = Command::new(env!("CARGO_BIN_EXE_throng"));
        command
            .args(arguments.split_whitespace())
            .current_dir(&self.0)
            .env_remove("DISPLAY")
            .env_remove("XDG_RUNTIME_DIR");
        let output = command.output().unwrap();
        CommandOutput {
            exit_code: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    /// Asserts that the command exits with `expected_code`, and that stderr contains `expected_message`.
    #[track_caller]
    pub fn run_expecting_failure(&self, arguments: &str, expected_code: i32, expected_message: &str) -> CommandOutput {
        let output = self.run(arguments);
        assert_eq!(output.exit_code, Some(expected_code), "throng {arguments}: {}", output.stderr);
        assert!(output.stderr.contains(expected_message), "throng {arguments}: {}", output.stderr);
        output
    }

    #[track_caller]
    pub fn run_expecting_success(&self, arguments: &str) -> CommandOutput {
        let output = self.run(arguments);
        assert_eq!(output.exit_code, Some(0), "throng {arguments}: {}", output.stderr);
        output
    }

    /// Runs the command with `-o out.png`, and returns that image.
    #[track_caller]
    pub fn render_image(&self, arguments: &str) -> RgbImage {
        assert!(self.run_expecting_success(&format!("{arguments} -o out.png")).stdout.starts_with("out.png: "));
        self.read_image("out.png")
    }

    pub fn read_image(&self, file_name: &str) -> RgbImage {
        image::open(self.path(file_name)).unwrap().into_rgb8()
    }

    pub fn read_json(&self, file_name: &str) -> Value {
        serde_json::from_slice(&std::fs::read(self.path(file_name)).unwrap()).unwrap()
    }
}

pub fn count_pixels(image: &RgbImage, color: [u8; 3]) -> usize {
    image.pixels().filter(|pixel| pixel.0 == color).count()
}

/// Counts the pixels in which a channel differs by more than rounding can explain.
pub fn count_different_pixels(a: &RgbImage, b: &RgbImage) -> usize {
    const CHANNEL_TOLERANCE: u8 = 4;

    assert_eq!(a.dimensions(), b.dimensions());
    a.pixels()
        .zip(b.pixels())
        .filter(|(a, b)| a.0.iter().zip(b.0).any(|(a, b)| a.abs_diff(b) > CHANNEL_TOLERANCE))
        .count()
}
