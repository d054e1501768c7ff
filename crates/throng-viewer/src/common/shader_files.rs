//! Reads a GLSL shader pair and its includes, and replaces either both files of the pair or neither.

use super::atomic_file::{Replacement, stage_replacement};
use super::file_identity::FileIdentity;
use anyhow::{Context, Result, ensure};
use std::cell::RefCell;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use throng_glsl::{Includes, Pair, Source, limits};

/// The directories to search for an `#include` that is not in the directory of the including file.
#[derive(Default)]
pub struct IncludeDirectories(pub Vec<PathBuf>);

impl Includes for IncludeDirectories {
    fn resolve(&self, including_file: &str, include_path: &str) -> io::Result<Source> {
        let include_path = include_path.replace('\\', "/");
        let local_directory = Path::new(including_file).parent();
        for directory in local_directory.into_iter().chain(self.0.iter().map(PathBuf::as_path)) {
            let candidate = directory.join(&include_path);
            if candidate.exists() {
                return read_source(&candidate.canonicalize()?);
            }
        }
        Err(io::Error::other("it is neither in this file's directory nor in an `-I` directory"))
    }
}

/// Reads at most one byte more than `limits::MAX_SOURCE_BYTES`, which is enough for the converter to reject the file.
fn read_source(path: &Path) -> io::Result<Source> {
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("not a file"));
    }
    let mut bytes = Vec::new();
    File::open(path)?.take(limits::MAX_SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(Source::new(path.to_string_lossy(), bytes))
}

/// Returns the files that the shader at `path` includes, directly or indirectly. Unreadable files are skipped.
pub(super) fn list_included_files(path: &Path) -> Vec<PathBuf> {
    let included_paths = RefCell::new(Vec::new());
    let record_include = |including_file: &str, include_path: &str| {
        let source = IncludeDirectories::default().resolve(including_file, include_path);
        included_paths.borrow_mut().extend(source.iter().map(|source| PathBuf::from(&source.name)));
        // An empty source lets the expansion continue with the remaining directives.
        source.or_else(|_| io::Result::Ok(Source::new(include_path, "")))
    };
    if let Ok(source) = read_source(path) {
        _ = throng_glsl::expand(&source, &record_include, &[]);
    }
    included_paths.into_inner()
}

/// Reads both stages of a shader. An error names the file that cannot be read.
pub(crate) fn read_pair(vertex_path: &Path, fragment_path: &Path) -> Result<Pair> {
    let read_stage = |path: &Path| read_source(path).with_context(|| path.display().to_string());
    Ok(Pair { vertex: read_stage(vertex_path)?, fragment: read_stage(fragment_path)? })
}

/// The two files of a shader pair that is edited in place.
pub struct ShaderFiles {
    /// The path of the vertex shader.
    pub vertex_path: PathBuf,
    /// The path of the fragment shader.
    pub fragment_path: PathBuf,
}

impl ShaderFiles {
    /// Reads both files.
    ///
    /// # Errors
    ///
    /// Fails if a file cannot be read, or if both paths refer to the same file.
    pub fn read(&self) -> Result<Pair> {
        let pair = read_pair(&self.vertex_path, &self.fragment_path)?;
        let are_distinct = FileIdentity::from_path(&self.vertex_path) != FileIdentity::from_path(&self.fragment_path);
        ensure!(are_distinct, "{}: the two stages must be in two files", pair.fragment.name);
        Ok(pair)
    }

    /// Replaces each file whose source differs between `old_pair` and `new_pair`.
    ///
    /// # Errors
    ///
    /// Fails if a file no longer has the contents in `old_pair`, or cannot be replaced. Both files then keep their
    /// contents, unless the rollback fails too, in which case the message names a backup.
    pub fn write(&self, old_pair: &Pair, new_pair: &Pair) -> Result<()> {
        let mut staged_files = Vec::new();
        for (path, old_source, new_source) in [
            (&self.vertex_path, &old_pair.vertex, &new_pair.vertex),
            (&self.fragment_path, &old_pair.fragment, &new_pair.fragment),
        ] {
            if old_source != new_source {
                let staged = StagedFile::new(path, old_source, new_source).with_context(|| old_source.name.clone())?;
                staged_files.push(staged);
            }
        }
        commit_files(staged_files)
    }
}

/// A file whose new and old contents are both on disk in its directory, so that a commit and a rollback each take
/// only a rename.
struct StagedFile {
    replacement: Replacement,
    backup: Replacement,
}

impl StagedFile {
    fn new(path: &Path, old_source: &Source, new_source: &Source) -> Result<Self> {
        ensure!(read_source(path)?.bytes == old_source.bytes, "the file changed while it was being converted");
        Ok(Self {
            replacement: stage_replacement(path, &new_source.bytes)?,
            backup: stage_replacement(path, &old_source.bytes)?,
        })
    }
}

/// Replaces the targets in order. If one cannot be replaced, restores those that already were.
fn commit_files(staged_files: Vec<StagedFile>) -> Result<()> {
    let mut backups = Vec::new();
    for StagedFile { replacement, backup } in staged_files {
        if let Err(error) = replacement.commit() {
            backups.into_iter().try_for_each(restore_backup)?;
            return Err(error).with_context(|| backup.target.display().to_string());
        }
        backups.push(backup);
    }
    Ok(())
}

/// Renames `backup` to its target. If that fails, the backup stays on disk and the error names it.
fn restore_backup(mut backup: Replacement) -> Result<()> {
    backup.file.disable_cleanup(true);
    let Replacement { file, target } = &backup;
    let message = format!("{} could not be restored; its text is in {}", target.display(), file.path().display());
    backup.commit().context(message)
}

/// Writes a unified diff from `old_pair` to `new_pair`.
///
/// # Errors
///
/// Forwards the I/O errors of `output`.
pub fn write_diff(old_pair: &Pair, new_pair: &Pair, output: &mut impl Write) -> io::Result<()> {
    for (old_source, new_source) in old_pair.sources().into_iter().zip(new_pair.sources()) {
        let diff = similar::TextDiff::from_lines(&old_source.bytes[..], &new_source.bytes[..]);
        diff.unified_diff().header(&old_source.name, &new_source.name).to_writer(&mut *output)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commit_restores_first_file_if_second_cannot_be_replaced() {
        let directory = tempfile::tempdir().unwrap();
        let paths = ["a", "b"].map(|name| directory.path().join(name));
        let mut staged_files = Vec::new();
        for path in &paths {
            fs::write(path, "old").unwrap();
            staged_files.push(StagedFile::new(path, &Source::new("", "old"), &Source::new("", "new")).unwrap());
        }

        // A file cannot be renamed over a directory.
        fs::remove_file(&paths[1]).unwrap();
        fs::create_dir(&paths[1]).unwrap();

        assert!(commit_files(staged_files).is_err());
        assert_eq!(fs::read(&paths[0]).unwrap(), b"old");
        assert_eq!(fs::read_dir(&directory).unwrap().count(), 2);
    }
}
