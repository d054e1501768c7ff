//! Checks that a command's output paths are not its inputs, and writes the outputs atomically.

use super::atomic_file::stage_replacement;
use super::file_identity::{FileIdentity, is_descriptor_path, resolve_links};
use super::shader_files::list_included_files;
use anyhow::{Context, Result, bail, ensure};
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use throng_gltf::{ReferencedFiles, read_file};

/// The contents of one file that a command writes.
pub struct Output<'a> {
    /// The path that the user has given, which can also be that of a pipe or a device.
    pub path: &'a Path,
    /// The whole contents.
    pub bytes: Vec<u8>,
}

/// Returns all files that `bytes`, the contents of the model or scene file `path`, names directly or indirectly.
pub fn list_referenced_files(path: &Path, bytes: &[u8]) -> Vec<PathBuf> {
    let ReferencedFiles { assets, glsl_shaders, .. } = ReferencedFiles::from_bytes(path, bytes);
    let mut paths = Vec::from_iter(assets);
    for shader_path in glsl_shaders {
        paths.extend(list_included_files(&shader_path));
        paths.push(shader_path);
    }
    paths
}

/// Checks that none of `output_paths` is the model or scene file `input_path`, or a file that it names.
///
/// # Errors
///
/// Fails if an output is one of those files, by any path.
pub fn check_outputs_against_file(output_paths: &[&Path], input_path: &Path) -> Result<()> {
    if output_paths.is_empty() {
        return Ok(());
    }
    let mut input_paths = list_referenced_files(input_path, &read_file(input_path).unwrap_or_default());
    input_paths.push(input_path.into());
    check_outputs_against_paths(output_paths, &input_paths).with_context(|| input_path.display().to_string())
}

/// Checks that none of `output_paths` is one of `input_paths`.
///
/// # Errors
///
/// Fails if an output and an input are the same file, by any path.
pub fn check_outputs_against_paths(output_paths: &[&Path], input_paths: &[PathBuf]) -> Result<()> {
    for output_path in output_paths {
        let output_identity = FileIdentity::from_path(output_path);
        if input_paths.iter().any(|input_path| FileIdentity::from_path(input_path) == output_identity) {
            bail!("{} is one of its input files; choose another output path", output_path.display());
        }
    }
    Ok(())
}

/// Checks that the image and the statistics are written to different files. They may share a pipe or a device.
///
/// # Errors
///
/// Fails if both paths refer to the same file.
pub fn check_distinct_outputs(image_path: &Path, stats_path: Option<&Path>) -> Result<()> {
    let Some(stats_path) = stats_path else { return Ok(()) };
    ensure!(
        is_stream(image_path) || FileIdentity::from_path(image_path) != FileIdentity::from_path(stats_path),
        "the image {} and the statistics {} are the same file; choose another output path",
        image_path.display(),
        stats_path.display(),
    );
    Ok(())
}

/// Returns whether `path` refers to the file, pipe or terminal that is the process's stdout.
pub fn is_stdout(path: &Path) -> bool {
    cfg!(unix) && is_stream(path) && FileIdentity::from_path(path) == FileIdentity::from_path(Path::new("/dev/stdout"))
}

/// Returns whether `path` is a pipe, a device or an open file descriptor, none of which can be replaced.
fn is_stream(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
        || resolve_links(path).is_ok_and(|resolved_path| is_descriptor_path(&resolved_path))
}

/// Writes `outputs`. Each regular file is replaced atomically, and only after all outputs have been written in full.
///
/// # Errors
///
/// Fails if an output cannot be written. The message names it.
pub fn write_outputs(outputs: &[Output<'_>]) -> Result<()> {
    let describe_failure = |path: &Path| format!("cannot write {}", path.display());
    let (streams, files): (Vec<_>, Vec<_>) = outputs.iter().partition(|output| is_stream(output.path));

    let mut replacements = Vec::new();
    for Output { path, bytes } in &files {
        replacements.push(stage_replacement(path, bytes).with_context(|| describe_failure(path))?);
    }
    for Output { path, bytes } in streams {
        write_stream(path, bytes).with_context(|| describe_failure(path))?;
    }
    for (Output { path, .. }, replacement) in files.into_iter().zip(replacements) {
        replacement.commit().with_context(|| describe_failure(path))?;
    }
    Ok(())
}

fn write_stream(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // If stdout is redirected to a file, opening it again would truncate that file and ignore the write offset.
    if is_stdout(path) {
        let mut stdout = io::stdout().lock();
        stdout.write_all(bytes)?;
        return stdout.flush();
    }
    // Appending preserves what a descriptor's file already holds.
    File::options().append(true).open(path)?.write_all(bytes)
}
