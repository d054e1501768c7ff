//! Prepares the atomic replacement of a user's file, so that a crash or a full disk leaves the old file intact.

use super::file_identity::resolve_links;
use anyhow::{Result, anyhow, ensure};
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// The new contents of a file, in a temporary file in the same directory. Dropping it deletes the temporary file.
pub struct Replacement {
    pub(super) file: NamedTempFile,
    /// The file to replace, with symbolic links resolved.
    pub(super) target: PathBuf,
}

impl Replacement {
    /// Replaces the target with a single rename.
    ///
    /// # Errors
    ///
    /// Forwards the error of the rename, after which the target is unchanged.
    pub fn commit(self) -> io::Result<()> {
        self.file.persist(&self.target).map(drop).map_err(|failure| failure.error)
    }
}

/// Writes `bytes` to a temporary file that will replace `path`, and flushes it to disk. If `path` is a symbolic link,
/// its target will be replaced and the link is kept.
///
/// If the file exists, the temporary file gets its permissions, and on Unix its owner, group and extended attributes.
///
/// # Errors
///
/// Fails if the file is read-only, if its metadata cannot be preserved, or if the temporary file cannot be created or
/// written.
pub fn stage_replacement(path: &Path, bytes: &[u8]) -> Result<Replacement> {
    let target = resolve_links(path)?;
    let target_metadata = target.metadata().ok();
    if let Some(metadata) = &target_metadata {
        ensure!(metadata.is_file(), "the path is not a regular file");
        ensure!(!metadata.permissions().readonly(), "the file is read-only");
        // A rename needs only the directory's permission, so the permission to write the file is checked here.
        File::options().write(true).open(&target)?;
    }

    let mut builder = tempfile::Builder::new();
    builder.prefix(".throng");
    #[cfg(unix)]
    if target_metadata.is_none() {
        // The umask is applied to this mode, as for any new file.
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    }
    // Only the error's kind is reported, because its text names the temporary file.
    let mut file = builder
        .tempfile_in(target.parent().unwrap_or(&target))
        .map_err(|error| anyhow!("the file's directory is not writable: {}", error.kind()))?;
    file.as_file_mut().write_all(bytes)?;

    if target_metadata.is_some() {
        cfg_select! {
            unix => super::file_metadata::copy_metadata(&target, file.as_file())?,
            _ => file.as_file().set_permissions(target.metadata()?.permissions())?,
        }
    }
    file.as_file().sync_all()?;
    Ok(Replacement { file, target })
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;
    use std::fs::{self, Permissions};
    use std::os::unix::fs::PermissionsExt;

    const ACCESS_ACL: &str = "system.posix_acl_access";

    /// Encodes an ACL that gives the owner and `user_id` read and write access, and nobody else any.
    fn encode_acl(user_id: u32) -> Vec<u8> {
        // The version is followed by a tag, permissions and an id for the owner, a user, the group, the mask and others.
        let words = [2, 0x6_0001, !0, 0x6_0002, user_id, 0x0_0004, !0, 0x6_0010, !0, 0x0_0020, !0];
        words.into_iter().flat_map(u32::to_le_bytes).collect()
    }

    #[test]
    fn replacement_has_attributes_of_target_and_not_default_acl_of_directory() {
        let directory = tempfile::tempdir().unwrap();
        let [plain_path, shared_path] = ["plain", "shared"].map(|name| directory.path().join(name));
        for path in [&plain_path, &shared_path] {
            fs::write(path, "old").unwrap();
            fs::set_permissions(path, Permissions::from_mode(0o640)).unwrap();
        }
        xattr::set(&shared_path, ACCESS_ACL, &encode_acl(700)).unwrap();
        xattr::set(&shared_path, "user.author", b"studio").unwrap();
        xattr::set(directory.path(), "system.posix_acl_default", &encode_acl(800)).unwrap();

        for (path, expected_mode) in [(&plain_path, 0o640), (&shared_path, 0o660)] {
            stage_replacement(path, b"new").unwrap().commit().unwrap();
            assert_eq!(fs::read(path).unwrap(), b"new");
            assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, expected_mode);
        }
        assert_eq!(xattr::get(&plain_path, ACCESS_ACL).unwrap(), None);
        assert_eq!(xattr::get(&shared_path, ACCESS_ACL).unwrap(), Some(encode_acl(700)));
        assert_eq!(xattr::get(&shared_path, "user.author").unwrap().unwrap(), b"studio");
    }
}
