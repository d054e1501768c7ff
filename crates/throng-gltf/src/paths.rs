//! Resolves the paths and `file:` URIs that input files contain, and reads local files.

use crate::error::ErrorKind;
use crate::limits::{MAX_FILE_BYTES, MAX_SCENE_FILE_BYTES, check_limit};
use crate::text::strip_prefix_ignoring_case;
use percent_encoding::percent_decode_str;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// Returns whether `path` has the extension `.toml`, in any case. All other files are read as glTF.
pub(crate) fn is_scene_file_path(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
}

/// Returns the path of a `file:` URI whose host is empty or `localhost`, and `None` for any other URI.
fn parse_local_file_uri(uri: &str) -> Option<&str> {
    let host_and_path = strip_prefix_ignoring_case(uri, "file://")?;
    let path = strip_prefix_ignoring_case(host_and_path, "localhost").unwrap_or(host_and_path);
    let after_root = path.strip_prefix('/')?;
    let has_drive_letter = cfg!(windows) && after_root.get(1..2) == Some(":");
    Some(if has_drive_letter { after_root } else { path })
}

/// Resolves a local `file:` URI, or a percent-encoded path relative to `referring_file`.
pub(crate) fn resolve_uri(referring_file: &Path, uri: &str) -> Result<PathBuf, ErrorKind> {
    let escaped_path = parse_local_file_uri(uri).unwrap_or(uri);
    resolve_path(referring_file, &percent_decode_str(escaped_path).decode_utf8_lossy())
}

/// Resolves `path` against the directory of `referring_file`. Rejects URLs and UNC paths.
pub(crate) fn resolve_path(referring_file: &Path, path: &str) -> Result<PathBuf, ErrorKind> {
    if path.contains(char::is_control) {
        let expected = "no control characters: a backslash in double quotes starts an escape, so write `/` in a path";
        return Err(ErrorKind::invalid_value("the path", format_args!("{path:?}"), expected));
    }

    let path = path.replace('\\', "/");
    // On Windows, a leading `//` starts a UNC path to a remote host.
    if path.starts_with("//") || path.contains("://") {
        let error = io::Error::new(io::ErrorKind::Unsupported, "only local files are read");
        return Err(ErrorKind::Io { path, error });
    }

    let directory = referring_file.parent().unwrap_or(referring_file);
    Ok(directory.join(path))
}

/// Reads a regular file within the size [`limits`](crate::limits). This is the resolver that
/// [`Model::open`](crate::Model::open) uses.
///
/// # Errors
///
/// - [`io::ErrorKind::InvalidInput`] if `path` is a directory, pipe or device.
/// - [`io::ErrorKind::FileTooLarge`] if the file exceeds [`MAX_FILE_BYTES`], or [`MAX_SCENE_FILE_BYTES`] for a
///   scene file.
/// - Any error from allocating the buffer, or from opening or reading the file.
pub fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    // The file type is checked before opening, because opening a named pipe blocks.
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "the path is not a regular file"));
    }

    let max_bytes = if is_scene_file_path(path) { MAX_SCENE_FILE_BYTES } else { MAX_FILE_BYTES };
    check_limit("bytes", metadata.len(), max_bytes)
        .map_err(|kind| io::Error::new(io::ErrorKind::FileTooLarge, kind.to_string()))?;

    let mut bytes = Vec::new();
    bytes.try_reserve_exact(metadata.len() as usize)?;
    std::fs::File::open(path)?.take(metadata.len()).read_to_end(&mut bytes)?;
    Ok(bytes)
}
