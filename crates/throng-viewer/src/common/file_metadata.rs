//! Copies the owner, group, mode and extended attributes of a Unix file. Linux stores ACLs as extended attributes.

use anyhow::{Context, Result, ensure};
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::Path;
use xattr::FileExt;

const ACL_ATTRIBUTE: &str = "system.posix_acl_access";
/// The kernel derives these attributes from a file's contents and inode, so they are not valid for another file.
const INTEGRITY_ATTRIBUTES: [&str; 2] = ["security.evm", "security.ima"];

type Attributes = BTreeMap<OsString, Vec<u8>>;

/// Copies the metadata of the file `source_path` to `destination`, which must be accessible only to its owner. The
/// order of the steps ensures that `destination` never grants more access than the source does.
pub fn copy_metadata(source_path: &Path, destination: &File) -> Result<()> {
    let metadata = source_path.metadata()?;
    let attributes = read_attributes(source_path).context("cannot read the file's extended attributes")?;
    copy_owner(&metadata, attributes.contains_key(OsStr::new(ACL_ATTRIBUTE)), destination)?;

    // A new file inherits the default ACL of its directory, whose entries the mode would enable.
    for name in collect_names(destination.list_xattr())? {
        if name.as_encoded_bytes().starts_with(b"system.posix_acl") && !attributes.contains_key(&name) {
            destination.remove_xattr(&name).context("cannot remove the ACL that the directory adds to a new file")?;
        }
    }

    // ACLs, which are in the `system` namespace, are set last, because they can revoke the permission to set others.
    let mut attributes = Vec::from_iter(attributes);
    attributes.sort_by_key(|(name, _)| name.as_encoded_bytes().starts_with(b"system."));
    for (name, value) in attributes {
        // Setting a security label can be forbidden even if the file already has it.
        if destination.get_xattr(&name)?.as_ref() != Some(&value) {
            let result = destination.set_xattr(&name, &value);
            result.with_context(|| format!("cannot preserve the extended attribute {}", name.display()))?;
        }
    }
    Ok(destination.set_permissions(metadata.permissions())?)
}

/// Gives `file` the owner and group in `metadata`. Fails if the group cannot be set and that would change who has access.
fn copy_owner(metadata: &Metadata, has_acl: bool, file: &File) -> Result<()> {
    let group_id = metadata.gid();
    // Only root can change the owner. Other users can still set the group, if they are a member of it.
    if fchown(file, Some(metadata.uid()), Some(group_id)).is_err() {
        _ = fchown(file, None, Some(group_id));
    }

    let group_permissions = metadata.mode() >> 3 & 0o7;
    let other_permissions = metadata.mode() & 0o7;
    let depends_on_group = has_acl || group_permissions != other_permissions;
    ensure!(
        !depends_on_group || file.metadata()?.gid() == group_id,
        "cannot preserve the file's group {group_id}, because the user is not a member of it"
    );
    Ok(())
}

fn read_attributes(path: &Path) -> io::Result<Attributes> {
    let mut attributes = Attributes::new();
    for name in collect_names(xattr::list(path))? {
        if let Some(value) = xattr::get(path, &name)? {
            attributes.insert(name, value);
        }
    }
    Ok(attributes)
}

/// Returns the names in `listing` that can be copied. A file system without extended attributes has none.
fn collect_names(listing: io::Result<xattr::XAttrs>) -> io::Result<Vec<OsString>> {
    match listing {
        Ok(names) => Ok(names.filter(|name| !INTEGRITY_ATTRIBUTES.iter().any(|skipped| name == skipped)).collect()),
        Err(error) if error.kind() == io::ErrorKind::Unsupported => Ok(Vec::new()),
        Err(error) => Err(error),
    }
}
