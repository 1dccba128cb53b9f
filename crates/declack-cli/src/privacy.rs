//! Keeps what is made from a recording as private as the recording.

use std::fs::{File, Metadata};
use std::io;
#[cfg(unix)]
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::Path;

#[cfg(unix)]
const GROUP: u32 = 0o070;
#[cfg(unix)]
const OTHERS: u32 = 0o007;

/// The permissions of those who may not read `original`.
#[cfg(unix)]
fn denied(original: Option<&Metadata>) -> u32 {
    let may_not_read =
        |class: &u32| original.is_some_and(|about| about.mode() & class & 0o444 == 0);
    [GROUP, OTHERS].into_iter().filter(may_not_read).sum()
}

/// Creates a file that is private from the first moment.
#[cfg_attr(not(unix), expect(unused_variables))]
pub fn create_new(path: &Path, original: Option<&Metadata>) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    options.mode(0o666 & !denied(original));
    options.read(true).write(true).create_new(true).open(path)
}

/// Gives a new file the permissions of the one that it replaces, less those that `original` denies.
#[cfg(unix)]
pub fn adjust(
    file: &File,
    replaced: Option<&Metadata>,
    original: Option<&Metadata>,
) -> io::Result<()> {
    let own = file.metadata()?;
    let mut denied = denied(original);
    // What only the original's group may read must not open to another group.
    if let Some(original) = original.filter(|about| denied == OTHERS && about.gid() != own.gid())
        && fchown(file, None, Some(original.gid())).is_err()
    {
        denied |= GROUP;
    }
    file.set_permissions(PermissionsExt::from_mode(
        replaced.unwrap_or(&own).mode() & !denied,
    ))
}

/// Elsewhere, a new file's access comes from its folder.
#[cfg(not(unix))]
pub fn adjust(
    _file: &File,
    _replaced: Option<&Metadata>,
    _original: Option<&Metadata>,
) -> io::Result<()> {
    Ok(())
}
