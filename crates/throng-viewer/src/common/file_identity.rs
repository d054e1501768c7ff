//! Determines which file a path refers to, through symbolic links and hard links.

use file_id::{FileId, get_file_id};
use std::io;
use std::path::{Path, PathBuf};

/// The maximum length of a chain of symbolic links, which is also the limit of Linux.
const MAX_LINK_COUNT: usize = 40;

/// A value that is equal for all paths of one file.
#[derive(PartialEq)]
pub enum FileIdentity {
    Existing(FileId),
    /// The resolved path of a file that does not exist.
    Missing(PathBuf),
}

impl FileIdentity {
    pub fn from_path(path: &Path) -> Self {
        match get_file_id(path) {
            Ok(file_id) => Self::Existing(file_id),
            Err(_) => Self::Missing(resolve_links(path).unwrap_or_else(|_| path.into())),
        }
    }
}

/// Returns the absolute path that `path` leads to. Unlike with [`Path::canonicalize`], the file need not exist, and
/// the path of a file descriptor is not resolved further.
pub fn resolve_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINK_COUNT {
        let has_trailing_separator = path.to_string_lossy().ends_with(std::path::is_separator);
        let (Some(directory), Some(file_name), false) = (path.parent(), path.file_name(), has_trailing_separator)
        else {
            return Err(io::ErrorKind::IsADirectory.into());
        };
        let directory = directory.canonicalize()?;
        let resolved_path = directory.join(file_name);
        if !resolved_path.is_symlink() || is_descriptor_path(&resolved_path) {
            return Ok(resolved_path);
        }
        path = directory.join(resolved_path.read_link()?);
    }
    Err(io::Error::other(format!("the path has more than {MAX_LINK_COUNT} levels of symbolic links")))
}

/// Returns whether a result of [`resolve_links`] is an open file descriptor, such as `/dev/fd/3`.
pub fn is_descriptor_path(resolved_path: &Path) -> bool {
    let Some(directory) = resolved_path.parent() else { return false };
    directory == Path::new("/dev/fd") || (directory.starts_with("/proc") && directory.ends_with("fd"))
}
